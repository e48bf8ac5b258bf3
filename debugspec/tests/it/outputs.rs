//! What a command writes is whole, and costs the user nothing that was there.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::process::{Command, Stdio};

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::support::{Folder, finish, test};

pub fn trials() -> Vec<Trial> {
    vec![
        test("outputs::a_failed_write_leaves_the_old_file", &[], a_failed_write_leaves_the_old_file),
        test("outputs::links_and_permissions_stay", &[], links_and_permissions_stay),
        test("outputs::streams_are_written_in_place", &[], streams_are_written_in_place),
        test("outputs::an_input_is_no_output", &[], an_input_is_no_output),
        test("outputs::a_step_summary_is_added_to", &[], a_step_summary_is_added_to),
        test("outputs::a_full_standard_output_is_an_error", &[], a_full_standard_output_is_an_error),
        test("outputs::closed_pipes_change_no_status", &[], closed_pipes_change_no_status),
        test("outputs::json_cannot_steer_a_terminal", &[], json_cannot_steer_a_terminal),
    ]
}

const CHECK: &str = "debugspec check --timeout 60 --filter cdp::ws::fragmented_text";
const REPORT: &str = include_str!("../released/dap/report.json");
const RECORDING: &str = include_str!("../released/cdp/session.jsonl");

fn a_failed_write_leaves_the_old_file(folder: &Folder) {
    folder.write("run.json", REPORT);
    folder.write("page.html", "the old page");
    let mut limited = Command::new("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 1; exec \"$0\" report run.json --html page.html"]);
    limited.arg(env!("CARGO_BIN_EXE_debugspec")).current_dir(&folder.0);
    finish(limited).says(2, "page.html: cannot be written");
    assert_eq!(folder.read("page.html"), "the old page");
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 2, "a temporary file was left");
}

fn links_and_permissions_stay(folder: &Folder) {
    folder.write("run.json", REPORT);
    folder.write("real/page.html", "old");
    fs::set_permissions(folder.path("real/page.html"), Permissions::from_mode(0o640)).unwrap();
    symlink("real/page.html", folder.path("page.html")).unwrap();
    symlink("real/new.md", folder.path("new.md")).unwrap();
    folder.run("debugspec report run.json --html page.html --markdown new.md").says(0, "");
    assert!(folder.path("page.html").is_symlink() && folder.read("real/page.html").contains("<html"));
    assert!(folder.path("new.md").is_symlink() && folder.read("real/new.md").contains("lldb"));
    let mode = |name| folder.path(name).metadata().unwrap().permissions().mode() & 0o777;
    File::create(folder.path("usual")).unwrap();
    assert_eq!([mode("real/page.html"), mode("real/new.md")], [0o640, mode("usual")]);
}

fn streams_are_written_in_place(folder: &Folder) {
    folder.write("run.json", REPORT);
    folder.run("debugspec report run.json --html /dev/null --markdown /dev/null").says(0, "");
    folder.run("debugspec report run.json --html /dev/stdout").says(0, "<html");

    let mut redirected = folder.command("debugspec report run.json --html /dev/stdout");
    assert!(redirected.stdout(File::create(folder.path("log")).unwrap()).status().unwrap().success());
    assert!(folder.read("log").split_once("<html").unwrap().0.contains("2 known"));

    let fifo = folder.path("fifo");
    assert!(Command::new("mkfifo").arg(&fifo).status().unwrap().success());
    let reader = std::thread::spawn(|| fs::read_to_string(fifo).unwrap());
    folder.run("debugspec report run.json --html fifo").says(0, "");
    assert!(folder.path("fifo").metadata().unwrap().file_type().is_fifo());
    assert!(reader.join().unwrap().contains("<html"));
}

