//! The address of a server, and single requests to it.

use std::fmt;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, Empty, Limited};
use hyper::Request;
use hyper::header::HOST;
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use url::Url;

const MAX_BODY_BYTES: usize = 16 << 20;

/// Where a server listens. The tool connects here only, whatever address the server advertises.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    /// As in a URL, so an IPv6 address has its brackets.
    pub host: String,
    pub port: u16,
}

pub type Response = hyper::Response<Bytes>;

/// What went wrong with a request, worded to follow the request's name.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not connect: {0}")]
    Connect(std::io::Error),
    #[error("got no answer within {0:?}")]
    Silence(Duration),
    #[error("got an answer that is not HTTP, or is cut short or too large: {0}")]
    Broken(Box<dyn std::error::Error + Send + Sync>),
}

impl Address {
    pub fn loopback(port: u16) -> Self {
        Self { host: "127.0.0.1".into(), port }
    }

    pub async fn connect(&self, deadline: Duration) -> Result<TcpStream, Error> {
        let connecting = tokio::time::timeout(deadline, TcpStream::connect(self.to_string()));
        let stream = connecting.await.map_err(|_| Error::Silence(deadline))?.map_err(Error::Connect)?;
        stream.set_nodelay(true).map_err(Error::Connect)?;
        Ok(stream)
    }

    pub async fn get(&self, path: &str, deadline: Duration) -> Result<Response, Error> {
        self.request("GET", path, &[], deadline).await
    }

    /// Sends one request on a new connection. `headers` may replace `Host`.
    pub async fn request(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        deadline: Duration,
    ) -> Result<Response, Error> {
        let mut request = Request::builder().method(method).uri(path);
        if !headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("host")) {
            request = request.header(HOST, self.to_string());
        }
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let stream = TokioIo::new(self.connect(deadline).await?);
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

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.host, self.port)
    }
}

/// The path and query of a URL that a server advertises.
pub fn path_of(url: &str) -> Option<String> {
    Some(Url::parse(url).ok()?[url::Position::BeforePath..url::Position::AfterQuery].to_owned())
}
