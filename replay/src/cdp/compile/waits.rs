//! The waits of a client that no event marks: it polls, it sleeps, or it is lucky.

use std::collections::HashMap;
use std::time::Duration;

use debugspec_harness::json;
use debugspec_harness::protocols::cdp::methods;
use serde_json::{Value, json};

use super::history::{Page, PageState, Race};
use super::{Compiler, MOST_IN_FLIGHT, State};
use crate::cdp::events::{ATTACHED, Role};
use crate::cdp::plan::{Expected, Planned, Session};
use crate::cdp::{ids, values};

/// A shorter silence is the client's own slowness.
const SHORTEST_SLEEP_MILLIS: u64 = 50;

impl Compiler<'_> {
    /// `url` is where the recording shows that the page ended up, or else where it was sent.
    pub(super) fn note_loading(&mut self, page: Page, url: &str, is_final: bool) {
        let state = self.state.pages.entry(page).or_default();
        if (self.bounds.is_fixture(url) || url.starts_with("data:")) && (!is_final || state.url != url) {
            let is_there = if is_final { format!("=== {}", json::to_string(&url)) } else { "!== 'about:blank'".into() };
            *state = PageState { url: url.into(), loaded_when: Some(format!("location.href {is_there}")) };
        }
    }

    pub(super) fn hears_loads(&self, session: Session) -> bool {
        self.first_command(session, "Page.enable").is_some()
    }

    /// Where no event will say that a page has loaded, the replay asks it, before the client's first work there.
    pub(super) fn await_page(&mut self, page: Page, session: Session, method: &str) {
        let works = methods::runs_script(method) || methods::reads_page(method) || methods::is_input(method);
        // Such a page may not answer until the client lets it go on.
        let can_be_held =
            ["Fetch.enable", "Debugger.enable"].iter().any(|it| self.first_command(session, it).is_some())
                || self.state.histories.get(&session).is_some_and(|history| history.is_waiting);
        let loading = self.state.pages.get_mut(&page).filter(|_| works).and_then(|page| page.loaded_when.take());
        if let Some(is_there) = loading.filter(|_| !can_be_held) {
            let params = json!({"expression": format!("document.readyState === 'complete' && {is_there}"), "returnByValue": true});
            if let Some(probe) = self.add_command(session, "Runtime.evaluate", params, json!({})) {
                (probe.value, probe.patience, probe.may_fail) = (Some(true.into()), Duration::MAX, true);
            }
        }
    }

    pub(super) fn note_load(&mut self, page: Page) {
        self.state.pages.remove(&page);
    }

    /// `silence` is how long the client said nothing before this command.
    pub(super) fn add_patience(&mut self, index: usize, result: &Value, silence: u64) {
        let commands = &mut self.state.plan.commands;
        let history = self.state.histories.entry(commands[index].session).or_default();
        let (method, mut polls) = (commands[index].method.clone(), std::mem::take(&mut history.polls));
        history
            .idle_millis
            .iter_mut()
            .for_each(|idle| *idle += if silence < SHORTEST_SLEEP_MILLIS { 0 } else { silence });
        if methods::is_input(&method) || methods::navigates(&method) {
            history.idle_millis = Some(0);
        }
        if !methods::runs_script(&method) && !methods::reads_page(&method) {
            return;
        }
        let is_the_same =
            |other: &usize| commands[*other].method == method && commands[*other].params == commands[index].params;
        if !polls.last().is_some_and(is_the_same) {
            polls.clear();
        }
        if values::is_not_yet(result) {
            polls.push(index);
            history.polls = polls;
        } else if polls.is_empty() {
            // The replay does not sleep as the client did, but gives the effect as much time if it needs it.
            commands[index].patience = Duration::from_millis(history.idle_millis.unwrap_or_default().saturating_mul(2));
            history.idle_millis.get_or_insert(0);
        } else {
            polls.into_iter().for_each(|poll| (commands[poll].value, commands[poll].may_throw) = (None, true));
            let value = Some(&result["result"]["value"]).filter(|value| **value == true || **value == "complete");
            let last = &mut commands[index];
            (last.patience, last.value) = (Duration::MAX, last.value.take().or(value.cloned()));
        }
    }

    /// Notes the commands since `cause` that could as well have waited for this load.
    pub(super) fn note_races(&mut self, load: usize) {
        let plan = &self.state.plan;
        let (expected, end) = (&plan.events[load], plan.commands.len());
        let lets_it_load =
            |it: &Planned| methods::releases(&it.method) || it.method == "Runtime.runIfWaitingForDebugger";
        let holds_it_up = plan
            .events
            .iter()
            .rev()
            .take(MOST_IN_FLIGHT)
            .find(|it| it.rule.role == Role::Halt || it.rule.method == ATTACHED);
        let first = expected.causes.iter().max().map_or(end, |cause| cause + 1);
        let free = (first..end).rev().take_while(|it| {
            !lets_it_load(&plan.commands[*it]) && holds_it_up.is_none_or(|event| event.entry < plan.commands[*it].entry)
        });
        let races =
            free.filter(|it| plan.commands[*it].session == expected.session).map(|command| Race { command, load, end });
        self.state.races.extend(races.collect::<Vec<_>>());
    }

    /// A stand-in that follows a script which pauses waits for the pause. Node answers it only after the resume if it reads both
    /// at once, and the replay would wait for that answer first.
    pub(super) fn hold_until_pause(&mut self, pause: usize) {
        let State { plan, in_flight, stand_ins, .. } = &mut self.state;
        let Expected { session, causes, .. } = &plan.events[pause];
        let is_running =
            |cause: &&usize| in_flight.contains(cause) && methods::runs_script(&plan.commands[**cause].method);
        let Some(script) = causes.iter().max().filter(is_running) else { return };
        for index in in_flight.iter().filter(|index| *index > script && stand_ins.contains(index)) {
            if plan.commands[*index].session == *session {
                plan.commands[*index].after = Some(pause);
            }
        }
    }

    /// A node or an object that is still good after a load was of the new document.
    pub(super) fn settle_races(&mut self) {
        let commands = &mut self.state.plan.commands;
        let uses = commands.iter().enumerate().filter(|(_, command)| !command.may_fail);
        let last_use: HashMap<_, _> =
            uses.flat_map(|(index, it)| it.uses.iter().map(move |(_, used)| (*used, index))).collect();
        for Race { command, load, end } in self.state.races.drain(..) {
            let outlives = |(_, variable): &(_, usize)| {
                let kind = self.state.variables.kind(*variable);
                (kind == ids::OBJECT || ids::is_node(kind)) && last_use.get(variable).is_some_and(|user| *user >= end)
            };
            if commands[command].binds.iter().any(outlives) {
                commands[command].after = Some(load);
            }
        }
    }
}
