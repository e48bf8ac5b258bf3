//! Each stated limit: what is just inside works, what is outside costs only that client.

use std::time::Duration;

use debugspec_runner::Error;
use libtest_mimic::Trial;
use serde_json::json;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;

use crate::server::{http, served};
use crate::support::client::open_socket;
use crate::support::{Client, DEADLINE, connect, inspector_of, poll_until, quiet, session};

pub fn trials() -> Vec<Trial> {
    trials![
        a_header_may_have_64_kib,
        a_message_may_have_64_mib,
        a_client_that_does_not_read_is_not_read_from,
        a_flood_of_events_drops_a_client_that_never_reads,
        source_that_nests_too_deeply_is_an_error,
    ]
}

fn a_header_may_have_64_kib() {
    let (server, _) = served();
    let status = |kib: usize| http(&server, "GET /json", &format!("Padding: {}\r\n", "x".repeat(kib << 10))).0;
    assert!(matches!([status(65), status(63)], [0 | 431, 200]));
}

fn a_message_may_have_64_mib() {
    let (server, target) = served();
    let command = r#"{"id":1,"method":"Runtime.getIsolateId"}"#;
    let mut socket = open_socket(&server.url(&target));
    socket.send(Message::text(command.to_owned() + &" ".repeat((64 << 20) - command.len()))).unwrap();
    assert!(socket.read().unwrap().to_text().unwrap().contains(target.id()));
    // The length in a frame's header is enough for a refusal.
    let header = [&[0x81, 0xFF][..], &((64_u64 << 20) + 1).to_be_bytes(), &[0; 4]].concat();
    std::io::Write::write_all(socket.get_mut(), &header).unwrap();
    assert!(matches!(socket.read(), Ok(Message::Close(Some(frame))) if frame.code == CloseCode::Size));
    assert_eq!(Client::at(&server.url(&target)).value("1"), 1);
}

fn a_client_that_does_not_read_is_not_read_from() {
    let (server, target) = served();
    let (mut slow, mut watcher) = (Client::at(&server.url(&target)), Client::at(&server.url(&target)));
    // More than the system's socket buffers hold.
    let large = slow.run("globalThis.stage = 'large'; 'x'.repeat(40 << 20)");
    poll_until(|| watcher.value("globalThis.stage") == "large");
    let next = slow.run("stage = 'next'");
    // The server has one thread, which has looked at the slow client by the time it has served these.
    (0..20).for_each(|_| assert_eq!(watcher.value("stage"), "large"));
    slow.reply(large);
    assert_eq!(slow.finish(next), "next");
}

fn a_flood_of_events_drops_a_client_that_never_reads() {
    let target = quiet().spawn().unwrap();
    let deaf = inspector_of(&target).connect(&target).unwrap();
    deaf.send(r#"{"id":1,"method":"Runtime.enable"}"#);
    (0..2).for_each(|_| _ = deaf.receive(DEADLINE).unwrap());
    let flood =
        |mib| connect(&target).value(&format!("for (let n = 0; n < {mib}; n++) console.log('x'.repeat(1 << 20))"));
    flood(127);
    assert!(deaf.receive(Duration::ZERO).is_ok());
    flood(4);
    assert!(matches!(deaf.receive(Duration::ZERO), Err(Error::Closed)));
}

fn source_that_nests_too_deeply_is_an_error() {
    let mut client = session();
    for source in ["(".repeat(30_000), "[".repeat(1_000_000), "!".repeat(1_000_000) + "1"] {
        let details = client.call("Runtime.evaluate", json!({ "expression": source }));
        assert_eq!(details["result"]["subtype"], "error");
    }
    assert_eq!(client.value(&("1+".repeat(50_000) + "1")), 50_001);
}
