//! Releases of npm packages, each installed once into a cache folder of its own.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use debugspec_harness::{Error, Result, installed, json, platform, text};

use crate::{cache, child};

#[derive(Clone, Debug)]
pub struct Installed {
    pub version: String,
    /// The `node_modules` folder that holds the package.
    pub modules: PathBuf,
}

/// A tag such as `latest` is looked up in the registry every time.
pub async fn install(package: &str, version: &str) -> Result<Installed> {
    if let Some(installed) = find(package, version) {
        return Ok(installed);
    }
    let staging = cache::staging()?;
    // npm answers from its cache for some minutes, and for any time if it is told to prefer that or the registry is down.
    let empty_cache = (!is_exact(version)).then(platform::scratch).transpose().map_err(Error::new)?;
    run_npm(&format!("{package}@{version}"), staging.path(), empty_cache.as_ref().map(|it| it.path())).await?;
    let folder = release_folder(package, &read(package, staging.path().join("node_modules"))?.version)?;
    cache::keep(staging, &folder)?;
    read(package, folder.join("node_modules"))
}

/// npm would also take a path or a URL, and the text becomes part of a folder's name.
pub fn is_version_or_tag(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.chars().all(|character| character.is_ascii_alphanumeric() || ".+-".contains(character))
}

/// Whether it means the same release for ever, as a tag or a range such as `24` does not.
fn is_exact(version: &str) -> bool {
    let numbers: Vec<_> = version.split(['-', '+']).next().unwrap_or_default().split('.').collect();
    numbers.len() == 3 && numbers.iter().all(|number| number.parse::<u64>().is_ok())
}

/// That exact version, if it can be had without the network.
fn find(package: &str, version: &str) -> Option<Installed> {
    let peer = installed::npm_package(package).and_then(|folder| Some(folder.parent()?.to_owned()));
    let cached = release_folder(package, version).ok().map(|folder| folder.join("node_modules"));
    let mut found = peer.into_iter().chain(cached).filter_map(|modules| read(package, modules).ok());
    found.find(|installed| installed.version == version)
}

const INSTALL_DEADLINE: Duration = Duration::from_secs(300);

async fn run_npm(release: &str, folder: &Path, cache: Option<&Path>) -> Result<()> {
    text::say(format!("Installing {release}"));
    let mut command = Command::new("npm");
    command.args(cache.into_iter().flat_map(|cache| [Path::new("--cache"), cache]));
    command.args(["install", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error", release, "--prefix"]);
    child::run(command.arg(folder), INSTALL_DEADLINE, &format!("npm could not install {release}")).await
}

fn release_folder(package: &str, version: &str) -> Result<PathBuf> {
    Ok(cache::folder()?.join(format!("{package}@{version}")))
}

fn read(package: &str, modules: PathBuf) -> Result<Installed> {
    #[derive(serde::Deserialize)]
    struct Description {
        version: String,
    }
    let path = modules.join(package).join("package.json");
    let Description { version } = json::parse_as(&text::read(&path)?).map_err(|cause| Error::in_file(&path, cause))?;
    Ok(Installed { version, modules })
}
