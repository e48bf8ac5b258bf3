//! The frames of one WebSocket, on a channel.

use std::ops::{Deref, DerefMut};

use bytes::Buf;
use tokio::net::TcpStream;
use tokio::time::Instant;

use super::{Answer, Assembler, Frame, Incoming};
use crate::channel::{Channel, End, MAX_MESSAGE_BYTES, Stream, check_deadline};
use crate::traffic::{Side, Traffic};

#[derive(Debug)]
pub struct Socket {
    channel: Channel,
    assembler: Assembler,
    violation: Option<String>,
    blemish: Option<&'static str>,
}

impl Socket {
    pub fn new(stream: TcpStream, traffic: Traffic) -> Self {
        let channel = Channel::new(Stream::Tcp(stream), traffic);
        Self { channel, assembler: Assembler::default(), violation: None, blemish: None }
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
            check_deadline(deadline)?;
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

    pub fn reset(self) {
        self.channel.reset();
    }
}

impl Deref for Socket {
    type Target = Channel;

    fn deref(&self) -> &Channel {
        &self.channel
    }
}

impl DerefMut for Socket {
    fn deref_mut(&mut self) -> &mut Channel {
        &mut self.channel
    }
}
