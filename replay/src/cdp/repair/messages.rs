//! Reading the messages of a CDP log, and making new ones.

use debugspec_handshakes::{Content, EXPECTED, Message, SessionKey, Transcript};
use debugspec_harness::protocols::cdp::methods::is_work;
use serde_json::{Value, json};

use crate::repro::changes::Changes;

/// Far from the ids that clients use.
const FIRST_ADDED_ID: usize = 1 << 30;

pub trait CdpMessage {
    /// Whether this is a navigation that could not get its page.
    fn failed_to_load(&self) -> bool;

    /// This command with changed parameters.
    fn sent_with(&self, change: impl FnOnce(&mut Value)) -> Content;

    /// Another command with the id of this one.
    fn sent_as(&self, method: &str, params: Value) -> Content;

    fn reply_with(&self, result: Value) -> Content;

    /// The reply that this command should have got: a success, or else any.
    fn expected_reply(&self, has_to_succeed: bool) -> Content;
}

pub trait CdpChanges {
    /// Adds a command, and gives its id.
    fn add_command(&mut self, before: usize, session: SessionKey, method: &str, params: Value) -> usize;

    /// Adds a command with its result.
    fn add_call(&mut self, before: usize, session: SessionKey, method: &str, params: Value, result: Value);

    /// Adds an event that the logged server should have sent.
    fn expect(&mut self, before: usize, session: SessionKey, method: &str, params: Value);
}

impl CdpMessage for Message<'_> {
    fn failed_to_load(&self) -> bool {
        self.result()["errorText"].as_str().is_some_and(|text| !text.is_empty())
    }

    fn sent_with(&self, change: impl FnOnce(&mut Value)) -> Content {
        let mut params = self.body.clone();
        change(&mut params);
        self.sent_as(self.name, params)
    }

    fn sent_as(&self, method: &str, params: Value) -> Content {
        let message = on(self.session, json!({"id": self.json["id"], "method": method, "params": params}));
        Content::Send { connection: self.session.0, message }
    }

    fn reply_with(&self, result: Value) -> Content {
        received(self.session, json!({"id": self.json["id"], "result": result}))
    }

    fn expected_reply(&self, has_to_succeed: bool) -> Content {
        let mut reply = json!({"id": self.json["id"]});
        if has_to_succeed {
            reply["result"] = json!({});
        }
        reply[EXPECTED] = true.into();
        received(self.session, reply)
    }
}

impl CdpChanges for Changes {
    fn add_command(&mut self, before: usize, session: SessionKey, method: &str, params: Value) -> usize {
        let id = FIRST_ADDED_ID + self.additions();
        let message = on(session, json!({"id": id, "method": method, "params": params}));
        self.add(before, Content::Send { connection: session.0, message });
        id
    }

    fn add_call(&mut self, before: usize, session: SessionKey, method: &str, params: Value, result: Value) {
        let id = self.add_command(before, session, method, params);
        self.add(before, received(session, json!({"id": id, "result": result})));
    }

    fn expect(&mut self, before: usize, session: SessionKey, method: &str, params: Value) {
        self.add(before, received(session, json!({"method": method, "params": params, EXPECTED: true})));
    }
}

/// The entry of the last command that does more than set a session up.
pub fn last_work(log: &Transcript) -> usize {
    log.commands.iter().rfind(|command| is_work(command.name)).map_or(0, |command| command.entry)
}

/// Whether this is a script that waits for a promise, and the client did other work on its session meanwhile.
pub fn went_on_after(log: &Transcript, script: &Message) -> bool {
    let later = &log.commands[log.commands.partition_point(|command| command.entry <= script.entry)..];
    let works = |it: &Message| it.session == script.session && is_work(it.name) && it.succeeded() && !it.is_expected();
    script.body["awaitPromise"] == true && later.iter().any(works)
}

pub fn received(session: SessionKey, message: Value) -> Content {
    Content::Receive { connection: session.0, message: on(session, message) }
}

fn on((_, session): SessionKey, mut message: Value) -> Value {
    if let Some(session) = session {
        message["sessionId"] = session.into();
    }
    message
}
