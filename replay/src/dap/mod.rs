//! The cases of an editor's recording: one for each request and event in it, and one for the session as a whole.

mod adapt;
pub(crate) mod bindings;
pub(crate) mod session;

use std::path::PathBuf;
use std::sync::Arc;

use debugspec_harness::case::{Case, Source, required};
use debugspec_harness::context::Cx;
use debugspec_harness::dap::rule;
use debugspec_harness::finding::Finding;
use debugspec_harness::outcome::{Outcome, Stop};
use debugspec_harness::report::{ClientResult, ClientVerdict};
use debugspec_harness::{Protocol, Result};

use crate::cases::{Recorded, recordings};
use crate::driver::Script;
use crate::{clients, repro};
use session::Replayed;

/// The cases of the bundled recordings and of the user's own. The verdict of a required client can fail.
pub fn cases(files: &[PathBuf], required_clients: &[String]) -> Result<Vec<Case>> {
    let (reproducers, recordings) = repro::cases(recordings(Protocol::Dap, files)?);
    clients::check_names(&recordings, required_clients)?;
    Ok(recordings.iter().flat_map(|recorded| of_one(recorded, required_clients)).chain(reproducers).collect())
}

fn of_one(recorded: &Arc<Recorded>, required_clients: &[String]) -> Vec<Case> {
    let whole = "The whole session can be had with this adapter: it starts the program, stops, shows it and steps.";
    let mut cases = vec![case(recorded, "transcript", whole.into(), |cx, recorded, replayed| {
        cx.run().add_client(verdict(recorded, replayed));
        let has_no_case = |finding: &&Finding| finding.subject.as_ref().is_none_or(|name| !recorded.has_case(name));
        replayed.findings.iter().filter(has_no_case).for_each(|finding| cx.report(finding.clone()));
        replayed.obstacle.as_ref().map_or(Ok(()), |(step, stop)| Err(stop.clone().at(format!("at {step}"))))
    })];
    cases.extend(recorded.methods.iter().map(|command| {
        let requirement = format!("{command} is answered with a body that fits the schema, or is refused properly.");
        owner(recorded, command, requirement, |replayed, command| replayed.requests.get(command).cloned())
    }));
    cases.extend(recorded.events.iter().map(|event| {
        owner(recorded, event, format!("The event {event} fits the schema."), |replayed, event| {
            replayed.seen.contains(event).then_some(Ok(()))
        })
    }));
    let (client, scenario) = (recorded.client(), recorded.scenario());
    let is_required = required_clients.iter().any(|name| name == client || *name == format!("{client}::{scenario}"));
    let mut gate = case(recorded, "", format!("{client} gets through its session."), move |cx, recorded, replayed| {
        let result = verdict(recorded, replayed);
        cx.run().add_client(result.clone());
        match result.verdict {
            ClientVerdict::Compatible => Ok(()),
            _ if is_required => Err(Stop::failed(result.describe())),
            _ => Err(Stop::unsupported(result.describe())),
        }
    });
    (gate.name, gate.is_gate) = (recorded.name.replacen("replay", "client", 1), is_required);
    cases.push(gate);
    cases
}

/// The case of one request or event. `judge` gives nothing if the session never came to it.
fn owner(
    recorded: &Arc<Recorded>,
    name: &str,
    requirement: String,
    judge: fn(&Replayed, &str) -> Option<Outcome>,
) -> Case {
    let topic = name.to_owned();
    let body = move |cx: &Cx, _: &Recorded, replayed: &Replayed| {
        replayed.findings.iter().filter(|finding| finding.is_about(&topic)).for_each(|it| cx.report(it.clone()));
        judge(replayed, &topic).unwrap_or_else(|| Err(Stop::unsupported("the session with this adapter had none")))
    };
    case(recorded, name, requirement, body).owning(name)
}

fn case(
    recorded: &Arc<Recorded>,
    name: &str,
    requirement: String,
    judge: impl Fn(&Cx, &Recorded, &Replayed) -> Outcome + Send + Sync + 'static,
) -> Case {
    let (name, group) = (format!("{}::{name}", recorded.name), recorded.name.clone());
    let (source, recorded) = (Source::Recording(recorded.describe()), Arc::clone(recorded));
    let body = async move |cx: &mut Cx| {
        let replay = async {
            let (name, recording) = (&recorded.name, &*recorded.recording()?);
            session::replay(cx, Script { name, recording, needs: None, failed_before: None }).await.map(Arc::new)
        };
        judge(cx, &recorded, &*Outcome::clone(&*cx.shared(&recorded.name, replay).await?)?)
    };
    required(name, source, requirement, body).in_group(&group)
}

/// What an editor needs has not been measured, so a breach that it may not mind gives `unknown`.
fn verdict(recorded: &Recorded, replayed: &Replayed) -> ClientResult {
    // Neither editor reads the seq of what it is sent.
    let doubt = replayed.findings.iter().find(|finding| finding.rule != rule::SEQ);
    // The protocol makes the event optional, so the replay goes on without it, but this release does not.
    let wants_thread = recorded.client() == "helix" && recorded.header.client.version.starts_with("25.07");
    let (verdict, step, because) = match (&replayed.obstacle, doubt) {
        (None, _) if wants_thread && !replayed.seen.contains("thread") => {
            (ClientVerdict::Breaks, Some("scopes".into()), Some("no thread event came, so it selects no thread"))
        }
        (Some((step, stop @ Stop::Failed(_))), _) => (ClientVerdict::Breaks, Some(step.clone()), Some(stop.message())),
        (Some((step, stop)), _) => (ClientVerdict::Unknown, Some(step.clone()), Some(stop.message())),
        (None, Some(finding)) => (ClientVerdict::Unknown, None, Some(finding.failure.message.as_str())),
        (None, None) => (ClientVerdict::Compatible, None, None),
    };
    ClientResult {
        client: recorded.client().into(),
        version: recorded.header.client.version.clone(),
        scenario: recorded.scenario().into(),
        verdict,
        step,
        because: because.and_then(|text| text.lines().next()).map(Into::into),
        missing_methods: Vec::new(),
    }
}
