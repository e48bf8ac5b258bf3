//! Making any transport look like a WebSocket, so that a relay knows only one kind of end.

use std::time::Duration;

use debugspec_harness::wire::stream::{Io, Stream};
use debugspec_harness::wire::transport::Transport;
use futures_util::{SinkExt, StreamExt};
use tokio::time::Instant;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

use super::shared::{SERVER_DEADLINE, Shared};
use crate::journal::MAX_MESSAGE_BYTES;

/// A capture may listen for as long as its user likes.
const UNTIL_CLOSED: Duration = Duration::from_secs(365 * 86_400);

pub type Socket = WebSocketStream<Io>;

/// `role` is the proxy's on the socket that this gives.
pub async fn bridge(shared: &Shared, transport: Transport, role: Role) -> Socket {
    let (near, far) = tokio::io::duplex(64 << 10);
    let socket = |end, role| WebSocketStream::from_raw_socket(Stream::Memory(end).into_io(), role, Some(config()));
    shared.spawn(pump(transport, socket(far, if role == Role::Client { Role::Server } else { Role::Client }).await));
    socket(near, role).await
}

pub fn config() -> WebSocketConfig {
    // The read buffer is zeroed before every read, which at its default size costs more than the read.
    let config = WebSocketConfig::default().read_buffer_size(16 << 10);
    config.max_message_size(Some(MAX_MESSAGE_BYTES)).max_frame_size(Some(MAX_MESSAGE_BYTES))
}

/// A pipe is left open at the end, since closing it would end its server.
async fn pump(mut transport: Transport, mut socket: Socket) {
    loop {
        let is_open = tokio::select! {
            // What the transport has comes first, so that a pong is behind it.
            biased;
            read = transport.next(Instant::now() + UNTIL_CLOSED) => match read {
                Ok(Some(text)) => socket.send(Message::text(text)).await.is_ok(),
                other => other.is_ok(),
            },
            read = socket.next() => match read {
                Some(Ok(Message::Close(_)) | Err(_)) | None => false,
                Some(Ok(Message::Text(text))) => {
                    transport.send(&[text.as_str().into()], Instant::now() + SERVER_DEADLINE).await.is_ok()
                }
                Some(Ok(_)) => true,
            },
        };
        if !is_open {
            return;
        }
    }
}
