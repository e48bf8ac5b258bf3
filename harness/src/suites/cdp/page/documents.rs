//! The options of loading a document, and what else a page tells of itself.

use crate::run::routes::SCRIPT;
use crate::suites::cdp::tab::*;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "referrer_is_sent",
            Schema("Page.navigate"),
            "The referrer of a navigation reaches the site.",
            async |tab: &mut Tab| {
                let (url, referrer) = (tab.url("/cases/echo"), tab.url("/menu"));
                tab.forget_events().await?;
                tab.act("Page.navigate", json!({"url": url, "referrer": referrer})).await?;
                tab.loaded().await?;
                tab.expect_effect(
                    "Page.navigate",
                    "JSON.parse(document.documentElement.textContent).headers.referer",
                    json!(referrer),
                )
                .await
            },
        ),
        required(
            "url_keeps_query_and_fragment",
            Client("page.url() of Puppeteer and Playwright joins the frame's url and urlFragment"),
            "The url and urlFragment of frameNavigated together are the URL that was loaded.",
            async |tab: &mut Tab| {
                const PATH: &str = "/second.html?drink=gr%C3%BCn#part";
                tab.goto(PATH).await?;
                let frame = tab.event(NAVIGATED).await?.params["frame"].take();
                let joined = ["url", "urlFragment"].map(|key| frame[key].as_str().unwrap_or_default()).concat();
                expect("the url and urlFragment", &json!(joined), json!(tab.url(PATH)))
            },
        )
        .about(NAVIGATED),
        required(
            "script_changes_url_within_document",
            Schema("Page.navigatedWithinDocument"),
            "A new location.hash, history.replaceState and a step back within the document are each reported with the URL.",
            async |tab: &mut Tab| {
                tab.goto("/index.html").await?;
                tab.forget_events().await?;
                for (script, path) in [
                    ("location.hash = 'part'", "/index.html#part"),
                    ("history.replaceState(null, '', '/replaced')", "/replaced"),
                    ("history.back()", "/index.html"),
                ] {
                    tab.remote(script).await?;
                    let url = tab.url(path);
                    tab.event_where("Page.navigatedWithinDocument", |it| it["url"] == url)
                        .await
                        .map_err(|stop| stop.at(script))?;
                }
                tab.expect_no_event(CLEARED, "for a navigation within the document", |_| true).await
            },
        ),
        required(
            "loading_is_stopped",
            Schema("Page.stopLoading"),
            "Stopping a navigation that hangs has it answered, and the page stays.",
            async |tab: &mut Tab| {
                tab.enable("Network").await?;
                tab.goto("/second.html").await?;
                tab.act("Page.stopLoading", json!({})).await?;
                let navigation = tab.start_navigation("/hang").await?;
                tab.event("Network.requestWillBeSent").await?;
                tab.act("Page.stopLoading", json!({})).await?;
                tab.reply(&navigation).await.map(drop).released_by("Page.stopLoading")
            },
        )
        .may_crash(),
        required(
            "content_policy_is_bypassed",
            Schema("Page.setBypassCSP"),
            "With the policy bypassed, a script runs that the page's Content-Security-Policy forbids.",
            async |tab: &mut Tab| {
                tab.act("Page.setBypassCSP", json!({"enabled": true})).await?;
                tab.goto("/cases/no-scripts").await?;
                tab.expect_effect("Page.setBypassCSP", "globalThis.brewed", json!("tea")).await
            },
        ),
        required(
            "script_runs_immediately",
            Schema("Page.addScriptToEvaluateOnNewDocument"),
            "With runImmediately, a script for new documents also runs in the present one.",
            async |tab: &mut Tab| {
                const METHOD: &str = "Page.addScriptToEvaluateOnNewDocument";
                tab.goto("/second.html").await?;
                tab.act(METHOD, json!({"source": SCRIPT, "runImmediately": true})).await?;
                tab.expect_effect(METHOD, "globalThis.brewed", json!("tea")).await
            },
        ),
        required(
            "binding_is_in_named_world",
            Client("Puppeteer adds the bindings of its query handlers to its utility world by name"),
            "A binding with an executionContextName is in the world of that name, and not in the page's.",
            async |tab: &mut Tab| {
                tab.goto("/second.html").await?;
                let world = json!({"frameId": tab.frame, "worldName": "utility"});
                let world = tab.call("Page.createIsolatedWorld", world).await?["executionContextId"].take();
                tab.act("Runtime.addBinding", json!({"name": "report", "executionContextName": "utility"})).await?;
                tab.expect_in(&world, "typeof report", json!("function")).await?;
                tab.expect_effect("Runtime.addBinding", "typeof report", json!("undefined")).await
            },
        )
        .about("Runtime.addBinding"),
        required(
            "scripts_of_document_are_heard",
            Client("the `console` and `pageerror` events of Puppeteer and Playwright"),
            "What a document logs and throws while it loads is reported, after the context that it names.",
            async |tab: &mut Tab| {
                tab.goto("/cases/noisy.html").await?;
                let created = tab.main_context().await?;
                let logged = tab.event("Runtime.consoleAPICalled").await?;
                expect(
                    &logged.method,
                    &logged.params,
                    json!({"executionContextId": context_id(&created), "args": [{"value": "tea"}]}),
                )?;
                expect_order(&[&created, &logged])?;
                let details = tab.event("Runtime.exceptionThrown").await?.params["exceptionDetails"].take();
                expect_text("the exception", &details["exception"]["description"], "spilt")
                    .blaming("Runtime.exceptionThrown")
            },
        )
        .about("Runtime.consoleAPICalled"),
        required(
            "page_runs_while_client_is_silent",
            Client("a client that waits for an event sends nothing meanwhile"),
            "A page's timers and requests go on, and what they log is sent, without a command to prompt it.",
            async |tab: &mut Tab| {
                tab.goto("/second.html").await?;
                tab.remote("void setTimeout(() => fetch('/cases/text').then(() => console.log('fetched')), 200)")
                    .await?;
                tab.event_where("Runtime.consoleAPICalled", |call| call["args"][0]["value"] == "fetched")
                    .await
                    .map(drop)
            },
        )
        .about("Runtime.consoleAPICalled"),
        required(
            "dismissed_dialog_is_closed",
            Schema("Page.handleJavaScriptDialog"),
            "A confirm gives the script whether the client accepted it, and its end is reported.",
            async |tab: &mut Tab| {
                tab.goto("/second.html").await?;
                tab.need_global("confirm").await?;
                for accept in [false, true] {
                    let asking = tab.start("Runtime.evaluate", json!({"expression": "confirm('Milk?')"})).await?;
                    tab.expect_event("Page.javascriptDialogOpening", json!({"type": "confirm", "message": "Milk?"}))
                        .await?;
                    tab.act("Page.handleJavaScriptDialog", json!({"accept": accept})).await?;
                    expect(
                        "the result of confirm()",
                        &tab.result(&asking).await.released_by("Page.handleJavaScriptDialog")?["result"],
                        json!({"value": accept}),
                    )?;
                    tab.expect_event("Page.javascriptDialogClosed", json!({"result": accept})).await?;
                }
                Ok(())
            },
        ),
        required(
            "page_comes_to_front",
            Schema("Page.bringToFront"),
            "A page that is brought to the front is visible.",
            async |tab: &mut Tab| {
                tab.goto("/second.html").await?;
                tab.cover().await?;
                tab.act("Page.bringToFront", json!({})).await?;
                tab.await_effect("Page.bringToFront", "document.visibilityState", json!("visible")).await
            },
        ),
        required(
            "resources_are_listed",
            Schema("Page.getResourceTree"),
            "The resource tree has the frame and its script, whose content can be read.",
            async |tab: &mut Tab| {
                tab.goto("/cases/resources.html").await?;
                let (frame, url) = (tab.frame.clone(), tab.url("/cases/script.js"));
                let tree = tab
                    .expect_result("Page.getResourceTree", json!({}), json!({"frameTree": {"frame": {"id": frame}}}))
                    .await?;
                find("the resources", &tree["frameTree"]["resources"], json!({"url": url, "type": "Script"}))?;
                let content = tab.call("Page.getResourceContent", json!({"frameId": frame, "url": url})).await?;
                expect_bytes("the script", &body_of(&content, "content")?, SCRIPT).blaming("Page.getResourceContent")
            },
        ),
        advisory(
            "failed_load_is_logged",
            Schema("Log.entryAdded"),
            "With Log enabled, a request that gets 404 is logged as an error of the network.",
            async |tab: &mut Tab| {
                tab.enable("Log").await?;
                tab.goto("/second.html").await?;
                tab.value_of("fetch('/missing').then(it => it.text())").await?;
                let url = tab.url("/missing");
                let entry = tab.event_where("Log.entryAdded", |added| added["entry"]["url"] == url).await?;
                expect(entry.method, &entry.params["entry"], json!({"source": "network", "level": "error"}))
            },
        ),
        required(
            "metrics_count_nodes",
            Schema("Performance.getMetrics"),
            "The metrics of a page count its nodes.",
            async |tab: &mut Tab| {
                tab.enable("Performance").await?;
                tab.goto("/cases/dom.html").await?;
                let metrics = tab.call("Performance.getMetrics", json!({})).await?;
                let nodes = &find("the metrics", &metrics["metrics"], json!({"name": "Nodes"}))?["value"];
                ensure(nodes.as_f64() > Some(20.0), format!("the page has {nodes} nodes by its metrics"))
            },
        ),
    ]
}
