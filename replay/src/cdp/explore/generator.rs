//! Making a conversation up, step by step, from the schema and the vocabulary.

use std::collections::BTreeSet;
use std::sync::Arc;

use debugspec_harness::json;
use debugspec_harness::protocols::cdp::{client_options, methods};
use debugspec_harness::schema::{Base, Model, Shape};
use fastrand::Rng;
use futures_util::future::LocalBoxFuture;
use serde_json::{Map, Value, json};

use super::deck::Card;
use super::player::Player;
use super::program::Program;
use super::views::{PROGRAM_URL, SITE};
use super::vocabulary::{Theme, VOCABULARY, is_for_the_browser};
use super::{deck, traits};
use crate::cdp::ids;
use crate::explore::dialogue::{Dialogue, Turn};
use crate::explore::explorer::Brief;

/// A command takes exactly one of these.
const NODE_KEYS: [&str; 3] = ["nodeId", "backendNodeId", "objectId"];
/// Without these a command would reach beyond the conversation's own page.
const OWN_KEYS: [&str; 2] = ["browserContextId", "targetId"];
const SESSION_KEY: &str = "@session";
/// A breakpoint in a loop stops the program many times.
const MOST_HALTS: usize = 20;
const DEEPEST_VALUE: usize = 4;

struct Generator<'a, 'p> {
    player: &'a mut Player<'p>,
    model: Arc<Model>,
    brief: Brief<'a>,
    dice: Rng,
    program: Program,
    enabled: BTreeSet<String>,
    /// The method that the steps under way are for.
    purpose: String,
    /// Until its command is made.
    card: Option<Card<'a>>,
    /// The alternative that the next move is to take.
    alternative: Option<usize>,
}

pub async fn generate(player: &mut Player<'_>, brief: Brief<'_>) {
    let (model, mut dice) = (player.model(), brief.dice());
    let Some((theme, hand)) = deck::hand(&model, &brief) else { return };
    let (program, (enabled, purpose, card, alternative)) = (Program::new(&mut dice), Default::default());
    let mut generator =
        Generator { player, model, brief, dice: dice.fork(), program, enabled, purpose, card, alternative };
    if generator.open(theme).await.is_none() {
        return;
    }
    for card in hand {
        generator.dice = dice.fork();
        generator.play(theme, card).await;
    }
}

