//! A recording that shows one bug is one case.

use std::sync::Arc;

use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::case::{Case, Source, required};

use super::conversation::findings;
use super::finding::{Finding, FindingKind};
use crate::cases::recorded::Recorded;
use crate::playback::Playback;

pub fn of(recorded: Arc<Recorded>) -> Case {
    let message = recorded.header.finding.as_ref().map_or("", |finding| &finding.message);
    let requirement = format!("This does not happen again: {message}.");
    let (name, source) = (format!("{}::transcript", recorded.name), Source::Recording(recorded.describe()));
    required(name, source, requirement, async move |cx: &mut Cx| judge(cx, &recorded).await)
}

/// What else the monitor finds is left to the cases that are about it.
async fn judge(cx: &Cx, recorded: &Recorded) -> Outcome {
    let (recording, needs) = (recorded.recording()?, recorded.needs()?);
    let about = recorded.header.finding.as_ref().and_then(|finding| finding.about.as_ref());
    let is_it = |finding: &&Finding| finding.about.as_ref() == about;
    let found = findings(cx, Playback::new(&recorded.name, &recording, needs)).await?;
    match found.iter().find(is_it).or(found.iter().find(|it| it.kind != FindingKind::Breach && !it.is_harmless)) {
        Some(other)
            if other.kind == FindingKind::HeldBack || (other.kind == FindingKind::MissingMethod && !is_it(&other)) =>
        {
            Err(Stop::unsupported(other.headline()))
        }
        Some(finding) => Err(finding.failure.clone().into()),
        None => Ok(()),
    }
}
