//! Messages that each end with a zero byte, on a pair of pipes. A server has one such pair, and so one client.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::BytesMut;
use tokio::time::Instant;

use crate::text;
use crate::wire::channel::{Channel, End, MAX_MESSAGE_BYTES, check_deadline};
use crate::wire::stream::Stream;
use crate::wire::traffic::{Side, Traffic};

/// Where a server's pipes wait while no client has them. Cheap to clone.
#[derive(Clone, Debug)]
pub struct PipeEnds(Arc<Mutex<Option<Idle>>>);

#[derive(Debug)]
struct Idle {
    stream: Stream,
    unread: BytesMut,
    is_used: bool,
}

/// Dropping it gives the pipes back, since closing them would end the server.
#[derive(Debug)]
pub struct Pipe {
    channel: Option<Channel>,
    home: PipeEnds,
    /// How much of the buffer is known to hold no zero.
    searched: usize,
}

impl PipeEnds {
    pub fn new(stream: Stream) -> Self {
        Self(Arc::new(Mutex::new(Some(Idle { stream, unread: BytesMut::new(), is_used: false }))))
    }

    /// Nothing if a client has had the pipes already.
    pub fn open(&self, traffic: Traffic) -> Option<Pipe> {
        let Idle { stream, unread, .. } = self.idle().take_if(|idle| !idle.is_used)?;
        let mut channel = Channel::new(stream, traffic);
        channel.buffer = unread;
        Some(Pipe { channel: Some(channel), home: self.clone(), searched: 0 })
    }

    /// Lets the next client go on where the last one stopped, as if they were one.
    pub fn hand_on(&self) {
        self.idle().iter_mut().for_each(|idle| idle.is_used = false);
    }

    fn idle(&self) -> MutexGuard<'_, Option<Idle>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Pipe {
    pub fn encode(&mut self, text: &str) -> Vec<u8> {
        self.channel().log(Side::Client, text);
        [text.as_bytes(), b"\0"].concat()
    }

    /// Cancelling this loses nothing.
    pub async fn next(&mut self, deadline: Instant) -> Result<String, End> {
        loop {
            check_deadline(deadline)?;
            let searched = self.searched;
            let channel = self.channel();
            if let Some(end) = memchr::memchr(0, &channel.buffer[searched..]) {
                let text = String::from_utf8(channel.buffer.split_to(searched + end + 1)[..searched + end].to_vec());
                text.iter().for_each(|text| channel.log(Side::Server, text));
                self.searched = 0;
                return text.map_err(|_| End::Violation("a message that is not UTF-8".into()));
            }
            self.searched = channel.buffer.len();
            if self.searched > MAX_MESSAGE_BYTES {
                return Err(End::Violation(format!("a message past the limit of {} MiB", MAX_MESSAGE_BYTES >> 20)));
            }
            match (self.channel().fill(deadline).await, &self.channel().buffer[..]) {
                (Err(End::Deadline), unread @ [_, ..]) => {
                    let start = text::clip(&String::from_utf8_lossy(unread), 80);
                    return Err(End::Unfinished(format!("bytes with no zero byte after them: {start:?}")));
                }
                (filled, _) => filled?,
            }
        }
    }

    pub fn channel(&mut self) -> &mut Channel {
        self.channel.as_mut().expect("it is there until the pipe is dropped")
    }

    pub fn reset(mut self) {
        self.channel.take().into_iter().for_each(Channel::reset);
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        let open = self.channel.take().and_then(Channel::into_open_parts);
        *self.home.idle() = open.map(|(stream, unread)| Idle { stream, unread, is_used: true });
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tokio::io::AsyncWriteExt;

    use super::*;

    #[tokio::test]
    async fn messages_are_found_however_the_bytes_are_cut() {
        let (ours, mut theirs) = tokio::io::duplex(3);
        let ends = PipeEnds::new(Stream::Memory(ours));
        let (mut pipe, deadline) = (ends.open(Traffic::default()).unwrap(), Instant::now() + Duration::from_secs(60));
        let read = async { [pipe.next(deadline).await, pipe.next(deadline).await] };
        let (_, messages) = tokio::join!(theirs.write_all("\"é😀\"\0{}\0".as_bytes()), read);
        assert_eq!(messages, [Ok("\"é😀\"".into()), Ok("{}".into())]);
        drop(pipe);
        assert!(ends.open(Traffic::default()).is_none());
        ends.hand_on();
        assert!(ends.open(Traffic::default()).is_some());
    }
}
