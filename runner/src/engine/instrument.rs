//! Finds a script's break locations, as V8 would place them, and puts a marker at each.
//!
//! A marker is the expression `N[x].NAME`. It never runs: `relink` finds it in the bytecode and takes it out. `x` is
//! any variable of the innermost block, and so shows which of the engine's blocks that is.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;
use oxc_syntax::scope::ScopeFlags;

use super::marked::{Edits, Marked};
use super::outline::{self, BlockKind, BlockScope, FIRST_MARKER, Outline, Site, SiteId, SiteKind};
use super::syntax::{self, bound_name, first_lexical, span_of};

pub fn instrument(program: &Program, tokens: &[outline::Span]) -> (Outline, Marked) {
    let source = program.source_text;
    let mut pass = Pass {
        source,
        edits: Edits::new(source),
        outline: Outline::default(),
        at: Context::default(),
        name: None,
        private_names: String::new(),
    };
    let end = source.len() as u32;
    pass.begin_function(String::new(), outline::Span { start: 0, end }, 0, false);
    let entry = pass.entry_marker();
    let mut tail = String::new();
    match program.body.first() {
        Some(first) => pass.edits.insert(first.span().start, format!(";{entry};")),
        None => tail = format!(";{entry}"),
    }
    pass.visit_statements(&program.body);
    tail += &format!(";{};", pass.marker(SiteKind::Return, end, None));
    (pass.outline, pass.edits.apply(source, tokens, &tail))
}

struct Pass<'a> {
    source: &'a str,
    edits: Edits,
    outline: Outline,
    at: Context<'a>,
    /// The name for the anonymous function or class that starts at this offset.
    name: Option<(u32, String)>,
    /// Mentions of a class's private names, which make the method or field that comes next capture them all.
    private_names: String,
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
        let variable = scope.map_or(" ".into(), |(_, name)| format!("[{name}]"));
        let this = if kind == SiteKind::Entry && self.at.keeps_this { "[this]" } else { "" };
        let private_names =
            if kind != SiteKind::Call { std::mem::take(&mut self.private_names) } else { String::new() };
        format!("{}{variable}{this}{private_names}.{}", FIRST_MARKER + id, self.edits.marker_name())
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
        self.edits.insert(before, format!(";{marker};"));
    }

    /// Visits an expression that has a site of its own.
    fn wrap(&mut self, expression: &Expression<'a>, kind: SiteKind, offset: u32) {
        // Such a function takes its name from what it is assigned to, but not through a comma.
        if expression.is_anonymous_function_definition() {
            return self.visit_expression(expression);
        }
        let marker = self.marker(kind, offset, None);
        self.edits.insert(expression.span().start, format!("({marker},"));
        self.visit_expression(expression);
        self.edits.insert(expression.span().end, ")");
    }

    fn condition(&mut self, test: &Expression<'a>) {
        let kind = if test.is_literal() { SiteKind::Loop } else { SiteKind::Statement };
        self.wrap(test, kind, test.span().start);
    }

    /// Visits the body of an `if` or a loop, in braces, since a marker makes two statements of one.
    fn body(&mut self, body: &Statement<'a>, first: Option<(SiteKind, u32)>) {
        self.edits.insert(body.span().start, "{");
        if let Some((kind, offset)) = first {
            self.mark(body.span().start, kind, offset, None);
        }
        self.visit_statement(body);
        self.edits.insert(body.span().end, "}");
    }

    fn scoped(&mut self, kind: BlockKind, span: Span, variable: Option<&'a str>, visit: impl FnOnce(&mut Self)) {
        let outer = self.at.scope;
        if let Some(variable) = variable {
            self.at.scope = Some((self.outline.scopes.len(), variable));
            self.outline.scopes.push(BlockScope { kind, span: span_of(span) });
        }
        visit(self);
        self.at.scope = outer;
    }

    /// Returns the context to go back to.
    fn begin_function(&mut self, name: String, span: outline::Span, head: u32, is_async: bool) -> Context<'a> {
        let inner = Context { function: self.outline.functions.len(), ..Context::default() };
        self.outline.functions.push(outline::Function { name, span, head, is_async, entry: None });
        std::mem::replace(&mut self.at, inner)
    }

    fn name_at(&mut self, start: u32) -> String {
        self.name.take_if(|(at, _)| *at == start).map(|(_, name)| name).unwrap_or_default()
    }

    fn suggest_name(&mut self, value: &Expression, name: Span) {
        self.name = Some((value.without_parentheses().span().start, name.source_text(self.source).into()));
    }

    fn function_body(&mut self, statements: &[Statement<'a>], span: Span) {
        let close = span.end - 1;
        self.scoped(BlockKind::FunctionBody, span, first_lexical(statements, false), |pass| {
            let entry = pass.entry_marker();
            pass.edits.insert(statements.first().map_or(close, |first| first.span().start), format!(";{entry};"));
            statements.iter().for_each(|statement| pass.visit_statement(statement));
            pass.at.statement = None;
            pass.mark(close, SiteKind::Return, close, None);
        });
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
        let (variable, binding) = match left {
            ForStatementLeft::VariableDeclaration(declared) => (bound_name(declared), declared.declarations[0].span),
            target => (None, target.span()),
        };
        self.scoped(BlockKind::Block, span, variable, |pass| {
            let subject = pass.at.statement;
            let marker = pass.marker(SiteKind::Iteration, binding.start, None);
            pass.visit_for_statement_left(left);
            let iteration = std::mem::replace(&mut pass.at.statement, subject);
            pass.edits.insert(right.span().start, format!("({marker},"));
            pass.visit_expression(right);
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
                Some(last) => self.edits.insert(last.span().end, format!(",{marker}")),
                None => self.edits.insert_before_noted(span.end - 1, marker),
            }
        }
    }

    fn suspend(&mut self) {
        if let Some(statement) = self.at.statement {
            self.outline.sites[statement as usize].suspends = true;
        }
    }
}

