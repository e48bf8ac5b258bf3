//! Keeping a connection to somebody's server inside what the run itself made. It has no socket and no clock.
//!
//! A command goes out only if its [`Scope`] is known to end there, as it is or once it names a browser context of the
//! run's own. Any other is held back.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};

use super::message::{Command, Event};
use super::methods::{self, Scope};
use crate::json::{self, items};

/// Ids that no server has given out, for a command that has to name something.
pub const NO_SUCH_ID: &str = "debugspec-unknown";
pub const NO_SUCH_NUMBER: i64 = 999_999_999;

const CONTEXT: &str = "browserContextId";
const MAX_TRACKED_IDS: usize = 100_000;

/// Whether a browser can keep the run's pages and data apart from its owner's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Contexts {
    #[default]
    None,
    /// A connection can have only one browser context at a time.
    One,
    Several,
}

/// What one case has made in the server, on any of its connections. Cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct Belongings(Arc<Mutex<Made>>);

/// Something to remove after a case, as the command that removes it, that command's parameter, and the id.
pub type Leftover = (&'static str, &'static str, String);

#[derive(Debug, Default)]
struct Made {
    contexts: HashSet<String>,
    /// Each with its browser context, if that is the run's own too.
    targets: HashMap<String, Option<String>>,
    windows: HashSet<i64>,
    leftovers: BTreeSet<Leftover>,
    /// The context in place of the default one, where all connections share it.
    substitute: Option<String>,
}

/// What a session talks to.
#[derive(Clone, Debug, PartialEq)]
pub enum Destination {
    /// The endpoint of a browser that has pages.
    Browser,
    /// The endpoint in front of an engine, which has no profile to harm.
    EngineHost,
    /// The engine or the page that the user named.
    Named,
    /// A target of the run's, with its browser context if that is the run's too.
    Own(Option<String>),
    Foreign,
}

/// Why a command cannot go out as it is.
#[derive(Debug, PartialEq)]
pub enum NotAdmitted {
    /// It can, once [`Confinement::set_substitute`] has a context for it.
    NeedsContext,
    /// What it would reach, worded to follow "it".
    HeldBack(&'static str),
}

#[derive(Debug)]
pub struct Confinement {
    pub contexts: Contexts,
    /// Whether the context in place of the default one is the case's, and outlives this connection.
    pub shares_context: bool,
    /// Whether the user accepts losing the target that they named.
    may_disturb: bool,
    root: Destination,
    belongings: Belongings,
    substitute: Option<String>,
    /// The target of each session.
    sessions: HashMap<String, String>,
    /// The targets that are the server itself: its engine, and the browser.
    hosts: HashMap<String, Destination>,
    /// The commands whose result names something new, by id and session.
    pending: HashMap<(i64, Option<String>), Command>,
}

impl Belongings {
    pub fn leave(&self, leftover: Leftover) {
        self.made().leftovers.insert(leftover);
    }

    pub fn leftovers(&self) -> BTreeSet<Leftover> {
        self.made().leftovers.clone()
    }

    /// Has a target closed when the case ends.
    pub fn add_target(&self, target: &str) {
        self.leave(("Target.closeTarget", "targetId", target.into()));
        self.made().targets.entry(target.into()).or_default();
    }

    /// The place of the page whose own socket has this path.
    pub fn destination_behind(&self, path: &str) -> Destination {
        let made = self.made();
        let target = path.split(['/', '?']).find_map(|segment| made.targets.get(segment));
        Destination::Own(target.cloned().flatten())
    }

    fn made(&self) -> MutexGuard<'_, Made> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Confinement {
    pub fn new(root: Destination, contexts: Contexts, may_disturb: bool, belongings: Belongings) -> Self {
        let (substitute, sessions, hosts, pending) = Default::default();
        Self { contexts, shares_context: false, may_disturb, root, belongings, substitute, sessions, hosts, pending }
    }

