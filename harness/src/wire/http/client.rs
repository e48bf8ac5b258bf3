//! Single requests to a server.

use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, Empty, Limited};
use hyper::Request;
use hyper::header::LOCATION;

use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::net::TcpStream;

use super::address::Address;
use crate::wire::stream::Stream;
use crate::wire::tls;
use crate::{json, text};

const MAX_BODY_BYTES: usize = 16 << 20;

pub type Response = hyper::Response<Bytes>;

/// What went wrong with a request, worded to follow the request's name.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not connect: {0}")]
    Connect(std::io::Error),
    #[error("{0}")]
    Tls(String),
    #[error("{0}")]
    TurnedAway(String),
    #[error("got no answer within {0:?}")]
    Silence(Duration),
    #[error(
        "got an answer that is not HTTP, or is cut short or too large ({0}); a server with TLS needs https:// or wss://"
    )]
    Broken(Box<dyn std::error::Error + Send + Sync>),
}

impl Address {
    pub async fn connect(&self, deadline: Duration) -> Result<Stream, Error> {
        let connecting = tokio::time::timeout(deadline, TcpStream::connect(self.to_string()));
        let stream = connecting.await.map_err(|_| Error::Silence(deadline))?.map_err(Error::Connect)?;
        stream.set_nodelay(true).map_err(Error::Connect)?;
        if !self.is_tls {
            return Ok(Stream::Tcp(stream));
        }
        let secured = tokio::time::timeout(deadline, tls::secure(stream, &self.host)).await;
        Ok(Stream::Tls(Box::new(secured.map_err(|_| Error::Silence(deadline))?.map_err(Error::Tls)?)))
    }

    pub async fn get(&self, path: &str, deadline: Duration) -> Result<Response, Error> {
        self.request("GET", path, &[], deadline).await
    }

    /// The JSON at a path, or null if there is none.
    pub async fn document(&self, path: &str, deadline: Duration) -> Result<Value, Error> {
        let response = self.get(path, deadline).await?;
        let location = response.headers().get(LOCATION).and_then(|location| location.to_str().ok());
        if let Some(cause) = turned_away(response.status().as_u16(), location) {
            return Err(Error::TurnedAway(cause));
        }
        let document = json::parse(&String::from_utf8_lossy(response.body())).ok();
        Ok(document.filter(|_| response.status().is_success()).unwrap_or_default())
    }

    /// Sends one request on a new connection. `headers` may replace `Host` and those of the address.
    pub async fn request(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        deadline: Duration,
    ) -> Result<Response, Error> {
        let host = self.authority();
        let own =
            [("Host", host.as_str())].into_iter().chain(self.headers.iter().map(|(name, value)| (&**name, &**value)));
        let mut all = Vec::<(&str, &str)>::new();
        for (name, value) in own.chain(headers.iter().copied()) {
            all.retain(|(earlier, _)| !earlier.eq_ignore_ascii_case(name));
            all.push((name, value));
        }
        let request = Request::builder().method(method).uri(self.document_path(path));
        let request = all.into_iter().fold(request, |request, (name, value)| request.header(name, value));
        let stream = TokioIo::new(self.connect(deadline).await?.into_io());
        let exchange = async {
            let (mut sender, connection) =
                hyper::client::conn::http1::Builder::new().title_case_headers(true).handshake(stream).await?;
            tokio::spawn(connection);
            let (head, body) = sender.send_request(request.body(Empty::<Bytes>::new())?).await?.into_parts();
            let body = Limited::new(body, MAX_BODY_BYTES).collect().await?.to_bytes();
            Ok(Response::from_parts(head, body))
        };
        tokio::time::timeout(deadline, exchange).await.map_err(|_| Error::Silence(deadline))?.map_err(Error::Broken)
    }
}

/// Why a status keeps a client out, if it is one that a user can do something about. Worded to follow the request's name.
pub fn turned_away(status: u16, location: Option<&str>) -> Option<String> {
    const CREDENTIALS: &str = "Give them with --header, or as the URL's user or query";
    let cause = match status {
        401 | 407 => format!("the server wants credentials, and has none that it accepts. {CREDENTIALS}"),
        403 => format!("the server forbids it, perhaps for want of credentials. {CREDENTIALS}"),
        301..=303 | 307 | 308 => {
            // Its query may hold a token.
            let place = text::clip(location?.split(['?', '#']).next()?, 200);
            format!(
                "a redirect to {place}. debugspec connects only to the address that it is given, so give it that one"
            )
        }
        _ => return None,
    };
    Some(format!("was answered with status {status}: {cause}"))
}
