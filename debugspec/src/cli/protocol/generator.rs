//! Writes the runner's typed protocol layer from the pinned model and the runner's manifest.
//!
//! It reads the JSON itself, and not through the harness's `Model`, so that one mistake cannot hide on both sides.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use debugspec_harness::manifest::{Kind, Manifest};
use heck::{ToSnakeCase, ToUpperCamelCase};
use serde_json::{Value, json};

const DOCUMENTATION: &str = "https://chromedevtools.github.io/devtools-protocol/tot/";
pub const HEADER: &str = "//! Generated from the pinned protocol model and `manifest.toml`. Do not edit.\n";

/// Commands whose handlers keep the reply, because it may come after they return.
const DEFERRED: [&str; 6] = [
    "Browser.close",
    "Runtime.awaitPromise",
    "Runtime.callFunctionOn",
    "Runtime.evaluate",
    "Runtime.runScript",
    "Target.detachFromTarget",
];

/// Each file of the layer by name, or else the commands, events and types that the model lacks.
pub fn generate(model: &Value, manifest: &Manifest) -> Result<BTreeMap<String, String>, Vec<String>> {
    let (code, kept, done, missing) = Default::default();
    let mut generator = Generator { model, code, kept, done, missing };
    let mut root = String::new();
    for (kind, agent) in [(Kind::Engine, "session::Agent"), (Kind::Browser, "browser::Agent")] {
        let claims = manifest.sessions.get(&kind).cloned().unwrap_or_default();
        // What a browser session passes on to an engine is dispatched there.
        let is_own =
            |name: &&String| kind == Kind::Engine || name.starts_with("Browser.") || name.starts_with("Target.");
        for (section, names) in [("commands", &claims.methods), ("events", &claims.events)] {
            generator.missing.extend(names.iter().filter(|name| find(model, section, name).is_none()).cloned());
        }
        let methods: Vec<_> = claims.methods.iter().filter(is_own).collect();
        let list: String = methods.iter().map(|method| format!("    {method:?},\n")).collect();
        let arms: String = methods.iter().map(|method| generator.command(method)).collect();
        claims.events.iter().filter(is_own).for_each(|event| generator.event(event));
        write!(
            root,
            "\npub const {}_METHODS: &[&str] = &[\n{list}];\n\n\
             pub fn dispatch_{kind}(agent: &super::{agent}, call: super::envelope::Call) {{\n    \
             match call.method {{\n{arms}        _ => call.not_found(),\n    }}\n}}\n",
            kind.to_string().to_uppercase()
        )
        .unwrap();
    }
    if !generator.missing.is_empty() {
        return Err(Vec::from_iter(generator.missing));
    }
    let modules: String =
        generator.code.keys().map(|domain| format!("pub mod {};\n", domain.to_snake_case())).collect();
    let mut files = BTreeMap::from([("mod.rs".into(), format!("{HEADER}\n{modules}{root}"))]);
    for (domain, code) in &generator.code {
        files.insert(format!("{}.rs", domain.to_snake_case()), format!("{HEADER}\nuse crate::cdp::wire::*;\n{code}"));
    }
    let domains: Vec<_> = generator.kept.into_values().collect();
    let served = json!({ "version": { "major": "1", "minor": "3" }, "domains": domains });
    files.insert("protocol.json".into(), format!("{served}\n"));
    Ok(files)
}

/// A command, event or type, such as `("commands", "Runtime.evaluate")`.
fn find<'a>(model: &'a Value, section: &str, path: &str) -> Option<&'a Value> {
    let (domain, name) = path.split_once('.')?;
    let domain = items(&model["domains"]).iter().find(|candidate| candidate["domain"] == domain)?;
    items(&domain[section]).iter().find(|item| item["name"] == name || item["id"] == name)
}

struct Generator<'a> {
    model: &'a Value,
    /// By domain: the Rust code, and the part of the model that it came from.
    code: BTreeMap<String, String>,
    kept: BTreeMap<String, Value>,
    done: BTreeSet<(&'static str, String)>,
    missing: BTreeSet<String>,
}

impl<'a> Generator<'a> {
    /// Returns the command's arm of the dispatcher.
    fn command(&mut self, path: &str) -> String {
        let (domain, name) = path.split_once('.').unwrap();
        let (command, is_new) = self.keep("commands", path);
        for (list, suffix) in [("parameters", "Params"), ("returns", "Returns")] {
            if is_new && !items(&command[list]).is_empty() {
                self.structure(domain, &(name.to_upper_camel_case() + suffix), &command[list], &link(path, "method"));
            }
        }
        let handler = format!("agent.{}_{}", domain.to_snake_case(), name.to_snake_case());
        let (pattern, params) = if items(&command["parameters"]).is_empty() {
            ("super::wire::Empty {}", None)
        } else {
            ("params", Some("params"))
        };
        let returns = match items(&command["returns"]) {
            [] => "()".into(),
            _ => format!("{}::{}Returns", domain.to_snake_case(), name.to_upper_camel_case()),
        };
        let (how, reply) = if DEFERRED.contains(&path) { ("defer", Some("reply")) } else { ("answer", None) };
        let bound = [Some(pattern), reply].into_iter().flatten().collect::<Vec<_>>().join(", ");
        let passed = [params, reply].into_iter().flatten().collect::<Vec<_>>().join(", ");
        format!("        {path:?} => call.{how}::<_, {returns}>(|{bound}| {handler}({passed})),\n")
    }

