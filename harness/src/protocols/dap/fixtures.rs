//! The way from a running case to its adapter.

use super::Link;
use super::adapters::Adapters;
use crate::Protocol;
use crate::case::Fixture;
use crate::case::context::Cx;
use crate::case::outcome::Outcome;

impl Cx {
    pub async fn adapter_link(&self) -> Outcome<Link> {
        let link = self.with_server(Protocol::Dap, Adapters::link).await?;
        let claims = self.run().settings.manifest.iter().flat_map(|manifest| manifest.capabilities.clone()).collect();
        Ok(Link { model: self.run().model(), watch: self.watch().clone(), claims, ..link })
    }
}

impl Fixture for Link {
    async fn open(cx: &Cx) -> Outcome<Self> {
        cx.adapter_link().await
    }
}
