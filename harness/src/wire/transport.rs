//! Whole messages to and from a server, whatever carries them.

use tokio::time::Instant;

use crate::wire::channel::{Channel, End};
use crate::wire::pipe::Pipe;
use crate::wire::ws::{Blemish, Frame, Socket};

#[derive(Debug)]
pub enum Transport {
    Socket(Box<Socket>),
    /// On a server's descriptors, or in memory.
    Pipe(Pipe),
}

impl Transport {
    /// The bytes of a message, which is logged as sent.
    pub fn encode(&mut self, text: &str) -> Vec<u8> {
        match self {
            Self::Socket(socket) => socket.encode_text(text),
            Self::Pipe(pipe) => pipe.encode(text),
        }
    }

    /// Sends messages in one write.
    pub async fn send(&mut self, texts: &[String], deadline: Instant) -> Result<(), End> {
        let bytes: Vec<_> = texts.iter().map(|text| self.encode(text)).collect();
        self.channel().write(&bytes.concat(), deadline).await
    }

    /// The next message, or nothing for what only concerns the wire, such as a pong. Cancelling this loses nothing.
    pub async fn next(&mut self, deadline: Instant) -> Result<Option<String>, End> {
        match self {
            Self::Socket(socket) => socket.message(deadline).await,
            Self::Pipe(pipe) => pipe.next(deadline).await.map(Some),
        }
    }

    /// Tells the server that the client is leaving.
    pub async fn say_goodbye(&mut self, deadline: Instant) -> Result<(), End> {
        match self {
            Self::Socket(socket) => return socket.send(&Frame::close(1000), deadline).await,
            Self::Pipe(pipe) => pipe.channel().close_sending().await,
        }
        Ok(())
    }

    /// Ends the connection as the death of a client's process does.
    pub fn reset(self) {
        match self {
            Self::Socket(socket) => socket.reset(),
            Self::Pipe(pipe) => pipe.reset(),
        }
    }

    /// What was wrong with the messages since this was last asked, though they could be read.
    pub fn take_blemishes(&mut self) -> Vec<Blemish> {
        match self {
            Self::Socket(socket) => socket.take_blemishes(),
            Self::Pipe(_) => Vec::new(),
        }
    }

    pub fn channel(&mut self) -> &mut Channel {
        match self {
            Self::Socket(socket) => socket,
            Self::Pipe(pipe) => pipe.channel(),
        }
    }
}
