//! What changed between two revisions of a protocol, and in which messages a server meets each change.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::compare::{Action, Breaks, Comparison};
use super::{Model, Operation};

#[derive(Clone, Debug, Serialize)]
pub struct Change {
    pub item: Item,
    pub name: String,
    /// The path within the item, unless the change is to the item as a whole.
    pub field: Option<String>,
    pub action: Action,
    /// Worded to follow the name of the field or item.
    pub detail: String,
    /// The commands and events in which a server sends what changed, and those in which it receives it.
    pub sent_in: BTreeSet<String>,
    pub received_in: BTreeSet<String>,
    /// Those of them in which a server that was right by the old revision may be wrong by the new.
    pub breaks: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Item {
    Command,
    Event,
    Type,
}

/// Commands first, then events, then types, each in the order of their names.
pub fn changes(old: &Model, new: &Model) -> Vec<Change> {
    let types: BTreeMap<_, _> =
        names(&old.types, &new.types).map(|name| (name, compare_type(old, new, name))).collect();
    let mut routes: BTreeMap<&str, Routes> = BTreeMap::new();
    let mut changes = Vec::new();
    for (item, before, after) in
        [(Item::Command, &old.commands, &new.commands), (Item::Event, &old.events, &new.events)]
    {
        for name in names(before, after) {
            let server_begins = item == Item::Event || new.protocol.facts().server_commands.contains(&name);
            let halves = compare_operation(old, new, before.get(name), after.get(name));
            for (half, is_sent) in halves.into_iter().zip([server_begins, !server_begins]) {
                reachable(&half.types, &types)
                    .into_iter()
                    .for_each(|it| routes.entry(it).or_default().add(name, is_sent));
                let mut own = Routes::default();
                own.add(name, is_sent);
                changes.extend(own.changes(item, name, &half));
            }
        }
    }
    for (name, comparison) in &types {
        changes.extend(routes.remove(name).unwrap_or_default().changes(Item::Type, name, comparison));
    }
    changes
}

#[derive(Default)]
struct Routes {
    sent: BTreeSet<String>,
    received: BTreeSet<String>,
}

impl Routes {
    fn add(&mut self, operation: &str, is_sent: bool) {
        if is_sent { &mut self.sent } else { &mut self.received }.insert(operation.into());
    }

    fn changes(&self, item: Item, name: &str, comparison: &Comparison) -> impl Iterator<Item = Change> {
        comparison.differences.iter().map(move |difference| {
            let sent = self.sent.iter().filter(|_| difference.breaks.sender);
            let received = self.received.iter().filter(|_| difference.breaks.receiver);
            Change {
                item,
                name: name.into(),
                field: Some(difference.field.clone()).filter(|field| !field.is_empty()),
                action: difference.action,
                detail: difference.detail.clone(),
                sent_in: self.sent.clone(),
                received_in: self.received.clone(),
                breaks: sent.chain(received).cloned().collect(),
            }
        })
    }
}

fn compare_type<'a>(old: &'a Model, new: &'a Model, name: &str) -> Comparison<'a> {
    let mut comparison = Comparison::new(old, new);
    match (old.types.get(name), new.types.get(name)) {
        (Some(before), Some(after)) => comparison.shape("", before, after),
        // The fields that hold it have changed too, and they tell whether that breaks.
        (Some(_), None) => comparison.note("", Action::Removed, "is removed", Breaks::NEITHER),
        (None, _) => comparison.note("", Action::Added, "is added", Breaks::NEITHER),
    }
    if new.protocol.facts().claims_type == Some(name) {
        // A capability is claimed as a command is, so its removal counts as that of a command does.
        let removals = comparison.differences.iter_mut().filter(|difference| difference.action == Action::Removed);
        removals.for_each(|removal| removal.breaks = Breaks::BOTH);
    }
    comparison
}

/// The operation with its parameters, and then its result, which travels the other way.
fn compare_operation<'a>(
    old: &'a Model,
    new: &'a Model,
    before: Option<&'a Operation>,
    after: Option<&'a Operation>,
) -> [Comparison<'a>; 2] {
    let [mut there, mut back] = [(); 2].map(|()| Comparison::new(old, new));
    match (before, after) {
        (Some(before), Some(after)) => {
            let [parameters, returns] = new.protocol.facts().field_prefixes;
            there.flags("", [before.deprecated, before.experimental], [after.deprecated, after.experimental]);
            there.fields(parameters, &before.parameters, &after.parameters);
            back.fields(returns, &before.returns, &after.returns);
            back.types.extend(new.protocol.facts().error_type.filter(|_| !after.returns.is_empty()));
        }
        (Some(_), None) => there.note("", Action::Removed, "is removed", Breaks::BOTH),
        (None, _) => there.note("", Action::Added, "is added", Breaks::NEITHER),
    }
    [there, back]
}

fn reachable<'a>(roots: &BTreeSet<&'a str>, types: &BTreeMap<&str, Comparison<'a>>) -> BTreeSet<&'a str> {
    let (mut reached, mut pending) = (BTreeSet::new(), Vec::from_iter(roots.iter().copied()));
    while let Some(name) = pending.pop() {
        if reached.insert(name) {
            pending.extend(types.get(name).into_iter().flat_map(|comparison| &comparison.types));
        }
    }
    reached
}

