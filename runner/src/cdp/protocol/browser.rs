//! Generated from the pinned protocol model and `manifest.toml`. Do not edit.

use crate::cdp::wire::*;

/// <https://chromedevtools.github.io/devtools-protocol/tot/Browser/#method-getVersion>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct GetVersionReturns {
    #[serde(rename = "protocolVersion")]
    pub protocol_version: String,
    #[serde(rename = "product")]
    pub product: String,
    #[serde(rename = "revision")]
    pub revision: String,
    #[serde(rename = "userAgent")]
    pub user_agent: String,
    #[serde(rename = "jsVersion")]
    pub js_version: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum SetDownloadBehaviorParamsBehavior {
    #[default]
    #[serde(rename = "deny")]
    Deny,
    #[serde(rename = "allow")]
    Allow,
    #[serde(rename = "allowAndName")]
    AllowAndName,
    #[serde(rename = "default")]
    Default,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Browser/#method-setDownloadBehavior>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SetDownloadBehaviorParams {
    #[serde(rename = "behavior")]
    pub behavior: SetDownloadBehaviorParamsBehavior,
    #[serde(rename = "browserContextId", default, skip_serializing_if = "Option::is_none")]
    pub browser_context_id: Option<String>,
    #[serde(rename = "downloadPath", default, skip_serializing_if = "Option::is_none")]
    pub download_path: Option<String>,
    #[serde(rename = "eventsEnabled", default, skip_serializing_if = "Option::is_none")]
    pub events_enabled: Option<bool>,
}
