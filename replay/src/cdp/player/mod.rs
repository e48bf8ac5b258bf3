//! Stepping through a plan: messages go in, and what to do next comes out. It has no socket and no clock.

mod bind;
mod replies;
mod results;
mod sending;
mod state;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::Duration;

use debugspec_harness::case::failure::Awaited;
use debugspec_harness::case::outcome::Stop;
use debugspec_harness::manifest::Kind;
use debugspec_harness::protocols::cdp::{Command, Event, Message, methods};
use debugspec_harness::text;
use debugspec_harness::wire::traffic::Traffic;
use serde_json::Value;

use crate::cdp::events::{ATTACHED, LIFECYCLE, Role};
use crate::cdp::inbox::Inbox;
use crate::cdp::plan::{Item, Listed, Plan, Planned, Session};
use crate::cdp::replayed::{Answer, Departure, Replayed, Sample, Trouble};
use crate::cdp::safety::Bounds;
use state::{CommandState, EventState, Lookup, Progress, Wait};

/// What the driver is to do.
#[derive(Debug, PartialEq)]
pub enum Action {
    /// To be answered with [`Player::listed`].
    Request(usize),
    /// To be answered with [`Player::opened`]. The target is that of a page which the replay has created already.
    Open {
        connection: usize,
        target: Option<String>,
    },
    Send {
        connection: usize,
        command: Command,
        is_nested: bool,
    },
    /// Take messages for this long before going on.
    Pause(Duration),
    Close(usize),
    /// Nothing can be done until a message comes. The number changes whenever the wait is for something new.
    Wait(usize),
    Done,
}

/// A connection, a live session and an id. Some clients count their ids for each session.
pub type MessageKey = (usize, Option<String>, i64);

pub struct Player<'a> {
    plan: &'a Plan,
    bounds: &'a Bounds,
    traffic: Traffic,
    cursor: usize,
    step: Option<String>,
    awaited: Option<Wait>,
    waits: usize,
    values: Vec<Option<Value>>,
    commands: Vec<CommandState>,
    events: Vec<EventState>,
    /// What each connection really leads to, which on a server with no pages is not what was recorded.
    kinds: Vec<Option<Kind>>,
    /// The command that each message is, and whether it is a copy sent to a tab.
    in_flight: HashMap<MessageKey, (usize, bool)>,
    /// The live targets and sessions that some variable stands for.
    taken: HashSet<String>,
    /// Since the replay began, as the driver tells it.
    time: Duration,
    timeout: Duration,
    last_id: i64,
    ready: VecDeque<Action>,
    inbox: Inbox,
    /// Sessions that are no longer where the recording was. Nothing more is sent on them or expected of them.
    diverged: HashSet<Session>,
    /// Events that were waited for in vain. They do not get a second deadline.
    missed: HashSet<&'static str>,
    /// The commands that set off such events. What else they should have set off has had its time too.
    overdue: HashSet<usize>,
    /// Likewise the methods that went unanswered, and the events that came with a wrong id, if the client does not mind.
    tolerated: HashSet<&'a str>,
    /// Set once a command has been held back. What a script then gives may be for want of that command.
    lacks_effects: bool,
    /// The tab of a popup names no opener, so only a browser context shows that it is the run's own.
    has_hidden_new_tab: bool,
    replayed: Replayed,
}

/// Far from the ids that a peer gives its own commands on the same connection.
const FIRST_ID: i64 = 1000;
const KEPT_EVENT_NAMES: usize = 1000;

impl<'a> Player<'a> {
    pub fn new(plan: &'a Plan, bounds: &'a Bounds, traffic: Traffic, timeout: Duration) -> Self {
        Self {
            plan,
            bounds,
            traffic,
            cursor: 0,
            step: None,
            awaited: None,
            waits: 0,
            values: vec![None; plan.variables.len()],
            commands: plan.commands.iter().map(|_| CommandState::default()).collect(),
            events: vec![EventState::Open; plan.events.len()],
            kinds: vec![None; plan.connections.len()],
            in_flight: HashMap::new(),
            taken: HashSet::new(),
            time: Duration::ZERO,
            timeout,
            last_id: FIRST_ID + plan.commands.iter().filter_map(|command| command.id).max().unwrap_or_default(),
            ready: VecDeque::new(),
            inbox: Inbox::new(plan),
            diverged: HashSet::new(),
            missed: HashSet::new(),
            overdue: HashSet::new(),
            tolerated: HashSet::new(),
            lacks_effects: false,
            has_hidden_new_tab: false,
            replayed: Replayed::default(),
        }
    }