fn names<'a, T>(old: &'a BTreeMap<String, T>, new: &'a BTreeMap<String, T>) -> impl Iterator<Item = &'a str> {
    old.keys().chain(new.keys()).map(String::as_str).collect::<BTreeSet<_>>().into_iter()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// `A.take` receives the fields two references deep, and `A.give` and `A.told` send them so.
    fn model(fields: &Value) -> Model {
        let outer = json!([{"name": "outer", "$ref": "Outer"}]);
        let node = |id: &str, optional: bool| {
            let next = json!({"name": "next", "optional": true, "$ref": id});
            json!({"id": id, "type": "object", "properties": [next, {"name": "n", "optional": optional, "type": "integer"}]})
        };
        let domain = json!({
            "domain": "A",
            "commands": [{"name": "take", "parameters": outer}, {"name": "give", "returns": outer}],
            "events": [{"name": "told", "parameters": outer}],
            "types": [
                {"id": "Outer", "type": "array", "items": {"$ref": "Inner"}},
                {"id": "Inner", "type": "object", "properties": fields},
                {"id": "Text", "type": "string"},
                node("Node", false), node("SameNode", false), node("LooseNode", true),
            ],
        });
        Model::parse(&json!({"domains": [domain]}).to_string()).unwrap()
    }

    fn broken(old: &Model, new: &Model) -> Vec<String> {
        let changes = changes(old, new);
        assert!(!changes.is_empty());
        changes.into_iter().flat_map(|change| change.breaks).collect::<BTreeSet<_>>().into_iter().collect()
    }

    #[test]
    fn what_breaks_a_sender_one_way_breaks_a_receiver_the_other() {
        let field = |mut shape: Value| {
            shape["name"] = "x".into();
            json!([shape])
        };
        let (of, named) = (|base| field(json!({"type": base})), |name| field(json!({"$ref": name})));
        let choices = |values: &[&str]| field(json!({"type": "string", "enum": values}));
        let array = |base| field(json!({"type": "array", "items": {"type": base}}));
        let optional = field(json!({"type": "string", "optional": true}));
        let (neither, both) =
            ((&[][..], &[][..]), (&["A.give", "A.take", "A.told"][..], &["A.give", "A.take", "A.told"][..]));
        let narrowing = (&["A.give", "A.told"][..], &["A.take"][..]);
        for (old, new, (forwards, backwards)) in [
            (json!([]), of("string"), narrowing),
            (json!([]), optional.clone(), neither),
            (optional, of("string"), narrowing),
            (choices(&["a", "b"]), choices(&["a"]), narrowing),
            (choices(&["a"]), choices(&["b"]), both),
            (of("string"), choices(&["a"]), narrowing),
            (of("number"), of("integer"), narrowing),
            (of("any"), of("boolean"), narrowing),
            (of("string"), of("integer"), both),
            (array("number"), array("integer"), narrowing),
            (of("string"), array("string"), both),
            (of("string"), named("Text"), neither),
            (of("string"), field(json!({"$ref": "Text", "type": "$ref"})), neither),
            (named("Node"), named("SameNode"), neither),
            (named("LooseNode"), named("Node"), narrowing),
            (of("string"), field(json!({"type": "string", "deprecated": true})), neither),
        ] {
            assert_eq!(broken(&model(&old), &model(&new)), forwards, "{old} to {new}");
            assert_eq!(broken(&model(&new), &model(&old)), backwards, "{new} to {old}");
        }
    }

    #[test]
    fn a_type_that_only_a_new_field_leads_to_breaks_nothing() {
        let mut new = model(&json!([{"name": "x", "optional": true, "$ref": "LooseNode"}]));
        new.types.get_mut("A.LooseNode").unwrap().properties[1].optional = false;
        assert_eq!(broken(&model(&json!([])), &new), [""; 0]);
    }

    #[test]
    fn a_removed_operation_breaks_and_an_added_one_does_not() {
        let (whole, mut less) = (model(&json!([])), model(&json!([])));
        less.commands.remove("A.take");
        less.events.clear();
        assert_eq!(broken(&whole, &less), ["A.take", "A.told"]);
        assert_eq!(broken(&less, &whole), [""; 0]);
    }

    #[test]
    fn an_adapter_sends_the_arguments_of_a_reverse_request() {
        let model = |required: &[&str]| {
            let request = json!({"properties": {"arguments": {"$ref": "#/definitions/Arguments"}}});
            let arguments = json!({"type": "object", "properties": {"x": {}}, "required": required});
            let definitions = json!({"RunInTerminalRequest": request, "NextRequest": request, "Arguments": arguments});
            Model::parse(&json!({"definitions": definitions}).to_string()).unwrap()
        };
        assert_eq!(broken(&model(&[]), &model(&["x"])), ["runInTerminal"]);
        assert_eq!(broken(&model(&["x"]), &model(&[])), ["next"]);
    }
}
