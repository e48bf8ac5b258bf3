//! `recorder capture` for a client of CDP that no client file describes.

use debugspec_handshakes::Writer;
use debugspec_harness::protocols::cdp::Server;
use debugspec_harness::run::site::Site;
use debugspec_harness::server::Target;
use debugspec_harness::{Error, Result, platform, text};
use debugspec_recorder::capture::{Capture, Options};
use debugspec_recorder::cdp::{PIPE_ARGUMENT, ServerStage};
use debugspec_recorder::stage::{Conduct, Stage};

use super::ending::{Captured, run_command, until_the_end};
use super::own::{OwnClient, name_of};

pub async fn record(client: OwnClient<'_>) -> Result<Captured> {
    let OwnClient { target, words, name, output, port, origins, keep_secrets, may_wrap, .. } = client;
    let is_wrapper = may_wrap && port.is_none() && platform::has_inherited_3_and_4();
    let (site, server) = (Site::start(target.fixture_host.as_deref())?, start(&target, is_wrapper).await?);
    let stage = ServerStage::bare(&target, server.link(), site.origin());
    let file = Writer::create(output, &stage.header(name.unwrap_or(name_of(&words)), None), keep_secrets)?;
    let conduct = Conduct { origins: origins.into(), ..Conduct::default() };
    let options = Options { file: Some(file), port, has_steps: is_wrapper || !words.is_empty(), conduct };
    let capture = Capture::start(&stage, options).await?;
    // The executable inherits the descriptors, and so takes the client to the proxy.
    let words = if is_wrapper { vec!["{executable}".into(), PIPE_ARGUMENT.into()] } else { words };
    if !words.is_empty() {
        let run =
            async |capture: &Capture| capture.explain(run_command(&words, &capture.endpoint.values()).await).await;
        return until_the_end(capture, is_wrapper, run).await;
    }
    let listened = until_the_end(capture, true, async |Capture { endpoint, .. }| {
        text::say(format!("Listening on {} for a client of {}. Ctrl-C ends the recording.", endpoint.url, target.name));
        text::say(format!("A replay can visit the pages at {}/", endpoint.origin));
        text::say(format!("A client that launches its browser can launch {}", endpoint.executable));
        std::future::pending().await
    });
    listened.await
}

/// A server that was running is left as it is: if it waits for a debugger, that is for the client to see.
async fn start(target: &Target, is_wrapper: bool) -> Result<Server> {
    if target.is_launched() && !is_wrapper {
        return Server::start(target).await.map_err(|stop| Error::new(stop.message()));
    }
    Server::start_held(target).await
}
