//! Operations on values that rquickjs does not offer.

use std::ffi::c_int;
use std::mem::MaybeUninit;
use std::{ptr, slice};

use rquickjs::qjs::{self, JSValue};
use rquickjs::{Error, Result};

use super::frame::{bytecode_of, class_of};
use super::layout::{Object, class};
use super::{Js, Raw, atom_text, c_string};
use crate::surrogates;

/// An own property as it is stored.
pub struct Descriptor {
    pub value: Js,
    /// The getter and the setter, if it is an accessor.
    pub accessors: Option<(Js, Js)>,
    pub writable: bool,
    pub enumerable: bool,
    pub configurable: bool,
}

impl Raw {
    /// The class of an object; 0 for a primitive.
    pub fn class(&self, value: &Js) -> u16 {
        // SAFETY: the value is alive.
        unsafe { class_of(value.as_raw()) }
    }

    pub fn address(&self, value: &Js) -> Option<usize> {
        // SAFETY: an object is a pointer.
        value.is_object().then(|| unsafe { qjs::JS_VALUE_GET_PTR(value.as_raw()) }.addr())
    }

    pub fn class_name(&self, class: u16) -> String {
        // SAFETY: the engine returns a new reference to the name, or the null atom.
        unsafe {
            let atom = qjs::JS_GetClassName(self.runtime(), class.into());
            let name = atom_text(&self.ctx, atom);
            qjs::JS_FreeAtom(self.ptr(), atom);
            name
        }
    }

    /// The [`Code::id`](super::Code::id) of a function that is not native.
    pub fn code_of(&self, function: &Js) -> Option<usize> {
        // SAFETY: the value is alive.
        unsafe { bytecode_of(function.as_raw()) }.map(<*mut _>::addr)
    }

    /// The text of a string; empty for anything else.
    pub fn text(&self, string: &Js) -> String {
        string_text(string)
    }

    pub fn string(&self, text: &str) -> Result<Js> {
        let bytes = surrogates::to_wtf8(text);
        // SAFETY: the pointer and length are those of `bytes`.
        unsafe { self.own(qjs::JS_NewStringLen(self.ptr(), bytes.as_ptr().cast(), bytes.len() as _)) }
    }

    /// The number by which bytecode names a property. It means that only while something else holds the name.
    pub fn atom(&self, key: &Js) -> u32 {
        self.with_atom(key, |atom| atom)
    }

    /// A property key that scripts can neither name nor list.
    pub fn private_key(&self, description: &str) -> Result<Js> {
        // SAFETY: the description is a C string.
        unsafe { self.own(qjs::JS_NewPrivateSymbol(self.ptr(), c_string(description).as_ptr())) }
    }

    /// The own keys of an object, each with its text: strings and symbols, or else private names.
    pub fn own_keys(&self, object: &Js, private: bool) -> Result<Vec<(Js, String)>> {
        let flags = if private { qjs::JS_GPN_PRIVATE_MASK } else { qjs::JS_GPN_STRING_MASK | qjs::JS_GPN_SYMBOL_MASK };
        let (mut table, mut count) = (ptr::null_mut(), 0);
        // SAFETY: on success the engine hands over a table of `count` entries, which is given back here.
        unsafe {
            if qjs::JS_GetOwnPropertyNames(self.ptr(), &mut table, &mut count, object.as_raw(), flags as c_int) < 0 {
                return Err(Error::Exception);
            }
            let key = |atom| Ok((self.own(qjs::JS_AtomToValue(self.ptr(), atom))?, atom_text(&self.ctx, atom)));
            let keys = (0..count as usize).map(|at| key((*table.add(at)).atom)).collect();
            qjs::JS_FreePropertyEnum(self.ptr(), table, count);
            keys
        }
    }

    /// Runs no getter. On a proxy it runs a trap.
    pub fn own_property(&self, object: &Js, key: &Js) -> Result<Option<Descriptor>> {
        let mut found = MaybeUninit::uninit();
        // SAFETY: the engine fills in the descriptor, with references for the caller, exactly when it returns 1.
        unsafe {
            match self
                .with_atom(key, |atom| qjs::JS_GetOwnProperty(self.ptr(), found.as_mut_ptr(), object.as_raw(), atom))
            {
                ..0 => return Err(Error::Exception),
                0 => return Ok(None),
                _ => {}
            }
            let found: qjs::JSPropertyDescriptor = found.assume_init();
            let has = |flag| found.flags as u32 & flag != 0;
            let accessors = (self.own(found.getter)?, self.own(found.setter)?);
            Ok(Some(Descriptor {
                value: self.own(found.value)?,
                accessors: has(qjs::JS_PROP_GETSET).then_some(accessors),
                writable: has(qjs::JS_PROP_WRITABLE),
                enumerable: has(qjs::JS_PROP_ENUMERABLE),
                configurable: has(qjs::JS_PROP_CONFIGURABLE),
            }))
        }
    }

