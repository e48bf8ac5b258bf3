//! Changing variables.

use serde_json::{Value, json};

use super::super::fixtures::Ready;
use crate::case::Source::{Client, Schema};
use crate::case::outcome::{Outcome, Stop};
use crate::case::{Case, advisory, required};
use crate::json;
use crate::protocols::dap::Peer;
use crate::protocols::dap::inspection::expect_shown;
use crate::server::Mark;

const NEW_VALUE: &str = "77";

pub fn cases() -> Vec<Case> {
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
        )
        .owning("setVariable"),
        advisory(
            "set_variable_is_shown",
            Client("editors, which ask for the variables again right after they have set one"),
            "A variable that has been set has its new value within the same stop.",
            async |Ready(peer): &mut Ready| {
                let frame = peer.frame_for("supportsSetVariable", Mark::Stop).await?;
                let (name, _) = peer.first_value(Mark::Stop)?;
                set(peer, &frame, &name).await?;
                peer.expect_variable(&frame, (&name, NEW_VALUE)).await
            },
        ),
        required(
            "set_field",
            Schema("SetVariableArguments.variablesReference"),
            "setVariable changes a part of a structured variable.",
            async |Ready(peer): &mut Ready| {
                let frame = peer.frame_for("supportsSetVariable", Mark::Stop).await?;
                set_and_read(peer, &frame, &peer.nested_value()?.0).await
            },
        ),
        required(
            "set_variable_of_caller",
            Schema("SetVariableArguments.variablesReference"),
            "setVariable changes the variable of the frame whose scope it names.",
            async |Ready(peer): &mut Ready| {
                peer.frame_for("supportsSetVariable", Mark::Inside).await?;
                let caller = peer.caller().await?;
                set_and_read(peer, &caller, &peer.first_value(Mark::Stop)?.0).await
            },
        ),
        advisory(
            "set_variable_failure",
            Schema("Response.success"),
            "A value that cannot be evaluated is refused, and the variable stays as it was.",
            async |Ready(peer): &mut Ready| {
                let frame = peer.frame_for("supportsSetVariable", Mark::Stop).await?;
                let (variable, scope) = peer.variable(&frame, &peer.first_value(Mark::Stop)?.0).await?;
                let arguments = json!({"variablesReference": scope["variablesReference"], "name": variable["name"], "value": "+* ("});
                peer.refusal("setVariable", arguments).await?;
                peer.expect_variable_on_top(Mark::Stop).await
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

/// An adapter may keep the variables that it has listed for the rest of the stop, so an expression may show it too.
async fn set_and_read(peer: &mut Peer, frame: &Value, path: &str) -> Outcome {
    set(peer, frame, path).await?;
    let Err(stale) = peer.expect_variable(frame, (path, NEW_VALUE)).await else { return Ok(()) };
    let evaluated = peer.evaluate(frame, path, "watch").await;
    evaluated.and_then(|body| expect_shown(path, &body["result"], NEW_VALUE)).map_err(|_| stale)
}

async fn set(peer: &mut Peer, frame: &Value, path: &str) -> Outcome {
    let (variable, parent) = peer.variable(frame, path).await?;
    if json::items(&variable["presentationHint"]["attributes"]).contains(&"readOnly".into()) {
        return Err(Stop::unsupported(format!("the adapter says that {path} is read-only")));
    }
    let arguments =
        json!({"variablesReference": parent["variablesReference"], "name": variable["name"], "value": NEW_VALUE});
    peer.call("setVariable", arguments).await.map(drop)
}
