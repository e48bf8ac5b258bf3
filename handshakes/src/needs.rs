//! What a real client cannot do without in one scenario, as `recorder needs` measured it.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use debugspec_harness::schema::{Base, Model, Shape};
use debugspec_harness::{Error, Result, json, text};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Format 2 has `opening`, and the kinds `value`, `effect` and `first_page`.
pub const FORMAT: u32 = 2;

/// Each habit was taken away from a working server on its own. One that is in no list was not measured.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Needs {
    pub format: u32,
    pub client: String,
    pub version: String,
    pub scenario: String,
    /// The server that the habits were taken from, as it names itself.
    pub server: String,
    /// For a feature: the scenario whose needs hold for each habit that is not listed here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub opening: Option<String>,
    /// Without each of these the client broke in two runs of two, or in one with an error that names the method.
    pub needs: Vec<Need>,
    /// The client completed the scenario without each of these.
    pub survives: Vec<Habit>,
    /// Without each of these the client broke in some runs only.
    pub unsettled: Vec<Habit>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Need {
    #[serde(flatten)]
    pub habit: Habit,
    /// The step that breaks.
    pub step: String,
    /// How it breaks, in the client's words if it had any.
    pub symptom: String,
}

/// Something that a working server does.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Habit {
    /// It answers the method, rather than with -32601, on every session.
    Method {
        method: String,
    },
    /// It replies to the method, besides carrying it out.
    Reply {
        method: String,
    },
    /// The same two on the sessions of pages alone, for a method that is sent elsewhere too.
    MethodOnPages {
        method: String,
    },
    ReplyOnPages {
        method: String,
    },
    /// If it lacks the method, it says so with the usual code and words, and not with another error.
    Wording {
        method: String,
    },
    /// It sends the event. A `Page.lifecycleEvent` is also measured for each `name`.
    Event {
        event: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        name: Option<String>,
    },
    /// It includes a field in the result or event `message`.
    Field {
        message: String,
        /// Keys joined by dots, with no array indices: `frameTree.frame.loaderId`.
        path: String,
        /// The type and field in the schema: `Page.Frame.loaderId`.
        declared: String,
        optional: bool,
    },
    /// That part of the result or event `message` is not [hollow](is_hollow).
    Value {
        message: String,
        /// As for a field.
        path: String,
    },
    /// It carries the method out, besides answering it.
    Effect {
        method: String,
    },
    /// The id in this field is the one that the same thing has elsewhere.
    Id {
        message: String,
        path: String,
    },
    /// While `method` is outstanding, it sends the event on that session before the reply.
    EventBeforeReply {
        event: String,
        method: String,
    },
    /// It replies to `method` before it sends the event on that session.
    ReplyBeforeEvent {
        event: String,
        method: String,
    },
    /// After `Page.navigate`, it sends the event before the [`milestone`] `later`.
    EventBeforeEvent {
        event: String,
        later: String,
    },
    /// It has a page open when the client comes.
    FirstPage,
    /// It replies only once to each command.
    SingleReply,
    /// It names a command's session in the reply.
    SessionInReply,
    /// It keeps to a rule of the wire or the envelope, as the protocol's monitor names it.
    Rule {
        rule: String,
    },
}

impl Needs {
    /// Where the needs that go with a recording are kept: `x.needs.json` for `x.jsonl`.
    pub fn beside(recording: &Path) -> PathBuf {
        recording.with_extension("needs.json")
    }

    pub fn load(path: &Path) -> Result<Self> {
        Self::parse(path, &text::read(path)?)
    }

    /// Those that are kept beside a recording, if there are any.
    pub fn load_beside(recording: &Path) -> Result<Option<Self>> {
        let file = Self::beside(recording);
        let completed = |needs: Self| {
            let opening = needs.opening.as_ref().map(|name| file.with_file_name(format!("../{name}.needs.json")));
            needs.completed(&file, opening.filter(|file| file.exists()).as_deref().map(Self::load).transpose()?)
        };
        file.exists().then(|| completed(Self::load(&file)?)).transpose()
    }

    /// With what its opening adds. If that is not given, it is the bundled client's. `path` names these in errors.
    pub(crate) fn completed(mut self, path: &Path, opening: Option<Self>) -> Result<Self> {
        let Some(name) = self.opening.take() else { return Ok(self) };
        let bundled =
            || crate::bundled().find(|it| (it.client, it.scenario) == (&self.client, &name))?.needs().transpose();
        let missing =
            || Error::in_file(path, format!("builds on {name}.needs.json, which is not in the folder above it"));
        let opening = opening.map(Ok).or_else(bundled).ok_or_else(missing)??;
        let own: BTreeSet<_> = self.habits().cloned().collect();
        self.needs.extend(opening.needs.into_iter().filter(|need| !own.contains(&need.habit)));
        self.survives.extend(opening.survives.into_iter().filter(|habit| !own.contains(habit)));
        self.unsettled.extend(opening.unsettled.into_iter().filter(|habit| !own.contains(habit)));
        Ok(self)
    }

