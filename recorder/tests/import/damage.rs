//! Messages that are cut, broken or mixed, and logs that are refused.

use serde_json::{Value, json};

use crate::{imported, read};

const GAP: &str = " <<<<<( LOG TRUNCATED )>>>>> ";

/// Lines of Puppeteer 24: `>` is sent, `<` is received, and a `…` at the end is the logger's cut.
fn puppeteer(lines: &[&str]) -> String {
    let line = |line: &&str| {
        let way = if line.starts_with('>') { "SEND ►" } else { "RECV ◀" };
        let rest = if line.ends_with('…') { "... 90 more characters" } else { "" };
        format!("puppeteer:protocol:{way} [ '{}'{rest} ]\n", line[1..].trim_end_matches('…'))
    };
    lines.iter().map(line).collect()
}

fn bodies(log: impl AsRef<[u8]>) -> (Vec<Value>, String) {
    let (messages, summary) = imported(log);
    (messages.into_iter().map(|(_, _, message)| message).collect(), summary)
}

#[test]
fn a_cut_command_gets_the_envelope_of_its_reply_or_else_a_guess() {
    let (messages, summary) = bodies(puppeteer(&[
        r#">{"method":"Page.enable","id":7,"sessionId":"A"}"#,
        r#">{"method":"Runtime.evaluate","params":{"expression":"0123456789…"#,
        r#"<{"id":2,"result":{},"sessionId":"B"}"#,
        r#">{"method":"Page.navigate","params":{"url":"data:,abc…"#,
        r#"<{"id":7,"result":{"data":"0123456789…"#,
    ]));
    let script = json!({"expression": "/*elided 100*/"});
    assert_eq!(messages[1], json!({"method": "Runtime.evaluate", "params": script, "id": 2, "sessionId": "B"}));
    assert_eq!(
        messages[3],
        json!({"method": "Page.navigate", "params": {"url": "data:,abc"}, "id": 9, "sessionId": "B"})
    );
    assert_eq!(messages[4], json!({"id": 7, "result": {"data": "/*elided 100*/"}, "sessionId": "A"}));
    for words in ["exchange: 2 (lines 2, 5)", "before it: 1 (line 4)", "no reply: 1 (line 4)"] {
        assert!(summary.contains(words), "{summary}");
    }
}

#[test]
fn a_cut_script_gets_the_context_in_which_its_result_is_used() {
    let (messages, summary) = bodies(puppeteer(&[
        r#">{"method":"Runtime.evaluate","params":{"expression":"abc…"#,
        r#"<{"id":1,"result":{"result":{"type":"object","objectId":"o"}}}"#,
        r#">{"method":"Runtime.callFunctionOn","params":{"executionContextId":5,"arguments":[{"objectId":"o"}]},"id":2}"#,
        r#">{"method":"Runtime.callFunctionOn","params":{"functionDeclaration":"abc…"#,
    ]));
    assert_eq!([&messages[0]["params"]["contextId"], &messages[3]["params"]["executionContextId"]], [5, 5]);
    assert!(summary.contains("around it: 2 (lines 1, 4)"), "{summary}");
}

#[test]
fn scripts_that_use_the_result_of_a_cut_one_are_elided_too() {
    let call = |id: u32, object: &str| {
        let params = json!({"functionDeclaration": "f", "arguments": [{"objectId": object}]});
        format!(">{}", json!({"method": "Runtime.callFunctionOn", "params": params, "id": id}))
    };
    let (messages, summary) = bodies(puppeteer(&[
        r#">{"method":"Runtime.evaluate","params":{"expression":"abc…"#,
        r#"<{"id":1,"result":{"result":{"objectId":"a"}}}"#,
        &call(2, "a"),
        r#"<{"id":2,"result":{"result":{"objectId":"b"}}}"#,
        &call(3, "b"),
        &call(4, "c"),
    ]));
    let functions = [2, 4, 5].map(|index| &messages[index]["params"]["functionDeclaration"]);
    assert_eq!(functions, ["/*elided 1*/", "/*elided 1*/", "f"]);
    assert!(summary.contains("elided too: 2 (lines 3, 5)"), "{summary}");
}