fn an_input_is_no_output(folder: &Folder) {
    let server = "command = ['sh', 'server.sh']\nmanifest = 'm.toml'\nknown-failures = 'k.toml'\nrecordings = ['kept']";
    let inputs = [
        ("debugspec.toml", server),
        ("server.sh", "touch started"),
        ("m.toml", "[page]"),
        ("k.toml", "format = 1"),
        ("kept/a.jsonl", RECORDING),
        ("kept/a.needs.json", "{}"),
        ("runs/run.json", REPORT),
        ("protocol/json/p.json", "{}"),
    ];
    inputs.iter().for_each(|(name, contents)| folder.write(name, contents));
    symlink("runs/run.json", folder.path("soft")).unwrap();
    symlink(".", folder.path("here")).unwrap();
    fs::hard_link(folder.path("k.toml"), folder.path("hard")).unwrap();
    for line in [
        "debugspec check --json debugspec.toml",
        "debugspec check --json server.sh",
        "debugspec check --junit here/m.toml",
        "debugspec check --html hard",
        "debugspec check --json new/../k.toml --bless",
        "debugspec check --json kept/a.jsonl",
        "debugspec check --json kept/a.needs.json",
        "debugspec check --known-failures m.toml --bless",
        "debugspec check --known-failures new.toml --bless --json ./new.toml",
        "debugspec check --protocol protocol --json protocol/json/p.json",
        "debugspec smoke --json k.toml",
        "debugspec manifest -o debugspec.toml",
        "debugspec manifest -o k.toml",
        "debugspec report runs --html soft",
        "debugspec protocol diff pinned pinned --manifest m.toml --json m.toml",
        "debugspec protocol diff pinned protocol --json protocol/json/p.json",
        "recorder needs --client puppeteer -o kept/a.jsonl",
    ] {
        folder.run(line).says(2, "is also an input");
    }
    for line in ["debugspec check --json a/b --html here/a/b", "debugspec report runs --html a --markdown ./a"] {
        folder.run(line).says(2, "is also another output");
    }
    inputs.iter().for_each(|(name, contents)| assert_eq!(folder.read(name), *contents));
    assert!(!folder.path("started").exists());
    folder.run("debugspec manifest -o m.toml").says(2, "exited before it listened");
}

fn a_step_summary_is_added_to(folder: &Folder) {
    folder.write("run.json", REPORT);
    for name in ["summary", "other.md"] {
        folder.write(name, "The build took a minute.");
        let mut report = folder.command(&format!("debugspec report run.json --markdown {name}"));
        report.env("GITHUB_STEP_SUMMARY", folder.path("summary"));
        finish(report).says(0, "");
    }
    assert_eq!(folder.read("summary"), format!("The build took a minute.\n\n{}", folder.read("other.md")));
}

fn a_full_standard_output_is_an_error(folder: &Folder) {
    folder.write("a.jsonl", RECORDING);
    folder.write("a.js", "console.log(1)");
    for line in [
        "debugspec list",
        "debugspec --version",
        &format!("{CHECK} --json report.json"),
        "recorder show a.jsonl",
        "recorder show a.jsonl --json",
        "recorder --help",
        "debugspec-runner a.js",
        "debugspec-runner --help",
    ] {
        let full = File::options().write(true).open("/dev/full").unwrap();
        let output = folder.command(line).stdout(full).stderr(Stdio::piped()).output().unwrap();
        let is_named = String::from_utf8_lossy(&output.stderr).contains("standard output cannot be written");
        assert!(output.status.code() == Some(2) && is_named, "{line}: {output:?}");
    }
    assert_eq!(folder.json("report.json")["cases"][0]["verdict"], "pass");
}

fn closed_pipes_change_no_status(folder: &Folder) {
    folder.write("cut.jsonl", &RECORDING[..RECORDING.len() - 5]);
    folder.write("client.log", include_str!("../../../recorder/tests/logs/helix.log"));
    folder.write("a.js", "console.log(1); console.error(2)");
    for (line, status) in [
        ("debugspec explain nothing", 2),
        ("debugspec manifest --server runner-dap --timeout 60", 0),
        (&format!("{CHECK} --json /dev/stdout"), 0),
        ("recorder show cut.jsonl --json", 0),
        ("recorder show missing.jsonl", 2),
        ("recorder import client.log -o new.jsonl", 0),
        ("debugspec-runner a.js", 0),
        ("debugspec-runner missing.js", 2),
    ] {
        let closed = || std::io::pipe().unwrap().1;
        assert_eq!(
            folder.command(line).stdout(closed()).stderr(closed()).status().unwrap().code(),
            Some(status),
            "{line}"
        );
    }
}

fn json_cannot_steer_a_terminal(folder: &Folder) {
    let name = "é\u{1b}[2J\u{7f}\u{9b}2J\u{200f}\u{202e}\u{2066}\\";
    let software = json!({"name": name, "version": "1"});
    folder.write(
        "a.jsonl",
        format!("{}\n", json!({"format": 1, "protocol": "cdp", "client": software, "server": software})),
    );
    let printed = folder.run("recorder show a.jsonl --json").says(0, "é").stdout;
    assert!(printed.chars().all(|character| matches!(character, ' '..='~' | '\n' | 'é')), "{printed:?}");
    assert_eq!(serde_json::from_str::<Value>(&printed).unwrap()["client"], software);
}
