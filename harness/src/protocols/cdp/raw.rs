//! Steps below the level of commands: bytes cut at will, messages that are not commands, and the close handshake.

use std::time::Duration;

use serde_json::Value;

use super::link::NO_SOCKET;
use super::{Command, Peer};
use crate::case::outcome::{Outcome, Stop, ensure};
use crate::json;
use crate::wire::channel::SETTLE;
use crate::wire::traffic::Side;
use crate::wire::transport::Transport;
use crate::wire::ws::{End, Frame, Socket};

/// A server may hold a reply back while it has part of a frame, so this wait ends without blame.
const PATIENCE: Duration = Duration::from_millis(500);

/// How many messages of a reaction are kept.
const MAX_MESSAGES: usize = 4;

/// What a server did about something that is not a command.
#[derive(Debug, Default)]
pub struct Reaction {
    /// All but events and the replies to the probes.
    pub messages: Vec<Value>,
    /// How the connection ended, if it did.
    pub end: Option<End>,
}

impl Peer {
    /// For the cases that are about WebSocket itself.
    pub fn socket(&mut self) -> Outcome<&mut Socket> {
        match &mut self.transport {
            Transport::Socket(socket) => Ok(socket),
            Transport::Pipe(_) => Err(Stop::unsupported(NO_SOCKET)),
        }
    }

    pub async fn send(&mut self, frame: Frame) -> Outcome {
        self.send_all(&[frame]).await
    }

    /// Sends frames in one write.
    pub async fn send_all(&mut self, frames: &[Frame]) -> Outcome {
        let deadline = self.link.deadline();
        let sent = self.socket()?.send_all(frames, deadline).await;
        sent.map_err(|end| self.link.failure("its message to be read", &end))
    }

    /// The payload of the next pong.
    pub async fn pong(&mut self) -> Outcome<Vec<u8>> {
        self.wait("a pong", |peer| peer.socket().ok()?.pongs.pop_front()).await
    }

    /// A probe that the monitor expects a reply to, and its text, for the case to send in a way of its own.
    pub fn announced_probe(&mut self) -> (Command, String) {
        let probe = self.probe();
        self.announce(&probe);
        let text = probe.text();
        (probe, text)
    }

    /// Sends `frames`, which carry `probe`, and requires that it arrives intact.
    pub async fn deliver(&mut self, probe: &Command, frames: &[Frame]) -> Outcome {
        self.send_all(frames).await?;
        self.arrived_intact(probe).await
    }

    /// A server may refuse every probe. If it refuses only this one, or with another code, it read something else.
    pub async fn arrived_intact(&mut self, probe: &Command) -> Outcome {
        let Err(refusal) = self.reply(probe).await?.result else { return Ok(()) };
        let is_usual = self.fence().await?.result.is_err_and(|usual| usual.code == refusal.code);
        ensure(is_usual, format!("{} was refused with {refusal}, and is not when it is sent plainly", probe.method))
    }

    pub async fn write(&mut self, bytes: &[u8], description: &str) -> Outcome {
        self.transport.channel().log(Side::Client, &format!("[{description}]"));
        let written = self.transport.channel().write(bytes, self.link.deadline()).await;
        written.map_err(|end| self.link.failure("its bytes to be read", &end))
    }

    /// Sends the bytes of a frame or a message so that the server reads the first `cut` without the rest.
    ///
    /// A whole probe goes in the same write as those bytes. Its reply shows that they were read, however busy the
    /// machine is, which no pause could.
    pub async fn send_split(&mut self, bytes: &[u8], cut: usize) -> Outcome {
        let (probe, text) = self.announced_probe();
        let (whole, (head, tail)) = (self.transport.encode(&text), bytes.split_at(cut));
        let description = format!("that, then {cut} of the {} bytes of the next", bytes.len());
        self.write(&[&whole, head].concat(), &description).await?;
        let answered = self.settle(&probe).await?;
        self.write(tail, "the rest").await?;
        if let Some(pong) = self.socket().ok().and_then(|socket| socket.mid_frame.take().flatten()) {
            self.send(pong).await?;
        }
        if !answered {
            self.reply(&probe).await?;
        }
        Ok(())
    }

    /// Lets the server act on part of a frame that went out behind `probe`, and says whether it has answered that.
    pub async fn settle(&mut self, probe: &Command) -> Outcome<bool> {
        self.socket().into_iter().for_each(|socket| socket.mid_frame = Some(None));
        let reply = tokio::time::timeout(PATIENCE.min(self.link.timeout / 2), self.reply(probe)).await;
        let answered = reply.ok().transpose()?.is_some();
        tokio::time::sleep(SETTLE).await;
        Ok(answered)
    }

