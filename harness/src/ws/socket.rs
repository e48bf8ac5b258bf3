//! The TCP side of a WebSocket. It reads only while its owner waits, so a case can also play a client that does not read.

use std::time::Duration;

use bytes::{Buf, BytesMut};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::{Instant, timeout_at};

use super::{Answer, Assembler, Frame, Incoming, MAX_MESSAGE_BYTES};
use crate::traffic::{Side, Traffic};

/// What may pile up unread while a write is under way.
const MAX_BUFFER_BYTES: usize = 2 * MAX_MESSAGE_BYTES;
const READ_BYTES: usize = 64 << 10;

/// Why nothing more came.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum End {
    #[error("the deadline passed")]
    Deadline,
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
pub struct Socket {
    stream: TcpStream,
    buffer: BytesMut,
    assembler: Assembler,
    at_end: bool,
    violation: Option<String>,
    blemish: Option<&'static str>,
    traffic: Traffic,
    number: u32,
}

impl Socket {
    pub fn new(stream: TcpStream, traffic: Traffic) -> Self {
        let (buffer, assembler, number) = (BytesMut::new(), Assembler::default(), traffic.next_connection());
        Self { stream, buffer, assembler, at_end: false, violation: None, blemish: None, traffic, number }
    }

    /// Adds a line to what a failure shows of this connection.
    pub fn log(&self, from: Side, text: &str) {
        self.traffic.push(self.number, from, text);
    }

    /// Reads the answer to an upgrade request.
    pub async fn answer(&mut self, deadline: Instant) -> Result<Answer, End> {
        loop {
            if let Some((answer, length)) = Answer::parse(&self.buffer).map_err(End::Violation)? {
                self.buffer.advance(length);
                self.log(Side::Server, &format!("HTTP {}", answer.status));
                return Ok(answer);
            }
            self.fill(deadline).await?;
        }
    }

    /// Sends frames in one write.
    pub async fn send_all(&mut self, frames: &[Frame], deadline: Instant) -> Result<(), End> {
        frames.iter().for_each(|frame| self.log(Side::Client, &frame.to_string()));
        self.write(&frames.iter().map(Frame::encode).collect::<Vec<_>>().concat(), deadline).await
    }

    pub async fn send(&mut self, frame: &Frame, deadline: Instant) -> Result<(), End> {
        self.send_all(std::slice::from_ref(frame), deadline).await
    }

    /// Writes bytes as they are. It reads meanwhile, or a server that answers as it goes would block both sides.
    pub async fn write(&mut self, mut bytes: &[u8], deadline: Instant) -> Result<(), End> {
        while !bytes.is_empty() {
            let may_read = !self.at_end && self.buffer.len() < MAX_BUFFER_BYTES;
            let (mut reader, mut writer) = self.stream.split();
            self.buffer.reserve(READ_BYTES);
            tokio::select! {
                biased;
                written = writer.write(bytes) => bytes = &bytes[written.map_err(|_| End::Dropped)?..],
                read = reader.read_buf(&mut self.buffer), if may_read => self.at_end = !matches!(read, Ok(1..)),
                () = tokio::time::sleep_until(deadline) => return Err(End::NotReading),
            }
        }
        Ok(())
    }

    /// The next message or control frame. Cancelling this loses nothing.
    pub async fn next(&mut self, deadline: Instant) -> Result<Incoming, End> {
        loop {
            let frame = self.frame(deadline).await?;
            match self.assembler.push(frame) {
                Ok(None) => {}
                Ok(Some(incoming)) => {
                    match &incoming {
                        Incoming::Text(text) => self.log(Side::Server, text),
                        Incoming::Binary(bytes) => self.log(Side::Server, &format!("[binary, {} bytes]", bytes.len())),
                        control => self.log(Side::Server, &format!("[{control:?}]")),
                    }
                    return Ok(incoming);
                }
                Err(violation) => self.violation = Some(violation),
            }
        }
    }

    /// The next frame as it came, which is neither logged nor joined to others.
    pub async fn frame(&mut self, deadline: Instant) -> Result<Frame, End> {
        loop {
            if let Some(violation) = &self.violation {
                return Err(End::Violation(violation.clone()));
            }
            // A server that floods never lets a read wait, so the timer alone would not end this.
            if Instant::now() > deadline + Duration::from_secs(1) {
                return Err(End::Deadline);
            }
            match Frame::decode(&mut self.buffer) {
                Ok(None) => self.fill(deadline).await?,
                Ok(Some(frame)) => {
                    self.blemish = self.blemish.or(frame.blemish());
                    return Ok(frame);
                }
                Err(length) => {
                    let limit = MAX_MESSAGE_BYTES >> 20;
                    self.violation = Some(format!("a frame of {length} bytes, past the limit of {limit} MiB"));
                }
            }
        }
    }

    /// The first [`Frame::blemish`] since this was last asked.
    pub fn take_blemish(&mut self) -> Option<&'static str> {
        self.blemish.take()
    }

    /// Reads, and decodes nothing, until at least so many bytes are at hand.
    pub async fn await_bytes(&mut self, bytes: usize, deadline: Instant) -> Result<(), End> {
        while self.buffer.len() < bytes {
            self.fill(deadline).await?;
        }
        Ok(())
    }

    /// Passes over the body of an HTTP response.
    pub async fn skip(&mut self, mut bytes: usize, deadline: Instant) -> Result<(), End> {
        while bytes > self.buffer.len() {
            bytes -= self.buffer.split().len();
            self.fill(deadline).await?;
        }
        self.buffer.advance(bytes);
        Ok(())
    }

    /// Ends the connection with a TCP reset, as the death of a client's process can.
    pub fn reset(self) {
        self.log(Side::Client, "[TCP reset]");
        // If this fails the connection is gone already.
        let _ = self.stream.set_zero_linger();
    }

    async fn fill(&mut self, deadline: Instant) -> Result<(), End> {
        if !self.at_end {
            self.buffer.reserve(READ_BYTES);
            let read = timeout_at(deadline, self.stream.read_buf(&mut self.buffer)).await.map_err(|_| End::Deadline)?;
            self.at_end = !matches!(read, Ok(1..));
        }
        if self.at_end { Err(End::Dropped) } else { Ok(()) }
    }
}
