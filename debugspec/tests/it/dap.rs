//! The commands, on debug adapters.

use std::io::Write;
use std::process::Stdio;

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
    refuses("debuggee = 'cobol'\nlaunch = {}", "neither a file nor a bundled debuggee (javascript, python, c)");
    refuses(
        "debuggee = 'c'\nlaunch = {}\nbuild = ['sh', '-c', 'echo no cc >&2; exit 4']",
        "(exit status: 4)\n  | no cc",
    );
    folder.run("debugspec check --dap -- sh -c 'echo broken >&2'").says(2, "| broken");
    folder.run("debugspec smoke --server runner-dap").says(2, "speaks DAP");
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

fn lldb_over_tcp(folder: &Folder) {
    let preset = include_str!("../../../fixtures/servers/lldb.toml");
    folder.write("s.toml", preset.replace(r#"["lldb-dap"]"#, r#"["lldb-dap", "--port", "{port}"]"#));
    let cases = "--filter dap::envelope::unknown_command --filter dap::framing::split_* --filter replay::helix";
    folder.run(&format!("debugspec check --server s.toml --json r.json {cases}")).says(1, "the adapter died");
    passes(folder, "dap::framing::split_header");
    // It sends no thread event.
    folder
        .run("debugspec check --server s.toml --filter client::helix --require-client helix")
        .says(1, "no thread event");
}
