//! From a recording to a plan.

mod expect;
mod history;
mod variables;

use std::collections::{BTreeSet, HashMap, HashSet};

use debugspec_handshakes::needs::{Habit, Needs};
use debugspec_handshakes::{Content, EXPECTED, Entry};
use debugspec_harness::manifest::Kind;
use debugspec_harness::protocols::cdp::{METHOD_NOT_FOUND, methods};
use debugspec_harness::schema::Model;
use serde_json::{Value, json};

use history::History;
use variables::Variables;

use super::events::LIFECYCLE;
use super::ids::{self, SESSION, TARGET};
use super::plan::{Connection, Item, Plan, Planned, Session, Source};
use super::safety::Bounds;
use super::stand_in;
use super::survey::{Fate, Survey};
use crate::verdicts::needs::is_needed;

const DOWNLOAD_BEHAVIOR: &str = "Browser.setDownloadBehavior";

/// `entries` have the live fixtures in them already.
pub fn compile(entries: &[Entry], model: &Model, needs: Option<&Needs>, bounds: &Bounds) -> Plan {
    let survey = Survey::new(entries, bounds.launched);
    let mut compiler = Compiler { model, needs, bounds, survey: &survey, state: State::default() };
    for (position, entry) in entries.iter().enumerate() {
        compiler.state.entry = position;
        compiler.entry(position, &entry.content);
        let plan = &mut compiler.state.plan;
        plan.entries.resize(plan.items.len(), position);
    }
    let stop_is_load = compiler.does_without(Habit::Event { event: LIFECYCLE.into(), name: Some("load".into()) });
    let State { plan, variables, .. } = compiler.state;
    Plan { variables: variables.into_list(), stop_is_load, ..plan }
}

struct Compiler<'a> {
    model: &'a Model,
    needs: Option<&'a Needs>,
    bounds: &'a Bounds,
    survey: &'a Survey<'a>,
    state: State,
}

#[derive(Default)]
struct State {
    /// The index of the entry that is being compiled.
    entry: usize,
    plan: Plan,
    variables: Variables,
    connections: HashMap<u32, usize>,
    /// The command that the entry at each position answers.
    answered_at: HashMap<usize, usize>,
    /// Commands whose recorded reply is still to come.
    in_flight: BTreeSet<usize>,
    histories: HashMap<Session, History>,
    child_frames: HashSet<String>,
    /// The recorded browser contexts whose downloads go to the scratch folder. Null is the default one.
    diverted: HashSet<Value>,
    /// How many events have been recorded of each session, method and key.
    counts: HashMap<(Session, &'static str, String), usize>,
}

impl Compiler<'_> {
    fn entry(&mut self, position: usize, content: &Content) {
        match content {
            Content::Step(name) => self.state.plan.items.push(Item::Step(name.clone())),
            Content::Http(http) => {
                let path = http.path.split('?').next().unwrap_or_default();
                let only_reads =
                    matches!(path.trim_end_matches('/'), "/json" | "/json/list" | "/json/version" | "/json/protocol");
                if only_reads && http.status == 200 {
                    self.state.plan.items.push(Item::Get(path.into()));
                }
            }
            Content::Open { connection, path, offer } => {
                let index = self.open(*connection, path);
                self.state.plan.connections[index].offer.clone_from(offer);
            }
            Content::Send { connection, message } => self.command(position, *connection, message),
            Content::Receive { message, .. } if message.get("id").is_some() => self.reply(position, message),
            Content::Receive { connection, message } => self.event(*connection, message),
            Content::Close { connection, .. } => {
                self.state.plan.items.extend(self.state.connections.remove(connection).map(Item::Close));
            }
        }
    }

    fn does_without(&self, habit: Habit) -> bool {
        is_needed(self.needs, &habit) == Some(false)
    }

    /// The index of a recorded connection. A recording that starts in the middle of one has no entry that opens it.
    fn open(&mut self, number: u32, path: &str) -> usize {
        if let Some(index) = self.state.connections.get(&number) {
            return *index;
        }
        let index = self.state.plan.connections.len();
        let kind = self.survey.connections.get(&number).copied().unwrap_or(Kind::Browser);
        let page = path.strip_prefix("/devtools/page/");
        let target = page.map(|id| self.state.variables.current(TARGET, (index, None), &json!(id)));
        let url = page.and_then(|id| self.survey.first_urls.get(id)).filter(|url| self.bounds.is_fixture(url));
        self.state.plan.connections.push(Connection { kind, target, url: url.map(|url| (*url).into()), offer: None });
        self.state.plan.items.push(Item::Open(index));
        self.state.connections.insert(number, index);
        index
    }

