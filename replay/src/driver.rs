//! Connecting the player to a server.

use std::collections::BTreeSet;
use std::time::Duration;

use debugspec_handshakes::needs::Needs;
use debugspec_handshakes::{Content, Entry, Fixtures, Rebase, Recording};
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::manifest::Kind;
use debugspec_harness::protocols::cdp::{Command, Link, Message, Peer, Program, Reply, Submitted};
use debugspec_harness::server::{Reach, Target};
use debugspec_harness::wire::http;
use debugspec_harness::wire::ws::End;
use debugspec_harness::{Error, json, platform, text};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::compile::compile;
use crate::habits::Habits;
use crate::plan::{Item, Plan};
use crate::player::{Action, Player};
use crate::replayed::{Cause, Obstacle, Replayed};
use crate::safety::{Bounds, UPLOAD};
use crate::{clients, probe};

/// The deadline of a wait that has been in vain before.
pub const HURRIED: Duration = Duration::from_secs(1);

/// A recording, and how it is to be played.
#[derive(Clone, Copy)]
pub struct Script<'a> {
    pub name: &'a str,
    pub recording: &'a Recording,
    pub needs: Option<&'a Needs>,
    /// The message of an earlier failure. The wait that it names gets only [`HURRIED`].
    pub failed_before: Option<&'a str>,
}

/// Replays the whole conversation, then probes each method that it left without a verdict.
pub async fn replay(cx: &Cx, name: &str, recording: &Recording, needs: Option<&Needs>) -> Outcome<Replayed> {
    let (bounds, _scratch) = bounds(cx)?;
    let (plan, mut replayed) = play(cx, Script { name, recording, needs, failed_before: None }, &bounds).await?;
    probe::remaining(cx, name, &plan, &bounds, &mut replayed).await;
    Ok(replayed)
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
    };
    Ok((bounds, scratch))
}

/// Has the conversation, and sees whether the server survived it.
pub async fn play(cx: &Cx, script: Script<'_>, bounds: &Bounds) -> Outcome<(Plan, Replayed)> {
    let traffic = async |cx: Cx| Ok::<_, Stop>(converse(&cx.link().await?, script, bounds).await);
    let attempt = cx.attempt(script.name, traffic).await;
    let (plan, mut replayed) = attempt.value?;
    let end = script.recording.entries.len().saturating_sub(1);
    (replayed.findings, replayed.stderr) = (attempt.findings, attempt.stderr);
    replayed.found_at.resize(replayed.findings.len(), end);
    replayed.cut_line = script.recording.cut_line;
    if let Some(death) = attempt.death {
        // The death explains the last obstacle, and it outweighs any before it.
        let last = replayed.obstacles.pop_if(|last| matches!(last.stop, Stop::Failed(_)));
        let last = last.unwrap_or(Obstacle {
            entry: end,
            step: None,
            cause: Cause::Other,
            stop: Stop::failed("the conversation had ended"),
        });
        replayed.obstacles.insert(0, Obstacle { cause: Cause::Other, stop: last.stop.at(&death), ..last });
        replayed.death = Some(death);
    }
    Ok((plan, replayed))
}

async fn converse(link: &Link, script: Script<'_>, bounds: &Bounds) -> (Plan, Replayed) {
    let Script { recording, needs, failed_before, .. } = script;
    let program = link.program.clone().unwrap_or_else(Program::to_bring);
    let fixtures = Fixtures { origin: Some(bounds.origin.clone()), folder: Some(program.folder.clone()) };
    let entries = rebased(recording, &fixtures);
    let plan = compile(&entries, &link.model, needs, bounds);
    let link = &Link { trusts_commands: false, keeps_pages: plan.connections.len() > 1, ..link.clone() };
    let player = Player::new(&plan, bounds, link.watch.traffic.clone());
    let lines = plan.connections.iter().map(|_| None).collect();
    let habits = Habits::new(needs.map_or(&[], |needs| &needs.needs), &entries);
    let uses_program = recording.header.fixtures.folder.is_some();
    let mut driver = Driver {
        link,
        plan: &plan,
        player,
        habits,
        lines,
        uses_program,
        program: (uses_program && link.program.is_none()).then_some(program),
        failed_before,
        found_at: Vec::new(),
        confined: BTreeSet::new(),
    };
    driver.run().await;
    let mut replayed = Replayed { found_at: driver.found_at, confined: driver.confined, ..driver.player.finish() };
    replayed.moot = driver.habits.moot(needs);
    replayed.unmet = driver.habits.unmet(clients::is_whole(needs, &replayed));
    replayed.unmet.retain(|need| replayed.moot.iter().all(|event| event != need.habit.subject()));
    // Such an event is the effect of a script that was elided, which no stand-in has.
    replayed.unmet.retain(|need| !recording.header.elided || need.habit.subject() != "Runtime.bindingCalled");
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
        if let Content::Send { message, .. } | Content::Receive { message, .. } = &mut entry.content {
            rebase.value(message);
        }
    }
    entries
}

