//! Reading, evaluating and changing variables.

use serde_json::{Value, json};

use super::super::fixtures::{Paused, Ready};
use crate::case::Source::{Client, Schema};
use crate::case::outcome::{Outcome, Stop, ensure, expect};
use crate::case::{Case, advisory, required};
use crate::protocols::dap::Peer;
use crate::protocols::dap::inspection::{expect_shown, shows};
use crate::server::Mark;

const NEW_VALUE: &str = "77";

pub fn cases() -> Vec<Case> {
    [reading(), evaluating(), changing()].concat()
}

fn reading() -> Vec<Case> {
    vec![
        required(
            "locals",
            Schema("ScopesRequest"),
            "The scopes of a frame hold its variables.",
            async |Paused(peer): &mut Paused| {
                let (frame, marker) = (peer.top_frame().await?, peer.marker(Mark::Stop)?);
                peer.expect_values(&frame, &marker, is_plain).await
            },
        ),
        required(
            "children",
            Schema("Variable.variablesReference"),
            "A structured variable has a reference, which gives its parts.",
            async |Paused(peer): &mut Paused| {
                let (frame, marker) = (peer.top_frame().await?, peer.marker(Mark::Stop)?);
                peer.expect_values(&frame, &marker, |name, _| name.contains('.')).await
            },
        ),
        required(
            "locals_of_caller",
            Schema("ScopesArguments.frameId"),
            "Each frame has its own variables.",
            async |Ready(peer): &mut Ready| {
                peer.run_to(&[Mark::Inside]).await?;
                let (caller, marker) = (caller(peer).await?, peer.marker(Mark::Stop)?);
                peer.expect_values(&caller, &marker, is_plain).await?;
                let (top, marker) = (peer.top_frame().await?, peer.marker(Mark::Inside)?);
                peer.expect_values(&top, &marker, is_plain).await
            },
        ),
        required(
            "values_are_fresh",
            Client("editors, which ask again at each stop"),
            "After a step, the variables have their new values.",
            async |Paused(peer): &mut Paused| {
                let (frame, (name, _)) = (peer.top_frame().await?, peer.first_value(Mark::Stop)?);
                peer.variable(&frame, &name).await?;
                peer.step_to("next", Mark::Next).await?;
                let (frame, marker) = (peer.top_frame().await?, peer.marker(Mark::Next)?);
                peer.expect_values(&frame, &marker, is_plain).await
            },
        ),
        required(
            "references_last_the_stop",
            Schema("VariablesArguments.variablesReference"),
            "A reference holds for as long as the program stays stopped, however often it is used.",
            async |Paused(peer): &mut Paused| {
                let (frame, (name, value)) = (peer.top_frame().await?, peer.first_value(Mark::Stop)?);
                let scope = peer.variable(&frame, &name).await?.1;
                peer.frames().await?;
                peer.evaluate(&frame, &name, "watch").await?;
                let variables = peer.children(&scope).await?;
                ensure(
                    variables.iter().any(|it| shows(&it["value"], &value)),
                    format!("the scope no longer holds {name}"),
                )
            },
        ),
        advisory(
            "stale_reference",
            Schema("VariablesArguments.variablesReference"),
            "A reference from a frame that has returned is refused or gives no old value, and the session goes on.",
            async |Ready(peer): &mut Ready| {
                peer.run_to(&[Mark::Inside, Mark::Next]).await?;
                let (frame, (name, _)) = (peer.top_frame().await?, peer.first_value(Mark::Inside)?);
                let (old, scope) = peer.variable(&frame, &name).await?;
                peer.step_to("continue", Mark::Next).await?;
                let stale =
                    peer.try_call("variables", json!({"variablesReference": scope["variablesReference"]})).await?;
                let mut variables = stale.json["body"]["variables"].as_array().into_iter().flatten();
                ensure(variables.all(|it| it["name"] != old["name"]), format!("it still gives {name}, which is gone"))?;
                peer.frames().await.map(drop)
            },
        )
        .may_crash(),
        required(
            "variable_paging",
            Client("VS Code, which opens a list that has indexedVariables in parts of 100"),
            "Where a variable says how many items it has, that is right, and start and count give that part of them.",
            async |Ready(peer): &mut Ready| {
                peer.run_to(&[Mark::List]).await?;
                let (frame, (name, length)) = (peer.top_frame().await?, peer.first_value(Mark::List)?);
                let list = peer.variable(&frame, &name).await?.0;
                if list["indexedVariables"].as_i64().unwrap_or(0) == 0 {
                    return Err(Stop::unsupported("the adapter does not give the number of items"));
                }
                expect_shown("indexedVariables", &list["indexedVariables"].to_string().into(), &length)?;
                let (first, later) = (page(peer, &list, 0, 30).await?, page(peer, &list, 20, 10).await?);
                ensure(first.len() == 30, format!("30 items were asked for, and {} came", first.len()))?;
                expect("the 10 items from 20", &later.into(), first[20..].into())
            },
        ),
    ]
}

