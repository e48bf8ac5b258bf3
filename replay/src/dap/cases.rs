//! The cases of an editor's recording: its verdict, and unless it is a feature, one for the session as a whole and
//! one for each request and event in it.

use std::sync::Arc;

use debugspec_harness::case::Case;
use debugspec_harness::case::breach::Breach;
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::{Outcome, Stop};

use super::replayed::{Replayed, replay};
use super::verdict::publish;
use crate::cases::recorded::Recorded;
use crate::playback::Playback;
use crate::verdicts;

pub fn of_recording(recorded: &Arc<Recorded>, required_clients: &[String]) -> Vec<Case> {
    let requirement = format!("{} gets through its session.", recorded.client());
    let verdict = verdicts::case(recorded, required_clients, requirement, async |cx, recorded| {
        Ok(publish(cx, recorded, &*shared_replay(cx, recorded).await?))
    });
    if recorded.is_feature() {
        return vec![verdict];
    }
    let whole = "The whole session can be had with this adapter: it starts the program, stops, shows it and steps.";
    let mut cases = vec![case(recorded, "transcript", whole.into(), |cx, recorded, replayed| {
        publish(cx, recorded, replayed);
        let has_no_case = |finding: &&Breach| finding.subject.as_ref().is_none_or(|name| !recorded.has_case(name));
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
    cases.push(verdict);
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
    let played = async {
        let (name, recording) = (&recorded.name, &*recorded.recording()?);
        replay(cx, Playback::new(name, recording, recorded.needs()?)).await.map(Arc::new)
    };
    Outcome::clone(&*cx.shared(&recorded.name, played).await?)
}
