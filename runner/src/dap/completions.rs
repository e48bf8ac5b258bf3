//! Completes a name or a property in the debug console. It runs none of a script's code.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::envelope::Answer;
use super::session::Agent;
use crate::controller::Evaluation;
use crate::engine::{Region, Value, is_identifier, is_identifier_part};
use crate::surrogates;

/// Finding the names of a longer list would mean listing every index.
const MAX_ITEMS: u64 = 10_000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Completions {
    frame_id: Option<i64>,
    text: String,
    line: Option<i64>,
    column: i64,
}

impl Agent<'_> {
    pub fn completions(&self, Completions { frame_id, text, line, column }: Completions) -> Answer {
        let frame = frame_id.map(|id| self.session.handles.borrow().frame(id)).transpose()?;
        let (dialect, text) = (self.session.dialect.get(), crate::text::Source::new(text));
        let cursor = self.position(line.unwrap_or(dialect.first_line().into()), Some(column));
        let before = cursor.and_then(|cursor| text.text().get(..text.offset(cursor)? as usize));
        let before = before.ok_or("The cursor is not in the text")?;
        let (rest, typed) = before.split_at(before.trim_end_matches(is_identifier_part).len());

        let (kind, names) = match rest.strip_suffix('.').filter(|_| !rest.ends_with("...")) {
            Some(holder) => ("property", self.members(holder.trim_end_matches('?'), frame)),
            None => ("variable", self.names(frame)?),
        };
        let length: u32 = typed.chars().map(surrogates::units_in).sum();
        let start = text.position(rest.len() as u32).column + dialect.first_column();
        let fitting = names.into_iter().filter(|name| name.starts_with(typed) && is_identifier(name));
        let targets = fitting.map(|name| json!({ "label": name, "type": kind, "start": start, "length": length }));
        Ok(json!({ "targets": targets.collect::<Json>() }))
    }

    fn names(&self, frame: Option<usize>) -> Answer<BTreeSet<String>> {
        let engine = self.controller.engine();
        match frame {
            Some(index) => self.in_frame(index, |frame| Ok(frame.names_in(&Region::ALL).collect())),
            None => Ok([engine.lexicals(), engine.global()].iter().flat_map(own_names).collect()),
        }
    }

    /// Those of the chain of names and indexes that `text` ends in. None if that cannot be evaluated without effects.
    fn members(&self, text: &str, frame: Option<usize>) -> BTreeSet<String> {
        let mut depth = 0;
        let before = text.trim_end_matches(|character| {
            depth += i32::from(character == ']') - i32::from(character == '[');
            depth > 0 || depth == 0 && (is_identifier_part(character) || ".?#[".contains(character))
        });
        let how = Evaluation { is_quiet: true, forbids_side_effects: true, ..Evaluation::default() };
        let chain = text[before.len()..].trim_start_matches("...");
        let holder = (!chain.is_empty()).then(|| self.value_of(&format!("Object({chain})"), frame, how).ok()).flatten();
        holder.iter().flat_map(Value::ancestry).flat_map(|object| own_names(&object)).collect()
    }
}

fn own_names(object: &Value) -> Vec<String> {
    let properties = object.size().is_none_or(|size| size <= MAX_ITEMS).then(|| object.own_properties());
    properties.into_iter().flatten().filter(|property| property.symbol.is_none()).map(|it| it.name).collect()
}
