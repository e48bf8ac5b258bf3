//! The variables that a frame can see, grouped into scopes as V8 groups them.

use std::collections::HashSet;

use oxc_syntax::identifier::is_identifier_part;
use rquickjs::Type;

use super::bindings::{Binding, Slot};
use super::inspect::Stored;
use super::marked::is_anchor;
use super::outline::{BlockKind, Span};
use super::raw::{Js, Variable};
use super::script::{Location, Unit};
use super::stack::Frame;
use super::value::Value;

/// The engine's hidden variable for the object of a `with` statement.
const WITH_OBJECT: &str = "<with>";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    Block,
    Catch,
    With,
    Local,
    Closure,
    Module,
    /// The top-level `let`, `const` and `class` bindings of all scripts.
    Script,
    Global,
}

pub struct Scope {
    pub kind: ScopeKind,
    /// The function that it belongs to.
    pub name: String,
    pub extent: Option<(Location, Location)>,
    /// With the engine's hidden variables, such as `this` and private names.
    pub(super) bindings: Vec<Binding>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum AssignError {
    #[error("There is no variable '{0}' in that scope")]
    NotFound(String),
    #[error("'{0}' is a constant")]
    Constant(String),
    #[error("'{0}' is not initialized yet")]
    Uninitialized(String),
    #[error("'{0}' is unavailable: the engine has not kept it")]
    Unavailable(String),
}

impl Frame<'_> {
    /// Innermost first. Scopes that have nothing to show are left out, except the function's own.
    pub fn scopes(&self) -> Vec<Scope> {
        let mut scopes = self.all_scopes();
        scopes.retain(|scope| self.is_worth_showing(scope));
        scopes
    }

    /// The object whose properties are the variables of a `with` or global scope.
    pub fn scope_object(&self, scope: &Scope) -> Option<Value> {
        match scope.kind {
            ScopeKind::Global => Some(self.engine.global()),
            ScopeKind::With => self.read(scope.bindings.get(..1)?).pop()?,
            _ => None,
        }
    }

    /// Each variable of a scope, without a value if it is not initialized, is unavailable or has a getter.
    pub fn variables(&self, scope: &Scope) -> Vec<(String, Option<Value>)> {
        if let Some(object) = self.backing_object(scope) {
            let named = object.own_properties().filter(|property| property.symbol.is_none());
            return named.map(|property| (property.name.clone(), property.value().cloned())).collect();
        }
        let shown: Vec<_> = scope.bindings.iter().copied().filter(|&binding| self.is_shown(binding)).collect();
        shown.iter().map(|&binding| self.name_of(binding).into()).zip(self.read(&shown)).collect()
    }

    /// Every name that a scope has, whether it is shown or not.
    pub fn names(&self, scope: &Scope) -> Vec<String> {
        if self.backing_object(scope).is_some() {
            return self.variables(scope).into_iter().map(|(name, _)| name).collect();
        }
        let names = scope.bindings.iter().map(|&binding| self.name_of(binding));
        names.filter(|name| is_visible(name)).map(Into::into).collect()
    }

    /// `None` if the scope has no such name. Within that, as in [`Self::variables`].
    pub fn variable(&self, scope: &Scope, name: &str) -> Option<Option<Value>> {
        match self.backing_object(scope) {
            Some(object) => Some(object.own_property(name)?.value().cloned()),
            None => self.read(&[self.binding(scope, name)?]).pop(),
        }
    }

    /// Changes a variable that exists. It never makes one.
    pub fn assign(&self, scope: &Scope, name: &str, value: &Value) -> Result<(), AssignError> {
        let not_found = || AssignError::NotFound(name.into());
        if let Some(object) = self.backing_object(scope) {
            return match object.own_property(name).ok_or_else(not_found)?.stored {
                Stored::Data { writable: true, .. } => object.set(name, value).map_err(|_| not_found()),
                Stored::Uninitialized => Err(AssignError::Uninitialized(name.into())),
                _ => Err(AssignError::Constant(name.into())),
            };
        }
        self.with_variables(&[self.binding(scope, name).ok_or_else(not_found)?], |variables| match variables[0] {
            None => Err(AssignError::Unavailable(name.into())),
            Some(variable) if variable.is_constant() => Err(AssignError::Constant(name.into())),
            Some(variable) if is_uninitialized(&variable.read()) => Err(AssignError::Uninitialized(name.into())),
            Some(variable) => {
                variable.write(value.js.clone());
                Ok(())
            }
        })
    }

