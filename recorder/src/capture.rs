//! One recording in the making: a relay in front of a stage, and the steps of the client that goes through it.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use debugspec_handshakes::{Entry, Writer};
use debugspec_harness::Result;
use debugspec_harness::case::outcome::{Outcome, Stop};

use crate::journal::{Noted, Scribe};
use crate::port::listen;
use crate::stage::{Conduct, Endpoint, Relay, Stage};

#[derive(Default)]
pub struct Options {
    /// Without one, [`Capture::finish`] gives the entries.
    pub file: Option<Writer>,
    /// Without one, any that is free.
    pub port: Option<u16>,
    /// Whether the traffic of a client that has reported no step begins one.
    pub has_steps: bool,
    pub conduct: Conduct,
}

pub struct Capture {
    pub endpoint: Endpoint,
    remarks: RefCell<Vec<(String, Remark)>>,
    relay: Box<dyn Relay>,
    scribe: Scribe,
}

/// What a driver has to add to a step.
pub enum Remark {
    /// The step failed, and the scenario goes on without it.
    Failed(Stop),
    /// A PNG image of what the client showed.
    Screenshot(Vec<u8>),
}

impl Capture {
    pub async fn start(stage: &dyn Stage, Options { file, port, has_steps, conduct }: Options) -> Result<Self> {
        let (port, scribe) = (listen(port.unwrap_or(0)).await?, Scribe::start(file)?);
        scribe.journal().tally().has_steps = has_steps;
        let (relay, endpoint) = stage.open(port, scribe.journal().clone(), conduct)?;
        Ok(Self { endpoint, remarks: RefCell::default(), relay, scribe })
    }

    /// Marks the start of a step, after all that the client has sent until now, unless it has begun already.
    pub async fn step(&self, name: &str) {
        if self.current_step().as_deref() != Some(name) {
            self.relay.catch_up().await;
            self.scribe.journal().step(name).await;
        }
    }

    pub fn current_step(&self) -> Option<String> {
        self.scribe.journal().tally().step.clone().map(|(name, _)| name)
    }

    pub fn step_began(&self) -> Option<Instant> {
        self.scribe.journal().tally().step.as_ref().map(|(_, began)| *began)
    }

    /// On the clock of the entries.
    pub fn elapsed(&self) -> Duration {
        self.scribe.journal().elapsed()
    }

    pub fn remark(&self, remark: Remark) {
        self.remarks.borrow_mut().push((self.current_step().unwrap_or_default(), remark));
    }

    /// Each with its step.
    pub fn take_remarks(&self) -> Vec<(String, Remark)> {
        self.remarks.take()
    }

    pub fn was_visited(&self) -> bool {
        self.scribe.journal().tally().was_visited
    }

    /// How the client ended, unless the recorder stood in its way or has nothing to show for it.
    pub async fn explain(&self, outcome: Outcome) -> Outcome {
        self.relay.catch_up().await;
        let tally = self.scribe.journal().tally();
        match (outcome, tally.hindrance.clone()) {
            (Err(Stop::Failed(failure)), Some(hindrance)) => Err(hindrance.adding(format!("\n{}", failure.message))),
            (Ok(()), Some(hindrance)) if !tally.has_commands => Err(hindrance),
            (Ok(()), None) if !tally.has_commands => Err(Stop::Error(format!(
                "no command was recorded: {}",
                match (tally.was_visited, tally.connections) {
                    (false, _) => self.how_to_come(),
                    (true, 0) => "the client made HTTP requests, and opened no connection".into(),
                    (true, _) => "the client connected, and sent nothing".into(),
                }
            ))),
            (outcome, _) => outcome,
        }
    }

    /// What to tell the author of a client that never came.
    pub fn how_to_come(&self) -> String {
        let Endpoint { url, .. } = &self.endpoint;
        format!(
            "the client never came to the recorder at {url}. Have it connect to {{url}}, or launch {{executable}} in place of a browser"
        )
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
        self.relay.catch_up().await;
        self.relay.close().await;
        self.scribe.finish()
    }
}
