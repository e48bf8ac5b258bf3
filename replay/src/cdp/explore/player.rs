//! Taking one turn on a live server: sending a command, and hearing all that comes of it.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use debugspec_handshakes::{Fixtures, Rebase};
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::failure::{Awaited, Failure};
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::manifest::Kind;
use debugspec_harness::protocols::cdp::{Contexts, Event, Link, Message, Peer, Program, Reply, Submitted, methods};
use debugspec_harness::schema::Model;
use debugspec_harness::text;
use debugspec_harness::wire::ws::End;
use serde_json::{Map, Value, json};
use tokio::time::Instant;

use super::{traits, views};
use crate::cdp::events::RESPONSE;
use crate::cdp::safety::Bounds;
use crate::explore::dialogue::{Answer, Dialogue, Turn};
use crate::explore::explorer::Pace;

const NEW_CONTEXT: &str = "Target.createBrowserContext";
/// A navigation may begin this long after the reply to what asked for it.
const BEFORE_NAVIGATION: Duration = Duration::from_millis(30);
const BETWEEN_LOOKS: Duration = Duration::from_millis(10);
const MOST_EVENTS: usize = 2000;

/// With cookies and without, since somebody's browser may share them with its owner.
static PROBES: LazyLock<[String; 2]> = LazyLock::new(|| {
    let probe = String::from_utf8_lossy(debugspec_fixtures::page("explore/probe.js").expect("the probe is embedded"));
    let cookies = "document.cookie.split('; ').filter((it) => it.startsWith('debugspec')).sort()";
    [
        format!("({{...{}, cookies: origin === 'null' ? [] : {cookies}}})", probe.trim_end().trim_end_matches(';')),
        probe.into(),
    ]
});

pub struct Player<'a> {
    pub dialogue: Dialogue,
    /// The event since which the target stands still.
    pub halt: Option<String>,
    peer: Peer,
    bounds: Bounds,
    pace: Pace<'a>,
    to_server: Rebase,
    from_server: Rebase,
    /// The turn of each command that is still unanswered, by its id.
    outstanding: BTreeMap<i64, usize>,
    heard: Vec<Event>,
    own: HashSet<Value>,
    /// The session of the page, once it has been sent to the fixture site.
    page: Option<Option<String>>,
    /// When each document that has been seen began.
    births: Vec<Value>,
    has_looked: bool,
}

/// What the script has in the place of a turn.
#[derive(Clone, Copy)]
pub struct Cue<'a> {
    pub turn: &'a Turn,
    pub earlier: Option<&'a Turn>,
    pub is_last: bool,
}

impl<'a> Player<'a> {
    /// With `opens_page`, the conversation begins on the browser's own session, if the server has one.
    pub async fn connect(cx: &Cx, bounds: Bounds, pace: Pace<'a>, opens_page: bool) -> Outcome<Self> {
        let link = Link { trusts_commands: false, ..cx.link().await? };
        let peer = match &link.surface.direct {
            None if opens_page => link.browser().await?,
            Some((Kind::Engine, _)) if opens_page => return Err(Stop::lacks_kind(Kind::Page)),
            Some(_) if opens_page && !link.launched && !link.may_disturb => {
                return Err(Stop::unsupported("the server's only page is its owner's, and this would navigate it"));
            }
            _ => link.script().await?,
        };
        let live = Fixtures { origin: Some(bounds.origin.clone()), folder: Some(Program::to_bring().folder) };
        let (to_server, from_server) = (Rebase::new(&views::fixtures(), &live), Rebase::new(&live, &views::fixtures()));
        let (dialogue, halt, outstanding, heard, own, page, births, has_looked) = Default::default();
        Ok(Self {
            dialogue,
            halt,
            peer,
            bounds,
            pace,
            to_server,
            from_server,
            outstanding,
            heard,
            own,
            page,
            births,
            has_looked,
        })
    }

    pub fn model(&self) -> Arc<Model> {
        Arc::clone(&self.peer.link.model)
    }

    /// Whether the connection leads straight to a page or an engine, whatever session a command names.
    pub fn is_direct(&self) -> bool {
        self.peer.kind != Kind::Browser
    }

