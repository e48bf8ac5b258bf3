//! One replay: the editor's requests go in their order, each once all that the editor had waited for has come.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use debugspec_handshakes::{Content, Entry, Part};
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::failure::{Awaited, Failure};
use debugspec_harness::case::finding::Finding;
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::protocols::dap::{Peer, Request};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::adapt::Adaptation;
use super::bindings::{Bindings, Ids};
use crate::playback::Playback;

/// Each connection of a recording starts the adapter anew.
const MAX_SESSIONS: usize = 20;

pub const BEGINNING: [&str; 2] = ["launch", "attach"];
pub const RESUMING: [&str; 9] =
    ["continue", "next", "stepIn", "stepOut", "stepBack", "reverseContinue", "goto", "restartFrame", "restart"];
pub const LEAVING: [&str; 2] = ["terminate", "disconnect"];
/// An editor cannot do without these. Whether the others succeed depends on the program, which is another one here.
pub const ESSENTIAL: [&str; 11] = [
    "setBreakpoints",
    "setExceptionBreakpoints",
    "configurationDone",
    "threads",
    "stackTrace",
    "scopes",
    "variables",
    "continue",
    "next",
    "stepIn",
    "stepOut",
];

/// What one replay of a recording showed. All the recording's cases read it.
#[derive(Default, Serialize, Deserialize)]
pub struct Replayed {
    /// The worst that came of each command.
    pub requests: BTreeMap<String, Outcome>,
    /// See [`Peer::seen`].
    pub seen: BTreeSet<String>,
    /// Why the session could not go on, and at which request.
    pub departure: Option<(String, Stop)>,
    /// The entry of the recording that holds the request or event at which the replay ended.
    pub ended_at: usize,
    pub findings: Vec<Finding>,
    /// For each of the findings, the entry that the session had come to.
    pub found_at: Vec<usize>,
}

pub async fn replay(cx: &Cx, playback: Playback<'_>) -> Outcome<Replayed> {
    let Playback { name, recording, .. } = playback;
    let mut sessions: BTreeMap<u32, Vec<(usize, bool, &Value)>> = BTreeMap::new();
    for (entry, Entry { content, .. }) in recording.entries.iter().enumerate() {
        if let Content::Send { connection, message } | Content::Receive { connection, message } = content {
            sessions.entry(*connection).or_default().push((entry, matches!(content, Content::Send { .. }), message));
        }
    }
    let play_all = async |cx: Cx| {
        let mut replayed = Replayed::default();
        for messages in sessions.values().take(MAX_SESSIONS) {
            let mut session = Session::new(cx.adapter_link().await?.connect().await?, &mut replayed, playback);
            let played = session.play(messages).await;
            let (step, mut seen) = (session.step, session.peer.seen);
            replayed.seen.append(&mut seen);
            if let Err(stop) = played {
                replayed.departure = Some((step, stop));
                break;
            }
        }
        Ok::<_, Stop>(replayed)
    };
    let mut attempt = cx.attempt(name, play_all).await;
    let mut replayed = std::mem::replace(&mut attempt.value, Ok(Replayed::default()))?;
    if let Some(death) = &attempt.death {
        let step = replayed.departure.take().map_or("the end".into(), |(step, _)| step);
        replayed.departure = Some((step, Failure::death(death).into()));
    }
    let stops = replayed.requests.values_mut().filter_map(|outcome| outcome.as_mut().err());
    for stop in stops.chain(replayed.departure.as_mut().map(|(_, stop)| stop)) {
        if let Stop::Failed(failure) = stop {
            attempt.complete(failure);
        }
    }
    replayed.found_at.resize(attempt.findings.len(), replayed.ended_at);
    Ok(Replayed { findings: attempt.findings, ..replayed })
}

#[derive(Clone, Copy, PartialEq)]
enum Program {
    Unborn,
    /// `launch` or `attach` has been sent, and the configuration is not done.
    Held,
    Running,
    Stopped,
    Ended,
}

struct Outstanding {
    entry: usize,
    recorded_command: String,
    request: Request,
    /// The count of resumes for which a refusal is the adapter's fault, if it ever is.
    due_at: Option<u64>,
}

struct Session<'a> {
    peer: Peer,
    replayed: &'a mut Replayed,
    adaptation: Adaptation,
    bindings: Bindings,
    program: Program,
    /// By recorded `seq`.
    outstanding: BTreeMap<i64, Outstanding>,
    begun: Option<Request>,
    step: String,
    playback: Playback<'a>,
    timeout: Duration,
}

