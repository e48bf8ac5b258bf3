//! One recording in the making: a proxy in front of a stage, and the client that is driven through it.

use std::cell::RefCell;
use std::time::Duration;

use debugspec_fixtures::DEBUGGEE;
use debugspec_handshakes::{Entry, Software, Writer};
use debugspec_harness::Result;
use debugspec_harness::case::outcome::Outcome;
use debugspec_harness::manifest::Kind;
use futures_util::future::LocalBoxFuture;

use crate::journal::{Noted, Scribe};
pub use crate::proxy::{Port, listen};
use crate::proxy::{Proxy, Settings};
use crate::stage::Stage;
use crate::tamper::Tampering;

/// A real client that can be taken through its scenarios.
pub trait Driver {
    fn client(&self) -> Software;

    /// The Origin that it sends, if it is a web page.
    fn origin(&self) -> Option<String> {
        None
    }

    /// Fails if the client does, or if it waits for anything longer than `patience`.
    fn run<'a>(&'a self, scenario: &'a str, capture: &'a Capture, patience: Duration) -> LocalBoxFuture<'a, Outcome>;
}

#[derive(Default)]
pub struct Options {
    /// Without one, [`Capture::finish`] gives the entries.
    pub file: Option<Writer>,
    /// See [`Driver::origin`].
    pub client_origin: Option<String>,
    pub tampering: Option<Tampering>,
}

pub struct Capture {
    /// The URL that takes a client through the proxy.
    pub endpoint: String,
    /// That of the fixture site.
    pub origin: String,
    /// How the fixture program's URL ends. A server that has been used before holds other copies, in other folders.
    pub program: String,
    /// What is behind the endpoint, if it is one target's own socket.
    pub kind: Option<Kind>,
    step: RefCell<Option<String>>,
    proxy: Proxy,
    scribe: Scribe,
}

impl Capture {
    pub fn start(stage: &Stage, port: Port, Options { file, client_origin, tampering }: Options) -> Result<Self> {
        let scribe = Scribe::start(file)?;
        let settings = Settings { server: stage.address.clone(), frontend: client_origin, tampering };
        let proxy = Proxy::start(port, settings, scribe.journal().clone());
        let address = proxy.address();
        let endpoint = stage.path.as_ref().map_or(format!("http://{address}"), |path| format!("ws://{address}{path}"));
        let origin = stage.fixtures.origin.clone().unwrap_or_default();
        let folder = stage.fixtures.folder.as_deref().and_then(|folder| folder.rsplit('/').next());
        let program = format!("{}/{DEBUGGEE}", folder.unwrap_or_default());
        Ok(Self { endpoint, origin, program, kind: stage.kind, step: RefCell::default(), proxy, scribe })
    }

    /// Marks the start of a step, after all that the client has sent until now, unless it has begun already.
    pub async fn step(&self, name: &str) {
        if self.current_step().as_deref() == Some(name) {
            return;
        }
        self.proxy.catch_up().await;
        self.scribe.journal().step(name).await;
        self.step.replace(Some(name.into()));
    }

    pub fn current_step(&self) -> Option<String> {
        self.step.borrow().clone()
    }

    /// Ends if the file can no longer be written. [`Self::finish`] then says why.
    pub async fn failure(&self) {
        self.scribe.failure().await;
    }

    pub async fn finish(self) -> Result<Vec<Entry>> {
        Ok(self.stop().await?.entries)
    }

    /// Like [`Self::finish`], for a capture that was given a file. The caller decides whether to finish that.
    pub async fn into_file(self) -> Result<Option<Writer>> {
        Ok(self.stop().await?.file)
    }

    async fn stop(self) -> Result<Noted> {
        self.proxy.catch_up().await;
        drop(self.proxy);
        self.scribe.finish()
    }
}
