//! Takes what the proxy sees to a thread that parses and writes it, so that no message waits for the disk.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use bytes::Bytes;
use debugspec_handshakes::client::ONLY_STEP;
use debugspec_handshakes::{Content, Entry, Http, Writer};
use debugspec_harness::case::outcome::Stop;
use debugspec_harness::wire::traffic::Side;
use debugspec_harness::{Error, Result, json};
use serde_json::Value;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

/// The largest message that is passed on. A larger one ends its connection.
pub const MAX_MESSAGE_BYTES: usize = 256 << 20;

#[derive(Clone)]
pub struct Journal {
    queue: mpsc::UnboundedSender<Option<Note>>,
    /// Bytes that may wait to be written. When they are used up, the proxy stops reading.
    room: Arc<Semaphore>,
    tally: Arc<Mutex<Tally>>,
    started: Instant,
}

/// How far the client has come.
#[derive(Default)]
pub struct Tally {
    /// Whether a visit before any step begins one.
    pub has_steps: bool,
    /// The current one, and when it began.
    pub step: Option<(String, Instant)>,
    pub was_visited: bool,
    pub connections: u32,
    pub has_commands: bool,
    /// The first thing that the recorder itself denied the client.
    pub hindrance: Option<Stop>,
}

/// The writing thread.
pub struct Scribe {
    journal: Journal,
    thread: JoinHandle<Result<Noted>>,
}

pub struct Noted {
    /// Empty if they went to a file.
    pub entries: Vec<Entry>,
    /// It has yet to be finished.
    pub file: Option<Writer>,
}

impl Scribe {
    /// Without a file, the entries are kept for [`Self::finish`].
    pub fn start(mut file: Option<Writer>) -> Result<Self> {
        let (queue, mut notes) = mpsc::unbounded_channel::<Option<Note>>();
        let write = move || {
            let mut kept = Vec::new();
            loop {
                let is_behind = file.as_mut().map_or(Ok(false), Writer::keep_up)?;
                if notes.is_empty() {
                    std::thread::sleep(NAP);
                }
                if is_behind && notes.is_empty() && !notes.is_closed() {
                    continue;
                }
                let Some(Some(Note { millis, seen, _room })) = notes.blocking_recv() else { break };
                let entry = Entry { millis, content: seen.parse() };
                match &mut file {
                    Some(file) => file.write(entry)?,
                    None => kept.push(entry),
                }
            }
            Ok(Noted { entries: kept, file })
        };
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(write).map_err(Error::new)?;
        let room = Arc::new(Semaphore::new(MAX_MESSAGE_BYTES));
        Ok(Self { journal: Journal { queue, room, tally: Arc::default(), started: Instant::now() }, thread })
    }

    pub fn journal(&self) -> &Journal {
        &self.journal
    }

    /// Ends if the file can no longer be written. [`Self::finish`] then says why.
    pub async fn failure(&self) {
        self.journal.queue.closed().await;
    }

    pub fn finish(self) -> Result<Noted> {
        // The thread may have failed already.
        let _ = self.journal.queue.send(None);
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl Journal {
    pub(crate) fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub async fn step(&self, name: &str) {
        self.tally().step = Some((name.into(), Instant::now()));
        self.note(Seen::Parsed(Content::Step(name.into())), 0).await;
    }

    /// A client has come, whatever becomes of its request.
    pub async fn visit(&self) {
        let begins_step = {
            let mut tally = self.tally();
            tally.was_visited = true;
            tally.has_steps && tally.step.is_none()
        };
        if begins_step {
            self.step(ONLY_STEP).await;
        }
    }

    /// If the client fails after this, the server is not to blame.
    pub fn hinder(&self, hindrance: Stop) {
        self.tally().hindrance.get_or_insert(hindrance);
    }

    pub async fn http(&self, method: &str, path: &str, status: u16, body: Bytes) {
        let (http, length) = (Http { method: method.into(), path: path.into(), status, body: Value::Null }, body.len());
        self.note(Seen::Http(http, body), length).await;
    }

    /// Gives the new connection its number.
    pub async fn open(&self, path: &str, offer: Option<String>) -> u32 {
        let connection = {
            let mut tally = self.tally();
            tally.connections += 1;
            tally.connections
        };
        self.note(Seen::Parsed(Content::Open { offer, connection, path: path.into() }), 0).await;
        connection
    }

    pub async fn message(&self, connection: u32, from: Side, message: Bytes) {
        self.tally().has_commands |= from == Side::Client;
        let length = message.len();
        self.note(Seen::Message(connection, from, message), length).await;
    }

    pub async fn close(&self, connection: u32, by: Side) {
        self.note(Seen::Parsed(Content::Close { connection, by }), 0).await;
    }

    async fn note(&self, seen: Seen, bytes: usize) {
        let millis = self.started.elapsed().as_millis() as u64;
        let cost = (bytes + size_of::<Note>()).min(MAX_MESSAGE_BYTES) as u32;
        let _room = Arc::clone(&self.room).acquire_many_owned(cost).await.expect("it is never closed");
        // If the thread has failed, its owner hears of that.
        let _ = self.queue.send(Some(Note { millis, seen, _room }));
    }
}

/// Waking this thread for each message would cost the proxy more than passing the message on does.
const NAP: Duration = Duration::from_millis(5);

/// Enough for the deepest JSON that is accepted, in an unoptimised build.
const STACK_BYTES: usize = 16 << 20;

struct Note {
    millis: u64,
    seen: Seen,
    _room: OwnedSemaphorePermit,
}

enum Seen {
    Parsed(Content),
    Http(Http, Bytes),
    Message(u32, Side, Bytes),
}

impl Seen {
    fn parse(self) -> Content {
        match self {
            Self::Parsed(content) => content,
            Self::Http(http, body) => Content::Http(Http { body: json_or_text(&body), ..http }),
            Self::Message(connection, Side::Client, text) => Content::Send { connection, message: json_or_text(&text) },
            Self::Message(connection, Side::Server, text) => {
                Content::Receive { connection, message: json_or_text(&text) }
            }
        }
    }
}

fn json_or_text(bytes: &[u8]) -> Value {
    // The brackets stand for the levels that its line adds, so that whatever is written can be read again.
    let text = String::from_utf8_lossy(bytes);
    match json::parse_as::<[[Value; 1]; 1]>(&format!("[[{text}]]")) {
        Ok([[value]]) => value,
        Err(_) => text.into(),
    }
}
