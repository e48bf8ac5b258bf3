//! The commands, on debug adapters.

use std::io::Write;
use std::process::Stdio;

use debugspec_harness::Protocol;
use debugspec_harness::protocols::dap::codec;
use libtest_mimic::Trial;

use crate::support::{Folder, test, verdicts};

const RUNNER: &str = env!("CARGO_BIN_EXE_debugspec-runner");
const DEBUGGEE: &str = include_str!("../../../fixtures/programs/dap/debuggee.js");

pub fn trials() -> Vec<Trial> {
    vec![
        test("dap::a_bare_command_says_how_to_get_the_rest", &[], a_bare_command_says_how_to_get_the_rest),
        test("dap::a_debuggee_of_ones_own_saved_on_windows", &[], a_debuggee_of_ones_own_saved_on_windows),
        test("dap::attaching", &[], attaching),
        test("dap::a_manifest_holds_the_capabilities", &[], a_manifest_holds_the_capabilities),
        test("dap::mistakes_are_named", &[], mistakes_are_named),
        test("dap::a_captured_session_replays", &[], a_captured_session_replays),
        test("dap::the_wrapper_passes_bytes_on", &[], the_wrapper_passes_bytes_on),
        test("dap::a_program_has_to_wait_for_its_debugger", &[], a_program_has_to_wait_for_its_debugger),
        test("dap::a_debuggee_is_built_once", &[], a_debuggee_is_built_once),
        test("dap::a_child_session_is_recorded", &["js-debug"], a_child_session_is_recorded),
        test("dap::every_part_of_the_protocol_is_accounted_for", &[], |_| {
            every_part_of_the_protocol_is_accounted_for()
        }),
        test("dap::lldb_over_tcp", &["lldb"], lldb_over_tcp),
    ]
}

fn server_file(arguments: &str, rest: &str) -> String {
    format!("protocol = 'dap'\ncommand = ['{RUNNER}', {arguments}]\n{rest}")
}

fn passes(folder: &Folder, case: &str) {
    assert_eq!(verdicts(&folder.json("r.json"))[case], "pass", "{case}");
}

fn a_bare_command_says_how_to_get_the_rest(folder: &Folder) {
    folder.run(&format!("debugspec check --strict --json r.json --dap -- {RUNNER} --dap-stdio")).says(0, "init --dap");
    passes(folder, "dap::framing::split_header");
    assert_eq!(verdicts(&folder.json("r.json"))["dap::debugging::locals"], "unsupported");
    folder
        .run(&format!("debugspec check --filter client::helix --require-client helix --dap -- {RUNNER} --dap-stdio"))
        .says(1, "FAIL client::helix::debug");
}

fn a_debuggee_of_ones_own_saved_on_windows(folder: &Folder) {
    folder.write("my program.js", format!("\u{feff}{}", DEBUGGEE.replace('\n', "\r\n")));
    folder.write(
        "debugspec.toml",
        server_file("'--dap-stdio'", "debuggee = 'my program.js'\nlaunch.program = '{script}'"),
    );
    folder.run("debugspec check --strict --json r.json").says(0, "");
    passes(folder, "dap::debugging::exception_info");
    passes(folder, "dap::lifecycle::adapter_ends_with_its_client");
}

fn attaching(folder: &Folder) {
    let arguments = "'--debug-wait', '--debug-port', '{port}', '{script}'";
    folder.write("debugspec.toml", server_file(arguments, "debuggee = 'javascript'\nattach = {}"));
    folder.run("debugspec check --strict --json r.json").says(0, "");
    passes(folder, "dap::lifecycle::vanishing_client_resumes_attached_program");
    passes(folder, "replay::vscode::debug::transcript");
}

fn a_manifest_holds_the_capabilities(folder: &Folder) {
    folder.run("debugspec manifest --server runner-dap -o m.toml").says(0, "");
    let check = "debugspec check --server runner-dap --manifest m.toml --filter dap::lifecycle::initialize";
    folder.run(check).says(0, "1 pass");
    folder.write("m.toml", folder.read("m.toml").replace("supportsLogPoints", "supportsStepBack"));
    folder.run(check).says(1, "does not claim supportsStepBack, but the manifest does");
}

fn mistakes_are_named(folder: &Folder) {
    let refuses = |rest: &str, words| {
        folder.write("s.toml", server_file("'--dap-stdio'", rest));
        folder.run("debugspec check --server s.toml --filter dap::debugging::locals").says(2, words);
    };
    let own = "debuggee = 'p.js'\nlaunch.program = '{script}'";
    refuses(own, "p.js");
    folder.write("p.js", "let a = 1;\n");
    refuses(own, "has no comment with `debugspec: stop`");
    folder.write("p.js", "let a = 1;\nf(); // debugspec: halt a=1\n");
    refuses(own, "p.js:2: unknown marker `halt`");
    refuses(
        "debuggee = 'cobol'\nlaunch = {}",
        "neither a file nor a bundled debuggee (javascript, python, c, go, ruby)",
    );
    refuses(
        "debuggee = 'c'\nlaunch = {}\nbuild = ['sh', '-c', 'echo no cc >&2; exit 4']",
        "(exit status: 4)\n  | no cc",
    );
    folder.run("debugspec check --dap -- sh -c 'echo broken >&2'").says(2, "| broken");
    folder.run("debugspec smoke --server runner-dap --client puppeteer").says(2, "speaks DAP");
    folder.run("recorder needs --client puppeteer --server runner-dap -o n.json").says(2, "speaks DAP");
}

