//! One connection through the proxy.
//!
//! Each side's pings are answered here and go no further: passing them on too would double the pongs. The relay sends
//! none of its own, since some clients take any frame for a message.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use debugspec_harness::json;
use debugspec_harness::wire::traffic::Side;
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::{Notify, mpsc, oneshot};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;

use super::bridge::Socket;
use super::shared::{Order, Shared, lock};
use super::tamper::{HOLD_LIMIT, Tamper};

const CLOSE_DEADLINE: Duration = Duration::from_secs(1);
const CLOSE_BROWSER: &str = "Browser.close";

/// A connection that is in the journal, and whose client may still be on its way.
pub struct Opened(Relay, mpsc::UnboundedReceiver<Order>);

struct Relay {
    connection: u32,
    shared: Arc<Shared>,
    tamper: Option<Mutex<Box<dyn Tamper>>>,
    orders: mpsc::UnboundedSender<Order>,
    /// Each is dropped once all that has come from the client has been noted.
    catching_up: Mutex<Vec<oneshot::Sender<()>>>,
    is_asked_to_catch_up: Notify,
    closes_browser: AtomicBool,
}

pub async fn open(shared: &Arc<Shared>, path: &str, offer: Option<String>) -> Opened {
    let (connection, (orders, inbox)) = (shared.journal.open(path, offer).await, mpsc::unbounded_channel());
    shared.relays().push(orders.clone());
    let tamper = shared.settings.tampering.as_ref().map(|start| Mutex::new(start()));
    let (catching_up, is_asked_to_catch_up, closes_browser) = Default::default();
    Opened(
        Relay {
            connection,
            shared: Arc::clone(shared),
            tamper,
            orders,
            catching_up,
            is_asked_to_catch_up,
            closes_browser,
        },
        inbox,
    )
}

impl Opened {
    pub async fn run<S>(self, client: impl Future<Output = Option<WebSocketStream<S>>>, server: Socket)
    where
        S: AsyncRead + AsyncWrite + Unpin,
    {
        let Self(relay, mut inbox) = self;
        let ended_by = match client.await {
            Some(client) => relay.join(client, server, &mut inbox).await,
            None => Side::Client,
        };
        relay.shared.journal.close(relay.connection, ended_by).await;
        if relay.closes_browser.load(Ordering::Relaxed) {
            relay.shared.browser_closed.notify_waiters();
        }
    }
}

impl Relay {
    /// The directions run side by side, because a peer may stop reading until its own large message has been taken.
    async fn join<S>(
        &self,
        client: WebSocketStream<S>,
        server: Socket,
        inbox: &mut mpsc::UnboundedReceiver<Order>,
    ) -> Side
    where
        S: AsyncRead + AsyncWrite + Unpin,
    {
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

    async fn upstream<S>(
        &self,
        mut client: SplitStream<WebSocketStream<S>>,
        server: &mut SplitSink<Socket, Message>,
    ) -> Side
    where
        S: AsyncRead + AsyncWrite + Unpin,
    {
        loop {
            let message = tokio::select! {
                biased;
                read = client.next() => match read {
                    Some(Ok(message)) => message,
                    _ => break,
                },
                () = self.is_asked_to_catch_up.notified() => {
                    lock(&self.catching_up).clear();
                    continue;
                }
            };
            match &message {
                Message::Ping(_) | Message::Pong(_) => continue,
                _ => self.note(Side::Client, &message).await,
            }
            if matches!(&message, Message::Text(text) if self.answers(text)) {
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

    /// Whether a command is answered here, in the server's stead.
    fn answers(&self, text: &str) -> bool {
        // An order is lost only if the connection is ending.
        let order = |order| drop(self.orders.send(order));
        let command = Some(text).filter(|text| text.contains(CLOSE_BROWSER)).and_then(|text| json::parse(text).ok());
        if let Some(command) = command.filter(|command| command["method"] == CLOSE_BROWSER) {
            self.closes_browser.store(true, Ordering::Relaxed);
            let Shared { settings, was_launched, .. } = &*self.shared;
            // A client that has launched a browser closes it without a thought, and this one may be somebody's.
            if settings.keeps_server_up || (was_launched.load(Ordering::Relaxed) && !settings.server.launched) {
                order(Order::Answer(empty_reply(&command)));
                order(Order::Close);
                return true;
            }
        }
        let answer = self.tamper.as_ref().and_then(|tamper| lock(tamper).answer(text));
        answer.map(|answer| order(Order::Answer(answer))).is_some()
    }

    async fn downstream<S>(
        &self,
        mut server: SplitStream<Socket>,
        client: &mut SplitSink<WebSocketStream<S>, Message>,
        inbox: &mut mpsc::UnboundedReceiver<Order>,
    ) -> Side
    where
        S: AsyncRead + AsyncWrite + Unpin,
    {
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
                    Order::CatchUp(done) => {
                        lock(&self.catching_up).push(done);
                        self.is_asked_to_catch_up.notify_one();
                        continue;
                    }
                    Order::Answer(text) => vec![Message::text(text)],
                    Order::Close => vec![Message::Close(None)],
                },
                () = tokio::time::sleep(HOLD_LIMIT), if holding.is_some() => {
                    texts(holding.map(|tamper| lock(tamper).release()).unwrap_or_default())
                }
            };
            for message in messages {
                self.note(Side::Server, &message).await;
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

    /// Control frames are not recorded.
    async fn note(&self, from: Side, message: &Message) {
        if message.is_text() || message.is_binary() {
            self.shared.journal.message(self.connection, from, message.clone().into_data()).await;
        }
    }
}

fn empty_reply(command: &Value) -> String {
    let mut reply = json!({"id": command["id"], "result": {}});
    if let Some(session) = command.get("sessionId") {
        reply["sessionId"] = session.clone();
    }
    json::to_string(&reply)
}
