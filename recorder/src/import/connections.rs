//! Telling which connection a message was on. Playwright and Puppeteer do not log that, so ids and sessions must.

use std::collections::HashMap;

use debugspec_handshakes::Part;
use debugspec_harness::wire::traffic::Side;
use serde_json::Value;

use super::inference::Ledger;
use super::logged::{Logged, Route};
use crate::protocols;

pub const MAX_CONNECTIONS: usize = 1000;

#[derive(Default)]
pub struct Connections {
    pub all: Vec<Connection>,
    /// The connections of each route, the one that spoke last at the end.
    routes: HashMap<Route, Vec<usize>>,
    /// A connection has spoken again after a later one of its route began.
    overlap: bool,
}

#[derive(Default)]
pub struct Connection {
    pub ledger: Ledger,
    /// The position of its last entry.
    pub last: usize,
    /// Some releases of Puppeteer count the ids of each session apart.
    last_own_id: Option<i64>,
    has_commands: bool,
    /// Those of the last messages of its server and of its client.
    numbers: [i64; 2],
}

pub struct Choice {
    pub index: usize,
    pub is_new: bool,
    pub is_guess: bool,
}

impl Connections {
    pub fn choose(&mut self, Logged { origin, message, .. }: &Logged) -> Choice {
        let recent = self.routes.entry(origin.route.clone()).or_default();
        let part = Part::of(message, origin.from == Side::Client);
        let is_command = origin.from == Side::Client && matches!(part, Part::Command { .. });
        let (number, side) =
            (protocols::logs(origin.protocol).number(message), usize::from(origin.from == Side::Client));
        let fitting = match origin.protocol {
            protocol if protocol.facts().has_sessions && origin.route.form.mixes_connections() => {
                fitting(&self.all, recent, message, part)
            }
            protocol if is_command && protocols::logs(protocol).begins_connection(message) => {
                recent.last().into_iter().copied().filter(|index| !self.all[*index].has_commands).collect()
            }
            // A session and its children may share a log.
            _ => {
                let is_next = |index: &&usize| self.all[**index].numbers[side].checked_add(1) == number;
                recent.iter().rfind(is_next).or(recent.last()).into_iter().copied().collect()
            }
        };
        let index = fitting.first().copied().unwrap_or(self.all.len());
        let is_new = index == self.all.len();
        if is_new {
            self.all.push(Connection::default());
        }
        self.overlap |= recent.iter().any(|other| *other > index);
        recent.retain(|other| *other != index);
        recent.push(index);
        let connection = &mut self.all[index];
        connection.has_commands |= is_command;
        connection.numbers[side] = number.unwrap_or_default();
        if is_command && message.get("sessionId").is_none() {
            connection.last_own_id = message["id"].as_i64().filter(|id| *id >= 0).or(connection.last_own_id);
        }
        Choice { index, is_new, is_guess: self.overlap && fitting.len() > 1 }
    }
}

/// The connections that a message fits best, the likeliest first. None fits the first command of a new one.
fn fitting(all: &[Connection], recent: &[usize], message: &Value, part: Part) -> Vec<usize> {
    let session = message["sessionId"].as_str();
    let named = session.or(message["params"]["sessionId"].as_str());
    let fit = |connection: &Connection| {
        let (ledger, own) = (&connection.ledger, connection.last_own_id);
        let has_session = named.is_some_and(|session| ledger.has_session(session));
        Some(match part {
            Part::Command { id, .. } => {
                // Playwright closes a browser with a negative id.
                let id = id.as_i64().filter(|id| *id >= 0);
                let follows = |last: Option<i64>| id.is_some() && last.and_then(|last| last.checked_add(1)) == id;
                if session.is_none() && id.is_some() && id <= own {
                    return None;
                }
                (has_session, follows(ledger.last_id) || follows(own.filter(|_| session.is_none())))
            }
            Part::Reply { id, .. } => (ledger.awaits(id, session), has_session),
            _ => (has_session, false),
        })
    };
    let fits: Vec<_> = recent.iter().rev().filter_map(|index| Some((fit(&all[*index])?, *index))).collect();
    let best = fits.iter().map(|(fit, _)| *fit).max();
    fits.into_iter().filter(|(fit, _)| Some(*fit) == best).map(|(_, index)| index).collect()
}
