//! The crate's only unsafe code: the engine's private structs, and the parts of its C API that rquickjs leaves out.
//!
//! Values here are `'static` because the debugger keeps them between calls. In return, whoever holds a [`Js`] or a
//! [`Code`] must drop it before the runtime; outside `engine` they travel only with a handle on that runtime.

#![expect(unsafe_code, reason = "QuickJS has no debugger interface")]

mod code;
mod frame;
mod layout;
mod modules;
mod objects;
mod promises;
mod traps;
mod variable;

use std::cell::{Cell, OnceCell, RefCell};
use std::ffi::{CStr, CString, c_int, c_void};
use std::mem::offset_of;
use std::ptr::{self, NonNull};

use rquickjs::qjs::{self, JSValue};
use rquickjs::{Context, Ctx, Error, Result};

pub use self::code::{Capture, Code, Local, Origin};
pub use self::frame::{Frame, Place};
pub use self::layout::{ENGINE_VERSION, class};
pub use self::modules::{Importer, Loaded};
pub use self::promises::Heir;
pub use self::traps::{Eval, Traps};
pub use self::variable::{Meaning, Variable};
use crate::surrogates;

pub type Js = rquickjs::Value<'static>;

/// Code that has been compiled and has not run.
pub struct Compiled {
    pub code: Code,
    /// The function's bytecode, or the module.
    value: Js,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Script,
    /// A script that may `await` at its top level, and so gives a promise of `{ value }`.
    AsyncScript,
    Module,
    /// Only while [`Traps::evaluate`] is answering this request.
    Eval(Eval),
}

/// Gets the address of a promise.
type OnThen = Box<dyn Fn(usize)>;

pub struct Raw {
    pub ctx: Ctx<'static>,
    tail: NonNull<layout::RuntimeTail>,
    context_tail: NonNull<layout::ContextTail>,
    /// Where the runtime keeps its table of classes.
    classes: NonNull<*mut layout::Class>,
    /// The head of the list of everything that the collector knows.
    heap: NonNull<layout::Link>,
    job_promise: RefCell<Option<Js>>,
    is_own_eval: Cell<bool>,
    importer: RefCell<Option<Box<Box<dyn Importer>>>>,
    on_then: OnceCell<Box<OnThen>>,
    /// Last, so that it is dropped last.
    context: Context,
}

