//! Being a guest in somebody's server: finding out whether it has browser contexts, and sending through a confinement.

use serde_json::{Value, json};
use tokio::time::Instant;

use super::confinement::{Contexts, NotAdmitted};
use super::{Command, Event, Link, Peer, Submitted};
use crate::case::outcome::{Outcome, Stop};
use crate::json::items;
use crate::wire::ws::End;

impl Peer {
    /// Sends a command, unless it would reach beyond what the run has made in somebody's server.
    pub async fn try_submit(&mut self, command: &Command) -> Outcome<Submitted> {
        // A case may invent a method, to see it refused. It cannot do anything.
        if self.confinement.is_none() || (self.link.trusts_commands && !self.link.knows(&command.method)) {
            return self.submit_unchecked(command).await.map(|()| Submitted::AsItWas);
        }
        let mut admitted = command.clone();
        if let Some(reason) = self.admit(&mut admitted).await? {
            let message =
                format!("{} was held back: on a server that was running already, it {reason}", command.method);
            return Ok(Submitted::HeldBack(Stop::unsupported(message)));
        }
        self.submit_unchecked(&admitted).await?;
        Ok(if admitted == *command { Submitted::AsItWas } else { Submitted::Confined })
    }

    /// Whether an event announces a session on a target of the server's owner.
    pub fn attaches_foreign_target(&self, event: &Event) -> bool {
        let session = event.params["sessionId"].as_str().filter(|_| event.method == "Target.attachedToTarget");
        session.zip(self.confinement.as_ref()).is_some_and(|(session, confinement)| confinement.is_foreign(session))
    }

    /// Has new blank pages open in the owner's context, for a case that is about that context.
    pub(crate) fn use_default_context(&mut self) {
        self.confinement.iter_mut().for_each(|confinement| confinement.contexts = Contexts::None);
    }

    /// Auto-attach holds the owner's new tabs and workers too, until they are told to run.
    pub(crate) async fn release(&mut self, session: &str, deadline: Instant) -> Result<(), End> {
        let release = self.command("Runtime.runIfWaitingForDebugger", json!({})).on(Some(session));
        self.announce(&release);
        self.transport.send(&[release.text()], deadline).await
    }

    /// The reason for holding a command back, if there is one.
    async fn admit(&mut self, command: &mut Command) -> Outcome<Option<&'static str>> {
        if let Some(context) = self.confinement.as_mut().and_then(|it| it.take_context_in_the_way(command)) {
            self.call_aside("Target.disposeBrowserContext", json!({"browserContextId": context})).await?;
        }
        while let Some(confinement) = &mut self.confinement {
            match confinement.admit(command) {
                Ok(()) => break,
                Err(NotAdmitted::HeldBack(reason)) => return Ok(Some(reason)),
                Err(NotAdmitted::NeedsContext) => {
                    // So it goes even if this process is killed.
                    let params = json!({"disposeOnDetach": !confinement.shares_context});
                    let created = self.call_aside("Target.createBrowserContext", params).await?;
                    self.confinement.iter_mut().for_each(|it| it.set_substitute(created["browserContextId"].as_str()));
                }
            }
        }
        Ok(None)
    }
}

/// Tries the server's browser contexts out. They are used only if they work, and really keep the owner's data apart.
pub async fn try_contexts(link: &Link) -> Outcome<Contexts> {
    let mut peer = link.browser().await?;
    peer.confinement = None;
    let Some(first) = new_context(&mut peer).await? else { return Ok(Contexts::None) };
    let (second, mut found) = (new_context(&mut peer).await?, Contexts::None);
    if keeps_apart(&mut peer, &first).await? {
        found = if second.is_some() { Contexts::Several } else { Contexts::One };
    }
    for context in [Some(first), second].into_iter().flatten() {
        let _ = peer.try_call("Target.disposeBrowserContext", json!({"browserContextId": context})).await?;
    }
    Ok(found)
}

async fn new_context(peer: &mut Peer) -> Outcome<Option<String>> {
    let created = peer.try_call("Target.createBrowserContext", json!({"disposeOnDetach": true})).await?;
    Ok(created.ok().and_then(|created| Some(created["browserContextId"].as_str()?.to_owned())))
}

async fn keeps_apart(peer: &mut Peer, context: &str) -> Outcome<bool> {
    let mut ask = async |method, params| peer.try_call(method, params).await.map(Result::unwrap_or_default);
    let created = ask("Target.createTarget", json!({"url": "about:blank", "browserContextId": context})).await?;
    let Value::String(page) = &created["targetId"] else { return Ok(false) };
    let info = ask("Target.getTargetInfo", json!({"targetId": page})).await?;
    let cookies = ask("Storage.getCookies", json!({"browserContextId": context})).await?;
    let is_inside = info["targetInfo"]["browserContextId"].as_str().is_none_or(|actual| actual == context);
    let is_apart = is_inside && items(&cookies["cookies"]).is_empty();
    if !is_apart {
        ask("Target.closeTarget", json!({"targetId": page})).await?;
    }
    Ok(is_apart)
}

/// How many of the server's pages show anything. A real client attaches to them all.
pub async fn pages_in_use(link: &Link) -> Outcome<usize> {
    const BLANK: [&str; 4] = ["", "about:blank", "chrome://newtab/", "chrome://new-tab-page/"];
    let is_blank = |text: &Value| text.as_str().is_none_or(|text| BLANK.contains(&text));
    // A script can fill a blank page, and then usually gives it a title.
    let is_in_use =
        |page: &&Value| !is_blank(&page["url"]) || (page["url"] == "about:blank" && !is_blank(&page["title"]));
    Ok(pages(link).await?.iter().filter(is_in_use).count())
}

/// Has the pages that show the fixture site closed after the case, whoever opened them.
pub async fn close_fixture_pages(link: &Link, origin: &str) -> Outcome {
    for page in pages(link).await? {
        if page["url"].as_str().is_some_and(|url| url.starts_with(&format!("{origin}/"))) {
            page["targetId"].as_str().or(page["id"].as_str()).inspect(|target| link.close_afterwards(target));
        }
    }
    Ok(())
}

/// By whichever list the server has. What is listed is the owner's, so it stays out of the case's traffic.
async fn pages(link: &Link) -> Outcome<Vec<Value>> {
    let link = Link { watch: super::Watch::default(), ..link.clone() };
    let mut listed = link.address.document("/json/list", link.timeout).await.unwrap_or_default();
    if link.surface.browser.is_some()
        && let Ok(mut targets) = link.browser().await?.try_call("Target.getTargets", json!({})).await?
        && !items(&targets["targetInfos"]).is_empty()
    {
        listed = targets["targetInfos"].take();
    }
    Ok(items(&listed).iter().filter(|target| target["type"] == "page").cloned().collect())
}
