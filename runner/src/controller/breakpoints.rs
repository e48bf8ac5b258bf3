//! What one client has asked the debugger to stop for, and to leave alone.

use std::cell::RefMut;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::mailbox::ClientId;
use super::{Client, Controller};
use crate::engine::{Location, Script, ScriptId, SiteId, Span};
use crate::text::Position;

/// Where a breakpoint goes.
pub enum Anchor {
    /// At or after this position in every script that matches, now or later.
    Matching(ScriptTest, Position),
    Site(ScriptId, SiteId),
    /// At the sites that this finds in each script, now or later.
    Found(SiteFinder),
    /// Before every script that matches begins to run.
    BeforeScripts(ScriptTest),
}

pub type ScriptTest = Box<dyn Fn(&Script) -> bool>;
pub type SiteFinder = Box<dyn Fn(&Rc<Script>) -> Vec<SiteId>>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ExceptionMode {
    pub caught: bool,
    pub uncaught: bool,
}

#[derive(Default)]
pub struct Debugging {
    pub exceptions: ExceptionMode,
    /// Breakpoints and `debugger` statements are off.
    pub is_deactivated: bool,
    breakpoints: BTreeMap<String, Breakpoint>,
    /// The ids of the breakpoints at each site.
    bound: BTreeMap<(ScriptId, SiteId), Vec<String>>,
}

/// What a client wants left alone. Clients say this before they start debugging as well as after.
#[derive(Default)]
pub struct Skipping {
    /// Nothing stops for this client, and it is not told of stops.
    pub all_stops: bool,
    /// Steps pass through these. Breakpoints in them still stop.
    pub scripts: Option<ScriptTest>,
    pub ranges: HashMap<ScriptId, Vec<Span>>,
    pub this_engine: bool,
}

struct Breakpoint {
    anchor: Anchor,
    condition: Option<Rc<str>>,
}

impl Debugging {
    pub fn has_breakpoint(&self, id: &str) -> bool {
        self.breakpoints.contains_key(id)
    }

    pub fn clear_breakpoints(&mut self) {
        self.breakpoints.clear();
        self.bound.clear();
    }

    /// Gives its first place in the script.
    fn bind(&mut self, id: &str, script: &Rc<Script>) -> Option<Location> {
        let sites = match &self.breakpoints.get(id)?.anchor {
            Anchor::Matching(matches, position) if matches(script) => vec![script.break_site_from(*position)?],
            Anchor::Site(in_script, site) if *in_script == script.id => vec![*site],
            Anchor::Found(find) => find(script),
            _ => return None,
        };
        sites.iter().for_each(|&site| self.bound.entry((script.id, site)).or_default().push(id.into()));
        Some(script.location(script.outline.site(*sites.first()?).offset))
    }
}

impl Client {
    pub fn is_debugging(&self) -> bool {
        self.debugging.borrow().is_some()
    }

    pub fn skipping(&self) -> RefMut<'_, Skipping> {
        self.skipping.borrow_mut()
    }

    pub(super) fn accepts_stops(&self) -> bool {
        self.is_debugging() && !self.skipping.borrow().all_stops
    }

    pub(super) fn ignores(&self, script: &Script, offset: u32) -> bool {
        let skipping = self.skipping.borrow();
        skipping.this_engine
            || skipping.scripts.as_ref().is_some_and(|ignores| ignores(script))
            || skipping.ranges.get(&script.id).is_some_and(|ranges| ranges.iter().any(|range| range.contains(offset)))
    }

    pub(super) fn obeys_debugger_statement(&self, script: &Script, offset: u32) -> bool {
        self.has_active_breakpoints() && !self.ignores(script, offset)
    }

    /// Drops what names a script of an engine that is gone.
    pub(super) fn forget_scripts(&self) {
        if let Some(mut debugging) = self.edit() {
            debugging.breakpoints.retain(|_, breakpoint| !matches!(breakpoint.anchor, Anchor::Site(..)));
            debugging.bound.clear();
        }
        let mut skipping = self.skipping();
        skipping.ranges.clear();
        skipping.this_engine = false;
    }

    pub(super) fn stops_before(&self, script: &Script) -> bool {
        let matches =
            |breakpoint: &Breakpoint| matches!(&breakpoint.anchor, Anchor::BeforeScripts(test) if test(script));
        self.has_active_breakpoints() && self.settings(|debugging| debugging.breakpoints.values().any(matches))
    }

    pub(super) fn breakpoint_sites(&self, script: ScriptId) -> Vec<SiteId> {
        self.settings(|debugging| {
            debugging.bound.range((script, 0)..=(script, SiteId::MAX)).map(|(&(_, site), _)| site).collect()
        })
    }

    /// The default unless the client is debugging.
    pub fn settings<R: Default>(&self, read: impl FnOnce(&Debugging) -> R) -> R {
        self.debugging.borrow().as_ref().map(read).unwrap_or_default()
    }

    fn has_active_breakpoints(&self) -> bool {
        self.accepts_stops() && !self.settings(|debugging| debugging.is_deactivated)
    }

    fn edit(&self) -> Option<RefMut<'_, Debugging>> {
        RefMut::filter_map(self.debugging.borrow_mut(), Option::as_mut).ok()
    }
}

