//! One run of one scenario of a real client through the recording proxy.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use debugspec_handshakes::client::{self, Client, Home, ONLY_STEP, Scenario, Subject};
use debugspec_handshakes::{Content, Recording, Software};
use debugspec_harness::Result;
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::manifest::Kind;
use debugspec_harness::report::Screenshot;
use debugspec_recorder::capture::{Capture, Remark};
use debugspec_recorder::driver::{CommandDriver, Driver};
use debugspec_recorder::{missing_toolchain, protocols};
use serde::{Deserialize, Serialize};
use tokio::sync::OnceCell;

use crate::built_in::Step;
use crate::drivers;
use crate::evidence::Evidence;

/// The timeout is for one answer, and a step is many answers and the client's own work.
const PATIENCE_FACTOR: u32 = 3;

/// A client, and its driver once that is installed. Its scenarios share it.
pub struct Prepared {
    pub client: Client,
    pub driver: OnceCell<Result<CommandDriver>>,
}

pub struct ScenarioRun {
    pub of: Arc<Prepared>,
    pub scenario: Scenario,
    /// One for each case.
    pub steps: Vec<Step>,
    pub evidence: PathBuf,
    /// By the name of their case, from a run in this process.
    pub screenshots: Mutex<HashMap<String, Screenshot>>,
    /// What came of it, once a case has asked.
    pub ran: Mutex<Option<Arc<Outcome<Ran>>>>,
}

#[derive(Serialize, Deserialize)]
pub struct Ran {
    pub client: Software,
    /// See [`Driver::whence`].
    pub whence: Option<String>,
    /// One for each of [`ScenarioRun::steps`].
    pub steps: Vec<Outcome>,
    /// The first step that did not pass, as the driver calls it.
    pub stopped_at: Option<String>,
}

impl Ran {
    pub fn describe(&self) -> String {
        let whence = self.whence.as_ref().map(|whence| format!(" ({whence})")).unwrap_or_default();
        format!("{} {}{whence}", self.client.name, self.client.version)
    }
}

/// Real clients attach to every page, set it up, and send commands to the whole browser. It is asked once, before any has run.
pub async fn spare_pages_in_use(cx: &Cx) -> Outcome {
    let target = &cx.run().settings.target;
    if target.is_launched() {
        return Ok(());
    }
    let count = cx.shared("pages in use", protocols::live(target.protocol)?.count_in_use(cx)).await?;
    match Outcome::clone(&count)? {
        0 => Ok(()),
        count => Err(Stop::Error(format!(
            "{} has pages in use ({count}), and real clients attach to them all: give smoke a browser with only blank pages, or let it start one",
            target.name
        ))),
    }
}

impl ScenarioRun {
    pub fn group(&self) -> String {
        format!("smoke::{}::{}", self.of.client.name, self.scenario.name)
    }

    pub fn case_name(&self, step: &Step) -> String {
        format!("{}::{}", self.group(), step.name)
    }

