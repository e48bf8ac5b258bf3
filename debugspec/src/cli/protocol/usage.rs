//! What a recording uses of its protocol.

use std::collections::BTreeSet;
use std::path::Path;

use debugspec_handshakes::{Entry, Part, Reader, Recording, bundled};
use debugspec_harness::{Protocol, Result};

pub struct Usage {
    pub name: String,
    pub protocol: Protocol,
    /// Its commands and events.
    pub operations: BTreeSet<String>,
}

impl Usage {
    pub fn of_bundled() -> Result<Vec<Self>> {
        bundled().map(|it| Ok(Self::of(format!("{}.{}", it.client, it.scenario), &it.load()?))).collect()
    }

    pub fn of_file(file: &Path) -> Result<Self> {
        let mut reader = Reader::open(file)?;
        let operations = reader.by_ref().filter_map(|entry| entry.map(|entry| operation(&entry)).transpose());
        let operations = operations.collect::<Result<_>>()?;
        Ok(Self { name: file.display().to_string(), protocol: reader.header.protocol, operations })
    }

    pub fn of(name: String, recording: &Recording) -> Self {
        let operations = recording.entries.iter().filter_map(operation).collect();
        Self { name, protocol: recording.header.protocol, operations }
    }
}

fn operation(entry: &Entry) -> Option<String> {
    match entry.content.part() {
        Part::Command { name, .. } | Part::Event { name, .. } => Some(name.into()),
        _ => None,
    }
}
