//! The extension permessage-deflate of RFC 7692: what a server may agree to, and the two streams. It has no socket.

use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress, Status};

use crate::wire::channel::MAX_MESSAGE_BYTES;

pub const EXTENSIONS: &str = "Sec-WebSocket-Extensions";
pub const DEFLATE: &str = "permessage-deflate";
/// The reserved bit that marks the first frame of a compressed message.
pub const COMPRESSED: u8 = 4;

/// The end of an empty block, which is left off each message.
const TAIL: [u8; 4] = [0, 0, 0xff, 0xff];
const LARGEST_WINDOW: u8 = 15;
/// zlib has no window of 8 bits.
const SMALLEST_WINDOW: u8 = 9;

/// How one side compresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Terms {
    /// Whether a message may refer to earlier ones.
    pub takes_context_over: bool,
    pub window_bits: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Agreement {
    pub client: Terms,
    pub server: Terms,
}

#[derive(Debug)]
pub struct Deflater {
    stream: Compress,
    terms: Terms,
}

#[derive(Debug)]
pub struct Inflater {
    stream: Decompress,
    terms: Terms,
    /// As much of the earlier messages as the next may refer to.
    window: Vec<u8>,
}

/// An extension's name, and its parameters with their values.
type Extension<'a> = (&'a str, Vec<(&'a str, Option<&'a str>)>);

impl Agreement {
    /// What the server's `answer` to `offer` agrees to, or why a client has to refuse it (sections 5 and 7.1).
    pub fn of(offer: &str, answer: &str) -> Result<Option<Self>, String> {
        let (offers, answers) = (extensions(offer), extensions(answer));
        if let Some((name, _)) = answers.iter().find(|(name, _)| offers.iter().all(|(offered, _)| offered != name)) {
            return Err(format!("the extension {name}, which the client did not offer"));
        }
        let mut agreed = answers.iter().filter(|(name, _)| *name == DEFLATE);
        let Some((_, parameters)) = agreed.next() else { return Ok(None) };
        if agreed.next().is_some() {
            return Err(format!("{DEFLATE} twice"));
        }
        let fitting =
            offers.iter().filter(|(name, _)| *name == DEFLATE).map(|(_, offered)| Self::within(offered, parameters));
        fitting.reduce(|first, other| first.or_else(|cause| other.map_err(|_| cause))).transpose()
    }

    fn within(offered: &[(&str, Option<&str>)], answered: &[(&str, Option<&str>)]) -> Result<Self, String> {
        let offer = |name| offered.iter().find(|(other, _)| *other == name).map(|(_, value)| *value);
        let most = Terms { takes_context_over: true, window_bits: LARGEST_WINDOW };
        let promised = offer("client_max_window_bits").flatten().and_then(window_bits).unwrap_or(LARGEST_WINDOW);
        let client = Terms { takes_context_over: offer("client_no_context_takeover").is_none(), window_bits: promised };
        let mut agreement = Self { client, server: most };
        for (index, &(name, value)) in answered.iter().enumerate() {
            let bits = || value.and_then(window_bits).ok_or(format!("{name} with no number from 8 to 15"));
            match name {
                _ if answered[..index].iter().any(|(other, _)| *other == name) => return Err(format!("{name} twice")),
                "server_no_context_takeover" | "client_no_context_takeover" if value.is_some() => {
                    return Err(format!("a value for {name}, which takes none"));
                }
                "server_no_context_takeover" => agreement.server.takes_context_over = false,
                "client_no_context_takeover" => agreement.client.takes_context_over = false,
                "server_max_window_bits" => agreement.server.window_bits = bits()?,
                "client_max_window_bits" if offer(name).is_none() => {
                    return Err(format!("{name}, which the client did not offer"));
                }
                "client_max_window_bits" => agreement.client.window_bits = bits()?.min(promised),
                _ => return Err(format!("the parameter {name}, which {DEFLATE} does not have")),
            }
        }
        if offer("server_no_context_takeover").is_some() && agreement.server.takes_context_over {
            return Err(format!("{DEFLATE} without the server_no_context_takeover that the client asked for"));
        }
        match offer("server_max_window_bits").flatten().and_then(window_bits) {
            Some(limit) if agreement.server.window_bits > limit => {
                Err(format!("a window of more than the {limit} bits that the client allows"))
            }
            _ => Ok(agreement),
        }
    }
}