    /// Counts a turn without sending its command.
    pub fn skip(&mut self, turn: Turn) {
        let seen = self.dialogue.turns.last().map(|last| last.seen.clone()).unwrap_or_default();
        self.dialogue.turns.push(Turn { seen, ..turn });
    }

    /// It gives the turn as it went, or nothing once the conversation has ended.
    pub async fn take(&mut self, turn: Turn, cue: Option<Cue<'_>>) -> Option<&Turn> {
        if self.dialogue.end.is_some() {
            return None;
        }
        self.skip(turn);
        let outcome = self.play(cue).await;
        let events: Vec<_> = std::mem::take(&mut self.heard).into_iter().filter_map(|it| self.kept(it)).collect();
        let turn = self.dialogue.turns.last_mut()?;
        (turn.events, turn.breaches) = (events, self.peer.link.watch.findings.take());
        self.dialogue.end = outcome.err().map(|stop| match stop {
            Stop::Failed(failure) => *failure,
            other => Failure::new(other.message()),
        });
        self.dialogue.turns.last().filter(|_| self.dialogue.end.is_none())
    }

    /// The URL outside the fixtures that a command would load. A kept conversation is a file, and so untrusted.
    pub fn foreign_url(&self, turn: &Turn) -> Option<String> {
        self.bounds.foreign_url(&turn.method, &self.live_params(turn)).map(|url| text::clip(url, 200))
    }

    fn live_params(&self, turn: &Turn) -> Value {
        let mut params = turn.params.clone();
        self.to_server.value(&mut params);
        self.bounds.confine(&turn.method, &mut params);
        params
    }

    async fn play(&mut self, cue: Option<Cue<'_>>) -> Outcome {
        let index = self.dialogue.turns.len() - 1;
        let (turn, link) = (&self.dialogue.turns[index], &self.peer.link);
        let (method, params) = (turn.method.clone(), self.live_params(turn));
        let session = if self.is_direct() { self.peer.session.clone() } else { turn.session.clone() };
        let is_pointless = method == NEW_CONTEXT && !link.launched && link.surface.contexts == Contexts::None;
        if is_pointless || methods::is_forbidden(&method) {
            return Ok(());
        }
        let may_navigate = methods::navigates(&method)
            || params["type"] == "mouseReleased"
            || params["expression"]
                .as_str()
                .is_some_and(|it| ["location.", "click("].iter().any(|word| it.contains(word)));
        let command = self.peer.command(&method, params).on(session.as_deref());
        if let Submitted::HeldBack(_) = self.peer.try_submit(&command).await? {
            return Ok(());
        }
        self.outstanding.insert(command.id, index);
        self.dialogue.turns[index].answer = Answer::Pending;
        if method == "Page.navigate" {
            self.page.get_or_insert(session.clone());
        }
        let released = self.halt.take_if(|halt| lets_go(&method, halt));
        self.await_replies(index, released).await?;
        let quiet = self.pace.quiet.max(if may_navigate { BEFORE_NAVIGATION } else { Duration::ZERO });
        self.settle(session, quiet, cue).await
    }

    /// While the target stands still, only the turn's own command is owed a reply, and not even that if it caused the halt.
    async fn await_replies(&mut self, index: usize, mut released: Option<String>) -> Outcome {
        let deadline = self.deadline();
        loop {
            if matches!(self.dialogue.turns[index].answer, Answer::Refused { .. }) {
                self.halt = self.halt.take().or(released.take());
            }
            let Turn { method, answer, .. } = &self.dialogue.turns[index];
            let has_caused_halt = methods::blocks(method) && self.heard.iter().any(|it| traits::halts(&it.method));
            let earlier = self.outstanding.values().next().filter(|_| self.halt.is_none());
            let awaited = match earlier {
                _ if *answer == Answer::Pending && !has_caused_halt => Awaited::reply(method),
                Some(earlier) => Awaited::reply(method)
                    .in_words(format!("after {method}, the reply to {}", self.dialogue.turns[*earlier].method)),
                None => return Ok(()),
            };
            self.hear(deadline).await.map_err(|end| self.failure(awaited, &end))?;
        }
    }

