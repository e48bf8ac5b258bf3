//! Looking at a program that has stopped. Each adapter shows values in its own way, so they are matched loosely.

use serde_json::{Value, json};

use super::Peer;
use crate::case::failure::Awaited;
use crate::case::outcome::{Outcome, Stop, ensure, expect};
use crate::server::{Mark, Marker};
use crate::text;

impl Peer {
    /// The array under `key` in the body of the response.
    pub async fn list(&mut self, command: &str, arguments: Value, key: &str) -> Outcome<Vec<Value>> {
        match self.call(command, arguments).await?.get_mut(key).map(Value::take) {
            Some(Value::Array(items)) if items.iter().all(Value::is_object) => Ok(items),
            _ => Err(Stop::failed(format!("the response to {command} has no list of objects in body.{key}"))),
        }
    }

    /// The whole stack of the thread that stopped, which is not empty.
    pub async fn frames(&mut self) -> Outcome<Vec<Value>> {
        let frames = self.list("stackTrace", json!({"threadId": self.thread}), "stackFrames").await?;
        ensure(!frames.is_empty(), "the stack of a stopped thread is empty")?;
        Ok(frames)
    }

    pub async fn top_frame(&mut self) -> Outcome<Value> {
        Ok(self.frames().await?.swap_remove(0))
    }

    pub async fn scopes(&mut self, frame: &Value) -> Outcome<Vec<Value>> {
        self.list("scopes", json!({"frameId": frame["id"]}), "scopes").await
    }

    /// The variables in a scope, or in a variable or a result.
    pub async fn children(&mut self, parent: &Value) -> Outcome<Vec<Value>> {
        let reference = &parent["variablesReference"];
        if reference.as_i64().is_none_or(|reference| reference <= 0) {
            return Ok(Vec::new());
        }
        self.list("variables", json!({"variablesReference": reference}), "variables").await
    }

    /// The variable of a name such as `count` or `point.x`, and the scope or variable that holds it.
    pub async fn variable(&mut self, frame: &Value, path: &str) -> Outcome<(Value, Value)> {
        let mut parents = self.scopes(frame).await?;
        let mut found = None;
        for name in path.split('.') {
            let (variable, parent) = self.find(parents, name).await?;
            parents = vec![variable.clone()];
            found = Some((variable, parent));
        }
        Ok(found.expect("splitting gives a part"))
    }

    pub async fn evaluate(&mut self, frame: &Value, expression: &str, context: &str) -> Outcome<Value> {
        self.call("evaluate", json!({"expression": expression, "frameId": frame["id"], "context": context})).await
    }

    pub async fn expect_variable(&mut self, frame: &Value, (path, value): (&str, &str)) -> Outcome {
        expect_shown(path, &self.variable(frame, path).await?.0["value"], value)
    }

    /// Requires those of the marker's values that `wanted` picks, given the name and the value.
    pub async fn expect_values(&mut self, frame: &Value, marker: &Marker, wanted: fn(&str, &str) -> bool) -> Outcome {
        let values: Vec<_> = marker.values.iter().filter(|(name, value)| wanted(name, value)).collect();
        if values.is_empty() {
            return Err(Stop::unsupported(format!("the marker on line {} has no such variable", marker.line)));
        }
        for (name, value) in values {
            self.expect_variable(frame, (name, value)).await?;
        }
        Ok(())
    }

    /// All the text of the output events that nothing has taken.
    pub fn output(&self) -> String {
        self.backlog("output").filter_map(|event| event.body["output"].as_str()).collect()
    }

    /// Waits for what [`Marker::log_message`] logs in the round that the `loop` marker names.
    pub async fn await_logged_round(&mut self) -> Outcome {
        let value = self.marker(Mark::Loop)?.values.swap_remove(0).1;
        let is_logged = |peer: &mut Self| {
            let output = peer.output();
            let mut rounds = output.split("round<").skip(1).filter_map(|rest| rest.split('>').next());
            rounds.any(|shown| shows(&shown.into(), &value)).then_some(())
        };
        self.wait(Awaited::event("output").in_words(format!("the output \"round<{value}>\"")), is_logged).await
    }

    /// Requires the top frame to have the debuggee's path, or a reference that gives its text.
    pub async fn expect_debuggee_on_top(&mut self) -> Outcome {
        let source = self.top_frame().await?["source"].take();
        if source["sourceReference"].as_i64().is_none_or(|reference| reference == 0) {
            return expect("the source of the top frame", &source, json!({"path": self.stage.place.script}));
        }
        let text = self.call("source", json!({"source": source, "sourceReference": source["sourceReference"]})).await?;
        expect_shown("the text of the source", &text["content"], "debugspec")
    }

    /// Sends `continue` or a step, and gives the line of the next stop.
    pub async fn line_after(&mut self, command: &str) -> Outcome<i64> {
        self.resume(command).await?;
        self.stop().await.map_err(|stop| stop.at(format!("after {command}")))?;
        Ok(self.top_frame().await?["line"].as_i64().unwrap_or_default())
    }

    /// The variable of this name in one of these scopes or variables, and that parent.
    pub async fn find(&mut self, parents: Vec<Value>, name: &str) -> Outcome<(Value, Value)> {
        let (mut names, bare) = (Vec::new(), name.trim_start_matches(['@', '$']));
        for parent in parents {
            for variable in self.children(&parent).await? {
                // Some put the type after the name, a key in quotes, or a sigil in front.
                let shown = variable["name"].as_str().unwrap_or_default();
                if shown
                    .split([' ', ':'])
                    .next()
                    .is_some_and(|word| word.trim_matches(['\'', '"', '[', ']', '@', '$']) == bare)
                {
                    return Ok((variable, parent));
                }
                names.push(shown.to_owned());
            }
        }
        Err(Stop::failed(format!("there is no variable {name} among [{}]", text::clip(&names.join(", "), 300))))
    }
}

/// Whether `wanted` stands in `shown` as a whole: `(int) 40` shows 40, and `140` does not.
pub fn shows(shown: &Value, wanted: &str) -> bool {
    let shown = shown.as_str().unwrap_or_default();
    shown.match_indices(wanted).any(|(at, _)| {
        !shown[..at].ends_with(|before: char| before.is_alphanumeric() || before == '$')
            && !shown[at + wanted.len()..].starts_with(char::is_alphanumeric)
    })
}

pub fn expect_shown(what: &str, shown: &Value, wanted: &str) -> Outcome {
    ensure(
        shows(shown, wanted),
        format!("{what} is shown as {}, expected {wanted}", text::clip(&shown.to_string(), 200)),
    )
}
