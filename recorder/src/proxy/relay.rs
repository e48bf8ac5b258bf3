//! One WebSocket through the proxy.
//!
//! Each side's pings are answered here and go no further: passing them on too would double the pongs.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use debugspec_harness::wire::stream::Io;
use debugspec_harness::wire::traffic::Side;
use debugspec_harness::{Error, Result};
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use http_body_util::Full;
use hyper::Request;
use hyper::body::Incoming;
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use tokio::sync::{mpsc, oneshot};
use tokio::task::AbortHandle;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::handshake::server::create_response_with_body;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{self, Message};

use super::{MAX_MESSAGE_BYTES, Response, SERVER_DEADLINE, Shared, end_to_end, pass_on, plain};
use crate::journal::Journal;
use crate::tamper::{HOLD_LIMIT, Tamper};

/// Dropping it ends the relay.
pub struct Handle {
    orders: mpsc::UnboundedSender<Order>,
    task: AbortHandle,
}

impl Handle {
    pub fn is_open(&self) -> bool {
        !self.task.is_finished()
    }

    /// Pings the client. Its pong queues behind all that it has sent, so by then all of that has been read.
    pub fn catch_up(&self) -> oneshot::Receiver<()> {
        let (done, caught_up) = oneshot::channel();
        // A relay that has ended drops `done`, which ends the wait too.
        let _ = self.orders.send(Order::Ping(done));
        caught_up
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// Connects to the server first, so that the client hears of a refusal as the server worded it.
pub async fn open(mut request: Request<Incoming>, path: &str, shared: &Arc<Shared>) -> Result<Response> {
    let accepted = match create_response_with_body(&request, Full::default) {
        Ok(accepted) => accepted,
        Err(cause) => return Ok(plain(hyper::StatusCode::BAD_REQUEST, cause.to_string())),
    };
    let address = &shared.settings.server;
    let mut onward = format!("ws://{}{}", address.authority(), address.socket_path(path))
        .into_client_request()
        .map_err(Error::new)?;
    for (name, value) in &address.headers {
        let name = hyper::header::HeaderName::try_from(name).map_err(Error::new)?;
        onward.headers_mut().insert(name, value.try_into().map_err(Error::new)?);
    }
    onward.headers_mut().extend(end_to_end(request.headers()).map(|(name, value)| (name.clone(), value.clone())));
    let stream = address.connect(SERVER_DEADLINE).await.map_err(Error::new)?.into_io();
    let handshake = tokio_tungstenite::client_async_with_config(onward, stream, Some(config()));
    let server = match tokio::time::timeout(SERVER_DEADLINE, handshake).await.map_err(Error::new)? {
        Ok((server, _)) => server,
        Err(tungstenite::Error::Http(refusal)) => {
            let (head, body) = refusal.into_parts();
            return Ok(pass_on(head.status, &head.headers, body.unwrap_or_default().into()));
        }
        Err(cause) => return Err(Error::new(cause)),
    };

    let (orders, mut inbox) = mpsc::unbounded_channel();
    let relay = Relay {
        connection: shared.journal.open(path).await,
        journal: shared.journal.clone(),
        tamper: shared.settings.tampering.as_ref().map(|start| Mutex::new(start())),
        orders: orders.clone(),
        pings: Mutex::default(),
    };
    let upgrade = hyper::upgrade::on(&mut request);
    let task = tokio::spawn(async move {
        let ended_by = match upgrade.await {
            Ok(client) => {
                let client = WebSocketStream::from_raw_socket(TokioIo::new(client), Role::Server, Some(config())).await;
                relay.run(client, server, &mut inbox).await
            }
            Err(_) => Side::Client,
        };
        relay.journal.close(relay.connection, ended_by).await;
    });
    shared.relays().push(Handle { orders, task: task.abort_handle() });
    Ok(accepted)
}

const OUR_PING: Bytes = Bytes::from_static(b"debugspec");
const CLOSE_DEADLINE: Duration = Duration::from_secs(1);

type Client = WebSocketStream<TokioIo<Upgraded>>;
type Server = WebSocketStream<Io>;

/// Something to send to the client that does not come from the server.
enum Order {
    Ping(oneshot::Sender<()>),
    Answer(String),
}

struct Relay {
    connection: u32,
    journal: Journal,
    tamper: Option<Mutex<Box<dyn Tamper>>>,
    orders: mpsc::UnboundedSender<Order>,
    pings: Mutex<VecDeque<oneshot::Sender<()>>>,
}

impl Relay {
    /// The directions run side by side, because a peer may stop reading until its own large message has been taken.
    async fn run(&self, client: Client, server: Server, inbox: &mut mpsc::UnboundedReceiver<Order>) -> Side {
        let ((mut to_client, from_client), (mut to_server, from_server)) = (client.split(), server.split());
        let ended_by = tokio::select! {
            side = self.upstream(from_client, &mut to_server) => side,
            side = self.downstream(from_server, &mut to_client, inbox) => side,
        };
        // The answer to a close frame is still queued.
        let _ =
            tokio::time::timeout(CLOSE_DEADLINE, async { tokio::join!(to_client.flush(), to_server.flush()) }).await;
        ended_by
    }

    async fn upstream(&self, mut client: SplitStream<Client>, server: &mut SplitSink<Server, Message>) -> Side {
        while let Some(Ok(message)) = client.next().await {
            match &message {
                Message::Pong(payload) if *payload == OUR_PING => {
                    lock(&self.pings).pop_front();
                    continue;
                }
                Message::Ping(_) | Message::Pong(_) => continue,
                _ => self.journal.message(self.connection, Side::Client, &message).await,
            }
            if let (Some(tamper), Message::Text(text)) = (&self.tamper, &message)
                && let Some(answer) = lock(tamper).answer(text)
            {
                let _ = self.orders.send(Order::Answer(answer));
                continue;
            }
            let closes = message.is_close();
            if server.send(message).await.is_err() && !closes {
                return Side::Server;
            }
            if closes {
                break;
            }
        }
        Side::Client
    }

    async fn downstream(
        &self,
        mut server: SplitStream<Server>,
        client: &mut SplitSink<Client, Message>,
        inbox: &mut mpsc::UnboundedReceiver<Order>,
    ) -> Side {
        let texts = |texts: Vec<String>| texts.into_iter().map(Message::text).collect();
        loop {
            let holding = self.tamper.as_ref().filter(|tamper| lock(tamper).is_holding());
            let messages: Vec<Message> = tokio::select! {
                read = server.next() => match (read, &self.tamper) {
                    (Some(Ok(Message::Ping(_) | Message::Pong(_))), _) => continue,
                    (Some(Ok(Message::Text(text))), Some(tamper)) => texts(lock(tamper).pass(&text)),
                    (Some(Ok(message)), _) => vec![message],
                    (Some(Err(_)) | None, _) => return Side::Server,
                },
                Some(order) = inbox.recv() => match order {
                    Order::Ping(done) => {
                        lock(&self.pings).push_back(done);
                        vec![Message::Ping(OUR_PING)]
                    }
                    Order::Answer(text) => vec![Message::text(text)],
                },
                () = tokio::time::sleep(HOLD_LIMIT), if holding.is_some() => {
                    texts(holding.map(|tamper| lock(tamper).release()).unwrap_or_default())
                }
            };
            for message in messages {
                self.journal.message(self.connection, Side::Server, &message).await;
                let closes = message.is_close();
                if client.send(message).await.is_err() && !closes {
                    return Side::Client;
                }
                if closes {
                    return Side::Server;
                }
            }
        }
    }
}

fn config() -> WebSocketConfig {
    // The read buffer is zeroed before every read, which at its default size costs more than the read.
    let config = WebSocketConfig::default().read_buffer_size(16 << 10);
    config.max_message_size(Some(MAX_MESSAGE_BYTES)).max_frame_size(Some(MAX_MESSAGE_BYTES))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
