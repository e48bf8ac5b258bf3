//! One replay: the editor's requests go in their order, each once all that the editor had waited for has come.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use debugspec_handshakes::needs::Habit;
use debugspec_handshakes::{EXPECTED, Part};
use debugspec_harness::case::failure::{Awaited, CauseKind};
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::protocols::dap::{Peer, Request};
use serde_json::Value;

use super::adapt::Adaptation;
use super::bindings::{Bindings, Ids};
use super::expectations::Expectations;
use crate::playback::Playback;
use crate::verdicts::needs::is_needed;

/// The debuggee has no more breakpoints than this on its way to its end.
const MAX_STOPS: usize = 8;
/// A user lets a program run for a while before pausing it, and some engines lose a pause that comes at once.
const BEFORE_PAUSE: Duration = Duration::from_millis(300);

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

/// How far the sessions of a recording have come.
#[derive(Default)]
pub struct Progress {
    /// The worst that came of each command.
    pub requests: BTreeMap<String, Outcome>,
    /// The entry of the recording that holds the latest request or event.
    pub ended_at: usize,
    /// For each finding of the monitor's, the entry that the session had come to.
    pub found_at: Vec<usize>,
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
    /// For a part of the stack that was asked for as a whole: the frames before that part.
    skipped_frames: usize,
}

pub struct Session<'a> {
    pub peer: Peer,
    /// The request at which it is.
    pub step: String,
    progress: &'a mut Progress,
    adaptation: Adaptation<'a>,
    expectations: Option<Expectations<'a>>,
    bindings: Bindings,
    program: Program,
    /// By recorded `seq`.
    outstanding: BTreeMap<i64, Outstanding>,
    begun: Option<Request>,
    playback: Playback<'a>,
    timeout: Duration,
}

impl<'a> Session<'a> {
    pub fn new(peer: Peer, progress: &'a mut Progress, playback: Playback<'a>) -> Self {
        let ((bindings, outstanding, begun), debuggee) =
            (Default::default(), playback.recording.header.debuggee.as_ref());
        Self {
            timeout: peer.link.target.timeout,
            peer,
            progress,
            adaptation: Adaptation::new(debuggee),
            expectations: debuggee.map(Expectations::new),
            bindings,
            program: Program::Unborn,
            outstanding,
            begun,
            step: "initialize".into(),
            playback,
        }
    }

