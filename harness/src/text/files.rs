//! Reading the files of a user, with errors that name the file.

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
    Ok(encoding_rs::UTF_8.decode(&read_bytes(path, limit)?).0.into_owned())
}

/// Refuses to have a file written again if reading it loses characters.
pub fn check_encoding(path: &Path) -> Result<()> {
    match encoding_rs::UTF_8.decode(&read_bytes(path, MAX_FILE_BYTES)?) {
        (_, _, true) => Err(Error::in_file(path, "has characters that would be lost: save it as UTF-8 first")),
        _ => Ok(()),
    }
}

fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::in_file(path, cause))?;
    if bytes.len() as u64 > limit {
        return Err(Error::in_file(path, format!("larger than the limit of {} MiB", limit >> 20)));
    }
    Ok(bytes)
}

/// Parses one of debugspec's TOML formats, of which this release knows the versions up to `newest`.
pub fn parse_toml<T: DeserializeOwned>(path: &Path, text: &str, newest: u32) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        format: Option<u32>,
    }
    let located = |cause: toml::de::Error| {
        let before = cause.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        let line = before.matches('\n').count();
        // Text that is copied from a web page has these, and they look like spaces.
        let has_odd_space = text.lines().nth(line).is_some_and(|line| line.contains('\u{a0}'));
        let hint =
            if has_odd_space { "; the line has a no-break space, which TOML does not take for a space" } else { "" };
        Error::at_line(path, line + 1, format!("{}{hint}", cause.message().trim_end()))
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
