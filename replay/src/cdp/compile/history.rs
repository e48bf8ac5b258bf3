//! What the compiler remembers of each session and page.

use std::collections::{HashMap, VecDeque};

use serde_json::Value;

use crate::cdp::boxes::Rect;
use crate::cdp::path::Path;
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
    pub has_lifecycle: bool,
    /// The latest commands that gave boxes in this document, each with those.
    pub geometry: VecDeque<(usize, Vec<(Path, Rect)>)>,
    /// The latest commands that were sent for their effect.
    pub effects: VecDeque<usize>,
    /// The first command that no check has followed yet.
    pub unchecked_from: usize,
    /// What has been typed since the last click.
    pub typed: String,
    /// Whether the latest command that did anything was input.
    pub follows_input: bool,
    /// What each script last gave in this document, by a hash of its text.
    pub answers: HashMap<u64, Value>,
    /// The latest commands, if they are all the same and were told to try again.
    pub polls: Vec<usize>,
    /// How long the client has been idle since it last acted, if it has acted since the page loaded.
    pub idle_millis: Option<u64>,
}

/// The id of a page's target, or else its connection.
pub type Page = Result<String, usize>;

/// What is known of a page without its events.
#[derive(Default)]
pub struct PageState {
    pub url: String,
    /// What holds once it has loaded, if it may be loading.
    pub loaded_when: Option<String>,
}

/// A command that was sent while a document loaded.
pub struct Race {
    pub command: usize,
    pub load: usize,
    /// The first command after the load.
    pub end: usize,
}

impl History {
    /// No navigation is under way any more.
    pub fn settle(&mut self) {
        (self.first_action, self.navigation) = (None, None);
        self.idle_millis = None;
    }
}
