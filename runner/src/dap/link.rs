//! Carries a connection over a pair of byte streams. It keeps reading while requests are outstanding.

use std::io;
use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::watch;
use tokio::time::timeout;

use super::{Connection, framing};
use crate::Error;
use crate::listener::FAREWELL;

/// How much is gathered for one write.
const BATCH: usize = 64 << 10;
/// How long a client that has stopped sending has to take the responses that it is still due.
const LINGER: Duration = Duration::from_secs(5);

/// Returns when the client has left. The error is the reason why it was dropped.
#[cfg(feature = "cli")]
pub fn serve_stdio(connection: Connection) -> io::Result<()> {
    let runtime = crate::listener::runtime()?;
    let ended = runtime.block_on(carry(tokio::io::stdin(), tokio::io::stdout(), connection, std::future::pending()));
    // A read of standard input cannot be cancelled.
    runtime.shutdown_background();
    ended
}

pub async fn carry(
    input: impl AsyncRead + Unpin,
    output: impl AsyncWrite + Unpin,
    connection: Connection,
    shutdown: impl Future<Output = ()>,
) -> io::Result<()> {
    let link = Link { connection, changes: watch::Sender::new(()), in_transit: AtomicUsize::new(0) };
    let (outbox, changes) = (&link.connection.channel.outbox, link.changes.clone());
    outbox.listen(move || changes.send_replace(()));
    let mut writing = pin!(link.write(output));
    let (ended, patience) = tokio::select! {
        // A client that cannot be written to has left.
        _ = &mut writing => return Ok(()),
        () = link.until(|| outbox.has_overflowed()) => return Err(io::Error::other("the client left 128 MiB unread")),
        ended = link.read(input) => (ended, LINGER),
        () = shutdown => {
            link.connection.channel.terminate(None);
            outbox.close();
            (Ok(()), FAREWELL)
        }
    };
    link.connection.hang_up();
    _ = timeout(patience, writing).await;
    ended
}

struct Link {
    connection: Connection,
    /// Signalled when the outbox or `in_transit` changes.
    changes: watch::Sender<()>,
    /// What has left the outbox and is not written yet.
    in_transit: AtomicUsize,
}

impl Link {
    async fn read(&self, input: impl AsyncRead + Unpin) -> io::Result<()> {
        let mut input = BufReader::with_capacity(BATCH, input);
        loop {
            self.until(|| self.connection.channel.outbox.has_room(self.in_transit.load(Ordering::Relaxed))).await;
            let Some(message) = framing::read(&mut input).await? else { return Ok(()) };
            self.connection.send(&message);
        }
    }

    /// Ends when the outbox is closed and written out.
    async fn write(&self, mut output: impl AsyncWrite + Unpin) -> io::Result<()> {
        let mut changes = self.changes.subscribe();
        loop {
            let mut batch = Vec::new();
            while batch.len() < BATCH {
                match self.connection.receive(Duration::ZERO) {
                    Ok(message) => framing::write(&message, &mut batch),
                    Err(_) if !batch.is_empty() => break,
                    Err(Error::TimedOut) => _ = changes.changed().await,
                    Err(_) => return Ok(()),
                }
            }
            self.in_transit.store(batch.len(), Ordering::Relaxed);
            output.write_all(&batch).await?;
            output.flush().await?;
            self.in_transit.store(0, Ordering::Relaxed);
            self.changes.send_replace(());
        }
    }

    async fn until(&self, holds: impl Fn() -> bool) {
        if !holds() {
            _ = self.changes.subscribe().wait_for(|()| holds()).await;
        }
    }
}
