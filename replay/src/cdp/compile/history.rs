//! What the compiler remembers of each session.

use std::collections::HashMap;

use crate::cdp::plan::Session;

/// What has been sent on a session so far, as indexes of commands.
#[derive(Default)]
pub struct History {
    /// The first and the latest of each method.
    pub sent: HashMap<String, (usize, usize)>,
    /// Since the page last finished loading: the first command that could make it navigate, and the last that asked it to.
    pub first_action: Option<usize>,
    pub navigation: Option<usize>,
    /// The latest command that could make the target do anything, and the commands that were in flight then.
    pub last_action: Option<(usize, Vec<usize>)>,
    /// For a connection's own session: the same for the latest command that ends some session.
    pub last_ending: Option<(usize, Vec<usize>)>,
    /// The target, once a command has been sent on the session.
    pub target: Option<String>,
    /// For a connection's own session: the sessions of each such target.
    pub sessions: HashMap<String, Vec<Session>>,
    /// Whether the target waits for its debugger, and the replies that are not waited for until it runs.
    pub is_waiting: bool,
    pub deferred: Vec<usize>,
}

impl History {
    /// No navigation is under way any more.
    pub fn settle(&mut self) {
        (self.first_action, self.navigation) = (None, None);
    }
}
