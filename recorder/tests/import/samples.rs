//! The logs of real programs, as they wrote them.

use debugspec_handshakes::Content;
use debugspec_harness::Protocol;
use serde_json::{Value, json};

use crate::{Message, imported, messages, read, sample};

/// Each sample, text that it has once for each command, and its client.
pub const SAMPLES: [(&str, &str, &str); 14] = [
    ("playwright.log", "SEND ►", "playwright"),
    ("playwright-terminal.log", "SEND ►", "playwright"),
    ("puppeteer-13-twice.log", "SEND ►", "puppeteer"),
    ("puppeteer-24.log", "SEND ►", "puppeteer"),
    ("puppeteer-24-terminal.log", r#"{"method":"#, "puppeteer"),
    ("puppeteer-26.log", "SEND ►", "puppeteer"),
    ("chromedp.log", " -> {", "chromedp"),
    ("rod.log", " => #", "rod"),
    ("chromedriver.log", "WebSocket Command", "chromedriver"),
    ("monitor.json", "\n    \"id\":", "devtools"),
    ("devtools.har", r#""type":"send""#, "unknown"),
    ("js-debug.json", "cdp.send", "js-debug"),
    ("debugpy.log", "Client[1] -->", "debugspec"),
    ("helix.log", "-> DAP {", "helix"),
];

#[test]
fn every_command_is_there() {
    for (name, command, client) in SAMPLES {
        let log = sample(name);
        let (recording, summary) = read(&log).unwrap();
        let is_dap = matches!(client, "debugspec" | "helix");
        assert_eq!(
            (recording.header.client.name.as_str(), recording.header.protocol == Protocol::Dap),
            (client, is_dap)
        );
        // On a terminal, the marker of Puppeteer 24 stands on every line of a message.
        let wanted = match name {
            "puppeteer-24-terminal.log" => {
                log.lines().filter(|line| line.contains("SEND") && line.contains(command)).count()
            }
            _ => log.matches(command).count(),
        };
        assert_eq!(messages(recording).iter().filter(|(_, is_sent, _)| *is_sent).count(), wanted, "{name}");
        assert!(wanted > 2 && summary.contains(&format!(": {wanted} commands")), "{name}: {summary}");
        for loss in ["too little", "parts of messages", "guessed", "not JSON"] {
            assert!(!summary.contains(loss), "{name}: {summary}");
        }
        if name.starts_with('p') {
            assert!(!summary.contains("kept:"), "{name}: {summary}");
        }
    }
}

#[test]
fn puppeteer_24_gives_the_scripts_that_26_logs_plainly() {
    let scripts = |name| -> Vec<Value> {
        let scripts =
            imported(sample(name)).0.into_iter().map(|(_, _, message)| message["params"]["expression"].clone());
        scripts.filter(Value::is_string).collect()
    };
    let plain = scripts("puppeteer-26.log");
    assert!(plain[0].as_str().unwrap().contains("é😀\\n' + \"\\\\\u{7f}"));
    for name in ["puppeteer-24.log", "puppeteer-24-terminal.log"] {
        let mut quoted = scripts(name);
        let long = std::mem::replace(&mut quoted[2], plain[2].clone());
        assert!(long.as_str().unwrap().starts_with("/*elided 10"), "{long}");
        assert_eq!(quoted, plain);
    }
}

#[test]
fn a_second_connection_follows_the_end_of_the_first() {
    let (recording, _) = read(sample("puppeteer-13-twice.log")).unwrap();
    let close =
        recording.entries.iter().position(|entry| matches!(entry.content, Content::Close { connection: 1, .. }));
    assert!(matches!(recording.entries[close.unwrap() + 1].content, Content::Open { connection: 2, .. }));
    let all = messages(recording);
    let commands =
        |number| all.iter().filter(move |(on, is_sent, _)| *on == number && *is_sent).map(|sent| &sent.2["method"]);
    assert!(commands(1).eq(commands(2)));
}

/// Both files are of one conversation, of which the Monitor saw the end.
#[test]
fn the_monitors_rows_become_the_messages_that_were_on_the_socket() {
    let ((rows, _), (frames, _)) = (imported(sample("monitor.json")), imported(sample("devtools.har")));
    for (_, is_sent, message) in &rows {
        let same = |frame: &Value| ["id", "method", "result", "error"].iter().all(|key| frame[key] == message[key]);
        let has_same_params = |frame: &Value| frame["params"] == message["params"] || frame["params"].is_null();
        assert!(
            frames.iter().any(|(_, sent, frame)| sent == is_sent && same(frame) && has_same_params(frame)),
            "{message}"
        );
    }
    let position = |key: &str, text: &str| rows.iter().position(|row| row.2[key].to_string().contains(text)).unwrap();
    assert!(position("method", "Runtime.evaluate") < position("method", "consoleAPICalled"));
    assert!(position("method", "consoleAPICalled") < position("result", "42"));
}

#[test]
fn the_header_and_the_times_come_from_the_log() {
    let (playwright, debugpy) = (read(sample("playwright.log")).unwrap().0, read(sample("debugpy.log")).unwrap().0);
    assert_eq!((playwright.header.server.name.as_str(), debugpy.header.server.name.as_str()), ("Chrome", "debugpy"));
    assert!(debugpy.header.server.version.starts_with("1."));
    for recording in [playwright, debugpy] {
        assert!(recording.entries.is_sorted_by_key(|entry| entry.millis));
        assert!((1..300_000).contains(&recording.entries.last().unwrap().millis));
    }
}

/// The recorder stood between each of these clients and the browser while it wrote its log.
#[test]
fn a_log_gives_the_messages_that_were_on_the_wire() {
    for client in ["chromedp", "rod", "chromedriver"] {
        let (wire, logged) =
            (imported(sample(&format!("{client}.wire.jsonl"))).0, imported(sample(&format!("{client}.log"))).0);
        let commands = |all: &[Message]| all.iter().filter(|(_, is_sent, _)| *is_sent).count();
        assert_eq!(commands(&logged), commands(&wire), "{client}");
        for (connection, is_sent, message) in &logged {
            let is_there =
                wire.iter().any(|other| (&other.0, &other.1) == (connection, is_sent) && is_same(message, &other.2));
            assert!(is_there, "{client}: {message}");
        }
    }
}

/// Apart from strings that the logger cut, and parameters that are empty in one and absent in the other.
fn is_same(logged: &Value, wire: &Value) -> bool {
    match (logged, wire) {
        (Value::Object(one), Value::Object(other)) => {
            one.keys().chain(other.keys()).all(|key| is_same(&logged[key], &wire[key]))
        }
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(a, b)| is_same(a, b))
        }
        (Value::String(text), Value::String(whole)) if text.starts_with("/*elided") => whole.len() > 200,
        (Value::Object(fields), Value::Null) => fields.is_empty(),
        (Value::Number(one), Value::Number(other)) => one.as_f64() == other.as_f64(),
        _ => logged == wire,
    }
}