fn evaluating() -> Vec<Case> {
    let in_context = |name, context: &'static str, capability: Option<&'static str>| {
        let requirement =
            format!("In the context `{context}`, an expression has its value in the frame that is named.");
        required(name, Schema("EvaluateRequest"), requirement, async move |Ready(peer): &mut Ready| {
            capability.iter().try_for_each(|capability| peer.need(capability))?;
            peer.run_to(&[Mark::Inside]).await?;
            for (frame, mark) in [(peer.top_frame().await?, Mark::Inside), (caller(peer).await?, Mark::Stop)] {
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
            "evaluate_structure",
            Schema("EvaluateResponse"),
            "A structured result has a reference, which gives its parts.",
            async |Paused(peer): &mut Paused| {
                let (frame, values) = (peer.top_frame().await?, peer.marker(Mark::Stop)?.values);
                let nested = values.iter().find_map(|(path, value)| Some((path.rsplit_once('.')?.0, value)));
                let (name, value) = nested.ok_or_else(|| Stop::unsupported("the marker has no structured variable"))?;
                let result = peer.evaluate(&frame, name, "watch").await?;
                let parts = peer.children(&result).await?;
                ensure(parts.iter().any(|part| shows(&part["value"], value)), format!("no part of {name} is {value}"))
            },
        ),
        required(
            "evaluate_failure",
            Client("editors, which evaluate each watch at each stop, whether or not its names are in scope"),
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
                let digits = format!(
                    "{:x}",
                    value.parse::<u64>().map_err(|_| Stop::unsupported(format!("{name} is no integer")))?
                );
                let arguments =
                    json!({"expression": name, "frameId": frame["id"], "context": "watch", "format": {"hex": true}});
                let shown = peer.call("evaluate", arguments).await?["result"].clone();
                ensure(
                    shown.to_string().to_lowercase().contains(&digits),
                    format!("{name} is shown as {shown}, expected 0x{digits}"),
                )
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
    ]
}

fn changing() -> Vec<Case> {
    vec![
        required(
            "set_variable",
            Schema("SetVariableRequest"),
            "setVariable changes the program's variable.",
            async |Ready(peer): &mut Ready| {
                let frame = peer.frame_for("supportsSetVariable", Mark::Stop).await?;
                let (name, _) = peer.first_value(Mark::Stop)?;
                let (variable, scope) = peer.variable(&frame, &name).await?;
                let arguments = json!({"variablesReference": scope["variablesReference"], "name": variable["name"]});
                change(peer, "setVariable", arguments).await
            },
        ),
        required(
            "set_expression",
            Schema("SetExpressionRequest"),
            "setExpression changes the program's variable.",
            async |Ready(peer): &mut Ready| {
                let frame = peer.frame_for("supportsSetExpression", Mark::Stop).await?;
                let arguments = json!({"expression": peer.first_value(Mark::Stop)?.0, "frameId": frame["id"]});
                change(peer, "setExpression", arguments).await
            },
        ),
    ]
}

/// The step in between shows that more than a copy in the adapter has changed.
async fn change(peer: &mut Peer, command: &str, mut arguments: Value) -> Outcome {
    arguments["value"] = NEW_VALUE.into();
    expect_shown(
        &format!("the value in the response to {command}"),
        &peer.call(command, arguments).await?["value"],
        NEW_VALUE,
    )?;
    peer.step_to("next", Mark::Next).await?;
    let (frame, (name, _)) = (peer.top_frame().await?, peer.first_value(Mark::Stop)?);
    peer.expect_variable(&frame, (&name, NEW_VALUE)).await
}

fn is_plain(name: &str, value: &str) -> bool {
    !name.contains('.') && value.is_ascii()
}

async fn caller(peer: &mut Peer) -> Outcome<Value> {
    peer.frames().await?.into_iter().nth(1).ok_or_else(|| Stop::failed("the stack lacks the frame of the caller"))
}

/// The names and values of a part of a list.
async fn page(peer: &mut Peer, list: &Value, start: usize, count: usize) -> Outcome<Vec<Value>> {
    let arguments =
        json!({"variablesReference": list["variablesReference"], "filter": "indexed", "start": start, "count": count});
    let items = peer.list("variables", arguments, "variables").await?;
    Ok(items.iter().map(|item| json!([item["name"], item["value"]])).collect())
}
