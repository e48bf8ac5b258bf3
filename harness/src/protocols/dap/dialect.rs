//! DAP, as the rest of the harness sees it.

use std::sync::{Arc, LazyLock};

use futures_util::future::LocalBoxFuture;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::adapters::Adapters;
use super::definitions;
use crate::case::Case;
use crate::case::context::Cx;
use crate::case::outcome::Outcome;
use crate::protocols::{Dialect, Facts, Protocol};
use crate::schema::{Model, Operation, Shape};
use crate::server::{Running, Target};

pub struct Dap;

impl Dialect for Dap {
    fn facts(&self) -> &'static Facts {
        &Facts {
            title: "DAP",
            server_schemes: &["tcp"],
            socket_schemes: &[],
            has_web_wires: false,
            has_debuggee: true,
            has_sessions: false,
            schema_key: "definitions",
            // The fields are `arguments` and `body`, which need nothing to tell them apart.
            field_prefixes: ["", ""],
            server_commands: &["runInTerminal", "startDebugging"],
            claims_type: Some("Capabilities"),
            error_type: Some("Message"),
        }
    }

    fn model(&self) -> Arc<Model> {
        static PINNED: LazyLock<Arc<Model>> = LazyLock::new(|| {
            let mut model = Model { protocol: Protocol::Dap, ..Model::default() };
            Dap.read_schema(&mut model, include_str!("../../../protocol/dap.json")).expect("the pinned model is valid");
            Arc::new(model)
        });
        Arc::clone(&PINNED)
    }

    fn read_schema(&self, model: &mut Model, text: &str) -> serde_json::Result<()> {
        #[derive(Deserialize)]
        struct File {
            revision: Option<String>,
            definitions: Map<String, Value>,
        }
        let file: File = serde_json::from_str(text)?;
        model.revision = file.revision;
        definitions::add(model, &file.definitions);
        Ok(())
    }

    fn parameters<'a>(&self, model: &'a Model, command: &'a Operation) -> &'a [Shape] {
        match &command.parameters[..] {
            [arguments] => &model.resolve(arguments).properties,
            fields => fields,
        }
    }

    fn cases(&self) -> Vec<Case> {
        crate::suites::dap::cases()
    }

    fn start<'a>(&self, target: &'a Target, has_come_up: bool) -> LocalBoxFuture<'a, Outcome<Box<dyn Running>>> {
        Box::pin(async move { Ok(Box::new(Adapters::start(target, has_come_up).await?) as _) })
    }

    fn answers<'a>(&self, cx: &'a Cx) -> LocalBoxFuture<'a, Outcome> {
        Box::pin(async { cx.adapter_link().await?.connect().await?.initialize().await.map(drop) })
    }
}
