//! Exploring a browser or an engine.
//!
//! The generator makes a conversation up from the schema and the vocabulary while the player has it with the
//! reference. The player then has it with the server, with the ids rebound, and the two dialogues are compared.

mod compare;
mod deck;
mod facts;
mod generator;
mod player;
mod program;
mod rebinding;
mod stored;
mod traits;
mod views;
mod vocabulary;

use debugspec_handshakes::{Entry, Fixtures, Recording};
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::manifest::Kind;
use debugspec_harness::protocols::cdp::methods::{self, Scope};
use debugspec_harness::schema::Model;
use futures_util::future::LocalBoxFuture;

use super::shrink::edits::is_spare;
use super::{driver, events, measure};
use crate::explore::dialogue::{Answer, Dialogue, Turn};
use crate::explore::difference::Comparison;
use crate::explore::explorer::{Brief, Explorer, Pace, Survey};
use crate::shrink::outline::Outline;
use player::{Cue, Player};
use rebinding::Bindings;
use vocabulary::{VOCABULARY, is_for_the_browser};

pub struct Cdp;

impl Explorer for Cdp {
    fn compares(&self) -> bool {
        true
    }

    fn survey<'a>(&self, cx: &'a Cx) -> LocalBoxFuture<'a, Outcome<Survey>> {
        Box::pin(survey(cx))
    }

    fn generate<'a>(&self, cx: &'a Cx, brief: Brief<'a>, pace: Pace<'a>) -> LocalBoxFuture<'a, Outcome<Dialogue>> {
        Box::pin(async move {
            let (bounds, _scratch) = driver::bounds(cx)?;
            let mut player = Player::connect(cx, bounds, pace, brief.survey.has_pages).await?;
            generator::generate(&mut player, brief).await;
            Ok(finish(cx, player))
        })
    }

    fn follow<'a>(&self, cx: &'a Cx, script: &'a Dialogue, pace: Pace<'a>) -> LocalBoxFuture<'a, Outcome<Dialogue>> {
        Box::pin(follow(cx, script, pace))
    }

    fn compare(&self, cx: &Cx, norm: Option<&Dialogue>, live: &Dialogue) -> Comparison {
        match norm {
            Some(norm) => compare::compare(&cx.run().model(), norm, live),
            None => Comparison { differences: Vec::new(), turns: live.turns.len() },
        }
    }

    fn outline(&self, model: &Model, script: &Dialogue) -> Outline {
        rebinding::outline(model, script)
    }

    fn spare_parameters(&self, model: &Model, turn: &Turn) -> Vec<String> {
        // Without these a script gives something else, and an `Input` event of each type has fields that it needs.
        let is_meant = |key: &str| {
            matches!(key, "returnByValue" | "awaitPromise" | "arguments") || methods::is_input(&turn.method)
        };
        let fields = model.commands.get(&turn.method).map_or(&[][..], |command| &command.parameters);
        let given = fields.iter().filter(|field| turn.params.get(&field.name).is_some() && !is_meant(&field.name));
        given
            .filter(|field| is_spare(model, &turn.method, field, &turn.params))
            .map(|field| field.name.clone())
            .collect()
    }

    fn is_setting(&self, method: &str) -> bool {
        traits::is_setting(method)
    }

    fn circumstance<'a>(&self, turn: &'a Turn) -> &'a str {
        traits::circumstance(turn)
    }

    fn enabler(&self, event: &str) -> Option<String> {
        events::enablers(event).into_iter().next()
    }

    fn write(&self, dialogue: &Dialogue) -> (Fixtures, Vec<Entry>) {
        (views::fixtures(), stored::write(dialogue))
    }

    fn read(&self, recording: &Recording) -> Dialogue {
        stored::read(recording)
    }
}

async fn survey(cx: &Cx) -> Outcome<Survey> {
    let link = cx.link().await?;
    let is_owners = link.surface.direct.is_some() && !link.launched;
    let (has_pages, has_browser) = (link.surface.offers(Kind::Page) && !is_owners, link.surface.direct.is_none());
    let is_wanted = |kind: Kind, method: &str| {
        let is_in_a_theme = VOCABULARY.themes.iter().any(|theme| theme.suits(has_pages) && theme.has(method));
        let is_its_kind =
            (kind == Kind::Browser) == is_for_the_browser(method) && (has_browser || kind != Kind::Browser);
        let would_be_held_back = is_owners && methods::scope(method) == Scope::Target;
        is_its_kind && is_in_a_theme && !would_be_held_back && VOCABULARY.deals(method)
    };
    let all = || link.model.commands.keys();
    let methods = match measure::among(cx, &is_wanted, &mut |_, _| {}).await {
        // One that was not tried, or that went unanswered, is for the conversations to look into.
        Ok(measured) if !measured.manifest.sessions.is_empty() => {
            let claims = measured.manifest.sessions.into_values();
            claims.flat_map(|claims| claims.methods.into_iter().chain(claims.unmeasured)).collect()
        }
        Err(Stop::Error(cause)) => return Err(Stop::Error(cause)),
        _ => all().filter(|method| Kind::ALL.iter().any(|kind| is_wanted(*kind, method))).cloned().collect(),
    };
    Ok(Survey { methods, has_pages })
}

async fn follow(cx: &Cx, script: &Dialogue, pace: Pace<'_>) -> Outcome<Dialogue> {
    let (bounds, _scratch) = driver::bounds(cx)?;
    let opens_page = script.turns.first().is_some_and(|turn| is_for_the_browser(&turn.method));
    let (mut player, mut bindings) = (Player::connect(cx, bounds, pace, opens_page).await?, Bindings::default());
    let model = player.model();
    player.dialogue.opening = script.opening;
    for (index, turn) in script.turns.iter().enumerate() {
        if let Some(url) = player.foreign_url(turn) {
            return Err(Stop::Error(format!(
                "the recording loads {url}, which is not a fixture; --allow-navigation lets it"
            )));
        }
        let has_no_place = turn.answer == Answer::Unsent || (player.is_direct() && is_for_the_browser(&turn.method));
        let Some(command) = bindings.apply(&model, turn, player.is_direct()).filter(|_| !has_no_place) else {
            player.skip(Turn::new(turn.session.clone(), &turn.method, turn.params.clone()));
            continue;
        };
        let cue = Cue { turn, earlier: script.turns[..index].last(), is_last: index + 1 == script.turns.len() };
        let Some(live) = player.take(command, Some(cue)).await else { break };
        bindings.learn(&model, turn, live);
        // The rest of the script is for a target that stands still, or for one that does not.
        if traits::halt_in(live).is_some() != traits::halt_in(turn).is_some() {
            break;
        }
    }
    Ok(finish(cx, player))
}

/// Cookies and storage outlive a page that has no browser context of its own.
fn finish(cx: &Cx, player: Player) -> Dialogue {
    let first = player.dialogue.turns.first();
    if first.is_some_and(|turn| turn.method == "Target.createBrowserContext" && turn.result().is_none()) {
        cx.spend_server();
    }
    player.dialogue
}
