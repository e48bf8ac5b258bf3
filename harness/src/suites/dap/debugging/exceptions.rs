//! Stopping where an exception is thrown.

use serde_json::{Value, json};

use super::super::fixtures::Paused;
use crate::case::Source::Schema;
use crate::case::failure::Awaited;
use crate::case::outcome::{Outcome, Stop, ensure, expect};
use crate::case::{Case, advisory, required};
use crate::protocols::dap::{Link, Peer};
use crate::server::Mark;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "exception_filters",
            Schema("SetExceptionBreakpointsRequest"),
            "With all its filters on, the adapter stops at an exception that nothing catches.",
            async |link: &mut Link| {
                let mut peer = about_to_throw(link).await?;
                let filters = filters(&peer)?;
                catch(&mut peer, json!({"filters": filters})).await
            },
        ),
        required(
            "exception_filter_options",
            Schema("ExceptionFilterOptions"),
            "Filters that are given as options work as well.",
            async |link: &mut Link| {
                let mut peer = about_to_throw(link).await?;
                peer.need("supportsExceptionFilterOptions")?;
                let options: Value = filters(&peer)?.iter().map(|filter| json!({"filterId": filter})).collect();
                catch(&mut peer, json!({"filters": [], "filterOptions": options})).await
            },
        ),
        required(
            "exception_info",
            Schema("ExceptionInfoRequest"),
            "exceptionInfo tells of the exception at which the program has stopped, and leaves its frames as they were.",
            async |link: &mut Link| {
                let mut peer = about_to_throw(link).await?;
                peer.need("supportsExceptionInfoRequest")?;
                let filters = filters(&peer)?;
                catch(&mut peer, json!({"filters": filters})).await?;
                let frame = peer.top_frame().await?;
                let info = peer.call("exceptionInfo", json!({"threadId": peer.thread})).await?;
                let text = link.marker(Mark::Throw)?.value("text").unwrap_or_default();
                ensure(info.to_string().contains(text), format!("the response does not mention {text:?}"))?;
                match peer.scopes(&frame).await?.iter().find(|scope| scope["expensive"] != true) {
                    Some(scope) => peer.children(scope).await.map(drop),
                    None => Ok(()),
                }
            },
        ),
        advisory(
            "exception_filters_off",
            Schema("SetExceptionBreakpointsRequest"),
            "With its filters turned off again, the adapter does not stop at an exception.",
            async |link: &mut Link| {
                let mut peer = about_to_throw(link).await?;
                peer.call("setExceptionBreakpoints", json!({"filters": filters(&peer)?})).await?;
                peer.call("setExceptionBreakpoints", json!({"filters": []})).await?;
                peer.run_to_end().await
            },
        ),
        required(
            "exception_options",
            Schema("ExceptionOptions"),
            "An option with no path and the mode `always` stops the program at any exception.",
            async |link: &mut Link| {
                let mut peer = about_to_throw(link).await?;
                peer.need("supportsExceptionOptions")?;
                catch(&mut peer, json!({"filters": [], "exceptionOptions": [{"breakMode": "always"}]})).await
            },
        ),
        required(
            "exception_filters_before_the_start",
            Schema("InitializedEvent and SetExceptionBreakpointsRequest"),
            "Filters that are set in the configuration hold once the program runs.",
            async |link: &mut Link| {
                let mut peer = link.connect_keeping(Mark::Throw).await?;
                peer.initialize().await?;
                peer.need("exceptionBreakpointFilters")?;
                let begun = peer.begin().await?;
                peer.finish_configuration(&begun, filters(&peer)?.into()).await?;
                // A runtime may throw and catch a few of its own while it starts.
                for _ in 0..100 {
                    peer.stop().await?;
                    if is_at_throw(&mut peer).await? {
                        return Ok(());
                    }
                    peer.resume("continue").await?;
                }
                Err(Stop::unsupported("the runtime throws too many exceptions of its own"))
            },
        ),
        required(
            "exception_filters_answered_in_order",
            Schema("SetExceptionBreakpointsResponse"),
            "If the response has breakpoints, it has one for each filter.",
            async |Paused(peer): &mut Paused| {
                peer.need("exceptionBreakpointFilters")?;
                let filters = filters(peer)?;
                let body = peer.call("setExceptionBreakpoints", json!({"filters": filters})).await?;
                let set = body["breakpoints"].as_array().ok_or_else(|| Stop::unsupported("the response has none"))?;
                let message = format!("the response has {} breakpoints for {} filters", set.len(), filters.len());
                ensure(set.len() == filters.len(), message)
            },
        ),
        required(
            "continue_after_exception",
            Schema("ContinueRequest"),
            "A program that has stopped at an exception shows its scopes, and can be let go to its end.",
            async |link: &mut Link| {
                let mut peer = about_to_throw(link).await?;
                let filters = filters(&peer)?;
                catch(&mut peer, json!({"filters": filters})).await?;
                let frame = peer.top_frame().await?;
                peer.scopes(&frame).await?;
                // It may stop again in each frame that the exception leaves.
                for _ in 0..100 {
                    peer.start("continue", json!({"threadId": peer.thread})).await?;
                    let awaited = Awaited::event("terminated").in_words("the end of the program");
                    match peer.stop_unless(awaited, &["exited", "terminated"]).await {
                        Ok(Some(_)) => {}
                        ended => return ended.map(drop),
                    }
                }
                Err(Stop::failed("the program stops at its exception again and again"))
            },
        ),
    ]
}

/// The filters are set late, so that nothing which a runtime throws while it starts gets in the way.
async fn about_to_throw(link: &Link) -> Outcome<Peer> {
    let mut peer = link.connect_keeping(Mark::Throw).await?;
    peer.initialize().await?;
    peer.need("exceptionBreakpointFilters")?;
    peer.run_to(&[Mark::Stop]).await?;
    Ok(peer)
}

fn filters(peer: &Peer) -> Outcome<Vec<Value>> {
    let offered = peer.capabilities["exceptionBreakpointFilters"].as_array();
    let offered = offered.ok_or_else(|| Stop::failed("exceptionBreakpointFilters is not a list"))?;
    Ok(offered.iter().map(|filter| filter["filter"].clone()).collect())
}

async fn catch(peer: &mut Peer, arguments: Value) -> Outcome {
    peer.call("setExceptionBreakpoints", arguments).await?;
    peer.resume("continue").await?;
    expect("the event stopped", &peer.stop().await?.body, json!({"reason": "exception"}))?;
    let line = peer.marker(Mark::Throw)?.line;
    ensure(is_at_throw(peer).await?, format!("no frame is at line {line}, `throw`"))
}

/// The top frames may be those of the runtime that throws.
async fn is_at_throw(peer: &mut Peer) -> Outcome<bool> {
    let line = peer.marker(Mark::Throw)?.line;
    Ok(peer.frames().await?.iter().any(|frame| frame["line"] == line))
}
