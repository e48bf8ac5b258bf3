//! Naming the cause of each confirmed difference, so that one bug is one finding.

use std::collections::{BTreeMap, BTreeSet};

use debugspec_handshakes::{Content, Entry, Header, Recording, Software};
use debugspec_harness::case::failure::Failure;
use debugspec_harness::run::Environment;
use debugspec_harness::wire::traffic::{Side, Traffic};
use debugspec_harness::{json, secrets};

use super::dialogue::Dialogue;
use super::difference::{Difference, Sort};
use super::explorer::Explorer;
use super::inquiry::Evidence;

/// What the name of each case of an exploration starts with.
pub const PREFIX: &str = "explore::";

/// One thing to mend.
pub struct Finding {
    /// Such as `explore::refused::DOM.focus`. It does not depend on the seed.
    pub name: String,
    /// Its message ends with the steps.
    pub failure: Failure,
    /// It fails on the server, and passes on the reference.
    pub recording: Recording,
}

/// All that has been confirmed so far.
#[derive(Default)]
pub struct Casebook {
    pub confirmed: Vec<Evidence>,
    /// The events that the server has sent at any time.
    pub heard: BTreeSet<String>,
}

impl Casebook {
    /// The command that is to blame for a difference which only shows what it failed to do.
    ///
    /// An event that the server never sends is a fault of its own, unless it sends next to none of that family.
    pub fn culprit(&self, explorer: &dyn Explorer, evidence: &Evidence) -> Option<String> {
        let Evidence { difference, suspect, trial } = evidence;
        let mut methods = trial.live.steps().iter().map(|turn| &turn.method);
        if let Some(enabler) = methods.rfind(|method| self.enables_nothing(explorer, method)) {
            return Some(enabler.clone());
        }
        let is_never_sent = difference.sort == Sort::MissingEvent && !self.heard.contains(&difference.subject);
        suspect.clone().filter(|_| !is_never_sent)
    }

    /// One for each cause, with the shortest of its conversations. `source` is the server that gave the scripts.
    pub fn findings(&self, explorer: &dyn Explorer, source: &Environment) -> Vec<Finding> {
        let mut causes = BTreeMap::<_, (Difference, &Evidence)>::new();
        for evidence in &self.confirmed {
            let cause = match self.culprit(explorer, evidence) {
                Some(culprit) => blaming(&culprit, &evidence.difference),
                None => evidence.difference.clone(),
            };
            if causes.get(&cause.name()).is_none_or(|(shortest, _)| cause.turn < shortest.turn) {
                causes.insert(cause.name(), (cause, evidence));
            }
        }
        causes.into_values().map(|(cause, evidence)| finding(explorer, source, cause, evidence)).collect()
    }

    fn enables_nothing(&self, explorer: &dyn Explorer, method: &str) -> bool {
        let is_its = |event: &&String| explorer.enabler(event).as_deref() == Some(method);
        let differences = self.confirmed.iter().map(|evidence| &evidence.difference);
        let missing = differences.filter(|it| it.sort == Sort::MissingEvent).map(|it| &it.subject);
        // A few events of a family come whether it is enabled or not.
        let missing: BTreeSet<_> = missing.filter(is_its).collect();
        missing.len() > 1 + 2 * self.heard.iter().filter(is_its).count()
    }
}

fn blaming(culprit: &str, sign: &Difference) -> Difference {
    let words = format!("{culprit} had no effect: {}", sign.failure.message);
    sign.failure
        .diff
        .iter()
        .cloned()
        .fold(Difference::new(Sort::Effect, culprit, sign.turn, words), Difference::with_diff)
}

fn finding(explorer: &dyn Explorer, source: &Environment, cause: Difference, evidence: &Evidence) -> Finding {
    let Evidence { trial, difference, .. } = evidence;
    let until = |dialogue: &Dialogue| dialogue.part(&(0..dialogue.turns.len().min(difference.turn + 1)).collect());
    let (script, live, name) = (until(trial.script()), until(&trial.live), format!("{PREFIX}{}", cause.name()));
    let (fixtures, entries) = explorer.write(&script);
    let client = Software { name: "debugspec".into(), version: env!("CARGO_PKG_VERSION").into() };
    let server = Software::from_product(source.description().and_then(|it| it.product.as_deref()));
    let finding = debugspec_handshakes::Finding {
        about: cause.failure.cause.subject.clone(),
        message: cause.failure.cause.summary.clone(),
        difference: Some(difference.name()),
    };
    let (protocol, finding) = (source.settings.target.protocol, Some(finding));
    let header = Header { protocol, finding, ..Header::new(client, Some("explore".into()), server, fixtures) };
    let mut recording = Recording { header, entries, cut_line: None };
    // What a server says that debugspec started is all of the conversation's own making.
    if !source.settings.target.is_launched() {
        recording.redact();
    }
    let steps = (1..).zip(script.steps()).map(|(number, turn)| format!("\n  {number}. {}", turn.describe()));
    let message = match steps.collect::<String>() {
        steps if steps.is_empty() => format!("{}\nin the opening of a conversation", cause.failure.message),
        steps => format!("{}\nsteps:{}", cause.failure.message, secrets::redact(&steps)),
    };
    let stderr = if cause.sort == Sort::Died { trial.live.stderr.clone() } else { Vec::new() };
    Finding { name, failure: Failure { message, stderr, ..with_traffic(explorer, &live, cause.failure) }, recording }
}

/// The last turn of the dialogue, without what was sent only to look at the page.
pub fn with_traffic(explorer: &dyn Explorer, live: &Dialogue, failure: Failure) -> Failure {
    let last = live.part(&live.turns.len().checked_sub(1).into_iter().collect());
    let traffic = Traffic::default();
    for Entry { content, .. } in explorer.write(&last).1 {
        match content {
            Content::Send { mut message, .. } => {
                message.as_object_mut().map(|message| message.shift_remove(debugspec_handshakes::SEEN));
                traffic.push(1, Side::Client, &json::render(&message));
            }
            Content::Receive { message, .. } => traffic.push(1, Side::Server, &json::render(&message)),
            _ => {}
        }
    }
    Failure { traffic: traffic.tail(), ..failure }
}
