//! What a user has to know of how a log was changed before its replay.

#[derive(Default)]
pub struct Repairs {
    /// How many sessions were open before the log begins. A new page stands for each.
    pub lost_sessions: usize,
    pub mapped: Mapped,
    /// What the logged server did that is held against the live one, if it does the same.
    pub suspects: Vec<String>,
}

#[derive(Default)]
pub struct Mapped {
    /// The reporter's pages, in the order in which they were first asked for.
    pub urls: Vec<String>,
    /// How many commands were about what the fixture page does not have.
    pub left_out: usize,
}
