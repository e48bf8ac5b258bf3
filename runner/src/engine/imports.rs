//! How `import` finds and loads a module.

use std::io;
use std::rc::Weak;
use std::sync::Arc;

use url::Url;

use super::raw::{self, Js, Loaded};
use super::{Engine, Form, Thrown, Value};
use crate::surrogates;

/// Gives the source of the module at a URL.
pub type ModuleSource = Arc<dyn Fn(&str) -> io::Result<String> + Send + Sync>;

/// Gives the URL for the importing module's URL and a specifier.
pub type ModuleResolver = Arc<dyn Fn(&str, &str) -> io::Result<String> + Send + Sync>;

pub(super) struct Importer(pub Weak<Engine>);

impl Importer {
    fn attempt<T>(&self, work: impl FnOnce(&Engine) -> Result<T, Thrown>) -> rquickjs::Result<T> {
        let engine = self.0.upgrade().ok_or(rquickjs::Error::Unknown)?;
        work(&engine).map_err(|thrown| engine.realm.throw(thrown))
    }
}

impl raw::Importer for Importer {
    fn resolve(&self, base: &str, specifier: &str) -> rquickjs::Result<String> {
        self.attempt(|engine| {
            engine.imports.update(|count| count + 1);
            let url = engine.settings.resolver.as_deref().unwrap_or(&resolve)(base, specifier);
            url.map_err(|error| {
                engine.error("TypeError", &format!("Cannot resolve '{specifier}' from '{base}': {error}"))
            })
        })
    }

    fn load(&self, url: &str, attributes: Js) -> rquickjs::Result<Loaded> {
        self.attempt(|engine| {
            let failed = |class, problem: &str| engine.error(class, &format!("Cannot load module '{url}': {problem}"));
            let format = format_of(&engine.realm.wrap(attributes)).map_err(|problem| failed("TypeError", &problem))?;
            let read =
                engine.settings.modules.as_ref().ok_or_else(|| failed("Error", "the host provides no modules"))?;
            let source = read(url).map_err(|error| failed("Error", &error.to_string()))?;
            let source = surrogates::protect(&source).into_owned();
            match format {
                Format::Json => engine.parse_json(&source).map(|value| Loaded::Data(value.js)),
                Format::Text => engine.string(&source).map(|value| Loaded::Data(value.js)),
                Format::JavaScript => match engine.compile(url, source, Form::Module) {
                    Ok(program) => Ok(Loaded::Code(program.compiled)),
                    Err(rejected) => Err(rejected.thrown),
                },
            }
        })
    }
}

enum Format {
    JavaScript,
    Json,
    Text,
}

/// An attribute that is not understood is an error, since it may be there to keep a file from being run.
fn format_of(attributes: &Value) -> Result<Format, String> {
    attributes.own_properties().try_fold(Format::JavaScript, |_, attribute| {
        match (attribute.name.as_str(), attribute.value().map(Value::description).unwrap_or_default().as_str()) {
            ("type", "json") => Ok(Format::Json),
            ("type", "text") => Ok(Format::Text),
            (name, value) => Err(format!("the import attribute {name}: '{value}' is not supported")),
        }
    })
}

/// As on the web, a path is relative to the importing module. Any other name is the host's to interpret.
fn resolve(base: &str, specifier: &str) -> io::Result<String> {
    if !["./", "../", "/"].iter().any(|prefix| specifier.starts_with(prefix)) {
        return Ok(specifier.into());
    }
    Url::parse(base).and_then(|base| base.join(specifier)).map(Into::into).map_err(io::Error::other)
}
