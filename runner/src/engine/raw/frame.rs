//! The live call stack, its variables, and evaluation among them.

use std::ptr::{self, NonNull};

use rquickjs::function::This;
use rquickjs::qjs::{self, JSValue};
use rquickjs::{Array, Ctx, Function, Result};

use super::layout::{self, Bytecode, ClosureVar, FunctionData, Object, StackFrame, VarRef, class};
use super::{Goal, Js, Local, Raw, share};

/// A frame that was on the stack before the current Rust call began, and so outlives it.
#[derive(Clone, Copy)]
pub struct Frame<'stack> {
    ctx: &'stack Ctx<'static>,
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

/// The storage of one variable.
#[derive(Clone, Copy)]
pub struct Variable<'stack> {
    ctx: &'stack Ctx<'static>,
    /// Where closures share it, or null.
    shared: *mut VarRef,
    /// Its place in a frame, or null if it is a capture.
    slot: *mut JSValue,
    declared: ClosureVar,
}

const LEXICAL: u8 = 0b1000;
const CONSTANT: u8 = 0b1_0000;

impl Raw {
    /// Lends out the stack, innermost frame first.
    pub fn with_stack<R>(&self, look: impl FnOnce(Stack<'_>) -> R) -> R {
        // SAFETY: `tail` points into the live runtime.
        look(Stack { ctx: &self.ctx, next: unsafe { self.tail.as_ref().current_frame } })
    }

    /// Evaluates as a direct `eval` in `frame` would if exactly `variables` were in scope, the innermost first.
    ///
    /// It compiles a closure that calls `eval`, then renames what that closure captured. This is what makes `this`,
    /// `super` and private names work. `this` is used unless a variable supplies one.
    pub fn evaluate_among(&self, frame: Frame, variables: &[Variable], this: Js, eval: Js, source: Js) -> Result<Js> {
        let names: String = (0..variables.len()).map(|index| format!("$v{index},")).collect();
        let maker =
            format!("(function({names}){{return function(eval){{return[$source=>eval($source),()=>[{names}]]}}}})");
        let maker: Function = self.run(&self.compile(&maker, "", Goal::Script)?)?.get()?;
        let maker: Function = maker.call(())?;
        let Some(flags) = frame.bytecode() else { return Err(rquickjs::Error::Unknown) };
        // SAFETY: `maker` is the bytecode function compiled above. Strict, it takes `this` as it is given.
        unsafe { (*(*function_data(maker.as_raw())).bytecode).flags[0] |= layout::STRICT[0] };
        // The second closure keeps the placeholders alive, so that the first can give them up without freeing them.
        let closures: Array = maker.call((This(this), eval))?;
        let evaluator: Function = closures.get(0)?;
        let mut copies = Vec::new();
        // SAFETY: nothing else knows the evaluator. Each capture that is replaced trades one reference for another,
        // and each name that is replaced is released.
        unsafe {
            let data = function_data(evaluator.as_raw());
            let code = (*data).bytecode;
            for (byte, mask) in layout::SYNTAX_FLAGS.into_iter().enumerate() {
                (*code).flags[byte] = (*code).flags[byte] & !mask | (*flags).flags[byte] & mask;
            }
            let count = usize::from((*code).capture_count);
            let is_placeholder =
                |&at: &usize| super::atom_text(&self.ctx, (*(*code).captures.add(at)).name).starts_with("$v");
            let placeholders: Vec<usize> = (0..count).filter(is_placeholder).collect();
            let has_this = variables.iter().any(|variable| variable.declared.name == qjs::JS_ATOM_this as qjs::JSAtom);
            for at in 0..count {
                let name = &mut (*(*code).captures.add(at)).name;
                let hidden = [qjs::JS_ATOM_new_target, qjs::JS_ATOM_arguments].map(|atom| atom as qjs::JSAtom);
                if hidden.contains(name) || has_this && *name == qjs::JS_ATOM_this as qjs::JSAtom {
                    *name = qjs::JS_ATOM_empty_string as qjs::JSAtom;
                }
            }
            for (at, variable) in placeholders.into_iter().zip(variables) {
                let (capture, var_ref) = (&mut *(*code).captures.add(at), (*data).var_refs.add(at));
                qjs::JS_FreeAtom(self.ptr(), capture.name);
                capture.name = qjs::JS_DupAtom(self.ptr(), variable.declared.name);
                capture.flags |= variable.declared.flags & (LEXICAL | CONSTANT);
                capture.kind = variable.declared.kind;
                if variable.shared.is_null() {
                    let copy = Variable { shared: *var_ref, slot: ptr::null_mut(), ..*variable };
                    copy.write(variable.read());
                    copies.push((variable, copy, variable.read()));
                } else {
                    *references(*var_ref) -= 1;
                    *references(variable.shared) += 1;
                    *var_ref = variable.shared;
                }
            }
        }
        let result = evaluator.call((source,));
        for (variable, copy, before) in copies {
            if copy.read() != before {
                variable.write(copy.read());
            }
        }
        result
    }

    /// Lends out the variables that a function has captured.
    pub fn captures_of<'a>(&'a self, function: &'a Js) -> impl Fn(usize) -> Option<Variable<'a>> {
        // SAFETY: the borrow keeps the function alive.
        move |index| unsafe { capture(&self.ctx, function.as_raw(), index) }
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
    pub fn function(&self) -> Js {
        // SAFETY: a running frame's function is alive.
        unsafe { share(self.ctx, self.get().function) }
    }

    /// `None` for a native function.
    pub fn place(&self) -> Option<Place> {
        // SAFETY: the frame is alive.
        unsafe { place(self.frame.as_ptr()) }
    }

    /// What a built-in function was called with; nothing for any other function.
    pub fn native_arguments(&self) -> Vec<Js> {
        let frame = self.get();
        // SAFETY: the engine fills in the arguments of a frame of this class before it makes the call.
        unsafe {
            let count = if class_of(frame.function) == class::C_FUNCTION { frame.argument_count } else { 0 };
            (0..count.into()).map(|at| share(self.ctx, *frame.arguments.add(at))).collect()
        }
    }

    pub fn is_async(&self) -> bool {
        // SAFETY: the frame keeps its function's bytecode alive.
        self.bytecode().is_some_and(|code| unsafe { (*code).flags[0] } & layout::FUNCTION_KIND == layout::ASYNC_KIND)
    }

    /// An argument or variable, numbered as in [`Code::locals`](super::Code::locals).
    pub fn local(&self, index: usize) -> Option<Variable<'stack>> {
        const CAPTURED: u8 = 0b100;
        // SAFETY: the index is checked against the counts that size the definitions and the frame's buffers.
        unsafe {
            let (code, frame) = (&*self.bytecode()?, self.get());
            let arguments = usize::from(code.argument_count);
            let local = (index < arguments + usize::from(code.variable_count)).then(|| &*code.locals.add(index))?;
            let slot =
                if index < arguments { frame.arguments.add(index) } else { frame.variables.add(index - arguments) };
            let shared =
                if local.flags & CAPTURED == 0 { ptr::null_mut() } else { *frame.var_refs.add(local.var_ref.into()) };
            let flags = (local.flags & 1) * CONSTANT + (local.flags >> 1 & 1) * LEXICAL;
            let declared = ClosureVar { flags, kind: local.flags >> 4, index: 0, name: local.name };
            Some(Variable { ctx: self.ctx, shared, slot, declared })
        }
    }

    pub fn capture(&self, index: usize) -> Option<Variable<'stack>> {
        // SAFETY: the frame keeps its function alive.
        unsafe { capture(self.ctx, self.get().function, index) }
    }

