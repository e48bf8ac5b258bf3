//! The proxy's side towards the server, on whichever wire that has.

use bytes::Bytes;
use debugspec_harness::Error;
use debugspec_harness::case::outcome::Stop;
use debugspec_harness::wire::http::{Address, Response};
use debugspec_harness::wire::pipe::PipeEnds;
use debugspec_harness::wire::traffic::Traffic;
use debugspec_harness::wire::transport::Transport;
use debugspec_harness::wire::ws::{EXTENSIONS, Upgrade};
use hyper::header::HeaderName;
use tokio_tungstenite::tungstenite;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::protocol::Role;

use super::bridge::{Socket, bridge, config};
use super::shared::{SERVER_DEADLINE, Shared};

/// Why there is no connection.
pub enum Refusal {
    /// The server's own.
    Answer(Box<Response>),
    Trouble(Error),
}

impl From<Error> for Refusal {
    fn from(cause: Error) -> Self {
        Self::Trouble(cause)
    }
}

/// `headers` are the client's own.
pub async fn connect(
    shared: &Shared,
    path: &str,
    headers: &[(String, String)],
    offer: Option<&str>,
) -> Result<Socket, Refusal> {
    let server = &shared.settings.server;
    match (&server.pipe, offer.filter(|_| shared.settings.passes_offer)) {
        (Some(ends), _) => on_pipe(shared, ends).await,
        (None, Some(offer)) => with_offer(shared, path, headers, offer).await,
        (None, None) => plainly(&server.address, path, headers).await,
    }
}

async fn on_pipe(shared: &Shared, ends: &PipeEnds) -> Result<Socket, Refusal> {
    const BUSY: &str = "the client opened a second connection, and a server on a pipe has only one";
    ends.hand_on();
    let Some(pipe) = ends.open(Traffic::default()) else {
        shared.journal.hinder(Stop::unsupported(BUSY));
        return Err(Error::new(BUSY).into());
    };
    Ok(bridge(shared, Transport::Pipe(pipe), Role::Client).await)
}

/// The library behind [`plainly`] knows no compression, and the harness's own socket does.
async fn with_offer(shared: &Shared, path: &str, headers: &[(String, String)], offer: &str) -> Result<Socket, Refusal> {
    let link = &shared.settings.server;
    let upgrade = Upgrade::new(&link.address, path).with(EXTENSIONS, offer);
    let upgrade = headers.iter().fold(upgrade, |upgrade, (name, value)| upgrade.with(name, value));
    let (mut socket, answer) = link.try_upgrade(&upgrade).await.map_err(|stop| Error::new(stop.message()))?;
    let agreement = upgrade.check(&answer.map_err(Error::new)?);
    let agreement = agreement.map_err(|objection| Error::new(format!("the WebSocket upgrade {objection}")))?;
    agreement.into_iter().for_each(|agreement| socket.compress(agreement));
    Ok(bridge(shared, Transport::Socket(Box::new(socket)), Role::Client).await)
}

async fn plainly(address: &Address, path: &str, headers: &[(String, String)]) -> Result<Socket, Refusal> {
    // Only the path and the Host are taken from this URL: the stream has its TLS already.
    let url = format!("ws://{}{}", address.authority(), address.socket_path(path));
    let mut onward = url.into_client_request().map_err(Error::new)?;
    for (name, value) in address.headers.iter().chain(headers) {
        let name = HeaderName::try_from(name).map_err(Error::new)?;
        onward.headers_mut().insert(name, value.try_into().map_err(Error::new)?);
    }
    let stream = address.connect(SERVER_DEADLINE).await.map_err(Error::new)?.into_io();
    let handshake = tokio_tungstenite::client_async_with_config(onward, stream, Some(config()));
    match tokio::time::timeout(SERVER_DEADLINE, handshake).await.map_err(Error::new)? {
        Ok((server, _)) => Ok(server),
        Err(tungstenite::Error::Http(refusal)) => {
            Err(Refusal::Answer(Box::new(refusal.map(|body| Bytes::from(body.unwrap_or_default())))))
        }
        Err(cause) => Err(Error::new(cause).into()),
    }
}
