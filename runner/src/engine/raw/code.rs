//! Reads and replaces the bytecode of one function.

use std::cell::Cell;
use std::rc::Rc;
use std::{ptr, slice};

use rquickjs::qjs;

use super::layout::{self, Bytecode};
use super::{Js, atom_text, share};
use crate::engine::bytecode;

/// A reference to the compiled form of a function.
pub struct Code(Js, Cell<Option<Diversion>>);

/// A function's own instructions, and those that it runs in their place.
struct Diversion {
    code: *mut u8,
    length: i32,
    _stub: Rc<[u8]>,
}

/// An argument or a variable.
#[derive(Debug)]
pub struct Local {
    pub name: String,
    /// The number of its block within the function; 0 for arguments and `var`.
    pub level: i32,
    /// The next local that is visible from this one's block.
    pub next: Option<usize>,
    pub is_captured: bool,
    pub(super) kind: u8,
}

/// A variable of an enclosing function or of the module.
#[derive(Debug)]
pub struct Capture {
    pub name: String,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug)]
pub enum Origin {
    Argument(usize),
    Variable(usize),
    Capture(usize),
}

impl Local {
    pub fn is_catch_parameter(&self) -> bool {
        self.kind == 3
    }
}

impl Code {
    /// # Safety
    /// `value` is function bytecode.
    pub(super) unsafe fn new(value: Js) -> Self {
        Self(value, Cell::default())
    }

    /// Tells this function from every other live one.
    pub fn id(&self) -> usize {
        self.ptr().addr()
    }

    pub fn name(&self) -> String {
        // SAFETY: the function holds its name.
        unsafe { atom_text(self.0.ctx(), self.get().name) }
    }

    /// The one-based line and byte column that the line table starts from.
    pub fn start(&self) -> (i32, i32) {
        (self.get().line, self.get().column)
    }

    pub fn is_strict(&self) -> bool {
        self.get().flags[0] & layout::STRICT[0] != 0
    }

    pub fn argument_count(&self) -> usize {
        self.get().argument_count.into()
    }

    pub fn instructions(&self) -> Vec<u8> {
        // SAFETY: a buffer of the function, with its length.
        unsafe { items(self.get().code, self.get().code_length as usize) }.to_vec()
    }

    pub fn line_table(&self) -> Vec<u8> {
        // SAFETY: a buffer of the function, with its length.
        unsafe { items(self.get().line_table, self.get().line_table_length as usize) }.to_vec()
    }

    /// Replaces its source, if it has any, with a shorter text.
    pub fn shorten_source(&self, shorten: impl FnOnce(&[u8]) -> Vec<u8>) {
        let function = self.ptr();
        // SAFETY: the source is a block of the engine's own, with its length, and the new text and its NUL fit into it.
        unsafe {
            let length = (*function).source_length as usize;
            let source = shorten(items((*function).source, length));
            if source.len() < length {
                let (ctx, block) = (self.0.ctx().as_raw().as_ptr(), (*function).source);
                block.copy_from(source.as_ptr(), source.len());
                block.add(source.len()).write(0);
                let smaller = qjs::js_realloc_rt(qjs::JS_GetRuntime(ctx), block.cast(), (source.len() + 1) as _);
                (*function).source = if smaller.is_null() { block } else { smaller.cast() };
                (*function).source_length = source.len() as _;
            }
        }
    }

    pub fn children(&self) -> Vec<Code> {
        // SAFETY: the constants are live values, and only those tagged as bytecode are wrapped.
        unsafe {
            let constants = items(self.get().constants, self.get().constant_count as usize).iter();
            constants
                .filter(|&&constant| qjs::JS_VALUE_GET_TAG(constant) == qjs::JS_TAG_FUNCTION_BYTECODE)
                .map(|&constant| Self::new(share(self.0.ctx(), constant)))
                .collect()
        }
    }

    /// The arguments, then the variables.
    pub fn locals(&self) -> Vec<Local> {
        let arguments = self.argument_count();
        // SAFETY: the table has an entry, with a live name, for each argument and variable.
        unsafe {
            let locals = items(self.get().locals, arguments + usize::from(self.get().variable_count)).iter();
            locals
                .map(|local| Local {
                    name: atom_text(self.0.ctx(), local.name),
                    level: local.level,
                    next: usize::try_from(local.next).ok().map(|next| arguments + next),
                    is_captured: local.flags & layout::CAPTURED != 0,
                    kind: local.flags >> 4,
                })
                .collect()
        }
    }

