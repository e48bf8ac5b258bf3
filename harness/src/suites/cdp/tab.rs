//! The fixture of the suites for pages: one that is watched as Puppeteer and Playwright watch theirs.

pub(super) use super::checks::*;
pub(super) use super::steps::*;
use crate::case::context::Cx;
use crate::case::failure::Awaited;
use crate::case::{Fixture, acts_as_peer};

pub(super) const NAVIGATED: &str = "Page.frameNavigated";
pub(super) const LIFECYCLE: &str = "Page.lifecycleEvent";
pub(super) const CONTEXT_CREATED: &str = "Runtime.executionContextCreated";
pub(super) const CLEARED: &str = "Runtime.executionContextsCleared";

/// Page and Runtime are enabled, and so are lifecycle events if the server has them.
pub(crate) struct Tab {
    page: Page,
    /// The id of the frame that the case works in: the main frame, unless a variation says otherwise.
    pub frame: Value,
    target: Option<Value>,
    has_lifecycle: bool,
    /// Whether `frame` is a child frame that stands in for the page.
    is_child: bool,
    /// The `nodeId` of the present document, once it has been asked for.
    pub root: Option<Value>,
}
acts_as_peer!(Tab => page);

impl Fixture for Tab {
    const NEEDS: Option<Kind> = Some(Kind::Page);

    async fn open(cx: &Cx) -> Outcome<Self> {
        Self::on(Page::open(cx).await?).await
    }
}

impl Tab {
    pub async fn on(mut page: Page) -> Outcome<Self> {
        if !page.link.launched && page.session.is_none() {
            return Err(Stop::unsupported("the only page is not one that debugspec opened, so it is not navigated"));
        }
        let is_own = |event: &&Event| event.params["sessionId"].as_str() == page.session.as_deref();
        let attached = page.backlog().filter(|event| event.method == "Target.attachedToTarget").find(is_own);
        let target = attached.map(|event| event.params["targetInfo"]["targetId"].clone());
        if page.varies(Variation::OnSecondSession) {
            page.enable("Page").await?;
            page.enable("Runtime").await?;
            let target = target.as_ref().ok_or_else(no_target)?;
            let second =
                page.call_browser("Target.attachToTarget", json!({"targetId": target, "flatten": true})).await?;
            page.session = second["sessionId"].as_str().map(Into::into);
        }
        page.enable("Page").await?;
        let has_lifecycle = page.try_call("Page.setLifecycleEventsEnabled", json!({"enabled": true})).await?.is_ok();
        page.enable("Runtime").await?;
        let mut tab = Self { page, target, frame: Value::Null, has_lifecycle, is_child: false, root: None };
        tab.frame = tab.frame_tree().await?["frame"]["id"].clone();
        if tab.varies(Variation::InChildFrame) {
            tab.frame = tab.host_child().await?;
            tab.is_child = true;
            tab.context = context_id(&tab.main_context().await?).as_i64();
        }
        Ok(tab)
    }

    /// Loads a page that one child frame fills, and gives the id of that frame.
    pub async fn host_child(&mut self) -> Outcome<Value> {
        self.navigate("/cases/host.html").await?;
        Ok(self.event("Page.frameAttached").await?.params["frameId"].take())
    }

    /// The fixture site under a name that makes it another site to a browser.
    pub fn other_origin(&self) -> Outcome<String> {
        let port = self.page.origin.strip_prefix("http://127.0.0.1:");
        port.map(|port| format!("http://localhost:{port}"))
            .ok_or(Stop::unsupported("the fixture site has only one name"))
    }

    /// Makes the case unsupported where the fixture site is not on loopback, so that a browser withholds some features.
    pub async fn need_secure_context(&mut self) -> Outcome {
        match self.other_origin().is_err() && self.value_of("globalThis.isSecureContext").await? == false {
            true => Err(Stop::unsupported("the fixture site is not a secure context under this host name")),
            false => Ok(()),
        }
    }

    /// The id of the page's target, as its attachment gave it.
    pub fn target_id(&self) -> Outcome<Value> {
        self.target.clone().ok_or_else(no_target)
    }

    /// Opens another page in front of this one, if the server can have two.
    pub async fn cover(&mut self) -> Outcome {
        let command = self.command("Target.createTarget", json!({"url": "about:blank"})).on(None);
        self.submit(&command).await?;
        self.reply(&command).await.map(drop)
    }

    /// Makes the case unsupported unless the server can be taken to have the same files as debugspec.
    pub fn need_shared_files(&self) -> Outcome {
        match self.link.launched && self.other_origin().is_ok() {
            true => Ok(()),
            false => Err(Stop::unsupported(
                "only a server that debugspec starts on this machine is known to share its files",
            )),
        }
    }

    /// The URL of a path of the fixture site. Anything else is a URL already.
    pub fn url(&self, path: &str) -> String {
        if path.starts_with('/') { format!("{}{path}", self.page.origin) } else { path.into() }
    }

