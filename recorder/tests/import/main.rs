//! Importing logs. `scripts/record-logs` makes the samples, by running the programs that write them.

mod damage;
mod pasted;
mod properties;
mod samples;

use std::path::Path;

use debugspec_handshakes::{Content, Recording};
use debugspec_harness::Result;
use debugspec_recorder::import;
use serde_json::Value;

/// The connection of a message, whether the client sent it, and the message.
type Message = (u32, bool, Value);

fn sample(name: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/logs").join(name)).unwrap()
}

fn read(log: impl AsRef<[u8]>) -> Result<(Recording, String)> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, log).unwrap();
    import::read(file.path()).map(|(recording, summary)| (recording, summary.to_string()))
}

fn messages(recording: Recording) -> Vec<Message> {
    let message = |content| match content {
        Content::Send { connection, message } => Some((connection, true, message)),
        Content::Receive { connection, message } => Some((connection, false, message)),
        _ => None,
    };
    recording.entries.into_iter().filter_map(|entry| message(entry.content)).collect()
}

/// The messages of a log, and its summary.
#[track_caller]
fn imported(log: impl AsRef<[u8]>) -> (Vec<Message>, String) {
    let (recording, summary) = read(log).unwrap();
    (messages(recording), summary)
}
