//! Telling a known failure that is meant for another run from one that is mistyped.
//!
//! One list may serve `check`, `smoke` and `explore`, both protocols, and runs with different recordings.

use std::cell::LazyCell;
use std::collections::HashSet;

use debugspec_harness::Protocol;
use debugspec_harness::case::Case;
use debugspec_harness::run::known::KnownFailures;
use wildmatch::WildMatch;

use crate::catalogue;

/// How alike two names must be, from 0 to 1, for one to be taken as a slip for the other.
const ALIKE: f32 = 0.8;

/// Marks the entries that match none of `cases`, but could match a case of another run.
pub fn set_aside(known: &mut KnownFailures, cases: &[Case]) {
    let all = LazyCell::new(|| {
        let built_in = Protocol::ALL.map(|it| catalogue::cases(it, &[], &[]).unwrap_or_default());
        built_in.iter().flatten().chain(&smoke_cases()).chain(cases).map(|case| case.name.clone()).collect::<Vec<_>>()
    });
    known.set_aside(cases, |pattern| {
        let glob = WildMatch::new(pattern);
        all.iter().any(|name| glob.matches(name))
            || (cfg!(not(feature = "smoke")) && pattern.starts_with("smoke::"))
            || pattern.starts_with(debugspec_replay::explore::PREFIX)
            || fits_another_recording(pattern, &all)
    });
}

/// Those of `debugspec smoke`, for their names.
pub fn smoke_cases() -> Vec<Case> {
    #[cfg(feature = "smoke")]
    if let Ok(smoke) = debugspec_smoke::Smoke::new(".".as_ref()) {
        return smoke.cases();
    }
    Vec::new()
}

/// A user's `x.jsonl` has the cases `replay::x::NAME` and `client::x`, or only `replay::x` if it is of one bug.
fn fits_another_recording(pattern: &str, names: &[String]) -> bool {
    let (mut at_hand, mut clients) = (HashSet::new(), HashSet::new());
    for name in names {
        match name.split("::").collect::<Vec<_>>()[..] {
            ["replay", recording] | ["replay", recording, _] => at_hand.insert(recording),
            ["replay", client, _, _] => clients.insert(client),
            _ => false,
        };
    }
    let is_slip = |name: &str| {
        let is_alike = |client: &&str| similar::TextDiff::from_chars(name, *client).ratio() >= ALIKE;
        !clients.iter().any(|client| name.contains(client)) && clients.iter().any(is_alike)
    };
    let is_another = |recording: &str| !at_hand.contains(recording) && !is_slip(recording);
    match pattern.split("::").collect::<Vec<_>>()[..] {
        ["replay" | "client", recording] => is_another(recording) && !clients.contains(recording),
        ["*", name] | ["replay", "*", name] => is_case_of_a_replay(name),
        // A recording may also have methods that are a server's own.
        ["replay", recording, name] => is_another(recording) && (name.contains('.') || is_case_of_a_replay(name)),
        _ => false,
    }
}

fn is_case_of_a_replay(pattern: &str) -> bool {
    let glob = WildMatch::new(pattern);
    let is_in = |protocol: Protocol| {
        let model = protocol.model();
        model.commands.keys().chain(model.events.keys()).any(|name| glob.matches(name))
    };
    glob.matches("transcript") || glob.matches("other_events") || Protocol::ALL.into_iter().any(is_in)
}
