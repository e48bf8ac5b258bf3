//! All the cases there are: the suites, the bundled recordings, and the user's own.

use std::path::{Path, PathBuf};

use debugspec_harness::case::Case;
use debugspec_harness::{Error, Protocol, Result};

/// `recordings` are files, or folders of `.jsonl` files.
pub fn cases(protocol: Protocol, recordings: &[PathBuf], required_clients: &[String]) -> Result<Vec<Case>> {
    let replays = debugspec_replay::cases(protocol, &files(recordings)?, required_clients)?;
    Ok([replays, protocol.dialect().cases()].concat())
}

pub fn files(recordings: &[PathBuf]) -> Result<Vec<PathBuf>> {
    Ok(recordings.iter().map(|path| files_at(path)).collect::<Result<Vec<_>>>()?.concat())
}

fn files_at(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let entries = path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = entries.map_err(|cause| Error::in_file(path, cause))?;
    files.retain(|file| file.extension() == Some("jsonl".as_ref()));
    files.sort();
    Ok(files)
}
