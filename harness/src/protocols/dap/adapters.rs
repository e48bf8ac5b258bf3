//! The adapter under test, between cases: the first words to it, and the last after each case.

use std::sync::PoisonError;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use tokio::time::Instant;

use super::{Link, Stage};
use crate::case::outcome::{Outcome, Stop};
use crate::case::watch::Watch;
use crate::server::{self, Mark, Process, Reach, Running, Target};

/// No event says that a program is waiting, and a time that is too short only loses a hint.
const TIME_TO_RUN_OFF: Duration = Duration::from_secs(1);

pub struct Adapters(Link);

impl Adapters {
    /// The error is [`Stop::Failed`] if the adapter is there but answers nothing, and [`Stop::Error`] otherwise.
    pub async fn start(target: &Target, has_come_up: bool) -> Outcome<Self> {
        let this = Self(Link::new(target));
        if has_come_up {
            return Ok(this);
        }
        this.0.require_patient_program().await?;
        match this.0.visit().await {
            Err(Stop::Failed(mut failure)) if this.0.watch.timed_out() => {
                failure.message = format!("the server answers nothing: {}", failure.message);
                (failure.traffic, failure.stderr) = (this.0.watch.traffic.tail(), this.take_stderr());
                Err(Stop::Failed(failure))
            }
            Err(Stop::Failed(failure)) => {
                let printed = server::quoted(&this.take_stderr());
                Err(Stop::Error(format!(
                    "{} is not a debug adapter that can be reached: {}{printed}",
                    target.name, failure.message
                )))
            }
            Err(stop) => Err(stop),
            Ok(()) => match this.visit_again(&Watch::default()).await {
                Some(death) => Err(Stop::Error(format!(
                    "after one client, {death}. Each case needs a session: give debugspec the adapter's command"
                ))),
                None => Ok(this),
            },
        }
    }

    pub fn link(&self) -> Link {
        self.0.clone()
    }

    pub fn take_stderr(&self) -> Vec<String> {
        let output = self.0.last_output.lock().unwrap_or_else(PoisonError::into_inner).take();
        output.map(|output| output.tail()).unwrap_or_default()
    }

    /// Says what became of an adapter that was running already, if it no longer answers.
    async fn visit_again(&self, watch: &Watch) -> Option<String> {
        let target = &self.0.target;
        if target.is_launched() {
            return None;
        }
        let visit = async |watch, timeout| {
            Link { watch, ..Link::new(&Target { timeout, setup: None, ..Target::clone(target) }) }.visit().await
        };
        server::death(None, watch, target.timeout, visit).await
    }
}

impl Running for Adapters {
    fn examine<'a>(&'a mut self, watch: &'a Watch) -> LocalBoxFuture<'a, (Option<String>, Vec<String>)> {
        Box::pin(async { (self.visit_again(watch).await, self.take_stderr()) })
    }

    fn is_clean_after_a_case(&self) -> bool {
        true
    }
}

impl Link {
    /// A program to attach to that does not wait would fail most cases, for no fault of its adapter's.
    async fn require_patient_program(&self) -> Outcome {
        let (Ok(setup), Ok(print)) = (self.setup(), self.marker(Mark::Print)) else { return Ok(()) };
        if setup.request != "attach" {
            return Ok(());
        }
        let mut stage = Stage::set(&self.target, None).await?;
        if let (None, Reach::Launch(launch)) = (&stage.host, &self.target.reach) {
            stage.adapter = Some(Process::start(launch, &stage.place)?);
        }
        match server::poll(Instant::now() + TIME_TO_RUN_OFF, || stage.has_printed(print).then_some(())).await {
            Some(()) => Err(Stop::Error(format!(
                "the program ran to its `print` marker with no debugger attached. It has to wait for its debugger: \
                 give `{}` in the server file the option for that",
                if stage.host.is_some() { "host" } else { "command" }
            ))),
            None => Ok(()),
        }
    }

    /// Fails only if a client hears nothing at all. What is wrong with an answer is for the cases to find.
    async fn visit(&self) -> Outcome {
        let mut peer = self.connect().await?;
        let request = peer.greeting();
        peer.submit(&request).await?;
        match peer.response(&request).await {
            Err(_) if peer.has_heard_something() => Ok(()),
            answered => answered.map(drop),
        }
    }
}
