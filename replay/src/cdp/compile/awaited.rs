//! Waiting for an event that no later command depends on, because the client is measured to wait for it.

use debugspec_handshakes::needs::Habit;
use serde_json::Value;

use super::Compiler;
use crate::cdp::events::{self, ATTACHED, CONTEXT_CREATED, LIFECYCLE, Role, Rule};
use crate::cdp::plan::{Pick, Session};

impl Compiler<'_> {
    /// Which live event this one will be and what causes it, if it is the first of its kind in the step that needs it.
    ///
    /// `is_expected` says whether the replay has a use for it anyway.
    pub(super) fn awaited(
        &mut self,
        rule: &Rule,
        session: Session,
        params: &Value,
        is_expected: bool,
    ) -> Option<(Pick, Vec<usize>)> {
        let name = match (rule.method, rule.role) {
            // A command that uses one of their ids waits for the right one.
            (ATTACHED | CONTEXT_CREATED | "Debugger.scriptParsed", _) => return None,
            (LIFECYCLE, _) if !is_expected && params["name"] != "load" => Some(params["name"].as_str()?.to_owned()),
            (_, Role::Source | Role::Incidental) if is_expected => None,
            _ => return None,
        };
        let (habit, (step, first)) = (Habit::Event { event: rule.method.into(), name }, self.state.step.as_ref()?);
        let is_due = self.needs?.need_of(&habit)?.step == *step && *first < self.state.plan.commands.len();
        if !is_due || self.state.awaited.contains(&habit) {
            return None;
        }
        let enablers = events::enablers(rule.method);
        let enabler = enablers.iter().filter_map(|method| self.first_command(session, method)).min();
        let action = self.state.histories.get(&session).and_then(|history| Some(history.last_action.as_ref()?.0));
        let timing = (Pick::FirstAfter(*first), enabler.into_iter().chain(action).collect());
        self.state.awaited.push(habit);
        Some(timing)
    }
}
