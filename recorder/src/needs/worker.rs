//! One server, and the runs of the client against it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use debugspec_handshakes::needs::Habit;
use debugspec_handshakes::{Content, Entry};
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::{Error, Result, text};
use serde_json::Value;

use super::search::Trial;
use super::{Plan, Progress};
use crate::capture::Capture;
use crate::live::Live;
use crate::stage::Withholding;

const MOST_PATIENCE: Duration = Duration::from_secs(600);

pub struct Worker<'a> {
    pub plan: &'a Plan<'a>,
    pub live: &'static dyn Live,
    /// It keeps the server between runs, if that is fit for another.
    pub cx: Cx,
    /// What the methods were answered with in the undisturbed runs.
    pub results: Arc<BTreeMap<String, Value>>,
}

pub struct Ran {
    pub trial: Trial,
    pub entries: Vec<Entry>,
    pub server: String,
    /// When the run ended: how long its step had lasted, and how long no message had passed.
    last_step: Duration,
    stillness: Duration,
}

impl Worker<'_> {
    pub async fn run(&self, without: &[Habit], patience: Duration) -> Result<Ran> {
        let attempt =
            self.cx.attempt("a run of the client", async |cx| self.run_in(&cx, without, patience).await).await;
        let ran = attempt.value.map_err(|stop| Error::new(stop.message()))?;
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

    async fn run_in(&self, cx: &Cx, without: &[Habit], patience: Duration) -> Outcome<Ran> {
        let Plan { driver, scenario, .. } = self.plan;
        let (stage, origin) = (self.live.stage(cx, scenario).await?, cx.run().origin()?);
        let (withholding, mut options) =
            (Withholding::new(without.to_vec(), Arc::clone(&self.results)), driver.options());
        options.conduct.withholding = Some(withholding.clone());
        self.live.deprive(cx, &withholding).await?;
        let (capture, header) = (Capture::start(&*stage, options).await?, stage.header(driver.client(), None));
        let broke = match driver.drive(&scenario.name, &capture, patience).await {
            Ok(()) => None,
            Err(Stop::Failed(failure)) => {
                let symptom = failure.message.lines().next().unwrap_or_default().replace(origin, "");
                let symptom =
                    header.fixtures.folder.iter().fold(symptom, |symptom, folder| symptom.replace(folder, ""));
                Some((capture.current_step().unwrap_or_default(), text::clip(&symptom, 200)))
            }
            Err(stop) => return Err(stop),
        };
        let (trial, server) = (Trial { withheld: withholding.withheld(), broke }, header.server);
        let (lasted, entries) = (capture.elapsed(), capture.finish().await?);
        self.live.tidy(cx, &entries).await?;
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
