//! The storage of variables, and evaluation among them.

use std::collections::HashSet;
use std::ptr;

use rquickjs::function::This;
use rquickjs::qjs::{self, JSValue};
use rquickjs::{Array, Ctx, Function, Result};

use super::frame::{Frame, bytecode_of, function_data};
use super::layout::{self, ClosureVar, VarRef};
use super::{Goal, Js, Local, Raw, promises, share};

/// The storage of one variable.
#[derive(Clone, Copy)]
pub struct Variable<'stack> {
    ctx: &'stack Ctx<'static>,
    /// Where its frame or its closure keeps the reference through which closures share it. Either may be null.
    shared: *const *mut VarRef,
    /// Its place in a frame, or null if it is a capture.
    slot: *mut JSValue,
    /// For a frame that was found through a reference: the frame lasts while that reference is open.
    found_through: *const VarRef,
    declared: ClosureVar,
}

/// What a name means in an evaluation.
pub enum Meaning<'a> {
    Variable(Variable<'a>),
    Constant(&'a str, Js),
    /// Using it throws, as for a variable that is not initialized.
    Missing(&'a str),
}

const LEXICAL: u8 = 0b1000;
const CONSTANT: u8 = 0b1_0000;

impl Raw {
    /// Evaluates as a direct `eval` in `frame` would if exactly `names` were in scope, the innermost first.
    ///
    /// It compiles a closure that calls `eval`, then renames what that closure captured. This is what makes `this`,
    /// `super` and private names work. `this` is used unless a variable supplies one.
    pub fn evaluate_among(&self, frame: Frame, names: &[Meaning], this: Js, eval: Js, source: Js) -> Result<Js> {
        let list: String = (0..names.len()).map(|index| format!("$v{index},")).collect();
        let maker =
            format!("(function({list}){{return function(eval){{return[$source=>eval($source),()=>[{list}]]}}}})");
        let maker: Function = self.run(&self.compile(maker, "", Goal::Script)?)?.get()?;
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
            let this_atom = qjs::JS_ATOM_this as qjs::JSAtom;
            let has_this = names.iter().any(|meaning| match meaning {
                Meaning::Variable(variable) => variable.declared.name == this_atom,
                Meaning::Constant(name, _) | Meaning::Missing(name) => *name == "this",
            });
            for at in 0..count {
                let name = &mut (*(*code).captures.add(at)).name;
                let hidden = [qjs::JS_ATOM_new_target, qjs::JS_ATOM_arguments].map(|atom| atom as qjs::JSAtom);
                if hidden.contains(name) || has_this && *name == this_atom {
                    *name = qjs::JS_ATOM_empty_string as qjs::JSAtom;
                }
            }
            for (at, meaning) in placeholders.into_iter().zip(names) {
                let Some(copy) = capture(&self.ctx, evaluator.as_raw(), at) else { continue };
                let (capture, var_ref) = (&mut *(*code).captures.add(at), (*data).var_refs.add(at));
                qjs::JS_FreeAtom(self.ptr(), capture.name);
                let mut stand_in = |name: &str, flags, value| {
                    capture.name = qjs::JS_NewAtomLen(self.ptr(), name.as_ptr().cast(), name.len() as _);
                    capture.flags |= flags;
                    copy.write(value);
                };
                match meaning {
                    Meaning::Constant(name, value) => stand_in(name, LEXICAL | CONSTANT, value.clone()),
                    Meaning::Missing(name) => stand_in(name, LEXICAL, Js::new_uninitialized(self.ctx.clone())),
                    Meaning::Variable(variable) => {
                        capture.name = qjs::JS_DupAtom(self.ptr(), variable.declared.name);
                        capture.flags |= variable.declared.flags & (LEXICAL | CONSTANT);
                        capture.kind = variable.declared.kind;
                        if let Some(shared) = variable.reference() {
                            *references(*var_ref) -= 1;
                            *references(shared) += 1;
                            *var_ref = shared;
                        } else {
                            copy.write(variable.read());
                            copies.push((variable, copy, variable.read()));
                        }
                    }
                }
            }
        }
        self.is_own_eval.set(true);
        let result = evaluator.call((source,));
        self.is_own_eval.set(false);
        for (variable, copy, before) in copies {
            if copy.read() != before && variable.is_live() {
                variable.write(copy.read());
            }
        }
        result
    }

    /// Lends out a variable that a function has captured.
    pub fn capture_of<'a>(&'a self, function: &'a Js, index: usize) -> Option<Variable<'a>> {
        // SAFETY: the borrow keeps the function alive.
        unsafe { capture(&self.ctx, function.as_raw(), index) }
    }

    /// Searches the heap for the closures that share a variable. Gives each of their variables once, as a function
    /// and the index of a capture.
    pub fn captured_with(&self, variable: Variable) -> Vec<(Js, usize)> {
        let (Some(wanted), mut seen, mut found) = (variable.reference(), HashSet::new(), Vec::new()) else {
            return Vec::new();
        };
        // SAFETY: the header before each entry says whether it is an object. Nothing is allocated in the engine, so
        // the list stays as it is. A function that is still being made has no captures yet.
        unsafe {
            let is_object = |link: &*mut layout::Link| link.cast::<u8>().sub(5).read() & 0x7F == 0;
            for object in promises::items(self.heap.as_ptr()).filter(is_object) {
                let function = qjs::JS_MKPTR(qjs::JS_TAG_OBJECT, object.cast());
                let Some(code) = bytecode_of(function) else { continue };
                let var_refs = (*function_data(function)).var_refs;
                if code.is_null() || var_refs.is_null() {
                    continue;
                }
                let captures = std::slice::from_raw_parts(var_refs, (*code).capture_count.into());
                if captures.contains(&wanted) {
                    let new = (0..captures.len()).filter(|&index| seen.insert(captures[index]));
                    found.extend(new.map(|index| (self.share(function), index)));
                }
            }
        }
        found
    }
}

impl<'stack> Frame<'stack> {
    /// An argument or variable, numbered as in [`Code::locals`](super::Code::locals).
    pub fn local(&self, index: usize) -> Option<Variable<'stack>> {
        // SAFETY: the index is checked against the counts that size the definitions and the frame's buffers.
        unsafe {
            let (code, frame) = (&*self.bytecode()?, self.get());
            let arguments = usize::from(code.argument_count);
            let local = (index < arguments + usize::from(code.variable_count)).then(|| &*code.locals.add(index))?;
            let slot =
                if index < arguments { frame.arguments.add(index) } else { frame.variables.add(index - arguments) };
            let is_captured = local.flags & layout::CAPTURED != 0;
            let shared = if is_captured { frame.var_refs.add(local.var_ref.into()) } else { ptr::null_mut() };
            let flags = (local.flags & 1) * CONSTANT + (local.flags >> 1 & 1) * LEXICAL;
            let declared = ClosureVar { flags, kind: local.flags >> 4, index: 0, name: local.name };
            Some(Variable { ctx: self.ctx, shared, slot, found_through: ptr::null(), declared })
        }
    }

    pub fn capture(&self, index: usize) -> Option<Variable<'stack>> {
        // SAFETY: the frame keeps its function alive.
        unsafe { capture(self.ctx, self.get().function, index) }
    }
}

