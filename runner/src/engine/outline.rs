//! What the debugger knows about a script from its syntax: where it can stop, and its functions and blocks.

/// Indexes [`Outline::sites`].
pub type SiteId = u32;

/// A marker is this number plus its site's id, which is too large for any of the engine's short encodings.
pub const FIRST_MARKER: u32 = 0x1_0000;

/// A range of bytes in the source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

#[derive(Debug, Default)]
pub struct Outline {
    pub sites: Vec<Site>,
    /// The script itself comes first.
    pub functions: Vec<Function>,
    pub scopes: Vec<BlockScope>,
    /// Each `try` block that has a `catch`, with its function.
    pub try_blocks: Vec<(usize, Span)>,
}

/// A place where a probe can be armed.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub kind: SiteKind,
    pub offset: u32,
    pub function: usize,
    /// The site at the start of its statement.
    pub statement: SiteId,
    /// The innermost block that has variables.
    pub scope: Option<usize>,
    /// The code that runs once each time this is reached.
    pub covers: Option<Span>,
    /// Whether the statement has an `await` or a `yield`.
    pub suspends: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SiteKind {
    Statement,
    Debugger,
    /// Before a call, after its arguments.
    Call,
    /// Before a `for`-`in` or `for`-`of` loop fetches its next value.
    Iteration,
    /// After such a loop has got a value.
    Binding,
    /// Where the return value is known.
    Return,
    /// At the start of a function.
    Entry,
    /// In a loop that has no condition, so that even an empty one can be paused.
    Loop,
    /// Where the thrown value is known.
    Throw,
}

#[derive(Debug, Default)]
pub struct Function {
    pub name: String,
    pub span: Span,
    /// Where its parameters begin, which is where V8 says that a function is.
    pub head: u32,
    pub is_async: bool,
    pub is_arrow: bool,
    /// Whether it is an expression that can refer to itself by its name.
    pub binds_name: bool,
    /// Its script only ever calls it by its bare name, so it is not made to keep `this`, which slows every call.
    pub is_called_bare: bool,
    pub entry: Option<SiteId>,
}

#[derive(Debug)]
pub struct BlockScope {
    pub kind: BlockKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockKind {
    FunctionBody,
    Block,
    Catch,
}

impl Span {
    pub fn contains(self, offset: u32) -> bool {
        (self.start..self.end).contains(&offset)
    }
}

impl SiteKind {
    /// Whether a step within a frame ends here. Steps go by statement, and stop at a return.
    pub fn ends_step(self) -> bool {
        !matches!(self, Self::Call | Self::Binding)
    }

    /// Whether breakpoints and steps stop here. The other kinds only tell the debugger what is going on.
    pub fn is_breakable(self) -> bool {
        !matches!(self, Self::Entry | Self::Loop | Self::Throw)
    }
}

impl Outline {
    pub fn site(&self, id: SiteId) -> &Site {
        &self.sites[id as usize]
    }

    /// The innermost function around an offset.
    pub fn function_at(&self, offset: u32) -> usize {
        self.functions.iter().rposition(|function| function.span.contains(offset)).unwrap_or(0)
    }
}
