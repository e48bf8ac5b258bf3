//! Finds a script's break locations, as V8 would place them, and puts a marker at each.
//!
//! A marker is the expression `N[x].NAME`. It never runs: `relink` finds it in the bytecode and takes it out. `x` is
//! any variable of the innermost block, and so shows which of the engine's blocks that is.
//!
//! The marker at the start of a function also mentions what the debugger needs that function to capture: above all the
//! anchor of each scope around it, which `bindings` explains.

mod visit;

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;
use rustc_hash::FxHashSet;

use super::marked::{Edits, Marked};
use super::outline::{self, BlockKind, BlockScope, FIRST_MARKER, Outline, Site, SiteId, SiteKind};
use super::syntax::{self, Grammar, bound_name, first_lexical, span_of};

const THIS: &str = "[this]";

/// `None` if the markers would make a valid program of an invalid one.
pub fn instrument(program: &Program, tokens: &[outline::Span], grammar: Grammar) -> Option<(Outline, Marked)> {
    let source = program.source_text;
    let mut pass = Pass {
        source,
        edits: Edits::new(source),
        outline: Outline::default(),
        at: Context::default(),
        name: None,
        kept: String::new(),
        anchors: 0,
        is_valid: grammar == Grammar::Module || !program.body.iter().any(Statement::is_module_declaration),
        declared: Vec::new(),
        called: FxHashSet::default(),
        mentioned: FxHashSet::default(),
    };
    let end = source.len() as u32;
    pass.begin_function(outline::Function { span: outline::Span { start: 0, end }, ..Default::default() });
    pass.at.keeps_this = grammar == Grammar::Eval;
    let entry = pass.entry_marker();
    let mut tail = String::new();
    // The anchor of evaluated code is given a value at its entry, so it is declared before that.
    let opening = program.body.first().map(|first| pass.edits.reserve(first.span().start));
    match program.body.first() {
        Some(first) => pass.edits.insert_all(first.span().start, &[";", &entry, ";"]),
        None => tail = format!(";{entry}"),
    }
    let variable = first_lexical(&program.body, false).filter(|_| grammar == Grammar::Eval);
    pass.scoped(BlockKind::FunctionBody, program.span, variable, |pass| {
        pass.at.needs_anchor = grammar == Grammar::Eval;
        if let Some((opening, anchor)) = opening.zip(pass.anchored(|pass| pass.visit_statements(&program.body))) {
            pass.edits.fill(opening, &format!(";{anchor}"));
        }
        tail += &format!(";{};", pass.marker(SiteKind::Return, end, None));
    });
    for &(function, name, entry) in &pass.declared {
        if pass.called.contains(name) && !pass.mentioned.contains(name) {
            pass.outline.functions[function].is_called_bare = true;
            pass.edits.blank(entry, THIS);
        }
    }
    pass.is_valid.then(|| (pass.outline, pass.edits.apply(source, tokens, &tail)))
}

struct Pass<'a> {
    source: &'a str,
    edits: Edits,
    outline: Outline,
    at: Context<'a>,
    /// The name for the anonymous function or class that starts at this offset.
    name: Option<(u32, String)>,
    /// Mentions of what each function in here is to capture.
    kept: String,
    /// How many anchors are around.
    anchors: usize,
    is_valid: bool,
    /// Each plain function declaration, with its name and the insertion of its entry marker.
    declared: Vec<(usize, &'a str, usize)>,
    /// The names that are called, and those that are used in any other way.
    called: FxHashSet<&'a str>,
    mentioned: FxHashSet<&'a str>,
}

/// What is around the node that is being visited.
#[derive(Clone, Copy, Default)]
struct Context<'a> {
    function: usize,
    statement: Option<SiteId>,
    /// The innermost block that has variables, and the name of one.
    scope: Option<(usize, &'a str)>,
    /// The engine keeps `this` only for a function that mentions it, so the entry marker may have to.
    keeps_this: bool,
    /// In the value of a field, which is a function without an entry.
    is_initializer: bool,
    /// Variables have come into scope that no anchor stands for yet.
    needs_anchor: bool,
}

impl<'a> Pass<'a> {
    fn marker(&mut self, kind: SiteKind, offset: u32, covers: Option<Span>) -> String {
        let id = self.outline.sites.len() as SiteId;
        if matches!(kind, SiteKind::Statement | SiteKind::Debugger | SiteKind::Iteration) {
            self.at.statement = Some(id);
        }
        let Context { function, statement, scope, .. } = self.at;
        let (statement, covers) = (statement.unwrap_or(id), covers.map(span_of));
        let site = Site { kind, offset, function, statement, scope: scope.map(|(id, _)| id), covers, suspends: false };
        self.outline.sites.push(site);
        let is_first = kind == SiteKind::Entry || self.at.is_initializer && kind == SiteKind::Statement;
        let this = if is_first && self.at.keeps_this { THIS } else { "" };
        let kept = if is_first { self.kept.as_str() } else { "" };
        let [open, variable, close] = scope.map_or([" ", "", ""], |(_, name)| ["[", name, "]"]);
        [
            itoa::Buffer::new().format(FIRST_MARKER + id),
            open,
            variable,
            close,
            this,
            kept,
            ".",
            self.edits.marker_name(),
        ]
        .concat()
    }

