//! What an import has to know of a protocol.

use debugspec_harness::wire::traffic::Side;
use serde_json::Value;

use super::inference::Ledger;
use super::logged::{Form, Logged};

pub trait Logs: Sync {
    /// The loggers that write only this protocol.
    fn forms(&self) -> &'static [Form];

    /// Who sent a message, by its shape. None if it has not the shape of one.
    fn sender(&self, message: &Value) -> Option<Side>;

    /// The client and the server, where only one program writes this form.
    fn parties(&self, form: Form) -> (Option<&'static str>, Option<&'static str>);

    /// What a message says of the name of the client, and of the server.
    fn names<'a>(&self, message: &'a Value) -> (Option<&'a str>, Option<&'a str>);

    /// Whether a command can only be the first of a connection.
    fn begins_connection(&self, _command: &Value) -> bool {
        false
    }

    /// Its place among those that its sender has sent on its connection, if messages are numbered.
    fn number(&self, _message: &Value) -> Option<i64> {
        None
    }

    /// Whether the id and session of a message that lost them can be worked out from the messages around it.
    fn can_infer_envelope(&self) -> bool;

    /// Why the log is of no use, if this message shows that.
    fn objection(&self, _logged: &Logged) -> Option<&'static str> {
        None
    }

    /// Undoes what the logger did to a message, as far as the earlier ones of its connection allow.
    fn restore(&self, _logged: &mut Logged, _ledger: &Ledger) {}
}
