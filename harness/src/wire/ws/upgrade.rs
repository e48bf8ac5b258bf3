//! The opening handshake of RFC 6455, section 4.

use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;

use super::deflate::{Agreement, EXTENSIONS};
use crate::text;
use crate::wire::http::{self, Address};

pub const SUBPROTOCOL: &str = "Sec-WebSocket-Protocol";
const MAX_HEAD_BYTES: usize = 64 << 10;

/// An upgrade request whose headers a case may spell, order and change as it likes.
#[derive(Clone, Debug)]
pub struct Upgrade {
    pub method: &'static str,
    pub path: String,
    pub headers: Vec<(String, String)>,
}

/// The head of the server's response.
#[derive(Clone, Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: Vec<(String, String)>,
}

impl Upgrade {
    pub fn new(address: &Address, path: &str) -> Self {
        let host = ("Host".into(), address.authority());
        let upgrade = Self { method: "GET", path: address.socket_path(path), headers: vec![host] };
        address
            .headers
            .iter()
            .fold(upgrade, |upgrade, (name, value)| upgrade.with(name, value))
            .with("Upgrade", "websocket")
            .with("Connection", "Upgrade")
            .with("Sec-WebSocket-Key", &generate_key())
            .with("Sec-WebSocket-Version", "13")
    }

    /// Sets a header, in place of any with the same name.
    pub fn with(self, name: &str, value: &str) -> Self {
        let mut upgrade = self.without(name);
        upgrade.headers.push((name.into(), value.into()));
        upgrade
    }

    pub fn host(&self) -> String {
        find_header(&self.headers, "Host").unwrap_or_default().into()
    }

    pub fn without(mut self, name: &str) -> Self {
        self.headers.retain(|(other, _)| !other.eq_ignore_ascii_case(name));
        self
    }

    pub fn encode(&self) -> String {
        let headers: String = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        format!("{} {} HTTP/1.1\r\n{headers}\r\n", self.method, self.path)
    }

    /// The compression that an answer agrees to, or why a client has to give up on it (section 4.1).
    pub fn check(&self, answer: &Answer) -> Result<Option<Agreement>, String> {
        let has_token = |name, token: &str| {
            answer
                .header(name)
                .is_some_and(|value| value.split(',').any(|item| item.trim().eq_ignore_ascii_case(token)))
        };
        let accept = derive_accept_key(find_header(&self.headers, "Sec-WebSocket-Key").unwrap_or_default().as_bytes());
        let offered = |name| find_header(&self.headers, name).unwrap_or_default();
        let is_unasked = |chosen: &&str| offered(SUBPROTOCOL).split(',').all(|offer| offer.trim() != *chosen);
        if answer.status != 101 {
            let cause = http::turned_away(answer.status, answer.header("Location"));
            Err(cause.unwrap_or(format!("was answered with status {}, not 101", answer.status)))
        } else if !has_token("Upgrade", "websocket") || !has_token("Connection", "upgrade") {
            Err("was answered without `Upgrade: websocket` and `Connection: Upgrade`".into())
        } else if answer.header("Sec-WebSocket-Accept") != Some(&accept) {
            Err("was answered with a Sec-WebSocket-Accept that does not match the key".into())
        } else if answer.header(SUBPROTOCOL).filter(is_unasked).is_some() {
            Err(format!("was answered with a {SUBPROTOCOL} that the client did not offer"))
        } else {
            let agreed = answer.headers.iter().filter(|(name, _)| name.eq_ignore_ascii_case(EXTENSIONS));
            let agreed = agreed.map(|(_, value)| value.as_str()).collect::<Vec<_>>().join(",");
            Agreement::of(offered(EXTENSIONS), &agreed)
                .map_err(|what| format!("was answered with {what}, in {EXTENSIONS}"))
        }
    }
}

impl Answer {
    /// The head at the start of `bytes` and its length, once it is all there.
    pub fn parse(bytes: &[u8]) -> Result<Option<(Self, usize)>, String> {
        let mut headers = [httparse::EMPTY_HEADER; 128];
        let mut response = httparse::Response::new(&mut headers);
        match response.parse(bytes) {
            Ok(httparse::Status::Complete(length)) => {
                let headers = owned_headers(response.headers);
                Ok(Some((Self { status: response.code.unwrap_or_default(), headers }, length)))
            }
            Ok(httparse::Status::Partial) if bytes.len() <= MAX_HEAD_BYTES => Ok(None),
            _ => Err(format!("an answer that is not HTTP: {:?}", text::clip(&String::from_utf8_lossy(bytes), 60))),
        }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        find_header(&self.headers, name)
    }
}

pub fn owned_headers(headers: &[httparse::Header]) -> Vec<(String, String)> {
    headers.iter().map(|header| (header.name.into(), String::from_utf8_lossy(header.value).into())).collect()
}

pub fn find_header<'a>(headers: &'a [(String, String)], name: &str) -> Option<&'a str> {
    headers.iter().find(|(other, _)| other.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
}
