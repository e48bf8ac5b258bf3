//! Finds the storage of a variable that is in scope in a frame.
//!
//! A closure holds only the outer variables that it uses, and an *anchor* for each scope around it: a hidden variable
//! that tells one run of that scope from another. Any other variable is in the frame that the anchor still points into,
//! or in a closure with the same anchor. If it is in neither, the engine has let go of it.

use std::collections::{BTreeSet, HashMap};

use super::marked::is_anchor;
use super::raw::{Js, Origin, Variable};
use super::script::Unit;
use super::stack::Frame;

/// A variable, by where it is declared.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Binding {
    /// How many functions out.
    pub depth: usize,
    pub slot: Slot,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Slot {
    Local(usize),
    /// A capture of the top level: a variable of the module, or of the function that called `eval`.
    Inherited(usize),
}

impl Frame<'_> {
    pub(super) fn name_of(&self, Binding { depth, slot }: Binding) -> &str {
        let (locals, captures) = self.unit.ancestor(depth).variables();
        match slot {
            Slot::Local(index) => &locals[index].name,
            Slot::Inherited(index) => &captures[index].name,
        }
    }

    /// The variables that the frame's function has captured, with the index of each capture.
    pub(super) fn captured(&self) -> HashMap<Binding, usize> {
        (0..self.unit.variables().1.len()).map(|index| (declaration(&self.unit, index), index)).collect()
    }

    /// Lends out the storage of each, or `None` for one that is gone.
    pub(super) fn with_variables<R>(&self, bindings: &[Binding], using: impl FnOnce(&[Option<Variable>]) -> R) -> R {
        let (raw, captured) = (self.engine.raw(), self.captured());
        let anchors: Vec<_> = captured.iter().filter(|(binding, _)| is_anchor(self.name_of(**binding))).collect();
        // The outermost anchor that is not outside the variable's own scope.
        let anchor_of = |binding| {
            let inside = anchors.iter().filter(|(anchor, _)| self.distance(**anchor) <= self.distance(binding));
            inside.max_by_key(|(anchor, _)| self.distance(**anchor)).map(|&(anchor, &index)| (anchor.depth, index))
        };
        // The function of the top level, which the anchor of evaluated code holds.
        let depth = self.unit.lineage().count() - 1;
        let top_level = self
            .unit
            .ancestor(depth)
            .module_function
            .get()
            .cloned()
            .or_else(|| Some(self.raw.capture(anchor_of(Binding { depth, slot: Slot::Inherited(0) })?.1)?.read()));
        let at_hand = |binding @ Binding { depth, slot }| {
            let beside = || self.raw.capture(anchor_of(binding).filter(|anchor| anchor.0 == depth)?.1);
            match (captured.get(&binding), slot) {
                (Some(&index), _) => self.raw.capture(index),
                (None, Slot::Local(index)) if depth == 0 => self.raw.local(index),
                (None, Slot::Local(index)) => beside()?.local_beside(index),
                (None, Slot::Inherited(index)) => raw.capture_of(top_level.as_ref()?, index),
            }
        };
        let elsewhere = bindings.iter().filter(|&&binding| at_hand(binding).is_none() && self.is_shared(binding));
        let mut holders = HashMap::new();
        for anchor in elsewhere.filter_map(|&binding| anchor_of(binding)).collect::<BTreeSet<_>>() {
            holders.extend(self.held_with(anchor.1).filter(|(binding, _)| anchor_of(*binding) == Some(anchor)));
        }
        let storage = |&binding: &Binding| {
            let held = || holders.get(&binding).and_then(|(function, index)| raw.capture_of(function, *index));
            let variable = at_hand(binding).or_else(held)?;
            Some(match binding.slot {
                Slot::Local(index) => variable.declared_as(&self.unit.ancestor(binding.depth).variables().0[index]),
                Slot::Inherited(_) => variable,
            })
        };
        using(&bindings.iter().map(storage).collect::<Vec<_>>())
    }

    /// Whether any closure can have it.
    pub(super) fn is_shared(&self, Binding { depth, slot }: Binding) -> bool {
        let Slot::Local(index) = slot else { return true };
        self.unit.ancestor(depth).variables().0[index].is_captured
    }

    /// The variables of the functions around this frame's that are held by closures with one of its captures.
    fn held_with(&self, capture: usize) -> impl Iterator<Item = (Binding, (Js, usize))> {
        let raw = self.engine.raw();
        let held = self.raw.capture(capture).map(|anchor| raw.captured_with(anchor)).unwrap_or_default();
        held.into_iter().filter_map(move |(function, index)| {
            let holder = self.engine.unit(raw.code_of(&function)?)?;
            let Binding { depth, slot } = declaration(&holder, index);
            let depth = self.unit.lineage().position(|unit| std::ptr::eq(unit, holder.ancestor(depth)))?;
            Some((Binding { depth, slot }, (function, index)))
        })
    }

    /// Orders the scopes around the frame, the innermost first.
    fn distance(&self, Binding { depth, slot }: Binding) -> (usize, i32) {
        let Slot::Local(index) = slot else { return (depth, 1) };
        (depth, -self.unit.ancestor(depth).variables().0[index].level)
    }
}

fn declaration(mut unit: &Unit, mut capture: usize) -> Binding {
    let mut depth = 0;
    while let Some(parent) = &unit.parent {
        depth += 1;
        match unit.variables().1[capture].origin {
            Origin::Argument(index) => return Binding { depth, slot: Slot::Local(index) },
            Origin::Variable(index) => {
                return Binding { depth, slot: Slot::Local(parent.code.argument_count() + index) };
            }
            Origin::Capture(index) => (unit, capture) = (parent, index),
        }
    }
    Binding { depth, slot: Slot::Inherited(capture) }
}
