//! The engine seam: everything that knows QuickJS. Its types are not `Send`, so values stay on the engine's thread.

mod bindings;
mod bytecode;
mod compile;
mod errors;
mod flows;
mod imports;
mod in_frame;
mod inspect;
mod instrument;
mod json;
mod linker;
mod marked;
mod nesting;
mod outline;
mod prediction;
mod purity;
mod raw;
mod regions;
mod registry;
mod relink;
mod scopes;
mod script;
mod stack;
mod syntax;
mod traps;
mod value;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashSet;
use std::rc::{Rc, Weak};

pub use oxc_syntax::identifier::{is_identifier_name as is_identifier, is_identifier_part};
use rquickjs::function::{Opt, Rest, This};
use rquickjs::{Context, Ctx, Function, Runtime};

pub use self::compile::{Form, Program, Rejected};
use self::imports::{Importer, ModuleResolver, ModuleSource};
pub use self::inspect::{Property, Stored};
pub use self::json::{JsonError, quote};
pub use self::outline::{Site, SiteId, SiteKind, Span};
pub use self::prediction::Prediction;
pub use self::purity::is_harmless;
pub use self::raw::ENGINE_VERSION as VERSION;
use self::raw::{Js, Raw};
pub use self::regions::Region;
pub use self::scopes::{Scope, ScopeKind};
pub use self::script::{Location, Script, ScriptId};
pub use self::stack::{Frame, Identity, TraceFrame};
use self::value::Realm;
pub use self::value::{Completion, Kind, Subtype, Thrown, Value};
use crate::Error;

/// What the engine tells its debugger, always from inside running code.
pub trait Hooks {
    /// An armed site, or one that shares its instruction, is reached. A `Return` or `Throw` site has a value, which
    /// the hook may replace.
    fn probe(&self, script: &Rc<Script>, site: SiteId, value: &mut Option<Value>) -> Flow;
    /// Called every few thousand jumps and calls. The innermost frame's position is stale.
    fn interrupt(&self) -> Flow;
    /// The engine or a native function is throwing. Only while [`Engine::watch_throws`] is on.
    fn raised(&self, error: Value);
    /// A pending promise is about to be rejected. Only while [`Engine::watch_throws`] is on.
    fn rejecting(&self, promise: Value, reason: Value);
    /// A promise without a handler is rejected, or such a promise gets one after all.
    fn rejection(&self, promise: Value, reason: Value, is_handled: bool);
    fn compiled(&self, script: &Rc<Script>);
    /// A promise's `then` is making this promise. Only while [`Engine::watch_then`] is on.
    fn chained(&self, promise: Identity);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Continue,
    /// Unwind without running a `catch` or `finally`.
    Terminate,
}

#[derive(Clone)]
pub struct Settings {
    pub probes: bool,
    /// The thread's stack must be well over twice as large.
    pub stack_size: Option<usize>,
    pub modules: Option<ModuleSource>,
    pub resolver: Option<ModuleResolver>,
}

pub struct HeapUsage {
    pub used: u64,
    pub total: u64,
    pub buffers: u64,
}

pub struct Engine {
    this: Weak<Self>,
    hooks: Weak<dyn Hooks>,
    settings: Settings,
    scripts: RefCell<registry::Registry>,
    /// The key of the function that trampolines call, on `Number.prototype`.
    hook_key: Js,
    /// The callback that watches throws, and the script's own one that it stands in for.
    throw_watcher: RefCell<Option<(Js, Js)>>,
    /// Code with markers is being compiled, so an error may not be the script's own.
    is_trying: Cell<bool>,
    /// How many imports have been resolved.
    imports: Cell<u64>,
    built_ins: OnceCell<HashSet<String>>,
    /// Last, so that it is dropped last.
    realm: Rc<Realm>,
}

