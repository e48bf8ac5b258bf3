//! The recording format, and what holds of every bundled recording.

mod redaction;
mod writing;

use std::path::Path;

use debugspec_handshakes::{Content, Fixtures, Reader, Rebase, Recording, bundled, bundled_features, elide};
use debugspec_harness::protocols::cdp::{Command, Monitor};
use debugspec_harness::{Protocol, Result, json};

/// Format 1 as it was first released. It must open in every later release, so never change this text.
const FORMAT_1: &str = r#"{"format":1,"protocol":"cdp","client":{"name":"c","version":"1"},"scenario":"s","server":{"name":"s","version":"2"},"fixtures":{"origin":"http://127.0.0.1:1","folder":"/f"},"elided":false}
{"ms":0,"step":"connect"}
{"ms":1,"http":{"method":"GET","path":"/json/version","status":200,"body":{"Browser":"s/2"}}}
{"ms":2,"conn":1,"open":"/devtools/browser/x"}
{"ms":3,"conn":1,"send":{"id":1,"method":"Runtime.evaluate","params":{"expression":"'\ud800'"}}}
{"ms":4,"conn":1,"recv":"not JSON"}
{"ms":5,"conn":1,"close":"client"}
"#;

fn read(bytes: impl Into<Vec<u8>>) -> Result<Recording> {
    Reader::new(Path::new("r.jsonl"), std::io::Cursor::new(bytes.into()))?.finish()
}

#[test]
fn format_1_is_read_and_written_unchanged() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("r.jsonl");
    read(FORMAT_1).unwrap().save(&file).unwrap();
    assert_eq!(std::fs::read_to_string(file).unwrap(), FORMAT_1);
}

#[test]
fn a_file_saved_on_windows_reads_like_a_clean_one() {
    let windows = format!("\u{feff}{}\r\n", FORMAT_1.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [windows.into_bytes(), utf16] {
        assert_eq!(read(bytes).unwrap(), read(FORMAT_1).unwrap());
    }
}

#[test]
fn a_file_cut_anywhere_after_its_header_opens() {
    for end in FORMAT_1.find('\n').unwrap()..FORMAT_1.len() {
        let text = &FORMAT_1[..end];
        let recording = read(text).unwrap_or_else(|error| panic!("{error} for {text}"));
        assert_eq!(recording.entries.len() + 1 + usize::from(recording.cut_line.is_some()), text.lines().count());
    }
}

#[test]
fn damage_is_named_with_its_line() {
    let error = |text: String| read(text).unwrap_err().to_string();
    assert!(error(FORMAT_1.replace(r#""step":"connect"}"#, "")).starts_with("r.jsonl:2: damaged"));
    assert!(
        error(FORMAT_1.replace("\"close\"", "\"shut\"")).starts_with("r.jsonl:7: damaged: an entry has exactly one")
    );
    assert!(
        error(FORMAT_1.replace("\"format\":1", "\"format\":2"))
            .contains("has format 2, and this debugspec reads up to 1")
    );
    assert!(error(String::new()).starts_with("r.jsonl:1: not a recording"));
}

#[test]
fn fixtures_are_moved_in_urls_patterns_and_cookie_domains() {
    let fixtures = |origin: &str, folder: &str| Fixtures { origin: Some(origin.into()), folder: Some(folder.into()) };
    let rebase = Rebase::new(&fixtures("http://127.0.0.1:1", "/a-b/c"), &fixtures("http://host:2", "/x.y"));
    let mut value = serde_json::json!(["http://127.0.0.1:1/p", "127.0.0.1", r"\/a\-b\/c\/d\.js|file:///a-b/c/d.js"]);
    rebase.value(&mut value);
    assert_eq!(value, serde_json::json!(["http://host:2/p", "host", r"\/x\.y\/d\.js|file:///x.y/d.js"]));
}

#[test]
fn the_quick_index_of_each_bundled_recording_is_right() {
    assert!(bundled().count() >= 7);
    for bundled in
        bundled().chain(bundled_features()).filter(|bundled| bundled.header().unwrap().protocol == Protocol::Cdp)
    {
        assert_eq!(bundled.names(), bundled.load().unwrap().names(), "{}.{}", bundled.client, bundled.scenario);
    }
}

#[test]
fn bundled_recordings_hold_nothing_that_elision_would_remove() {
    for bundled in bundled().chain(bundled_features()) {
        let recording = bundled.load().unwrap();
        let mut again = recording.clone();
        elide::recording(&mut again);
        assert!(again == recording, "{}.{} is not fully elided", bundled.client, bundled.scenario);
    }
}

#[test]
fn the_monitor_finds_nothing_in_what_chromium_sent() {
    let recordings = bundled().map(|bundled| bundled.load().unwrap());
    for recording in recordings.filter(|recording| recording.header.server.name.contains("Chrome")) {
        let mut monitor = Monitor::new(debugspec_harness::Protocol::Cdp.model());
        for entry in recording.entries {
            match entry.content {
                Content::Send { message, .. } => monitor.sent(&Command {
                    id: message["id"].as_i64().unwrap(),
                    method: message["method"].as_str().unwrap().into(),
                    params: message["params"].clone(),
                    session: message["sessionId"].as_str().map(Into::into),
                }),
                Content::Receive { message, .. } => drop(monitor.received(&json::to_string(&message)).unwrap()),
                _ => {}
            }
        }
        let findings: Vec<_> = monitor.take_findings().into_iter().map(|finding| finding.failure.message).collect();
        assert_eq!(findings, [""; 0], "{:?}", recording.header);
    }
}
