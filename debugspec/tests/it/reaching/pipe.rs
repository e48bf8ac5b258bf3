//! `--pipe`: CDP on descriptors 3 and 4.

use debugspec_harness::server::{Reach, ServerFile};
use libtest_mimic::Trial;

use super::{CHECK, LOG, filters, have, suite_test};
use crate::support::{Folder, finish, test};

pub fn trials() -> Vec<Trial> {
    vec![
        test("reaching::pipe::chromium_passes", &["chromium"], chromium_passes),
        test("reaching::pipe::every_command_gets_through", &["chromium"], every_command_gets_through),
        test("reaching::pipe::mistakes_are_named", &[], mistakes_are_named),
    ]
}

fn chromium_passes(folder: &Folder) {
    let passed = ["cdp::pipe::split_character", "cdp::pipe::browser_close", "replay::playwright::page::transcript"];
    let (of_sockets, of_two) = (["cdp::http::list", "cdp::ws::ping"], ["cdp::concurrency::second_client"]);
    folder.write("debugspec.toml", format!("command = {:?}\npipe = true", chromium()));
    folder.run(&format!("{CHECK} {}", filters(&[&passed[..], &of_sockets, &of_two].concat()))).says(0, " pass");
    have(folder, "pass", "", &passed);
    have(folder, "unsupported", "the server is on a pipe", &of_sockets);
    have(folder, "unsupported", "a pipe has one client", &of_two);
}

fn every_command_gets_through(folder: &Folder) {
    let command = chromium();
    let words: Vec<_> = command.iter().map(String::as_str).collect();
    let target = format!("--timeout 60 --pipe -- {}", shlex::try_join(words.clone()).unwrap());
    folder.run(&format!("debugspec manifest {target}")).says(0, "Page.navigate").says(0, "Target.createTarget");
    folder.write("bug.log", LOG);
    folder.run(&format!("debugspec repro bug.log {target}")).says(0, "1 command");
    let suite = [&["pipe"], &words[..]].concat();
    finish(suite_test(&suite, "cdp::pipe::split_message")).says(0, "1 passed");
    finish(suite_test(&suite, "cdp::ws::ping")).says(0, "1 ignored");
}

fn mistakes_are_named(folder: &Folder) {
    folder
        .run("debugspec check --pipe -- sh -c 'echo no such flag; exit 4'")
        .says(2, "exit status: 4")
        .says(2, "| no such flag");
    let chatty = "debugspec check --pipe -- sh -c 'printf \"starting\\n{}\\0\" >&4; cat <&3 >/dev/null'";
    folder.run(chatty).says(2, "something other than CDP").says(2, "starting");
    for (file, cause) in [
        ("url = 'http://127.0.0.1:1'\npipe = true", "a pipe needs the server's command"),
        ("command = ['true']\npipe = true\nreuse = true", "cannot be reused"),
        ("command = ['true']\npipe = true\nprotocol = 'dap'", "is for CDP"),
    ] {
        folder.write("debugspec.toml", file);
        folder.run("debugspec check").says(2, "debugspec.toml:2").says(2, cause);
    }
}

/// The command of the preset, with a pipe in place of its port.
fn chromium() -> Vec<String> {
    let Reach::Launch(launch) = ServerFile::named("chromium").unwrap().target.reach else { unreachable!() };
    let words = launch.programs[..1].iter().chain(&launch.arguments);
    words.map(|word| word.replace("--remote-debugging-port={port}", "--remote-debugging-pipe")).collect()
}
