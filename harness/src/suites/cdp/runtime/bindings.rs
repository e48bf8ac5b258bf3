//! Bindings, by which a script calls its client.

use crate::suites::cdp::steps::*;

const CALLED: &str = "Runtime.bindingCalled";

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "binding_is_called",
            Client("Puppeteer's exposeFunction and Playwright's exposeBinding match a call by its executionContextId"),
            "A binding is a global function whose calls are reported in order, with their payload and context.",
            async |peer: &mut Script| {
                let (context, name) = (peer.default_context().await?, unique_name());
                peer.call("Runtime.addBinding", json!({"name": name})).await?;
                peer.remote(&format!(r#"{name}('{{"seq":1}}'); {name}('')"#)).await?;
                for payload in [r#"{"seq":1}"#, ""] {
                    let expected = json!({"name": name, "payload": payload, "executionContextId": context});
                    expect(CALLED, &peer.event(CALLED).await?.params, expected)?;
                }
                Ok(())
            },
        ),
        required(
            "removed_binding_is_silent",
            Schema("Runtime.removeBinding"),
            "After removeBinding, calls of the function are not reported.",
            async |peer: &mut Script| {
                peer.enable("Runtime").await?;
                let name = unique_name();
                peer.call("Runtime.addBinding", json!({"name": name})).await?;
                peer.call("Runtime.removeBinding", json!({"name": name})).await?;
                peer.remote(&format!("globalThis.{name}?.('unheard')")).await?;
                peer.expect_no_event(CALLED, "after Runtime.removeBinding", |call| call["name"] == name).await
            },
        ),
    ]
}