#[test]
fn lines_of_json_are_told_apart_by_their_shape() {
    for name in ["playwright.log", "helix.log"] {
        let (whole, _) = imported(sample(name));
        let bare = |message: &Value| format!("{message}\n");
        let prefixed = |message: &Value| format!("12:00:01 [socket] {message}\r\nsomething else\r\n");
        let wrapped = |message: &Value| format!("{}\n", json!({"level": "debug", "frame": message.to_string()}));
        for write in [&bare as &dyn Fn(&Value) -> String, &prefixed, &wrapped] {
            let (plain, summary) = imported(whole.iter().map(|(_, _, message)| write(message)).collect::<String>());
            assert!(plain == whole && summary.starts_with("Read lines of JSON"), "{name}: {summary}");
        }
    }
    assert!(read("{\"id\":1,\"result\":{}}\n").is_err());
}

#[test]
fn the_logs_of_editors_and_adapters_have_each_request_and_its_response() {
    for (name, requests, client, server) in [
        ("nvim-dap.log", 33, "neovim", "unknown"),
        ("dape.log", 35, "emacs", "unknown"),
        ("delve.log", 27, "neovim", "delve"),
        ("lldb-dap.log", 39, "neovim", "lldb-dap"),
        ("lldb-dap-19.log", 6, "probe", "lldb-dap"),
        ("gdb.log", 6, "probe", "gdb"),
    ] {
        let (recording, summary) = read(sample(name)).unwrap();
        assert_eq!((&*recording.header.client.name, &*recording.header.server.name), (client, server));
        assert!(summary.contains(&format!(": {requests} commands, {requests} replies")), "{name}: {summary}");
        assert!(!summary.contains("too little"), "{name}: {summary}");
    }
}

#[test]
fn a_session_and_its_child_are_told_apart_by_their_numbers() {
    let request =
        |seq, command| format!("READ: <<<{}>>>\n", json!({"seq": seq, "type": "request", "command": command}));
    let log = [(1, "initialize"), (2, "launch"), (1, "initialize"), (3, "threads"), (2, "launch")];
    let (messages, _) = imported(log.map(|(seq, command)| request(seq, command)).concat());
    assert_eq!(messages.iter().map(|(connection, ..)| *connection).collect::<Vec<_>>(), [1, 1, 2, 1, 2]);
}
