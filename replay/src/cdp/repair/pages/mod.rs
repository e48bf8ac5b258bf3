//! Putting the fixture page in the place of the reporter's own, and making each navigation go as it does there.

mod loads;

use std::collections::{HashMap, HashSet};

use debugspec_handshakes::{Content, Message, Recording, Transcript};
use debugspec_harness::json;
use debugspec_harness::protocols::cdp::methods;
use serde_json::{Value, json};

use super::contents::{self, Contents};
use super::messages::{CdpChanges, CdpMessage, last_work, received};
use super::navigations::{self, COMMIT, Course, Navigation, PageId, WITHIN_DOCUMENT, is_load};
use crate::cdp::safety::Bounds;
use crate::cdp::survey::Survey;
use crate::repro::changes::{Changes, message_mut};
use crate::repro::repairs::Mapped;

/// Stands for the fixture site in a log that never saw it.
const ORIGIN: &str = "http://fixtures.invalid:8000";

struct Mapper<'a> {
    course: &'a Course<'a>,
    bounds: Bounds,
    last_work: usize,
    has_failures: bool,
    changes: Changes,
    mapped: Mapped,
    /// The fixture for each URL that was asked for or was redirected to.
    fixtures: HashMap<String, String>,
    /// The fixture that each page shows, if that stands for one of the reporter's.
    shown: HashMap<PageId<'a>, String>,
    /// The pages that were open before the log begins. A new page has neither their documents nor their history.
    lost: HashSet<PageId<'a>>,
    /// Each page's latest `Page.getNavigationHistory`.
    histories: HashMap<PageId<'a>, &'a Message<'a>>,
    /// The clicks and keys since each page's last navigation, where the client supplied the page and the replay has it.
    inputs: HashMap<PageId<'a>, Vec<&'a Message<'a>>>,
    /// The commands about each request.
    about: HashMap<&'a str, Vec<&'a Message<'a>>>,
    /// The entries of the navigations that have been mapped.
    settled: HashSet<usize>,
    contents: Contents<'a>,
}