    /// `undefined` if it is unavailable.
    pub fn this(&self) -> Value {
        let (locals, captures) = self.unit.variables();
        let own = locals.iter().position(|local| local.name == "this").and_then(|index| self.raw.local(index));
        let outer = || self.raw.capture(captures.iter().position(|capture| capture.name == "this")?);
        match own.or_else(outer) {
            Some(variable) => self.value_of(variable).unwrap_or_else(|| self.engine.undefined()),
            None if self.has_lost_this()
                || self.unit.script.is_module
                || self.unit.code.is_strict() && self.unit.parent.is_some() =>
            {
                self.engine.undefined()
            }
            None => self.engine.global(),
        }
    }

    /// A function that keeps no `this` may still be given one from outside its script.
    pub(super) fn has_lost_this(&self) -> bool {
        let function = self.unit.function.map(|function| &self.unit.script.outline.functions[function]);
        let Some(function) = function.filter(|function| function.is_called_bare) else { return false };
        let is_bare_call = || {
            let place = self.raw.caller()?.place()?;
            let Location { script, offset } = self.engine.unit(place.code)?.location(place.pc);
            let (before, call) = script.source.text().split_at_checked(offset as usize)?;
            let rest = call.strip_prefix(&function.name)?;
            let is_member = before.ends_with('.') && !before.ends_with("...");
            Some(!is_member && !rest.starts_with(is_identifier_part))
        };
        !self.unit.variables().0.iter().any(|local| local.name == "this") && is_bare_call() != Some(true)
    }

    pub(super) fn all_scopes(&self) -> Vec<Scope> {
        let (mut scopes, captured) = (Vec::new(), self.captured());
        let plain = |kind, bindings| Scope { kind, name: String::new(), extent: None, bindings };
        for (depth, unit) in self.unit.lineage().enumerate() {
            let (locals, captures) = unit.variables();
            // The frame's own block is that of its last site. A closure has an anchor in each block around it.
            let marked =
                unit.landmark(self.place.pc).and_then(|landmark| landmark.mark.variable).filter(|_| depth == 0);
            let inside = captured.keys().filter_map(|binding| match binding.slot {
                Slot::Local(index) if binding.depth == depth => Some(index),
                _ => None,
            });
            let inside = inside.chain(marked.map(|variable| unit.code.argument_count() + variable));
            scopes.extend(scopes_of(unit, depth, inside.map(|index| locals[index].level).max().unwrap_or(0)));
            if unit.parent.is_none() {
                let inherited =
                    (0..captures.len()).map(|index| Binding { depth, slot: Slot::Inherited(index) }).collect();
                let extent = Some((unit.script.location(0), unit.script.location(unit.script.source.end())));
                scopes.push(if unit.script.is_module {
                    Scope { extent, ..plain(ScopeKind::Module, inherited) }
                } else {
                    plain(ScopeKind::Closure, inherited)
                });
            }
        }
        scopes.extend([ScopeKind::Script, ScopeKind::Global].map(|kind| plain(kind, Vec::new())));
        scopes
    }

    pub(super) fn is_worth_showing(&self, scope: &Scope) -> bool {
        match scope.kind {
            ScopeKind::Local if self.unit.parent.is_some() => true,
            ScopeKind::With | ScopeKind::Global => true,
            ScopeKind::Script => self.engine.lexicals().own_properties().next().is_some(),
            _ => scope.bindings.iter().any(|&binding| self.is_shown(binding)),
        }
    }

    /// As in V8, an outer variable is shown if any closure uses it.
    fn is_shown(&self, binding: Binding) -> bool {
        (binding.depth == 0 || self.is_shared(binding)) && is_visible(self.name_of(binding))
    }

    fn binding(&self, scope: &Scope, name: &str) -> Option<Binding> {
        scope.bindings.iter().copied().find(|&binding| self.name_of(binding) == name && is_visible(name))
    }

    fn backing_object(&self, scope: &Scope) -> Option<Value> {
        if scope.kind == ScopeKind::Script { Some(self.engine.lexicals()) } else { self.scope_object(scope) }
    }

