//! One WebSocket: it keeps reading while commands are outstanding, and is the connection's only writer.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use futures_util::task::AtomicWaker;
use futures_util::{SinkExt, StreamExt};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{self, Message};

use crate::Error;
use crate::cdp::Connection;
use crate::listener::{self, FAREWELL, MAX_MESSAGE, Shutdown};

/// The library clears this much before every read, so its default of 128 KiB slows small messages.
const READ_BUFFER: usize = 16 << 10;
/// What a pong may weigh, so that a flood of pings counts as unread output.
const PONG: usize = 128;

pub async fn run(stream: impl AsyncRead + AsyncWrite + Unpin, connection: Connection, shutdown: Shutdown) {
    let limit = Some(MAX_MESSAGE);
    let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit).read_buffer_size(READ_BUFFER);
    let socket = WebSocketStream::from_raw_socket(stream, Role::Server, Some(config)).await;
    let mut link = Link { socket, connection, waker: Arc::default(), in_transit: 0 };
    let (outbox, waker) = (link.connection.root.outbox().clone(), link.waker.clone());
    outbox.listen(move || waker.wake());
    let mut stop = pin!(shutdown.begun());
    let mut is_stopping = false;
    let code = std::future::poll_fn(|context| {
        if !is_stopping && stop.as_mut().poll(context).is_ready() {
            is_stopping = true;
            outbox.close();
        }
        link.poll(context)
    })
    .await;

    // The client is detached before anything waits for it.
    let Link { mut socket, connection, .. } = link;
    drop(connection);
    let farewell = async {
        _ = socket.close(Some(CloseFrame { code, reason: "".into() })).await;
        _ = socket.flush().await;
        listener::part(socket.get_mut()).await;
    };
    _ = tokio::time::timeout(FAREWELL, farewell).await;
}

struct Link<S> {
    socket: WebSocketStream<S>,
    connection: Connection,
    /// Woken when the outbox changes.
    waker: Arc<AtomicWaker>,
    /// What has been handed to the socket since it was last flushed.
    in_transit: usize,
}

impl<S: AsyncRead + AsyncWrite + Unpin> Link<S> {
    /// Ready when the connection is over, with the reason.
    fn poll(&mut self, context: &mut Context) -> Poll<CloseCode> {
        self.waker.register(context.waker());
        loop {
            let outbox = self.connection.root.outbox().clone();
            match self.poll_write(context) {
                Poll::Ready(Ok(true)) if !outbox.has_overflowed() => return Poll::Ready(CloseCode::Away),
                Poll::Ready(Err(_)) => return Poll::Ready(CloseCode::Error),
                _ if outbox.has_overflowed() => return Poll::Ready(CloseCode::Policy),
                _ if !outbox.has_room(self.in_transit) => return Poll::Pending,
                _ => {}
            }
            match ready!(self.socket.poll_next_unpin(context)) {
                Some(Ok(Message::Text(text))) => self.connection.send(&text),
                Some(Ok(Message::Ping(_))) => self.in_transit += PONG,
                Some(Ok(Message::Pong(_) | Message::Frame(_))) => {}
                Some(Ok(Message::Binary(_))) => return Poll::Ready(CloseCode::Unsupported),
                Some(Ok(Message::Close(_))) | None => return Poll::Ready(CloseCode::Normal),
                Some(Err(tungstenite::Error::Capacity(_))) => return Poll::Ready(CloseCode::Size),
                Some(Err(tungstenite::Error::Utf8(_))) => return Poll::Ready(CloseCode::Invalid),
                Some(Err(_)) => return Poll::Ready(CloseCode::Protocol),
            }
        }
    }

    /// Ready when the outbox is empty and written out, with whether it is closed.
    fn poll_write(&mut self, context: &mut Context) -> Poll<Result<bool, tungstenite::Error>> {
        let is_closed = loop {
            ready!(self.socket.poll_ready_unpin(context))?;
            match self.connection.receive(Duration::ZERO) {
                Ok(message) => {
                    self.in_transit += message.len();
                    self.socket.start_send_unpin(Message::text(message))?;
                }
                Err(end) => break matches!(end, Error::Closed),
            }
        };
        if self.in_transit > 0 {
            ready!(self.socket.poll_flush_unpin(context))?;
            self.in_transit = 0;
        }
        Poll::Ready(Ok(is_closed))
    }
}
