//! Installing releases from a registry, each set of them once, into a cache folder of its own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use debugspec_handshakes::client::Package;
use debugspec_harness::{Error, Result, platform, text};

use crate::cache;
use crate::child::{self, Logged};

const DEADLINE: Duration = Duration::from_secs(600);

/// Why each installer that could not reach its registry failed. It is not tried again in this process.
static OFFLINE: Mutex<BTreeMap<&str, String>> = Mutex::new(BTreeMap::new());

/// The ordinary client of a registry.
pub trait Installer {
    fn name(&self) -> &'static str;

    /// The folder in the cache under which its releases are kept.
    fn shelf(&self) -> Result<PathBuf>;

    /// Installs into an empty folder. It has to give up within seconds if the registry cannot be reached.
    fn command(&self, packages: &[Package], folder: &Path, scratch: &Path) -> Result<Command>;

    /// What it prints, in lower case, if the registry cannot be reached.
    fn signs_of_no_network(&self) -> &'static [&'static str];

    /// That of a package which is installed in a folder.
    fn version(&self, package: &Package, folder: &Path) -> Option<String>;
}

/// Gives the folder that holds the packages. A tag such as `latest` is looked up in the registry every time.
pub async fn install(installer: &dyn Installer, packages: &[Package]) -> Result<PathBuf> {
    // One at a time, so that a package is fetched once, and being offline is found out once.
    static TURN: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
    let _turn = TURN.lock().await;
    let shelf = cache::folder()?.join(installer.shelf()?);
    let place = |packages: &[Package]| shelf.join(list(packages, "+"));
    if place(packages).is_dir() {
        return Ok(place(packages));
    }
    let (staging, scratch) = (cache::staging()?, platform::scratch().map_err(Error::new)?);
    fetch(installer, packages, installer.command(packages, staging.path(), scratch.path())?).await?;
    let resolved = |package: &Package| {
        let missing = || Error::new(format!("{} ended well, and did not install {package}", installer.name()));
        Ok(Package { version: installer.version(package, staging.path()).ok_or_else(missing)?, ..package.clone() })
    };
    let folder = place(&packages.iter().map(resolved).collect::<Result<Vec<_>>>()?);
    cache::keep(staging, &folder).map(|()| folder)
}

async fn fetch(installer: &dyn Installer, packages: &[Package], mut command: Command) -> Result<()> {
    let (name, releases) = (installer.name(), list(packages, ", "));
    let failed = |cause: &str| Error::new(format!("{name} could not install {releases}:{cause}"));
    let offline = || OFFLINE.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(cause) = offline().get(name) {
        return Err(failed(cause));
    }
    let child = Logged::spawn(command.stdin(Stdio::null()).stdout(Stdio::null()));
    let mut child = child.map_err(|cause| failed(&format!(" {cause}")))?;
    text::say(format!("Installing {releases}"));
    match tokio::time::timeout(DEADLINE, child::wait(&mut child.group)).await {
        Ok(status) if status.success() => return Ok(()),
        Ok(_) => child.errors.wait_for_end(),
        Err(_) => return Err(failed(&format!(" it did not finish within {DEADLINE:?}"))),
    }
    let (printed, signs) = (child.errors.tail(), installer.signs_of_no_network());
    match printed.iter().rfind(|line| signs.iter().any(|sign| line.to_lowercase().contains(sign))) {
        Some(line) => {
            let cause = format!(" its registry cannot be reached. Is this machine offline?\n{line}");
            Err(failed(offline().entry(name).or_insert(cause)))
        }
        None => Err(failed(&format!("\n{}", printed.join("\n")))),
    }
}

fn list(packages: &[Package], separator: &str) -> String {
    packages.iter().map(Package::to_string).collect::<Vec<_>>().join(separator)
}
