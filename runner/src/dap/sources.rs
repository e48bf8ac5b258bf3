//! Scripts as sources, and positions as a client counts them. Files are compared by their real paths.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value as Json, json};
use url::Url;

use super::envelope::{Answer, with};
use super::session::Agent;
use crate::engine::{Location, Script, ScriptId};
use crate::text::Position;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    path: Option<String>,
    source_reference: Option<ScriptId>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SourceArguments {
    source: Option<Source>,
    source_reference: Option<ScriptId>,
}

/// The scripts that a source stands for, now or later.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum SourceKey {
    File(PathBuf),
    /// A script whose URL is not that of a file.
    Named(String),
    Unnamed(ScriptId),
}

/// The client's own path for each real one. An editor takes the two sides of a symbolic link for two files.
#[derive(Default)]
pub struct Spellings(HashMap<PathBuf, PathBuf>);

impl SourceKey {
    pub fn of(script: &Script) -> Self {
        if script.url.is_empty() { Self::Unnamed(script.id) } else { Self::named(&script.url) }
    }

    fn named(name: &str) -> Self {
        let path = path_of(name.into());
        if path.is_absolute() { Self::File(real(&path)) } else { Self::Named(name.into()) }
    }
}

impl Spellings {
    pub fn learn(&mut self, path: &Path) {
        let (real_path, spelling) = (real(path), tidy(path));
        if real(&spelling) == real_path {
            self.0.insert(real_path, spelling);
        }
    }
}

impl Agent<'_> {
    pub fn source_content(&self, arguments: SourceArguments) -> Answer {
        let mut source = arguments.source.unwrap_or_default();
        source.source_reference = source.source_reference.filter(|&id| id > 0).or(arguments.source_reference);
        let engine = self.controller.engine();
        let script = match source.source_reference.filter(|&id| id > 0) {
            Some(id) => engine.script(id),
            None => {
                let key = self.source_key(&source)?;
                engine.scripts().into_iter().rfind(|script| SourceKey::of(script) == key)
            }
        };
        let script = script.ok_or("No such source is loaded")?;
        Ok(json!({ "content": script.source.text(), "mimeType": "text/javascript" }))
    }

    /// A path counts first, since an editor keeps breakpoints for longer than a reference lasts.
    pub fn source_key(&self, source: &Source) -> Answer<SourceKey> {
        if let Some(path) = source.path.as_deref().filter(|path| !path.is_empty()) {
            let key = SourceKey::named(path);
            if matches!(key, SourceKey::File(_)) {
                self.session.spellings.borrow_mut().learn(&path_of(path.into()));
            }
            return Ok(key);
        }
        let script = source.source_reference.and_then(|id| self.controller.engine().script(id));
        Ok(SourceKey::of(&*script.ok_or("The source needs a path, or the reference of a loaded script")?))
    }

    /// The fields `source`, `line` and `column`.
    pub fn place(&self, location: &Location) -> Json {
        let (position, dialect) = (location.position(), self.session.dialect.get());
        json!({
            "source": self.source(&location.script),
            "line": position.line + dialect.first_line(),
            "column": position.column + dialect.first_column(),
        })
    }

    /// `None` before the first line.
    pub fn position(&self, line: i64, column: Option<i64>) -> Option<Position> {
        let dialect = self.session.dialect.get();
        let line = u32::try_from(line).ok()?.checked_sub(dialect.first_line())?;
        let column = column.map_or(0, |column| column.clamp(0, u32::MAX.into()) as u32);
        Some(Position { line, column: column.saturating_sub(dialect.first_column()) })
    }

    /// What is not on disk gets a reference, by which the client asks for its text.
    fn source(&self, script: &Script) -> Json {
        match SourceKey::of(script) {
            SourceKey::Unnamed(id) => json!({ "name": format!("VM{id}"), "sourceReference": id }),
            SourceKey::Named(url) => json!({ "name": url, "path": url, "sourceReference": script.id }),
            SourceKey::File(real_path) => {
                let path = self.session.spellings.borrow().0.get(&real_path).cloned().unwrap_or(real_path);
                let uri = Url::from_file_path(&path).ok().filter(|_| self.session.dialect.get().wants_uris());
                let source = json!({
                    "name": path.file_name().unwrap_or_default().to_string_lossy(),
                    "path": uri.map_or_else(|| path.to_string_lossy().into_owned(), Into::into),
                });
                with(source, json!({ "sourceReference": (!path.is_file()).then_some(script.id) }))
            }
        }
    }
}

/// Takes a `file:` URL as well as a path.
pub fn path_of(name: PathBuf) -> PathBuf {
    let url = name.to_str().filter(|name| name.starts_with("file:")).and_then(|url| Url::parse(url).ok());
    url.and_then(|url| url.to_file_path().ok()).unwrap_or(name)
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| tidy(path))
}

/// Absolute, and without `.` and `..`.
fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for component in std::path::absolute(path).as_deref().unwrap_or(path).components() {
        match component {
            Component::ParentDir => _ = tidy.pop(),
            component => tidy.push(component),
        }
    }
    tidy
}
