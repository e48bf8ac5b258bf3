//! Connecting the player to a server.

use std::collections::BTreeSet;
use std::sync::Arc;

use debugspec_handshakes::{Content, Entry, Fixtures, Rebase, Recording};
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::failure::CauseKind;
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::case::watch::Wait;
use debugspec_harness::manifest::Kind;
use debugspec_harness::protocols::cdp::nesting::SEND_NESTED;
use debugspec_harness::protocols::cdp::{Command, Event, Link, Message, Peer, Program, Reply, Submitted};
use debugspec_harness::wire::http;
use debugspec_harness::wire::ws::End;
use debugspec_harness::{Error, platform, text};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::compile::compile;
use super::habits::{Habits, holds_anywhere};
use super::plan::{Item, Plan};
use super::player::{Action, Player};
use super::replayed::{Departure, Replayed, Trouble};
use super::safety::{Bounds, UPLOAD};
use super::{discovery, probe, verdict};
use crate::cases::recorded::Recorded;
use crate::playback::Playback;

/// The one replay of a run: the whole conversation, then a probe of each method that it left without a verdict.
pub async fn shared_replay(cx: &Cx, recorded: &Recorded) -> Outcome<Arc<Replayed>> {
    let replay = async {
        let ((bounds, _scratch), recording) = (bounds(cx)?, recorded.recording()?);
        let playback = Playback::new(&recorded.name, &recording, recorded.needs()?);
        let playback = Playback { has_own_needs: recorded.has_own_needs(), is_sound: true, ..playback };
        let (plan, mut replayed) = play(cx, playback, &bounds).await?;
        probe::remaining(cx, &recorded.name, &plan, &bounds, &mut replayed).await;
        Ok(Arc::new(replayed))
    };
    Outcome::clone(&*cx.shared(&recorded.name, replay).await?)
}

/// What a replay may reach in this run, and the scratch folder, which goes when it is dropped.
pub fn bounds(cx: &Cx) -> Outcome<(Bounds, impl Sized + use<>)> {
    let scratch = platform::scratch().map_err(|cause| Error::new(format!("cannot make a scratch folder: {cause}")))?;
    text::write(&scratch.path().join(UPLOAD), "A file to upload.\n")?;
    let bounds = Bounds {
        origin: cx.run().origin()?.into(),
        scratch: scratch.path().to_string_lossy().into(),
        allow_navigation: cx.run().settings.allow_navigation,
        launched: cx.run().settings.target.is_launched(),
        lends_first_page: cx.run().settings.target.is_launched(),
    };
    Ok((bounds, scratch))
}

/// Has the conversation. If the server has no first page for it, it is had again in a new one, as some clients do.
pub async fn play(cx: &Cx, playback: Playback<'_>, bounds: &Bounds) -> Outcome<(Plan, Replayed)> {
    let (plan, first) = play_once(cx, playback, bounds).await?;
    let lack = first.departures.iter().find(|departure| matches!(departure.trouble, Trouble::NoFirstPage));
    let Some(lack) = lack.filter(|_| first.death.is_none()) else { return Ok((plan, first)) };
    let (plan, mut replayed) = play_once(cx, playback, &Bounds { lends_first_page: false, ..bounds.clone() }).await?;
    replayed.departures.insert(usize::from(replayed.death.is_some()), lack.clone());
    Ok((plan, replayed))
}

/// It also sees whether the server survived.
async fn play_once(cx: &Cx, playback: Playback<'_>, bounds: &Bounds) -> Outcome<(Plan, Replayed)> {
    let traffic = async |cx: Cx| {
        let link = cx.link().await?;
        let has_pages = link.surface.direct.is_none() && link.surface.offers(Kind::Page);
        let lists_by_http = playback
            .recording
            .entries
            .iter()
            .any(|it| matches!(&it.content, Content::Http(http) if http.body.is_array()));
        let lends_first_page = bounds.lends_first_page && has_pages && (link.surface.has_discovery || !lists_by_http);
        let (plan, replayed) = converse(&link, playback, &Bounds { lends_first_page, ..bounds.clone() }).await;
        if plan.touches_servers_page {
            cx.spend_server();
        }
        Ok::<_, Stop>((plan, replayed))
    };
    let attempt = cx.attempt(playback.name, traffic).await;
    let (plan, mut replayed) = attempt.value?;
    let end = playback.recording.entries.len().saturating_sub(1);
    (replayed.findings, replayed.stderr, replayed.last_messages) =
        (attempt.findings, attempt.stderr, attempt.traffic.tail());
    replayed.found_at.resize(replayed.findings.len(), end);
    replayed.cut_line = playback.recording.cut_line;
    if let Some(death) = attempt.death {
        // The death explains the last departure, and it outweighs any before it.
        let last = replayed.departures.pop_if(|last| matches!(last.stop, Stop::Failed(_)));
        let last = last.unwrap_or(Departure {
            entry: end,
            step: None,
            trouble: Trouble::Other,
            stop: Stop::failed("the conversation had ended"),
        });
        replayed
            .departures
            .insert(0, Departure { trouble: Trouble::Other, stop: last.stop.after_death(&death), ..last });
        replayed.death = Some(death);
    }
    Ok((plan, replayed))
}

