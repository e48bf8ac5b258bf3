//! A server between cases, of either protocol, and noticing when it has died or wedged.

use std::time::Duration;

use tokio::time::Instant;

use super::{GRACE, POLL, Process, Server, Target};
use crate::outcome::Outcome;
use crate::watch::Watch;
use crate::{Protocol, dap};

/// What a job of a run keeps between its cases.
pub(crate) enum Live {
    Cdp(Box<Server>),
    Dap(dap::Adapters),
}

impl Live {
    pub async fn start(target: &Target, has_come_up: bool) -> Outcome<Self> {
        match target.protocol {
            Protocol::Cdp => Server::start(target).await.map(|server| Self::Cdp(server.into())),
            Protocol::Dap => dap::Adapters::start(target, has_come_up).await.map(Self::Dap),
        }
    }

    /// Says what became of the server if it no longer answers, and gives the last lines that it printed.
    pub async fn examine(&mut self, watch: &Watch) -> (Option<String>, Vec<String>) {
        match self {
            Self::Cdp(server) => (server.examine(watch).await, server.stderr()),
            Self::Dap(adapters) => (adapters.examine(watch).await, adapters.take_stderr()),
        }
    }

    /// A page that a case opened is closed again, but nothing undoes what a case did to an engine.
    pub fn is_clean_after_a_case(&self) -> bool {
        match self {
            Self::Cdp(server) => server.surface.direct.is_none() && server.pipe.is_none(),
            Self::Dap(_) => true,
        }
    }
}

/// What became of a server after the case that `watch` saw, if `visit`, as a new client, is no longer answered.
pub(crate) async fn casualty(
    mut process: Option<&mut Process>,
    watch: &Watch,
    timeout: Duration,
    visit: impl AsyncFn(Watch, Duration) -> Outcome,
) -> Option<String> {
    // The case has spent a whole deadline on this server already.
    let timeout = if watch.timed_out() { timeout.min(3 * GRACE) } else { timeout };
    let grace = Instant::now() + GRACE;
    loop {
        let visitor = Watch::default();
        let Err(stop) = visit(visitor.clone(), timeout).await else { return None };
        if let Some(status) = process.as_deref_mut().and_then(Process::exit) {
            return Some(format!("the server died ({status})"));
        }
        if visitor.timed_out() {
            return Some(format!("the server stopped answering: a new connection got nothing within {timeout:?}"));
        }
        if Instant::now() > grace {
            return Some(format!("the server died or stopped serving ({})", stop.message()));
        }
        tokio::time::sleep(POLL).await;
    }
}
