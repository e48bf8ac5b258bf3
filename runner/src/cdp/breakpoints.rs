//! The part of the `Debugger` domain that says where to stop and where not to. Breakpoint ids are spelled as V8's.

use super::envelope::Answer;
use super::protocol::debugger::*;
use super::scripts::{hash, location, offset, pattern, position};
use super::session::Agent;
use crate::controller::{Anchor, Debugging, ExceptionMode, ScriptTest};
use crate::engine::{ScriptId, SiteId, Span};

impl Agent<'_> {
    pub fn debugger_set_breakpoint_by_url(
        &self,
        params: SetBreakpointByUrlParams,
    ) -> Answer<SetBreakpointByUrlReturns> {
        self.require_debugger()?;
        let (kind, selector, matches): (_, _, ScriptTest) = match (params.url, params.url_regex, params.script_hash) {
            (Some(url), None, None) => (1, url.clone(), Box::new(move |script| script.url == url)),
            (None, Some(source), None) => {
                let regex = pattern(&source, false)?;
                (2, source, Box::new(move |script| regex.find(&script.url).is_some()))
            }
            (None, None, Some(wanted)) => (3, wanted.clone(), Box::new(move |script| hash(script) == wanted)),
            _ => return Err("Either url or urlRegex or scriptHash must be specified.".into()),
        };
        let at = position(params.line_number, params.column_number.unwrap_or(0))?;
        let breakpoint_id = format!("{kind}:{}:{}:{selector}", at.line, at.column);
        let locations = self.set(&breakpoint_id, Anchor::Matching(matches, at), params.condition)?;
        Ok(SetBreakpointByUrlReturns { breakpoint_id, locations })
    }

    pub fn debugger_set_breakpoint(&self, params: SetBreakpointParams) -> Answer<SetBreakpointReturns> {
        let (script, site) = self.site_at(&params.location)?;
        let breakpoint_id =
            format!("4:{}:{}:{script}", params.location.line_number, params.location.column_number.unwrap_or(0));
        let actual_location =
            self.set(&breakpoint_id, Anchor::Site(script, site), params.condition)?.pop().unwrap_or_default();
        Ok(SetBreakpointReturns { breakpoint_id, actual_location })
    }

    pub fn debugger_set_breakpoint_on_function_call(
        &self,
        params: SetBreakpointOnFunctionCallParams,
    ) -> Answer<SetBreakpointOnFunctionCallReturns> {
        self.require_debugger()?;
        let definition = self.controller.engine().definition(&self.resolve(&params.object_id)?.0);
        let Some((place, Some(entry))) = definition else {
            return Err("Could not find a script's function with given id".into());
        };
        let breakpoint_id = format!("7:{}:{entry}", place.script.id);
        self.set(&breakpoint_id, Anchor::Site(place.script.id, entry), params.condition)?;
        Ok(SetBreakpointOnFunctionCallReturns { breakpoint_id })
    }

    pub fn debugger_set_instrumentation_breakpoint(
        &self,
        params: SetInstrumentationBreakpointParams,
    ) -> Answer<SetInstrumentationBreakpointReturns> {
        self.require_debugger()?;
        let needs_map = params.instrumentation
            == SetInstrumentationBreakpointParamsInstrumentation::BeforeScriptWithSourceMapExecution;
        let breakpoint_id = if needs_map { "8:beforeScriptWithSourceMapExecution" } else { "8:beforeScriptExecution" };
        self.set(
            breakpoint_id,
            Anchor::BeforeScripts(Box::new(move |script| !needs_map || script.source_map_url.is_some())),
            None,
        )?;
        Ok(SetInstrumentationBreakpointReturns { breakpoint_id: breakpoint_id.into() })
    }

    pub fn debugger_remove_breakpoint(&self, params: RemoveBreakpointParams) -> Answer {
        self.require_debugger().map(|()| self.controller.remove_breakpoint(&self.client, &params.breakpoint_id))
    }

    pub fn debugger_set_breakpoints_active(&self, params: SetBreakpointsActiveParams) -> Answer {
        self.configure(|debugging| debugging.is_deactivated = !params.active)
    }

    pub fn debugger_set_skip_all_pauses(&self, params: SetSkipAllPausesParams) -> Answer {
        self.client.skipping().all_stops = params.skip;
        Ok(())
    }

    pub fn debugger_set_pause_on_exceptions(&self, params: SetPauseOnExceptionsParams) -> Answer {
        use SetPauseOnExceptionsParamsState::{All, Caught, Uncaught};
        let mode = ExceptionMode {
            caught: matches!(params.state, All | Caught),
            uncaught: matches!(params.state, All | Uncaught),
        };
        self.configure(|debugging| debugging.exceptions = mode)
    }

    pub fn debugger_set_blackbox_patterns(&self, params: SetBlackboxPatternsParams) -> Answer {
        let patterns = params.patterns.iter().map(|source| pattern(source, false)).collect::<Answer<Vec<_>>>()?;
        let skips_anonymous = params.skip_anonymous == Some(true);
        let matches: ScriptTest = Box::new(move |script| match script.url.as_str() {
            "" => skips_anonymous,
            url => patterns.iter().any(|pattern| pattern.find(url).is_some()),
        });
        self.client.skipping().scripts = Some(matches);
        Ok(())
    }

    pub fn debugger_set_blackbox_execution_contexts(&self, params: SetBlackboxExecutionContextsParams) -> Answer {
        self.client.skipping().this_engine = params.unique_ids.contains(&self.unique_context_id());
        Ok(())
    }

    /// The positions are where ignoring starts and ends, by turns.
    pub fn debugger_set_blackboxed_ranges(&self, params: SetBlackboxedRangesParams) -> Answer {
        let script = self.script(&params.script_id)?;
        if !params.positions.is_sorted_by(|a, b| (a.line_number, a.column_number) < (b.line_number, b.column_number)) {
            return Err("Input positions array is not sorted or contains duplicate values.".into());
        }
        let edges = params
            .positions
            .iter()
            .map(|at| offset(&script, at.line_number, at.column_number))
            .collect::<Answer<Vec<_>>>()?;
        let ranges =
            edges.chunks(2).map(|edges| Span { start: edges[0], end: edges.get(1).copied().unwrap_or(u32::MAX) });
        self.client.skipping().ranges.insert(script.id, ranges.collect());
        Ok(())
    }

    pub fn site_at(&self, at: &Location) -> Answer<(ScriptId, SiteId)> {
        let script = self.script(&at.script_id)?;
        let site = script.break_site_from(position(at.line_number, at.column_number.unwrap_or(0))?);
        Ok((script.id, site.ok_or("Could not resolve breakpoint")?))
    }

    fn set(&self, id: &str, anchor: Anchor, condition: Option<String>) -> Answer<Vec<Location>> {
        if self.client.settings(|debugging| debugging.has_breakpoint(id)) {
            return Err("Breakpoint at specified location already exists.".into());
        }
        Ok(self
            .controller
            .set_breakpoint(&self.client, id, anchor, condition.as_deref())
            .iter()
            .map(location)
            .collect())
    }

    fn configure(&self, change: impl FnOnce(&mut Debugging)) -> Answer {
        self.require_debugger().map(|()| self.controller.configure(&self.client, change))
    }
}