impl Deflater {
    pub fn new(terms: Terms) -> Self {
        // With no compression, nothing refers back beyond a window that is too small for zlib.
        let level = if terms.window_bits < SMALLEST_WINDOW { Compression::none() } else { Compression::default() };
        Self { stream: Compress::new_with_window_bits(level, false, terms.window_bits.max(SMALLEST_WINDOW)), terms }
    }

    pub fn compress(&mut self, message: &[u8]) -> Vec<u8> {
        let (start, mut payload) = (self.stream.total_in(), Vec::new());
        // A flush is complete once it leaves room in the output.
        while payload.len() == payload.capacity() {
            payload.reserve(message.len() / 8 + payload.len() + 64);
            let rest = &message[(self.stream.total_in() - start) as usize..];
            self.stream.compress_vec(rest, &mut payload, FlushCompress::Sync).expect("the stream is never finished");
        }
        if !self.terms.takes_context_over {
            self.stream.reset();
        }
        // A second flush with nothing new gives no bytes, where the message needs an empty block.
        payload.strip_suffix(&TAIL).map_or(vec![0], Into::into)
    }
}

impl Inflater {
    pub fn new(terms: Terms) -> Self {
        Self { stream: Decompress::new(false), terms, window: Vec::new() }
    }

    /// The error says what was sent that must not be.
    pub fn decompress(&mut self, payload: &[u8]) -> Result<Vec<u8>, String> {
        let (input, start, mut message) = ([payload, &TAIL].concat(), self.stream.total_in(), Vec::new());
        let mut has_ended = false;
        while message.len() == message.capacity() && !has_ended {
            if message.len() > MAX_MESSAGE_BYTES {
                return Err(format!("a compressed message past the limit of {} MiB", MAX_MESSAGE_BYTES >> 20));
            }
            message.reserve_exact((input.len() * 2).max(message.len()).min(MAX_MESSAGE_BYTES / 4));
            let rest = &input[(self.stream.total_in() - start) as usize..];
            let status = self.stream.decompress_vec(rest, &mut message, FlushDecompress::Sync);
            has_ended = status.map_err(|cause| self.explain(&cause))? == Status::StreamEnd;
        }
        if self.terms.takes_context_over {
            let size = 1 << self.terms.window_bits;
            self.window.extend(&message[message.len().saturating_sub(size)..]);
            self.window.drain(..self.window.len().saturating_sub(size));
        }
        // The library's own window is always the largest, and a final block (section 7.2.3.4) ends its stream.
        if has_ended || self.terms != (Terms { takes_context_over: true, window_bits: LARGEST_WINDOW }) {
            self.stream.reset(false);
            self.stream.set_dictionary(&self.window).expect("a raw stream takes any dictionary");
        }
        Ok(message)
    }

    fn explain(&self, cause: &flate2::DecompressError) -> String {
        let terms = match self.terms {
            Terms { takes_context_over: false, .. } => " on its own, as server_no_context_takeover promises".into(),
            Terms { window_bits: LARGEST_WINDOW, .. } => String::new(),
            Terms { window_bits, .. } => format!(" with the window of {window_bits} bits that was agreed"),
        };
        format!(
            "a message that cannot be decompressed{terms}: {} (RFC 7692, section 7.2)",
            cause.message().unwrap_or("it is damaged")
        )
    }
}

