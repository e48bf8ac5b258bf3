//! Keeps track of compiled scripts, and lets go of those that can never run again.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::rc::{Rc, Weak};

use super::Engine;
use super::linker::{Linker, Unlinked};
use super::script::{Script, ScriptId, Unit};

/// Roughly how many bytes of finished scripts stay known to clients, and how many may pile up between sweeps.
const SCRIPT_CACHE: usize = 1 << 20;
/// What a script weighs besides its source.
const SCRIPT_OVERHEAD: usize = 4 << 10;

#[derive(Default)]
pub(super) struct Registry {
    scripts: BTreeMap<ScriptId, Rc<Script>>,
    /// By the id of their code.
    units: HashMap<usize, Rc<Unit>>,
    /// Scripts that have no code left, oldest first.
    finished: VecDeque<Rc<Script>>,
    weight_since_sweep: usize,
}

impl Engine {
    pub fn script(&self, id: ScriptId) -> Option<Rc<Script>> {
        self.scripts.borrow().scripts.get(&id).cloned()
    }

    /// Oldest first.
    pub fn scripts(&self) -> Vec<Rc<Script>> {
        self.scripts.borrow().scripts.values().cloned().collect()
    }

    /// Lets go of the code that nothing refers to any more, once enough has been compiled since the last time.
    pub fn sweep_scripts(&self) {
        let mut registry = self.scripts.borrow_mut();
        if registry.weight_since_sweep > SCRIPT_CACHE / 4 + registry.units.len() * 64 {
            registry.sweep();
        }
    }

    pub(super) fn unit(&self, code: usize) -> Option<Rc<Unit>> {
        self.scripts.borrow().units.get(&code).cloned()
    }
}

impl Registry {
    pub fn add(&mut self, script: &Rc<Script>, functions: Vec<Unlinked>, linker: Option<Rc<Linker>>) {
        let mut units: Vec<Rc<Unit>> = Vec::with_capacity(functions.len());
        for Unlinked { code, parent, function, start } in functions {
            units.push(Rc::new(Unit {
                script: script.clone(),
                parent: parent.map(|parent| units[parent].clone()),
                function,
                start,
                linker: linker.clone(),
                links: OnceCell::new(),
                variables: OnceCell::new(),
                blocks: OnceCell::new(),
                module_function: OnceCell::new(),
                code,
            }));
        }
        script.units.replace(units.iter().map(Rc::downgrade).collect());
        if units.is_empty() {
            self.finished.push_back(script.clone());
        }
        self.units.extend(units.into_iter().map(|unit| (unit.code.id(), unit)));
        self.scripts.insert(script.id, script.clone());
        self.weight_since_sweep += weight(script);
    }

    fn sweep(&mut self) {
        self.weight_since_sweep = 0;
        for script in self.scripts.values() {
            let units: Vec<_> = script.units.borrow().iter().filter_map(Weak::upgrade).collect();
            // Each function is held here and by its parent's constants. Any further reference is a closure.
            let is_unused = |unit: &Rc<Unit>| unit.code.references() == 1 + i32::from(unit.parent.is_some());
            if !units.is_empty() && units.iter().all(is_unused) {
                units.iter().for_each(|unit| _ = self.units.remove(&unit.code.id()));
                script.units.take();
                self.finished.push_back(script.clone());
            }
        }
        let mut kept: usize = self.finished.iter().map(|script| weight(script)).sum();
        while let Some(oldest) = self.finished.pop_front_if(|_| kept > SCRIPT_CACHE) {
            kept -= weight(&oldest);
            self.scripts.remove(&oldest.id);
        }
    }
}

fn weight(script: &Script) -> usize {
    script.source.text().len() + SCRIPT_OVERHEAD
}
