//! The call stack in terms of scripts. Native frames are left out.

use std::rc::Rc;

use super::outline::{Site, SiteId};
use super::raw::{self, Heir, Place};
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
        let hooks = self.hooks.clone();
        self.raw().watch_then(watch, move |promise| {
            hooks.upgrade().into_iter().for_each(|it| it.chained(Identity(0, promise)))
        });
    }

    /// The promise that the running callback of a `then` settles.
    pub fn job_identity(&self) -> Option<Identity> {
        Some(Identity(0, self.raw().address(&self.raw().job_promise()?)?))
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

    pub fn is_async(&self) -> bool {
        self.raw.is_async()
    }

    pub fn to_trace(&self) -> TraceFrame {
        TraceFrame { function: self.function_name(), location: self.location() }
    }

    /// The suspended function that awaits this one's result.
    pub fn awaiter(&self) -> Option<Identity> {
        /// Promises can wait for each other in a ring.
        const MAX_HOPS: usize = 1000;
        let mut promise = self.raw.promise().filter(|_| self.is_async())?;
        for _ in 0..MAX_HOPS {
            match self.engine.raw().heirs(&promise).into_iter().next()? {
                Heir::Promise(next) => promise = next,
                Heir::Awaiter(place, _) => return Some(Identity::of(place)),
                Heir::Handler(_) => break,
            }
        }
        None
    }

    /// Arms or disarms again the sites that share an instruction with `site`.
    pub fn rearm(&self, site: SiteId, is_wanted: impl Fn(SiteId, &Site) -> bool) {
        self.unit.arm(|slot| slot.sites.contains(&site), |id| is_wanted(id, self.unit.script.outline.site(id)));
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Identity(usize, usize);

impl Identity {
    fn of(place: Place) -> Self {
        Self(place.code, place.frame)
    }
}
