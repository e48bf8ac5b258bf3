//! Source maps: from a place in a script to the place in the file that it was compiled from.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::{Rc, Weak};

use sourcemap::DecodedMap;
use url::Url;

use super::sources::{SourceKey, path_of};
use crate::engine::{Script, ScriptId};
use crate::text::Position;

/// The references of original sources count down from here, away from those of scripts.
const LAST_REFERENCE: u32 = i32::MAX as u32;

/// Each script's map is read once, when it is first needed.
#[derive(Default)]
pub struct SourceMaps(RefCell<State>);

#[derive(Default)]
struct State {
    maps: HashMap<ScriptId, (Weak<Script>, Option<Rc<SourceMap>>)>,
    references: u32,
    /// Why maps cannot be used, until the client is told.
    problems: HashMap<ScriptId, String>,
}

pub struct SourceMap {
    map: sourcemap::SourceMap,
    pub originals: Vec<Original>,
}

pub struct Original {
    pub key: SourceKey,
    /// Only if the map holds its text.
    pub reference: Option<u32>,
}

impl SourceMaps {
    /// `None` if the script names none, or none that can be used.
    pub fn of(&self, script: &Rc<Script>) -> Option<Rc<SourceMap>> {
        let (state, url) = (&mut *self.0.borrow_mut(), script.source_map_url.as_ref()?);
        if let Some((_, known)) = state.maps.get(&script.id) {
            return known.clone();
        }
        let loaded = read(&script.url, url).map(|(map, base)| {
            let originals = (0..).zip(map.sources()).map(|(index, name)| {
                state.references += 1;
                let url = base.as_ref().and_then(|base| base.join(name).ok());
                let reference = map.get_source_contents(index).map(|_| LAST_REFERENCE - state.references);
                Original { key: SourceKey::named(url.as_ref().map_or(name, Url::as_str)), reference }
            });
            Rc::new(SourceMap { originals: originals.collect(), map })
        });
        let loaded = loaded.map_err(|problem| state.problems.insert(script.id, problem)).ok();
        state.maps.retain(|_, (script, _)| script.strong_count() > 0);
        state.maps.insert(script.id, (Rc::downgrade(script), loaded.clone()));
        loaded
    }

    pub fn take_problem(&self, script: &Rc<Script>) -> Option<String> {
        self.of(script);
        self.0.borrow_mut().problems.remove(&script.id)
    }

    /// The first original that is wanted, and its text if its map holds that.
    pub fn find(&self, is_wanted: impl Fn(&Original) -> bool) -> Option<(SourceKey, Option<String>)> {
        self.0.borrow().maps.values().filter_map(|(_, map)| map.as_ref()).find_map(|map| {
            let index = map.originals.iter().position(&is_wanted)?;
            Some((map.originals[index].key.clone(), map.map.get_source_contents(index as u32).map(Into::into)))
        })
    }
}

impl SourceMap {
    /// `None` for code that the compiler has added.
    pub fn original(&self, at: Position) -> Option<(&Original, Position)> {
        let token = self.map.lookup_token(at.line, at.column).filter(|token| token.get_dst_line() == at.line)?;
        let original = self.originals.get(token.get_src_id() as usize)?;
        Some((original, Position { line: token.get_src_line(), column: token.get_src_col() }))
    }
}

/// The map, and the URL that its sources are relative to. Nothing is fetched from a network.
fn read(script_url: &str, map_url: &str) -> Result<(sourcemap::SourceMap, Option<Url>), String> {
    let script_url = Url::from_file_path(script_url).ok().or_else(|| Url::parse(script_url).ok());
    let (decoded, base) = if map_url.starts_with("data:") {
        (sourcemap::decode_data_url(map_url), script_url)
    } else {
        let url = Url::options().base_url(script_url.as_ref()).parse(map_url).map_err(|error| error.to_string())?;
        let path = Some(path_of(url.as_str().into())).filter(|path| url.scheme() == "file" && path.is_file());
        let bytes = std::fs::read(path.ok_or_else(|| format!("{url} is not a file"))?).map_err(|it| it.to_string())?;
        (sourcemap::decode_slice(bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&bytes)), Some(url))
    };
    let flat = decoded.and_then(|decoded| match decoded {
        DecodedMap::Regular(map) => Ok(map),
        DecodedMap::Index(sections) => sections.flatten(),
        DecodedMap::Hermes(map) => Ok((*map).clone()),
    });
    Ok((flat.map_err(|error| error.to_string())?, base))
}
