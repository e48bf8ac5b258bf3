//! Binding the variables of a plan to a live server's ids, and knowing when one never will be.

use debugspec_harness::case::failure::{CauseKind, Failure};
use debugspec_harness::case::outcome::Stop;
use debugspec_harness::manifest::Kind;
use debugspec_harness::protocols::cdp::methods;
use serde_json::Value;

use super::Player;
use super::state::{EventState, Lookup, Progress, Wait};
use crate::cdp::events::{ATTACHED, EXTRA_INFO, RESPONSE, TARGET_CREATED};
use crate::cdp::ids::{self, CONTEXT, SESSION, TARGET};
use crate::cdp::inbox::IS_STOP;
use crate::cdp::lists::Lists;
use crate::cdp::path::Path;
use crate::cdp::plan::{Listed, Pick, Planned, Source, Variable};
use crate::cdp::replayed::Trouble;

/// A client that uses more of the nodes in one reply than this goes through them all, and misses none.
const PICKED_NODES: usize = 12;

impl Player<'_> {
    pub(super) fn look_up(&mut self, variable: usize) -> Result<Lookup, Wait> {
        if let Some(event) = self.overruling_event(variable) {
            self.settle_event(event)?;
        }
        let mut awaited = None;
        for source in &self.plan.variables[variable].sources {
            if self.values[variable].is_some() {
                break;
            }
            let pending = match *source {
                Source::Request => None,
                Source::Reply(index) => self.is_due(index).then_some(Wait::Reply(index)),
                Source::Event(index) if self.plan.events[index].position > self.cursor => None,
                Source::Event(index) => self.settle_event(index).err(),
            };
            awaited = awaited.or(pending);
        }
        match awaited {
            _ if self.values[variable].is_some() => Ok(Lookup::Bound),
            Some(awaited) => Err(awaited),
            None => Ok(Lookup::Dead),
        }
    }

    /// Whether an expected event has come. It is not waited for if it cannot come.
    pub(super) fn settle_event(&mut self, index: usize) -> Result<bool, Wait> {
        if self.events[index] != EventState::Open {
            return Ok(self.events[index] == EventState::Matched);
        }
        self.events[index] = EventState::Settling;
        let settled = self.match_event(index);
        self.events[index] =
            settled.map_or(EventState::Open, |matched| if matched { EventState::Matched } else { EventState::Absent });
        settled
    }

    /// It says whether the message has all those ids that any server has at the same place.
    pub(super) fn bind(&mut self, binds: &[(Path, usize)], live: &Value) -> bool {
        let (mut lists, mut is_complete) = (Lists::new(live), true);
        for (path, variable) in binds {
            let is_target = self.plan.variables[*variable].kind == TARGET;
            let found = match path.identity() {
                // The first word on a target stands, because a later list may hold others of its type.
                _ if is_target && self.values[*variable].is_some() => continue,
                Some(_) if is_target => {
                    let mut alike = (0..).map_while(|nth| path.find_nth(&mut lists, Some(nth)));
                    alike.find(|id| id.as_str().is_some_and(|id| !self.taken.contains(id)))
                }
                _ => path.find(&mut lists),
            };
            match found.filter(|id| ids::is_id(id)) {
                Some(id) => self.set(*variable, id.clone()),
                None => is_complete &= !path.is_direct(),
            }
        }
        is_complete
    }

    pub(super) fn set(&mut self, variable: usize, id: Value) {
        let is_unique = matches!(self.plan.variables[variable].kind.as_str(), TARGET | SESSION);
        self.taken.extend(id.as_str().filter(|_| is_unique).map(Into::into));
        self.values[variable] = Some(id);
    }

    pub(super) fn live_text(&self, variable: usize) -> Option<String> {
        self.values[variable].as_ref()?.as_str().map(Into::into)
    }

    /// Reports why a variable that `user` needs is dead, if that is the fault of a reply. Says whether it is.
    pub(super) fn explain_dead(&mut self, variable: usize, user: &str) -> bool {
        let Variable { kind, target, sources, .. } = &self.plan.variables[variable];
        let givers =
            sources.iter().filter_map(|source| if let Source::Reply(index) = source { Some(*index) } else { None });
        let mut is_explained = false;
        for index in givers {
            self.report(index);
            let giver = &self.plan.commands[index];
            let path = giver.binds.iter().find(|(_, bound)| *bound == variable).map(|(path, _)| path);
            let lacks = |what: &str| {
                let failure = Failure::new(format!("the result of {} lacks {what} that {user} needs", giver.method));
                (Trouble::Other, failure.because(CauseKind::WrongValue, Some(&giver.method)).with_detail(kind).into())
            };
            let (trouble, stop) = match (target, path) {
                _ if self.commands[index].progress != Progress::Succeeded || is_explained => continue,
                (Some(Listed::Engine), _) if giver.method == "Target.getTargets" => {
                    (Trouble::NoSuchSession, Stop::lacks_kind(Kind::Engine))
                }
                (Some(Listed::Tab), _) => lacks("the tab"),
                (Some(Listed::FirstPage), _) => {
                    self.lack_first_page(giver.entry, &giver.method);
                    return true;
                }
                _ if giver.may_throw => continue,
                // A client's own script may well give nothing on one server and a list on another.
                (_, Some(path)) if path.is_direct() && giver.may_give_nothing => (
                    Trouble::Unchecked,
                    Stop::unsupported(format!(
                        "a script of {} gave no object, where the recording has one",
                        giver.method
                    )),
                ),
                (_, Some(path)) if path.is_direct() => lacks(&format!("the {kind}")),
                (_, Some(path)) if ids::is_node(kind) && giver.substance.is_some() && self.is_picked_from(index) => {
                    lacks(&path.identity().map_or("the node".into(), |identity| format!("the node {}", identity.key)))
                }
                _ => continue,
            };
            self.departure_at(giver.entry, trouble, stop);
            is_explained = true;
        }
        if *target == Some(Listed::FirstPage) {
            let source = match sources.first() {
                Some(Source::Reply(index)) => &self.plan.commands[*index].method,
                Some(Source::Event(index)) => self.plan.events[*index].rule.method,
                Some(Source::Request) | None => "/json/list",
            };
            self.lack_first_page(self.entry(), source);
            return true;
        }
        is_explained
    }

    /// A server need not attach by itself to a target that the client is attached to already, and the client then works in
    /// the session that it has. This says whether the attach that did not come is such a one.
    pub(super) fn reuse_session(&mut self, attach: usize) -> bool {
        let (plan, missed) = (self.plan, &self.plan.events[attach]);
        let among = |ids: &[(Path, usize)], kind: &str| {
            ids.iter().map(|(_, variable)| *variable).find(|variable| plan.variables[*variable].kind == kind)
        };
        let is_to_its_target = |command: &&Planned| {
            (command.method.as_str(), command.session) == ("Target.attachToTarget", missed.session)
                && missed.same_ids.iter().any(|(_, variable)| among(&command.uses, TARGET) == Some(*variable))
        };
        let mut earlier = plan.commands.iter().filter(is_to_its_target);
        let open = earlier.find_map(|command| self.values[among(&command.binds, SESSION)?].clone());
        among(&missed.binds, SESSION).zip(open).map(|(session, open)| self.set(session, open)).is_some()
    }

    pub(super) fn is_picked_from(&self, giver: usize) -> bool {
        let is_used = |(_, variable): &&(Path, usize)| self.plan.variables[*variable].is_used;
        self.plan.commands[giver].binds.iter().filter(is_used).count() <= PICKED_NODES
    }

    fn match_event(&mut self, index: usize) -> Result<bool, Wait> {
        let expected = &self.plan.events[index];
        let progress = |cause: &usize| self.commands[*cause].progress;
        let is_hopeless = self.diverged.contains(&expected.session)
            || expected.causes.iter().any(|cause| !matches!(progress(cause), Progress::Sent | Progress::Succeeded));
        if is_hopeless {
            expected.causes.iter().for_each(|cause| self.report(*cause));
            return Ok(false);
        }
        let session = match expected.session.1 {
            Some(variable) if self.look_up(variable)? == Lookup::Dead => return Ok(false),
            session => session.and_then(|variable| self.live_text(variable)),
        };
        let mut ids = Vec::new();
        let mut awaited = None;
        let is_lenient = self.tolerated.contains(expected.rule.method);
        for (pointer, variable) in
            expected.same_ids.iter().filter(|id| !is_lenient || !expected.ignored_ids.contains(&id.0))
        {
            match (self.look_up(*variable), *pointer) {
                (Ok(Lookup::Bound), _) => ids.push((*pointer, self.values[*variable].clone())),
                // Only Page.navigate names the loader beforehand, and a server need not.
                (Ok(Lookup::Dead), "/loaderId") => {}
                // A popup or a worker is known by its attach alone, but a page of our own making by its id.
                (Ok(Lookup::Dead), _) if expected.rule.method != ATTACHED || self.has_answered_source(*variable) => {
                    if !expected.optional {
                        self.explain_dead(*variable, expected.rule.method);
                    }
                    return Ok(false);
                }
                (Ok(Lookup::Dead), _) => {}
                // A server may hold its reply to createTarget until the new target has been let run.
                (Err(reply), _) if expected.rule.method == ATTACHED => awaited = Some(reply),
                (Err(other), _) => return Err(other),
            }
        }
        // With no id to go by, an attach is ours only if its target is new.
        let needs_newness = expected.rule.method == ATTACHED
            && ids.is_empty()
            && expected.key.contains("page")
            && !expected.optional
            && !expected.is_of_old_page;
        let is_taken = |id: &Value| id.as_str().is_some_and(|id| self.taken.contains(id));
        let is_anothers = |live: &Value| match expected.rule.method {
            ATTACHED => is_taken(&live["sessionId"]) || (ids.is_empty() && is_taken(&live["targetInfo"]["targetId"])),
            TARGET_CREATED => is_taken(&live["targetInfo"]["targetId"]),
            _ => false,
        };
        let fits = |live: &Value| {
            !is_anothers(live)
                // A stop names no loader and may be of the document before, so the load itself is waited for first.
                && (is_lenient || live[IS_STOP] != true)
                && ids.iter().all(|(pointer, id)| live.pointer(pointer) == id.as_ref())
                && (!needs_newness || live["waitingForDebugger"] == true || live["targetInfo"]["openerId"].is_string())
        };
        let since = if let Pick::FirstAfter(command) = expected.pick { self.commands[command].sent_at } else { 0 };
        let found = self.inbox.find(expected, session.clone(), since, fits).cloned();
        let is_restored = self.inbox.was_restored(expected, session, since);
        let Some(live) = found.or(is_restored.then_some(Value::Null)) else {
            let gives_up = expected.optional || self.missed.contains(expected.rule.method);
            // A cause that is still unanswered may yet be refused.
            let unanswered = expected
                .causes
                .iter()
                .find(|cause| self.is_due(**cause) && !methods::blocks(&self.plan.commands[**cause].method))
                .map(|cause| Wait::Reply(*cause));
            return awaited.or(unanswered).or((!gives_up).then_some(Wait::Event(index))).map_or(Ok(false), Err);
        };
        self.bind(&expected.binds, &live);
        let next = self.plan.events.get(index + 1).filter(|next| next.rule.method == EXTRA_INFO);
        if expected.rule.method == RESPONSE && next.is_some() && live["hasExtraInfo"] != true {
            self.events[index + 1] = EventState::Absent;
        }
        Ok(true)
    }

    /// A world that is asked for during a navigation is made in the old document or the new one, by a race. So the
    /// reply may name a context that is gone, and the event that announced it counts.
    fn overruling_event(&self, variable: usize) -> Option<usize> {
        let Variable { kind, sources, .. } = &self.plan.variables[variable];
        let &[Source::Event(event), Source::Reply(command), ..] = &sources[..] else { return None };
        let has_raced = kind == CONTEXT && self.plan.commands[command].may_fail;
        (has_raced && self.plan.events[event].position <= self.cursor).then_some(event)
    }

    fn has_answered_source(&self, variable: usize) -> bool {
        let has_ended = |index: &usize| self.commands[*index].progress != Progress::Unsent;
        self.plan.variables[variable]
            .sources
            .iter()
            .any(|source| matches!(source, Source::Reply(index) if has_ended(index)))
    }
}
