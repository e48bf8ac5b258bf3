//! The folder that a driver runs in, with its packages at hand.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use debugspec_handshakes::client::{self, Client, DriverCommand, Home, SHARED};
use debugspec_harness::{Error, Result, installed, platform};
use tempfile::TempDir;

use crate::install;

const MAX_FILES: usize = 2000;
const MAX_BYTES: u64 = 64 << 20;
/// What tools make of a project's sources.
const NOT_COPIED: [&str; 4] = ["node_modules", "target", "__pycache__", "debugspec-smoke"];

pub struct Workspace {
    /// Where the driver runs.
    pub folder: PathBuf,
    /// Where its client file is.
    pub home: PathBuf,
    pub env: Vec<(&'static str, OsString)>,
    /// That of its first package.
    pub version: Option<String>,
    _scratch: TempDir,
}

impl Workspace {
    /// A client with nothing to install or build runs where it is. Any other runs in a copy, so its folder stays clean.
    pub async fn prepare(client: &Client, command: &DriverCommand) -> Result<Self> {
        let scratch = platform::scratch().map_err(Error::new)?;
        let (root, copy) = (scratch.path(), scratch.path().join(&client.name));
        let home = match &client.home {
            Home::Bundled(_) => Ok(copy.clone()),
            Home::File(file) => std::path::absolute(file).map(|file| file.with_file_name("").components().collect()),
            Home::Nowhere => std::env::current_dir(),
        };
        let home: PathBuf = home.map_err(|cause| Error::new(format!("cannot find the current folder: {cause}")))?;
        let folder = if client.packages.is_empty() && command.build.is_none() { home.clone() } else { copy };
        client::unpack(&client.home, root)?;
        std::fs::create_dir_all(&folder).map_err(|cause| Error::in_file(&folder, cause))?;
        if folder != home {
            copy_folder(&home, &folder, &mut (0, 0)).map_err(|cause| Error::in_file(&home, cause))?;
        }
        let installed = install::all(&client.packages, &folder).await?;
        let mut libraries = [installed.python_libraries, vec![root.join(SHARED)]].concat();
        libraries.extend(std::env::var_os("PYTHONPATH").iter().flat_map(std::env::split_paths));
        let programs =
            installed.programs.into_iter().chain(std::env::split_paths(&installed::search_path()).collect::<Vec<_>>());
        let env = vec![
            ("PATH", std::env::join_paths(programs).map_err(Error::new)?),
            ("PYTHONPATH", std::env::join_paths(libraries).map_err(Error::new)?),
            // Runs after the first start sooner with it.
            ("NODE_COMPILE_CACHE", root.join(".compiled").into()),
        ];
        Ok(Self { folder, home, env, version: installed.version, _scratch: scratch })
    }
}

/// `copied` counts files and bytes.
fn copy_folder(from: &Path, to: &Path, copied: &mut (usize, u64)) -> io::Result<()> {
    std::fs::create_dir_all(to)?;
    for entry in from.read_dir()? {
        let (path, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
        let is_left = name.as_encoded_bytes().starts_with(b".") || NOT_COPIED.iter().any(|left| name == *left);
        // A link that leads nowhere has no metadata. The copy itself may be inside the folder.
        let Some(metadata) = path.metadata().ok().filter(|_| !is_left && !to.starts_with(&path)) else { continue };
        if client::is_measurement(&path) {
            continue;
        }
        *copied = (copied.0 + 1, copied.1 + metadata.len());
        if copied.0 > MAX_FILES || copied.1 > MAX_BYTES {
            return Err(io::Error::other(format!(
                "has more than {MAX_FILES} files or {} MiB, and a client with `install` or `build` runs in a copy of its \
                 folder: give the client a folder of its own",
                MAX_BYTES >> 20
            )));
        }
        if metadata.is_dir() {
            copy_folder(&path, &to.join(name), copied)?;
        } else if metadata.is_file() {
            std::fs::copy(&path, to.join(name))?;
        }
    }
    Ok(())
}
