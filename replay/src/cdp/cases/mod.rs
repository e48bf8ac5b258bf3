//! The cases of each CDP recording: one for each method and event in it, and one for the conversation as a whole.

mod features;
mod invented;
mod judge;

use std::sync::Arc;

use debugspec_harness::case::context::Cx;
use debugspec_harness::case::failure::Failure;
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::case::{Case, Source, required};
use debugspec_harness::run::vitals::ANSWERS_SOMETHING;

use super::driver::shared_replay;
use super::replayed::Replayed;
use super::verdict;
use crate::cases::recorded::Recorded;
use crate::verdicts;

pub fn all(recordings: &[Arc<Recorded>], required_clients: &[String]) -> Vec<Case> {
    let (features, recordings): (Vec<_>, Vec<_>) = recordings.iter().cloned().partition(|it| it.is_feature());
    let of_one = |recorded| of_recording(recorded).into_iter().chain([of_client(recorded, required_clients)]);
    let mut cases: Vec<Case> = recordings.iter().flat_map(of_one).chain(invented::cases()).collect();
    cases.extend(features::cases(&features, &recordings, required_clients));
    let (source, all) = (Source::Other("every client"), recordings.clone());
    let answers = async move |cx: &mut Cx| judge::answers_something(cx, &all).await;
    cases.push(
        required(ANSWERS_SOMETHING, source, "Some method is answered with a result.", answers).whatever_the_filter(),
    );
    let source = Source::Client("Puppeteer, which tolerates a missing method by the text of its error");
    let requirement = "The message of a -32601 is exactly `'Domain.method' wasn't found`.";
    cases.push(required("replay::invented::wording", source, requirement, async move |cx: &mut Cx| {
        judge::wording(cx, &recordings).await
    }));
    cases
}

fn of_client(recorded: &Arc<Recorded>, required_clients: &[String]) -> Case {
    let (client, scenario) = (recorded.client(), recorded.scenario());
    let requirement = format!("The server has all that {client} is measured to need in the scenario {scenario}.");
    verdicts::case(recorded, required_clients, requirement, async move |cx, recorded| {
        let replayed = shared_replay(cx, recorded).await?;
        verdict::publish(cx, recorded, &replayed)
    })
}

fn of_recording(recorded: &Arc<Recorded>) -> Vec<Case> {
    let whole =
        "The whole conversation can be had with this server, and the scenario's own expressions have their values.";
    let mut cases = vec![judged(recorded, "transcript", whole.into(), async |cx, recorded, replayed| {
        judge::transcript(cx, recorded, replayed)
    })];
    cases.extend(recorded.methods.iter().map(|method| {
        let requirement = format!(
            "{method} is answered once, on its session, with a result that fits the schema, or gets exactly -32601."
        );
        let name = method.clone();
        judged(recorded, method, requirement, async move |cx, _, replayed| judge::method(cx, replayed, &name).await)
            .owning(method)
    }));
    cases.extend(recorded.events.iter().map(|event| {
        let (requirement, name) =
            (format!("{event} fits the schema, and comes wherever the client waits for it."), event.clone());
        judged(recorded, event, requirement, async move |cx, recorded, replayed| {
            judge::event(cx, recorded, replayed, &name)
        })
        .owning(event)
    }));
    let others = "Events that the recording lacks and that this server sends fit the schema.";
    cases.push(judged(recorded, "other_events", others.into(), async |cx, recorded, replayed| {
        judge::other_events(cx, recorded, replayed)
    }));
    cases
}

fn judged(
    recorded: &Arc<Recorded>,
    name: &str,
    requirement: String,
    judge: impl AsyncFn(&Cx, &Recorded, &Replayed) -> Outcome + Send + Sync + 'static,
) -> Case {
    let shared = Arc::clone(recorded);
    let body = async move |cx: &mut Cx| {
        let replayed = shared_replay(cx, &shared).await?;
        judge(cx, &shared, &replayed).await.map_err(|stop| match stop {
            Stop::Failed(failure) if failure.stderr.is_empty() => {
                Failure { stderr: replayed.stderr.clone(), ..*failure }.into()
            }
            other => other,
        })
    };
    recorded.case(format!("{}::{name}", recorded.name), requirement, body)
}
