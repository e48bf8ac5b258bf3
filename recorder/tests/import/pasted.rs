//! The samples as they arrive in a bug report.

use crate::samples::SAMPLES;
use crate::{imported, sample};

fn each_line(log: &str, change: impl Fn(&str) -> String) -> String {
    log.lines().map(|line| change(line) + "\n").collect()
}

fn assert_same_messages(paste: impl Fn(&str) -> Vec<u8>, applies: impl Fn(&str) -> bool) {
    for (name, ..) in SAMPLES.into_iter().filter(|(name, ..)| applies(name)) {
        let log = sample(name);
        let (pasted, summary) = imported(paste(&log));
        assert!(pasted == imported(&log).0, "{name}: {summary}");
    }
}

#[test]
fn saved_by_powershell() {
    let utf16 = |text: String| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let garbled = |log: &str| log.replace('►', "Γû║").replace('◀', "ΓùÇ").replace('\n', "\r\n");
    assert_same_messages(|log| utf16(format!("\u{feff}{}", garbled(log))), |_| true);
}

#[test]
fn quoted_in_markdown_with_the_escape_characters_lost() {
    let report = |log: &str| format!("\u{feff}It's a 5\" bug {{\n\n```json\n{}```\nThanks!", log.replace('\x1b', ""));
    assert_same_messages(|log| report(log).into(), |_| true);
    assert_same_messages(|log| each_line(&report(log), |line| format!("> {line}")).into(), |_| true);
}

#[test]
fn from_a_ci_job() {
    let prefixed =
        |line: &str| format!("test\tRun it's \"tests\"\t2026-03-01T10:00:00.1234567Z \x1b[36mweb-1  |\x1b[0m {line}");
    assert_same_messages(|log| each_line(log, prefixed).into(), |_| true);
}

#[test]
fn among_other_output() {
    let noise = "\n{\"id\":7,\"method\":\"GET\",\"level\":30}\n  ✓ it's done (3 ms)\n2026-";
    assert_same_messages(
        |log| log.replace("\n2026-", noise).replace("\nPUP", "\n...PUP").into(),
        |name| name.ends_with(".log"),
    );
}

#[test]
fn wrapped_by_a_terminal() {
    let wrap = |line: &str| {
        let letters: Vec<char> = line.chars().collect();
        letters.chunks(157).map(String::from_iter).collect::<Vec<_>>().join("\n")
    };
    let applies = |name: &str| ["playwright.log", "puppeteer-26.log", "puppeteer-24.log"].contains(&name);
    assert_same_messages(|log| each_line(log, wrap).into(), applies);
    assert!(imported(each_line(&sample("playwright.log"), wrap)).1.contains("wrapped over lines"));
}

#[test]
fn indented_by_a_web_page() {
    assert_same_messages(
        |log| log.replace("  ", "\u{a0} ").into(),
        |name| ["debugpy.log", "monitor.json"].contains(&name),
    );
}

#[test]
fn on_one_line() {
    assert_same_messages(
        |log| log.replace('\n', " ").into(),
        |name| ["playwright-terminal.log", "monitor.json"].contains(&name),
    );
}

#[test]
fn with_the_start_and_the_end_cut_off() {
    // Only the start of the log of rod has the whole ids of its sessions.
    for (name, ..) in SAMPLES.into_iter().filter(|(name, ..)| !name.contains("twice") && *name != "rod.log") {
        let log = sample(name);
        let bodies = |log: &[u8]| imported(log).0.into_iter().map(|(_, _, message)| message).collect::<Vec<_>>();
        let (whole, middle) = (bodies(log.as_bytes()), bodies(&log.as_bytes()[log.len() / 7..log.len() * 6 / 7]));
        let intact = &middle[..middle.len() - 1];
        assert!(whole.windows(intact.len()).any(|window| window == intact), "{name}");
    }
}
