//! The variables that a frame can see, grouped into scopes as V8 groups them.

use std::rc::Rc;

use rquickjs::Type;

use super::inspect::Stored;
use super::outline::{BlockKind, Span};
use super::raw::{Js, Origin, Variable};
use super::script::{Location, Unit};
use super::stack::Frame;
use super::value::{Completion, Value};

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
    bindings: Vec<(String, Storage)>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum AssignError {
    #[error("There is no variable '{0}' in that scope")]
    NotFound(String),
    #[error("'{0}' is a constant")]
    Constant(String),
    #[error("'{0}' is not initialized yet")]
    Uninitialized(String),
}

#[derive(Clone, Copy, PartialEq)]
enum Storage {
    Local(usize),
    Capture(usize),
    Module(usize),
}

impl Frame<'_> {
    /// Innermost first. Scopes that have nothing to show are left out, except the function's own.
    pub fn scopes(&self) -> Vec<Scope> {
        let mut scopes = self.all_scopes();
        scopes.retain(|scope| match scope.kind {
            ScopeKind::Local => self.unit.parent.is_some(),
            ScopeKind::With | ScopeKind::Global => true,
            ScopeKind::Script => self.engine.lexicals().own_properties().next().is_some(),
            _ => scope.bindings.iter().any(|(name, _)| is_visible(name)),
        });
        scopes
    }

    /// The object whose properties are the variables of a `with` or global scope.
    pub fn scope_object(&self, scope: &Scope) -> Option<Value> {
        match scope.kind {
            ScopeKind::Global => Some(self.engine.global()),
            ScopeKind::With => self.read(scope.bindings.first()?.1),
            _ => None,
        }
    }

    /// Each variable of a scope, without a value if it is not initialized or has a getter.
    pub fn variables(&self, scope: &Scope) -> Vec<(String, Option<Value>)> {
        if let Some(object) = self.backing_object(scope) {
            let named = object.own_properties().filter(|property| property.symbol.is_none());
            return named.map(|property| (property.name.clone(), property.value().cloned())).collect();
        }
        let visible = scope.bindings.iter().filter(|(name, _)| is_visible(name));
        visible.map(|(name, storage)| (name.clone(), self.read(*storage))).collect()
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
        let (_, storage) =
            scope.bindings.iter().find(|(bound, _)| bound == name && is_visible(name)).ok_or_else(not_found)?;
        self.with_variables(&[*storage], |variables| match variables.first().ok_or_else(not_found)? {
            variable if variable.is_constant() => Err(AssignError::Constant(name.into())),
            variable if is_uninitialized(&variable.read()) => Err(AssignError::Uninitialized(name.into())),
            variable => {
                variable.write(value.js.clone());
                Ok(())
            }
        })
    }

    pub fn this(&self) -> Value {
        let own = self.unit.variables().0.iter().position(|local| local.name == "this").map(Storage::Local);
        let outer = || self.unit.variables().1.iter().position(|capture| capture.name == "this").map(Storage::Capture);
        match own.or_else(outer) {
            Some(storage) => self.read(storage).unwrap_or_else(|| self.engine.undefined()),
            None if self.unit.script.is_module || self.unit.code.is_strict() && self.unit.parent.is_some() => {
                self.engine.undefined()
            }
            None => self.engine.global(),
        }
    }

    /// Evaluates as if the source stood where the frame does, less the `skip` innermost of its [`Self::scopes`].
    pub fn evaluate(&self, source: &str, skip: usize) -> Completion {
        let hidden: Vec<_> = self.scopes().into_iter().take(skip).flat_map(|scope| scope.bindings).collect();
        let is_skipped =
            |name: &str, storage: Storage| is_visible(name) && hidden.iter().any(|(_, other)| *other == storage);
        // A bundle can have more variables than a closure may capture.
        let is_needed = |name: &str| {
            !is_visible(name) || source.contains(name) || source.contains("eval") || source.contains("\\u")
        };
        let bindings = self.all_scopes().into_iter().flat_map(|scope| scope.bindings);
        let storages: Vec<_> = bindings
            .filter(|(name, storage)| {
                !matches!(name.as_str(), "" | "<ret>") && is_needed(name) && !is_skipped(name, *storage)
            })
            .map(|(_, storage)| storage)
            .collect();
        let (realm, source) = (&self.engine.realm, self.engine.string(source)?);
        let (this, eval) = (self.this().js, realm.intrinsic("eval").clone().into_value());
        realm.complete(self.with_variables(&storages, |variables| {
            realm.raw.evaluate_among(self.raw, variables, this, eval, source.js)
        }))
    }

    fn all_scopes(&self) -> Vec<Scope> {
        let (locals, captures) = self.unit.variables();
        let mut chain = Chain::default();
        let marked = self.unit.landmark(self.place.pc).and_then(|landmark| landmark.mark.variable);
        let level =
            marked.map(|variable| locals[self.unit.code.argument_count() + variable].level).filter(|&level| level > 0);
        let innermost = locals.iter().rposition(|local| Some(local.level) == level);
        let blocks =
            std::iter::successors(innermost, |&index| locals[index].next).filter(|&index| locals[index].level > 0);
        // The engine's list runs backwards through each block.
        let mut visible: Vec<usize> =
            blocks.chain((0..locals.len()).filter(|&index| locals[index].level == 0)).collect();
        visible.sort_by_key(|&index| (-scope_level(&self.unit, index), index));
        visible.into_iter().for_each(|index| chain.add(&self.unit, 0, index, Storage::Local(index)));
        chain.scope(&self.unit, 0, None);

        let mut outer: Vec<_> =
            (0..captures.len()).filter_map(|index| Some((declaration(&self.unit, index)?, index))).collect();
        outer.sort_by_key(|((unit, depth, local), _)| (*depth, -scope_level(unit, *local), *local));
        outer
            .iter()
            .for_each(|((unit, depth, local), index)| chain.add(unit, *depth, *local, Storage::Capture(*index)));

        let mut scopes = chain.scopes;
        let plain = |kind, bindings| Scope { kind, name: String::new(), extent: None, bindings };
        if self.unit.script.is_module {
            let names = self.root().variables().1.iter().map(|capture| capture.name.clone());
            let extent = Some((self.unit.script.location(0), self.unit.script.location(self.unit.script.source.end())));
            scopes.push(Scope { extent, ..plain(ScopeKind::Module, names.zip((0..).map(Storage::Module)).collect()) });
        }
        scopes.extend([ScopeKind::Script, ScopeKind::Global].map(|kind| plain(kind, Vec::new())));
        scopes
    }

    fn backing_object(&self, scope: &Scope) -> Option<Value> {
        if scope.kind == ScopeKind::Script { Some(self.engine.lexicals()) } else { self.scope_object(scope) }
    }

    fn root(&self) -> &Unit {
        std::iter::successors(Some(&*self.unit), |unit| unit.parent.as_deref()).last().unwrap_or(&self.unit)
    }

    fn read(&self, storage: Storage) -> Option<Value> {
        let value = self.with_variables(&[storage], |variables| variables.first().map(Variable::read))?;
        (!is_uninitialized(&value)).then(|| self.engine.realm.wrap(value))
    }

    fn with_variables<R>(&self, storages: &[Storage], using: impl FnOnce(&[Variable]) -> R) -> R {
        let module = self.root().module_function.get().map(|function| self.engine.raw().captures_of(function));
        let variables = storages.iter().filter_map(|storage| match *storage {
            Storage::Local(index) => self.raw.local(index),
            Storage::Capture(index) => {
                let (unit, _, local) = declaration(&self.unit, index)?;
                Some(self.raw.capture(index)?.declared_as(&unit.variables().0[local]))
            }
            Storage::Module(index) => module.as_ref()?(index),
        });
        using(&variables.collect::<Vec<_>>())
    }
}