/// A step that gives nothing could not be taken, and neither can those that were to follow it.
impl<'a> Generator<'a, '_> {
    async fn open(&mut self, theme: &Theme) -> Option<()> {
        self.player.dialogue.opening = usize::MAX;
        let opened = async {
            if self.brief.survey.has_pages {
                self.step("@open-page").await?;
            }
            if !theme.program {
                return self.step("@home").await;
            }
            let expression = format!("{}\n//# sourceURL={PROGRAM_URL}", self.program.source);
            self.send("Runtime.evaluate", json!({"expression": expression})).await
        };
        let opened = opened.await;
        self.player.dialogue.opening = self.player.dialogue.turns.len();
        opened
    }

    fn is_opening(&self) -> bool {
        self.player.dialogue.opening == usize::MAX
    }

    /// One method of the hand, with all that it needs and all that shows its effect.
    async fn play(&mut self, theme: &Theme, card: Card<'a>) {
        self.purpose = card.method.into();
        self.steps(&theme.first).await;
        if !self.brief.avoided.contains(card.method) {
            self.card = Some(card);
            self.deal(card.method).await;
            self.let_go().await;
        }
        if let Some((nth, alternative)) = card.next_move(theme.between.len()) {
            let step = &theme.between[nth];
            self.alternative = step.starts_with('@').then_some(alternative);
            self.purpose = if step == "@input" { "Input.".into() } else { String::new() };
            self.step(step).await;
            self.let_go().await;
        }
    }

    async fn deal(&mut self, method: &str) -> Option<()> {
        if let Some(domain) = method.strip_suffix(".disable").filter(|_| VOCABULARY.before.get(method).is_none()) {
            self.step(&format!("{domain}.enable")).await?;
        }
        self.command(method, None).await?;
        // Clients also enable a domain twice, and again after disabling it.
        match (method.strip_suffix(".enable"), self.dice.u8(..4)) {
            (Some(_), 0) => self.command(method, None).await?,
            (Some(domain), 1) => {
                self.command(&format!("{domain}.disable"), Some(json!({}))).await?;
                self.command(method, None).await?;
            }
            _ => {}
        }
        let was_halted = self.player.halt.is_some();
        for step in VOCABULARY.after.get(method).into_iter().flatten() {
            self.step(step).await;
            if !was_halted {
                self.let_go().await;
            }
        }
        Some(())
    }

    /// Goes on from a pause, a dialog or a held request.
    async fn let_go(&mut self) {
        for count in 0..MOST_HALTS {
            let Some(halt) = self.player.halt.clone() else { break };
            // A step out of the program would stop in whatever runs next.
            let is_in_program = self.find("$Debugger.paused/callFrames/0/functionName").is_some()
                && self.find("$Debugger.paused/data").is_none();
            let lingers = count < 3 && is_in_program && VOCABULARY.moves.contains_key(&halt) && self.dice.bool();
            self.step(&if lingers { format!("@{halt}") } else { format!("@end {halt}") }).await;
        }
        if self.enabled.contains("Fetch") {
            self.command("Fetch.disable", Some(json!({}))).await;
        }
    }

    async fn steps(&mut self, steps: &[String]) -> Option<()> {
        for step in steps {
            self.step(step).await?;
        }
        Some(())
    }

    fn step<'s>(&'s mut self, step: &'s str) -> LocalBoxFuture<'s, Option<()>> {
        Box::pin(async move {
            if let Some(name) = step.strip_prefix('@') {
                let alternatives = &VOCABULARY.moves[name];
                let nth = self.alternative.take().unwrap_or_else(|| self.dice.usize(..));
                return self.steps(&alternatives[nth % alternatives.len()]).await;
            }
            let (method, rest) = step.split_once(' ').map_or((step, None), |(method, rest)| (method, Some(rest)));
            if let ("js", Some(script)) = (method, rest) {
                let params = json!({"expression": script, "returnByValue": true, "awaitPromise": true});
                return self.command("Runtime.evaluate", Some(params)).await;
            }
            let is_enabled = method.strip_suffix(".enable").is_some_and(|domain| self.enabled.contains(domain));
            if is_enabled && method != "Fetch.enable" {
                return Some(());
            }
            let sent = self.command(method, rest.map(json::parse).transpose().ok()?).await;
            // A browser with no contexts opens the page in its only one.
            sent.or((method == "Target.createBrowserContext").then_some(()))
        })
    }

    /// With `fixed`, it has those parameters and the required ones. Without, any.
    async fn command(&mut self, method: &str, fixed: Option<Value>) -> Option<()> {
        let is_opening = self.is_opening();
        let is_needed = methods::releases(method) || method == "Page.navigate";
        let is_usable =
            self.brief.survey.methods.contains(method) && (is_needed || !self.brief.avoided.contains(method));
        (is_opening || is_usable).then_some(())?;
        let (model, is_free) = (Arc::clone(&self.model), fixed.is_none());
        if is_free && self.player.halt.is_none() {
            let before = VOCABULARY.before.get(method).into_iter().flatten().filter(|step| *step != method);
            self.steps(&before.cloned().collect::<Vec<_>>()).await?;
        }
        let bases = VOCABULARY.bases.get(method).filter(|_| fixed.as_ref().is_none_or(|fixed| *fixed == json!({})));
        let base = bases.and_then(|bases| self.dice.choice(bases)).cloned().or(fixed).unwrap_or(json!({}));
        let Value::Object(base) = self.fill(&base)? else { return None };
        let params = self.object(method, &model.commands.get(method)?.parameters, base, is_free, 0).await?;
        let params = match self.dice.u8(..6) {
            0 if is_free && params == json!({}) => Value::Null,
            1 if is_free => json::merged(client_options(method), params),
            _ => params,
        };
        self.send(method, params).await
    }

    async fn send(&mut self, method: &str, mut params: Value) -> Option<()> {
        let chosen = params.as_object_mut().and_then(|params| params.shift_remove(SESSION_KEY));
        let session =
            chosen.or_else(|| self.find("^Target.attachToTarget/sessionId").filter(|_| !is_for_the_browser(method)));
        let turn = Turn::new(session.and_then(|id| id.as_str().map(Into::into)), method, params);
        (self.is_opening() || !self.brief.avoided.contains(traits::circumstance(&turn))).then_some(())?;
        let turn = self.player.take(turn, None).await?;
        (turn.result().is_some() || traits::halt_in(turn).is_some()).then_some(())?;
        match method.split_once('.') {
            Some((domain, "enable")) => drop(self.enabled.insert(domain.into())),
            Some((domain, "disable")) => drop(self.enabled.remove(domain)),
            _ => {}
        }
        Some(())
    }

    /// `given` with the other fields that it requires, and if it `is_free` some that it does not.
    async fn object(
        &mut self,
        owner: &str,
        fields: &[Shape],
        mut given: Map<String, Value>,
        is_free: bool,
        depth: usize,
    ) -> Option<Value> {
        let node_keys: Vec<_> = fields.iter().filter(|it| it.optional && NODE_KEYS.contains(&&*it.name)).collect();
        let lacks_node = node_keys.len() > 1 && !NODE_KEYS.iter().any(|key| given.contains_key(*key));
        let card = self.card.take_if(|card| is_free && card.method == owner);
        let way = card.map_or_else(|| self.dice.usize(..), |card| card.copy);
        let node_key = lacks_node.then(|| &node_keys[way % node_keys.len()].name);
        for (nth, field) in fields.iter().enumerate() {
            let listed = VOCABULARY
                .values
                .get(&format!("{owner}.{}", field.name))
                .or(VOCABULARY.values.entries.get(&field.name));
            let shape = self.model.resolve(field);
            let is_plain = shape.base == Base::Boolean || !shape.choices.is_empty();
            let can_be_drawn = listed.map_or(is_plain || field.name == "frameId", |values| !values.is_empty());
            let odds = if field.experimental || field.deprecated { 8 } else { 4 };
            let is_owed = !field.experimental && !field.deprecated && card.is_some_and(|it| it.owes_parameter(nth));
            let is_drawn = is_free && can_be_drawn && (is_owed || self.dice.u8(..odds) == 0);
            let is_own = OWN_KEYS.contains(&&*field.name) && is_for_the_browser(owner) && !methods::ends_session(owner);
            if given.contains_key(&field.name)
                || field.optional && !is_drawn && !is_own && node_key != Some(&field.name)
            {
                continue;
            }
            let value = match listed.and_then(|values| self.dice.choice(values)) {
                Some(value) => self.fill(value),
                None => self.value(field, depth).await,
            };
            match value {
                Some(value) => drop(given.insert(field.name.clone(), value)),
                None if field.optional && node_key != Some(&field.name) => {}
                None => return None,
            }
        }
        Some(given.into())
    }

    fn value<'s>(&'s mut self, field: &'s Shape, depth: usize) -> LocalBoxFuture<'s, Option<Value>> {
        Box::pin(async move {
            let (model, kind) = (Arc::clone(&self.model), field.reference.as_deref().unwrap_or_default());
            if debugspec_handshakes::needs::is_id(&model, field) {
                let (place, steps) = self.dice.choice(VOCABULARY.givers.get(kind)?)?.split_last()?;
                self.give(steps).await?;
                return self.find(place).filter(ids::is_id);
            }
            let shape = Some(model.resolve(field)).filter(|_| depth < DEEPEST_VALUE)?;
            Some(match shape.base {
                Base::Boolean => self.dice.bool().into(),
                Base::Integer | Base::Number => 1.into(),
                Base::String | Base::Any => self.dice.choice(&shape.choices).map_or("debugspec", |it| it).into(),
                Base::Array => json!([self.value(shape.items.as_deref()?, depth + 1).await?]),
                Base::Object => self.object(kind, &shape.properties, Map::new(), false, depth + 1).await?,
            })
        })
    }

    /// Asking for the document again would end the node ids that the same command has already.
    async fn give(&mut self, steps: &[String]) -> Option<()> {
        let has_just_found = self.player.dialogue.turns.last().is_some_and(|turn| turn.method == "DOM.querySelector");
        let is_again = has_just_found && steps.first().is_some_and(|step| step.starts_with("DOM.getDocument"));
        self.steps(&steps[usize::from(is_again)..]).await
    }

    /// Puts this conversation's own in the place of each name and reference of the vocabulary.
    fn fill(&mut self, value: &Value) -> Option<Value> {
        Some(match value {
            Value::String(text) if text == "LINE" => (*self.dice.choice(&self.program.lines)?).into(),
            Value::String(text) if text.starts_with(['$', '^']) => self.find(text)?,
            Value::String(text) => {
                let subject = self.dice.choice(VOCABULARY.subjects.get(&self.purpose)?)?;
                let text = text.replace("SITE", SITE).replace("PROGRAM", PROGRAM_URL).replace("SUBJECT", subject);
                if text.contains("NUMBER") { text.replace("NUMBER", &self.dice.u16(..).to_string()) } else { text }
                    .into()
            }
            Value::Array(items) => items.iter().map(|item| self.fill(item)).collect::<Option<_>>()?,
            Value::Object(fields) => {
                let filled = fields.iter().map(|(key, field)| Some((key.clone(), self.fill(field)?)));
                Value::Object(filled.collect::<Option<_>>()?)
            }
            other => other.clone(),
        })
    }

    fn find(&self, reference: &str) -> Option<Value> {
        let (name, pointer) = reference[1..].split_at(reference.find('/')? - 1);
        let Dialogue { turns, .. } = &self.player.dialogue;
        let mut messages = turns.iter().flat_map(|turn| {
            let events = turn.events.iter().filter(|(event, _)| event == name).map(|(_, params)| params);
            turn.result().filter(|_| turn.method == name).into_iter().chain(events)
        });
        if reference.starts_with('^') { messages.next() } else { messages.next_back() }?.pointer(pointer).cloned()
    }
}