async fn converse(link: &Link, playback: Playback<'_>, bounds: &Bounds) -> (Plan, Replayed) {
    let Playback { recording, needs, .. } = playback;
    let program = link.program.clone().unwrap_or_else(Program::to_bring);
    let fixtures = Fixtures { origin: Some(bounds.origin.clone()), folder: Some(program.folder.clone()) };
    let entries = rebased(recording, &fixtures);
    let plan = compile(&entries, playback, &link.model, bounds);
    let link = &Link { trusts_commands: false, keeps_pages: plan.connections.len() > 1, ..link.clone() };
    let player = Player::new(&plan, bounds, link.watch.traffic.clone(), link.timeout);
    let connections = plan.connections.iter().map(|_| None).collect();
    let habits = Habits::new(needs.map_or(&[], |needs| &needs.needs), &entries);
    let uses_program = recording.header.fixtures.folder.is_some();
    let mut driver = Driver {
        link,
        plan: &plan,
        player,
        habits,
        connections,
        uses_program,
        program: (uses_program && link.program.is_none()).then_some(program),
        playback,
        found_at: Vec::new(),
        confined: BTreeSet::new(),
    };
    driver.run().await;
    let mut replayed = Replayed { found_at: driver.found_at, confined: driver.confined, ..driver.player.finish() };
    replayed.unawaited = driver.habits.unawaited(needs);
    replayed.unawaited.extend(plan.of_elided_scripts.iter().cloned());
    replayed.unmet = driver.habits.unmet(verdict::is_whole(needs, &replayed));
    replayed.unmet.retain(|need| replayed.unawaited.iter().all(|event| event != need.habit.subject()));
    replayed.unmet.retain(|need| playback.has_own_needs || holds_anywhere(&need.habit));
    replayed.asks_engine_for_page = plan.commands.iter().any(|command| link.surface.has_no_use_for(&command.method));
    replayed.relied_on.clone_from(&plan.relied_on);
    replayed.relied_on.insert(SEND_NESTED.into());
    replayed.done_without.clone_from(&plan.done_without);
    replayed.steps = plan
        .items
        .iter()
        .filter_map(|item| if let Item::Step(name) = item { Some(name.clone()) } else { None })
        .collect();
    (plan, replayed)
}

fn rebased(recording: &Recording, fixtures: &Fixtures) -> Vec<Entry> {
    let (rebase, mut entries) = (Rebase::new(&recording.header.fixtures, fixtures), recording.entries.clone());
    for entry in &mut entries {
        match &mut entry.content {
            Content::Send { message, .. } | Content::Receive { message, .. } => rebase.value(message),
            Content::Http(http) if http.path.starts_with("/json/new") => rebase.value(&mut http.body),
            _ => {}
        }
    }
    entries
}

struct Driver<'a> {
    link: &'a Link,
    plan: &'a Plan,
    player: Player<'a>,
    habits: Habits<'a>,
    connections: Vec<Option<LiveConnection>>,
    /// Whether the recording is of debugging the fixture program.
    uses_program: bool,
    /// The fixture program, if the recording needs it and the server has not loaded it.
    program: Option<Program>,
    playback: Playback<'a>,
    found_at: Vec<usize>,
    confined: BTreeSet<String>,
}

/// An open connection. If the peer has a session, that stands for the recorded connection's own.
struct LiveConnection {
    peer: Peer,
    /// Some servers close a page when the connection that created it ends.
    _creator: Option<Peer>,
}

