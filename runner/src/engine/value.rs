//! A script's values as the layers above see them: opaque, and tied to the engine's thread.

use std::collections::HashMap;
use std::rc::Rc;

use rquickjs::function::{Args, This};
use rquickjs::{Coerced, Function, Type};

use super::raw::{Js, Raw, class};

/// Built-ins that inspection relies on, taken before any script can replace them. An accessor gives its getter.
const INTRINSICS: &str = "eval BigInt Error EvalError ReferenceError TypeError JSON.parse Promise Promise.try \
    Error.prototype.stack Date.prototype.toString RegExp.prototype.source RegExp.prototype.hasIndices \
    RegExp.prototype.global RegExp.prototype.ignoreCase RegExp.prototype.multiline RegExp.prototype.dotAll \
    RegExp.prototype.unicode RegExp.prototype.unicodeSets RegExp.prototype.sticky Function.prototype.toString \
    Map.prototype.size Map.prototype.forEach Set.prototype.size Set.prototype.forEach Uint8Array.prototype.length \
    ArrayBuffer.prototype.byteLength SharedArrayBuffer.prototype.byteLength DataView.prototype.byteLength \
    Number.prototype.valueOf String.prototype.valueOf Boolean.prototype.valueOf Symbol.prototype.valueOf \
    BigInt.prototype.valueOf Symbol.prototype.toString Date.prototype.toISOString";

#[derive(Clone)]
pub struct Value {
    pub(super) js: Js,
    /// Keeps the runtime alive for as long as `js`.
    pub(super) realm: Rc<Realm>,
}

pub type Completion = Result<Value, Thrown>;

#[derive(Clone)]
pub enum Thrown {
    Value(Value),
    /// The debugger or the budget stopped the script.
    Terminated,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Undefined,
    Null,
    Boolean(bool),
    Number(f64),
    String,
    BigInt,
    Symbol,
    Function,
    Object(Option<Subtype>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subtype {
    Array,
    RegExp,
    Date,
    Map,
    Set,
    WeakMap,
    WeakSet,
    Iterator,
    Generator,
    Error,
    Proxy,
    Promise,
    TypedArray,
    ArrayBuffer,
    DataView,
}

pub(super) struct Realm {
    intrinsics: HashMap<&'static str, Function<'static>>,
    /// Last, so that it is dropped last.
    pub raw: Raw,
}

impl Value {
    pub fn kind(&self) -> Kind {
        let subtype = match self.realm.raw.class(&self.js) {
            class::PROXY => Subtype::Proxy,
            class::ARRAY | class::ARGUMENTS | class::MAPPED_ARGUMENTS => Subtype::Array,
            class::REGEXP => Subtype::RegExp,
            class::DATE => Subtype::Date,
            class::MAP => Subtype::Map,
            class::SET => Subtype::Set,
            class::WEAK_MAP => Subtype::WeakMap,
            class::WEAK_SET => Subtype::WeakSet,
            class::MAP_ITERATOR | class::SET_ITERATOR => Subtype::Iterator,
            class::GENERATOR | class::ASYNC_GENERATOR => Subtype::Generator,
            class::ERROR => Subtype::Error,
            class::PROMISE => Subtype::Promise,
            class::FIRST_TYPED_ARRAY..=class::LAST_TYPED_ARRAY => Subtype::TypedArray,
            class::ARRAY_BUFFER | class::SHARED_ARRAY_BUFFER => Subtype::ArrayBuffer,
            class::DATA_VIEW => Subtype::DataView,
            _ if self.js.is_function() => return Kind::Function,
            _ if self.js.is_object() => return Kind::Object(None),
            _ => {
                return match self.js.type_of() {
                    Type::Null => Kind::Null,
                    Type::Bool => Kind::Boolean(self.js.as_bool() == Some(true)),
                    Type::Int | Type::Float => Kind::Number(self.js.as_number().unwrap_or(f64::NAN)),
                    Type::String => Kind::String,
                    Type::BigInt => Kind::BigInt,
                    Type::Symbol => Kind::Symbol,
                    _ => Kind::Undefined,
                };
            }
        };
        Kind::Object(Some(subtype))
    }

    pub fn is(&self, subtype: Subtype) -> bool {
        self.kind() == Kind::Object(Some(subtype))
    }

    /// What `typeof` says.
    pub fn type_of(&self) -> &'static str {
        match self.kind() {
            Kind::Undefined => "undefined",
            Kind::Boolean(_) => "boolean",
            Kind::Number(_) => "number",
            Kind::String => "string",
            Kind::BigInt => "bigint",
            Kind::Symbol => "symbol",
            Kind::Function => "function",
            Kind::Null | Kind::Object(_) => "object",
        }
    }

    pub fn is_object(&self) -> bool {
        self.js.is_object()
    }

    pub fn is_callable(&self) -> bool {
        self.js.is_function()
    }

    pub fn is_truthy(&self) -> bool {
        self.js.get().is_ok_and(|Coerced(truth)| truth)
    }

    /// Identity, which for strings is not the same as equal text.
    pub fn is_same(&self, other: &Self) -> bool {
        self.js == other.js
    }

    /// Tells an object from every other live one.
    pub fn address(&self) -> Option<usize> {
        self.realm.raw.address(&self.js)
    }

    /// `None` for an invalid date.
    pub fn iso_date(&self) -> Option<String> {
        self.ask("Date.prototype.toISOString").map(|text| text.description())
    }

    /// `String(value)`, which may run a script's code.
    pub fn to_text(&self) -> Result<String, Thrown> {
        let Coerced(text) = self.js.get::<Coerced<rquickjs::String>>().map_err(|error| self.realm.catch(error))?;
        Ok(self.realm.raw.text(text.as_value()))
    }

    /// `Number(value)`, which may run a script's code.
    pub fn to_number(&self) -> Result<f64, Thrown> {
        self.js.get().map(|Coerced(number)| number).map_err(|error| self.realm.catch(error))
    }

    pub fn call(&self, this: &Self, arguments: &[Self]) -> Completion {
        let call = || {
            let mut list = Args::new(self.js.ctx().clone(), arguments.len());
            list.this(this.js.clone())?;
            list.push_args(arguments.iter().map(|argument| argument.js.clone()))?;
            self.js.get::<Function>()?.call_arg(list)
        };
        self.realm.complete(call())
    }

    /// Reads a property as a script would, getters and all.
    pub fn get(&self, name: &str) -> Completion {
        let get = || self.js.get::<rquickjs::Object>()?.get(self.realm.raw.string(name)?);
        self.realm.complete(get())
    }

    /// Assigns a property as a script would, setters and all.
    pub fn set(&self, name: &str, value: &Self) -> Result<(), Thrown> {
        let set = || self.js.get::<rquickjs::Object>()?.set(self.realm.raw.string(name)?, value.js.clone());
        set().map_err(|error| self.realm.catch(error))
    }

    /// Makes an enumerable data property, whatever setters the prototype has.
    pub fn define(&self, name: &str, value: &Self) -> Result<(), Thrown> {
        let raw = &self.realm.raw;
        raw.string(name)
            .and_then(|key| raw.define(&self.js, &key, &value.js, true))
            .map_err(|error| self.realm.catch(error))
    }

    /// A promise for this value, whose rejection is not reported as unhandled.
    pub fn to_handled_promise(&self) -> Completion {
        self.realm.complete(self.realm.raw.handled_promise(&self.js))
    }

    /// How a promise has settled; `None` while it is pending.
    pub fn settlement(&self) -> Option<Result<Self, Self>> {
        let wrap = |js| self.realm.wrap(js);
        Some(self.realm.raw.settlement(&self.js)?.map(wrap).map_err(wrap))
    }

    /// Calls a built-in on this value.
    pub(super) fn ask(&self, intrinsic: &str) -> Option<Self> {
        self.realm.complete(self.realm.intrinsic(intrinsic).call((This(self.js.clone()),))).ok()
    }
}

impl Realm {
    pub fn new(raw: Raw) -> rquickjs::Result<Self> {
        let find = |path: &'static str| {
            let mut found = raw.ctx.globals().into_value();
            for name in path.split('.') {
                let (key, mut holder) = (raw.string(name)?, found.get::<rquickjs::Object>()?);
                found = loop {
                    match raw.own_property(&holder, &key)? {
                        Some(property) => break property.accessors.map_or(property.value, |(getter, _)| getter),
                        None => holder = holder.get_prototype().ok_or(rquickjs::Error::Unknown)?,
                    }
                };
            }
            Ok((path, found.get()?))
        };
        Ok(Self { intrinsics: INTRINSICS.split_whitespace().map(find).collect::<rquickjs::Result<_>>()?, raw })
    }

