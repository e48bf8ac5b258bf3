//! A model as it is pinned: the facts of a release without its descriptions, a definition on each line.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use debugspec_harness::schema::Model;
use debugspec_harness::{Error, Protocol, Result, platform, text};
use debugspec_recorder::{child, npm};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

/// `package` is the folder in which that version is installed.
pub async fn of_package(protocol: Protocol, version: &str, package: &Path) -> Result<String> {
    let body = match protocol {
        Protocol::Cdp => domains(package)?,
        Protocol::Dap => definitions(package).await?,
    };
    Ok(sealed(version, &body))
}

/// Whether these are still the facts of the release that they name. The checksum tells without the network.
pub fn is_intact(facts: &str) -> bool {
    let revision = Model::parse(facts).ok().and_then(|model| model.revision);
    revision.zip(facts.split_once('\n')).is_some_and(|(revision, (_, body))| sealed(&revision, body) == facts)
}

fn sealed(revision: &str, body: &str) -> String {
    let checksum = Sha256::new().chain_update(revision).chain_update(body).finalize();
    format!("{{\"revision\":{},\"sha256\":\"{checksum:x}\",\n{body}", Value::from(revision))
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

/// `visit` also gets the key under which the object is.
fn for_each_object(value: &mut Value, key: &str, visit: &impl Fn(&str, &mut Map<String, Value>)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| for_each_object(item, key, visit)),
        Value::Object(object) => {
            visit(key, object);
            object.iter_mut().for_each(|(key, field)| for_each_object(field, key, visit));
        }
        _ => {}
    }
}