    fn entry_marker(&mut self) -> String {
        let function = &mut self.outline.functions[self.at.function];
        function.entry = Some(self.outline.sites.len() as SiteId);
        let head = function.head;
        self.marker(SiteKind::Entry, head, None)
    }

    /// Puts a marker before the statement that starts at `before`.
    fn mark(&mut self, before: u32, kind: SiteKind, offset: u32, covers: Option<Span>) {
        let marker = self.marker(kind, offset, covers);
        self.edits.insert_all(before, &[";", &marker, ";"]);
    }

    /// Visits an expression that has a site of its own.
    fn wrap(&mut self, expression: &Expression<'a>, kind: SiteKind, offset: u32) {
        // Such a function takes its name from what it is assigned to, but not through a comma.
        if expression.is_anonymous_function_definition() {
            return self.visit_expression(expression);
        }
        let marker = self.marker(kind, offset, None);
        self.edits.insert_all(expression.span().start, &["(", &marker, ","]);
        self.visit_expression(expression);
        self.edits.insert(expression.span().end, ")");
    }

    fn condition(&mut self, test: &Expression<'a>) {
        let kind = if test.is_literal() { SiteKind::Loop } else { SiteKind::Statement };
        self.wrap(test, kind, test.span().start);
    }

    /// Visits the body of an `if` or a loop, in braces, since a marker makes two statements of one.
    fn body(&mut self, body: &Statement<'a>, first: Option<(SiteKind, u32)>) {
        self.is_valid &= !syntax::needs_block(body);
        self.edits.insert(body.span().start, "{");
        if let Some((kind, offset)) = first {
            self.mark(body.span().start, kind, offset, None);
        }
        match body {
            Statement::BlockStatement(_) => self.visit_statement(body),
            _ => self.anchored_until(body.span().end, |pass| pass.visit_statement(body)),
        }
        self.edits.insert(body.span().end, "}");
    }

