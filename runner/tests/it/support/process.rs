//! Debug servers in processes of their own.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;

use super::client::DEADLINE;

/// With this variable set, the executable is `debugspec-runner`. Only the `debugspec` package may have binaries.
pub const AS_RUNNER: &str = "DEBUGSPEC_BE_THE_RUNNER";

/// A server that is killed when this is dropped.
pub struct Process {
    pub child: Child,
    said: mpsc::Receiver<String>,
    /// From its banner.
    pub url: String,
}

pub fn runner() -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.env(AS_RUNNER, "1");
    command
}

pub fn node() -> Command {
    Command::new(debugspec_harness::installed::program("node").expect("node is not installed"))
}

impl Process {
    pub fn inspect(mut command: Command, file: &Path) -> Self {
        Self::listening(command.arg("--inspect=127.0.0.1:0").arg(file), "Debugger listening on ")
    }

    /// A DAP server, whose `url` is `HOST:PORT`.
    pub fn adapter(command: &mut Command) -> Self {
        Self::listening(command, "Debug adapter listening on tcp://")
    }

    pub fn start(command: &mut Command) -> Self {
        let (mut child, (say, said)) = (command.stderr(Stdio::piped()).spawn().unwrap(), mpsc::channel());
        let stderr = BufReader::new(child.stderr.take().unwrap());
        std::thread::spawn(move || stderr.lines().map_while(Result::ok).for_each(|line| _ = say.send(line)));
        Self { child, said, url: String::new() }
    }

    /// Waits for it to end, which is when its standard error does.
    pub fn status(&mut self) -> Option<i32> {
        let end = std::iter::repeat_with(|| self.said.recv_timeout(DEADLINE)).find_map(Result::err);
        assert_eq!(end, Some(mpsc::RecvTimeoutError::Disconnected));
        self.child.wait().unwrap().code()
    }

    /// The rest of the next line of its standard error that starts so.
    pub fn wait_for(&self, start: &str) -> String {
        let mut lines = std::iter::repeat_with(|| self.said.recv_timeout(DEADLINE).expect(start));
        lines.find_map(|line| line.strip_prefix(start).map(Into::into)).unwrap()
    }

    /// A figure from Linux's `/proc/PID/status`, such as `VmRSS`, in KiB.
    pub fn memory(&self, figure: &str) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        status
            .split_whitespace()
            .skip_while(|word| word.trim_end_matches(':') != figure)
            .nth(1)
            .unwrap()
            .parse()
            .unwrap()
    }

    fn listening(command: &mut Command, banner: &str) -> Self {
        let mut process = Self::start(command.stdin(Stdio::null()).stdout(Stdio::null()));
        process.url = process.wait_for(banner);
        process
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