    /// Each message is given with its entry, and with whether the editor sent it.
    pub async fn play(&mut self, messages: &[(usize, bool, &Value)]) -> Outcome {
        // A log may have lost its start.
        if !messages.iter().any(|(_, is_sent, message)| *is_sent && message["command"] == "initialize") {
            self.peer.initialize().await?;
        }
        for &(entry, is_sent, message) in messages {
            self.progress.found_at.resize(self.peer.link.watch.findings.count(), self.progress.ended_at);
            self.progress.ended_at = entry;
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
                    self.await_end(message[EXPECTED] == true).await?;
                }
                _ => {}
            }
        }
        self.settle(|_| true).await
    }

    async fn send(&mut self, seq: i64, command: &str, arguments: Option<Value>) -> Outcome {
        let is_configuration = command == "configurationDone" || command.ends_with("Breakpoints");
        match command {
            "initialize" => self.peer.connection().next_seq = seq.clamp(0, 1),
            _ if BEGINNING.contains(&command) && self.program != Program::Unborn => return Ok(()),
            _ => self.settle(|sent| sent.request.command == "initialize").await?,
        }
        if command != "initialize" {
            self.peer.link.setup()?;
        }
        if is_configuration {
            self.await_initialized().await?;
        }
        if command == "pause" && self.program == Program::Running {
            let _ = self.peer.try_wait(tokio::time::Instant::now() + BEFORE_PAUSE, |_| None::<()>).await;
        }
        self.step = command.into();
        let start = arguments.as_ref().and_then(|arguments| arguments["startFrame"].as_u64()).unwrap_or(0) as usize;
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
        if let Some(expectations) =
            self.expectations.as_mut().filter(|_| RESUMING.contains(&command) || command == "pause")
        {
            expectations.resumed_by = command.into();
        }
        let sent = request.arguments.as_ref().unwrap_or(&Value::Null);
        // Whether an expression can be evaluated is certain only where the debuggee's lines are known.
        let is_measured =
            self.expectations.is_some() && sent["context"] != "repl" && self.needs_method(command) == Some(true);
        let is_possible = match was {
            Program::Held => is_configuration,
            Program::Stopped => true,
            _ => command == "pause" && was == Program::Running,
        };
        let is_due = was == Program::Unborn
            || (is_possible && ids == Ids::Live && (ESSENTIAL.contains(&command) || is_measured));
        let skipped_frames = if sent.get("startFrame").is_some() { 0 } else { start };
        self.bindings.bind("requestId", &seq.into(), &request.seq.into());
        self.begun = self.begun.take().or(BEGINNING.contains(&command).then(|| request.clone()));
        match self.peer.submit(&request).await {
            Err(_) if was == Program::Ended || self.peer.seen.contains("terminated") => return Ok(()),
            sent => sent?,
        }
        let (entry, due_at) = (self.progress.ended_at, is_due.then_some(self.bindings.resumes));
        self.outstanding
            .insert(seq, Outstanding { entry, recorded_command: command.into(), request, due_at, skipped_frames });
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
        let (request, is_due, skipped) =
            (sent.request.clone(), sent.due_at == Some(self.bindings.resumes), sent.skipped_frames);
        let mut live = self.judge(sent, recorded.is_some()).await?;
        if let Some(frames) = live.get_mut("stackFrames").and_then(Value::as_array_mut) {
            frames.drain(..skipped.min(frames.len()));
        }
        self.bindings.learn(recorded.unwrap_or(&Value::Null), &live);
        match (&mut self.expectations, recorded) {
            (Some(expectations), Some(recorded)) if is_due && self.program == Program::Stopped && !live.is_null() => {
                self.step.clone_from(&request.command);
                expectations.check(&mut self.peer, &request, recorded, &live).await
            }
            _ => Ok(()),
        }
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
        Outstanding { entry, recorded_command, request, due_at, .. }: Outstanding,
        had_succeeded: bool,
    ) -> Outcome<Value> {
        let is_beginning = request.command == "initialize" || BEGINNING.contains(&request.command.as_str());
        let must_succeed = is_beginning || (had_succeeded && due_at == Some(self.bindings.resumes));
        self.hurry_if_missed(&Awaited::response(&request.command));
        let outcome = match must_succeed {
            true => self.peer.body(&request).await,
            false => self.peer.response(&request).await.map(|mut response| response.json["body"].take()),
        };
        // An adapter may hang up once it has said that the session is over, and the editor then waits only to leave.
        let is_kept_waiting = LEAVING.contains(&request.command.as_str()) && self.peer.link.watch.timed_out();
        if outcome.is_err() && !must_succeed && self.peer.seen.contains("terminated") && !is_kept_waiting {
            return Ok(Value::Null);
        }
        self.note(&recorded_command, outcome.as_ref().map(drop).map_err(Clone::clone));
        // The editor made it as the program moved on, and got nothing from it in the recording either.
        let was_in_vain = self.expectations.is_some() && !had_succeeded && due_at.is_none();
        match outcome {
            Err(Stop::Failed(failure)) if was_in_vain && failure.cause.kind == CauseKind::NoReply => Ok(Value::Null),
            Err(Stop::Failed(failure)) if self.survives(failure.cause.kind, &recorded_command, is_beginning) => {
                Ok(Value::Null)
            }
            outcome => outcome.inspect_err(|_| (self.step, self.progress.ended_at) = (recorded_command, entry)),
        }
    }

    fn needs_method(&self, command: &str) -> Option<bool> {
        is_needed(self.playback.needs, &Habit::Method { method: command.into() })
    }

    /// Whether the editor is measured to get on, in a scenario like this one, after a request has failed in this way.
    fn survives(&self, kind: CauseKind, command: &str, is_beginning: bool) -> bool {
        let needed = match kind {
            CauseKind::Refused if !is_beginning => self.needs_method(command),
            CauseKind::NoReply => is_needed(self.playback.needs, &Habit::Reply { method: command.into() }),
            _ => None,
        };
        self.expectations.is_some() && needed == Some(false)
    }

    async fn await_stop(&mut self) -> Outcome {
        if !self.is_running() {
            return Ok(());
        }
        self.settle(|sent| sent.due_at.is_some()).await?;
        self.hurry_if_missed(&Awaited::event("stopped"));
        let has_stopped = self.peer.stop_or_end().await?.is_some();
        self.program = if has_stopped { Program::Stopped } else { Program::Ended };
        match &mut self.expectations {
            None if !has_stopped && !self.peer.seen.contains("stopped") && self.adaptation.has_breakpoint() => {
                Err(Stop::failed("the program ran past its breakpoint"))
            }
            None => Ok(()),
            Some(expectations) if !has_stopped => {
                let message = format!("after {}, the program ended, and should have stopped", expectations.resumed_by);
                Err(Stop::failed(message).blaming("stopped"))
            }
            Some(expectations) => {
                expectations.forget_frames();
                match std::mem::take(&mut self.adaptation.has_log_point) {
                    true => self.peer.await_logged_round().await,
                    false => Ok(()),
                }
            }
        }
    }

    /// With `is_missed`, the log lacks the event, so the program is taken to its end wherever it is.
    async fn await_end(&mut self, is_missed: bool) -> Outcome {
        let awaited = Awaited::event("terminated");
        self.hurry_if_missed(&awaited);
        if is_missed && self.step == "terminate" && self.peer.seen.contains("terminate") {
            return self.peer.wait(awaited, |peer| peer.seen.contains("terminated").then_some(())).await;
        }
        for _ in 0..if is_missed { MAX_STOPS } else { 1 } {
            if is_missed && self.program == Program::Stopped {
                self.peer.resume("continue").await?;
            } else if !self.is_running() {
                break;
            }
            self.settle(|sent| sent.due_at.is_some()).await?;
            let has_stopped = self.peer.stop_unless(awaited.clone(), &["terminated"]).await?.is_some();
            self.program = if has_stopped { Program::Stopped } else { Program::Ended };
            if has_stopped && self.expectations.is_some() {
                return Err(Stop::failed("the program stopped, and should have ended").blaming("stopped"));
            }
        }
        Ok(())
    }

    fn is_running(&mut self) -> bool {
        // An adapter with no configurationDone starts the program by itself.
        if self.program == Program::Held && !self.peer.claims("supportsConfigurationDoneRequest") {
            self.program = Program::Running;
        }
        self.program == Program::Running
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
        if self.progress.requests.get(command).is_none_or(|old| weight(old) < weight(&outcome)) {
            self.progress.requests.insert(command.into(), outcome);
        }
    }
}