impl<'a> Session<'a> {
    fn new(peer: Peer, replayed: &'a mut Replayed, playback: Playback<'a>) -> Self {
        let (adaptation, bindings, outstanding, begun) = Default::default();
        Self {
            timeout: peer.link.target.timeout,
            peer,
            replayed,
            adaptation,
            bindings,
            program: Program::Unborn,
            outstanding,
            begun,
            step: "initialize".into(),
            playback,
        }
    }

    async fn play(&mut self, messages: &[(usize, bool, &Value)]) -> Outcome {
        // A log may have lost its start.
        if !messages.iter().any(|(_, is_sent, message)| *is_sent && message["command"] == "initialize") {
            self.peer.initialize().await?;
        }
        for &(entry, is_sent, message) in messages {
            self.replayed.found_at.resize(self.peer.link.watch.findings.count(), self.replayed.ended_at);
            self.replayed.ended_at = entry;
            match Part::of(message, is_sent) {
                Part::Command { id, name, .. } if is_sent && self.peer.link.model.commands.contains_key(name) => {
                    self.send(id.as_i64().unwrap_or_default(), name, message.get("arguments").cloned()).await?;
                }
                Part::Reply { id, is_error, body } if !is_sent => {
                    self.receive(id.as_i64().unwrap_or_default(), (!is_error).then_some(body)).await?;
                }
                Part::Event { name: "stopped", body } => {
                    self.await_stop().await?;
                    self.bindings.bind("threadId", &body["threadId"], &self.peer.thread);
                }
                // A host that was attached to may outlive the program.
                Part::Event { name: "terminated", .. } if self.peer.link.setup()?.request == "launch" => {
                    self.await_stop().await?;
                }
                _ => {}
            }
        }
        self.settle(|_| true).await
    }

    async fn send(&mut self, seq: i64, command: &str, arguments: Option<Value>) -> Outcome {
        let is_configuration = command == "configurationDone" || command.ends_with("Breakpoints");
        match command {
            "initialize" => self.peer.next_seq = seq.clamp(0, 1),
            _ if BEGINNING.contains(&command) && self.program != Program::Unborn => return Ok(()),
            _ => self.settle(|sent| sent.request.command == "initialize").await?,
        }
        if command != "initialize" {
            self.peer.link.setup()?;
        }
        if is_configuration {
            self.await_initialized().await?;
        }
        self.step = command.into();
        let prepared = self.prepare(command, arguments).map_err(|stop| self.note(command, Err(stop))).ok();
        let was = self.program;
        self.program = match was {
            Program::Unborn if BEGINNING.contains(&command) => Program::Held,
            Program::Held if command == "configurationDone" => Program::Running,
            Program::Stopped if RESUMING.contains(&command) && prepared.is_some() => Program::Running,
            _ if LEAVING.contains(&command) => Program::Ended,
            same => same,
        };
        self.bindings.resumes += u64::from(was == Program::Stopped && self.program != was);
        let Some((request, ids)) = prepared else { return Ok(()) };
        let is_due =
            matches!(was, Program::Held | Program::Stopped) && ids == Ids::Live && ESSENTIAL.contains(&command);
        let is_due = (is_due && (is_configuration || was == Program::Stopped)) || was == Program::Unborn;
        self.bindings.bind("requestId", &seq.into(), &request.seq.into());
        self.begun = self.begun.take().or(BEGINNING.contains(&command).then(|| request.clone()));
        match self.peer.submit(&request).await {
            Err(_) if was == Program::Ended => return Ok(()),
            sent => sent?,
        }
        let (entry, due_at) = (self.replayed.ended_at, is_due.then_some(self.bindings.resumes));
        self.outstanding.insert(seq, Outstanding { entry, recorded_command: command.into(), request, due_at });
        Ok(())
    }

    fn prepare(&mut self, command: &str, arguments: Option<Value>) -> Outcome<(Request, Ids)> {
        let mut value = arguments.clone().unwrap_or_default();
        let live_command = self.adaptation.adapt(&self.peer, command, &mut value)?;
        if self.program == Program::Ended && command != "disconnect" {
            return Err(Stop::unsupported("the program had ended by then"));
        }
        let ids = if BEGINNING.contains(&command) { Ids::Live } else { self.bindings.apply(&mut value) };
        if let Ids::Dead(kind) = ids {
            return Err(Stop::unsupported(format!("this adapter gave no {kind} in the place of the recorded one")));
        }
        let arguments = (arguments.is_some() || !value.is_null()).then_some(value);
        Ok((Request { arguments, ..self.peer.request(&live_command, Value::Null) }, ids))
    }

