//! A server behind a front end with TLS, a prefix, a token and a header, as a hosted browser is.

use std::process::Command;
use std::sync::Arc;

use debugspec_harness::protocols::cdp::Server;
use debugspec_harness::run::schedule;
use debugspec_harness::server::{Launch, Place, Process};
use libtest_mimic::Trial;

use super::{CHECK, HERE, LOG, filters, have, main_socket, suite_test};
use crate::support::{ENGINE, Ended, Folder, finish, start, test};

const TOKEN: &str = "bladderwrack";
const KEY: &str = "sea-lavender";
const HEADER: &str = "X-Api-Key: sea-lavender";

pub fn trials() -> Vec<Trial> {
    vec![
        test("reaching::tls::chromium_passes", &["node", "chromium"], chromium_passes),
        test("reaching::tls::every_command_gets_through", &["node"], every_command_gets_through),
        test(
            "reaching::tls::real_clients_get_through",
            &["node", "chromium", "playwright-core"],
            real_clients_get_through,
        ),
        test("reaching::tls::what_keeps_a_client_out_is_named", &["node"], what_keeps_a_client_out_is_named),
    ]
}

fn chromium_passes(folder: &Folder) {
    let front = Front::start(folder, "chromium");
    let chosen = filters(&["cdp::http", "cdp::upgrade", "cdp::compression", "replay::playwright::page"]);
    let ended = front.run(&format!("{CHECK} {chosen} {}", front.target())).says(0, " pass");
    let passed = [
        "cdp::http::version",
        "cdp::http::advertised_address",
        "cdp::http::keep_alive",
        "cdp::http::new_activate_close",
        "cdp::upgrade::split_request",
        "cdp::compression::context_takeover",
        "replay::playwright::page::transcript",
    ];
    have(folder, "pass", "", &passed);
    let of_the_front = ["cdp::http::foreign_host", "cdp::http::address_follows_host", "cdp::upgrade::foreign_origin"];
    have(folder, "unsupported", "through TLS or a prefix", &of_the_front);
    let shown = ended.stdout + &ended.stderr + &folder.read("report.json");
    assert!(!shown.contains(TOKEN) && !shown.contains(KEY), "{shown}");
}

fn every_command_gets_through(folder: &Folder) {
    let front = Front::start(folder, ENGINE);
    let target = front.target();
    front.run(&format!("debugspec manifest --timeout 60 {target}")).says(0, "Runtime.evaluate");
    folder.write("bug.log", LOG);
    front.run(&format!("debugspec repro bug.log --timeout 60 {target}")).says(0, "1 command");
    front.finish(suite_test(&[&front.url(), HEADER], "cdp::http::list")).says(0, "1 passed");

    let socket = main_socket(&front.good).replace(&format!("ws://{}", front.good.address), "");
    let socket = format!("wss://localhost:{}/tenant{socket}?token={TOKEN}", front.port);
    front.run(&format!("{CHECK} --filter cdp::ws::ping --url {socket} --header '{HEADER}'")).says(0, "1 pass");

    let url = front.url().replace(TOKEN, "${TOKEN}");
    folder.write("debugspec.toml", format!("url = '{url}'\nheaders = {{ X-Api-Key = '${{KEY}}' }}"));
    let mut check = folder.command(&format!("{CHECK} --filter cdp::http::list"));
    check.env("TOKEN", TOKEN).env("KEY", KEY);
    front.finish(check).says(0, "1 pass");
    let mut check = folder.command(CHECK);
    check.env("TOKEN", TOKEN).env_remove("KEY");
    front.finish(check).says(2, "the variable KEY is not set");
}

fn real_clients_get_through(folder: &Folder) {
    let front = Front::start(folder, "chromium");
    let target = format!("--timeout 60 {}", front.target());
    front.run(&format!("debugspec smoke --filter smoke::playwright::page {target}")).says(0, "7 pass");
    let socket = main_socket(&front.good).replace(&format!("ws://{}", front.good.address), "");
    let socket =
        format!("--timeout 60 --url wss://localhost:{}/tenant{socket}?token={TOKEN} --header '{HEADER}'", front.port);
    for target in [target, socket] {
        let capture = format!("recorder capture --client chromiumoxide --keep-secrets -o page.jsonl {target}");
        let shown = front.run(&capture).says(0, "Wrote").stderr + &folder.read("page.jsonl");
        assert!(!shown.contains(TOKEN) && !shown.contains(KEY), "{shown}");
    }
}

fn what_keeps_a_client_out_is_named(folder: &Folder) {
    let front = Front::start(folder, ENGINE);
    let (url, port) = (front.url(), front.port);
    let mut untrusting = folder.command(&format!("{CHECK} {}", front.target()));
    untrusting.env_remove("SSL_CERT_FILE");
    finish(untrusting).says(2, "issuer is not trusted").says(2, "SSL_CERT_FILE");
    for (url, cause) in [
        (url.replace("localhost", "127.0.0.1"), "not valid for name"),
        (url.clone(), "status 401: the server wants credentials"),
        (format!("wss://localhost:{port}/tenant/devtools/browser/1"), "status 401: the server wants credentials"),
        (format!("https://localhost:{port}/moved"), "a redirect to /tenant."),
        (url.replace("https", "http"), "needs https://"),
        (format!("https://{}", front.good.address), "use http://"),
    ] {
        let ended = front.run(&format!("{CHECK} --url {url}")).says(2, cause);
        assert!(!ended.stderr.contains(TOKEN), "{}", ended.stderr);
    }
}

struct Front<'a> {
    folder: &'a Folder,
    good: Server,
    port: u16,
    _process: Process,
}

impl<'a> Front<'a> {
    fn start(folder: &'a Folder, preset: &str) -> Self {
        let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem \
                       -subj /CN=localhost -addext subjectAltName=DNS:localhost";
        let mut openssl = Command::new(debugspec_harness::installed::program("openssl").expect("openssl is installed"));
        openssl.args(request.split(' ')).current_dir(&folder.0);
        finish(openssl).says(0, "");
        let (good, place) = (start(preset), Arc::new(Place::new("nothing", "").unwrap()));
        let words = ["node".into(), format!("{HERE}/front.mjs"), "{port}".into(), good.address.port.to_string()];
        let launch = Launch { folder: folder.path(""), ..Launch::new(&words).unwrap() };
        let mut process = Process::start(&launch, &place).unwrap();
        schedule::runtime().block_on(async { process.connect(&launch).await.map(drop) }).unwrap();
        Self { folder, good, port: place.port, _process: process }
    }

    fn url(&self) -> String {
        format!("https://localhost:{}/tenant?token={TOKEN}", self.port)
    }

    fn target(&self) -> String {
        format!("--url {} --header '{HEADER}'", self.url())
    }

    fn run(&self, line: &str) -> Ended {
        self.finish(self.folder.command(line))
    }

    fn finish(&self, mut command: Command) -> Ended {
        command.env("SSL_CERT_FILE", self.folder.path("cert.pem"));
        finish(command)
    }
}
