//! Whether a real editor will get through a scenario: what its replay ran into, weighed by what it is measured to need.

use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::Stop;
use debugspec_harness::report::{Blocker, ClientResult, ClientVerdict};

use super::replayed::{Obstacle, Replayed};
use crate::cases::recorded::Recorded;
use crate::verdicts;

/// Works out the verdict and adds it to the run's report.
pub fn publish(cx: &Cx, recorded: &Recorded, replayed: &Replayed) -> ClientResult {
    let departure = replayed.departure.as_ref().map(|(step, stop)| match stop {
        Stop::Failed(failure) => Obstacle { step: Some(step.clone()), failure: (**failure).clone(), is_sure: true },
        other => Obstacle::doubtful(other.message()),
    });
    // A breach comes first, as it is likely to be why the session could not go on.
    let all: Vec<_> = replayed.obstacles.iter().chain(&departure).collect();
    let first = all.iter().min_by_key(|obstacle| !obstacle.is_sure);
    let verdict = match first {
        None => ClientVerdict::Compatible,
        Some(obstacle) if obstacle.is_sure => ClientVerdict::Breaks,
        Some(_) => ClientVerdict::Unknown,
    };
    let because = first.and_then(|obstacle| obstacle.failure.message.lines().next()).map(Into::into);
    let mut blockers: Vec<_> = all.iter().filter(|obstacle| obstacle.is_sure).map(|it| blocker(it)).collect();
    blockers.dedup_by(|one, other| one.key() == other.key());
    cx.run().add_client(ClientResult {
        blockers,
        case: first.filter(|_| !recorded.is_feature()).map(|_| format!("{}::transcript", recorded.name)),
        traffic: first.map(|obstacle| obstacle.failure.traffic.clone()).unwrap_or_default(),
        inapplicable: matches!(&replayed.departure, Some((_, Stop::Unsupported(lack))) if lack.is_servers_word),
        ..verdicts::result(recorded, verdict, first.and_then(|obstacle| obstacle.step.clone()), because)
    })
}

fn blocker(Obstacle { failure, .. }: &Obstacle) -> Blocker {
    Blocker::from(&failure.cause)
}
