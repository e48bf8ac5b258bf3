//! Conversations that differ from a small reference in one way that matters, and in one that does not.

use debugspec_handshakes::needs::{FORMAT, Habit, Needs};
use debugspec_handshakes::{Entry, Fixtures, Header, Recording, Software};
use serde_json::{Value, json};

use crate::live::BrokenStep;

const CHECK: &str = "/*assert*/ window.clicks";

fn reference() -> Vec<Value> {
    vec![
        json!({"step": "click"}),
        json!({"send": {"id": 1, "method": "Audits.enable"}}),
        json!({"recv": {"id": 1, "result": {}}}),
        json!({"send": {"id": 2, "method": "DOM.getContentQuads", "params": {"nodeId": 1}}}),
        json!({"recv": {"id": 2, "result": {"quads": [[0, 0, 9, 0, 9, 9, 0, 9]]}}}),
        json!({"send": {"id": 3, "method": "Input.insertText", "params": {"text": "a"}}}),
        json!({"recv": {"method": "Page.frameResized", "params": {}}}),
        json!({"recv": {"id": 3, "result": {}}}),
        json!({"send": {"id": 4, "method": "Runtime.evaluate", "params": {"expression": CHECK}}}),
        json!({"recv": {"id": 4, "result": {"result": {"type": "number", "value": 1}}}}),
    ]
}

/// The server also refuses a method that the client is measured to do without.
fn cause(change: impl FnOnce(&mut Vec<Value>)) -> Option<String> {
    let entries = |lines: Vec<Value>| serde_json::from_value::<Vec<Entry>>(lines.into()).unwrap();
    let mut live = reference();
    live[2] = json!({"recv": {"id": 1, "error": {"code": -32601, "message": "'Audits.enable' wasn't found"}}});
    change(&mut live);
    let software = || Software::from_product(None);
    let header = Header::new(software(), None, software(), Fixtures::default());
    let reference = Recording { header, entries: entries(reference()), cut_line: None };
    let (client, version, scenario, server, needs, unsettled) = Default::default();
    let survives = vec![Habit::Method { method: "Audits.enable".into() }];
    let needs = Needs { opening: None, format: FORMAT, client, version, scenario, server, needs, survives, unsettled };
    let (entries, reference, needs) = (&entries(live), Some(&reference), Some(&needs));
    let broken = BrokenStep { step: "click", entries, millis: 30_000, complaint: "it hangs", reference, needs };
    super::find(&broken).map(|cause| cause.summary)
}

#[test]
fn what_the_client_survives_is_no_cause() {
    assert_eq!(cause(|_| {}), None);
}

#[test]
fn a_wrong_value_is_laid_to_the_command_that_should_have_changed_it() {
    let found = cause(|live| live[9]["recv"]["result"]["result"]["value"] = json!(0));
    assert_eq!(found.unwrap(), "Input.insertText had no effect: a script gave 0, and not 1");
}

#[test]
fn a_hollow_result_a_missing_event_and_a_missing_reply_are_named() {
    let hollow = cause(|live| {
        live[4]["recv"]["result"]["quads"] = json!([]);
        live.truncate(5);
    });
    assert_eq!(hollow.unwrap(), "quads of DOM.getContentQuads is empty");
    let silent = cause(|live| {
        live.remove(6);
        live.truncate(7);
    });
    assert_eq!(silent.unwrap(), "the event Page.frameResized never came");
    assert_eq!(cause(|live| live.truncate(4)).unwrap(), "DOM.getContentQuads was never answered");
}

#[test]
fn a_lost_connection_outweighs_the_silence_that_follows() {
    let found = cause(|live| drop(live.splice(4.., [json!({"close": "server"})])));
    assert_eq!(found.unwrap(), "the server closed the connection after DOM.getContentQuads");
}
