//! How `import` finds and loads a module.

use std::borrow::Cow;
use std::io;
use std::rc::Weak;
use std::sync::Arc;

use url::Url;

use super::raw::{self, Compiled};
use super::{Engine, Form, Thrown};
use crate::surrogates;

/// Gives the source of the module at a URL.
pub type ModuleSource = Arc<dyn Fn(&str) -> io::Result<String> + Send + Sync>;

pub(super) struct Importer(pub Weak<Engine>);

impl Importer {
    fn attempt<T>(&self, work: impl FnOnce(&Engine) -> Result<T, Thrown>) -> rquickjs::Result<T> {
        let engine = self.0.upgrade().ok_or(rquickjs::Error::Unknown)?;
        work(&engine).map_err(|thrown| engine.realm.throw(thrown))
    }
}

impl raw::Importer for Importer {
    fn resolve(&self, base: &str, specifier: &str) -> rquickjs::Result<String> {
        self.attempt(|engine| resolve(base, specifier).map_err(|problem| engine.error("TypeError", &problem)))
    }

    fn load(&self, url: &str) -> rquickjs::Result<Compiled> {
        self.attempt(|engine| {
            let source = engine.settings.modules.as_ref().map_or(Err("the host provides no modules".into()), |read| {
                read(url).map_err(|error| Cow::from(error.to_string()))
            });
            let source =
                source.map_err(|problem| engine.error("Error", &format!("Cannot load module '{url}': {problem}")))?;
            let program = engine.compile(url, surrogates::protect(&source).into(), Form::Module);
            program.map(|program| program.compiled).map_err(|rejected| rejected.thrown)
        })
    }
}

/// As on the web, a path is relative to the importing module. Any other name is the host's to interpret.
fn resolve(base: &str, specifier: &str) -> Result<String, String> {
    if !["./", "../", "/"].iter().any(|prefix| specifier.starts_with(prefix)) {
        return Ok(specifier.into());
    }
    let resolved = Url::parse(base).and_then(|base| base.join(specifier));
    resolved.map(Into::into).map_err(|error| format!("Cannot resolve '{specifier}' from '{base}': {error}"))
}
