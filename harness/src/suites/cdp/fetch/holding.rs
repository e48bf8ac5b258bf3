//! Getting a request of a page to stand still.

pub(super) use crate::suites::cdp::requests::*;

pub(super) const PAUSED: &str = "Fetch.requestPaused";

impl Tab {
    /// Loads a page, and then intercepts the requests under `/cases/` that also fit `pattern`.
    pub(super) async fn intercept(&mut self, pattern: Value) -> Outcome {
        self.watch_requests().await?;
        self.enable_with("Fetch", json!({"patterns": [merged(json!({"urlPattern": "*/cases/*"}), pattern)]})).await
    }

    /// Has the page start a request, and gives the parameters of its pause.
    pub(super) async fn hold(&mut self, path: &str, options: Value) -> Outcome<Value> {
        self.start_fetch(path, options).await?;
        self.paused(path).await
    }

    pub(super) async fn paused(&mut self, path: &str) -> Outcome<Value> {
        let url = self.url(path);
        let paused = self.event_where(PAUSED, |paused| paused["request"]["url"] == url).await;
        Ok(paused.map_err(|stop| stop.at(path))?.params)
    }

    /// Sends a command about a paused request.
    pub(super) async fn decide(&mut self, method: &str, paused: &Value, params: Value) -> Outcome<Value> {
        self.call(method, merged(json!({"requestId": paused["requestId"]}), params)).await
    }

    /// What the page got from its request, which `method` has released. A request that is held again fails at once.
    pub(super) async fn fetched_after(&mut self, method: &str) -> Outcome<Value> {
        let params = json!({"expression": "fetched", "awaitPromise": true, "returnByValue": true});
        let waiting = self.start("Runtime.evaluate", params).await?;
        match self.event_or_reply(PAUSED, &waiting).await.released_by(method)? {
            Ok(_) => Err(unwanted(PAUSED, &format!("after {method}, for a request that should go on"))),
            Err(reply) => Ok(reply.result.unwrap_or_default()["result"]["value"].clone()),
        }
    }

    /// Releases a paused request by `method`, and requires the page to get `expected`.
    pub(super) async fn expect_release(
        &mut self,
        method: &str,
        paused: &Value,
        params: Value,
        expected: Value,
    ) -> Outcome {
        self.decide(method, paused, params).await?;
        expect_effect(method, "what the page got", &self.fetched_after(method).await?, expected)
    }
}
