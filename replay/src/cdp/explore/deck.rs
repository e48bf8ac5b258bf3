//! Dealing the server's methods out to the conversations, so that a default run holds each of them.

use debugspec_harness::schema::{Model, Operation};
use fastrand::Rng;

use super::vocabulary::{Theme, VOCABULARY};
use crate::explore::explorer::{Brief, ROUND};

/// A conversation with fewer methods is not worth its opening.
const SMALLEST_HAND: usize = 6;

/// One use of a method. Left to chance alone, a default run would miss a fifth of the parameters and moves.
#[derive(Clone, Copy)]
pub struct Card<'a> {
    pub method: &'a str,
    pub copy: usize,
    copies: usize,
    /// Among the cards of its theme, counted on from a start that the seed gives.
    place: usize,
}

impl Card<'_> {
    /// Each optional parameter is owed by one of a method's cards.
    pub fn owes_parameter(&self, nth: usize) -> bool {
        nth % self.copies == self.copy
    }

    /// Every other card is followed by one of `count` moves, and by which of its alternatives. They all take turns.
    pub fn next_move(&self, count: usize) -> Option<(usize, usize)> {
        let (round, nth) = (self.place / 2 / count, self.place / 2 % count);
        self.place.is_multiple_of(2).then_some((nth, round + 2 * nth))
    }
}

/// The theme of one conversation, and the methods that it has to use.
pub fn hand<'a>(model: &Model, brief: &Brief<'a>) -> Option<(&'static Theme, Vec<Card<'a>>)> {
    let pile = |theme: &'static Theme| {
        let methods = brief.survey.methods.iter().filter(|method| theme.has(method));
        let copied = |method: &'a String| {
            let copies = model.commands.get(method).map_or(0, copies);
            (0..copies).map(move |copy| Card { method, copy, copies, place: 0 })
        };
        (theme, methods.flat_map(copied).collect::<Vec<_>>())
    };
    let mut piles: Vec<_> = VOCABULARY.themes.iter().filter(|it| it.suits(brief.survey.has_pages)).map(pile).collect();
    let hands = |size| piles.iter().map(|(_, pile)| pile.len().div_ceil(size)).sum::<usize>();
    let size = (SMALLEST_HAND..).find(|size| hands(*size) <= ROUND)?;
    let (round, place) = (brief.number.checked_div(hands(size))?, brief.number % hands(size));
    let (mut dice, mut dealt) = (Brief { number: usize::MAX - round, ..*brief }.dice(), Vec::new());
    for (theme, pile) in &mut piles {
        Rng::shuffle(&mut dice, pile);
        (dice.usize(..1000)..).zip(&mut *pile).for_each(|(place, card)| card.place = place);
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
