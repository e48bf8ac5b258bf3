//! A live conversation beside its reference.

use std::collections::HashMap;

use debugspec_handshakes::needs::{Habit, Need};
use debugspec_handshakes::{Content, Message, Transcript};
use debugspec_harness::case::failure::{Cause, CauseKind};

use crate::live::BrokenStep;

/// What is less late may have been on its way when the client gave up.
const OVERDUE_MILLIS: u64 = 2000;

pub struct Comparison<'a> {
    pub broken: &'a BrokenStep<'a>,
    pub live: Transcript<'a>,
    /// Empty if there is none.
    pub reference: Transcript<'a>,
    /// The live entry that begins the broken step.
    pub step_start: usize,
    /// The reference's entry of the first command in that step which the live client never came to.
    pub frontier: usize,
    /// For the entry of a live command, the command that has the same place among those of its name in its step.
    counterparts: HashMap<usize, Message<'a>>,
}

/// A way in which the live server differs from one that works.
pub struct Departure {
    pub cause: Cause,
    /// The habit whose measurement says whether the client minds.
    pub lacks: Option<Habit>,
    /// Where it shows in the live conversation.
    pub entry: usize,
    /// How often one of its kind is what breaks a client, from 0 to 100.
    pub weight: i32,
    /// What the server said, which the client may repeat.
    pub words: Option<String>,
}

impl<'a> Comparison<'a> {
    pub fn new(broken: &'a BrokenStep<'a>) -> Self {
        let recorded = broken.reference.map_or(&[][..], |reference| &reference.entries);
        let (live, reference) = (Transcript::new(broken.entries), Transcript::new(recorded));
        let (mut waiting, mut counterparts) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        reference.commands.iter().rev().for_each(|it| waiting.entry((it.step, it.name)).or_default().push(*it));
        for command in &live.commands {
            let counterpart = waiting.get_mut(&(command.step, command.name)).and_then(Vec::pop);
            counterparts.extend(counterpart.map(|counterpart| (command.entry, counterpart)));
        }
        // A server with fewer targets is sent a command less often, so only one that is not sent at all counts.
        let is_sent = |name| live.commands.iter().any(|it| it.step == Some(broken.step) && it.name == name);
        let unsent = reference.commands.iter().find(|it| it.step == Some(broken.step) && !is_sent(it.name));
        let is_step = |content: &Content| matches!(content, Content::Step(name) if name == broken.step);
        let step_start = broken.entries.iter().rposition(|entry| is_step(&entry.content)).unwrap_or(0);
        let frontier = unsent.map_or(usize::MAX, |command| command.entry);
        Self { broken, live, reference, step_start, frontier, counterparts }
    }

    pub fn counterpart(&self, command: &Message) -> Option<&Message<'a>> {
        self.counterparts.get(&command.entry)
    }

    /// Whether the live client came to a command of the reference.
    pub fn has_followed(&self, recorded: &Message) -> bool {
        self.counterparts.values().any(|counterpart| counterpart.entry == recorded.entry)
    }

    /// Whether the server had time enough after a live entry, before the step ended.
    pub fn is_long_past(&self, entry: usize) -> bool {
        self.broken.entries.get(entry).is_some_and(|entry| entry.millis + OVERDUE_MILLIS <= self.broken.millis)
    }

    pub fn is_in_step(&self, message: &Message) -> bool {
        message.step == Some(self.broken.step)
    }

    /// What the client is measured to break without in this step.
    pub fn needs(&self) -> impl Iterator<Item = &'a Habit> {
        let needs: &[Need] = self.broken.needs.map_or(&[], |needs| &needs.needs);
        needs.iter().filter(|need| need.step == self.broken.step).map(|need| &need.habit)
    }

    pub fn survives(&self, habit: &Habit) -> bool {
        self.broken.needs.is_some_and(|needs| needs.is_needed(habit) == Some(false))
    }
}

impl Departure {
    pub fn new(weight: i32, entry: usize, kind: CauseKind, subject: Option<&str>, summary: String) -> Self {
        let cause = Cause { kind, subject: subject.map(Into::into), detail: String::new(), summary };
        Self { cause, lacks: None, entry, weight, words: None }
    }

    pub fn lacking(self, habit: Habit) -> Self {
        Self { lacks: Some(habit), ..self }
    }

    pub fn with_detail(mut self, detail: impl ToString) -> Self {
        self.cause.detail = detail.to_string();
        self
    }

    pub fn in_words(self, words: &str) -> Self {
        Self { words: Some(words.into()), ..self }
    }
}
