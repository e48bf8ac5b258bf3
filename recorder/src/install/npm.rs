//! Packages from npm, without their install scripts.

use std::path::{Path, PathBuf};
use std::process::Command;

pub use debugspec_handshakes::client::is_version_or_tag;
use debugspec_handshakes::client::{Package, Registry};
use debugspec_harness::{Result, installed, json, text};

use super::installer::{self, Installer};

#[derive(Clone, Debug)]
pub struct Installed {
    /// That of the first package.
    pub version: String,
    /// The `node_modules` folder that holds the packages.
    pub modules: PathBuf,
}

pub async fn install(package: &str, version: &str) -> Result<Installed> {
    install_all(&[Package { registry: Registry::Npm, name: package.into(), version: version.into() }]).await
}

pub(super) async fn install_all(packages: &[Package]) -> Result<Installed> {
    let has_all = |folder: &PathBuf| packages.iter().all(|it| Npm.version(it, folder).as_ref() == Some(&it.version));
    let folder = match installed::peers_folder().map(|peers| peers.join("npm")).filter(has_all) {
        Some(peers) => peers,
        None => installer::install(&Npm, packages).await?,
    };
    Ok(Installed {
        version: Npm.version(&packages[0], &folder).unwrap_or_default(),
        modules: folder.join("node_modules"),
    })
}

struct Npm;

impl Installer for Npm {
    fn name(&self) -> &'static str {
        "npm"
    }

    fn shelf(&self) -> Result<PathBuf> {
        Ok(PathBuf::new())
    }

    fn command(&self, packages: &[Package], folder: &Path, scratch: &Path) -> Result<Command> {
        let mut command = Command::new("npm");
        // npm answers from its cache for some minutes, and for any time if it is told to prefer that or the registry is down.
        if !packages.iter().all(|package| is_exact(&package.version)) {
            command.arg("--cache").arg(scratch);
        }
        command.args(["install", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]);
        // Left to itself it tries for minutes. What the user has set stands.
        for (name, value) in [("npm_config_fetch_retries", "0"), ("npm_config_fetch_timeout", "15000")] {
            command.envs(std::env::var_os(name).is_none().then_some((name, value)));
        }
        command.args(packages.iter().map(Package::to_string)).arg("--prefix").arg(folder);
        Ok(command)
    }

    fn signs_of_no_network(&self) -> &'static [&'static str] {
        &["enotfound", "eai_again", "econnrefused", "enetunreach", "ehostunreach", "etimedout", "network timeout"]
    }

    fn version(&self, package: &Package, folder: &Path) -> Option<String> {
        let description = text::read(&folder.join("node_modules").join(&package.name).join("package.json")).ok()?;
        Some(json::parse(&description).ok()?["version"].as_str()?.into())
    }
}

/// Whether it means the same release for ever, as a tag or a range such as `24` does not.
fn is_exact(version: &str) -> bool {
    let numbers: Vec<_> = version.split(['-', '+']).next().unwrap_or_default().split('.').collect();
    numbers.len() == 3 && numbers.iter().all(|number| number.parse::<u64>().is_ok())
}
