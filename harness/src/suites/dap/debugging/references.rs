//! How long the ids of frames and the references to variables hold, and what they lead to.

use serde_json::{Value, json};

use super::super::fixtures::{Paused, Ready};
use crate::case::Source::{Client, Schema};
use crate::case::outcome::{Outcome, Stop, ensure, expect};
use crate::case::{Case, advisory, required};
use crate::protocols::dap::Peer;
use crate::protocols::dap::inspection::{expect_shown, shows};
use crate::server::Mark;

pub fn cases() -> Vec<Case> {
    vec![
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
        required(
            "scopes_of_two_frames",
            Schema("Scope.variablesReference"),
            "The scopes of a frame still give its variables once those of another frame have been asked for.",
            async |Ready(peer): &mut Ready| {
                peer.run_to(&[Mark::Inside]).await?;
                let frames = peer.frames().await?;
                let mut scopes = Vec::new();
                for frame in frames.iter().take(2) {
                    scopes.push(peer.scopes(frame).await?);
                }
                for (scopes, mark) in scopes.into_iter().zip([Mark::Inside, Mark::Stop]) {
                    let (name, value) = peer.first_value(mark)?;
                    let found =
                        peer.find(scopes, &name).await.map_err(|stop| stop.at(format!("in the frame at `{mark}`")))?;
                    expect_shown(&name, &found.0["value"], &value)?;
                }
                Ok(())
            },
        ),
        required(
            "parts_last_the_stop",
            Schema("Variable.variablesReference"),
            "The reference of a structured variable holds after its scope has been asked for again.",
            async |Paused(peer): &mut Paused| {
                let (frame, (path, value)) = (peer.top_frame().await?, peer.nested_value()?);
                let (part, structure) = peer.variable(&frame, &path).await?;
                peer.variable(&frame, &peer.first_value(Mark::Stop)?.0).await?;
                let again = peer.children(&structure).await?.into_iter().find(|it| it["name"] == part["name"]);
                expect_shown(&path, &again.unwrap_or_default()["value"], &value)
            },
        ),
        required(
            "frame_ids_last_the_stop",
            Schema("ScopesArguments.frameId"),
            "The id of a frame holds for as long as the program stays stopped, however often the stack is asked for.",
            async |Ready(peer): &mut Ready| {
                peer.run_to(&[Mark::Inside]).await?;
                let frames = peer.frames().await?;
                peer.threads().await?;
                peer.frames().await?;
                for (frame, mark) in frames.iter().zip([Mark::Inside, Mark::Stop]) {
                    let (name, value) = peer.first_value(mark)?;
                    peer.expect_variable(frame, (&name, &value)).await?;
                }
                Ok(())
            },
        ),
        advisory(
            "frame_ids_are_stable",
            Client("VS Code, which knows the selected frame by its id when it asks for the stack again"),
            "Within one stop, a frame has the same id each time.",
            async |Paused(peer): &mut Paused| {
                let first = peer.top_frame().await?;
                expect("the top frame", &peer.top_frame().await?, json!({"id": first["id"]}))
            },
        ),
        required(
            "frame_ids_of_pages",
            Schema("StackFrame.id"),
            "Frames in different parts of a stack have different ids.",
            async |Ready(peer): &mut Ready| {
                peer.frame_for("supportsDelayedStackTraceLoading", Mark::Deep).await?;
                let mut frames = Vec::new();
                for (start, levels) in [(0, 1), (1, 19)] {
                    let arguments = json!({"threadId": peer.thread, "startFrame": start, "levels": levels});
                    frames.extend(peer.list("stackTrace", arguments, "stackFrames").await?);
                }
                ensure(super::stack::has_unique_ids(&frames), "two frames have one id")
            },
        ),
        required(
            "every_reference_opens",
            Schema("Variable.variablesReference"),
            "Each reference above 0, of a frame's scopes and of the variables beside those of the marker, can be opened.",
            async |Paused(peer): &mut Paused| {
                let frame = peer.top_frame().await?;
                for scope in peer.scopes(&frame).await?.iter().filter(|scope| scope["expensive"] != true) {
                    open(peer, scope).await?;
                }
                let scope = peer.variable(&frame, &peer.first_value(Mark::Stop)?.0).await?.1;
                for variable in peer.children(&scope).await?.iter().take(20) {
                    open(peer, variable).await?;
                }
                Ok(())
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
            "locations",
            Schema("LocationsRequest"),
            "The reference to where a variable is declared leads to an earlier line of the program.",
            async |Paused(peer): &mut Paused| {
                let (frame, (name, _)) = (peer.top_frame().await?, peer.first_value(Mark::Stop)?);
                let reference = peer.variable(&frame, &name).await?.0["declarationLocationReference"].take();
                if reference.is_null() {
                    return Err(Stop::unsupported(format!("{name} has no declarationLocationReference")));
                }
                let place = peer.call("locations", json!({"locationReference": reference})).await?;
                expect("the location", &place, json!({"source": {"path": peer.stage.place.script}}))?;
                ensure(place["line"].as_i64() <= frame["line"].as_i64(), format!("it is on line {}", place["line"]))
            },
        ),
    ]
}

async fn open(peer: &mut Peer, parent: &Value) -> Outcome {
    peer.children(parent).await.map(drop).map_err(|stop| stop.at(format!("for {}", parent["name"])))
}
