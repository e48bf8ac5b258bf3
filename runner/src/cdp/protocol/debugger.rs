//! Generated from the pinned protocol model and `manifest.toml`. Do not edit.

use crate::cdp::wire::*;

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#type-Location>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Location {
    #[serde(rename = "scriptId")]
    pub script_id: String,
    #[serde(rename = "lineNumber")]
    pub line_number: i64,
    #[serde(rename = "columnNumber", default, skip_serializing_if = "Option::is_none")]
    pub column_number: Option<i64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum ContinueToLocationParamsTargetCallFrames {
    #[default]
    #[serde(rename = "any")]
    Any,
    #[serde(rename = "current")]
    Current,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-continueToLocation>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct ContinueToLocationParams {
    #[serde(rename = "location")]
    pub location: Location,
    #[serde(rename = "targetCallFrames", default, skip_serializing_if = "Option::is_none")]
    pub target_call_frames: Option<ContinueToLocationParamsTargetCallFrames>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-enable>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct EnableParams {
    #[serde(rename = "maxScriptsCacheSize", default, skip_serializing_if = "Option::is_none")]
    pub max_scripts_cache_size: Option<Number>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-enable>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct EnableReturns {
    #[serde(rename = "debuggerId")]
    pub debugger_id: String,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-evaluateOnCallFrame>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct EvaluateOnCallFrameParams {
    #[serde(rename = "callFrameId")]
    pub call_frame_id: String,
    #[serde(rename = "expression")]
    pub expression: String,
    #[serde(rename = "objectGroup", default, skip_serializing_if = "Option::is_none")]
    pub object_group: Option<String>,
    #[serde(rename = "includeCommandLineAPI", default, skip_serializing_if = "Option::is_none")]
    pub include_command_line_api: Option<bool>,
    #[serde(rename = "silent", default, skip_serializing_if = "Option::is_none")]
    pub silent: Option<bool>,
    #[serde(rename = "returnByValue", default, skip_serializing_if = "Option::is_none")]
    pub return_by_value: Option<bool>,
    #[serde(rename = "generatePreview", default, skip_serializing_if = "Option::is_none")]
    pub generate_preview: Option<bool>,
    #[serde(rename = "throwOnSideEffect", default, skip_serializing_if = "Option::is_none")]
    pub throw_on_side_effect: Option<bool>,
    #[serde(rename = "timeout", default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Number>,
    #[serde(rename = "scopeNumber", default, skip_serializing_if = "Option::is_none")]
    pub scope_number: Option<i64>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-evaluateOnCallFrame>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct EvaluateOnCallFrameReturns {
    #[serde(rename = "result")]
    pub result: super::runtime::RemoteObject,
    #[serde(rename = "exceptionDetails", default, skip_serializing_if = "Option::is_none")]
    pub exception_details: Option<super::runtime::ExceptionDetails>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-getPossibleBreakpoints>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct GetPossibleBreakpointsParams {
    #[serde(rename = "start")]
    pub start: Location,
    #[serde(rename = "end", default, skip_serializing_if = "Option::is_none")]
    pub end: Option<Location>,
    #[serde(rename = "restrictToFunction", default, skip_serializing_if = "Option::is_none")]
    pub restrict_to_function: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum BreakLocationType {
    #[default]
    #[serde(rename = "debuggerStatement")]
    DebuggerStatement,
    #[serde(rename = "call")]
    Call,
    #[serde(rename = "return")]
    Return,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#type-BreakLocation>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct BreakLocation {
    #[serde(rename = "scriptId")]
    pub script_id: String,
    #[serde(rename = "lineNumber")]
    pub line_number: i64,
    #[serde(rename = "columnNumber", default, skip_serializing_if = "Option::is_none")]
    pub column_number: Option<i64>,
    #[serde(rename = "type", default, skip_serializing_if = "Option::is_none")]
    pub r#type: Option<BreakLocationType>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-getPossibleBreakpoints>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct GetPossibleBreakpointsReturns {
    #[serde(rename = "locations")]
    pub locations: Vec<BreakLocation>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-getScopeChain>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct GetScopeChainParams {
    #[serde(rename = "callFrameId")]
    pub call_frame_id: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum ScopeType {
    #[default]
    #[serde(rename = "global")]
    Global,
    #[serde(rename = "local")]
    Local,
    #[serde(rename = "with")]
    With,
    #[serde(rename = "closure")]
    Closure,
    #[serde(rename = "catch")]
    Catch,
    #[serde(rename = "block")]
    Block,
    #[serde(rename = "script")]
    Script,
    #[serde(rename = "eval")]
    Eval,
    #[serde(rename = "module")]
    Module,
    #[serde(rename = "wasm-expression-stack")]
    WasmExpressionStack,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum ScopeEmptyReason {
    #[default]
    #[serde(rename = "no-variables")]
    NoVariables,
    #[serde(rename = "all-unavailable")]
    AllUnavailable,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#type-Scope>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Scope {
    #[serde(rename = "type")]
    pub r#type: ScopeType,
    #[serde(rename = "object")]
    pub object: super::runtime::RemoteObject,
    #[serde(rename = "name", default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(rename = "startLocation", default, skip_serializing_if = "Option::is_none")]
    pub start_location: Option<Location>,
    #[serde(rename = "endLocation", default, skip_serializing_if = "Option::is_none")]
    pub end_location: Option<Location>,
    #[serde(rename = "emptyReason", default, skip_serializing_if = "Option::is_none")]
    pub empty_reason: Option<ScopeEmptyReason>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-getScopeChain>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct GetScopeChainReturns {
    #[serde(rename = "scopeChain")]
    pub scope_chain: Vec<Scope>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-getScriptSource>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct GetScriptSourceParams {
    #[serde(rename = "scriptId")]
    pub script_id: String,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-getScriptSource>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct GetScriptSourceReturns {
    #[serde(rename = "scriptSource")]
    pub script_source: String,
    #[serde(rename = "bytecode", default, skip_serializing_if = "Option::is_none")]
    pub bytecode: Option<String>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-removeBreakpoint>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct RemoveBreakpointParams {
    #[serde(rename = "breakpointId")]
    pub breakpoint_id: String,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-resume>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct ResumeParams {
    #[serde(rename = "terminateOnResume", default, skip_serializing_if = "Option::is_none")]
    pub terminate_on_resume: Option<bool>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-searchInContent>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SearchInContentParams {
    #[serde(rename = "scriptId")]
    pub script_id: String,
    #[serde(rename = "query")]
    pub query: String,
    #[serde(rename = "caseSensitive", default, skip_serializing_if = "Option::is_none")]
    pub case_sensitive: Option<bool>,
    #[serde(rename = "isRegex", default, skip_serializing_if = "Option::is_none")]
    pub is_regex: Option<bool>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#type-SearchMatch>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SearchMatch {
    #[serde(rename = "lineNumber")]
    pub line_number: Number,
    #[serde(rename = "lineContent")]
    pub line_content: String,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-searchInContent>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SearchInContentReturns {
    #[serde(rename = "result")]
    pub result: Vec<SearchMatch>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-setAsyncCallStackDepth>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SetAsyncCallStackDepthParams {
    #[serde(rename = "maxDepth")]
    pub max_depth: i64,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-setBlackboxExecutionContexts>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SetBlackboxExecutionContextsParams {
    #[serde(rename = "uniqueIds")]
    pub unique_ids: Vec<String>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-setBlackboxPatterns>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SetBlackboxPatternsParams {
    #[serde(rename = "patterns")]
    pub patterns: Vec<String>,
    #[serde(rename = "skipAnonymous", default, skip_serializing_if = "Option::is_none")]
    pub skip_anonymous: Option<bool>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#type-ScriptPosition>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct ScriptPosition {
    #[serde(rename = "lineNumber")]
    pub line_number: i64,
    #[serde(rename = "columnNumber")]
    pub column_number: i64,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-setBlackboxedRanges>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SetBlackboxedRangesParams {
    #[serde(rename = "scriptId")]
    pub script_id: String,
    #[serde(rename = "positions")]
    pub positions: Vec<ScriptPosition>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-setBreakpoint>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SetBreakpointParams {
    #[serde(rename = "location")]
    pub location: Location,
    #[serde(rename = "condition", default, skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-setBreakpoint>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SetBreakpointReturns {
    #[serde(rename = "breakpointId")]
    pub breakpoint_id: String,
    #[serde(rename = "actualLocation")]
    pub actual_location: Location,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-setBreakpointByUrl>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SetBreakpointByUrlParams {
    #[serde(rename = "lineNumber")]
    pub line_number: i64,
    #[serde(rename = "url", default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(rename = "urlRegex", default, skip_serializing_if = "Option::is_none")]
    pub url_regex: Option<String>,
    #[serde(rename = "scriptHash", default, skip_serializing_if = "Option::is_none")]
    pub script_hash: Option<String>,
    #[serde(rename = "columnNumber", default, skip_serializing_if = "Option::is_none")]
    pub column_number: Option<i64>,
    #[serde(rename = "condition", default, skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-setBreakpointByUrl>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SetBreakpointByUrlReturns {
    #[serde(rename = "breakpointId")]
    pub breakpoint_id: String,
    #[serde(rename = "locations")]
    pub locations: Vec<Location>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-setBreakpointOnFunctionCall>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SetBreakpointOnFunctionCallParams {
    #[serde(rename = "objectId")]
    pub object_id: String,
    #[serde(rename = "condition", default, skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-setBreakpointOnFunctionCall>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SetBreakpointOnFunctionCallReturns {
    #[serde(rename = "breakpointId")]
    pub breakpoint_id: String,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-setBreakpointsActive>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SetBreakpointsActiveParams {
    #[serde(rename = "active")]
    pub active: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum SetInstrumentationBreakpointParamsInstrumentation {
    #[default]
    #[serde(rename = "beforeScriptExecution")]
    BeforeScriptExecution,
    #[serde(rename = "beforeScriptWithSourceMapExecution")]
    BeforeScriptWithSourceMapExecution,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-setInstrumentationBreakpoint>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SetInstrumentationBreakpointParams {
    #[serde(rename = "instrumentation")]
    pub instrumentation: SetInstrumentationBreakpointParamsInstrumentation,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-setInstrumentationBreakpoint>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SetInstrumentationBreakpointReturns {
    #[serde(rename = "breakpointId")]
    pub breakpoint_id: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum SetPauseOnExceptionsParamsState {
    #[default]
    #[serde(rename = "none")]
    None,
    #[serde(rename = "caught")]
    Caught,
    #[serde(rename = "uncaught")]
    Uncaught,
    #[serde(rename = "all")]
    All,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-setPauseOnExceptions>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SetPauseOnExceptionsParams {
    #[serde(rename = "state")]
    pub state: SetPauseOnExceptionsParamsState,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-setReturnValue>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SetReturnValueParams {
    #[serde(rename = "newValue")]
    pub new_value: super::runtime::CallArgument,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-setSkipAllPauses>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SetSkipAllPausesParams {
    #[serde(rename = "skip")]
    pub skip: bool,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-setVariableValue>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SetVariableValueParams {
    #[serde(rename = "scopeNumber")]
    pub scope_number: i64,
    #[serde(rename = "variableName")]
    pub variable_name: String,
    #[serde(rename = "newValue")]
    pub new_value: super::runtime::CallArgument,
    #[serde(rename = "callFrameId")]
    pub call_frame_id: String,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#type-LocationRange>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct LocationRange {
    #[serde(rename = "scriptId")]
    pub script_id: String,
    #[serde(rename = "start")]
    pub start: ScriptPosition,
    #[serde(rename = "end")]
    pub end: ScriptPosition,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-stepInto>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct StepIntoParams {
    #[serde(rename = "breakOnAsyncCall", default, skip_serializing_if = "Option::is_none")]
    pub break_on_async_call: Option<bool>,
    #[serde(rename = "skipList", default, skip_serializing_if = "Option::is_none")]
    pub skip_list: Option<Vec<LocationRange>>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#method-stepOver>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct StepOverParams {
    #[serde(rename = "skipList", default, skip_serializing_if = "Option::is_none")]
    pub skip_list: Option<Vec<LocationRange>>,
    #[serde(rename = "enterRanges", default, skip_serializing_if = "Option::is_none")]
    pub enter_ranges: Option<Vec<LocationRange>>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#event-breakpointResolved>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct BreakpointResolved {
    #[serde(rename = "breakpointId")]
    pub breakpoint_id: String,
    #[serde(rename = "location")]
    pub location: Location,
}

impl Event for BreakpointResolved {
    const METHOD: &str = "Debugger.breakpointResolved";
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#type-CallFrame>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct CallFrame {
    #[serde(rename = "callFrameId")]
    pub call_frame_id: String,
    #[serde(rename = "functionName")]
    pub function_name: String,
    #[serde(rename = "functionLocation", default, skip_serializing_if = "Option::is_none")]
    pub function_location: Option<Location>,
    #[serde(rename = "location")]
    pub location: Location,
    #[serde(rename = "url")]
    pub url: String,
    #[serde(rename = "scopeChain")]
    pub scope_chain: Vec<Scope>,
    #[serde(rename = "this")]
    pub this: super::runtime::RemoteObject,
    #[serde(rename = "returnValue", default, skip_serializing_if = "Option::is_none")]
    pub return_value: Option<super::runtime::RemoteObject>,
    #[serde(rename = "canBeRestarted", default, skip_serializing_if = "Option::is_none")]
    pub can_be_restarted: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum PausedReason {
    #[default]
    #[serde(rename = "ambiguous")]
    Ambiguous,
    #[serde(rename = "assert")]
    Assert,
    #[serde(rename = "CSPViolation")]
    CspViolation,
    #[serde(rename = "debugCommand")]
    DebugCommand,
    #[serde(rename = "DOM")]
    Dom,
    #[serde(rename = "EventListener")]
    EventListener,
    #[serde(rename = "exception")]
    Exception,
    #[serde(rename = "instrumentation")]
    Instrumentation,
    #[serde(rename = "OOM")]
    Oom,
    #[serde(rename = "other")]
    Other,
    #[serde(rename = "promiseRejection")]
    PromiseRejection,
    #[serde(rename = "XHR")]
    Xhr,
    #[serde(rename = "step")]
    Step,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#event-paused>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Paused {
    #[serde(rename = "callFrames")]
    pub call_frames: Vec<CallFrame>,
    #[serde(rename = "reason")]
    pub reason: PausedReason,
    #[serde(rename = "data", default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub data: Option<Json>,
    #[serde(rename = "hitBreakpoints", default, skip_serializing_if = "Option::is_none")]
    pub hit_breakpoints: Option<Vec<String>>,
    #[serde(rename = "asyncStackTrace", default, skip_serializing_if = "Option::is_none")]
    pub async_stack_trace: Option<super::runtime::StackTrace>,
    #[serde(rename = "asyncStackTraceId", default, skip_serializing_if = "Option::is_none")]
    pub async_stack_trace_id: Option<super::runtime::StackTraceId>,
    #[serde(rename = "asyncCallStackTraceId", default, skip_serializing_if = "Option::is_none")]
    pub async_call_stack_trace_id: Option<super::runtime::StackTraceId>,
}

impl Event for Paused {
    const METHOD: &str = "Debugger.paused";
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#event-resumed>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Resumed {
}

impl Event for Resumed {
    const METHOD: &str = "Debugger.resumed";
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum ScriptLanguage {
    #[default]
    #[serde(rename = "JavaScript")]
    JavaScript,
    #[serde(rename = "WebAssembly")]
    WebAssembly,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#event-scriptFailedToParse>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct ScriptFailedToParse {
    #[serde(rename = "scriptId")]
    pub script_id: String,
    #[serde(rename = "url")]
    pub url: String,
    #[serde(rename = "startLine")]
    pub start_line: i64,
    #[serde(rename = "startColumn")]
    pub start_column: i64,
    #[serde(rename = "endLine")]
    pub end_line: i64,
    #[serde(rename = "endColumn")]
    pub end_column: i64,
    #[serde(rename = "executionContextId")]
    pub execution_context_id: i64,
    #[serde(rename = "hash")]
    pub hash: String,
    #[serde(rename = "buildId")]
    pub build_id: String,
    #[serde(rename = "executionContextAuxData", default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub execution_context_aux_data: Option<Json>,
    #[serde(rename = "sourceMapURL", default, skip_serializing_if = "Option::is_none")]
    pub source_map_url: Option<String>,
    #[serde(rename = "hasSourceURL", default, skip_serializing_if = "Option::is_none")]
    pub has_source_url: Option<bool>,
    #[serde(rename = "isModule", default, skip_serializing_if = "Option::is_none")]
    pub is_module: Option<bool>,
    #[serde(rename = "length", default, skip_serializing_if = "Option::is_none")]
    pub length: Option<i64>,
    #[serde(rename = "stackTrace", default, skip_serializing_if = "Option::is_none")]
    pub stack_trace: Option<super::runtime::StackTrace>,
    #[serde(rename = "codeOffset", default, skip_serializing_if = "Option::is_none")]
    pub code_offset: Option<i64>,
    #[serde(rename = "scriptLanguage", default, skip_serializing_if = "Option::is_none")]
    pub script_language: Option<ScriptLanguage>,
    #[serde(rename = "embedderName", default, skip_serializing_if = "Option::is_none")]
    pub embedder_name: Option<String>,
}

impl Event for ScriptFailedToParse {
    const METHOD: &str = "Debugger.scriptFailedToParse";
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum DebugSymbolsType {
    #[default]
    #[serde(rename = "SourceMap")]
    SourceMap,
    #[serde(rename = "EmbeddedDWARF")]
    EmbeddedDwarf,
    #[serde(rename = "ExternalDWARF")]
    ExternalDwarf,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#type-DebugSymbols>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct DebugSymbols {
    #[serde(rename = "type")]
    pub r#type: DebugSymbolsType,
    #[serde(rename = "externalURL", default, skip_serializing_if = "Option::is_none")]
    pub external_url: Option<String>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#type-ResolvedBreakpoint>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct ResolvedBreakpoint {
    #[serde(rename = "breakpointId")]
    pub breakpoint_id: String,
    #[serde(rename = "location")]
    pub location: Location,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Debugger/#event-scriptParsed>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct ScriptParsed {
    #[serde(rename = "scriptId")]
    pub script_id: String,
    #[serde(rename = "url")]
    pub url: String,
    #[serde(rename = "startLine")]
    pub start_line: i64,
    #[serde(rename = "startColumn")]
    pub start_column: i64,
    #[serde(rename = "endLine")]
    pub end_line: i64,
    #[serde(rename = "endColumn")]
    pub end_column: i64,
    #[serde(rename = "executionContextId")]
    pub execution_context_id: i64,
    #[serde(rename = "hash")]
    pub hash: String,
    #[serde(rename = "buildId")]
    pub build_id: String,
    #[serde(rename = "executionContextAuxData", default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub execution_context_aux_data: Option<Json>,
    #[serde(rename = "isLiveEdit", default, skip_serializing_if = "Option::is_none")]
    pub is_live_edit: Option<bool>,
    #[serde(rename = "sourceMapURL", default, skip_serializing_if = "Option::is_none")]
    pub source_map_url: Option<String>,
    #[serde(rename = "hasSourceURL", default, skip_serializing_if = "Option::is_none")]
    pub has_source_url: Option<bool>,
    #[serde(rename = "isModule", default, skip_serializing_if = "Option::is_none")]
    pub is_module: Option<bool>,
    #[serde(rename = "length", default, skip_serializing_if = "Option::is_none")]
    pub length: Option<i64>,
    #[serde(rename = "stackTrace", default, skip_serializing_if = "Option::is_none")]
    pub stack_trace: Option<super::runtime::StackTrace>,
    #[serde(rename = "codeOffset", default, skip_serializing_if = "Option::is_none")]
    pub code_offset: Option<i64>,
    #[serde(rename = "scriptLanguage", default, skip_serializing_if = "Option::is_none")]
    pub script_language: Option<ScriptLanguage>,
    #[serde(rename = "debugSymbols", default, skip_serializing_if = "Option::is_none")]
    pub debug_symbols: Option<Vec<DebugSymbols>>,
    #[serde(rename = "embedderName", default, skip_serializing_if = "Option::is_none")]
    pub embedder_name: Option<String>,
    #[serde(rename = "resolvedBreakpoints", default, skip_serializing_if = "Option::is_none")]
    pub resolved_breakpoints: Option<Vec<ResolvedBreakpoint>>,
}

impl Event for ScriptParsed {
    const METHOD: &str = "Debugger.scriptParsed";
}
