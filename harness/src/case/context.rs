//! What a running case has: a server that starts when it is first needed, and eyes on all the traffic to it.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fs::File;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Protocol;
use crate::case::breach::Breach;
use crate::case::failure::Failure;
use crate::case::outcome::{Outcome, Stop};
use crate::case::verdict::Usage;
use crate::case::watch::Watch;
use crate::run::Environment;
use crate::server::{Reach, Running};
use crate::wire::traffic::Traffic;

/// The key under which a run remembers that no further case can reach the server.
const GONE: &str = "gone";
const CAME_UP: &str = "came up";
const LINES_WHEN_ALIVE: usize = 6;
const BETWEEN_VISITS: Duration = Duration::from_millis(50);

/// Cheap to clone. All contexts on one thread share one server.
#[derive(Clone)]
pub struct Cx {
    run: Arc<Environment>,
    slot: Rc<RefCell<Slot>>,
    watch: Watch,
    notes: Rc<RefCell<Vec<String>>>,
    record: Rc<RefCell<Record>>,
    /// For how long after an attempt the server has to go on answering.
    patience: Rc<Cell<Duration>>,
}

/// What has become of the servers of one thread.
#[derive(Default)]
pub(crate) struct Record {
    /// Whether the server that was up when the record began has died or wedged.
    pub first_server_died: bool,
    pub gave_up_a_server: bool,
    /// Whether the last server that was used is still up.
    pub kept_a_server: bool,
    /// The keys of the shared values that were worked out.
    pub computed: Vec<String>,
    saw_a_death: bool,
}

/// What came of some traffic, besides its value.
pub struct Attempt<T> {
    pub value: T,
    pub findings: Vec<Breach>,
    pub notes: Vec<String>,
    /// What became of the server, if it did not survive.
    pub death: Option<String>,
    pub traffic: Traffic,
    pub usages: BTreeMap<String, Usage>,
    pub stderr: Vec<String>,
}

#[derive(Default)]
struct Slot {
    server: Option<Box<dyn Running>>,
    used: bool,
    /// Set when the server is in a state that the next case must not inherit.
    spent: bool,
    /// Held while this process has its turn on a server that all processes of a nextest run share.
    turn: Option<File>,
}

impl Cx {
    pub fn new(run: Arc<Environment>) -> Self {
        let (slot, watch, notes, record, patience) = Default::default();
        Self { run, slot, watch, notes, record, patience }
    }

    pub fn run(&self) -> &Environment {
        &self.run
    }

    /// What the connections of the running attempt report to.
    pub(crate) fn watch(&self) -> &Watch {
        &self.watch
    }

    /// Something of the server, which is started if it is not up. `Server` is the protocol's own type for it.
    pub(crate) async fn with_server<Server: Running, T>(
        &self,
        protocol: Protocol,
        get: impl FnOnce(&Server) -> T,
    ) -> Outcome<T> {
        self.run.settings.target.must_speak(protocol)?;
        self.use_server().await?;
        let slot = self.slot.borrow();
        let server: &dyn Any = slot.server.as_deref().expect("it has just been started");
        Ok(get(server.downcast_ref().expect("a protocol has one type of server")))
    }

    /// Has the server examined at the end of the attempt.
    pub(crate) async fn use_server(&self) -> Outcome {
        self.warm_up().await?;
        self.slot.borrow_mut().used = true;
        Ok(())
    }

    /// Ends the server, and has the one that `start` gives serve until the end of the attempt.
    pub(crate) async fn use_once(&self, start: impl Future<Output = crate::Result<impl Running>>) -> Outcome {
        self.give_up_server();
        let server = Box::new(start.await?);
        self.slot.replace(Slot { server: Some(server), spent: true, ..Slot::default() });
        Ok(())
    }

    /// Ends the server unexamined, for a case in which it is meant to end.
    pub(crate) fn give_up_server(&self) {
        self.slot.take();
        self.record.borrow_mut().gave_up_a_server = true;
    }

    /// Has a server that debugspec started replaced after this attempt, which has left it as no other should find it.
    pub fn spend_server(&self) {
        self.slot.borrow_mut().spent = true;
    }

    /// Starts the server, if it is not up.
    pub async fn warm_up(&self) -> Outcome {
        if self.slot.borrow().server.is_some() {
            return Ok(());
        }
        let target = &self.run.settings.target;
        // Clients that attach to every new page would get in each other's way.
        let turn = if target.is_launched() { None } else { self.run.shared.lock("turn")? };
        if let Some(gone) = self.run.shared.get::<Stop>(GONE) {
            return Err(Stop::clone(&gone));
        }
        let has_come_up = || self.run.shared.get::<()>(CAME_UP).is_some();
        let mut started = target.protocol.dialect().start(target, has_come_up()).await;
        // Giving up ends the whole run, so a server that has come up before is forgiven one bad start.
        if started.is_err() && target.is_launched() && has_come_up() {
            started = target.protocol.dialect().start(target, true).await;
        }
        match started {
            Ok(server) => {
                self.shared(CAME_UP, async {}).await?;
                self.run.description.get_or_init(|| server.describe());
                self.slot.replace(Slot { server: Some(server), turn, ..Slot::default() });
                Ok(())
            }
            Err(stop) => Err(Stop::clone(&*self.shared(GONE, async { stop }).await?)),
        }
    }

    /// Says something about a verdict, such as that it was reached by a probe.
    pub fn note(&self, note: impl Into<String>) {
        self.notes.borrow_mut().push(note.into());
    }

