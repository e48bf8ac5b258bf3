//! Dealing the server's methods out to the conversations, so that a default run holds each of them.

use debugspec_harness::schema::{Model, Operation};
use fastrand::Rng;

use super::vocabulary::{Theme, VOCABULARY};
use crate::explore::explorer::{Brief, ROUND};

/// A conversation with fewer methods is not worth its opening.
const SMALLEST_HAND: usize = 6;

/// The theme of one conversation, and the methods that it has to use.
pub fn hand<'a>(model: &Model, brief: &Brief<'a>) -> Option<(&'static Theme, Vec<&'a str>)> {
    let pile = |theme: &'static Theme| {
        let methods = brief.survey.methods.iter().filter(|method| theme.has(method));
        let copied = |method: &'a String| vec![method.as_str(); model.commands.get(method).map_or(0, copies)];
        (theme, methods.flat_map(copied).collect::<Vec<_>>())
    };
    let mut piles: Vec<_> = VOCABULARY.themes.iter().filter(|it| it.suits(brief.survey.has_pages)).map(pile).collect();
    let hands = |size| piles.iter().map(|(_, pile)| pile.len().div_ceil(size)).sum::<usize>();
    let size = (SMALLEST_HAND..).find(|size| hands(*size) <= ROUND)?;
    let (round, place) = (brief.number.checked_div(hands(size))?, brief.number % hands(size));
    let (mut dice, mut dealt) = (Brief { number: usize::MAX - round, ..*brief }.dice(), Vec::new());
    for (theme, pile) in &mut piles {
        Rng::shuffle(&mut dice, pile);
        dealt.extend(pile.chunks(size).enumerate().map(|(nth, hand)| (nth, (*theme, hand.to_vec()))));
    }
    // Each theme has a conversation before any has two, so that a short run sees them all.
    dice.shuffle(&mut dealt);
    dealt.sort_by_key(|(nth, _)| *nth);
    Some(dealt.swap_remove(place).1)
}

/// Clients use the stable methods most, and a method with many parameters has many ways to go wrong.
fn copies(method: &Operation) -> usize {
    let optional = method.parameters.iter().filter(|field| field.optional && !field.experimental).count();
    if method.experimental || method.deprecated { 1 } else { 2 + optional.min(9) / 3 }
}
