//! The execution contexts of a page, as its documents come and go.

use crate::suites::cdp::tab::*;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "context_names_its_frame",
            Client("Puppeteer and Playwright evaluate in the context whose auxData has isDefault and the frame's id"),
            "Each document's default context is announced with its frame, and evaluates in that document.",
            async |tab: &mut Tab| {
                let blank = context_id(&tab.main_context().await?);
                tab.expect_in(&blank, "1 + 1", json!(2)).await?;
                for path in ["/index.html", "/second.html"] {
                    tab.goto(path).await?;
                    let context = context_id(&tab.main_context().await?);
                    tab.expect_in(&context, "location.pathname", json!(path)).await?;
                }
                Ok(())
            },
        ),
        required(
            "frame_tree_comes_before_contexts",
            Client("Playwright sends both at once, and starts to listen for contexts when it has the frame tree"),
            "Page.getFrameTree is answered before a Runtime.enable that was sent after it announces a context.",
            async |page: &mut Page| {
                page.start("Page.enable", json!({})).await?;
                let tree = page.start("Page.getFrameTree", json!({})).await?;
                page.enable("Runtime").await?;
                let reply = page.reply(&tree).await?;
                expect_order(&[&(tree, reply), &page.event(CONTEXT_CREATED).await?])
            },
        ),
        required(
            "old_context_ends_before_new_one",
            Client("Puppeteer and Playwright drop every context they know on executionContextsCleared"),
            "A navigation reports the end of the old context, and does not clear or destroy the new one after it.",
            async |tab: &mut Tab| {
                tab.goto("/form.html").await?;
                let old = context_id(&tab.main_context().await?);
                tab.goto("/second.html").await?;
                let new = tab.main_context().await?;
                let ends = |id: &Value, event: &Event| match event.method.as_str() {
                    "Runtime.executionContextDestroyed" => event.params["executionContextId"] == *id,
                    method => method == "Runtime.executionContextsCleared",
                };
                if let Some(late) =
                    tab.backlog().find(|event| event.order > new.order && ends(&context_id(&new), event))
                {
                    expect_order(&[late, &new])?;
                }
                tab.wait("the end of the old context", |peer| {
                    peer.backlog().any(|event| ends(&old, event)).then_some(())
                })
                .await
            },
        )
        .owning(rule::CONTEXT_LIFE),
        required(
            "stale_context_is_refused",
            Schema("Runtime.ExecutionContextDescription"),
            "The uniqueId of a context that a navigation ended is not used again, and nothing is evaluated under it.",
            async |tab: &mut Tab| {
                tab.needs_parameter("Runtime.evaluate", "uniqueContextId")?;
                tab.goto("/form.html").await?;
                let old = field("the context", &tab.main_context().await?.params["context"], "uniqueId")?;
                tab.goto("/second.html").await?;
                let new = tab.main_context().await?;
                ensure(new.params["context"]["uniqueId"] != old, format!("two contexts have the uniqueId {old}"))?;
                let late = tab
                    .try_call("Runtime.evaluate", json!({"expression": "document.title", "uniqueContextId": old}))
                    .await?;
                ensure(
                    !late.is_ok_and(|late| late["result"]["value"] == "Second"),
                    "the old id evaluates in the new document",
                )
            },
        ),
        required(
            "stale_handle_is_refused",
            Client("Puppeteer and Playwright learn from the error that a handle's document has gone"),
            "A handle from an earlier document does not work, and does not name an object of the new one.",
            async |tab: &mut Tab| {
                tab.goto("/form.html").await?;
                let old = tab.handle("({})").await?;
                tab.goto("/second.html").await?;
                tab.handle("({})").await?;
                ensure(!tab.holds(&old).await?, "a handle still works after its document has gone")
            },
        ),
        advisory(
            "stale_context_wording",
            Client("Puppeteer knows a context that has gone by the text of the error, and only then tries again"),
            "Evaluating in a context that is not there fails with `Cannot find context with specified id`.",
            async |tab: &mut Tab| {
                let refusal =
                    tab.refusal("Runtime.evaluate", json!({"expression": "1", "contextId": 987_654_321})).await?;
                expect_text("the message", &json!(refusal.message), "Cannot find context with specified id")
            },
        ),
    ]
}
