//! DAP's base protocol: a header block with a `Content-Length`, and a body of so many bytes.
//!
//! The decoder reads on past what it can, and says what was wrong, so that one fault does not hide all others.

use bytes::{Bytes, BytesMut};

use crate::text;
use crate::wire::channel::MAX_MESSAGE_BYTES;

pub const MAX_HEADER_BYTES: usize = 64 << 10;
const LENGTH: &[u8] = b"content-length";

#[derive(Debug, PartialEq)]
pub struct Packet {
    /// What came before the header block and is no part of it.
    pub stray: Bytes,
    /// The header block, if it lacks the exact `Content-Length: N` or has other line ends than CRLF.
    pub odd_header: Option<Bytes>,
    pub body: Bytes,
}

pub fn header(length: usize) -> String {
    format!("Content-Length: {length}\r\n\r\n")
}

pub fn encode(body: impl AsRef<[u8]>) -> Vec<u8> {
    [header(body.as_ref().len()).as_bytes(), body.as_ref()].concat()
}

/// Takes one packet off the front of `buffer`, if all of it is there. The error is worded to follow "sent".
pub fn decode(buffer: &mut BytesMut) -> Result<Option<Packet>, String> {
    let head = &buffer[..buffer.len().min(MAX_HEADER_BYTES)];
    let incomplete = || match head.len() {
        MAX_HEADER_BYTES => Err(format!("{} KiB with no whole header block: {}", MAX_HEADER_BYTES >> 10, quote(head))),
        _ => Ok(None),
    };
    let Some(start) = head.windows(LENGTH.len()).position(|word| word.eq_ignore_ascii_case(LENGTH)) else {
        return incomplete();
    };
    let mut fields = [httparse::EMPTY_HEADER; 32];
    let (end, length) = match httparse::parse_headers(&head[start..], &mut fields) {
        Ok(httparse::Status::Complete((end, fields))) => (start + end, length_of(fields[0].value)?),
        Ok(httparse::Status::Partial) => return incomplete(),
        Err(_) => return Err(format!("a header block that cannot be read: {}", quote(&head[start..]))),
    };
    if buffer.len() < end + length {
        return Ok(None);
    }
    let stray = buffer.split_to(if are_fields(&head[..start]) { 0 } else { start }).freeze();
    let block = buffer.split_to(end - stray.len()).freeze();
    let is_exact = block[start - stray.len()..].starts_with(format!("Content-Length: {length}\r\n").as_bytes());
    let odd_header = (!is_exact || !block.ends_with(b"\r\n\r\n")).then_some(block);
    Ok(Some(Packet { stray, odd_header, body: buffer.split_to(length).freeze() }))
}

pub fn quote(bytes: &[u8]) -> String {
    format!("{:?}", text::clip(&String::from_utf8_lossy(bytes), 80))
}

fn length_of(value: &[u8]) -> Result<usize, String> {
    match str::from_utf8(value).ok().and_then(|digits| digits.parse().ok()) {
        Some(length @ ..=MAX_MESSAGE_BYTES) => Ok(length),
        Some(length) => Err(format!("a message of {length} bytes, past the limit of {} MiB", MAX_MESSAGE_BYTES >> 20)),
        None => Err(format!("the Content-Length {}", quote(value))),
    }
}

/// Whether these are whole header fields, such as a `Content-Type`, or nothing.
fn are_fields(bytes: &[u8]) -> bool {
    let (block, mut fields) = ([bytes, b"\r\n"].concat(), [httparse::EMPTY_HEADER; 32]);
    let is_block = |(end, _)| end == block.len();
    (bytes.is_empty() || bytes.ends_with(b"\r\n"))
        && httparse::parse_headers(&block, &mut fields)
            .is_ok_and(|parsed| parsed.is_complete() && is_block(parsed.unwrap()))
}
