//! The server under test: naming it, starting it, and noticing when it has died or wedged.

mod file;
mod launch;
mod output;
mod target;

use std::time::Duration;

use tokio::time::Instant;

pub use file::{ServerFile, TEMPLATE};
pub use target::{Launch, Reach, Target};

use crate::cdp::{self, Link, Program, Surface};
use crate::http::Address;
use crate::outcome::{Outcome, Stop};
use crate::schema::Model;
use launch::Process;

/// How long a dying process gets to report its exit status, or a busy one to take a connection again.
const GRACE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(5);

/// A server that is up. If debugspec started it, dropping this ends it.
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
        let greeted = cdp::greet(&server.link()).await;
        match greeted {
            Ok(runs_program) => server.program.take_if(|_| !runs_program),
            Err(mut failure) => {
                failure.stderr = server.stderr();
                return Err(Stop::Failed(failure));
            }
        };
        Ok(server)
    }

    /// Starts or finds the server, and leaves it as it came up.
    pub async fn start_held(target: &Target) -> crate::Result<Self> {
        let timeout = target.timeout;
        match &target.reach {
            Reach::Url { address, path } => {
                let surface = cdp::discover(address, path.as_deref(), timeout).await;
                let surface = surface.map_err(|cause| crate::Error::new(format!("{address} {cause}")))?;
                Ok(Self { address: address.clone(), surface, program: None, process: None, timeout })
            }
            Reach::Launch(launch) => {
                let (mut process, address) = Process::start(launch).await?;
                // Some servers listen a moment before they have a target to list.
                let deadline = Instant::now() + timeout;
                let surface = loop {
                    match cdp::discover(&address, None, timeout).await {
                        Ok(surface) => break surface,
                        Err(cause) if cause.may_pass() && process.exit().is_none() && Instant::now() < deadline => {
                            tokio::time::sleep(POLL).await;
                        }
                        Err(cause) => return Err(process.error(format!("listens on {address} but {cause}"))),
                    }
                };
                Ok(Self { address, surface, program: process.program.clone(), process: Some(process), timeout })
            }
        }
    }

    /// A way to connect that no case is watching.
    pub fn link(&self) -> Link {
        Link {
            address: self.address.clone(),
            surface: self.surface.clone(),
            program: self.program.clone(),
            launched: self.process.is_some(),
            timeout: self.timeout,
            model: Model::pinned(),
            watch: cdp::Watch::default(),
        }
    }

    /// The last lines that the server printed.
    pub fn stderr(&self) -> Vec<String> {
        self.process.as_ref().map(Process::tail).unwrap_or_default()
    }

    /// Closes what a case left open, and says what became of the server if it no longer answers.
    pub async fn examine(&mut self, watch: &cdp::Watch) -> Option<String> {
        // The case has spent a whole deadline on this server already.
        let timeout = if watch.timed_out() { self.timeout.min(3 * GRACE) } else { self.timeout };
        let grace = Instant::now() + GRACE;
        loop {
            let link = Link { timeout, ..self.link() };
            let Err(stop) = cdp::tidy(&link, watch).await else { return None };
            if let Some(status) = self.process.as_mut().and_then(Process::exit) {
                return Some(format!("the server died ({status})"));
            }
            if link.watch.timed_out() {
                return Some(format!("the server stopped answering: a new connection got nothing within {timeout:?}"));
            }
            if Instant::now() > grace {
                return Some(format!("the server died or stopped serving ({})", stop.message()));
            }
            tokio::time::sleep(POLL).await;
        }
    }
}
