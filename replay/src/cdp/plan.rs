//! A recording made ready to replay: what to send, what to wait for, and where each id comes from.

use std::collections::BTreeSet;
use std::time::Duration;

use debugspec_harness::manifest::Kind;
use serde_json::Value;

use crate::cdp::boxes::{Point, Rect};
use crate::cdp::events::Rule;
use crate::cdp::path::Path;
use crate::cdp::values::Substance;

/// Commands, events, variables and connections refer to each other by their index in these lists.
#[derive(Debug, Default)]
pub struct Plan {
    pub items: Vec<Item>,
    /// For each item, the index of the recording's entry that it comes from.
    pub entries: Vec<usize>,
    pub commands: Vec<Planned>,
    pub events: Vec<Expected>,
    pub variables: Vec<Variable>,
    pub connections: Vec<Connection>,
    pub requests: Vec<Request>,
    /// The commands that the client sends to each new tab, in order to be told of its page.
    pub tab_routine: Vec<usize>,
    /// The methods that got -32601 in the recording, so that the client evidently does without them.
    pub done_without: BTreeSet<String>,
    /// The methods that do the client's work, or whose results it goes on with.
    pub relied_on: BTreeSet<String>,
    /// The needed events that only a script of the client's own sets off, which a stand-in does not.
    pub of_elided_scripts: BTreeSet<String>,
    /// Whether the client works in a page that is older than its wish to be attached to pages.
    pub has_old_page: bool,
    /// Whether a command reaches a page that the server opened by itself.
    pub touches_servers_page: bool,
    pub keeps_results: bool,
    /// Whether the client takes `Page.frameStoppedLoading` for a load.
    pub stop_is_load: bool,
}

/// The conversation in its recorded order.
#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    Step(String),
    Request(usize),
    Open(usize),
    Send(usize),
    /// The reply had come before what follows was sent.
    Reply(usize),
    /// What follows makes no sense until this event has come.
    Gate(usize),
    Close(usize),
}

/// A discovery request that succeeded.
#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub binds: Vec<(Path, usize)>,
}

#[derive(Clone, Debug)]
pub struct Connection {
    pub kind: Kind,
    /// For a page's own socket, the variable of its target.
    pub target: Option<usize>,
    /// The fixture that such a page showed before the client came.
    pub url: Option<String>,
    /// The WebSocket extensions that the client offered.
    pub offer: Option<String>,
}

/// A connection, and the variable of a flat session on it.
pub type Session = (usize, Option<usize>);

#[derive(Clone, Debug, Default)]
pub struct Planned {
    /// Its index among the recording's entries.
    pub entry: usize,
    pub session: Session,
    /// None for a tab, a worker and the like, of which a manifest says nothing. Not used for a connection's own session.
    pub kind: Option<Kind>,
    pub method: String,
    pub params: Value,
    /// The id that the client gave it, if that is a small number.
    pub id: Option<i64>,
    /// It travels inside a `Target.sendMessageToTarget`.
    pub is_nested: bool,
    /// The load that it waits for, although the client did not: it needs the new document, and won that race.
    pub after: Option<usize>,
    pub aims: Vec<Aim>,
    /// The places in its result of the boxes that later commands aim at.
    pub boxes: Vec<Path>,
    /// What shows in its result that earlier input had its effect.
    pub signs: Vec<Sign>,
    /// What its recorded result held of the page.
    pub substance: Option<Substance>,
    /// The earlier commands whose effect it checks, the likeliest first.
    pub checks: Vec<usize>,
    /// For how long it is sent again while its result is not as recorded, because the client polled or waited.
    pub patience: Duration,
    pub uses: Vec<(Path, usize)>,
    pub binds: Vec<(Path, usize)>,
    /// The earlier command that enabled this one's domain.
    pub enabler: Option<usize>,
    /// The value that a script has to give.
    pub value: Option<Value>,
    /// That script is the scenario's own, and not a stand-in.
    pub is_assertion: bool,
    /// It failed in the recording, or it races with a navigation or with the end of its session.
    pub may_fail: bool,
    /// It was not answered in the recording, or it races with the end of its session.
    pub may_be_silent: bool,
    /// If it resolves a node: whether that was a document in the recording.
    pub gives_document: Option<bool>,
    /// The logged server did not answer it as it should have.
    pub is_suspect: bool,
    /// It runs a real script, whose recorded result was no node.
    pub may_give_nothing: bool,
    /// The client is measured not to wait for its reply.
    pub ignores_reply: bool,
    /// Its recorded result had an `exceptionDetails` or an `errorText`, or may have one.
    pub may_throw: bool,
    /// It is not the client's but the replay's, so it gives no verdict on its method.
    pub added: bool,
}

/// A point in a command that the client took from a box.
#[derive(Clone, Debug)]
pub struct Aim {
    /// The object that has its `x` and `y`. There is none in a script, which is searched for the numbers.
    pub place: Option<Path>,
    pub point: Point,
    pub is_whole_number: bool,
    pub recorded: Rect,
    /// The command that gave the box, and which of its `boxes` it is.
    pub source: (usize, usize),
}

/// A part of what a script gave.
#[derive(Clone, Debug)]
pub struct Sign {
    pub place: Path,
    /// True, or a text that it has to contain.
    pub wanted: Value,
    /// Whether the recording shows that it is the effect of input. If not, another value may do as well.
    pub is_certain: bool,
}

#[derive(Clone, Debug)]
pub struct Expected {
    /// Its index among the recording's entries.
    pub entry: usize,
    pub session: Session,
    pub rule: &'static Rule,
    /// Those of the rule's `same_ids` in which the client is measured not to mind a wrong id.
    pub ignored_ids: Vec<&'static str>,
    /// How many items of the plan come before it.
    pub position: usize,
    /// The values that a live event has to share with it.
    pub key: String,
    /// The keys that it would have without a value that the client is measured to do without.
    pub lesser_keys: Vec<String>,
    /// The ids that a live event has to share with it, by JSON pointer.
    pub same_ids: Vec<(&'static str, usize)>,
    pub pick: Pick,
    pub binds: Vec<(Path, usize)>,
    /// If one of these commands did not succeed, the event cannot come and is not waited for.
    pub causes: Vec<usize>,
    /// Another server may not send it, so it is used only if it is there.
    pub optional: bool,
    /// It announces a page that was there before the client asked to be told of pages.
    pub is_of_old_page: bool,
}

/// Which of the live events that fit is the one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pick {
    Nth(usize),
    /// The first that came after this command was sent.
    FirstAfter(usize),
    /// The first that no other expected event has taken.
    Unclaimed,
    Latest,
}

/// One recorded id, from where it is introduced until the same value is introduced again.
#[derive(Clone, Debug)]
pub struct Variable {
    pub kind: String,
    pub target: Option<Listed>,
    /// Whether any command has it.
    pub is_used: bool,
    /// The first few: an id that every reply repeats would otherwise make each use cost more than the last.
    pub sources: Vec<Source>,
}

/// A target that the client found, and cannot do without.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Listed {
    Engine,
    FirstPage,
    Tab,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    /// A discovery request, which is over by the time that anything needs it.
    Request,
    Reply(usize),
    Event(usize),
}
