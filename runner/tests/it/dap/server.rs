//! The socket server: framing, whom it turns away, and what dropping it does.

use std::net::{Ipv4Addr, Shutdown, TcpListener};

use debugspec_runner::dap::Server;
use debugspec_runner::{Error, Start, Target};
use libtest_mimic::Trial;
use serde_json::json;

use super::run;
use crate::support::editor::{Editor, framed, request};
use crate::support::{DEADLINE, connect, printing, quiet};

pub fn trials() -> Vec<Trial> {
    trials![
        messages_may_be_split_joined_and_oddly_headed,
        a_header_that_is_not_dap_drops_the_client,
        a_port_is_never_shared,
        dropping_it_frees_stopped_and_waiting_scripts,
    ]
}

pub fn serve(target: &Target) -> Server {
    Server::bind((Ipv4Addr::LOCALHOST, 0), target).unwrap()
}

fn messages_may_be_split_joined_and_oddly_headed() {
    let server = serve(&quiet().spawn().unwrap());
    let mut editor = Editor::at(server.address()).attached();
    let message = request(7, "evaluate", json!({ "expression": "'😀'" }));
    framed(&message).chunks(1).for_each(|byte| editor.write(byte));
    editor.write(&framed(&message).repeat(2));
    editor.write(format!("Content-Type: a/b\r\ncontent-length:{}\r\n\r\n{message}", message.len()).as_bytes());
    editor.socket().shutdown(Shutdown::Write).unwrap();
    let results: Vec<_> = std::iter::from_fn(|| Some(editor.next()?["body"]["result"].take())).collect();
    assert_eq!(results, ["'😀'"; 4]);
}

fn a_header_that_is_not_dap_drops_the_client() {
    let target = quiet().spawn().unwrap();
    let server = serve(&target);
    let message = request(3, "evaluate", json!({ "expression": "globalThis.ran = true" }));
    let length = format!("Content-Length: {}", message.len());
    for header in [
        format!("POST / HTTP/1.1\r\nHost: 127.0.0.1\r\n{length}"),
        format!("POST /a:b HTTP/1.1\r\n{length}"),
        format!("Content-Length: 1\r\n{length}"),
        "Content-Length: -1".into(),
        "Content-Type: a/b".into(),
    ] {
        let mut editor = Editor::at(server.address()).attached();
        editor.write(format!("{header}\r\n\r\n{message}").as_bytes());
        assert_eq!(editor.next(), None, "{header}");
    }
    assert_eq!(connect(&target).value("'ran' in globalThis"), false);
}

fn a_port_is_never_shared() {
    for address in [Ipv4Addr::LOCALHOST, Ipv4Addr::UNSPECIFIED] {
        let other = TcpListener::bind((address, 0)).unwrap();
        let bound = Server::bind((Ipv4Addr::LOCALHOST, other.local_addr().unwrap().port()), &quiet().spawn().unwrap());
        assert!(matches!(bound, Err(Error::Listen { .. })));
    }
}

fn dropping_it_frees_stopped_and_waiting_scripts() {
    for start in [Start::Wait, Start::Break] {
        let (builder, printed) = printing();
        let target = builder.start(start).spawn().unwrap();
        let server = serve(&target);
        run(&target, "console.log('ran')");
        let mut editor = Editor::at(server.address()).attached();
        if start == Start::Break {
            assert_eq!(editor.go("configurationDone"), "entry 1");
        }
        drop(server);
        editor.event("terminated");
        assert_eq!(printed.recv_timeout(DEADLINE).unwrap(), "ran");
    }
}
