//! From a release on npm to a model as it is pinned: the facts without the descriptions, a definition on each line.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use debugspec_harness::schema::Model;
use debugspec_harness::{Error, Protocol, Result, platform, schedule, text};
use debugspec_recorder::child::Logged;
use debugspec_recorder::clients::Package;
use debugspec_recorder::{cache, npm};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

pub struct Release {
    /// A bare `latest` does not say.
    pub protocol: Option<Protocol>,
    version: String,
}

impl Release {
    /// `VERSION`, `latest`, or `PACKAGE@VERSION_OR_TAG`.
    pub fn named(name: &str) -> Option<Self> {
        let in_full = |protocol| Some((Some(protocol), name.strip_prefix(package_name(protocol))?.strip_prefix('@')?));
        let (protocol, version) = match name.split('.').map(str::parse).collect::<Result<Vec<u64>, _>>().as_deref() {
            // Every release of devtools-protocol is 0.0.N, and those of DAP began with 1.
            Ok([0, _, _]) => (Some(Protocol::Cdp), name),
            Ok([_, _, _]) => (Some(Protocol::Dap), name),
            _ if name == "latest" => (None, name),
            _ => in_full(Protocol::Cdp).or_else(|| in_full(Protocol::Dap))?,
        };
        // npm would also take a path or a URL, and the text becomes part of a folder's name.
        let is_plain = version.starts_with(|first: char| first.is_ascii_alphanumeric())
            && version.chars().all(|letter| letter.is_ascii_alphanumeric() || ".-".contains(letter));
        is_plain.then(|| Self { protocol, version: version.into() })
    }

    pub fn facts(&self, protocol: Protocol) -> Result<String> {
        schedule::runtime().block_on(async {
            let (version, folder) = install(package_name(protocol), &self.version).await?;
            let body = match protocol {
                Protocol::Cdp => domains(folder)?,
                Protocol::Dap => definitions(folder).await?,
            };
            Ok(sealed(&version, &body))
        })
    }
}

pub fn package_name(protocol: Protocol) -> &'static str {
    match protocol {
        Protocol::Cdp => "devtools-protocol",
        Protocol::Dap => "@vscode/debugprotocol",
    }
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

/// The exact version, and the folder of the package.
async fn install(name: &'static str, version: &str) -> Result<(String, PathBuf)> {
    // The cache keeps a scoped package in a folder named after the scope.
    let scope = cache::folder()?.join(name).with_file_name("");
    std::fs::create_dir_all(&scope).map_err(|cause| Error::in_file(&scope, cause))?;
    let installed = npm::install(Package { name, pinned: "latest" }, Some(version)).await?;
    Ok((installed.version, installed.modules.join(name)))
}

fn domains(package: PathBuf) -> Result<String> {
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
async fn definitions(package: PathBuf) -> Result<String> {
    let (name, version) = GENERATOR;
    let (_, generator) = install(name, version).await?;
    let scratch = platform::scratch().map_err(Error::new)?;
    let file = scratch.path().join("schema.json");
    let mut command = Command::new("node");
    command.arg(generator.join(format!("bin/{name}.js"))).arg("--out").arg(&file).current_dir(package);
    command.args(["--path", "lib/debugProtocol.d.ts", "--expose", "all", "--jsDoc", "none"]);
    command.args(["--additional-properties", "--no-type-check"]);
    let mut node = Logged::spawn(command.stdin(Stdio::null()).stdout(Stdio::null()))?;
    match tokio::time::timeout(GENERATOR_DEADLINE, node.wait()).await {
        Ok(status) if status.success() => {}
        Ok(_) => return Err(Error::new(format!("{name} failed:\n{}", node.stderr()))),
        Err(_) => return Err(Error::new(format!("{name} did not finish within {GENERATOR_DEADLINE:?}"))),
    }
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
