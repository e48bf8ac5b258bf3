//! A target: one script engine, as any thread sees it.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;
use std::{fmt, thread};

use uuid::Uuid;

use crate::controller::{Mailbox, Options, Start, Stream};
use crate::engine::Settings;
use crate::{Error, Host, lock};

/// The stack of a thread that the library starts for an engine, and how much of it scripts may use.
const THREAD_STACK: usize = 16 << 20;
const SCRIPT_STACK: usize = 4 << 20;

/// A handle on an engine that can be debugged. It is cheap to clone and can go to any thread.
#[derive(Clone)]
pub struct Target {
    pub(crate) shared: Arc<Shared>,
    /// Held by the handles of a target that has its own thread, which ends with the last of them.
    _owner: Option<Arc<Owner>>,
}

/// The settings of a new target.
#[derive(Clone)]
#[must_use]
pub struct TargetBuilder {
    title: String,
    url: String,
    pump_timeout: Duration,
    options: Options,
}

pub(crate) struct Shared {
    pub id: String,
    pub title: String,
    pub url: String,
    pub mailbox: Arc<Mailbox>,
    pub is_held: Arc<AtomicBool>,
    pub tasks: Mutex<VecDeque<Task>>,
    on_close: Mutex<Vec<Box<dyn FnOnce() + Send>>>,
}

type Task = Box<dyn FnOnce(&mut Host) + Send>;

struct Owner(Arc<Shared>);

impl Target {
    /// Starts from the defaults: debuggable, running at once, printing to the process's own streams, no imports.
    pub fn builder() -> TargetBuilder {
        let output = Arc::new(|stream, line: &str| {
            // A closed pipe is no reason to stop a script.
            _ = if stream == Stream::Stdout {
                writeln!(io::stdout(), "{line}")
            } else {
                writeln!(io::stderr(), "{line}")
            };
        });
        let engine = Settings { probes: true, stack_size: None, modules: None, resolver: None };
        let options = Options { engine, start: Start::Run, budget: None, output };
        TargetBuilder { title: "QuickJS".into(), url: String::new(), pump_timeout: Duration::from_secs(5), options }
    }

    /// A random id. It is the secret part of the target's socket address.
    pub fn id(&self) -> &str {
        &self.shared.id
    }

    /// Runs `task` on the engine's thread, between scripts. It is dropped unrun if the target closes first.
    pub fn post(&self, task: impl FnOnce(&mut Host) + Send + 'static) {
        let mut tasks = lock(&self.shared.tasks);
        if !self.is_closed() {
            tasks.push_back(Box::new(task));
            self.shared.mailbox.wake();
        }
    }

    /// Terminates what is running and detaches every client, for good.
    pub fn close(&self) {
        self.shared.close();
    }

    /// Whether the host or a client has closed it.
    pub fn is_closed(&self) -> bool {
        self.shared.mailbox.is_closed()
    }

    pub(crate) fn is_held(&self) -> bool {
        self.shared.is_held.load(Ordering::Relaxed)
    }

    /// Lets the first script run, when no debugger can come any more.
    #[cfg(feature = "server")]
    pub(crate) fn release(&self) {
        self.shared.mailbox.notify(crate::controller::ClientId::unique(), crate::controller::Controller::release);
    }

    /// Calls `callback` when the target closes, or at once if it has.
    pub(crate) fn on_close(&self, callback: impl FnOnce() + Send + 'static) {
        lock(&self.shared.on_close).push(Box::new(callback));
        if self.is_closed() {
            self.close();
        }
    }
}

impl TargetBuilder {
    /// The name that debuggers list it under.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.title = title.into();
        self
    }

    /// The URL that debuggers list it under, usually that of its main script.
    pub fn url(mut self, url: impl Into<String>) -> Self {
        self.url = url.into();
        self
    }

    /// Whether the first script waits for a debugger.
    pub fn start(mut self, start: Start) -> Self {
        self.options.start = start;
        self
    }

    /// With `false`, scripts load faster and can never be stopped or stepped. Clients can still evaluate.
    pub fn debuggable(mut self, debuggable: bool) -> Self {
        self.options.engine.probes = debuggable;
        self
    }

    /// Terminates a script, a timer or a run of promise jobs that takes longer. Suspended while a client is attached.
    pub fn budget(mut self, budget: Duration) -> Self {
        self.options.budget = Some(budget);
        self
    }

    /// How long a client's command waits for the host to pump before it is refused. The default is five seconds.
    pub fn pump_timeout(mut self, timeout: Duration) -> Self {
        self.pump_timeout = timeout;
        self
    }

    /// Takes each line that `console` prints and each uncaught error, without the line break.
    pub fn output(mut self, output: impl Fn(Stream, &str) + Send + Sync + 'static) -> Self {
        self.options.output = Arc::new(output);
        self
    }

    /// Gives the source of an imported module. A relative path arrives as a URL, and any other name as it is written.
    pub fn modules(mut self, read: impl Fn(&str) -> io::Result<String> + Send + Sync + 'static) -> Self {
        self.options.engine.modules = Some(Arc::new(read));
        self
    }

    /// Decides which module an `import` names, from the importing module's URL and the specifier as it is written.
    ///
    /// The result goes to [`Self::modules`], unless a module of that name is loaded already.
    pub fn resolver(mut self, resolve: impl Fn(&str, &str) -> io::Result<String> + Send + Sync + 'static) -> Self {
        self.options.engine.resolver = Some(Arc::new(resolve));
        self
    }

    /// Makes the engine on this thread. The caller must [`pump`](Host::pump) it.
    pub fn build(self) -> Result<Host, Error> {
        let timeout = self.pump_timeout;
        let host = self.build_unwatched()?;
        let mailbox = host.target().shared.mailbox.clone();
        thread::Builder::new()
            .name("script watchdog".into())
            .spawn(move || mailbox.expire_jobs(timeout))
            .map_err(Error::Thread)?;
        Ok(host)
    }

    /// Makes the engine on a thread of its own, which runs until the target is closed or its last handle is dropped.
    pub fn spawn(mut self) -> Result<Target, Error> {
        self.options.engine.stack_size = Some(SCRIPT_STACK);
        let (report, started) = mpsc::channel();
        let serve = move || match self.build_unwatched() {
            Ok(mut host) => {
                _ = report.send(Ok(host.target().shared.clone()));
                host.run_while(|_, _| true);
            }
            Err(error) => _ = report.send(Err(error)),
        };
        thread::Builder::new().name("script".into()).stack_size(THREAD_STACK).spawn(serve).map_err(Error::Thread)?;
        let shared = started.recv().map_err(|_| Error::Closed)??;
        Ok(Target { _owner: Some(Arc::new(Owner(shared.clone()))), shared })
    }

    fn build_unwatched(self) -> Result<Host, Error> {
        let shared = Shared {
            id: Uuid::new_v4().to_string(),
            title: self.title,
            url: self.url,
            mailbox: Arc::default(),
            is_held: Arc::new(AtomicBool::new(self.options.start != Start::Run)),
            tasks: Mutex::default(),
            on_close: Mutex::default(),
        };
        Host::new(Target { shared: Arc::new(shared), _owner: None }, self.options)
    }
}

impl Shared {
    fn close(&self) {
        self.mailbox.close();
        let (tasks, callbacks) = (std::mem::take(&mut *lock(&self.tasks)), std::mem::take(&mut *lock(&self.on_close)));
        drop(tasks);
        callbacks.into_iter().for_each(|callback| callback());
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Target")
            .field("title", &self.shared.title)
            .field("url", &self.shared.url)
            .finish_non_exhaustive()
    }
}