    /// The kinds of session without which the scenario does not apply.
    pub fn kinds(&self) -> &'static [Kind] {
        match self.scenario.subject {
            Subject::Browser | Subject::Launch => &[Kind::Browser, Kind::Page],
            Subject::EngineByBrowser => &[Kind::Browser, Kind::Engine],
            Subject::Engine => &[Kind::Engine],
            Subject::OpenPage => &[Kind::Page],
            Subject::AnyScript | Subject::Debuggee => &[],
        }
    }

    /// The error is the reason for which no step could be tried.
    pub async fn run(&self, cx: &Cx) -> Outcome<Ran> {
        let attempt = cx.attempt(&self.group(), async |cx| self.prepare_and_drive(&cx).await).await;
        let mut ran = attempt.value?;
        if let Some(death) = attempt.death {
            let blamed = ran.steps.iter().rposition(|step| !matches!(step, Err(Stop::Unsupported(_)))).unwrap_or(0);
            let outcome = std::mem::replace(&mut ran.steps[blamed], Ok(()));
            ran.steps[blamed] = Err(outcome.err().unwrap_or(Stop::failed("the client had ended")).after_death(&death));
        }
        for step in &mut ran.steps {
            if let Err(Stop::Failed(failure)) = step {
                failure.stderr.clone_from(&attempt.stderr);
            }
        }
        Ok(ran)
    }

    async fn prepare_and_drive(&self, cx: &Cx) -> Outcome<Ran> {
        if cx.run().description().is_none() {
            cx.warm_up().await?;
        }
        let offers = |kind: &Kind| cx.run().description().is_some_and(|server| server.sessions.contains(kind));
        if let Some(kind) = self.kinds().iter().find(|kind| !offers(kind)) {
            return Err(Stop::lacks_kind(*kind));
        }
        spare_pages_in_use(cx).await?;
        let (Prepared { client, driver }, patience) = (&*self.of, cx.run().settings.target.timeout * PATIENCE_FACTOR);
        if let (Home::Bundled(_), Some(tool)) = (&client.home, missing_toolchain(&client.packages)) {
            return Err(Stop::unsupported(format!("{} takes `{tool}`, and there is none on PATH", client.name)));
        }
        match &client.driver {
            Some(client::Driver::Command(command)) => {
                let driver = driver.get_or_init(|| CommandDriver::prepare(client, command, patience)).await;
                self.drive(cx, driver.as_ref().map_err(Clone::clone)?, patience).await
            }
            _ => self.drive(cx, &*drivers::prepare(client, patience).await?, patience).await,
        }
    }

    async fn drive(&self, cx: &Cx, driver: &dyn Driver, patience: Duration) -> Outcome<Ran> {
        let (live, scenario) = (protocols::live(self.of.client.protocol)?, &self.scenario.name);
        let (stage, mut options) = (live.stage(cx, &self.scenario).await?, driver.options());
        // Each scenario stands alone, and a browser keeps cookies and settings.
        cx.spend_server();
        options.conduct.passes_offer = true;
        let capture = Capture::start(&*stage, options).await?;
        let waiting = cx.run().silences.begin_wait(None, patience / 4);
        let outcome = driver.drive(scenario, &capture, patience).await;
        drop(waiting);
        let (millis, last_step) = (capture.elapsed().as_millis() as u64, capture.current_step());
        let (mut remarks, entries) = (capture.take_remarks(), capture.finish().await?);
        // If the server is gone, the health check says so.
        let _ = live.tidy(cx, &entries).await;
        let has_ended = outcome.is_ok();
        match (outcome, last_step) {
            (Ok(()), _) => {}
            (Err(stop @ Stop::Error(_)), _) | (Err(stop), None) => return Err(stop),
            (Err(stop), Some(step)) => remarks.push((step, Remark::Failed(stop))),
        }
        let mut recording =
            Recording { header: stage.header(driver.client(), Some(scenario)), entries, cut_line: None };
        // An earlier step may be what shows that a value is a secret.
        recording.register_secrets();
        recording.redact();
        let evidence =
            Evidence { client: &self.of.client, scenario, folder: &self.evidence, recording: &recording, millis };
        let (steps, stopped_at) = self.judge(&evidence, remarks, has_ended)?;
        Ok(Ran { client: driver.client(), whence: driver.whence(), steps, stopped_at })
    }

    /// An outcome for each case, and the first step that stopped.
    fn judge(
        &self,
        evidence: &Evidence,
        remarks: Vec<(String, Remark)>,
        has_ended: bool,
    ) -> Outcome<(Vec<Outcome>, Option<String>)> {
        // A step that has no case of its own belongs to the last one that has.
        let (mut case_of, mut case) = (HashMap::new(), 0);
        for entry in &evidence.recording.entries {
            if let Content::Step(name) = &entry.content {
                case = self.steps.iter().position(|step| step.name == *name).unwrap_or(case);
                case_of.insert(name.as_str(), case);
            }
        }
        let last = evidence.recording.entries.iter().rev().find_map(|entry| match &entry.content {
            Content::Step(name) => Some(name.as_str()),
            _ => None,
        });
        let unreached = |step: &Step| match has_ended {
            // It would otherwise pass as `unsupported`.
            true => Stop::Error(format!(
                "the driver ended without the step {}, which its client file or its recording has",
                step.name
            )),
            false => Stop::unsupported(format!("not reached, because the step {} failed", last.unwrap_or(ONLY_STEP))),
        };
        let is_reached = |case| case_of.values().any(|reached| *reached == case);
        let mut outcomes: Vec<_> = (0..)
            .zip(&self.steps)
            .map(|(case, step)| if is_reached(case) { Ok(()) } else { Err(unreached(step)) })
            .collect();
        let (mut screenshots, mut stopped_at) = (HashMap::new(), None);
        for (step, remark) in remarks {
            let case = case_of.get(&*step).copied().unwrap_or(0);
            match remark {
                Remark::Screenshot(png) => {
                    let mut kept = self.screenshots.lock().unwrap_or_else(PoisonError::into_inner);
                    kept.insert(self.case_name(&self.steps[case]), Screenshot::new(&png));
                    screenshots.insert(step, png);
                }
                Remark::Failed(mut stop) => {
                    if let Stop::Failed(failure) = &mut stop {
                        evidence.add(&step, screenshots.get(&step).map(Vec::as_slice), failure)?;
                    }
                    let is_own_case = self.steps[case].name == step;
                    outcomes[case] = Err(if is_own_case { stop } else { stop.adding(format!("\nstep: {step}")) });
                    stopped_at.get_or_insert(step);
                }
            }
        }
        Ok((outcomes, stopped_at))
    }
}
