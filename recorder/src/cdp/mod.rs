//! Recording the Chrome DevTools Protocol, and learning from its real clients.

mod cause;
mod habits;
mod logs;
mod proxy;
mod stage;

use debugspec_handshakes::Entry;
use debugspec_handshakes::client::{Scenario, Subject};
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::failure::Cause;
use debugspec_harness::case::outcome::Outcome;
use debugspec_harness::protocols::cdp::guest;
use futures_util::future::LocalBoxFuture;
pub use proxy::PIPE_ARGUMENT;
pub use stage::ServerStage;

use crate::live::{BrokenStep, Live, Observed};
use crate::stage::{Stage, Withholding};

pub(crate) struct Cdp;

impl Live for Cdp {
    fn usual_server(&self, subject: Subject) -> &'static str {
        match subject {
            Subject::Browser | Subject::Launch | Subject::OpenPage => "chromium",
            Subject::Engine | Subject::EngineByBrowser => "runner",
            Subject::AnyScript | Subject::Debuggee => "node",
        }
    }

    fn count_in_use<'a>(&self, cx: &'a Cx) -> LocalBoxFuture<'a, Outcome<usize>> {
        Box::pin(async { guest::pages_in_use(&cx.link().await?).await })
    }

    fn stage<'a>(&self, cx: &'a Cx, scenario: &'a Scenario) -> LocalBoxFuture<'a, Outcome<Box<dyn Stage>>> {
        Box::pin(async move { Ok(Box::new(ServerStage::set(cx, scenario.subject).await?) as _) })
    }

    fn deprive<'a>(&self, cx: &'a Cx, withholding: &'a Withholding) -> LocalBoxFuture<'a, Outcome> {
        Box::pin(stage::withhold_first_page(cx, withholding))
    }

    fn tidy<'a>(&self, cx: &'a Cx, entries: &'a [Entry]) -> LocalBoxFuture<'a, Outcome> {
        Box::pin(stage::tidy(cx, entries))
    }

    fn observe(&self, entries: &[Entry], observed: &mut Observed) {
        habits::observe(entries, observed);
    }

    fn cause(&self, broken: &BrokenStep) -> Option<Cause> {
        cause::find(broken)
    }
}
