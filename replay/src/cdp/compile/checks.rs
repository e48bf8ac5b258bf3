//! What a recording shows of the values that its client reads, and of the commands whose effects those are.

use std::hash::{DefaultHasher, Hash, Hasher};

use debugspec_handshakes::asserted_in;
use debugspec_handshakes::needs::Habit;
use debugspec_harness::protocols::cdp::methods;
use debugspec_harness::{json, secrets};
use serde_json::Value;

use super::Compiler;
use super::history::History;
use crate::cdp::lists::Lists;
use crate::cdp::path::{Path, descend};
use crate::cdp::plan::{Planned, Sign};
use crate::cdp::stand_in;
use crate::cdp::values::{self, Substance};

const KEPT_EFFECTS: usize = 64;
const KEPT_SIGNS: usize = 8;

impl Compiler<'_> {
    /// `result` is the recorded one, and `is_norm` says that a correct server gave it on the same page.
    pub(super) fn add_checks(&mut self, index: usize, result: &Value, is_real_script: bool, is_norm: bool) {
        let command = &mut self.state.plan.commands[index];
        let history = self.state.histories.entry(command.session).or_default();
        if methods::reads_page(&command.method) {
            // What a selector finds may be the work of a script that was elided.
            let is_search = command.params.get("selector").or(command.params.get("query")).is_some();
            command.substance = (is_norm && !(is_search && self.is_elided)).then(|| Substance::of(result));
        } else if methods::runs_script(&command.method) {
            if is_norm && is_real_script && !self.is_elided && command.value.is_none() {
                command.signs = signs(command, values::of_script(result), history);
            }
            history.follows_input = false;
        } else {
            note_effect(index, command, result, history);
        }
        if command.is_assertion || command.signs.iter().any(|sign| sign.is_certain) {
            self.state.plan.commands[index].checks = self.checked_by(index);
            self.state.histories.entry(self.state.plan.commands[index].session).or_default().unchecked_from = index;
        }
    }

    /// The commands that the script at `index` would fail for, if they did nothing.
    fn checked_by(&self, index: usize) -> Vec<usize> {
        let (commands, histories) = (&self.state.plan.commands, &self.state.histories);
        let (check, step) = (&commands[index], self.state.step.as_ref());
        let sessions = [check.session, (check.session.0, None)];
        let mut effects: Vec<_> =
            sessions.iter().filter_map(|it| histories.get(it)).flat_map(|it| it.effects.iter().copied()).collect();
        effects.sort_by_key(|effect| std::cmp::Reverse(*effect));
        let wanted: Vec<_> = check.value.iter().chain(check.signs.iter().map(|sign| &sign.wanted)).collect();
        let since = histories[&check.session].unchecked_from.max(step.map_or(0, |(_, start)| *start));
        let is_measured = |effect: &usize| {
            let need =
                self.needs.and_then(|needs| needs.need_of(&Habit::Effect { method: commands[*effect].method.clone() }));
            need.zip(step).is_some_and(|(need, (step, _))| need.step == *step)
        };
        let asserted = asserted_in(&check.params).unwrap_or_default();
        let reasons: [&dyn Fn(&usize) -> bool; 5] = [
            &|effect| wanted.iter().any(|wanted| is_echoed(&commands[*effect].params, wanted)),
            &|effect| *effect >= since && is_measured(effect),
            &|effect| *effect >= since && methods::is_input(&commands[*effect].method),
            &|effect| methods::is_read_by(&commands[*effect].method, &asserted),
            &|effect| *effect >= since && step.is_some(),
        ];
        let found = reasons.into_iter().map(|reason| effects.iter().copied().filter(reason).collect::<Vec<_>>());
        found.into_iter().find(|found| !found.is_empty()).unwrap_or_default()
    }
}

fn note_effect(index: usize, command: &Planned, result: &Value, history: &mut History) {
    let (method, params) = (command.method.as_str(), &command.params);
    let action = method.rsplit('.').next().unwrap_or_default();
    let only_asks =
        ["get", "enable", "disable", "release", "runIf", "discard"].iter().any(|verb| action.starts_with(verb));
    // Whether a navigation had its effect, its events say.
    if result.is_object() && !only_asks && !methods::has_effects(method)
        || methods::is_input(method)
        || methods::releases(method)
    {
        history.effects.truncate(KEPT_EFFECTS - 1);
        history.effects.push_front(index);
    }
    if methods::is_input(method) {
        history.follows_input = true;
        match params["text"].as_str().filter(|_| params["type"] != "keyUp" && params["type"] != "rawKeyDown") {
            Some(text) if !text.contains(char::is_control) => history.typed += text,
            _ if params.get("x").is_some()
                || params["key"].as_str().is_some_and(|key| key.len() > 1 && key != "Shift") =>
            {
                history.typed.clear();
            }
            _ => {}
        }
    }
}

/// Text that was typed, and truths. Those that turned true, or that come straight after input, are what input did.
fn signs(script: &Planned, value: Value, history: &mut History) -> Vec<Sign> {
    let mut hasher = DefaultHasher::new();
    stand_in::scripts(&script.params).for_each(|text| text.hash(&mut hasher));
    json::items(&script.params["arguments"]).iter().for_each(|argument| argument.get("value").hash(&mut hasher));
    let (before, typed) = (history.answers.remove(&hasher.finish()).unwrap_or_default(), history.typed.as_str());
    let is_typed = |text: &str| typed.len() > 1 && text.contains(typed) && !text.contains(secrets::REDACTED);
    let (mut signs, mut lists, mut earlier) = (Vec::new(), Lists::new(&value), Lists::new(&before));
    descend(&value, &mut Vec::new(), &mut |steps, part| {
        let wanted: Value = match part {
            Value::Bool(true) => true.into(),
            Value::String(text) if is_typed(text) => typed.into(),
            _ => return,
        };
        let place = Path::new(&mut lists, steps);
        let has_turned = place.find(&mut earlier) == Some(&Value::Bool(false));
        let is_certain = wanted.is_string() || has_turned || (steps.is_empty() && history.follows_input);
        if (is_certain || steps.is_empty()) && signs.len() < KEPT_SIGNS {
            signs.push(Sign { place, wanted, is_certain });
        }
    });
    history.answers.insert(hasher.finish(), value);
    signs
}

/// Whether a value that a script gives has one of a command's parameters in it.
fn is_echoed(params: &Value, wanted: &Value) -> bool {
    let mut is_echoed = false;
    descend(params, &mut Vec::new(), &mut |_, given| {
        is_echoed |= match (given, wanted) {
            (Value::String(given), Value::String(wanted)) => given.len() > 2 && wanted.contains(given),
            (Value::Number(given), Value::Number(wanted)) => {
                given.as_f64() == wanted.as_f64() && given.as_f64() > Some(9.0)
            }
            _ => false,
        };
    });
    is_echoed
}
