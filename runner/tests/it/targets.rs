//! The browser session: finding targets, and flat sessions with them.

use debugspec_runner::Target;
use debugspec_runner::cdp::Inspector;
use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::support::{Client, assert_has, each, inspector_of, quiet};

pub fn trials() -> Vec<Trial> {
    trials![
        the_browser_describes_itself,
        targets_are_discovered_activated_and_closed,
        sessions_are_flat_and_apart,
        detaching_resumes_and_ends_the_session,
        auto_attach_takes_present_and_future_targets,
        a_browser_session_can_be_nested,
        the_browser_session_debugs_the_first_target,
        closing_the_browser_closes_every_target,
    ]
}

fn browser() -> (Client, Target, Inspector) {
    let target = quiet().title("first").spawn().unwrap();
    let inspector = inspector_of(&target);
    (Client::in_process(inspector.connect_browser()), target, inspector)
}

fn add(inspector: &Inspector) -> String {
    let target = quiet().url("app:new").spawn().unwrap();
    inspector.add(&target);
    target.id().into()
}

fn attach(client: &mut Client, id: &str) -> Value {
    client.call("Target.attachToTarget", json!({ "targetId": id, "flatten": true }))["sessionId"].take()
}

fn the_browser_describes_itself() {
    let (mut client, target, _) = browser();
    assert_has(&client.ask("Browser.getVersion"), json!({ "protocolVersion": "1.3", "jsVersion": "0.18.0" }));
    assert_eq!(client.ask("Target.getTargetInfo")["targetInfo"]["type"], "browser");
    let context = client.ask("Target.getBrowserContexts")["defaultBrowserContextId"].take();
    let info = client.call("Target.getTargetInfo", json!({ "targetId": target.id() }));
    assert_has(
        &info["targetInfo"],
        json!({ "type": "node", "title": "first", "attached": false, "browserContextId": context }),
    );
    client.call("Browser.setDownloadBehavior", json!({ "behavior": "deny", "browserContextId": context }));
    assert!(
        client
            .refusal("Browser.setDownloadBehavior", json!({ "behavior": "deny", "browserContextId": "other" }))
            .starts_with("-32602")
    );
}

fn targets_are_discovered_activated_and_closed() {
    let (mut client, first, inspector) = browser();
    let listed = |client: &mut Client| each(&client.ask("Target.getTargets")["targetInfos"], "/targetId");
    client.call("Target.setDiscoverTargets", json!({ "discover": true }));
    let second = add(&inspector);
    assert_eq!([(); 2].map(|()| client.event("Target.targetCreated")["targetInfo"]["url"].take()), ["", "app:new"]);
    client.call("Target.activateTarget", json!({ "targetId": second }));
    assert_eq!(listed(&mut client), json!([second, first.id()]));
    assert_eq!(client.call("Target.getTargets", json!({ "filter": [{ "type": "page" }] }))["targetInfos"], json!([]));

    let session = attach(&mut client, first.id());
    assert_eq!(each(&client.events("Target.targetInfoChanged"), "/targetInfo/attached"), json!([true]));
    client.call("Target.closeTarget", json!({ "targetId": first.id() }));
    assert_eq!(client.event("Target.detachedFromTarget")["sessionId"], session);
    assert_eq!(client.event("Target.targetDestroyed")["targetId"], first.id());
    assert_eq!((first.is_closed(), listed(&mut client)), (true, json!([second])));
}

fn sessions_are_flat_and_apart() {
    let (mut client, first, inspector) = browser();
    assert!(
        client
            .refusal("Target.attachToTarget", json!({ "targetId": first.id(), "flatten": false }))
            .starts_with("-32000")
    );
    let second = add(&inspector);
    let sessions = [first.id(), first.id(), &second].map(|id| attach(&mut client, id));
    assert_eq!(each(&client.events("Target.attachedToTarget"), "/sessionId"), json!(sessions));
    let counts = sessions.map(|session| {
        client.session = session.clone();
        let run = client.run("globalThis.n = (globalThis.n ?? 0) + 1");
        let reply = client.reply(run);
        assert_eq!(reply["sessionId"], session);
        reply["result"]["result"]["value"].clone()
    });
    assert_eq!(counts, [1, 2, 1]);
}

fn detaching_resumes_and_ends_the_session() {
    let (mut client, target, _) = browser();
    let [leaving, staying] = [(); 2].map(|()| attach(&mut client, target.id()));
    client.session = leaving.clone();
    client.ask("Debugger.enable");
    client.run("debugger; globalThis.went = 'on'");
    client.event("Debugger.paused");
    client.session = Value::Null;
    client.call("Target.detachFromTarget", json!({ "sessionId": leaving }));
    assert_eq!(client.events("Target.detachedFromTarget"), json!([{ "sessionId": leaving, "targetId": target.id() }]));
    client.session = leaving;
    assert!(client.refusal("Runtime.enable", json!({})).starts_with("-32001"));
    client.session = staying;
    assert_eq!(client.value("went"), "on");
}

fn auto_attach_takes_present_and_future_targets() {
    let (mut client, first, inspector) = browser();
    let auto_attach = |on| json!({ "autoAttach": on, "waitForDebuggerOnStart": false, "flatten": true });
    client.call("Target.setAutoAttach", auto_attach(true));
    let second = add(&inspector);
    let attached = json!([(); 2].map(|()| client.event("Target.attachedToTarget")));
    assert_eq!(each(&attached, "/targetInfo/targetId"), json!([first.id(), second]));
    client.session = attached[0]["sessionId"].clone();
    client.call("Target.setAutoAttach", auto_attach(true));
    client.session = Value::Null;
    client.call("Target.setAutoAttach", auto_attach(false));
    assert_eq!(each(&client.events("Target.detachedFromTarget"), "/sessionId"), each(&attached, "/sessionId"));
}

fn a_browser_session_can_be_nested() {
    let (mut client, target, _) = browser();
    let nested = client.ask("Target.attachToBrowserTarget")["sessionId"].take();
    client.session = nested.clone();
    let engine = attach(&mut client, target.id());
    client.session = Value::Null;
    client.call("Target.detachFromTarget", json!({ "sessionId": nested }));
    assert_eq!(each(&client.events("Target.detachedFromTarget"), "/sessionId"), json!([engine, nested]));
}

fn the_browser_session_debugs_the_first_target() {
    let (mut client, first, inspector) = browser();
    add(&inspector);
    client.ask("Debugger.enable");
    client.run("var name = 'first'; debugger");
    client.event("Debugger.paused");
    assert_eq!(client.ask("Runtime.getIsolateId")["id"], first.id());
    first.close();
    assert_eq!(client.value("typeof name"), "undefined");
}

fn closing_the_browser_closes_every_target() {
    let (mut client, target, _) = browser();
    client.ask("Browser.close");
    assert!(target.is_closed());
}
