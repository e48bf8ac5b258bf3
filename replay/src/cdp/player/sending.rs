//! Making each command of a plan fit the live server, and sending it.

use std::time::Duration;

use debugspec_harness::case::outcome::Stop;
use debugspec_harness::protocols::cdp::{Command, Event, methods};
use debugspec_harness::text;
use serde_json::Value;

use super::state::{CommandState, Lookup, Progress, Wait};
use super::{Action, FIRST_ID, Player};
use crate::cdp::boxes;
use crate::cdp::events::ATTACHED;
use crate::cdp::plan::{Aim, Planned};
use crate::cdp::replayed::Trouble;

const BETWEEN_POLLS: Duration = Duration::from_millis(25);

impl Player<'_> {
    pub(super) fn send(&mut self, index: usize) -> Result<(), Wait> {
        let planned = &self.plan.commands[index];
        if let Some(load) = planned.after {
            self.settle_event(load)?;
        }
        let ((connection, session), mut is_held) = (planned.session, self.diverged.contains(&planned.session));
        for variable in session.into_iter().chain(planned.uses.iter().map(|(_, variable)| *variable)) {
            if !is_held && self.look_up(variable)? == Lookup::Dead {
                let is_explained = self.explain_dead(variable, &planned.method);
                self.replayed.unbindable += usize::from(!is_explained && session != Some(variable));
                is_held = true;
            }
        }
        // With no box to aim at, a click would land anywhere.
        is_held |= planned
            .aims
            .iter()
            .any(|aim| matches!(self.commands[aim.source.0].progress, Progress::Held | Progress::Failed));
        if let Some(url) = self.bounds.foreign_url(&planned.method, &planned.params).filter(|_| !is_held) {
            let url = text::clip(url, 200);
            self.halt(Stop::Error(format!(
                "the recording loads {url}, which is not a fixture; --allow-navigation lets it"
            )));
        } else if is_held {
            self.hold(index);
        } else {
            let began = self.commands[index].began.or(Some(self.time));
            self.commands[index] =
                CommandState { progress: Progress::Sent, sent_at: self.inbox.now(), began, ..CommandState::default() };
            self.submit(
                connection,
                index,
                self.live_params(planned),
                session.and_then(|session| self.live_text(session)),
                false,
            );
        }
        Ok(())
    }

    /// Sends a command again if its result is worth waiting for, and says whether it did.
    pub(super) fn repeat(&mut self, index: usize) -> bool {
        if !std::mem::take(&mut self.commands[index].wants_repeat) {
            return false;
        }
        self.ready.push_back(Action::Pause(BETWEEN_POLLS));
        (self.time, self.awaited) = (self.time + BETWEEN_POLLS, None);
        self.send(index).is_ok()
    }

    /// A browser may open several tabs for one page, and only asking each shows which has it.
    pub(super) fn greet_tab(&mut self, connection: usize, event: &Event) {
        if event.method != ATTACHED
            || event.params["targetInfo"]["type"] != "tab"
            || self.cursor >= self.plan.items.len()
        {
            return;
        }
        let is_creating =
            self.in_flight.values().any(|(index, _)| self.plan.commands[*index].method == "Target.createTarget");
        if let (true, Some(session)) = (
            is_creating || self.plan.has_old_page || event.params["waitingForDebugger"] == true,
            event.params["sessionId"].as_str(),
        ) {
            for index in &self.plan.tab_routine {
                self.submit(connection, *index, self.plan.commands[*index].params.clone(), Some(session.into()), true);
            }
        }
    }

    fn hold(&mut self, index: usize) {
        let planned = &self.plan.commands[index];
        self.commands[index].progress = Progress::Held;
        let acts = !planned.may_fail && (methods::is_input(&planned.method) || methods::navigates(&planned.method));
        if planned.is_assertion || acts {
            let next = if acts { &planned.method } else { "next check" };
            self.departure(
                Trouble::Unchecked,
                Stop::unsupported(format!("the conversation could not be followed up to its {next}")),
            );
        }
        self.leave_if_stuck(planned);
    }

    fn live_params(&self, planned: &Planned) -> Value {
        let mut params = planned.params.clone();
        for (path, variable) in &planned.uses {
            path.set(&mut params, self.values[*variable].clone().unwrap_or_default());
        }
        for Aim { place, point, is_whole_number, recorded, source: (giver, nth) } in &planned.aims {
            let live = self.commands[*giver].boxes.get(*nth).copied().flatten();
            let Some(live) = live.filter(|live| live != recorded).map(|live| recorded.carry(*point, live)) else {
                continue;
            };
            match place.as_ref().map(|place| place.within(&mut params)) {
                Some(Some(object)) if *is_whole_number => {
                    [object["x"], object["y"]] = live.map(|it| Value::from(it as i64))
                }
                Some(Some(object)) => [object["x"], object["y"]] = live.map(Value::from),
                _ => _ = boxes::replace_in_script(&mut params, *point, live),
            }
        }
        params
    }

    /// It has the client's own id if it can, so that ids which were equal in the recording are equal here.
    fn submit(&mut self, connection: usize, index: usize, params: Value, session: Option<String>, is_copy: bool) {
        let Planned { id, method, is_nested, .. } = &self.plan.commands[index];
        let is_first_time = !is_copy && self.commands[index].began == Some(self.time);
        let is_free = |id: &i64| is_first_time && !self.in_flight.contains_key(&(connection, session.clone(), *id));
        let id = id.map(|id| FIRST_ID + id).filter(is_free).unwrap_or_else(|| {
            self.last_id += 1;
            self.last_id
        });
        self.in_flight.insert((connection, session.clone(), id), (index, is_copy));
        let command = Command { id, method: method.clone(), params, session };
        self.ready.push_back(Action::Send { connection, command, is_nested: *is_nested });
    }
}