    /// A turn is over once a look brings no event and no change, and what the script has of it has come.
    async fn settle(&mut self, session: Option<String>, quiet: Duration, cue: Option<Cue<'_>>) -> Outcome {
        let patience =
            cue.map_or(Duration::ZERO, |cue| if cue.is_last { self.pace.last_effect } else { self.pace.effect });
        let (deadline, due) = (self.deadline(), Instant::now() + patience.min(self.peer.link.timeout));
        let mut pause = quiet;
        loop {
            self.listen(pause).await?;
            let (events, before) = (self.heard.len(), self.seen().clone());
            let is_ready = self.look(&session).await?;
            let is_still = is_ready && self.heard.len() == events && *self.seen() == before;
            let is_complete = Instant::now() > due || cue.is_none_or(|cue| self.has_all_of(cue));
            if (is_still && is_complete) || Instant::now() > deadline.max(due) {
                return Ok(());
            }
            pause = if is_still || !is_ready { BETWEEN_LOOKS } else { quiet.min(BETWEEN_LOOKS) };
        }
    }

    fn has_all_of(&self, Cue { turn, earlier, .. }: Cue) -> bool {
        let responses = || self.heard.iter().filter(|it| it.method == RESPONSE).map(|it| &it.params);
        let is_awaited = |name: &&String| {
            traits::is_awaited(&self.peer.link.model, name, responses()) && !self.pace.unawaited.contains(*name)
        };
        let has_come = |name: &String| {
            self.heard.iter().filter(|it| it.method == *name).count() >= turn.events_named(name).count()
        };
        let own_earlier = self.dialogue.turns.iter().nth_back(1);
        let has_changed = |(facet, value): (&String, &Value)| {
            let live = self.seen().get(facet);
            earlier.is_none_or(|earlier| earlier.seen.get(facet).is_none_or(|before| before == value))
                || live == Some(value)
                || own_earlier.is_some_and(|earlier| earlier.seen.get(facet) != live)
        };
        let was_refused = self.dialogue.turns.last().is_some_and(|it| matches!(it.answer, Answer::Refused { .. }));
        was_refused
            || (turn.events.iter().map(|(name, _)| name).filter(is_awaited).all(has_come)
                && turn.seen.iter().all(has_changed))
    }

    fn seen(&self) -> &Map<String, Value> {
        &self.dialogue.turns[self.dialogue.turns.len() - 1].seen
    }

    /// A round trip, which on a page that can run a script also reads the page. It says whether that has loaded.
    async fn look(&mut self, session: &Option<String>) -> Outcome<bool> {
        let page = match (self.halt.as_deref().map(methods::domain), self.page.clone()) {
            // A page with a dialog answers nothing.
            (Some("Page"), _) => return Ok(true),
            (None | Some("Fetch"), Some(page)) => page,
            _ if session.is_none() && !self.is_direct() => return Ok(true),
            // It runs no script, so a step or a pause request cannot stop in it.
            _ => return self.ask(session, "Runtime.getIsolateId", json!({})).await.map(|_| true),
        };
        for probe in &*PROBES {
            let params = json!({"expression": probe, "returnByValue": true});
            let Some(reply) = self.ask(&page, "Runtime.evaluate", params).await? else { continue };
            let mut seen =
                reply.result.unwrap_or_default().pointer_mut("/result/value").map(Value::take).unwrap_or_default();
            self.from_server.value(&mut seen);
            let Value::Object(mut seen) = seen else { return Ok(self.births.is_empty()) };
            let (is_ready, born) = (seen.shift_remove("ready"), seen.shift_remove("born").unwrap_or_default());
            // Browsers blur the time, so that two readings of it may differ a little.
            let is_same =
                |other: &Value| (other.as_f64().unwrap_or_default() - born.as_f64().unwrap_or_default()).abs() < 2.0;
            if !self.births.last().is_some_and(is_same) {
                self.births.push(born);
            }
            seen.insert("loads".into(), self.births.len().into());
            self.dialogue.turns.last_mut().into_iter().for_each(|turn| turn.seen.clone_from(&seen));
            return Ok(is_ready != Some(false.into()));
        }
        Ok(true)
    }