struct Driver<'a> {
    link: &'a Link,
    plan: &'a Plan,
    player: Player<'a>,
    habits: Habits<'a>,
    lines: Vec<Option<Line>>,
    /// Whether the recording is of debugging the fixture program.
    uses_program: bool,
    /// The fixture program, if the recording needs it and the server has not loaded it.
    program: Option<Program>,
    failed_before: Option<&'a str>,
    found_at: Vec<usize>,
    confined: BTreeSet<String>,
}

/// An open connection. If the peer has a session, that stands for the recorded connection's own.
struct Line {
    peer: Peer,
    /// Some servers close a page when the connection that created it ends.
    _creator: Option<Peer>,
}

impl Driver<'_> {
    async fn run(&mut self) {
        let mut wait = (0, Instant::now());
        loop {
            let done = match self.player.advance() {
                Action::Get(path) => self.get(&path).await,
                Action::Open { connection, target } => self.open(connection, target).await,
                Action::Send { connection, command } => self.send(connection, command).await,
                Action::Close(connection) => {
                    self.close(connection).await;
                    Ok(())
                }
                Action::Wait(number) => {
                    wait = if number == wait.0 { wait } else { (number, self.deadline()) };
                    self.listen(wait.1).await
                }
                Action::Done => break,
            };
            if let Err(stop) = done {
                self.player.halt(stop);
            }
        }
        for connection in 0..self.lines.len() {
            self.close(connection).await;
        }
    }

    async fn send(&mut self, connection: usize, mut command: Command) -> Outcome {
        let Some(Line { peer, .. }) = &mut self.lines[connection] else { return Ok(()) };
        let recorded_session = command.session.clone();
        command.session = command.session.or_else(|| peer.session.clone());
        match peer.try_submit(&command).await? {
            Submitted::HeldBack(stop) => {
                self.player.held_back(command.id, stop);
                return Ok(());
            }
            Submitted::Confined => drop(self.confined.insert(command.method.clone())),
            Submitted::AsItWas => {}
        }
        self.habits.sent(&Command { session: recorded_session, ..command });
        Ok(())
    }

    fn deadline(&self) -> Instant {
        match self.failed_before.is_some_and(|failure| failure.starts_with(&(self.player.awaited() + " did not"))) {
            true => self.link.deadline().min(Instant::now() + HURRIED),
            false => self.link.deadline(),
        }
    }

    async fn get(&mut self, path: &str) -> Outcome {
        // A server that was named by its WebSocket need not have discovery at all.
        if self.link.surface.has_discovery {
            let checked = self.link.request("GET", path, &[]).await.and_then(|response| {
                match (response.status().as_u16(), json::parse(&String::from_utf8_lossy(response.body()))) {
                    (200, Ok(document)) => self.check_address(path, &document),
                    (200, _) => Err(Stop::failed(format!("GET {path} was answered with something other than JSON"))),
                    (status, _) => Err(Stop::failed(format!("GET {path} was answered with status {status}"))),
                }
            });
            let is_for_us = self.plan.connections.iter().all(|connection| self.suits(connection.kind));
            if let (Err(stop), true) = (checked, is_for_us) {
                self.player.obstacle(Cause::Other, stop);
            }
        }
        Ok(())
    }

    /// The replay has its own way to the socket, but a client goes where it is told.
    fn check_address(&self, path: &str, document: &Value) -> Outcome {
        let wants_browser = self.plan.connections.iter().any(|connection| connection.kind == Kind::Browser);
        // Behind a front end, the server cannot know how it is reached.
        if !wants_browser || self.link.address.has_front() || !path.starts_with("/json/version") {
            return Ok(());
        }
        let url = &document["webSocketDebuggerUrl"];
        // The WebSocket library of the Node clients takes either scheme.
        match url.as_str().map(|url| Target::url(&url.replacen("http://", "ws://", 1))) {
            Some(Ok(Target { reach: Reach::Url { address, path: Some(_) }, .. }))
                if address.port == self.link.address.port =>
            {
                Ok(())
            }
            _ => Err(Stop::failed(format!(
                "GET {path} gives {} as its webSocketDebuggerUrl, and the server is at {}",
                text::clip(&json::to_string(url), 200),
                self.link.address
            ))),
        }
    }

    /// A page runs JavaScript as well as an engine does.
    fn suits(&self, kind: Kind) -> bool {
        kind == Kind::Engine || self.link.surface.offers(kind)
    }

    async fn open(&mut self, connection: usize, target: Option<String>) -> Outcome {
        let recorded = self.plan.connections[connection].kind;
        if !self.suits(recorded) {
            self.player.obstacle(Cause::NoSuchSession, Stop::lacks_kind(recorded));
        } else if recorded == Kind::Browser && self.uses_program && !self.link.surface.offers(Kind::Engine) {
            self.player.obstacle(Cause::NoSuchSession, Stop::lacks_kind(Kind::Engine));
            // An engine's commands mean nothing on this browser's session, so they are left to the probes.
            return Err(Stop::lacks_kind(Kind::Engine));
        }
        // The replay makes its client's own offer, since a server that botches it keeps that client out.
        let link = &Link { offer: self.plan.connections[connection].offer.clone(), ..self.link.clone() };
        let (mut line, target) = match (recorded, &self.link.surface) {
            (Kind::Browser, surface) if surface.browser.is_some() => {
                (Line { peer: link.browser().await?, _creator: None }, None)
            }
            (_, surface) if surface.direct.is_some() => {
                (Line { peer: link.session(surface.script_kind()).await?, _creator: None }, None)
            }
            _ => Self::open_page(link, target).await.map(|(line, target)| (line, Some(target)))?,
        };
        let is_owners_page = line.peer.kind == Kind::Page && self.link.surface.direct.is_some() && !self.link.launched;
        if is_owners_page && !self.link.may_disturb {
            let stop = Stop::unsupported(
                "the server's only page is its owner's, and a recording runs in it only with --allow-crash",
            );
            self.player.give_up(stop);
            return Ok(());
        }
        if let (Some(url), Kind::Page) = (&self.plan.connections[connection].url, line.peer.kind) {
            // If this fails, so does the recording's own navigation or a case about it.
            let _ = line.peer.try_call("Page.navigate", json!({"url": url})).await?;
            // The client met a page that had loaded, and Chromium refuses some commands until then.
            let loaded = "document.readyState === 'complete' || new Promise((done) => addEventListener('load', done))";
            let _ = line.peer.try_call("Runtime.evaluate", json!({"expression": loaded, "awaitPromise": true})).await?;
        }
        match (&self.program, line.peer.kind) {
            (Some(program), Kind::Browser) if self.link.surface.offers(Kind::Engine) => {
                self.link.script().await?.bring(program).await?
            }
            (Some(program), Kind::Page | Kind::Engine) => line.peer.bring(program).await?,
            _ => {}
        }
        self.player.opened(connection, line.peer.kind, target);
        self.lines[connection] = Some(line);
        Ok(())
    }

    /// Connects to a page's own socket if the server lists one, and otherwise attaches a flat session.
    async fn open_page(link: &Link, target: Option<String>) -> Outcome<(Line, String)> {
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
        let line = match own {
            Err(Stop::Unsupported(_)) => {
                browser.enter_page(&target).await?;
                Line { peer: browser, _creator: None }
            }
            own => Line { peer: own?, _creator: Some(browser) },
        };
        Ok((line, target))
    }

    async fn listen(&mut self, deadline: Instant) -> Outcome {
        let open = self.lines.iter_mut().enumerate().filter_map(|(connection, line)| {
            let peer = &mut line.as_mut()?.peer;
            Some(async move { (connection, peer.next(deadline).await) })
        });
        let heard = open.collect::<FuturesUnordered<_>>().next().await.unwrap_or((0, Err(End::Deadline)));
        match heard {
            (connection, Ok(message)) => self.deliver(connection, message),
            (_, Err(End::Deadline)) => self.player.expire(self.link.failure(self.player.awaited(), &End::Deadline)),
            (_, Err(end)) => return Err(self.link.failure(self.player.awaited(), &end)),
        }
        Ok(())
    }

    fn deliver(&mut self, connection: usize, mut message: Message) {
        if let (Message::Event(event), Some(line)) = (&mut message, &self.lines[connection]) {
            if line.peer.attaches_foreign_target(event) {
                return;
            }
            event.session.take_if(|session| line.peer.session.as_ref() == Some(session));
        }
        if self.link.watch.findings.count() > self.found_at.len() {
            self.found_at.resize(self.link.watch.findings.count(), self.player.entry());
        }
        if let Message::Reply(Reply { id, result: Err(refusal), .. }) = &message
            && !refusal.is_not_found()
            && self.player.method_of(*id).is_some_and(|method| self.link.surface.has_no_use_for(method))
        {
            return self.player.not_applicable(*id, Stop::lacks_kind(Kind::Page));
        }
        self.habits.received(&message);
        self.player.receive(connection, message);
    }

    /// One last round trip, for replies that nothing waits for: a second one, or a refusal of a long poll.
    async fn close(&mut self, connection: usize) {
        let Some(line) = self.lines[connection].as_mut().filter(|_| !self.link.watch.timed_out()) else { return };
        let (probe, deadline) = (line.peer.probe(), self.link.deadline());
        let mut is_open = line.peer.submit(&probe).await.is_ok();
        while let (true, Some(line)) = (is_open, &mut self.lines[connection]) {
            match line.peer.next(deadline).await {
                Ok(Message::Reply(reply)) if reply.id == probe.id => is_open = false,
                Ok(message) => self.deliver(connection, message),
                Err(_) => is_open = false,
            }
        }
        self.lines[connection] = None;
    }
}
