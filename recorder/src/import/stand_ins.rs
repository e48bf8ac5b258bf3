//! Following what came of a script that was cut. A replay runs a stand-in for it, whose result has none of the real
//! one's methods, so a script that uses that result has to become a stand-in too.

use std::collections::HashSet;

use debugspec_handshakes::elide::{self, SCRIPT_KEYS};
use serde_json::Value;

use super::mend;

#[derive(Default)]
pub struct StandIns {
    /// The lines of the commands whose results will be hollow.
    asked: HashSet<usize>,
    /// The session and id of each such result.
    hollow: HashSet<(String, String)>,
}

impl StandIns {
    /// Whether the command's script was elided here.
    pub fn command(&mut self, command: &mut Value, line: usize) -> bool {
        let params = &command["params"];
        let is_hollow = |object| name(command, object).is_some_and(|name| self.hollow.contains(&name));
        let uses_hollow = is_hollow(params) || params["arguments"].as_array().into_iter().flatten().any(is_hollow);
        if command["method"] == "Runtime.releaseObject" {
            name(command, params).map(|name| self.hollow.remove(&name));
        } else if uses_hollow || SCRIPT_KEYS.iter().any(|key| params[key].as_str().and_then(elide::parts).is_some()) {
            self.asked.insert(line);
        }
        uses_hollow && mend::elide_function(command)
    }

    /// `line` is that of the command which it answers.
    pub fn reply(&mut self, reply: &Value, line: usize) {
        if self.asked.remove(&line) {
            let result = &reply["result"]["result"];
            let properties = result.as_array().into_iter().flatten().map(|property| &property["value"]);
            self.hollow.extend(properties.chain([result]).filter_map(|object| name(reply, object)));
        }
    }
}

fn name(message: &Value, object: &Value) -> Option<(String, String)> {
    let id = object["objectId"].as_str()?;
    Some((message["sessionId"].as_str().unwrap_or_default().into(), id.into()))
}