impl<'a> Visit<'a> for Pass<'a> {
    fn visit_statement(&mut self, statement: &Statement<'a>) {
        self.statement(statement, statement.span().start);
    }

    fn visit_block_statement(&mut self, block: &BlockStatement<'a>) {
        self.scoped(BlockKind::Block, block.span, first_lexical(&block.body, true), |pass| {
            pass.visit_statements(&block.body)
        });
    }

    fn visit_if_statement(&mut self, branch: &IfStatement<'a>) {
        self.visit_expression(&branch.test);
        [&branch.consequent].into_iter().chain(&branch.alternate).for_each(|arm| self.body(arm, None));
    }

    fn visit_while_statement(&mut self, repeat: &WhileStatement<'a>) {
        self.condition(&repeat.test);
        self.body(&repeat.body, None);
    }

    fn visit_do_while_statement(&mut self, repeat: &DoWhileStatement<'a>) {
        self.body(&repeat.body, None);
        self.condition(&repeat.test);
    }

    fn visit_for_statement(&mut self, repeat: &ForStatement<'a>) {
        let declaration = if let Some(ForStatementInit::VariableDeclaration(declared)) = &repeat.init {
            Some(declared)
        } else {
            None
        };
        self.scoped(BlockKind::Block, repeat.span, declaration.and_then(|declared| bound_name(declared)), |pass| {
            declaration.into_iter().for_each(|declared| pass.declaration(declared, None));
            let init = repeat.init.as_ref().and_then(ForStatementInit::as_expression);
            init.into_iter().for_each(|init| pass.wrap(init, SiteKind::Statement, init.span().start));
            repeat.test.iter().for_each(|test| pass.condition(test));
            repeat.update.iter().for_each(|update| pass.wrap(update, SiteKind::Statement, update.span().start));
            pass.body(&repeat.body, repeat.test.is_none().then_some((SiteKind::Loop, repeat.span.start)));
        });
    }

    fn visit_switch_statement(&mut self, switch: &SwitchStatement<'a>) {
        self.visit_expression(&switch.discriminant);
        let variable = switch.cases.iter().find_map(|case| first_lexical(&case.consequent, true));
        self.scoped(BlockKind::Block, switch.span, variable, |pass| pass.visit_switch_cases(&switch.cases));
    }

    fn visit_with_statement(&mut self, with: &WithStatement<'a>) {
        self.visit_expression(&with.object);
        // Looking up any name starts by loading the hidden variable that holds the object.
        self.scoped(BlockKind::Block, with.span, Some("NaN"), |pass| pass.body(&with.body, None));
    }

    fn visit_try_statement(&mut self, attempt: &TryStatement<'a>) {
        self.outline
            .try_blocks
            .extend(attempt.handler.as_ref().map(|_| (self.at.function, span_of(attempt.block.span))));
        walk::walk_try_statement(self, attempt);
    }

    fn visit_catch_clause(&mut self, clause: &CatchClause<'a>) {
        clause.param.iter().for_each(|parameter| self.visit_catch_parameter(parameter));
        let variable = clause.param.as_ref().and_then(|parameter| syntax::first_name(&parameter.pattern));
        self.scoped(BlockKind::Catch, clause.span, variable, |pass| pass.visit_block_statement(&clause.body));
    }

    fn visit_function(&mut self, function: &Function<'a>, _: ScopeFlags) {
        let name = function.id.as_ref().map_or_else(|| self.name_at(function.span.start), |id| id.name.to_string());
        let outer = self.begin_function(name, span_of(function.span), function.params.span.start, function.r#async);
        // Keeping `this` slows every call, and a declared function is rarely a method.
        self.at.keeps_this = function.is_expression();
        self.visit_formal_parameters(&function.params);
        function.body.iter().for_each(|body| self.function_body(&body.statements, body.span));
        self.at = outer;
    }

    fn visit_arrow_function_expression(&mut self, arrow: &ArrowFunctionExpression<'a>) {
        let name = self.name_at(arrow.span.start);
        let outer = self.begin_function(name, span_of(arrow.span), arrow.span.start, arrow.r#async);
        self.at.keeps_this = outer.keeps_this;
        self.visit_formal_parameters(&arrow.params);
        if let ArrowFunctionBody::FunctionBody(body) = &arrow.body {
            self.function_body(&body.statements, body.span);
        } else if let Some(body) = arrow.body.as_expression() {
            let (entry, span) = (self.entry_marker(), body.span());
            let statement = self.marker(SiteKind::Statement, span.start, None);
            let exit = self.marker(SiteKind::Return, span.end, None);
            self.edits.insert(span.start, format!("({entry},{statement},{exit},"));
            self.visit_expression(body);
            self.edits.insert(span.end, ")");
        }
        self.at = outer;
    }

    fn visit_class(&mut self, class: &Class<'a>) {
        let name = class.id.as_ref().map_or_else(|| self.name_at(class.span.start), |id| id.name.to_string());
        class.heritage.iter().for_each(|heritage| self.visit_class_heritage(heritage));
        let keys = class.body.body.iter().filter_map(ClassElement::property_key);
        let private_names: String =
            keys.filter_map(PropertyKey::private_name).map(|name| format!("[#{name} in this]")).collect();
        for element in &class.body.body {
            element.property_key().into_iter().for_each(|key| self.visit_property_key(key));
            match element {
                ClassElement::MethodDefinition(method) => {
                    let index = self.outline.functions.len();
                    self.name = Some((method.value.span.start, syntax::method_name(method, &name, self.source)));
                    self.private_names.clone_from(&private_names);
                    self.visit_function(&method.value, ScopeFlags::Function);
                    self.outline.functions[index].span = span_of(method.span);
                }
                ClassElement::PropertyDefinition(field) => {
                    let Some(value) = &field.value else { continue };
                    let name = if field.r#static { "<static_initializer>" } else { "<instance_members_initializer>" };
                    let outer = self.begin_function(name.into(), span_of(field.span), field.span.start, false);
                    self.at.keeps_this = true;
                    self.suggest_name(value, field.key.span());
                    self.private_names.clone_from(&private_names);
                    self.wrap(value, SiteKind::Statement, value.span().start);
                    self.private_names.clear();
                    self.at = outer;
                }
                ClassElement::StaticBlock(block) => {
                    let outer = self.begin_function(
                        "<static_initializer>".into(),
                        span_of(block.span),
                        block.span.start,
                        false,
                    );
                    self.at.keeps_this = true;
                    self.function_body(&block.body, block.span);
                    self.at = outer;
                }
                _ => {}
            }
        }
    }

    fn visit_object_property(&mut self, property: &ObjectProperty<'a>) {
        self.visit_property_key(&property.key);
        let name = syntax::property_name(property, self.source);
        self.name = Some((property.value.without_parentheses().span().start, name));
        self.visit_expression(&property.value);
    }

    fn visit_assignment_expression(&mut self, assignment: &AssignmentExpression<'a>) {
        self.visit_assignment_target(&assignment.left);
        self.suggest_name(&assignment.right, assignment.left.span());
        self.visit_expression(&assignment.right);
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        self.outline.guarded_promises.extend(syntax::guarded_promise(call).map(span_of));
        walk::walk_call_expression(self, call);
        // A direct `eval` is an instruction of its own.
        if !call.callee.is_specific_id("eval") {
            self.call(syntax::call_offset(call), &call.arguments, call.span);
        }
    }

    fn visit_new_expression(&mut self, new: &NewExpression<'a>) {
        walk::walk_new_expression(self, new);
        if new.span.end != new.callee.span().end {
            self.call(new.span.start, &new.arguments, new.span);
        }
    }

    fn visit_await_expression(&mut self, wait: &AwaitExpression<'a>) {
        self.suspend();
        walk::walk_await_expression(self, wait);
    }

    fn visit_yield_expression(&mut self, give: &YieldExpression<'a>) {
        self.suspend();
        walk::walk_yield_expression(self, give);
    }
}
