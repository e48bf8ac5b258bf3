//! The bytes to and from a server, on any kind of stream.
//!
//! It reads only while its owner waits, so a case can also play a client that does not read.

use std::time::Duration;

use bytes::{Buf, BytesMut};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::{Instant, timeout_at};

use crate::wire::stream::Stream;
use crate::wire::traffic::{Side, Traffic};

/// The largest message that is read, in either protocol.
pub const MAX_MESSAGE_BYTES: usize = 64 << 20;
/// The memory that messages may hold while they wait for a case to ask for them.
pub const MAX_BACKLOG_BYTES: usize = 192 << 20;
/// Sets two writes apart, so that a server is likely to read them apart. Nothing says that it has, and a pause that is
/// too short can only hide a fault, never make one up.
pub const SETTLE: Duration = Duration::from_millis(15);

/// What may pile up unread while a write is under way.
const MAX_BUFFER_BYTES: usize = 2 * MAX_MESSAGE_BYTES;
const READ_BYTES: usize = 64 << 10;

/// Why nothing more came.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum End {
    #[error("the deadline passed")]
    Deadline,
    /// The deadline passed, and part of a message had come.
    #[error("the server sent only {0}")]
    Unfinished(String),
    #[error("the server stopped reading")]
    NotReading,
    #[error("the server dropped the connection")]
    Dropped,
    #[error("the server closed the connection{}", .0.map_or(String::new(), |code| format!(" with code {code}")))]
    Closed(Option<u16>),
    #[error("the server sent a flood of over {0} MiB")]
    Flood(usize),
    #[error("the server sent {0}")]
    Violation(String),
}

#[derive(Debug)]
pub struct Channel {
    /// What has been read and not yet decoded.
    pub buffer: BytesMut,
    stream: Stream,
    at_end: bool,
    is_sending: bool,
    traffic: Traffic,
    number: u32,
}

impl Channel {
    pub fn new(stream: Stream, traffic: Traffic) -> Self {
        Self {
            buffer: BytesMut::new(),
            stream,
            at_end: false,
            is_sending: true,
            number: traffic.next_connection(),
            traffic,
        }
    }

    /// Adds a line to what a failure shows of this connection.
    pub fn log(&self, from: Side, text: &str) {
        self.traffic.push(self.number, from, text);
    }

    /// Writes bytes as they are. It reads meanwhile, or a server that answers as it goes would block both sides.
    pub async fn write(&mut self, bytes: &[u8], deadline: Instant) -> Result<(), End> {
        let (mut reader, mut writer) = self.stream.halves();
        let mut writing = std::pin::pin!(async {
            writer.write_all(bytes).await?;
            writer.flush().await
        });
        loop {
            let may_read = !self.at_end && self.buffer.len() < MAX_BUFFER_BYTES;
            self.buffer.reserve(READ_BYTES);
            tokio::select! {
                biased;
                written = &mut writing => return written.map_err(|_| End::Dropped),
                read = reader.read_buf(&mut self.buffer), if may_read => self.at_end = !matches!(read, Ok(1..)),
                () = tokio::time::sleep_until(deadline) => return Err(End::NotReading),
            }
        }
    }

    /// Reads, and decodes nothing, until at least so many bytes are at hand.
    pub async fn await_bytes(&mut self, bytes: usize, deadline: Instant) -> Result<(), End> {
        while self.buffer.len() < bytes {
            self.fill(deadline).await?;
        }
        Ok(())
    }

    /// Passes over so many bytes.
    pub async fn skip(&mut self, mut bytes: usize, deadline: Instant) -> Result<(), End> {
        while bytes > self.buffer.len() {
            check_deadline(deadline)?;
            bytes -= self.buffer.split().len();
            self.fill(deadline).await?;
        }
        self.buffer.advance(bytes);
        Ok(())
    }

    /// Tells the server that no more is coming, and goes on reading.
    pub async fn close_sending(&mut self) {
        self.log(Side::Client, "[end of input]");
        self.is_sending = false;
        match &mut self.stream {
            Stream::Pipes(_, input) => *input = None,
            // If this fails the connection is gone already.
            stream => drop(stream.halves().1.shutdown().await),
        }
    }

    /// The stream and what has been read from it, unless either side has closed it.
    pub fn into_open_parts(self) -> Option<(Stream, BytesMut)> {
        (self.is_sending && !self.at_end).then_some((self.stream, self.buffer))
    }

    /// Ends the connection as the death of a client's process can: a socket with a TCP reset.
    pub fn reset(self) {
        self.log(Side::Client, if self.stream.socket().is_some() { "[TCP reset]" } else { "[pipes closed]" });
        if let Some(stream) = self.stream.socket() {
            // If this fails the connection is gone already.
            let _ = stream.set_zero_linger();
        }
    }

    /// Reads once. Cancelling this loses nothing.
    pub async fn fill(&mut self, deadline: Instant) -> Result<(), End> {
        if !self.at_end {
            self.buffer.reserve(READ_BYTES);
            let read = timeout_at(deadline, self.stream.halves().0.read_buf(&mut self.buffer)).await;
            self.at_end = !matches!(read.map_err(|_| End::Deadline)?, Ok(1..));
        }
        if self.at_end { Err(End::Dropped) } else { Ok(()) }
    }
}

/// A server that floods never lets a read wait, so the timer of [`Channel::fill`] alone would not end a wait.
pub fn check_deadline(deadline: Instant) -> Result<(), End> {
    if Instant::now() > deadline + Duration::from_secs(1) { Err(End::Deadline) } else { Ok(()) }
}
