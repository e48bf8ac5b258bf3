//! Every case against the runner and every real server, set up just as in a user's project.

use debugspec::Suite;
use debugspec_harness::installed;

fn main() -> std::process::ExitCode {
    let runner = [env!("CARGO_BIN_EXE_debugspec-runner"), "--inspect-brk=127.0.0.1:{port}", "{script}"];
    let runner = Suite::command(runner).named("runner").manifest("../runner/manifest.toml").strict(true);
    let adapter = Suite::server("runner-dap").program(env!("CARGO_BIN_EXE_debugspec-runner"));
    let adapter = adapter.named("runner-dap").strict(true);
    let adapters = ["debugpy", "gdb", "lldb", "js-debug", "delve", "rdbg", "cdt-gdb"];
    let checked = ["chromium", "node", "deno", "lightpanda"].into_iter().chain(adapters).map(|name| {
        let known_failures = format!("../fixtures/servers/known/{name}.toml");
        Suite::server(name).named(name).known_failures(known_failures).skip_if(installed::may_skip(name))
    });
    let smoked = [
        smoke("node", &["devtools::walk", "chromiumoxide::engine", "js-debug::source_map"]),
        smoke("chromium", &["chromiumoxide::page", "playwright::download", "puppeteer::intercept_change"]),
        smoke(
            "lightpanda",
            &["playwright::page", "puppeteer::page", "chrome-remote-interface::page", "agent-browser::click"],
        ),
    ];
    Suite::main_of_all([runner, adapter].into_iter().chain(checked).chain(smoked))
}

fn smoke(server: &str, scenarios: &[&str]) -> Suite {
    let suite = Suite::server(server).smoke(format!("{}/smoke-{server}", env!("CARGO_TARGET_TMPDIR")));
    let is_missing = ["node", "chromium", "puppeteer-core"].into_iter().any(installed::may_skip);
    let suite = suite.named(format!("{server}-live")).skip_if(is_missing || installed::may_skip(server));
    scenarios.iter().fold(suite, |suite, scenario| suite.filter(format!("smoke::{scenario}")))
}