    /// All that were measured.
    pub fn habits(&self) -> impl Iterator<Item = &Habit> {
        self.needs.iter().map(|need| &need.habit).chain(&self.survives).chain(&self.unsettled)
    }

    /// `path` names the text in errors.
    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let damaged = |cause| Error::in_file(path, format!("is not a result of `recorder needs`: {cause}"));
        match json::parse_as(text).map_err(damaged)? {
            Versioned { format: 1..=FORMAT } => json::parse_as(text).map_err(damaged),
            Versioned { format } => {
                Err(Error::in_file(path, format!("has format {format}, and this debugspec reads up to {FORMAT}")))
            }
        }
    }

    /// None if it was not measured, or if the client broke only at times.
    pub fn is_needed(&self, habit: &Habit) -> Option<bool> {
        self.need_of(habit).map(|_| true).or_else(|| self.survives.contains(habit).then_some(false))
    }

    pub fn need_of(&self, habit: &Habit) -> Option<&Need> {
        self.needs.iter().find(|need| need.habit == *habit)
    }

    /// With one habit on each line, so that a new measurement is easy to review.
    pub fn to_json(&self) -> String {
        let whole = serde_json::to_value(self).expect("maps have string keys");
        let fields = whole.as_object().into_iter().flatten().map(|(key, value)| match value.as_array() {
            Some(items) if !items.is_empty() => {
                let lines: Vec<_> = items.iter().map(json::to_string).collect();
                format!("  \"{key}\": [\n    {}\n  ]", lines.join(",\n    "))
            }
            _ => format!("  \"{key}\": {}", json::to_string(value)),
        });
        format!("{{\n{}\n}}\n", fields.collect::<Vec<_>>().join(",\n"))
    }
}

impl Habit {
    /// The method or event that it is about. For an order, that is the event, and for a rule of all replies, `envelope`.
    pub fn subject(&self) -> &str {
        match self {
            Self::Method { method: subject }
            | Self::Reply { method: subject }
            | Self::MethodOnPages { method: subject }
            | Self::ReplyOnPages { method: subject }
            | Self::Wording { method: subject }
            | Self::Effect { method: subject }
            | Self::Value { message: subject, .. }
            | Self::EventBeforeEvent { event: subject, .. }
            | Self::Event { event: subject, .. }
            | Self::Id { message: subject, .. }
            | Self::Field { message: subject, .. }
            | Self::EventBeforeReply { event: subject, .. }
            | Self::ReplyBeforeEvent { event: subject, .. } => subject,
            Self::FirstPage => "Target.getTargets",
            Self::SingleReply | Self::SessionInReply | Self::Rule { .. } => "envelope",
        }
    }
}

/// Whether a field holds an id. Names of fields mislead, so the type decides.
pub fn is_id(model: &Model, field: &Shape) -> bool {
    let shape = model.resolve(field);
    let name = field.reference.as_deref().unwrap_or_default();
    ["Id", "ID", "Identifier", "Handle"].iter().any(|ending| name.ends_with(ending))
        && matches!(shape.base, Base::String | Base::Integer)
        && shape.choices.is_empty()
}

/// Whether a value is a list with no items, an empty string, or a box with no area.
///
/// A box is a quad of eight numbers, or an object with a width and a height.
pub fn is_hollow(value: &Value) -> bool {
    match value {
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty() || quad_area(items) == Some(0.0),
        Value::Object(fields) => sides(fields).is_some_and(|sides| sides.iter().any(|side| fields[*side] == 0.0)),
        _ => false,
    }
}

/// Whether a value is a list, a string or a box.
pub fn can_be_hollow(value: &Value) -> bool {
    value.is_string() || value.is_array() || value.as_object().and_then(sides).is_some()
}

/// Makes a value [hollow](is_hollow), and says whether that changed it.
pub fn hollow_out(value: &mut Value) -> bool {
    if is_hollow(value) {
        return false;
    }
    match value {
        Value::String(text) => text.clear(),
        Value::Array(items) if quad_area(items).is_some() => items.fill(0.into()),
        Value::Array(items) => items.clear(),
        Value::Object(fields) => sides(fields).into_iter().flatten().for_each(|side| fields[side] = 0.into()),
        _ => {}
    }
    is_hollow(value)
}

fn sides(fields: &Map<String, Value>) -> Option<[&'static str; 2]> {
    let has = |sides: &[&str; 2]| sides.iter().all(|side| fields.get(*side).is_some_and(Value::is_number));
    [["width", "height"], ["clientWidth", "clientHeight"]].into_iter().find(has)
}

/// Half the cross product of the diagonals.
fn quad_area(items: &[Value]) -> Option<f64> {
    let numbers: Vec<_> = items.iter().take(9).map(Value::as_f64).collect::<Option<_>>()?;
    let [x1, y1, x2, y2, x3, y3, x4, y4] = numbers[..] else { return None };
    Some(((x3 - x1) * (y4 - y2) - (x4 - x2) * (y3 - y1)).abs() / 2.0)
}

