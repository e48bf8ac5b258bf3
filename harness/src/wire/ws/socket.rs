//! The frames of one WebSocket, on a channel.

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};

use bytes::Buf;

use tokio::time::Instant;

use super::assembler::{Assembler, Incoming};
use super::deflate::{Agreement, COMPRESSED, Deflater, Inflater};
use super::frame::Frame;
use super::upgrade::Answer;
use crate::wire::channel::{Channel, End, MAX_MESSAGE_BYTES, check_deadline};
use crate::wire::stream::Stream;
use crate::wire::traffic::{Side, Traffic};

const MAX_PONGS: usize = 1000;
/// Clients leave shorter messages as they are.
const COMPRESSED_FROM_BYTES: usize = 1 << 10;

#[derive(Debug)]
pub struct Socket {
    /// The payloads of the pongs that nothing has taken yet.
    pub pongs: VecDeque<Vec<u8>>,
    /// What was agreed, if the server compresses.
    pub agreement: Option<Agreement>,
    /// Set while part of a frame is out, when a pong would land inside it. It holds the pong that is due.
    pub mid_frame: Option<Option<Frame>>,
    channel: Channel,
    assembler: Assembler,
    deflater: Option<Deflater>,
    violation: Option<String>,
    blemishes: Vec<Blemish>,
}

/// What a browser would refuse in a message from a server, though its meaning is plain.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Blemish {
    Layout(&'static str),
    Binary,
}

impl Socket {
    pub fn new(stream: Stream, traffic: Traffic) -> Self {
        let (pongs, agreement, mid_frame, assembler, deflater, violation, blemishes) = Default::default();
        let channel = Channel::new(stream, traffic);
        Self { pongs, agreement, mid_frame, channel, assembler, deflater, violation, blemishes }
    }

    pub fn compress(&mut self, agreement: Agreement) {
        (self.agreement, self.deflater) = (Some(agreement), Some(Deflater::new(agreement.client)));
        self.assembler.inflater = Some(Inflater::new(agreement.server));
    }

    /// How many of the server's messages were compressed.
    pub fn inflated(&self) -> usize {
        self.assembler.inflated
    }

    /// A message in one frame, compressed if that is agreed. Such frames have to be sent in the order in which they are made.
    pub fn compressed(&mut self, text: &str) -> Frame {
        match &mut self.deflater {
            Some(deflater) => Frame { reserved: COMPRESSED, ..Frame::text(deflater.compress(text.as_bytes())) },
            None => Frame::text(text),
        }
    }

    /// The bytes of a message as a client sends it, which is logged as sent.
    pub fn encode_text(&mut self, text: &str) -> Vec<u8> {
        self.log(Side::Client, text);
        if text.len() < COMPRESSED_FROM_BYTES { Frame::text(text) } else { self.compressed(text) }.encode()
    }

    /// The next message, or nothing for a ping, which is answered, or a pong. Cancelling this loses no message.
    pub async fn message(&mut self, deadline: Instant) -> Result<Option<String>, End> {
        match self.next(deadline).await? {
            Incoming::Text(text) => return Ok(Some(text)),
            Incoming::Binary(bytes) => {
                self.note(Blemish::Binary);
                return Ok(Some(String::from_utf8_lossy(&bytes).into_owned()));
            }
            Incoming::Ping(payload) if self.mid_frame.is_some() => self.mid_frame = Some(Some(Frame::pong(payload))),
            Incoming::Ping(payload) => {
                // If the server has gone, its last messages are still to be read.
                if self.send(&Frame::pong(payload), deadline).await == Err(End::NotReading) {
                    return Err(End::NotReading);
                }
            }
            Incoming::Close(code) => return Err(End::Closed(code)),
            Incoming::Pong(payload) => {
                self.pongs.truncate(MAX_PONGS);
                self.pongs.push_back(payload);
            }
        }
        Ok(None)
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
                    frame.blemish().into_iter().for_each(|layout| self.note(Blemish::Layout(layout)));
                    return Ok(frame);
                }
                Err(length) => {
                    let limit = MAX_MESSAGE_BYTES >> 20;
                    self.violation = Some(format!("a frame of {length} bytes, past the limit of {limit} MiB"));
                }
            }
        }
    }

    pub fn take_blemishes(&mut self) -> Vec<Blemish> {
        std::mem::take(&mut self.blemishes)
    }

    pub fn reset(self) {
        self.channel.reset();
    }

    fn note(&mut self, blemish: Blemish) {
        if !self.blemishes.contains(&blemish) {
            self.blemishes.push(blemish);
        }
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
