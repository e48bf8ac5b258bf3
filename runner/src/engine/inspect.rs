//! Looks at values without running any of a script's code: no getter, no proxy trap, no `toString`.

use std::cell::RefCell;
use std::rc::Rc;

use rquickjs::atom::PredefinedAtom;
use rquickjs::function::This;
use rquickjs::{Atom, Function, Type};

use super::raw::{Js, class};
use super::value::{Kind, Subtype, Value};

pub struct Property {
    pub name: String,
    pub symbol: Option<Value>,
    pub stored: Stored,
    pub enumerable: bool,
    pub configurable: bool,
}

pub enum Stored {
    Data {
        value: Value,
        writable: bool,
    },
    Accessor {
        getter: Value,
        setter: Value,
    },
    /// A binding whose declaration has not run.
    Uninitialized,
}

impl Property {
    pub fn value(&self) -> Option<&Value> {
        if let Stored::Data { value, .. } = &self.stored { Some(value) } else { None }
    }

    pub fn is_index(&self) -> bool {
        self.symbol.is_none() && self.name.parse::<u32>().is_ok_and(|index| index.to_string() == self.name)
    }
}

impl Value {
    /// The text of a primitive, the source of a function, or a few words for an object, as V8 would put it.
    pub fn description(&self) -> String {
        let text_of = |intrinsic| self.ask(intrinsic).map(|text| text.description()).unwrap_or_default();
        match self.kind() {
            Kind::Number(zero) if zero == 0.0 && zero.is_sign_negative() => "-0".into(),
            Kind::BigInt => self.to_text().unwrap_or_default() + "n",
            Kind::Symbol => text_of("Symbol.prototype.toString"),
            Kind::Function if self.realm.raw.code_of(&self.js).is_some() => text_of("Function.prototype.toString"),
            Kind::Function => format!("function {}() {{ [native code] }}", self.inherited_text("name")),
            Kind::Object(Some(Subtype::Date)) => text_of("Date.prototype.toString"),
            Kind::Object(Some(Subtype::RegExp)) => format!("/{}/{}", text_of("RegExp.prototype.source"), self.flags()),
            Kind::Object(Some(Subtype::Error)) => format!("{}\n{}", self.headline(), self.stack()).trim_end().into(),
            Kind::Object(Some(Subtype::Proxy)) => {
                format!("Proxy({})", self.proxy_parts().map_or("Object".into(), |(target, _)| target.class_name()))
            }
            Kind::Object(_) => self.class_name() + &self.size().map(|size| format!("({size})")).unwrap_or_default(),
            _ => self.to_text().unwrap_or_default(),
        }
    }

    /// The name of its constructor.
    pub fn class_name(&self) -> String {
        match self.realm.raw.class(&self.js) {
            class::ARGUMENTS | class::MAPPED_ARGUMENTS => return "Arguments".into(),
            class::MAP_ITERATOR => return "MapIterator".into(),
            class::SET_ITERATOR => return "SetIterator".into(),
            _ if self.js == self.js.ctx().globals().into_value() => return "global".into(),
            _ => {}
        }
        let tag = Atom::from_predefined(self.js.ctx().clone(), PredefinedAtom::SymbolToStringTag).to_value().ok();
        let names = self.ancestry().enumerate().flat_map(|(depth, object)| {
            let constructor = object.own_value("constructor").filter(|_| depth > 0);
            [
                tag.as_ref().and_then(|tag| object.own(tag, String::new())).and_then(|tag| tag.value().cloned()),
                constructor.and_then(|it| it.own_value("name")),
            ]
        });
        let mut names = names.flatten().map(|name| self.realm.raw.text(&name.js));
        names.find(|name| !name.is_empty()).unwrap_or_else(|| "Object".into())
    }

    /// An error's name and message.
    pub fn headline(&self) -> String {
        let (name, message) = (self.inherited_text("name"), self.inherited_text("message"));
        let name = if name == "Error" || name.is_empty() { self.class_name() } else { name };
        if message.is_empty() { name } else { format!("{name}: {message}") }
    }

    /// The `at` lines of an error's stack.
    pub fn stack(&self) -> String {
        let stack = self.own_value("stack").or_else(|| self.ask("Error.prototype.stack"));
        let stack = stack.map(|stack| self.realm.raw.text(&stack.js)).unwrap_or_default();
        stack.strip_prefix(&self.headline()).unwrap_or(&stack).trim_start_matches('\n').into()
    }

    /// How many items or bytes an array, a collection or a buffer has.
    pub fn size(&self) -> Option<u64> {
        let size = match self.realm.raw.class(&self.js) {
            class::ARRAY | class::ARGUMENTS | class::MAPPED_ARGUMENTS => self.own_value("length"),
            class::FIRST_TYPED_ARRAY..=class::LAST_TYPED_ARRAY => self.ask("Uint8Array.prototype.length"),
            class::ARRAY_BUFFER => self.ask("ArrayBuffer.prototype.byteLength"),
            class::SHARED_ARRAY_BUFFER => self.ask("SharedArrayBuffer.prototype.byteLength"),
            class::DATA_VIEW => self.ask("DataView.prototype.byteLength"),
            class::MAP => self.ask("Map.prototype.size"),
            class::SET => self.ask("Set.prototype.size"),
            _ => None,
        };
        size?.js.as_number().map(|size| size as u64)
    }