    /// Forgets the events so far, and sends `Page.navigate`.
    pub async fn start_navigation(&mut self, path: &str) -> Outcome<Command> {
        self.forget_events().await?;
        let url = self.url(path);
        let frame = if self.is_child { json!({"frameId": self.frame}) } else { json!({}) };
        self.start("Page.navigate", merged(json!({"url": url}), frame)).await
    }

    /// Navigates, waits for the load, and gives the result of `Page.navigate`. The events stay in the backlog.
    pub async fn goto(&mut self, path: &str) -> Outcome<Value> {
        if self.link.varied().is_due_to_age() {
            for earlier in ["/index.html", "/cases/host.html", "/second.html"] {
                self.navigate(earlier).await?;
            }
            self.age().await?;
        }
        let by_input = self.varies(Variation::ByInput);
        if !by_input && !self.varies(Variation::ByScript) && !self.is_child {
            return self.navigate(path).await;
        }
        if self.value_of("location.href").await? == "about:blank" {
            self.navigate("/second.html?start").await?;
        }
        let url = json!(self.url(path));
        if by_input {
            self.remote(&format!(
                "document.body.innerHTML = '<a id=go style=\"display: block\">Go</a>'; go.href = {url}"
            ))
            .await?;
            let point = self.middle_of("go").await?;
            self.forget_events().await?;
            self.click(&point, json!({})).await?;
        } else {
            self.forget_events().await?;
            // The document may be gone before it has answered.
            let _ = self.try_call("Runtime.evaluate", json!({"expression": format!("location.href = {url}")})).await?;
        }
        self.loaded().await?;
        let frame = self.frame.clone();
        let commit =
            self.backlog().filter(|event| event.method == NAVIGATED && event.params["frame"]["id"] == frame).last();
        Ok(json!({"frameId": frame, "loaderId": commit.map(|event| &event.params["frame"]["loaderId"])}))
    }

    /// The `x` and `y` of the middle of an element, by the page's own word.
    pub async fn middle_of(&mut self, id: &str) -> Outcome<Value> {
        let middle = "({x, y, width, height}) => ({x: x + width / 2, y: y + height / 2})";
        self.value_of(&format!("({middle})({}.getBoundingClientRect())", element(id))).await
    }

    /// Waits until the page has been drawn, if it ever is. Until then a browser does not know where gestures go.
    pub async fn await_frame(&mut self) -> Outcome {
        let next = "(globalThis.requestAnimationFrame ?? setTimeout)";
        self.value_of(&format!("new Promise(done => {next}(() => {next}(() => done())))")).await.map(drop)
    }

    pub async fn mouse(&mut self, kind: &str, point: &Value, options: Value) -> Outcome {
        self.act("Input.dispatchMouseEvent", merged(merged(json!({"type": kind}), point.clone()), options)).await
    }

    pub async fn click(&mut self, point: &Value, options: Value) -> Outcome {
        let press = merged(json!({"button": "left", "buttons": 1, "clickCount": 1}), options);
        self.mouse("mousePressed", point, press.clone()).await?;
        self.mouse("mouseReleased", point, merged(press, json!({"buttons": 0}))).await
    }

    async fn navigate(&mut self, path: &str) -> Outcome<Value> {
        let navigation = self.start_navigation(path).await?;
        let result = self.result(&navigation).await?;
        ensure(!has_failed(&result), format!("the navigation to {path} failed with {}", result["errorText"]))
            .blaming("Page.navigate")?;
        self.loaded().await?;
        Ok(result)
    }

    /// Waits until the frame has a new document that has loaded, by whichever event says so.
    pub async fn loaded(&mut self) -> Outcome {
        let (frame, is_child) = (self.frame.clone(), self.is_child);
        let is_own = |navigated: &Value| match is_child {
            true => navigated["frame"]["id"] == frame,
            false => navigated["frame"]["parentId"].as_str().is_none_or(str::is_empty),
        };
        self.root = None;
        self.wait(Awaited::event(NAVIGATED).in_words(NAVIGATED), |peer| peer.has_seen(NAVIGATED, is_own).then_some(()))
            .await?;
        let is_load = |event: &Value| event["name"] == "load" && event["frameId"] == frame;
        let has_loaded =
            |peer: &Peer| peer.has_seen("Page.loadEventFired", |_| true) || peer.has_seen(LIFECYCLE, is_load);
        let load = Awaited::event(if is_child { LIFECYCLE } else { "Page.loadEventFired" });
        self.wait(load.in_words("the load event of the page"), |peer| has_loaded(peer).then_some(())).await?;
        // A server without a default context has to be told the new one.
        if is_child {
            self.expect_no_event(CLEARED, "when only a child frame navigated", |_| true).await?;
            let has_context = |peer: &mut Peer| peer.has_seen(CONTEXT_CREATED, is_default_of(&frame)).then_some(());
            self.wait(Awaited::event(CONTEXT_CREATED), has_context).await?;
        }
        if is_child || self.fence().await?.result.is_err() {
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

fn no_target() -> Stop {
    Stop::unsupported("no Target.attachedToTarget has named the page's target")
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

/// An expression for the element with this id.
pub(super) fn element(id: &str) -> String {
    format!("document.getElementById('{id}')")
}
