//! Servers that are sound, and unlike a browser: they are judged on what they can do, or told what they are.

use debugspec_faults::{Proxy, plant};
use libtest_mimic::Trial;
use serde_json::json;

use super::{CHECK, filters, have, socket_server};
use crate::support::{ENGINE, Folder, finish, start, test};

pub fn trials() -> Vec<Trial> {
    vec![
        test("reaching::kinds::one_connection_at_a_time", &["lightpanda"], one_connection_at_a_time),
        test("reaching::kinds::an_endpoint_without_pages_is_an_engine", &[], an_endpoint_without_pages),
        test("reaching::kinds::bidi_is_told_so", &["node", "ws"], bidi_is_told_so),
    ]
}

fn one_connection_at_a_time(folder: &Folder) {
    let passed = [
        "cdp::envelope::key_order",
        "cdp::concurrency::reconnects",
        "cdp::concurrency::reset_mid_reply",
        "replay::puppeteer::page::transcript",
    ];
    let chosen =
        filters(&passed) + &filters(&["cdp::concurrency::second_client", "cdp::concurrency::replies_stay_apart"]);
    let server = "lightpanda serve --host 127.0.0.1 --port {port} --cdp-max-connections 1";
    let mut check = folder.command(&format!("{CHECK} {chosen} -- {server}"));
    check.env("LIGHTPANDA_DISABLE_TELEMETRY", "true");
    finish(check).says(0, " pass");
    have(folder, "pass", "", &passed);
    have(folder, "warn", "", &["cdp::concurrency::second_client"]);
    have(folder, "unsupported", "one at a time", &["cdp::concurrency::replies_stay_apart"]);
}

fn an_endpoint_without_pages(folder: &Folder) {
    let engine = start(ENGINE);
    for is_listed in [true, false] {
        let refuses = plant().command("Target.createTarget", |command| command.refuse(-32000, "There are no pages"));
        let lists = refuses.response(move |_, response| {
            response.edit(|document| match document.as_array_mut() {
                Some(targets) if is_listed => targets.iter_mut().for_each(|target| target["type"] = json!("other")),
                Some(targets) => targets.clear(),
                None => {}
            });
        });
        let proxy = Proxy::start(&engine.address, lists).unwrap();
        let chosen = filters(&["cdp::target", "cdp::http", "cdp::page", "cdp::envelope::key_order"]);
        folder.run(&format!("{CHECK} {chosen} --url {}", proxy.url())).says(0, " pass");
        have(folder, "pass", "", &["cdp::envelope::key_order"]);
        have(folder, "unsupported", "no page session", &["cdp::http::list_has_new_page"]);
    }
}

fn bidi_is_told_so(folder: &Folder) {
    // A server may print its socket, or have it at the usual place and print nothing that is read.
    for (path, redirection) in [("/session", ""), ("/session", ">/dev/null"), ("/", "")] {
        let command = socket_server("{port}", path, "bidi");
        folder.run(&format!("{CHECK} -- sh -c 'exec {command} {redirection}'")).says(2, "speaks WebDriver BiDi");
    }
}
