//! A first reading of a recording, to decide which targets a replay has.
//!
//! A browser has pages before a client comes, and targets of its own making. A replay leaves the second kind alone.
//! If the client worked in a page of the first kind, so does the replay, or in a new one if the browser is somebody's.

use std::collections::{HashMap, HashSet};

use debugspec_handshakes::{Content, Entry, Transcript};
use debugspec_harness::json;
use debugspec_harness::manifest::Kind;
use debugspec_harness::protocols::cdp::methods;
use serde_json::Value;

use crate::cdp::events::ATTACHED;
use crate::cdp::path::descend;
use crate::cdp::stand_in::Properties;

#[derive(Default)]
pub struct Survey<'a> {
    pub transcript: Transcript<'a>,
    pub properties: Properties<'a>,
    pub sessions: HashMap<&'a str, SessionFacts<'a>>,
    pub connections: HashMap<u32, Kind>,
    /// The URL that each page had when the client first asked for its frames.
    pub first_urls: HashMap<&'a str, &'a str>,
    /// Whether a page downloaded something, or a script or a page of the recording speaks of that.
    pub may_download: bool,
    /// The pages that were there before the client and that it worked in, in the order in which it began to.
    pub old_pages: Vec<&'a str>,
    /// The ids, and all other strings and numbers, in the parameters of commands.
    pub given_back: HashSet<&'a Value>,
    launched: bool,
    /// The targets that a command of the client created.
    created: HashSet<&'a str>,
    /// The type of each target, and whether it was there before the client did anything.
    targets: HashMap<&'a str, (&'a str, bool)>,
}

#[derive(Clone, Default)]
pub struct SessionFacts<'a> {
    pub target: &'a str,
    /// The client asked for this session with a command.
    pub explicit: bool,
    /// The client did more on it than set it up.
    pub worked_on: bool,
    /// It was attached while its target waited for a debugger, and the client let it run.
    pub waits: bool,
    is_browser: bool,
}

/// What becomes of the commands on a recorded session.
#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Replayed,
    /// Replayed in a page that the live server has from the start, if it has one. Playwright sets up each such page.
    IfThere,
    /// Sent to whichever tabs the live server announces.
    Tab,
    Skipped,
}

impl<'a> Survey<'a> {
    pub fn new(entries: &'a [Entry], launched: bool) -> Self {
        Self::of_client(entries, launched, false)
    }

    /// `only_looks` is for a client that does without the pages which it finds: only navigating one is work in it.
    pub fn of_client(entries: &'a [Entry], launched: bool, only_looks: bool) -> Self {
        let mut survey = Self { launched, transcript: Transcript::new(entries), ..Self::default() };
        let answered: HashMap<_, _> =
            survey.transcript.commands.iter().filter_map(|it| Some((it.answered_at()?, it.json))).collect();
        let mut has_acted = false;
        for (position, entry) in entries.iter().enumerate() {
            match &entry.content {
                Content::Open { connection, path, .. } => {
                    survey.note_work(path.strip_prefix("/devtools/page/").unwrap_or_default());
                    let kind = [("/devtools/browser", Kind::Browser), ("/devtools/page/", Kind::Page)];
                    survey.connections.extend(
                        kind.into_iter().find(|(part, _)| path.starts_with(part)).map(|(_, kind)| (*connection, kind)),
                    );
                }
                Content::Send { message, .. } => {
                    let (method, session) =
                        (message["method"].as_str().unwrap_or_default(), message["sessionId"].as_str());

                    let works = methods::is_work(method) || methods::reads_page(method);
                    descend(&message["params"], &mut Vec::new(), &mut |_, value| {
                        survey.given_back.extend(Some(value).filter(|value| value.is_string() || value.is_number()));
                    });
                    survey.may_download |= works && json::render(&message["params"]).contains("download");
                    has_acted |=
                        (works && session.is_some()) || methods::navigates(method) || method == "Target.createTarget";
                    let is_found =
                        session.and_then(|it| survey.sessions.get(it)).is_some_and(|it| survey.was_there(it.target));
                    let works = works && !(only_looks && is_found && !methods::navigates(method));
                    if let Some(facts) = session.and_then(|session| survey.sessions.get_mut(session)).filter(|_| works)
                    {
                        facts.worked_on = true;
                        let target = facts.target;
                        survey.note_work(target);
                    }
                }
                Content::Receive { message, .. } if message.get("id").is_some() => {
                    if let Some(command) = answered.get(&position) {
                        survey.learn_from_reply(command, &message["result"], has_acted);
                    }
                }
                Content::Receive { message, .. } => survey.learn_from_event(message, has_acted),
                Content::Http(http) => {
                    let listed = http.body.as_array().map_or(std::slice::from_ref(&http.body), Vec::as_slice);
                    survey.created.extend(http.body["id"].as_str().filter(|_| http.path.starts_with("/json/new")));
                    listed.iter().for_each(|target| survey.learn_target(&target["id"], &target["type"], has_acted));
                }
                Content::Step(_) | Content::Close { .. } => {}
            }
        }
        survey.guess_kinds(entries);
        survey
    }

    pub fn fate(&self, session: &str) -> Fate {
        let Some(facts) = self.sessions.get(session) else { return Fate::Replayed };
        match self.type_of(facts.target) {
            _ if facts.explicit || self.created.contains(facts.target) => Fate::Replayed,
            "tab" => Fate::Tab,
            _ if !facts.worked_on && self.launched && self.was_there(facts.target) => Fate::IfThere,
            _ if !facts.worked_on => Fate::Skipped,
            _ => Fate::Replayed,
        }
    }

