//! What a list of known failures keeps, and what it cannot excuse.

use debugspec_faults::{Plant, Proxy, plant};
use libtest_mimic::Trial;

use crate::support::{ENGINE, Folder, finish, start, test, verdicts};

/// Makes this binary the test binary of a user's project, for the server file that the variable names.
pub const AS_SUITE: &str = "DEBUGSPEC_TEST_SERVER_FILE";

pub fn trials() -> Vec<Trial> {
    let dead = |name: &str, plant: fn() -> Plant| {
        test(&format!("known::no_excuse_for_a_server_that_{name}"), &[], move |folder| no_excuse(folder, plant()))
    };
    vec![
        test("known::blessing_keeps_every_comment", &[], blessing_keeps_every_comment),
        test("known::entries_of_other_runs_stay", &[], entries_of_other_runs_stay),
        test("known::mistyped_entries_fail", &[], mistyped_entries_fail),
        test("known::no_excuse_for_an_adapter_that_refuses", &[], no_excuse_for_an_adapter_that_refuses),
        dead("is_silent", || plant().command("*", |command| command.discard())),
        dead("hangs_up", || plant().command("*", |command| command.hang_up())),
        dead("refuses", || plant().command("*", |it| it.refuse(-32601, &format!("'{}' wasn't found", it.method)))),
    ]
}

const CHECK: &str = "debugspec check --timeout 60 --known-failures known.toml --filter cdp::ws::fragmented_text";
const SMOKE: &str = "debugspec smoke --known-failures known.toml --filter smoke::chromiumoxide::engine";

fn list(cases: &[&str]) -> String {
    cases
        .iter()
        .fold("format = 1\n".into(), |list, case| format!("{list}\n[[known]]\ncase = '{case}'\nreason = 'Mine.'\n"))
}

fn blessing_keeps_every_comment(folder: &Folder) {
    let tables = "# one\n\n# two\n[[known]] # three\n# four\ncase = 'cdp::ws::fragmented_text' # five\nreason = 'a # b'\n\n\
                  # six\n[[known]]\ncase = 'cdp::ws::ping'\nreason = 'c' # seven\n\n\
                  # eight\n[[known]]\ncase = 'gone'\nreason = 'd'\n# nine\n";
    let inline = "# one\n# two\nknown = [ # three\n# four\n{ case = 'cdp::ws::fragmented_text', reason = 'a # b' }, # five\n\
                  # six\n{ case = 'cdp::ws::ping', reason = 'c' }, # seven\n] # eight\n# nine\n";
    for old in [tables, inline, &tables.replace('\n', "\r\n")] {
        folder.write("known.toml", old);
        folder.run(&format!("{CHECK} --bless")).says(0, "Wrote known.toml");
        let new = folder.read("known.toml");
        let comments: Vec<_> = new.lines().filter_map(|line| Some(line.split_once("# ")?.1)).collect();
        assert_eq!(comments.join(" "), "one two three four five six seven eight nine", "{new}");
        assert!(new.matches("[[known]]").count() == 1 && new.contains("cdp::ws::ping"), "{new}");
        assert_eq!(new.contains('\r'), old.contains('\r'));
        folder.run(&format!("{CHECK} --bless")).says(0, "Wrote known.toml");
        assert_eq!(folder.read("known.toml"), new);
    }
    folder.write("known.toml", b"# caf\xe9\n");
    folder.run(&format!("{CHECK} --bless")).says(2, "save it as UTF-8");
}

fn entries_of_other_runs_stay(folder: &Folder) {
    let old = list(&[
        "smoke::puppeteer::page::*",
        "replay::checkout::Page.navigate",
        "replay::puppeteer-24::*",
        "replay::screenshot-hangs",
        "replay::*::Tethering.bind",
        "client::checkout",
        "dap::envelope::unknown_command",
        "cdp::ws::split_header",
    ]);
    folder.write("known.toml", &old);
    let server = start(ENGINE);
    let check = format!("{CHECK} --filter cdp::ws::split_header --url http://{}", server.address);
    folder.run(&check).says(0, "1 pass");
    folder.run(&format!("{check} --bless")).says(0, "Wrote known.toml");
    assert_eq!(folder.read("known.toml"), old);
    folder.run(&format!("{SMOKE} --timeout 60")).says(0, " pass");
}

fn mistyped_entries_fail(folder: &Folder) {
    let typos = [
        "smoke::pupeteer::page::*",
        "cdp::ws::pnig",
        "replay::pupeteer::*",
        "replay::puppeteer::pgae::transcript",
        "replay::puppeteer::page::Page.navigat",
        "replay::*::DOM.describNode",
        "replay::invented::pgae",
        "client::pupeteer::page",
    ];
    folder.write("known.toml", list(&typos));
    let dead = format!("no case matches {};", typos.join(", "));
    folder.run(CHECK).says(1, &dead);
    folder.run(&format!("{SMOKE} --timeout 60")).says(1, &dead);

    folder.write("mine.jsonl", include_str!("../released/cdp/session.jsonl"));
    folder.write("known.toml", list(&["replay::mine::Runtime.enabel"]));
    folder.run(&format!("{CHECK} --recording mine.jsonl")).says(1, "no case matches replay::mine::Runtime.enabel");
}

fn no_excuse(folder: &Folder, plant: Plant) {
    let server = start(ENGINE);
    let proxy = Proxy::start(&server.address, plant).unwrap();
    folder.write("debugspec.toml", format!("url = '{}'\ntimeout = 3\nknown-failures = 'known.toml'", proxy.url()));
    let check = "debugspec check --filter cdp::runtime --json report.json";
    folder.run(&format!("{check} --bless")).says(1, "Refused to bless");
    assert!(!folder.path("known.toml").exists());

    folder.write("known.toml", list(&["*"]) + "intermittent = true\n");
    folder.run(check).says(1, "No list of known failures excuses");
    assert_ne!(folder.run(SMOKE).status, 0);

    let (failed, _) = verdicts(&folder.json("report.json")).into_iter().find(|(_, verdict)| verdict == "fail").unwrap();
    let mut test = std::process::Command::new(std::env::current_exe().unwrap());
    test.args(["--exact", &failed]).env(AS_SUITE, folder.path("debugspec.toml"));
    finish(test).says(101, "No list of known failures excuses");

    folder.write("manifest.toml", "the old one");
    folder.run("debugspec manifest -o manifest.toml").says(1, "no manifest was written");
    assert_eq!(folder.read("manifest.toml"), "the old one");
}

fn no_excuse_for_an_adapter_that_refuses(folder: &Folder) {
    let refusal =
        r#"{"seq":1,"type":"response","request_seq":1,"command":"initialize","success":false,"message":"no"}"#;
    folder.write("answer", format!("Content-Length: {}\r\n\r\n{refusal}", refusal.len()));
    let check = "debugspec check --known-failures known.toml --filter dap::envelope";
    let adapter = "--dap -- sh -c 'read -r header; cat answer'";
    folder.run(&format!("{check} --bless {adapter}")).says(1, "Refused to bless");
    folder.write("known.toml", list(&["dap::*"]));
    folder.run(&format!("{check} {adapter}")).says(1, "No list of known failures excuses");
}
