//! A recording that shows one bug is one case.

use std::sync::Arc;

use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::case::{Case, Source, required};

use super::departure::{self, Departure, Sort};
use super::needs_of;
use crate::cases::Recorded;
use crate::driver::Script;

/// The cases of those recordings that name a finding, and the other recordings.
pub fn cases(recordings: Vec<Arc<Recorded>>) -> (Vec<Case>, Vec<Arc<Recorded>>) {
    let (reproducers, others): (Vec<_>, _) = recordings.into_iter().partition(|it| it.header.finding.is_some());
    (reproducers.into_iter().map(case).collect(), others)
}

fn case(recorded: Arc<Recorded>) -> Case {
    let message = recorded.header.finding.as_ref().map_or("", |finding| &finding.message);
    let requirement = format!("This does not happen again: {message}.");
    let (name, source) = (format!("{}::transcript", recorded.name), Source::Recording(recorded.describe()));
    required(name, source, requirement, async move |cx: &mut Cx| judge(cx, &recorded).await)
}

/// What else the monitor finds is left to the cases that are about it.
async fn judge(cx: &Cx, recorded: &Recorded) -> Outcome {
    let (recording, needs) = (recorded.recording()?, needs_of(&recorded.header)?);
    let script = Script { name: &recorded.name, recording: &recording, needs: needs.as_deref(), failed_before: None };
    let about = recorded.header.finding.as_ref().and_then(|finding| finding.about.as_ref());
    let is_it = |departure: &&Departure| departure.about.as_ref() == about;
    let found = departure::find(cx, script).await?;
    match found.iter().find(is_it).or(found.iter().find(|it| it.sort != Sort::Breach && !it.is_harmless)) {
        Some(other) if other.sort == Sort::HeldBack || (other.sort == Sort::Lack && !is_it(&other)) => {
            Err(Stop::unsupported(other.headline()))
        }
        Some(departure) => Err(departure.failure.clone().into()),
        None => Ok(()),
    }
}
