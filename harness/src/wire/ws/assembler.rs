//! Joins frames into messages, and refuses those that RFC 6455 gives no meaning.

use super::deflate::{COMPRESSED, Inflater};
use super::frame::{Frame, Opcode};
use crate::wire::channel::MAX_MESSAGE_BYTES;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Incoming {
    Text(String),
    Binary(Vec<u8>),
    Ping(Vec<u8>),
    Pong(Vec<u8>),
    Close(Option<u16>),
}

#[derive(Debug, Default)]
pub struct Assembler {
    /// Set once compression is agreed.
    pub inflater: Option<Inflater>,
    /// How many compressed messages have come.
    pub inflated: usize,
    unfinished: Option<(Opcode, Vec<u8>)>,
    is_compressed: bool,
}

impl Assembler {
    /// The message that this frame completes, or what was sent that must not be.
    pub fn push(&mut self, frame: Frame) -> Result<Option<Incoming>, String> {
        let refuse = |what: &str, section: &str| Err(format!("{what} (RFC 6455, section {section})"));
        let is_first = matches!(frame.opcode, Opcode::TEXT | Opcode::BINARY);
        if frame.reserved == COMPRESSED && self.inflater.is_some() {
            if !is_first {
                return Err("the bit for compression on a frame that begins no message (RFC 7692, section 6.1)".into());
            }
        } else if frame.reserved != 0 {
            return refuse("a frame with a reserved bit set, though no extension was agreed", "5.2");
        }
        if frame.opcode.is_control() && (!frame.fin || frame.payload.len() > 125) {
            return refuse("a control frame that is fragmented or longer than 125 bytes", "5.5");
        }
        if is_first {
            self.is_compressed = frame.reserved == COMPRESSED;
        }
        match (frame.opcode, &mut self.unfinished) {
            (Opcode::PING, _) => return Ok(Some(Incoming::Ping(frame.payload))),
            (Opcode::PONG, _) => return Ok(Some(Incoming::Pong(frame.payload))),
            (Opcode::CLOSE, _) if frame.payload.len() == 1 => return refuse("a close frame of one byte", "5.5.1"),
            (Opcode::CLOSE, _) if frame.payload.get(2..).is_some_and(|reason| str::from_utf8(reason).is_err()) => {
                return refuse("a close frame whose reason is not UTF-8", "5.5.1");
            }
            (Opcode::CLOSE, _) => {
                return Ok(Some(Incoming::Close(frame.payload.first_chunk().copied().map(u16::from_be_bytes))));
            }
            (Opcode::TEXT | Opcode::BINARY, None) => self.unfinished = Some((frame.opcode, frame.payload)),
            (Opcode::TEXT | Opcode::BINARY, Some(_)) => return refuse("a new message inside a fragmented one", "5.4"),
            (Opcode::CONTINUATION, None) => return refuse("a continuation frame with nothing to continue", "5.4"),
            (Opcode::CONTINUATION, Some((_, bytes))) if bytes.len() + frame.payload.len() > MAX_MESSAGE_BYTES => {
                return Err(format!("a message past the limit of {} MiB", MAX_MESSAGE_BYTES >> 20));
            }
            (Opcode::CONTINUATION, Some((_, bytes))) => bytes.extend_from_slice(&frame.payload),
            (Opcode(other), _) => return refuse(&format!("a frame with the reserved opcode {other}"), "5.2"),
        }
        let mut whole = self.unfinished.take_if(|_| frame.fin);
        if let (Some((_, bytes)), Some(inflater), true) = (&mut whole, &mut self.inflater, self.is_compressed) {
            *bytes = inflater.decompress(bytes)?;
            self.inflated += 1;
        }
        match whole {
            None => Ok(None),
            Some((Opcode::BINARY, bytes)) => Ok(Some(Incoming::Binary(bytes))),
            Some((_, bytes)) => match String::from_utf8(bytes) {
                Ok(text) => Ok(Some(Incoming::Text(text))),
                Err(_) => refuse("a text message that is not UTF-8", "8.1"),
            },
        }
    }
}
