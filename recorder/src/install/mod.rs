//! Getting a client's packages from their registries.

mod go;
mod installer;
pub mod npm;
mod pypi;

use std::path::{Path, PathBuf};

use debugspec_handshakes::client::{Package, Registry};
use debugspec_harness::{Error, Result, installed, platform};
use installer::Installer;

#[derive(Default)]
pub struct Installed {
    /// That of the first package.
    pub version: Option<String>,
    /// The folders of the programs that came with the packages.
    pub programs: Vec<PathBuf>,
    pub python_libraries: Vec<PathBuf>,
}

/// The language that these packages take, if it is not Node and this machine lacks it.
pub fn missing_toolchain(packages: &[Package]) -> Option<&'static str> {
    let tools = packages.iter().filter_map(|package| match package.registry {
        Registry::Npm => None,
        Registry::Pypi => Some("python3"),
        Registry::Go => Some("go"),
    });
    tools.into_iter().find(|tool| installed::program(tool).is_none())
}

/// Installs packages so that a driver which runs in `workspace` finds them.
pub async fn all(packages: &[Package], workspace: &Path) -> Result<Installed> {
    let mut installed = Installed::default();
    let unusable = |cause| Error::in_file(workspace, cause);
    for packages in packages.chunk_by(|one, other| one.registry == other.registry) {
        let version = match packages[0].registry {
            Registry::Npm => {
                let npm::Installed { version, modules } = npm::install_all(packages).await?;
                platform::symlink(&modules, workspace.join("node_modules")).map_err(unusable)?;
                installed.programs.push(modules.join(".bin"));
                Some(version)
            }
            Registry::Pypi => {
                let folder = installer::install(&pypi::Pip, packages).await?;
                installed.programs.push(folder.join("bin"));
                pypi::Pip.version(&packages[0], installed.python_libraries.push_mut(folder))
            }
            Registry::Go => {
                let folder = installer::install(&go::Go, packages).await?;
                for file in go::FILES {
                    std::fs::copy(folder.join(file), workspace.join(file)).map_err(unusable)?;
                }
                go::Go.version(&packages[0], &folder).map(|version| version.trim_start_matches('v').into())
            }
        };
        installed.version = installed.version.or(version);
    }
    Ok(installed)
}
