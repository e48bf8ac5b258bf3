//! The execution context and its global scope.

use crate::suites::cdp::steps::*;

const CREATED: &str = "Runtime.executionContextCreated";

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "enable_announces_context",
            Schema("Runtime.enable"),
            "Runtime.enable announces the context that exists, each time it is turned on, under ids that work.",
            async |link: &mut Link| {
                let mut peer = link.session(link.surface.script_kind()).await?;
                for _ in 0..2 {
                    peer.enable("Runtime").await?;
                    let context = peer.event(CREATED).await?.params["context"].take();
                    for id in [json!({"contextId": context["id"]}), json!({"uniqueContextId": context["uniqueId"]})] {
                        expect(
                            format!("with {id}"),
                            &peer.evaluate("1 + 1", id.clone()).await?,
                            json!({"result": {"value": 2}}),
                        )?;
                    }
                    peer.call("Runtime.disable", json!({})).await?;
                    peer.clear_backlog();
                }
                Ok(())
            },
        ),
        advisory(
            "context_comes_before_enable_reply",
            Schema("Runtime.enable"),
            "The context that exists is announced before the reply, so a client knows when it has them all.",
            async |link: &mut Link| {
                let mut peer = link.session(link.surface.script_kind()).await?;
                peer.fence().await?;
                let (_, reply) = peer.exchange("Runtime.enable", json!({})).await?;
                expect_order(&[&peer.event(CREATED).await?, &reply])
            },
        ),
        required(
            "evaluates_as_a_global_script",
            Schema("Runtime.evaluate"),
            "An expression is a sloppy script: it gives its last statement's value, and its declarations stay.",
            async |peer: &mut Script| {
                let name = unique_name();
                peer.expect_value("1; if (true) { 2; } // a comment", json!(2)).await?;
                peer.expect_value("(function () { return this === globalThis; })()", json!(true)).await?;
                peer.remote(&format!("var {name}_var = 1; let {name}_let = 2; function {name}() {{ return 3; }}"))
                    .await?;
                peer.expect_value(&format!("[globalThis.{name}_var, {name}_let, {name}()]"), json!([1, 2, 3])).await
            },
        ),
        required(
            "lexical_names",
            Schema("Runtime.globalLexicalScopeNames"),
            "The names of global `let`, `const` and `class` declarations are listed.",
            async |peer: &mut Script| {
                let (context, name) = (peer.default_context().await?, unique_name());
                peer.remote(&format!("let {name}_let; const {name}_const = 1; class {name}_class {{}}")).await?;
                let found =
                    peer.call("Runtime.globalLexicalScopeNames", json!({"executionContextId": context})).await?;
                ["let", "const", "class"].iter().try_for_each(|kind| {
                    let is_listed = items(&found["names"]).contains(&json!(format!("{name}_{kind}")));
                    ensure(is_listed, format!("a global `{kind}` is not among the names"))
                })
            },
        ),
        required(
            "heap_usage",
            Schema("Runtime.getHeapUsage"),
            "Some of the heap is in use, and no more than all of it.",
            async |peer: &mut Script| {
                let usage = peer.call("Runtime.getHeapUsage", json!({})).await?;
                let sizes = usage["usedSize"].as_f64().zip(usage["totalSize"].as_f64());
                ensure(sizes.is_some_and(|(used, total)| 0.0 < used && used <= total), format!("the usage is {usage}"))
            },
        ),
    ]
}
