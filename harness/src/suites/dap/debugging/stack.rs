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
            async |Paused(peer): &mut Paused| expect_thread(peer).await,
        ),
        advisory(
            "thread_is_announced",
            Client("Helix 25.07, which otherwise selects no thread at the first stop, and cannot show it or step"),
            "A thread event comes before the first stop.",
            async |Ready(peer): &mut Ready| {
                let stopped = peer.run_to(&[Mark::Stop]).await?;
                ensure(peer.backlog("thread").any(|event| event.order < stopped.order), "no thread event came")
            },
        ),
        required(
            "threads_while_running",
            Client("VS Code, whose pause button needs a thread"),
            "threads is answered while the program runs.",
            async |link: &mut Link| expect_thread(&mut link.spinning().await?).await,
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
            async |Paused(peer): &mut Paused| {
                let source = peer.top_frame().await?["source"].take();
                if source["sourceReference"].as_i64().is_none_or(|reference| reference == 0) {
                    return expect("the source of the top frame", &source, json!({"path": peer.stage.place.script}));
                }
                let text = peer.call("source", json!({"source": source, "sourceReference": source["sourceReference"]})).await?;
                expect_shown("the text of the source", &text["content"], "debugspec")
            },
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
            Client("VS Code, which asks for the top frame and then for 19 more"),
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
        required(
            "loaded_sources",
            Schema("LoadedSourcesRequest"),
            "The loaded sources have the program among them.",
            async |Paused(peer): &mut Paused| {
                peer.need("supportsLoadedSourcesRequest")?;
                let (sources, path) = (peer.list("loadedSources", json!({}), "sources").await?, &peer.stage.place.script);
                ensure(sources.iter().any(|source| source["path"] == *path), format!("none of {} sources is {path}", sources.len()))
            },
        ),
        required("modules", Schema("ModulesRequest"), "Each module has an id of its own.", async |Paused(peer): &mut Paused| {
            peer.need("supportsModulesRequest")?;
            ensure(has_unique_ids(&peer.list("modules", json!({}), "modules").await?), "two modules have one id")
        }),
    ]
}

pub fn expect_function(frame: &Value, name: &str) -> Outcome {
    expect_shown("the function of the frame", &frame["name"], name)
}

async fn expect_thread(peer: &mut Peer) -> Outcome {
    let threads = peer.list("threads", Value::Null, "threads").await?;
    ensure(threads.iter().any(|thread| thread["id"] == peer.thread), format!("no thread has the id {}", peer.thread))?;
    ensure(has_unique_ids(&threads), "two threads have one id")
}

fn has_unique_ids(items: &[Value]) -> bool {
    items.iter().map(|item| &item["id"]).collect::<HashSet<_>>().len() == items.len()
}
