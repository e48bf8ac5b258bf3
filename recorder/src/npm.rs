//! Releases of npm packages, each installed once into a cache folder of its own.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use debugspec_harness::{Error, Result, installed, json, text};

use crate::cache;
use crate::child::Logged;
use crate::clients::Package;

#[derive(Clone, Debug)]
pub struct Installed {
    pub version: String,
    /// The `node_modules` folder that holds the package.
    pub modules: PathBuf,
}

/// That exact version, if it can be had without the network.
fn find(package: Package, version: &str) -> Option<Installed> {
    let peer = installed::npm_package(package.name).and_then(|folder| Some(folder.parent()?.to_owned()));
    let cached = release_folder(package, version).ok().map(|folder| folder.join("node_modules"));
    let mut found = peer.into_iter().chain(cached).filter_map(|modules| read(package, modules).ok());
    found.find(|installed| installed.version == version)
}

/// A tag such as `latest` is looked up every time.
pub async fn install(package: Package, version: Option<&str>) -> Result<Installed> {
    let version = version.unwrap_or(package.pinned);
    if let Some(installed) = find(package, version) {
        return Ok(installed);
    }
    let staging = cache::staging()?;
    run_npm(&format!("{}@{version}", package.name), staging.path()).await?;
    let folder = release_folder(package, &read(package, staging.path().join("node_modules"))?.version)?;
    cache::keep(staging, &folder)?;
    read(package, folder.join("node_modules"))
}

const INSTALL_DEADLINE: Duration = Duration::from_secs(300);

async fn run_npm(release: &str, folder: &Path) -> Result<()> {
    eprintln!("Installing {release}");
    let mut command = Command::new("npm");
    command.args(["install", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error", release, "--prefix"]);
    let mut npm = Logged::spawn(command.arg(folder).stdin(Stdio::null()).stdout(Stdio::null()))?;
    match tokio::time::timeout(INSTALL_DEADLINE, npm.wait()).await {
        Ok(status) if status.success() => Ok(()),
        Ok(_) => Err(Error::new(format!("npm could not install {release}:\n{}", npm.stderr()))),
        Err(_) => Err(Error::new(format!("npm did not install {release} within {INSTALL_DEADLINE:?}"))),
    }
}

fn release_folder(package: Package, version: &str) -> Result<PathBuf> {
    Ok(cache::folder()?.join(format!("{}@{version}", package.name)))
}

fn read(package: Package, modules: PathBuf) -> Result<Installed> {
    #[derive(serde::Deserialize)]
    struct Description {
        version: String,
    }
    let path = modules.join(package.name).join("package.json");
    let Description { version } = json::parse_as(&text::read(&path)?).map_err(|cause| Error::in_file(&path, cause))?;
    Ok(Installed { version, modules })
}
