//! From a recording to a plan.

mod aims;
mod awaited;
mod checks;
mod expect;
mod history;
mod pages;
mod variables;
mod waits;

use std::collections::{BTreeSet, HashMap, HashSet};

use debugspec_handshakes::needs::{Habit, Needs};
use debugspec_handshakes::{Content, EXPECTED, Entry, Message, Part, REQUIRED};
use debugspec_harness::manifest::Kind;
use debugspec_harness::protocols::cdp::{METHOD_NOT_FOUND, methods};
use debugspec_harness::schema::Model;
use debugspec_harness::{json, secrets};
use serde_json::{Value, json};

use history::{History, Page, PageState, Race};
use variables::Variables;

use super::events::LIFECYCLE;
use super::ids::{self, SESSION};
use super::nested::NESTED;
use super::plan::{Item, Plan, Planned, Session, Source};
use super::repair::sessions::skips_pages;
use super::safety::Bounds;
use super::stand_in;
use super::survey::{Fate, Survey};
use crate::playback::Playback;
use crate::verdicts::needs::is_needed;

/// Older commands are not looked at as still being in flight.
const MOST_IN_FLIGHT: usize = 64;
/// A larger id is not a count.
const LARGEST_KEPT_ID: i64 = 1 << 20;

/// `entries` have the live fixtures in them already.
pub fn compile(entries: &[Entry], playback: Playback, model: &Model, bounds: &Bounds) -> Plan {
    let Playback { needs, is_sound, has_own_needs, .. } = playback;
    let survey = Survey::of_client(
        entries,
        bounds.launched,
        has_own_needs && is_needed(needs, &Habit::FirstPage) == Some(false),
    );
    let is_elided = playback.recording.header.elided;
    let mut compiler = Compiler { model, needs, bounds, is_sound, is_elided, survey: &survey, state: State::default() };
    for (position, entry) in entries.iter().enumerate() {
        compiler.state.entry = position;
        compiler.entry(entry);
        let plan = &mut compiler.state.plan;
        plan.entries.resize(plan.items.len(), position);
    }
    let stop_is_load = compiler.does_without(Habit::Event { event: LIFECYCLE.into(), name: Some("load".into()) });
    compiler.settle_races();
    let State { plan, variables, .. } = compiler.state;
    let plan =
        Plan { variables: variables.into_list(), stop_is_load, has_old_page: !survey.old_pages.is_empty(), ..plan };
    Plan { relied_on: relied_on(&plan), keeps_results: playback.keeps_results, ..plan }
}

fn relied_on(plan: &Plan) -> BTreeSet<String> {
    let giver = |(_, variable): &(_, usize)| match plan.variables[*variable].sources.first() {
        Some(Source::Reply(giver)) => Some(&plan.commands[*giver]),
        _ => None,
    };
    let givers = plan.commands.iter().flat_map(|command| &command.uses).filter_map(giver);
    let works = |it: &&Planned| {
        methods::is_work(&it.method) || methods::has_effects(&it.method) || methods::reads_page(&it.method)
    };
    plan.commands.iter().filter(works).chain(givers).map(|command| command.method.clone()).collect()
}

struct Compiler<'a> {
    model: &'a Model,
    needs: Option<&'a Needs>,
    bounds: &'a Bounds,
    is_sound: bool,
    is_elided: bool,
    survey: &'a Survey<'a>,
    state: State,
}

