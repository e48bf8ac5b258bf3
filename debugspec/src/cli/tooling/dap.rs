//! DAP, as the commands see it.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use debugspec_harness::manifest::Manifest;
use debugspec_harness::protocols::dap::capability_for;
use debugspec_harness::{Error, Result, platform, text};
use debugspec_recorder::{child, npm};
use serde_json::Value;

use super::json::for_each_object;
use super::protocol::{Extraction, Recording, Tooling};
use crate::cli::recorder::own::OwnClient;

pub struct Dap;

impl Tooling for Dap {
    fn record<'a>(&self, client: OwnClient<'a>) -> Recording<'a> {
        Box::pin(crate::cli::recorder::dap::record(client))
    }

    fn runner(&self) -> &'static str {
        "runner-dap"
    }

    fn template(&self) -> &'static str {
        debugspec_harness::server::DAP_TEMPLATE
    }

    fn claim(&self) -> &'static str {
        "capability"
    }

    fn manifest_heading(&self) -> &'static str {
        "# The adapter must go on claiming each of these.\n"
    }

    fn claimed_by<'a>(&self, manifest: &'a Manifest, command: &'a str, capability: Option<&str>) -> Option<&'a str> {
        match capability.or(capability_for(command)) {
            Some(capability) => manifest.capabilities.get(capability).map(String::as_str),
            // What needs no capability is asked of every adapter.
            None => Some(command),
        }
    }

    fn described<'a>(&self, message: &'a Value, _: &'a Value) -> &'a Value {
        message
    }

    fn package(&self) -> &'static str {
        "@vscode/debugprotocol"
    }

    fn has_major_version(&self, major: u64) -> bool {
        major > 0
    }

    fn model_file(&self) -> &'static str {
        "harness/protocol/dap.json"
    }

    fn extract<'a>(&self, package: &'a Path) -> Extraction<'a> {
        Box::pin(definitions(package))
    }
}

const GENERATOR: (&str, &str) = ("ts-json-schema-generator", "2.4.0");
const GENERATOR_DEADLINE: Duration = Duration::from_secs(120);

/// The package has only TypeScript declarations, so they go through a schema generator.
async fn definitions(package: &Path) -> Result<String> {
    let (name, version) = GENERATOR;
    let generator = npm::install(name, version).await?.modules.join(name);
    let scratch = platform::scratch().map_err(Error::new)?;
    let file = scratch.path().join("schema.json");
    let mut command = Command::new("node");
    command.arg(generator.join(format!("bin/{name}.js"))).arg("--out").arg(&file).current_dir(package);
    command.args(["--path", "lib/debugProtocol.d.ts", "--expose", "all", "--jsDoc", "none"]);
    command.args(["--additional-properties", "--no-type-check"]);
    child::run(&mut command, GENERATOR_DEADLINE, &format!("{name} failed")).await?;
    let schema = serde_json::from_str(&text::read(&file)?.replace("DebugProtocol.", ""));
    let mut schema: Value = schema.map_err(|cause| Error::new(format!("{name} wrote no schema: {cause}")))?;
    // TypeScript has one type of number. In the specification they are all integers, but for percentages.
    for_each_object(&mut schema, "", &|key, object| {
        if let Some(kind) = object.get_mut("type").filter(|kind| *kind == "number" && key != "percentage") {
            *kind = "integer".into();
        }
    });
    let definitions = schema["definitions"].as_object().into_iter().flatten();
    let lines: Vec<_> = definitions.map(|(name, shape)| format!("{name:?}:{shape}")).collect();
    Ok(format!("\"definitions\":{{\n{}\n}}}}\n", lines.join(",\n")))
}
