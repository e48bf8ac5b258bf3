//! The cases of each CDP recording: one for each method and event in it, and one for the conversation as a whole.

mod recorded;

use std::path::PathBuf;
use std::sync::Arc;

use debugspec_harness::case::context::Cx;
use debugspec_harness::case::failure::Failure;
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::case::{Case, Source, required};
use debugspec_harness::{Protocol, Result};

pub use recorded::{Recorded, recordings};

use crate::replayed::Replayed;
use crate::{ANSWERS_SOMETHING, clients, driver, invented, judge, repro, verdict};

/// The cases of the bundled recordings and of the user's own. The verdict of a required client can fail.
pub fn cases(files: &[PathBuf], required_clients: &[String]) -> Result<Vec<Case>> {
    let (reproducers, recordings) = repro::cases(recordings(Protocol::Cdp, files)?);
    verdict::check_names(&recordings, required_clients)?;
    let of_one = |recorded| Recorded::cases(recorded).into_iter().chain([clients::case(recorded, required_clients)]);
    let mut cases: Vec<Case> = recordings.iter().flat_map(of_one).chain(reproducers).chain(invented::cases()).collect();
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
    Ok(cases)
}

impl Recorded {
    /// The one replay of a run.
    pub async fn replayed(&self, cx: &Cx) -> Outcome<Arc<Replayed>> {
        let replay = async { driver::replay(cx, &self.name, &*self.recording()?, self.needs()?).await.map(Arc::new) };
        Outcome::clone(&*cx.shared(&self.name, replay).await?)
    }

    fn cases(self: &Arc<Self>) -> Vec<Case> {
        let whole =
            "The whole conversation can be had with this server, and the scenario's own expressions have their values.";
        let mut cases = vec![self.judged("transcript", whole.into(), async |cx, recorded, replayed| {
            judge::transcript(cx, recorded, replayed)
        })];
        cases.extend(self.methods.iter().map(|method| {
            let requirement = format!(
                "{method} is answered once, on its session, with a result that fits the schema, or gets exactly -32601."
            );
            let name = method.clone();
            self.judged(method, requirement, async move |cx, _, replayed| judge::method(cx, replayed, &name).await)
                .owning(method)
        }));
        cases.extend(self.events.iter().map(|event| {
            let (requirement, name) =
                (format!("{event} fits the schema, and comes wherever the client waits for it."), event.clone());
            self.judged(event, requirement, async move |cx, recorded, replayed| {
                judge::event(cx, recorded, replayed, &name)
            })
            .owning(event)
        }));
        let others = "Events that the recording lacks and that this server sends fit the schema.";
        cases.push(self.judged("other_events", others.into(), async |cx, recorded, replayed| {
            judge::other_events(cx, recorded, replayed)
        }));
        cases
    }

    fn judged(
        self: &Arc<Self>,
        name: &str,
        requirement: String,
        judge: impl AsyncFn(&Cx, &Self, &Replayed) -> Outcome + Send + Sync + 'static,
    ) -> Case {
        let recorded = Arc::clone(self);
        let body = async move |cx: &mut Cx| {
            let replayed = recorded.replayed(cx).await?;
            judge(cx, &recorded, &replayed).await.map_err(|stop| match stop {
                Stop::Failed(failure) if failure.stderr.is_empty() => {
                    Failure { stderr: replayed.stderr.clone(), ..*failure }.into()
                }
                other => other,
            })
        };
        self.case(format!("{}::{name}", self.name), requirement, body)
    }
}
