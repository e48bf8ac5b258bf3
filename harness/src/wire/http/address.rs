//! Where a server listens, and what every request to it has to carry.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use url::Url;

/// The tool connects here only, whatever address the server advertises. It is shown as its host and port alone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Address {
    /// As in a URL, so an IPv6 address has its brackets.
    pub host: String,
    pub port: u16,
    pub is_tls: bool,
    /// What comes before `/json/version`.
    pub prefix: String,
    /// Whether an advertised socket outside the prefix is really there, and not behind a proxy that hides the prefix.
    pub has_sockets_at_root: bool,
    pub query: Option<String>,
    pub headers: Vec<(String, String)>,
}

impl Address {
    pub fn loopback(port: u16) -> Self {
        Self { host: "127.0.0.1".into(), port, ..Self::default() }
    }

    /// `is_socket` says that the URL is that of a WebSocket, and not the root of a server's documents.
    pub fn of_url(url: &Url, is_socket: bool) -> Option<Self> {
        let path = url.path().trim_end_matches('/');
        let prefix = match is_socket {
            true => path.split_once("/devtools/").map_or("", |(prefix, _)| prefix),
            false => {
                ["/json/version", "/json/list", "/json"].iter().find_map(|end| path.strip_suffix(end)).unwrap_or(path)
            }
        };
        let user = format!("{}:{}", url.username(), url.password().unwrap_or_default());
        let credentials = || BASE64_STANDARD.encode(percent_decode_str(&user).collect::<Vec<_>>());
        Some(Self {
            host: url.host_str()?.into(),
            port: url.port_or_known_default()?,
            is_tls: matches!(url.scheme(), "https" | "wss"),
            prefix: prefix.into(),
            has_sockets_at_root: false,
            query: url.query().filter(|query| !query.is_empty()).map(Into::into),
            headers: Vec::from_iter(
                (user != ":").then(|| ("Authorization".into(), format!("Basic {}", credentials()))),
            ),
        })
    }

    /// The value of the header `Host`.
    pub fn authority(&self) -> String {
        if self.port == if self.is_tls { 443 } else { 80 } { self.host.clone() } else { self.to_string() }
    }

    /// Whether the server is behind a proxy or a host's front end, which answers for it where Host and Origin go.
    pub fn has_front(&self) -> bool {
        self.is_tls || !self.prefix.is_empty()
    }

    /// What to ask for, to get the document that a server without a prefix has at `path`.
    pub fn document_path(&self, path: &str) -> String {
        self.with_query(format!("{}{path}", self.prefix))
    }

    /// What to ask for, to get a socket that the server advertises or that the user gave.
    pub fn socket_path(&self, path: &str) -> String {
        let is_under_prefix =
            path.strip_prefix(&self.prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '?']));
        self.with_query(match path {
            _ if is_under_prefix || self.has_sockets_at_root => path.into(),
            "/" => self.prefix.clone(),
            _ => format!("{}{path}", self.prefix),
        })
    }

    /// Adds each part of the query whose name is not there already.
    fn with_query(&self, mut path: String) -> String {
        let name = |pair: &str| pair.split('=').next().unwrap_or_default().to_owned();
        let present: Vec<_> = path.split(['?', '&']).skip(1).map(name).collect();
        for pair in self.query.iter().flat_map(|query| query.split('&')).filter(|pair| !present.contains(&name(pair))) {
            path.push(if path.contains('?') { '&' } else { '?' });
            path.push_str(pair);
        }
        path
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.host, self.port)
    }
}

/// Reads `Name: value`.
pub fn header(line: &str) -> Result<(String, String), String> {
    // The line may hold a secret, so an error never quotes more than a valid name.
    let (name, value) = line.split_once(':').ok_or("a header is written as 'Name: value'")?;
    let (name, value) = (name.trim(), value.trim());
    hyper::header::HeaderName::try_from(name)
        .map_err(|_| "the name of a header has only letters, digits and hyphens")?;
    hyper::header::HeaderValue::try_from(value)
        .map_err(|_| format!("the value of the header {name} has a line break or a control character"))?;
    Ok((name.into(), value.into()))
}

/// The path and query of a URL that a server advertises.
pub fn path_of(url: &str) -> Option<String> {
    Some(Url::parse(url).ok()?[url::Position::BeforePath..url::Position::AfterQuery].to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(url: &str) -> Address {
        Address::of_url(&Url::parse(url).unwrap(), url.starts_with("ws")).unwrap()
    }

    #[test]
    fn path_and_query_are_on_every_request_once() {
        for url in [
            "http://h/a/b?t=1",
            "http://h/a/b/?t=1",
            "http://h/a/b/json/version?t=1",
            "ws://h/a/b/devtools/browser/9?t=1",
        ] {
            let address = address(url);
            assert_eq!(address.document_path("/json/list?x"), "/a/b/json/list?x&t=1");
            for advertised in ["/devtools/page/1", "/a/b/devtools/page/1", "/a/b/devtools/page/1?t=1"] {
                assert_eq!(address.socket_path(advertised), "/a/b/devtools/page/1?t=1");
            }
            assert_eq!(address.socket_path("/a/bc"), "/a/b/a/bc?t=1");
        }
    }

    #[test]
    fn a_user_becomes_basic_authentication_and_is_not_shown() {
        let address = address("http://ann:p%40ss@h:1/");
        assert_eq!(address.headers, [("Authorization".into(), "Basic YW5uOnBAc3M=".into())]);
        assert_eq!(address.to_string(), "h:1");
    }
}
