//! Finding a server that debugspec has started.

use std::net::TcpListener;

use libtest_mimic::Trial;

use super::{CHECK, have, main_socket, socket_server};
use crate::support::{ENGINE, Folder, start, test};

const CASE: &str = "cdp::envelope::key_order";

pub fn trials() -> Vec<Trial> {
    let ipv6 = test("reaching::starting::on_ipv6_alone", &[], on_ipv6_alone);
    vec![
        test("reaching::starting::the_printed_path_is_used", &["node", "ws"], the_printed_path_is_used),
        test("reaching::starting::ready_is_waited_for", &["node", "ws"], ready_is_waited_for),
        ipv6.with_ignored_flag(TcpListener::bind("[::1]:0").is_err()),
    ]
}

fn the_printed_path_is_used(folder: &Folder) {
    let engine = start(ENGINE);
    for port in ["{port}", "0"] {
        let command = socket_server(port, "/k3j9x", &main_socket(&engine));
        folder.run(&format!("{CHECK} --filter {CASE} --filter cdp::http::list -- {command}")).says(0, "1 pass");
        have(folder, "unsupported", "no HTTP discovery", &["cdp::http::list"]);
    }
}

fn ready_is_waited_for(folder: &Folder) {
    let engine = start(ENGINE);
    let words = shlex::split(&(socket_server("{port}", "/", &main_socket(&engine)) + " --late")).unwrap();
    let check = |file: &str| {
        folder.write("debugspec.toml", file);
        folder.run(&format!("{CHECK} --filter {CASE}"))
    };
    check(&format!("command = {words:?}\nready = 'Now serving'")).says(0, "1 pass");
    check("command = ['echo', 'no licence']\nready = 'Up'")
        .says(2, "ended before it printed \"Up\"")
        .says(2, "| no licence");
    check("command = ['sleep', '600']\nready = 'Up'\nstart-timeout = 0.2").says(2, "did not print \"Up\" within");
    check("url = 'http://127.0.0.1:1'\nready = 'Up'").says(2, "debugspec.toml:2");
}

fn on_ipv6_alone(folder: &Folder) {
    let runner = env!("CARGO_BIN_EXE_debugspec-runner");
    let chosen = format!("--filter {CASE} --filter cdp::http::advertised_address");
    for port in ["{port}", "0"] {
        folder.run(&format!("{CHECK} {chosen} -- {runner} --inspect-brk=[::1]:{port} {{script}}")).says(0, "2 pass");
    }
}
