//! CDP, as the rest of the harness sees it.

use std::sync::Arc;

use futures_util::future::LocalBoxFuture;

use super::server::Server;
use super::{domains, health};
use crate::case::Case;
use crate::case::context::Cx;
use crate::case::outcome::Outcome;
use crate::protocols::{Dialect, Facts};
use crate::run::vitals::ANSWERS_SOMETHING;
use crate::schema::{Model, Operation, Shape};
use crate::server::{Running, Target};

pub struct Cdp;

impl Dialect for Cdp {
    fn facts(&self) -> &'static Facts {
        &Facts {
            title: "CDP",
            server_schemes: &["http", "https"],
            socket_schemes: &["ws", "wss"],
            has_web_wires: true,
            has_debuggee: false,
            has_sessions: true,
            schema_key: "domains",
            field_prefixes: ["parameters", "returns"],
            server_commands: &[],
            claims_type: None,
            error_type: None,
        }
    }

    fn model(&self) -> Arc<Model> {
        domains::pinned()
    }

    fn read_schema(&self, model: &mut Model, text: &str) -> serde_json::Result<()> {
        domains::add(model, text)
    }

    fn parameters<'a>(&self, _: &'a Model, command: &'a Operation) -> &'a [Shape] {
        &command.parameters
    }

    fn cases(&self) -> Vec<Case> {
        crate::suites::cdp::cases()
    }

    fn start<'a>(&self, target: &'a Target, _: bool) -> LocalBoxFuture<'a, Outcome<Box<dyn Running>>> {
        Box::pin(async { Ok(Box::new(Server::start(target).await?) as _) })
    }

    fn answers<'a>(&self, cx: &'a Cx) -> LocalBoxFuture<'a, Outcome> {
        // Where a case that always runs tries every method, a refusal is left to it.
        let may_refuse = cx.run().case_names.iter().any(|name| name == ANSWERS_SOMETHING);
        Box::pin(async move { health::answers(&cx.link().await?, may_refuse).await })
    }
}