    /// Like [`Self::provoke`], with frames that no client should send.
    pub async fn provoke_with_frames(&mut self, frames: &[Frame]) -> Outcome<Reaction> {
        let socket = self.socket()?;
        frames.iter().for_each(|frame| socket.log(Side::Client, &frame.to_string()));
        self.provoke_with_bytes(frames.iter().flat_map(Frame::encode).collect()).await
    }

    /// Sends a message that is no proper command, and sees what comes of it before two more probes are answered.
    ///
    /// The monitor does not see these messages: the answer to what has no id cannot have one either.
    pub async fn provoke(&mut self, text: &str) -> Outcome<Reaction> {
        let bytes = self.transport.encode(text);
        self.provoke_with_bytes(bytes).await
    }

    /// Like [`Self::provoke`], with any bytes at all.
    pub async fn provoke_with_bytes(&mut self, bytes: Vec<u8>) -> Outcome<Reaction> {
        let mut reaction = Reaction::default();
        for bytes in [bytes, Vec::new()] {
            // One write, or a server that closes at once could answer the second with a reset and lose its last words.
            let probe = self.probe();
            let (bytes, deadline) = ([bytes, self.transport.encode(&probe.text())].concat(), self.link.deadline());
            if let Err(end @ End::NotReading) = self.transport.channel().write(&bytes, deadline).await {
                return Err(self.link.failure("its message to be read", &end));
            }
            while reaction.end.is_none() {
                match self.raw_message(deadline).await {
                    Ok((message, _)) if message["id"] == probe.id => break,
                    Ok((message, _)) if message.get("id").is_none() && message.get("method").is_some() => {}
                    Ok(_) if reaction.messages.len() == MAX_MESSAGES => return Ok(reaction),
                    Ok((message, _)) => reaction.messages.push(message),
                    Err(end @ (End::Closed(_) | End::Dropped)) => reaction.end = Some(end),
                    Err(End::Deadline) => {
                        let awaited = "the reply to the next command, or the end of the connection,";
                        return Err(self.link.failure(awaited, &End::Deadline));
                    }
                    Err(end) => return Err(self.link.failure("the reply to the next command", &end)),
                }
            }
            if reaction.end.is_some() {
                break;
            }
        }
        Ok(reaction)
    }

    /// The first message that passes `wanted` and its length in bytes. Neither the backlog nor the monitor sees any.
    pub async fn raw_until(&mut self, awaited: &str, wanted: impl Fn(&Value) -> bool) -> Outcome<(Value, usize)> {
        let deadline = self.link.deadline();
        loop {
            let (message, bytes) = self.raw_message(deadline).await.map_err(|end| self.link.failure(awaited, &end))?;
            if wanted(&message) {
                return Ok((message, bytes));
            }
        }
    }

    /// Reads until the server has ended the connection, and says whether with a close frame or not.
    pub async fn ending(&mut self) -> Outcome<End> {
        match self.read_to_end().await {
            end @ (End::Closed(_) | End::Dropped) => Ok(end),
            end => Err(self.link.failure("the end of the connection", &end)),
        }
    }

    /// Like [`Self::ending`], whatever messages come before the end. Neither the backlog nor the monitor sees any.
    pub async fn raw_ending(&mut self) -> Outcome<End> {
        let deadline = self.link.deadline();
        loop {
            match self.transport.next(deadline).await {
                Ok(_) => {}
                Err(end @ (End::Closed(_) | End::Dropped)) => return Ok(end),
                Err(end) => return Err(self.link.failure("the end of the connection", &end)),
            }
        }
    }

    pub async fn say_goodbye(&mut self) -> Outcome {
        let said = self.transport.say_goodbye(self.link.deadline()).await;
        said.map_err(|end| self.link.failure("its message to be read", &end))
    }

    /// Leaves as a polite client does.
    pub async fn leave(mut self) -> Outcome {
        self.say_goodbye().await?;
        self.ending().await.map(drop)
    }

    async fn raw_message(&mut self, deadline: tokio::time::Instant) -> Result<(Value, usize), End> {
        loop {
            let Some(text) = self.transport.next(deadline).await? else { continue };
            let message =
                json::parse(&text).map_err(|cause| End::Violation(format!("a message that is not JSON: {cause}")))?;
            return Ok((message, text.len()));
        }
    }
}

impl Reaction {
    /// The `error` of the only message.
    pub fn error(&self) -> Outcome<&Value> {
        match (&self.messages[..], &self.end) {
            ([message], None) if message["error"].is_object() => Ok(&message["error"]),
            (_, Some(end)) => Err(Stop::failed(format!("{end}, where an error would have done"))),
            ([], None) => Err(Stop::failed("the message was ignored")),
            (messages, None) => {
                Err(Stop::failed(format!("the answer is not one error: {}", json::to_string(&messages))))
            }
        }
    }
}
