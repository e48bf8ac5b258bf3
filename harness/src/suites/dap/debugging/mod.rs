//! Each request has its effect, and each capability that is claimed works.

mod breakpoints;
mod changing;
mod conditions;
mod evaluating;
mod exceptions;
mod functions;
mod jumps;
mod lists;
mod machine;
mod references;
mod sources;
mod stack;
mod stepping;
mod updates;
mod variables;

use serde_json::Value;

use crate::case::outcome::{Outcome, Stop};
use crate::case::{Case, suite};
use crate::protocols::dap::Peer;
use crate::server::Mark;
pub(super) use stack::has_unique_ids;

pub fn cases() -> Vec<Case> {
    let topics = [
        breakpoints::cases(),
        updates::cases(),
        sources::cases(),
        functions::cases(),
        conditions::cases(),
        stepping::cases(),
        jumps::cases(),
        stack::cases(),
        variables::cases(),
        references::cases(),
        lists::cases(),
        evaluating::cases(),
        changing::cases(),
        exceptions::cases(),
        machine::cases(),
    ];
    suite("dap::debugging", topics.concat())
}

impl Peer {
    /// Starts the program of an adapter that has this capability, and gives the frame in which it stops.
    async fn frame_for(&mut self, capability: &str, mark: Mark) -> Outcome<Value> {
        self.need(capability)?;
        self.run_to(&[mark]).await?;
        self.top_frame().await
    }

    async fn caller(&mut self) -> Outcome<Value> {
        self.frames().await?.into_iter().nth(1).ok_or_else(|| Stop::failed("the stack lacks the frame of the caller"))
    }

    fn function_at(&self, mark: Mark) -> Outcome<String> {
        self.marker(mark)?.function.ok_or_else(|| Stop::unsupported(format!("the `{mark}` marker names no function")))
    }

    /// The path and the value of a field of a structured variable at `stop`, such as `point.x`.
    fn nested_value(&self) -> Outcome<(String, String)> {
        let nested = self.marker(Mark::Stop)?.values.into_iter().find(|(path, _)| path.contains('.'));
        nested.ok_or_else(|| Stop::unsupported("the marker has no structured variable"))
    }

    /// One in the debuggee, as an editor would show it now.
    fn breakpoint(&mut self, index: usize) -> Value {
        self.connection().breakpoints.get(index).cloned().unwrap_or_default()
    }
}