/// The name of the point in a navigation that an event marks, if clients act on that point.
pub fn milestone<'a>(event: &'a str, params: &Value) -> Option<&'a str> {
    match event {
        "Network.responseReceived" | "Network.loadingFinished" => Some(event),
        "Page.frameNavigated" | "Runtime.executionContextCreated" => Some(event),
        "Page.lifecycleEvent" if params["name"] == "load" => Some("load"),
        _ => None,
    }
}

impl fmt::Display for Habit {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Method { method } => write!(formatter, "the method {method}"),
            Self::Reply { method } => write!(formatter, "a reply to {method}"),
            Self::MethodOnPages { method } => write!(formatter, "the method {method} on pages"),
            Self::ReplyOnPages { method } => write!(formatter, "a reply to {method} on pages"),
            Self::EventBeforeEvent { event, later } => write!(formatter, "{event} before {later}"),
            Self::Wording { method } => write!(formatter, "the usual error if {method} is missing"),
            Self::Id { message, path } => write!(formatter, "the right id in {path} of {message}"),
            Self::Event { event, name: None } => write!(formatter, "the event {event}"),
            Self::Event { event, name: Some(name) } => write!(formatter, "the event {event} named {name}"),
            Self::Field { message, path, .. } => write!(formatter, "the field {path} of {message}"),
            Self::Value { message, path } => write!(formatter, "something in {path} of {message}"),
            Self::Effect { method } => write!(formatter, "the effect of {method}"),
            Self::EventBeforeReply { event, method } => write!(formatter, "{event} before the reply to {method}"),
            Self::ReplyBeforeEvent { event, method } => write!(formatter, "the reply to {method} before {event}"),
            Self::FirstPage => formatter.write_str("a page that is open at the start"),
            Self::SingleReply => formatter.write_str("a single reply to each command"),
            Self::SessionInReply => formatter.write_str("the sessionId of a reply"),
            Self::Rule { rule } => write!(formatter, "messages that keep to the rule `{rule}`"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_reads_back_as_it_was_written() {
        let habit = Habit::Method { method: "Audits.enable".into() };
        let needs = Needs {
            format: FORMAT,
            client: "puppeteer".into(),
            version: "1.0.0".into(),
            scenario: "page".into(),
            server: "Chrome/1".into(),
            opening: None,
            needs: vec![Need { habit, step: "new_page".into(), symptom: "hangs".into() }],
            survives: vec![Habit::Event { event: "Page.lifecycleEvent".into(), name: Some("init".into()) }],
            unsettled: Vec::new(),
        };
        assert_eq!(Needs::parse(Path::new("x"), &needs.to_json()).unwrap(), needs);
    }

    #[test]
    fn a_feature_has_the_needs_of_its_opening_unless_it_says_otherwise() {
        let text = |opening: &str| {
            format!(
                r#"{{"format": 2, "client": "puppeteer", "version": "1", "scenario": "x", "server": "s", "opening": "{opening}",
                "needs": [{{"kind": "method", "method": "Network.enable", "step": "x", "symptom": "hangs"}}],
                "survives": [], "unsettled": []}}"#
            )
        };
        let load = |opening| Needs::parse(Path::new("x"), &text(opening))?.completed(Path::new("x"), None);
        let needs = load("page").unwrap();
        let is_needed = |method: &str| needs.is_needed(&Habit::Method { method: method.into() });
        assert_eq!(["Network.enable", "Page.enable", "WebMCP.enable"].map(is_needed), [true, true, false].map(Some));
        assert!(!needs.survives.contains(&Habit::Method { method: "Network.enable".into() }));
        assert!(load("other").unwrap_err().to_string().contains("builds on other.needs.json"));
    }

    #[test]
    fn a_newer_format_is_named() {
        let error = Needs::parse(Path::new("x"), r#"{"format": 3}"#).unwrap_err();
        assert_eq!(error.to_string(), "x: has format 3, and this debugspec reads up to 2");
    }

    #[test]
    fn lists_strings_and_boxes_can_be_hollow() {
        use serde_json::json;
        for (mut full, hollow) in [
            (json!("a"), json!("")),
            (json!([[0, 0, 4, 0, 4, 2, 0, 2]]), json!([])),
            (json!([1, 1, 4, 1, 4, 2, 1, 2]), json!([0, 0, 0, 0, 0, 0, 0, 0])),
            (json!({"x": 1, "width": 3, "height": 2.5}), json!({"x": 1, "width": 0, "height": 0})),
        ] {
            assert!(!is_hollow(&full) && hollow_out(&mut full) && !hollow_out(&mut full));
            assert_eq!(full, hollow);
        }
        assert!(is_hollow(&json!([1, 1, 4, 1, 4, 1, 1, 1])));
        assert!(!hollow_out(&mut json!({"id": 1})) && !hollow_out(&mut json!(7)));
    }
}