    fn session(&mut self, connection: u32, message: &Value) -> (Session, Fate) {
        let connection = self.open(connection, "");
        let Some(name) = message["sessionId"].as_str().filter(|name| !name.is_empty()) else {
            return ((connection, None), Fate::Replayed);
        };
        let variable = self.state.variables.current(SESSION, (connection, None), &json!(name));
        ((connection, Some(variable)), self.survey.fate(name))
    }

    fn command(&mut self, position: usize, connection: u32, message: &Value) {
        let Some(method) = message["method"].as_str().filter(|method| !methods::is_forbidden(method)) else { return };
        let (session, mut fate) = self.session(connection, message);
        let reply = self.survey.transcript.command_at(position).and_then(|command| command.reply);
        let result = reply.map_or(&Value::Null, |(_, reply)| &reply["result"]);
        let mut params = message["params"].clone();
        if params["sessionId"]
            .as_str()
            .is_some_and(|other| matches!(self.survey.fate(other), Fate::Tab | Fate::Skipped))
        {
            fate = Fate::Skipped;
        }
        if fate == Fate::Replayed && self.survey.was_there(params["targetId"].as_str().unwrap_or_default()) {
            self.open_page_for(session.0, &params["targetId"]);
        }
        let (value, has_effect) = (stand_in::required_value(&params, result), stand_in::has_effect(&params));
        stand_in::fill(&mut params, result, &self.survey.properties);
        self.bounds.confine(method, &mut params);
        self.divert_downloads(session.0, method, &params);
        let slots =
            self.model.commands.get(method).map(|command| ids::slots(self.model, method, &command.parameters, &params));
        let uses = slots
            .into_iter()
            .flatten()
            .map(|slot| (slot.path, self.state.variables.current(&slot.kind, session, &slot.value)));
        let kind = message["sessionId"].as_str().and_then(|session| self.survey.kind_of(session));
        // Nobody knows what a script would have given if the recorded server had run it.
        let is_open = reply.is_some_and(|(_, reply)| reply[EXPECTED] == true)
            && (methods::runs_script(method) || !result.is_object());
        let planned = Planned {
            entry: position,
            session,
            kind,
            method: method.into(),
            uses: uses.collect(),
            enabler: self.first_command(session, &format!("{}.enable", methods::domain(method))),
            is_assertion: value.is_some() && has_effect,
            value,
            may_fail: !result.is_object(),
            may_be_silent: reply.is_none(),
            gives_document: is_document(result).filter(|_| method == "DOM.resolveNode"),
            ignores_reply: self.does_without(Habit::Reply { method: method.into() })
                || (kind == Some(Kind::Page) && self.does_without(Habit::ReplyOnPages { method: method.into() })),
            may_throw: is_open || has_thrown(result) || params["throwOnSideEffect"] == true,
            params,
            ..Planned::default()
        };
        let plan = &mut self.state.plan;
        let index = plan.commands.len();
        let is_routine = fate == Fate::Tab
            && planned.uses.is_empty()
            && plan.tab_routine.iter().all(|other| plan.commands[*other].method != method);
        plan.commands.push(planned);
        if reply.is_some_and(|(_, reply)| reply["error"]["code"] == METHOD_NOT_FOUND) {
            plan.done_without.insert(method.into());
        }
        match fate {
            Fate::Tab if is_routine => plan.tab_routine.push(index),
            // It stays among the commands, to be probed if nothing else gives its method a verdict.
            Fate::Tab | Fate::Skipped => {}
            Fate::Replayed | Fate::StandIn | Fate::IfThere => {
                plan.items.push(Item::Send(index));
                self.note_target(session, message);
                self.remember(index, has_effect);
                if let Some((answered_at, _)) = reply {
                    self.state.answered_at.insert(answered_at, index);
                    self.state.in_flight.insert(index);
                }
            }
        }
    }

