//! Steps and pause requests: what makes a running script stop when there is no breakpoint.

use std::rc::Rc;
use std::time::{Duration, Instant};

use super::mailbox::ClientId;
use super::stop::{Cause, Reason};
use super::{Client, Controller};
use crate::engine::{Frame, Identity, Script, ScriptId, SiteId, SiteKind, Span};

/// How long a prompt pause waits for a timer, whose own code is a better place to stop in.
const PAUSE_PATIENCE: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Into,
    Over,
    Out,
    /// On to a site; with `in_this_frame`, not in a function that the current frame calls.
    To {
        script: ScriptId,
        site: SiteId,
        in_this_frame: bool,
    },
}

#[derive(Default)]
pub struct Motion {
    /// A stop at the very next statement, and the client that asked for it.
    halt: Option<(Option<ClientId>, Cause)>,
    /// The client whose pause does not wait long for a timer.
    prompt: Option<ClientId>,
    step: Option<Stepping>,
}

struct Stepping {
    client: ClientId,
    step: Step,
    /// The frame that it started from, that frame's depth, and its statement.
    frame: Option<Identity>,
    depth: usize,
    statement: Option<SiteId>,
    /// The frame may be suspended meanwhile, and the step waits for it.
    follows_frame: bool,
    /// The functions on the stack, outside which only a step into can end.
    functions: Vec<(ScriptId, usize)>,
    /// A step out does not come straight back into the function that it left.
    left: Option<(ScriptId, usize)>,
    skipped: Vec<(ScriptId, Span)>,
}

impl Motion {
    /// Running to a place is a breakpoint that is used once, and clients show it as one.
    pub(super) fn reason(&self) -> Reason {
        let runs_to_a_place = self.step.as_ref().is_some_and(|stepping| matches!(stepping.step, Step::To { .. }));
        if runs_to_a_place { Reason::Breakpoint } else { Reason::Step }
    }

    pub fn watches_everything(&self) -> bool {
        let goes_anywhere = |stepping: &Stepping| stepping.step == Step::Into || stepping.functions.is_empty();
        self.halt.is_some() || self.step.as_ref().is_some_and(goes_anywhere)
    }

    pub fn destination_in(&self, wanted: ScriptId) -> Option<SiteId> {
        match self.step.as_ref()?.step {
            Step::To { script, site, .. } if script == wanted => Some(site),
            _ => None,
        }
    }

    pub fn functions_in(&self, wanted: ScriptId) -> Vec<usize> {
        let stepping = self.step.iter().filter(|stepping| !matches!(stepping.step, Step::To { .. }));
        let functions = stepping.flat_map(|stepping| &stepping.functions);
        functions.filter(|(script, _)| *script == wanted).map(|&(_, function)| function).collect()
    }

    pub fn take_halt(&mut self, ignores: impl Fn(ClientId) -> bool) -> Option<Cause> {
        self.halt.take_if(|(client, _)| !client.is_some_and(&ignores)).map(|(_, cause)| cause)
    }

    pub fn forget(&mut self, client: ClientId) {
        self.halt.take_if(|(asker, _)| *asker == Some(client));
        self.prompt.take_if(|asker| *asker == client);
        self.step.take_if(|stepping| stepping.client == client);
    }
}

impl Controller {
    /// Stops at the next statement that runs, whenever that is.
    pub fn pause(&self, client: &Client) {
        if !self.is_stopped() && client.accepts_stops() {
            self.halt(Some(client.id), Cause::new(Reason::Pause));
        }
    }

    /// As [`Self::pause`], and it also stops a program that waits for a timer.
    pub fn pause_promptly(&self, client: &Client) {
        self.pause(client);
        let mut motion = self.motion.borrow_mut();
        motion.prompt = motion.halt.as_ref().map(|_| client.id);
    }

    /// Says whether there was a stop.
    pub(super) fn pause_while_waiting(&self, next_timer: Option<Instant>) -> bool {
        let is_due = self.motion.borrow().prompt.is_some()
            && next_timer.is_some_and(|due| due > Instant::now() + PAUSE_PATIENCE);
        if is_due {
            self.stop_between_scripts("The program is waiting for a timer.", Cause::new(Reason::Pause));
            self.finish_turn();
        }
        is_due
    }

