//! What the replay of a recording showed. All the recording's cases read it.

use std::collections::{BTreeMap, BTreeSet};

use debugspec_handshakes::dap::{self, Weight};
use debugspec_handshakes::needs::{Habit, Need};
use debugspec_handshakes::{Content, Entry, Transcript};
use debugspec_harness::case::breach::Breach;
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::failure::{CauseKind, Failure};
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::protocols::dap::rule;
use debugspec_harness::wire::traffic::Side;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::session::{Progress, Session};
use crate::playback::Playback;
use crate::verdicts::needs::what_went_wrong;

/// Each connection of a recording starts the adapter anew.
const MAX_SESSIONS: usize = 20;

#[derive(Serialize, Deserialize)]
pub struct Replayed {
    /// The worst that came of each command.
    pub requests: BTreeMap<String, Outcome>,
    /// The requests that have succeeded and the events that have come.
    pub seen: BTreeSet<String>,
    /// Why the session could not go on, and at which request.
    pub departure: Option<(String, Stop)>,
    /// The entry of the recording that holds the request or event at which the replay ended.
    pub ended_at: usize,
    pub findings: Vec<Breach>,
    /// For each of the findings, the entry that the session had come to.
    pub found_at: Vec<usize>,
    /// What the replay got past, and the real editor will not, or may not.
    pub obstacles: Vec<Obstacle>,
}

#[derive(Serialize, Deserialize)]
pub struct Obstacle {
    pub step: Option<String>,
    pub failure: Failure,
    pub is_sure: bool,
}

impl Obstacle {
    pub fn doubtful(message: &str) -> Self {
        Self { step: None, failure: Failure::new(message), is_sure: false }
    }
}

pub async fn replay(cx: &Cx, playback: Playback<'_>) -> Outcome<Replayed> {
    let (mut progress, mut seen, mut live) = (Progress::default(), BTreeSet::new(), Vec::new());
    let play_all = async |cx: Cx| {
        let (link, header) = (cx.adapter_link().await?, &playback.recording.header);
        let requires = header.debuggee.as_ref().map_or(&[][..], |debuggee| &debuggee.requires);
        for messages in sessions(&playback.recording.entries).values().take(MAX_SESSIONS) {
            if let Err(lack @ Stop::Unsupported(_)) = cx.require(requires).await {
                return Ok(Some(("initialize".into(), lack)));
            }
            let mut peer = link.connect_for(requires).await?;
            peer.transcript = Some(Vec::new());
            let mut session = Session::new(peer, &mut progress, playback);
            let played = session.play(messages).await;
            seen.append(&mut session.peer.seen);
            live = session.peer.transcript.take().into_iter().flatten().map(entry).collect();
            if let Err(stop) = played {
                return Ok(Some((session.step, stop)));
            }
        }
        Ok::<_, Stop>(None)
    };
    let mut attempt = cx.attempt(playback.name, play_all).await;
    let mut departure = std::mem::replace(&mut attempt.value, Ok(None))?;
    if let Some(death) = &attempt.death {
        departure = Some((departure.map_or("the end".into(), |(step, _)| step), Failure::death(death).into()));
    }
    let Progress { mut requests, ended_at, mut found_at } = progress;
    let stops = requests.values_mut().filter_map(|outcome| outcome.as_mut().err());
    for stop in stops.chain(departure.as_mut().map(|(_, stop)| stop)) {
        if let Stop::Failed(failure) = stop {
            attempt.complete(failure);
        }
    }
    let mut obstacles = obstacles(playback, &attempt.findings, &Transcript::new(&live), departure.is_none());
    obstacles.iter_mut().for_each(|obstacle| attempt.complete(&mut obstacle.failure));
    found_at.resize(attempt.findings.len(), ended_at);
    Ok(Replayed { requests, seen, departure, ended_at, findings: attempt.findings, found_at, obstacles })
}

fn sessions(entries: &[Entry]) -> BTreeMap<u32, Vec<(usize, bool, &Value)>> {
    let mut sessions = BTreeMap::<_, Vec<_>>::new();
    for (entry, Entry { content, .. }) in entries.iter().enumerate() {
        if let Content::Send { connection, message } | Content::Receive { connection, message } = content {
            sessions.entry(*connection).or_default().push((entry, matches!(content, Content::Send { .. }), message));
        }
    }
    sessions
}

fn entry((session, from, message): (usize, Side, Value)) -> Entry {
    let connection = session as u32;
    let content = match from {
        Side::Client => Content::Send { connection, message },
        Side::Server => Content::Receive { connection, message },
    };
    Entry { millis: 0, content }
}

/// A session that was cut short lacks events for that reason alone.
fn obstacles(playback: Playback, findings: &[Breach], live: &Transcript, is_whole: bool) -> Vec<Obstacle> {
    let sure = |need: &Need, failure| Obstacle { step: Some(need.step.clone()), failure, is_sure: true };
    let of_finding = |finding: &Breach| match playback.needs.map(|needs| dap::weigh(needs, finding, live)) {
        Some(Weight::Fatal(need)) => Some(sure(need, finding.failure.clone())),
        Some(Weight::Harmless) => None,
        // No editor that has been measured reads the seq of what it is sent.
        _ if finding.rule == rule::SEQ || finding.is_slight => None,
        _ => Some(Obstacle { step: None, failure: finding.failure.clone(), is_sure: false }),
    };
    let of_need = |need: &Need| {
        let kind = if matches!(need.habit, Habit::Event { .. }) { CauseKind::NoEvent } else { CauseKind::WrongValue };
        let failure = Failure::new(what_went_wrong(&need.habit)).because(kind, Some(need.habit.subject()));
        (is_whole || kind != CauseKind::NoEvent).then(|| sure(need, failure))
    };
    let reference = Transcript::new(&playback.recording.entries);
    let unmet = playback.needs.into_iter().flat_map(|needs| dap::unmet(needs, live, &reference));
    let takes_children = reference.commands.iter().any(|it| it.body["supportsStartDebuggingRequest"] == true);
    let child = live.server_commands.iter().find(|request| request.name == "startDebugging" && !takes_children);
    let child = child
        .map(|_| Obstacle::doubtful("the adapter starts a child session, and this editor does not claim to take one"));
    findings.iter().filter_map(of_finding).chain(unmet.filter_map(of_need)).chain(child).collect()
}