    /// Follows a rejection of this async function: the suspended functions that it would be thrown into, in order,
    /// and whether a rejection handler comes after them.
    pub fn awaiters(&self) -> (Vec<Place>, bool) {
        /// Promises can wait for each other in a ring.
        const MAX_HOPS: usize = 1000;
        let mut awaiters = Vec::new();
        if !self.is_async() || self.get().coroutine.is_null() {
            return (awaiters, false);
        }
        // SAFETY: an async frame's coroutine is its `AsyncFunction`. Every other pointer is followed only after its
        // object's class is checked, and no script runs meanwhile.
        unsafe {
            let mut reject = (*self.get().coroutine.cast::<layout::AsyncFunction>()).resolve_and_reject[1];
            for _ in 0..MAX_HOPS {
                let Some(promise) = opaque::<JSValue>(reject, class::PROMISE_REJECT_FUNCTION) else { break };
                let Some(promise) = opaque::<layout::Promise>(*promise, class::PROMISE) else { break };
                let reactions = &raw mut (*promise).on_reject;
                if (*reactions).next == reactions {
                    break;
                }
                let reaction = &*(*reactions).next.cast::<layout::Reaction>();
                reject = match opaque::<layout::AsyncFunction>(reaction.handler, class::ASYNC_FUNCTION_REJECT) {
                    Some(awaiter) if (*awaiter).is_active => {
                        awaiters.extend(place(&raw const (*awaiter).frame));
                        (*awaiter).resolve_and_reject[1]
                    }
                    _ if qjs::JS_IsUndefined(reaction.handler) => reaction.resolve_and_reject[1],
                    _ if class_of(reaction.handler) == class::PROMISE_REJECT_FUNCTION => reaction.handler,
                    _ => return (awaiters, true),
                };
            }
        }
        (awaiters, false)
    }