    pub fn advance(&mut self, time: Duration) -> Action {
        self.time = self.time.max(time);
        loop {
            if let Some(action) = self.ready.pop_front() {
                return action;
            }
            let Some(item) = self.plan.items.get(self.cursor) else { return Action::Done };
            if let Item::Reply(index) = item
                && self.repeat(*index)
            {
                continue;
            }
            match self.take_step(item) {
                Ok(()) => self.cursor += 1,
                // What it waited for may have ended the conversation.
                Err(_) if self.cursor >= self.plan.items.len() => {}
                Err(awaited) => {
                    self.waits += usize::from(self.awaited.replace(awaited) != Some(awaited));
                    return Action::Wait(self.waits);
                }
            }
        }
    }

    pub fn opened(&mut self, connection: usize, kind: Kind, target: Option<String>) {
        self.kinds[connection] = Some(kind);
        if let (Some(variable), Some(target)) = (self.plan.connections[connection].target, target) {
            self.set(variable, target.into());
        }
    }

    pub fn listed(&mut self, request: usize, document: &Value) {
        self.bind(&self.plan.requests[request].binds, document);
    }

    pub fn receive(&mut self, connection: usize, message: Message) {
        match message {
            Message::Reply(reply) => self.reply(connection, reply),
            Message::Event(event) => {
                if self.replayed.events.len() < KEPT_EVENT_NAMES {
                    self.replayed.events.insert(text::clip(&event.method, 100));
                }
                self.greet_tab(connection, &event);
                self.inbox.add(connection, event);
                if self.inbox.is_flooded() {
                    self.halt(Stop::failed("the server sent a flood of events"));
                }
            }
        }
    }

    /// The command was not sent after all.
    pub fn held_back(&mut self, key: &MessageKey, stop: Stop) {
        if let Some(planned) = self.withdraw(key, &stop).filter(|planned| !planned.may_fail || planned.is_suspect) {
            self.lacks_effects = true;
            self.departure_at(planned.entry, Trouble::HeldBack(planned.method.clone()), stop);
        }
    }

    /// The client is not told of this attach, which seems to be of a target of the server's owner.
    pub fn hide(&mut self, attach: &Event) {
        self.has_hidden_new_tab |=
            attach.params["waitingForDebugger"] == true && attach.params["targetInfo"]["type"] == "tab";
    }

    /// The command asked for a kind of session that the server does not have.
    pub fn not_applicable(&mut self, key: &MessageKey, stop: Stop) {
        if let Some(planned) = self.withdraw(key, &stop) {
            self.departure_at(planned.entry, Trouble::NoSuchSession, stop);
        }
    }

