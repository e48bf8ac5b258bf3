//! Reading what a client was measured to need.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use debugspec_handshakes::needs::{Habit, Needs};
use debugspec_handshakes::{Recording, Transcript};
use debugspec_harness::Result;

/// A library begins each conversation with the same few commands.
const OPENING: usize = 3;
/// And among this many, most are its own and not its user's.
const SETUP: usize = 20;

/// None if it was not measured, or if the client broke only at times.
pub fn is_needed(needs: Option<&Needs>, habit: &Habit) -> Option<bool> {
    needs?.is_needed(habit)
}

/// What the recorded client was measured to need in a bundled scenario, which is the best guide to another
/// conversation of its. It is known by its name, or by how it begins, since many tools are built on one library.
pub fn of_bundled_client(recording: &Recording) -> Result<Option<Needs>> {
    let (transcript, mut tried) = (Transcript::new(&recording.entries), BTreeSet::new());
    let (name, mut candidates) = (&recording.header.client.name, Vec::new());
    for bundled in debugspec_handshakes::bundled() {
        let needs = if tried.contains(bundled.client) { None } else { bundled.needs()? };
        let Some(needs) = needs else { continue };
        tried.insert(bundled.client);
        if bundled.client == name || begins_like(&transcript, &Transcript::new(&bundled.load()?.entries)) {
            candidates.push(needs);
        }
    }
    // A tool and the library that it is built on begin alike, and the library is the better measured.
    let best = candidates.into_iter().max_by_key(|needs| (needs.client == *name, needs.habits().count()));
    best.map(with_methods_of_features).transpose()
}

/// Adds the methods that the scenario does not send, and that some feature of its client needs.
fn with_methods_of_features(mut needs: Needs) -> Result<Needs> {
    for feature in debugspec_handshakes::bundled_features() {
        let of_feature = if feature.client == needs.client { feature.needs()? } else { None };
        for need in of_feature.into_iter().flat_map(|it| it.needs) {
            if matches!(need.habit, Habit::Method { .. }) && needs.is_needed(&need.habit).is_none() {
                needs.needs.push(need);
            }
        }
    }
    Ok(needs)
}

/// Whether the bundled clients that get a field of the schema, such as `Page.Frame.mimeType`, all do without it.
pub fn is_unread_by_all(field: &str) -> bool {
    static IS_READ: LazyLock<HashMap<String, bool>> = LazyLock::new(|| {
        let mut is_read = HashMap::new();
        for needs in debugspec_handshakes::bundled().filter_map(|bundled| bundled.needs().ok()?) {
            let needed =
                needs.needs.into_iter().map(|need| need.habit).chain(needs.unsettled).map(|habit| (habit, true));
            for (habit, is_needed) in needed.chain(needs.survives.into_iter().map(|habit| (habit, false))) {
                if let Habit::Field { declared, .. } = habit {
                    *is_read.entry(declared).or_default() |= is_needed;
                }
            }
        }
        is_read
    });
    IS_READ.get(field) == Some(&false)
}

/// Whether some bundled client was measured to break without a field of the schema.
pub fn is_field_needed(field: &str) -> bool {
    NEEDED_BY_ANY.iter().any(|habit| matches!(habit, Habit::Field { declared, .. } if declared == field))
}

/// The same for an event.
pub fn is_event_needed(name: &str) -> bool {
    NEEDED_BY_ANY.iter().any(|habit| matches!(habit, Habit::Event { event, .. } if event == name))
}

static NEEDED_BY_ANY: LazyLock<BTreeSet<Habit>> = LazyLock::new(|| {
    let all = debugspec_handshakes::bundled().filter_map(|bundled| bundled.needs().ok()?);
    all.flat_map(|needs| needs.needs).map(|need| need.habit).collect()
});

fn begins_like(conversation: &Transcript, known: &Transcript) -> bool {
    let opening = |transcript: &Transcript| -> Vec<(String, BTreeSet<String>)> {
        let keys = |body: &serde_json::Value| body.as_object().into_iter().flat_map(|it| it.keys().cloned()).collect();
        transcript.commands.iter().take(OPENING).map(|command| (command.name.into(), keys(command.body))).collect()
    };
    let sent: BTreeSet<_> = conversation.commands.iter().map(|command| command.name).collect();
    let setup: BTreeSet<_> = known.commands.iter().take(SETUP).map(|command| command.name).collect();
    opening(conversation) == opening(known) && 5 * setup.intersection(&sent).count() >= 4 * setup.len()
}

pub fn what_went_wrong(habit: &Habit) -> String {
    match habit {
        Habit::Method { method } => format!("{method} answered -32601"),
        Habit::MethodOnPages { method } => format!("{method} answered -32601 on a page"),
        Habit::EventBeforeEvent { event, later } => format!("{event} came after {later}"),
        Habit::Wording { method } => format!("{method} was refused in other words than the usual ones"),
        Habit::Id { message, path } => format!("{path} of {message} is not the id that other messages have"),
        Habit::Event { .. } | Habit::Reply { .. } | Habit::ReplyOnPages { .. } => format!("{habit} never came"),
        Habit::Field { .. } => format!("{habit} is missing or empty"),
        Habit::EventBeforeReply { event, method } => format!("{event} came after the reply to {method}"),
        Habit::ReplyBeforeEvent { event, method } => format!("{event} came before the reply to {method}"),
        Habit::Value { message, path } => format!("{path} of {message} is empty"),
        Habit::Effect { method } => format!("{method} had no effect"),
        Habit::FirstPage => "the server has no page open at the start".into(),
        Habit::SingleReply => "a command got a second reply".into(),
        Habit::SessionInReply => "a reply lacks its sessionId".into(),
        Habit::Rule { rule } => format!("a message breaks the rule `{rule}`"),
    }
}
