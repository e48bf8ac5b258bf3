//! Which live thread, frame or reference stands for each recorded one. It has no socket and no clock.

use std::collections::HashMap;

use serde_json::Value;

/// The arguments that hold an id. Each name is also the kind of that id.
pub const KINDS: [&str; 7] =
    ["threadId", "frameId", "variablesReference", "sourceReference", "memoryReference", "targetId", "requestId"];
/// These hold only for as long as the program stays stopped.
const OF_ONE_STOP: [&str; 3] = ["frameId", "variablesReference", "targetId"];

#[derive(Default)]
pub struct Bindings {
    /// Counts the times that the program has been set going.
    pub resumes: u64,
    /// By kind and recorded id: the live one, and the count of resumes when it was given.
    live: HashMap<(&'static str, Value), (Value, u64)>,
}

#[derive(Debug, PartialEq)]
pub enum Ids {
    Live,
    /// One is from an earlier stop, as it was in the recording.
    Stale,
    /// This adapter has given nothing in the place of one.
    Dead(&'static str),
}

impl Bindings {
    pub fn bind(&mut self, kind: &'static str, recorded: &Value, live: &Value) {
        let is_none = |id: &Value| id.is_null() || (*id == 0 && kind.ends_with("Reference"));
        match (is_none(recorded), is_none(live)) {
            (true, _) => {}
            (false, true) => drop(self.live.remove(&(kind, recorded.clone()))),
            (false, false) => drop(self.live.insert((kind, recorded.clone()), (live.clone(), self.resumes))),
        }
    }

    /// Learns from the recorded body of a response and the live one.
    pub fn learn(&mut self, recorded: &Value, live: &Value) {
        self.references(recorded, live);
        for (recorded, live) in pairs(&recorded["threads"], &live["threads"]) {
            // A stop says better which thread is meant.
            if !self.live.contains_key(&("threadId", recorded["id"].clone())) {
                self.bind("threadId", &recorded["id"], &live["id"]);
            }
        }
        for (list, kind) in [("stackFrames", "frameId"), ("targets", "targetId")] {
            for (recorded, live) in pairs(&recorded[list], &live[list]) {
                self.bind(kind, &recorded["id"], &live["id"]);
                self.bind(
                    "memoryReference",
                    &recorded["instructionPointerReference"],
                    &live["instructionPointerReference"],
                );
                self.bind(
                    "sourceReference",
                    &recorded["source"]["sourceReference"],
                    &live["source"]["sourceReference"],
                );
            }
        }
        for list in ["scopes", "variables"] {
            let (recorded, live) = (with_children(&recorded[list]), with_children(&live[list]));
            let by_name: HashMap<_, _> = live.iter().map(|item| (&item["name"], *item)).collect();
            for (index, recorded) in recorded.into_iter().enumerate() {
                let live = by_name.get(&recorded["name"]).or(live.get(index));
                self.references(recorded, live.unwrap_or(&&Value::Null));
            }
        }
    }

    /// Puts live ids in the place of the recorded ones.
    pub fn apply(&self, arguments: &mut Value) -> Ids {
        let mut ids = Ids::Live;
        for kind in KINDS {
            let Some(id) = arguments.get_mut(kind).filter(|id| !id.is_null()) else { continue };
            let Some((live, resumes)) = self.live.get(&(kind, id.clone())) else { return Ids::Dead(kind) };
            *id = live.clone();
            if OF_ONE_STOP.contains(&kind) && *resumes != self.resumes {
                ids = Ids::Stale;
            }
        }
        ids
    }

    fn references(&mut self, recorded: &Value, live: &Value) {
        for kind in ["variablesReference", "memoryReference"] {
            self.bind(kind, &recorded[kind], &live[kind]);
        }
    }
}

/// Each recorded item, with the live one at its position or null.
fn pairs<'a>(recorded: &'a Value, live: &'a Value) -> impl Iterator<Item = (&'a Value, &'a Value)> {
    recorded.as_array().into_iter().flatten().enumerate().map(move |(index, recorded)| (recorded, &live[index]))
}

fn with_children(list: &Value) -> Vec<&Value> {
    list.as_array().into_iter().flatten().filter(|item| item["variablesReference"].as_i64() > Some(0)).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn variables(items: &[(&str, i64)]) -> Value {
        let item = |(name, reference): &(&str, i64)| json!({"name": name, "variablesReference": reference});
        json!({"variables": items.iter().map(item).collect::<Value>()})
    }

    fn applied(bindings: &Bindings, reference: i64) -> (Ids, Value) {
        let mut arguments = json!({"variablesReference": reference});
        (bindings.apply(&mut arguments), arguments["variablesReference"].take())
    }

    #[test]
    fn variables_pair_by_name_and_then_by_position_among_those_with_children() {
        let mut bindings = Bindings::default();
        bindings.learn(
            &variables(&[("n", 0), ("a", 1), ("b", 2), ("c", 3)]),
            &variables(&[("b", 70), ("n", 0), ("z", 71)]),
        );
        assert_eq!(applied(&bindings, 2), (Ids::Live, json!(70)));
        assert_eq!(applied(&bindings, 1), (Ids::Live, json!(70)));
        assert_eq!(applied(&bindings, 3).0, Ids::Dead("variablesReference"));
    }

    #[test]
    fn a_reference_goes_stale_with_a_resume_and_a_thread_does_not() {
        let mut bindings = Bindings::default();
        bindings.learn(&variables(&[("a", 1)]), &variables(&[("a", 9)]));
        bindings.learn(&json!({"threads": [{"id": 0}]}), &json!({"threads": [{"id": 4242}]}));
        bindings.resumes += 1;
        assert_eq!(applied(&bindings, 1), (Ids::Stale, json!(9)));
        let mut arguments = json!({"threadId": 0});
        assert_eq!((bindings.apply(&mut arguments), arguments), (Ids::Live, json!({"threadId": 4242})));
    }
}
