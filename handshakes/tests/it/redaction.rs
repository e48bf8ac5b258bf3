//! What goes from a recording, and what stays.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use debugspec_handshakes::{Content, Entry, Fixtures, Header, Http, Recording, Software, bundled};
use debugspec_harness::case::failure::Diff;
use debugspec_harness::wire::traffic::{Side, Traffic};
use serde_json::{Value, json};

const SECRET: &str = "hunter2hunter";

pub fn send(method: &str, params: Value) -> Content {
    Content::Send { connection: 1, message: json!({"id": 1, "method": method, "params": params}) }
}

pub fn receive(message: Value) -> Content {
    Content::Receive { connection: 1, message }
}

pub fn recording(entries: impl IntoIterator<Item = Content>) -> Recording {
    let unknown = || Software::from_product(None);
    let header = Header::new(unknown(), None, unknown(), Fixtures::default());
    Recording {
        header,
        entries: entries.into_iter().map(|content| Entry { millis: 0, content }).collect(),
        cut_line: None,
    }
}

fn redacted(entries: impl IntoIterator<Item = Content>) -> Vec<Value> {
    let mut recording = recording(entries);
    recording.redact();
    let message = |entry: Entry| match entry.content {
        Content::Send { message, .. } | Content::Receive { message, .. } => message,
        Content::Http(http) => http.body,
        _ => Value::Null,
    };
    recording.entries.into_iter().map(message).collect()
}

fn base64(bytes: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(bytes)
}

/// Each has the secret where the `@@` is.
const TEXTS: &[&str] = &[
    "user=me&password=@@&remember=1",
    "user%5Bpassword%5D=@@",
    "https://me:@@@example.com/?page=1",
    "https://example.com/callback?code=@@&scope=a",
    "https://example.com/#access_token=@@",
    "https://example.com/f?X-Amz-Signature=@@&sig=@@",
    "https://example.com/?next=https%3A%2F%2Fa.example%2F%3Ftoken%3D@@%26b%3D1",
    r#"{"user":{"name":"me","password":"@@"}}"#,
    r#"{"sessionId":"@@"}"#,
    r#"{"inner":"{\"api_key\":\"@@\"}"}"#,
    r#"cut short: {\"refreshToken\":\"@@"#,
    "--b\r\nContent-Disposition: form-data; name=\"password\"\r\n\r\n@@\r\n--b--\r\n",
    "HTTP/1.1 200 OK\r\nSet-Cookie: id=@@; Path=/\r\nX-Session-Id: @@\r\n",
    "Server=db;User Id=me;Password=@@;Encrypt=true",
    "host=db password=@@ dbname=shop",
    "postgres://me:@@@db/shop",
    "./server --port 1 --password @@ --verbose",
    "./server --api-key=@@",
    "localStorage.setItem('jwt', '@@')",
    "() => fetch('/a?token=@@', {headers: {Authorization: '@@'}})",
    "document.querySelector('#password').value = '@@'",
    r#"<input type="hidden" name="csrf_token" value="@@">"#,
];

#[test]
fn a_secret_goes_from_text_and_the_rest_stays() {
    for text in TEXTS {
        let (with, without) = (text.replace("@@", SECRET), text.replace("@@", "REDACTED"));
        assert_eq!(redacted([send("A.b", json!({"postData": with}))])[0]["params"]["postData"], without);
        assert_eq!(redacted([send("A.b", json!({"body": base64(with)}))])[0]["params"]["body"], base64(without));
    }
}