    /// Resumes for one step, which does not end inside `skipped`. Does nothing unless stopped.
    pub fn step(&self, client: &Client, step: Step, skipped: Vec<(ScriptId, Span)>) {
        if self.is_stopped() {
            let stepping = self.with_stopped_frames(|frames| Stepping::new(client.id, step, frames, skipped));
            self.resume(client, false);
            self.motion.borrow_mut().step = Some(stepping);
        }
    }

    pub(super) fn halt(&self, client: Option<ClientId>, cause: Cause) {
        self.motion.borrow_mut().halt = Some((client, cause));
        self.rearm();
    }

    pub(super) fn step_ends_at(&self, script: &Rc<Script>, id: SiteId) -> bool {
        let site = script.outline.site(id);
        let Some(mut stepping) = self.motion.borrow_mut().step.take_if(|_| site.kind.is_breakable()) else {
            return false;
        };
        let mut has_left = false;
        let ends = self.engine().with_frames(usize::MAX, |frames| {
            has_left = stepping.step == Step::Out && site.kind == SiteKind::Return && stepping.is_in(&frames[0]);
            if has_left {
                stepping = Stepping::new(stepping.client, Step::Out, frames, Vec::new());
            }
            !has_left && stepping.ends_at(script, id, frames)
        });
        let is_passed_over = self.ignores(stepping.client, script, site.offset)
            && !matches!(stepping.step, Step::To { .. })
            || stepping.skipped.iter().any(|&(skipped, span)| skipped == script.id && span.contains(site.offset));
        self.motion.borrow_mut().step = Some(stepping);
        if has_left {
            self.rearm();
        }
        ends && !is_passed_over
    }

    /// Drops a step whose frames have all gone, as when an exception unwound them.
    pub(super) fn end_stranded_step(&self) {
        let is_stranded =
            |stepping: &mut Stepping| matches!(stepping.step, Step::Over | Step::Out) && !stepping.follows_frame;
        if self.motion.borrow_mut().step.take_if(is_stranded).is_some() {
            self.rearm();
        }
    }
}

impl Stepping {
    fn new(client: ClientId, step: Step, frames: &[Frame], skipped: Vec<(ScriptId, Span)>) -> Self {
        let function_of = |frame: &Frame| Some((frame.location().script.id, frame.function()?));
        let mut functions: Vec<_> = frames.iter().filter_map(function_of).collect();
        functions.sort_unstable();
        functions.dedup();
        let (top, site) = (frames.first(), frames.first().and_then(Frame::site));
        let (frame, statement) = (top.map(Frame::identity), site.map(|site| site.statement));
        let suspends = top.zip(statement).is_some_and(|(top, id)| top.location().script.outline.site(id).suspends);
        let follows_frame = suspends && step != Step::Out;
        let stepping =
            Self { client, step, frame, depth: frames.len(), statement, follows_frame, functions, left: None, skipped };
        let is_returning = site.is_some_and(|site| site.kind == SiteKind::Return);
        match (step, top.and_then(Frame::awaiter)) {
            (Step::To { .. }, _) => stepping,
            (_, Some(awaiter)) if is_returning || step == Step::Out => Self {
                step: Step::Over,
                frame: Some(awaiter),
                statement: None,
                follows_frame: true,
                functions: Vec::new(),
                ..stepping
            },
            // As in V8, from a return any step goes to whatever runs next, such as a native caller's next callback.
            _ if is_returning => {
                let left = top.and_then(function_of).filter(|_| step == Step::Out);
                Self { step: Step::Into, frame: None, follows_frame: false, left, ..stepping }
            }
            _ => stepping,
        }
    }

    fn is_in(&self, frame: &Frame) -> bool {
        self.frame == Some(frame.identity())
    }

    fn ends_at(&self, script: &Script, id: SiteId, frames: &[Frame]) -> bool {
        let site = script.outline.site(id);
        match self.step {
            Step::To { script: wanted, site, in_this_frame } => {
                (wanted, site) == (script.id, id) && (!in_this_frame || frames.len() <= self.depth)
            }
            Step::Out => frames.len() < self.depth,
            _ if self.is_in(&frames[0]) => site.kind.ends_step() || Some(site.statement) != self.statement,
            _ if self.follows_frame => self.step == Step::Into && frames.iter().any(|frame| self.is_in(frame)),
            Step::Over => frames.len() <= self.depth,
            Step::Into => self.left != Some((script.id, site.function)) || frames.len() < self.depth,
        }
    }
}
