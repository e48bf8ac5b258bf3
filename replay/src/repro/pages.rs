//! Putting the fixture page in the place of the reporter's own, and leaving out what only those pages did.

use std::collections::{HashMap, HashSet};

use debugspec_handshakes::elide::{self, SCRIPT_KEYS};
use debugspec_handshakes::{Entry, Recording, What};
use debugspec_harness::json;
use serde_json::{Value, json};

use super::log::{Changes, Channel, Log, Said, message_mut, received};
use crate::events::{self, ATTACHED, LIFECYCLE, RESPONSE, Role};
use crate::safety::Bounds;

/// Stands for the fixture site in a log that never saw it.
const ORIGIN: &str = "http://fixtures.invalid:8000";

#[derive(Default)]
pub struct Mapped {
    /// The reporter's pages, in the order in which they were first asked for.
    pub urls: Vec<String>,
    /// How many commands were about requests that the fixture page does not make.
    pub left_out: usize,
}

#[derive(Default)]
struct Mapper<'a> {
    bounds: Bounds,
    last_work: usize,
    changes: Changes,
    mapped: Mapped,
    /// The fixture for each URL that was asked for or was redirected to.
    fixtures: HashMap<String, String>,
    pages: HashMap<Channel<'a>, Page<'a>>,
    /// The sessions that were open before the log begins. A new page has neither their documents nor their history.
    lost: HashSet<Channel<'a>>,
    child_frames: HashSet<&'a str>,
    /// The ids of the requests that were left out.
    requests: HashSet<&'a str>,
}

/// A session that shows one of the reporter's pages.
#[derive(Default)]
struct Page<'a> {
    fixture: String,
    /// While a navigation is under way: the events that have told of its document.
    navigation: Option<HashSet<&'a str>>,
    /// Those that had by the time of the last load.
    told_before_load: HashSet<&'a str>,
    has_lifecycle: bool,
    /// The id of a `Page.navigate` that was added, until its reply has been.
    unanswered: Option<usize>,
}

pub fn map(recording: &mut Recording, lost_sessions: &[String]) -> Mapped {
    let origin = recording.header.fixtures.origin.clone().unwrap_or(ORIGIN.into());
    let (log, bounds) = (Log::new(&recording.entries), Bounds { origin: origin.clone(), ..Bounds::default() });
    let mut mapper = Mapper { bounds, last_work: log.last_work(), ..Mapper::default() };
    let mut said: Vec<_> = log.commands.iter().chain(&log.events).collect();
    said.sort_by_key(|said| said.entry);
    let lost = said.iter().filter(|said| lost_sessions.iter().any(|lost| said.channel.1 == Some(lost)));
    mapper.lost = lost.map(|said| said.channel).collect();
    mapper.pages = mapper.lost.iter().map(|channel| (*channel, Page::default())).collect();
    for said in said {
        let is_command = matches!(recording.entries[said.entry].what, What::Send { .. });
        if !(if is_command { mapper.command(said) } else { mapper.event(said) }) {
            mapper.mapped.left_out += usize::from(is_command);
            mapper.changes.remove(said);
        }
    }
    let Mapper { mapped, fixtures, changes, .. } = mapper;
    if !mapped.urls.is_empty() || !lost_sessions.is_empty() {
        changes.apply(&mut recording.entries);
        let mut replace = |text: &mut String| fixtures.get(text).into_iter().for_each(|url| text.clone_from(url));
        recording.entries.iter_mut().filter_map(message_mut).for_each(|it| json::for_each_string(it, &mut replace));
        recording.header.fixtures.origin = Some(origin);
    }
    mapped
}

/// The conversation with nothing that depends on what the reporter's page or program does: each script that was
/// answered gives its logged result and does no more, so there is no pause and no dialog.
pub fn with_stand_ins(entries: &[Entry]) -> Vec<Entry> {
    let (log, mut changes) = (Log::new(entries), Changes::default());
    let is_of_fetch = |said: &Said| events::domain(said.name) == "Fetch";
    let halts = |event: &&Said| events::rule(event.name).is_some_and(|rule| rule.role == Role::Halt);
    let releases = log.commands.iter().filter(|command| events::releases(command.name));
    log.events.iter().filter(halts).chain(releases).filter(|it| !is_of_fetch(it)).for_each(|it| changes.remove(it));
    let mut entries = entries.to_vec();
    for command in log.commands.iter().filter(|command| !command.is_expected()) {
        let params = message_mut(&mut entries[command.entry]).and_then(|message| message.get_mut("params"));
        for (key, value) in params.and_then(Value::as_object_mut).into_iter().flatten() {
            if let (Value::String(script), true) = (value, SCRIPT_KEYS.contains(&key.as_str())) {
                *script = format!("/*elided {}*/", elide::parts(script).map_or(script.len(), |(length, _)| length));
            }
        }
    }
    changes.apply(&mut entries);
    entries
}

