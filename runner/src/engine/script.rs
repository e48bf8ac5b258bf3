//! A compiled script, and the switching of its probes.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::{Rc, Weak};

use super::bytecode::{self, LineEntry};
use super::flows::{Fate, Flows};
use super::linker::Linker;
use super::marked::is_anchor;
use super::outline::{Outline, Site, SiteId, SiteKind};
use super::raw::{self, Capture, Code, Js, Local};
use super::relink::{Landmark, Linked, Slot};
use super::syntax::{self, Grammar};
use crate::text::{Position, Source};

/// Never used twice in a process.
pub type ScriptId = u32;

pub struct Script {
    pub id: ScriptId,
    /// Empty for evaluated code that does not name itself.
    pub url: String,
    pub source: Source,
    pub is_module: bool,
    pub has_source_url: bool,
    pub source_map_url: Option<String>,
    pub failed_to_parse: bool,
    /// Empty if the script runs without probes.
    pub outline: Outline,
    /// Whether each site has survived compilation.
    pub(super) is_live: Vec<bool>,
    /// Whether each site is to be armed, for the functions that are linked later.
    pub(super) is_wanted: RefCell<Vec<bool>>,
    /// The live sites, in the order of the source.
    pub(super) sites: OnceCell<Vec<SiteId>>,
    /// What the engine calls it in an error's stack.
    pub(super) filename: String,
    /// By `eval`, `new Function` or the host.
    pub(super) is_evaluated: bool,
    pub(super) grammar: Grammar,
    pub(super) flows: OnceCell<Flows>,
    pub(super) units: RefCell<Vec<Weak<Unit>>>,
    pub(super) entered: Vec<Cell<bool>>,
}

#[derive(Clone)]
pub struct Location {
    pub script: Rc<Script>,
    /// In bytes.
    pub offset: u32,
}

/// One function of a script, as the engine compiled it.
pub(super) struct Unit {
    pub script: Rc<Script>,
    pub parent: Option<Rc<Unit>>,
    /// Its index in the outline.
    pub function: Option<usize>,
    /// Where the engine's own line table starts from.
    pub start: (i32, i32),
    /// `None` in a script without probes.
    pub linker: Option<Rc<Linker>>,
    pub links: OnceCell<Links>,
    pub variables: OnceCell<(Vec<Local>, Vec<Capture>)>,
    /// The outline's block for each of the engine's scope levels.
    pub blocks: OnceCell<HashMap<i32, usize>>,
    /// For the top level of a module, the function object that holds the module's variables.
    pub module_function: OnceCell<Js>,
    pub code: Code,
}

/// What is known of a function once it is linked.
pub(super) struct Links {
    lines: Vec<LineEntry>,
    pub landmarks: Vec<Landmark>,
    /// Each slot, and whether it is armed.
    slots: Vec<(Slot, Cell<bool>)>,
}

impl Script {
    /// The sites at which a breakpoint can be set, in the order of the source.
    pub fn break_sites(&self) -> impl Iterator<Item = (SiteId, &Site)> {
        self.live_sites().filter(|(_, site)| site.kind.is_breakable())
    }

    /// Where a breakpoint that is asked for at a position goes.
    pub fn break_site_from(&self, position: Position) -> Option<SiteId> {
        let offset = self.source.offset(position)?;
        let function = self.outline.function_at(offset);
        let next = self.break_sites().find(|(_, site)| site.offset >= offset);
        // After a function's last `return`, V8 stays in the function.
        let is_inside = |(_, site): &(SiteId, &Site)| {
            site.function == function || self.outline.functions[function].span.contains(site.offset)
        };
        let last = || self.break_sites().filter(|(_, site)| site.function == function).last();
        next.filter(is_inside).or_else(last).or(next).map(|(id, _)| id)
    }

    /// The entry sites of the functions with this name, which may be the last part of one such as `shop.price`.
    pub fn entries_of(&self, name: &str) -> Vec<SiteId> {
        let is_named = |own: &str| own.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
        let functions = self.outline.functions.iter().filter(|function| !name.is_empty() && is_named(&function.name));
        functions.filter_map(|function| function.entry).collect()
    }

    pub fn live_sites(&self) -> impl Iterator<Item = (SiteId, &Site)> {
        let sites = self.sites.get_or_init(|| {
            let mut sites: Vec<SiteId> =
                (0..).zip(&self.is_live).filter(|(_, is_live)| **is_live).map(|(id, _)| id).collect();
            sites.sort_by_key(|&id| self.outline.site(id).offset);
            sites
        });
        sites.iter().map(|&id| (id, self.outline.site(id)))
    }

    /// Whether a function has ever been called. This is only kept up while its entry is armed.
    pub fn has_entered(&self, function: usize) -> bool {
        self.entered[function].get()
    }

    /// Arms exactly the sites that are wanted.
    pub fn arm(&self, is_wanted: impl Fn(SiteId, &Site) -> bool) {
        let wanted: Vec<bool> = (0..).zip(&self.outline.sites).map(|(id, site)| is_wanted(id, site)).collect();
        self.units
            .borrow()
            .iter()
            .filter_map(Weak::upgrade)
            .for_each(|unit| unit.arm(|_| true, |id| wanted[id as usize]));
        self.is_wanted.replace(wanted);
    }

