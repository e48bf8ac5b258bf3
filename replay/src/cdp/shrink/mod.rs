//! What the shrinker has to know of a CDP conversation.

pub mod edits;
mod outline;

use std::collections::HashSet;

use debugspec_handshakes::{Message, Recording, Transcript};
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::failure::CauseKind;
use debugspec_harness::protocols::cdp::methods;

use super::compile::compile;
use super::events::Role;
use super::plan::{Plan, Planned};
use super::safety::Bounds;
use super::stand_in;
use crate::playback::Playback;
use crate::repro::finding::{Finding, FindingKind};
use crate::shrink::outline::Study;

pub fn study(cx: &Cx, playback: Playback, finding: &Finding) -> Study {
    let Recording { header, entries, .. } = playback.recording;
    let (origin, launched) =
        (header.fixtures.origin.clone().unwrap_or_default(), cx.run().settings.target.is_launched());
    let plan = compile(entries, playback, &cx.run().model(), &Bounds { origin, launched, ..Bounds::default() });
    let log = Transcript::new(entries);
    let culprit = log.at(finding.entry);
    let effects = culprit.filter(|culprit| is_about_effects(&plan, culprit, finding)).map(|culprit| {
        let has_effect = |it: &&Message| {
            it.session == culprit.session && !it.name.ends_with(".enable") && stand_in::has_effect(it.body)
        };
        log.commands.iter().filter(has_effect).map(|command| command.entry).collect()
    });
    let halts = plan.events.iter().filter(|event| event.rule.role == Role::Halt);
    let used: HashSet<_> = used_variables(&plan).collect();
    let is_read = |planned: &&Planned| {
        let is_judged =
            planned.value.is_some() || planned.substance.is_some() || !planned.boxes.is_empty() || planned.may_throw;
        is_judged || planned.binds.iter().any(|(_, variable)| used.contains(variable))
    };
    let read: HashSet<_> = plan.commands.iter().filter(is_read).map(|planned| planned.entry).collect();
    let unread = log.commands.iter().filter(|it| !read.contains(&it.entry) && stand_in::has_effect(it.body));
    Study {
        outline: outline::of(&log, &plan, finding.entry),
        blames_script: culprit.is_some_and(|culprit| methods::runs_script(culprit.name)),
        effects,
        halting: halts.flat_map(|event| &event.causes).map(|cause| plan.commands[*cause].entry).collect(),
        unread: unread.map(|command| command.entry).collect(),
    }
}

/// A value that is wrong, or a wait for what a script or a click sets off, is no less so once its cause is gone.
fn is_about_effects(plan: &Plan, culprit: &Message, finding: &Finding) -> bool {
    let acts = |method: &str| methods::runs_script(method) || methods::is_input(method);
    match (plan.events.iter().find(|expected| expected.entry == culprit.entry), finding.failure.cause.kind) {
        _ if finding.kind != FindingKind::Departure => false,
        (Some(event), _) => event.causes.iter().any(|cause| acts(&plan.commands[*cause].method)),
        (None, CauseKind::WrongValue) => methods::runs_script(culprit.name),
        (None, kind) => culprit.body["awaitPromise"] == true && kind == CauseKind::NoReply,
    }
}

fn used_variables(plan: &Plan) -> impl Iterator<Item = usize> {
    let by_commands = plan.commands.iter().flat_map(|it| it.uses.iter().map(|(_, used)| *used).chain(it.session.1));
    let by_events = plan.events.iter().flat_map(|it| it.same_ids.iter().map(|(_, used)| *used).chain(it.session.1));
    by_commands.chain(by_events).chain(plan.connections.iter().filter_map(|connection| connection.target))
}
