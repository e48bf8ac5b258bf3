//! Which of a live server's ids and points stands for each of a script's, and which turn gave it.

use std::collections::HashMap;

use debugspec_harness::protocols::cdp::methods;
use debugspec_harness::schema::{Model, Step};
use serde_json::Value;

use super::player::lets_go;
use super::traits;
use crate::cdp::events;
use crate::cdp::ids::{self, OPAQUE, SESSION, Slot};
use crate::cdp::lists::Lists;
use crate::cdp::path::{Path, descend};
use crate::explore::dialogue::{Dialogue, Turn};
use crate::shrink::outline::Outline;

/// The kinds of a point's coordinates, which are taken from the server's own boxes as ids are from its replies.
const AXES: [&str; 2] = ["x", "y"];

#[derive(Default)]
pub struct Bindings(HashMap<(String, Value), Value>);

impl Bindings {
    /// The command for the live server, unless that has not given all of its ids.
    pub fn apply(&self, model: &Model, turn: &Turn, is_direct: bool) -> Option<Turn> {
        let live = |kind: &str, id: &Value| self.0.get(&(kind.into(), id.clone())).cloned();
        let session = match &turn.session {
            Some(session) if !is_direct => Some(live(SESSION, &session.as_str().into())?.as_str()?.to_owned()),
            _ => None,
        };
        let mut params = turn.params.clone();
        for Slot { kind, path, value } in used(model, turn) {
            match live(&kind, &value) {
                Some(id) => path.set(&mut params, id),
                None if kind == OPAQUE || AXES.contains(&&*kind) => {}
                // A browser with no contexts opens the page in its only one.
                None if kind == "Browser.BrowserContextID" => {
                    drop(params.as_object_mut()?.shift_remove("browserContextId"))
                }
                None => return None,
            }
        }
        Some(Turn::new(session, &turn.method, params))
    }

    pub fn learn(&mut self, model: &Model, recorded: &Turn, live: &Turn) {
        for (index, (name, params)) in recorded.events.iter().enumerate() {
            let Some(rule) = events::rule_or_plain(name) else { continue };
            let (key, earlier) = (rule.key(params), &recorded.events[..index]);
            let nth = earlier.iter().filter(|(other, params)| other == name && rule.key(params) == key).count();
            if let Some(live) = live.events_named(name).filter(|live| rule.key(live) == key).nth(nth) {
                self.bind(in_event(model, name, params), live, |slot| rule.introduces.contains(&&*slot.kind));
            }
        }
        if let Some(live) = live.result() {
            // Each document counts its nodes anew.
            self.bind(in_result(model, recorded), live, |slot| slot.path.is_direct() || ids::is_node(&slot.kind));
        }
    }

    fn bind(&mut self, slots: Vec<Slot>, live: &Value, is_new: impl Fn(&Slot) -> bool) {
        let mut lists = Lists::new(live);
        for slot in slots {
            let found = slot.path.find(&mut lists).filter(|id| ids::is_id(id) || AXES.contains(&&*slot.kind));
            let is_new = is_new(&slot) && !ids::is_global(&slot.kind);
            if let Some(found) =
                found.filter(|_| is_new || !self.0.contains_key(&(slot.kind.clone(), slot.value.clone())))
            {
                self.0.insert((slot.kind, slot.value), found.clone());
            }
        }
    }
}

/// A turn needs those that gave its ids. A halt needs what turned it on, and goes together with what ends it.
pub fn outline(model: &Model, script: &Dialogue) -> Outline {
    let mut outline = Outline { needs: vec![Vec::new(); script.turns.len()], follows: Vec::new() };
    let (mut givers, mut enablers, mut halt) = (HashMap::new(), HashMap::new(), None::<(usize, &str)>);
    for (index, turn) in script.turns.iter().enumerate() {
        let session = turn.session.iter().map(|session| (SESSION.to_owned(), Value::from(session.as_str())));
        let ids = used(model, turn).into_iter().map(|slot| (slot.kind, slot.value)).chain(session);
        let mut needs: Vec<usize> = ids.filter_map(|id| givers.get(&id)).flatten().copied().collect();
        let enabler_of = |name: &str| enablers.get(&traits::enabler(name)).copied();
        needs.extend(traits::halt_in(turn).and_then(enabler_of));
        if let Some((since, _)) = halt.filter(|(_, event)| methods::domain(event) == methods::domain(&turn.method)) {
            needs.push(since);
        }
        if let Some((since, _)) = halt.take_if(|(_, event)| lets_go(&turn.method, event)) {
            outline.follows.push((vec![since], index));
        }
        halt = traits::halt_in(turn).map(|event| (index, event)).or(halt);
        let of_events = turn.events.iter().flat_map(|(name, params)| {
            let enabler = enabler_of(name);
            in_event(model, name, params).into_iter().map(move |slot| (slot, enabler))
        });
        let given: Vec<_> = of_events.chain(in_result(model, turn).into_iter().map(|slot| (slot, None))).collect();
        for (Slot { kind, path, value }, enabler) in given {
            let is_new =
                (path.is_direct() && enabler.is_none() && !ids::is_global(&kind)) || kind == "Debugger.CallFrameId";
            if is_new || !givers.contains_key(&(kind.clone(), value.clone())) {
                givers.insert((kind, value), Vec::from_iter([index].into_iter().chain(enabler)));
            }
        }
        if turn.method.ends_with(".enable") {
            enablers.entry(turn.method.clone()).or_insert(index);
        } else if turn.method.ends_with(".disable") {
            enablers.remove(&traits::enabler(&turn.method));
        }
        outline.needs[index] = needs;
    }
    outline
}

fn used(model: &Model, turn: &Turn) -> Vec<Slot> {
    let fields = model.commands.get(&turn.method).map_or(&[][..], |command| &command.parameters);
    [ids::slots(model, &turn.method, fields, &turn.params), coordinates(&turn.params)].concat()
}

fn in_result(model: &Model, turn: &Turn) -> Vec<Slot> {
    let (Some(result), Some(command)) = (turn.result(), model.commands.get(&turn.method)) else { return Vec::new() };
    let points = if methods::runs_script(&turn.method) { coordinates(result) } else { Vec::new() };
    [ids::slots(model, &turn.method, &command.returns, result), points].concat()
}

fn in_event(model: &Model, name: &str, params: &Value) -> Vec<Slot> {
    model.events.get(name).map(|event| ids::slots(model, name, &event.parameters, params)).unwrap_or_default()
}

fn coordinates(message: &Value) -> Vec<Slot> {
    let (mut found, mut lists) = (Vec::new(), Lists::new(message));
    descend(message, &mut Vec::new(), &mut |steps, value| match steps.last() {
        Some(Step::Key(axis)) if AXES.contains(axis) && value.is_number() && !steps.contains(&Step::Key("clip")) => {
            found.push(Slot { kind: (*axis).into(), path: Path::new(&mut lists, steps), value: value.clone() });
        }
        _ => {}
    });
    found
}
