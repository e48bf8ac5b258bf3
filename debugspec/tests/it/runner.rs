//! The `debugspec-runner` binary, and the runner as the default target.

use std::io::{BufRead, BufReader};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use libtest_mimic::Trial;
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{self, WebSocket};

use crate::support::{Folder, test};

const DEADLINE: Duration = Duration::from_secs(60);

pub fn trials() -> Vec<Trial> {
    vec![
        test("runner::runs_scripts_and_modules", &[], runs_scripts_and_modules),
        test("runner::an_uncaught_error_ends_the_program", &[], an_uncaught_error_ends_the_program),
        test("runner::bad_arguments_are_named", &[], bad_arguments_are_named),
        test("runner::breaks_on_start_and_outlasts_its_program", &[], breaks_on_start_and_outlasts_its_program),
        test("runner::a_client_can_end_a_busy_program", &[], a_client_can_end_a_busy_program),
        test("runner::is_the_default_target", &[], is_the_default_target),
    ]
}

/// A runner with one client, reached by the address in its banner.
struct Debugged {
    child: Child,
    stderr: Receiver<String>,
    socket: WebSocket<TcpStream>,
}

impl Debugged {
    fn start(folder: &Folder, line: &str) -> Self {
        let mut child = folder.command(line).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let (lines, (say, stderr)) = (BufReader::new(child.stderr.take().unwrap()).lines(), mpsc::channel());
        std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| say.send(line)));
        let banner = stderr.recv_timeout(DEADLINE).unwrap();
        let url = banner.strip_prefix("Debugger listening on ").expect(&banner);
        let stream = TcpStream::connect(url.split('/').nth(2).unwrap()).unwrap();
        stream.set_read_timeout(Some(DEADLINE)).unwrap();
        Self { child, stderr, socket: tungstenite::client(url, stream).unwrap().0 }
    }

    fn send(&mut self, method: &str) {
        self.socket.send(json!({ "id": 1, "method": method }).to_string().into()).unwrap();
    }

    fn event(&mut self, method: &str) -> Value {
        let mut messages =
            std::iter::repeat_with(|| serde_json::from_slice::<Value>(&self.socket.read().unwrap().into_data()));
        messages.find_map(|message| message.ok().filter(|message| message["method"] == method)).unwrap()["params"]
            .take()
    }

    fn status(mut self) -> Option<i32> {
        // Its standard error ends when it does.
        assert_eq!(self.stderr.recv_timeout(DEADLINE), Err(mpsc::RecvTimeoutError::Disconnected));
        self.child.wait().unwrap().code()
    }
}

impl Drop for Debugged {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn runs_scripts_and_modules(folder: &Folder) {
    folder.write("script.js", "\u{FEFF}#!/bin/sh\r\nsetTimeout(console.log, 1, typeof this);\r\n");
    assert_eq!(folder.run("debugspec-runner script.js").says(0, "").stdout, "object\n");
    folder.write("sub folder/half.js", "\u{FEFF}export default 21");
    folder.write("module.js", "import half from './sub folder/half.js'; console.log(await half * 2)");
    assert_eq!(folder.run("debugspec-runner module.js").says(0, "").stdout, "42\n");
    folder.run("debugspec-runner --inspect=0 module.js").says(0, "Debugger listening on ws://127.0.0.1:");
    folder.write("bare.mjs", "import 'node:fs'");
    folder.run("debugspec-runner bare.mjs").says(1, "Cannot load module 'node:fs': only paths and file URLs");
}

fn an_uncaught_error_ends_the_program(folder: &Folder) {
    folder.write("bad.js", "setInterval(() => {}, 1000);\nsetTimeout(function late() { throw new Error('bad') })");
    folder.run("debugspec-runner bad.js").says(1, "Uncaught Error: bad\n    at late (file://").says(1, "bad.js:2:40)");
    folder.write("rejects.js", "Promise.reject(7)");
    folder.run("debugspec-runner rejects.js").says(1, "Uncaught (in promise) 7");
}

fn bad_arguments_are_named(folder: &Folder) {
    folder.write("empty.js", "");
    folder.run("debugspec-runner missing.js").says(2, "cannot read missing.js");
    folder.run("debugspec-runner --inspect=99999 empty.js").says(2, "expected PORT or HOST:PORT");
    folder.run("debugspec-runner --inspect=0 --inspect-brk=0 empty.js").says(2, "cannot be used with");
    let busy = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = busy.local_addr().unwrap();
    folder
        .run(&format!("debugspec-runner --inspect={address} empty.js"))
        .says(2, &format!("cannot listen on {address}"));
}

fn breaks_on_start_and_outlasts_its_program(folder: &Folder) {
    folder.write("app.js", "// A comment.\nconsole.log('ran');");
    let mut runner = Debugged::start(folder, "debugspec-runner --inspect-brk=127.0.0.1:0 app.js");
    ["Runtime.enable", "Debugger.enable", "Runtime.runIfWaitingForDebugger"]
        .into_iter()
        .for_each(|method| runner.send(method));
    assert!(runner.event("Debugger.scriptParsed")["url"].as_str().unwrap().starts_with("file://"));
    assert_eq!(runner.event("Debugger.paused")["callFrames"][0]["location"]["lineNumber"], 1);
    runner.send("Debugger.resume");
    assert_eq!(runner.event("Runtime.consoleAPICalled")["args"][0]["value"], "ran");
    runner.event("Runtime.executionContextDestroyed");
    assert_eq!(runner.stderr.recv_timeout(DEADLINE).unwrap(), "Waiting for the debugger to disconnect...");
    runner.socket.close(None).unwrap();
    assert_eq!(runner.status(), Some(0));
}

fn a_client_can_end_a_busy_program(folder: &Folder) {
    folder.write("busy.js", "console.log('busy'); for (;;);");
    let mut runner = Debugged::start(folder, "debugspec-runner --inspect=0 busy.js");
    runner.send("Runtime.enable");
    runner.event("Runtime.consoleAPICalled");
    runner.send("Runtime.terminateExecution");
    assert_eq!(runner.stderr.recv_timeout(DEADLINE).unwrap(), "Waiting for the debugger to disconnect...");
    runner.socket.close(None).unwrap();
    assert_eq!(runner.status(), Some(0));
}

fn is_the_default_target(folder: &Folder) {
    folder.run("debugspec check --strict --filter 'cdp::envelope::*' --json report.json").says(0, "pass");
    assert_eq!(folder.json("report.json")["server"]["name"], "runner");
}
