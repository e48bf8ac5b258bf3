//! A log, ready to be replayed.

use std::sync::Arc;

use debugspec_handshakes::needs::Needs;
use debugspec_handshakes::{Entry, Recording, Transcript};
use debugspec_harness::Result;
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::Outcome;

use super::finding::{Finding, FindingKind};
use super::repairs::Repairs;
use crate::explore::kept;
use crate::playback::Playback;
use crate::registry::replayer;
use crate::replayer::Replayer;
use crate::verdicts::needs::of_bundled_client;

#[derive(Clone)]
pub struct Conversation {
    pub(crate) recording: Recording,
    needs: Option<Arc<Needs>>,
}

/// A server that is taken to be right.
pub struct Reference {
    cx: Cx,
    /// What the replay finds in it too, and so holds against no server.
    pub findings: Vec<Finding>,
}

impl Reference {
    /// Whether it gets through a conversation, and does not do what `wanted` says.
    pub(crate) async fn passes(
        &self,
        conversation: &Conversation,
        wanted: &Finding,
        is_hurried: bool,
    ) -> Outcome<bool> {
        let failed_before = is_hurried.then_some(&wanted.failure.cause);
        let found = findings(&self.cx, Playback { failed_before, ..conversation.playback() }).await?;
        Ok(found.iter().all(|it| !it.is_like(wanted) && (it.is_harmless || it.kind == FindingKind::Breach)))
    }
}

/// What one replay of a log came to.
pub struct Outcomes {
    /// Those that stop the client, in the order of the log, and then the harmless ones.
    pub findings: Vec<Finding>,
    /// What went wrong while the log's own scripts ran, if they were then replaced by stand-ins.
    pub set_aside: Option<Finding>,
    /// The methods that the server lacks, and that the client is not known to need.
    pub missing: Vec<String>,
    /// The methods that were not sent, because the server is somebody's.
    pub held_back: Vec<String>,
}

impl Conversation {
    /// With `keep_pages`, the replay goes to the reporter's own.
    pub fn repair(mut recording: Recording, keep_pages: bool) -> Result<(Self, Repairs)> {
        replayer(recording.header.protocol).normalise(&mut recording.entries);
        let needs = of_bundled_client(&recording)?.map(Arc::new);
        let mut conversation = Self { recording, needs };
        let repairs = match conversation.recording.header.finding {
            Some(_) => Repairs::default(),
            None => {
                conversation.replayer().repair(&mut conversation.recording, conversation.needs.as_deref(), keep_pages)
            }
        };
        Ok((conversation, repairs))
    }

    /// Has the conversation with a reference, whose results are then required of the server.
    pub async fn consult(&mut self, cx: Cx, repairs: &Repairs) -> Outcome<(Reference, Option<Finding>)> {
        let Outcomes { findings, set_aside, .. } = self.replay(&cx, repairs, None).await?;
        self.recording.entries = self.replayer().with_results_of(&cx, self.playback()).await?;
        Ok((Reference { cx, findings }, set_aside))
    }

    /// Where the reporter's page or program could explain the first finding, it is replayed again as if it had none.
    /// With a reference there is no need, since that has no more of them than the server has.
    pub async fn replay(&mut self, cx: &Cx, repairs: &Repairs, reference: Option<&Reference>) -> Outcome<Outcomes> {
        let (mut findings, mut set_aside) = (findings(cx, self.playback()).await?, None);
        findings
            .retain(|it| reference.iter().flat_map(|reference| &reference.findings).all(|shared| !shared.is_like(it)));
        if let Some(first) = findings.first().filter(|_| reference.is_none()).cloned()
            && let Some(entries) = self.replayer().self_contained(&self.recording, repairs, &first)
        {
            let contained = self.with_entries(entries);
            let again =
                self::findings(cx, Playback { failed_before: Some(&first.failure.cause), ..contained.playback() })
                    .await?;
            if !again.iter().any(|finding| finding.is_like(&first)) {
                (*self, findings, set_aside) = (contained, again, Some(first));
            }
        }
        let mut take =
            |kind| findings.extract_if(.., |it| it.kind == kind && it.is_harmless).flat_map(|it| it.about).collect();
        let (held_back, missing) = (take(FindingKind::HeldBack), take(FindingKind::MissingMethod));
        Ok(Outcomes { findings, set_aside, missing, held_back })
    }

    pub fn commands(&self) -> usize {
        self.transcript().commands.len()
    }

    /// The number, from 1, and the name of the last command that was sent before a finding.
    pub fn place_of(&self, finding: &Finding) -> Option<(usize, String)> {
        let transcript = self.transcript();
        let entry = transcript.at(finding.entry).map_or(finding.entry, |message| message.entry);
        let count = transcript.commands.partition_point(|command| command.entry <= entry);
        Some((count, transcript.commands.get(count.checked_sub(1)?)?.name.into()))
    }

    /// The recording whose one case fails for as long as a server does this.
    pub fn into_reproducer(mut self, finding: &Finding) -> Recording {
        let (about, message) = (finding.about.clone(), finding.headline().into());
        let difference = self.recording.header.finding.take().and_then(|kept| kept.difference);
        self.recording.header.finding = Some(debugspec_handshakes::Finding { about, message, difference });
        self.recording
    }

    pub(crate) fn with_entries(&self, entries: Vec<Entry>) -> Self {
        let recording = Recording { header: self.recording.header.clone(), entries, cut_line: None };
        Self { recording, needs: self.needs.clone() }
    }

    pub(crate) fn transcript(&self) -> Transcript<'_> {
        Transcript::new(&self.recording.entries)
    }

    pub(crate) fn replayer(&self) -> &'static dyn Replayer {
        replayer(self.recording.header.protocol)
    }

    pub(crate) fn playback(&self) -> Playback<'_> {
        Playback::new("the log", &self.recording, self.needs.as_deref())
    }
}

/// Those that stop the client, in the order of the log, and then the harmless ones.
pub async fn findings(cx: &Cx, playback: Playback<'_>) -> Outcome<Vec<Finding>> {
    if let Some(name) = playback.recording.header.finding.as_ref().and_then(|kept| kept.difference.as_ref()) {
        return kept::findings(cx, playback.recording, name).await;
    }
    let mut found = replayer(playback.recording.header.protocol).findings(cx, playback).await?;
    // A breach is seen while the replay waits, and explains why that wait is then in vain.
    found.sort_by_key(|finding| (finding.is_harmless, finding.entry, finding.kind != FindingKind::Breach));
    Ok(found)
}
