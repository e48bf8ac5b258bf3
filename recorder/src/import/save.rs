//! Writing a recording so that the file that was there stays until the new one is whole.

use std::path::{Path, PathBuf};

use debugspec_handshakes::{Entry, Header, Writer, redact};
use debugspec_harness::{Error, Result};
use tempfile::TempDir;

const NAME: &str = "recording";

pub struct Draft {
    writer: Writer,
    /// Where it is being written, and where it then goes. A device or a pipe is written to directly.
    places: Option<(TempDir, PathBuf)>,
    keep_secrets: bool,
    redacted: usize,
}

impl Draft {
    pub fn create(path: &Path, header: &Header, keep_secrets: bool) -> Result<Self> {
        let beside = || {
            let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
            let folder = path.parent().unwrap_or(&path);
            std::fs::create_dir_all(folder)?;
            Ok((TempDir::with_prefix_in(".import-", folder)?, path))
        };
        let is_special = path.metadata().is_ok_and(|metadata| !metadata.is_file());
        let places = (!is_special).then(beside).transpose().map_err(|cause| unwritable(path, cause))?;
        let first = places.as_ref().map_or(path.into(), |(folder, _)| folder.path().join(NAME));
        Ok(Self { writer: Writer::create(&first, header, true)?, places, keep_secrets, redacted: 0 })
    }

    pub fn write(&mut self, mut entry: Entry) -> Result<()> {
        if !self.keep_secrets {
            let before = entry.what.clone();
            redact::entry(&mut entry.what);
            self.redacted += usize::from(entry.what != before);
        }
        self.writer.write(entry)
    }

    /// Gives the number of entries that were redacted.
    pub fn finish(self) -> Result<usize> {
        if let Some((folder, path)) = &self.places {
            std::fs::rename(folder.path().join(NAME), path).map_err(|cause| unwritable(path, cause))?;
        }
        Ok(self.redacted)
    }
}

fn unwritable(path: &Path, cause: std::io::Error) -> Error {
    Error::in_file(path, format!("cannot be written: {cause}"))
}
