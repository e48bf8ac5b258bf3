//! Generated from the pinned protocol model and `manifest.toml`. Do not edit.

use crate::cdp::wire::*;

/// <https://chromedevtools.github.io/devtools-protocol/tot/Schema/#type-Domain>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Domain {
    #[serde(rename = "name")]
    pub name: String,
    #[serde(rename = "version")]
    pub version: String,
}

/// <https://chromedevtools.github.io/devtools-protocol/tot/Schema/#method-getDomains>
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct GetDomainsReturns {
    #[serde(rename = "domains")]
    pub domains: Vec<Domain>,
}
