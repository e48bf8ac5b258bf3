//! Evaluation in a frame. A name means the variable that it would mean there, or is unavailable; never another.

use std::collections::HashSet;

use oxc_syntax::identifier::is_identifier_part;

use super::bindings::{Binding, Slot};
use super::raw::Meaning;
use super::scopes::is_visible;
use super::stack::Frame;
use super::value::{Completion, Subtype, Thrown};

/// What every function but an arrow has for itself, under the engine's names. It keeps those that the function uses.
const IMPLICIT: [(&str, &str); 3] = [("arguments", "arguments"), ("new.target", "target"), ("<home_object>", "super")];

impl Frame<'_> {
    /// Evaluates as if the source stood where the frame does, less the `skip` innermost of its [`Self::scopes`].
    pub fn evaluate(&self, source: &str, skip: usize) -> Completion {
        let is_needed = needs_of(source);
        let skipped: HashSet<_> = self.scopes().into_iter().take(skip).flat_map(|scope| scope.bindings).collect();
        let home = self.unit.lineage().position(|unit| !unit.is_arrow()).unwrap_or(0);
        let captured = self.captured();
        let is_in_scope = |binding: &Binding| {
            let name = self.name_of(*binding);
            let is_implicit = name == "this" || IMPLICIT.iter().any(|(implicit, _)| name == *implicit);
            let is_foreign_private = name.starts_with('#') && matches!(binding.slot, Slot::Inherited(_));
            is_needed(name)
                && !(is_visible(name) && skipped.contains(binding))
                && !(is_foreign_private && binding.depth > 0)
                && (!is_implicit || binding.depth <= home || captured.contains_key(binding))
        };
        let bindings: Vec<_> = self.all_scopes().into_iter().flat_map(|it| it.bindings).filter(is_in_scope).collect();

        let (realm, source) = (&self.engine.realm, self.engine.string(source)?);
        let (this, eval) = (self.this().js, realm.intrinsic("eval").clone().into_value());
        self.with_variables(&bindings, |variables| {
            let declared = bindings.iter().zip(variables).filter_map(|(&binding, variable)| {
                let missing = Some(self.name_of(binding)).filter(|name| is_visible(name)).map(Meaning::Missing);
                Some((binding.depth, variable.map(Meaning::Variable).or(missing)?))
            });
            let mut names: Vec<_> = declared.chain(self.undeclared(home, &is_needed)).collect();
            names.sort_by_key(|(depth, _)| *depth);
            let names: Vec<_> = names.into_iter().map(|(_, meaning)| meaning).collect();
            let completion = realm.complete(realm.raw.evaluate_among(self.raw, &names, this, eval, source.js));
            completion.map_err(|thrown| self.explain(thrown, &names, &bindings, variables))
        })
    }

    /// The names that are in scope although the engine has made no variable for them, each with its depth. Where it
    /// has made one after all, that comes first and hides these.
    fn undeclared(&self, home: usize, is_needed: impl Fn(&str) -> bool) -> Vec<(usize, Meaning<'_>)> {
        let is_function = self.unit.ancestor(home).function.is_some_and(|function| function > 0);
        let implicit = IMPLICIT.iter().filter(|(name, _)| is_function && is_needed(name));
        let own_names = self.unit.lineage().enumerate().filter_map(|(depth, unit)| {
            let function = &unit.script.outline.functions[unit.function?];
            let name = Some(function.name.as_str()).filter(|name| function.binds_name && is_needed(name))?;
            Some((
                depth,
                if depth == 0 { Meaning::Constant(name, self.raw.function()) } else { Meaning::Missing(name) },
            ))
        });
        let missing = implicit.map(|(name, _)| *name).chain(self.has_lost_this().then_some("this"));
        missing.map(|name| (home, Meaning::Missing(name))).chain(own_names).collect()
    }

    /// To the engine, a missing variable is one that is not initialized.
    fn explain<T>(&self, thrown: Thrown, names: &[Meaning], bindings: &[Binding], variables: &[Option<T>]) -> Thrown {
        let Thrown::Value(error) = &thrown else { return thrown };
        let headline = if error.is(Subtype::Error) { error.headline() } else { return thrown };
        let name = headline.strip_prefix("ReferenceError: ").and_then(|rest| rest.strip_suffix(" is not initialized"));
        let Some(name) = name else { return thrown };
        let innermost = bindings.iter().zip(variables).find(|(binding, _)| self.name_of(**binding) == name);
        let is_missing = names.iter().any(|meaning| matches!(meaning, Meaning::Missing(missing) if *missing == name));
        if !is_missing || innermost.is_some_and(|(_, variable)| variable.is_some()) {
            return thrown;
        }
        let name = if name == "<home_object>" { "super" } else { name };
        self.engine.error("ReferenceError", &format!("{name} is unavailable: the engine has not kept it"))
    }
}

/// Whether a source may use a name. A bundle has more variables than are worth finding for each evaluation.
fn needs_of(source: &str) -> impl Fn(&str) -> bool {
    let words: HashSet<_> = source.split(|character| !is_identifier_part(character)).collect();
    let may_use_any = words.contains("eval") || source.contains("\\u");
    move |name| match name {
        "this" | "<with>" | "<var>" | "<arg_var>" => true,
        _ if name.starts_with('#') => may_use_any || source.contains('#'),
        _ if is_visible(name) => may_use_any || words.contains(name),
        _ => IMPLICIT.iter().any(|(implicit, word)| name == *implicit && (may_use_any || words.contains(word))),
    }
}
