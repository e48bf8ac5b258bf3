//! One server, and the runs of the client against it.

use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use debugspec_handshakes::needs::Habit;
use debugspec_handshakes::{Content, Entry};
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::protocols::cdp::{Link, Server};
use debugspec_harness::{Error, Result, text};

use super::search::Trial;
use super::withhold::{Withheld, Withholder};
use super::{Plan, Progress};
use crate::capture::{Capture, Options, listen};
use crate::stage::Stage;

const MOST_PATIENCE: Duration = Duration::from_secs(600);

pub struct Worker<'a> {
    plan: &'a Plan<'a>,
    origin: &'a str,
    /// Kept between runs if it is fit for another.
    server: Cell<Option<Server>>,
}

pub struct Ran {
    pub trial: Trial,
    pub entries: Vec<Entry>,
    pub server: String,
    /// When the run ended: how long its step had lasted, and how long no message had passed.
    last_step: Duration,
    stillness: Duration,
}

impl<'a> Worker<'a> {
    pub fn new(plan: &'a Plan<'a>, origin: &'a str) -> Self {
        Self { plan, origin, server: Cell::new(None) }
    }

    pub async fn run(&self, without: &[Habit], patience: Duration) -> Result<Ran> {
        let trouble = |stop: Stop| Error::new(stop.message());
        let mut server = match self.server.take() {
            Some(server) => server,
            None => Server::start(&self.plan.target).await.map_err(trouble)?,
        };
        let link = server.link();
        let ran = self.run_on(&link, without, patience).await.map_err(trouble)?;
        close_afterwards(&ran.entries, &link);
        // Nothing undoes what a broken run did to an engine.
        if server.examine(&link.watch).await.is_none() && server.surface.direct.is_none() {
            self.server.set(Some(server));
        }
        (self.plan.progress)(Progress::RunEnded);
        Ok(ran)
    }

    /// A run with three times the patience, whose result a busy machine cannot have caused.
    ///
    /// A step that runs out of time while messages still flow may only be slow. It counts if the client then gets through
    /// undisturbed with a third of the time, and otherwise the run is made again with twice as much.
    pub async fn confirm(&self, without: &[Habit], mut patience: Duration) -> Result<Ran> {
        while patience < MOST_PATIENCE {
            let ran = self.run(without, patience * 3).await?;
            let may_be_slow = ran.trial.broke.is_some() && ran.last_step >= patience && ran.stillness < patience * 2;
            if !may_be_slow {
                return Ok(ran);
            }
            (self.plan.progress)(Progress::Planned(1));
            if self.run(&[], patience).await?.trial.broke.is_none() {
                return Ok(ran);
            }
            (self.plan.progress)(Progress::Planned(1));
            patience *= 2;
        }
        Err(Error::new(
            "the client no longer gets through undisturbed: the machine is too busy, or the server is broken",
        ))
    }

    async fn run_on(&self, link: &Link, without: &[Habit], patience: Duration) -> Outcome<Ran> {
        let Plan { driver, scenario, target, .. } = self.plan;
        let stage = Stage::set(target, link, self.origin, scenario.subject).await?;
        let (habits, withheld) = (without.to_vec(), Withheld::default());
        let notes = withheld.clone();
        let options = Options {
            file: None,
            client_origin: driver.origin(),
            tampering: Some(Arc::new(move || Box::new(Withholder::new(habits.clone(), notes.clone())))),
        };
        let capture = Capture::start(&stage, listen(0).await?, options)?;
        let started = Instant::now();
        let broke = match driver.run(scenario.name, &capture, patience).await {
            Ok(()) => None,
            Err(Stop::Failed(failure)) => {
                let symptom = failure.message.lines().next().unwrap_or_default().replace(self.origin, "");
                Some((capture.current_step().unwrap_or_default(), text::clip(&symptom, 200)))
            }
            Err(stop) => return Err(stop),
        };
        let (trial, server) = (Trial { withheld: withheld.habits(), broke }, stage.server.clone());
        let (lasted, entries) = (started.elapsed(), capture.finish().await?);
        let since_last = |counts: fn(&Content) -> bool| {
            let last = entries.iter().rfind(|entry| counts(&entry.content));
            lasted.saturating_sub(Duration::from_millis(last.map_or(0, |entry| entry.millis)))
        };
        let last_step = since_last(|content| matches!(content, Content::Step(_)));
        let stillness = since_last(|content| !matches!(content, Content::Close { .. }));
        Ok(Ran { trial, entries, server: format!("{}/{}", server.name, server.version), last_step, stillness })
    }
}

impl Ran {
    pub fn slowest_step(&self) -> Duration {
        let steps = self.entries.iter().filter(|entry| matches!(entry.content, Content::Step(_)));
        let marks: Vec<_> = steps.chain(self.entries.last()).map(|entry| entry.millis).collect();
        Duration::from_millis(marks.windows(2).map(|pair| pair[1].saturating_sub(pair[0])).max().unwrap_or_default())
    }
}

/// A client that broke has left its pages open, and the next run would attach to them.
fn close_afterwards(entries: &[Entry], link: &Link) {
    for entry in entries {
        if let Content::Receive { message, .. } = &entry.content
            && let Some(target) = message["result"]["targetId"].as_str()
        {
            link.close_afterwards(target);
        }
    }
}
