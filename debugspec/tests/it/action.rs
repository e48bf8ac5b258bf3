//! The steps of the GitHub action, with an archive made of this build.

use std::process::Command;

use libtest_mimic::Trial;

use crate::support::{Ended, Folder, finish, test};

pub fn trials() -> Vec<Trial> {
    vec![test("action::installs_checks_and_summarises", &[], installs_checks_and_summarises)]
}

fn shell(folder: &Folder, script: &str) -> Ended {
    let mut command = Command::new("bash");
    command.args(["-ec", script]).current_dir(&folder.0).env("BUILT", env!("CARGO_BIN_EXE_debugspec"));
    command
        .env("ACTION", concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/action"))
        .env("RUNNER_TEMP", folder.path(""));
    command.envs([("GITHUB_PATH", "path"), ("GITHUB_STEP_SUMMARY", "summary.md"), ("REPORTS", "out")]);
    finish(command)
}

fn installs_checks_and_summarises(folder: &Folder) {
    let pack = r#"mkdir -p d/bin; ln -s "$BUILT" d/bin; tar -czf d.tar.gz d; shasum -a 256 d.tar.gz >d.tar.gz.sha256"#;
    shell(folder, &format!(r#"{pack}; ARCHIVE=d.tar.gz "$ACTION" install"#)).says(0, "d.tar.gz: OK");
    let check = |arguments: &str| {
        shell(
            folder,
            &format!(r#"PATH=$(cat path):$PATH ARGUMENTS="--server runner --timeout 60 {arguments}" "$ACTION" check"#),
        )
    };
    check("--filter 'cdp::ws::fragmented_t*'").says(0, " pass");
    assert!(folder.read("summary.md").contains("| `cdp::ws` | ✅"));
    check("--filter cdp::ws::fragmented_text --require-client puppeteer").says(1, "FAIL client::puppeteer::page");
    assert!(folder.read("summary.md").contains("❌") && folder.read("out/junit.xml").contains("<failure"));

    shell(folder, r#"echo >>d.tar.gz; : >path; ARCHIVE=d.tar.gz "$ACTION" install"#).says(1, "d.tar.gz: FAILED");
    assert_eq!(folder.read("path"), "");
}
