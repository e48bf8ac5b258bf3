//! DAP, as it stands in logs.

use debugspec_harness::Protocol;
use debugspec_harness::wire::traffic::Side;
use serde_json::Value;

use super::Dap;
use crate::import::{Form, Logs};

impl Logs for Dap {
    fn forms(&self) -> &'static [Form] {
        &[Form::Debugpy, Form::Helix, Form::NvimDap, Form::EmacsDape, Form::Delve, Form::LldbDap, Form::GdbDap]
    }

    fn sender(&self, message: &Value) -> Option<Side> {
        let is_adapters = Protocol::Dap.facts().server_commands.iter().any(|command| message["command"] == *command);
        match (message["type"].as_str().filter(|_| message["seq"].is_number())?, is_adapters) {
            ("request", false) | ("response", true) => Some(Side::Client),
            ("request" | "response" | "event", _) => Some(Side::Server),
            _ => None,
        }
    }

    fn parties(&self, form: Form) -> (Option<&'static str>, Option<&'static str>) {
        match form {
            Form::Helix => (Some("helix"), None),
            Form::NvimDap => (Some("neovim"), None),
            Form::EmacsDape => (Some("emacs"), None),
            Form::Delve => (None, Some("delve")),
            Form::LldbDap => (None, Some("lldb-dap")),
            Form::GdbDap => (None, Some("gdb")),
            Form::JsDebug => (None, Some("js-debug")),
            Form::Debugpy => (None, Some("debugpy")),
            _ => (None, None),
        }
    }

    fn names<'a>(&self, message: &'a Value) -> (Option<&'a str>, Option<&'a str>) {
        (message["arguments"]["clientID"].as_str().filter(|_| self.begins_connection(message)), None)
    }

    fn begins_connection(&self, command: &Value) -> bool {
        command["command"] == "initialize"
    }

    fn number(&self, message: &Value) -> Option<i64> {
        message["seq"].as_i64()
    }

    fn can_infer_envelope(&self) -> bool {
        false
    }
}
