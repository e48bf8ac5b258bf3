//! A frame's scopes merged into the few groups that people think in, with each name once.

use std::collections::HashSet;

use super::{Frame, Scope, ScopeKind, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Region {
    /// The frame's own function, with its blocks.
    Local,
    /// The functions and blocks around it.
    Closure,
    Module,
    Script,
    Global,
}

impl Region {
    pub const ALL: [Self; 5] = [Self::Local, Self::Closure, Self::Module, Self::Script, Self::Global];
}

impl Frame<'_> {
    /// Those that the frame has, innermost first.
    pub fn regions(&self) -> Vec<Region> {
        let mut regions: Vec<_> = self
            .scopes_by_region()
            .filter(|(_, scope)| self.is_worth_showing(scope))
            .map(|(region, _)| region)
            .collect();
        regions.dedup();
        regions
    }

    /// Innermost first. An inner name hides an outer one.
    pub fn variables_in(&self, regions: &[Region]) -> Vec<(String, Option<Value>)> {
        let mut seen = HashSet::new();
        let all = self.scopes_in(regions).flat_map(|scope| self.variables(&scope));
        all.filter(|(name, _)| seen.insert(name.clone())).collect()
    }

    /// The innermost variable of that name, and its scope.
    pub fn find(&self, regions: &[Region], name: &str) -> Option<(Scope, Option<Value>)> {
        self.scopes_in(regions).find_map(|scope| self.variable(&scope, name).map(|value| (scope, value)))
    }

    /// Every name that is declared there, whether its variable is shown or not.
    pub fn names_in(&self, regions: &[Region]) -> impl Iterator<Item = String> {
        self.scopes_in(regions).flat_map(|scope| self.names(&scope))
    }

    fn scopes_in(&self, regions: &[Region]) -> impl Iterator<Item = Scope> {
        self.scopes_by_region().filter(|(region, _)| regions.contains(region)).map(|(_, scope)| scope)
    }

    fn scopes_by_region(&self) -> impl Iterator<Item = (Region, Scope)> {
        let mut nearest = Region::Local;
        self.all_scopes().into_iter().map(move |scope| {
            let region = match scope.kind {
                ScopeKind::Module => Region::Module,
                ScopeKind::Script => Region::Script,
                ScopeKind::Global => Region::Global,
                ScopeKind::Local => std::mem::replace(&mut nearest, Region::Closure),
                ScopeKind::Block | ScopeKind::Catch | ScopeKind::With | ScopeKind::Closure => nearest,
            };
            (region, scope)
        })
    }
}
