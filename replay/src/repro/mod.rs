//! From the log of a bug report to a small failing case.
//!
//! The log is first mended into the conversation that a correct server would have had, which the ordinary replay judges.

mod case;
mod contents;
mod departure;
mod log;
mod navigations;
mod outline;
mod owed;
mod pages;
mod sessions;
mod shrink;
mod simplify;
mod stand_ins;
mod suspects;

use std::sync::Arc;

use debugspec_handshakes::needs::Needs;
use debugspec_handshakes::{Finding, Header, Recording};
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::Outcome;
use debugspec_harness::{Protocol, Result};

pub(crate) use case::cases;
pub use departure::Departure;
use departure::Sort;
use log::Log;
pub use pages::Mapped;
pub use shrink::{Shrunk, shrink};

use crate::driver::Script;
use crate::events;

/// A log, ready to be replayed.
#[derive(Clone)]
pub struct Conversation {
    recording: Recording,
    needs: Option<Arc<Needs>>,
}

/// What a user has to know of how a log was replayed.
#[derive(Default)]
pub struct Mending {
    /// How many sessions were open before the log begins. A new page stands for each.
    pub lost_sessions: usize,
    pub mapped: Mapped,
    /// What the logged server did that is held against the live one, if it does the same.
    pub suspects: Vec<String>,
    /// What went wrong while the log's own scripts ran, if they were then replaced by stand-ins.
    pub set_aside: Option<Departure>,
    /// The methods that got -32601, and that the client is not known to need.
    pub lacks: Vec<String>,
    /// The methods that were not sent, because the server is somebody's.
    pub held_back: Vec<String>,
}

impl Conversation {
    /// With `keep_pages`, the replay goes to the reporter's own.
    pub fn mend(mut recording: Recording, keep_pages: bool) -> Result<(Self, Mending)> {
        let (needs, mut mending) = (needs_of(&recording.header)?, Mending::default());
        let protocol = recording.header.protocol;
        if recording.header.finding.is_none() {
            if protocol == Protocol::Cdp {
                let lost = sessions::begin(&mut recording.entries);
                mending.lost_sessions = lost.len();
                mending.mapped = if keep_pages { Mapped::default() } else { pages::map(&mut recording, &lost) };
            }
            let entries = &mut recording.entries;
            let owed =
                if protocol == Protocol::Cdp { owed::in_cdp(entries, needs.as_deref()) } else { owed::in_dap(entries) };
            mending.suspects = [suspects::expect_replies(entries, protocol, needs.as_deref()), owed].concat();
        }
        Ok((Self { recording, needs }, mending))
    }

    pub async fn replay(&mut self, cx: &Cx, mending: &mut Mending) -> Outcome<Vec<Departure>> {
        let mut found = self.departures(cx, mending).await?;
        mending.held_back = found.extract_if(.., |it| it.sort == Sort::HeldBack).flat_map(|it| it.about).collect();
        mending.lacks =
            found.extract_if(.., |it| it.sort == Sort::Lack && it.is_harmless).flat_map(|it| it.about).collect();
        Ok(found)
    }

    pub fn commands(&self) -> usize {
        Log::new(&self.recording.entries).commands.len()
    }

    /// The number, from 1, and the name of the last command that was sent before a departure.
    pub fn place_of(&self, departure: &Departure) -> Option<(usize, String)> {
        let log = Log::new(&self.recording.entries);
        let entry = log.at(departure.entry).map_or(departure.entry, |said| said.entry);
        let count = log.commands.partition_point(|command| command.entry <= entry);
        Some((count, log.commands.get(count.checked_sub(1)?)?.name.into()))
    }

    /// The recording whose one case fails for as long as a server does this.
    pub fn into_reproducer(mut self, departure: &Departure) -> Recording {
        let finding = Finding { about: departure.about.clone(), message: departure.headline().into() };
        self.recording.header.finding = Some(finding);
        self.recording
    }

    /// Where the reporter's page or program could explain the first, the log is replayed again as if it had none.
    async fn departures(&mut self, cx: &Cx, mending: &mut Mending) -> Outcome<Vec<Departure>> {
        let found = departure::find(cx, self.script()).await?;
        let Some(first) = found.first().filter(|first| self.may_be_ours(first, mending)) else { return Ok(found) };
        let entries = stand_ins::with_stand_ins(&self.recording.entries);
        let recording = Recording { entries, header: self.recording.header.clone(), cut_line: None };
        let script = Script { recording: &recording, failed_before: Some(first.headline()), ..self.script() };
        let again = departure::find(cx, script).await?;
        if again.iter().any(|departure| departure.is_like(first)) {
            return Ok(found);
        }
        (self.recording, mending.set_aside) = (recording, Some(first.clone()));
        Ok(again)
    }

    fn script(&self) -> Script<'_> {
        Script { name: "the log", recording: &self.recording, needs: self.needs.as_deref(), failed_before: None }
    }

    /// Whether a departure may come of replaying without the reporter's pages or program.
    fn may_be_ours(&self, departure: &Departure, mending: &Mending) -> bool {
        let (header, log) = (&self.recording.header, Log::new(&self.recording.entries));
        let lacks_program = header.fixtures.folder.is_none() && log.last("Debugger.enable").is_some();
        let lacks_something = lacks_program || mending.lost_sessions > 0 || !mending.mapped.urls.is_empty();
        let depends_on_them = log.at(departure.entry).is_some_and(|said| {
            let is_silence = said.reply.is_some() && departure.headline().contains("the reply to ");
            (!said.is_expected() || log.went_on_after(said)) && (!is_silence || events::runs_script(said.name))
        });
        header.protocol == Protocol::Cdp && departure.sort == Sort::Obstacle && lacks_something && depends_on_them
    }
}

/// What the client was measured to need in a bundled scenario. That is the best guide to another conversation of its.
fn needs_of(header: &Header) -> Result<Option<Arc<Needs>>> {
    let mut of_client = debugspec_handshakes::bundled().filter(|bundled| bundled.client == header.client.name);
    Ok(of_client.find_map(|bundled| bundled.needs().transpose()).transpose()?.map(Arc::new))
}
