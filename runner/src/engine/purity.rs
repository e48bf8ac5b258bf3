//! Decides from its syntax whether code may run where it must have no side effects.
//!
//! The rule errs towards refusing. Getters, and methods that only share a name with a harmless one, get past it; the
//! controller stops the evaluation as soon as it enters a function of a script.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};

use super::syntax;

/// Built-in functions and methods that change nothing, apart from what they call back.
const HARMLESS: &str = "Array BigInt Boolean Date Error Map Number Object RegExp Set String Symbol \
    abs at ceil charAt charCodeAt codePointAt concat cos endsWith entries every exp filter find findIndex findLast \
    flat flatMap floor from fromEntries get getOwnPropertyNames getPrototypeOf getTime has hasOwn hasOwnProperty \
    includes indexOf is isArray isFinite isInteger isNaN join keys lastIndexOf map max min now padEnd padStart parse \
    parseFloat parseInt pow reduce repeat round sign sin slice some split sqrt startsWith stringify substring \
    toFixed toISOString toLowerCase toReversed toSorted toString toUpperCase trim trunc valueOf values";

pub fn is_harmless(source: &str) -> bool {
    source.len() <= syntax::SHALLOW_SOURCE
        && syntax::parse(source, syntax::Grammar::Script, |program, tokens| {
            let mut check = Check { harmless: tokens.is_some(), depth: 0 };
            check.visit_program(program);
            check.harmless
        })
}

struct Check {
    harmless: bool,
    /// How many function bodies are around the node. Outside them, a declaration changes the global scope.
    depth: usize,
}

impl Check {
    fn callee(&mut self, callee: &Expression) {
        let name = match callee.without_parentheses() {
            Expression::Identifier(id) => id.name.as_str(),
            Expression::StaticMemberExpression(member) => member.property.name.as_str(),
            written_here if written_here.is_function() => return,
            _ => "",
        };
        self.harmless &= HARMLESS.split_whitespace().any(|harmless| harmless == name);
    }

    /// A harmless function calls what it is given, so it may be given only functions that can be checked.
    fn callbacks(&mut self, call: &CallExpression) {
        let name = call.callee_name().unwrap_or_default();
        let at = match name {
            "every" | "filter" | "find" | "findIndex" | "findLast" | "flatMap" | "map" | "reduce" | "some"
            | "toSorted" => 0,
            "from" | "parse" | "stringify" => 1,
            _ => return,
        };
        match call.arguments.get(at).map(Argument::as_expression) {
            Some(Some(callback)) if !callback.is_literal() => self.callee(callback),
            _ => self.harmless &= !call.arguments.iter().any(Argument::is_spread),
        }
    }
}

impl<'a> Visit<'a> for Check {
    fn visit_expression(&mut self, expression: &Expression<'a>) {
        match expression {
            Expression::NewExpression(new) => self.callee(&new.callee),
            Expression::UnaryExpression(unary) if unary.operator.is_delete() => self.harmless = false,
            Expression::AssignmentExpression(_)
            | Expression::UpdateExpression(_)
            | Expression::AwaitExpression(_)
            | Expression::YieldExpression(_)
            | Expression::ImportExpression(_)
            | Expression::TaggedTemplateExpression(_) => self.harmless = false,
            _ => {}
        }
        walk::walk_expression(self, expression);
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        self.callee(&call.callee);
        self.callbacks(call);
        walk::walk_call_expression(self, call);
    }

    fn visit_statement(&mut self, statement: &Statement<'a>) {
        self.harmless &= match statement {
            Statement::ExpressionStatement(_) | Statement::EmptyStatement(_) => true,
            Statement::BlockStatement(_) | Statement::IfStatement(_) | Statement::ReturnStatement(_) => true,
            Statement::VariableDeclaration(_) => self.depth > 0,
            _ => false,
        };
        walk::walk_statement(self, statement);
    }

    fn visit_function_body(&mut self, body: &FunctionBody<'a>) {
        self.depth += 1;
        walk::walk_function_body(self, body);
        self.depth -= 1;
    }
}
