//! Setting, moving and clearing breakpoints.

use serde_json::{Value, json};

use super::super::fixtures::{Paused, Ready};
use crate::case::Source::Schema;
use crate::case::outcome::{Outcome, Stop, ensure, expect};
use crate::case::{Case, advisory, required};
use crate::protocols::dap::Link;
use crate::server::Mark;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "breakpoints_stop_in_turn",
            Schema("SetBreakpointsRequest and ContinueRequest"),
            "The program stops at each breakpoint that it comes to, and continue takes it to the next.",
            async |Ready(peer): &mut Ready| {
                peer.run_to(&[Mark::Stop, Mark::Inside, Mark::Next]).await?;
                peer.step_to("continue", Mark::Inside).await?;
                peer.step_to("continue", Mark::Next).await.map(drop)
            },
        ),
        required(
            "breakpoint_stops_each_time",
            Schema("SetBreakpointsRequest"),
            "A breakpoint in a loop stops the program in each round.",
            async |Ready(peer): &mut Ready| {
                peer.run_to(&[Mark::Loop]).await?;
                peer.step_to("continue", Mark::Loop).await?;
                peer.step_to("continue", Mark::Loop).await.map(drop)
            },
        ),
        required(
            "breakpoints_answered_in_order",
            Schema("SetBreakpointsResponse"),
            "The response has one breakpoint for each in the request, in the same order, with different ids.",
            async |Paused(peer): &mut Paused| {
                let asked = peer.breakpoints_at(&[Mark::Next, Mark::Inside, Mark::Stop])?;
                let set = peer.set_breakpoints(asked.clone()).await?;
                ensure(set.len() == 3, format!("the response has {} breakpoints for 3", set.len()))?;
                for (index, breakpoint) in set.iter().enumerate() {
                    if breakpoint.get("line").is_some() {
                        expect(format!("breakpoints[{index}]"), breakpoint, asked[index].clone())?;
                    }
                    let is_repeat = |id| set[..index].iter().any(|other| other.get("id") == Some(id));
                    ensure(!breakpoint.get("id").is_some_and(is_repeat), "two breakpoints have one id")?;
                }
                Ok(())
            },
        ),
        required(
            "breakpoints_are_replaced",
            Schema("SetBreakpointsRequest"),
            "setBreakpoints replaces all the breakpoints of its source.",
            async |Ready(peer): &mut Ready| {
                peer.run_to(&[Mark::Stop, Mark::Inside]).await?;
                let breakpoints = peer.breakpoints_at(&[Mark::Next])?;
                peer.set_breakpoints(breakpoints).await?;
                peer.step_to("continue", Mark::Next).await.map(drop)
            },
        ),
        required(
            "breakpoints_are_cleared",
            Schema("SetBreakpointsRequest"),
            "An empty list clears the breakpoints of a source.",
            async |Ready(peer): &mut Ready| {
                peer.run_to(&[Mark::Loop]).await?;
                peer.set_breakpoints(json!([])).await?;
                peer.run_to_end().await
            },
        ),
        advisory(
            "breakpoints_left_out",
            Schema("SetBreakpointsArguments"),
            "A request with no list at all clears the breakpoints of a source too.",
            async |Ready(peer): &mut Ready| {
                peer.run_to(&[Mark::Loop]).await?;
                peer.call("setBreakpoints", json!({"source": peer.source()})).await?;
                peer.run_to_end().await
            },
        )
        .may_crash(),
        required(
            "breakpoints_are_set_again",
            Schema("SetBreakpointsRequest"),
            "A breakpoint that is in one request after another stops the program once each time, until it is left out.",
            async |Ready(peer): &mut Ready| {
                peer.run_to(&[Mark::Stop, Mark::Next]).await?;
                for marks in [&[Mark::Next, Mark::Inside][..], &[Mark::Next, Mark::Loop], &[Mark::Loop, Mark::Next]] {
                    peer.set_breakpoints(peer.breakpoints_at(marks)?).await?;
                }
                peer.step_to("continue", Mark::Next).await?;
                peer.step_to("continue", Mark::Loop).await?;
                peer.set_breakpoints(peer.breakpoints_at(&[Mark::Print])?).await?;
                peer.step_to("continue", Mark::Print).await.map(drop)
            },
        ),
        required(
            "impossible_breakpoint",
            Schema("SetBreakpointsResponse"),
            "A breakpoint past the end of the file has its place in the response, and those beside it work.",
            async |Paused(peer): &mut Paused| {
                let next = peer.marker(Mark::Next)?.line;
                let set = peer.set_breakpoints(json!([{"line": 99_999}, {"line": next}])).await?;
                ensure(set.len() == 2, format!("the response has {} breakpoints for 2", set.len()))?;
                ensure(
                    set[1]["verified"] == true || set[0]["verified"] != true,
                    "only the impossible one is verified",
                )?;
                peer.step_to("continue", Mark::Next).await.map(drop)
            },
        ),
        required(
            "breakpoints_on_one_line",
            Schema("SetBreakpointsResponse"),
            "Two breakpoints on one line are both in the response, and can both be cleared.",
            async |Paused(peer): &mut Paused| {
                let set = peer.set_breakpoints(peer.breakpoints_at(&[Mark::Loop, Mark::Loop])?).await?;
                ensure(set.len() == 2, format!("the response has {} breakpoints for 2", set.len()))?;
                peer.step_to("continue", Mark::Loop).await?;
                peer.set_breakpoints(peer.breakpoints_at(&[Mark::Print])?).await?;
                peer.step_to("continue", Mark::Print).await.map(drop)
            },
        ),
        required(
            "breakpoint_while_running",
            Schema("SetBreakpointsRequest"),
            "A breakpoint that is set while the program runs takes effect.",
            async |link: &mut Link| {
                link.marker(Mark::Tick)?;
                let mut peer = link.spinning().await?;
                peer.set_breakpoints(peer.breakpoints_at(&[Mark::Tick])?).await?;
                peer.stop_at(Mark::Tick).await.map(drop)
            },
        ),
        required(
            "breakpoint_in_code",
            Schema("StoppedEvent"),
            "A stop at a breakpoint that is written in the program names a thread that is listed, and that is there.",
            async |link: &mut Link| {
                let (line, mut peer) = (link.marker(Mark::Break)?.line, link.connect_keeping(Mark::Break).await?);
                peer.initialize().await?;
                peer.run_to(&[Mark::Stop]).await?;
                peer.resume("continue").await?;
                peer.stop_or_end().await?.ok_or_else(|| Stop::unsupported("the adapter does not stop at it"))?;
                ensure(peer.threads().await?.contains(&peer.thread), format!("no thread has the id {}", peer.thread))?;
                // Some stop at the next line that runs.
                let is_near = |frame: &Value| frame["line"].as_i64().is_some_and(|it| (line..line + 9).contains(&it));
                ensure(
                    peer.frames().await?.iter().any(is_near),
                    format!("no frame of that thread is at line {line}, `break`"),
                )
            },
        ),
        advisory(
            "lines_from_zero",
            Schema("InitializeRequestArguments"),
            "A client that counts lines from 0 is understood, and answered in the same way.",
            async |link: &mut Link| {
                let line = link.marker(Mark::Next)?.line - 1;
                let mut peer = link.connect().await?;
                peer.initialize_with(json!({"linesStartAt1": false})).await?;
                peer.run(json!([{"line": line}])).await?;
                peer.stop().await?;
                let frame = peer.top_frame().await?;
                expect("the top frame", &frame, json!({"line": line}))?;
                peer.expect_values(&frame, &peer.marker(Mark::Next)?, |_, _| true).await
            },
        ),
        advisory(
            "columns_from_zero",
            Schema("InitializeRequestArguments"),
            "A client that counts columns from 0 is told a column that is one less.",
            async |link: &mut Link| {
                let usual = column_at_stop(link, true).await?;
                if usual == 0 {
                    return Err(Stop::unsupported("the adapter gives no columns"));
                }
                expect("the column of the top frame", &column_at_stop(link, false).await?.into(), (usual - 1).into())
            },
        ),
        advisory(
            "columns_from_one",
            Schema("StackFrame.column"),
            "For a client that counts columns from 1, a frame with a source has a column of 1 or more.",
            async |link: &mut Link| {
                let column = column_at_stop(link, true).await?;
                ensure(column > 0, format!("the top frame has the column {column}"))
            },
        ),
        required(
            "breakpoint_locations",
            Schema("BreakpointLocationsRequest"),
            "The places for a breakpoint on a line with code are on that line, and there is one at least.",
            async |Paused(peer): &mut Paused| {
                peer.need("supportsBreakpointLocationsRequest")?;
                let line = peer.marker(Mark::Next)?.line;
                let arguments = json!({"source": peer.source(), "line": line});
                let places = peer.list("breakpointLocations", arguments, "breakpoints").await?;
                ensure(!places.is_empty(), format!("line {line} has no place for a breakpoint"))?;
                places.iter().try_for_each(|place| expect("a location", place, json!({"line": line})))
            },
        ),
        required(
            "breakpoint_at_location",
            Schema("BreakpointLocationsRequest and SourceBreakpoint.column"),
            "The places in a range of lines are in that range, and a breakpoint at one of them stops the program.",
            async |Paused(peer): &mut Paused| {
                peer.need("supportsBreakpointLocationsRequest")?;
                let (first, last) = (peer.marker(Mark::Stop)?.line, peer.marker(Mark::Next)?.line);
                let arguments = json!({"source": peer.source(), "line": first, "endLine": last + 1});
                let places = peer.list("breakpointLocations", arguments, "breakpoints").await?;
                let is_within =
                    |place: &Value| place["line"].as_i64().is_some_and(|it| (first..=last + 1).contains(&it));
                ensure(places.iter().all(is_within), format!("a place is not in the lines {first} to {}", last + 1))?;
                let mut place = places.into_iter().find(|place| place["line"] == last).unwrap_or_default();
                let place = place.as_object_mut().ok_or_else(|| Stop::failed(format!("line {last} has no place")))?;
                place.retain(|key, _| key == "line" || key == "column");
                peer.set_breakpoints(json!([place])).await?;
                peer.step_to("continue", Mark::Next).await.map(drop)
            },
        ),
    ]
}

async fn column_at_stop(link: &Link, counts_from_one: bool) -> Outcome<i64> {
    link.setup()?;
    let mut peer = link.connect().await?;
    peer.initialize_with(json!({"columnsStartAt1": counts_from_one})).await?;
    peer.run_to(&[Mark::Stop]).await?;
    Ok(peer.top_frame().await?["column"].as_i64().unwrap_or_default())
}