impl Raw {
    /// Takes over the runtime's interrupt handler. The error says what about the engine is not as expected.
    pub fn new(context: Context) -> std::result::Result<Self, String> {
        // SAFETY: `context` is alive and is stored beside everything derived from it. Each search stops at a word
        // that was written into the struct beforehand, so it never reads past that struct's end.
        let raw = unsafe {
            let version = CStr::from_ptr(qjs::JS_GetVersion()).to_string_lossy();
            if version != layout::ENGINE_VERSION {
                return Err(format!("it is version {version}, not {}", layout::ENGINE_VERSION));
            }
            let ctx: Ctx<'static> = Ctx::from_raw(context.as_raw());
            let runtime = context.get_runtime_ptr();
            let sentinel = 0x5EED_C0DE;
            qjs::JS_SetInterruptHandler(runtime, None, ptr::without_provenance_mut(sentinel));
            let tail = find_word(runtime.cast(), sentinel).byte_sub(offset_of!(layout::RuntimeTail, interrupt_opaque));
            let global = qjs::JS_VALUE_GET_PTR(ctx.globals().as_raw()).addr();
            let context_tail = find_word(context.as_raw().as_ptr().cast(), global).cast();
            let head = context.as_raw().cast::<layout::ContextHead>().as_ref();
            let contexts = NonNull::new(head.siblings.next).filter(|_| head.runtime == runtime.cast());
            let contexts = contexts.ok_or("the context is laid out otherwise")?;
            let (classes, heap) = (contexts.cast().sub(1), contexts.add(1));
            let (job_promise, is_own_eval, importer, on_then) = Default::default();
            Self {
                ctx,
                tail: tail.cast(),
                context_tail,
                classes,
                heap,
                job_promise,
                is_own_eval,
                importer,
                on_then,
                context,
            }
        };
        raw.check_layout()?;
        Ok(raw)
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    pub fn compile(&self, source: impl Into<String>, filename: &str, goal: Goal) -> Result<Compiled> {
        let mut source = surrogates::into_wtf8(source.into());
        source.reserve_exact(1);
        source.push(0);
        let filename = c_string(filename);
        let flags = qjs::JS_EVAL_FLAG_COMPILE_ONLY
            | match goal {
                Goal::Script | Goal::Eval(_) => qjs::JS_EVAL_TYPE_GLOBAL,
                Goal::AsyncScript => qjs::JS_EVAL_TYPE_GLOBAL | qjs::JS_EVAL_FLAG_ASYNC,
                Goal::Module => qjs::JS_EVAL_TYPE_MODULE,
            };
        // SAFETY: both strings end in NUL. A module that has not run holds its bytecode where its function will be.
        unsafe {
            let length = (source.len() - 1) as _;
            let value = self.own(match goal {
                Goal::Eval(eval) => eval.call(self.ptr(), &source, &filename, false),
                _ => qjs::JS_Eval(self.ptr(), source.as_ptr().cast(), length, filename.as_ptr(), flags as c_int),
            })?;
            let mut bytecode = value.as_raw();
            if goal == Goal::Module {
                let module = qjs::JS_VALUE_GET_PTR(bytecode);
                bytecode = (*module.cast::<layout::Module>()).function;
                if qjs::JS_VALUE_GET_TAG(bytecode) != qjs::JS_TAG_FUNCTION_BYTECODE {
                    return Err(Error::Unknown);
                }
                let meta = self.own(qjs::JS_GetImportMeta(self.ptr(), module.cast()))?;
                meta.get::<rquickjs::Object>()?.set("url", filename.to_string_lossy().as_ref())?;
            }
            Ok(Compiled { code: Code::new(self.share(bytecode)), value })
        }
    }

    pub fn run(&self, compiled: &Compiled) -> Result<Js> {
        // SAFETY: the value is bytecode or a module, and the callee gets a reference of its own.
        unsafe { self.own(qjs::JS_EvalFunction(self.ptr(), qjs::JS_DupValue(self.ptr(), compiled.value.as_raw()))) }
    }

    /// Runs one promise job, and says whether there was one.
    pub fn run_job(&self) -> Result<bool> {
        self.job_promise.replace(self.next_job_promise());
        // SAFETY: the runtime is alive, and the out-pointer is valid.
        let status = unsafe { qjs::JS_ExecutePendingJob(self.runtime(), &mut ptr::null_mut()) };
        self.job_promise.take();
        match status {
            ..0 => Err(Error::Exception),
            ran => Ok(ran > 0),
        }
    }

    /// While `watch` is on, the first `callback` that was given gets the promise that each call of `then` makes.
    pub fn watch_then(&self, watch: bool, callback: impl Fn(usize) + 'static) {
        let opaque = ptr::from_ref(&**self.on_then.get_or_init(|| Box::new(Box::new(callback)))).cast_mut().cast();
        // SAFETY: the box keeps its address until `drop` has removed the hook.
        unsafe { qjs::JS_SetPromiseHook(self.runtime(), if watch { Some(on_promise) } else { None }, opaque) }
    }

    /// The hidden object that holds the top-level `let`, `const` and `class` bindings of scripts.
    pub fn lexicals(&self) -> Js {
        // SAFETY: `check_layout` has seen that this field of the context is that object.
        unsafe { self.share(self.context_tail.as_ref().lexicals) }
    }

    pub fn memory_usage(&self) -> qjs::JSMemoryUsage {
        // SAFETY: the struct is all integers.
        unsafe {
            let mut usage = std::mem::zeroed();
            qjs::JS_ComputeMemoryUsage(self.runtime(), &mut usage);
            usage
        }
    }

    /// Unlike the runtime's own method, this takes no lock, so it works inside a callback.
    pub fn set_stack_size(&self, size: usize) {
        // SAFETY: the runtime is alive, and the caller knows the size of its thread's stack.
        unsafe { qjs::JS_SetMaxStackSize(self.runtime(), size as _) }
    }

    /// Lets `work` go this many bytes beyond the limit of the stack.
    pub fn with_more_stack<R>(&self, more: usize, work: impl FnOnce() -> R) -> R {
        // SAFETY: the limit is only a number, and the caller knows what its thread can spare.
        let swap = |limit| unsafe { (&raw mut (*self.tail.as_ptr()).stack_limit).replace(limit) };
        let limit = swap(0);
        swap(limit.saturating_sub(more));
        let result = work();
        swap(limit);
        result
    }

    /// Lets errors get stacks again while the debugger is inside the engine's callback for building one.
    pub fn leave_stack_trace_builder(&self) {
        // SAFETY: the flag only guards against recursion, and the engine clears it anyway when the callback returns.
        unsafe { (*self.tail.as_ptr()).in_build_stack_trace = false }
    }

    /// Checks each mirror against known code, integers first, so that no pointer is followed on a wrong guess.
    fn check_layout(&self) -> std::result::Result<(), String> {
        const SAMPLE: &str =
            "(async (look, b) => { const c = 7; await (function inner(d) { 'use strict'; look(c) })(5) })";
        let check = |holds: bool, what: &str| if holds { Ok(()) } else { Err(format!("{what} is laid out otherwise")) };
        // SAFETY: both pointers are inside structs that `new` searched.
        let (runtime, context) = unsafe { (self.tail.as_ref(), self.context_tail.as_ref()) };
        let is_empty = |list: &layout::Link| ptr::eq(list.next, list) && ptr::eq(list.previous, list);
        check(runtime.current_frame.is_null() && is_empty(&runtime.jobs), "the runtime")?;
        // SAFETY: this reads only the tag.
        check(unsafe { qjs::JS_IsObject(context.lexicals) } && is_empty(&context.modules), "the context")?;
        // SAFETY: the context is as expected, so this is the table, which has every built-in class.
        let rejecters = unsafe { &*self.classes.read().add(class::PROMISE_REJECT_FUNCTION.into()) };
        check(rejecters.id == u32::from(class::PROMISE_REJECT_FUNCTION) && rejecters.call.is_some(), "a class")?;
        for (id, name) in [(class::GENERATOR, "Generator"), (class::ASYNC_GENERATOR, "AsyncGenerator")] {
            check(self.class_name(id) == name, "the table of classes")?;
        }
        let sample = self.compile(SAMPLE, "", Goal::Script).map_err(|error| error.to_string())?;
        check(sample.code.has_sizes(0, 1), "a function")?;
        let outer = sample.code.children().pop().filter(|outer| outer.has_sizes(2, 1));
        let names = outer.map(|outer| outer.locals().into_iter().map(|local| local.name).collect::<Vec<_>>());
        check(names.is_some_and(|names| names == ["look", "b", "c"]), "a variable")?;

        let seen = std::rc::Rc::new(Cell::new(false));
        let (verdict, tail, ctx) = (seen.clone(), self.tail, self.ctx.clone());
        let look = rquickjs::Function::new(self.ctx.clone(), move || verdict.set(frame::matches_sample(&ctx, tail)));
        let run = || self.run(&sample)?.get::<rquickjs::Function>()?.call::<_, Js>((look?,));
        run().map_err(|error| error.to_string())?;
        while self.run_job().map_err(|error| error.to_string())? {}
        check(seen.get(), "a stack frame")
    }

    fn ptr(&self) -> *mut qjs::JSContext {
        self.ctx.as_raw().as_ptr()
    }

    fn runtime(&self) -> *mut qjs::JSRuntime {
        self.context.get_runtime_ptr()
    }

    /// # Safety
    /// `value` is of this runtime, and its reference is the caller's to give.
    unsafe fn own(&self, value: JSValue) -> Result<Js> {
        // SAFETY: as the caller promises.
        unsafe {
            if qjs::JS_IsException(value) { Err(Error::Exception) } else { Ok(Js::from_raw(self.ctx.clone(), value)) }
        }
    }

    /// # Safety
    /// `value` is a live value of this runtime.
    unsafe fn share(&self, value: JSValue) -> Js {
        // SAFETY: as the caller promises.
        unsafe { share(&self.ctx, value) }
    }
}

impl Drop for Raw {
    fn drop(&mut self) {
        self.watch_then(false, |_| {});
        self.remove_traps();
        // SAFETY: the runtime is alive, and may outlive the importer.
        unsafe { qjs::JS_SetModuleLoaderFunc(self.runtime(), None, None, ptr::null_mut()) }
    }
}

/// # Safety
/// `value` is a live value of the context's runtime.
unsafe fn share(ctx: &Ctx<'static>, value: JSValue) -> Js {
    // SAFETY: the new wrapper gets a reference of its own.
    unsafe { Js::from_raw(ctx.clone(), qjs::JS_DupValue(ctx.as_raw().as_ptr(), value)) }
}

/// # Safety
/// `atom` is live or null.
unsafe fn atom_text(ctx: &Ctx<'static>, atom: qjs::JSAtom) -> String {
    if atom == qjs::JS_ATOM_NULL {
        return String::new();
    }
    // SAFETY: the engine returns a new string, or an exception, which is not a string.
    objects::string_text(&unsafe { Js::from_raw(ctx.clone(), qjs::JS_AtomToString(ctx.as_raw().as_ptr(), atom)) })
}

/// # Safety
/// `wanted` is among the words of the allocation that starts at `start`.
unsafe fn find_word(start: *mut usize, wanted: usize) -> NonNull<usize> {
    // SAFETY: as the caller promises.
    unsafe {
        let mut word = NonNull::new_unchecked(start);
        while word.read() != wanted {
            word = word.add(1);
        }
        word
    }
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).expect("every NUL is gone")
}

unsafe extern "C" fn on_promise(
    _: *mut qjs::JSContext,
    _: qjs::JSPromiseHookType,
    promise: JSValue,
    parent: JSValue,
    callback: *mut c_void,
) {
    // SAFETY: the pointer is the one from `watch_then`. Only a promise that `then` is making has a parent.
    unsafe {
        if qjs::JS_IsObject(parent) {
            (*callback.cast::<OnThen>())(qjs::JS_VALUE_GET_PTR(promise).addr());
        }
    }
}
