//! Single requests to a server.

use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, Empty, Limited};
use hyper::Request;

use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::net::TcpStream;

use super::Address;
use crate::json;

const MAX_BODY_BYTES: usize = 16 << 20;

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
    pub async fn connect(&self, deadline: Duration) -> Result<TcpStream, Error> {
        let connecting = tokio::time::timeout(deadline, TcpStream::connect(self.to_string()));
        let stream = connecting.await.map_err(|_| Error::Silence(deadline))?.map_err(Error::Connect)?;
        stream.set_nodelay(true).map_err(Error::Connect)?;
        Ok(stream)
    }

    pub async fn get(&self, path: &str, deadline: Duration) -> Result<Response, Error> {
        self.request("GET", path, &[], deadline).await
    }

    /// The JSON at a path, or null if there is none.
    pub async fn document(&self, path: &str, deadline: Duration) -> Result<Value, Error> {
        let response = self.get(path, deadline).await?;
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
        let host = self.to_string();
        let own =
            [("Host", host.as_str())].into_iter().chain(self.headers.iter().map(|(name, value)| (&**name, &**value)));
        let own = own.filter(|(name, _)| !headers.iter().any(|(other, _)| other.eq_ignore_ascii_case(name)));
        let request = Request::builder().method(method).uri(self.document_path(path));
        let request =
            own.chain(headers.iter().copied()).fold(request, |request, (name, value)| request.header(name, value));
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
