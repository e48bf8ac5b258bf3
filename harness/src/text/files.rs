//! Reading and writing the files of a user, with errors that name the file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// The largest server file, manifest, known-failure list or protocol file that is read.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// Reads a whole text file, with or without a byte-order mark.
pub fn read(path: &Path) -> Result<String> {
    read_up_to(path, MAX_FILE_BYTES)
}

pub fn read_up_to(path: &Path, limit: u64) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::in_file(path, cause))?;
    if bytes.len() as u64 > limit {
        return Err(Error::in_file(path, format!("larger than the limit of {} MiB", limit >> 20)));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new(""));
    std::fs::create_dir_all(folder)
        .and_then(|()| std::fs::write(path, contents))
        .map_err(|cause| Error::in_file(path, format!("cannot be written: {cause}")))
}

/// Parses one of debugspec's TOML formats, of which this release knows the versions up to `newest`.
pub fn parse_toml<T: DeserializeOwned>(path: &Path, text: &str, newest: u32) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        format: Option<u32>,
    }
    let located = |cause: toml::de::Error| {
        let before = cause.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        Error::at_line(path, before.matches('\n').count() + 1, cause.message().trim_end())
    };
    // The version comes first: a newer file has keys that would otherwise be reported as typing mistakes.
    let format = toml::from_str::<Versioned>(text).map_err(located)?.format.unwrap_or(1);
    check_format(path, format, newest)?;
    toml::from_str(text).map_err(located)
}

/// Refuses a file whose `format` this release does not know.
pub fn check_format(path: &Path, format: u32, newest: u32) -> Result<()> {
    if !(1..=newest).contains(&format) {
        return Err(Error::in_file(path, format!("has format {format}, and this debugspec reads up to {newest}")));
    }
    Ok(())
}