fn extensions(header: &str) -> Vec<Extension<'_>> {
    let mut found = Vec::new();
    for extension in header.split(',').filter(|extension| !extension.trim().is_empty()) {
        let mut parts = extension.split(';').map(str::trim);
        let name = parts.next().unwrap_or_default();
        let parameters = parts.map(|part| match part.split_once('=') {
            Some((name, value)) => (name.trim(), Some(value.trim().trim_matches('"'))),
            None => (part, None),
        });
        found.push((name, parameters.collect()));
    }
    found
}

fn window_bits(value: &str) -> Option<u8> {
    value.parse().ok().filter(|bits: &u8| (8..=LARGEST_WINDOW).contains(bits) && bits.to_string() == value)
}

#[cfg(test)]
mod tests {
    use super::*;

    const OFFER: &str = "permessage-deflate; client_max_window_bits";

    #[test]
    fn an_answer_is_held_to_the_offer() {
        for (offer, answer) in [
            (OFFER, OFFER),
            (OFFER, "permessage-deflate, permessage-deflate"),
            (OFFER, "permessage-deflate; server_max_window_bits=16"),
            (OFFER, "permessage-deflate; server_no_context_takeover=1"),
            (OFFER, "permessage-deflate; level=9"),
            (OFFER, "x-webkit-deflate-frame"),
            (DEFLATE, "permessage-deflate; client_max_window_bits=15"),
            ("permessage-deflate; server_no_context_takeover", DEFLATE),
            ("permessage-deflate; server_max_window_bits=10", "permessage-deflate; server_max_window_bits=11"),
        ] {
            assert!(Agreement::of(offer, answer).is_err(), "{answer} to {offer}");
        }
        let agreed =
            Agreement::of(OFFER, "permessage-deflate; client_max_window_bits=\"10\"; server_no_context_takeover");
        let (client, server) =
            (Terms { takes_context_over: true, window_bits: 10 }, Terms { takes_context_over: false, window_bits: 15 });
        assert_eq!(agreed, Ok(Some(Agreement { client, server })));
        assert!(Agreement::of("permessage-deflate; server_max_window_bits=10, permessage-deflate", DEFLATE).is_ok());
    }

    #[test]
    fn a_message_refers_to_earlier_ones_only_with_context_takeover() {
        let terms = |takes_context_over| Terms { takes_context_over, window_bits: 15 };
        let message = (0..3000u32).flat_map(|number| number.pow(2).to_le_bytes()).collect::<Vec<_>>();
        for (sender, receiver) in [(true, true), (false, false), (false, true), (true, false)] {
            let (mut deflater, mut inflater) = (Deflater::new(terms(sender)), Inflater::new(terms(receiver)));
            let mut pass = |message: &[u8]| inflater.decompress(&deflater.compress(message));
            assert_eq!([pass(&message), pass(b"")], [Ok(message.clone()), Ok(Vec::new())]);
            assert_eq!(pass(&message).is_ok_and(|again| again == message), receiver || !sender);
        }
    }

    #[test]
    fn a_message_may_refer_to_those_before_a_final_block() {
        let terms = Terms { takes_context_over: true, window_bits: 15 };
        let (mut deflater, mut inflater) = (Deflater::new(terms), Inflater::new(terms));
        let (first, _, third) = (
            deflater.compress(b"a long enough text"),
            deflater.compress(b"x"),
            deflater.compress(b"a long enough text"),
        );
        assert!(third.len() < first.len());
        inflater.decompress(&first).unwrap();
        assert_eq!(inflater.decompress(&[1, 1, 0, 0xfe, 0xff, b'x', 0]).unwrap(), b"x");
        assert_eq!(inflater.decompress(&third).unwrap(), b"a long enough text");
    }

    #[test]
    fn a_bomb_is_refused() {
        let terms = Terms { takes_context_over: true, window_bits: 15 };
        let payload = Deflater::new(terms).compress(&vec![0; 2 * MAX_MESSAGE_BYTES]);
        assert!(Inflater::new(terms).decompress(&payload).unwrap_err().contains("past the limit"));
    }
}
