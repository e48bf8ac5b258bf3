//! Parses a script, and answers small questions about its syntax tree.

use oxc_allocator::Allocator;
use oxc_ast::ast::*;
use oxc_parser::Parser;
use oxc_parser::config::TokensParserConfig;
use oxc_span::GetSpan;

use super::outline;

/// Up to this many bytes, a source cannot nest deeper than the stack that [`parse`] provides.
pub const SHALLOW_SOURCE: usize = 32 * 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum Grammar {
    Script,
    /// Also how a top-level `await` is parsed.
    Module,
    /// Code that may stand inside a function, and whose top level is a block.
    Eval,
}

/// What a script says about itself in `//# sourceURL=` and `//# sourceMappingURL=` comments.
#[derive(Default)]
pub struct Annotations {
    pub source_url: Option<String>,
    pub source_map_url: Option<String>,
}

/// Lends out the tree and, if it is free of errors, its tokens.
pub fn parse<R>(source: &str, grammar: Grammar, read: impl FnOnce(&Program, Option<&[outline::Span]>) -> R) -> R {
    // The parser and the visitors recurse without a limit. Stack that is not touched takes no memory.
    const STACK_PER_BYTE: usize = 8 * 1024;
    let stack = (source.len().min(SHALLOW_SOURCE) + 16) * STACK_PER_BYTE;
    stacker::maybe_grow(stack, stack, || {
        let allocator = Allocator::default();
        let source_type = match grammar {
            Grammar::Script => SourceType::script(),
            Grammar::Module => SourceType::mjs(),
            Grammar::Eval => SourceType::cjs(),
        };
        let parsed = Parser::new(&allocator, source, source_type).with_config(TokensParserConfig).parse();
        let tokens: Vec<_> = parsed.tokens.iter().map(|token| span_of(token.span())).collect();
        read(&parsed.program, parsed.diagnostics.is_empty().then_some(&tokens))
    })
}

/// Whether a source is a module and cannot be a script, which is how Node decides too.
pub fn has_module_syntax(source: &str) -> bool {
    let is_script = |program: &Program, tokens: Option<&[_]>| {
        tokens.is_some() && !program.body.iter().any(Statement::is_module_declaration)
    };
    ["import", "export", "await"].iter().any(|word| source.contains(word))
        && !parse(source, Grammar::Script, is_script)
        && parse(source, Grammar::Module, |_, tokens| tokens.is_some())
}

impl Annotations {
    /// As in V8, the last of each counts, and a value with a quote or a space in it is void.
    pub fn of(program: &Program) -> Self {
        let comments = program.comments.iter().filter(|comment| comment.is_line());
        let value_of = |name: &str| {
            let value = comments.clone().rev().find_map(|comment| {
                let text = comment.content_span().source_text(program.source_text);
                text.strip_prefix(['#', '@'])?.strip_prefix([' ', '\t'])?.strip_prefix(name)
            });
            value
                .map(str::trim)
                .filter(|value| !value.is_empty() && !value.contains([' ', '\t', '"', '\'']))
                .map(Into::into)
        };
        Self { source_url: value_of("sourceURL="), source_map_url: value_of("sourceMappingURL=") }
    }
}

pub fn span_of(span: Span) -> outline::Span {
    outline::Span { start: span.start, end: span.end }
}

/// The names that the statements declare for their block. In a function's own body, functions are not among them.
pub fn lexical_names<'a>(statements: &[Statement<'a>], with_functions: bool) -> impl Iterator<Item = &'a str> {
    let declared = move |statement: &Statement<'a>| match statement {
        Statement::VariableDeclaration(declaration) => bound_names(declaration).collect(),
        Statement::ClassDeclaration(class) => class.id.iter().map(|id| id.name.as_str()).collect(),
        Statement::FunctionDeclaration(function) if with_functions => {
            function.id.iter().map(|id| id.name.as_str()).collect()
        }
        _ => Vec::new(),
    };
    statements.iter().flat_map(declared)
}

pub fn first_lexical<'a>(statements: &[Statement<'a>], with_functions: bool) -> Option<&'a str> {
    lexical_names(statements, with_functions).next()
}

/// A name that a `let`, `const` or `using` declaration binds.
pub fn bound_name<'a>(declaration: &VariableDeclaration<'a>) -> Option<&'a str> {
    bound_names(declaration).next()
}

pub fn first_name<'a>(pattern: &BindingPattern<'a>) -> Option<&'a str> {
    pattern.get_binding_identifiers().first().map(|id| id.name.as_str())
}

/// Whether defining the class evaluates anything that a debugger could stop at.
pub fn runs_code(class: &Class) -> bool {
    class.heritage.is_some() || class.body.body.iter().any(ClassElement::computed)
}

pub fn method_name(method: &MethodDefinition, class: &str, source: &str) -> String {
    match method.kind {
        MethodDefinitionKind::Constructor => class.into(),
        MethodDefinitionKind::Get => key_name("get ", &method.key, source),
        MethodDefinitionKind::Set => key_name("set ", &method.key, source),
        MethodDefinitionKind::Method => key_name("", &method.key, source),
    }
}

pub fn property_name(property: &ObjectProperty, source: &str) -> String {
    match property.kind {
        PropertyKind::Get => key_name("get ", &property.key, source),
        PropertyKind::Set => key_name("set ", &property.key, source),
        PropertyKind::Init => key_name("", &property.key, source),
    }
}

/// Where V8 says that a call is: at the name that is called, if there is one.
pub fn call_offset(call: &CallExpression) -> u32 {
    match &call.callee {
        Expression::StaticMemberExpression(member) => member.property.span.start,
        Expression::PrivateFieldExpression(member) => member.field.span.start,
        callee @ (Expression::Identifier(_) | Expression::Super(_)) => callee.span().start,
        callee => callee.span().end,
    }
}

/// What a `for`-`in` or `for`-`of` loop assigns to.
pub fn loop_binding(left: &ForStatementLeft) -> Span {
    match left {
        ForStatementLeft::VariableDeclaration(declared) => declared.declarations[0].span,
        target => target.span(),
    }
}

/// Whether it declares something for its block, and so cannot be the whole body of a loop.
pub fn needs_block(statement: &Statement) -> bool {
    match statement {
        Statement::LabeledStatement(labeled) => needs_block(&labeled.body),
        Statement::VariableDeclaration(declaration) => !declaration.kind.is_var(),
        statement => statement.is_declaration(),
    }
}

fn bound_names<'a>(declaration: &VariableDeclaration<'a>) -> impl Iterator<Item = &'a str> {
    let declarators = declaration.declarations.iter().filter(|_| !declaration.kind.is_var());
    declarators.flat_map(|declarator| declarator.id.get_binding_identifiers()).map(|id| id.name.as_str())
}

fn key_name(prefix: &str, key: &PropertyKey, source: &str) -> String {
    format!("{prefix}{}", key.static_name().unwrap_or_else(|| key.span().source_text(source).into()))
}
