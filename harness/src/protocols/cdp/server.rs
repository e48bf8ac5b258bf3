//! A CDP server that is up.

use std::sync::Arc;

use debugspec_fixtures::DEBUGGEE;
use futures_util::future::LocalBoxFuture;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::discovery::{self, discover};
use super::link::{Link, Program};
use super::surface::Surface;
use super::{guest, health};
use crate::case::failure::{CauseKind, Failure};
use crate::case::outcome::{Outcome, Stop};
use crate::case::watch::Watch;
use crate::manifest::Kind;
use crate::server::{self, Description, GRACE, Launch, POLL, Place, Process, Reach, Running, Target};
use crate::wire::http::{self, Address};
use crate::wire::pipe::PipeEnds;
use crate::{Error, Protocol, Result, text};

/// If debugspec started it, dropping this ends it.
#[derive(Debug)]
pub struct Server {
    link: Link,
    process: Option<Process>,
}

impl Server {
    /// Starts or finds the server, and lets a program that waits for a debugger run.
    ///
    /// The error is [`Stop::Failed`] if the server is there but answers nothing, and [`Stop::Error`] otherwise.
    pub async fn start(target: &Target) -> Outcome<Self> {
        let mut server = Self::start_held(target).await?;
        let runs_program = health::greet(&server.link()).await.map_err(|stop| match stop {
            Stop::Failed(failure) => Failure { stderr: server.stderr(), ..*failure }.into(),
            stop => Stop::Error(format!("{} {}", target.name, stop.message())),
        })?;
        server.link.program.take_if(|_| !runs_program);
        server.link.pipe.iter().for_each(PipeEnds::hand_on);
        if !target.is_launched() && server.surface.direct.is_none() && server.surface.offers(Kind::Browser) {
            server.link.surface.contexts = guest::try_contexts(&server.link()).await.unwrap_or_default();
        }
        Ok(server)
    }

    /// Starts or finds the server, and leaves it as it came up.
    pub async fn start_held(target: &Target) -> Result<Self> {
        Self::start_held_with(target, Program::source()).await
    }

    /// `program` is the text of what `{script}` stands for.
    pub async fn start_held_with(target: &Target, program: &str) -> Result<Self> {
        target.must_speak(Protocol::Cdp)?;
        let mut link = Link::new(Address::default(), Surface::default(), target.timeout);
        let launch = match &target.reach {
            Reach::Launch(launch) => launch,
            Reach::Url { address, path } => {
                link.address = Address { headers: [&*address.headers, &target.headers].concat(), ..address.clone() };
                discover(&mut link, path.as_deref()).await.map_err(|cause| Error::new(format!("{address} {cause}")))?;
                return Ok(Self { link, process: None });
            }
        };
        let place = Arc::new(Place::new(DEBUGGEE, program).map_err(Error::new)?);
        (link.launched, link.address.headers) = (true, target.headers.clone());
        link.program = launch.mentions("{script}").then(|| Program::in_folder(&place.folder));
        let process = match launch.pipe {
            true => start_on_pipe(launch, &place, &mut link).await?,
            false => start_on_socket(launch, &place, &mut link).await?,
        };
        Ok(Self { link, process: Some(process) })
    }

    /// A way to connect that no case is watching.
    pub fn link(&self) -> Link {
        Link { watch: Watch::default(), ..self.link.clone() }
    }

    /// The last lines that the server printed.
    pub fn stderr(&self) -> Vec<String> {
        self.process.as_ref().map(|process| process.output.tail()).unwrap_or_default()
    }

    /// Closes what a case left open, and says what became of the server if it no longer answers.
    pub async fn examine(&mut self, watch: &Watch) -> Option<String> {
        let link = self.link();
        if let (Some(_), Some(process)) = (&link.pipe, &mut self.process) {
            return health::examine_on_pipe(&link, process, watch).await;
        }
        let visit =
            async |visitor, timeout| health::tidy(&Link { timeout, watch: visitor, ..link.clone() }, watch).await;
        server::death(self.process.as_mut(), watch, link.timeout, visit).await
    }
}

