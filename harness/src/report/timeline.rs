//! The last messages of a case, each with a caption that says what it is.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::Value;

use crate::wire::traffic::{Side, TrafficLine};

#[derive(Serialize)]
pub struct Moment<'a> {
    #[serde(flatten)]
    pub line: &'a TrafficLine,
    /// `command`, `reply`, `error` or `event`. A frame or an HTTP request has none.
    pub kind: Option<&'static str>,
    /// The method or event, which for a reply is that of its command.
    pub name: Option<String>,
    /// Whether that is the subject of the failure's cause.
    pub is_blamed: bool,
}

pub fn timeline<'a>(traffic: &'a [TrafficLine], blamed: Option<&str>) -> Vec<Moment<'a>> {
    let mut commands = HashMap::new();
    let moment = |line: &'a TrafficLine| {
        let (TrafficLine { connection, from, .. }, keys) = (line, line.keys());
        let string = |key| keys.get(key).and_then(Value::as_str).map(String::from);
        let named = ["method", "command", "event"].into_iter().find_map(string);
        let id = keys.get("id").map(|id| (*connection, id.to_string()));
        let is_refusal = keys.contains_key("error") || keys.get("success") == Some(&Value::Bool(false));
        let kind = match (from, string("type").as_deref()) {
            (_, Some("request")) => Some("command"),
            (_, Some("event")) => Some("event"),
            (Side::Client, None) => named.as_ref().map(|_| "command"),
            _ if is_refusal => Some("error"),
            (_, Some("response")) => Some("reply"),
            _ if id.is_some() => Some("reply"),
            _ => named.as_ref().map(|_| "event"),
        };
        if *from == Side::Client {
            commands.extend(id.clone().zip(named.clone()));
        }
        Moment { line, kind, name: named.or_else(|| commands.get(&id?).cloned()), is_blamed: false }
    };
    let mut moments: Vec<_> = traffic.iter().map(moment).collect();
    moments.iter_mut().for_each(|moment| moment.is_blamed = blamed.is_some() && moment.name.as_deref() == blamed);
    moments
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_are_captioned_even_when_cut_short() {
        let rows = [
            (1, Side::Client, r#"{"id":1,"method":"A.b","params":{"x":"… (9 more bytes)"#, "command A.b"),
            (2, Side::Client, r#"[430 bytes] {"id":1,"method":"C.d","par"#, "command C.d"),
            (1, Side::Server, r#"{"params":{"method":"GET"},"method":"A.happened"}"#, "event A.happened"),
            (1, Side::Server, r#"{"id":1,"error":{"code":-3… (9 more bytes)"#, "error A.b"),
            (2, Side::Server, r#"{"id":1,"result":{}}"#, "reply C.d"),
            (3, Side::Server, r#"{"type":"response","command":"next","success":false}"#, "error next"),
            (3, Side::Server, r#"{"type":"request","command":"runInTerminal"}"#, "command runInTerminal"),
            (0, Side::Client, "GET /json/version", " "),
        ];
        let traffic = rows.map(|(connection, from, text, _)| TrafficLine {
            connection,
            from,
            text: text.into(),
            left_out_after: 0,
        });
        let caption = |it: &Moment| format!("{} {}", it.kind.unwrap_or(""), it.name.as_deref().unwrap_or(""));
        let moments = timeline(&traffic, Some("C.d"));
        assert_eq!(moments.iter().map(caption).collect::<Vec<_>>(), rows.map(|row| row.3));
        let blamed = moments.iter().filter(|it| it.is_blamed).map(caption);
        assert_eq!(blamed.collect::<Vec<_>>(), ["command C.d", "reply C.d"]);
    }
}
