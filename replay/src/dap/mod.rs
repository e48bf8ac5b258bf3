//! Replaying the Debug Adapter Protocol: an editor's requests are adapted to the live adapter and its debuggee.

mod adapt;
mod bindings;
mod cases;
mod expectations;
mod explore;
mod family;
mod repair;
mod replayed;
mod session;
mod shrink;
mod verdict;

use std::sync::Arc;

use debugspec_handshakes::needs::Needs;
use debugspec_handshakes::{Bundled, Content, Entry, Message, Names, Recording, Transcript};
use debugspec_harness::case::Case;
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::failure::CauseKind;
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::manifest::Manifest;
use debugspec_harness::protocols::dap::rule;
use debugspec_harness::schema::Model;
use debugspec_harness::{Protocol, Result};
use futures_util::future::LocalBoxFuture;

use crate::cases::recorded::Recorded;
use crate::explore::explorer::Explorer;
use crate::measured::{Measured, Progress};
use crate::playback::Playback;
use crate::replayer::Replayer;
use crate::repro::finding::{Finding, FindingKind};
use crate::repro::repairs::Repairs;
use crate::shrink::edit::{Edit, Keys};
use crate::shrink::outline::Study;

pub struct Dap;

impl Replayer for Dap {
    fn bundled_names(&self, bundled: &Bundled) -> Result<Names> {
        Ok(bundled.load()?.names())
    }

    fn normalise(&self, entries: &mut Vec<Entry>) {
        family::fold(entries);
    }

    /// What the protocol lacks is meant for one adapter, and could do anything.
    fn admits(&self, name: &str) -> bool {
        let model = Protocol::Dap.model();
        model.commands.contains_key(name) || model.events.contains_key(name)
    }

    fn cases(&self, recordings: &[Arc<Recorded>], required_clients: &[String]) -> Vec<Case> {
        recordings.iter().flat_map(|recorded| cases::of_recording(recorded, required_clients)).collect()
    }

    fn measure<'a>(&self, cx: &'a Cx, _: Progress<'a>) -> LocalBoxFuture<'a, Outcome<Measured>> {
        Box::pin(capabilities(cx))
    }

    fn explorer(&self) -> &'static dyn Explorer {
        &explore::Dap
    }

    fn repair(&self, recording: &mut Recording, needs: Option<&Needs>, _: bool) -> Repairs {
        repair::log(&mut recording.entries, needs)
    }

    fn findings<'a>(&self, cx: &'a Cx, playback: Playback<'a>) -> LocalBoxFuture<'a, Outcome<Vec<Finding>>> {
        Box::pin(findings(cx, playback))
    }

    fn expected_reply(&self, command: &Message, has_to_succeed: bool) -> Content {
        repair::expected_response(command, has_to_succeed)
    }

    fn keys(&self) -> Keys {
        Keys { id: "seq", params: "arguments", reply_id: "request_seq", result: "body" }
    }

    fn study(&self, _: &Cx, playback: Playback, _: &Finding) -> Study {
        shrink::study(&Transcript::new(&playback.recording.entries))
    }

    fn edits(&self, model: &Model, command: &Message, _: bool) -> Vec<Edit> {
        shrink::edits(model, command)
    }
}

async fn capabilities(cx: &Cx) -> Outcome<Measured> {
    let mut peer = cx.adapter_link().await?.connect().await?;
    peer.initialize().await?;
    let names = peer.capabilities.as_object().into_iter().flatten().map(|(name, _)| name.clone());
    let capabilities = names.filter(|name| peer.claims(name)).collect();
    Ok(Measured { manifest: Manifest { capabilities, ..Manifest::default() }, mishaps: Vec::new() })
}

async fn findings(cx: &Cx, playback: Playback<'_>) -> Outcome<Vec<Finding>> {
    let replayed = replayed::replay(cx, playback).await?;
    let (entry, mut found) = (replayed.ended_at, Vec::new());
    match replayed.departure {
        Some((_, Stop::Failed(failure))) => {
            let about = Transcript::new(&playback.recording.entries).at(entry).map(|message| message.name.into());
            found.push(Finding { about, failure: *failure, is_harmless: false, entry, kind: FindingKind::Departure });
        }
        Some((_, cannot_go_on)) => return Err(cannot_go_on),
        None => {}
    }
    let log = Transcript::new(&playback.recording.entries);
    for obstacle in replayed.obstacles.into_iter().filter(|it| it.is_sure && it.failure.cause.kind != CauseKind::Breach)
    {
        let about = obstacle.failure.cause.subject.clone();
        let entry = log.messages().find(|it| Some(it.name) == about.as_deref()).map_or(entry, |it| it.entry);
        found.push(Finding {
            about,
            failure: obstacle.failure,
            is_harmless: false,
            entry,
            kind: FindingKind::Departure,
        });
    }
    for (breach, entry) in replayed.findings.into_iter().zip(replayed.found_at) {
        // No editor that is bundled reads the seq of what it is sent.
        let is_harmless = breach.rule == rule::SEQ;
        found.push(Finding::of_breach(entry, breach, is_harmless));
    }
    Ok(found)
}
