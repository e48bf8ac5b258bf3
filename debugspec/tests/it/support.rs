//! Running the built binaries.

use std::collections::BTreeMap;
use std::time::Duration;

use assert_cmd::Command;
use debugspec_harness::installed;
use debugspec_harness::protocols::cdp::Server;
use debugspec_harness::run::schedule;
use debugspec_harness::server::{Reach, ServerFile};
use libtest_mimic::Trial;
use tempfile::TempDir;

/// The server of the tests that any engine will do for.
pub const ENGINE: &str = "runner";

/// A test that gets an empty folder to work in, and that needs the named peers.
pub fn test(name: &str, needs: &[&str], body: impl FnOnce(&Folder) + Send + 'static) -> Trial {
    installed::live_test(name, needs, || {
        body(&Folder(TempDir::new()?));
        Ok(())
    })
}

/// A server that stays up until it is dropped.
pub fn start(preset: &str) -> Server {
    let mut target = ServerFile::named(preset).unwrap().target;
    if let (Reach::Launch(launch), ENGINE) = (&mut target.reach, preset) {
        launch.programs = vec![env!("CARGO_BIN_EXE_debugspec-runner").into()];
    }
    target.timeout = Duration::from_secs(60);
    schedule::runtime().block_on(Server::start(&target)).unwrap()
}

/// The verdict of each case in a report.
pub fn verdicts(report: &serde_json::Value) -> BTreeMap<String, String> {
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    report["cases"].as_array().unwrap().iter().map(|case| (text(&case["name"]), text(&case["verdict"]))).collect()
}

pub struct Folder(pub TempDir);

/// What a command printed, and its exit status.
#[derive(Debug)]
pub struct Ended {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    /// `line` starts with the name of a binary, and is split as a shell would split it.
    pub fn command(&self, line: &str) -> std::process::Command {
        let words = shlex::split(line).unwrap();
        let program = match words[0].as_str() {
            "recorder" => env!("CARGO_BIN_EXE_recorder"),
            "debugspec-runner" => env!("CARGO_BIN_EXE_debugspec-runner"),
            _ => env!("CARGO_BIN_EXE_debugspec"),
        };
        let mut command = std::process::Command::new(program);
        command.args(&words[1..]).current_dir(&self.0).env("DEBUGSPEC_CACHE", self.path("cache"));
        // The tests do the same in CI, where the runner is not the default.
        command.env_remove("CI");
        command
    }

    pub fn run(&self, line: &str) -> Ended {
        finish(self.command(line))
    }

    pub fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        debugspec_harness::text::write(&self.path(name), contents).unwrap();
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }
}

pub fn finish(command: std::process::Command) -> Ended {
    let output = Command::from_std(command).timeout(Duration::from_secs(550)).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ended { status: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
}

impl Ended {
    /// Requires the exit status, and `words` somewhere in the output.
    #[track_caller]
    pub fn says(self, status: i32, words: &str) -> Self {
        let found = self.stdout.contains(words) || self.stderr.contains(words);
        assert!(
            self.status == status && found,
            "expected {status} and {words:?}, got {}\n{}\n{}",
            self.status,
            self.stdout,
            self.stderr
        );
        self
    }
}
