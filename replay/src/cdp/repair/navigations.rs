//! Sorting the commands and events of a CDP log into the navigations of each page's main frame.
//!
//! The logged server may be one that leaves events out, sends them late or puts wrong ids in them, so no one event and
//! no id is relied on.

use std::collections::{HashMap, HashSet};

use debugspec_handshakes::{Message, SessionKey, Transcript};
use serde_json::Value;

use super::messages::CdpMessage;
use crate::cdp::events::{LIFECYCLE, REQUEST_SENT, RESPONSE};
use crate::cdp::survey::Survey;

pub const COMMIT: &str = "Page.frameNavigated";
pub const PAUSED: &str = "Fetch.requestPaused";
pub const WITHIN_DOCUMENT: &str = "Page.navigatedWithinDocument";
const CHALLENGED: &str = "Fetch.authRequired";

/// A target's id, or else the session's, or else the number of the connection. One page can have several sessions.
pub type PageId<'a> = Result<&'a str, u32>;

/// What the log says of the pages.
pub struct Course<'a> {
    pub navigations: Vec<Navigation<'a>>,
    targets: HashMap<&'a str, &'a str>,
    child_frames: HashSet<&'a str>,
    /// Each page's latest navigation.
    latest: HashMap<PageId<'a>, usize>,
    /// Each page's latest navigation that has committed.
    shown: HashMap<PageId<'a>, usize>,
    by_loader: HashMap<&'a str, usize>,
}

pub struct Navigation<'a> {
    pub page: PageId<'a>,
    /// The command that asked for it, or else its first event.
    pub first: Message<'a>,
    pub is_commanded: bool,
    /// The events that a plain load would have too.
    pub events: Vec<Message<'a>>,
    /// Those of redirects and challenges, and those that come out of their place.
    pub surplus: Vec<Message<'a>>,
    /// The request failed, or the user chose to stay.
    pub has_failed: bool,
    is_over: bool,
    /// The session and name of each of `events`, and whether it is of the response.
    heard: HashSet<(SessionKey<'a>, &'a str, bool)>,
}

impl<'a> Course<'a> {
    /// `messages` is all of `log`, in order.
    pub fn new(log: &Transcript<'a>, messages: &[&Message<'a>], survey: &Survey<'a>) -> Self {
        let child = |event: &Message<'a>| match event.name {
            "Page.frameAttached" => event.body["frameId"].as_str(),
            COMMIT if event.body["frame"]["parentId"].is_string() => event.body["frame"]["id"].as_str(),
            _ => None,
        };
        let mut course = Self {
            navigations: Vec::new(),
            targets: survey.sessions.iter().map(|(session, facts)| (*session, facts.target)).collect(),
            child_frames: log.events.iter().filter_map(child).collect(),
            latest: HashMap::new(),
            shown: HashMap::new(),
            by_loader: HashMap::new(),
        };
        for message in messages {
            if !course.is_in_child(message) {
                course.note(message);
            }
        }
        course
    }

    pub fn page_of(&self, (connection, session): SessionKey<'a>) -> PageId<'a> {
        session.map(|session| self.targets.get(session).copied().unwrap_or(session)).ok_or(connection)
    }

    pub fn is_in_child(&self, message: &Message) -> bool {
        let frame = text(message.body, &["/frameId", "/frame/id", "/context/auxData/frameId"]);
        frame.is_some_and(|frame| self.child_frames.contains(frame))
    }

    fn note(&mut self, message: &Message<'a>) {
        let page = self.page_of(message.session);
        let latest = self.latest.get(&page).map(|index| &mut self.navigations[*index]);
        let pending = latest.filter(|navigation| !navigation.is_over);
        match (message.name, pending) {
            ("Page.navigate" | "Page.reload" | "Page.navigateToHistoryEntry", _) => _ = self.begin(page, message, true),
            ("Target.createTarget", _) if message.body["url"].as_str().is_some_and(|url| url.contains("://")) => {
                self.begin(Ok(message.result()["targetId"].as_str().unwrap_or_default()), message, true);
            }
            (WITHIN_DOCUMENT, Some(pending)) if pending.may_stay_in_document() => pending.add(message),
            ("Network.loadingFailed", Some(pending)) => pending.has_failed |= pending.has_request(message),
            ("Page.javascriptDialogClosed", Some(pending)) if pending.events.is_empty() => {
                pending.has_failed |= message.body["result"] == false;
            }
            _ if is_load(message) => self.note_load(page, message),
            _ if is_of_a_document(message) => self.note_document(page, message),
            _ => {}
        }
    }

    fn begin(&mut self, page: PageId<'a>, first: &Message<'a>, is_commanded: bool) -> usize {
        let (index, (events, surplus, heard)) = (self.navigations.len(), Default::default());
        let (first, has_failed, is_over) = (*first, first.failed_to_load(), false);
        self.navigations.push(Navigation { page, first, is_commanded, events, surplus, has_failed, is_over, heard });
        self.by_loader.extend(first.result()["loaderId"].as_str().map(|loader| (loader, index)));
        self.latest.insert(page, index);
        index
    }

    fn note_load(&mut self, page: PageId<'a>, load: &Message<'a>) {
        let is_loading = |index: &&usize| !self.navigations[**index].has_heard(load);
        // The document that is shown can finish loading while the next one is on its way.
        let Some(index) = self.shown.get(&page).filter(is_loading).or(self.latest.get(&page)) else { return };
        let named = loader(load).and_then(|loader| self.by_loader.get(loader));
        let is_earlier = |named: &&usize| self.navigations[**named].page == page && is_loading(named);
        let index = *named.filter(is_earlier).unwrap_or(index);
        let navigation = &mut self.navigations[index];
        // Chromium can repeat the last load while the next document is still being fetched.
        if self.shown.contains_key(&page) && navigation.commit().is_none() {
            return navigation.surplus.push(*load);
        }
        navigation.add(load);
    }

    fn note_document(&mut self, page: PageId<'a>, event: &Message<'a>) {
        let latest = self.latest.get(&page).copied();
        let named = loader(event).and_then(|loader| self.by_loader.get(loader).copied());
        let is_overtaken = |named: &usize| {
            let navigation = &self.navigations[*named];
            Some(*named) != latest && navigation.page == page && navigation.commit().is_none() && !navigation.is_over
        };
        if let Some(overtaken) = named.filter(is_overtaken) {
            return self.navigations[overtaken].surplus.push(*event);
        }
        let index = latest.filter(|latest| self.navigations[*latest].owns(event));
        let index = index.unwrap_or_else(|| self.begin(page, event, false));
        self.navigations[index].add(event);
        self.by_loader.extend(loader(event).map(|loader| (loader, index)));
        if event.name == COMMIT {
            self.shown.insert(page, index);
        }
    }
}

