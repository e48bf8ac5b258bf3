//! Stopping where an exception is thrown.

use serde_json::{Value, json};

use crate::case::Source::Schema;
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
            "exceptionInfo tells of the exception at which the program has stopped.",
            async |link: &mut Link| {
                let mut peer = about_to_throw(link).await?;
                peer.need("supportsExceptionInfoRequest")?;
                let filters = filters(&peer)?;
                catch(&mut peer, json!({"filters": filters})).await?;
                let info = peer.call("exceptionInfo", json!({"threadId": peer.thread})).await?;
                let text = link.marker(Mark::Throw)?.value("text").unwrap_or_default();
                ensure(info.to_string().contains(text), format!("the response does not mention {text:?}"))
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
                peer.resume("continue").await?;
                peer.end().await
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
    // The top frames may be those of the runtime that throws.
    let line = peer.marker(Mark::Throw)?.line;
    ensure(
        peer.frames().await?.iter().any(|frame| frame["line"] == line),
        format!("no frame is at line {line}, `throw`"),
    )
}