    /// The object and its prototypes, up to the first proxy.
    pub fn ancestry(&self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self.clone()), Self::prototype).take_while(Self::is_plain_to_look_at)
    }

    pub fn own_properties(&self) -> impl Iterator<Item = Property> {
        self.keys(false).into_iter().filter_map(|(key, name)| self.own(&key, name))
    }

    /// Its `#private` fields.
    pub fn private_properties(&self) -> impl Iterator<Item = Property> {
        let fields = self.keys(true).into_iter().filter(|(_, name)| name.starts_with('#'));
        fields.filter_map(|(key, name)| Some(Property { name, symbol: None, ..self.own(&key, String::new())? }))
    }

    pub fn own_property(&self, name: &str) -> Option<Property> {
        self.own(&self.realm.raw.string(name).ok()?, name.into())
    }

    /// What an object holds besides properties, under the names that V8 gives it.
    pub fn internals(&self) -> Vec<(&'static str, Self)> {
        let text = |text| self.realm.complete(self.realm.raw.string(text)).ok();
        let unboxed = |value_of| vec![("[[PrimitiveValue]]", self.ask(value_of))];
        let internals = match self.realm.raw.class(&self.js) {
            class::NUMBER => unboxed("Number.prototype.valueOf"),
            class::STRING => unboxed("String.prototype.valueOf"),
            class::BOOLEAN => unboxed("Boolean.prototype.valueOf"),
            class::SYMBOL => unboxed("Symbol.prototype.valueOf"),
            class::BIG_INT => unboxed("BigInt.prototype.valueOf"),
            class::PROMISE => {
                let (state, result) = match self.settlement() {
                    Some(Ok(value)) => ("fulfilled", value),
                    Some(Err(reason)) => ("rejected", reason),
                    None => ("pending", self.realm.wrap(Js::new_undefined(self.js.ctx().clone()))),
                };
                vec![("[[PromiseState]]", text(state)), ("[[PromiseResult]]", Some(result))]
            }
            class::PROXY => {
                let (target, handler) = self.proxy_parts().unzip();
                let is_revoked = self.realm.wrap(Js::new_bool(self.js.ctx().clone(), target.is_none()));
                vec![("[[Handler]]", handler), ("[[Target]]", target), ("[[IsRevoked]]", Some(is_revoked))]
            }
            _ => Vec::new(),
        };
        internals.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }

    /// The first entries of a map or a set. Only a map's have keys.
    pub fn entries(&self, limit: usize) -> Option<Vec<(Option<Self>, Self)>> {
        let is_map = self.is(Subtype::Map);
        let for_each =
            if is_map { "Map.prototype.forEach" } else { self.is(Subtype::Set).then_some("Set.prototype.forEach")? };
        let entries = Rc::new(RefCell::new(Vec::new()));
        let found = entries.clone();
        let collect = Function::new(self.js.ctx().clone(), move |value: Js, key: Js| {
            if found.borrow().len() == limit {
                return Err(value.ctx().throw(key));
            }
            found.borrow_mut().push((key, value));
            Ok(())
        });
        // Throwing is the only way to end `forEach` early.
        _ = self.realm.complete(self.realm.intrinsic(for_each).call((This(self.js.clone()), collect.ok()?)));
        let wrap = |(key, value)| (is_map.then(|| self.realm.wrap(key)), self.realm.wrap(value));
        Some(entries.take().into_iter().map(wrap).collect())
    }

    pub fn prototype(&self) -> Option<Self> {
        let prototype = self.js.as_object().filter(|_| self.is_plain_to_look_at())?.get_prototype()?;
        Some(self.realm.wrap(prototype.into_value()))
    }

    /// The target and handler of a proxy that has not been revoked.
    pub fn proxy_parts(&self) -> Option<(Self, Self)> {
        let parts = self.is(Subtype::Proxy).then(|| self.realm.raw.proxy_parts(&self.js))?;
        let (target, handler) = parts.map_err(|error| self.realm.catch(error)).ok()?;
        Some((self.realm.wrap(target), self.realm.wrap(handler)))
    }

    fn is_plain_to_look_at(&self) -> bool {
        self.js.is_object() && !self.js.is_proxy()
    }

    fn keys(&self, private: bool) -> Vec<(Js, String)> {
        let keys = self.is_plain_to_look_at().then(|| self.realm.raw.own_keys(&self.js, private));
        keys.and_then(|keys| keys.map_err(|error| self.realm.catch(error)).ok()).unwrap_or_default()
    }

    fn own(&self, key: &Js, name: String) -> Option<Property> {
        let found = self.is_plain_to_look_at().then(|| self.realm.raw.own_property(&self.js, key))?;
        let found = found.map_err(|error| self.realm.catch(error)).ok()??;
        let wrap = |js| self.realm.wrap(js);
        let stored = match found.accessors {
            Some((getter, setter)) => Stored::Accessor { getter: wrap(getter), setter: wrap(setter) },
            None if found.value.type_of() == Type::Uninitialized => Stored::Uninitialized,
            None => Stored::Data { value: wrap(found.value), writable: found.writable },
        };
        let symbol = key.is_symbol().then(|| wrap(key.clone()));
        let name = if symbol.is_some() { format!("Symbol({name})") } else { name };
        Some(Property { name, symbol, stored, enumerable: found.enumerable, configurable: found.configurable })
    }

    fn own_value(&self, name: &str) -> Option<Self> {
        self.own_property(name)?.value().cloned()
    }

    fn inherited_text(&self, name: &str) -> String {
        let text = self.ancestry().find_map(|object| object.own_value(name));
        text.map(|text| self.realm.raw.text(&text.js)).unwrap_or_default()
    }

    fn flags(&self) -> String {
        let names = ["hasIndices", "global", "ignoreCase", "multiline", "dotAll", "unicode", "unicodeSets", "sticky"];
        let is_set = |name| self.ask(&format!("RegExp.prototype.{name}")).is_some_and(|flag| flag.is_truthy());
        names.into_iter().zip("dgimsuvy".chars()).filter_map(|(name, flag)| is_set(name).then_some(flag)).collect()
    }
}
