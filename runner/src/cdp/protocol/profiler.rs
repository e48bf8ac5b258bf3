//! Generated from the pinned protocol model and `manifest.toml`. Do not edit.

use crate::cdp::wire::*;

/// <https://chromedevtools.github.io/devtools-protocol/tot/Profiler/#type-CoverageRange>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct CoverageRange {
    #[serde(rename = "startOffset")]
    pub start_offset: i64,
    #[serde(rename = "endOffset")]
    pub end_offset: i64,
    #[serde(rename = "count")]
    pub count: i64,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Profiler/#type-FunctionCoverage>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct FunctionCoverage {
    #[serde(rename = "functionName")]
    pub function_name: String,
    #[serde(rename = "ranges")]
    pub ranges: Vec<CoverageRange>,
    #[serde(rename = "isBlockCoverage")]
    pub is_block_coverage: bool,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Profiler/#type-ScriptCoverage>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct ScriptCoverage {
    #[serde(rename = "scriptId")]
    pub script_id: String,
    #[serde(rename = "url")]
    pub url: String,
    #[serde(rename = "functions")]
    pub functions: Vec<FunctionCoverage>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Profiler/#method-getBestEffortCoverage>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct GetBestEffortCoverageReturns {
    #[serde(rename = "result")]
    pub result: Vec<ScriptCoverage>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Profiler/#method-setSamplingInterval>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SetSamplingIntervalParams {
    #[serde(rename = "interval")]
    pub interval: i64,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Profiler/#method-startPreciseCoverage>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct StartPreciseCoverageParams {
    #[serde(rename = "callCount", default, skip_serializing_if = "Option::is_none")]
    pub call_count: Option<bool>,
    #[serde(rename = "detailed", default, skip_serializing_if = "Option::is_none")]
    pub detailed: Option<bool>,
    #[serde(rename = "allowTriggeredUpdates", default, skip_serializing_if = "Option::is_none")]
    pub allow_triggered_updates: Option<bool>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Profiler/#method-startPreciseCoverage>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct StartPreciseCoverageReturns {
    #[serde(rename = "timestamp")]
    pub timestamp: Number,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Profiler/#type-PositionTickInfo>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct PositionTickInfo {
    #[serde(rename = "line")]
    pub line: i64,
    #[serde(rename = "ticks")]
    pub ticks: i64,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Profiler/#type-ProfileNode>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct ProfileNode {
    #[serde(rename = "id")]
    pub id: i64,
    #[serde(rename = "callFrame")]
    pub call_frame: super::runtime::CallFrame,
    #[serde(rename = "hitCount", default, skip_serializing_if = "Option::is_none")]
    pub hit_count: Option<i64>,
    #[serde(rename = "children", default, skip_serializing_if = "Option::is_none")]
    pub children: Option<Vec<i64>>,
    #[serde(rename = "deoptReason", default, skip_serializing_if = "Option::is_none")]
    pub deopt_reason: Option<String>,
    #[serde(rename = "positionTicks", default, skip_serializing_if = "Option::is_none")]
    pub position_ticks: Option<Vec<PositionTickInfo>>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Profiler/#type-Profile>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Profile {
    #[serde(rename = "nodes")]
    pub nodes: Vec<ProfileNode>,
    #[serde(rename = "startTime")]
    pub start_time: Number,
    #[serde(rename = "endTime")]
    pub end_time: Number,
    #[serde(rename = "samples", default, skip_serializing_if = "Option::is_none")]
    pub samples: Option<Vec<i64>>,
    #[serde(rename = "timeDeltas", default, skip_serializing_if = "Option::is_none")]
    pub time_deltas: Option<Vec<i64>>,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Profiler/#method-stop>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct StopReturns {
    #[serde(rename = "profile")]
    pub profile: Profile,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Profiler/#method-takePreciseCoverage>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct TakePreciseCoverageReturns {
    #[serde(rename = "result")]
    pub result: Vec<ScriptCoverage>,
    #[serde(rename = "timestamp")]
    pub timestamp: Number,
}
