//! The recordings of real clients that come with debugspec.

use std::path::Path;

use debugspec_harness::Result;
use include_dir::{Dir, include_dir};

use crate::{Reader, Recording};

static RECORDINGS: Dir = include_dir!("$CARGO_MANIFEST_DIR/recordings");

#[derive(Clone, Copy, Debug)]
pub struct Bundled {
    pub client: &'static str,
    pub scenario: &'static str,
    path: &'static Path,
    bytes: &'static [u8],
}

/// In the order of their names.
pub fn bundled() -> impl Iterator<Item = Bundled> {
    RECORDINGS.files().filter_map(|file| {
        let (client, scenario) = file.path().to_str()?.strip_suffix(".jsonl")?.split_once('.')?;
        Some(Bundled { client, scenario, path: file.path(), bytes: file.contents() })
    })
}

impl Bundled {
    pub fn load(&self) -> Result<Recording> {
        Reader::new(self.path, self.bytes)?.finish()
    }
}