impl<'a> Navigation<'a> {
    pub fn commit(&self) -> Option<&Message<'a>> {
        self.events.iter().find(|event| event.name == COMMIT)
    }

    /// The address that was asked for.
    pub fn url(&self) -> Option<&'a str> {
        self.first.body["url"].as_str().or_else(|| self.events.iter().find_map(url))
    }

    /// The address that the page's history has for it.
    pub fn destination(&self) -> Option<String> {
        let Some(commit) = self.commit() else { return self.url().map(Into::into) };
        Some(format!("{}{}", url(commit)?, commit.body["frame"]["urlFragment"].as_str().unwrap_or_default()))
    }

    /// Whether it came to nothing, as a download does.
    pub fn is_abandoned(&self) -> bool {
        self.has_failed && self.commit().is_none()
    }

    pub fn is_within_document(&self) -> bool {
        self.events.iter().any(|event| event.name == WITHIN_DOCUMENT)
    }

    /// Whether its document came out of the back-forward cache, with no request and no load.
    pub fn is_restored(&self) -> bool {
        self.commit().is_some_and(|commit| commit.body["type"] == "BackForwardCacheRestore")
    }

    fn may_stay_in_document(&self) -> bool {
        self.first.name != "Page.reload" && self.events.is_empty() && self.first.result().get("loaderId").is_none()
    }

    fn has_heard(&self, event: &Message<'a>) -> bool {
        self.heard.contains(&kind(event))
    }

    fn has_request(&self, event: &Message) -> bool {
        self.events.iter().any(|it| it.name == REQUEST_SENT && it.body["requestId"] == event.body["requestId"])
    }

    /// Whether an event about a document is of this navigation, and not the start of another.
    fn owns(&self, event: &Message<'a>) -> bool {
        if self.is_over {
            let has_url = self.url() == url(event) || self.events.iter().any(|it| url(it) == url(event));
            return matches!(event.name, RESPONSE | COMMIT) && !self.has_heard(event) && has_url;
        }
        let is_redirect = event.body["redirectResponse"].is_object() || self.has_request(event);
        event.name != REQUEST_SENT || !self.has_heard(event) || is_redirect
    }

    fn add(&mut self, event: &Message<'a>) {
        let has_loaded = self.events.iter().any(|it| it.session == event.session && is_load(it));
        let is_late = has_loaded && !is_load(event);
        let is_first = self.heard.insert(kind(event));
        if is_first && !is_late && event.name != CHALLENGED { &mut self.events } else { &mut self.surplus }
            .push(*event);
        self.is_over |= is_load(event) || matches!(event.name, COMMIT | WITHIN_DOCUMENT);
    }
}

pub fn is_load(event: &Message) -> bool {
    (event.name == LIFECYCLE && event.body["name"] == "load") || event.name == "Page.loadEventFired"
}

/// The address that an event is about. For an error page it is the one that could not be reached.
pub fn url<'a>(event: &Message<'a>) -> Option<&'a str> {
    text(event.body, &["/request/url", "/response/url", "/frame/unreachableUrl", "/frame/url"])
}

fn is_of_a_document(event: &Message) -> bool {
    let is_of_a_request = matches!(event.name, REQUEST_SENT | RESPONSE | PAUSED | CHALLENGED);
    event.name == COMMIT || (is_of_a_request && text(event.body, &["/type", "/resourceType"]) == Some("Document"))
}

/// A request can be paused twice: before it is sent, and when its response has come.
fn kind<'a>(event: &Message<'a>) -> (SessionKey<'a>, &'a str, bool) {
    (event.session, event.name, event.body.get("responseStatusCode").is_some())
}

fn loader<'a>(event: &Message<'a>) -> Option<&'a str> {
    text(event.body, &["/loaderId", "/frame/loaderId", "/networkId"])
}

fn text<'a>(body: &'a Value, pointers: &[&str]) -> Option<&'a str> {
    pointers.iter().find_map(|pointer| body.pointer(pointer)?.as_str())
}
