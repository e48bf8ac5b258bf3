//! All that this crate has to know of a protocol.

use std::sync::Arc;

use debugspec_handshakes::needs::Needs;
use debugspec_handshakes::{Bundled, Content, Entry, Message, Names, Recording};
use debugspec_harness::Result;
use debugspec_harness::case::Case;
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::Outcome;
use debugspec_harness::schema::Model;
use futures_util::future::LocalBoxFuture;

use crate::cases::recorded::Recorded;
use crate::explore::explorer::Explorer;
use crate::measured::{Measured, Progress};
use crate::playback::Playback;
use crate::repro::finding::Finding;
use crate::repro::repairs::Repairs;
use crate::shrink::edit::{Edit, Keys};
use crate::shrink::outline::Study;

pub trait Replayer: Sync {
    /// The methods and events of a bundled recording. nextest asks for them again for each test that it runs.
    fn bundled_names(&self, bundled: &Bundled) -> Result<Names>;

    /// Rewrites what the protocol has two ways of saying into the one that the rest of this crate reads.
    fn normalise(&self, _entries: &mut Vec<Entry>) {}

    /// Whether a name in a recording, which is untrusted, is one to replay and to name a case after.
    fn admits(&self, name: &str) -> bool;

    /// The verdict of a required client can fail.
    fn cases(&self, recordings: &[Arc<Recorded>], required_clients: &[String]) -> Vec<Case>;

    fn measure<'a>(&self, cx: &'a Cx, progress: Progress<'a>) -> LocalBoxFuture<'a, Outcome<Measured>>;

    fn explorer(&self) -> &'static dyn Explorer;

    /// Turns a log into the conversation that a correct server would have had.
    fn repair(&self, recording: &mut Recording, needs: Option<&Needs>, keep_pages: bool) -> Repairs;

    /// Replays a conversation once.
    fn findings<'a>(&self, cx: &'a Cx, playback: Playback<'a>) -> LocalBoxFuture<'a, Outcome<Vec<Finding>>>;

    /// The conversation with the results that a reference server gives, marked as required where they can be.
    fn with_results_of<'a>(
        &self,
        _reference: &'a Cx,
        playback: Playback<'a>,
    ) -> LocalBoxFuture<'a, Outcome<Vec<Entry>>> {
        Box::pin(async move { Ok(playback.recording.entries.clone()) })
    }

    /// If a finding may come of lacking the reporter's page or program: the conversation as it would be with neither.
    fn self_contained(&self, _recording: &Recording, _repairs: &Repairs, _finding: &Finding) -> Option<Vec<Entry>> {
        None
    }

    /// The reply that a command should have got: a success, or else any.
    fn expected_reply(&self, command: &Message, has_to_succeed: bool) -> Content;

    fn keys(&self) -> Keys;

    /// The same conversation with a shorter opening, if there is one.
    fn shorter_opening(&self, _entries: &[Entry]) -> Option<Vec<Entry>> {
        None
    }

    fn study(&self, cx: &Cx, playback: Playback, finding: &Finding) -> Study;

    /// The ways to make a command simpler that are worth trying first. The method of the one at fault stays.
    fn edits(&self, model: &Model, command: &Message, is_at_fault: bool) -> Vec<Edit>;

    /// The ways for a command that is still long after those.
    fn further_edits(&self, _command: &Message) -> Vec<Edit> {
        Vec::new()
    }
}
