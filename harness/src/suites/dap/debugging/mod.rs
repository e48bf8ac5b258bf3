//! Each request has its effect, and each capability that is claimed works.

mod breakpoints;
mod conditions;
mod exceptions;
mod machine;
mod stack;
mod stepping;
mod variables;

use serde_json::Value;

use crate::case::outcome::Outcome;
use crate::case::{Case, suite};
use crate::protocols::dap::Peer;
use crate::server::Mark;

pub fn cases() -> Vec<Case> {
    let topics = [
        breakpoints::cases(),
        conditions::cases(),
        stepping::cases(),
        stack::cases(),
        variables::cases(),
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

    /// The name and the value of the marker's first variable.
    fn first_value(&self, mark: Mark) -> Outcome<(String, String)> {
        Ok(self.marker(mark)?.values.into_iter().next().unwrap_or_default())
    }
}
