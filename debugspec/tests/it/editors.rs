//! The real editors on the runner. They are large and slow, so only `scripts/test-editors` runs these.

use libtest_mimic::Trial;

use crate::support::{Folder, test};

const RUNNER: &str = env!("CARGO_BIN_EXE_debugspec-runner");

pub fn trials() -> Vec<Trial> {
    let trials = ["vscode", "helix", "neovim", "emacs"].into_iter().flat_map(|editor| {
        [
            test(&format!("editors::{editor}_launches_on_the_runner"), &[], move |folder| launches(folder, editor)),
            test(&format!("editors::{editor}_attaches_to_the_runner"), &[], move |folder| attaches(folder, editor)),
        ]
    });
    trials.map(|trial| trial.with_ignored_flag(true)).collect()
}

fn launches(folder: &Folder, editor: &str) {
    let scenarios = debugspec_handshakes::bundled().chain(debugspec_handshakes::bundled_features());
    let count = scenarios.filter(|it| it.client == editor).count();
    gets_through(folder, &format!("--server runner-dap --client {editor}"), count);
}

fn attaches(folder: &Folder, editor: &str) {
    let command = format!("['{RUNNER}', '--debug-wait', '--debug-port', '{{port}}', '{{script}}']");
    folder.write("s.toml", format!("protocol = 'dap'\ncommand = {command}\ndebuggee = 'javascript'\nattach = {{}}"));
    gets_through(folder, &format!("--server s.toml --filter smoke::{editor}::debug"), 1);
}

fn gets_through(folder: &Folder, arguments: &str, scenarios: usize) {
    folder.run(&format!("debugspec smoke --jobs 1 --json r.json {arguments}")).says(0, "");
    let verdicts: Vec<_> =
        folder.json("r.json")["clients"].as_array().unwrap().iter().map(|it| it["verdict"].clone()).collect();
    assert_eq!(verdicts, vec!["compatible"; scenarios]);
}
