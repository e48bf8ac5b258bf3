//! Generated from the pinned protocol model and `manifest.toml`. Do not edit.

use crate::cdp::wire::*;

/// <https://chromedevtools.github.io/devtools-protocol/tot/Target/#type-FilterEntry>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct FilterEntry {
    #[serde(rename = "exclude", default, skip_serializing_if = "Option::is_none")]
    pub exclude: Option<bool>,
    #[serde(rename = "type", default, skip_serializing_if = "Option::is_none")]
    pub r#type: Option<String>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Target/#method-setAutoAttach>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SetAutoAttachParams {
    #[serde(rename = "autoAttach")]
    pub auto_attach: bool,
    #[serde(rename = "waitForDebuggerOnStart")]
    pub wait_for_debugger_on_start: bool,
    #[serde(rename = "flatten", default, skip_serializing_if = "Option::is_none")]
    pub flatten: Option<bool>,
    #[serde(rename = "filter", default, skip_serializing_if = "Option::is_none")]
    pub filter: Option<Vec<FilterEntry>>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Target/#method-activateTarget>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct ActivateTargetParams {
    #[serde(rename = "targetId")]
    pub target_id: String,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Target/#method-attachToBrowserTarget>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct AttachToBrowserTargetReturns {
    #[serde(rename = "sessionId")]
    pub session_id: String,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Target/#method-attachToTarget>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct AttachToTargetParams {
    #[serde(rename = "targetId")]
    pub target_id: String,
    #[serde(rename = "flatten", default, skip_serializing_if = "Option::is_none")]
    pub flatten: Option<bool>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Target/#method-attachToTarget>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct AttachToTargetReturns {
    #[serde(rename = "sessionId")]
    pub session_id: String,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Target/#method-closeTarget>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct CloseTargetParams {
    #[serde(rename = "targetId")]
    pub target_id: String,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Target/#method-closeTarget>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct CloseTargetReturns {
    #[serde(rename = "success")]
    pub success: bool,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Target/#method-detachFromTarget>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct DetachFromTargetParams {
    #[serde(rename = "sessionId", default, skip_serializing_if = "Option::is_none")]
    pub session_id: Option<String>,
    #[serde(rename = "targetId", default, skip_serializing_if = "Option::is_none")]
    pub target_id: Option<String>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Target/#method-getBrowserContexts>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct GetBrowserContextsReturns {
    #[serde(rename = "browserContextIds")]
    pub browser_context_ids: Vec<String>,
    #[serde(rename = "defaultBrowserContextId", default, skip_serializing_if = "Option::is_none")]
    pub default_browser_context_id: Option<String>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Target/#method-getTargetInfo>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct GetTargetInfoParams {
    #[serde(rename = "targetId", default, skip_serializing_if = "Option::is_none")]
    pub target_id: Option<String>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Target/#type-TargetInfo>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct TargetInfo {
    #[serde(rename = "targetId")]
    pub target_id: String,
    #[serde(rename = "type")]
    pub r#type: String,
    #[serde(rename = "title")]
    pub title: String,
    #[serde(rename = "url")]
    pub url: String,
    #[serde(rename = "attached")]
    pub attached: bool,
    #[serde(rename = "parentId", default, skip_serializing_if = "Option::is_none")]
    pub parent_id: Option<String>,
    #[serde(rename = "openerId", default, skip_serializing_if = "Option::is_none")]
    pub opener_id: Option<String>,
    #[serde(rename = "canAccessOpener")]
    pub can_access_opener: bool,
    #[serde(rename = "openerFrameId", default, skip_serializing_if = "Option::is_none")]
    pub opener_frame_id: Option<String>,
    #[serde(rename = "parentFrameId", default, skip_serializing_if = "Option::is_none")]
    pub parent_frame_id: Option<String>,
    #[serde(rename = "browserContextId", default, skip_serializing_if = "Option::is_none")]
    pub browser_context_id: Option<String>,
    #[serde(rename = "subtype", default, skip_serializing_if = "Option::is_none")]
    pub subtype: Option<String>,
    #[serde(rename = "embedderData", default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub embedder_data: Option<Json>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Target/#method-getTargetInfo>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct GetTargetInfoReturns {
    #[serde(rename = "targetInfo")]
    pub target_info: TargetInfo,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Target/#method-getTargets>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct GetTargetsParams {
    #[serde(rename = "filter", default, skip_serializing_if = "Option::is_none")]
    pub filter: Option<Vec<FilterEntry>>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Target/#method-getTargets>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct GetTargetsReturns {
    #[serde(rename = "targetInfos")]
    pub target_infos: Vec<TargetInfo>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Target/#method-setDiscoverTargets>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SetDiscoverTargetsParams {
    #[serde(rename = "discover")]
    pub discover: bool,
    #[serde(rename = "filter", default, skip_serializing_if = "Option::is_none")]
    pub filter: Option<Vec<FilterEntry>>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Target/#event-attachedToTarget>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct AttachedToTarget {
    #[serde(rename = "sessionId")]
    pub session_id: String,
    #[serde(rename = "targetInfo")]
    pub target_info: TargetInfo,
    #[serde(rename = "waitingForDebugger")]
    pub waiting_for_debugger: bool,
}

impl Event for AttachedToTarget {
    const METHOD: &str = "Target.attachedToTarget";
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Target/#event-detachedFromTarget>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct DetachedFromTarget {
    #[serde(rename = "sessionId")]
    pub session_id: String,
    #[serde(rename = "targetId", default, skip_serializing_if = "Option::is_none")]
    pub target_id: Option<String>,
}

impl Event for DetachedFromTarget {
    const METHOD: &str = "Target.detachedFromTarget";
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Target/#event-targetCreated>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct TargetCreated {
    #[serde(rename = "targetInfo")]
    pub target_info: TargetInfo,
}

impl Event for TargetCreated {
    const METHOD: &str = "Target.targetCreated";
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Target/#event-targetDestroyed>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct TargetDestroyed {
    #[serde(rename = "targetId")]
    pub target_id: String,
}

impl Event for TargetDestroyed {
    const METHOD: &str = "Target.targetDestroyed";
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Target/#event-targetInfoChanged>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct TargetInfoChanged {
    #[serde(rename = "targetInfo")]
    pub target_info: TargetInfo,
}

impl Event for TargetInfoChanged {
    const METHOD: &str = "Target.targetInfoChanged";
}
