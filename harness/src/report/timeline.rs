//! The last messages of a case, each with a caption that says what it is.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::Value;

use crate::case::failure::{Cause, CauseKind};
use crate::wire::traffic::{Side, TrafficLine};

#[derive(Serialize)]
pub struct Moment<'a> {
    #[serde(flatten)]
    pub line: &'a TrafficLine,
    /// `command`, `reply`, `error` or `event`. A frame or an HTTP request has none.
    pub kind: Option<&'static str>,
    /// The method or event, which for a reply is that of its command.
    pub name: Option<String>,
    /// Whether it is the message at fault, or the command that this came of.
    pub is_blamed: bool,
}

pub fn timeline<'a>(traffic: &'a [TrafficLine], cause: Option<&Cause>) -> Vec<Moment<'a>> {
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
    for index in cause.map(|cause| at_fault(&moments, cause)).into_iter().flatten().flatten() {
        moments[index].is_blamed = true;
    }
    moments
}

/// The places of the message at fault and of its command, as far as they are shown.
fn at_fault(moments: &[Moment], Cause { kind, subject, .. }: &Cause) -> [Option<usize>; 2] {
    let is_named = |moment: &Moment| subject.is_some() && moment.name == *subject;
    let is_command = |moment: &Moment| moment.kind == Some("command");
    let answers = |reply: &Moment, command: &Moment| {
        let (of_reply, of_command) = (reply.line.keys(), command.line.keys());
        let is_pair = |(one, other)| of_reply.contains_key(one) && of_reply.get(one) == of_command.get(other);
        let is_answer = reply.line.from != command.line.from && reply.line.connection == command.line.connection;
        is_answer && is_command(command) && [("id", "id"), ("request_seq", "seq")].into_iter().any(is_pair)
    };
    let is_unanswered = |command: &Moment| is_command(command) && !moments.iter().any(|it| answers(it, command));
    let last = |fits: &dyn Fn(&Moment) -> bool| moments.iter().rposition(fits);
    let message = match kind {
        CauseKind::NoEvent => last(&is_command),
        CauseKind::NoReply | CauseKind::Disconnected => last(&|it| is_named(it) && is_unanswered(it)),
        CauseKind::Refused => last(&|it| is_named(it) && it.kind == Some("error")),
        _ => last(&|it| is_named(it) && !is_command(it)).or_else(|| last(&is_named)),
    };
    [message, message.and_then(|reply| last(&|command| answers(&moments[reply], command)))]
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
        let cause = |subject: &str, kind| Cause { kind, subject: Some(subject.into()), ..Cause::default() };
        let moments = timeline(&traffic, Some(&cause("C.d", CauseKind::WrongValue)));
        assert_eq!(moments.iter().map(caption).collect::<Vec<_>>(), rows.map(|row| row.3));
        let blamed = moments.iter().filter(|it| it.is_blamed).map(caption);
        assert_eq!(blamed.collect::<Vec<_>>(), ["command C.d", "reply C.d"]);
    }

    #[test]
    fn of_several_commands_of_one_name_only_the_one_at_fault_is_marked() {
        let texts = [r#"{"id":1,"method":"A.b"}"#, r#"{"id":2,"method":"A.b"}"#, r#"{"id":2,"result":{}}"#];
        let traffic = texts.map(|text| TrafficLine {
            connection: 1,
            from: if text.contains("method") { Side::Client } else { Side::Server },
            text: text.into(),
            left_out_after: 0,
        });
        let marks = |kind| {
            let cause = Cause { kind, subject: Some("A.b".into()), ..Cause::default() };
            timeline(&traffic, Some(&cause)).iter().map(|it| it.is_blamed).collect::<Vec<_>>()
        };
        assert_eq!(marks(CauseKind::NoReply), [true, false, false]);
        assert_eq!(marks(CauseKind::Breach), [false, true, true]);
    }
}