    /// Lets a command go, with a browser context of the run's own in place of the owner's if it needs one.
    pub fn admit(&mut self, command: &mut Command) -> Result<(), NotAdmitted> {
        let place = self.destination_of(command.session.as_deref());
        let held_back = |reason| Err(NotAdmitted::HeldBack(reason));
        match (methods::scope(&command.method), &place) {
            (Scope::Connection, _) => Ok(()),
            (_, Destination::Foreign) => held_back("is for a target that debugspec did not open"),
            (Scope::Browser | Scope::Forbidden, _) => held_back("is not known to stay inside the run's own pages"),
            (Scope::Session | Scope::Target, Destination::Browser) if lacks_required_parameters(command) => Ok(()),
            (Scope::Session | Scope::Target, Destination::Browser) => {
                held_back("could act on every page of the browser")
            }
            (Scope::Target, Destination::Named) if !self.may_disturb && !lacks_required_parameters(command) => {
                held_back("would change a target that debugspec did not open, which --allow-crash permits")
            }
            // In the owner's context, a page shares its host's cookies and the owner's folder of downloads.
            (_, Destination::Own(None)) if mentions_what_is_shared(command) => held_back(OWNERS_DATA),
            (Scope::Session | Scope::Target, _) | (Scope::Profile, Destination::Own(Some(_))) => Ok(()),
            (Scope::Profile | Scope::NamedContext, Destination::EngineHost) => Ok(()),
            (Scope::Profile, _) => held_back(OWNERS_DATA),
            (Scope::NamedContext, _) => self.name_own_context(command, place),
            (Scope::NamedTarget, _) => self.check_target(command, &place),
            (Scope::NamedWindow, _) => match command.params["windowId"].as_i64() {
                None | Some(NO_SUCH_NUMBER) => Ok(()),
                Some(window) if self.belongings.made().windows.contains(&window) => Ok(()),
                Some(_) => held_back("would move a window that the browser's owner may be using"),
            },
        }
    }

    /// Takes the context that was asked for in place of the default one. If the server gave none, there is no asking again.
    pub fn set_substitute(&mut self, context: Option<&str>) {
        match context {
            None => self.contexts = Contexts::None,
            Some(context) if self.is_shared() => self.belongings.made().substitute = Some(context.into()),
            Some(context) => self.substitute = Some(context.into()),
        }
    }

    /// An unused substitute that has to go before `command`, which asks for a context too, can succeed.
    pub fn take_context_in_the_way(&mut self, command: &Command) -> Option<String> {
        let wants_the_place = self.contexts == Contexts::One && command.method == "Target.createBrowserContext";
        let made = self.belongings.made();
        self.substitute.take_if(|context| wants_the_place && !made.targets.values().flatten().any(|it| it == context))
    }

    /// Whether the session is on a target of the server's owner.
    pub fn is_foreign(&self, session: &str) -> bool {
        self.destination_of(Some(session)) == Destination::Foreign
    }

    pub fn sent(&mut self, command: &Command) {
        const NAME_SOMETHING: [&str; 6] = [
            "Browser.getWindowForTarget",
            "Target.attachToBrowserTarget",
            "Target.attachToTarget",
            "Target.createBrowserContext",
            "Target.createTarget",
            "Target.getTargets",
        ];
        if NAME_SOMETHING.contains(&command.method.as_str()) {
            self.pending.insert((command.id, command.session.clone()), command.clone());
        }
    }

    /// `result` is null for an error.
    pub fn replied(&mut self, id: i64, session: Option<&str>, result: &Value) {
        let Some(command) = self.pending.remove(&(id, session.map(Into::into))) else { return };
        let (text, target) = (|key: &str| result[key].as_str().map(String::from), command.params["targetId"].as_str());
        let context = self.own_context(&command.params[CONTEXT]);
        let subject =
            target.map_or_else(|| self.destination_of(command.session.as_deref()), |id| self.destination_of_target(id));
        items(&result["targetInfos"]).iter().for_each(|info| self.note_host(info));
        self.sessions.extend(text("sessionId").map(|session| (session, target.unwrap_or(BROWSER).into())));
        let mut made = self.belongings.made();
        made.contexts.extend(text(CONTEXT));
        made.targets.extend(text("targetId").map(|target| (target, context)));
        // A page in the owner's context is a tab in the owner's window.
        made.windows.extend(result["windowId"].as_i64().filter(|_| matches!(subject, Destination::Own(Some(_)))));
    }

    pub fn heard(&mut self, event: &Event) {
        let info = &event.params["targetInfo"];
        let Some(target) = info["targetId"].as_str().filter(|_| self.sessions.len() < MAX_TRACKED_IDS) else { return };
        self.note_host(info);
        let opener = info["openerId"].as_str().map(|opener| self.destination_of_target(opener));
        // A popup outlives its opener, and no context of the run's own takes this one with it.
        if opener == Some(Destination::Own(None)) {
            self.belongings.add_target(target);
        }
        let Some(session) = event.params["sessionId"].as_str() else { return };
        self.sessions.insert(session.into(), target.into());
        let parent = opener.unwrap_or_else(|| self.destination_of(event.session.as_deref()));
        // Without a context to tell by, a target that comes while one is being created is taken to be that one.
        let is_creating =
            |command: &Command| command.method == "Target.createTarget" && command.params[CONTEXT].is_null();
        let context = match (self.own_context(&info[CONTEXT]), parent) {
            (Some(context), _) => Some(context),
            (None, Destination::Own(context)) => context,
            (None, _) if self.pending.values().any(is_creating) => None,
            (None, _) => return,
        };
        self.belongings.made().targets.entry(target.into()).or_insert(context);
    }

