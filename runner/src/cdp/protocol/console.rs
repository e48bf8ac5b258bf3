//! Generated from the pinned protocol model and `manifest.toml`. Do not edit.

use crate::cdp::wire::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum ConsoleMessageSource {
    #[default]
    #[serde(rename = "xml")]
    Xml,
    #[serde(rename = "javascript")]
    Javascript,
    #[serde(rename = "network")]
    Network,
    #[serde(rename = "console-api")]
    ConsoleApi,
    #[serde(rename = "storage")]
    Storage,
    #[serde(rename = "appcache")]
    Appcache,
    #[serde(rename = "rendering")]
    Rendering,
    #[serde(rename = "security")]
    Security,
    #[serde(rename = "other")]
    Other,
    #[serde(rename = "deprecation")]
    Deprecation,
    #[serde(rename = "worker")]
    Worker,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum ConsoleMessageLevel {
    #[default]
    #[serde(rename = "log")]
    Log,
    #[serde(rename = "warning")]
    Warning,
    #[serde(rename = "error")]
    Error,
    #[serde(rename = "debug")]
    Debug,
    #[serde(rename = "info")]
    Info,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Console/#type-ConsoleMessage>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct ConsoleMessage {
    #[serde(rename = "source")]
    pub source: ConsoleMessageSource,
    #[serde(rename = "level")]
    pub level: ConsoleMessageLevel,
    #[serde(rename = "text")]
    pub text: String,
    #[serde(rename = "url", default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(rename = "line", default, skip_serializing_if = "Option::is_none")]
    pub line: Option<i64>,
    #[serde(rename = "column", default, skip_serializing_if = "Option::is_none")]
    pub column: Option<i64>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Console/#event-messageAdded>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct MessageAdded {
    #[serde(rename = "message")]
    pub message: ConsoleMessage,
}

impl Event for MessageAdded {
    const METHOD: &str = "Console.messageAdded";
}