impl Driver<'_> {
    async fn run(&mut self) {
        let (began, mut waiting) = (Instant::now(), None::<(usize, Wait)>);
        loop {
            let done = match self.player.advance(began.elapsed()) {
                Action::Request(index) => {
                    self.request(index).await;
                    Ok(())
                }
                Action::Pause(time) => self.pause(Instant::now() + time).await,
                Action::Open { connection, target } => self.open(connection, target).await,
                Action::Send { connection, command, is_nested } => self.send(connection, command, is_nested).await,
                Action::Close(connection) => {
                    self.close(connection).await;
                    Ok(())
                }
                Action::Wait(number) => {
                    let wait =
                        waiting.take().filter(|(old, _)| *old == number).map_or_else(|| self.begin_wait(), |it| it.1);
                    let listened = self.listen(&wait).await;
                    waiting = Some((number, wait));
                    listened
                }
                Action::Done => break,
            };
            if let Err(stop) = done {
                self.player.halt(stop);
            }
        }
        for connection in 0..self.connections.len() {
            self.close(connection).await;
        }
    }

    async fn send(&mut self, connection: usize, mut command: Command, is_nested: bool) -> Outcome {
        let Some(LiveConnection { peer, .. }) = &mut self.connections[connection] else { return Ok(()) };
        let recorded_session = command.session.clone();
        command.session.iter().filter(|_| is_nested).for_each(|session| peer.nesting.add_session(session));
        command.session = command.session.or_else(|| peer.session.clone());
        match peer.try_submit(&command).await? {
            Submitted::HeldBack(stop) => {
                self.player.held_back(&(connection, recorded_session, command.id), stop);
                return Ok(());
            }
            Submitted::Confined => drop(self.confined.insert(command.method.clone())),
            Submitted::AsItWas => {}
        }
        self.habits.sent(&Command { session: recorded_session, ..command });
        Ok(())
    }

    fn begin_wait(&self) -> Wait {
        let awaited = self.player.awaited();
        let patience = self.playback.patience(&awaited, self.link.timeout);
        self.link.watch.begin_wait(&awaited, if self.player.is_overdue() { patience / 10 } else { patience })
    }

    async fn request(&mut self, index: usize) {
        // A server that was named by its WebSocket need not have discovery at all.
        if !self.link.surface.has_discovery {
            return;
        }
        let mut kinds = self.plan.connections.iter().map(|connection| connection.kind);
        match discovery::fetch(self.link, &self.plan.requests[index], kinds.clone().any(|kind| kind == Kind::Browser))
            .await
        {
            Ok(document) => self.player.listed(index, &document),
            Err(stop) if kinds.all(|kind| self.suits(kind)) => self.player.departure(Trouble::Other, stop),
            Err(_) => {}
        }
    }

    /// A page runs JavaScript as well as an engine does.
    fn suits(&self, kind: Kind) -> bool {
        kind == Kind::Engine || self.link.surface.offers(kind)
    }

    async fn open(&mut self, connection: usize, target: Option<String>) -> Outcome {
        let recorded = self.plan.connections[connection].kind;
        if !self.suits(recorded) {
            self.player.departure(Trouble::NoSuchSession, Stop::lacks_kind(recorded));
        } else if recorded == Kind::Browser && self.uses_program && !self.link.surface.offers(Kind::Engine) {
            self.player.departure(Trouble::NoSuchSession, Stop::lacks_kind(Kind::Engine));
            // An engine's commands mean nothing on this browser's session, so they are left to the probes.
            return Err(Stop::lacks_kind(Kind::Engine));
        }
        // The replay makes its client's own offer, since a server that botches it keeps that client out.
        let link = &Link { offer: self.plan.connections[connection].offer.clone(), ..self.link.clone() };
        let (mut live, target) = match (recorded, &self.link.surface) {
            (Kind::Browser, surface) if surface.browser.is_some() => {
                (LiveConnection { peer: link.browser().await?, _creator: None }, None)
            }
            (_, surface) if surface.direct.is_some() => {
                (LiveConnection { peer: link.session(surface.script_kind()).await?, _creator: None }, None)
            }
            _ => Self::open_page(link, target).await.map(|(live, target)| (live, Some(target)))?,
        };
        let is_owners_page = live.peer.kind == Kind::Page && self.link.surface.direct.is_some() && !self.link.launched;
        if is_owners_page && !self.link.may_disturb {
            let stop = Stop::unsupported(
                "the server's only page is its owner's, and a recording runs in it only with --allow-crash",
            );
            self.player.end_with(Trouble::Declined, stop);
            return Ok(());
        }
        if let (Some(url), Kind::Page) = (&self.plan.connections[connection].url, live.peer.kind) {
            // If this fails, so does the recording's own navigation or a case about it.
            let _ = live.peer.try_call("Page.navigate", json!({"url": url})).await?;
            // The client met a page that had loaded, and Chromium refuses some commands until then.
            let loaded = "document.readyState === 'complete' || new Promise((done) => addEventListener('load', done))";
            let _ = live.peer.try_call("Runtime.evaluate", json!({"expression": loaded, "awaitPromise": true})).await?;
        }
        match (&self.program, live.peer.kind) {
            (Some(program), Kind::Browser) if self.link.surface.offers(Kind::Engine) => {
                self.link.script().await?.bring(program).await?
            }
            (Some(program), Kind::Page | Kind::Engine) => live.peer.bring_unnoticed(program).await?,
            _ => {}
        }
        self.player.opened(connection, live.peer.kind, target);
        self.connections[connection] = Some(live);
        Ok(())
    }

    /// Connects to a page's own socket if the server lists one, and otherwise attaches a flat session.
    async fn open_page(link: &Link, target: Option<String>) -> Outcome<(LiveConnection, String)> {
        let mut browser = link.browser().await?;
        let target = match target {
            Some(target) => target,
            None => browser.create_page().await?,
        };
        let list = if link.surface.has_discovery {
            link.address.document("/json/list", link.timeout).await.unwrap_or_default()
        } else {
            Value::Null
        };
        let listed = list.as_array().into_iter().flatten().find(|listed| listed["id"] == target);
        let own = match listed.and_then(|listed| http::path_of(listed["webSocketDebuggerUrl"].as_str()?)) {
            Some(path) => link.connect(&path, Kind::Page).await,
            None => Err(Stop::lacks_kind(Kind::Page)),
        };
        let live = match own {
            Err(Stop::Unsupported(_)) => {
                browser.enter_page(&target).await?;
                LiveConnection { peer: browser, _creator: None }
            }
            own => LiveConnection { peer: own?, _creator: Some(browser) },
        };
        Ok((live, target))
    }

    async fn hear(&mut self, deadline: Instant) -> (usize, Result<Message, End>) {
        let open = self.connections.iter_mut().enumerate().filter_map(|(connection, live)| {
            let peer = &mut live.as_mut()?.peer;
            Some(async move { (connection, peer.next(deadline).await) })
        });
        open.collect::<FuturesUnordered<_>>().next().await.unwrap_or((0, Err(End::Deadline)))
    }

    /// If a connection ends meanwhile, the next command finds that out.
    async fn pause(&mut self, end: Instant) -> Outcome {
        while let (connection, Ok(message)) = self.hear(end).await {
            self.deliver(connection, message);
        }
        Ok(())
    }

    async fn listen(&mut self, wait: &Wait) -> Outcome {
        let heard = async {
            let (connection, message) = self.hear(wait.deadline).await;
            Ok((connection, message?))
        };
        match wait.bound(heard).await {
            Ok((connection, message)) => {
                self.link.watch.end_wait(wait);
                self.deliver(connection, message);
            }
            Err(End::Deadline) => self.player.expire(self.link.failure(self.player.awaited(), &End::Deadline)),
            Err(end) => return Err(self.link.failure(self.player.awaited(), &end)),
        }
        Ok(())
    }

    fn deliver(&mut self, connection: usize, mut message: Message) {
        let Some(LiveConnection { peer, .. }) = &self.connections[connection] else { return };
        match &mut message {
            Message::Event(event) if peer.attaches_foreign_target(event) => return self.player.hide(event),
            Message::Reply(Reply { id, result: Err(refusal), .. }) if peer.nesting.is_wrapper(*id) => {
                let stop = match refusal.is_not_found() {
                    true => Stop::lacks_unclaimed_method(SEND_NESTED),
                    false => refusal.failure(SEND_NESTED).into(),
                };
                return self.player.end_with(Trouble::Refused(SEND_NESTED.into()), stop);
            }
            Message::Event(Event { session, .. }) | Message::Reply(Reply { session, .. }) => {
                session.take_if(|session| peer.session.as_ref() == Some(session));
            }
        }
        if self.link.watch.findings.count() > self.found_at.len() {
            self.found_at.resize(self.link.watch.findings.count(), self.player.entry());
        }
        if let Message::Reply(Reply { id, session, result: Err(refusal), .. }) = &message
            && !refusal.is_not_found()
            && let key = (connection, session.clone(), *id)
            && self.player.method_of(&key).is_some_and(|method| self.link.surface.has_no_use_for(method))
        {
            return self.player.not_applicable(&key, Stop::lacks_kind(Kind::Page));
        }
        if let Message::Reply(Reply { id, session, .. }) = &message
            && let Some(method) = self.player.method_of(&(connection, session.clone(), *id))
        {
            self.link.watch.silences.note_arrival(CauseKind::NoReply, method);
        }
        self.habits.received(&message);
        self.player.receive(connection, message);
    }

    /// One last round trip, for replies that nothing waits for: a second one, or a refusal of a long poll.
    async fn close(&mut self, connection: usize) {
        let Some(live) = self.connections[connection].as_mut().filter(|_| !self.link.watch.timed_out()) else { return };
        let (probe, deadline) = (live.peer.probe(), self.link.deadline());
        let mut is_open = live.peer.submit(&probe).await.is_ok();
        while let (true, Some(live)) = (is_open, &mut self.connections[connection]) {
            match live.peer.next(deadline).await {
                Ok(Message::Reply(reply)) if reply.id == probe.id => is_open = false,
                Ok(message) => self.deliver(connection, message),
                Err(_) => is_open = false,
            }
        }
        self.connections[connection] = None;
    }
}
