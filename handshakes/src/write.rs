//! Writing a recording as it happens.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use debugspec_harness::{Error, Result, json};
use serde::Serialize;

use crate::{Entry, Header, Recording, redact};

/// Each line goes out in one write, so a capture that is killed leaves a file that opens.
#[derive(Debug)]
pub struct Writer {
    path: PathBuf,
    file: File,
    keep_secrets: bool,
}

impl Writer {
    pub fn create(path: &Path, header: &Header, keep_secrets: bool) -> Result<Self> {
        let file = std::fs::create_dir_all(path.parent().unwrap_or(Path::new(""))).and_then(|()| File::create(path));
        let file = file.map_err(|cause| Error::in_file(path, format!("cannot be written: {cause}")))?;
        let mut writer = Self { path: path.into(), file, keep_secrets };
        writer.line(header)?;
        Ok(writer)
    }

    pub fn write(&mut self, mut entry: Entry) -> Result<()> {
        if !self.keep_secrets {
            redact::entry(&mut entry.what);
        }
        self.line(&entry)
    }

    fn line(&mut self, value: &impl Serialize) -> Result<()> {
        let line = json::to_string(value) + "\n";
        self.file
            .write_all(line.as_bytes())
            .map_err(|cause| Error::in_file(&self.path, format!("cannot be written: {cause}")))
    }
}

impl Recording {
    /// Writes the recording as it is, redacting nothing further.
    pub fn save(self, path: &Path) -> Result<()> {
        let mut writer = Writer::create(path, &self.header, true)?;
        self.entries.into_iter().try_for_each(|entry| writer.write(entry))
    }
}
