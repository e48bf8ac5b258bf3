//! Recording the Debug Adapter Protocol, and learning from its real clients.

mod cause;
mod logs;
mod pump;
mod stage;
mod wiretap;
mod withhold;

use debugspec_handshakes::client::{Scenario, Subject};
use debugspec_handshakes::{Entry, Transcript};
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::failure::Cause;
use debugspec_harness::case::outcome::Outcome;
use futures_util::future::LocalBoxFuture;
pub use wiretap::Wiretap;

use crate::live::{BrokenStep, Live, Observed};
use crate::stage::{Stage, Withholding};

pub(crate) struct Dap;

/// Each scenario has an adapter and a debuggee of its own, so there is nothing to spare and nothing to tidy.
impl Live for Dap {
    fn usual_server(&self, _: Subject) -> &'static str {
        "runner-dap"
    }

    fn count_in_use<'a>(&self, _: &'a Cx) -> LocalBoxFuture<'a, Outcome<usize>> {
        Box::pin(async { Ok(0) })
    }

    fn stage<'a>(&self, cx: &'a Cx, scenario: &'a Scenario) -> LocalBoxFuture<'a, Outcome<Box<dyn Stage>>> {
        Box::pin(async { Ok(Box::new(stage::AdapterStage::set(cx, scenario).await?) as _) })
    }

    fn deprive<'a>(&self, _: &'a Cx, _: &'a Withholding) -> LocalBoxFuture<'a, Outcome> {
        Box::pin(async { Ok(()) })
    }

    fn tidy<'a>(&self, _: &'a Cx, _: &'a [Entry]) -> LocalBoxFuture<'a, Outcome> {
        Box::pin(async { Ok(()) })
    }

    fn observe(&self, entries: &[Entry], observed: &mut Observed) {
        observed.habits.extend(debugspec_handshakes::dap::habits(&Transcript::new(entries)));
    }

    fn cause(&self, broken: &BrokenStep) -> Option<Cause> {
        cause::find(broken)
    }
}
