//! The opening handshake of RFC 6455, section 4.

use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;

use crate::http::Address;
use crate::text;

const MAX_HEAD_BYTES: usize = 64 << 10;

/// An upgrade request whose headers a case may spell, order and change as it likes.
#[derive(Clone, Debug)]
pub struct Upgrade {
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
        let host = ("Host".into(), address.to_string());
        let upgrade = Self { path: address.socket_path(path), headers: vec![host] };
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

    pub fn without(mut self, name: &str) -> Self {
        self.headers.retain(|(other, _)| !other.eq_ignore_ascii_case(name));
        self
    }

    pub fn encode(&self) -> String {
        let headers: String = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        format!("GET {} HTTP/1.1\r\n{headers}\r\n", self.path)
    }

    /// Why a client has to give up on this answer, if it has to (section 4.1).
    pub fn objection(&self, answer: &Answer) -> Option<String> {
        let has_token = |name, token: &str| {
            answer
                .header(name)
                .is_some_and(|value| value.split(',').any(|item| item.trim().eq_ignore_ascii_case(token)))
        };
        let accept = derive_accept_key(find_header(&self.headers, "Sec-WebSocket-Key").unwrap_or_default().as_bytes());
        let unasked = ["Sec-WebSocket-Extensions", "Sec-WebSocket-Protocol"]
            .into_iter()
            .find(|name| answer.header(name).is_some() && find_header(&self.headers, name).is_none());
        if answer.status != 101 {
            Some(format!("was answered with status {}, not 101", answer.status))
        } else if !has_token("Upgrade", "websocket") || !has_token("Connection", "upgrade") {
            Some("was answered without `Upgrade: websocket` and `Connection: Upgrade`".into())
        } else if answer.header("Sec-WebSocket-Accept") != Some(&accept) {
            Some("was answered with a Sec-WebSocket-Accept that does not match the key".into())
        } else {
            unasked.map(|name| format!("was answered with a {name} that the client did not offer"))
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
