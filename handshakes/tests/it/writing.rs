//! What is at a recording's path while it is being written.

use std::fs::{read_to_string, write};

use debugspec_handshakes::Writer;
use serde_json::json;

use crate::redaction::{receive, recording, send};

#[test]
fn a_file_stays_until_the_new_one_is_whole() {
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("old.jsonl"), folder.path().join("link"));
    write(&file, "old").unwrap();
    debugspec_harness::platform::symlink("old.jsonl", &link).unwrap();
    let new = recording([send("A.b", json!({}))]);
    let mut writer = Writer::create(&link, &new.header, false).unwrap();
    writer.write(new.entries[0].clone()).unwrap();
    writer.keep_up().unwrap();
    assert_eq!(read_to_string(&file).unwrap(), "old");
    writer.finish().unwrap();
    assert!(read_to_string(&file).unwrap().contains("A.b") && link.is_symlink());
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
}

#[test]
fn a_capture_that_never_finishes_has_its_earlier_lines_redacted() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("r.jsonl");
    let heard = recording([
        send("Runtime.evaluate", json!({"expression": "'gooseberry'"})),
        receive(json!({"id": 1, "result": {}})),
        send("A.signIn", json!({"password": "gooseberry"})),
    ]);
    let mut writer = Writer::create(&file, &heard.header, false).unwrap();
    for entry in heard.entries {
        writer.write(entry).unwrap();
        while writer.keep_up().unwrap() {}
    }
    drop(writer);
    let left = read_to_string(&file).unwrap();
    assert!(left.lines().count() == 4 && !left.contains("gooseberry"), "{left}");
}
