//! `recorder capture` for a debug adapter.

use debugspec_handshakes::Writer;
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::server::Reach;
use debugspec_harness::{Error, Result, platform};
use debugspec_recorder::dap::Wiretap;
use debugspec_recorder::port::listen;

use super::ending::{Captured, Ending, run_command};
use super::own::OwnClient;

pub async fn record(client: OwnClient<'_>) -> Result<Captured> {
    let OwnClient { target, words: client, name, output, port, keep_secrets, elide, .. } = client;
    // The editor starts the recorder in place of its adapter, and talks to it on its standard streams.
    let is_wrapper = port.is_none()
        && client.is_empty()
        && matches!(&target.reach, Reach::Launch(launch) if !launch.mentions("{port}"));
    if is_wrapper && elide {
        return Err(Error::new("--elide works at the end, and an editor kills its adapter: use --listen"));
    }
    let listener = if is_wrapper { None } else { Some(listen(port.unwrap_or(0)).await?) };
    let tap = Wiretap::new(target, output.into(), keep_secrets, name)?;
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
        outcome = be_client(port, &client) => Ending::Client(outcome),
    };
    let file = tap.into_file()?;
    let ending = match (ending, &file) {
        (Ending::Client(Ok(())), None) => Ending::Client(Err(Stop::Error(
            "no command was recorded: no editor came to the recorder with a request of DAP".into(),
        ))),
        (ending, _) => ending,
    };
    // An editor ends in the same way whether its adapter worked or not.
    Ok(Captured { ending, file: file.filter(Writer::is_worth_keeping) })
}

async fn be_client(port: Option<u16>, words: &[String]) -> Outcome {
    let Some(port) = port else { return std::future::pending().await };
    let url = format!("tcp://127.0.0.1:{port}");
    if words.is_empty() {
        debugspec_harness::text::say(format!("Listening on {url} for an editor. Ctrl-C ends the recording."));
        return std::future::pending().await;
    }
    run_command(words, &[("url", url), ("port", port.to_string())]).await
}
