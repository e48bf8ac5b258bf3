//! Replaying the Chrome DevTools Protocol.
//!
//! A recording is compiled into a plan, in which each id is a variable. The player steps through the plan with no
//! socket and no clock, and the driver connects it to a server. What the conversation never reached is probed.

mod boxes;
mod cases;
mod compile;
mod discovery;
mod driver;
mod events;
mod explore;
mod findings;
mod habits;
mod ids;
mod inbox;
mod lists;
mod measure;
mod nested;
mod path;
mod plan;
mod player;
mod probe;
mod reference;
mod repair;
mod replayed;
mod safety;
mod shrink;
mod stand_in;
mod survey;
mod values;
mod verdict;

use std::sync::Arc;

use debugspec_handshakes::needs::Needs;
use debugspec_handshakes::{Bundled, Content, Entry, Message, Names, Recording};
use debugspec_harness::Result;
use debugspec_harness::case::Case;
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::Outcome;
use debugspec_harness::protocols::cdp::methods;
use debugspec_harness::schema::Model;
use futures_util::future::LocalBoxFuture;

use crate::cases::recorded::Recorded;
use crate::explore::explorer::Explorer;
use crate::measured::{Measured, Progress};
use crate::playback::Playback;
use crate::replayer::Replayer;
use crate::repro::finding::Finding;
use crate::repro::repairs::Repairs;
use crate::shrink::edit::{Edit, Keys};
use crate::shrink::outline::Study;
use repair::messages::CdpMessage;

pub struct Cdp;

impl Replayer for Cdp {
    fn bundled_names(&self, bundled: &Bundled) -> Result<Names> {
        Ok(bundled.names())
    }

    fn normalise(&self, entries: &mut Vec<Entry>) {
        nested::flatten(entries);
    }

    /// Anything else is no method, and would make a case name that a test runner cannot list.
    fn admits(&self, name: &str) -> bool {
        let is_name = name.contains('.') && name.len() < 200 && name.bytes().all(|byte| byte.is_ascii_graphic());
        is_name && !methods::is_forbidden(name)
    }

    fn cases(&self, recordings: &[Arc<Recorded>], required_clients: &[String]) -> Vec<Case> {
        cases::all(recordings, required_clients)
    }

    fn measure<'a>(&self, cx: &'a Cx, progress: Progress<'a>) -> LocalBoxFuture<'a, Outcome<Measured>> {
        Box::pin(measure::methods(cx, progress))
    }

    fn explorer(&self) -> &'static dyn Explorer {
        &explore::Cdp
    }

    fn repair(&self, recording: &mut Recording, needs: Option<&Needs>, keep_pages: bool) -> Repairs {
        repair::log(recording, needs, keep_pages)
    }

    fn findings<'a>(&self, cx: &'a Cx, playback: Playback<'a>) -> LocalBoxFuture<'a, Outcome<Vec<Finding>>> {
        Box::pin(findings::find(cx, playback))
    }

    fn with_results_of<'a>(
        &self,
        reference: &'a Cx,
        playback: Playback<'a>,
    ) -> LocalBoxFuture<'a, Outcome<Vec<Entry>>> {
        Box::pin(reference::with_its_results(reference, playback))
    }

    fn self_contained(&self, recording: &Recording, repairs: &Repairs, finding: &Finding) -> Option<Vec<Entry>> {
        let may_be_ours = repair::stand_ins::may_explain(recording, repairs, finding);
        may_be_ours.then(|| repair::stand_ins::with_stand_ins(&recording.entries))
    }

    fn expected_reply(&self, command: &Message, has_to_succeed: bool) -> Content {
        command.expected_reply(has_to_succeed)
    }

    fn keys(&self) -> Keys {
        Keys { id: "id", params: "params", reply_id: "id", result: "result" }
    }

    fn shorter_opening(&self, entries: &[Entry]) -> Option<Vec<Entry>> {
        repair::sessions::attached_plainly(entries)
    }

    fn study(&self, cx: &Cx, playback: Playback, finding: &Finding) -> Study {
        shrink::study(cx, playback, finding)
    }

    fn edits(&self, model: &Model, command: &Message, is_at_fault: bool) -> Vec<Edit> {
        shrink::edits::first(model, command, is_at_fault)
    }

    fn further_edits(&self, command: &Message) -> Vec<Edit> {
        shrink::edits::further(command)
    }
}
