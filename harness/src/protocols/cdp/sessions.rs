//! The ways to a browser, a page or any JavaScript context.

use serde_json::{Value, json};

use super::{Link, Peer, Program};
use crate::case::outcome::{Outcome, Stop};
use crate::manifest::Kind;

impl Link {
    pub async fn connection(&self) -> Outcome<Peer> {
        let (kind, path) = self.surface.main();
        self.connect(path, kind).await
    }

    pub async fn browser(&self) -> Outcome<Peer> {
        let path = self.surface.browser.as_ref().ok_or(Stop::lacks_kind(Kind::Browser))?;
        self.connect(path, Kind::Browser).await
    }

    /// A new connection, turned to a session of the given kind.
    pub async fn session(&self, kind: Kind) -> Outcome<Peer> {
        match &self.surface.direct {
            _ if kind == Kind::Browser => self.browser().await,
            Some((direct, _)) if *direct == kind && self.surface.attaches_to_engine => {
                let mut peer = self.browser().await?;
                let engine =
                    peer.listed_engine().await?.ok_or(Stop::failed("Target.getTargets no longer lists the engine"))?;
                (peer.session, peer.kind) = (Some(peer.attach(&engine).await?), kind);
                Ok(peer)
            }
            Some((direct, path)) if *direct == kind => self.connect(path, kind).await,
            None if kind == Kind::Page => {
                let mut peer = self.browser().await?;
                let target = peer.create_page().await?;
                peer.enter_page(&target).await?;
                Ok(peer)
            }
            _ => Err(Stop::lacks_kind(kind)),
        }
    }

    /// Like [`Self::session`], ready to evaluate.
    pub async fn script(&self) -> Outcome<Peer> {
        let mut peer = self.session(self.surface.script_kind()).await?;
        if !self.launched && peer.kind == Kind::Engine {
            let _ = peer.try_call("Runtime.runIfWaitingForDebugger", json!({})).await?;
        }
        peer.find_context().await?;
        Ok(peer)
    }
}

impl Peer {
    /// Opens a blank page and gives its target id.
    pub async fn create_page(&mut self) -> Outcome<String> {
        let created = self.call("Target.createTarget", json!({"url": "about:blank"})).await?;
        id_in(&created, "targetId", "Target.createTarget")
    }

    /// The first target that runs JavaScript, on a server that lists no pages.
    pub async fn listed_engine(&mut self) -> Outcome<Option<String>> {
        let listed = self.call("Target.getTargets", json!({})).await?;
        let targets = crate::json::items(&listed["targetInfos"]).iter().filter(|target| target["type"] != "browser");
        let first = targets.min_by_key(|target| (target["type"] != "page", target["type"] != "node"));
        Ok(first.filter(|first| first["type"] != "page").and_then(|first| Some(first["targetId"].as_str()?.into())))
    }

    /// Attaches a flat session and gives its id.
    pub async fn attach(&mut self, target: &str) -> Outcome<String> {
        let attached = self.call("Target.attachToTarget", json!({"targetId": target, "flatten": true})).await?;
        id_in(&attached, "sessionId", "Target.attachToTarget")
    }

    /// Attaches to a page, and turns the peer to that session.
    pub async fn enter_page(&mut self, target: &str) -> Outcome {
        self.session = Some(self.attach(target).await?);
        self.kind = Kind::Page;
        Ok(())
    }

    /// On a server with no default context, enables Runtime and has every later evaluation name the first context.
    pub async fn find_context(&mut self) -> Outcome {
        if self.fence().await?.result.is_err_and(|refusal| !refusal.is_not_found()) {
            self.call("Runtime.enable", json!({})).await?;
            self.context = self.event("Runtime.executionContextCreated").await?.params["context"]["id"].as_i64();
        }
        Ok(())
    }

    /// Has the fixture program run in this session, if the server did not load it, and says where it seems to be.
    pub async fn bring_program(&mut self) -> Outcome<Program> {
        if let Some(program) = &self.link.program {
            return Ok(program.clone());
        }
        let program = Program::to_bring();
        self.bring(&program).await.map(|()| program)
    }

    /// Like [`Self::bring`], on a session that a client is to find as new.
    pub async fn bring_unnoticed(&mut self, program: &Program) -> Outcome {
        self.find_context().await?;
        self.bring(program).await?;
        if self.context.take().is_some() {
            self.call("Runtime.disable", json!({})).await?;
        }
        Ok(())
    }

    /// Evaluates the fixture program as if it were loaded from the given place.
    pub async fn bring(&mut self, program: &Program) -> Outcome {
        // The block lets the program's own `const` and `class` names be declared again.
        let expression = format!("{{{}\n}}\n//# sourceURL={}", Program::source(), program.url());
        let evaluated = self.call("Runtime.evaluate", json!({"expression": expression})).await?;
        let thrown = &evaluated["exceptionDetails"];
        crate::case::outcome::ensure(
            thrown.is_null(),
            format!("the fixture program threw {}", thrown["exception"]["description"]),
        )
    }
}

fn id_in(result: &Value, key: &str, method: &str) -> Outcome<String> {
    result[key].as_str().map(Into::into).ok_or_else(|| Stop::failed(format!("the result of {method} has no {key}")))
}