    /// A command that is no step of the conversation. There is no reply if it was held back, or if the target halts first.
    async fn ask(&mut self, session: &Option<String>, method: &str, params: Value) -> Outcome<Option<Reply>> {
        let (command, deadline) = (self.peer.command(method, params).on(session.as_deref()), self.deadline());
        if let Submitted::HeldBack(_) = self.peer.try_submit(&command).await? {
            return Ok(None);
        }
        while self.halt.as_deref().is_none_or(|halt| methods::domain(halt) != "Page") {
            match self.hear(deadline).await {
                Ok(Some(reply)) if reply.id == command.id => {
                    self.has_looked = true;
                    return Ok(Some(reply));
                }
                Ok(_) => {}
                Err(end) => {
                    // If the server has answered it before, then it is the last step that has stopped the server.
                    let step = &self.dialogue.turns[self.dialogue.turns.len() - 1].method;
                    let awaited = Awaited::reply(if self.has_looked { step } else { method });
                    return Err(self.failure(awaited.in_words(format!("after {step}, the reply to {method}")), &end));
                }
            }
        }
        Ok(None)
    }

    async fn listen(&mut self, time: Duration) -> Outcome {
        let until = Instant::now() + time;
        while Instant::now() < until {
            match self.hear(until).await {
                Ok(_) | Err(End::Deadline) => {}
                Err(end) => return Err(self.failure("the events of its last command".into(), &end)),
            }
        }
        Ok(())
    }

    /// Takes one message. It gives a reply that is to none of the turns.
    async fn hear(&mut self, deadline: Instant) -> Result<Option<Reply>, End> {
        match self.peer.next(deadline).await? {
            Message::Event(_) if self.heard.len() >= MOST_EVENTS => {
                return Err(End::Violation("a flood of events".into()));
            }
            Message::Event(mut event) => {
                self.from_server.value(&mut event.params);
                if traits::halts(&event.method) {
                    self.halt = Some(event.method.clone());
                }
                // Whose a target is may be known only from the reply that is still to come.
                if methods::domain(&event.method) == "Target" || views::is_relevant(&event, &self.own) {
                    self.heard.push(event);
                }
            }
            Message::Reply(reply) => match self.outstanding.remove(&reply.id) {
                Some(index) => self.note_reply(index, reply),
                None => return Ok(Some(reply)),
            },
        }
        Ok(None)
    }

    fn note_reply(&mut self, index: usize, reply: Reply) {
        let lateness = self.dialogue.turns.len() - 1 - index;
        let turn = &mut self.dialogue.turns[index];
        turn.lateness = lateness;
        turn.answer = match reply.result {
            Ok(mut result) => {
                if turn.method.starts_with("Target.create") || turn.method == "Target.attachToTarget" {
                    self.own.extend(result.as_object().into_iter().flat_map(|ids| ids.values().cloned()));
                }
                self.from_server.value(&mut result);
                views::narrow(&turn.method, &mut result, &self.own);
                views::narrow_by_request(turn, &mut result);
                Answer::Result(result)
            }
            Err(refusal) => Answer::Refused { code: refusal.code, message: refusal.message },
        };
    }

    fn kept(&self, mut event: Event) -> Option<(String, Value)> {
        let is_kept = self.peer.link.model.events.contains_key(&event.method) && views::is_relevant(&event, &self.own);
        // An engine that outlives a conversation tells the next one of all that has been logged in it.
        let is_old = self.is_direct()
            && self.dialogue.turns.last().is_some_and(|turn| turn.method.ends_with(".enable"))
            && matches!(
                event.method.as_str(),
                "Runtime.consoleAPICalled" | "Runtime.exceptionThrown" | "Console.messageAdded"
            );
        views::narrow(&event.method, &mut event.params, &self.own);
        (is_kept && !is_old).then_some((event.method, event.params))
    }

    /// Opening a page can take long on a busy machine, whatever the pace.
    fn timeout(&self) -> Duration {
        let is_opening = self.dialogue.turns.len() <= self.dialogue.opening;
        self.peer.link.timeout.min(if is_opening { Duration::MAX } else { self.pace.reply })
    }

    fn deadline(&self) -> Instant {
        Instant::now() + self.timeout()
    }

    fn failure(&self, awaited: Awaited, end: &End) -> Stop {
        self.peer.link.watch.failure(awaited, end, self.timeout())
    }
}

/// Whether a command ends the halt that an event began.
pub fn lets_go(method: &str, halt: &str) -> bool {
    let ends = methods::releases(method) || method.ends_with(".disable") || method == "Debugger.restartFrame";
    ends && methods::domain(method) == methods::domain(halt)
}
