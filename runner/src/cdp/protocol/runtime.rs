//! Generated from the pinned protocol model and `manifest.toml`. Do not edit.

use crate::cdp::wire::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum RemoteObjectType {
    #[default]
    #[serde(rename = "object")]
    Object,
    #[serde(rename = "function")]
    Function,
    #[serde(rename = "undefined")]
    Undefined,
    #[serde(rename = "string")]
    String,
    #[serde(rename = "number")]
    Number,
    #[serde(rename = "boolean")]
    Boolean,
    #[serde(rename = "symbol")]
    Symbol,
    #[serde(rename = "bigint")]
    Bigint,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum RemoteObjectSubtype {
    #[default]
    #[serde(rename = "array")]
    Array,
    #[serde(rename = "null")]
    Null,
    #[serde(rename = "node")]
    Node,
    #[serde(rename = "regexp")]
    Regexp,
    #[serde(rename = "date")]
    Date,
    #[serde(rename = "map")]
    Map,
    #[serde(rename = "set")]
    Set,
    #[serde(rename = "weakmap")]
    Weakmap,
    #[serde(rename = "weakset")]
    Weakset,
    #[serde(rename = "iterator")]
    Iterator,
    #[serde(rename = "generator")]
    Generator,
    #[serde(rename = "error")]
    Error,
    #[serde(rename = "proxy")]
    Proxy,
    #[serde(rename = "promise")]
    Promise,
    #[serde(rename = "typedarray")]
    Typedarray,
    #[serde(rename = "arraybuffer")]
    Arraybuffer,
    #[serde(rename = "dataview")]
    Dataview,
    #[serde(rename = "webassemblymemory")]
    Webassemblymemory,
    #[serde(rename = "wasmvalue")]
    Wasmvalue,
    #[serde(rename = "deferredmodule")]
    Deferredmodule,
    #[serde(rename = "trustedtype")]
    Trustedtype,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum DeepSerializedValueType {
    #[default]
    #[serde(rename = "undefined")]
    Undefined,
    #[serde(rename = "null")]
    Null,
    #[serde(rename = "string")]
    String,
    #[serde(rename = "number")]
    Number,
    #[serde(rename = "boolean")]
    Boolean,
    #[serde(rename = "bigint")]
    Bigint,
    #[serde(rename = "regexp")]
    Regexp,
    #[serde(rename = "date")]
    Date,
    #[serde(rename = "symbol")]
    Symbol,
    #[serde(rename = "array")]
    Array,
    #[serde(rename = "object")]
    Object,
    #[serde(rename = "function")]
    Function,
    #[serde(rename = "map")]
    Map,
    #[serde(rename = "set")]
    Set,
    #[serde(rename = "weakmap")]
    Weakmap,
    #[serde(rename = "weakset")]
    Weakset,
    #[serde(rename = "error")]
    Error,
    #[serde(rename = "proxy")]
    Proxy,
    #[serde(rename = "promise")]
    Promise,
    #[serde(rename = "typedarray")]
    Typedarray,
    #[serde(rename = "arraybuffer")]
    Arraybuffer,
    #[serde(rename = "node")]
    Node,
    #[serde(rename = "window")]
    Window,
    #[serde(rename = "generator")]
    Generator,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#type-DeepSerializedValue>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct DeepSerializedValue {
    #[serde(rename = "type")]
    pub r#type: DeepSerializedValueType,
    #[serde(rename = "value", default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub value: Option<Json>,
    #[serde(rename = "objectId", default, skip_serializing_if = "Option::is_none")]
    pub object_id: Option<String>,
    #[serde(rename = "weakLocalObjectReference", default, skip_serializing_if = "Option::is_none")]
    pub weak_local_object_reference: Option<i64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum ObjectPreviewType {
    #[default]
    #[serde(rename = "object")]
    Object,
    #[serde(rename = "function")]
    Function,
    #[serde(rename = "undefined")]
    Undefined,
    #[serde(rename = "string")]
    String,
    #[serde(rename = "number")]
    Number,
    #[serde(rename = "boolean")]
    Boolean,
    #[serde(rename = "symbol")]
    Symbol,
    #[serde(rename = "bigint")]
    Bigint,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum ObjectPreviewSubtype {
    #[default]
    #[serde(rename = "array")]
    Array,
    #[serde(rename = "null")]
    Null,
    #[serde(rename = "node")]
    Node,
    #[serde(rename = "regexp")]
    Regexp,
    #[serde(rename = "date")]
    Date,
    #[serde(rename = "map")]
    Map,
    #[serde(rename = "set")]
    Set,
    #[serde(rename = "weakmap")]
    Weakmap,
    #[serde(rename = "weakset")]
    Weakset,
    #[serde(rename = "iterator")]
    Iterator,
    #[serde(rename = "generator")]
    Generator,
    #[serde(rename = "error")]
    Error,
    #[serde(rename = "proxy")]
    Proxy,
    #[serde(rename = "promise")]
    Promise,
    #[serde(rename = "typedarray")]
    Typedarray,
    #[serde(rename = "arraybuffer")]
    Arraybuffer,
    #[serde(rename = "dataview")]
    Dataview,
    #[serde(rename = "webassemblymemory")]
    Webassemblymemory,
    #[serde(rename = "wasmvalue")]
    Wasmvalue,
    #[serde(rename = "deferredmodule")]
    Deferredmodule,
    #[serde(rename = "trustedtype")]
    Trustedtype,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum PropertyPreviewType {
    #[default]
    #[serde(rename = "object")]
    Object,
    #[serde(rename = "function")]
    Function,
    #[serde(rename = "undefined")]
    Undefined,
    #[serde(rename = "string")]
    String,
    #[serde(rename = "number")]
    Number,
    #[serde(rename = "boolean")]
    Boolean,
    #[serde(rename = "symbol")]
    Symbol,
    #[serde(rename = "accessor")]
    Accessor,
    #[serde(rename = "bigint")]
    Bigint,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum PropertyPreviewSubtype {
    #[default]
    #[serde(rename = "array")]
    Array,
    #[serde(rename = "null")]
    Null,
    #[serde(rename = "node")]
    Node,
    #[serde(rename = "regexp")]
    Regexp,
    #[serde(rename = "date")]
    Date,
    #[serde(rename = "map")]
    Map,
    #[serde(rename = "set")]
    Set,
    #[serde(rename = "weakmap")]
    Weakmap,
    #[serde(rename = "weakset")]
    Weakset,
    #[serde(rename = "iterator")]
    Iterator,
    #[serde(rename = "generator")]
    Generator,
    #[serde(rename = "error")]
    Error,
    #[serde(rename = "proxy")]
    Proxy,
    #[serde(rename = "promise")]
    Promise,
    #[serde(rename = "typedarray")]
    Typedarray,
    #[serde(rename = "arraybuffer")]
    Arraybuffer,
    #[serde(rename = "dataview")]
    Dataview,
    #[serde(rename = "webassemblymemory")]
    Webassemblymemory,
    #[serde(rename = "wasmvalue")]
    Wasmvalue,
    #[serde(rename = "deferredmodule")]
    Deferredmodule,
    #[serde(rename = "trustedtype")]
    Trustedtype,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#type-PropertyPreview>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct PropertyPreview {
    #[serde(rename = "name")]
    pub name: String,
    #[serde(rename = "type")]
    pub r#type: PropertyPreviewType,
    #[serde(rename = "value", default, skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    #[serde(rename = "valuePreview", default, skip_serializing_if = "Option::is_none")]
    pub value_preview: Option<ObjectPreview>,
    #[serde(rename = "subtype", default, skip_serializing_if = "Option::is_none")]
    pub subtype: Option<PropertyPreviewSubtype>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#type-EntryPreview>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct EntryPreview {
    #[serde(rename = "key", default, skip_serializing_if = "Option::is_none")]
    pub key: Option<ObjectPreview>,
    #[serde(rename = "value")]
    pub value: ObjectPreview,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#type-ObjectPreview>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct ObjectPreview {
    #[serde(rename = "type")]
    pub r#type: ObjectPreviewType,
    #[serde(rename = "subtype", default, skip_serializing_if = "Option::is_none")]
    pub subtype: Option<ObjectPreviewSubtype>,
    #[serde(rename = "description", default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(rename = "overflow")]
    pub overflow: bool,
    #[serde(rename = "properties")]
    pub properties: Vec<PropertyPreview>,
    #[serde(rename = "entries", default, skip_serializing_if = "Option::is_none")]
    pub entries: Option<Vec<EntryPreview>>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#type-CustomPreview>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct CustomPreview {
    #[serde(rename = "header")]
    pub header: String,
    #[serde(rename = "bodyGetterId", default, skip_serializing_if = "Option::is_none")]
    pub body_getter_id: Option<String>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#type-RemoteObject>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct RemoteObject {
    #[serde(rename = "type")]
    pub r#type: RemoteObjectType,
    #[serde(rename = "subtype", default, skip_serializing_if = "Option::is_none")]
    pub subtype: Option<RemoteObjectSubtype>,
    #[serde(rename = "className", default, skip_serializing_if = "Option::is_none")]
    pub class_name: Option<String>,
    #[serde(rename = "value", default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub value: Option<Json>,
    #[serde(rename = "unserializableValue", default, skip_serializing_if = "Option::is_none")]
    pub unserializable_value: Option<String>,
    #[serde(rename = "description", default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(rename = "deepSerializedValue", default, skip_serializing_if = "Option::is_none")]
    pub deep_serialized_value: Option<DeepSerializedValue>,
    #[serde(rename = "objectId", default, skip_serializing_if = "Option::is_none")]
    pub object_id: Option<String>,
    #[serde(rename = "preview", default, skip_serializing_if = "Option::is_none")]
    pub preview: Option<ObjectPreview>,
    #[serde(rename = "customPreview", default, skip_serializing_if = "Option::is_none")]
    pub custom_preview: Option<CustomPreview>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#type-CallFrame>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct CallFrame {
    #[serde(rename = "functionName")]
    pub function_name: String,
    #[serde(rename = "scriptId")]
    pub script_id: String,
    #[serde(rename = "url")]
    pub url: String,
    #[serde(rename = "lineNumber")]
    pub line_number: i64,
    #[serde(rename = "columnNumber")]
    pub column_number: i64,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#type-StackTraceId>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct StackTraceId {
    #[serde(rename = "id")]
    pub id: String,
    #[serde(rename = "debuggerId", default, skip_serializing_if = "Option::is_none")]
    pub debugger_id: Option<String>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#type-StackTrace>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct StackTrace {
    #[serde(rename = "description", default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(rename = "callFrames")]
    pub call_frames: Vec<CallFrame>,
    #[serde(rename = "parent", default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<Box<StackTrace>>,
    #[serde(rename = "parentId", default, skip_serializing_if = "Option::is_none")]
    pub parent_id: Option<StackTraceId>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#type-ExceptionDetails>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct ExceptionDetails {
    #[serde(rename = "exceptionId")]
    pub exception_id: i64,
    #[serde(rename = "text")]
    pub text: String,
    #[serde(rename = "lineNumber")]
    pub line_number: i64,
    #[serde(rename = "columnNumber")]
    pub column_number: i64,
    #[serde(rename = "scriptId", default, skip_serializing_if = "Option::is_none")]
    pub script_id: Option<String>,
    #[serde(rename = "url", default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(rename = "stackTrace", default, skip_serializing_if = "Option::is_none")]
    pub stack_trace: Option<StackTrace>,
    #[serde(rename = "exception", default, skip_serializing_if = "Option::is_none")]
    pub exception: Option<RemoteObject>,
    #[serde(rename = "executionContextId", default, skip_serializing_if = "Option::is_none")]
    pub execution_context_id: Option<i64>,
    #[serde(rename = "exceptionMetaData", default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub exception_meta_data: Option<Json>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#type-CallArgument>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct CallArgument {
    #[serde(rename = "value", default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub value: Option<Json>,
    #[serde(rename = "unserializableValue", default, skip_serializing_if = "Option::is_none")]
    pub unserializable_value: Option<String>,
    #[serde(rename = "objectId", default, skip_serializing_if = "Option::is_none")]
    pub object_id: Option<String>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#method-addBinding>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct AddBindingParams {
    #[serde(rename = "name")]
    pub name: String,
    #[serde(rename = "executionContextId", default, skip_serializing_if = "Option::is_none")]
    pub execution_context_id: Option<i64>,
    #[serde(rename = "executionContextName", default, skip_serializing_if = "Option::is_none")]
    pub execution_context_name: Option<String>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#method-awaitPromise>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct AwaitPromiseParams {
    #[serde(rename = "promiseObjectId")]
    pub promise_object_id: String,
    #[serde(rename = "returnByValue", default, skip_serializing_if = "Option::is_none")]
    pub return_by_value: Option<bool>,
    #[serde(rename = "generatePreview", default, skip_serializing_if = "Option::is_none")]
    pub generate_preview: Option<bool>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#method-awaitPromise>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct AwaitPromiseReturns {
    #[serde(rename = "result")]
    pub result: RemoteObject,
    #[serde(rename = "exceptionDetails", default, skip_serializing_if = "Option::is_none")]
    pub exception_details: Option<ExceptionDetails>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum SerializationOptionsSerialization {
    #[default]
    #[serde(rename = "deep")]
    Deep,
    #[serde(rename = "json")]
    Json,
    #[serde(rename = "idOnly")]
    IdOnly,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#type-SerializationOptions>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SerializationOptions {
    #[serde(rename = "serialization")]
    pub serialization: SerializationOptionsSerialization,
    #[serde(rename = "maxDepth", default, skip_serializing_if = "Option::is_none")]
    pub max_depth: Option<i64>,
    #[serde(rename = "additionalParameters", default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub additional_parameters: Option<Json>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#method-callFunctionOn>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct CallFunctionOnParams {
    #[serde(rename = "functionDeclaration")]
    pub function_declaration: String,
    #[serde(rename = "objectId", default, skip_serializing_if = "Option::is_none")]
    pub object_id: Option<String>,
    #[serde(rename = "arguments", default, skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Vec<CallArgument>>,
    #[serde(rename = "silent", default, skip_serializing_if = "Option::is_none")]
    pub silent: Option<bool>,
    #[serde(rename = "returnByValue", default, skip_serializing_if = "Option::is_none")]
    pub return_by_value: Option<bool>,
    #[serde(rename = "generatePreview", default, skip_serializing_if = "Option::is_none")]
    pub generate_preview: Option<bool>,
    #[serde(rename = "userGesture", default, skip_serializing_if = "Option::is_none")]
    pub user_gesture: Option<bool>,
    #[serde(rename = "awaitPromise", default, skip_serializing_if = "Option::is_none")]
    pub await_promise: Option<bool>,
    #[serde(rename = "executionContextId", default, skip_serializing_if = "Option::is_none")]
    pub execution_context_id: Option<i64>,
    #[serde(rename = "objectGroup", default, skip_serializing_if = "Option::is_none")]
    pub object_group: Option<String>,
    #[serde(rename = "throwOnSideEffect", default, skip_serializing_if = "Option::is_none")]
    pub throw_on_side_effect: Option<bool>,
    #[serde(rename = "uniqueContextId", default, skip_serializing_if = "Option::is_none")]
    pub unique_context_id: Option<String>,
    #[serde(rename = "serializationOptions", default, skip_serializing_if = "Option::is_none")]
    pub serialization_options: Option<SerializationOptions>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#method-callFunctionOn>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct CallFunctionOnReturns {
    #[serde(rename = "result")]
    pub result: RemoteObject,
    #[serde(rename = "exceptionDetails", default, skip_serializing_if = "Option::is_none")]
    pub exception_details: Option<ExceptionDetails>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#method-compileScript>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct CompileScriptParams {
    #[serde(rename = "expression")]
    pub expression: String,
    #[serde(rename = "sourceURL")]
    pub source_url: String,
    #[serde(rename = "persistScript")]
    pub persist_script: bool,
    #[serde(rename = "executionContextId", default, skip_serializing_if = "Option::is_none")]
    pub execution_context_id: Option<i64>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#method-compileScript>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct CompileScriptReturns {
    #[serde(rename = "scriptId", default, skip_serializing_if = "Option::is_none")]
    pub script_id: Option<String>,
    #[serde(rename = "exceptionDetails", default, skip_serializing_if = "Option::is_none")]
    pub exception_details: Option<ExceptionDetails>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#method-evaluate>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct EvaluateParams {
    #[serde(rename = "expression")]
    pub expression: String,
    #[serde(rename = "objectGroup", default, skip_serializing_if = "Option::is_none")]
    pub object_group: Option<String>,
    #[serde(rename = "includeCommandLineAPI", default, skip_serializing_if = "Option::is_none")]
    pub include_command_line_api: Option<bool>,
    #[serde(rename = "silent", default, skip_serializing_if = "Option::is_none")]
    pub silent: Option<bool>,
    #[serde(rename = "contextId", default, skip_serializing_if = "Option::is_none")]
    pub context_id: Option<i64>,
    #[serde(rename = "returnByValue", default, skip_serializing_if = "Option::is_none")]
    pub return_by_value: Option<bool>,
    #[serde(rename = "generatePreview", default, skip_serializing_if = "Option::is_none")]
    pub generate_preview: Option<bool>,
    #[serde(rename = "userGesture", default, skip_serializing_if = "Option::is_none")]
    pub user_gesture: Option<bool>,
    #[serde(rename = "awaitPromise", default, skip_serializing_if = "Option::is_none")]
    pub await_promise: Option<bool>,
    #[serde(rename = "throwOnSideEffect", default, skip_serializing_if = "Option::is_none")]
    pub throw_on_side_effect: Option<bool>,
    #[serde(rename = "timeout", default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Number>,
    #[serde(rename = "disableBreaks", default, skip_serializing_if = "Option::is_none")]
    pub disable_breaks: Option<bool>,
    #[serde(rename = "replMode", default, skip_serializing_if = "Option::is_none")]
    pub repl_mode: Option<bool>,
    #[serde(rename = "allowUnsafeEvalBlockedByCSP", default, skip_serializing_if = "Option::is_none")]
    pub allow_unsafe_eval_blocked_by_csp: Option<bool>,
    #[serde(rename = "uniqueContextId", default, skip_serializing_if = "Option::is_none")]
    pub unique_context_id: Option<String>,
    #[serde(rename = "serializationOptions", default, skip_serializing_if = "Option::is_none")]
    pub serialization_options: Option<SerializationOptions>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#method-evaluate>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct EvaluateReturns {
    #[serde(rename = "result")]
    pub result: RemoteObject,
    #[serde(rename = "exceptionDetails", default, skip_serializing_if = "Option::is_none")]
    pub exception_details: Option<ExceptionDetails>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#method-getExceptionDetails>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct GetExceptionDetailsParams {
    #[serde(rename = "errorObjectId")]
    pub error_object_id: String,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#method-getExceptionDetails>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct GetExceptionDetailsReturns {
    #[serde(rename = "exceptionDetails", default, skip_serializing_if = "Option::is_none")]
    pub exception_details: Option<ExceptionDetails>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#method-getHeapUsage>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct GetHeapUsageReturns {
    #[serde(rename = "usedSize")]
    pub used_size: Number,
    #[serde(rename = "totalSize")]
    pub total_size: Number,
    #[serde(rename = "embedderHeapUsedSize")]
    pub embedder_heap_used_size: Number,
    #[serde(rename = "backingStorageSize")]
    pub backing_storage_size: Number,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#method-getIsolateId>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct GetIsolateIdReturns {
    #[serde(rename = "id")]
    pub id: String,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#method-getProperties>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct GetPropertiesParams {
    #[serde(rename = "objectId")]
    pub object_id: String,
    #[serde(rename = "ownProperties", default, skip_serializing_if = "Option::is_none")]
    pub own_properties: Option<bool>,
    #[serde(rename = "accessorPropertiesOnly", default, skip_serializing_if = "Option::is_none")]
    pub accessor_properties_only: Option<bool>,
    #[serde(rename = "generatePreview", default, skip_serializing_if = "Option::is_none")]
    pub generate_preview: Option<bool>,
    #[serde(rename = "nonIndexedPropertiesOnly", default, skip_serializing_if = "Option::is_none")]
    pub non_indexed_properties_only: Option<bool>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#type-PropertyDescriptor>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct PropertyDescriptor {
    #[serde(rename = "name")]
    pub name: String,
    #[serde(rename = "value", default, skip_serializing_if = "Option::is_none")]
    pub value: Option<RemoteObject>,
    #[serde(rename = "writable", default, skip_serializing_if = "Option::is_none")]
    pub writable: Option<bool>,
    #[serde(rename = "get", default, skip_serializing_if = "Option::is_none")]
    pub get: Option<RemoteObject>,
    #[serde(rename = "set", default, skip_serializing_if = "Option::is_none")]
    pub set: Option<RemoteObject>,
    #[serde(rename = "configurable")]
    pub configurable: bool,
    #[serde(rename = "enumerable")]
    pub enumerable: bool,
    #[serde(rename = "wasThrown", default, skip_serializing_if = "Option::is_none")]
    pub was_thrown: Option<bool>,
    #[serde(rename = "isOwn", default, skip_serializing_if = "Option::is_none")]
    pub is_own: Option<bool>,
    #[serde(rename = "symbol", default, skip_serializing_if = "Option::is_none")]
    pub symbol: Option<RemoteObject>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#type-InternalPropertyDescriptor>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct InternalPropertyDescriptor {
    #[serde(rename = "name")]
    pub name: String,
    #[serde(rename = "value", default, skip_serializing_if = "Option::is_none")]
    pub value: Option<RemoteObject>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#type-PrivatePropertyDescriptor>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct PrivatePropertyDescriptor {
    #[serde(rename = "name")]
    pub name: String,
    #[serde(rename = "value", default, skip_serializing_if = "Option::is_none")]
    pub value: Option<RemoteObject>,
    #[serde(rename = "get", default, skip_serializing_if = "Option::is_none")]
    pub get: Option<RemoteObject>,
    #[serde(rename = "set", default, skip_serializing_if = "Option::is_none")]
    pub set: Option<RemoteObject>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#method-getProperties>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct GetPropertiesReturns {
    #[serde(rename = "result")]
    pub result: Vec<PropertyDescriptor>,
    #[serde(rename = "internalProperties", default, skip_serializing_if = "Option::is_none")]
    pub internal_properties: Option<Vec<InternalPropertyDescriptor>>,
    #[serde(rename = "privateProperties", default, skip_serializing_if = "Option::is_none")]
    pub private_properties: Option<Vec<PrivatePropertyDescriptor>>,
    #[serde(rename = "exceptionDetails", default, skip_serializing_if = "Option::is_none")]
    pub exception_details: Option<ExceptionDetails>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#method-globalLexicalScopeNames>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct GlobalLexicalScopeNamesParams {
    #[serde(rename = "executionContextId", default, skip_serializing_if = "Option::is_none")]
    pub execution_context_id: Option<i64>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#method-globalLexicalScopeNames>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct GlobalLexicalScopeNamesReturns {
    #[serde(rename = "names")]
    pub names: Vec<String>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#method-releaseObject>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct ReleaseObjectParams {
    #[serde(rename = "objectId")]
    pub object_id: String,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#method-releaseObjectGroup>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct ReleaseObjectGroupParams {
    #[serde(rename = "objectGroup")]
    pub object_group: String,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#method-removeBinding>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct RemoveBindingParams {
    #[serde(rename = "name")]
    pub name: String,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#method-runScript>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct RunScriptParams {
    #[serde(rename = "scriptId")]
    pub script_id: String,
    #[serde(rename = "executionContextId", default, skip_serializing_if = "Option::is_none")]
    pub execution_context_id: Option<i64>,
    #[serde(rename = "objectGroup", default, skip_serializing_if = "Option::is_none")]
    pub object_group: Option<String>,
    #[serde(rename = "silent", default, skip_serializing_if = "Option::is_none")]
    pub silent: Option<bool>,
    #[serde(rename = "includeCommandLineAPI", default, skip_serializing_if = "Option::is_none")]
    pub include_command_line_api: Option<bool>,
    #[serde(rename = "returnByValue", default, skip_serializing_if = "Option::is_none")]
    pub return_by_value: Option<bool>,
    #[serde(rename = "generatePreview", default, skip_serializing_if = "Option::is_none")]
    pub generate_preview: Option<bool>,
    #[serde(rename = "awaitPromise", default, skip_serializing_if = "Option::is_none")]
    pub await_promise: Option<bool>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#method-runScript>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct RunScriptReturns {
    #[serde(rename = "result")]
    pub result: RemoteObject,
    #[serde(rename = "exceptionDetails", default, skip_serializing_if = "Option::is_none")]
    pub exception_details: Option<ExceptionDetails>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#method-setAsyncCallStackDepth>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SetAsyncCallStackDepthParams {
    #[serde(rename = "maxDepth")]
    pub max_depth: i64,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#method-setMaxCallStackSizeToCapture>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SetMaxCallStackSizeToCaptureParams {
    #[serde(rename = "size")]
    pub size: i64,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#event-bindingCalled>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct BindingCalled {
    #[serde(rename = "name")]
    pub name: String,
    #[serde(rename = "payload")]
    pub payload: String,
    #[serde(rename = "executionContextId")]
    pub execution_context_id: i64,
}

impl Event for BindingCalled {
    const METHOD: &str = "Runtime.bindingCalled";
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum ConsoleApiCalledType {
    #[default]
    #[serde(rename = "log")]
    Log,
    #[serde(rename = "debug")]
    Debug,
    #[serde(rename = "info")]
    Info,
    #[serde(rename = "error")]
    Error,
    #[serde(rename = "warning")]
    Warning,
    #[serde(rename = "dir")]
    Dir,
    #[serde(rename = "dirxml")]
    Dirxml,
    #[serde(rename = "table")]
    Table,
    #[serde(rename = "trace")]
    Trace,
    #[serde(rename = "clear")]
    Clear,
    #[serde(rename = "startGroup")]
    StartGroup,
    #[serde(rename = "startGroupCollapsed")]
    StartGroupCollapsed,
    #[serde(rename = "endGroup")]
    EndGroup,
    #[serde(rename = "assert")]
    Assert,
    #[serde(rename = "profile")]
    Profile,
    #[serde(rename = "profileEnd")]
    ProfileEnd,
    #[serde(rename = "count")]
    Count,
    #[serde(rename = "timeEnd")]
    TimeEnd,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#event-consoleAPICalled>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct ConsoleApiCalled {
    #[serde(rename = "type")]
    pub r#type: ConsoleApiCalledType,
    #[serde(rename = "args")]
    pub args: Vec<RemoteObject>,
    #[serde(rename = "executionContextId")]
    pub execution_context_id: i64,
    #[serde(rename = "timestamp")]
    pub timestamp: Number,
    #[serde(rename = "stackTrace", default, skip_serializing_if = "Option::is_none")]
    pub stack_trace: Option<StackTrace>,
    #[serde(rename = "context", default, skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
}

impl Event for ConsoleApiCalled {
    const METHOD: &str = "Runtime.consoleAPICalled";
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#event-exceptionRevoked>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct ExceptionRevoked {
    #[serde(rename = "reason")]
    pub reason: String,
    #[serde(rename = "exceptionId")]
    pub exception_id: i64,
}

impl Event for ExceptionRevoked {
    const METHOD: &str = "Runtime.exceptionRevoked";
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#event-exceptionThrown>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct ExceptionThrown {
    #[serde(rename = "timestamp")]
    pub timestamp: Number,
    #[serde(rename = "exceptionDetails")]
    pub exception_details: ExceptionDetails,
}

impl Event for ExceptionThrown {
    const METHOD: &str = "Runtime.exceptionThrown";
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#type-ExecutionContextDescription>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct ExecutionContextDescription {
    #[serde(rename = "id")]
    pub id: i64,
    #[serde(rename = "origin")]
    pub origin: String,
    #[serde(rename = "name")]
    pub name: String,
    #[serde(rename = "uniqueId")]
    pub unique_id: String,
    #[serde(rename = "auxData", default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub aux_data: Option<Json>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#event-executionContextCreated>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct ExecutionContextCreated {
    #[serde(rename = "context")]
    pub context: ExecutionContextDescription,
}

impl Event for ExecutionContextCreated {
    const METHOD: &str = "Runtime.executionContextCreated";
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#event-executionContextDestroyed>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct ExecutionContextDestroyed {
    #[serde(rename = "executionContextId")]
    pub execution_context_id: i64,
    #[serde(rename = "executionContextUniqueId")]
    pub execution_context_unique_id: String,
}

impl Event for ExecutionContextDestroyed {
    const METHOD: &str = "Runtime.executionContextDestroyed";
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Runtime/#event-executionContextsCleared>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct ExecutionContextsCleared {
}

impl Event for ExecutionContextsCleared {
    const METHOD: &str = "Runtime.executionContextsCleared";
}