    /// Some adapters ask for the configuration only after `launch`, whatever the recorded one did.
    async fn await_initialized(&mut self) -> Outcome {
        if self.program == Program::Unborn {
            Box::pin(self.send(i64::MIN, "launch", None)).await?;
        }
        let (Program::Held, Some(begun)) = (self.program, self.begun.clone()) else { return Ok(()) };
        let waited = self.peer.await_initialized(&begun).await;
        waited.inspect_err(|stop| self.note(&self.step.clone(), Err(stop.clone())))
    }

    /// `recorded` is the body, if the recorded request succeeded.
    async fn receive(&mut self, seq: i64, recorded: Option<&Value>) -> Outcome {
        // Some adapters answer `launch` only once the configuration is done.
        let may_wait =
            |sent: &Outstanding| self.program == Program::Held && BEGINNING.contains(&sent.request.command.as_str());
        if self.outstanding.get(&seq).is_none_or(may_wait) {
            return Ok(());
        }
        let sent = self.outstanding.remove(&seq).expect("it is there");
        let live = self.judge(sent, recorded.is_some()).await?;
        self.bindings.learn(recorded.unwrap_or(&Value::Null), &live);
        Ok(())
    }

    /// Waits for the responses that `wanted` picks.
    async fn settle(&mut self, wanted: impl Fn(&Outstanding) -> bool) -> Outcome {
        let is_held = self.program == Program::Held;
        let is_ready = |_: &i64, sent: &mut Outstanding| {
            wanted(sent) && !(is_held && BEGINNING.contains(&sent.request.command.as_str()))
        };
        for (_, sent) in self.outstanding.extract_if(.., is_ready).collect::<Vec<_>>() {
            self.judge(sent, true).await?;
        }
        Ok(())
    }

    /// The live body. A request that was refused in the recording may be refused here too.
    async fn judge(
        &mut self,
        Outstanding { entry, recorded_command, request, due_at }: Outstanding,
        had_succeeded: bool,
    ) -> Outcome<Value> {
        let is_beginning = request.command == "initialize" || BEGINNING.contains(&request.command.as_str());
        let must_succeed = is_beginning || (had_succeeded && due_at == Some(self.bindings.resumes));
        self.hurry_if_missed(&Awaited::response(&request.command));
        let outcome = match must_succeed {
            true => self.peer.body(&request).await,
            false => self.peer.response(&request).await.map(|mut response| response.json["body"].take()),
        };
        // An adapter may hang up once it has said that the session is over.
        if outcome.is_err()
            && !must_succeed
            && self.peer.seen.contains("terminated")
            && !self.peer.link.watch.timed_out()
        {
            return Ok(Value::Null);
        }
        self.note(&recorded_command, outcome.as_ref().map(drop).map_err(Clone::clone));
        outcome.inspect_err(|_| (self.step, self.replayed.ended_at) = (recorded_command, entry))
    }

    async fn await_stop(&mut self) -> Outcome {
        // An adapter with no configurationDone starts the program by itself.
        if self.program == Program::Held && !self.peer.claims("supportsConfigurationDoneRequest") {
            self.program = Program::Running;
        }
        if self.program == Program::Running {
            self.settle(|sent| sent.due_at.is_some()).await?;
            self.hurry_if_missed(&Awaited::event("stopped"));
            let has_stopped = self.peer.stop_or_end().await?.is_some();
            if !has_stopped && !self.peer.seen.contains("stopped") && self.adaptation.has_breakpoint() {
                return Err(Stop::failed("the program ran past its breakpoint"));
            }
            self.program = if has_stopped { Program::Stopped } else { Program::Ended };
        }
        Ok(())
    }

    /// Sets the deadline of the waits from here on.
    fn hurry_if_missed(&mut self, awaited: &Awaited) {
        if self.playback.failed_before.is_some() {
            Arc::make_mut(&mut self.peer.link.target).timeout = self.playback.patience(awaited, self.timeout);
        }
    }

    /// A failure outweighs a success, and that a request which was not sent.
    fn note(&mut self, command: &str, outcome: Outcome) {
        let weight = |outcome: &Outcome| match outcome {
            Err(Stop::Unsupported(_)) => 0,
            Ok(()) => 1,
            Err(_) => 2,
        };
        if self.replayed.requests.get(command).is_none_or(|old| weight(old) < weight(&outcome)) {
            self.replayed.requests.insert(command.into(), outcome);
        }
    }
}
