//! The part of the `Debugger` domain that is about scripts and positions in them.

use std::rc::Rc;

use regress::Regex;
use sha2::{Digest, Sha256};

use super::envelope::Answer;
use super::protocol::debugger::*;
use super::runtime::aux_data;
use super::session::Agent;
use super::wire::Number;
use crate::engine::{self, Script, SiteKind};
use crate::text::Position;

/// As in V8.
const MAX_BREAK_LOCATIONS: usize = 1000;

impl Agent<'_> {
    pub fn debugger_get_script_source(&self, params: GetScriptSourceParams) -> Answer<GetScriptSourceReturns> {
        Ok(GetScriptSourceReturns {
            script_source: self.script(&params.script_id)?.source.text().into(),
            bytecode: None,
        })
    }

    pub fn debugger_search_in_content(&self, params: SearchInContentParams) -> Answer<SearchInContentReturns> {
        let script = self.script(&params.script_id)?;
        let query = if params.is_regex == Some(true) { params.query } else { regress::escape(&params.query) };
        let query = pattern(&query, params.case_sensitive != Some(true))?;
        let lines = (0..).zip(script.source.lines()).filter(|(_, line)| query.find(line).is_some());
        let result =
            lines.map(|(number, line)| SearchMatch { line_number: Number(number.into()), line_content: line.into() });
        Ok(SearchInContentReturns { result: result.collect() })
    }

    pub fn debugger_get_possible_breakpoints(
        &self,
        params: GetPossibleBreakpointsParams,
    ) -> Answer<GetPossibleBreakpointsReturns> {
        if params.end.as_ref().is_some_and(|end| end.script_id != params.start.script_id) {
            return Err("Locations should contain the same scriptId".into());
        }
        let script = self.script(&params.start.script_id)?;
        let offset_of = |at: &Location| offset(&script, at.line_number, at.column_number.unwrap_or(0));
        let range = offset_of(&params.start)?..params.end.as_ref().map_or(Ok(u32::MAX), offset_of)?;
        let function = (params.restrict_to_function == Some(true)).then(|| script.outline.function_at(range.start));
        let sites = script.break_sites().map(|(_, site)| site);
        let mut sites: Vec<_> = sites
            .filter(|site| range.contains(&site.offset) && function.is_none_or(|it| it == site.function))
            .collect();
        // A statement that begins with its call is listed once, as the call.
        sites.dedup_by(|later, earlier| (later.offset == earlier.offset).then(|| *earlier = *later).is_some());
        let locations = sites.into_iter().take(MAX_BREAK_LOCATIONS).map(|site| {
            let Location { script_id, line_number, column_number } = location(&script.location(site.offset));
            let r#type = match site.kind {
                SiteKind::Call => Some(BreakLocationType::Call),
                SiteKind::Return => Some(BreakLocationType::Return),
                SiteKind::Debugger => Some(BreakLocationType::DebuggerStatement),
                _ => None,
            };
            BreakLocation { script_id, line_number, column_number, r#type }
        });
        Ok(GetPossibleBreakpointsReturns { locations: locations.collect() })
    }

    pub fn announce_script(&self, script: &Script, bound: &[(String, engine::Location)]) {
        let end = script.source.position(script.source.end());
        let resolved =
            bound.iter().map(|(id, at)| ResolvedBreakpoint { breakpoint_id: id.clone(), location: location(at) });
        // The two events have the same fields.
        macro_rules! event {
            ($name:ident { $($extra:tt)* }) => {
                $name {
                    script_id: script.id.to_string(),
                    url: script.url.clone(),
                    end_line: end.line.into(),
                    end_column: end.column.into(),
                    execution_context_id: self.context_id(),
                    hash: hash(script),
                    execution_context_aux_data: Some(aux_data()),
                    source_map_url: Some(script.source_map_url.clone().unwrap_or_default()),
                    has_source_url: Some(script.has_source_url),
                    is_module: Some(script.is_module),
                    length: Some(script.source.units_before(script.source.end()).into()),
                    script_language: Some(ScriptLanguage::JavaScript),
                    embedder_name: Some(if script.has_source_url { String::new() } else { script.url.clone() }),
                    $($extra)*
                    ..$name::default()
                }
            };
        }
        if script.failed_to_parse {
            return self.emit(event!(ScriptFailedToParse {}));
        }
        self.emit(event!(ScriptParsed {
            resolved_breakpoints: (!bound.is_empty()).then(|| resolved.clone().collect()),
        }));
        resolved.for_each(|ResolvedBreakpoint { breakpoint_id, location }| {
            self.emit(BreakpointResolved { breakpoint_id, location })
        });
    }

    pub fn script(&self, id: &str) -> Answer<Rc<Script>> {
        self.require_debugger()?;
        id.parse()
            .ok()
            .and_then(|id| self.controller.engine().script(id))
            .ok_or_else(|| format!("No script for id: {id}").into())
    }
}

pub fn location(location: &engine::Location) -> Location {
    let position = location.position();
    Location {
        script_id: location.script.id.to_string(),
        line_number: position.line.into(),
        column_number: Some(position.column.into()),
    }
}

pub fn position(line: i64, column: i64) -> Answer<Position> {
    let number = |number: i64| number.try_into().map_err(|_| "Line and column numbers must be between 0 and 2^32");
    Ok(Position { line: number(line)?, column: number(column)? })
}

/// A position past the end of the script comes after every site.
pub fn offset(script: &Script, line: i64, column: i64) -> Answer<u32> {
    Ok(script.source.offset(position(line, column)?).unwrap_or(u32::MAX))
}

pub fn hash(script: &Script) -> String {
    format!("{:x}", Sha256::digest(script.source.text()))
}

/// Clients write JavaScript's regular expressions, lookaround included.
pub fn pattern(source: &str, ignores_case: bool) -> Answer<Regex> {
    Regex::with_flags(source, if ignores_case { "i" } else { "" })
        .map_err(|error| format!("Pattern parser error: {error}").into())
}