    fn reply(&mut self, position: usize, message: &Value) {
        let Some(index) = self.state.answered_at.remove(&position) else { return };
        self.state.in_flight.remove(&index);
        let State { plan, variables, histories, .. } = &mut self.state;
        let command = &mut plan.commands[index];
        let returns = self.model.commands.get(&command.method).map_or(&[][..], |operation| &operation.returns);
        let lists = matches!(command.method.as_str(), "Target.getTargets" | "Target.getBrowserContexts");
        for slot in ids::slots(self.model, &command.method, returns, &message["result"]) {
            // What a server lists may be some user's.
            if !lists
                || slot.path.is("/defaultBrowserContextId")
                || self.survey.may_be_listed(slot.value.as_str().unwrap_or_default())
            {
                let variable = variables.current(&slot.kind, command.session, &slot.value);
                variables.add_source(variable, Source::Reply(index));
                command.binds.push((slot.path, variable));
            }
        }
        let history = histories.entry(command.session).or_default();
        if command.may_throw && history.navigation == Some(index) {
            // Whether an error page loads is the server's own affair.
            history.settle();
        }
        // A server may hold its replies while a target waits for its debugger, and clients do not wait for them.
        if history.is_waiting && message[EXPECTED] != true {
            history.deferred.push(index);
        } else {
            plan.items.push(Item::Reply(index));
        }
    }

    /// Without this, what a page of the replay downloads would land in the user's own folder.
    fn divert_downloads(&mut self, connection: usize, method: &str, params: &Value) {
        let context = &params["browserContextId"];
        let is_page = self.state.plan.connections[connection].kind == Kind::Page;
        let makes_page = method == "Target.createTarget" || (is_page && methods::has_effects(method));
        if method == DOWNLOAD_BEHAVIOR {
            self.state.diverted.insert(context.clone());
        } else if makes_page && self.survey.may_download && self.state.diverted.insert(context.clone()) {
            let mut params = json!({"behavior": "allow", "downloadPath": self.bounds.scratch});
            if !context.is_null() {
                params["browserContextId"] = context.clone();
            }
            self.add_command(connection, DOWNLOAD_BEHAVIOR, params, json!({}));
            self.state.plan.commands.last_mut().into_iter().for_each(|added| added.may_fail = true);
        }
    }

    /// Has the replay open a page in place of one that the client found.
    fn open_page_for(&mut self, connection: usize, recorded: &Value) {
        let target = self.state.variables.current(TARGET, (connection, None), recorded);
        if !self.state.variables.has_source(target)
            && self.state.plan.connections.iter().all(|other| other.target != Some(target))
        {
            self.divert_downloads(connection, "Target.createTarget", &Value::Null);
            self.add_command(
                connection,
                "Target.createTarget",
                json!({"url": "about:blank"}),
                json!({"targetId": recorded}),
            );
        }
    }

    /// Puts a command of the replay's own into the conversation, as if the recording had it with this result.
    fn add_command(&mut self, connection: usize, method: &str, params: Value, result: Value) {
        let (session, index) = ((connection, None), self.state.plan.commands.len());
        let Some(operation) = self.model.commands.get(method) else { return };
        let variables = &mut self.state.variables;
        let mut bound = |fields, object| -> Vec<_> {
            let slots = ids::slots(self.model, method, fields, object);
            slots.into_iter().map(|slot| (slot.path, variables.current(&slot.kind, session, &slot.value))).collect()
        };
        let (uses, binds) = (bound(&operation.parameters, &params), bound(&operation.returns, &result));
        binds.iter().for_each(|(_, variable)| variables.add_source(*variable, Source::Reply(index)));
        self.state.plan.commands.push(Planned {
            entry: self.state.entry,
            session,
            method: method.into(),
            params,
            uses,
            binds,
            added: true,
            ..Planned::default()
        });
        self.state.plan.items.extend([Item::Send(index), Item::Reply(index)]);
    }
}

/// Whether the node in a result of `DOM.resolveNode` is a document, if its class tells.
pub fn is_document(result: &Value) -> Option<bool> {
    let class = result["object"]["className"].as_str()?;
    (class.ends_with("Document") || class.ends_with("Element")).then(|| class.ends_with("Document"))
}

/// Whether a successful reply says that its script threw or that its navigation failed.
pub fn has_thrown(result: &Value) -> bool {
    result["exceptionDetails"].is_object() || result["errorText"].as_str().is_some_and(|text| !text.is_empty())
}
