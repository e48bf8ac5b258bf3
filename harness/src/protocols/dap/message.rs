//! Requests, responses and events.

use serde_json::{Value, json};

use crate::json;

#[derive(Clone, Debug)]
pub struct Request {
    pub seq: i64,
    pub command: String,
    pub arguments: Option<Value>,
    /// 0 for the first session, and from 1 for its children.
    pub session: usize,
}

#[derive(Clone, Debug)]
pub struct Response {
    pub request_seq: i64,
    /// That of the request, whatever the response says.
    pub command: String,
    pub success: bool,
    /// The whole message.
    pub json: Value,
    /// Its place among all that the adapter has sent in its session, from 1.
    pub order: u64,
}

#[derive(Clone, Debug)]
pub struct Event {
    pub name: String,
    pub body: Value,
    pub order: u64,
    pub session: usize,
}

#[derive(Clone, Debug)]
pub enum Message {
    Response(Response),
    Event(Event),
    /// A request of the adapter's to the client.
    Reverse(Request),
}

impl Request {
    pub fn json(&self) -> Value {
        let mut message = json!({"seq": self.seq, "type": "request", "command": self.command});
        if let Some(arguments) = &self.arguments {
            message["arguments"] = arguments.clone();
        }
        message
    }

    pub fn text(&self) -> String {
        json::render(&self.json())
    }
}

impl Response {
    /// Why it is a refusal, in the adapter's words.
    pub fn reason(&self) -> &str {
        let reason = self.json["body"]["error"]["format"].as_str().or(self.json["message"].as_str());
        reason.unwrap_or("it does not say why").trim_end()
    }
}

/// Whether this value of a capability claims it.
pub fn is_claimed(value: &Value) -> bool {
    *value == true || value.as_array().is_some_and(|items| !items.is_empty())
}

/// What an adapter has to claim before a client may send it this request.
pub fn capability_for(command: &str) -> Option<&'static str> {
    Some(match command {
        "breakpointLocations" => "supportsBreakpointLocationsRequest",
        "cancel" => "supportsCancelRequest",
        "completions" => "supportsCompletionsRequest",
        "configurationDone" => "supportsConfigurationDoneRequest",
        "dataBreakpointInfo" | "setDataBreakpoints" => "supportsDataBreakpoints",
        "disassemble" => "supportsDisassembleRequest",
        "exceptionInfo" => "supportsExceptionInfoRequest",
        "goto" | "gotoTargets" => "supportsGotoTargetsRequest",
        "loadedSources" => "supportsLoadedSourcesRequest",
        "modules" => "supportsModulesRequest",
        "readMemory" => "supportsReadMemoryRequest",
        "restart" => "supportsRestartRequest",
        "restartFrame" => "supportsRestartFrame",
        "reverseContinue" | "stepBack" => "supportsStepBack",
        "setExpression" => "supportsSetExpression",
        "setFunctionBreakpoints" => "supportsFunctionBreakpoints",
        "setInstructionBreakpoints" => "supportsInstructionBreakpoints",
        "setVariable" => "supportsSetVariable",
        "stepInTargets" => "supportsStepInTargetsRequest",
        "terminate" => "supportsTerminateRequest",
        "terminateThreads" => "supportsTerminateThreadsRequest",
        "writeMemory" => "supportsWriteMemoryRequest",
        _ => return None,
    })
}
