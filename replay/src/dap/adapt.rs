//! What an editor would have sent to this adapter, about this debuggee.
//!
//! A recording is untrusted, so no path, launch argument or expression of its own is ever sent.

use debugspec_handshakes::Debuggee;
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::json;
use debugspec_harness::protocols::dap::{Peer, capability_for};
use debugspec_harness::server::Mark;
use serde_json::{Value, json};

/// The recorded lines stand for these, in the order in which they first had a breakpoint.
const LINES: [Mark; 5] = [Mark::Stop, Mark::Print, Mark::Next, Mark::Inside, Mark::List];

/// The arguments that an editor sends only to an adapter that claims a capability.
const GUARDED: [(&str, &str); 7] = [
    ("granularity", "supportsSteppingGranularity"),
    ("singleThread", "supportsSingleThreadExecutionRequests"),
    ("format", "supportsValueFormattingOptions"),
    ("terminateDebuggee", "supportTerminateDebuggee"),
    ("suspendDebuggee", "supportSuspendDebuggee"),
    ("startFrame", "supportsDelayedStackTraceLoading"),
    ("levels", "supportsDelayedStackTraceLoading"),
];
const GUARDED_CONTEXTS: [(&str, &str); 2] =
    [("hover", "supportsEvaluateForHovers"), ("clipboard", "supportsClipboardContext")];

#[derive(Default)]
pub struct Adaptation<'a> {
    /// What the recorded lines were, if the recording says.
    debuggee: Option<&'a Debuggee>,
    /// The recorded file that the debuggee stands for: the first to have a breakpoint.
    file: Option<Value>,
    lines: Vec<Value>,
    counts_from_zero: bool,
    has_breakpoint: bool,
    pub has_log_point: bool,
}

impl<'a> Adaptation<'a> {
    pub fn new(debuggee: Option<&'a Debuggee>) -> Self {
        Self { debuggee, ..Self::default() }
    }

    /// The command to send, with `arguments` changed for it. The error says why the editor would not send it.
    pub fn adapt(&mut self, peer: &Peer, command: &str, arguments: &mut Value) -> Outcome<String> {
        capability_for(command).into_iter().try_for_each(|capability| peer.need(capability))?;
        let is_ours = peer.link.target.is_launched();
        if command == "initialize" {
            self.counts_from_zero = arguments["linesStartAt1"] == false;
            let runs_commands = is_ours && arguments["supportsRunInTerminalRequest"] == true;
            replace(
                arguments,
                json!({
                    "adapterID": peer.link.target.name, "supportsRunInTerminalRequest": runs_commands,
                    "supportsArgsCanBeInterpretedByShell": null,
                }),
            );
            return Ok(command.into());
        }
        let (setup, stop) = (peer.link.setup()?, peer.marker(Mark::Stop)?);
        let (name, value) = &stop.values[0];
        let line = stop.line - i64::from(self.counts_from_zero);
        let changes = match command {
            "launch" | "attach" => {
                *arguments = peer.stage.arguments(setup);
                return Ok(setup.request.into());
            }
            "terminate" | "terminateThreads" | "disconnect" | "restart" if !is_ours => {
                return Err(Stop::unsupported("it could end an adapter that debugspec did not start"));
            }
            "writeMemory" => return Err(Stop::unsupported("a recording may not write to memory")),
            "restart" => json!({"arguments": peer.stage.arguments(setup)}),
            "setBreakpoints" => self.breakpoints(peer, arguments)?,
            "setExceptionBreakpoints" => filters(peer, self.debuggee.is_some() && !peer.thread.is_null())?,
            "setFunctionBreakpoints" | "setDataBreakpoints" | "setInstructionBreakpoints" => json!({"breakpoints": []}),
            "breakpointLocations" | "gotoTargets" => {
                json!({"source": peer.source(), "line": line, "endLine": line, "column": null, "endColumn": null})
            }
            "source" => json!({"source": null}),
            "completions" => json!({"text": name, "column": name.encode_utf16().count() + 1, "line": null}),
            "evaluate" | "setExpression" | "setVariable" | "dataBreakpointInfo" => {
                json!({"expression": name, "name": name, "value": value, "source": null, "line": null, "column": null})
            }
            _ => json!({}),
        };
        replace(arguments, changes);
        let unclaimed = GUARDED.into_iter().filter(|(_, capability)| !peer.claims(capability));
        replace(arguments, unclaimed.map(|(key, _)| (key, Value::Null)).collect());
        if GUARDED_CONTEXTS
            .iter()
            .any(|(context, capability)| arguments["context"] == *context && !peer.claims(capability))
        {
            arguments["context"] = "watch".into();
        }
        Ok(command.into())
    }

