//! Each limit of a connection: what is just inside works, what is outside costs only that client.

use std::io::{ErrorKind, Write};
use std::time::Duration;

use libtest_mimic::Trial;
use serde_json::json;

use super::server::serve;
use crate::support::editor::{Editor, framed, request};
use crate::support::process::{Process, runner};
use crate::support::{connect, in_crate, quiet};

pub fn trials() -> Vec<Trial> {
    let measured = trials![a_client_that_never_reads_does_not_grow_memory, vanishing_clients_leave_memory_flat];
    let measured = measured.into_iter().map(|trial| trial.with_ignored_flag(!cfg!(target_os = "linux")));
    let mut trials =
        trials![a_header_may_have_64_kib, a_message_may_have_64_mib, a_flood_of_output_drops_a_deaf_client];
    trials.extend(measured);
    trials
}

fn a_header_may_have_64_kib() {
    let server = serve(&quiet().spawn().unwrap());
    let message = framed(&request(1, "initialize", json!({})));
    let rest_of_header = message.iter().position(|&byte| byte == b'{').unwrap() + "P: \r\n".len();
    let is_served = |size: usize| {
        let mut editor = Editor::at(server.address());
        editor.write(&[format!("P: {}\r\n", "x".repeat(size - rest_of_header)).as_bytes(), &message].concat());
        editor.next().is_some()
    };
    assert_eq!([is_served((64 << 10) + 1), is_served(64 << 10)], [false, true]);
}

fn a_message_may_have_64_mib() {
    let server = serve(&quiet().spawn().unwrap());
    let mut editor = Editor::at(server.address());
    editor.write(format!("Content-Length: {}\r\n\r\n", (64 << 20) + 1).as_bytes());
    assert_eq!(editor.next(), None);
    let (mut editor, message) = (Editor::at(server.address()), request(1, "initialize", json!({})));
    editor.send(&(message.clone() + &" ".repeat((64 << 20) - message.len())));
    assert_eq!(editor.next().unwrap()["success"], true);
}

fn a_flood_of_output_drops_a_deaf_client() {
    let target = quiet().spawn().unwrap();
    let server = serve(&target);
    let mut deaf = Editor::at(server.address()).attached();
    // Beyond the limit by more than the system's socket buffers hold.
    connect(&target).value("for (let n = 0; n < 170; n++) console.log('x'.repeat(1 << 20))");
    assert!(std::iter::from_fn(|| deaf.next()).count() < 42);
    Editor::at(server.address()).attached();
}

fn a_client_that_never_reads_does_not_grow_memory() {
    let process = Process::adapter(runner().arg("--debug-port=0").arg(in_crate("tests/support/idle.js")));
    let deaf = Editor::at(&process.url).attached();
    let before = process.memory("RssAnon");
    // Its name comes back three times, so the buffers fill sooner.
    let requests = framed(&request(3, &"x".repeat(500), json!({}))).repeat(100);
    deaf.socket().set_write_timeout(Some(Duration::from_millis(500))).unwrap();
    let stall = (0..2000).find_map(|_| deaf.socket().write_all(&requests).err());
    assert_eq!(stall.map(|error| error.kind()), Some(ErrorKind::WouldBlock));
    Editor::at(&process.url).attached();
    let after = process.memory("VmHWM") - process.memory("RssFile");
    assert!(after < before + (16 << 10), "grew from {before} KiB to {after} KiB");
}

fn vanishing_clients_leave_memory_flat() {
    let process = Process::adapter(runner().arg("--debug-port=0").arg(in_crate("tests/support/busy.js")));
    let rounds = |count| {
        for _ in 0..count {
            let mut editor = Editor::at(&process.url);
            editor.initialize(json!({}));
            editor.call("attach", json!({}));
            // The last client's stop may still stand, or end before this one has heard of it.
            editor.start("pause", json!({ "threadId": 1 }));
            while editor.next().unwrap()["event"] != "stopped" {}
            editor.start("evaluate", json!({ "expression": "new Array(1000).fill(0)" }));
            while editor.next().unwrap()["command"] != "evaluate" {}
        }
        process.memory("RssAnon")
    };
    let (warm, end) = (rounds(50), rounds(300));
    assert!(end < warm + 512, "grew from {warm} KiB to {end} KiB");
}