    /// Makes each function that is visited capture the variable of this name.
    fn keeping<'n>(&mut self, mentions: impl IntoIterator<Item = &'n str>, visit: impl FnOnce(&mut Self)) {
        let outer = self.kept.len();
        self.kept.extend(mentions.into_iter().flat_map(|mention| ["[", mention, "]"]));
        visit(self);
        self.kept.truncate(outer);
    }

    /// Visits the contents of a block, and gives the declaration of its anchor if a function in there needs one.
    fn anchored(&mut self, visit: impl FnOnce(&mut Self)) -> Option<String> {
        let name = std::mem::take(&mut self.at.needs_anchor).then(|| self.edits.anchor_name(self.anchors));
        let functions = self.outline.functions.len();
        self.anchors += usize::from(name.is_some());
        self.keeping(name.as_deref(), visit);
        self.anchors -= usize::from(name.is_some());
        name.filter(|_| self.outline.functions.len() > functions).map(|name| format!("let {name};"))
    }

    /// An anchor needs no value, so it is declared last, where that is often never reached.
    fn anchored_until(&mut self, end: u32, visit: impl FnOnce(&mut Self)) {
        if let Some(declaration) = self.anchored(visit) {
            self.edits.insert_all(end, &[";", &declaration]);
        }
    }

    fn scoped(&mut self, kind: BlockKind, span: Span, variable: Option<&'a str>, visit: impl FnOnce(&mut Self)) {
        let outer = self.at.scope;
        if let Some(variable) = variable {
            self.at.scope = Some((self.outline.scopes.len(), variable));
            self.outline.scopes.push(BlockScope { kind, span: span_of(span) });
            self.at.needs_anchor = true;
        }
        visit(self);
        self.at.scope = outer;
    }

    /// Returns the context to go back to.
    fn begin_function(&mut self, function: outline::Function) -> Context<'a> {
        let inner = Context { function: self.outline.functions.len(), keeps_this: true, ..Context::default() };
        self.outline.functions.push(function);
        std::mem::replace(&mut self.at, inner)
    }

    fn name_at(&mut self, start: u32) -> String {
        self.name.take_if(|(at, _)| *at == start).map(|(_, name)| name).unwrap_or_default()
    }

    fn suggest_name(&mut self, value: &Expression, name: Span) {
        self.name = Some((value.without_parentheses().span().start, name.source_text(self.source).into()));
    }

    /// Gives the insertion of the entry marker.
    fn function_body(&mut self, statements: &[Statement<'a>], span: Span) -> usize {
        let mut insertion = 0;
        let close = span.end - 1;
        self.scoped(BlockKind::FunctionBody, span, first_lexical(statements, false), |pass| {
            let entry = pass.entry_marker();
            pass.edits.insert_all(statements.first().map_or(close, |first| first.span().start), &[";", &entry, ";"]);
            insertion = pass.edits.latest();
            pass.at.needs_anchor = true;
            pass.anchored_until(close, |pass| statements.iter().for_each(|statement| pass.visit_statement(statement)));
            pass.at.statement = None;
            pass.mark(close, SiteKind::Return, close, None);
        });
        insertion
    }

    /// With `before`, the first declarator's marker goes there, where it does not cost a function its name.
    fn declaration(&mut self, declaration: &VariableDeclaration<'a>, mut before: Option<u32>) {
        for declarator in &declaration.declarations {
            let offset = declarator.init.as_ref().map_or(declarator.span, GetSpan::span).start;
            let runs = declarator.init.is_some() || !declaration.kind.is_var();
            let is_marked =
                before.take_if(|_| runs).map(|at| self.mark(at, SiteKind::Statement, offset, Some(declaration.span)));
            self.visit_binding_pattern(&declarator.id);
            let Some(init) = &declarator.init else { continue };
            self.suggest_name(init, declarator.id.span());
            if is_marked.is_some() { self.visit_expression(init) } else { self.wrap(init, SiteKind::Statement, offset) }
        }
    }

    fn for_each(
        &mut self,
        start: u32,
        span: Span,
        left: &ForStatementLeft<'a>,
        right: &Expression<'a>,
        body: &Statement<'a>,
    ) {
        self.mark(start, SiteKind::Statement, right.span().start, Some(span));
        let variable =
            if let ForStatementLeft::VariableDeclaration(declared) = left { bound_name(declared) } else { None };
        let binding = syntax::loop_binding(left);
        self.scoped(BlockKind::Block, span, variable, |pass| {
            let subject = pass.at.statement;
            let marker = pass.marker(SiteKind::Iteration, binding.start, None);
            // The anchor is in the body, so a function in the head holds on to the variable itself.
            pass.keeping(variable, |pass| pass.visit_for_statement_left(left));
            let iteration = std::mem::replace(&mut pass.at.statement, subject);
            pass.edits.insert_all(right.span().start, &["(", &marker, ","]);
            pass.keeping(variable, |pass| pass.visit_expression(right));
            pass.edits.insert(right.span().end, ")");
            pass.at.statement = iteration;
            pass.body(body, Some((SiteKind::Binding, binding.start)));
        });
    }

    /// `start` is that of the statement's labels or `export`, which nothing may come after.
    fn statement(&mut self, statement: &Statement<'a>, start: u32) {
        let span = statement.span();
        let mark_here = |pass: &mut Self, kind| pass.mark(start, kind, span.start, Some(span));
        match statement {
            Statement::LabeledStatement(labeled) => return self.statement(&labeled.body, start),
            Statement::VariableDeclaration(declaration) => return self.declaration(declaration, Some(start)),
            Statement::ExportDeclaration(export) => match &export.declaration {
                Declaration::VariableDeclaration(declaration) => return self.declaration(declaration, Some(start)),
                Declaration::ClassDeclaration(class) if syntax::runs_code(class) => {
                    mark_here(self, SiteKind::Statement)
                }
                _ => {}
            },
            Statement::ExportDefaultDeclaration(export) if export.declaration.is_expression() => {
                self.mark(start, SiteKind::Statement, export.declaration.span().start, Some(span));
            }
            Statement::ClassDeclaration(class) if syntax::runs_code(class) => mark_here(self, SiteKind::Statement),
            Statement::DebuggerStatement(_) => mark_here(self, SiteKind::Debugger),
            Statement::ExpressionStatement(_)
            | Statement::BreakStatement(_)
            | Statement::ContinueStatement(_)
            | Statement::SwitchStatement(_)
            | Statement::WithStatement(_)
            | Statement::IfStatement(_) => mark_here(self, SiteKind::Statement),
            Statement::ReturnStatement(_) => {
                mark_here(self, SiteKind::Statement);
                self.mark(start, SiteKind::Return, span.end, None);
            }
            Statement::ThrowStatement(_) => {
                mark_here(self, SiteKind::Statement);
                self.mark(start, SiteKind::Throw, span.start, None);
            }
            Statement::ForInStatement(each) => return self.for_each(start, span, &each.left, &each.right, &each.body),
            Statement::ForOfStatement(each) => return self.for_each(start, span, &each.left, &each.right, &each.body),
            _ => {}
        }
        walk::walk_statement(self, statement);
    }

    /// The marker is an extra argument, so that it comes right before the call instruction.
    fn call(&mut self, offset: u32, arguments: &[Argument<'a>], span: Span) {
        if !arguments.iter().any(Argument::is_spread) {
            let marker = self.marker(SiteKind::Call, offset, None);
            match arguments.last() {
                Some(last) => self.edits.insert_all(last.span().end, &[",", &marker]),
                None => self.edits.insert_before_noted(span.end - 1, &marker),
            }
        }
    }

    fn suspend(&mut self) {
        if let Some(statement) = self.at.statement {
            self.outline.sites[statement as usize].suspends = true;
        }
    }
}
