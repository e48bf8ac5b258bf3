//! Messages as text, over the in-process connection.

use debugspec_runner::cdp::Connection;
use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::support::protocol::{manifest, model, names};
use crate::support::{DEADLINE, inspector_of, quiet};

pub fn trials() -> Vec<Trial> {
    trials![
        replies_and_events_have_chromiums_shape,
        malformed_messages_get_their_codes,
        exactly_the_manifest_is_answered,
        lone_surrogates_pass_through,
        pipelined_commands_are_answered_in_order,
    ]
}

fn connection() -> Connection {
    let target = quiet().spawn().unwrap();
    inspector_of(&target).connect(&target).unwrap()
}

fn exchange(connection: &Connection, message: &str) -> String {
    connection.send(message);
    connection.receive(DEADLINE).unwrap()
}

fn replies_and_events_have_chromiums_shape() {
    let connection = connection();
    let first = exchange(&connection, r#"{"id":-9999,"method":"Runtime.enable","params":null}"#);
    assert!(
        first.starts_with(r#"{"method":"Runtime.executionContextCreated","params":{"context":{"id":1,"#),
        "{first}"
    );
    assert_eq!(connection.receive(DEADLINE).unwrap(), r#"{"id":-9999,"result":{}}"#);
    assert_eq!(
        exchange(&connection, r#"{"method":"Page.enable","params":{"x":[]},"id":0}"#),
        r#"{"id":0,"error":{"code":-32601,"message":"'Page.enable' wasn't found"}}"#
    );
}

fn malformed_messages_get_their_codes() {
    let connection = connection();
    let deep = format!(
        r#"{{"id":1,"method":"Runtime.evaluate","params":{{"expression":{}{}}}}}"#,
        "[".repeat(99_999),
        "]".repeat(99_999)
    );
    for (message, id, code) in [
        ("{", None, -32700),
        ("", None, -32700),
        (r#"{"id":1,"method":"Runtime.enable"} x"#, None, -32700),
        (r#"[1,"Runtime.enable",null,null]"#, None, -32600),
        (r#"{"id":"1","method":"Runtime.enable"}"#, None, -32600),
        (r#"{"id":1.5,"method":"Runtime.enable"}"#, None, -32600),
        (r#"{"id":1}"#, Some(1), -32600),
        (r#"{"id":1,"method":"Runtime.enable","params":[]}"#, Some(1), -32600),
        (r#"{"id":1,"method":"Runtime.enable","sessionId":7}"#, Some(1), -32600),
        (r#"{"id":1,"method":"Runtime.enable","sessionId":"none"}"#, Some(1), -32001),
        (r#"{"id":1,"method":"Runtime.evaluate"}"#, Some(1), -32602),
        (r#"{"id":1,"method":"Runtime.evaluate","params":{"expression":1}}"#, Some(1), -32602),
        (&deep, Some(1), -32602),
    ] {
        let reply: Value = serde_json::from_str(&exchange(&connection, message)).unwrap();
        assert_eq!((reply["id"].as_i64(), reply["error"]["code"].as_i64()), (id, Some(code)), "{message:.80}");
    }
}

fn exactly_the_manifest_is_answered() {
    let (model, manifest) = (model(), manifest());
    let all: Vec<String> = (model["domains"].as_array().unwrap().iter())
        .flat_map(|domain| domain["commands"].as_array().into_iter().flatten().map(move |command| (domain, command)))
        .map(|(domain, command)| {
            format!("{}.{}", domain["domain"].as_str().unwrap(), command["name"].as_str().unwrap())
        })
        .collect();
    for kind in ["engine", "browser"] {
        let target = quiet().spawn().unwrap();
        let inspector = inspector_of(&target);
        let is_answered = |method: &&String| {
            let connection =
                if kind == "engine" { inspector.connect(&target).unwrap() } else { inspector.connect_browser() };
            !exchange(&connection, &json!({ "id": 1, "method": method }).to_string()).contains("-32601")
        };
        let mut answered: Vec<_> = all.iter().filter(is_answered).collect();
        answered.sort();
        assert_eq!(answered, names(&manifest, kind, "methods"));
    }
}

fn lone_surrogates_pass_through() {
    let reply = exchange(
        &connection(),
        r#"{"id":1,"method":"Runtime.evaluate","params":{"expression":"'\ud800'.length + '\udc00😀'"}}"#,
    );
    assert_eq!(reply, r#"{"id":1,"result":{"result":{"type":"string","value":"1\udc00😀"}}}"#);
}

fn pipelined_commands_are_answered_in_order() {
    let connection = connection();
    let expression = "globalThis.n = (globalThis.n ?? 0) + 1; for (let i = 0; i < 20000; i++); n";
    (1..=50).for_each(|id| {
        connection.send(
            &json!({ "id": id, "method": "Runtime.evaluate", "params": { "expression": expression } }).to_string(),
        )
    });
    for id in 1..=50 {
        let reply: Value = serde_json::from_str(&connection.receive(DEADLINE).unwrap()).unwrap();
        assert_eq!((&reply["id"], &reply["result"]["result"]["value"]), (&json!(id), &json!(id)));
    }
}
