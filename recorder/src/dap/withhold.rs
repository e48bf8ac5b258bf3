//! Taking habits away from a working adapter, on one connection.

use std::collections::HashMap;

use debugspec_handshakes::needs::Habit;
use debugspec_harness::case::breach::SCHEMA;
use debugspec_harness::json;
use debugspec_harness::protocols::dap::{codec, rule};
use serde_json::{Value, json};

use crate::stage::Withholding;

pub struct Withholder {
    withholding: Withholding,
    /// The commands of the requests that are to be refused, by their `seq`.
    refused: HashMap<Value, Value>,
    /// A response, and the event that is to overtake it.
    held: Option<(Habit, String, Vec<u8>)>,
}

impl Withholder {
    pub fn new(withholding: Withholding) -> Self {
        Self { withholding, refused: HashMap::new(), held: None }
    }

    /// The adapter gets a harmless request in the place of one that is to be refused.
    pub fn request(&mut self, request: &mut Value) {
        let method = request["command"].as_str().unwrap_or_default().into();
        if request["type"] == "request" && self.withholds(&Habit::Method { method }) {
            self.refused.insert(request["seq"].clone(), request["command"].take());
            *request = json!({"seq": request["seq"], "type": "request", "command": "threads"});
        }
    }

    /// The bytes that the editor gets for a message of the adapter's, or in a lull.
    pub fn answer(&mut self, message: Option<Value>) -> Vec<u8> {
        let Some(mut message) = message else { return self.held.take().map(|held| held.2).unwrap_or_default() };
        let is_response = message["type"] == "response";
        if let Some(command) = self.refused.remove(&message["request_seq"]) {
            let refusal = json!({"command": command, "success": false, "message": "not supported", "body": {}});
            message = json::merged(message, refusal);
        }
        let name = message[if is_response { "command" } else { "event" }].as_str().unwrap_or_default().to_owned();
        let whole = match is_response {
            true => Habit::Reply { method: name.clone() },
            false => Habit::Event { event: name.clone(), name: None },
        };
        if self.withholds(&whole) {
            return Vec::new();
        }
        for habit in &self.withholding.habits {
            if matches!(habit, Habit::Field { message: of, path, .. } if *of == name && remove(&mut message, path)) {
                self.withholding.note(habit);
            }
        }
        let mut bytes = self.spell(message, &name);
        if is_response && self.withholds(&Habit::SingleReply) {
            bytes = bytes.repeat(2);
        }
        self.reorder(bytes, &name, is_response)
    }

    fn reorder(&mut self, bytes: Vec<u8>, name: &str, is_response: bool) -> Vec<u8> {
        if let Some((habit, _, response)) = self.held.take_if(|(_, event, _)| !is_response && event == name) {
            self.withholding.note(&habit);
            return [bytes, response].concat();
        }
        let order = self.withholding.habits.iter().find_map(|habit| match habit {
            Habit::ReplyBeforeEvent { event, method } if is_response && method == name => Some((habit, event)),
            _ => None,
        });
        match order {
            Some((habit, event)) => {
                self.held.replace((habit.clone(), event.clone(), bytes)).map(|it| it.2).unwrap_or_default()
            }
            None => bytes,
        }
    }

    /// The bytes of a message, which break whichever rule is withheld.
    fn spell(&self, mut message: Value, name: &str) -> Vec<u8> {
        let (breaks, is_response) =
            (|rule: &str| self.withholds(&Habit::Rule { rule: rule.into() }), message["type"] == "response");
        if breaks(rule::SEQ) {
            message["seq"] = 0.into();
        }
        if name == "stopped" && breaks(rule::MESSAGE_SHAPE) {
            remove(&mut message, "type");
        }
        if is_response && breaks(rule::SUCCESS) {
            remove(&mut message, "success");
        }
        if name.starts_with("step") && breaks(rule::WRONG_COMMAND) {
            message["command"] = "next".into();
        }
        if is_response && breaks(rule::INTEGER_SPELLING) {
            message["request_seq"] = message["request_seq"].as_f64().into();
        }
        if name == "initialize" && breaks(SCHEMA) {
            message["body"]["supportsModulesRequest"] = "no".into();
        }
        let text = json::render(&message);
        if !text.is_ascii() && breaks(rule::UTF8) {
            codec::encode(text.chars().map(|letter| u8::try_from(letter).unwrap_or(b'?')).collect::<Vec<_>>())
        } else if breaks(rule::HEADER) {
            format!("Content-Length: {}\n\n{text}", text.len()).into()
        } else if name == "stopped" && breaks(rule::STRAY_OUTPUT) {
            [b"the program has stopped\n".into(), codec::encode(text)].concat()
        } else {
            codec::encode(text)
        }
    }

    /// Notes that the run has come to it, if so.
    fn withholds(&self, habit: &Habit) -> bool {
        let is_withheld = self.withholding.habits.contains(habit);
        if is_withheld {
            self.withholding.note(habit);
        }
        is_withheld
    }
}

/// Takes out the field at a path of keys, in every item of the lists on the way, and says whether there was one.
fn remove(value: &mut Value, path: &str) -> bool {
    match (value, path.split_once('.')) {
        (Value::Array(items), _) => items.iter_mut().map(|item| remove(item, path)).filter(|was| *was).count() > 0,
        (Value::Object(fields), Some((key, rest))) => fields.get_mut(key).is_some_and(|field| remove(field, rest)),
        (Value::Object(fields), None) => fields.shift_remove(path).is_some(),
        _ => false,
    }
}