#[test]
fn what_follows_playwrights_gap_is_kept() {
    let head = r#"{"id":1,"method":"Runtime.callFunctionOn","params":{"functionDeclaration":"f","arguments":[{"value":1},{"value":"a"#;
    let tail = r#"b,\"c"},{"value":3}],"objectId":"o"},"sessionId":"S"} +2ms"#;
    let (messages, summary) = bodies(format!("pw:protocol SEND ► {head}{GAP}{tail}"));
    let params = json!({"functionDeclaration": "/*elided 1*/", "arguments": [{"value": 1}], "objectId": "o"});
    assert_eq!(messages, [json!({"id": 1, "method": "Runtime.callFunctionOn", "params": params, "sessionId": "S"})]);
    assert!(summary.contains("cut short") && !summary.contains("required"), "{summary}");
    let event =
        format!(r#"pw:protocol ◀ RECV {{"method":"Target.targetDestroyed","params":{{"targetId":"A{GAP}B"}}}}"#);
    assert!(bodies(event).1.contains("required field"));
}

#[test]
fn what_a_server_garbled_is_kept_as_text() {
    let (messages, summary) = bodies(puppeteer(&[r#"<{"id":1,"res"#, "<oops", r#"<{"id":1}{"id":2}"#]));
    assert_eq!(messages, [r#"{"id":1,"res"#, "oops", r#"{"id":1}{"id":2}"#]);
    assert!(summary.contains("not JSON: 3"), "{summary}");
}

#[test]
fn each_loss_is_named_with_its_line() {
    let log = [
        &br#"abc"},"sessionId":"S"}"#[..],
        b"PUPPETEER:PROTOCOL:SEND 1: {\"method\":\"A.b\",\"params\":{\"a\":\"\xe9\"},\"id\":1}",
        br#"PUPPETEER:PROTOCOL:SEND 1: {"meth"#,
        b"Error: it broke",
        br#"PUPPETEER:PROTOCOL:SEND 1: {"method":"A.c","params":{"a":1,"url":<private>},"id":2}"#,
    ];
    let (messages, summary) = bodies(log.join(&b'\n'));
    assert_eq!(messages[1], json!({"method": "A.c", "params": {"a": 1}, "id": 2}));
    for words in
        ["of messages: 1 (line 1)", "FFFD: 1 (line 2)", "there: 1 (line 3)", "output: 1 (line 4)", "left: 1 (line 5)"]
    {
        assert!(summary.contains(words), "{words}: {summary}");
    }
}

#[test]
fn connections_that_overlap_are_told_apart_by_ids_and_sessions() {
    let (messages, summary) = imported(puppeteer(&[
        r#">{"method":"Target.attachToTarget","id":1}"#,
        r#"<{"id":1,"result":{"sessionId":"A"}}"#,
        r#">{"method":"Page.enable","id":2,"sessionId":"A"}"#,
        r#">{"method":"Browser.getVersion","id":1}"#,
        r#"<{"id":2,"result":{},"sessionId":"A"}"#,
        r#"<{"id":1,"result":{}}"#,
        r#">{"method":"Browser.getVersion","id":3}"#,
        r#"<{"method":"Target.targetCreated","params":{}}"#,
    ]));
    assert_eq!(messages.iter().map(|message| message.0).collect::<Vec<_>>(), [1, 1, 1, 2, 1, 2, 1, 1]);
    assert!(summary.contains("several were open: 1 (line 8)"), "{summary}");
}

#[test]
fn a_har_file_gives_only_its_debugging_sockets() {
    let socket = |url: &str, data: &str| json!({"request": {"method": "GET", "url": url}, "_webSocketMessages": [{"type": "send", "opcode": 1, "data": data}]});
    let chat = socket("ws://host/chat", r#"{"id":1,"method":"say"}"#);
    let entries = [chat.clone(), socket("ws://host/devtools/page/1", r#"{"id":1,"method":"Page.enable"}"#)];
    let (recording, summary) = read(json!({"log": {"entries": entries}}).to_string()).unwrap();
    assert_eq!(serde_json::to_value(&recording.entries[0]).unwrap()["open"], "/devtools/page/1");
    assert!(summary.contains("1 command") && summary.contains("neither CDP nor DAP: 1"), "{summary}");
    assert!(read(chat.to_string()).unwrap_err().to_string().contains("none of its WebSockets"));
}

#[test]
fn an_older_monitor_saves_each_message_by_itself() {
    let rows = json!([
        {"domain": "Page", "method": "Page.enable", "params": {}, "id": 1, "sessionId": "", "type": "send"},
        {"id": 1, "result": {}, "type": "recv", "domain": "-"},
    ]);
    let wanted = [json!({"id": 1, "method": "Page.enable", "params": {}}), json!({"id": 1, "result": {}})];
    assert_eq!(bodies(format!("{rows:#}")).0, wanted);
}

#[test]
fn a_row_is_read_in_any_order_of_its_keys_or_else_reported() {
    let rows =
        json!([{"result": {}, "requestTime": 1, "method": "A.b"}, {"new": 1, "method": "A.c", "requestTime": 2}]);
    let (messages, summary) = bodies(rows.to_string());
    assert_eq!(messages, [json!({"method": "A.b", "params": {}})]);
    assert!(summary.contains("too little is there: 1"), "{summary}");
}

#[test]
fn refusals_name_their_cause() {
    let command = |params: &str| format!("pw:protocol SEND ► {{\"id\":1,\"method\":\"A.b\",\"params\":{params}}}\n");
    for (log, cause) in [
        (String::new(), "has no protocol message"),
        ("pw:channel SEND> {\"id\":1,\"method\":\"goto\"}".into(), "has no protocol message"),
        (command("{}").replace("A.b", "Playwright.enable"), ":1: Playwright is talking to Firefox or WebKit"),
        ("D+00000.052: Adapter --> {\"seq\": 1}".into(), "debugpy.adapter-*.log"),
        (command(&("[".repeat(500) + &"]".repeat(500))), ":1: the message is nested deeper than the limit"),
        (command(&format!("\"{}\"", "x".repeat(64 << 20))), ":1: the message is larger than the limit of 64 MiB"),
        (command("{}").repeat(1001), ":1001: more than the limit of 1000 connections"),
        ("\n{\"format\":9}".into(), ":2: has format 9"),
    ] {
        let error = read(log).map(|(_, summary)| summary).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
