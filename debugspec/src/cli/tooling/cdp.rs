//! CDP, as the commands see it.

use std::path::Path;

use debugspec_harness::{Error, Result, text};
use serde_json::{Map, Value};

use super::json::for_each_object;
use super::protocol::{Extraction, Recording, Tooling};
use crate::cli::recorder::own::OwnClient;

pub struct Cdp;

impl Tooling for Cdp {
    fn record<'a>(&self, client: OwnClient<'a>) -> Recording<'a> {
        Box::pin(crate::cli::recorder::cdp::record(client))
    }

    fn runner(&self) -> &'static str {
        "runner"
    }

    fn template(&self) -> &'static str {
        debugspec_harness::server::TEMPLATE
    }

    fn claim(&self) -> &'static str {
        "method"
    }

    fn manifest_heading(&self) -> &'static str {
        "# A listed method must be answered, and every other must get -32601.
# `unmeasured` ones were too dangerous to try, and may do either: move those that the server has to `methods`.
"
    }

    fn described<'a>(&self, _: &'a Value, body: &'a Value) -> &'a Value {
        body
    }

    fn package(&self) -> &'static str {
        "devtools-protocol"
    }

    fn has_major_version(&self, major: u64) -> bool {
        major == 0
    }

    fn model_file(&self) -> &'static str {
        "harness/protocol/cdp.json"
    }

    fn extract<'a>(&self, package: &'a Path) -> Extraction<'a> {
        Box::pin(async { domains(package) })
    }
}

fn domains(package: &Path) -> Result<String> {
    let mut lines = Vec::new();
    for part in ["browser", "js"] {
        let file = package.join(format!("json/{part}_protocol.json"));
        let mut protocol: Value =
            serde_json::from_str(&text::read(&file)?).map_err(|cause| Error::in_file(&file, cause))?;
        for_each_object(&mut protocol, "", &|_, object| drop(object.shift_remove("description")));
        let domains = protocol["domains"].as_array().ok_or_else(|| Error::in_file(&file, "has no `domains`"))?;
        lines.extend(domains.iter().filter_map(Value::as_object).map(domain_lines));
    }
    Ok(format!("\"domains\":[\n{}\n]}}\n", lines.join(",\n")))
}

fn domain_lines(domain: &Map<String, Value>) -> String {
    let fields = domain.iter().map(|(key, value)| match value {
        Value::Array(items) if key != "dependencies" => {
            format!("{key:?}:[\n{}\n]", items.iter().map(Value::to_string).collect::<Vec<_>>().join(",\n"))
        }
        _ => format!("{key:?}:{value}"),
    });
    format!("{{{}}}", fields.collect::<Vec<_>>().join(","))
}