    fn event(&mut self, path: &str) {
        let (domain, name) = path.split_once('.').unwrap();
        let (event, name) = (self.keep("events", path).0, name.to_upper_camel_case());
        self.structure(domain, &name, &event["parameters"], &link(path, "event"));
        self.emit(domain, &format!("\nimpl Event for {name} {{\n    const METHOD: &str = {path:?};\n}}\n"));
    }

    fn keep(&mut self, section: &'static str, path: &str) -> (&'a Value, bool) {
        let is_new = self.done.insert((section, path.into()));
        let Some(item) = find(self.model, section, path) else {
            self.missing.insert(path.into());
            return (&Value::Null, false);
        };
        if is_new {
            let domain = path.split_once('.').unwrap().0;
            let empty = || json!({ "domain": domain, "types": [], "commands": [], "events": [] });
            self.kept.entry(domain.into()).or_insert_with(empty)[section].as_array_mut().unwrap().push(item.clone());
        }
        (item, is_new)
    }

    fn structure(&mut self, domain: &str, name: &str, fields: &Value, doc: &str) {
        let mut code =
            format!("\n{doc}#[derive(Clone, Debug, Default, Deserialize, Serialize)]\npub struct {name} {{\n");
        for field in items(fields) {
            let wire_name = text(&field["name"]);
            let mut rust_type = self.rust_type(domain, field, &format!("{name}{}", wire_name.to_upper_camel_case()));
            let mut attributes = format!("rename = {wire_name:?}");
            if rust_type == name {
                rust_type = format!("Box<{name}>");
            }
            if field["optional"] == true {
                attributes += r#", default, skip_serializing_if = "Option::is_none""#;
                attributes += if rust_type == "Json" { r#", deserialize_with = "present""# } else { "" };
                rust_type = format!("Option<{rust_type}>");
            }
            let rust_name = if wire_name == "type" { "r#type".into() } else { wire_name.to_snake_case() };
            writeln!(code, "    #[serde({attributes})]\n    pub {rust_name}: {rust_type},").unwrap();
        }
        self.emit(domain, &(code + "}\n"));
    }

    fn enumeration(&mut self, domain: &str, name: &str, values: &[Value]) {
        let variant = |value| format!("    #[serde(rename = {value})]\n    {},\n", text(value).to_upper_camel_case());
        let variants: String = values.iter().map(variant).collect();
        let derives = "#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]";
        self.emit(domain, &format!("\n{derives}\npub enum {name} {{\n    #[default]\n{variants}}}\n"));
    }

    /// `name` is for an enum or a struct that is defined in place.
    fn rust_type(&mut self, domain: &str, schema: &Value, name: &str) -> String {
        if let Some(reference) = schema["$ref"].as_str() {
            return self.named_type(domain, reference);
        }
        match text(&schema["type"]) {
            "string" if schema["enum"].is_null() => "String".into(),
            "string" => {
                self.enumeration(domain, name, items(&schema["enum"]));
                name.into()
            }
            "integer" => "i64".into(),
            "number" => "Number".into(),
            "boolean" => "bool".into(),
            "array" => format!("Vec<{}>", self.rust_type(domain, &schema["items"], name)),
            _ => "Json".into(),
        }
    }

    fn named_type(&mut self, from: &str, reference: &str) -> String {
        let (domain, name) = reference.split_once('.').unwrap_or((from, reference));
        let path = format!("{domain}.{name}");
        let (definition, is_new) = self.keep("types", &path);
        if definition["properties"].is_null() && definition["enum"].is_null() {
            return self.rust_type(domain, definition, name);
        } else if is_new && definition["enum"].is_null() {
            self.structure(domain, name, &definition["properties"], &link(&path, "type"));
        } else if is_new {
            self.enumeration(domain, name, items(&definition["enum"]));
        }
        if domain == from { name.into() } else { format!("super::{}::{name}", domain.to_snake_case()) }
    }

    fn emit(&mut self, domain: &str, code: &str) {
        self.code.entry(domain.into()).or_default().push_str(code);
    }
}

fn link(path: &str, kind: &str) -> String {
    format!("/// <{DOCUMENTATION}{}>\n", path.replace('.', &format!("/#{kind}-")))
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text(string: &Value) -> &str {
    string.as_str().unwrap_or_default()
}
