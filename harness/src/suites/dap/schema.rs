//! A case for the schema of each response and event that any session has. The monitor holds all others to it too.

use super::tour;
use crate::case::context::Cx;
use crate::case::outcome::Stop;
use crate::case::{Case, Source, required};

/// Those of the tour whose response has a body.
const RESPONSES: [&str; 9] = [
    "initialize",
    "setBreakpoints",
    "setExceptionBreakpoints",
    "threads",
    "stackTrace",
    "scopes",
    "variables",
    "evaluate",
    "continue",
];
const EVENTS: [&str; 11] = [
    "breakpoint",
    "capabilities",
    "continued",
    "exited",
    "loadedSource",
    "module",
    "output",
    "process",
    "stopped",
    "terminated",
    "thread",
];

pub fn cases() -> Vec<Case> {
    let responses = RESPONSES.map(|name| case("response", name, format!("The response to {name} fits the schema.")));
    let events = EVENTS.map(|name| case("event", name, format!("The event {name} fits the schema.")));
    responses.into_iter().chain(events).collect()
}

fn case(sort: &'static str, name: &'static str, requirement: String) -> Case {
    let body = async move |cx: &mut Cx| match tour::report(cx, name).await? {
        true => Ok(()),
        false => Err(Stop::unsupported(format!("no such {sort} came in a whole session"))),
    };
    required(format!("{sort}::{name}"), Source::Schema(name), requirement, body).owning(name).in_group(tour::GROUP)
}
