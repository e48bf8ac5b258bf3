//! What to fix first: the causes that break features, by how many features each one alone unblocks.

use std::cmp::Reverse;

use serde::Serialize;

use super::clients::{Blocker, ClientResult, Standing};
use super::grouping::group;

const NAMED_FEATURES: usize = 6;

#[derive(Serialize)]
pub(super) struct Priority {
    pub cause: String,
    /// The features that nothing else is known to break.
    unblocks: Vec<String>,
    /// Those that it breaks together with other causes.
    shares: Vec<String>,
    /// Those two lists in words.
    pub gain: String,
}

pub(super) fn priorities<'a>(clients: impl IntoIterator<Item = &'a ClientResult>) -> Vec<Priority> {
    let broken = clients.into_iter().filter(|client| client.standing() == Standing::Breaks);
    let blocked = broken.flat_map(|client| {
        let blockers = client.all_blockers();
        let is_alone = blockers.len() == 1;
        blockers.into_iter().map(move |blocker| (blocker, client.feature(), is_alone))
    });
    let priority = |same: Vec<(Blocker, String, bool)>| {
        let features = |alone: bool| same.iter().filter(|it| it.2 == alone).map(|it| it.1.clone()).collect::<Vec<_>>();
        let (unblocks, shares) = (features(true), features(false));
        let parts = [("unblocks", &unblocks), ("with other causes, breaks", &shares)];
        let parts = parts
            .iter()
            .filter(|(_, names)| !names.is_empty())
            .map(|(verb, names)| format!("{verb} {}", some_of(names)));
        Priority { cause: same[0].0.summary.clone(), gain: parts.collect::<Vec<_>>().join("; "), unblocks, shares }
    };
    let mut found: Vec<_> = group(blocked, |(blocker, ..)| blocker.key()).into_iter().map(priority).collect();
    found.sort_by_key(|priority| Reverse((priority.unblocks.len(), priority.shares.len())));
    found
}

fn some_of(names: &[String]) -> String {
    let more = (names.len() > NAMED_FEATURES).then(|| format!(" and {} more", names.len() - NAMED_FEATURES));
    names[..names.len().min(NAMED_FEATURES)].join(", ") + &more.unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_cause_that_alone_unblocks_a_feature_comes_before_one_that_only_has_a_share_in_many() {
        let client = |scenario: &str, subjects: &[&str], inapplicable: bool| -> ClientResult {
            let blockers: Vec<_> =
                subjects.iter().map(|it| json!({"subject": it, "summary": format!("no {it}")})).collect();
            let result = json!({"client": "c", "version": "1", "scenario": scenario, "verdict": "breaks", "step": null,
                "because": "why", "blockers": blockers, "inapplicable": inapplicable});
            serde_json::from_value(result).unwrap()
        };
        let clients = [
            client("a", &["A", "B"], false),
            client("b", &["A", "C"], false),
            client("c", &["C"], false),
            client("d", &["D"], true),
        ];
        let found: Vec<_> = priorities(&clients).into_iter().map(|it| format!("{}: {}", it.cause, it.gain)).collect();
        let wanted = [
            "no C: unblocks c::c; with other causes, breaks c::b",
            "no A: with other causes, breaks c::a, c::b",
            "no B: with other causes, breaks c::a",
        ];
        assert_eq!(found, wanted);
    }
}