impl Controller {
    /// Tells the client of the scripts so far, and of the stop if there is one. Asking again changes nothing.
    pub fn start_debugging(&self, client: &Client) {
        if client.is_debugging() {
            return;
        }
        client.debugging.replace(Some(Debugging::default()));
        self.engine().scripts().iter().for_each(|script| client.observer.script_compiled(self, script, &[]));
        self.rearm();
        self.tell_of_stop(client);
    }

    pub fn stop_debugging(&self, client: &Client) {
        client.debugging.take();
        client.skipping.take();
        self.motion.borrow_mut().forget(client.id);
        self.leave_stop(client.id);
        self.rearm();
    }

    /// While it is off, nothing stops for the client, and its breakpoints stay.
    pub fn switch_stops(&self, client: &Client, on: bool) {
        let was_on = !std::mem::replace(&mut client.skipping().all_stops, !on);
        if !on {
            self.motion.borrow_mut().forget(client.id);
            self.leave_stop(client.id);
            self.rearm();
        } else if !was_on {
            self.tell_of_stop(client);
        }
    }

    /// Changes the settings of a client that is debugging.
    pub fn configure(&self, client: &Client, change: impl FnOnce(&mut Debugging)) {
        if let Some(mut debugging) = client.edit() {
            change(&mut debugging);
        }
        self.rearm();
    }

    /// Returns the places that it has in the scripts so far. An empty condition is none.
    pub fn set_breakpoint(&self, client: &Client, id: &str, anchor: Anchor, condition: Option<&str>) -> Vec<Location> {
        let condition = condition.filter(|condition| !condition.trim().is_empty()).map(Into::into);
        let mut places = Vec::new();
        self.configure(client, |debugging| {
            debugging.breakpoints.insert(id.into(), Breakpoint { anchor, condition });
            places.extend(self.engine().scripts().iter().filter_map(|script| debugging.bind(id, script)));
        });
        places
    }

    pub fn remove_breakpoint(&self, client: &Client, id: &str) {
        self.configure(client, |debugging| {
            debugging.breakpoints.remove(id);
            debugging.bound.retain(|_, ids| {
                ids.retain(|bound| bound != id);
                !ids.is_empty()
            });
        });
    }

    pub(super) fn bind_breakpoints(&self, client: &Client, script: &Rc<Script>) -> Vec<(String, Location)> {
        let Some(mut debugging) = client.edit() else { return Vec::new() };
        let engine = self.engine();
        debugging.bound.retain(|&(script, _), _| engine.script(script).is_some());
        let ids: Vec<String> = debugging.breakpoints.keys().cloned().collect();
        ids.into_iter().filter_map(|id| debugging.bind(&id, script).map(|location| (id, location))).collect()
    }

    /// The breakpoints at a site whose conditions hold. A condition that throws does not.
    pub(super) fn breakpoint_hits(&self, script: &Script, site: SiteId) -> Vec<(ClientId, String)> {
        let mut hits = Vec::new();
        for client in self.clients().iter().filter(|client| client.has_active_breakpoints()) {
            let candidates: Vec<_> = client.settings(|debugging| {
                let ids = debugging.bound.get(&(script.id, site)).into_iter().flatten();
                ids.map(|id| (id.clone(), debugging.breakpoints[id].condition.clone())).collect()
            });
            let holds = |condition: &Rc<str>| {
                let result =
                    self.engine().with_frames(1, |frames| self.quietly(|| frames.first()?.evaluate(condition, 0).ok()));
                result.is_some_and(|value| value.is_truthy())
            };
            let held = candidates.into_iter().filter(|(_, condition)| condition.as_ref().is_none_or(holds));
            let confirmed = held.filter(|(id, _)| client.observer.confirms_hit(self, id));
            hits.extend(confirmed.map(|(id, _)| (client.id, id)));
        }
        hits
    }

    pub(super) fn ignores(&self, client: ClientId, script: &Script, offset: u32) -> bool {
        let clients = self.clients.borrow();
        clients.get(&client).is_some_and(|client| client.ignores(script, offset))
    }
}