pub fn map(recording: &mut Recording, lost_sessions: &[String]) -> Mapped {
    let origin = recording.header.fixtures.origin.clone().unwrap_or(ORIGIN.into());
    let (log, survey) = (Transcript::new(&recording.entries), Survey::new(&recording.entries, false));
    let messages = log.in_order();
    let course = Course::new(&log, &messages, &survey);
    let mut mapper = Mapper::new(&log, &course, Bounds { origin: origin.clone(), ..Bounds::default() });
    mapper.lost = lost_sessions.iter().map(|session| course.page_of((0, Some(session)))).collect();
    let mut navigations = course.navigations.iter().peekable();
    for message in messages {
        if let Some(navigation) = navigations.next_if(|navigation| navigation.first.entry == message.entry) {
            mapper.navigation(navigation);
        }
        if !mapper.settled.contains(&message.entry) {
            mapper.other(message, matches!(recording.entries[message.entry].content, Content::Send { .. }));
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

impl<'a> Mapper<'a> {
    fn new(log: &'a Transcript<'a>, course: &'a Course<'a>, bounds: Bounds) -> Self {
        let mut about: HashMap<_, Vec<_>> = HashMap::new();
        for command in &log.commands {
            command.body["requestId"].as_str().into_iter().for_each(|id| about.entry(id).or_default().push(command));
        }
        let (changes, mapped, fixtures, shown, lost, histories, inputs, settled, contents) = Default::default();
        let last_work = last_work(log);
        Self {
            course,
            bounds,
            last_work,
            has_failures: course.navigations.iter().any(|navigation| navigation.has_failed),
            changes,
            mapped,
            fixtures,
            shown,
            lost,
            histories,
            inputs,
            about,
            settled,
            contents,
        }
    }

    /// Leaves out a command or an event that is no part of a navigation, if only the reporter's page could have it.
    fn other(&mut self, message: &'a Message<'a>, is_command: bool) {
        let page = self.course.page_of(message.session);
        if message.name == "Page.getNavigationHistory" {
            self.histories.insert(page, message);
        }
        if let (WITHIN_DOCUMENT, Some(shown)) = (message.name, self.shown.get(&page).cloned()) {
            self.stand_for(message.body["url"].as_str().unwrap_or_default(), &shown);
        }
        self.contents.note(message, page);
        let is_mapped = self.shown.contains_key(&page) || self.lost.contains(&page);
        let is_the_reporters = (is_mapped && (self.course.is_in_child(message) || self.contents.caused(message, page)))
            || (!self.mapped.urls.is_empty() && (self.contents.opens_a_target(message) || is_of_a_download(message)))
            || self.bounds.foreign_url(message.name, message.body).is_some();
        if is_the_reporters && is_command {
            self.leave_out(message);
        } else if is_the_reporters {
            self.remove(message, navigations::url(message).is_some());
        } else if is_mapped && contents::needs_its_element(message) && message.succeeded() {
            self.replace_reply(message, message.expected_reply(false));
        } else if methods::is_input(message.name) && !is_mapped {
            self.inputs.entry(page).or_default().push(message);
        } else if is_command && methods::domain(message.name) == "Network" && self.has_failures {
            self.changes.replace(message.entry, message.sent_with(online));
        }
    }

    fn navigation(&mut self, navigation: &'a Navigation<'a>) {
        let Navigation { page, first, is_commanded, .. } = navigation;
        let is_mapped = self.shown.contains_key(page) || self.lost.contains(page);
        let is_foreign = navigation.url().map(|url| self.is_foreign(url));
        let inputs = self.inputs.remove(page).unwrap_or_default();
        if self.contents.is_left_out(first.session) {
            return;
        }
        if !is_foreign.unwrap_or(is_mapped) && (*is_commanded || !is_mapped) {
            self.shown.remove(page);
            self.lost.remove(page);
        } else if *is_commanded && first.body["url"].is_string() {
            self.by_address(navigation);
        } else if *is_commanded && !self.lost.contains(page) {
            self.by_history(navigation);
        } else {
            // They would follow the link to the reporter's site.
            inputs.into_iter().for_each(|input| self.leave_out(input));
            self.by_itself(navigation);
        }
    }

    /// A `Page.navigate` or a `Target.createTarget`.
    fn by_address(&mut self, navigation: &'a Navigation<'a>) {
        let command = &navigation.first;
        // A failure that the client got over or caused was its page's. One that it stopped at may be the server's.
        let is_excused = command.failed_to_load() && (command.entry < self.last_work || self.was_failed(navigation));
        let fixture = match self.shown.get(&navigation.page) {
            Some(shown) if navigation.is_within_document() => format!("{shown}#{}", command.entry),
            _ if is_excused && navigation.is_abandoned() => {
                let path = if command.result()["errorText"] == "net::ERR_ABORTED" { "empty" } else { "drop" };
                self.replace_reply(command, command.expected_reply(false));
                self.new_fixture(navigation.url().unwrap_or_default(), path)
            }
            _ => {
                // Servers differ in their error pages, so the fixture stands for one.
                if is_excused {
                    self.replace_reply(command, command.reply_with(json!({})));
                }
                self.go_to_fixture(navigation)
            }
        };
        self.changes.replace(command.entry, command.sent_with(|params| params["url"] = json!(fixture)));
        self.settled.insert(command.entry);
        self.load(navigation, &fixture);
    }

    /// A reload, or a step through the history.
    fn by_history(&mut self, navigation: &'a Navigation<'a>) {
        let (command, history) = (&navigation.first, self.histories.get(&navigation.page).copied());
        let mut entries = history.into_iter().flat_map(|it| it.result()["entries"].as_array().into_iter().flatten());
        let entry = entries.find(|entry| entry["id"] == command.body["entryId"]);
        let fixture = match entry.and_then(|entry| entry["url"].as_str()) {
            Some(url) if !self.is_foreign(url) => return drop(self.shown.remove(&navigation.page)),
            Some(url) => self.fixtures.get(url),
            None => self.shown.get(&navigation.page).filter(|_| command.name == "Page.reload"),
        };
        let goes_nowhere = navigation.is_abandoned() || navigation.is_within_document();
        // Servers use the back-forward cache as they please, and only one fixture keeps another out of it.
        let shown = self.shown.get(&navigation.page).filter(|_| !goes_nowhere && !navigation.is_restored());
        // A form that posts to its own address makes two entries of the history, where the fixture has one.
        let can_repeat = |fixture: &&String| shown.is_some_and(|shown| entry.is_none() || shown != *fixture);
        let Some(fixture) = fixture.filter(can_repeat).cloned() else { return self.by_itself(navigation) };
        // The fixture's history has one entry where the page's may have several, so the others must not be counted.
        if let Some((history, entry)) = history.zip(entry) {
            let mut entry = entry.clone();
            entry["url"] = json!(fixture);
            self.replace_reply(history, history.reply_with(json!({"currentIndex": 0, "entries": [entry]})));
        }
        self.shown.insert(navigation.page, fixture.clone());
        self.load(navigation, &fixture);
    }

    /// The fixture has no link to follow, so the replay goes where the reporter's page went by itself.
    fn by_itself(&mut self, navigation: &'a Navigation<'a>) {
        let first = &navigation.first;
        if navigation.is_commanded && first.succeeded() {
            self.changes.remove(first);
        }
        let Some(arrival) = navigation.events.iter().find(|event| event.name == COMMIT || is_load(event)) else {
            return self.remove_events(navigation, &[]);
        };
        let fixture = self.go_to_fixture(navigation);
        let id = self.changes.add_command(first.entry, arrival.session, "Page.navigate", json!({"url": fixture}));
        self.load(navigation, &fixture);
        // A client that intercepts the request holds the reply up until then.
        let answered = if navigation.is_restored() { first.entry + 1 } else { arrival.entry };
        self.changes.add(answered, received(arrival.session, json!({"id": id, "result": {}})));
    }

    /// Removes the events of a navigation other than `kept`, and the commands about requests that only they tell of.
    fn remove_events(&mut self, navigation: &Navigation<'a>, kept: &[&Message]) {
        for event in navigation.events.iter().chain(&navigation.surplus) {
            if kept.iter().all(|it| it.entry != event.entry) {
                self.remove(event, kept.iter().all(|it| it.body["requestId"] != event.body["requestId"]));
            }
        }
    }

    fn remove(&mut self, event: &Message, with_its_commands: bool) {
        self.changes.remove(event);
        self.settled.insert(event.entry);
        if with_its_commands {
            self.take_commands_about(event).into_iter().for_each(|command| self.leave_out(command));
        }
    }

    fn leave_out(&mut self, command: &Message) {
        self.changes.remove(command);
        self.settled.insert(command.entry);
        self.mapped.left_out += 1;
    }

    fn take_commands_about(&mut self, event: &Message) -> Vec<&'a Message<'a>> {
        event.body["requestId"].as_str().and_then(|id| self.about.remove(id)).unwrap_or_default()
    }

    fn replace_reply(&mut self, command: &Message, reply: Content) {
        command.reply.into_iter().for_each(|(entry, _)| self.changes.replace(entry, reply.clone()));
    }

    /// Whether the client itself made the request fail.
    fn was_failed(&self, navigation: &Navigation) -> bool {
        let requests = navigation.events.iter().filter_map(|event| self.about.get(event.body["requestId"].as_str()?));
        requests.flatten().any(|command| command.name == "Fetch.failRequest")
    }

    fn is_foreign(&self, url: &str) -> bool {
        self.bounds.foreign_url("Page.navigate", &json!({"url": url})).is_some()
    }

    /// The fixture is chosen by where a navigation ended, since that is what the page's history has.
    fn go_to_fixture(&mut self, navigation: &Navigation<'a>) -> String {
        let destination = navigation.destination().unwrap_or_default();
        let known = self.fixtures.get(&destination).cloned();
        let fixture = known.unwrap_or_else(|| self.new_fixture(navigation.url().unwrap_or_default(), ""));
        for url in navigation.url().into_iter().chain([destination.as_str()]) {
            self.stand_for(url, &fixture);
        }
        self.shown.insert(navigation.page, fixture.clone());
        fixture
    }

    fn stand_for(&mut self, url: &str, fixture: &str) {
        if self.is_foreign(url) {
            self.fixtures.entry(url.into()).or_insert_with(|| fixture.into());
        }
    }

    /// Each page gets an address of its own, so that going from one to another is still a navigation.
    fn new_fixture(&mut self, url: &str, path: &str) -> String {
        self.mapped.urls.push(url.into());
        format!("{}/{path}?page={}", self.bounds.origin, self.mapped.urls.len())
    }
}

fn is_of_a_download(message: &Message) -> bool {
    message.body["guid"].is_string()
}

/// The fixture stands for the error page of a browser that was put offline, and has to load.
fn online(params: &mut Value) {
    match params {
        Value::Object(fields) => {
            fields.get_mut("offline").into_iter().for_each(|offline| *offline = false.into());
            fields.values_mut().for_each(online);
        }
        Value::Array(items) => items.iter_mut().for_each(online),
        _ => {}
    }
}