#[derive(Default)]
struct State {
    /// The index of the entry that is being compiled.
    entry: usize,
    /// When the client last spoke or was answered.
    millis: u64,
    /// The name of the step that is under way, and its first command.
    step: Option<(String, usize)>,
    plan: Plan,
    variables: Variables,
    connections: HashMap<u32, usize>,
    /// The command that the entry at each position answers.
    answered_at: HashMap<usize, usize>,
    /// Commands whose recorded reply is still to come.
    in_flight: BTreeSet<usize>,
    histories: HashMap<Session, History>,
    child_frames: HashSet<String>,
    pages: HashMap<Page, PageState>,
    /// The target of each connection that is a page's own socket.
    sockets: HashMap<usize, String>,
    /// The URL with which each page of a `/json/new` began.
    opened_at: HashMap<String, String>,
    races: Vec<Race>,
    /// The commands whose scripts are stand-ins.
    stand_ins: HashSet<usize>,
    /// The recorded browser contexts whose downloads go to the scratch folder. Null is the default one.
    diverted: HashSet<Value>,
    /// The ids of the requests for a page's icon.
    icon_requests: HashSet<Value>,
    /// The needed events that the step has had.
    awaited: Vec<Habit>,
    /// How many events have been recorded of each session, method and key.
    counts: HashMap<(Session, &'static str, String), usize>,
}

impl Compiler<'_> {
    fn entry(&mut self, Entry { millis, content }: &Entry) {
        let (position, silence) = (self.state.entry, millis.saturating_sub(self.state.millis));
        if !matches!(content.part(), Part::Event { .. }) {
            self.state.millis = *millis;
        }
        match content {
            Content::Step(name) => {
                self.state.step = Some((name.clone(), self.state.plan.commands.len()));
                self.state.awaited.clear();
                self.state.plan.items.push(Item::Step(name.clone()));
            }
            Content::Http(http) => self.request(http),
            Content::Open { connection, path, offer } => {
                let index = self.open(*connection, path);
                self.state.plan.connections[index].offer.clone_from(offer);
            }
            Content::Send { connection, message } => self.command(*connection, message, silence),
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

    fn page_of(&self, connection: usize, message: &Value) -> Page {
        let facts = message["sessionId"].as_str().and_then(|session| self.survey.sessions.get(session));
        facts
            .map(|facts| facts.target.into())
            .or_else(|| self.state.sockets.get(&connection).cloned())
            .ok_or(connection)
    }

    fn session(&mut self, connection: u32, message: &Value) -> (Session, Fate) {
        let connection = self.open(connection, "");
        let Some(name) = message["sessionId"].as_str().filter(|name| !name.is_empty()) else {
            return ((connection, None), Fate::Replayed);
        };
        let variable = self.state.variables.current(SESSION, (connection, None), &json!(name));
        ((connection, Some(variable)), self.survey.fate(name))
    }

    fn command(&mut self, connection: u32, message: &Value, silence: u64) {
        let Some(method) = message["method"].as_str().filter(|method| !methods::is_forbidden(method)) else { return };
        let (session, mut fate) = self.session(connection, message);
        let position = self.state.entry;
        let reply = self.survey.transcript.command_at(position).and_then(|command| command.reply);
        let result = reply.map_or(&Value::Null, |(_, reply)| &reply["result"]);
        let mut params = message["params"].clone();
        if params["sessionId"]
            .as_str()
            .is_some_and(|other| matches!(self.survey.fate(other), Fate::Tab | Fate::Skipped))
        {
            fate = Fate::Skipped;
        }
        if params.get("requestId").is_some_and(|id| self.state.icon_requests.contains(id)) {
            fate = Fate::Skipped;
        }
        // The recorded server has no tabs, and gave pages all the same. One that has them needs to be asked for pages.
        if method == "Target.setAutoAttach" && skips_pages(&params) && self.survey.attaches_pages_after(position) {
            params.as_object_mut().map(|params| params.remove("filter"));
        }
        let page = self.page_of(session.0, message);
        if fate == Fate::Replayed {
            if let Some(url) = result["root"]["documentURL"].as_str().filter(|_| !self.hears_loads(session)) {
                self.note_loading(page.clone(), url, true);
            }
            self.await_page(page.clone(), session, method);
            let is_servers = |target: &str| {
                self.first_page() == Some(target) || (self.bounds.launched && self.survey.was_there(target))
            };
            self.state.plan.touches_servers_page |=
                page.as_deref().is_ok_and(is_servers) || params["targetId"].as_str().is_some_and(is_servers);
        }
        let is_required = reply.is_some_and(|(_, reply)| reply[REQUIRED] == true);
        let value = stand_in::required_value(&params, result).or_else(|| {
            result["result"]
                .get("value")
                .filter(|it| is_required && !json::render(it).contains(secrets::REDACTED))
                .cloned()
        });
        let has_effect = stand_in::has_effect(&params);
        stand_in::fill(&mut params, result, &self.survey.properties);
        self.bounds.confine(method, &mut params);
        self.divert_downloads(session.0, method, &params);
        let slots =
            self.model.commands.get(method).map(|command| ids::slots(self.model, method, &command.parameters, &params));
        let uses = slots
            .into_iter()
            .flatten()
            .filter_map(|slot| Some((slot.path, self.state.variables.used(&slot.kind, session, &slot.value)?)));
        let kind = message["sessionId"].as_str().and_then(|session| self.survey.kind_of(session));
        // Nobody knows what a script would have given if the recorded server had run it.
        let is_open = reply.is_some_and(|(_, reply)| reply[EXPECTED] == true)
            && (methods::runs_script(method) || !result.is_object());
        let planned = Planned {
            entry: position,
            session,
            kind,
            method: method.into(),
            id: message["id"].as_i64().filter(|id| (0..LARGEST_KEPT_ID).contains(id)),
            is_nested: message[NESTED] == true,
            uses: uses.collect(),
            enabler: self.first_command(session, &format!("{}.enable", methods::domain(method))),
            is_assertion: value.is_some() && has_effect,
            value,
            may_fail: !result.is_object(),
            may_be_silent: reply.is_none(),
            is_suspect: reply.is_some_and(|(_, reply)| reply[EXPECTED] == true),
            may_give_nothing: methods::runs_script(method) && has_effect && result["result"]["subtype"] != "node",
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
            Fate::Replayed | Fate::IfThere => {
                plan.items.push(Item::Send(index));
                self.note_target(session, message);
                self.remember(index, has_effect);
                self.aim(index);
                self.add_checks(index, result, has_effect, self.is_sound || is_required);
                if has_effect {
                    self.add_patience(index, result, silence);
                } else {
                    self.state.stand_ins.insert(index);
                }
                let url = message["params"]["url"].as_str().filter(|_| result.is_object() && !has_thrown(result));
                match (method, url, result["targetId"].as_str()) {
                    ("Target.createTarget", Some(url), Some(target)) => {
                        self.note_loading(Ok(target.into()), url, false)
                    }
                    ("Page.navigate", Some(url), _) if !self.hears_loads(session) => {
                        self.note_loading(page, url, false)
                    }
                    _ => {}
                }
                if let Some((answered_at, _)) = reply {
                    self.state.answered_at.insert(answered_at, index);
                    self.state.in_flight.insert(index);
                }
                if fate == Fate::Replayed {
                    self.keep_overlap(index);
                }
            }
        }
    }

    /// If a command's id was in flight on a session that the replay may not have, a harmless twin takes that place.
    fn keep_overlap(&mut self, index: usize) {
        let (Planned { entry, session, id, .. }, recorded) =
            (&self.state.plan.commands[index], &self.survey.transcript.commands);
        let (earlier, rest) = recorded.split_at(recorded.partition_point(|command| command.entry < *entry));
        let overlaps = |other: &Message| {
            let is_left_out = other.session.1.is_some_and(|name| self.survey.fate(name) != Fate::Replayed);
            let is_equal = other.session.0 == rest[0].session.0 && other.json["id"].as_i64() == *id;
            is_left_out && is_equal && other.answered_at().is_none_or(|answered| answered > *entry)
        };
        let (root, id) = ((session.0, None), *id);
        if session.1.is_some()
            && id.is_some()
            && earlier.iter().rev().take(MOST_IN_FLIGHT).any(overlaps)
            && let Some(twin) = self.add_command(root, "Browser.getVersion", json!({}), json!({}))
        {
            (twin.id, twin.may_fail) = (id, true);
        }
    }

    fn reply(&mut self, position: usize, message: &Value) {
        let Some(index) = self.state.answered_at.remove(&position) else { return };
        self.state.in_flight.remove(&index);
        let (result, Planned { method, session, .. }) = (&message["result"], &self.state.plan.commands[index]);
        let (returns, session) = (self.model.commands.get(method).map_or(&[][..], |it| &it.returns), *session);
        // What a server lists may be some user's.
        let lists = matches!(method.as_str(), "Target.getTargets" | "Target.getBrowserContexts");
        for slot in ids::slots(self.model, &method.clone(), returns, result) {
            let variable = match lists && !slot.path.is("/defaultBrowserContextId") {
                true => self.listed(slot.value.as_str().unwrap_or_default()),
                false => Some(self.state.variables.given(&slot.kind, session, &slot.value)),
            };
            if let Some(variable) = variable {
                self.state.variables.add_source(variable, Source::Reply(index));
                self.state.plan.commands[index].binds.push((slot.path, variable));
            }
        }
        self.note_boxes(index, result);
        let State { plan, histories, .. } = &mut self.state;
        let command = &plan.commands[index];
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

    /// Puts a command of the replay's own into the conversation, as if the recording had it with this result.
    fn add_command(&mut self, session: Session, method: &str, params: Value, result: Value) -> Option<&mut Planned> {
        let (index, operation) = (self.state.plan.commands.len(), self.model.commands.get(method)?);
        let is_nested =
            self.state.plan.commands.iter().rfind(|it| it.session == session).is_some_and(|it| it.is_nested);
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
            is_nested,
            added: true,
            ..Planned::default()
        });
        self.state.plan.items.extend([Item::Send(index), Item::Reply(index)]);
        self.state.plan.commands.last_mut()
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
