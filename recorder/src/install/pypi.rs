//! Packages from PyPI, for the `python3` on `PATH`.

use std::path::{Path, PathBuf};
use std::process::Command;

use debugspec_handshakes::client::Package;
use debugspec_harness::{Error, Result, installed};

use super::installer::Installer;

pub struct Pip;

impl Installer for Pip {
    fn name(&self) -> &'static str {
        "pip"
    }

    /// A wheel is for one version of Python.
    fn shelf(&self) -> Result<PathBuf> {
        let asked = python()?.args(["-c", "import sys; print(sys.implementation.cache_tag)"]).output();
        let tag = asked.map_err(|cause| Error::new(format!("cannot start `python3`: {cause}")))?.stdout;
        Ok(Path::new("pypi").join(String::from_utf8_lossy(&tag).trim()))
    }

    fn command(&self, packages: &[Package], folder: &Path, _: &Path) -> Result<Command> {
        let requirement = |Package { name, version, .. }: &Package| match version.as_str() {
            "latest" => name.clone(),
            _ => format!("{name}=={version}"),
        };
        let mut command = python()?;
        // Compiling every file of a large client takes minutes, and it imports few of them.
        command.args(["-m", "pip", "install", "--quiet", "--no-input", "--disable-pip-version-check", "--no-compile"]);
        // With no retry at all, it would say only that there is no such package.
        for (name, value) in [("PIP_RETRIES", "1"), ("PIP_TIMEOUT", "7")] {
            command.envs(std::env::var_os(name).is_none().then_some((name, value)));
        }
        command.args(packages.iter().map(requirement)).arg("--target").arg(folder);
        Ok(command)
    }

    fn signs_of_no_network(&self) -> &'static [&'static str] {
        &["after connection broken"]
    }

    fn version(&self, package: &Package, folder: &Path) -> Option<String> {
        let normal = |name: &str| name.to_lowercase().replace(['-', '.'], "_");
        let wanted = normal(package.name.split('[').next()?);
        folder.read_dir().ok()?.flatten().find_map(|entry| {
            let name = entry.file_name().into_string().ok()?;
            let (name, version) = name.strip_suffix(".dist-info")?.rsplit_once('-')?;
            (normal(name) == wanted).then(|| version.into())
        })
    }
}

fn python() -> Result<Command> {
    let missing = || Error::new("a package from PyPI needs `python3` with pip, and there is none on PATH");
    installed::program("python3").map(Command::new).ok_or_else(missing)
}
