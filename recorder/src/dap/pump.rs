//! Passing bytes between an editor and its adapter, and cutting them into messages on the side.

use std::time::Duration;

use bytes::BytesMut;
use debugspec_harness::protocols::dap::codec;
use debugspec_harness::wire::stream::{Reader, Writer};
use debugspec_harness::wire::traffic::Side;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::journal::Journal;

pub const READ_BYTES: usize = 64 << 10;
/// How long an adapter may go on talking after its client has gone.
const LAST_WORDS: Duration = Duration::from_secs(2);
/// After so long with nothing to read, an edit is asked for what it has held back.
const LULL: Duration = Duration::from_millis(400);

/// Gives the bytes to pass on in place of those that were read. In a lull it is given none.
pub type Edit<'a> = Box<dyn FnMut(&[u8]) -> Vec<u8> + Send + 'a>;

pub fn unchanged() -> Edit<'static> {
    Box::new(<[u8]>::to_vec)
}

/// One side of a connection, and what is done to all that comes from it.
pub struct Party<'a> {
    pub reader: Reader<'a>,
    pub writer: Writer<'a>,
    pub edit: Edit<'a>,
}

/// Relays until either side ends. The journal has the conversation as the editor has it.
pub async fn converse(editor: Party<'_>, adapter: Party<'_>, journal: &Journal) {
    let connection = journal.open("", None).await;
    let requests = pump((editor.reader, editor.edit), adapter.writer, journal, (connection, Side::Client));
    let answers = pump((adapter.reader, adapter.edit), editor.writer, journal, (connection, Side::Server));
    let mut answers = std::pin::pin!(answers);
    let closed_by = tokio::select! {
        () = requests => {
            let _ = tokio::time::timeout(LAST_WORDS, answers).await;
            Side::Client
        }
        () = &mut answers => Side::Server,
    };
    journal.close(connection, closed_by).await;
}

/// A message is noted before it is passed on, so that its answer is never noted first.
async fn pump(
    (mut reader, mut edit): (Reader<'_>, Edit<'_>),
    mut writer: Writer<'_>,
    journal: &Journal,
    (connection, from): (u32, Side),
) {
    let (mut chunk, mut undecoded) = (vec![0; READ_BYTES], BytesMut::new());
    loop {
        let read = match tokio::time::timeout(LULL, reader.read(&mut chunk)).await {
            Ok(Ok(length @ 1..)) => &chunk[..length],
            Ok(_) => break,
            Err(_) => &[],
        };
        let edited = edit(read);
        undecoded.extend_from_slice(if from == Side::Client { read } else { &edited });
        while let Some(decoded) = codec::decode(&mut undecoded).transpose() {
            let parts =
                decoded.map_or_else(|_| vec![undecoded.split().freeze()], |packet| vec![packet.stray, packet.body]);
            for part in parts.into_iter().filter(|part| !part.is_empty()) {
                journal.message(connection, from, part).await;
            }
        }
        if writer.write_all(&edited).await.is_err() || writer.flush().await.is_err() {
            break;
        }
    }
    if !undecoded.is_empty() {
        journal.message(connection, from, undecoded.freeze()).await;
    }
}

/// An edit of whole messages, which are JSON. `None` stands for a lull.
pub fn of_messages<'a>(mut change: impl FnMut(Option<serde_json::Value>) -> Vec<u8> + Send + 'a) -> Edit<'a> {
    let mut undecoded = BytesMut::new();
    Box::new(move |read| {
        let mut edited = if read.is_empty() { change(None) } else { Vec::new() };
        undecoded.extend_from_slice(read);
        while let Some(decoded) = codec::decode(&mut undecoded).transpose() {
            let Ok(packet) = decoded else { return [edited, undecoded.split().into()].concat() };
            match debugspec_harness::json::parse(&String::from_utf8_lossy(&packet.body)) {
                Ok(message) if message.is_object() => edited.extend(change(Some(message))),
                _ => edited.extend(codec::encode(packet.body)),
            }
        }
        edited
    })
}
