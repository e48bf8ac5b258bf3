//! A recording, and how it is to be played.

use std::time::Duration;

use debugspec_handshakes::Recording;
use debugspec_handshakes::needs::Needs;
use debugspec_harness::case::failure::{Awaited, Cause};

/// The deadline of a wait that has been in vain before.
const HURRIED: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub struct Playback<'a> {
    pub name: &'a str,
    pub recording: &'a Recording,
    pub needs: Option<&'a Needs>,
    /// The cause of an earlier failure, which is likely to come again.
    pub failed_before: Option<&'a Cause>,
}

impl<'a> Playback<'a> {
    pub fn new(name: &'a str, recording: &'a Recording, needs: Option<&'a Needs>) -> Self {
        Self { name, recording, needs, failed_before: None }
    }

    /// How long to wait for something that usually gets `timeout`.
    pub fn patience(&self, awaited: &Awaited, timeout: Duration) -> Duration {
        let was_missed = |cause: &Cause| cause.kind == awaited.kind && cause.subject == awaited.subject;
        if self.failed_before.is_some_and(was_missed) { timeout.min(HURRIED) } else { timeout }
    }
}
