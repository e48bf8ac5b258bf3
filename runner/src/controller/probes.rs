//! Decides which probes are armed, and what happens when one is reached.

use std::rc::Rc;

use super::Controller;
use super::execution::Mode;
use super::stop::{Cause, Reason};
use crate::engine::{Flow, Hooks, Identity, Script, Site, SiteId, SiteKind, Value};

impl Controller {
    /// Brings every script's probes in line with what the clients want now.
    pub(super) fn rearm(&self) {
        let Some(engine) = self.engine.borrow().clone() else { return };
        engine.scripts().iter().for_each(|script| script.arm(self.wanted(script)));
        engine.watch_then(self.async_depth() > 0);
        self.as_debugger(|| engine.watch_throws(self.stops_on_exceptions()));
    }

    fn wanted<'a>(&'a self, script: &'a Script) -> impl Fn(SiteId, &Site) -> bool + 'a {
        let (clients, motion) = (self.clients(), self.motion.borrow());
        let everything = motion.watches_everything()
            || self.execution.mode.get() == Mode::Guarded
            || self.execution.wants_boundary.get()
            || self.execution.terminating.get().is_some();
        let is_debugged = clients.iter().any(|client| client.is_debugging());
        let (counts_calls, counts_blocks) = self.coverage_needs();
        let tracks_async = self.async_depth() > 0;
        let mut chosen: Vec<SiteId> = clients.iter().flat_map(|client| client.breakpoint_sites(script.id)).collect();
        chosen.extend(motion.destination_in(script.id));
        let functions = motion.functions_in(script.id);
        move |id, site| {
            let by_kind = match site.kind {
                // Armed until the first call, which is all that best-effort coverage needs.
                SiteKind::Entry => {
                    let is_async = script.outline.functions[site.function].is_async;
                    !script.has_entered(site.function) || counts_calls || tracks_async && is_async
                }
                SiteKind::Debugger => is_debugged,
                SiteKind::Throw => !clients.is_empty(),
                _ => false,
            };
            everything
                || by_kind
                || counts_blocks && site.covers.is_some()
                || chosen.contains(&id)
                || functions.contains(&site.function)
        }
    }

    fn reach(&self, script: &Rc<Script>, id: SiteId, value: &mut Option<Value>) {
        let site = script.outline.site(id);
        self.count(script, id);
        if self.execution.wants_boundary.replace(false) {
            self.rearm();
            self.serve_overdue(true);
        }
        match (site.kind, &value) {
            (SiteKind::Throw, Some(thrown)) => return self.on_throw(thrown),
            (SiteKind::Entry, _) => return self.enter(script, id),
            _ => {}
        }
        let mut cause = self.motion.borrow_mut().take_halt(|client| self.ignores(client, script, site.offset));
        let hits = self.breakpoint_hits(script, id);
        if !hits.is_empty() {
            cause.get_or_insert(Cause::new(Reason::Breakpoint)).hits.extend(hits);
        }
        let obeys_statement =
            || self.clients().iter().any(|client| client.obeys_debugger_statement(script, site.offset));
        let cause = cause
            .or_else(|| self.step_ends_at(script, id).then(|| Cause::new(self.motion.borrow().reason())))
            .or_else(|| {
                (site.kind == SiteKind::Debugger && obeys_statement()).then(|| Cause::new(Reason::DebuggerStatement))
            });
        if let Some(cause) = cause {
            *value = self.stop(cause, value.take());
        }
    }

    /// A function has no position to show yet, so a stop for it comes at its first statement.
    fn enter(&self, script: &Rc<Script>, id: SiteId) {
        self.note_async_call();
        let hits = self.breakpoint_hits(script, id);
        let is_watched =
            script.outline.site(id).function == 0 && self.clients().iter().any(|client| client.stops_before(script));
        if is_watched || !hits.is_empty() {
            let reason = if is_watched { Reason::BeforeScript(script.clone()) } else { Reason::Breakpoint };
            self.halt(None, Cause { reason, hits });
        }
    }
}

impl Hooks for Controller {
    fn probe(&self, script: &Rc<Script>, site: SiteId, value: &mut Option<Value>) -> Flow {
        let mode = self.execution.mode.get();
        let is_entry = script.outline.site(site).kind == SiteKind::Entry;
        if mode == Mode::Guarded && is_entry {
            self.terminate_from(self.execution.depth.get());
        } else if mode == Mode::Live && self.flow() == Flow::Continue {
            self.as_debugger(|| self.reach(script, site, value));
        }
        if is_entry && !self.wanted(script)(site, script.outline.site(site)) {
            self.engine()
                .with_frames(1, |frames| frames.iter().for_each(|frame| frame.rearm(site, self.wanted(script))));
        }
        if mode == Mode::Debugger { Flow::Continue } else { self.flow() }
    }

    fn interrupt(&self) -> Flow {
        self.on_interrupt()
    }

    fn raised(&self, error: Value) {
        if self.execution.mode.get() == Mode::Live && self.flow() == Flow::Continue {
            self.as_debugger(|| self.on_throw(&error));
        }
    }

    fn rejecting(&self, promise: Value, reason: Value) {
        if self.execution.mode.get() == Mode::Live && self.flow() == Flow::Continue {
            self.as_debugger(|| self.on_rejecting(&promise, &reason));
        }
    }

    fn rejection(&self, promise: Value, reason: Value, is_handled: bool) {
        self.as_debugger(
            || if is_handled { self.on_late_handler(&promise) } else { self.on_rejection(promise, reason) },
        );
    }

    fn chained(&self, promise: Identity) {
        self.remember_causes(promise, self.causes_from_here("Promise.then", 0));
    }

    fn compiled(&self, script: &Rc<Script>) {
        self.as_debugger(|| {
            for client in self.clients().iter().filter(|client| client.is_debugging()) {
                client.observer.script_compiled(self, script, &self.bind_breakpoints(client, script));
            }
            script.arm(self.wanted(script));
            // One long turn can evaluate any amount of code.
            self.sweep_scripts();
        });
    }
}
