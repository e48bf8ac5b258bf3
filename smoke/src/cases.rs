//! A case for each step of each live client. The steps of one client share one run of it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use debugspec_handshakes::{Content, bundled};
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::Stop;
use debugspec_harness::case::verdict::{CaseResult, Verdict};
use debugspec_harness::case::{Case, Source, required};
use debugspec_harness::report::{ClientResult, ClientVerdict};
use debugspec_harness::{Error, Result};
use debugspec_recorder::clients::{CLIENTS, Subject};

use crate::live::{self, Client, Live};
use crate::typed;
use crate::walk::WALK;

/// Every live client with every scenario that it has.
pub struct Smoke {
    runs: Vec<Arc<Live>>,
}

impl Smoke {
    /// A failed step leaves its screenshot and its traffic in `evidence`.
    pub fn new(evidence: &Path) -> Result<Self> {
        let live = |client, name, scenario, subject, steps| {
            let (evidence, screenshots) = (PathBuf::from(evidence), Mutex::default());
            Arc::new(Live { client, name, scenario, subject, steps, evidence, screenshots, ran: Mutex::default() })
        };
        let named = |steps: &[&str]| steps.iter().map(|&step| step.into()).collect();
        let walk = WALK.iter().map(|step| step.name.into()).collect();
        let mut runs = vec![live(Client::Frontend, "devtools", "walk", Subject::AnyScript, walk)];
        for client in CLIENTS {
            let Some(package) = client.package else { continue };
            for scenario in client.scenarios {
                let steps = recorded_steps(client.name, scenario.name)?;
                runs.push(live(Client::Npm(package), client.name, scenario.name, scenario.subject, steps));
            }
        }
        runs.push(live(Client::Typed, "chromiumoxide", "page", Subject::Browser, named(typed::PAGE_STEPS)));
        runs.push(live(Client::Typed, "chromiumoxide", "engine", Subject::AnyScript, named(typed::ENGINE_STEPS)));
        Ok(Self { runs })
    }

    pub fn cases(&self) -> Vec<Case> {
        self.runs.iter().flat_map(|live| (0..live.steps.len()).map(|step| case(live, step))).collect()
    }

    /// What the results of a run say about each client. One whose steps were not all selected is left out.
    pub fn clients(&self, results: &[CaseResult]) -> Vec<ClientResult> {
        self.runs.iter().filter_map(|live| client_result(live, results)).collect()
    }

    /// Gives the results of a run in this process the screenshots that it took.
    pub fn illustrate(&self, results: &mut [CaseResult]) {
        for live in &self.runs {
            for (name, screenshot) in live.screenshots.lock().unwrap_or_else(PoisonError::into_inner).drain() {
                if let Some(result) = results.iter_mut().find(|result| result.name == name) {
                    result.screenshot = Some(screenshot);
                }
            }
        }
    }
}

/// The scenarios are JavaScript, and listing the cases must not need Node, so the names come from their recordings.
fn recorded_steps(client: &str, scenario: &str) -> Result<Vec<String>> {
    let recording = bundled().find(|recording| (recording.client, recording.scenario) == (client, scenario));
    let recording = recording.ok_or_else(|| Error::new(format!("{client}.{scenario} has no bundled recording")))?;
    let entries = recording.load()?.entries.into_iter();
    Ok(entries.filter_map(|entry| if let Content::Step(name) = entry.content { Some(name) } else { None }).collect())
}

fn case(live: &Arc<Live>, step: usize) -> Case {
    let (source, requirement) = match live.client {
        Client::Frontend => ("the real DevTools frontend", WALK[step].requirement.into()),
        _ => (
            "the real client",
            format!("{} gets through the step `{}` of `{}`.", live.name, live.steps[step], live.scenario),
        ),
    };
    let shared = Arc::clone(live);
    let body = async move |cx: &mut Cx| {
        let ran = cx.shared(&shared.group(), live::run(cx, &shared)).await?;
        let ran = Result::as_ref(&ran).map_err(Stop::clone);
        *shared.ran.lock().unwrap_or_else(PoisonError::into_inner) = Some(ran.clone().map(|ran| ran.version.clone()));
        let ran = ran?;
        if step == 0 {
            cx.note(&ran.client);
        }
        ran.steps[step].clone()
    };
    let mut case = required(live.case_name(&live.steps[step]), Source::Client(source), requirement, body);
    case.needs = live.needs().last().copied();
    case.in_group(&live.group())
}

fn client_result(live: &Live, results: &[CaseResult]) -> Option<ClientResult> {
    let result_of = |step: &String| results.iter().find(|result| result.name == live.case_name(step));
    let results: Vec<_> = live.steps.iter().map(result_of).collect::<Option<_>>()?;
    let stopped = live.steps.iter().zip(&results).find(|(_, result)| result.verdict != Verdict::Pass);
    let verdict = match stopped.map(|(_, result)| result.verdict) {
        None => ClientVerdict::Compatible,
        Some(Verdict::Error | Verdict::Unsupported) => ClientVerdict::Unknown,
        Some(_) => ClientVerdict::Breaks,
    };
    let ran = live.ran.lock().unwrap_or_else(PoisonError::into_inner).clone();
    let version = ran.as_ref().and_then(|ran| ran.as_deref().ok()).unwrap_or("unknown");
    Some(ClientResult {
        client: live.name.into(),
        version: version.into(),
        scenario: live.scenario.into(),
        verdict,
        step: stopped.map(|(step, _)| step.clone()),
        because: stopped.and_then(|(_, result)| result.message.lines().next()).map(Into::into),
        case: stopped.map(|(_, result)| result.name.clone()),
        inapplicable: ran.as_ref().is_some_and(|ran| ran.as_ref().is_err_and(Stop::is_lack_of_kind)),
        missing_methods: Vec::new(),
    })
}