impl<'a> Mapper<'a> {
    /// Whether the command stays.
    fn command(&mut self, command: &Said<'a>) -> bool {
        match (command.name, self.bounds.foreign_url(command.name, command.body)) {
            ("Target.createTarget", Some(url)) => drop(self.fixture_for(url, "")),
            // A failure that the client got over was its page's. One that it stopped at may be the server's.
            ("Page.navigate", Some(url)) if command.failed_to_load() && command.entry < self.last_work => {
                self.fixture_for(url, "drop");
                self.pages.remove(&command.channel);
            }
            ("Page.navigate", Some(url)) => self.begin(command.channel, url),
            ("Page.navigate", None) => drop(self.pages.remove(&command.channel)),
            (_, Some(_)) => return false,
            // The events that follow say where it led, and bring a `Page.navigate` in its place.
            ("Page.reload" | "Page.navigateToHistoryEntry", _)
                if command.succeeded() && self.lost.contains(&command.channel) =>
            {
                self.pages.entry(command.channel).or_default();
                self.changes.remove(command);
            }
            (method, _) if events::navigates(method) => {
                self.pages.entry(command.channel).and_modify(|page| page.navigation = Some(HashSet::new()));
            }
            _ => {}
        }
        command.body["requestId"].as_str().is_none_or(|request| !self.requests.contains(request))
    }

    /// Whether the event stays.
    fn event(&mut self, &Said { entry, name, body, channel, .. }: &Said<'a>) -> bool {
        if name == ATTACHED && !self.mapped.urls.is_empty() {
            let (info, kind) = (&body["targetInfo"], body["targetInfo"]["type"].as_str());
            return matches!(kind, Some("page" | "tab" | "browser")) && info.get("openerId").is_none();
        }
        let Some(is_at_rest) = self.pages.get(&channel).map(|page| page.navigation.is_none()) else { return true };
        let text = |pointers: &[&str]| pointers.iter().find_map(|pointer| body.pointer(pointer)?.as_str());
        let frame = text(&["/frameId", "/frame/id", "/context/auxData/frameId"]);
        self.child_frames.extend(frame.filter(|_| name == "Page.frameAttached"));
        let is_in_child = frame.is_some_and(|frame| self.child_frames.contains(frame));
        let url = text(&["/request/url", "/response/url", "/frame/url"]).filter(|url| !url.starts_with("data:"));
        let is_document = name == "Page.frameNavigated" || text(&["/type", "/resourceType"]) == Some("Document");
        let document = url.filter(|_| is_at_rest && is_document && !is_in_child);
        // Left out, it counts as owed, and the replay waits for it in its proper place.
        if document.is_some_and(|url| self.comes_late(channel, name, url)) {
            return false;
        }
        // The fixture has no link to follow, so the replay goes where the reporter's page went by itself.
        if let Some(url) = document {
            self.begin(channel, url);
            let id = self.changes.add_command(entry, channel, "Page.navigate", json!({"url": url}));
            self.pages.entry(channel).or_default().unanswered = Some(id);
        }
        let page = self.pages.entry(channel).or_default();
        page.has_lifecycle |= name == LIFECYCLE;
        let is_load =
            (name == LIFECYCLE && body["name"] == "load") || (name == "Page.loadEventFired" && !page.has_lifecycle);
        let stays = match url {
            _ if is_in_child => false,
            _ if is_load => page.navigation.is_some(),
            // A second request for the document is a redirect.
            Some(_) => is_document && page.navigation.as_mut().is_some_and(|heard| heard.insert(name)),
            None => true,
        };
        match url {
            Some(url) if stays => drop(self.fixtures.entry(url.into()).or_insert_with(|| page.fixture.clone())),
            Some(_) if is_in_child || !is_document || name.starts_with("Fetch.") => {
                self.requests.extend(text(&["/requestId"]))
            }
            _ => {}
        }
        if stays && (is_load || body["type"] == "BackForwardCacheRestore") {
            page.told_before_load = page.navigation.take().unwrap_or_default();
            let reply = page.unanswered.take().map(|id| received(channel, json!({"id": id, "result": {}})));
            reply.into_iter().for_each(|reply| self.changes.add(entry, reply));
        }
        stays
    }

    /// Whether an event is of the document that has loaded, and not the start of another. A faulty server sends such.
    fn comes_late(&mut self, channel: Channel<'a>, event: &'a str, url: &str) -> bool {
        let page = self.pages.entry(channel).or_default();
        matches!(event, RESPONSE | "Page.frameNavigated")
            && self.fixtures.get(url) == Some(&page.fixture)
            && page.told_before_load.insert(event)
    }

    fn begin(&mut self, channel: Channel<'a>, url: &str) {
        let fixture = self.fixture_for(url, "");
        let page = self.pages.entry(channel).or_default();
        (page.fixture, page.navigation) = (fixture, Some(HashSet::new()));
    }

    /// Each page gets an address of its own, so that going from one to another is still a navigation.
    fn fixture_for(&mut self, url: &str, path: &str) -> String {
        let new = || {
            self.mapped.urls.push(url.into());
            format!("{}/{path}?page={}", self.bounds.origin, self.mapped.urls.len())
        };
        self.fixtures.entry(url.into()).or_insert_with(new).clone()
    }
}
