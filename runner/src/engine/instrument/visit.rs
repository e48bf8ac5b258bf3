//! Where each kind of node gets its markers.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;
use oxc_syntax::scope::ScopeFlags;

use super::Pass;
use crate::engine::outline::{self, BlockKind, SiteKind};
use crate::engine::syntax::{self, bound_name, first_lexical, span_of};

impl<'a> Visit<'a> for Pass<'a> {
    fn visit_statement(&mut self, statement: &Statement<'a>) {
        self.statement(statement, statement.span().start);
    }

    fn visit_block_statement(&mut self, block: &BlockStatement<'a>) {
        self.scoped(BlockKind::Block, block.span, first_lexical(&block.body, true), |pass| {
            pass.anchored_until(block.span.end - 1, |pass| pass.visit_statements(&block.body))
        });
    }

    fn visit_if_statement(&mut self, branch: &IfStatement<'a>) {
        self.visit_expression(&branch.test);
        for arm in [&branch.consequent].into_iter().chain(&branch.alternate) {
            match arm {
                // Sloppy code allows this one. It has no marker, and without braces it stays the engine's to judge.
                Statement::FunctionDeclaration(_) => self.visit_statement(arm),
                _ => self.body(arm, None),
            }
        }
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
        let variable = declaration.and_then(|declared| bound_name(declared));
        self.scoped(BlockKind::Block, repeat.span, variable, |pass| {
            pass.keeping(variable, |pass| {
                declaration.into_iter().for_each(|declared| pass.declaration(declared, None));
                let init = repeat.init.as_ref().and_then(ForStatementInit::as_expression);
                init.into_iter().for_each(|init| pass.wrap(init, SiteKind::Statement, init.span().start));
                repeat.test.iter().for_each(|test| pass.condition(test));
                repeat.update.iter().for_each(|update| pass.wrap(update, SiteKind::Statement, update.span().start));
            });
            pass.body(&repeat.body, repeat.test.is_none().then_some((SiteKind::Loop, repeat.span.start)));
        });
    }

    fn visit_switch_statement(&mut self, switch: &SwitchStatement<'a>) {
        self.visit_expression(&switch.discriminant);
        let variable = switch.cases.iter().find_map(|case| first_lexical(&case.consequent, true));
        self.scoped(BlockKind::Block, switch.span, variable, |pass| {
            pass.anchored_until(switch.span.end - 1, |pass| pass.visit_switch_cases(&switch.cases))
        });
    }

    fn visit_with_statement(&mut self, with: &WithStatement<'a>) {
        self.visit_expression(&with.object);
        // Looking up any name starts by loading the hidden variable that holds the object.
        self.scoped(BlockKind::Block, with.span, Some("NaN"), |pass| {
            pass.keeping(["NaN"], |pass| pass.body(&with.body, None))
        });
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
        let outer = self.begin_function(outline::Function {
            is_async: function.r#async,
            binds_name: function.is_expression() && function.id.is_some(),
            ..described(name, function.span, function.params.span.start)
        });
        self.visit_formal_parameters(&function.params);
        let entry = function.body.as_ref().map(|body| self.function_body(&body.statements, body.span));
        // A frame that is resumed no longer shows how it was called.
        let id = function.id.as_ref().filter(|_| function.is_declaration() && !function.r#async && !function.generator);
        self.declared.extend(id.zip(entry).map(|(id, entry)| (self.at.function, id.name.as_str(), entry)));
        self.at = outer;
    }

    fn visit_arrow_function_expression(&mut self, arrow: &ArrowFunctionExpression<'a>) {
        let name = self.name_at(arrow.span.start);
        let outer = self.begin_function(outline::Function {
            is_async: arrow.r#async,
            is_arrow: true,
            ..described(name, arrow.span, arrow.span.start)
        });
        self.at.keeps_this = outer.keeps_this;
        self.visit_formal_parameters(&arrow.params);
        if let ArrowFunctionBody::FunctionBody(body) = &arrow.body {
            self.function_body(&body.statements, body.span);
        } else if let Some(body) = arrow.body.as_expression() {
            let (entry, span) = (self.entry_marker(), body.span());
            let statement = self.marker(SiteKind::Statement, span.start, None);
            let exit = self.marker(SiteKind::Return, span.end, None);
            let opening = self.edits.reserve(span.start);
            self.edits.insert_all(span.start, &["(", &entry, ",", &statement, ",", &exit, ","]);
            self.at.needs_anchor = true;
            let anchor = self.anchored(|pass| pass.visit_expression(body));
            self.edits.insert(span.end, if anchor.is_some() { ")}" } else { ")" });
            anchor.into_iter().for_each(|anchor| self.edits.fill(opening, &format!("{{{anchor}return")));
        }
        self.at = outer;
    }

    fn visit_class(&mut self, class: &Class<'a>) {
        let name = class.id.as_ref().map_or_else(|| self.name_at(class.span.start), |id| id.name.to_string());
        self.keeping(class.id.as_ref().map(|id| id.name.as_str()), |pass| {
            class.heritage.iter().for_each(|heritage| pass.visit_class_heritage(heritage));
            let keys = class.body.body.iter().filter_map(ClassElement::property_key);
            let private: Vec<_> =
                keys.filter_map(PropertyKey::private_name).map(|name| format!("#{name} in null")).collect();
            pass.keeping(private.iter().map(String::as_str), |pass| {
                class.body.body.iter().for_each(|element| pass.class_element(element, &name));
            });
        });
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
        match &call.callee {
            Expression::Identifier(id) if !call.arguments.iter().any(Argument::is_spread) => {
                _ = self.called.insert(id.name.as_str())
            }
            callee => self.visit_expression(callee),
        }
        self.visit_arguments(&call.arguments);
        // A direct `eval` is an instruction of its own.
        if !call.callee.is_specific_id("eval") {
            self.call(syntax::call_offset(call), &call.arguments, call.span);
        }
    }

    fn visit_identifier_reference(&mut self, id: &IdentifierReference<'a>) {
        self.mentioned.insert(id.name.as_str());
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

impl<'a> Pass<'a> {
    fn class_element(&mut self, element: &ClassElement<'a>, class: &str) {
        element.property_key().into_iter().for_each(|key| self.visit_property_key(key));
        match element {
            ClassElement::MethodDefinition(method) => {
                let index = self.outline.functions.len();
                self.name = Some((method.value.span.start, syntax::method_name(method, class, self.source)));
                self.visit_function(&method.value, ScopeFlags::Function);
                self.outline.functions[index].span = span_of(method.span);
            }
            ClassElement::PropertyDefinition(field) => {
                let Some(value) = &field.value else { return };
                let name = if field.r#static { "<static_initializer>" } else { "<instance_members_initializer>" };
                let outer = self.begin_function(described(name.into(), field.span, field.span.start));
                self.at.is_initializer = true;
                self.suggest_name(value, field.key.span());
                self.wrap(value, SiteKind::Statement, value.span().start);
                self.at = outer;
            }
            ClassElement::StaticBlock(block) => {
                let outer = self.begin_function(described("<static_initializer>".into(), block.span, block.span.start));
                self.function_body(&block.body, block.span);
                self.at = outer;
            }
            _ => {}
        }
    }
}

fn described(name: String, span: Span, head: u32) -> outline::Function {
    outline::Function { name, span: span_of(span), head, ..outline::Function::default() }
}
