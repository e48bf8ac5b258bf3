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
    /// Whether the needs were measured in this very conversation, and not in another of its client.
    pub has_own_needs: bool,
    /// Whether the recorded run went well, on the pages that the replay has. Then its results are the norm.
    pub is_sound: bool,
    /// Whether the live results are wanted afterwards.
    pub keeps_results: bool,
    /// The cause of an earlier failure, which is likely to come again.
    pub failed_before: Option<&'a Cause>,
}

impl<'a> Playback<'a> {
    pub fn new(name: &'a str, recording: &'a Recording, needs: Option<&'a Needs>) -> Self {
        Self {
            name,
            recording,
            needs,
            has_own_needs: false,
            is_sound: false,
            keeps_results: false,
            failed_before: None,
        }
    }

    /// How long to wait for something that usually gets `timeout`.
    pub fn patience(&self, awaited: &Awaited, timeout: Duration) -> Duration {
        let was_missed = |cause: &Cause| cause.kind == awaited.kind && cause.subject == awaited.subject;
        if self.failed_before.is_some_and(was_missed) { timeout.min(HURRIED) } else { timeout }
    }
}
