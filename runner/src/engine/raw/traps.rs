//! Stands in for two of the engine's own functions, for which it has no hook: `eval`, and the rejecting of a promise.

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_int};
use std::rc::Rc;
use std::sync::OnceLock;
use std::{ptr, slice};

use rquickjs::qjs::{self, JSContext, JSValue};
use rquickjs::{Ctx, Error, Result};

use super::frame::{bytecode_of, function_data};
use super::layout::{CallFunction, EvalFunction, class};
use super::{Compiled, Js, Raw, promises, share};
use crate::surrogates;

pub trait Traps {
    /// Source is to be compiled and run. With `None`, the engine does that itself.
    fn evaluate(&self, source: String, filename: &str, eval: Eval) -> Option<Result<Js>>;
    /// A pending promise is about to be rejected. Only while [`Raw::watch_rejections`] is on.
    fn rejecting(&self, promise: Js, reason: Js);
}

/// How `eval`, `new Function` or the host has asked for source to be run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Eval {
    flags: u32,
    /// For a direct `eval`, the innermost of the caller's variables.
    scope: c_int,
}

/// The engine's own functions, which are the same for every runtime.
static ORIGINALS: OnceLock<(EvalFunction, CallFunction)> = OnceLock::new();

thread_local! {
    /// The engine passes these functions no pointer of ours, and rquickjs has taken the context's.
    static TRAPS: RefCell<Vec<(*mut JSContext, Rc<dyn Traps>)>> = RefCell::default();
}

impl Eval {
    /// Whether its top-level `let` and `const` are its own, and not the global scope's.
    pub fn is_local(self) -> bool {
        self.flags & qjs::JS_EVAL_TYPE_MASK != qjs::JS_EVAL_TYPE_GLOBAL
    }

    pub fn awaits(self) -> bool {
        self.flags & qjs::JS_EVAL_FLAG_ASYNC != 0
    }

    fn is_direct(self) -> bool {
        self.flags & qjs::JS_EVAL_TYPE_MASK == qjs::JS_EVAL_TYPE_DIRECT
    }

    /// # Safety
    /// `source` ends in NUL, and the frame that asked for a direct `eval` is still the innermost.
    pub(super) unsafe fn call(self, ctx: *mut JSContext, source: &[u8], filename: &CStr, runs: bool) -> JSValue {
        let flags = self.flags | if runs { 0 } else { qjs::JS_EVAL_FLAG_COMPILE_ONLY };
        let (text, length) = (source.as_ptr().cast(), source.len() - 1);
        // SAFETY: as the caller promises. Only a direct `eval` is run here, which takes no `this`.
        unsafe { originals().0(ctx, qjs::JS_UNDEFINED, text, length, filename.as_ptr(), 1, flags as c_int, self.scope) }
    }
}

impl Raw {
    pub fn set_traps(&self, traps: Rc<dyn Traps>) {
        // SAFETY: `check_layout` has seen both tables, and no trap of this runtime is in them yet.
        unsafe {
            let settle = (*self.classes.read().add(class::PROMISE_RESOLVE_FUNCTION.into())).call;
            ORIGINALS.get_or_init(|| (self.context_tail.as_ref().eval, settle.expect("a callable class")));
            (*self.context_tail.as_ptr()).eval = on_eval;
        }
        TRAPS.with_borrow_mut(|all| all.push((self.ptr(), traps)));
    }

    pub fn watch_rejections(&self, watch: bool) {
        // SAFETY: the table is looked up anew, because it moves when a class is added.
        unsafe {
            let rejecters = self.classes.read().add(class::PROMISE_REJECT_FUNCTION.into());
            (*rejecters).call = Some(if watch { on_reject } else { originals().1 });
        }
    }

