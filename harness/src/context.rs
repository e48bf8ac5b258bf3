//! What a running case has: a server that starts when it is first needed, and eyes on all the traffic to it.

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::case::Fixture;
use crate::cdp::Link;
use crate::finding::Finding;
use crate::manifest::Kind;
use crate::outcome::{Failure, Outcome, Stop};
use crate::run::Run;
use crate::server::{Live, Reach, Server};
use crate::traffic::Line;
use crate::watch::Watch;
use crate::{Protocol, dap};

/// The key under which a run remembers that no further case can reach the server.
const GONE: &str = "gone";
const CAME_UP: &str = "came up";
const LINES_WHEN_ALIVE: usize = 6;
const BETWEEN_VISITS: Duration = Duration::from_millis(50);

/// Cheap to clone. All contexts on one thread share one server.
#[derive(Clone)]
pub struct Cx {
    run: Arc<Run>,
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
    pub findings: Vec<Finding>,
    pub notes: Vec<String>,
    /// What became of the server, if it did not survive.
    pub casualty: Option<String>,
    pub traffic: Vec<Line>,
    pub stderr: Vec<String>,
}

#[derive(Default)]
struct Slot {
    server: Option<Live>,
    used: bool,
    /// Set when the server is in a state that the next case must not inherit.
    spent: bool,
    /// Held while this process has its turn on a server that all processes of a nextest run share.
    turn: Option<File>,
}

impl Cx {
    pub fn new(run: Arc<Run>) -> Self {
        let (slot, watch, notes, record, patience) = Default::default();
        Self { run, slot, watch, notes, record, patience }
    }

    pub fn run(&self) -> &Run {
        &self.run
    }

    /// The way to the server, which is started if it is not up.
    pub async fn link(&self) -> Outcome<Link> {
        self.take_up(Protocol::Cdp).await?;
        let Some(Live::Cdp(server)) = &self.slot.borrow().server else { unreachable!("it has just been started") };
        Ok(Link {
            model: self.run.model(),
            watch: self.watch.clone(),
            may_disturb: self.run.settings.allow_crash,
            ..server.link()
        })
    }

    /// The way to the debug adapter.
    pub async fn adapter_link(&self) -> Outcome<dap::Link> {
        self.take_up(Protocol::Dap).await?;
        let Some(Live::Dap(adapters)) = &self.slot.borrow().server else { unreachable!("it has just been started") };
        let claims = self.run.settings.manifest.iter().flat_map(|manifest| manifest.capabilities.clone()).collect();
        Ok(dap::Link { model: self.run.model(), watch: self.watch.clone(), claims, ..adapters.link() })
    }

    /// Like [`Self::link`], but starts no server that is known to lack this kind of session.
    pub async fn link_offering(&self, kind: Kind) -> Outcome<Link> {
        match self.run.surface.get() {
            Some(surface) if !surface.offers(kind) => Err(Stop::lacks_kind(kind)),
            _ => self.link().await,
        }
    }

    /// The way to a new server to which nothing has been said, so that one which waits for a debugger still waits.
    pub async fn held_link(&self) -> Outcome<Link> {
        if !self.run.settings.target.is_launched() {
            return Err(Stop::unsupported("only a server that debugspec starts can be seen starting"));
        }
        self.slot.take();
        self.record.borrow_mut().gave_up_a_server = true;
        let server = Server::start_held(&self.run.settings.target).await?;
        self.slot.replace(Slot { server: Some(Live::Cdp(server.into())), spent: true, ..Slot::default() });
        self.link().await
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
        let mut started = Live::start(target, has_come_up()).await;
        // Giving up ends the whole run, so a server that has come up before is forgiven one bad start.
        if started.is_err() && target.is_launched() && has_come_up() {
            started = Live::start(target, true).await;
        }
        match started {
            Ok(server) => {
                self.shared(CAME_UP, async {}).await?;
                if let Live::Cdp(server) = &server {
                    self.run.surface.get_or_init(|| server.surface.clone());
                }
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

    /// Adds a finding that was made elsewhere, as if this case had seen it.
    pub fn report(&self, finding: Finding) {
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
        let cx = Self { watch: Watch::default(), notes: Rc::default(), ..self.with_patience(self.patience.get()) };
        let value = traffic(cx.clone()).await;
        let (casualty, stderr) = cx.examine(name).await;
        let (findings, notes, traffic) = (cx.watch.findings.take(), cx.notes.take(), cx.watch.traffic.tail());
        Attempt { value, findings, notes, casualty, traffic, stderr }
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

    async fn take_up(&self, protocol: Protocol) -> Outcome {
        self.run.settings.target.must_speak(protocol)?;
        self.warm_up().await?;
        self.slot.borrow_mut().used = true;
        Ok(())
    }

    async fn examine(&self, name: &str) -> (Option<String>, Vec<String>) {
        if !self.slot.borrow().used {
            return (None, Vec::new());
        }
        let Slot { server: Some(mut server), spent, turn, .. } = self.slot.take() else { return (None, Vec::new()) };
        let deadline = Instant::now() + self.patience.get();
        let (mut casualty, mut stderr) = server.examine(&self.watch).await;
        // No event says that a server is not going to die.
        while casualty.is_none() && Instant::now() < deadline {
            tokio::time::sleep(BETWEEN_VISITS).await;
            let (late, printed) = server.examine(&Watch::default()).await;
            if let Some(late) = late {
                (casualty, stderr) = (Some(format!("{late}, a moment after the last message")), printed);
            }
        }
        // A crash report is long, but the output of a server that lives is mostly noise.
        stderr.drain(..if casualty.is_some() { 0 } else { stderr.len().saturating_sub(LINES_WHEN_ALIVE) });
        let keep = match (&self.run.settings.target.reach, &casualty) {
            (Reach::Launch(launch), None) => !spent && launch.reuse.unwrap_or(server.is_clean_after_a_case()),
            (Reach::Launch(_), Some(_)) => false,
            (Reach::Url { .. }, None) => turn.is_none(),
            (Reach::Url { .. }, Some(casualty)) => {
                let gone = Stop::Error(format!("not run: in {name}, {casualty}"));
                // If this cannot be stored, the next case finds out for itself.
                let _ = self.shared(GONE, async { gone }).await;
                false
            }
        };
        self.slot.replace(Slot { server: keep.then_some(server), ..Slot::default() });
        let mut record = self.record.borrow_mut();
        record.first_server_died |= casualty.is_some() && !record.gave_up_a_server;
        record.saw_a_death |= casualty.is_some();
        record.gave_up_a_server |= !keep;
        record.kept_a_server = keep;
        (casualty, stderr)
    }
}

impl<T> Attempt<T> {
    /// Gives a failure the evidence that it lacks.
    pub fn complete(&self, failure: &mut Failure) {
        if failure.traffic.is_empty() {
            failure.traffic.clone_from(&self.traffic);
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
        let mut failure = match (outcome, &self.casualty) {
            (Err(Stop::Failed(failure)), Some(casualty)) => {
                Failure { message: format!("{casualty}\n{}", failure.message), ..*failure }
            }
            (Err(Stop::Failed(failure)), None) => *failure,
            (_, Some(casualty)) => Failure::new(casualty),
            (other, None) => return other,
        };
        self.complete(&mut failure);
        Err(failure.into())
    }
}

impl Fixture for Cx {
    async fn open(cx: &Cx) -> Outcome<Self> {
        Ok(cx.clone())
    }
}
