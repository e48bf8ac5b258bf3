//! The fixture of this suite: a page that is watched as Puppeteer and Playwright watch theirs.

use crate::case::context::Cx;
use crate::case::failure::Awaited;
use crate::case::{Fixture, acts_as_peer};
pub(super) use crate::suites::cdp::steps::*;

pub(super) const NAVIGATED: &str = "Page.frameNavigated";
pub(super) const LIFECYCLE: &str = "Page.lifecycleEvent";
pub(super) const CONTEXT_CREATED: &str = "Runtime.executionContextCreated";

/// Page and Runtime are enabled, and so are lifecycle events if the server has them.
pub(crate) struct Tab {
    page: Page,
    /// The id of the main frame.
    pub frame: Value,
    has_lifecycle: bool,
}
acts_as_peer!(Tab => page);

impl Fixture for Tab {
    const NEEDS: Option<Kind> = Some(Kind::Page);

    async fn open(cx: &Cx) -> Outcome<Self> {
        let mut page = Page::open(cx).await?;
        if !page.link.launched && page.session.is_none() {
            return Err(Stop::unsupported("the only page is not one that debugspec opened, so it is not navigated"));
        }
        page.enable("Page").await?;
        let has_lifecycle = page.try_call("Page.setLifecycleEventsEnabled", json!({"enabled": true})).await?.is_ok();
        page.enable("Runtime").await?;
        let mut tab = Self { page, frame: Value::Null, has_lifecycle };
        tab.frame = tab.frame_tree().await?["frame"]["id"].clone();
        Ok(tab)
    }
}

impl Tab {
    /// The URL of a path of the fixture site. Anything else is a URL already.
    pub fn url(&self, path: &str) -> String {
        if path.starts_with('/') { format!("{}{path}", self.page.origin) } else { path.into() }
    }

    /// Forgets the events so far, and sends `Page.navigate`.
    pub async fn start_navigation(&mut self, path: &str) -> Outcome<Command> {
        self.forget_events().await?;
        let url = self.url(path);
        self.start("Page.navigate", json!({"url": url})).await
    }

    /// Navigates, waits for the load, and gives the result of `Page.navigate`. The events stay in the backlog.
    pub async fn goto(&mut self, path: &str) -> Outcome<Value> {
        let navigation = self.start_navigation(path).await?;
        let result = self.result(&navigation).await?;
        ensure(!has_failed(&result), format!("the navigation to {path} failed with {}", result["errorText"]))?;
        self.loaded().await?;
        Ok(result)
    }

    /// Waits until the main frame has a new document that has loaded, by whichever event says so.
    pub async fn loaded(&mut self) -> Outcome {
        let is_main = |navigated: &Value| navigated["frame"]["parentId"].as_str().is_none_or(str::is_empty);
        self.wait(Awaited::event(NAVIGATED).in_words(NAVIGATED), |peer| {
            peer.has_seen(NAVIGATED, is_main).then_some(())
        })
        .await?;
        let frame = self.frame.clone();
        let is_load = |event: &Value| event["name"] == "load" && event["frameId"] == frame;
        let has_loaded =
            |peer: &Peer| peer.has_seen("Page.loadEventFired", |_| true) || peer.has_seen(LIFECYCLE, is_load);
        self.wait("the load event of the page", |peer| has_loaded(peer).then_some(())).await?;
        // A server without a default context has to be told the new one.
        if self.fence().await?.result.is_err() {
            let is_default = |event: &&Event| event.method == CONTEXT_CREATED && is_default_of(&frame)(&event.params);
            self.context =
                self.backlog().filter(is_default).last().and_then(|event| event.params["context"]["id"].as_i64());
        }
        Ok(())
    }

    pub async fn forget_events(&mut self) -> Outcome {
        self.fence().await?;
        self.clear_backlog();
        Ok(())
    }

    pub async fn frame_tree(&mut self) -> Outcome<Value> {
        Ok(self.call("Page.getFrameTree", json!({})).await?["frameTree"].take())
    }

    /// The next lifecycle event of this name in the main frame.
    pub async fn lifecycle(&mut self, name: &str) -> Outcome<Event> {
        if !self.has_lifecycle {
            self.call("Page.setLifecycleEventsEnabled", json!({"enabled": true})).await?;
        }
        let frame = self.frame.clone();
        let event = self.event_where(LIFECYCLE, |event| event["name"] == name && event["frameId"] == frame).await;
        event.map_err(|stop| stop.at(format!("waiting for `{name}` in the main frame")))
    }

    /// The last context that passes `wanted`: a frame may have one for a moment before it has its document.
    pub async fn last_context(&mut self, what: &str, wanted: impl Fn(&Value) -> bool) -> Outcome<Event> {
        let mut created = self.event_where(CONTEXT_CREATED, &wanted).await.map_err(|stop| stop.at(what))?;
        while self.has_seen(CONTEXT_CREATED, &wanted) {
            created = self.event_where(CONTEXT_CREATED, &wanted).await?;
        }
        Ok(created)
    }

    /// The event that announced the default context of the main frame's document.
    pub async fn main_context(&mut self) -> Outcome<Event> {
        let frame = self.frame.clone();
        self.last_context("for the main frame, with auxData.isDefault and auxData.frameId", is_default_of(&frame)).await
    }

    pub async fn expect_in(&mut self, context: &Value, expression: &str, expected: Value) -> Outcome {
        let evaluation = self.evaluate(expression, json!({"contextId": context, "returnByValue": true})).await?;
        expect(
            format!("`{expression}` in the context {context}"),
            &completed(expression, evaluation)?["value"],
            expected,
        )
    }
}

pub(super) fn has_failed(navigation: &Value) -> bool {
    navigation["errorText"].as_str().is_some_and(|text| !text.is_empty())
}

/// Picks the announcement of a frame's default context.
pub(super) fn is_default_of(frame: &Value) -> impl Fn(&Value) -> bool {
    move |created| {
        created["context"]["auxData"]["isDefault"] == true && created["context"]["auxData"]["frameId"] == *frame
    }
}

pub(super) fn context_id(created: &Event) -> Value {
    created.params["context"]["id"].clone()
}
