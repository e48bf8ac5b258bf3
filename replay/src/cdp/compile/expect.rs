//! Turning recorded events into expected ones: what causes each, and whether the conversation waits for it.

use std::collections::HashMap;

use debugspec_handshakes::EXPECTED;
use debugspec_handshakes::needs::Habit;
use debugspec_harness::protocols::cdp::methods;
use serde_json::{Value, json};

use super::{Compiler, MOST_IN_FLIGHT};
use crate::cdp::events::{
    self, ATTACHED, BINDING_CALLED, CONTEXT_CREATED, EXTRA_INFO, RESPONSE, Role, Rule, TARGET_CREATED,
};
use crate::cdp::ids::{self, SESSION, Slot, TARGET};
use crate::cdp::plan::{Expected, Item, Pick, Session, Source};
use crate::cdp::stand_in;
use crate::cdp::survey::Fate;

impl Compiler<'_> {
    /// Clients enable a domain again just for the round trip, and the first time is the one that counts.
    pub(super) fn first_command(&self, session: Session, method: &str) -> Option<usize> {
        Some(self.state.histories.get(&session)?.sent.get(method)?.0)
    }

    fn last_command(&self, session: Session, method: &str) -> Option<usize> {
        Some(self.state.histories.get(&session)?.sent.get(method)?.1)
    }

    /// Notes a command that later events may be the effect of.
    pub(super) fn remember(&mut self, index: usize, script_has_effect: bool) {
        let command = &self.state.plan.commands[index];
        let (session, method) = (command.session, command.method.as_str());
        let with_in_flight =
            || Some((index, self.state.in_flight.iter().rev().take(MOST_IN_FLIGHT).copied().collect()));
        if methods::ends_session(method) {
            self.state.histories.entry((session.0, None)).or_default().last_ending = with_in_flight();
        }
        let history = self.state.histories.entry(session).or_default();
        history.sent.entry(method.into()).or_insert((index, index)).1 = index;
        if method == "Page.setLifecycleEventsEnabled" {
            history.has_lifecycle = command.params["enabled"] != false;
        }
        let can_navigate = methods::navigates(method)
            || methods::is_input(method)
            || (methods::runs_script(method) && script_has_effect);
        if can_navigate {
            history.first_action.get_or_insert(index);
            history.navigation = methods::navigates(method).then_some(index).or(history.navigation);
        }
        if can_navigate || methods::releases(method) || method == "Debugger.pause" {
            history.last_action = with_in_flight();
        }
        if method == "Runtime.runIfWaitingForDebugger" {
            history.is_waiting = false;
            self.state.plan.items.extend(history.deferred.drain(..).map(Item::Reply));
        }
        if history.navigation == Some(index) {
            self.begin_document(session);
            self.share_navigation(session, index);
        }
    }

    fn begin_document(&mut self, session: Session) {
        self.state.variables.begin_document(session);
        let history = self.state.histories.entry(session).or_default();
        (history.geometry, history.answers, history.typed, history.follows_input) = Default::default();
    }

    /// What an event tells of its page, whether or not the replay waits for it.
    fn learn(&mut self, session: Session, message: &Value) {
        let (params, info) = (&message["params"], &message["params"]["targetInfo"]);
        match (message["method"].as_str().unwrap_or_default(), info["targetId"].as_str(), info["url"].as_str()) {
            ("Page.frameNavigated", ..) if params["frame"].get("parentId").is_none() => self.begin_document(session),
            ("DOM.documentUpdated", ..) => self.state.variables.begin_document(session),
            ("Target.targetInfoChanged", Some(target), Some(url)) => {
                let sessions = self.state.histories.get(&(session.0, None)).and_then(|root| root.sessions.get(target));
                if sessions.is_some_and(|sessions| sessions.iter().all(|session| !self.hears_loads(*session))) {
                    self.note_loading(Ok(target.into()), url, true);
                }
            }
            _ => {}
        }
    }

    /// Every session of a page sees its navigation, whichever of them asked for it.
    fn share_navigation(&mut self, session: Session, command: usize) {
        let histories = &mut self.state.histories;
        let of_target = |target| histories.get(&(session.0, None))?.sessions.get(target).cloned();
        let sessions = histories[&session].target.as_ref().and_then(of_target);
        for other in sessions.into_iter().flatten().filter(|other| *other != session) {
            let history = histories.entry(other).or_default();
            (history.first_action, history.navigation) = (Some(command), Some(command));
            history.last_action =
                Some((command, self.state.in_flight.iter().rev().take(MOST_IN_FLIGHT).copied().collect()));
        }
    }

    pub(super) fn note_target(&mut self, session: Session, message: &Value) {
        let Some(facts) = message["sessionId"].as_str().and_then(|name| self.survey.sessions.get(name)) else { return };
        if self.state.histories.entry(session).or_default().target.replace(facts.target.into()).is_none() {
            let root = self.state.histories.entry((session.0, None)).or_default();
            root.sessions.entry(facts.target.into()).or_default().push(session);
        }
    }

    pub(super) fn event(&mut self, connection: u32, message: &Value) {
        let Some(rule) = message["method"].as_str().and_then(events::rule_or_plain) else { return };
        let (params, (mut session, fate)) = (&message["params"], self.session(connection, message));
        if rule.is_on_any_session() {
            session.1 = None;
        } else if matches!(fate, Fate::Tab | Fate::Skipped) {
            return;
        }
        self.learn(session, message);
        let fields = self.model.events.get(rule.method).map_or(&[][..], |event| &event.parameters);
        let mut slots = ids::slots(self.model, rule.method, fields, params);
        if fate == Fate::Replayed {
            self.await_if_needed(rule, session, params);
        }
        let Some((pick, causes)) = self.timing(rule, session, params) else { return };
        if events::rule(rule.method).is_none() {
            let is_new = |slot: &Slot| self.state.variables.known(&slot.kind, session, &slot.value).is_none();
            // A target that is only heard of may be somebody's.
            slots.retain(|slot| {
                self.survey.given_back.contains(&slot.value) && is_new(slot) && !ids::is_global(&slot.kind)
            });
            if slots.is_empty() && message[EXPECTED] != true {
                return;
            }
        }
        let is_gate = match rule.role {
            _ if message[EXPECTED] == true => true,
            Role::Source | Role::Incidental => false,
            // The replay itself cannot go on without these.
            Role::Load | Role::Halt => true,
            Role::Navigation | Role::Call | Role::Detach => self.may_need(rule.method),
        };
        // The frontend asks for the source of any script, such as one of Node's own.
        let is_foreign_script =
            rule.method == "Debugger.scriptParsed" && !rule.key(params).ends_with(debugspec_fixtures::DEBUGGEE);
        let was_there = rule.method == ATTACHED
            && params["sessionId"].as_str().is_some_and(|name| self.survey.fate(name) == Fate::IfThere);
        let info = &params["targetInfo"];
        let is_of_old_page = info["targetId"].as_str().is_some_and(|target| self.survey.old_pages.contains(&target));
        let is_popup = rule.method == TARGET_CREATED && info["openerId"].is_string();
        // Whether another session has made that world is not known here.
        let makers = ["Page.createIsolatedWorld", "Page.addScriptToEvaluateOnNewDocument"];
        let is_anothers_world = rule.method == CONTEXT_CREATED
            && !rule.key(params).is_empty()
            && params["context"]["auxData"]["type"] == "isolated"
            && makers.iter().all(|maker| self.first_command(session, maker).is_none());
        if events::is_of_the_icon(params) {
            self.state.icon_requests.insert(params["requestId"].clone());
            return;
        }
        let optional = is_anothers_world
            || (rule.role == Role::Incidental && !is_popup)
            || is_foreign_script
            || was_there
            || fate == Fate::IfThere;
        let (position, key, same_ids, binds) = (self.state.plan.items.len(), rule.key(params), Vec::new(), Vec::new());
        let id_at = |pointer: &str| Habit::Id { message: rule.method.into(), path: pointer[1..].replace('/', ".") };
        let ignored_ids = rule.same_ids.iter().copied().filter(|pointer| self.does_without(id_at(pointer))).collect();
        let (entry, lesser_keys) = (self.state.entry, self.lesser_keys(rule, params));
        let expected = Expected {
            entry,
            session,
            rule,
            ignored_ids,
            position,
            key,
            lesser_keys,
            same_ids,
            pick,
            binds,
            causes,
            optional,
            is_of_old_page,
        };
        let index = self.expect(expected, &slots);
        if is_gate {
            self.state.plan.items.push(Item::Gate(index));
        }
        if rule.method == "Debugger.paused" {
            self.hold_until_pause(index);
        }
        if rule.role == Role::Load {
            self.note_races(index);
            self.note_load(self.page_of(session.0, message));
        }
        if rule.method == RESPONSE && params["hasExtraInfo"] == true && self.may_need(EXTRA_INFO) {
            self.expect_extra_info(index);
        }
    }

    fn lesser_keys(&self, rule: &Rule, params: &Value) -> Vec<String> {
        let spared = self.needs.iter().flat_map(|needs| &needs.survives).filter_map(|habit| match habit {
            Habit::Field { message, path, .. } if message == rule.method => {
                Some(format!("/{}", path.replace('.', "/")))
            }
            _ => None,
        });
        let key_without = |pointer: String| {
            let mut params = params.clone();
            params.pointer_mut(&pointer)?.take();
            Some(rule.key(&params))
        };
        spared.filter(|pointer| rule.same.contains(&pointer.as_str())).filter_map(key_without).collect()
    }

    fn may_need(&self, event: &str) -> bool {
        !self.does_without(Habit::Event { event: event.into(), name: None })
    }

    /// Which live event this one will be and what causes it, or nothing if the replay has no use for it.
    fn timing(&mut self, rule: &'static Rule, session: Session, params: &Value) -> Option<(Pick, Vec<usize>)> {
        let enabler =
            events::enablers(rule.method).iter().filter_map(|method| self.first_command(session, method)).min();
        let mut causes = Vec::from_iter(enabler);
        let pick = match (rule.method, rule.role) {
            (ATTACHED, _) => self.attached(session, params).then_some(Pick::Unclaimed)?,
            (_, Role::Detach) => {
                causes.push(self.detached(session, params)?);
                Pick::Latest
            }
            (TARGET_CREATED, _) => self.listed(params["targetInfo"]["targetId"].as_str()?).map(|_| Pick::Unclaimed)?,
            (BINDING_CALLED, _) => {
                causes.push(self.caller(session, params)?);
                Pick::Unclaimed
            }
            (CONTEXT_CREATED, _) => {
                if !rule.key(params).is_empty() {
                    let script = self.first_command(session, "Page.addScriptToEvaluateOnNewDocument");
                    // A world ends with its document, and in the next one it is the script that makes it.
                    let is_of_this_document = script.is_none()
                        || self.last_command(session, "Page.createIsolatedWorld")
                            > self.last_command(session, "Page.navigate");
                    let creator =
                        self.first_command(session, "Page.createIsolatedWorld").filter(|_| is_of_this_document);
                    causes.extend(creator.into_iter().chain(script));
                }
                Pick::Latest
            }
            ("Debugger.scriptParsed", _) => Pick::Latest,
            ("DOM.setChildNodes", _) => {
                causes.extend(self.last_command(session, "DOM.requestChildNodes"));
                Pick::Latest
            }
            (EXTRA_INFO, _) => return None,
            (_, Role::Navigation | Role::Load) => {
                let (first, cause) = self.navigated(rule, session, params)?;
                causes.push(cause);
                Pick::FirstAfter(first)
            }
            (method, role) => {
                if method == "Page.frameAttached" {
                    self.state.child_frames.extend(params["frameId"].as_str().map(Into::into));
                }
                if role == Role::Halt {
                    causes.extend(
                        self.state.histories.get(&session).and_then(|history| Some(history.last_action.as_ref()?.0)),
                    );
                    let setters =
                        ["Debugger.setBreakpointByUrl", "Debugger.setBreakpoint", "Debugger.setPauseOnExceptions"];
                    let setter = setters.iter().filter_map(|setter| self.last_command(session, setter)).max();
                    causes.extend(setter.filter(|_| method == "Debugger.paused"));
                }
                // A server that was started with --inspect-brk stops at its first line, and the one under test has run past it.
                if params["reason"] == "Break on start" {
                    return None;
                }
                let frame = if rule.same_ids.is_empty() { String::new() } else { params["parentFrameId"].to_string() };
                let count = self.state.counts.entry((session, rule.method, rule.key(params) + &frame)).or_default();
                *count += 1;
                Pick::Nth(*count - 1)
            }
        };
        Some((pick, causes))
    }

    /// Whether the replay looks for this attach among the live ones.
    fn attached(&mut self, (connection, _): Session, params: &Value) -> bool {
        let name = params["sessionId"].as_str().unwrap_or_default();
        let Some(facts) = self.survey.sessions.get(name).filter(|facts| !facts.explicit) else { return false };
        match self.survey.fate(name) {
            Fate::Replayed | Fate::IfThere => {
                self.listed(facts.target);
                let variable = self.state.variables.current(SESSION, (connection, None), &json!(name));
                self.state.histories.entry((connection, Some(variable))).or_default().is_waiting = facts.waits;
                return true;
            }
            Fate::Tab | Fate::Skipped => {}
        }
        false
    }

    /// The command that made the page call a binding. A stand-in is made to, as its script did.
    fn caller(&mut self, session: Session, params: &Value) -> Option<usize> {
        let commands = &mut self.state.plan.commands;
        let is_running =
            |it: &&usize| commands[**it].session == session && methods::runs_script(&commands[**it].method);
        match self.state.in_flight.iter().rfind(is_running).copied() {
            Some(script) if self.state.stand_ins.contains(&script) => {
                stand_in::add_call(&mut commands[script].params, &params["name"], &params["payload"]);
                Some(script)
            }
            // The call may be the doing of any script that is not there.
            _ if !self.is_sound || self.is_elided => None,
            script => script.or_else(|| Some(self.state.histories.get(&session)?.last_action.as_ref()?.0)),
        }
    }

    /// The command that ended a session which the replay has.
    fn detached(&mut self, root: Session, params: &Value) -> Option<usize> {
        let name = params["sessionId"].as_str().filter(|name| self.survey.fate(name) == Fate::Replayed)?;
        let ended = (root.0, Some(self.state.variables.known(SESSION, root, &json!(name))?));
        let (cause, in_flight) = self.state.histories.get(&root)?.last_ending.clone()?;
        self.excuse(ended, cause, &in_flight, true);
        // A frame's or a worker's session also ends when its page navigates, which is not the client's doing.
        self.survey.kind_of(name).map(|_| cause)
    }

    /// For an event of the main frame's navigation: the first command that could have begun it, and the likeliest.
    fn navigated(&mut self, rule: &Rule, session: Session, params: &Value) -> Option<(usize, usize)> {
        let frame = params["frameId"].as_str().or(params["frame"]["id"].as_str()).unwrap_or_default();
        let url = params["frame"]["url"].as_str().or(params["response"]["url"].as_str()).unwrap_or_default();
        let has_lifecycle = self.state.histories.get(&session).is_some_and(|history| history.has_lifecycle);
        // Some servers answer that command with the events that the present document has had.
        let is_retold = self.last_command(session, "Page.setLifecycleEventsEnabled").is_some_and(|it| {
            self.state.in_flight.contains(&it) && self.state.histories[&session].navigation.is_none()
        });
        let counts = match rule.method {
            "Page.lifecycleEvent" => params["name"] == "load" && !is_retold,
            "Page.loadEventFired" => !has_lifecycle,
            RESPONSE => params["type"] == "Document" && self.bounds.is_fixture(url),
            _ => params["frame"].get("parentId").is_none(),
        };
        let is_bystander = self.is_bystander(session);
        let history =
            self.state.histories.get_mut(&session).filter(|_| counts && !self.state.child_frames.contains(frame))?;
        let (first, (last, in_flight)) = (history.first_action?, history.last_action.clone()?);
        let cause = history.navigation.unwrap_or(last);
        // A load that the client asked for cannot come before it asked.
        let first = history.navigation.unwrap_or(first);
        if rule.role == Role::Load {
            history.settle();
        }
        self.excuse(session, cause, &in_flight, false);
        // Servers spell other URLs, such as those of error pages, in their own ways.
        ((rule.role == Role::Load || self.bounds.is_fixture(url)) && !is_bystander).then_some((first, cause))
    }

    /// A client that has several sessions on a page waits on the one that it acts on.
    fn is_bystander(&self, session: Session) -> bool {
        let histories = &self.state.histories;
        let target = histories.get(&session).and_then(|history| history.target.as_ref());
        let sessions = target.and_then(|target| histories.get(&(session.0, None))?.sessions.get(target));
        let last_action =
            sessions.into_iter().flatten().filter_map(|it| Some(histories.get(it)?.last_action.as_ref()?.0)).max();
        let actor = last_action.map(|command| self.state.plan.commands[command].session);
        actor.is_some_and(|actor| actor != session && self.hears_loads(actor))
    }

    /// Commands that overlap the end of their document or session succeed or fail by a race.
    fn excuse(&mut self, session: Session, cause: usize, in_flight: &[usize], may_be_silent: bool) {
        let commands = &mut self.state.plan.commands;
        for index in in_flight.iter().copied().chain(cause + 1..commands.len()) {
            let command = &mut commands[index];
            if command.session == session && !methods::navigates(&command.method) && !methods::releases(&command.method)
            {
                (command.may_fail, command.may_throw) = (true, true);
                command.may_be_silent |= may_be_silent;
            }
        }
    }

    fn expect(&mut self, mut expected: Expected, slots: &[Slot]) -> usize {
        let (index, variables) = (self.state.plan.events.len(), &mut self.state.variables);
        let mut introduced = HashMap::new();
        for slot in slots {
            let known = variables.known(&slot.kind, expected.session, &slot.value);
            let pointer = expected.rule.same_ids.iter().find(|pointer| slot.path.is(pointer));
            let is_new = expected.rule.introduces.contains(&slot.kind.as_str());
            let variable = match known {
                _ if is_new && !ids::is_global(&slot.kind) => *introduced
                    .entry((&slot.kind, slot.value.to_string()))
                    .or_insert_with(|| variables.introduce(&slot.kind, expected.session, &slot.value)),
                Some(variable) => variable,
                None => variables.introduce(&slot.kind, expected.session, &slot.value),
            };
            // The reply to createTarget may come after the attach, and then tells which target is ours.
            let is_attach = expected.rule.method == ATTACHED && slot.kind == TARGET;
            if let Some(pointer) = pointer.filter(|_| variables.has_source(variable) || known.is_some() || is_attach) {
                expected.same_ids.push((pointer, variable));
            }
            if (is_new || !variables.has_source(variable)) && (pointer.is_none() || is_attach) {
                variables.add_source(variable, Source::Event(index));
                expected.binds.push((slot.path.clone(), variable));
            }
        }
        if expected.rule.method == ATTACHED {
            let creator = self.last_command(expected.session, "Target.createTarget");
            expected.causes.extend(creator.filter(|_| expected.key.contains("page") && !expected.is_of_old_page));
        }
        self.state.plan.events.push(expected);
        index
    }

    /// Puppeteer holds back a response until its extra information has come, if the response announces any.
    fn expect_extra_info(&mut self, response: usize) {
        let plan = &mut self.state.plan;
        let Some(rule) = events::rule(EXTRA_INFO) else { return };
        let request = plan.events[response].binds.iter().find(|(path, _)| path.is("/requestId"));
        let same_ids = Vec::from_iter(request.map(|(_, variable)| ("/requestId", *variable)));
        plan.items.push(Item::Gate(plan.events.len()));
        let (key, lesser_keys, binds) = Default::default();
        plan.events.push(Expected {
            rule,
            key,
            lesser_keys,
            same_ids,
            binds,
            pick: Pick::Latest,
            ..plan.events[response].clone()
        });
    }
}
