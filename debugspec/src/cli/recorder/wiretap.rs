//! `recorder capture` for a debug adapter.

use debugspec_handshakes::Writer;
use debugspec_harness::case::outcome::Outcome;
use debugspec_harness::server::{Reach, Target};
use debugspec_harness::{Result, platform};
use debugspec_recorder::capture::Port;
use debugspec_recorder::wiretap::Wiretap;

use super::capture::{Captured, Ending, run_command};

/// Whether the editor starts the recorder in place of its adapter, and talks to it on its standard streams.
pub fn is_wrapper(target: &Target, listen: Option<u16>, client: &[String]) -> bool {
    listen.is_none()
        && client.is_empty()
        && matches!(&target.reach, Reach::Launch(launch) if !launch.mentions("{port}"))
}

/// Without a listener, this is a wrapper. `client` is a command to run against the listener, or empty.
pub async fn record(tap: Wiretap, listener: Option<Port>, client: &[String]) -> Result<Captured> {
    let port = listener.as_ref().map(|listener| listener.address.port);
    let relay = async {
        match listener {
            Some(listener) => tap.serve(listener).await,
            None => tap.wrap().await,
        }
    };
    let ending = tokio::select! {
        biased;
        status = platform::interrupted() => if client.is_empty() { Ending::Client(Ok(())) } else { Ending::Interrupted(status) },
        relayed = relay => Ending::Client(relayed.map_err(Into::into)),
        outcome = be_client(port, client) => Ending::Client(outcome),
    };
    // An editor ends in the same way whether its adapter worked or not.
    Ok(Captured { ending, file: tap.into_file()?.filter(Writer::is_worth_keeping) })
}

async fn be_client(port: Option<u16>, words: &[String]) -> Outcome {
    let Some(port) = port else { return std::future::pending().await };
    let url = format!("tcp://127.0.0.1:{port}");
    if words.is_empty() {
        debugspec_harness::text::say(format!("Listening on {url} for an editor. Ctrl-C ends the recording."));
        return std::future::pending().await;
    }
    run_command(words, |word| word.replace("{url}", &url).replace("{port}", &port.to_string())).await
}