    /// Says how a method was answered elsewhere, as if this case had sent it.
    pub fn note_usage(&self, method: &str, usage: Usage) {
        self.watch.note_usage(method, usage);
    }

    /// Adds a finding that was made elsewhere, as if this case had seen it.
    pub fn report(&self, finding: Breach) {
        self.watch.findings.add(finding);
    }

    /// A value that is worked out once in a run, by the first case that asks for it.
    pub async fn shared<T>(&self, key: &str, compute: impl Future<Output = T>) -> Outcome<Arc<T>>
    where
        T: Serialize + DeserializeOwned + Send + Sync + 'static,
    {
        // Boxed, or it would be held twice in the future of every case.
        let compute = Box::pin(compute);
        let noted = async {
            self.record.borrow_mut().computed.push(key.into());
            compute.await
        };
        Ok(self.run.shared.get_or(key, noted).await?)
    }

    /// Runs `traffic` under a watch of its own, then sees whether the server survived, and replaces it if need be.
    ///
    /// That gives the server up, so a case that goes on afterwards has to ask for a new link.
    pub async fn attempt<T>(&self, name: &str, traffic: impl AsyncFnOnce(Cx) -> T) -> Attempt<T> {
        let cx = Self {
            watch: Watch::new(self.run.silences.clone()),
            notes: Rc::default(),
            ..self.with_patience(self.patience.get())
        };
        let value = traffic(cx.clone()).await;
        let (death, stderr) = cx.examine(name).await;
        let (findings, notes, traffic) = (cx.watch.findings.take(), cx.notes.take(), cx.watch.traffic.clone());
        Attempt { value, findings, notes, death, traffic, usages: cx.watch.take_usages(), stderr }
    }

    /// A context in which the server has to go on answering for this long after each attempt.
    pub(crate) fn with_patience(&self, patience: Duration) -> Self {
        Self { patience: Rc::new(Cell::new(patience)), ..self.clone() }
    }

    /// Gives the server at least this long to die of the attempt that is under way.
    pub(crate) fn allow_for_dying(&self, time: Duration) {
        self.patience.set(self.patience.get().max(time));
    }

    /// The record so far. A new one begins.
    pub(crate) fn take_record(&self) -> Record {
        self.record.take()
    }

    pub(crate) fn has_seen_a_death(&self) -> bool {
        self.record.borrow().saw_a_death
    }

    /// Whether the run has given up on a server that starts and then answers nothing.
    pub(crate) fn is_server_mute(&self) -> bool {
        self.run.shared.get::<Stop>(GONE).is_some_and(|gone| matches!(*gone, Stop::Failed(_)))
    }

    async fn examine(&self, name: &str) -> (Option<String>, Vec<String>) {
        if !self.slot.borrow().used {
            return (None, Vec::new());
        }
        let Slot { server: Some(mut server), spent, turn, .. } = self.slot.take() else { return (None, Vec::new()) };
        let deadline = Instant::now() + self.patience.get();
        let (mut death, mut stderr) = server.examine(&self.watch).await;
        // No event says that a server is not going to die.
        while death.is_none() && Instant::now() < deadline {
            tokio::time::sleep(BETWEEN_VISITS).await;
            let (late, printed) = server.examine(&Watch::default()).await;
            if let Some(late) = late {
                (death, stderr) = (Some(format!("{late}, a moment after the last message")), printed);
            }
        }
        // A crash report is long, but the output of a server that lives is mostly noise.
        stderr.drain(..if death.is_some() { 0 } else { stderr.len().saturating_sub(LINES_WHEN_ALIVE) });
        let keep = match (&self.run.settings.target.reach, &death) {
            (Reach::Launch(launch), None) => !spent && launch.reuse.unwrap_or(server.is_clean_after_a_case()),
            (Reach::Launch(_), Some(_)) => false,
            (Reach::Url { .. }, None) => turn.is_none(),
            (Reach::Url { .. }, Some(death)) => {
                let gone = Stop::Error(format!("not run: in {name}, {death}"));
                // If this cannot be stored, the next case finds out for itself.
                let _ = self.shared(GONE, async { gone }).await;
                false
            }
        };
        self.slot.replace(Slot { server: keep.then_some(server), ..Slot::default() });
        let mut record = self.record.borrow_mut();
        record.first_server_died |= death.is_some() && !record.gave_up_a_server;
        record.saw_a_death |= death.is_some();
        record.gave_up_a_server |= !keep;
        record.kept_a_server = keep;
        (death, stderr)
    }
}

impl<T> Attempt<T> {
    /// Gives a failure the evidence that it lacks.
    pub fn complete(&self, failure: &mut Failure) {
        if failure.traffic.is_empty() {
            failure.traffic = self.traffic.tail_about(failure.cause.subject.as_deref());
        }
        if failure.stderr.is_empty() {
            failure.stderr.clone_from(&self.stderr);
        }
    }
}

impl<T> Attempt<Outcome<T>> {
    /// The value, unless the server did not survive. A failure has its evidence.
    pub fn into_outcome(mut self) -> Outcome<T> {
        let outcome = std::mem::replace(&mut self.value, Err(Stop::Error(String::new())));
        let mut failure = match (outcome, &self.death) {
            (Err(Stop::Failed(failure)), Some(death)) => Failure {
                cause: Failure::death(death).cause,
                message: format!("{death}\n{}", failure.message),
                ..*failure
            },
            (Err(Stop::Failed(failure)), None) => *failure,
            (_, Some(death)) => Failure::death(death),
            (other, None) => return other,
        };
        self.complete(&mut failure);
        Err(failure.into())
    }
}
