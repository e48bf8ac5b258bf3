//! What a failed step leaves behind: its cause, its traffic, and a screenshot if the client took one.

use std::path::{Path, PathBuf};

use debugspec_handshakes::client::Client;
use debugspec_handshakes::{Content, Rebase, Recording};
use debugspec_harness::case::failure::Failure;
use debugspec_harness::wire::traffic::{Side, Traffic};
use debugspec_harness::{Result, json, text};
use debugspec_recorder::live::BrokenStep;
use debugspec_recorder::protocols;

pub struct Evidence<'a> {
    pub client: &'a Client,
    pub scenario: &'a str,
    pub folder: &'a Path,
    /// The whole run, redacted.
    pub recording: &'a Recording,
    /// When the run ended, on the clock of its entries.
    pub millis: u64,
}

impl Evidence<'_> {
    pub fn add(&self, step: &str, screenshot: Option<&[u8]>, failure: &mut Failure) -> Result<()> {
        let entries = &self.recording.entries;
        let start =
            entries.iter().rposition(|it| matches!(&it.content, Content::Step(name) if name == step)).unwrap_or(0);
        let next = entries.iter().skip(start + 1).position(|entry| matches!(entry.content, Content::Step(_)));
        let end = next.map_or(entries.len(), |next| start + 1 + next);
        self.name_cause(step, end, failure)?;
        if let Some(png) = screenshot {
            let file = self.file(step, "png");
            text::write(&file, png)?;
            failure.message += &format!("\nscreenshot: {}", file.display());
        }
        let (file, tail) = (self.file(step, "jsonl"), Traffic::default());
        for entry in &entries[start..end] {
            match &entry.content {
                Content::Send { connection, message } => {
                    tail.push(*connection, Side::Client, &json::to_string(message))
                }
                Content::Receive { connection, message } => {
                    tail.push(*connection, Side::Server, &json::to_string(message))
                }
                _ => {}
            }
        }
        Recording { header: self.recording.header.clone(), entries: entries[start..end].into(), cut_line: None }
            .save(&file)?;
        failure.traffic = tail.tail();
        failure.message += &format!("\ntraffic: recorder show {}", file.display());
        Ok(())
    }

    /// `end` is the first entry after the step.
    fn name_cause(&self, step: &str, end: usize, failure: &mut Failure) -> Result<()> {
        let (mut reference, needs) = (self.client.recording(self.scenario)?, self.client.needs(self.scenario)?);
        if let Some(Recording { header, entries, .. }) = &mut reference {
            let rebase = Rebase::new(&header.fixtures, &self.recording.header.fixtures);
            for entry in entries {
                if let Content::Send { message, .. } | Content::Receive { message, .. } = &mut entry.content {
                    rebase.value(message);
                }
            }
        }
        let broken = BrokenStep {
            step,
            entries: &self.recording.entries[..end],
            millis: self.recording.entries.get(end).map_or(self.millis, |next| next.millis),
            complaint: &failure.message,
            reference: reference.as_ref(),
            needs: needs.as_ref(),
        };
        if let Some(cause) = protocols::live(self.client.protocol)?.cause(&broken) {
            failure.message = format!("{}\n{}", cause.summary, failure.message);
            failure.cause = cause;
        }
        Ok(())
    }

    fn file(&self, step: &str, extension: &str) -> PathBuf {
        self.folder.join(format!("{}.{}.{step}.{extension}", self.client.name, self.scenario))
    }
}