impl<'stack> Variable<'stack> {
    /// Before its declaration has run, this is the engine's "uninitialized" value.
    pub fn read(&self) -> Js {
        // SAFETY: the storage is live and always holds a value.
        unsafe { share(self.ctx, *self.storage()) }
    }

    pub fn write(&self, value: Js) {
        let ctx = self.ctx.as_raw().as_ptr();
        // SAFETY: the storage owns one reference, which is exchanged.
        unsafe { qjs::JS_FreeValue(ctx, self.storage().replace(qjs::JS_DupValue(ctx, value.as_raw()))) }
    }

    /// While this one's block has not ended, a local of the same frame, which may be a suspended one.
    pub fn local_beside(&self, index: usize) -> Option<Self> {
        let found_through = self.reference()?;
        // SAFETY: an open reference points to its frame. The frame is used at once, and `is_live` guards the rest.
        unsafe {
            let frame = (!(*found_through).is_closed).then(|| (*found_through).frame)?;
            Some(Self { found_through, ..Frame::new(self.ctx, ptr::NonNull::new(frame)?).local(index)? })
        }
    }

    /// A capture does not record which kind of private name it is, and the compiler aborts without that.
    pub fn declared_as(mut self, local: &Local) -> Self {
        self.declared.kind = local.kind;
        self
    }

    pub fn is_constant(&self) -> bool {
        self.declared.flags & CONSTANT != 0
    }

    /// Code that has run since it was found may have finished a suspended frame.
    fn is_live(&self) -> bool {
        // SAFETY: the closure that it was found through outlives it.
        self.found_through.is_null() || unsafe { !(*self.found_through).is_closed }
    }

    /// It is read anew because a frame's reference goes with the last closure that has it.
    fn reference(&self) -> Option<*mut VarRef> {
        assert!(self.is_live());
        // SAFETY: the table is that of a live frame or function.
        unsafe { self.shared.as_ref() }.copied().filter(|reference| !reference.is_null())
    }

    fn storage(&self) -> *mut JSValue {
        // SAFETY: the reference is live. Its value moves when it is closed.
        self.reference().map_or(self.slot, |reference| unsafe { (*reference).value })
    }
}

/// # Safety
/// `function` stays alive for `'a`.
unsafe fn capture<'a>(ctx: &'a Ctx<'static>, function: JSValue, index: usize) -> Option<Variable<'a>> {
    // SAFETY: the index is checked against the count that sizes both tables.
    unsafe {
        let code = &*bytecode_of(function)?;
        let declared = (index < usize::from(code.capture_count)).then(|| *code.captures.add(index))?;
        let shared = (*function_data(function)).var_refs.add(index);
        let variable = Variable { ctx, shared, slot: ptr::null_mut(), found_through: ptr::null(), declared };
        (!(*shared).is_null()).then_some(variable)
    }
}

/// # Safety
/// The reference is alive.
unsafe fn references(var_ref: *mut VarRef) -> *mut i32 {
    // SAFETY: the count is the last field of the header before every allocation.
    unsafe { var_ref.cast::<i32>().sub(1) }
}