#[test]
fn a_secret_goes_from_structure_and_the_rest_stays() {
    let shapes = |secret: &str| {
        [
            ("A.b", json!({"headers": {"Authorization": secret, "X-Api-Key": secret, "Accept": "*/*"}})),
            ("A.b", json!({"headers": {"cookie": format!("a={secret}; b={secret}")}})),
            ("A.b", json!({"responseHeaders": [{"name": "X-Session", "value": secret}]})),
            ("A.b", json!({"associatedCookies": [{"cookie": {"name": "id", "value": secret, "path": "/"}}]})),
            ("A.b", json!({"authChallengeResponse": {"username": "me", "password": secret}})),
            ("A.b", json!({"env": {"ANY": secret, "UNSET": null}, "args": ["--password", secret, "-v"]})),
            ("A.b", json!({"environment": [{"name": "ANY", "value": secret}], "env": [format!("ANY={secret}")]})),
            ("A.b", json!({"variables": [{"name": "token", "value": secret}, {"name": "i", "value": "3"}]})),
            ("A.b", json!({"result": [{"name": "password", "value": {"type": "string", "value": secret}}]})),
            ("A.b", json!({"attributes": ["type", "password", "value", secret]})),
            ("Network.setCookie", json!({"name": "id", "value": secret})),
            ("DOMStorage.setDOMStorageItem", json!({"key": "any", "value": secret})),
            ("Input.insertText", json!({"text": secret})),
            (
                "Runtime.callFunctionOn",
                json!({"functionDeclaration": "(it, text) => (it.value = text)", "arguments": [{"value": secret}]}),
            ),
        ]
    };
    for ((method, with), (_, without)) in shapes(SECRET).into_iter().zip(shapes("REDACTED")) {
        assert_eq!(redacted([send(method, with)])[0]["params"], without);
    }
}

#[test]
fn a_secret_goes_from_earlier_lines_in_every_encoding() {
    let secret = "p@ss \"wörd\"+1/2";
    let spellings = [
        format!("a {secret} b"),
        "a p%40ss%20%22w%C3%B6rd%22%2B1%2F2 b".into(),
        "a p%40ss+%22w%c3%b6rd%22%2b1/2 b".into(),
        "a p%2540ss%2520%2522w%25C3%25B6rd%2522%252B1%252F2 b".into(),
        r#"a p@ss \"w\u00f6rd\"+1\/2 b"#.into(),
        "a p@ss &quot;wörd&quot;+1/2 b".into(),
    ];
    let after = |text: String| {
        let lines = redacted([send("A.b", json!({"text": text})), send("A.b", json!({"password": secret}))]);
        lines[0]["params"]["text"].as_str().unwrap().to_owned()
    };
    for spelling in spellings {
        assert_eq!(after(base64(&spelling)), base64("a REDACTED b"), "{spelling}");
        assert_eq!(after(spelling), "a REDACTED b");
    }
    for offset in 1..4 {
        let binary = [&[0; 3][..offset], secret.as_bytes(), &[0xff]].concat();
        let decoded = BASE64_STANDARD.decode(after(base64(&binary))).unwrap();
        assert!(decoded.len() == binary.len() && !String::from_utf8_lossy(&decoded).contains("wörd"));
    }
}

#[test]
fn short_and_common_values_go_only_where_they_are_secrets() {
    let secrets = json!({"password": "left", "passphrase": "password", "env": {"A": "1", "B": "/usr/bin", "C": "python3"},
        "cookies": [{"name": "theme", "value": "dark"}]});
    let innocent = json!({"button": "left", "selector": "#password", "value": "dark", "program": "/usr/bin/python3",
        "url": "http://127.0.0.1:1/left?code=1", "sessionId": "A1B2C3D4E5F6A7B8", "key": "ArrowLeft", "code": "Digit1",
        "expression": "var token=next(),u='?token='+token+'&a',t=b?'password':'text';fetch(u,{credentials:'include'})"});
    let lines = redacted([send("A.b", innocent.clone()), send("A.b", secrets), send("A.b", json!({"value": "left"}))]);
    assert_eq!(lines[0]["params"], innocent);
    assert_eq!(lines[1].to_string().matches("REDACTED").count(), 6);
    assert_eq!(lines[2]["params"]["value"], "REDACTED");
}

