//! The socket server: discovery, access, and what dropping it does.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};

use debugspec_runner::cdp::{Inspector, Server};
use debugspec_runner::{Error, Start, Target};
use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::support::protocol::{find, manifest, names};
use crate::support::{Client, DEADLINE, URL, assert_has, each, inspector_of, printing, quiet};

pub fn trials() -> Vec<Trial> {
    trials![
        discovery_leads_to_working_sockets,
        the_protocol_lists_only_what_is_served,
        targets_are_managed_only_with_a_factory,
        foreign_hosts_and_origins_are_refused,
        a_busy_port_is_an_error,
        dropping_the_server_frees_stopped_and_waiting_scripts,
    ]
}

pub fn serve(inspector: &Inspector) -> Server {
    Server::bind((Ipv4Addr::LOCALHOST, 0), inspector).unwrap()
}

pub fn served() -> (Server, Target) {
    let target = quiet().title("app").spawn().unwrap();
    (serve(&inspector_of(&target)), target)
}

/// The status and the body; 0 if the connection is dropped.
pub fn http(server: &Server, request: &str, headers: &str) -> (u16, String) {
    let mut stream = TcpStream::connect(server.address()).unwrap();
    stream.set_read_timeout(Some(DEADLINE)).unwrap();
    let mut response = String::new();
    _ = stream.write_all(format!("{request} HTTP/1.1\r\n{headers}Connection: close\r\n\r\n").as_bytes());
    _ = stream.read_to_string(&mut response);
    let status = response.split(' ').nth(1).map_or(0, |status| status.parse().unwrap());
    (status, response.split_once("\r\n\r\n").unwrap_or_default().1.into())
}

fn get(server: &Server, path: &str) -> Value {
    serde_json::from_str(&http(server, &format!("GET {path}"), "").1).unwrap()
}

fn discovery_leads_to_working_sockets() {
    let (server, target) = served();
    let version = get(&server, "/json/version");
    assert_eq!(get(&server, "/json/version/"), version);
    let mut browser = Client::at(version["webSocketDebuggerUrl"].as_str().unwrap());
    assert_eq!(browser.ask("Browser.getVersion")["product"], version["Browser"]);
    let list = get(&server, "/json/list");
    assert_eq!(get(&server, "/json"), list);
    assert_has(&list[0], json!({ "type": "node", "title": "app", "webSocketDebuggerUrl": server.url(&target) }));
    assert!(list[0]["devtoolsFrontendUrl"].as_str().unwrap().contains("js_app.html?v8only=true&ws=127.0.0.1:"));
    assert_eq!(Client::at(&server.url(&target)).value("6 * 7"), 42);
    assert!(http(&server, "GET /json", "Host: localhost:1234\r\n").1.contains("ws://localhost:1234/"));
    assert_eq!(http(&server, "GET /unknown", "").0, 404);
}

fn the_protocol_lists_only_what_is_served() {
    let protocol = get(&served().0, "/json/protocol");
    assert!(names(&manifest(), "engine", "methods").iter().all(|method| find(&protocol, "commands", method).is_some()));
    assert!(find(&protocol, "commands", "Debugger.restartFrame").is_none());
}

fn targets_are_managed_only_with_a_factory() {
    assert_eq!(http(&served().0, "PUT /json/new", "").0, 404);
    let server =
        Server::bind_with_factory((Ipv4Addr::LOCALHOST, 0), &Inspector::new(), |url| Ok(quiet().url(url).spawn()?))
            .unwrap();
    assert_eq!(http(&server, "GET /json/new", "").0, 405);
    let [first, second] = ["a%20b", "c"]
        .map(|url| serde_json::from_str::<Value>(&http(&server, &format!("PUT /json/new?{url}"), "").1).unwrap());
    let manage =
        |verb, target: &Value| http(&server, &format!("GET /json/{verb}/{}", target["id"].as_str().unwrap()), "").0;
    assert_eq!(manage("activate", &second), 200);
    assert_eq!(each(&get(&server, "/json"), "/url"), json!(["c", "a b"]));
    assert_eq!([manage("close", &first), manage("close", &first)], [200, 404]);
}

fn foreign_hosts_and_origins_are_refused() {
    let (server, target) = served();
    for (header, is_welcome) in [
        ("Host: 127.0.0.1:9229", true),
        ("Host: [::1]:9229", true),
        ("Host: LOCALHOST", true),
        ("Host: example.com", false),
        ("Host: localhost.example.com:9229", false),
        ("Host: example.com@127.0.0.1", false),
        ("Origin: devtools://devtools", true),
        ("Origin: http://127.0.0.1:9222", true),
        ("Origin: https://example.com", false),
        ("Origin: http://127.0.0.1.example.com", false),
        ("Origin: null", false),
    ] {
        let statuses =
            ["json", target.id()].map(|path| http(&server, &format!("GET /{path}"), &format!("{header}\r\n")).0);
        // The socket's own path gets as far as missing its upgrade headers.
        assert_eq!(statuses, if is_welcome { [200, 400] } else { [403, 403] }, "{header}");
    }
}

fn a_busy_port_is_an_error() {
    let (server, _) = served();
    assert!(matches!(Server::bind(server.address(), &Inspector::new()), Err(Error::Listen { .. })));
}

fn dropping_the_server_frees_stopped_and_waiting_scripts() {
    for start in [Start::Wait, Start::Break] {
        let (builder, printed) = printing();
        let target = builder.start(start).spawn().unwrap();
        let server = serve(&inspector_of(&target));
        target.post(|host| host.run_script(URL, "console.log('ran')").unwrap());
        let mut client = Client::at(&server.url(&target));
        client.ask("Debugger.enable");
        if start == Start::Break {
            client.go("Runtime.runIfWaitingForDebugger");
        }
        drop(server);
        assert_eq!(printed.recv_timeout(DEADLINE).unwrap(), "ran");
    }
}
