//! Which functions and statements have run, and how often.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Client, Controller};
use crate::engine::{Script, ScriptId, SiteId, Span};

#[derive(Clone, Copy)]
pub struct CoverageOptions {
    /// Otherwise a count is 0 or 1.
    pub counts_calls: bool,
    pub counts_blocks: bool,
}

pub struct ScriptCoverage {
    pub script: Rc<Script>,
    pub functions: Vec<FunctionCoverage>,
}

pub struct FunctionCoverage {
    pub name: String,
    /// The whole function, then each statement whose count differs from that of the range around it.
    pub ranges: Vec<(Span, u32)>,
    pub has_blocks: bool,
}

pub struct Counters {
    options: CoverageOptions,
    /// How often each site was reached.
    hits: BTreeMap<ScriptId, (Rc<Script>, Vec<u32>)>,
}

impl Counters {
    pub fn clear(&mut self) {
        self.hits.clear();
    }
}

impl Controller {
    /// Starts counting from zero, or with `None` stops.
    pub fn set_coverage(&self, client: &Client, options: Option<CoverageOptions>) {
        client.coverage.replace(options.map(|options| Counters { options, hits: BTreeMap::new() }));
        self.rearm();
    }

    /// The scripts in which anything ran since the last time. `None` unless the client is counting.
    pub fn take_coverage(&self, client: &Client) -> Option<Vec<ScriptCoverage>> {
        let mut counters = client.coverage.borrow_mut();
        let Counters { options, hits } = counters.as_mut()?;
        let most = if options.counts_calls { u32::MAX } else { 1 };
        let cover = |(script, hits): (Rc<Script>, Vec<u32>)| {
            coverage(script, options.counts_blocks, |site| hits[site as usize].min(most))
        };
        Some(std::mem::take(hits).into_values().map(cover).collect())
    }

    /// Whether each function has ever run, which is always known.
    pub fn best_effort_coverage(&self) -> Vec<ScriptCoverage> {
        let scripts = self.engine().scripts().into_iter().filter(|script| !script.outline.functions.is_empty());
        scripts
            .map(|script| {
                coverage(script.clone(), false, |site| script.has_entered(script.outline.site(site).function).into())
            })
            .collect()
    }

    /// Whether any client counts calls, and whether any counts blocks.
    pub(super) fn coverage_needs(&self) -> (bool, bool) {
        let clients = self.clients.borrow();
        let options = clients.values().filter_map(|client| Some(client.coverage.borrow().as_ref()?.options));
        options.fold((false, false), |(_, blocks), options| (true, blocks || options.counts_blocks))
    }

    pub(super) fn count(&self, script: &Rc<Script>, site: SiteId) {
        for client in self.clients.borrow().values() {
            if let Some(counters) = client.coverage.borrow_mut().as_mut() {
                let (_, hits) = counters
                    .hits
                    .entry(script.id)
                    .or_insert_with(|| (script.clone(), vec![0; script.outline.sites.len()]));
                hits[site as usize] = hits[site as usize].saturating_add(1);
            }
        }
    }
}

fn coverage(script: Rc<Script>, with_blocks: bool, count: impl Fn(SiteId) -> u32) -> ScriptCoverage {
    let outline = &script.outline;
    let mut statements = vec![Vec::new(); outline.functions.len()];
    for (id, site) in (0..).zip(&outline.sites).filter(|_| with_blocks) {
        statements[site.function].extend(site.covers.map(|span| (span, count(id))));
    }
    let functions = outline.functions.iter().zip(statements).filter_map(|(function, statements)| {
        let calls = count(function.entry?);
        let mut ranges = vec![(function.span, calls)];
        // Statements come in the order of the source, so the ranges around the next one form a stack.
        let mut around = ranges.clone();
        for (span, hits) in statements.into_iter().filter(|_| calls > 0) {
            around.retain(|(outer, _)| outer.contains(span.start));
            if around.last().is_some_and(|&(_, outer_hits)| outer_hits != hits) {
                around.push((span, hits));
                ranges.push((span, hits));
            }
        }
        Some(FunctionCoverage { name: function.name.clone(), ranges, has_blocks: with_blocks && calls > 0 })
    });
    ScriptCoverage { functions: functions.collect(), script }
}
