//! What an editor would have sent to this adapter, about this debuggee.
//!
//! A recording is untrusted, so no path, launch argument or expression of its own is ever sent.

use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::protocols::dap::{Peer, capability_for};
use debugspec_harness::server::Mark;
use serde_json::{Value, json};

/// The recorded lines stand for these, in the order in which they first had a breakpoint.
const LINES: [Mark; 5] = [Mark::Stop, Mark::Print, Mark::Next, Mark::Inside, Mark::List];

#[derive(Default)]
pub struct Adaptation {
    /// The recorded file that the debuggee stands for: the first to have a breakpoint.
    file: Option<Value>,
    lines: Vec<Value>,
    counts_from_zero: bool,
    has_breakpoint: bool,
}

impl Adaptation {
    /// The command to send, with `arguments` changed for it. The error says why the editor would not send it.
    pub fn adapt(&mut self, peer: &Peer, command: &str, arguments: &mut Value) -> Outcome<String> {
        capability_for(command).into_iter().try_for_each(|capability| peer.need(capability))?;
        let is_ours = peer.link.target.is_launched();
        if command == "initialize" {
            self.counts_from_zero = arguments["linesStartAt1"] == false;
            let runs_commands = is_ours && arguments["supportsRunInTerminalRequest"] == true;
            replace(
                arguments,
                json!({"adapterID": peer.link.target.name, "supportsRunInTerminalRequest": runs_commands}),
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
            "setExceptionBreakpoints" => default_filters(peer)?,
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
        for line in &recorded {
            if !self.lines.contains(line) && self.lines.len() < LINES.len() {
                self.lines.push((*line).clone());
            }
        }
        let markers = LINES.into_iter().filter_map(|mark| peer.marker(mark).ok());
        let wanted = markers.zip(&self.lines).filter(|(_, line)| recorded.contains(line));
        let lines: Vec<_> = wanted.map(|(marker, _)| marker.line - i64::from(self.counts_from_zero)).collect();
        self.has_breakpoint = !lines.is_empty();
        let breakpoints: Value = lines.iter().map(|line| json!({"line": line})).collect();
        Ok(json!({"source": peer.source(), "lines": lines, "breakpoints": breakpoints}))
    }
}

/// An editor turns on the filters that the adapter suggests.
fn default_filters(peer: &Peer) -> Outcome<Value> {
    if peer.claims("supportsConfigurationDoneRequest") {
        peer.need("exceptionBreakpointFilters")?;
    }
    let offered = peer.capabilities["exceptionBreakpointFilters"].as_array().into_iter().flatten();
    let filters: Vec<_> = offered.filter(|filter| filter["default"] == true).map(|filter| &filter["filter"]).collect();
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
