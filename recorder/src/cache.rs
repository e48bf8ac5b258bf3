//! Where downloads are kept. Only a complete one gets its final name, so a folder that exists can be trusted.

use std::path::{Path, PathBuf};

use debugspec_harness::{Error, Result};
use tempfile::TempDir;

pub fn folder() -> Result<PathBuf> {
    let chosen = std::env::var_os("DEBUGSPEC_CACHE").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let folder = chosen.or_else(|| Some(dirs::cache_dir()?.join("debugspec")));
    let folder = folder.ok_or_else(|| Error::new("there is no cache folder: set DEBUGSPEC_CACHE"))?;
    std::path::absolute(&folder).map_err(|cause| Error::in_file(&folder, cause))
}

/// An empty folder to download into.
pub fn staging() -> Result<TempDir> {
    let cache = folder()?;
    let staging = std::fs::create_dir_all(&cache).and_then(|()| TempDir::with_prefix_in("partial-", &cache));
    staging.map_err(|cause| Error::in_file(&cache, cause))
}

/// If another process has got there first, its copy stays.
pub fn keep(staging: TempDir, name: &Path) -> Result<()> {
    // A scoped npm package is in a folder named after its scope.
    match std::fs::create_dir_all(name.with_file_name("")).and_then(|()| std::fs::rename(staging.path(), name)) {
        Err(cause) if !name.exists() => Err(Error::in_file(name, cause)),
        _ => Ok(()),
    }
}
