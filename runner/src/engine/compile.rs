//! Compiles a script, with its probes if it can have them.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::atomic::{AtomicU32, Ordering};

use super::Engine;
use super::bytecode::{self, LineEntry};
use super::instrument::instrument;
use super::marked::Marked;
use super::outline::{Outline, Site};
use super::raw::{Code, Compiled, Goal, Rewrite};
use super::relink::{self, Atoms, Linked};
use super::script::Script;
use super::syntax::{self, Annotations};
use super::value::{Completion, Realm, Thrown};
use crate::text::Source;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Script,
    Module,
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
struct Analysis {
    annotations: Annotations,
    lexical_names: Vec<String>,
    probes: Option<(Outline, Marked)>,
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
        static NEXT_ID: AtomicU32 = AtomicU32::new(1);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let goal = match form {
            Form::Module => Goal::Module,
            Form::Repl if source.contains("await") => Goal::AsyncScript,
            _ => Goal::Script,
        };
        let Analysis { annotations, lexical_names, probes } = self.analyse(&source, form, goal);
        let display_url = annotations.source_url.as_deref().unwrap_or(url).to_owned();
        let filename = match goal {
            // A module's imports are resolved against its name.
            Goal::Module => url.into(),
            _ if display_url.is_empty() => format!("VM{id}"),
            _ => display_url.clone(),
        };
        // Whatever goes wrong with the markers, the original gives the true error, or runs without probes.
        let with_probes = probes.and_then(|(outline, marked)| {
            let compiled =
                self.raw().compile(&marked.text, &filename, goal).map_err(|error| self.realm.catch(error)).ok()?;
            let functions = self.link(&compiled.code, &outline.sites, Some(&marked))?;
            Some((compiled, functions, outline))
        });
        let outcome = with_probes.map(Ok).unwrap_or_else(|| {
            let compiled = self.raw().compile(&source, &filename, goal).map_err(|error| self.realm.catch(error))?;
            let functions = self.link(&compiled.code, &[], None).unwrap_or_default();
            Ok((compiled, functions, Outline::default()))
        });
        let (compiled, functions, outline) = match outcome {
            Ok((compiled, functions, outline)) => (Ok(compiled), functions, outline),
            Err(thrown) => (Err(thrown), Vec::new(), Outline::default()),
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
            sites: OnceCell::new(),
            filename,
            units: RefCell::default(),
        });
        if form != Form::Hidden {
            self.scripts.borrow_mut().add(&script, functions);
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
            source.len() > syntax::SHALLOW_SOURCE && goal != Goal::Module && check().is_err()
        };
        if form == Form::Hidden || !self.settings.probes && form != Form::Repl || may_be_too_deep() {
            return Analysis::default();
        }
        syntax::parse(source, goal != Goal::Script, |program, tokens| Analysis {
            annotations: Annotations::of(program),
            lexical_names: syntax::lexical_names(&program.body, false).map(Into::into).collect(),
            probes: tokens.filter(|_| self.settings.probes).map(|tokens| instrument(program, tokens)),
        })
    }

    /// Relinks every function, and lists them with the index of their parent, parents first.
    fn link(&self, root: &Code, sites: &[Site], marked: Option<&Marked>) -> Option<Vec<(Code, Option<usize>, Linked)>> {
        let marker = self.raw().string(marked.map_or("", |marked| &marked.name)).ok()?;
        let atoms = Atoms { marker: self.raw().atom(&marker), hook: self.raw().atom(&self.hook_key) };
        let (mut functions, mut waiting) = (Vec::new(), vec![(root.clone(), None)]);
        while let Some((code, parent)) = waiting.pop() {
            waiting.extend(code.children().into_iter().map(|child| (child, Some(functions.len()))));
            let lines = bytecode::decode_lines(&code.line_table(), code.start());
            let linked = match marked {
                Some(marked) => relink_function(&code, &lines, sites, marked, atoms)?,
                None => Linked { lines, ..Linked::default() },
            };
            functions.push((code, parent, linked));
        }
        Some(functions)
    }
}

fn relink_function(code: &Code, lines: &[LineEntry], sites: &[Site], marked: &Marked, atoms: Atoms) -> Option<Linked> {
    let start = marked.unmark_position(lines[0]).unwrap_or(lines[0]);
    let mut lines: Vec<_> =
        [start].into_iter().chain(lines[1..].iter().filter_map(|&entry| marked.unmark_position(entry))).collect();
    // For a function that has no table, the engine says column 1.
    lines.dedup_by_key(|entry| (entry.line, entry.column));
    lines.extend((lines.len() == 1).then_some(LineEntry { column: 1, ..start }));
    let mut linked = relink::relink(&code.instructions(), &lines, sites, atoms)?;
    let rewrite = Rewrite {
        code: std::mem::take(&mut linked.code),
        line_table: bytecode::encode_lines(&linked.lines),
        column: start.column,
        source: code.source().map(|source| marked.unmark_text(&source)),
        extra_stack: relink::PROBE_STACK,
    };
    code.rewrite(&rewrite).then_some(linked)
}