    pub fn location(self: &Rc<Self>, offset: u32) -> Location {
        Location { script: self.clone(), offset }
    }

    /// Few scripts ever need this, so it parses again.
    pub(super) fn fate_of_call(&self, offset: u32) -> Fate {
        if self.outline.functions.is_empty() {
            return Fate::Dropped;
        }
        let flows = self.flows.get_or_init(|| syntax::parse(self.source.text(), self.grammar, |it, _| Flows::of(it)));
        flows.fate(offset, &self.outline)
    }
}

impl Location {
    pub fn position(&self) -> Position {
        self.script.source.position(self.offset)
    }
}

impl Unit {
    /// Links it if it is not yet. `None` only if memory has run out.
    pub fn links(&self) -> Option<&Links> {
        if self.links.get().is_none() {
            let lines = bytecode::decode_lines(&self.code.line_table(), self.start);
            let Linked { lines, slots, landmarks, .. } = match &self.linker {
                Some(linker) => linker.link(&self.code, &lines, &self.script.outline.sites)?,
                None => Linked { lines, ..Linked::default() },
            };
            let slots = slots.into_iter().map(|slot| (slot, Cell::new(false))).collect();
            self.links.get_or_init(|| Links { lines, landmarks, slots });
            let wanted = self.script.is_wanted.borrow();
            self.arm(|_| true, |id| wanted.get(id as usize) == Some(&true));
        }
        self.links.get()
    }

    /// Arms each of the chosen slots if any of its sites is wanted, and else disarms it.
    pub fn arm(&self, is_chosen: impl Fn(&Slot) -> bool, is_wanted: impl Fn(SiteId) -> bool) {
        let slots = self.links.get().into_iter().flat_map(|links| &links.slots);
        for (slot, is_armed) in slots.filter(|(slot, _)| is_chosen(slot)) {
            let wanted = slot.sites.iter().any(|&id| is_wanted(id));
            if is_armed.replace(wanted) != wanted {
                self.code.patch(slot.pc, if wanted { &slot.armed } else { &slot.idle });
            }
        }
    }

    /// Records what a probe of this function shows: that it has been entered, and with which function object.
    pub fn note_progress(&self, site: SiteId, frame: raw::Frame) {
        let site = self.script.outline.site(site);
        if site.kind == SiteKind::Entry {
            self.script.entered[site.function].set(true);
            if self.parent.is_none() && self.script.is_module {
                self.module_function.get_or_init(|| frame.function());
            } else if self.parent.is_none() && self.script.grammar == Grammar::Eval {
                // That function holds the variables of whatever called `eval`. It lasts as long as closures of this run do.
                let locals = self.variables().0.iter().enumerate().filter(|(_, local)| is_anchor(&local.name));
                let anchor = locals.min_by_key(|(_, local)| local.level).and_then(|(index, _)| frame.local(index));
                anchor.into_iter().for_each(|anchor| anchor.write(frame.function()));
            }
        }
    }

    pub fn name(&self) -> String {
        match self.function {
            Some(function) => self.script.outline.functions[function].name.clone(),
            None if self.parent.is_none() => String::new(),
            None => self.code.name(),
        }
    }

    pub fn head(&self) -> Location {
        let by_line = || self.script.source.offset_of_bytes(self.code.start().0, self.code.start().1);
        self.script
            .location(self.function.map_or_else(by_line, |function| self.script.outline.functions[function].head))
    }

    pub fn landmark(&self, pc: usize) -> Option<&Landmark> {
        let landmarks = &self.links()?.landmarks;
        landmarks[..landmarks.partition_point(|landmark| landmark.pc <= pc)].last()
    }

    /// Exact at a site. Between sites, as close as the engine's own line table gets.
    pub fn location(&self, pc: usize) -> Location {
        let Some(links) = self.links() else { return self.head() };
        let entry = bytecode::line_at(&links.lines, pc);
        let by_line = self.script.source.offset_of_bytes(entry.line, entry.column);
        self.script.location(self.landmark(pc).map_or(by_line, |landmark| {
            let site = self.script.outline.site(landmark.mark.site).offset;
            if pc < landmark.end || entry.pc < landmark.pc { site } else { by_line }
        }))
    }

    pub fn variables(&self) -> &(Vec<Local>, Vec<Capture>) {
        self.variables.get_or_init(|| (self.code.locals(), self.code.captures()))
    }

    /// This function and those around it, innermost first.
    pub fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |unit| unit.parent.as_deref())
    }

    pub fn ancestor(&self, depth: usize) -> &Self {
        self.lineage().nth(depth).expect("a depth within the lineage")
    }

    pub fn is_arrow(&self) -> bool {
        self.function.is_some_and(|function| self.script.outline.functions[function].is_arrow)
    }

    /// Whether an offset is in one of this function's `try` blocks that has a `catch`.
    pub fn is_in_try(&self, offset: u32) -> bool {
        let mut blocks = self.script.outline.try_blocks.iter();
        blocks.any(|&(function, span)| Some(function) == self.function && span.contains(offset))
    }
}

impl Drop for Unit {
    fn drop(&mut self) {
        self.arm(|_| true, |_| false);
    }
}
