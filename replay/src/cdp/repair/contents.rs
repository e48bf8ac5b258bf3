//! Knowing what in a log came of the contents of the reporter's pages, and so will not happen on the fixture page.

use std::collections::HashSet;

use debugspec_handshakes::{Message, SessionKey};
use debugspec_harness::json;
use debugspec_harness::protocols::cdp::methods;
use serde_json::Value;

use super::navigations::{PageId, is_load, url};
use crate::cdp::events::ATTACHED;

const DIALOG_OPENING: &str = "Page.javascriptDialogOpening";
const DIALOGS: [&str; 3] = ["alert", "confirm", "prompt"];

/// What has been seen of the log so far.
#[derive(Default)]
pub struct Contents<'a> {
    /// The kinds of dialog that the client's scripts have called for.
    dialogs: HashSet<(PageId<'a>, &'static str)>,
    /// The pages whose latest dialog was not of those.
    unasked: HashSet<PageId<'a>>,
    /// The sessions on which the request for any document is paused.
    intercepting: HashSet<SessionKey<'a>>,
    /// The sessions that tell of a load by a lifecycle event.
    with_lifecycle: HashSet<SessionKey<'a>>,
    /// The sessions of the targets that a page made.
    left_out: HashSet<&'a str>,
}

impl<'a> Contents<'a> {
    pub fn note(&mut self, message: &Message<'a>, page: PageId<'a>) {
        if message.name == "Fetch.enable" && takes_every_document(&message.body["patterns"]) {
            self.intercepting.insert(message.session);
        } else if matches!(message.name, "Fetch.enable" | "Fetch.disable") {
            self.intercepting.remove(&message.session);
        } else if message.name == "Page.setLifecycleEventsEnabled" {
            self.with_lifecycle.insert(message.session);
        } else if message.name == DIALOG_OPENING {
            match DIALOGS.into_iter().any(|kind| message.body["type"] == kind && self.dialogs.contains(&(page, kind))) {
                true => self.unasked.remove(&page),
                false => self.unasked.insert(page),
            };
        } else if methods::runs_script(message.name) {
            let text = json::to_string(message.body);
            let called = DIALOGS.into_iter().filter(|kind| text.contains(&format!("{kind}(")));
            self.dialogs.extend(called.map(|kind| (page, kind)));
        }
    }

    /// Whether this is the attach of a popup, a frame or a worker. If so, its session counts as left out.
    pub fn opens_a_target(&mut self, event: &Message<'a>) -> bool {
        let info = &event.body["targetInfo"];
        let is_the_clients =
            matches!(info["type"].as_str(), Some("page" | "tab" | "browser")) && info.get("openerId").is_none();
        let opens = event.name == ATTACHED && !is_the_clients;
        self.left_out.extend(event.body["sessionId"].as_str().filter(|_| opens));
        opens
    }

    pub fn is_left_out(&self, (_, session): SessionKey) -> bool {
        session.is_some_and(|session| self.left_out.contains(session))
    }

    /// Whether the contents of a page caused this event or command, which is no part of a navigation.
    pub fn caused(&self, message: &Message, page: PageId<'a>) -> bool {
        match message.name {
            "Page.fileChooserOpened" => true,
            DIALOG_OPENING | "Page.handleJavaScriptDialog" => self.unasked.contains(&page),
            _ => is_load(message) || url(message).is_some_and(|url| !url.starts_with("data:")),
        }
    }

    pub fn has_lifecycle(&self, session_key: SessionKey<'a>) -> bool {
        self.with_lifecycle.contains(&session_key)
    }

    /// Narrower patterns are written for the reporter's addresses.
    pub fn intercepts_every_page(&self, session_key: SessionKey<'a>) -> bool {
        self.intercepting.contains(&session_key)
    }
}

/// Whether a command is refused unless its node is of a sort that the fixture page need not have.
pub fn needs_its_element(command: &Message) -> bool {
    matches!(command.name, "DOM.setFileInputFiles" | "DOM.focus")
}

fn takes_every_document(patterns: &Value) -> bool {
    let takes = |pattern: &Value| {
        pattern["urlPattern"].as_str().is_none_or(|url| url.chars().all(|letter| letter == '*'))
            && pattern["resourceType"].as_str().is_none_or(|kind| kind == "Document")
    };
    patterns.as_array().is_none_or(|patterns| patterns.iter().any(takes))
}
