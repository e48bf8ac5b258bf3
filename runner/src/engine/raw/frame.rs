//! The live call stack.

use std::ptr::NonNull;

use rquickjs::Ctx;
use rquickjs::qjs::{self, JSValue};

use super::layout::{self, Bytecode, FunctionData, Object, StackFrame, class};
use super::{Js, Raw, Variable, promises, share};

/// A frame that was on the stack before the current Rust call began, and so outlives it.
#[derive(Clone, Copy)]
pub struct Frame<'stack> {
    pub(super) ctx: &'stack Ctx<'static>,
    frame: NonNull<StackFrame>,
}

/// Where a frame stands.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// The [`Code::id`](super::Code::id) of its function.
    pub code: usize,
    /// An offset within the instruction that is running.
    pub pc: usize,
    /// The frame's address, which for a generator or an async function stays the same across suspensions.
    pub frame: usize,
}

impl Raw {
    /// Lends out the stack, innermost frame first.
    pub fn with_stack<R>(&self, look: impl FnOnce(Stack<'_>) -> R) -> R {
        // SAFETY: `tail` points into the live runtime.
        look(Stack { ctx: &self.ctx, next: unsafe { self.tail.as_ref().current_frame } })
    }
}

pub struct Stack<'stack> {
    ctx: &'stack Ctx<'static>,
    next: *mut StackFrame,
}

impl<'stack> Iterator for Stack<'stack> {
    type Item = Frame<'stack>;

    fn next(&mut self) -> Option<Self::Item> {
        let frame = NonNull::new(self.next)?;
        // SAFETY: the frame is on the stack.
        self.next = unsafe { frame.as_ref().previous };
        Some(Frame { ctx: self.ctx, frame })
    }
}

impl<'stack> Frame<'stack> {
    /// # Safety
    /// The frame lasts for as long as the result is used.
    pub(super) unsafe fn new(ctx: &'stack Ctx<'static>, frame: NonNull<StackFrame>) -> Self {
        Self { ctx, frame }
    }

    pub fn function(&self) -> Js {
        // SAFETY: a running frame's function is alive.
        unsafe { share(self.ctx, self.get().function) }
    }

    pub fn caller(&self) -> Option<Self> {
        Some(Self { ctx: self.ctx, frame: NonNull::new(self.get().previous)? })
    }

    /// `None` for a native function.
    pub fn place(&self) -> Option<Place> {
        // SAFETY: the frame is alive.
        unsafe { place(self.frame.as_ptr()) }
    }

    pub fn is_async(&self) -> bool {
        // SAFETY: the frame keeps its function's bytecode alive.
        self.bytecode().is_some_and(|code| unsafe { (*code).flags[0] } & layout::FUNCTION_KIND == layout::ASYNC_KIND)
    }

    /// The promise that is rejected if this async function or async generator throws.
    pub fn promise(&self) -> Option<Js> {
        let coroutine = NonNull::new(self.bytecode().map(|_| self.get().coroutine)?)?.as_ptr();
        // SAFETY: an async function's coroutine is its `AsyncFunction`, and a generator's is its object.
        unsafe {
            let promise = if self.is_async() {
                promises::rejected_by((*coroutine.cast::<layout::AsyncFunction>()).resolve_and_reject[1])
            } else {
                promises::requested_of(opaque(qjs::JS_MKPTR(qjs::JS_TAG_OBJECT, coroutine), class::ASYNC_GENERATOR)?)
            };
            Some(share(self.ctx, promise?))
        }
    }

    pub(super) fn bytecode(&self) -> Option<*mut Bytecode> {
        // SAFETY: the frame keeps its function alive.
        unsafe { bytecode_of(self.get().function) }
    }

    pub(super) fn get(&self) -> &StackFrame {
        // SAFETY: the frame is alive, and the engine does not write to it while Rust code runs above it.
        unsafe { self.frame.as_ref() }
    }
}

/// Whether the stack is that of the sample in `check_layout`, seen from inside its call to `look`.
pub(super) fn matches_sample(ctx: &Ctx<'static>, tail: NonNull<layout::RuntimeTail>) -> bool {
    // SAFETY: the runtime is running the sample.
    let stack = Stack { ctx, next: unsafe { tail.as_ref().current_frame } };
    let frames: Vec<Frame> = stack.filter(|frame| frame.bytecode().is_some()).collect();
    let [inner, outer] = frames[..] else { return false };
    let number = |variable: Option<Variable>| variable.and_then(|variable| variable.read().as_int());
    let own_frame = outer.get().coroutine.wrapping_byte_add(std::mem::offset_of!(layout::AsyncFunction, frame));
    (inner.get().is_strict, inner.get().argument_count) == (true, 1)
        && own_frame == outer.frame.as_ptr().cast()
        && (outer.is_async(), inner.is_async()) == (true, false)
        && number(inner.local(0)) == Some(5)
        && number(outer.local(2)) == Some(7)
        && outer.promise().is_some_and(|promise| promise.is_promise())
        && (0..2).any(|index| number(inner.capture(index).and_then(|open| open.local_beside(2))) == Some(7))
        && (0..2).any(|index| number(inner.capture(index)) == Some(7))
}

/// # Safety
/// The frame is running or suspended.
pub(super) unsafe fn place(frame: *const StackFrame) -> Option<Place> {
    // SAFETY: as the caller promises.
    unsafe {
        let code = bytecode_of((*frame).function)?;
        let pc = (*frame).pc.addr().saturating_sub((*code).code.addr() + 1);
        Some(Place { code: code.addr(), pc, frame: frame.addr() })
    }
}

/// # Safety
/// The value is alive.
pub(super) unsafe fn bytecode_of(function: JSValue) -> Option<*mut Bytecode> {
    // SAFETY: these four classes keep function data.
    unsafe {
        let has_bytecode = matches!(
            class_of(function),
            class::BYTECODE_FUNCTION
                | class::GENERATOR_FUNCTION
                | class::ASYNC_FUNCTION
                | class::ASYNC_GENERATOR_FUNCTION
        );
        has_bytecode.then(|| (*function_data(function)).bytecode)
    }
}

/// # Safety
/// The value is a live function that has bytecode.
pub(super) unsafe fn function_data(function: JSValue) -> *mut FunctionData {
    // SAFETY: as the caller promises.
    unsafe { &raw mut (*qjs::JS_VALUE_GET_PTR(function).cast::<Object<FunctionData>>()).data }
}

/// # Safety
/// The value is alive, and objects of that class keep a `T`.
pub(super) unsafe fn opaque<T>(value: JSValue, class: u16) -> Option<*mut T> {
    // SAFETY: the engine checks the class.
    NonNull::new(unsafe { qjs::JS_GetOpaque(value, class.into()) }).map(|data| data.as_ptr().cast())
}

/// # Safety
/// The value is alive.
pub(super) unsafe fn class_of(value: JSValue) -> u16 {
    // SAFETY: the engine answers 0 for what is not an object.
    unsafe { qjs::JS_GetClassID(value) as u16 }
}
