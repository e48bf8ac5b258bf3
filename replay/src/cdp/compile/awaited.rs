//! Waiting for an event that no later command depends on, because the client is measured to wait for it.

use debugspec_handshakes::needs::Habit;
use debugspec_harness::protocols::cdp::methods;
use serde_json::Value;

use super::Compiler;
use crate::cdp::events::{self, ATTACHED, CONTEXT_CREATED, LIFECYCLE, Role, Rule, TARGET_CREATED};
use crate::cdp::plan::{Expected, Item, Pick, Session};

impl Compiler<'_> {
    /// It does so only for the first event of its kind in the step that needs it.
    pub(super) fn await_if_needed(&mut self, rule: &'static Rule, session: Session, params: &Value) {
        let name = match (rule.method, rule.role) {
            // A command that uses one of their ids waits for the right one.
            (ATTACHED | TARGET_CREATED | CONTEXT_CREATED | "Debugger.scriptParsed", _) => return,
            (LIFECYCLE, _) if params["name"] != "load" => params["name"].as_str().map(Into::into),
            (_, Role::Source | Role::Incidental) if !events::is_of_the_icon(params) => None,
            _ => return,
        };
        let habit = Habit::Event { event: rule.method.into(), name };
        let need = self.needs.and_then(|needs| needs.need_of(&habit)).zip(self.state.step.as_ref());
        let Some((_, &(_, first))) = need.filter(|(need, (step, _))| need.step == *step) else { return };
        if first == self.state.plan.commands.len() || self.state.awaited.contains(&habit) {
            return;
        }
        let action = self.state.histories.get(&session).and_then(|history| Some(history.last_action.as_ref()?.0));
        // Before any navigation, these only retell what the page has been through, which a server need not do.
        if rule.method == LIFECYCLE && action < Some(first) {
            return;
        }
        self.state.awaited.push(habit);

        // A worker that was let run has its own script.
        let start = self.first_command(session, "Runtime.runIfWaitingForDebugger");
        let is_of_its_start = methods::domain(rule.method) == "Inspector" && start >= Some(first);
        if action < Some(first) && !is_of_its_start && self.state.stand_ins.iter().any(|script| *script >= first) {
            self.state.plan.of_elided_scripts.insert(rule.method.into());
            return;
        }
        let enablers = events::enablers(rule.method);
        let enabler = enablers.iter().filter_map(|method| self.first_command(session, method)).min();
        let (ignored_ids, lesser_keys, same_ids, binds) = Default::default();
        let plan = &mut self.state.plan;
        plan.events.push(Expected {
            entry: self.state.entry,
            session,
            rule,
            ignored_ids,
            position: plan.items.len(),
            key: rule.key(params),
            lesser_keys,
            same_ids,
            pick: Pick::FirstAfter(first),
            binds,
            causes: enabler.into_iter().chain(action).collect(),
            optional: false,
            is_of_old_page: false,
        });
        plan.items.push(Item::Gate(plan.events.len() - 1));
    }
}