    /// Runs what was compiled for the request that [`Traps::evaluate`] is answering.
    pub fn run_eval(&self, compiled: &Compiled, eval: Eval) -> Result<Js> {
        if !eval.is_direct() {
            return self.run(compiled);
        }
        // Only the engine can capture the caller's variables. It makes a closure over all of them, in the order in
        // which any direct `eval` there lists them, and that closure is then given the compiled code.
        // SAFETY: nothing else knows the closure. It trades one reference to bytecode for another with equal captures.
        unsafe {
            let closure = self.own(eval.call(self.ptr(), b"()=>eval()\0", c"", true))?;
            let (Some(old), new) = (bytecode_of(closure.as_raw()), compiled.code.ptr()) else {
                return Err(Error::Unknown);
            };
            let count = (*new).capture_count;
            let is_same = |at: usize| (*(*old).captures.add(at)).name == (*(*new).captures.add(at)).name;
            if (*old).capture_count != count || !(0..count.into()).all(is_same) {
                return Err(Error::Unknown);
            }
            qjs::JS_DupValue(self.ptr(), compiled.value.as_raw());
            (*function_data(closure.as_raw())).bytecode = new;
            qjs::JS_FreeValue(self.ptr(), qjs::JS_MKPTR(qjs::JS_TAG_FUNCTION_BYTECODE, old.cast()));
            self.define(&closure, &self.string("name")?, &self.string("<eval>")?, false)?;
            self.own(qjs::JS_Call(self.ptr(), closure.as_raw(), qjs::JS_UNDEFINED, 0, ptr::null_mut()))
        }
    }

    /// Whether the `eval` that is being trapped is the debugger's own.
    pub fn take_own_eval(&self) -> bool {
        self.is_own_eval.take()
    }

    pub(super) fn remove_traps(&self) {
        _ = TRAPS.try_with(|all| all.borrow_mut().retain(|(ctx, _)| *ctx != self.ptr()));
    }
}

fn originals() -> &'static (EvalFunction, CallFunction) {
    ORIGINALS.get().expect("the traps are set before anything is trapped")
}

fn traps_of(wanted: *mut JSContext) -> Option<Rc<dyn Traps>> {
    TRAPS.try_with(|all| all.borrow().iter().find(|(ctx, _)| *ctx == wanted).map(|(_, traps)| traps.clone())).ok()?
}

unsafe extern "C" fn on_eval(
    ctx: *mut JSContext,
    this: JSValue,
    source: *const c_char,
    length: usize,
    filename: *const c_char,
    line: c_int,
    flags: c_int,
    scope: c_int,
) -> JSValue {
    let eval = Eval { flags: flags as u32, scope };
    // Bytecode that a host only compiles may be written out, and so must stay the engine's own.
    let is_run_here = eval.flags & qjs::JS_EVAL_FLAG_COMPILE_ONLY == 0
        && eval.flags & qjs::JS_EVAL_TYPE_MASK != qjs::JS_EVAL_TYPE_MODULE
        && line == 1;
    // SAFETY: the engine passes `length` bytes and a C string, and takes a reference to the result.
    unsafe {
        let outcome = traps_of(ctx).filter(|_| is_run_here).and_then(|traps| {
            let source = surrogates::from_wtf8(slice::from_raw_parts(source.cast(), length));
            traps.evaluate(source, &CStr::from_ptr(filename).to_string_lossy(), eval)
        });
        match outcome {
            Some(Ok(value)) => qjs::JS_DupValue(ctx, value.as_raw()),
            Some(Err(Error::Exception)) => qjs::JS_EXCEPTION,
            _ => originals().0(ctx, this, source, length, filename, line, flags, scope),
        }
    }
}

unsafe extern "C" fn on_reject(
    ctx: *mut JSContext,
    function: JSValue,
    this: JSValue,
    count: c_int,
    arguments: *mut JSValue,
    flags: c_int,
) -> JSValue {
    // SAFETY: the engine passes a live function and `count` live arguments, which are passed on as they came.
    unsafe {
        if let Some((traps, promise)) = traps_of(ctx).zip(promises::rejected_by(function)) {
            let ctx = Ctx::from_raw(ptr::NonNull::new_unchecked(ctx));
            traps.rejecting(share(&ctx, promise), share(&ctx, if count > 0 { *arguments } else { qjs::JS_UNDEFINED }));
        }
        originals().1(ctx, function, this, count, arguments, flags)
    }
}
