//! Go modules. Go keeps the sources itself, so what is installed is only a `go.mod` and its `go.sum`.

use std::path::{Path, PathBuf};
use std::process::Command;

use debugspec_handshakes::client::Package;
use debugspec_harness::{Result, text};

use super::installer::Installer;

pub const FILES: [&str; 2] = ["go.mod", "go.sum"];

pub struct Go;

impl Installer for Go {
    fn name(&self) -> &'static str {
        "go"
    }

    fn shelf(&self) -> Result<PathBuf> {
        Ok("go".into())
    }

    fn command(&self, packages: &[Package], folder: &Path, _: &Path) -> Result<Command> {
        text::write(&folder.join(FILES[0]), "module driver\n")?;
        let mut command = Command::new("go");
        command.arg("get").args(packages.iter().map(Package::to_string)).current_dir(folder).env("GOWORK", "off");
        Ok(command)
    }

    fn signs_of_no_network(&self) -> &'static [&'static str] {
        &["dial tcp"]
    }

    fn version(&self, package: &Package, folder: &Path) -> Option<String> {
        let manifest = text::read(&folder.join(FILES[0])).ok()?;
        let mut words = manifest.split_whitespace().skip_while(|word| *word != package.name);
        words.nth(1).map(Into::into)
    }
}
