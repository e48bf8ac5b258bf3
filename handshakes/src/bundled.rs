//! The real clients that come with debugspec, and their recordings.

use std::path::Path;

use debugspec_harness::{Error, Result, json};
use include_dir::{Dir, File, include_dir};
use memchr::memmem::Finder;

use crate::client::FEATURES;
use crate::needs::Needs;
use crate::{Entry, Header, Names, Reader, Recording};

const METHOD: &[u8] = b"\"method\":\"";

pub(crate) static CLIENTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/clients");

#[derive(Clone, Copy, Debug)]
pub struct Bundled {
    pub client: &'static str,
    pub scenario: &'static str,
    pub is_feature: bool,
    path: &'static Path,
    bytes: &'static [u8],
}

/// The recordings of whole scenarios, in the order of their names.
pub fn bundled() -> impl Iterator<Item = Bundled> {
    CLIENTS.dirs().flat_map(Dir::files).filter_map(Bundled::of)
}

/// The recordings of features, in the order of their names.
pub fn bundled_features() -> impl Iterator<Item = Bundled> {
    let folders = CLIENTS.dirs().flat_map(Dir::dirs).filter(|folder| folder.path().ends_with(FEATURES));
    folders.flat_map(Dir::files).filter_map(Bundled::of)
}

impl Bundled {
    fn of(file: &'static File) -> Option<Self> {
        let (client, rest) = file.path().to_str()?.strip_suffix(".jsonl")?.split_once('/')?;
        let (is_feature, scenario) = rest.split_once('/').map_or((false, rest), |(_, name)| (true, name));
        Some(Self { client, scenario, is_feature, path: file.path(), bytes: file.contents() })
    }

    pub fn header(&self) -> Result<Header> {
        Ok(Reader::new(self.path, self.bytes)?.header)
    }

    /// As [`Recording::names`] gives those of CDP, but without parsing: nextest lists the cases again for each test that it runs.
    pub fn names(&self) -> Names {
        let (mut names, finder) = (Names::default(), Finder::new(METHOD));
        let mut line_start = 0;
        for line_end in memchr::memchr_iter(b'\n', self.bytes) {
            let line = &self.bytes[std::mem::replace(&mut line_start, line_end + 1)..line_end];
            let mut methods = finder.find_iter(line).filter_map(|at| {
                let rest = &line[at + METHOD.len()..];
                str::from_utf8(&rest[..memchr::memchr(b'"', rest)?]).ok().filter(|name| name.contains('.'))
            });
            if let (Some(method), Some(brace)) = (methods.next(), memchr::memchr(b'{', &line[1..])) {
                names.add(line[..=brace].ends_with(b"\"send\":"), method);
            }
        }
        names
    }

    /// The entries that begin steps, without parsing the others.
    pub(crate) fn steps(&self) -> Result<Vec<Entry>> {
        let is_step = |line: &&str| line.split_once(',').is_some_and(|(_, rest)| rest.starts_with("\"step\":"));
        let lines = str::from_utf8(self.bytes).unwrap_or_default().lines().filter(is_step);
        lines.map(|line| json::parse_as(line).map_err(|cause| Error::in_file(self.path, cause))).collect()
    }

    /// What the client was measured to need in this scenario, if it was.
    pub fn needs(&self) -> Result<Option<Needs>> {
        let path = Needs::beside(self.path);
        let text = CLIENTS.get_file(&path).and_then(|file| file.contents_utf8());
        text.map(|text| Needs::parse(&path, text)?.completed(&path, None)).transpose()
    }

    pub fn load(&self) -> Result<Recording> {
        Reader::new(self.path, self.bytes)?.finish()
    }
}