/// Groups variables that arrive innermost first.
#[derive(Default)]
struct Chain {
    scopes: Vec<Scope>,
    /// How many functions out the last scope is, and its level there.
    last: Option<(usize, i32)>,
}

impl Chain {
    fn add(&mut self, unit: &Rc<Unit>, depth: usize, local: usize, storage: Storage) {
        let name = &unit.variables().0[local].name;
        let bindings = &mut self.scope(unit, depth, Some(local)).bindings;
        // A `var` that repeats the name of a parameter with a default comes later, and hides it.
        bindings.retain(|(bound, _)| bound != name);
        bindings.push((name.clone(), storage));
    }

    /// The scope of a local, or that of the function itself.
    fn scope(&mut self, unit: &Rc<Unit>, depth: usize, local: Option<usize>) -> &mut Scope {
        let level = local.map_or(0, |local| scope_level(unit, local));
        if self.last.replace((depth, level)) != Some((depth, level)) {
            let outline = &unit.script.outline;
            let declared = local.map(|local| &unit.variables().0[local]);
            let block = block_of(unit, level).map(|block| &outline.scopes[block]);
            let kind = match (level, declared) {
                (0, _) if depth == 0 => ScopeKind::Local,
                (0, _) => ScopeKind::Closure,
                (_, Some(local)) if local.name == WITH_OBJECT => ScopeKind::With,
                (_, Some(local)) if local.is_catch_parameter() => ScopeKind::Catch,
                _ if block.is_some_and(|block| block.kind == BlockKind::Catch) => ScopeKind::Catch,
                _ => ScopeKind::Block,
            };
            let function = unit.function.map(|function| &outline.functions[function]);
            let span = block
                .map(|block| block.span)
                .or(function.map(|function| Span { start: function.head, ..function.span }));
            let extent = span.map(|span| (unit.script.location(span.start), unit.script.location(span.end)));
            self.scopes.push(Scope { kind, name: unit.name(), extent, bindings: Vec::new() });
        }
        self.scopes.last_mut().expect("a scope was just made or found")
    }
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
        let marks = unit.landmarks.iter().map(|landmark| landmark.mark);
        marks
            .filter_map(|mark| Some((locals[mark.variable?].level, unit.script.outline.site(mark.site).scope?)))
            .collect()
    });
    blocks.get(&level).copied().filter(|_| level > 0)
}

/// The function that declares a captured variable, how many functions out that is, and the variable's index there.
fn declaration(mut unit: &Rc<Unit>, mut capture: usize) -> Option<(Rc<Unit>, usize, usize)> {
    for depth in 1.. {
        let origin = unit.variables().1[capture].origin;
        unit = unit.parent.as_ref()?;
        match origin {
            Origin::Argument(index) => return Some((unit.clone(), depth, index)),
            Origin::Variable(index) => return Some((unit.clone(), depth, unit.code.argument_count() + index)),
            Origin::Capture(index) => capture = index,
            Origin::Module => break,
        }
    }
    None
}

/// Whether a script could have written this name.
fn is_visible(name: &str) -> bool {
    !(name.is_empty() || name == "this" || name.contains(['<', '#', '*', '.']))
}

fn is_uninitialized(value: &Js) -> bool {
    value.type_of() == Type::Uninitialized
}
