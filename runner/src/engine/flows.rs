//! What a script does with the result of each call, which matters when that result is a rejected promise.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;

use super::outline::{self, Outline};
use super::syntax::{self, span_of};

#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    Dropped,
    Handled,
    /// At this offset.
    Awaited(u32),
    Returned,
    /// In the variable of this name.
    Stored(String),
}

#[derive(Default)]
pub struct Flows {
    /// Each call, with the offset of its site.
    calls: Vec<(outline::Span, u32)>,
    /// The calls whose result is not dropped, by the offset of their site.
    fates: Vec<(u32, Fate)>,
    /// The mentions of variables whose value is not dropped.
    uses: Vec<(u32, String, Fate)>,
}

impl Flows {
    pub fn of(program: &Program) -> Self {
        let mut flows = Self::default();
        flows.visit_program(program);
        flows
    }

    /// The fate of the call that a frame stands at. It follows a variable to its next use in the same function.
    pub fn fate(&self, offset: u32, outline: &Outline) -> Fate {
        let around = self.calls.iter().filter(|(span, site)| *site == offset || span.contains(offset));
        let call = around.min_by_key(|(span, site)| (*site != offset, span.end - span.start));
        let mut found = call.and_then(|(_, site)| self.fates.iter().find(|(at, _)| at == site)).cloned();
        let function = outline.function_at(offset);
        while let Some((after, Fate::Stored(variable))) = &found {
            let later = self.uses.iter().filter(|(at, name, _)| at > after && name == variable);
            let next = later.filter(|(at, ..)| outline.function_at(*at) == function).min_by_key(|(at, ..)| at);
            found = next.map(|(at, _, fate)| (*at, fate.clone()));
        }
        found.map_or(Fate::Dropped, |(_, fate)| fate)
    }

    /// Gives a fate to an expression, and to each part of it whose rejection would be its own.
    fn mark(&mut self, expression: &Expression, fate: &Fate) {
        match expression.without_parentheses() {
            Expression::Identifier(id) => self.uses.push((id.span.start, id.name.to_string(), fate.clone())),
            Expression::CallExpression(call) => self.mark_call(call, fate),
            Expression::NewExpression(new) => self.fates.push((new.span.start, fate.clone())),
            Expression::ChainExpression(chain) => {
                if let ChainElement::CallExpression(call) = &chain.expression {
                    self.mark_call(call, fate);
                }
            }
            Expression::ConditionalExpression(it) => self.mark_all([&it.consequent, &it.alternate], fate),
            Expression::LogicalExpression(it) => self.mark_all([&it.left, &it.right], fate),
            Expression::SequenceExpression(it) => self.mark_all(it.expressions.last(), fate),
            Expression::AssignmentExpression(it) => self.mark(&it.right, fate),
            Expression::ArrayExpression(array) => {
                let items = array.elements.iter().filter_map(|element| match element {
                    ArrayExpressionElement::SpreadElement(spread) => Some(&spread.argument),
                    element => element.as_expression(),
                });
                self.mark_all(items, fate);
            }
            _ => {}
        }
    }

    /// A promise that an executor gives its own `reject` to is as good as returned. This fate comes first, and so counts.
    fn mark_forwarded(&mut self, executor: &ArrowFunctionExpression) {
        let Some(reject) = executor.params.items.get(1).and_then(|it| it.pattern.get_identifier_name()) else { return };
        let statements =
            if let ArrowFunctionBody::FunctionBody(body) = &executor.body { &body.statements[..] } else { &[] };
        let expressions = statements.iter().filter_map(|statement| match statement {
            Statement::ExpressionStatement(statement) => Some(&statement.expression),
            _ => None,
        });
        for expression in expressions.chain(executor.body.as_expression()) {
            if let Expression::CallExpression(call) = expression
                && let Expression::StaticMemberExpression(member) = &call.callee
                && call.arguments.last().and_then(Argument::as_expression).is_some_and(|it| it.is_specific_id(&reject))
            {
                self.mark(&member.object, &Fate::Returned);
            }
        }
    }

    fn mark_all<'e, 'a: 'e>(&mut self, expressions: impl IntoIterator<Item = &'e Expression<'a>>, fate: &Fate) {
        expressions.into_iter().for_each(|expression| self.mark(expression, fate));
    }

    fn mark_call(&mut self, call: &CallExpression, fate: &Fate) {
        self.fates.push((syntax::call_offset(call), fate.clone()));
        let Expression::StaticMemberExpression(member) = &call.callee else { return };
        match (member.property.name.as_str(), call.arguments.len()) {
            ("then" | "finally", 1) => self.mark(&member.object, fate),
            ("all" | "race" | "resolve", 1) => self.mark_all(call.arguments[0].as_expression(), fate),
            _ => {}
        }
    }
}

impl<'a> Visit<'a> for Flows {
    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        self.calls.push((span_of(call.span), syntax::call_offset(call)));
        if let Expression::StaticMemberExpression(member) = &call.callee {
            let first = call.arguments.first().and_then(Argument::as_expression);
            match (member.property.name.as_str(), call.arguments.len(), &member.object) {
                ("catch", 1, promise) | ("then", 2, promise) => self.mark(promise, &Fate::Handled),
                ("allSettled" | "any", 1, _) => self.mark_all(first, &Fate::Handled),
                ("push", 1, Expression::Identifier(list)) => self.mark_all(first, &Fate::Stored(list.name.to_string())),
                _ => {}
            }
        }
        walk::walk_call_expression(self, call);
    }

    fn visit_new_expression(&mut self, new: &NewExpression<'a>) {
        self.calls.push((span_of(new.span), new.span.start));
        if let Some(Argument::ArrowFunctionExpression(executor)) = new.arguments.first()
            && new.callee.is_specific_id("Promise")
        {
            self.mark_forwarded(executor);
        }
        walk::walk_new_expression(self, new);
    }

    fn visit_await_expression(&mut self, wait: &AwaitExpression<'a>) {
        self.mark(&wait.argument, &Fate::Awaited(wait.span.start));
        walk::walk_await_expression(self, wait);
    }

    /// The loop calls `next` at the site of its binding, and awaits the result.
    fn visit_for_of_statement(&mut self, each: &ForOfStatement<'a>) {
        if each.r#await {
            let site = syntax::loop_binding(&each.left).start;
            self.calls.push((span_of(each.left.span()), site));
            self.fates.push((site, Fate::Awaited(site)));
            self.mark(&each.right, &Fate::Awaited(site));
        }
        walk::walk_for_of_statement(self, each);
    }

    fn visit_return_statement(&mut self, exit: &ReturnStatement<'a>) {
        self.mark_all(&exit.argument, &Fate::Returned);
        walk::walk_return_statement(self, exit);
    }

    fn visit_arrow_function_expression(&mut self, arrow: &ArrowFunctionExpression<'a>) {
        self.mark_all(arrow.body.as_expression(), &Fate::Returned);
        walk::walk_arrow_function_expression(self, arrow);
    }

    fn visit_variable_declarator(&mut self, declarator: &VariableDeclarator<'a>) {
        if let Some(name) = declarator.id.get_identifier_name() {
            self.mark_all(&declarator.init, &Fate::Stored(name.to_string()));
        }
        walk::walk_variable_declarator(self, declarator);
    }

    fn visit_assignment_expression(&mut self, assignment: &AssignmentExpression<'a>) {
        if let AssignmentTarget::AssignmentTargetIdentifier(id) = &assignment.left {
            self.mark(&assignment.right, &Fate::Stored(id.name.to_string()));
        }
        walk::walk_assignment_expression(self, assignment);
    }
}
