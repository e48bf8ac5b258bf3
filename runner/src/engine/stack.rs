//! The call stack in terms of scripts. Native frames, and code from `eval`, are left out.

use std::rc::Rc;

use super::outline::{Site, SiteId};
use super::raw::{self, Js, Place};
use super::script::{Location, Unit};
use super::{Engine, Value};

#[derive(Clone)]
pub struct Frame<'stack> {
    pub(super) engine: &'stack Engine,
    pub(super) raw: raw::Frame<'stack>,
    pub(super) unit: Rc<Unit>,
    pub(super) place: Place,
}

/// What is kept of a frame after it is gone.
#[derive(Clone)]
pub struct TraceFrame {
    pub function: String,
    pub location: Location,
}

impl Engine {
    /// Lends out up to `limit` frames, innermost first.
    pub fn with_frames<R>(&self, limit: usize, look: impl FnOnce(&[Frame]) -> R) -> R {
        self.raw().with_stack(|stack| {
            let frames = stack.filter_map(|raw| {
                let place = raw.place()?;
                Some(Frame { engine: self, raw, unit: self.unit(place.code)?, place })
            });
            look(&frames.take(limit).collect::<Vec<_>>())
        })
    }

    pub fn trace(&self, limit: usize) -> Vec<TraceFrame> {
        self.with_frames(limit, |frames| frames.iter().map(Frame::to_trace).collect())
    }

    /// Turns [`Hooks::chained`](super::Hooks::chained) on or off.
    pub fn watch_then(&self, watch: bool) {
        let this = self.this.clone();
        self.raw().watch_then(watch, move || {
            let Some((engine, hooks)) =
                this.upgrade().and_then(|engine| Some((engine.clone(), engine.hooks.upgrade()?)))
            else {
                return;
            };
            hooks.chained(engine.raw().with_stack(|stack| {
                let arguments =
                    stack.take_while(|frame| frame.place().is_none()).flat_map(|frame| frame.native_arguments());
                arguments.filter_map(|argument| engine.closure_identity(&argument)).collect()
            }));
        });
    }

    fn closure_identity(&self, function: &Js) -> Option<Identity> {
        Some(Identity(self.raw().code_of(function)?, self.raw().address(function)?))
    }

    /// Where a function is defined, and its entry site, unless it is native.
    pub fn definition(&self, function: &Value) -> Option<(Location, Option<SiteId>)> {
        let unit = self.unit(self.raw().code_of(&function.js)?)?;
        Some((unit.head(), unit.function.and_then(|function| unit.script.outline.functions[function].entry)))
    }
}

impl Frame<'_> {
    pub fn function_name(&self) -> String {
        self.unit.name()
    }

    pub fn function_location(&self) -> Location {
        self.unit.head()
    }

    /// Its index in the script's outline.
    pub fn function(&self) -> Option<usize> {
        self.unit.function
    }

    pub fn location(&self) -> Location {
        self.unit.location(self.place.pc)
    }

    /// The last site that it has passed.
    pub fn site(&self) -> Option<&Site> {
        self.unit.landmark(self.place.pc).map(|landmark| self.unit.script.outline.site(landmark.mark.site))
    }

    /// Tells this activation from all others that exist, even after it has been suspended and resumed.
    pub fn identity(&self) -> Identity {
        Identity::of(self.place)
    }

    /// Tells the function object that is running from all others that exist.
    pub fn closure_identity(&self) -> Option<Identity> {
        self.engine.closure_identity(&self.raw.function())
    }

    pub fn is_async(&self) -> bool {
        self.raw.is_async()
    }

    pub fn to_trace(&self) -> TraceFrame {
        TraceFrame { function: self.function_name(), location: self.location() }
    }

    /// The suspended function that awaits this one's result.
    pub fn awaiter(&self) -> Option<Identity> {
        self.raw.awaiters().0.first().copied().map(Identity::of)
    }

    /// Whether the frame stands in a `try` block that has a `catch`.
    pub fn is_in_try(&self) -> bool {
        is_in_try(&self.unit, self.place.pc)
    }

    /// Whether the frame stands in an expression that `.catch()` is called on.
    pub fn is_in_guarded_promise(&self) -> bool {
        let offset = self.location().offset;
        self.unit.script.outline.guarded_promises.iter().any(|span| span.contains(offset))
    }

    /// Whether something already waits to catch a rejection of this async function.
    pub fn has_rejection_handler(&self) -> bool {
        let (awaiters, has_handler) = self.raw.awaiters();
        let units: Vec<_> =
            awaiters.iter().filter_map(|place| Some((self.engine.unit(place.code)?, place.pc))).collect();
        // The handler on a module's own promise is the engine's, and only passes the error on.
        let ends_in_module = units.last().map_or(&self.unit, |(unit, _)| unit).parent.is_none();
        has_handler && !ends_in_module || units.iter().any(|(unit, pc)| is_in_try(unit, *pc))
    }

    /// Arms or disarms again the sites that share an instruction with `site`.
    pub fn rearm(&self, site: SiteId, is_wanted: impl Fn(SiteId, &Site) -> bool) {
        let slot = self.unit.slots.iter().position(|(slot, _)| slot.sites.contains(&site));
        slot.into_iter().for_each(|slot| self.unit.arm(slot, &is_wanted));
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Identity(usize, usize);

impl Identity {
    fn of(place: Place) -> Self {
        Self(place.code, place.frame)
    }
}

fn is_in_try(unit: &Unit, pc: usize) -> bool {
    let offset = unit.location(pc).offset;
    unit.script
        .outline
        .try_blocks
        .iter()
        .any(|&(function, span)| Some(function) == unit.function && span.contains(offset))
}