    fn name_own_context(&mut self, command: &mut Command, place: Destination) -> Result<(), NotAdmitted> {
        let (named, creates) = (&command.params[CONTEXT], command.method == "Target.createTarget");
        let context = match (place, self.substitute()) {
            _ if self.own_context(named).is_some() => return Ok(()),
            _ if methods::ends_session(&command.method) => NO_SUCH_ID.into(),
            // On a page, these take no context, and mean the page's own.
            (Destination::Own(Some(_)), _) if methods::domain(&command.method) == "Storage" && named.is_null() => {
                return Ok(());
            }
            (Destination::Own(Some(context)), _) => context,
            _ if creates && lacks_required_parameters(command) => return Ok(()),
            (Destination::Browser, Some(context)) => context,
            (Destination::Browser, None) if self.contexts == Contexts::Several => {
                return Err(NotAdmitted::NeedsContext);
            }
            // The page is the run's own even in the owner's context, where what reaches beyond it is held back.
            _ if creates => return Ok(()),
            (Destination::Browser, None) if self.contexts == Contexts::One => return Err(NotAdmitted::NeedsContext),
            _ => return Err(NotAdmitted::HeldBack(OWNERS_DATA)),
        };
        let mut params = command.params.as_object().cloned().unwrap_or_default();
        // A new context has no window to open a tab in.
        params.retain(|key, value| key != "newWindow" || *value != false);
        params.insert(CONTEXT.into(), json!(context));
        command.params = params.into();
        Ok(())
    }

    fn check_target(&self, command: &Command, place: &Destination) -> Result<(), NotAdmitted> {
        let closes = methods::ends_session(&command.method);
        let subject = match command.params["targetId"].as_str() {
            Some(NO_SUCH_ID) => return Ok(()),
            Some(target) => &self.destination_of_target(target),
            None => place,
        };
        match subject {
            Destination::Own(_) => Ok(()),
            Destination::Browser | Destination::EngineHost if !closes || lacks_required_parameters(command) => Ok(()),
            Destination::Named if !closes || self.may_disturb => Ok(()),
            _ => Err(NotAdmitted::HeldBack("is for a target that debugspec did not open")),
        }
    }

    fn destination_of(&self, session: Option<&str>) -> Destination {
        // A session that was never announced leads nowhere.
        let announced =
            |session| self.sessions.get(session).map_or(Destination::Own(None), |id| self.destination_of_target(id));
        session.filter(|session| !session.is_empty()).map_or_else(|| self.root.clone(), announced)
    }

    fn destination_of_target(&self, target: &str) -> Destination {
        match self.belongings.made().targets.get(target) {
            Some(context) => Destination::Own(context.clone()),
            None if target == BROWSER => self.endpoint(),
            None if target == NO_SUCH_ID => Destination::Own(None),
            None => self.hosts.get(target).cloned().unwrap_or(Destination::Foreign),
        }
    }

    fn endpoint(&self) -> Destination {
        if self.root == Destination::EngineHost { Destination::EngineHost } else { Destination::Browser }
    }

    fn own_context(&self, id: &Value) -> Option<String> {
        id.as_str().filter(|id| self.belongings.made().contexts.contains(*id)).map(Into::into)
    }

    fn note_host(&mut self, info: &Value) {
        let place = match info["type"].as_str().filter(|_| self.hosts.len() < MAX_TRACKED_IDS) {
            Some("node") => Destination::Named,
            Some("browser") => self.endpoint(),
            Some(_) if self.root == Destination::EngineHost => Destination::Named,
            _ => return,
        };
        self.hosts.extend(info["targetId"].as_str().map(|target| (target.into(), place)));
    }

    fn substitute(&self) -> Option<String> {
        if self.is_shared() { self.belongings.made().substitute.clone() } else { self.substitute.clone() }
    }

    fn is_shared(&self) -> bool {
        self.shares_context && self.contexts == Contexts::Several
    }
}

/// Stands for the id of the browser's own target.
const BROWSER: &str = "";
const OWNERS_DATA: &str = "would reach the cookies, storage, downloads or settings of the server's owner";

fn mentions_what_is_shared(command: &Command) -> bool {
    let text = json::render(&command.params);
    ["cookie", "Cookie", "download"].iter().any(|word| memchr::memmem::find(text.as_bytes(), word.as_bytes()).is_some())
}

/// Such a command only asks whether the server has the method.
fn lacks_required_parameters(command: &Command) -> bool {
    let model = super::domains::pinned();
    let parameters = model.commands.get(&command.method).map_or(&[][..], |operation| &operation.parameters);
    parameters.iter().any(|parameter| !parameter.optional) && command.params.as_object().is_none_or(|it| it.is_empty())
}

#[cfg(test)]
mod tests;