    /// The origins of those of a top level mean nothing.
    pub fn captures(&self) -> Vec<Capture> {
        let origin = |capture: &layout::ClosureVar| match capture.flags & 0b111 {
            0 => Origin::Variable(capture.index.into()),
            1 => Origin::Argument(capture.index.into()),
            _ => Origin::Capture(capture.index.into()),
        };
        // SAFETY: a table of the function, with its length; it holds the names.
        unsafe {
            let captures = items(self.get().captures, self.get().capture_count.into()).iter();
            captures
                .map(|capture| Capture { name: atom_text(self.0.ctx(), capture.name), origin: origin(capture) })
                .collect()
        }
    }

    pub fn references(&self) -> i32 {
        // SAFETY: the count is the last field of the header before every allocation.
        unsafe { self.ptr().cast::<i32>().sub(1).read() }
    }

    /// Sets the column of a function that has not run yet, and gives it more operand stack if there can be more.
    pub fn adjust(&self, column: i32, extra_stack: u16) -> Option<()> {
        let stack_size = self.get().stack_size.checked_add(extra_stack)?;
        // SAFETY: no frame has been sized for this function yet.
        unsafe { ((*self.ptr()).column, (*self.ptr()).stack_size) = (column, stack_size) };
        Some(())
    }

    /// Makes a function that has not run yet run `stub`, until [`Self::undivert`] or until this is dropped.
    pub fn divert(&self, stub: Rc<[u8]>) {
        self.undivert();
        let own = Diversion { code: self.get().code, length: self.get().code_length, _stub: stub.clone() };
        // SAFETY: the engine only reads code. This keeps the function alive, so the engine cannot free it meanwhile.
        unsafe { ((*self.ptr()).code, (*self.ptr()).code_length) = (stub.as_ptr().cast_mut(), stub.len() as _) };
        self.1.set(Some(own));
    }

    pub fn undivert(&self) {
        if let Some(own) = self.1.take() {
            // SAFETY: these are the function's own.
            unsafe { ((*self.ptr()).code, (*self.ptr()).code_length) = (own.code, own.length) };
        }
    }

    /// Installs what `relink` made of this function's own instructions. False means that memory ran out.
    pub fn rewrite(&self, code: &[u8], line_table: &[u8]) -> bool {
        let (ctx, function) = (self.0.ctx().as_raw().as_ptr(), self.ptr());
        // SAFETY: no frame has run the old code. The engine frees the line table and never the code, which it takes to
        // be part of the function, so the two share one block. It releases the atoms that the code names.
        unsafe {
            let table_length = line_table.len();
            let block = qjs::js_malloc_rt(qjs::JS_GetRuntime(ctx), (table_length + code.len()) as _).cast::<u8>();
            if block.is_null() {
                return false;
            }
            block.copy_from(line_table.as_ptr(), table_length);
            block.add(table_length).copy_from(code.as_ptr(), code.len());
            bytecode::atoms(code).for_each(|atom| _ = qjs::JS_DupAtom(ctx, atom));
            bytecode::atoms(&self.instructions()).for_each(|atom| qjs::JS_FreeAtom(ctx, atom));
            qjs::js_free(ctx, (*function).line_table.cast());
            (*function).line_table = block;
            (*function).line_table_length = table_length as _;
            (*function).code = block.add(table_length);
            (*function).code_length = code.len() as _;
        }
        true
    }

    /// Overwrites a slot that `relink` laid out. It must hold its own instruction again before this is dropped, or
    /// an atom leaks.
    pub fn patch(&self, at: usize, bytes: &[u8]) {
        assert!(at + bytes.len() <= self.get().code_length as usize);
        // SAFETY: in bounds. No frame ever stands inside a slot, so running code sees whole instructions.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), self.get().code.add(at), bytes.len()) }
    }

    pub(super) fn has_sizes(&self, arguments: u16, constants: i32) -> bool {
        (self.get().argument_count, self.get().constant_count, self.get().line) == (arguments, constants, 1)
    }

    pub(super) fn ptr(&self) -> *mut Bytecode {
        // SAFETY: the value is bytecode, which is a pointer.
        unsafe { qjs::JS_VALUE_GET_PTR(self.0.as_raw()).cast() }
    }

    fn get(&self) -> &Bytecode {
        // SAFETY: `self` keeps it alive, and no such borrow lasts over a call into the engine that writes to it.
        unsafe { &*self.ptr() }
    }
}

impl Clone for Code {
    fn clone(&self) -> Self {
        Self(self.0.clone(), Cell::default())
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        self.undivert();
    }
}

/// # Safety
/// `start` is null or points at `count` items that outlive the slice.
unsafe fn items<'a, T>(start: *const T, count: usize) -> &'a [T] {
    // SAFETY: as the caller promises.
    if start.is_null() { &[] } else { unsafe { slice::from_raw_parts(start, count) } }
}