    /// Whether the last breakpoints that were set have one that the program is sure to come to.
    pub fn has_breakpoint(&self) -> bool {
        self.has_breakpoint
    }

    fn breakpoints(&mut self, peer: &Peer, arguments: &Value) -> Outcome<Value> {
        let recorded = arguments["breakpoints"].as_array().into_iter().flatten().map(|breakpoint| &breakpoint["line"]);
        let recorded: Vec<_> = recorded.chain(arguments["lines"].as_array().into_iter().flatten()).collect();
        let file = &arguments["source"]["path"];
        if !recorded.is_empty() {
            self.file.get_or_insert_with(|| file.clone());
        }
        if self.file.as_ref() != Some(file) {
            return Err(Stop::unsupported("the debuggee is one file, and stands for another"));
        }
        let breakpoints = match self.debuggee {
            Some(debuggee) => self.at_same_markers(peer, debuggee, &arguments["breakpoints"])?,
            None => self.at_some_markers(peer, &recorded),
        };
        self.has_breakpoint = !breakpoints.is_empty();
        let lines: Vec<_> = breakpoints.iter().map(|breakpoint| &breakpoint["line"]).collect();
        Ok(json!({"source": peer.source(), "lines": lines, "breakpoints": breakpoints}))
    }

    fn at_same_markers(&mut self, peer: &Peer, debuggee: &Debuggee, recorded: &Value) -> Outcome<Vec<Value>> {
        let mut breakpoints = Vec::new();
        for old in json::items(recorded) {
            let Some(mark) = debuggee.mark_at(&old["line"]) else { continue };
            let (marker, has) =
                (peer.marker(mark)?, |key| old[key].as_str().is_some_and(|text: &str| !text.is_empty()));
            let mut breakpoint = json!({"line": marker.line});
            for (key, text) in [("condition", marker.condition()), ("logMessage", marker.log_message())] {
                // An editor may send a null or an empty text for what a breakpoint lacks.
                match old.get(key) {
                    Some(_) if has(key) => breakpoint[key] = text.into(),
                    Some(none) if none.is_null() || none.is_string() => breakpoint[key] = none.clone(),
                    _ => {}
                }
            }
            self.has_log_point |= has("logMessage");
            breakpoints.push(breakpoint);
        }
        Ok(breakpoints)
    }

    fn at_some_markers(&mut self, peer: &Peer, recorded: &[&Value]) -> Vec<Value> {
        for line in recorded {
            if !self.lines.contains(line) && self.lines.len() < LINES.len() {
                self.lines.push((*line).clone());
            }
        }
        let markers = LINES.into_iter().filter_map(|mark| peer.marker(mark).ok());
        let wanted = markers.zip(&self.lines).filter(|(_, line)| recorded.contains(line));
        wanted.map(|(marker, _)| json!({"line": marker.line - i64::from(self.counts_from_zero)})).collect()
    }
}

/// An editor turns on the filters that the adapter suggests, and a scenario turns on all during a stop.
fn filters(peer: &Peer, are_all_on: bool) -> Outcome<Value> {
    if peer.claims("supportsConfigurationDoneRequest") {
        peer.need("exceptionBreakpointFilters")?;
    }
    let offered = peer.capabilities["exceptionBreakpointFilters"].as_array().into_iter().flatten();
    let filters: Vec<_> =
        offered.filter(|filter| are_all_on || filter["default"] == true).map(|filter| &filter["filter"]).collect();
    Ok(json!({"filters": filters, "filterOptions": null, "exceptionOptions": null}))
}

/// Changes the arguments that are there, and removes those whose change is null.
fn replace(arguments: &mut Value, changes: Value) {
    let Some(arguments) = arguments.as_object_mut() else { return };
    arguments.retain(|key, value| match changes.get(key) {
        Some(change) => {
            *value = change.clone();
            !change.is_null()
        }
        None => true,
    });
}
