//! The frame layout of RFC 6455, section 5.2.

use std::fmt;

use bytes::{Buf, BytesMut};

use crate::wire::channel::MAX_MESSAGE_BYTES;
const LOGGED_BYTES: usize = 360;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Opcode(pub u8);

impl Opcode {
    pub const CONTINUATION: Self = Self(0);
    pub const TEXT: Self = Self(1);
    pub const BINARY: Self = Self(2);
    pub const CLOSE: Self = Self(8);
    pub const PING: Self = Self(9);
    pub const PONG: Self = Self(10);

    pub fn is_control(self) -> bool {
        self.0 & 8 != 0
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub fin: bool,
    /// The three reserved bits, RSV1 being 4.
    pub reserved: u8,
    pub opcode: Opcode,
    pub mask: Option<[u8; 4]>,
    /// How many bytes follow the 7-bit length: 0, 2 or 8.
    pub length_bytes: usize,
    /// Not masked.
    pub payload: Vec<u8>,
}

impl Frame {
    /// A final frame as a client sends it: masked, and with the shortest length that fits.
    pub fn new(opcode: Opcode, payload: impl Into<Vec<u8>>) -> Self {
        let payload = payload.into();
        // A fixed key keeps runs repeatable; its randomness protects against web pages, which this is not.
        let mask = Some([0x5a, 0xc3, 0x1e, 0x97]);
        Self { fin: true, reserved: 0, opcode, mask, length_bytes: shortest_length(payload.len()), payload }
    }

    pub fn text(payload: impl Into<Vec<u8>>) -> Self {
        Self::new(Opcode::TEXT, payload)
    }

    pub fn continuation(payload: impl Into<Vec<u8>>) -> Self {
        Self::new(Opcode::CONTINUATION, payload)
    }

    pub fn ping(payload: impl Into<Vec<u8>>) -> Self {
        Self::new(Opcode::PING, payload)
    }

    pub fn pong(payload: impl Into<Vec<u8>>) -> Self {
        Self::new(Opcode::PONG, payload)
    }

    pub fn close(code: u16) -> Self {
        Self::new(Opcode::CLOSE, code.to_be_bytes())
    }

    /// A text message with one frame for each part.
    pub fn fragments(parts: impl IntoIterator<Item = impl Into<Vec<u8>>>) -> Vec<Self> {
        let mut frames: Vec<_> = parts.into_iter().map(|part| Self::continuation(part).more()).collect();
        frames.iter_mut().take(1).for_each(|first| first.opcode = Opcode::TEXT);
        frames.iter_mut().rev().take(1).for_each(|last| last.fin = true);
        frames
    }

    /// Clears FIN: more fragments follow.
    pub fn more(self) -> Self {
        Self { fin: false, ..self }
    }

    pub fn unmasked(self) -> Self {
        Self { mask: None, ..self }
    }

    /// What a browser would refuse in this frame from a server, though its meaning is plain.
    pub fn blemish(&self) -> Option<&'static str> {
        if self.mask.is_some() {
            Some("a masked frame (RFC 6455, section 5.1)")
        } else if self.length_bytes != shortest_length(self.payload.len()) {
            Some("a frame whose length is not in its shortest form (RFC 6455, section 5.2)")
        } else {
            None
        }
    }

    pub fn header_bytes(&self) -> usize {
        2 + self.length_bytes + self.mask.map_or(0, |key| key.len())
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.header_bytes() + self.payload.len());
        let short_length = match self.length_bytes {
            0 => self.payload.len() as u8,
            2 => 126,
            _ => 127,
        };
        bytes.push(u8::from(self.fin) << 7 | self.reserved << 4 | self.opcode.0);
        bytes.push(u8::from(self.mask.is_some()) << 7 | short_length);
        bytes.extend(&(self.payload.len() as u64).to_be_bytes()[8 - self.length_bytes..]);
        bytes.extend(self.mask.iter().flatten());
        bytes.extend_from_slice(&self.payload);
        apply_mask(&mut bytes[self.header_bytes()..], self.mask);
        bytes
    }

    /// Takes one whole frame off the front of `buffer`. The error is a declared length past the limit.
    pub fn decode(buffer: &mut BytesMut) -> Result<Option<Self>, u64> {
        let [first, second, rest @ ..] = &buffer[..] else { return Ok(None) };
        let (first, masked) = (*first, second & 0x80 != 0);
        let (length_bytes, short_length) = match second & 0x7f {
            126 => (2, 0),
            127 => (8, 0),
            length => (0, u64::from(length)),
        };
        let Some(extended) = rest.get(..length_bytes) else { return Ok(None) };
        let length = extended.iter().fold(short_length, |length, &byte| length << 8 | u64::from(byte));
        if length > MAX_MESSAGE_BYTES as u64 {
            return Err(length);
        }
        if rest.len() < length_bytes + 4 * usize::from(masked) + length as usize {
            return Ok(None);
        }
        buffer.advance(2 + length_bytes);
        let mask = masked.then(|| buffer.get_u32().to_be_bytes());
        let mut payload = buffer.split_to(length as usize).to_vec();
        apply_mask(&mut payload, mask);
        Ok(Some(Self {
            fin: first & 0x80 != 0,
            reserved: first >> 4 & 7,
            opcode: Opcode(first & 15),
            mask,
            length_bytes,
            payload,
        }))
    }
}

/// For the log: the start of the payload, after the header if that is not the usual one for a client.
impl fmt::Display for Frame {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (fin, reserved, opcode, masked) = (self.fin, self.reserved, self.opcode, self.mask.is_some());
        if (fin, reserved, opcode, masked) != (true, 0, Opcode::TEXT, true) {
            write!(formatter, "[fin={} rsv={reserved} opcode={} mask={}] ", u8::from(fin), opcode.0, u8::from(masked))?;
        }
        match self.payload.split_at_checked(LOGGED_BYTES) {
            Some((start, [_, ..])) => {
                write!(formatter, "[{} bytes] {}", self.payload.len(), String::from_utf8_lossy(start))
            }
            _ => formatter.write_str(&String::from_utf8_lossy(&self.payload)),
        }
    }
}

/// Whether a close frame may have this code (section 7.4, and the codes that have been registered since).
pub fn is_close_code(code: u16) -> bool {
    matches!(code, 1000..=1003 | 1007..=1014 | 3000..=4999)
}

fn shortest_length(length: usize) -> usize {
    match length {
        0..=125 => 0,
        126..=0xffff => 2,
        _ => 8,
    }
}

/// Works on 16 bytes at a time, because users run their tests unoptimised and some frames are 16 MiB.
fn apply_mask(bytes: &mut [u8], mask: Option<[u8; 4]>) {
    let Some(key) = mask else { return };
    let wide = u128::from_ne_bytes(std::array::from_fn(|index| key[index % 4]));
    let (words, tail) = bytes.as_chunks_mut::<16>();
    for word in words {
        *word = (u128::from_ne_bytes(*word) ^ wide).to_ne_bytes();
    }
    tail.iter_mut().zip(key.iter().cycle()).for_each(|(byte, key)| *byte ^= key);
}
