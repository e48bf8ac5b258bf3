//! The way from a running case to its adapter.

use serde_json::Value;

use super::adapters::Adapters;
use super::{Link, is_claimed};
use crate::Protocol;
use crate::case::Fixture;
use crate::case::context::Cx;
use crate::case::outcome::{Outcome, Stop, Unsupported};
use crate::server::Mark;

impl Cx {
    pub async fn adapter_link(&self) -> Outcome<Link> {
        let link = self.with_server(Protocol::Dap, Adapters::link).await?;
        let claims = self.run().settings.manifest.iter().flat_map(|manifest| manifest.capabilities.clone()).collect();
        Ok(Link { model: self.run().model(), watch: self.watch().clone(), claims, ..link })
    }

    /// Makes an editor's scenario unsupported unless all that it names is there: markers, capabilities, and `launch`.
    pub async fn require(&self, names: &[String]) -> Outcome {
        let link = self.adapter_link().await?;
        let lacks = |reason| {
            Err(Stop::Unsupported(Unsupported { reason, claim: None, is_servers_word: true, traffic: Vec::new() }))
        };
        for name in names {
            match (link.setup()?.request, Mark::named(name)) {
                (_, Some(mark)) => drop(link.marker(mark)?),
                ("launch", _) if name == "launch" => {}
                _ if name == "launch" => return lacks("the server file attaches, and this is about launching".into()),
                // If initialize fails, the scenario is to find that out for itself.
                _ if self.capabilities(&link).await?.is_none_or(|all| is_claimed(&all[name])) => {}
                _ => return lacks(format!("the adapter does not claim {name}")),
            }
        }
        Ok(())
    }

    async fn capabilities(&self, link: &Link) -> Outcome<Option<Value>> {
        let ask = async {
            let mut peer = Link { watch: Default::default(), ..link.clone() }.connect().await.ok()?;
            peer.initialize().await.ok().map(|()| peer.capabilities)
        };
        Ok(Option::clone(&*self.shared("capabilities", ask).await?))
    }
}

impl Fixture for Link {
    async fn open(cx: &Cx) -> Outcome<Self> {
        cx.adapter_link().await
    }
}
