//! The changes between two revisions, for the terminal. What matters most comes last, next to the prompt.

use debugspec_harness::schema::{Action, Change};
use debugspec_recorder::show::one_line;

use super::impact::{Counts, Impact, Touching};

/// A type such as `Runtime.RemoteObject` is in dozens of messages. The JSON has them all.
const MAX_MESSAGES: usize = 4;

pub fn impact(impact: &Impact) -> String {
    let mut lines = vec![format!("old: {}", impact.old), format!("new: {}", impact.new), String::new()];
    let rank = |touching: &Touching| usize::from(touching.breaking) + usize::from(touching.breaks_manifest());
    let sections = [0, 1, 2].map(|wanted| impact.changes.iter().filter(|it| rank(it) == wanted).collect::<Vec<_>>());
    let headings = ["Not breaking", "Breaking for a server", "Breaking for this manifest"];
    for (heading, changes) in headings.into_iter().zip(&sections).filter(|(_, changes)| !changes.is_empty()) {
        lines.push(heading.into());
        lines.extend(changes.iter().copied().flat_map(describe));
        lines.push(String::new());
    }
    if impact.changes.is_empty() {
        lines.push("No difference.".into());
    } else {
        lines.extend(impact.counts.iter().map(|(sort, Counts { added, removed, changed })| {
            format!("{sort:<8} {added:>4} added {removed:>4} removed {changed:>4} changed")
        }));
        let [_, others, own] = sections.map(|changes| changes.len());
        let manifest = if impact.has_manifest { format!(", {own} of them for the manifest") } else { String::new() };
        lines.push(format!("changes: {}; breaking: {}{manifest}", impact.changes.len(), others + own));
    }
    lines.iter().map(|line| one_line(line) + "\n").collect()
}

fn describe(Touching { change, manifest, recordings, .. }: &Touching) -> Vec<String> {
    let Change { item, name, field, action, detail, sent_in, received_in, breaks } = change;
    let sign = match action {
        Action::Added => '+',
        Action::Removed => '-',
        Action::Changed => '~',
    };
    let (item, field) = (format!("{item:?}").to_lowercase(), field.as_ref().map(|field| format!(": {field}")));
    let mut lines = vec![format!("  {sign} {item} {name}{} {detail}", field.unwrap_or_default())];
    let mut list = |label: &str, mut names: Vec<String>, most: usize| {
        let more =
            if names.len() > most { format!(" and {} more", names.split_off(most).len()) } else { String::new() };
        lines.extend((!names.is_empty()).then(|| format!("      {label}: {}{more}", names.join(", "))));
    };
    let broken = |names: &std::collections::BTreeSet<String>| names.intersection(breaks).cloned().collect();
    list("sent in", broken(sent_in), MAX_MESSAGES);
    list("received in", broken(received_in), MAX_MESSAGES);
    // Where some entries break, the others would only hide them.
    let has_broken = manifest.iter().any(|claim| claim.breaking);
    let claims = manifest.iter().filter(|claim| claim.breaking == has_broken);
    let most = if has_broken { usize::MAX } else { MAX_MESSAGES };
    list("manifest", claims.map(|claim| format!("[{}] {}", claim.table, claim.entry)).collect(), most);
    list("recordings", recordings.clone(), usize::MAX);
    lines
}