    fn read(&self, bindings: &[Binding]) -> Vec<Option<Value>> {
        self.with_variables(bindings, |variables| variables.iter().map(|&variable| self.value_of(variable?)).collect())
    }

    fn value_of(&self, variable: Variable) -> Option<Value> {
        Some(variable.read()).filter(|value| !is_uninitialized(value)).map(|value| self.engine.realm.wrap(value))
    }
}

/// The scopes of one function that are around its block of this level, innermost first. The last is its own.
fn scopes_of(unit: &Unit, depth: usize, level: i32) -> Vec<Scope> {
    let locals = &unit.variables().0;
    let innermost = locals.iter().rposition(|local| local.level == level);
    // The engine's list runs backwards through each block.
    let blocks = std::iter::successors(innermost.filter(|_| level > 0), |&index| locals[index].next);
    let own = (0..locals.len()).filter(|&index| locals[index].level == 0);
    let visible = blocks.filter(|&index| locals[index].level > 0).chain(own);
    let mut visible: Vec<_> = visible.map(|index| (scope_level(unit, index), index)).collect();
    visible.sort_by_key(|&(level, index)| (-level, index));
    let mut groups: Vec<_> = visible.chunk_by(|a, b| a.0 == b.0).collect();
    groups.extend(visible.last().is_none_or(|&(level, _)| level > 0).then_some(&[][..]));
    groups.into_iter().map(|group| scope(unit, depth, group)).collect()
}

/// `group` is the level and the index of each of its locals.
fn scope(unit: &Unit, depth: usize, group: &[(i32, usize)]) -> Scope {
    let (outline, locals) = (&unit.script.outline, &unit.variables().0);
    let (level, first) = group.first().map_or((0, None), |&(level, index)| (level, Some(&locals[index])));
    let block = block_of(unit, level).map(|block| &outline.scopes[block]);
    let kind = match (level, first) {
        (0, _) if depth == 0 => ScopeKind::Local,
        (0, _) => ScopeKind::Closure,
        (_, Some(local)) if local.name == WITH_OBJECT => ScopeKind::With,
        (_, Some(local)) if local.is_catch_parameter() => ScopeKind::Catch,
        _ if block.is_some_and(|block| block.kind == BlockKind::Catch) => ScopeKind::Catch,
        _ => ScopeKind::Block,
    };
    let function = unit.function.map(|function| &outline.functions[function]);
    let span =
        block.map(|block| block.span).or(function.map(|function| Span { start: function.head, ..function.span }));
    let extent = span.map(|span| (unit.script.location(span.start), unit.script.location(span.end)));
    // A `var` that repeats the name of a parameter with a default comes later, and hides it.
    let mut seen = HashSet::new();
    let unhidden = group.iter().rev().filter(|&&(_, index)| seen.insert(&locals[index].name));
    let mut bindings: Vec<_> = unhidden.map(|&(_, index)| Binding { depth, slot: Slot::Local(index) }).collect();
    bindings.reverse();
    Scope { kind, name: unit.name(), extent, bindings }
}

/// The level of a local's block, where a function's body counts as the function itself.
fn scope_level(unit: &Unit, local: usize) -> i32 {
    let level = unit.variables().0[local].level;
    let is_body =
        block_of(unit, level).is_some_and(|block| unit.script.outline.scopes[block].kind == BlockKind::FunctionBody);
    if is_body { 0 } else { level }
}

/// The block of the outline that the engine's level stands for.
fn block_of(unit: &Unit, level: i32) -> Option<usize> {
    let blocks = unit.blocks.get_or_init(|| {
        let locals = &unit.variables().0[unit.code.argument_count()..];
        let marks = unit.links().into_iter().flat_map(|links| &links.landmarks).map(|landmark| landmark.mark);
        marks
            .filter_map(|mark| Some((locals[mark.variable?].level, unit.script.outline.site(mark.site).scope?)))
            .collect()
    });
    blocks.get(&level).copied().filter(|_| level > 0)
}

/// Whether a script could have written this name.
pub(super) fn is_visible(name: &str) -> bool {
    !(name.is_empty() || name == "this" || name.contains(['<', '#', '*', '.']) || is_anchor(name))
}

fn is_uninitialized(value: &Js) -> bool {
    value.type_of() == Type::Uninitialized
}
