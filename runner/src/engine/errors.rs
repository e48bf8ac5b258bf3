//! Errors that the engine raises itself: seeing them thrown, and reading their stacks.
//!
//! The engine has no hook for throws, but it calls `Error.prepareStackTrace` before it unwinds. While that is taken
//! over, the stack text has to be made here, in the engine's own format.

use std::rc::Rc;

use rquickjs::function::This;
use rquickjs::{Function, Object};

use super::raw::Js;
use super::stack::TraceFrame;
use super::{Engine, Script, Value};

const CALLBACK: &str = "prepareStackTrace";
/// The error may be that the stack is full, and making its text takes a few more calls.
const SPARE_STACK: usize = 128 << 10;

impl Value {
    /// The frames in an error's stack that belong to these scripts.
    pub fn trace_in(&self, scripts: &[Rc<Script>]) -> Vec<TraceFrame> {
        let parse = |line: &str| {
            let line = line.trim_start().strip_prefix("at ")?;
            let (function, place) = line.strip_suffix(')').and_then(|line| line.split_once(" (")).unwrap_or(("", line));
            let (place, column) = place.rsplit_once(':')?;
            let (filename, line) = place.rsplit_once(':')?;
            let mut named = scripts.iter().filter(|script| script.filename == filename);
            // All evaluated code has the same name.
            let script = named.next_back().filter(|script| !script.is_evaluated || named.next().is_none())?;
            let location = script.location(script.source.offset_of_bytes(line.parse().ok()?, column.parse().ok()?));
            Some(TraceFrame {
                function: if matches!(function, "<anonymous>" | "<eval>") { "" } else { function }.into(),
                location,
            })
        };
        self.stack().lines().filter_map(parse).collect()
    }
}

impl Engine {
    /// Turns [`Hooks::raised`](super::Hooks::raised) and [`Hooks::rejecting`](super::Hooks::rejecting) on or off.
    pub fn watch_throws(&self, watch: bool) {
        self.raw().watch_rejections(watch);
        if watch != self.throw_watcher.borrow().is_some() {
            // A script that has frozen `Error` only loses the stops at the engine's own errors.
            _ = self.swap_watcher().map_err(|error| self.realm.catch(error));
        }
    }

    fn swap_watcher(&self) -> rquickjs::Result<()> {
        let errors = self.realm.intrinsic("Error");
        let current: Js = errors.get(CALLBACK)?;
        if let Some((watcher, previous)) = self.throw_watcher.take() {
            return if current == watcher { errors.set(CALLBACK, previous) } else { Ok(()) };
        }
        let this = self.this.clone();
        let watcher = Function::new(self.ctx(), move |error: Js, call_sites: Js| {
            let engine = this.upgrade().ok_or(rquickjs::Error::Unknown)?;
            engine.raw().with_more_stack(SPARE_STACK, || engine.prepare_stack(error, call_sites))
        })?;
        errors.set(CALLBACK, watcher.clone())?;
        self.throw_watcher.replace(Some((watcher.into_value(), current)));
        Ok(())
    }

    fn prepare_stack(&self, error: Js, call_sites: Js) -> rquickjs::Result<Js> {
        let own_callback =
            self.throw_watcher.borrow().as_ref().and_then(|(_, previous)| previous.as_function().cloned());
        let call_sites: Vec<Object> = call_sites.get()?;
        let stack = match own_callback {
            Some(callback) => {
                callback.call((This(self.realm.intrinsic("Error").clone()), error.clone(), call_sites.clone()))?
            }
            None => self.raw().string(&call_sites.iter().map(stack_line).collect::<rquickjs::Result<String>>()?)?,
        };
        // The callback also runs when an error is only made. The engine then leaves the maker out of the call sites.
        // A syntax error has a site for its place in the text before those of the stack.
        let innermost =
            call_sites.iter().take(2).map(|site| ask(site, "getFunction")).collect::<rquickjs::Result<Vec<Js>>>()?;
        let is_throw = self.raw().with_stack(|mut frames| {
            frames.next().is_some_and(|frame| frame.place().is_some() || innermost.contains(&frame.function()))
        });
        if is_throw && !self.is_trying.get() && self.raw().fill_in_stack(&error, &stack) {
            self.raw().leave_stack_trace_builder();
            self.hooks.upgrade().into_iter().for_each(|hooks| hooks.raised(self.realm.wrap(error.clone())));
        }
        Ok(stack)
    }
}

fn stack_line(site: &Object<'static>) -> rquickjs::Result<String> {
    let name = ask::<Option<String>>(site, "getFunctionName")?.unwrap_or_else(|| "<anonymous>".into());
    if ask(site, "isNative")? {
        return Ok(format!("    at {name} (native)\n"));
    }
    let (file, line, column): (String, i32, i32) =
        (ask(site, "getFileName")?, ask(site, "getLineNumber")?, ask(site, "getColumnNumber")?);
    let is_syntax_error = ask::<Js>(site, "getFunction")?.is_null();
    Ok(if is_syntax_error {
        format!("    at {file}:{line}:{column}\n")
    } else {
        format!("    at {name} ({file}:{line}:{column})\n")
    })
}

fn ask<T: rquickjs::FromJs<'static>>(site: &Object<'static>, method: &str) -> rquickjs::Result<T> {
    site.get::<_, Function>(method)?.call((This(site.clone()),))
}
