//! An adapter that leaves a request unanswered: when a replay minds that, and what the wait costs.

use debugspec_faults::{Good, plant};
use debugspec_harness::case::verdict::Verdict;
use debugspec_harness::{Protocol, platform};
use libtest_mimic::{Failed, Trial};
use serde_json::{Value, json};

use crate::adapter::MARK;
use crate::bench::{self, Bench, Planted, SHORT_TIMEOUT};

const RECORDING: &str = include_str!("../../../handshakes/clients/emacs/debug.jsonl");

pub fn trials() -> Vec<Trial> {
    let good = Good::Adapter("runner-dap");
    let replay = |name, after, had_succeeded, wanted| {
        bench::trial(&format!("unanswered::{name}"), good, move |bench| replays(bench, after, had_succeeded, wanted))
    };
    let (running, ending) = ("next", "continue");
    vec![
        replay("a_request_that_the_editor_got_an_answer_to", running, true, Verdict::Fail),
        replay("a_request_that_was_refused_while_the_program_ran", running, false, Verdict::Pass),
        replay("a_request_as_the_program_ends", ending, true, Verdict::Pass),
        bench::trial("unanswered::a_silence_is_waited_out_only_twice", good, a_silence_is_waited_out_only_twice),
    ]
}

/// Replays a recording with a request more, put after the last response to a command.
fn replays(bench: &mut Bench, after: &str, had_succeeded: bool, wanted: Verdict) -> Result<(), Failed> {
    let mut lines: Vec<Value> = RECORDING.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    lines[0]["client"]["name"] = "edited".into();
    let place =
        lines.iter().rposition(|line| line["recv"]["command"] == after).ok_or("the recording has no such message")?;
    let request =
        json!({"type": "request", "seq": 900, "command": "stackTrace", "arguments": {"threadId": 1, MARK: true}});
    let response =
        json!({"type": "response", "seq": 900, "request_seq": 900, "command": "stackTrace", "success": had_succeeded});
    let ms = lines[place]["ms"].clone();
    let added = [json!({"ms": ms, "conn": 1, "send": request}), json!({"ms": ms, "conn": 1, "recv": response})];
    lines.splice(place + 1..place + 1, added);

    let folder = platform::scratch()?;
    let file = folder.path().join("edited.jsonl");
    std::fs::write(&file, lines.iter().map(|line| line.to_string() + "\n").collect::<String>())?;
    bench.cases = debugspec_replay::cases(Protocol::Dap, &[file], &[])?;
    let planted = Planted(plant(), vec!["ignores_marked_request"]);
    let timeout = 3 * SHORT_TIMEOUT;
    let result = bench.run_case("replay::edited::transcript", planted, timeout)?;
    assert!(result.verdict == wanted, "{}", bench::describe(&result));
    assert!(wanted == Verdict::Pass || result.message.contains("stackTrace"), "{}", result.message);
    assert!(result.millis as u128 >= timeout.as_millis(), "the request was not waited for");
    Ok(())
}

fn a_silence_is_waited_out_only_twice(bench: &mut Bench) -> Result<(), Failed> {
    bench.cases.retain(|case| case.name.starts_with("dap::debugging::"));
    let results = bench.run_all(Planted(plant(), vec!["ignores_scopes"]), 3 * SHORT_TIMEOUT)?;
    let silent = results.iter().filter(|result| result.message.contains("the response to scopes did not come"));
    let (cut, whole): (Vec<_>, Vec<_>) = silent.partition(|result| result.message.contains("in other cases"));
    assert!(whole.len() == 2 && cut.len() > 5, "{} and {}", whole.len(), cut.len());
    Ok(())
}