/// The client is debugspec itself. It opens a connection for each of its sessions.
fn a_captured_session_replays(folder: &Folder) {
    let script = "printf \"url = '%s'\\ndebuggee = 'javascript'\\nlaunch.program = '{script}'\" \"$1\" >s.toml";
    let check = format!("{} check --server s.toml --filter dap::debugging::locals", env!("CARGO_BIN_EXE_debugspec"));
    folder.write("client.sh", format!("{script}\n{check}"));
    folder.run("recorder capture --server runner-dap -o mine.jsonl -- sh client.sh {url}").says(0, "Wrote mine.jsonl");
    folder.run("recorder show mine.jsonl").says(0, "setBreakpoints");
    folder
        .run("debugspec check --server runner-dap --recording mine.jsonl --filter replay::mine --json r.json")
        .says(0, "");
    let verdicts = verdicts(&folder.json("r.json"));
    let of = |end| verdicts.iter().find(|(name, _)| name.ends_with(end)).map(|(_, verdict)| verdict.as_str());
    assert_eq!([of("::transcript"), of("::variables")], [Some("pass"); 2], "{verdicts:#?}");
    folder.run("debugspec check --server runner --recording mine.jsonl").says(2, "is a recording of DAP");
}

fn the_wrapper_passes_bytes_on(folder: &Folder) {
    let mut wrapper = folder.command("recorder capture --dap -o mine.jsonl -- cat");
    let mut wrapper = wrapper.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let request = r#"{"seq":1,"type":"request","command":"initialize","arguments":{"clientID":"é"}}"#;
    let bytes = [codec::encode(request), b"stray".into()].concat();
    wrapper.stdin.take().unwrap().write_all(&bytes).unwrap();
    assert_eq!(wrapper.wait_with_output().unwrap().stdout, bytes);
    let recording = folder.read("mine.jsonl");
    for part in [r#""client":{"name":"é""#, &format!(r#""send":{request}"#), r#""recv":"stray""#] {
        assert!(recording.contains(part), "{part} is not in {recording}");
    }
}

fn a_program_has_to_wait_for_its_debugger(folder: &Folder) {
    let host = "host = ['sh', '-c', 'echo the answer is 42; sleep 60']";
    folder.write(
        "debugspec.toml",
        server_file("'--dap-stdio'", &format!("debuggee = 'javascript'\nattach = {{}}\n{host}")),
    );
    folder
        .run("debugspec check --filter dap::debugging::locals")
        .says(2, "It has to wait for its debugger: give `host`");
}

fn a_debuggee_is_built_once(folder: &Folder) {
    let build = "build = ['sh', '-c', 'echo built >>builds; mkdir {tmp}/out; echo >{tmp}/out/made']";
    let command = format!("['sh', '-c', 'test -f {{tmp}}/out/made && exec {RUNNER} --dap-stdio']");
    let rest = "debuggee = 'javascript'\nlaunch.program = '{script}'";
    folder.write("debugspec.toml", format!("protocol = 'dap'\ncommand = {command}\n{build}\n{rest}"));
    folder.run("debugspec check --jobs 2 --filter dap::debugging::step_o*").says(0, "3 pass");
    assert_eq!(folder.read("builds"), "built\n");
}

/// js-debug has the program in a child. Its recording replays there, and on an adapter that has no children.
fn a_child_session_is_recorded(folder: &Folder) {
    let launch = "launch = { type = 'pwa-node', program = '{script}' }";
    let check = format!(
        "{} check --server s.toml --timeout 60 --filter dap::debugging::step_over",
        env!("CARGO_BIN_EXE_debugspec")
    );
    folder.write("rest.toml", format!("debuggee = 'javascript'\n{launch}"));
    folder.write("client.sh", format!("{{ echo \"url = '$1'\"; cat rest.toml; }} >s.toml\n{check}"));
    folder.run("recorder capture --server js-debug -o mine.jsonl -- sh client.sh {url}").says(0, "Wrote mine.jsonl");
    assert!(folder.read("mine.jsonl").contains("startDebugging"));
    for server in ["js-debug", "runner-dap"] {
        let replay = "--recording mine.jsonl --timeout 60 --filter replay::mine::next";
        folder.run(&format!("debugspec check --server {server} {replay}")).says(0, "1 pass");
    }
}

fn every_part_of_the_protocol_is_accounted_for() {
    let (page, model) = (include_str!("../../../docs/adapter-coverage.md"), Protocol::Dap.model());
    let quoted = |text: &'static str| text.split('`').skip(1).step_by(2);
    let rows: Vec<_> =
        page.lines().filter(|line| line.starts_with("| `")).filter_map(|row| row.split_once(" | ")).collect();
    let capabilities = model.types["Capabilities"].properties.iter().map(|field| &field.name);
    for name in model.commands.keys().chain(model.events.keys()).chain(capabilities) {
        assert!(rows.iter().any(|(names, _)| quoted(names).any(|it| it == name)), "the page lacks {name}");
    }
    let cases = Protocol::Dap.dialect().cases();
    for (names, said) in rows {
        assert!(said.starts_with("None: ") || quoted(said).next().is_some(), "{names} has no case and no reason");
        for case in quoted(said) {
            assert!(cases.iter().any(|it| it.name == format!("dap::{case}")), "there is no case {case}");
        }
    }
}

fn lldb_over_tcp(folder: &Folder) {
    let preset = include_str!("../../../fixtures/servers/lldb.toml");
    folder.write("s.toml", preset.replace(r#"["lldb-dap"]"#, r#"["lldb-dap", "--port", "{port}"]"#));
    let cases = "--filter dap::envelope::unknown_command --filter dap::framing::split_* --filter replay::helix";
    folder.run(&format!("debugspec check --server s.toml --json r.json {cases}")).says(1, "the adapter died");
    passes(folder, "dap::framing::split_header");
    // It sends no thread event.
    folder
        .run("debugspec check --server s.toml --filter client::helix --require-client helix")
        .says(1, "the event thread never came");
}
