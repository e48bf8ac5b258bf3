//! One run of one real client through the recording proxy, and the evidence of each step that fails.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use debugspec_handshakes::{Content, Recording};
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::failure::Failure;
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::manifest::Kind;
use debugspec_harness::protocols::cdp::guest;
use debugspec_harness::report::Screenshot;
use debugspec_harness::wire::traffic::{Side, Traffic};
use debugspec_harness::{Result, json, text};
use debugspec_recorder::capture::{Capture, Driver, Options, listen};
use debugspec_recorder::clients::{Package, Subject};
use debugspec_recorder::npm;
use debugspec_recorder::script::Script;
use debugspec_recorder::stage::Stage;
use serde::{Deserialize, Serialize};

use crate::Devtools;
use crate::typed::Typed;
use crate::walk::WALK;

pub struct Live {
    pub client: Client,
    pub name: &'static str,
    pub scenario: &'static str,
    pub subject: Subject,
    pub steps: Vec<String>,
    pub evidence: PathBuf,
    /// By the name of their case, from a run in this process.
    pub screenshots: Mutex<HashMap<String, Screenshot>>,
    /// The version of the client once it has run, or why it could not.
    pub ran: Mutex<Option<Outcome<String>>>,
}

#[derive(Clone, Copy)]
pub enum Client {
    Frontend,
    Npm(Package),
    Typed,
}

#[derive(Serialize, Deserialize)]
pub struct Ran {
    /// Its name, its version, and for the frontend which browser that came from.
    pub client: String,
    pub version: String,
    /// One for each of [`Live::steps`].
    pub steps: Vec<Outcome>,
}

/// The error is the reason for which no step could be tried.
pub async fn run(cx: &Cx, live: &Live) -> Outcome<Ran> {
    let attempt = cx
        .attempt(&live.group(), async |cx| {
            let ran = live.record(&cx).await;
            if ran.is_ok() && !cx.run().settings.target.is_launched() {
                // A client that has failed leaves its pages open. If the server is gone, the health check says so.
                let _ = guest::close_fixture_pages(&cx.link().await?, cx.run().origin()?).await;
            }
            ran
        })
        .await;
    let mut ran = attempt.value?;
    if let Some(death) = attempt.death {
        let blamed = ran.steps.iter().rposition(|step| !matches!(step, Err(Stop::Unsupported(_)))).unwrap_or(0);
        let outcome = std::mem::replace(&mut ran.steps[blamed], Ok(()));
        ran.steps[blamed] = Err(outcome.map_or_else(|stop| stop.at(&death), |()| Stop::failed(&death)));
    }
    for step in &mut ran.steps {
        if let Err(Stop::Failed(failure)) = step {
            failure.stderr.clone_from(&attempt.stderr);
        }
    }
    Ok(ran)
}

/// Real clients attach to every page, set it up, and send commands to the whole browser. It is asked once, before any has run.
pub async fn spare_pages_in_use(cx: &Cx) -> Outcome {
    let target = &cx.run().settings.target;
    if target.is_launched() {
        return Ok(());
    }
    let count = cx.shared("pages in use", async { guest::pages_in_use(&cx.link().await?).await }).await?;
    match Outcome::clone(&count)? {
        0 => Ok(()),
        count => Err(Stop::Error(format!(
            "{} has pages in use ({count}), and real clients attach to them all: give smoke a browser with only blank pages, or let it start one",
            target.name
        ))),
    }
}

impl Live {
    pub fn group(&self) -> String {
        format!("smoke::{}::{}", self.name, self.scenario)
    }

    pub fn case_name(&self, step: &str) -> String {
        format!("{}::{step}", self.group())
    }