    pub fn intrinsic(&self, path: &str) -> &Function<'static> {
        &self.intrinsics[path]
    }

    pub fn wrap(self: &Rc<Self>, js: Js) -> Value {
        Value { js, realm: self.clone() }
    }

    pub fn complete(self: &Rc<Self>, result: rquickjs::Result<Js>) -> Completion {
        result.map(|js| self.wrap(js)).map_err(|error| self.catch(error))
    }

    /// Takes the pending exception, if that is what the error stands for.
    pub fn catch(self: &Rc<Self>, error: rquickjs::Error) -> Thrown {
        if !error.is_exception() {
            return self.error("TypeError", &error.to_string());
        }
        let exception = self.raw.ctx.catch();
        if exception.is_uncatchable_error() { Thrown::Terminated } else { Thrown::Value(self.wrap(exception)) }
    }

    /// Hands a completion back to the engine.
    pub fn release(&self, completion: Completion) -> rquickjs::Result<Js> {
        match completion {
            Ok(value) => Ok(value.js),
            Err(thrown) => Err(self.throw(thrown)),
        }
    }

    pub fn throw(&self, thrown: Thrown) -> rquickjs::Error {
        match thrown {
            Thrown::Value(value) => self.raw.ctx.throw(value.js),
            Thrown::Terminated => self.raw.throw_uncatchable(),
        }
    }

    pub fn error(self: &Rc<Self>, class: &str, message: &str) -> Thrown {
        // If even this fails, the stack or the heap is full, and that error serves as well.
        Thrown::Value(self.wrap(self.intrinsic(class).call((message,)).unwrap_or_else(|_| self.raw.ctx.catch())))
    }
}
