//! A CDP server that is up.

use std::sync::Arc;
use std::time::Duration;

use debugspec_fixtures::DEBUGGEE;
use tokio::time::Instant;

use super::discovery::{discover, has_sockets_at_root};
use super::{Link, Program, Surface, guest, health};
use crate::http::Address;
use crate::manifest::Kind;
use crate::outcome::{Outcome, Stop};
use crate::server::{self, POLL, Place, Process, Reach, Target};
use crate::watch::Watch;
use crate::{Error, Protocol, Result};

/// If debugspec started it, dropping this ends it.
#[derive(Debug)]
pub struct Server {
    pub address: Address,
    pub surface: Surface,
    /// Where the server loaded the fixture program from, if it did.
    pub program: Option<Program>,
    process: Option<Process>,
    timeout: Duration,
}

impl Server {
    /// Starts or finds the server, and lets a program that waits for a debugger run.
    ///
    /// The error is [`Stop::Failed`] if the server is there but answers nothing, and [`Stop::Error`] otherwise.
    pub async fn start(target: &Target) -> Outcome<Self> {
        let mut server = Self::start_held(target).await?;
        let greeted = health::greet(&server.link()).await;
        match greeted {
            Ok(runs_program) => server.program.take_if(|_| !runs_program),
            Err(mut failure) => {
                failure.stderr = server.stderr();
                return Err(Stop::Failed(failure));
            }
        };
        if !target.is_launched() && server.surface.direct.is_none() && server.surface.offers(Kind::Browser) {
            server.surface.contexts = guest::try_contexts(&server.link()).await.unwrap_or_default();
        }
        Ok(server)
    }

    /// Starts or finds the server, and leaves it as it came up.
    pub async fn start_held(target: &Target) -> Result<Self> {
        target.must_speak(Protocol::Cdp)?;
        let timeout = target.timeout;
        match &target.reach {
            Reach::Url { address, path } => {
                let surface = discover(address, path.as_deref(), timeout).await;
                let surface = surface.map_err(|cause| Error::new(format!("{address} {cause}")))?;
                let has_sockets_at_root =
                    has_sockets_at_root(&Link::new(address.clone(), surface.clone(), timeout)).await;
                let address = Address { has_sockets_at_root, ..address.clone() };
                Ok(Self { address, surface, program: None, process: None, timeout })
            }
            Reach::Launch(launch) => {
                let place = Arc::new(Place::new(DEBUGGEE, Program::source()).map_err(Error::new)?);
                let mut process = Process::start(launch, &place)?;
                // Parsing the model takes about as long as a small server needs to start.
                Protocol::Cdp.model();
                let address = process.connect(launch).await?.1;
                // Some servers listen a moment before they have a target to list.
                let deadline = Instant::now() + timeout;
                let surface = loop {
                    match discover(&address, None, timeout).await {
                        Ok(surface) => break surface,
                        Err(cause) if cause.may_pass() && process.exit().is_none() && Instant::now() < deadline => {
                            tokio::time::sleep(POLL).await;
                        }
                        Err(cause) => return Err(process.error(format!("listens on {address} but {cause}"))),
                    }
                };
                let program = launch.mentions("{script}").then(|| Program::in_folder(&place.folder));
                Ok(Self { address, surface, program, process: Some(process), timeout })
            }
        }
    }

    /// A way to connect that no case is watching.
    pub fn link(&self) -> Link {
        let link = Link::new(self.address.clone(), self.surface.clone(), self.timeout);
        Link { program: self.program.clone(), launched: self.process.is_some(), ..link }
    }

    /// The last lines that the server printed.
    pub fn stderr(&self) -> Vec<String> {
        self.process.as_ref().map(|process| process.output.tail()).unwrap_or_default()
    }

    /// Closes what a case left open, and says what became of the server if it no longer answers.
    pub async fn examine(&mut self, watch: &Watch) -> Option<String> {
        let link = self.link();
        let visit =
            async |visitor, timeout| health::tidy(&Link { timeout, watch: visitor, ..link.clone() }, watch).await;
        server::casualty(self.process.as_mut(), watch, self.timeout, visit).await
    }
}
