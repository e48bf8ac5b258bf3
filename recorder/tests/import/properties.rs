//! What holds of any message in any log. The seed is fixed, so a run always tries the same ones.

use debugspec_harness::json;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::samples::SAMPLES;
use crate::{imported, read, sample};

fn config() -> Config {
    Config {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    }
}

/// With all that could be taken for the end of a string, a message or a line, or for another logger's marker.
fn text() -> impl Strategy<Value = String> {
    let pieces =
        ["\"", "'", "`", "\\", "}", "]", ",", "\n", "\u{7f}", "\x1b[0m", "[0m", "é😀", "a", "pw:protocol SEND ► {"];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..6).prop_map(|pieces| pieces.concat())
}

fn params() -> impl Strategy<Value = Value> {
    let object = |value| prop::collection::btree_map("[a-c]{1,2}", value, 0..4).prop_map(Value::from_iter);
    let leaf = prop_oneof![text().prop_map(Value::from), any::<i32>().prop_map(Value::from), Just(Value::Null)];
    object(
        leaf.prop_recursive(3, 12, 3, move |inner| {
            prop_oneof![prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from), object(inner)]
        })
        .boxed(),
    )
}

fn cdp(id: usize, params: &Value) -> Value {
    json!({"id": id, "method": "Any.method", "params": params})
}

fn dap(id: usize, params: &Value) -> Value {
    json!({"seq": id, "type": "request", "command": "any", "arguments": params})
}

/// How a form makes a command, and how it logs one.
type Form = (fn(usize, &Value) -> Value, fn(&Value) -> String);

const FORMS: [Form; 8] = [
    (cdp, |sent| format!("pw:protocol SEND ► {sent} +1ms\n")),
    (cdp, |sent| format!("PUPPETEER:PROTOCOL:SEND ► 12: {sent}\n")),
    (cdp, |sent| {
        format!("puppeteer:protocol:SEND ► [\n  '{}'\n]\n", sent.to_string().replace('\\', r"\\").replace('\'', r"\'"))
    }),
    (cdp, |sent| {
        format!("{}\n", json!({"tag": "cdp.send", "metadata": {"connectionId": 0, "message": sent}, "level": 0}))
    }),
    (cdp, |sent| {
        format!(
            "{:#},\n",
            json!({"method": sent["method"], "params": sent["params"], "id": sent["id"], "requestTime": 0})
        )
    }),
    (cdp, |sent| format!("{},", json!({"type": "send", "opcode": 1, "data": sent.to_string()}))),
    (dap, |sent| format!("D+00000.001: Client[1] --> {sent:#}\n\n")),
    (dap, |sent| format!("helix_dap::transport [INFO] -> DAP {sent}\n")),
];

/// Whether `part` has nothing that `whole` lacks.
fn is_part_of(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Object(part), Value::Object(whole)) => {
            part.iter().all(|(key, field)| whole.get(key).is_some_and(|whole| is_part_of(field, whole)))
        }
        (Value::Array(part), Value::Array(whole)) => whole.starts_with(part),
        (Value::String(part), Value::String(whole)) => whole.starts_with(part),
        _ => part == whole,
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn whole_messages_come_through_unchanged(all in prop::collection::vec(params(), 1..4)) {
        for (command, log) in FORMS {
            let sent: Vec<_> = (1..).zip(&all).map(|(id, params)| command(id, params)).collect();
            let log = format!("[\n{}", sent.iter().map(log).collect::<String>());
            let (messages, summary) = imported(&log);
            prop_assert_eq!(messages.into_iter().map(|message| message.2).collect::<Vec<_>>(), sent, "{}", log);
            prop_assert!(summary.lines().skip(1).all(|note| note.contains("no reply") || note.ends_with("output: 1 (line 1)")), "{}{}", log, summary);
        }
    }

    #[test]
    fn a_cut_is_reported_and_makes_nothing_up(params in params(), cut: Index) {
        for (command, log) in FORMS {
            let (first, second) = (format!("[\n{}", log(&command(1, &json!({})))), command(2, &params));
            let rest = log(&second);
            let start = rest.find(['{']).unwrap() + 12;
            let rest = &rest[..rest.floor_char_boundary(start + cut.index(rest.len() - start))];
            let (messages, summary) = imported(first + rest);
            let kept = messages.get(1).map(|message| &message.2);
            prop_assert!(kept.is_none_or(|kept| is_part_of(kept, &second)), "{}: {:?}", rest, kept);
            let is_reported = summary.contains("cut short") || summary.contains("too little") || summary.contains("parts of") || summary.contains("output: 2");
            prop_assert!(kept == Some(&second) || is_reported, "{}: {}", rest, summary);
        }
    }

    #[test]
    fn a_gap_makes_nothing_up(params in params(), cuts: [Index; 2]) {
        let mut whole = cdp(1, &params);
        whole["sessionId"] = "S".into();
        let text = whole.to_string();
        let (first, last) = (text.find("\"params").unwrap() + 10, text.rfind(",\"sessionId").unwrap());
        let mut cuts = cuts.map(|cut| text.floor_char_boundary(first + cut.index(last - first)));
        cuts.sort();
        let log = format!("pw:protocol SEND ► {} <<<<<( LOG TRUNCATED )>>>>> {}", &text[..cuts[0]], &text[cuts[1]..]);
        let kept = &imported(&log).0[0].2;
        prop_assert!(is_part_of(kept, &whole) && kept["sessionId"] == "S", "{}: {}", log, kept);
    }

    #[test]
    fn any_damage_gives_a_refusal_or_a_recording_that_reads_back(which: Index, edits: [(Index, u8); 24]) {
        let mut log = sample(which.get(&SAMPLES).0).into_bytes();
        log.truncate(6000);
        for (place, byte) in edits {
            *place.get_mut(&mut log) = *b"\"\\{}[]',\n".get(usize::from(byte % 16)).unwrap_or(&byte);
        }
        match read(log) {
            Ok((recording, _)) => {
                let entries = recording.entries.iter().map(json::to_string);
                let lines: String = [json::to_string(&recording.header)].into_iter().chain(entries).map(|line| line + "\n").collect();
                prop_assert_eq!(read(lines).unwrap().0, recording);
            }
            Err(error) => prop_assert!(["no protocol message", "too little"].iter().any(|cause| error.to_string().contains(cause)), "{}", error),
        }
    }
}
