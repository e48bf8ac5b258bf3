//! Compiles a script, with its probes if it can have them.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::atomic::{AtomicU32, Ordering};

use super::instrument::instrument;
use super::linker::{self, Linker, Unlinked};
use super::marked::Marked;
use super::outline::Outline;
use super::raw::{Compiled, Goal};
use super::relink::Atoms;
use super::script::Script;
use super::syntax::{self, Annotations, Grammar};
use super::value::{Completion, Realm, Thrown};
use super::{Engine, nesting};
use crate::text::Source;

/// What the engine and rquickjs call evaluated code that has no name.
const EVALUATED_NAMES: [&str; 2] = ["<input>", "eval_script"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Script,
    Module,
    /// A module if it uses module syntax, and else a script.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    Either,
    /// Console input: it may `await`, and may declare a top-level `let` or `const` again.
    Repl,
    /// A script that gets no probes and that no debugger is told about.
    Hidden,
}

pub struct Program {
    pub script: Rc<Script>,
    /// It gives a promise of an object whose `value` is the result.
    pub awaits: bool,
    /// The top-level names that it replaces.
    redeclares: Vec<String>,
    pub(super) compiled: Compiled,
    realm: Rc<Realm>,
}

/// Source that did not compile.
pub struct Rejected {
    pub script: Rc<Script>,
    pub thrown: Thrown,
}

/// What parsing a source found.
#[derive(Default)]
pub(super) struct Analysis {
    annotations: Annotations,
    lexical_names: Vec<String>,
    probes: Option<(Outline, Marked)>,
}

/// A script's code, and what it takes to give it probes.
#[derive(Default)]
struct Parts {
    functions: Vec<Unlinked>,
    outline: Outline,
    linker: Option<Linker>,
    is_live: Vec<bool>,
}

impl Program {
    pub fn run(&self) -> Completion {
        let lexicals = self.realm.raw.lexicals();
        let forget = |name: &String| lexicals.get::<rquickjs::Object>()?.remove(name.as_str());
        self.realm
            .complete(self.redeclares.iter().try_for_each(forget).and_then(|()| self.realm.raw.run(&self.compiled)))
    }
}

impl Engine {
    pub fn compile(&self, url: &str, source: String, form: Form) -> Result<Program, Rejected> {
        let goal = match form {
            Form::Either => {
                // Whatever can be given probes as a script is one, which spares parsing it a second time.
                let analysis = self.analyse(&source, Form::Script, Goal::Script);
                if analysis.probes.is_none() && syntax::has_module_syntax(&source) {
                    return self.compile(url, source, Form::Module);
                }
                return self.compile_for(Goal::Script, url, source, Form::Script, Some(analysis));
            }
            Form::Module => Goal::Module,
            Form::Repl if source.contains("await") => Goal::AsyncScript,
            _ => Goal::Script,
        };
        self.compile_for(goal, url, source, form, None)
    }

