//! Turning a log into the conversation that a correct server would have had on the fixture site.

mod contents;
pub mod messages;
mod missing_events;
mod navigations;
mod pages;
pub mod sessions;
pub mod stand_ins;
mod suspects;

use debugspec_handshakes::Recording;
use debugspec_handshakes::needs::Needs;

use crate::repro::repairs::{Mapped, Repairs};

pub fn log(recording: &mut Recording, needs: Option<&Needs>, keep_pages: bool) -> Repairs {
    let lost = sessions::begin(&mut recording.entries);
    let mapped = if keep_pages { Mapped::default() } else { pages::map(recording, &lost) };
    let missing_events = missing_events::expect(&mut recording.entries, needs);
    let suspects = [suspects::expect_replies(&mut recording.entries, needs), missing_events].concat();
    Repairs { lost_sessions: lost.len(), mapped, suspects }
}
