//! Making a page send requests, and following each through its events.

pub(super) use super::tab::*;

pub(super) const SENT: &str = "Network.requestWillBeSent";
pub(super) const RECEIVED: &str = "Network.responseReceived";
pub(super) const FINISHED: &str = "Network.loadingFinished";
pub(super) const FAILED: &str = "Network.loadingFailed";

impl Tab {
    /// Enables Network, and loads a page from which to make requests.
    pub(super) async fn watch_requests(&mut self) -> Outcome {
        self.enable("Network").await?;
        self.goto("/second.html").await.map(drop)
    }

    /// Has the page start a request, of which [`Self::fetched`] gives the end.
    pub(super) async fn start_fetch(&mut self, path: &str, options: Value) -> Outcome {
        let read = "async it => ({status: it.status, statusText: it.statusText, drink: it.headers.get('x-drink'), \
                    text: await it.text()})";
        self.remote(&format!(
            "void (globalThis.fetched = fetch('{path}', {options}).then({read}, () => ({{failed: true}})))"
        ))
        .await
        .map(drop)
    }

    /// The `status`, `statusText`, `text` and header `drink` that the page got, or else `failed`.
    pub(super) async fn fetched(&mut self) -> Outcome<Value> {
        self.value_of("fetched").await
    }

    pub(super) async fn fetch(&mut self, path: &str, options: Value) -> Outcome<Value> {
        self.start_fetch(path, options).await?;
        self.fetched().await
    }

    /// The `method`, `query`, `headers` and `body` that the site got from a request of the page.
    pub(super) async fn echo(&mut self) -> Outcome<Value> {
        Ok(echoed(&self.fetch("/cases/echo", json!({})).await?))
    }
}

/// What the site says that it got, in an answer of `/cases/echo`.
pub(super) fn echoed(fetched: &Value) -> Value {
    serde_json::from_str(fetched["text"].as_str().unwrap_or_default()).unwrap_or_default()
}

/// The next request for a path.
pub(super) async fn request(tab: &mut Tab, path: &str) -> Outcome<Event> {
    let url = tab.url(path);
    tab.event_where(SENT, |sent| sent["request"]["url"] == url).await.map_err(|stop| stop.at(path))
}

/// The next event of this name about the request that was `sent`.
pub(super) async fn follow(tab: &mut Tab, sent: &Event, method: &str) -> Outcome<Event> {
    let event = tab.event_where(method, |event| event["requestId"] == sent.params["requestId"]).await;
    event.map_err(|stop| stop.at(format!("for the request {}", sent.params["requestId"])))
}

/// A header of a `Network.Headers` object, in whichever case its name is written.
pub(super) fn header(headers: &Value, name: &str) -> Value {
    let found = headers.as_object().into_iter().flatten().find(|(key, _)| key.eq_ignore_ascii_case(name));
    found.map(|(_, value)| value.clone()).unwrap_or_default()
}

/// An expression that promises the end of an XMLHttpRequest.
pub(super) fn xhr(path: &str) -> String {
    format!(
        "new Promise(done => {{ const it = new XMLHttpRequest(); it.open('GET', '{path}'); it.onloadend = () => done(); it.send(); }})"
    )
}