    /// Defines a writable, configurable data property, whatever setters the prototype has.
    pub fn define(&self, object: &Js, key: &Js, value: &Js, enumerable: bool) -> Result<()> {
        let enumerable = if enumerable { qjs::JS_PROP_ENUMERABLE } else { 0 };
        let flags = (qjs::JS_PROP_WRITABLE | qjs::JS_PROP_CONFIGURABLE | qjs::JS_PROP_THROW | enumerable) as c_int;
        // SAFETY: the callee takes the reference that is made for it.
        let status = self.with_atom(key, |atom| unsafe {
            let value = qjs::JS_DupValue(self.ptr(), value.as_raw());
            qjs::JS_DefinePropertyValue(self.ptr(), object.as_raw(), atom, value, flags)
        });
        if status < 0 { Err(Error::Exception) } else { Ok(()) }
    }

    /// The target and handler of a proxy that has not been revoked.
    pub fn proxy_parts(&self, proxy: &Js) -> Result<(Js, Js)> {
        // SAFETY: the engine checks the class, and returns new references.
        unsafe {
            let target = self.own(qjs::JS_GetProxyTarget(self.ptr(), proxy.as_raw()))?;
            Ok((target, self.own(qjs::JS_GetProxyHandler(self.ptr(), proxy.as_raw()))?))
        }
    }

    /// How a promise has settled: `Ok` if it is fulfilled. `None` while it is pending.
    pub fn settlement(&self, promise: &Js) -> Option<std::result::Result<Js, Js>> {
        // SAFETY: the engine checks the class, and returns a new reference.
        unsafe {
            let result = || self.own(qjs::JS_PromiseResult(self.ptr(), promise.as_raw())).ok();
            match qjs::JS_PromiseState(self.ptr(), promise.as_raw()) {
                qjs::JSPromiseStateEnum_JS_PROMISE_FULFILLED => result().map(Ok),
                qjs::JSPromiseStateEnum_JS_PROMISE_REJECTED => result().map(Err),
                _ => None,
            }
        }
    }

    /// What `Promise.resolve` gives, marked as handled.
    pub fn handled_promise(&self, value: &Js) -> Result<Js> {
        // SAFETY: the value is only borrowed, and the result is a promise.
        unsafe {
            let promise = if self.class(value) == class::PROMISE {
                value.clone()
            } else {
                self.own(qjs::JS_NewSettledPromise(self.ptr(), false, value.as_raw()))?
            };
            qjs::JS_PromiseMarkAsHandled(self.ptr(), promise.as_raw());
            Ok(promise)
        }
    }

    /// Gives an error its stack, and says whether it had none.
    pub fn fill_in_stack(&self, error: &Js, stack: &Js) -> bool {
        // SAFETY: an object of this class keeps its stack as its data, and `undefined` needs no release.
        self.class(error) == class::ERROR
            && unsafe {
                let stored = &mut (*qjs::JS_VALUE_GET_PTR(error.as_raw()).cast::<Object<JSValue>>()).data;
                let missing = qjs::JS_IsUndefined(*stored);
                if missing {
                    *stored = qjs::JS_DupValue(self.ptr(), stack.as_raw());
                }
                missing
            }
    }

    /// Throws an error that no `catch` or `finally` sees.
    pub fn throw_uncatchable(&self) -> Error {
        // SAFETY: the engine takes the new error's reference, and ignores the mark on what is not an error.
        unsafe {
            let error = qjs::JS_NewError(self.ptr());
            qjs::JS_SetUncatchableError(self.ptr(), error);
            qjs::JS_Throw(self.ptr(), error);
        }
        Error::Exception
    }

    /// Lifts a value that a callback received out of that callback's lifetime.
    pub fn keep(&self, value: &rquickjs::Value<'_>) -> Js {
        // SAFETY: callbacks are only installed on this runtime.
        unsafe { self.share(value.as_raw()) }
    }

    fn with_atom<R>(&self, key: &Js, using: impl FnOnce(qjs::JSAtom) -> R) -> R {
        // SAFETY: the atom is released after its use; releasing the null atom of a failure does nothing.
        unsafe {
            let atom = qjs::JS_ValueToAtom(self.ptr(), key.as_raw());
            let result = using(atom);
            qjs::JS_FreeAtom(self.ptr(), atom);
            result
        }
    }
}

pub(super) fn string_text(string: &Js) -> String {
    if !string.is_string() {
        return String::new();
    }
    let (ctx, mut length) = (string.ctx().as_raw().as_ptr(), 0);
    // SAFETY: the engine lends `length` bytes until they are given back.
    unsafe {
        let bytes = qjs::JS_ToCStringLen2(ctx, &mut length, string.as_raw(), false);
        if bytes.is_null() {
            return String::new();
        }
        let text = surrogates::from_wtf8(slice::from_raw_parts(bytes.cast(), length as usize));
        qjs::JS_FreeCString(ctx, bytes);
        text
    }
}
