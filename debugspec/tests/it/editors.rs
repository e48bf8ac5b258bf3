//! Real VS Code and Helix against the runner. They are large and slow, so only `scripts/test-editors` runs these.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use debugspec_harness::installed;
use debugspec_harness::platform::Group;
use libtest_mimic::Trial;

use crate::support::{Folder, finish, test};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

pub fn trials() -> Vec<Trial> {
    let attaches = |editor: &'static str, picture: &'static str| {
        test(&format!("editors::{editor}_attaches_to_the_runner"), &[], move |folder| attaches(folder, editor, picture))
    };
    [attaches("vscode", "vscode.png"), attaches("helix", "helix.txt")].map(|it| it.with_ignored_flag(true)).into()
}

fn attaches(folder: &Folder, editor: &str, picture: &str) {
    let program = Path::new(ROOT).join("runner/tests/support/order.js").canonicalize().unwrap();
    let mut runner = folder.command("debugspec-runner --debug-wait --debug-port 0");
    let mut runner = Group::spawn(runner.arg(&program).stderr(Stdio::piped())).unwrap();
    let mut printed = BufReader::new(runner.leader.stderr.take().unwrap()).lines();
    let banner = printed.next().unwrap().unwrap();
    let mut driver = Command::new(installed::program("node").unwrap());
    driver.arg(format!("{ROOT}/handshakes/clients/{editor}/driver.mjs")).arg("--program").arg(program);
    driver.args(["--line", "9", "--evaluate", "price * count", "--request", "attach"]);
    driver.args(["--port", banner.rsplit(':').next().unwrap()]);
    driver.arg("--screenshot").arg(Path::new(env!("CARGO_TARGET_TMPDIR")).join(picture));
    finish(driver)
        // Helix 25.07 does not move its cursor to the first stop.
        .says(0, if editor == "helix" { "breakpoint" } else { "breakpoint: line 9\n" })
        .says(0, "price = 3")
        .says(0, "count = 4")
        .says(0, "price * count: 12\nstep over: line 10\nstep in: line 3\nstep out: line 11\nended");
}
