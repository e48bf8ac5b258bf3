//! `recorder capture` for a debug adapter.

use std::net::Ipv4Addr;

use debugspec_harness::outcome::Outcome;
use debugspec_harness::server::{Reach, Target};
use debugspec_harness::{Error, Result, platform};
use debugspec_recorder::wiretap::Wiretap;
use tokio::net::TcpListener;

use super::capture::{Ending, run_command};

/// Whether the editor starts the recorder in place of its adapter, and talks to it on its standard streams.
pub fn is_wrapper(target: &Target, listen: Option<u16>, client: &[String]) -> bool {
    listen.is_none()
        && client.is_empty()
        && matches!(&target.reach, Reach::Launch(launch) if !launch.mentions("{port}"))
}

pub async fn listen(port: u16) -> Result<TcpListener> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
    listener.map_err(|cause| Error::new(format!("cannot listen on 127.0.0.1:{port}: {cause}")))
}

/// Without a listener, this is a wrapper. `client` is a command to run against the listener, or empty.
pub async fn record(tap: Wiretap, listener: Option<TcpListener>, client: &[String]) -> Result<Ending> {
    let port = listener.as_ref().map(TcpListener::local_addr).transpose().map_err(Error::new)?.map(|it| it.port());
    let relay = async {
        match listener {
            Some(listener) => tap.serve(listener).await,
            None => tap.wrap().await,
        }
    };
    let ending = tokio::select! {
        biased;
        status = platform::interrupted() => Ok(if client.is_empty() { Ending::Client(Ok(())) } else { Ending::Interrupted(status) }),
        relayed = relay => relayed.map(|()| Ending::Client(Ok(()))),
        outcome = be_client(port, client) => Ok(Ending::Client(outcome)),
    };
    tap.finish().and(ending)
}

async fn be_client(port: Option<u16>, words: &[String]) -> Outcome {
    let Some(port) = port else { return std::future::pending().await };
    let url = format!("tcp://127.0.0.1:{port}");
    if words.is_empty() {
        eprintln!("Listening on {url} for an editor. Ctrl-C ends the recording.");
        return std::future::pending().await;
    }
    run_command(words, |word| word.replace("{url}", &url).replace("{port}", &port.to_string())).await
}
