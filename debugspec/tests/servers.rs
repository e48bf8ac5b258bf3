//! Every case against every real server, set up just as in a user's project.

use debugspec::Suite;
use debugspec_harness::installed;

fn main() -> std::process::ExitCode {
    Suite::main_of_all(["chromium", "node", "deno", "lightpanda"].map(|name| {
        let known_failures = format!("../fixtures/servers/known/{name}.toml");
        Suite::server(name).named(name).known_failures(known_failures).skip_if(installed::may_skip(name))
    }))
}
