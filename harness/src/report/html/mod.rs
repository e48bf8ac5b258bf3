//! The report as one web page that loads nothing else.

mod view;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use minijinja::{Environment, UndefinedBehavior, Value, context, escape_formatter};
use sha2::{Digest, Sha256};

use super::changes::Changes;
use super::matrix::matrices;
use super::merge::Merged;
use crate::text::printable;
use crate::{Error, Result};

/// The ending `.html` is what turns escaping on.
const TEMPLATES: [(&str, &str); 5] = [
    ("page.html", include_str!("page.html")),
    ("overview.html", include_str!("overview.html")),
    ("server.html", include_str!("server.html")),
    ("evidence.html", include_str!("evidence.html")),
    ("parts.html", include_str!("parts.html")),
];
const STYLE: &str = include_str!("style.css");
const SCRIPT: &str = include_str!("script.js");

/// `changes` is empty, or has an entry for each server.
pub fn render(servers: &[Merged], changes: &[Changes]) -> Result<String> {
    // Should any markup get past the escaping, it can neither run nor load anything.
    let policy = format!(
        "default-src 'none'; style-src '{}'; script-src '{}'; img-src data:; base-uri 'none'; form-action 'none'",
        hash(STYLE),
        hash(SCRIPT)
    );
    let views = servers.iter().enumerate().map(|(index, merged)| view::server(index, merged, changes.get(index)));
    let page = context! {
        policy => Value::from_safe_string(policy),
        style => Value::from_safe_string(STYLE.into()),
        script => Value::from_safe_string(SCRIPT.into()),
        release => env!("CARGO_PKG_VERSION"),
        matrices => matrices(servers),
        servers => views.collect::<Vec<_>>(),
    };
    environment()
        .and_then(|environment| environment.get_template("page.html")?.render(page))
        .map_err(|cause| Error::new(format!("cannot make the page, which is a bug in debugspec: {cause:#}")))
}

fn environment() -> Result<Environment<'static>, minijinja::Error> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.set_trim_blocks(true);
    environment.set_lstrip_blocks(true);
    // Escaping leaves control characters, and those that reverse the text around them.
    environment.set_formatter(|output, state, value| match value.as_str().filter(|_| !value.is_safe()) {
        Some(text) => escape_formatter(output, state, &printable(text).into()),
        None => escape_formatter(output, state, value),
    });
    for (name, source) in TEMPLATES {
        environment.add_template(name, source)?;
    }
    Ok(environment)
}

fn hash(text: &str) -> String {
    format!("sha256-{}", BASE64_STANDARD.encode(Sha256::digest(text)))
}
