//! Predicts, before anything has unwound, where an exception or a rejection will end up.
//!
//! Up the stack it goes by each frame's syntax. From a promise that has reactions, it goes by those.

use std::collections::HashSet;

use super::flows::Fate;
use super::raw::{self, Heir, Js};
use super::script::{Location, Unit};
use super::{Engine, Value};

/// A longer chain of promises is taken to be handled.
const MAX_PROMISES: usize = 10_000;

#[derive(Default)]
pub struct Prediction {
    pub is_uncaught: bool,
    /// Whether it is a rejection, or becomes one before it is caught.
    pub is_rejection: bool,
    /// The code that it passes through, up to what catches it.
    pub reached: Vec<Location>,
}

impl Engine {
    /// For what the innermost frame is throwing.
    pub fn predict_throw(&self) -> Prediction {
        let mut prediction = Prediction::default();
        prediction.is_uncaught = self.raw().with_stack(|stack| self.unwind(stack, false, &mut prediction));
        prediction
    }

    /// For a promise that is about to be rejected. `None` if no script is doing that, as when one is only passed on.
    pub fn predict_rejection(&self, promise: &Value) -> Option<Prediction> {
        let reached = Vec::from_iter(self.trace(1).pop().map(|frame| frame.location));
        let mut prediction = Prediction { is_uncaught: false, is_rejection: true, reached };
        prediction.reached.first()?;
        if !self.raw().heirs(&promise.js).is_empty() {
            prediction.is_uncaught = self.follow(promise.js.clone(), &mut prediction);
            return Some(prediction);
        }
        prediction.is_uncaught = self.raw().with_stack(|stack| {
            let stack: Vec<_> = stack.collect();
            // Unless a built-in is making it, it is taken to be the promise whose executor is running.
            let maker = stack.iter().position(|frame| self.is_making_promise(frame));
            let start = maker.filter(|_| stack[0].place().is_some()).unwrap_or(0);
            self.unwind(stack.into_iter().skip(start), true, &mut prediction)
        });
        Some(prediction)
    }

    /// Says whether it goes uncaught. With `is_returned`, the first frame gets it as a rejected promise from a call.
    fn unwind<'a>(
        &self,
        stack: impl Iterator<Item = raw::Frame<'a>>,
        mut is_returned: bool,
        prediction: &mut Prediction,
    ) -> bool {
        for frame in stack {
            let Some((place, unit)) = frame.place().and_then(|place| Some((place, self.unit(place.code)?))) else {
                is_returned |= self.is_making_promise(&frame);
                prediction.is_rejection |= is_returned;
                continue;
            };
            let location = unit.location(place.pc);
            let fate =
                if is_returned { unit.script.fate_of_call(location.offset) } else { Fate::Awaited(location.offset) };
            prediction.reached.push(location);
            match fate {
                Fate::Dropped | Fate::Stored(_) => return true,
                Fate::Handled => return false,
                Fate::Awaited(offset) if unit.is_in_try(offset) => return false,
                Fate::Awaited(_) => is_returned = false,
                Fate::Returned => {}
            }
            // The reactions to a module's own promise are the engine's, and only pass the error on.
            if let Some(promise) = frame.promise().filter(|_| unit.parent.is_some()) {
                (is_returned, prediction.is_rejection) = (true, true);
                if !self.raw().heirs(&promise).is_empty() {
                    return self.follow(promise, prediction);
                }
            }
        }
        let Some(promise) = self.raw().job_promise() else { return true };
        prediction.is_rejection = true;
        self.follow(promise, prediction)
    }

    /// Says whether rejecting a promise leaves any promise rejected without a handler.
    fn follow(&self, promise: Js, prediction: &mut Prediction) -> bool {
        let (mut waiting, mut seen, mut is_uncaught) = (vec![promise], HashSet::new(), false);
        while let Some(promise) = waiting.pop().filter(|_| seen.len() < MAX_PROMISES && !is_uncaught) {
            if !seen.insert(self.raw().address(&promise)) {
                continue;
            }
            let heirs = self.raw().heirs(&promise);
            is_uncaught |= heirs.is_empty();
            for heir in heirs {
                match heir {
                    Heir::Promise(next) => waiting.push(next),
                    Heir::Handler(handler) => {
                        let unit = self.raw().code_of(&handler).and_then(|code| self.unit(code));
                        prediction.reached.extend(unit.as_deref().map(Unit::head));
                    }
                    Heir::Awaiter(place, next) => {
                        let Some(unit) = self.unit(place.code) else { continue };
                        let location = unit.location(place.pc);
                        if !unit.is_in_try(location.offset) {
                            is_uncaught |= unit.parent.is_none();
                            waiting.extend(next);
                        }
                        prediction.reached.push(location);
                    }
                }
            }
        }
        is_uncaught
    }

    fn is_making_promise(&self, frame: &raw::Frame) -> bool {
        ["Promise", "Promise.try"].iter().any(|maker| frame.function() == *self.realm.intrinsic(maker).as_value())
    }
}