    fn bytecode(&self) -> Option<*mut Bytecode> {
        // SAFETY: the frame keeps its function alive.
        unsafe { bytecode_of(self.get().function) }
    }

    fn get(&self) -> &StackFrame {
        // SAFETY: the frame is alive, and the engine does not write to it while Rust code runs above it.
        unsafe { self.frame.as_ref() }
    }
}

impl Variable<'_> {
    /// Before its declaration has run, this is the engine's "uninitialized" value.
    pub fn read(&self) -> Js {
        // SAFETY: the storage lives as long as `self` and always holds a value.
        unsafe { share(self.ctx, *self.storage()) }
    }

    pub fn write(&self, value: Js) {
        let ctx = self.ctx.as_raw().as_ptr();
        // SAFETY: the storage owns one reference, which is exchanged.
        unsafe { qjs::JS_FreeValue(ctx, self.storage().replace(qjs::JS_DupValue(ctx, value.as_raw()))) }
    }

    /// A capture does not record which kind of private name it is, and the compiler aborts without that.
    pub fn declared_as(mut self, local: &Local) -> Self {
        self.declared.kind = local.kind;
        self
    }

    pub fn is_constant(&self) -> bool {
        self.declared.flags & CONSTANT != 0
    }

    fn storage(&self) -> *mut JSValue {
        // SAFETY: without a slot there is a live reference. It is read anew because closing it moves the value.
        if self.slot.is_null() { unsafe { (*self.shared).value } } else { self.slot }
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
        && (0..2).any(|index| number(inner.capture(index)) == Some(7))
}

/// # Safety
/// The frame is running or suspended.
unsafe fn place(frame: *const StackFrame) -> Option<Place> {
    // SAFETY: as the caller promises.
    unsafe {
        let code = bytecode_of((*frame).function)?;
        let pc = (*frame).pc.addr().saturating_sub((*code).code.addr() + 1);
        Some(Place { code: code.addr(), pc, frame: frame.addr() })
    }
}

/// # Safety
/// `function` stays alive for `'a`.
unsafe fn capture<'a>(ctx: &'a Ctx<'static>, function: JSValue, index: usize) -> Option<Variable<'a>> {
    // SAFETY: the index is checked against the count that sizes both tables.
    unsafe {
        let code = &*bytecode_of(function)?;
        let declared = (index < usize::from(code.capture_count)).then(|| *code.captures.add(index))?;
        let shared = *(*function_data(function)).var_refs.add(index);
        (!shared.is_null()).then_some(Variable { ctx, shared, slot: ptr::null_mut(), declared })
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
unsafe fn function_data(function: JSValue) -> *mut FunctionData {
    // SAFETY: as the caller promises.
    unsafe { &raw mut (*qjs::JS_VALUE_GET_PTR(function).cast::<Object<FunctionData>>()).data }
}

/// # Safety
/// The value is alive, and objects of that class keep a `T`.
unsafe fn opaque<T>(value: JSValue, class: u16) -> Option<*mut T> {
    // SAFETY: the engine checks the class.
    NonNull::new(unsafe { qjs::JS_GetOpaque(value, class.into()) }).map(|data| data.as_ptr().cast())
}

/// # Safety
/// The value is alive.
pub(super) unsafe fn class_of(value: JSValue) -> u16 {
    // SAFETY: the engine answers 0 for what is not an object.
    unsafe { qjs::JS_GetClassID(value) as u16 }
}

/// # Safety
/// The reference is alive.
unsafe fn references(var_ref: *mut VarRef) -> *mut i32 {
    // SAFETY: the count is the last field of the header before every allocation.
    unsafe { var_ref.cast::<i32>().sub(1) }
}
