//! What a client puts into each document: isolated worlds, scripts and bindings.

use crate::suites::cdp::tab::*;

const ADD_SCRIPT: &str = "Page.addScriptToEvaluateOnNewDocument";

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "isolated_world_is_announced",
            Client("Puppeteer and Playwright know their utility world by its name and auxData.frameId"),
            "createIsolatedWorld announces a context with that name and frame, which is not the default one.",
            async |tab: &mut Tab| {
                tab.goto("/index.html").await?;
                let id = create_world(tab).await?;
                let context = &tab.last_context("for the world `utility`", is_utility).await?.params["context"];
                expect("the context", context, json!({"id": id, "auxData": {"frameId": tab.frame}}))?;
                ensure(context["auxData"]["isDefault"] != true, "an isolated world has auxData.isDefault")
            },
        ),
        advisory(
            "isolated_world_needs_no_name",
            Schema("Page.createIsolatedWorld"),
            "A world that is asked for with only its frame is made, and sees that frame's document.",
            async |tab: &mut Tab| {
                tab.goto("/second.html").await?;
                let params = json!({"frameId": tab.frame});
                let made = tab.call("Page.createIsolatedWorld", params).await?;
                tab.expect_in(&made["executionContextId"], "document.title", json!("Second")).await
            },
        ),
        required(
            "isolated_world_shares_only_the_dom",
            Schema("Page.createIsolatedWorld"),
            "An isolated world sees the page's document, and neither sees the other's globals.",
            async |tab: &mut Tab| {
                tab.goto("/index.html").await?;
                let world = create_world(tab).await?;
                tab.expect_in(
                    &world,
                    "globalThis.secret = [document.title, typeof clicks]",
                    json!(["debugspec", "undefined"]),
                )
                .await?;
                tab.expect_value("typeof secret", json!("undefined")).await
            },
        ),
        required(
            "isolated_world_returns_with_each_document",
            Client("Puppeteer and Playwright add an empty script with a worldName, and then wait for that world"),
            "A script for new documents with a worldName makes that world in each of them.",
            async |tab: &mut Tab| {
                tab.call(ADD_SCRIPT, json!({"source": "", "worldName": "utility"})).await?;
                create_world(tab).await?;
                for path in ["/index.html", "/second.html"] {
                    tab.goto(path).await?;
                    let world = context_id(&tab.last_context("for the world `utility`", is_utility).await?);
                    tab.expect_in(&world, "location.pathname", json!(path)).await?;
                }
                Ok(())
            },
        ),
        required(
            "script_on_new_document",
            Schema("Page.addScriptToEvaluateOnNewDocument"),
            "Scripts for new documents run in each of them, in the order they were added, before its own scripts.",
            async |tab: &mut Tab| {
                tab.call(ADD_SCRIPT, json!({"source": "globalThis.seen = [typeof clicks]"})).await?;
                tab.call(ADD_SCRIPT, json!({"source": "seen.push('second')"})).await?;
                for _ in 0..2 {
                    tab.goto("/index.html").await?;
                    tab.expect_value("globalThis.seen", json!(["undefined", "second"])).await?;
                }
                Ok(())
            },
        ),
        required(
            "removed_script_does_not_run",
            Schema("Page.removeScriptToEvaluateOnNewDocument"),
            "A script that is removed by its identifier no longer runs, and the others still do.",
            async |tab: &mut Tab| {
                let added = tab.call(ADD_SCRIPT, json!({"source": "globalThis.removed = 1"})).await?;
                tab.call(ADD_SCRIPT, json!({"source": "globalThis.kept = 1"})).await?;
                let identifier = field(&format!("the result of {ADD_SCRIPT}"), &added, "identifier")?;
                tab.call("Page.removeScriptToEvaluateOnNewDocument", json!({"identifier": identifier})).await?;
                tab.goto("/index.html").await?;
                tab.expect_value("[typeof removed, typeof kept]", json!(["undefined", "number"])).await
            },
        ),
        required(
            "binding_survives_navigation",
            Schema("Runtime.addBinding"),
            "A binding is there in the next document too, and its calls name that document's context.",
            async |tab: &mut Tab| {
                tab.call("Runtime.addBinding", json!({"name": "report"})).await?;
                tab.goto("/index.html").await?;
                let context = context_id(&tab.main_context().await?);
                tab.remote("report('after')").await?;
                let call = tab.event("Runtime.bindingCalled").await?;
                expect(call.method, &call.params, json!({"payload": "after", "executionContextId": context}))
            },
        ),
    ]
}

async fn create_world(tab: &mut Tab) -> Outcome<Value> {
    let world = json!({"frameId": tab.frame, "worldName": "utility"});
    field(
        "the result of Page.createIsolatedWorld",
        &tab.call("Page.createIsolatedWorld", world).await?,
        "executionContextId",
    )
}

fn is_utility(created: &Value) -> bool {
    created["context"]["name"] == "utility"
}
