//! Scripts as sources, and positions as a client counts them. Files are compared by their real paths.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use serde::Deserialize;
use serde_json::{Value as Json, json};
use url::Url;

use super::envelope::{Answer, with};
use super::session::Agent;
use super::source_maps::SourceMaps;
use crate::engine::{Location, Script, ScriptId, SiteId};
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

    /// The places of this source at which a script can stop, in the source's order. The script may be compiled from it.
    pub fn sites_in(&self, script: &Rc<Script>, maps: &SourceMaps) -> Vec<(Position, SiteId)> {
        let own = script.break_sites().map(|(id, site)| (script.source.position(site.offset), id));
        if Self::of(script) == *self {
            return own.collect();
        }
        let Some(map) = maps.of(script).filter(|map| map.originals.iter().any(|it| it.key == *self)) else {
            return Vec::new();
        };
        let mapped = own.filter_map(|(at, id)| Some((map.original(at).filter(|(it, _)| it.key == *self)?.1, id)));
        let mut mapped: Vec<_> = mapped.collect();
        mapped.sort_by_key(|&(position, _)| position);
        mapped
    }

    pub fn named(name: &str) -> Self {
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
        let (engine, maps) = (self.controller.engine(), &self.session.source_maps);
        let (script, original) = match source.source_reference.filter(|&id| id > 0) {
            Some(id) => (engine.script(id), maps.find(|original| original.reference == Some(id))),
            None => {
                let key = self.source_key(&source)?;
                (
                    engine.scripts().into_iter().rfind(|script| SourceKey::of(script) == key),
                    maps.find(|it| it.key == key),
                )
            }
        };
        match script {
            Some(script) => Ok(json!({ "content": script.source.text(), "mimeType": "text/javascript" })),
            None => Ok(json!({ "content": original.and_then(|(_, text)| text).ok_or("No such source is loaded")? })),
        }
    }

    pub fn loaded_sources(&self) -> Answer {
        self.session.lists_sources.set(true);
        let (scripts, mut seen) = (self.controller.engine().scripts(), HashSet::new());
        let sources =
            scripts.iter().flat_map(|script| self.sources_of(script)).filter(|(key, _)| seen.insert(key.clone()));
        Ok(json!({ "sources": sources.map(|(key, reference)| self.source(&key, reference)).collect::<Json>() }))
    }

    pub fn announce_script(&self, script: &Rc<Script>) {
        let channel = &self.session.channel;
        if let Some(problem) = self.session.source_maps.take_problem(script) {
            let output = format!("The source map of {} cannot be used: {problem}\n", script.url);
            channel.emit("output", json!({ "category": "console", "output": output }));
        }
        for (key, reference) in self.session.lists_sources.get().then(|| self.sources_of(script)).into_iter().flatten()
        {
            channel.emit("loadedSource", json!({ "reason": "new", "source": self.source(&key, reference) }));
        }
    }

    /// The script and what it was compiled from, each with the reference for its text.
    pub fn sources_of(&self, script: &Rc<Script>) -> Vec<(SourceKey, Option<u32>)> {
        let map = self.session.source_maps.of(script);
        let originals = map.iter().flat_map(|map| &map.originals).map(|it| (it.key.clone(), it.reference));
        [(SourceKey::of(script), Some(script.id))].into_iter().chain(originals).collect()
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
        let original =
            || self.session.source_maps.find(|it| it.reference.is_some() && it.reference == source.source_reference);
        let key = script.map(|script| SourceKey::of(&script)).or_else(|| original().map(|(key, _)| key));
        Ok(key.ok_or("The source needs a path, or the reference of a loaded script")?)
    }

    /// The fields `source`, `line` and `column`, in the original if the script has a map.
    pub fn place(&self, location: &Location) -> Json {
        let map = self.session.source_maps.of(&location.script);
        match map.as_ref().and_then(|map| map.original(location.position())) {
            Some((original, at)) => {
                with(json!({ "source": self.source(&original.key, original.reference) }), self.line_and_column(at))
            }
            None => self.place_in_script(location),
        }
    }

    pub fn place_in_script(&self, location: &Location) -> Json {
        let source = self.source(&SourceKey::of(&location.script), Some(location.script.id));
        with(json!({ "source": source }), self.line_and_column(location.position()))
    }

    pub fn line_and_column(&self, position: Position) -> Json {
        let dialect = self.session.dialect.get();
        json!({ "line": position.line.saturating_add(dialect.first_line()), "column": position.column.saturating_add(dialect.first_column()) })
    }

    /// `None` before the first line.
    pub fn position(&self, line: i64, column: Option<i64>) -> Option<Position> {
        let dialect = self.session.dialect.get();
        let line = u32::try_from(line).ok()?.checked_sub(dialect.first_line())?;
        let column = column.map_or(0, |column| column.clamp(0, u32::MAX.into()) as u32);
        Some(Position { line, column: column.saturating_sub(dialect.first_column()) })
    }

    /// What is not on disk gets a reference, by which the client asks for its text.
    fn source(&self, key: &SourceKey, reference: Option<u32>) -> Json {
        match key {
            SourceKey::Unnamed(id) => json!({ "name": format!("VM{id}"), "sourceReference": id }),
            SourceKey::Named(url) => with(json!({ "name": url, "path": url }), json!({ "sourceReference": reference })),
            SourceKey::File(real_path) => {
                let path = self.session.spellings.borrow().0.get(real_path).unwrap_or(real_path).clone();
                let uri = Url::from_file_path(&path).ok().filter(|_| self.session.dialect.get().wants_uris());
                let source = json!({
                    "name": path.file_name().unwrap_or_default().to_string_lossy(),
                    "path": uri.map_or_else(|| path.to_string_lossy().into_owned(), Into::into),
                });
                with(source, json!({ "sourceReference": reference.filter(|_| !path.is_file()) }))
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
