//! An adapter and its debuggee, ready for one scenario of an editor.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, PoisonError};

use bytes::BytesMut;
use debugspec_handshakes::client::Scenario;
use debugspec_handshakes::{Debuggee, Fixtures, Header, Software};
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::Outcome;
use debugspec_harness::protocols::dap::{self, Link, Peer, codec};
use debugspec_harness::server::{Mark, Marker};
use debugspec_harness::wire::channel::SETTLE;
use debugspec_harness::wire::stream::Stream;
use debugspec_harness::{Error, Protocol, Result, json};
use futures_util::future::LocalBoxFuture;
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;
use tokio::task::{JoinHandle, JoinSet};

use super::pump::{self, Party};
use super::wiretap::first_request;
use super::withhold::Withholder;
use crate::journal::Journal;
use crate::port::Port;
use crate::stage::{Conduct, Endpoint, Relay, Stage, Withholding};

pub struct AdapterStage {
    link: Link,
    debuggee: Debuggee,
    /// The adapter, and its first connection, until a relay takes them.
    adapter: RefCell<Option<(dap::Stage, Stream)>>,
}

struct Serving(JoinHandle<()>);

impl AdapterStage {
    pub async fn set(cx: &Cx, Scenario { requires, .. }: &Scenario) -> Outcome<Self> {
        let link = cx.adapter_link().await?;
        let debuggee = Debuggee { markers: link.setup()?.debuggee.markers().clone(), requires: requires.clone() };
        cx.require(requires).await?;
        let Peer { mut connections, stage, .. } = link.connect_for(requires).await?;
        let (stream, _) = connections.remove(0).channel.into_open_parts().expect("nothing has used it");
        Ok(Self { link, debuggee, adapter: RefCell::new(Some((stage, stream))) })
    }
}

impl Stage for AdapterStage {
    fn header(&self, client: Software, scenario: Option<&str>) -> Header {
        let server = Software { name: self.link.target.name.clone(), ..Software::from_product(None) };
        let header = Header::new(client, scenario.map(Into::into), server, Fixtures::default());
        Header { protocol: Protocol::Dap, debuggee: Some(self.debuggee.clone()), ..header }
    }

    fn open(&self, port: Port, journal: Journal, conduct: Conduct) -> Result<(Box<dyn Relay>, Endpoint)> {
        let (stage, first) = self.adapter.take().ok_or_else(|| Error::new("an adapter serves one scenario"))?;
        let setup = self.link.target.setup.as_ref().expect("it has been set with one");
        let (arguments, in_loop) = (stage.arguments(setup), setup.debuggee.marker(Mark::Loop));
        let session = json!({
            "request": setup.request, "arguments": arguments, "markers": self.debuggee.markers,
            "condition": in_loop.map(Marker::condition), "logMessage": in_loop.map(Marker::log_message),
        });
        let url = format!("tcp://{}", port.address);
        let endpoint = Endpoint {
            socket: url.clone(),
            url,
            port: port.address.port,
            program: stage.place.script.clone(),
            session: json::render(&session),
            ..Endpoint::default()
        };
        let relay = serve(port, (stage, first), self.link.clone(), arguments, journal, conduct.withholding);
        Ok((Box::new(Serving(tokio::spawn(relay))), endpoint))
    }
}

impl Relay for Serving {
    fn catch_up(&self) -> LocalBoxFuture<'_, ()> {
        // This only decides in which step a message stands.
        Box::pin(tokio::time::sleep(SETTLE))
    }

    fn close(self: Box<Self>) -> LocalBoxFuture<'static, ()> {
        self.0.abort();
        Box::pin(async { drop(self.0.await) })
    }
}

/// The editor's first connection is the first session, and each later one a child.
async fn serve(
    Port { listener, .. }: Port,
    (mut stage, first): (dap::Stage, Stream),
    link: Link,
    arguments: Value,
    journal: Journal,
    withholding: Option<Withholding>,
) {
    let (mut first, mut sessions) = (Some(first), JoinSet::new());
    while let Ok((editor, _)) = listener.accept().await {
        let _ = editor.set_nodelay(true);
        let ((mut reader, writer), mut start) = (Stream::Tcp(editor).into_halves(), BytesMut::new());
        // Anything else, such as a web page's HTTP request, must not reach the adapter.
        if tokio::time::timeout_at(link.deadline(), first_request(&mut reader, &mut start)).await != Ok(true) {
            continue;
        }
        journal.visit().await;
        let arguments = first.is_some().then(|| arguments.clone());
        let adapter = match first.take() {
            Some(stream) => Ok(stream),
            None => stage.connect_again(&link.target).await,
        };
        let Ok((from_adapter, to_adapter)) = adapter.map(Stream::into_halves) else { continue };
        let withholder = withholding.clone().map(|it| Arc::new(Mutex::new(Withholder::new(it))));
        let edit = withholder.clone().map_or_else(pump::unchanged, |withholder| {
            pump::of_messages(move |message| withholder.lock().unwrap_or_else(PoisonError::into_inner).answer(message))
        });
        let adapter = Party { reader: from_adapter, writer: to_adapter, edit };
        let edit = pump::of_messages(move |request| {
            let Some(mut request) = request else { return Vec::new() };
            arguments.iter().for_each(|arguments| configure(&mut request, arguments));
            withholder.iter().for_each(|it| it.lock().unwrap_or_else(PoisonError::into_inner).request(&mut request));
            codec::encode(json::render(&request))
        });
        let editor = Party { reader: Box::new(std::io::Cursor::new(start).chain(reader)), writer, edit };
        let journal = journal.clone();
        sessions.spawn(async move { pump::converse(editor, adapter, &journal).await });
    }
}

/// Gives a request the server file's arguments, some of which an editor's own configuration could not hold.
fn configure(request: &mut Value, arguments: &Value) {
    let place = match request["command"].as_str() {
        Some("launch" | "attach") => "/arguments",
        Some("restart") => "/arguments/arguments",
        _ => return,
    };
    if let Some(own) = request.pointer_mut(place).filter(|own| own.is_object()) {
        *own = json::merged(own.take(), arguments.clone());
    }
}