    /// That of a command which is still unanswered.
    pub fn method_of(&self, key: &MessageKey) -> Option<&'a str> {
        self.in_flight.get(key).map(|(index, _)| self.plan.commands[*index].method.as_str())
    }

    pub fn awaited(&self) -> Awaited {
        match self.awaited {
            Some(Wait::Reply(index)) => Awaited::reply(&self.plan.commands[self.culprit(index)].method),
            Some(Wait::Event(index)) => {
                let expected = &self.plan.events[index];
                let words = format!("the event {} {}", expected.rule.method, text::clip(&expected.key, 100));
                Awaited::event(expected.rule.method).in_words(words.trim_end())
            }
            None => "its turn".into(),
        }
    }

    /// Whether a whole deadline has passed already since what is awaited was due.
    pub fn is_overdue(&self) -> bool {
        let cause =
            if let Some(Wait::Event(index)) = self.awaited { self.plan.events[index].causes.last() } else { None };
        cause.is_some_and(|cause| self.overdue.contains(cause))
    }

    /// The entry of the recording that the conversation waits for, or has come to.
    pub fn entry(&self) -> usize {
        match self.awaited {
            Some(Wait::Reply(index)) if self.is_due(index) => self.plan.commands[self.culprit(index)].entry,
            Some(Wait::Event(index)) if self.events[index] == EventState::Open => self.plan.events[index].entry,
            _ => self.plan.entries.get(self.cursor).or(self.plan.entries.last()).copied().unwrap_or_default(),
        }
    }

    /// The wait has run to its deadline, as `stop` says.
    pub fn expire(&mut self, mut stop: Stop) {
        self.add_traffic(&mut stop);
        let entry = self.entry();
        match self.awaited.take() {
            Some(Wait::Event(index)) => {
                let method = self.plan.events[index].rule.method;
                self.tolerated.insert(method);
                if self.settle_event(index) == Ok(true) {
                    return self.departure_at(entry, Trouble::Tolerated(method.into()), stop);
                }
                self.events[index] = EventState::Absent;
                if method == ATTACHED && self.reuse_session(index) {
                    return;
                }
                if self.plan.events[index].is_of_old_page && self.bounds.lends_first_page {
                    return self.lack_first_page(entry, method);
                }
                if method == ATTACHED && self.plan.events[index].key.contains("iframe") {
                    let words =
                        "the recording has a frame of another site as a target of its own, and this server does not";
                    return self.end_with(Trouble::Unchecked, Stop::unsupported(words));
                }
                if method == ATTACHED && self.has_hidden_new_tab {
                    let words = "a new tab was left alone, since nothing told it from one of the server's owner";
                    return self.end_with(Trouble::Unchecked, Stop::unsupported(words));
                }
                self.missed.insert(method);
                // To announce a worker is other work than to announce a page.
                if let (Stop::Failed(failure), ATTACHED | LIFECYCLE) = (&mut stop, method) {
                    failure.cause.detail = self.plan.events[index].key.trim().into();
                }
                self.overdue.extend(self.plan.events[index].causes.last());
                let cause =
                    self.plan.events[index].causes.last().map(|cause| self.plan.commands[*cause].method.as_str());
                if let Some(input) = cause.filter(|cause| methods::is_input(cause)) {
                    stop = stop.adding(format!(" of {input}"));
                }
                self.departure_at(entry, Trouble::MissingEvent(method.into()), stop);
                // A new target that nobody lets run holds up the page that opened it.
                if method == ATTACHED {
                    self.cursor = self.plan.items.len();
                }
            }
            Some(Wait::Reply(index)) => {
                let culprit = self.culprit(index);
                self.sample(culprit, Answer::Stopped(stop.clone()));
                if let Planned { method, ignores_reply: true, .. } = &self.plan.commands[culprit] {
                    self.tolerated.insert(method);
                    return self.departure_at(entry, Trouble::Tolerated(method.clone()), stop);
                }
                // The server may be stuck, and each further command would then cost a deadline of its own.
                self.halt_at(entry, stop);
            }
            None => self.halt(stop),
        }
    }

    /// Notes a departure from the recording, after which the conversation can go on.
    pub fn departure(&mut self, trouble: Trouble, stop: Stop) {
        self.departure_at(self.entry(), trouble, stop);
    }

    /// Ends the conversation here.
    pub fn halt(&mut self, stop: Stop) {
        self.halt_at(self.entry(), stop);
    }

    pub fn end_with(&mut self, trouble: Trouble, stop: Stop) {
        self.departure(trouble, stop);
        self.end();
    }

    pub fn finish(mut self) -> Replayed {
        let unanswered: Vec<_> = self.in_flight.values().map(|(index, _)| *index).collect();
        for index in unanswered.into_iter().filter(|index| self.plan.commands[*index].may_be_silent) {
            self.sample(index, Answer::LongPoll);
        }
        self.replayed
    }

    fn withdraw(&mut self, key: &MessageKey, stop: &Stop) -> Option<&'a Planned> {
        let (index, _) = self.in_flight.remove(key).filter(|(_, is_copy)| !is_copy)?;
        let planned = &self.plan.commands[index];
        self.commands[index].progress = Progress::Held;
        self.leave_if_stuck(planned);
        self.sample(index, Answer::Stopped(stop.clone()));
        Some(planned)
    }

    fn departure_at(&mut self, entry: usize, trouble: Trouble, mut stop: Stop) {
        self.add_traffic(&mut stop);
        self.replayed.add_departure(Departure { entry, step: self.step.clone(), trouble, stop });
    }

    fn halt_at(&mut self, entry: usize, stop: Stop) {
        self.departure_at(entry, Trouble::Other, stop);
        self.end();
    }

    /// `source` is what should have told of it.
    fn lack_first_page(&mut self, entry: usize, source: &str) {
        let words = format!(
            "the server has no page open at the start ({source} tells of none), and the client worked in the one that it found"
        );
        self.departure_at(entry, Trouble::NoFirstPage, Stop::unsupported(words));
        self.end();
    }

    fn end(&mut self) {
        self.ready.clear();
        self.cursor = self.plan.items.len();
    }

    fn take_step(&mut self, item: &Item) -> Result<(), Wait> {
        match item {
            Item::Step(name) => self.step = Some(name.clone()),
            Item::Request(index) => self.ready.push_back(Action::Request(*index)),
            Item::Open(connection) => {
                let variable = self.plan.connections[*connection].target;
                if let Some(variable) = variable
                    && self.look_up(variable)? == Lookup::Dead
                    && self.plan.variables[variable].target == Some(Listed::FirstPage)
                {
                    self.explain_dead(variable, "");
                    return Ok(());
                }
                let target = variable.and_then(|variable| self.live_text(variable));
                self.ready.push_back(Action::Open { connection: *connection, target });
            }
            Item::Close(connection) => self.ready.push_back(Action::Close(*connection)),
            Item::Send(index) => self.send(*index)?,
            Item::Reply(index) => {
                if self.is_due(*index) {
                    return Err(Wait::Reply(*index));
                }
                self.report(*index);
            }
            Item::Gate(index) => {
                let expected = &self.plan.events[*index];

                if !self.settle_event(*index)? && matches!(expected.rule.role, Role::Load | Role::Halt) {
                    self.diverged.insert(expected.session);
                }
            }
        }
        Ok(())
    }

    fn report(&mut self, index: usize) {
        if let Some((trouble, stop)) = self.commands[index].departure.take() {
            self.departure_at(self.plan.commands[index].entry, trouble, stop);
        }
    }

    fn sample(&mut self, index: usize, answer: Answer) {
        let planned = &self.plan.commands[index];
        let is_enabled = planned.enabler.is_none_or(|enabler| self.commands[enabler].progress != Progress::Failed);
        let should_succeed = !planned.may_fail && is_enabled;
        let traffic = if matches!(answer, Answer::Refused(_)) { self.traffic.tail() } else { Vec::new() };
        if !planned.added {
            let sample = Sample { kind: self.kind_of(planned), answer, should_succeed, probed: false, traffic };
            self.replayed.add_sample(&planned.method, sample);
        }
    }

    /// A target that was not let go on answers nothing more.
    fn leave_if_stuck(&mut self, planned: &Planned) {
        if methods::releases(&planned.method) && !planned.may_fail {
            self.diverged.insert(planned.session);
        }
    }

    fn is_due(&self, index: usize) -> bool {
        let planned = &self.plan.commands[index];
        self.commands[index].progress == Progress::Sent
            && !planned.may_be_silent
            && !self.tolerated.contains(planned.method.as_str())
            && !self.diverged.contains(&planned.session)
    }

    /// Of the replies that are overdue, the one to the earliest command: on a server that works in order it holds up the rest.
    fn culprit(&self, awaited: usize) -> usize {
        let replies = self.plan.items[self.cursor.min(self.plan.items.len())..].iter().map_while(|item| match item {
            Item::Reply(index) => Some(*index),
            _ => None,
        });
        replies.filter(|index| self.is_due(*index)).fold(awaited, usize::min)
    }

    fn kind_of(&self, planned: &Planned) -> Option<Kind> {
        match planned.session {
            (connection, None) => self.kinds[connection],
            _ => planned.kind,
        }
    }

    fn add_traffic(&self, stop: &mut Stop) {
        if let Stop::Failed(failure) = stop
            && failure.traffic.is_empty()
        {
            failure.traffic = self.traffic.tail_about(failure.cause.subject.as_deref());
        }
    }
}
