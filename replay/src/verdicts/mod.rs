//! A client's verdict, in either protocol: its `client::` case, and its entry in the report.

pub mod needs;

use std::collections::BTreeSet;
use std::sync::Arc;

use debugspec_harness::case::Case;
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::report::{ClientResult, ClientVerdict};
use debugspec_harness::{Error, Result};

use crate::cases::recorded::Recorded;

/// These stand for a client whatever the server is. Its others count where the server has what they are about.
const MAIN_SCENARIOS: [&str; 2] = ["page", "debug"];

/// It can fail only if `required_clients` has it as `NAME::SCENARIO`, or as `NAME` unless it is a feature.
pub fn case(
    recorded: &Arc<Recorded>,
    required_clients: &[String],
    requirement: String,
    judge: impl AsyncFn(&Cx, &Recorded) -> Outcome<ClientResult> + Send + Sync + 'static,
) -> Case {
    let is_named = required_clients.contains(&full_name(recorded));
    let is_required =
        is_named || (!recorded.is_feature() && required_clients.iter().any(|name| name == recorded.client()));
    let must_apply = is_named || (is_required && MAIN_SCENARIOS.contains(&recorded.scenario()));
    let shared = Arc::clone(recorded);
    let body = async move |cx: &mut Cx| {
        let result = judge(cx, &shared).await?;
        let stop = match (result.verdict, result.inapplicable) {
            (ClientVerdict::Compatible, _) => return Ok(()),
            (_, true) if must_apply => Stop::failed(format!("it is required, but is {}", result.describe())),
            (_, false) if is_required => Stop::failed(result.describe()),
            _ => Stop::unsupported(result.describe()),
        };
        Err(stop.showing(result.traffic))
    };
    let case = recorded.case(case_name(recorded), requirement, body).judging(full_name(recorded));
    if is_required { case.whatever_the_filter() } else { case }
}

pub fn case_name(recorded: &Recorded) -> String {
    recorded.name.replacen("replay", "client", 1)
}

pub fn check_names(recordings: &[Arc<Recorded>], required_clients: &[String]) -> Result<()> {
    let is_known = |name: &&String| recordings.iter().any(|it| full_name(it) == **name || it.client() == *name);
    let Some(name) = required_clients.iter().find(|name| !is_known(name)) else { return Ok(()) };
    let client = name.split("::").next().unwrap_or_default();
    let mut known: BTreeSet<_> = recordings.iter().filter(|it| it.client() == client).map(|it| full_name(it)).collect();
    if known.is_empty() {
        known.extend(recordings.iter().map(|recorded| recorded.client().to_owned()));
    }
    let known = Vec::from_iter(known).join(", ");
    Err(Error::new(format!("there is no recording of the client {name:?}; there are {known}")))
}

pub fn result(
    recorded: &Recorded,
    verdict: ClientVerdict,
    step: Option<String>,
    because: Option<String>,
) -> ClientResult {
    ClientResult {
        client: recorded.client().into(),
        version: recorded.header.client.version.clone(),
        scenario: recorded.scenario().into(),
        about: recorded.about(),
        is_feature: recorded.is_feature(),
        verdict,
        step,
        because,
        case: None,
        inapplicable: false,
        blockers: Vec::new(),
        missing_methods: Vec::new(),
        traffic: Vec::new(),
    }
}

fn full_name(recorded: &Recorded) -> String {
    format!("{}::{}", recorded.client(), recorded.scenario())
}
