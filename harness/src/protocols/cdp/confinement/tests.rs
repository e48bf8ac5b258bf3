use super::*;

fn command(id: i64, session: Option<&str>, method: &str, params: Value) -> Command {
    Command { id, method: method.into(), params, session: session.map(Into::into) }
}

fn call(confinement: &mut Confinement, session: Option<&str>, method: &str, params: Value, result: Value) -> Value {
    let mut command = command(1, session, method, params);
    confinement.admit(&mut command).unwrap();
    confinement.sent(&command);
    confinement.replied(1, None, &result);
    command.params
}

fn attach(confinement: &mut Confinement, session: &str, info: Value) {
    let params = json!({"sessionId": session, "targetInfo": info});
    confinement.heard(&Event { method: "Target.attachedToTarget".into(), params, session: None, order: 0 });
}

fn is_held(confinement: &mut Confinement, session: Option<&str>, method: &str, params: Value) -> bool {
    matches!(confinement.admit(&mut command(2, session, method, params)), Err(NotAdmitted::HeldBack(_)))
}

/// A browser with the sessions `ours` and `theirs`.
fn browser(contexts: Contexts) -> Confinement {
    let mut confinement = Confinement::new(Destination::Browser, contexts, false, Belongings::default());
    if contexts == Contexts::Several {
        call(&mut confinement, None, "Target.createBrowserContext", json!({}), json!({CONTEXT: "own"}));
        confinement.set_substitute(Some("own"));
    }
    call(&mut confinement, None, "Target.createTarget", json!({"url": ""}), json!({"targetId": "page"}));
    attach(&mut confinement, "ours", json!({"targetId": "page"}));
    attach(&mut confinement, "theirs", json!({"targetId": "inbox", CONTEXT: "default"}));
    confinement
}

#[test]
fn a_command_for_the_default_context_gets_the_runs_own() {
    let mut confinement = browser(Contexts::Several);
    for (session, params) in [(None, Value::Null), (None, json!({CONTEXT: "default"})), (Some("ours"), json!({}))] {
        assert_eq!(call(&mut confinement, session, "Browser.resetPermissions", params, json!({}))[CONTEXT], "own");
    }
    let disposal = json!({CONTEXT: "default"});
    assert_eq!(call(&mut confinement, None, "Target.disposeBrowserContext", disposal, json!({}))[CONTEXT], NO_SUCH_ID);
}

#[test]
fn without_contexts_only_what_stays_in_the_page_is_sent() {
    let mut confinement = browser(Contexts::None);
    assert!(!is_held(&mut confinement, Some("ours"), "Page.navigate", json!({"url": "about:blank"})));
    for method in ["Network.setCookie", "Storage.clearCookies", "DOMStorage.clear", "Browser.setDownloadBehavior"] {
        assert!(is_held(&mut confinement, Some("ours"), method, json!({})), "{method}");
        assert!(is_held(&mut confinement, None, method, json!({})), "{method}");
    }
    call(&mut confinement, Some("ours"), "Browser.getWindowForTarget", json!({}), json!({"windowId": 7}));
    assert!(is_held(&mut confinement, None, "Browser.setWindowBounds", json!({"windowId": 7})));
}

#[test]
fn the_owners_targets_are_out_of_reach() {
    let mut confinement = browser(Contexts::Several);
    assert!(is_held(&mut confinement, Some("theirs"), "Runtime.evaluate", json!({"expression": "1"})));
    for method in ["Target.closeTarget", "Target.attachToTarget", "Target.activateTarget"] {
        assert!(is_held(&mut confinement, None, method, json!({"targetId": "inbox"})), "{method}");
    }
    // On the browser's own session, this intercepts the requests of every page.
    assert!(is_held(&mut confinement, None, "Fetch.enable", json!({})));
    assert!(!is_held(&mut confinement, Some("ours"), "Fetch.enable", json!({})));
}

#[test]
fn a_target_belongs_to_whoever_has_its_context_or_opened_it() {
    let mut confinement = browser(Contexts::Several);
    attach(&mut confinement, "worker", json!({"targetId": "a", CONTEXT: "own"}));
    attach(&mut confinement, "our popup", json!({"targetId": "b", "openerId": "page"}));
    attach(&mut confinement, "their popup", json!({"targetId": "c", "openerId": "inbox"}));
    let foreign = ["worker", "our popup", "their popup"].map(|session| confinement.is_foreign(session));
    assert_eq!(foreign, [false, false, true]);
}

#[test]
fn a_page_that_the_user_named_is_changed_only_on_request() {
    for may_disturb in [false, true] {
        let mut confinement = Confinement::new(Destination::Named, Contexts::None, may_disturb, Belongings::default());
        assert_eq!(is_held(&mut confinement, None, "Page.reload", json!({})), !may_disturb);
        assert!(is_held(&mut confinement, None, "Network.clearBrowserCookies", json!({})));
        assert!(!is_held(&mut confinement, None, "Runtime.enable", json!({})));
    }
}
