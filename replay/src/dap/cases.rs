//! The cases of an editor's recording: one for each request and event in it, and one for the session as a whole.

use std::sync::Arc;

use debugspec_harness::case::Case;
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::finding::Finding;
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::protocols::dap::rule;
use debugspec_harness::report::{ClientResult, ClientVerdict};

use super::session::{self, Replayed};
use crate::cases::recorded::Recorded;
use crate::playback::Playback;
use crate::verdicts;

pub fn of_recording(recorded: &Arc<Recorded>, required_clients: &[String]) -> Vec<Case> {
    let whole = "The whole session can be had with this adapter: it starts the program, stops, shows it and steps.";
    let mut cases = vec![case(recorded, "transcript", whole.into(), |cx, recorded, replayed| {
        publish(cx, recorded, replayed);
        let has_no_case = |finding: &&Finding| finding.subject.as_ref().is_none_or(|name| !recorded.has_case(name));
        replayed.findings.iter().filter(has_no_case).for_each(|finding| cx.report(finding.clone()));
        replayed.departure.as_ref().map_or(Ok(()), |(step, stop)| Err(stop.clone().at(format!("at {step}"))))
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
    let requirement = format!("{} gets through its session.", recorded.client());
    cases.push(verdicts::case(recorded, required_clients, requirement, async |cx, recorded| {
        Ok((publish(cx, recorded, &*shared_replay(cx, recorded).await?), true))
    }));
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
    let shared = Arc::clone(recorded);
    let body = async move |cx: &mut Cx| judge(cx, &shared, &*shared_replay(cx, &shared).await?);
    recorded.case(format!("{}::{name}", recorded.name), requirement, body)
}

/// The one replay of a run.
async fn shared_replay(cx: &Cx, recorded: &Recorded) -> Outcome<Arc<Replayed>> {
    let replay = async {
        let (name, recording) = (&recorded.name, &*recorded.recording()?);
        session::replay(cx, Playback::new(name, recording, None)).await.map(Arc::new)
    };
    Outcome::clone(&*cx.shared(&recorded.name, replay).await?)
}

/// Works out the verdict and adds it to the run's report.
///
/// What an editor needs has not been measured, so a breach that it may not mind gives `unknown`.
fn publish(cx: &Cx, recorded: &Recorded, replayed: &Replayed) -> ClientResult {
    // Neither editor reads the seq of what it is sent.
    let breach = replayed.findings.iter().find(|finding| finding.rule != rule::SEQ);
    // The protocol makes the event optional, so the replay goes on without it, but this release does not.
    let wants_thread = recorded.client() == "helix" && recorded.header.client.version.starts_with("25.07");
    let (verdict, step, because) = match (&replayed.departure, breach) {
        (None, _) if wants_thread && !replayed.seen.contains("thread") => {
            (ClientVerdict::Breaks, Some("scopes".into()), Some("no thread event came, so it selects no thread"))
        }
        (Some((step, stop @ Stop::Failed(_))), _) => (ClientVerdict::Breaks, Some(step.clone()), Some(stop.message())),
        (Some((step, stop)), _) => (ClientVerdict::Unknown, Some(step.clone()), Some(stop.message())),
        (None, Some(finding)) => (ClientVerdict::Unknown, None, Some(finding.failure.message.as_str())),
        (None, None) => (ClientVerdict::Compatible, None, None),
    };
    let because = because.and_then(|text| text.lines().next()).map(Into::into);
    cx.run().add_client(verdicts::result(recorded, verdict, step, because))
}