impl Running for Server {
    fn examine<'a>(&'a mut self, watch: &'a Watch) -> LocalBoxFuture<'a, (Option<String>, Vec<String>)> {
        Box::pin(async { (Self::examine(self, watch).await, self.stderr()) })
    }

    /// A page that a case opened is closed again, but nothing undoes what a case did to an engine.
    fn is_clean_after_a_case(&self) -> bool {
        self.surface.direct.is_none() && self.pipe.is_none()
    }

    fn describe(&self) -> Description {
        let sessions = Kind::ALL.into_iter().filter(|kind| self.surface.offers(*kind)).collect();
        Description { product: self.surface.product.clone(), sessions }
    }
}

/// For its address, its surface and its program.
impl std::ops::Deref for Server {
    type Target = Link;

    fn deref(&self) -> &Link {
        &self.link
    }
}

async fn start_on_socket(launch: &Launch, place: &Arc<Place>, link: &mut Link) -> Result<Process> {
    let mut process = Process::start(launch, place)?;
    let Address { host, port, .. } = process.connect(launch).await?.1;
    (link.address.host, link.address.port) = (host, port);
    // Some servers listen a moment before they have a target to list, or have printed its address.
    let (started, mut printed) = (Instant::now(), None);
    loop {
        let found = discover(link, printed.as_deref()).await;
        let is_guessed = found.is_err() || link.surface.main().1 == "/";
        let url =
            process.output.advertised_url().filter(|url| url.port() == Some(port) && is_guessed && printed.is_none());
        if let Some(url) = url.filter(|url| url.path() != "/" || url.query().is_some()) {
            let Address { prefix, query, .. } = Address::of_url(&url, true).unwrap_or_default();
            (link.address.prefix, link.address.query, printed) = (prefix, query, http::path_of(url.as_str()));
            continue;
        }
        let Err(cause) = found else { return Ok(process) };
        let patience = if cause.may_pass() { link.timeout } else { GRACE.min(link.timeout) };
        if matches!(cause, discovery::Error::Bidi) || process.exit().is_some() || started.elapsed() > patience {
            return Err(process.error(format!("listens on {} but {cause}", link.address)));
        }
        tokio::time::sleep(POLL).await;
    }
}

async fn start_on_pipe(launch: &Launch, place: &Arc<Place>, link: &mut Link) -> Result<Process> {
    let (mut process, stream) = Process::start_on_descriptors(launch, place)?;
    let ends = link.pipe.insert(PipeEnds::new(stream)).clone();
    process.await_ready(launch).await?;
    // The first reply takes as long as the server needs to start.
    let starting = Link { timeout: launch.start_timeout, ..link.clone() };
    let version = async { starting.connect("", Kind::Browser).await?.try_call("Browser.getVersion", json!({})).await };
    match version.await {
        Ok(version) => {
            link.surface.product = version.unwrap_or_default()["product"].as_str().map(|it| text::clip(it, 100))
        }
        Err(Stop::Failed(failure)) if failure.cause.kind == CauseKind::Breach => {
            return Err(process.error(format!("writes something other than CDP to descriptor 4: {}", failure.message)));
        }
        Err(stop) => {
            let what = process
                .ended(Instant::now() + GRACE)
                .await
                .map_or(stop.message().into(), |it| format!("it exited ({it})"));
            let has_flag = launch.arguments.iter().any(|word| word.starts_with("--remote-debugging-pipe"));
            let hint = if has_flag { "" } else { ". Chromium needs --remote-debugging-pipe for that" };
            return Err(process.error(format!("does not answer on descriptors 3 and 4: {what}{hint}")));
        }
    }
    ends.hand_on();
    discovery::identify(link, "").await.map_err(|stop| process.error(stop.message()))?;
    ends.hand_on();
    if link.surface.direct.is_none() {
        let _ = discovery::find_engine(link, &Value::Null).await;
        ends.hand_on();
    }
    Ok(process)
}
