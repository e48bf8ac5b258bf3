//! Reading variables.

use std::collections::HashSet;

use serde_json::Value;

use super::super::fixtures::{Paused, Ready};
use crate::case::Source::{Client, Schema};
use crate::case::outcome::{Stop, ensure};
use crate::case::{Case, advisory, required};
use crate::server::Mark;

pub fn cases() -> Vec<Case> {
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
                let (caller, marker) = (peer.caller().await?, peer.marker(Mark::Stop)?);
                peer.expect_values(&caller, &marker, is_plain).await?;
                let (top, marker) = (peer.top_frame().await?, peer.marker(Mark::Inside)?);
                peer.expect_values(&top, &marker, is_plain).await
            },
        ),
        required(
            "values_are_fresh",
            Schema("VariablesRequest"),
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
            "values_in_each_round",
            Schema("VariablesRequest"),
            "At a second stop on one line, the variables have their new values.",
            async |Ready(peer): &mut Ready| {
                peer.run_to(&[Mark::Loop]).await?;
                let (frame, (name, _)) = (peer.top_frame().await?, peer.first_value(Mark::Loop)?);
                let before = peer.variable(&frame, &name).await?.0["value"].take();
                peer.step_to("continue", Mark::Loop).await?;
                let frame = peer.top_frame().await?;
                ensure(peer.variable(&frame, &name).await?.0["value"] != before, format!("{name} is still {before}"))
            },
        ),
        required(
            "locals_in_recursion",
            Schema("ScopesArguments.frameId"),
            "Frames of one function each have their own variables.",
            async |Ready(peer): &mut Ready| {
                let (name, _) = peer.first_value(Mark::Deep)?;
                peer.run_to(&[Mark::Deep]).await?;
                let frames = peer.frames().await?;
                let recursive: Vec<_> =
                    frames.iter().filter(|it| it["line"] == frames.get(1).unwrap_or(&Value::Null)["line"]).collect();
                if recursive.len() < 3 {
                    return Err(Stop::unsupported("the `deep` marker is not in a recursion"));
                }
                let mut values = HashSet::new();
                for frame in [recursive[0], recursive[1], recursive[recursive.len() - 1]] {
                    let value = peer.variable(frame, &name).await?.0["value"].take();
                    ensure(values.insert(value.clone()), format!("{name} is {value} in two frames"))?;
                }
                Ok(())
            },
        ),
        advisory(
            "variables_are_listed_once",
            Client("editors, which know a variable by its name among those of its parent"),
            "A variable is in its scope once, however often that is asked for.",
            async |Paused(peer): &mut Paused| {
                let (frame, (name, _)) = (peer.top_frame().await?, peer.first_value(Mark::Stop)?);
                let (variable, scope) = peer.variable(&frame, &name).await?;
                let count = peer.children(&scope).await?.iter().filter(|it| it["name"] == variable["name"]).count();
                ensure(count == 1, format!("the scope has {name} {count} times"))
            },
        ),
    ]
}

fn is_plain(name: &str, value: &str) -> bool {
    !name.contains('.') && value.is_ascii()
}
