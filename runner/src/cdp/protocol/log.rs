//! Generated from the pinned protocol model and `manifest.toml`. Do not edit.

use crate::cdp::wire::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum ViolationSettingName {
    #[default]
    #[serde(rename = "longTask")]
    LongTask,
    #[serde(rename = "longLayout")]
    LongLayout,
    #[serde(rename = "blockedEvent")]
    BlockedEvent,
    #[serde(rename = "blockedParser")]
    BlockedParser,
    #[serde(rename = "discouragedAPIUse")]
    DiscouragedApiUse,
    #[serde(rename = "handler")]
    Handler,
    #[serde(rename = "recurringHandler")]
    RecurringHandler,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Log/#type-ViolationSetting>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct ViolationSetting {
    #[serde(rename = "name")]
    pub name: ViolationSettingName,
    #[serde(rename = "threshold")]
    pub threshold: Number,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Log/#method-startViolationsReport>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct StartViolationsReportParams {
    #[serde(rename = "config")]
    pub config: Vec<ViolationSetting>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum LogEntrySource {
    #[default]
    #[serde(rename = "xml")]
    Xml,
    #[serde(rename = "javascript")]
    Javascript,
    #[serde(rename = "network")]
    Network,
    #[serde(rename = "storage")]
    Storage,
    #[serde(rename = "appcache")]
    Appcache,
    #[serde(rename = "rendering")]
    Rendering,
    #[serde(rename = "security")]
    Security,
    #[serde(rename = "deprecation")]
    Deprecation,
    #[serde(rename = "worker")]
    Worker,
    #[serde(rename = "violation")]
    Violation,
    #[serde(rename = "intervention")]
    Intervention,
    #[serde(rename = "recommendation")]
    Recommendation,
    #[serde(rename = "other")]
    Other,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum LogEntryLevel {
    #[default]
    #[serde(rename = "verbose")]
    Verbose,
    #[serde(rename = "info")]
    Info,
    #[serde(rename = "warning")]
    Warning,
    #[serde(rename = "error")]
    Error,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum LogEntryCategory {
    #[default]
    #[serde(rename = "cors")]
    Cors,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Log/#type-LogEntry>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct LogEntry {
    #[serde(rename = "source")]
    pub source: LogEntrySource,
    #[serde(rename = "level")]
    pub level: LogEntryLevel,
    #[serde(rename = "text")]
    pub text: String,
    #[serde(rename = "category", default, skip_serializing_if = "Option::is_none")]
    pub category: Option<LogEntryCategory>,
    #[serde(rename = "timestamp")]
    pub timestamp: Number,
    #[serde(rename = "url", default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(rename = "lineNumber", default, skip_serializing_if = "Option::is_none")]
    pub line_number: Option<i64>,
    #[serde(rename = "stackTrace", default, skip_serializing_if = "Option::is_none")]
    pub stack_trace: Option<super::runtime::StackTrace>,
    #[serde(rename = "networkRequestId", default, skip_serializing_if = "Option::is_none")]
    pub network_request_id: Option<String>,
    #[serde(rename = "workerId", default, skip_serializing_if = "Option::is_none")]
    pub worker_id: Option<String>,
    #[serde(rename = "args", default, skip_serializing_if = "Option::is_none")]
    pub args: Option<Vec<super::runtime::RemoteObject>>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Log/#event-entryAdded>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct EntryAdded {
    #[serde(rename = "entry")]
    pub entry: LogEntry,
}

impl Event for EntryAdded {
    const METHOD: &str = "Log.entryAdded";
}
