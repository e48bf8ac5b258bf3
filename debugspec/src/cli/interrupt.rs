//! Ending well on Ctrl-C, or on a request to terminate.

use std::sync::{Mutex, PoisonError};

use debugspec_harness::platform;
use debugspec_harness::run::schedule;

type Action = Box<dyn FnOnce() + Send>;

static BEFORE_EXIT: Mutex<Option<Action>> = Mutex::new(None);

/// Dropping it calls the action off.
pub struct LastWords;

/// Makes sure that the servers are gone by the time the shell has its prompt back.
pub fn clean_up_on_interrupt() {
    std::thread::spawn(|| {
        let status = schedule::runtime().block_on(platform::interrupted());
        // The lock is kept, so that a run which ends meanwhile does not write its files too.
        let mut action = BEFORE_EXIT.lock().unwrap_or_else(PoisonError::into_inner);
        action.take().into_iter().for_each(|action| action());
        platform::exit_now(status)
    });
}

pub fn before_exit(action: impl FnOnce() + Send + 'static) -> LastWords {
    *BEFORE_EXIT.lock().unwrap_or_else(PoisonError::into_inner) = Some(Box::new(action));
    LastWords
}

impl Drop for LastWords {
    fn drop(&mut self) {
        BEFORE_EXIT.lock().unwrap_or_else(PoisonError::into_inner).take();
    }
}
