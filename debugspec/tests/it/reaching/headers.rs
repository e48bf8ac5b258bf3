//! What goes with a request: the user's headers, and the offer of a recorded client.

use std::io::ErrorKind;
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use debugspec_faults::{Proxy, Response, faults, plant};
use libtest_mimic::Trial;
use serde_json::json;

use super::{CHECK, filters, have, main_socket, socket_server};
use crate::support::{ENGINE, Folder, start, test, verdicts};

const HEADER: &str = "--header 'Authorization: Bearer eelgrass'";

pub fn trials() -> Vec<Trial> {
    vec![
        test("reaching::headers::go_to_the_given_host_alone", &[], go_to_the_given_host_alone),
        test("reaching::headers::mistakes_are_named", &[], mistakes_are_named),
        test("reaching::headers::a_replay_makes_its_clients_offer", &[], a_replay_makes_its_clients_offer),
        test("reaching::headers::the_package_ws_compresses_correctly", &["node", "ws"], ws_compresses_correctly),
    ]
}

fn go_to_the_given_host_alone(folder: &Folder) {
    let (engine, other) = (start(ENGINE), TcpListener::bind("127.0.0.1:0").unwrap());
    let (elsewhere, requests) = (other.local_addr().unwrap(), Arc::new(Mutex::new(Vec::new())));
    let seen = Arc::clone(&requests);
    let points_elsewhere = plant().response(move |request, response| {
        seen.lock().unwrap().push((request.is_upgrade(), request.header("Authorization").map(String::from)));
        response.body = response.body.replace(request.header("Host").unwrap(), &elsewhere.to_string());
        if request.path.starts_with("/moved") {
            *response = Response::new(302);
            response.set("Location", &format!("http://{elsewhere}/json/version"));
        }
    });
    let proxy = Proxy::start(&engine.address, points_elsewhere).unwrap();
    let chosen = filters(&["cdp::http::advertised_address", "cdp::http::keep_alive", "cdp::ws::ping"]);
    folder.run(&format!("{CHECK} {chosen} --url {} {HEADER}", proxy.url())).says(1, "advertises");
    have(folder, "pass", "", &["cdp::http::keep_alive", "cdp::ws::ping"]);
    folder
        .run(&format!("{CHECK} --url {}/moved {HEADER}", proxy.url()))
        .says(2, &format!("redirect to http://{elsewhere}"));

    let mut requests = requests.lock().unwrap().clone();
    requests.sort();
    requests.dedup();
    assert_eq!(requests, [false, true].map(|is_upgrade| (is_upgrade, Some("Bearer eelgrass".into()))));
    other.set_nonblocking(true).unwrap();
    assert_eq!(other.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

fn mistakes_are_named(folder: &Folder) {
    for (arguments, cause) in [
        ("--header eelgrass", "'Name: value'"),
        ("--header 'Api Key: eelgrass'", "the name of a header"),
        ("--header 'Key: eelgrass\nHost: a'", "a line break"),
        ("--header 'Key: eelgrass' --server runner-dap", "this server has neither"),
        ("--header 'Key: eelgrass' --pipe -- true", "this server has neither"),
    ] {
        let ended = folder.run(&format!("debugspec check {arguments}")).says(2, cause);
        assert!(!ended.stderr.contains("eelgrass"), "{}", ended.stderr);
    }
}

fn a_replay_makes_its_clients_offer(folder: &Folder) {
    let engine = start(ENGINE);
    let echo = faults().into_iter().find(|fault| fault.name == "echoes_compression_offer").unwrap();
    let proxy = Proxy::start(&engine.address, echo.plant).unwrap();
    for (name, offer) in [("plain", None), ("offering", Some("permessage-deflate; client_max_window_bits"))] {
        let program = json!({"name": name, "version": "1"});
        let lines = [
            json!({"format": 1, "protocol": "cdp", "client": program, "server": program}),
            json!({"ms": 0, "conn": 1, "open": "/devtools/browser/1", "offer": offer}),
            json!({"ms": 1, "conn": 1, "send": {"id": 1, "method": "Target.setDiscoverTargets", "params": {"discover": false}}}),
            json!({"ms": 2, "conn": 1, "recv": {"id": 1, "result": {}}}),
        ];
        folder.write(&format!("mine/{name}.jsonl"), lines.map(|line| format!("{line}\n")).concat());
    }
    let chosen = filters(&["replay::plain", "replay::offering"]);
    folder.run(&format!("{CHECK} --recording mine {chosen} --url {}", proxy.url())).says(1, "FAIL");
    have(folder, "pass", "", &["replay::plain::transcript"]);
    have(folder, "fail", "client_max_window_bits with no number", &["replay::offering::transcript"]);
}

/// The fault proxy shares its deflate code with the harness, and this does not.
fn ws_compresses_correctly(folder: &Folder) {
    let engine = start(ENGINE);
    let command = socket_server("{port}", "/", &main_socket(&engine));
    let words = shlex::split(&format!("{command} --deflate")).unwrap();
    folder.write("debugspec.toml", format!("command = {words:?}\nreuse = true"));
    folder.run(&format!("{CHECK} --filter cdp::compression")).says(0, " pass");
    let verdicts = verdicts(&folder.json("report.json"));
    assert!(verdicts.len() > 10 && verdicts.values().all(|verdict| verdict == "pass"), "{verdicts:#?}");
}
