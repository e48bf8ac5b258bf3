//! Who waits for a promise, read from its reactions and from the queue of jobs.

use std::{ptr, slice};

use rquickjs::qjs::{self, JSValue};

use super::frame::{Place, class_of, opaque, place};
use super::layout::{self, Link, class};
use super::{Js, Raw};

/// Where the rejection of a promise would go next.
pub enum Heir {
    /// This promise would be rejected in turn.
    Promise(Js),
    /// It would be thrown into a suspended function, which has this promise of its own.
    Awaiter(Place, Option<Js>),
    /// It would be given to this function, or be dropped on purpose.
    Handler(Js),
}

impl Raw {
    /// Empty if nothing waits for it.
    pub fn heirs(&self, promise: &Js) -> Vec<Heir> {
        // SAFETY: every pointer is followed only after its object's class is checked, and no script runs meanwhile.
        unsafe {
            let Some(data) = opaque::<layout::Promise>(promise.as_raw(), class::PROMISE) else { return Vec::new() };
            let reactions = items(&raw mut (*data).on_reject).map(|it| self.heir(&*it.cast::<layout::Reaction>()));
            // A promise that another is resolved with gets its reaction from a job.
            let adopters = self.jobs().filter_map(|arguments| match *arguments {
                [adopter, adopted, _] if self.share(adopted) == *promise => Some(Heir::Promise(self.share(adopter))),
                _ => None,
            });
            reactions.chain(adopters).collect()
        }
    }

    /// The promise that is rejected if the running job throws.
    pub fn job_promise(&self) -> Option<Js> {
        self.job_promise.borrow().clone()
    }

    pub(super) fn next_job_promise(&self) -> Option<Js> {
        // SAFETY: a waiting job holds its arguments.
        unsafe {
            let promise = match *self.jobs().next()? {
                [adopter, _, _] if class_of(adopter) == class::PROMISE => adopter,
                // A reaction or an `import()`.
                [_, reject, _, _, _] => rejected_by(reject)?,
                _ => return None,
            };
            Some(self.share(promise))
        }
    }

    /// The arguments of each waiting job.
    ///
    /// # Safety
    /// No job is added or run while they are in use.
    unsafe fn jobs(&self) -> impl Iterator<Item = &[JSValue]> {
        // SAFETY: each entry of the list is a job, which ends in its arguments.
        unsafe {
            items(&raw mut (*self.tail.as_ptr()).jobs).map(|link| {
                let job = link.cast::<layout::Job>();
                slice::from_raw_parts((&raw const (*job).arguments).cast(), (*job).argument_count as usize)
            })
        }
    }

    /// # Safety
    /// The reaction is alive.
    unsafe fn heir(&self, reaction: &layout::Reaction) -> Heir {
        /// The `magic` of the rejection handlers that `finally` and `Promise.any` make.
        const FINALLY: u16 = 1;
        const ANY: u16 = 2;
        let (handler, derived) = (reaction.handler, reaction.resolve_and_reject[1]);
        // SAFETY: as in `heirs`. The engine's own closures are told apart by their `magic` and their data.
        unsafe {
            let awaiter = |frame, promise: Option<JSValue>| {
                Some(Heir::Awaiter(place(frame)?, promise.map(|promise| self.share(promise))))
            };
            let passed_to = |reject| Some(Heir::Promise(self.share(rejected_by(reject)?)));
            let heir = if qjs::JS_IsUndefined(handler) {
                passed_to(derived)
            } else if let Some(function) = opaque::<layout::AsyncFunction>(handler, class::ASYNC_FUNCTION_REJECT) {
                let function = Some(&*function).filter(|function| function.is_active);
                function.and_then(|it| awaiter(&it.frame, rejected_by(it.resolve_and_reject[1])))
            } else if let Some(native) = opaque::<layout::NativeClosure>(handler, class::C_FUNCTION_DATA) {
                let data = slice::from_raw_parts((&raw const (*native).data).cast(), (*native).data_count.into());
                match ((*native).magic, data) {
                    (FINALLY, &[_, _]) => passed_to(derived),
                    (ANY, &[_, _, _, reject, waiting]) => passed_to(reject).filter(|_| self.is_last(waiting)),
                    (_, &[generator]) => opaque::<layout::AsyncGenerator>(generator, class::ASYNC_GENERATOR)
                        .filter(|&generator| (*generator).state == layout::GENERATOR_EXECUTING)
                        .and_then(|generator| awaiter(&(*generator).frame, requested_of(generator))),
                    _ => None,
                }
            } else {
                passed_to(handler)
            };
            heir.unwrap_or_else(|| Heir::Handler(self.share(handler)))
        }
    }

    /// # Safety
    /// `waiting` is the live array in which a combinator counts the promises that it waits for.
    unsafe fn is_last(&self, waiting: JSValue) -> bool {
        // SAFETY: as the caller promises.
        let waiting = unsafe { self.share(waiting) };
        waiting.as_array().is_some_and(|count| count.get::<i32>(0).is_ok_and(|count| count == 1))
    }
}

/// The promise that calling this function would reject.
///
/// # Safety
/// The value is alive, and the result is only borrowed from it.
pub(super) unsafe fn rejected_by(function: JSValue) -> Option<JSValue> {
    // SAFETY: the class is checked.
    unsafe {
        let settler = &*opaque::<layout::Settler>(function, class::PROMISE_REJECT_FUNCTION)?;
        (!(*settler.shared).is_used).then_some(settler.promise)
    }
}

/// The promise of the request that an async generator is working on.
///
/// # Safety
/// The generator is alive, and the result is only borrowed from it.
pub(super) unsafe fn requested_of(generator: *mut layout::AsyncGenerator) -> Option<JSValue> {
    // SAFETY: each entry of the list is a request.
    unsafe { items(&raw mut (*generator).requests).next().map(|link| (*link.cast::<layout::Request>()).promise) }
}

/// # Safety
/// `head` is that of a list which does not change while it is walked.
pub(super) unsafe fn items(head: *mut Link) -> impl Iterator<Item = *mut Link> {
    // SAFETY: as the caller promises.
    let next = move |&link: &*mut Link| Some(unsafe { (*link).next }).filter(|&next| !ptr::eq(next, head));
    std::iter::successors(next(&head), next)
}