    /// For evaluated code, `url` is the name that the engine has for it.
    pub(super) fn compile_for(
        &self,
        goal: Goal,
        url: &str,
        source: String,
        form: Form,
        analysis: Option<Analysis>,
    ) -> Result<Program, Rejected> {
        static NEXT_ID: AtomicU32 = AtomicU32::new(1);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let Analysis { annotations, lexical_names, probes } =
            analysis.unwrap_or_else(|| self.analyse(&source, form, goal));
        let is_evaluated = matches!(goal, Goal::Eval(_));
        let own_url = if is_evaluated && EVALUATED_NAMES.contains(&url) { "" } else { url };
        let display_url = annotations.source_url.as_deref().unwrap_or(own_url).to_owned();
        let filename = match goal {
            // A module's imports are resolved against its name.
            Goal::Module | Goal::Eval(_) => url.into(),
            _ if display_url.is_empty() => format!("VM{id}"),
            _ => display_url.clone(),
        };
        // Whatever goes wrong with the markers, the original gives the true error, or runs without probes.
        let outcome = probes.and_then(|(outline, marked)| self.compile_marked(outline, marked, &filename, goal));
        let outcome = outcome.unwrap_or_else(|| {
            let compiled = self.raw().compile(&source, &filename, goal).map_err(|error| self.realm.catch(error))?;
            let functions = linker::functions_of(&compiled.code);
            Ok((compiled, Parts { functions, ..Parts::default() }))
        });
        let (compiled, Parts { functions, outline, linker, is_live }) = match outcome {
            Ok((compiled, parts)) => (Ok(compiled), parts),
            Err(thrown) => (Err(thrown), Parts::default()),
        };
        let script = Rc::new(Script {
            id,
            url: display_url,
            source: Source::new(source),
            is_module: form == Form::Module,
            has_source_url: annotations.source_url.is_some(),
            source_map_url: annotations.source_map_url,
            failed_to_parse: compiled.is_err(),
            entered: vec![Cell::new(false); outline.functions.len()],
            outline,
            is_live,
            sites: OnceCell::new(),
            is_wanted: RefCell::default(),
            is_evaluated,
            grammar: grammar(goal),
            flows: OnceCell::new(),
            filename,
            units: RefCell::default(),
        });
        if form != Form::Hidden {
            self.scripts.borrow_mut().add(&script, functions, linker.map(Rc::new));
            self.hooks.upgrade().into_iter().for_each(|hooks| hooks.compiled(&script));
        }
        let redeclares = if form == Form::Repl { lexical_names } else { Vec::new() };
        match compiled {
            Ok(compiled) => Ok(Program {
                script,
                awaits: goal == Goal::AsyncScript,
                redeclares,
                compiled,
                realm: self.realm.clone(),
            }),
            Err(thrown) => Err(Rejected { script, thrown }),
        }
    }

    /// Whether scripts are compiled with probes.
    pub fn has_probes(&self) -> bool {
        self.settings.probes
    }

    fn analyse(&self, source: &str, form: Form, goal: Goal) -> Analysis {
        // The engine's parser checks its depth, so it goes first where the other might run out of stack.
        let may_be_too_deep = || {
            let check = || self.raw().compile(source, "", goal).map_err(|error| self.realm.catch(error));
            let is_long = source.len() > syntax::SHALLOW_SOURCE && goal != Goal::Module;
            is_long && nesting::estimate(source) > syntax::SHALLOW_SOURCE && check().is_err()
        };
        if form == Form::Hidden || !self.settings.probes && form != Form::Repl || may_be_too_deep() {
            return Analysis::default();
        }
        syntax::parse(source, grammar(goal), |program, tokens| Analysis {
            annotations: Annotations::of(program),
            lexical_names: syntax::lexical_names(&program.body, false).map(Into::into).collect(),
            probes: tokens
                .filter(|_| self.settings.probes)
                .and_then(|tokens| instrument(program, tokens, grammar(goal))),
        })
    }

    /// `None` if the original has to be tried.
    fn compile_marked(
        &self,
        outline: Outline,
        mut marked: Marked,
        filename: &str,
        goal: Goal,
    ) -> Option<Result<(Compiled, Parts), Thrown>> {
        let (was_trying, imports) = (self.is_trying.replace(true), self.imports.get());
        let compiled = self.raw().compile(std::mem::take(&mut marked.text), filename, goal);
        self.is_trying.set(was_trying);
        let compiled = match compiled.map_err(|error| self.realm.catch(error)) {
            Ok(compiled) => compiled,
            // It got as far as its imports, so the error is theirs. A second try would load them all again.
            Err(thrown) => return (self.imports.get() != imports).then_some(Err(thrown)),
        };
        let marker = self.raw().string(&marked.name).ok()?;
        let atoms = Atoms { marker: self.raw().atom(&marker), hook: self.raw().atom(&self.hook_key) };
        let (linker, mut functions) = (Linker::new(marked, atoms), linker::functions_of(&compiled.code));
        let is_live = linker.prepare(&mut functions, &outline.sites)?;
        Some(Ok((compiled, Parts { functions, outline, linker: Some(linker), is_live })))
    }
}

fn grammar(goal: Goal) -> Grammar {
    match goal {
        Goal::Eval(eval) if eval.is_local() => Grammar::Eval,
        Goal::Eval(eval) if !eval.awaits() => Grammar::Script,
        Goal::Script => Grammar::Script,
        _ => Grammar::Module,
    }
}