impl Engine {
    pub fn new(settings: Settings, hooks: Weak<dyn Hooks>) -> Result<Rc<Self>, Error> {
        let failed = |error: rquickjs::Error| Error::Engine(error.to_string());
        let runtime = Runtime::new().map_err(failed)?;
        settings.stack_size.into_iter().for_each(|size| runtime.set_max_stack_size(size));
        let raw = Raw::new(Context::full(&runtime).map_err(failed)?).map_err(Error::UnknownEngine)?;
        let realm = Rc::new(Realm::new(raw).map_err(failed)?);
        let hook_key = realm.raw.private_key("probe").map_err(failed)?;
        let (scripts, throw_watcher, is_trying, imports, built_ins) = Default::default();
        let engine = Rc::new_cyclic(|this| Self {
            this: this.clone(),
            hooks,
            settings,
            scripts,
            hook_key,
            throw_watcher,
            is_trying,
            imports,
            built_ins,
            realm,
        });
        engine.install_hooks(&runtime).map_err(failed)?;
        Ok(engine)
    }

    pub fn runtime(&self) -> &Runtime {
        self.raw().context().runtime()
    }

    pub fn with<R>(&self, work: impl FnOnce(Ctx<'_>) -> R) -> R {
        self.raw().context().with(work)
    }

    pub fn global(&self) -> Value {
        self.realm.wrap(self.ctx().globals().into_value())
    }

    pub fn undefined(&self) -> Value {
        self.realm.wrap(Js::new_undefined(self.ctx()))
    }

    pub fn number(&self, number: f64) -> Value {
        let is_negative_zero = number == 0.0 && number.is_sign_negative();
        self.realm.wrap(if is_negative_zero {
            Js::new_float(self.ctx(), number)
        } else {
            Js::new_number(self.ctx(), number)
        })
    }

    pub fn string(&self, text: &str) -> Completion {
        self.realm.complete(self.raw().string(text))
    }

    pub fn big_int(&self, digits: &str) -> Completion {
        self.realm.complete(self.realm.intrinsic("BigInt").call((digits,)))
    }

    pub fn parse_json(&self, json: &str) -> Completion {
        self.realm.complete(self.raw().string(json).and_then(|json| self.realm.intrinsic("JSON.parse").call((json,))))
    }

    /// An object without a prototype.
    pub fn record(&self, fields: impl IntoIterator<Item = (impl AsRef<str>, Value)>) -> Completion {
        let record =
            self.realm.complete(rquickjs::Object::new_proto(self.ctx(), None).map(|record| record.into_value()))?;
        fields.into_iter().try_for_each(|(name, value)| record.define(name.as_ref(), &value))?;
        Ok(record)
    }

    pub fn array(&self, items: impl IntoIterator<Item = Value>) -> Completion {
        let array = self.realm.complete(rquickjs::Array::new(self.ctx()).map(|array| array.into_value()))?;
        items.into_iter().enumerate().try_for_each(|(index, item)| array.define(&index.to_string(), &item))?;
        Ok(array)
    }

    /// An error to throw, of `Error`, `TypeError`, `ReferenceError` or `EvalError`.
    pub fn error(&self, class: &'static str, message: &str) -> Thrown {
        self.realm.error(class, message)
    }

    /// A native function. The closure must not own a [`Value`], which would keep the engine alive for good.
    pub fn function(&self, name: &str, body: impl Fn(&[Value]) -> Completion + 'static) -> Completion {
        let realm = Rc::downgrade(&self.realm);
        let function = Function::new(self.ctx(), move |Rest(arguments): Rest<Js>| {
            let realm = realm.upgrade().ok_or(rquickjs::Error::Unknown)?;
            let arguments: Vec<Value> = arguments.into_iter().map(|argument| realm.wrap(argument)).collect();
            realm.release(body(&arguments))
        });
        self.realm.complete(function.and_then(|function| function.with_name(name)).map(Function::into_value))
    }

    /// Runs one promise job, and says whether there was one.
    pub fn run_job(&self) -> Result<bool, Thrown> {
        self.raw().run_job().map_err(|error| self.realm.catch(error))
    }

    /// Lets the debugger run code even in a script that has run out of stack, if the thread is the library's own.
    pub fn with_spare_stack(&self, work: impl FnOnce()) {
        let set =
            |factor| self.settings.stack_size.into_iter().for_each(|size| self.raw().set_stack_size(size * factor));
        set(2);
        work();
        set(1);
    }

    pub fn collect_garbage(&self) {
        self.ctx().run_gc();
    }

    pub fn heap_usage(&self) -> HeapUsage {
        let usage = self.raw().memory_usage();
        let (used, buffers) = (usage.memory_used_size as u64, usage.binary_object_size as u64);
        HeapUsage { used, total: used.max(usage.malloc_size as u64), buffers }
    }

    /// The top-level `let`, `const` and `class` bindings of all scripts, as the properties of an object.
    pub fn lexicals(&self) -> Value {
        self.realm.wrap(self.raw().lexicals())
    }

    /// Takes the globals so far to be built in, and any later one to be the program's.
    pub fn seal_built_ins(&self) {
        let names = self.raw().own_keys(self.ctx().globals().as_value(), false).unwrap_or_default();
        self.built_ins.get_or_init(|| names.into_iter().map(|(_, name)| name).collect());
    }

    pub fn is_built_in(&self, global: &str) -> bool {
        self.built_ins.get().is_some_and(|names| names.contains(global))
    }

    fn install_hooks(&self, runtime: &Runtime) -> rquickjs::Result<()> {
        let this = self.this.clone();
        let probe =
            Function::new(self.ctx(), move |This(site): This<SiteId>, Opt(value): Opt<Js>| match this.upgrade() {
                Some(engine) => engine.probe(site, value),
                None => Ok(value),
            })?;
        let numbers: Js = self.ctx().globals().get::<_, rquickjs::Object>("Number")?.get("prototype")?;
        self.raw().define(&numbers, &self.hook_key, &probe, false)?;

        let hooks = self.hooks.clone();
        let interrupt = move || hooks.upgrade().is_some_and(|hooks| hooks.interrupt() == Flow::Terminate);
        runtime.set_interrupt_handler(Some(Box::new(interrupt)));
        let (hooks, realm) = (self.hooks.clone(), Rc::downgrade(&self.realm));
        runtime.set_host_promise_rejection_tracker(Some(Box::new(move |_, promise, reason, is_handled| {
            if let Some((hooks, realm)) = hooks.upgrade().zip(realm.upgrade()) {
                hooks.rejection(realm.wrap(realm.raw.keep(&promise)), realm.wrap(realm.raw.keep(&reason)), is_handled);
            }
        })));
        self.raw().set_traps(Rc::new(traps::Traps(self.this.clone())));
        self.raw().set_importer(Box::new(Importer(self.this.clone())));
        Ok(())
    }

    fn probe(&self, site: SiteId, value: Option<Js>) -> rquickjs::Result<Option<Js>> {
        let caller = self.raw().with_stack(|mut stack| {
            let (frame, unit) = stack.find_map(|frame| Some((frame, self.unit(frame.place()?.code)?)))?;
            if site != linker::FIRST_CALL {
                unit.note_progress(site, frame);
            }
            Some(unit)
        });
        if site == linker::FIRST_CALL {
            let is_linked = caller.is_some_and(|unit| unit.links().is_some());
            return if is_linked { Ok(Some(Js::new_int(self.ctx(), 0))) } else { Err(rquickjs::Error::Allocation) };
        }
        let Some((hooks, unit)) = self.hooks.upgrade().zip(caller) else { return Ok(value) };
        let mut value = value.map(|value| self.realm.wrap(value));
        match hooks.probe(&unit.script, site, &mut value) {
            Flow::Continue => Ok(value.map(|value| value.js)),
            Flow::Terminate => Err(self.raw().throw_uncatchable()),
        }
    }

    fn raw(&self) -> &Raw {
        &self.realm.raw
    }

    fn ctx(&self) -> Ctx<'static> {
        self.raw().ctx.clone()
    }
}
