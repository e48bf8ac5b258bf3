//! A conversation in turns: each command with all that it set off. One server's dialogue is the script for another.

use std::collections::BTreeSet;

use debugspec_handshakes::{Message, Transcript};
use debugspec_harness::case::breach::Breach;
use debugspec_harness::case::failure::Failure;
use debugspec_harness::{json, text};
use serde_json::{Map, Value};

/// The step of a recording at which the opening is over.
pub const STEPS: &str = "steps";

#[derive(Clone, Debug, Default)]
pub struct Dialogue {
    pub turns: Vec<Turn>,
    /// How many of the turns only open a page or load a program.
    pub opening: usize,
    /// Why it could not go on after its last turn.
    pub end: Option<Failure>,
    pub stderr: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Turn {
    pub session: Option<String>,
    pub method: String,
    pub params: Value,
    pub answer: Answer,
    /// How many turns later the answer came, as that of a script does which stops at a breakpoint.
    pub lateness: usize,
    pub events: Vec<(String, Value)>,
    /// What a script could see of the page afterwards.
    pub seen: Map<String, Value>,
    pub breaches: Vec<Breach>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Answer {
    /// It was held back, or the server had not given an id that it needs.
    #[default]
    Unsent,
    Pending,
    Result(Value),
    Refused {
        code: i64,
        message: String,
    },
}

impl Dialogue {
    /// `turn` reads a command and its answer. An event belongs to the last command before it.
    pub fn read(log: &Transcript, turn: impl FnMut(&Message) -> Turn) -> Self {
        let turn_at = |entry: usize| log.commands.partition_point(|command| command.entry <= entry).checked_sub(1);
        let mut turns: Vec<_> = log.commands.iter().map(turn).collect();
        for (index, command) in log.commands.iter().enumerate() {
            turns[index].lateness = command.answered_at().and_then(turn_at).map_or(0, |answered| answered - index);
        }
        for (event, index) in log.events.iter().filter_map(|event| Some((event, turn_at(event.entry)?))) {
            turns[index].events.push((event.name.into(), event.body.clone()));
        }
        Self { turns, opening: log.commands.iter().take_while(|it| it.step != Some(STEPS)).count(), ..Self::default() }
    }

    /// The script that has only these turns. The opening has to be among them.
    pub fn part(&self, kept: &BTreeSet<usize>) -> Self {
        let turns = kept.iter().map(|index| self.turns[*index].clone()).collect();
        Self { turns, opening: self.opening.min(kept.len()), ..Self::default() }
    }

    pub fn steps(&self) -> &[Turn] {
        self.turns.get(self.opening..).unwrap_or_default()
    }

    /// The turns whose answers came during this one.
    pub fn answered_in(&self, turn: usize) -> impl Iterator<Item = (usize, &Turn)> {
        self.turns.iter().enumerate().filter(move |(index, it)| it.is_answered() && index + it.lateness == turn)
    }
}

impl Turn {
    pub fn new(session: Option<String>, method: &str, params: Value) -> Self {
        Self { session, method: method.into(), params, ..Self::default() }
    }

    /// That of a command which succeeded.
    pub fn result(&self) -> Option<&Value> {
        if let Answer::Result(result) = &self.answer { Some(result) } else { None }
    }

    pub fn is_answered(&self) -> bool {
        matches!(self.answer, Answer::Result(_) | Answer::Refused { .. })
    }

    pub fn events_named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Value> {
        self.events.iter().filter(move |(other, _)| other == name).map(|(_, params)| params)
    }

    /// The command, on one line.
    pub fn describe(&self) -> String {
        match self.params.as_object().filter(|params| !params.is_empty()) {
            Some(_) => format!("{} {}", self.method, text::clip(&json::render(&self.params), 200)),
            None => self.method.clone(),
        }
    }
}
