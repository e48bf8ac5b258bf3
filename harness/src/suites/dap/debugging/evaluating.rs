//! Expressions: their values, their formats and their completions.

use serde_json::{Value, json};

use super::super::fixtures::{Paused, Ready};
use crate::case::Source::{Client, Schema};
use crate::case::failure::Awaited;
use crate::case::outcome::{Outcome, Stop, ensure};
use crate::case::{Case, advisory, required};
use crate::protocols::dap::Peer;
use crate::protocols::dap::inspection::{expect_shown, shows};
use crate::server::Mark;

pub fn cases() -> Vec<Case> {
    let in_context = |name, context: &'static str, capability: Option<&'static str>| {
        let requirement =
            format!("In the context `{context}`, an expression has its value in the frame that is named.");
        required(name, Schema("EvaluateRequest"), requirement, async move |Ready(peer): &mut Ready| {
            capability.iter().try_for_each(|capability| peer.need(capability))?;
            peer.run_to(&[Mark::Inside]).await?;
            for (frame, mark) in [(peer.top_frame().await?, Mark::Inside), (peer.caller().await?, Mark::Stop)] {
                let Some((name, value)) = peer.marker(mark)?.values.into_iter().next() else { continue };
                expect_shown(&name, &peer.evaluate(&frame, &name, context).await?["result"], &value)?;
            }
            Ok(())
        })
    };
    vec![
        in_context("evaluate_watch", "watch", None),
        in_context("evaluate_hover", "hover", Some("supportsEvaluateForHovers")),
        in_context("evaluate_clipboard", "clipboard", Some("supportsClipboardContext")),
        required(
            "evaluate_repl",
            Schema("EvaluateArguments.context"),
            "In the context `repl`, a variable's name gives its value or is taken for a command, and the session goes on.",
            async |Ready(peer): &mut Ready| {
                peer.run_to(&[Mark::Inside]).await?;
                let (name, value) = peer.first_value(Mark::Stop)?;
                let arguments = json!({"expression": name, "frameId": peer.caller().await?["id"], "context": "repl"});
                let response = peer.try_call("evaluate", arguments).await?;
                let result = &response.json["body"]["result"];
                // The console of some adapters takes their own commands, and any other text says so in words.
                if response.success && result.as_str().is_some_and(|text| text.trim().parse::<f64>().is_ok()) {
                    expect_shown(&name, result, &value)?;
                }
                peer.expect_variable_on_top(Mark::Inside).await
            },
        ),
        required(
            "evaluate_without_context",
            Client("Helix, which names no context"),
            "An expression with no context is answered or refused, and one with no frame too.",
            async |Paused(peer): &mut Paused| {
                let (frame, (name, _)) = (peer.top_frame().await?, peer.first_value(Mark::Stop)?);
                peer.try_call("evaluate", json!({"expression": name, "frameId": frame["id"]})).await?;
                peer.try_call("evaluate", json!({"expression": "1", "context": "watch"})).await?;
                peer.expect_variable_on_top(Mark::Stop).await
            },
        ),
        advisory(
            "evaluate_expression",
            Schema("EvaluateRequest"),
            "A watch may be an expression with spaces, or text beyond ASCII.",
            async |Paused(peer): &mut Paused| {
                let (frame, (name, value)) = (peer.top_frame().await?, peer.first_value(Mark::Stop)?);
                let number = value.parse::<i64>().map_err(|_| Stop::unsupported(format!("{name} is no integer")))?;
                let sum = (format!("{name} + 1"), (number + 1).to_string());
                let texts = peer.marker(Mark::Stop)?.values.into_iter().filter(|(_, value)| !value.is_ascii());
                for (expression, value) in texts.chain([sum]) {
                    expect_shown(&expression, &peer.evaluate(&frame, &expression, "watch").await?["result"], &value)?;
                }
                Ok(())
            },
        ),
        required(
            "evaluate_is_fresh",
            Schema("EvaluateRequest"),
            "At a later stop, a watch has its new value.",
            async |Ready(peer): &mut Ready| {
                peer.run_to(&[Mark::Loop]).await?;
                let (frame, (name, _)) = (peer.top_frame().await?, peer.first_value(Mark::Loop)?);
                let before = peer.evaluate(&frame, &name, "watch").await?["result"].take();
                peer.step_to("continue", Mark::Loop).await?;
                let frame = peer.top_frame().await?;
                ensure(
                    peer.evaluate(&frame, &name, "watch").await?["result"] != before,
                    format!("{name} is still {before}"),
                )
            },
        ),
        advisory(
            "evaluate_call",
            Schema("EvaluateRequest"),
            "A call of a function that has a breakpoint is answered or refused, or stops there.",
            async |Ready(peer): &mut Ready| {
                let call = format!("{}(1, 2)", peer.function_at(Mark::Inside)?);
                peer.run_to(&[Mark::Stop, Mark::Inside]).await?;
                let arguments =
                    json!({"expression": call, "frameId": peer.top_frame().await?["id"], "context": "watch"});
                let request = peer.start("evaluate", arguments).await?;
                let has_news = |peer: &mut Peer| {
                    peer.take_response(&request).map(drop).or(peer.take_event(&["stopped"]).map(drop))
                };
                peer.wait(Awaited::response("evaluate"), has_news).await
            },
        ),
        advisory(
            "evaluate_failure_is_refused",
            Client("editors, which show whatever succeeds as a value, as in a hover over a comment"),
            "A name that does not exist is refused.",
            async |Paused(peer): &mut Paused| {
                let context = if peer.claims("supportsEvaluateForHovers") { "hover" } else { "watch" };
                let frame = peer.top_frame().await?;
                let arguments = json!({"expression": "no_such_variable", "frameId": frame["id"], "context": context});
                peer.refusal("evaluate", arguments).await.map(drop)
            },
        ),
        required(
            "evaluate_structure",
            Schema("EvaluateResponse"),
            "A structured result has a reference, which gives its parts.",
            async |Paused(peer): &mut Paused| {
                let (frame, (path, value)) = (peer.top_frame().await?, peer.nested_value()?);
                let name = path.rsplit_once('.').map_or("", |(name, _)| name);
                let result = peer.evaluate(&frame, name, "watch").await?;
                let parts = peer.children(&result).await?;
                ensure(parts.iter().any(|part| shows(&part["value"], &value)), format!("no part of {name} is {value}"))
            },
        ),
        required(
            "evaluate_failure",
            Schema("Response"),
            "An expression that cannot be evaluated is answered or refused, and the program stays where it is.",
            async |Paused(peer): &mut Paused| {
                let frame = peer.top_frame().await?;
                for expression in ["no_such_variable", "1 +* ("] {
                    peer.try_call(
                        "evaluate",
                        json!({"expression": expression, "frameId": frame["id"], "context": "watch"}),
                    )
                    .await?;
                }
                peer.step_to("next", Mark::Next).await.map(drop)
            },
        ),
        advisory(
            "evaluate_name",
            Client("VS Code, which evaluates it for Add to Watch and for Copy Value"),
            "The evaluateName of a variable evaluates to that variable.",
            async |Paused(peer): &mut Paused| {
                let (frame, mut tried) = (peer.top_frame().await?, 0);
                for (path, value) in peer.marker(Mark::Stop)?.values {
                    if let Some(name) = peer.variable(&frame, &path).await?.0["evaluateName"].as_str() {
                        expect_shown(name, &peer.evaluate(&frame, name, "watch").await?["result"], &value)?;
                        tried += 1;
                    }
                }
                if tried == 0 { Err(Stop::unsupported("no variable has an evaluateName")) } else { Ok(()) }
            },
        ),
        required(
            "hexadecimal",
            Schema("ValueFormat"),
            "With the format `hex`, an integer is shown in hexadecimal.",
            async |Ready(peer): &mut Ready| {
                let frame = peer.frame_for("supportsValueFormattingOptions", Mark::Stop).await?;
                let (name, value) = peer.first_value(Mark::Stop)?;
                let arguments =
                    json!({"expression": name, "frameId": frame["id"], "context": "watch", "format": {"hex": true}});
                expect_hexadecimal(&name, &peer.call("evaluate", arguments).await?["result"], &value)
            },
        ),
        required(
            "hexadecimal_variables",
            Schema("VariablesArguments.format"),
            "With the format `hex` a variable is shown in hexadecimal, and afterwards without it as before.",
            async |Ready(peer): &mut Ready| {
                let frame = peer.frame_for("supportsValueFormattingOptions", Mark::Stop).await?;
                let (name, value) = peer.first_value(Mark::Stop)?;
                let (variable, scope) = peer.variable(&frame, &name).await?;
                let arguments = json!({"variablesReference": scope["variablesReference"], "format": {"hex": true}});
                let variables = peer.list("variables", arguments, "variables").await?;
                let shown = variables.into_iter().find(|it| it["name"] == variable["name"]).unwrap_or_default();
                expect_hexadecimal(&name, &shown["value"], &value)?;
                peer.expect_variable(&frame, (&name, &value)).await
            },
        ),
        required(
            "completions",
            Schema("CompletionsRequest"),
            "completions succeeds for the start of a variable's name.",
            async |Ready(peer): &mut Ready| {
                // The console of some adapters takes their own commands, so no target is required.
                let frame = peer.frame_for("supportsCompletionsRequest", Mark::Stop).await?;
                let text: String = peer.first_value(Mark::Stop)?.0.chars().take(3).collect();
                let arguments =
                    json!({"frameId": frame["id"], "column": text.encode_utf16().count() + 1, "text": text});
                peer.list("completions", arguments, "targets").await.map(drop)
            },
        ),
        advisory(
            "completion_gives_the_name",
            Schema("CompletionItem"),
            "If a variable is offered for the start of its name, taking it gives that name.",
            async |Ready(peer): &mut Ready| {
                let frame = peer.frame_for("supportsCompletionsRequest", Mark::Stop).await?;
                let (name, _) = peer.first_value(Mark::Stop)?;
                let typed = format!("1 + {}", name.get(..2).filter(|it| it.is_ascii()).unwrap_or_default());
                let arguments = json!({"frameId": frame["id"], "column": typed.len() + 1, "text": typed});
                let targets = peer.list("completions", arguments, "targets").await?;
                let item = targets.iter().find(|it| it["label"] == name);
                let item = item.ok_or_else(|| Stop::unsupported(format!("{name} is not offered")))?;
                let Some(start) = item["start"].as_u64() else { return Ok(()) };
                // Editors differ on whether it counts from 0 or from 1.
                ensure([4, 5].contains(&start), format!("it is to be put at {start} in {typed:?}"))
            },
        ),
    ]
}

fn expect_hexadecimal(name: &str, shown: &Value, value: &str) -> Outcome {
    let digits = format!("{:x}", value.parse::<u64>().map_err(|_| Stop::unsupported(format!("{name} is no integer")))?);
    ensure(
        shown.to_string().to_lowercase().contains(&digits),
        format!("{name} is shown as {shown}, expected 0x{digits}"),
    )
}

impl Peer {
    /// Requires the top frame to have the first variable of a marker.
    pub(crate) async fn expect_variable_on_top(&mut self, mark: Mark) -> Outcome {
        let (frame, (name, value)) = (self.top_frame().await?, self.first_value(mark)?);
        self.expect_variable(&frame, (&name, &value)).await
    }
}
