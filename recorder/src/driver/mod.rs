//! Taking a real client through its scenarios.

mod command;
mod reports;
mod workspace;

use std::time::Duration;

pub use command::{CommandDriver, fill};
use debugspec_handshakes::Software;
use debugspec_harness::case::outcome::{Outcome, Stop};
use futures_util::future::LocalBoxFuture;

use crate::capture::{Capture, Options};
use crate::stage::Conduct;

pub trait Driver {
    fn client(&self) -> Software;

    /// Where the client was found, if a reader could wonder.
    fn whence(&self) -> Option<String> {
        None
    }

    /// The header `Origin` that it sends.
    fn origin(&self) -> Option<String> {
        None
    }

    /// Fails if the client does, or if a step takes longer than `patience`.
    fn run<'a>(&'a self, scenario: &'a str, capture: &'a Capture, patience: Duration) -> LocalBoxFuture<'a, Outcome>;
}

impl dyn Driver + '_ {
    /// Those of a capture that this driver is to go through.
    pub fn options(&self) -> Options {
        let conduct = Conduct { origins: Vec::from_iter(self.origin()), keeps_server_up: true, ..Conduct::default() };
        Options { has_steps: true, conduct, ..Options::default() }
    }

    /// Like [`Driver::run`], but it is [`Stop::Failed`] only where the server can be to blame.
    pub async fn drive(&self, scenario: &str, capture: &Capture, patience: Duration) -> Outcome {
        match capture.explain(self.run(scenario, capture, patience).await).await {
            Err(Stop::Failed(failure)) if !capture.was_visited() => Err(Stop::Error(format!(
                "{}\nThat is no fault of the server's: {}",
                failure.message,
                capture.how_to_come()
            ))),
            outcome => outcome,
        }
    }
}
