//! Threads, frames and sources.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::super::fixtures::{Paused, Ready};
use crate::case::Source::{Client, Schema};
use crate::case::outcome::{Outcome, ensure, expect};
use crate::case::{Case, advisory, required};
use crate::protocols::dap::inspection::expect_shown;
use crate::protocols::dap::{Link, Peer};
use crate::server::Mark;

/// No adapter hands out this id in a short session.
const UNKNOWN_ID: i64 = 1_987_654_321;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "threads",
            Client("VS Code, which shows a stop only under a thread that it has been told of"),
            "The thread that has stopped is among the threads, each of which has an id of its own.",
            async |Paused(peer): &mut Paused| {
                let threads = peer.threads().await?;
                ensure(threads.contains(&peer.thread), format!("no thread has the id {}", peer.thread))
            },
        ),
        advisory(
            "thread_is_announced",
            Client("Helix 25.07, which otherwise selects no thread at the first stop, and cannot show it or step"),
            "A thread event comes before the first stop.",
            async |Ready(peer): &mut Ready| {
                let stopped = peer.run_to(&[Mark::Stop]).await?;
                ensure(peer.backlog("thread").any(|event| (event.session, event.order) < (stopped.session, stopped.order)), "no thread event came")
            },
        ),
        required(
            "threads_while_running",
            Client("VS Code, whose pause button needs a thread"),
            "threads is answered while the program runs, with one thread at least.",
            async |link: &mut Link| ensure(!link.spinning().await?.threads().await?.is_empty(), "there is no thread"),
        ),
        required(
            "frames",
            Schema("StackFrame"),
            "The stack has the innermost frame first, and each frame has its function, its line and an id of its own.",
            async |Ready(peer): &mut Ready| {
                peer.run_to(&[Mark::Inside]).await?;
                let frames = peer.frames().await?;
                ensure(frames.len() > 1, "the stack has one frame, in a function that another has called")?;
                for (frame, mark) in frames.iter().zip([Mark::Inside, Mark::Stop]) {
                    let marker = peer.marker(mark)?;
                    expect(format!("the frame at `{mark}`"), frame, json!({"line": marker.line}))?;
                    marker.function.iter().try_for_each(|name| expect_function(frame, name))?;
                }
                ensure(has_unique_ids(&frames), "two frames have one id")
            },
        ),
        required(
            "frame_source",
            Client("editors, which open the file that a frame names"),
            "A frame's source has the path at which the breakpoint was set, or a reference that gives its text.",
                        async |Paused(peer): &mut Paused| peer.expect_debuggee_on_top().await,
        ),
required(
            "whole_stack",
            Schema("StackTraceArguments.levels"),
            "With `levels` 0 or left out, all the frames come, and totalFrames does not say that there are fewer.",
            async |Ready(peer): &mut Ready| {
                peer.run_to(&[Mark::Deep]).await?;
                let count = peer.frames().await?.len();
                ensure(count > 20, format!("the stack has {count} frames, where there are over 20"))?;
                let body = peer.call("stackTrace", json!({"threadId": peer.thread, "startFrame": 0, "levels": 0})).await?;
                let (with_zero, total) = (body["stackFrames"].as_array().map_or(0, Vec::len), &body["totalFrames"]);
                ensure(with_zero == count, format!("with levels 0 the stack has {with_zero} frames, not {count}"))?;
                ensure(total.as_u64().is_none_or(|total| total >= count as u64), format!("totalFrames is {total}, of {count}"))
            },
        ),
        required(
            "stack_paging",
            Schema("StackTraceRequest"),
            "startFrame and levels give that part of the stack, and nothing past its end.",
            async |Ready(peer): &mut Ready| {
                peer.frame_for("supportsDelayedStackTraceLoading", Mark::Deep).await?;
                let places = |frames: &[Value]| frames.iter().map(|frame| json!([frame["name"], frame["line"]])).collect();
                let all = peer.frames().await?;
                for (start, levels) in [(0, 1), (1, 19), (all.len().saturating_sub(3), 20), (all.len(), 20)] {
                    let arguments = json!({"threadId": peer.thread, "startFrame": start, "levels": levels});
                    let page = peer.list("stackTrace", arguments, "stackFrames").await?;
                    let wanted = &all[start.min(all.len())..all.len().min(start + levels)];
                    expect(format!("the {levels} frames from {start}"), &places(&page), places(wanted))?;
                }
                Ok(())
            },
        ),
        required(
            "stack_total",
            Schema("StackTraceResponse.totalFrames"),
            "With the first part of a stack, totalFrames does not say that this is all.",
            async |Ready(peer): &mut Ready| {
                peer.frame_for("supportsDelayedStackTraceLoading", Mark::Deep).await?;
                for (start, levels) in [(0, 1), (1, 19)] {
                    let arguments = json!({"threadId": peer.thread, "startFrame": start, "levels": levels});
                    let total = peer.call("stackTrace", arguments).await?["totalFrames"].take();
                    let message = format!("totalFrames is {total} with {levels} frames from {start}, of over 20");
                    ensure(total.as_u64().is_none_or(|total| total > start + levels), message)?;
                }
                Ok(())
            },
        ),
        required(
            "frames_are_fresh",
            Schema("StackTraceRequest"),
            "At each stop, the stack is that of the moment, whether it has grown or shrunk.",
            async |Ready(peer): &mut Ready| {
                peer.run_to(&[Mark::Stop, Mark::Inside, Mark::Next]).await?;
                let depth = peer.frames().await?.len();
                for (mark, wanted) in [(Mark::Inside, depth + 1), (Mark::Next, depth)] {
                    peer.step_to("continue", mark).await?;
                    let count = peer.frames().await?.len();
                    ensure(count == wanted, format!("at `{mark}` the stack has {count} frames, and at `stop` {depth}"))?;
                }
                Ok(())
            },
        ),
        advisory(
            "unknown_ids",
            Schema("Response"),
            "A thread, frame or reference that does not exist is refused or has nothing in it, and the session goes on.",
            async |Paused(peer): &mut Paused| {
                let requests = [
                    ("stackTrace", "threadId", "stackFrames"),
                    ("scopes", "frameId", "scopes"),
                    ("variables", "variablesReference", "variables"),
                ];
                for (command, id, list) in requests {
                    let response = peer.try_call(command, json!({id: UNKNOWN_ID})).await?;
                    let is_empty = response.json["body"][list].as_array().is_none_or(Vec::is_empty);
                    ensure(!response.success || is_empty, format!("{command} found something under an unknown {id}"))?;
                }
                peer.frames().await.map(drop)
            },
        )
        .may_crash(),
    ]
}

pub fn expect_function(frame: &Value, name: &str) -> Outcome {
    expect_shown("the function of the frame", &frame["name"], name)
}

impl Peer {
    /// The ids of the threads, which have to differ.
    pub(crate) async fn threads(&mut self) -> Outcome<Vec<Value>> {
        let threads = self.list("threads", Value::Null, "threads").await?;
        ensure(has_unique_ids(&threads), "two threads have one id")?;
        Ok(threads.iter().map(|thread| thread["id"].clone()).collect())
    }
}

pub fn has_unique_ids(items: &[Value]) -> bool {
    items.iter().map(|item| &item["id"]).collect::<HashSet<_>>().len() == items.len()
}
