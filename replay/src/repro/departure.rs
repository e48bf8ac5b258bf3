//! One replay of a log, read as the places at which the server misbehaved.

use debugspec_handshakes::needs::{Habit, Need};
use debugspec_harness::Protocol;
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::failure::Failure;
use debugspec_harness::case::finding::Finding;
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::protocols::dap;

use super::log::{Log, Said};
use crate::adopt::is_work;
use crate::driver::{self, Script};
use crate::replayed::{Cause, Obstacle};
use crate::{clients, events};

#[derive(Clone, Debug)]
pub struct Departure {
    /// The method or event at fault, if it is any one's fault.
    pub about: Option<String>,
    pub failure: Failure,
    /// The client is known not to mind it.
    pub is_harmless: bool,
    pub(super) entry: usize,
    pub(super) sort: Sort,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Sort {
    /// The command at `entry` got -32601.
    Lack,
    /// The command at `entry` was not sent, because the server is somebody's.
    HeldBack,
    /// The command or event at `entry` did not go as it should.
    Obstacle,
    /// The server did not survive. It had come to `entry`, but an earlier command may be to blame.
    Death,
    /// A message broke a rule, at about `entry`. The conversation went on.
    Breach,
}

/// The departures that stop the client, in the order of the log, and then the harmless ones.
pub async fn find(cx: &Cx, script: Script<'_>) -> Outcome<Vec<Departure>> {
    let log = Log::new(&script.recording.entries);
    let mut found = match script.recording.header.protocol {
        Protocol::Cdp => in_cdp(cx, script, &log).await?,
        Protocol::Dap => in_dap(cx, script, &log).await?,
    };
    // A breach is seen while the replay waits, and explains why that wait is then in vain.
    found.sort_by_key(|departure| (departure.is_harmless, departure.entry, departure.sort != Sort::Breach));
    Ok(found)
}

impl Departure {
    /// The first line of what is wrong.
    pub fn headline(&self) -> &str {
        self.failure.message.lines().next().unwrap_or_default()
    }

    /// Whether two runs found the same, though their ids, ports and times differ.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let words = |departure: &Self| -> Vec<String> {
            let words = departure.headline().split_whitespace();
            words.filter(|word| !word.contains(|letter: char| letter.is_ascii_digit())).map(Into::into).collect()
        };
        match (self.sort, other.sort) {
            (Sort::Death, Sort::Death) => words(self).iter().take(3).eq(words(other).iter().take(3)),
            (one, another) => one == another && self.about == other.about && words(self) == words(other),
        }
    }

    fn breach(entry: usize, finding: Finding, is_harmless: bool) -> Self {
        Self { about: finding.subject, failure: finding.failure, is_harmless, entry, sort: Sort::Breach }
    }
}

async fn in_cdp(cx: &Cx, script: Script<'_>, log: &Log<'_>) -> Outcome<Vec<Departure>> {
    let (bounds, _scratch) = driver::bounds(cx)?;
    let (_, replayed) = driver::play(cx, script, &bounds).await?;
    let mut found = Vec::new();
    for (index, Obstacle { entry, cause, stop, .. }) in replayed.obstacles.iter().enumerate() {
        let (said, is_overlooked) = (log.at(*entry), matches!(cause, Cause::Overlooked(_)));
        let (sort, failure, is_harmless) = match (cause, stop) {
            (Cause::Unchecked, _) if index == 0 && replayed.samples.is_empty() => return Err(stop.clone()),
            (Cause::Unchecked, _) => continue,
            (Cause::HeldBack(_), _) => (Sort::HeldBack, Failure::new(stop.message()), true),
            (Cause::MissingEvent(event), _) if replayed.moot.contains(event) => continue,
            (Cause::Refused(method), Stop::Unsupported(lack)) => {
                // -32601 is a proper answer, so it counts only where it is known or bound to stop the client.
                let is_needed = clients::is_needed(script.needs, &Habit::Method { method: method.clone() });
                let is_needed = is_needed.unwrap_or_else(|| is_work(method) || events::has_effects(method));
                (Sort::Lack, Failure::new(&lack.reason), !is_needed && !said.is_some_and(Said::is_expected))
            }
            (_, Stop::Failed(failure)) if index == 0 && replayed.death.is_some() => {
                (Sort::Death, *failure.clone(), false)
            }
            (_, Stop::Failed(failure)) => (Sort::Obstacle, *failure.clone(), is_overlooked),
            (_, cannot_go_on) => return Err(cannot_go_on.clone()),
        };
        found.push(Departure { about: said.map(|said| said.name.into()), failure, is_harmless, entry: *entry, sort });
    }
    for (finding, entry) in replayed.findings.into_iter().zip(replayed.found_at) {
        let is_harmless = clients::of_finding(script.needs, &finding).is_none();
        found.push(Departure::breach(entry, finding, is_harmless));
    }
    found.extend(replayed.unmet.iter().filter_map(|need| of_need(need, script, log)));
    found.iter_mut().for_each(|departure| departure.failure.stderr.clone_from(&replayed.stderr));
    Ok(found)
}

/// Needs are measured in another conversation, so only those count that hold for any: orders, and the fields of what
/// is not the result of a script.
fn of_need(need: &Need, script: Script, log: &Log) -> Option<Departure> {
    let subject = need.habit.subject();
    let cause = match &need.habit {
        Habit::Field { .. } if !events::runs_script(subject) && subject != "DOM.resolveNode" => None,
        Habit::EventBeforeEvent { .. } => log.last("Page.navigate"),
        Habit::EventBeforeReply { method, .. } | Habit::ReplyBeforeEvent { method, .. } => log.last(method),
        _ => return None,
    };
    let since = cause.map_or(0, |cause| cause.entry);
    let said = log.commands.iter().chain(&log.events).find(|said| said.name == subject && said.entry >= since);
    let entry = said.or(cause).map_or(log.end, |said| said.entry);
    let (what, client) = (clients::what_went_wrong(&need.habit), &script.recording.header.client.name);
    let failure = Failure::new(format!("{what}, and then {client} breaks"));
    Some(Departure { about: Some(subject.into()), failure, is_harmless: false, entry, sort: Sort::Breach })
}

async fn in_dap(cx: &Cx, script: Script<'_>, log: &Log<'_>) -> Outcome<Vec<Departure>> {
    let replayed = crate::dap::session::replay(cx, script).await?;
    let (entry, mut found) = (replayed.ended_at, Vec::new());
    match replayed.obstacle {
        Some((_, Stop::Failed(failure))) => {
            let about = log.at(entry).map(|said| said.name.into());
            found.push(Departure { about, failure: *failure, is_harmless: false, entry, sort: Sort::Obstacle });
        }
        Some((_, cannot_go_on)) => return Err(cannot_go_on),
        None => {}
    }
    for (finding, entry) in replayed.findings.into_iter().zip(replayed.found_at) {
        // No editor that is bundled reads the seq of what it is sent.
        let is_harmless = finding.rule == dap::rule::SEQ;
        found.push(Departure::breach(entry, finding, is_harmless));
    }
    Ok(found)
}