    /// The kinds of session without which the scenario does not apply.
    pub fn needs(&self) -> &'static [Kind] {
        match self.subject {
            Subject::Browser => &[Kind::Browser, Kind::Page],
            Subject::EngineByBrowser => &[Kind::Browser, Kind::Engine],
            Subject::Engine => &[Kind::Engine],
            Subject::OpenPage => &[Kind::Page],
            Subject::AnyScript => &[],
        }
    }

    async fn record(&self, cx: &Cx) -> Outcome<Ran> {
        for &kind in self.needs() {
            if !cx.link_offering(kind).await?.surface.offers(kind) {
                return Err(Stop::lacks_kind(kind));
            }
        }
        spare_pages_in_use(cx).await?;
        let target = &cx.run().settings.target;
        let stage = Stage::set(target, &cx.link().await?, cx.run().origin()?, self.subject).await?;
        let patience = target.timeout * PATIENCE_FACTOR;
        match self.client {
            Client::Frontend => {
                let devtools = Devtools::start().await?;
                let ran =
                    self.through_proxy(&stage, &devtools, async |it| self.walk(&devtools, it, patience).await).await?;
                Ok(Ran { client: format!("{} ({})", ran.client, devtools.browser_origin), ..ran })
            }
            Client::Npm(package) => {
                let script = Script::new(self.name, npm::install(package.name, package.pinned).await?)?;
                self.through_proxy(&stage, &script, async |it| self.drive(&script, it, patience).await).await
            }
            Client::Typed => {
                self.through_proxy(&stage, &Typed, async |it| self.drive(&Typed, it, patience).await).await
            }
        }
    }

    /// `steps` gives an outcome for each step that it came to.
    async fn through_proxy(
        &self,
        stage: &Stage,
        driver: &impl Driver,
        steps: impl AsyncFnOnce(&Capture) -> Outcome<Vec<Outcome>>,
    ) -> Outcome<Ran> {
        let options = Options { client_origin: driver.origin(), ..Options::default() };
        let capture = Capture::start(stage, listen(0).await?, options)?;
        let steps = steps(&capture).await;
        let (entries, mut steps) = (capture.finish().await?, steps?);
        let header = stage.header(driver.client(), Some(self.scenario));
        let recording = Recording { header, entries, cut_line: None };
        for (name, outcome) in self.steps.iter().zip(&mut steps) {
            if let Err(Stop::Failed(failure)) = outcome {
                self.keep_traffic(name, &recording, failure)?;
            }
        }
        let last = &self.steps[steps.len() - 1];
        steps.resize(self.steps.len(), Err(Stop::unsupported(format!("not reached, because the step {last} failed"))));
        let client = recording.header.client;
        Ok(Ran { version: client.version.clone(), client: format!("{} {}", client.name, client.version), steps })
    }

    async fn drive(&self, driver: &impl Driver, capture: &Capture, patience: Duration) -> Outcome<Vec<Outcome>> {
        let outcome = driver.run(self.scenario, capture, patience).await;
        let last = self.steps.iter().position(|step| Some(step) == capture.current_step().as_ref());
        // Otherwise the steps that a finished scenario never came to would pass as `unsupported`.
        let Some(last) = last.filter(|last| outcome.is_err() || last + 1 == self.steps.len()) else {
            return Err(outcome.err().unwrap_or(Stop::Error("the scenario and its recording have other steps".into())));
        };
        Ok(std::iter::repeat_n(Ok(()), last).chain([outcome]).collect())
    }

    async fn walk(&self, devtools: &Devtools, capture: &Capture, patience: Duration) -> Outcome<Vec<Outcome>> {
        let walked = devtools.with_frontend(capture, "sources", patience, async |frontend| {
            let mut outcomes = Vec::new();
            for step in WALK {
                capture.step(step.name).await;
                let mut outcome = (step.run)(frontend).await;
                if let Err(Stop::Failed(failure)) = &mut outcome {
                    let (file, png) = (self.evidence_file(step.name, "png"), frontend.screenshot().await?);
                    text::write(&file, &png)?;
                    failure.message += &format!("\nscreenshot: {}", file.display());
                    self.keep_screenshot(step.name, &png);
                } else if step.name == PICTURED_STEP
                    && let Ok(png) = frontend.screenshot().await
                {
                    self.keep_screenshot(step.name, &png);
                }
                let goes_on = outcome.is_ok() || step.optional;
                outcomes.push(outcome);
                if !goes_on {
                    break;
                }
            }
            Ok(outcomes)
        });
        walked.await?
    }

    fn keep_screenshot(&self, step: &str, png: &[u8]) {
        let mut screenshots = self.screenshots.lock().unwrap_or_else(PoisonError::into_inner);
        screenshots.insert(self.case_name(step), Screenshot::new(png));
    }

    fn keep_traffic(&self, step: &str, whole: &Recording, failure: &mut Failure) -> Result<()> {
        let (file, tail) = (self.evidence_file(step, "jsonl"), Traffic::default());
        let (mut entries, mut current) = (Vec::new(), None);
        // An earlier step may be what shows that a value is a secret.
        let mut redacted = whole.clone();
        redacted.register_secrets();
        redacted.redact();
        for entry in redacted.entries {
            if let Content::Step(name) = &entry.content {
                current = Some(name.clone());
            }
            if current.as_deref() != Some(step) {
                continue;
            }
            match &entry.content {
                Content::Send { connection, message } => {
                    tail.push(*connection, Side::Client, &json::to_string(message))
                }
                Content::Receive { connection, message } => {
                    tail.push(*connection, Side::Server, &json::to_string(message))
                }
                _ => {}
            }
            entries.push(entry);
        }
        Recording { entries, ..redacted }.save(&file)?;
        failure.traffic = tail.tail();
        failure.message += &format!("\ntraffic: recorder show {}", file.display());
        Ok(())
    }

    fn evidence_file(&self, step: &str, extension: &str) -> PathBuf {
        self.evidence.join(format!("{}.{}.{step}.{extension}", self.name, self.scenario))
    }
}

/// The timeout is for one answer, and a step is many answers and the client's own work.
const PATIENCE_FACTOR: u32 = 3;

/// The report shows this step even if it passes: the frontend is paused, with its panes full.
const PICTURED_STEP: &str = "console_on_frame";
