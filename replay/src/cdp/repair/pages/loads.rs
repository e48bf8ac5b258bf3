//! Making the events of a navigation, and the client's answers to them, those of one plain request for the fixture.

use base64::prelude::{BASE64_STANDARD, Engine};
use debugspec_handshakes::Message;
use serde_json::{Value, json};

use super::Mapper;
use crate::cdp::events::{LIFECYCLE, REQUEST_SENT, RESPONSE};
use crate::cdp::repair::messages::{CdpChanges, CdpMessage, received};
use crate::cdp::repair::navigations::{COMMIT, Navigation, PAUSED, is_load};

impl<'a> Mapper<'a> {
    pub(super) fn load(&mut self, navigation: &'a Navigation<'a>, fixture: &str) {
        let has_arrived = !navigation.is_abandoned();
        let stays = |event: &&Message| match event.name {
            PAUSED => self.contents.intercepts_every_page(event.session),
            RESPONSE => has_arrived,
            _ => true,
        };
        let kept: Vec<_> = navigation.events.iter().filter(stays).collect();
        self.remove_events(navigation, &kept);
        if navigation.is_restored() {
            self.request_again(navigation, fixture);
        }
        let commit_on = |event: &Message| kept.iter().find(|it| it.name == COMMIT && it.session == event.session);
        for event in &kept {
            // The fixture loads at once, and a restored document has its contexts before its commit.
            let place = match commit_on(event) {
                Some(_) if navigation.is_restored() => navigation.first.entry + 1,
                Some(commit) if is_load(event) => event.entry.min(commit.entry + 1),
                _ => event.entry,
            };
            self.changes.discard(event.entry);
            self.changes.add(place, received(event.session, at_fixture(event, fixture)));
            if event.name == COMMIT && !kept.iter().any(|it| is_load(it) && it.session == event.session) {
                self.await_load(navigation, event, place);
            }
            self.settled.insert(event.entry);
            self.answer(event, has_arrived);
        }
    }

    /// What comes next needs the new document, though the client did not wait for it to load.
    fn await_load(&mut self, navigation: &Navigation, commit: &Message<'a>, place: usize) {
        let frame = &commit.body["frame"];
        // A restored document has the loader that it had before.
        let loader = if navigation.is_restored() { &Value::Null } else { &frame["loaderId"] };
        let load = match self.contents.has_lifecycle(commit.session) {
            true => {
                json!({"method": LIFECYCLE, "params": {"name": "load", "frameId": frame["id"], "loaderId": loader}})
            }
            false => json!({"method": "Page.loadEventFired", "params": {}}),
        };
        // If nothing comes next, the load counts as missing.
        if navigation.is_restored() || commit.entry < self.last_work {
            self.changes.add(place, received(commit.session, load));
        }
    }

    /// Makes the commands about the request of an event fit for the fixture's.
    fn answer(&mut self, event: &Message, has_arrived: bool) {
        for command in self.take_commands_about(event) {
            self.settled.insert(command.entry);
            let request = json!({"requestId": command.body["requestId"]});
            let releases =
                matches!(command.name, "Fetch.continueRequest" | "Fetch.fulfillRequest" | "Fetch.failRequest");
            match command.name {
                "Fetch.continueWithAuth" | "Network.getRequestPostData" => self.leave_out(command),
                "Fetch.continueRequest" => self.changes.replace(command.entry, command.sent_with(without_overrides)),
                "Fetch.fulfillRequest" if has_arrived => {
                    self.changes.replace(command.entry, command.sent_with(with_the_fixture_page));
                }
                _ if releases && (has_arrived || command.name != "Fetch.failRequest") => {
                    self.changes.replace(command.entry, command.sent_as("Fetch.continueRequest", request));
                }
                _ => {}
            }
        }
    }

    /// A `Page.navigate` stands for a return from the back-forward cache, and has a request that the log lacks.
    fn request_again(&mut self, navigation: &Navigation<'a>, fixture: &str) {
        let (place, request) = (navigation.first.entry + 1, json!({"method": "GET", "url": fixture}));
        for commit in navigation.events.iter().filter(|event| event.name == COMMIT) {
            let event = |method, params| received(commit.session, json!({"method": method, "params": params}));
            self.changes.add(place, event(REQUEST_SENT, json!({"request": request})));
            if self.contents.intercepts_every_page(commit.session) {
                let id = format!("restored-{place}");
                self.changes.add(place, event(PAUSED, json!({"requestId": id, "request": request})));
                let params = json!({"requestId": id});
                self.changes.add_call(place, commit.session, "Fetch.continueRequest", params, json!({}));
            }
        }
    }
}

/// The event as it is when the fixture is got with a plain GET.
fn at_fixture(event: &Message, fixture: &str) -> Value {
    let mut message = event.json.clone();
    for (pointer, value) in
        [("/request/url", fixture), ("/response/url", fixture), ("/frame/url", fixture), ("/request/method", "GET")]
    {
        message["params"].pointer_mut(pointer).into_iter().for_each(|old| *old = value.into());
    }
    if let Some(request) = message["params"].get_mut("request").and_then(Value::as_object_mut) {
        request.retain(|key, _| !matches!(key.as_str(), "postData" | "postDataEntries" | "hasPostData"));
    }
    message
}

fn without_overrides(params: &mut Value) {
    if let Some(params) = params.as_object_mut() {
        params.retain(|key, _| !matches!(key.as_str(), "url" | "method" | "postData"));
    }
}

/// A page that the client supplied would make requests and redirects of its own.
fn with_the_fixture_page(params: &mut Value) {
    let body = BASE64_STANDARD.encode(debugspec_fixtures::page("index.html").unwrap_or_default());
    let headers = [json!({"name": "Content-Type", "value": "text/html"})];
    *params = json!({"requestId": params["requestId"], "responseCode": 200, "responseHeaders": headers, "body": body});
}
