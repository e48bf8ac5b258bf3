//! How often the verdict of `check` for the scenario `page` agrees with what real Puppeteer and Playwright then do.
//!
//! Each argument selects the rows whose names contain it, such as `real/` or `2/lightpanda/`. The rows `case/` are
//! the faults that the written cases are tested with: a miss there is a feature that the case should name as broken.

mod scenarios;

use std::process::Command;
use std::sync::Mutex;

use debugspec_faults::{Good, Plant, Proxy, study};
use debugspec_harness::protocols::cdp::Server;
use debugspec_harness::run::schedule;
use debugspec_harness::server::{Reach, ServerFile};
use debugspec_harness::{json, platform, text};

use scenarios::Scenarios;

const REAL_SERVERS: [&str; 5] = ["chromium", "lightpanda", "node", "deno", "runner"];
const BROWSERS: [&str; 2] = ["chromium", "lightpanda"];
const CLIENTS: [&str; 2] = ["puppeteer", "playwright"];
/// Most of the time goes on waiting for clients that hang.
const JOBS: usize = 4;

struct Row {
    name: String,
    preset: &'static str,
    fault: Option<Plant>,
}

fn main() {
    let Some(scenarios) = Scenarios::lay_out() else { return };
    let filters: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let is_selected = |row: &Row| filters.is_empty() || filters.iter().any(|filter| row.name.contains(filter));
    let (queue, pairs) = (Mutex::new(rows().into_iter().filter(is_selected)), Mutex::new(Vec::new()));
    std::thread::scope(|scope| {
        for _ in 0..JOBS {
            scope.spawn(|| {
                for row in std::iter::from_fn(|| queue.lock().unwrap().next()) {
                    let compared = CLIENTS.map(|client| compare(&scenarios, &row, client));
                    pairs.lock().unwrap().extend(compared);
                }
            });
        }
    });
    let mut pairs = pairs.into_inner().unwrap();
    pairs.sort();
    println!("\nRound, the verdict, the real client: pairs");
    for alike in pairs.chunk_by(PartialEq::eq) {
        println!("{}: {}", alike[0].join(", "), alike.len());
    }
    let agreeing = pairs.iter().filter(|[_, verdict, outcome]| verdict == outcome).count();
    println!("{agreeing} of {} pairs agree", pairs.len());
    drop(scenarios);
    platform::clean_up();
}

fn rows() -> Vec<Row> {
    let mut rows = Vec::from(REAL_SERVERS.map(|preset| Row { name: format!("real/{preset}"), preset, fault: None }));
    for (round, faults) in (1..).zip(study::rounds()) {
        for (name, plant) in faults {
            let row = |preset| Row { name: format!("{round}/{preset}/{name}"), preset, fault: Some(plant.clone()) };
            rows.extend(BROWSERS.map(row));
        }
    }
    for fault in debugspec_faults::faults().into_iter().filter(|fault| fault.good == Good::Browser) {
        rows.push(Row {
            name: format!("case/{}/{}", fault.caught_by[0], fault.name),
            preset: "chromium",
            fault: Some(fault.plant),
        });
    }
    rows
}

/// The row's round, the verdict, and what the real client did.
fn compare(scenarios: &Scenarios, row: &Row, client: &str) -> [String; 3] {
    let scratch = platform::scratch().unwrap();
    let report = scratch.path().join("report.json");
    let mut check = Command::new(env!("CARGO_BIN_EXE_debugspec"));
    check.args(["check", "--filter", &format!("client::{client}::page"), "--json"]).arg(&report);
    on_fresh_server(row, |url| check.args(["--url", url]).output().unwrap());
    let report = json::parse(&text::read(&report).unwrap_or_default()).unwrap_or_default();
    let predicted = report["clients"].as_array().into_iter().flatten().find(|result| result["client"] == client);
    let verdict = predicted.and_then(|result| result["verdict"].as_str()).unwrap_or("unknown");

    let said = on_fresh_server(row, |url| scenarios.visit_page(client, url)).err();
    let outcome = if said.is_some() { "breaks" } else { "compatible" };
    println!("{} {} {client}: {verdict}", if verdict == outcome { "agree" } else { "MISS " }, row.name);
    if verdict != outcome {
        let because = predicted.and_then(|result| result["because"].as_str()).unwrap_or_default();
        println!("      check: {because}\n      real: {}", text::clip(&said.unwrap_or_default(), 200));
    }
    [row.name.split('/').next().unwrap(), verdict, outcome].map(Into::into)
}

/// Nothing is then left over from another run.
fn on_fresh_server<T>(row: &Row, action: impl FnOnce(&str) -> T) -> T {
    let mut target = ServerFile::named(row.preset).unwrap().target;
    if let (Reach::Launch(launch), "runner") = (&mut target.reach, row.preset) {
        launch.programs = vec![env!("CARGO_BIN_EXE_debugspec-runner").into()];
    }
    // One bad start in hundreds should not cost the whole study.
    let start = || schedule::runtime().block_on(Server::start(&target));
    let good = start().or_else(|_| start()).unwrap();
    let faulty = row.fault.clone().map(|fault| Proxy::start(&good.address, fault).unwrap());
    action(&faulty.as_ref().map_or(format!("http://{}", good.address), Proxy::url))
}