#[test]
fn keys_that_spell_a_password_spell_its_stand_in() {
    let typed = |selector: &str, text: &str| {
        let key = |kind, key: char| {
            let text = if kind == "keyDown" { key.to_string() } else { String::new() };
            send("Input.dispatchKeyEvent", json!({"type": kind, "key": key, "code": format!("Key{key}"), "text": text}))
        };
        let keys = text.chars().flat_map(|it| [key("keyDown", it), key("keyUp", it)]);
        let lines = redacted([send("DOM.querySelector", json!({"selector": selector}))].into_iter().chain(keys));
        let field = |name| lines.iter().filter_map(|line| line["params"][name].as_str()).collect::<String>();
        (field("text"), field("code").is_empty())
    };
    for password in ["cat", "sesame", "correct horse battery"] {
        assert_eq!(typed("#password", password), ("REDACTED".into(), true));
    }
    assert_eq!(typed("#field", "Tr0ub4dor"), ("REDACTED".into(), true));
    assert_eq!(typed("#search", "red shoes"), ("red shoes".into(), false));
}

#[test]
fn a_tab_that_was_only_set_up_has_no_title_and_no_url() {
    let on = |session: &str, content: Content| match content {
        Content::Send { connection, mut message } => {
            message["sessionId"] = session.into();
            Content::Send { connection, message }
        }
        other => other,
    };
    let tab = |name: &str, method: &str| {
        let url = format!("https://{name}.example/");
        let info = json!({"targetId": name.to_uppercase(), "type": "page", "title": name, "url": url});
        let listed = json!([{"id": name.to_uppercase(), "type": "page", "title": name, "url": url}]);
        let session = format!("S{}", name.len());
        [
            Content::Http(Http { method: "GET".into(), path: "/json/list".into(), status: 200, body: listed }),
            receive(json!({"method": "Target.attachedToTarget", "params": {"sessionId": session, "targetInfo": info}})),
            receive(json!({"id": 1, "sessionId": session, "result": {"frameTree": {"frame": {"url": url}}}})),
            on(&session, send(method, json!({}))),
        ]
    };
    let text = json!(redacted([tab("bank", "Page.enable"), tab("market", "Runtime.evaluate")].concat())).to_string();
    assert!(!text.contains("bank") && text.contains("BANK") && text.matches("market").count() == 5, "{text}");
}

#[test]
fn the_traffic_of_a_failure_is_redacted_before_it_is_clipped() {
    let traffic = Traffic::default();
    let tab = json!({"description": "", "title": "bank", "id": "T", "type": "page", "url": "https://bank.example/"});
    let cookie = json!({"params": {"cookies": [{"value": "c00k1e-in-a-cut-frame", "name": "id", "path": "/"}]}});
    traffic.push(0, Side::Server, &format!("HTTP 200 [{tab}")[..90]);
    traffic.push(1, Side::Client, &format!("[900 bytes] {}", &cookie.to_string()[..66]));
    traffic.push(1, Side::Server, &json!({"text": "-".repeat(380) + "across-the-clip-1"}).to_string());
    traffic.push(1, Side::Client, &json!({"params": {"password": "across-the-clip-1"}}).to_string());
    let shown = format!("{:?}", traffic.tail());
    assert!(["bank", "c00k1e", "across"].iter().all(|secret| !shown.contains(secret)), "{shown}");
}

#[test]
fn a_diff_keeps_the_ids_of_the_protocol() {
    let message = json!({"sessionId": "A1B2C3D4E5F6A7B8", "params": {"password": "in-a-diff-7"}});
    let shown = Diff::new("", "nothing", Some(&message)).actual;
    assert_eq!(shown, format!("{message:#}").replace("in-a-diff-7", "REDACTED"));
}

#[test]
fn what_the_bundled_clients_send_stays() {
    for bundled in bundled() {
        let recording = bundled.load().unwrap();
        let mut redacted = recording.clone();
        redacted.redact();
        for (before, after) in recording.entries.iter().zip(&redacted.entries) {
            let Content::Send { message, .. } = &before.content else { continue };
            let has_secret = ["document.cookie = ", "\"env\""].iter().any(|sign| message.to_string().contains(sign));
            assert!(has_secret || before == after, "{before:?}\n{after:?}");
        }
    }
}