    /// Whether this is a page that the client found, and did not cause.
    pub fn was_there(&self, target: &str) -> bool {
        self.targets.get(target) == Some(&("page", true)) && !self.created.contains(target)
    }

    /// Whether the server attached a page by itself on the session of the command at `position`, after that command.
    pub fn attaches_pages_after(&self, position: usize) -> bool {
        let Some(command) = self.transcript.command_at(position) else { return false };
        let events = &self.transcript.events[self.transcript.events.partition_point(|event| event.entry < position)..];
        let is_unasked = |name: &str| self.sessions.get(name).is_some_and(|facts| !facts.explicit);
        events.iter().filter(|event| event.name == ATTACHED && event.session == command.session).any(|event| {
            event.body["targetInfo"]["type"] == "page" && event.body["sessionId"].as_str().is_some_and(is_unasked)
        })
    }

    /// Such as `page` or `tab`.
    pub fn type_of(&self, target: &str) -> &'a str {
        self.targets.get(target).map_or("", |(kind, _)| *kind)
    }

    /// Whether an id that a server lists may be taken over from the live server's list. In somebody's server only an
    /// engine's and the browser's own are: there is one of each, where a page would be the owner's.
    pub fn may_be_listed(&self, target: &str) -> bool {
        match self.type_of(target) {
            "node" | "browser" => true,
            "page" | "tab" => self.launched && !self.created.contains(target),
            _ => false,
        }
    }

    pub fn kind_of(&self, session: &str) -> Option<Kind> {
        let facts = self.sessions.get(session)?;
        match self.targets.get(facts.target).map(|(kind, _)| *kind) {
            _ if facts.is_browser => Some(Kind::Browser),
            Some("browser") => Some(Kind::Browser),
            Some("node") => Some(Kind::Engine),
            Some("page") | None => Some(Kind::Page),
            Some(_) => None,
        }
    }

    fn note_work(&mut self, target: &'a str) {
        if self.was_there(target) && !self.old_pages.contains(&target) {
            self.old_pages.push(target);
        }
    }

    fn learn_from_reply(&mut self, command: &'a Value, result: &'a Value, has_acted: bool) {
        let (method, params) = (command["method"].as_str().unwrap_or_default(), &command["params"]);
        match (method, result["sessionId"].as_str()) {
            ("Target.createTarget", _) => self.created.extend(result["targetId"].as_str()),
            ("Target.attachToTarget" | "Target.attachToBrowserTarget", Some(session)) => {
                let facts = self.sessions.entry(session).or_default();
                let target = params["targetId"].as_str().unwrap_or(facts.target);
                let is_browser = method == "Target.attachToBrowserTarget";
                *facts = SessionFacts { target, explicit: true, is_browser, ..facts.clone() };
            }
            ("Target.getTargets", _) => {
                let listed = result["targetInfos"].as_array().into_iter().flatten();
                listed.for_each(|info| self.learn_target(&info["targetId"], &info["type"], has_acted));
            }
            ("Page.getFrameTree" | "Page.getResourceTree", _) if !has_acted => {
                let frame = &result["frameTree"]["frame"];
                self.first_urls.extend(frame["id"].as_str().zip(frame["url"].as_str()));
            }
            ("Runtime.getProperties", _) => {
                self.properties.extend(params["objectId"].as_str().map(|object| (object, result)))
            }
            _ => {}
        }
    }

    fn learn_from_event(&mut self, message: &'a Value, has_acted: bool) {
        let (params, info) = (&message["params"], &message["params"]["targetInfo"]);
        self.may_download |= message["method"].as_str().is_some_and(|name| name.ends_with(".downloadWillBegin"));
        self.learn_target(&info["targetId"], &info["type"], has_acted);
        if let (true, Some(session)) = (message["method"] == ATTACHED, params["sessionId"].as_str()) {
            let facts = self.sessions.entry(session).or_default();
            let (target, waits) = (info["targetId"].as_str().unwrap_or_default(), params["waitingForDebugger"] == true);
            *facts = SessionFacts { target, waits, ..facts.clone() };
        }
    }

    fn learn_target(&mut self, id: &'a Value, kind: &'a Value, has_acted: bool) {
        if let (Some(id), Some(kind)) = (id.as_str(), kind.as_str()) {
            self.targets.entry(id).or_insert((kind, !has_acted));
        }
    }

    /// Where the path of a socket does not say what it leads to, the commands on its own session do.
    fn guess_kinds(&mut self, entries: &[Entry]) {
        let mut guesses = HashMap::new();
        for entry in entries {
            let Content::Send { connection, message } = &entry.content else { continue };
            let kind = match message["method"].as_str().unwrap_or_default() {
                _ if message.get("sessionId").is_some() => continue,
                method if methods::domain(method) == "Page" => (3, Kind::Page),
                method if matches!(methods::domain(method), "Runtime" | "Debugger") => (2, Kind::Engine),
                method if matches!(methods::domain(method), "Target" | "Browser") => (1, Kind::Browser),
                _ => (0, Kind::Engine),
            };
            guesses.entry(*connection).and_modify(|best| *best = kind.max(*best)).or_insert(kind);
        }
        for (connection, (_, kind)) in guesses {
            self.connections.entry(connection).or_insert(kind);
        }
    }
}
