//! Joins frames into messages, and refuses those that RFC 6455 gives no meaning.

use super::{Frame, MAX_MESSAGE_BYTES, Opcode};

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
    unfinished: Option<(Opcode, Vec<u8>)>,
}

impl Assembler {
    /// The message that this frame completes, or what was sent that must not be.
    pub fn push(&mut self, frame: Frame) -> Result<Option<Incoming>, String> {
        let refuse = |what: &str, section: &str| Err(format!("{what} (RFC 6455, section {section})"));
        if frame.reserved != 0 {
            return refuse("a frame with a reserved bit set, though no extension was agreed", "5.2");
        }
        if frame.opcode.is_control() && (!frame.fin || frame.payload.len() > 125) {
            return refuse("a control frame that is fragmented or longer than 125 bytes", "5.5");
        }
        match (frame.opcode, &mut self.unfinished) {
            (Opcode::PING, _) => return Ok(Some(Incoming::Ping(frame.payload))),
            (Opcode::PONG, _) => return Ok(Some(Incoming::Pong(frame.payload))),
            (Opcode::CLOSE, _) if frame.payload.len() == 1 => return refuse("a close frame of one byte", "5.5.1"),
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
        match self.unfinished.take_if(|_| frame.fin) {
            None => Ok(None),
            Some((Opcode::BINARY, bytes)) => Ok(Some(Incoming::Binary(bytes))),
            Some((_, bytes)) => match String::from_utf8(bytes) {
                Ok(text) => Ok(Some(Incoming::Text(text))),
                Err(_) => refuse("a text message that is not UTF-8", "8.1"),
            },
        }
    }
}
