//! A case for each step of each live client. The steps of one scenario share one run of it.

use std::path::Path;
use std::sync::{Arc, PoisonError};

use debugspec_handshakes::client::Client;
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::Stop;
use debugspec_harness::case::verdict::{CaseResult, Verdict};
use debugspec_harness::case::{Case, Source, required};
use debugspec_harness::report::{Blocker, ClientResult, ClientVerdict};
use debugspec_harness::server::Target;
use debugspec_harness::{Error, Protocol, Result};

use crate::built_in::Step;
use crate::drivers;
use crate::run::{Prepared, Ran, ScenarioRun};

/// Live clients, with every scenario that they have.
pub struct Smoke {
    runs: Vec<Arc<ScenarioRun>>,
    /// Those of the clients that the user has named.
    wanted: Vec<Protocol>,
}

impl Smoke {
    /// The bundled clients. A failed step leaves its screenshot and its traffic in `evidence`.
    pub fn new(evidence: &Path) -> Result<Self> {
        Self::with(evidence, Vec::new())
    }

    /// With clients of the user's own too, each in place of a bundled one of its name.
    pub fn with(evidence: &Path, own: Vec<Client>) -> Result<Self> {
        if let Some((_, twin)) = (0..).zip(&own).find(|(at, it)| own[..*at].iter().any(|other| other.name == it.name)) {
            return Err(Error::new(format!("two clients are called {}: give one another `name`", twin.name)));
        }
        let mut clients = Client::bundled()?;
        clients.retain(|client| client.driver.is_some() && own.iter().all(|other| other.name != client.name));
        let (mut runs, wanted) = (Vec::new(), own.iter().map(|client| client.protocol).collect());
        for client in clients.into_iter().chain(own) {
            let of = Arc::new(Prepared { client, driver: Default::default() });
            for scenario in of.client.scenarios.iter().filter(|scenario| scenario.is_in_smoke) {
                let (steps, (screenshots, ran)) = (drivers::steps(&of.client, scenario)?, Default::default());
                let (of, scenario, evidence) = (Arc::clone(&of), scenario.clone(), evidence.into());
                runs.push(Arc::new(ScenarioRun { of, scenario, steps, evidence, screenshots, ran }));
            }
        }
        Ok(Self { runs, wanted })
    }

    /// Keeps the clients that can talk to a server. One that the user has named has to.
    pub fn suited_to(mut self, target: &Target) -> Result<Self> {
        self.wanted.iter().try_for_each(|protocol| target.must_speak(*protocol))?;
        self.runs.retain(|run| run.of.client.protocol == target.protocol);
        Ok(self)
    }

    pub fn cases(&self) -> Vec<Case> {
        self.runs.iter().flat_map(|run| (0..run.steps.len()).map(|step| case(run, step))).collect()
    }

    /// What the results of a run say about each client. One whose steps were not all selected is left out.
    pub fn clients(&self, results: &[CaseResult]) -> Vec<ClientResult> {
        self.runs.iter().filter_map(|run| client_result(run, results)).collect()
    }

    /// The client that came with a program of this machine, and which program that was.
    pub fn found_elsewhere(&self) -> Option<String> {
        self.runs.iter().find_map(|run| {
            let outcome = run.ran.lock().unwrap_or_else(PoisonError::into_inner).clone()?;
            Result::as_ref(&outcome).ok().filter(|ran| ran.whence.is_some()).map(Ran::describe)
        })
    }

    /// Gives the results of a run in this process the screenshots that it took.
    pub fn illustrate(&self, results: &mut [CaseResult]) {
        for run in &self.runs {
            for (name, screenshot) in run.screenshots.lock().unwrap_or_else(PoisonError::into_inner).drain() {
                if let Some(result) = results.iter_mut().find(|result| result.name == name) {
                    result.screenshot = Some(screenshot);
                }
            }
        }
    }
}

fn case(run: &Arc<ScenarioRun>, number: usize) -> Case {
    let (step, shared) = (&run.steps[number], Arc::clone(run));
    let usual = || format!("{} gets through the step `{}` of `{}`.", run.of.client.name, step.name, run.scenario.name);
    let body = async move |cx: &mut Cx| {
        let ran = cx.shared(&shared.group(), shared.run(cx)).await?;
        *shared.ran.lock().unwrap_or_else(PoisonError::into_inner) = Some(Arc::clone(&ran));
        let ran = Result::as_ref(&ran).map_err(Stop::clone)?;
        if number == 0 {
            cx.note(ran.describe());
        }
        ran.steps[number].clone()
    };
    let requirement = step.requirement.map_or_else(usual, Into::into);
    let mut case = required(run.case_name(step), Source::Client("the real client"), requirement, body);
    case.needs = run.kinds().last().copied();
    case.in_group(&run.group())
}

fn client_result(run: &ScenarioRun, results: &[CaseResult]) -> Option<ClientResult> {
    let result_of = |step: &Step| results.iter().find(|result| result.name == run.case_name(step));
    let results: Vec<_> = run.steps.iter().map(result_of).collect::<Option<_>>()?;
    let (mut failed, mut other) = (run.steps.iter().zip(&results), run.steps.iter().zip(&results));
    let stopped = failed.find(|(_, result)| result.verdict == Verdict::Fail);
    let stopped = stopped.or_else(|| other.find(|(_, result)| result.verdict != Verdict::Pass));
    let verdict = match stopped.map(|(_, result)| result.verdict) {
        None => ClientVerdict::Compatible,
        Some(Verdict::Error | Verdict::Unsupported) => ClientVerdict::Unknown,
        Some(_) => ClientVerdict::Breaks,
    };
    let outcome = run.ran.lock().unwrap_or_else(PoisonError::into_inner).clone();
    let ran = outcome.as_deref().and_then(|outcome| outcome.as_ref().ok());
    Some(ClientResult {
        client: run.of.client.name.clone(),
        version: ran.map_or("unknown", |ran| &ran.client.version).into(),
        scenario: run.scenario.name.clone(),
        about: run.scenario.about.clone(),
        is_feature: run.scenario.is_feature,
        verdict,
        step: stopped.map(|(step, _)| ran.and_then(|ran| ran.stopped_at.clone()).unwrap_or(step.name.clone())),
        because: stopped.and_then(|(_, result)| result.message.lines().next()).map(Into::into),
        case: stopped.map(|(_, result)| result.name.clone()),
        inapplicable: outcome.as_deref().is_some_and(|ran| ran.as_ref().is_err_and(is_inapplicable)),
        blockers: Vec::from_iter(stopped.and_then(|(_, result)| result.cause.as_ref()).map(Blocker::from)),
        missing_methods: Vec::new(),
        traffic: Vec::new(),
    })
}

fn is_inapplicable(stop: &Stop) -> bool {
    stop.is_lack_of_kind() || matches!(stop, Stop::Unsupported(lack) if lack.is_servers_word && lack.claim.is_none())
}
