//! The steps and checks that the suites of the domains share, and the names that each of their files needs.

use std::hash::{BuildHasher, RandomState};

pub(super) use serde_json::{Value, json};
use tokio::time::{Duration, Instant};

pub(super) use crate::case::Source::{Client, Schema};
use crate::case::context::Cx;
use crate::case::failure::{CauseKind, Failure};
pub(super) use crate::case::outcome::{Outcome, Stop, ensure, expect};
pub(super) use crate::case::{Case, advisory, required, suite};
pub(super) use crate::json::{items, merged};
pub(super) use crate::manifest::Kind;
pub(super) use crate::protocols::cdp::{Browser, Command, Event, Link, Page, Peer, Reply, Script, Variation, rule};

/// The start of the URL of each script that a case brings.
pub(super) const OWN_SCRIPTS: &str = "file:///debugspec/";

const A_WHILE: Duration = Duration::from_millis(1200);
const COMMANDS_IN_A_WHILE: usize = 130;

/// An identifier that no earlier case has left in a server that outlives it.
pub(super) fn unique_name() -> String {
    format!("debugspec_{:016x}", RandomState::new().hash_one(()))
}

pub(super) fn unique_url() -> String {
    format!("{OWN_SCRIPTS}{}.js", unique_name())
}

/// A field that the case cannot go on without.
pub(super) fn field(what: &str, object: &Value, key: &str) -> Outcome<Value> {
    ensure(!object[key].is_null(), format!("{what} has no {key}"))?;
    Ok(object[key].clone())
}

pub(super) fn expect_text(what: &str, actual: &Value, part: &str) -> Outcome {
    let holds = actual.as_str().is_some_and(|text| text.contains(part));
    ensure(holds, format!("{what} is {actual}, expected it to contain {part:?}"))
}

/// The failure of an event that should not have come.
pub(super) fn unwanted(event: &str, when: &str) -> Stop {
    Failure::new(format!("{event} came {when}")).because(CauseKind::UnwantedEvent, Some(event)).with_detail(when).into()
}

/// The `result` of an evaluation that must not throw.
pub(super) fn completed(code: &str, mut evaluation: Value) -> Outcome<Value> {
    let details = &evaluation["exceptionDetails"];
    let cause = details["exception"].get("description").unwrap_or(&details["text"]);
    ensure(details.is_null(), format!("`{code}` threw {cause}"))?;
    Ok(evaluation["result"].take())
}

/// The `exceptionDetails` of an evaluation that must throw.
pub(super) fn thrown(code: &str, evaluation: Value) -> Outcome<Value> {
    field(&format!("the result of `{code}`"), &evaluation, "exceptionDetails")
}

/// A session on a new server that was given the fixture program, and has not been told to run it.
pub(super) async fn waiting_program(cx: &Cx) -> Outcome<Peer> {
    let link = cx.held_link().await?;
    if link.program.is_none() || link.surface.direct.is_none() {
        return Err(Stop::unsupported("the server was given no program to run"));
    }
    link.session(link.surface.script_kind()).await
}

/// A message with a place on its connection.
pub(super) trait Placed {
    fn place(&self) -> (u64, String);
}

impl Placed for Event {
    fn place(&self) -> (u64, String) {
        let lifecycle = self.params["name"].as_str().filter(|_| self.method == "Page.lifecycleEvent");
        (self.order, lifecycle.map_or(self.method.clone(), |name| format!("the lifecycle event `{name}`")))
    }
}

/// The reply to a command.
impl Placed for (Command, Reply) {
    fn place(&self) -> (u64, String) {
        (self.1.order, format!("the reply to {}", self.0.method))
    }
}

pub(super) fn expect_order(messages: &[&dyn Placed]) -> Outcome {
    messages.windows(2).try_for_each(|pair| {
        let ((first_place, first), (second_place, second)) = (pair[0].place(), pair[1].place());
        ensure(first_place < second_place, format!("{first} came after {second}, and has to come before it"))
    })
}

impl Peer {
    pub(super) async fn enable(&mut self, domain: &str) -> Outcome {
        self.enable_with(domain, json!({})).await
    }

    pub(super) async fn enable_with(&mut self, domain: &str, params: Value) -> Outcome {
        let method = format!("{domain}.enable");
        self.act(&method, params.clone()).await?;
        if self.varies(Variation::Reenabled) {
            self.act(&format!("{domain}.disable"), json!({})).await?;
            self.fence().await?;
            self.drop_events_of(domain);
        }
        if self.varies(Variation::Reenabled) || self.varies(Variation::EnabledTwice) {
            self.act(&method, params).await?;
            self.fence().await?;
            self.link.varied().forget(domain);
        }
        Ok(())
    }

    pub(super) fn varies(&self, variation: Variation) -> bool {
        self.link.varied().is(variation)
    }

    /// Uses the session for many commands, and then leaves it alone.
    pub(super) async fn age(&mut self) -> Outcome {
        for _ in 0..COMMANDS_IN_A_WHILE {
            self.fence().await?;
        }
        // The idle time is what is tested.
        tokio::time::sleep(A_WHILE).await;
        Ok(())
    }

    /// Like [`Self::call`], for a command whose result says nothing.
    pub(super) async fn act(&mut self, method: &str, params: Value) -> Outcome {
        self.call(method, params).await.map(drop)
    }

    /// Like [`Self::call`], on the connection's own session, which is the browser's.
    pub(super) async fn call_browser(&mut self, method: &str, params: Value) -> Outcome<Value> {
        let command = self.command(method, params).on(None);
        self.submit(&command).await?;
        self.result(&command).await
    }

    /// The whole result of `Runtime.evaluate`.
    pub(super) async fn evaluate(&mut self, expression: &str, options: Value) -> Outcome<Value> {
        if self.link.varied().is_due_to_age() {
            self.age().await?;
        }
        self.call("Runtime.evaluate", merged(json!({"expression": expression}), options)).await
    }

    /// The remote object that an expression gives.
    pub(super) async fn remote(&mut self, expression: &str) -> Outcome<Value> {
        completed(expression, self.evaluate(expression, json!({})).await?)
    }

    pub(super) async fn handle(&mut self, expression: &str) -> Outcome<Value> {
        field(&format!("the result of `{expression}`"), &self.remote(expression).await?, "objectId")
    }

    /// What an expression gives or promises, as JSON.
    pub(super) async fn value_of(&mut self, expression: &str) -> Outcome<Value> {
        let evaluation = self.evaluate(expression, json!({"returnByValue": true, "awaitPromise": true})).await?;
        Ok(completed(expression, evaluation)?["value"].clone())
    }

    pub(super) async fn expect_value(&mut self, expression: &str, expected: Value) -> Outcome {
        expect(format!("`{expression}`"), &self.value_of(expression).await?, expected)
    }

    /// The remote object that a function gives when it is called on a handle.
    pub(super) async fn call_on(&mut self, handle: &Value, function: &str, options: Value) -> Outcome<Value> {
        let params = merged(json!({"objectId": handle, "functionDeclaration": function}), options);
        completed(function, self.call("Runtime.callFunctionOn", params).await?)
    }

    /// The descriptors of the own properties of a handle, by name.
    pub(super) async fn properties(&mut self, handle: &Value, options: Value) -> Outcome<Value> {
        let params = merged(json!({"objectId": handle, "ownProperties": true}), options);
        let found = self.call("Runtime.getProperties", params).await?;
        let named = |property: &Value| Some((property["name"].as_str()?.to_owned(), property.clone()));
        Ok(Value::Object(items(&found["result"]).iter().rev().filter_map(named).collect()))
    }

    /// Whether the server still knows a handle.
    pub(super) async fn holds(&mut self, handle: &Value) -> Outcome<bool> {
        let params = json!({"objectId": handle, "functionDeclaration": "function () {}"});
        match self.try_call("Runtime.callFunctionOn", params).await? {
            Err(refusal) if refusal.is_not_found() => Err(Stop::lacks_method(self.kind, "Runtime.callFunctionOn")),
            result => Ok(result.is_ok_and(|result| result["exceptionDetails"].is_null())),
        }
    }

    /// Enables Runtime, and gives the id of the context in which expressions are evaluated.
    pub(super) async fn default_context(&mut self) -> Outcome<Value> {
        if let Some(context) = self.context {
            return Ok(json!(context));
        }
        self.enable("Runtime").await?;
        let is_default = |created: &Value| created["context"]["auxData"]["isDefault"] != false;
        Ok(self.event_where("Runtime.executionContextCreated", is_default).await?.params["context"]["id"].clone())
    }

    /// Makes the case unsupported where the host lacks something that is no part of the language.
    pub(super) async fn need_global(&mut self, name: &str) -> Outcome {
        match self.remote(&format!("typeof {name}")).await?["value"] == "undefined" {
            true => Err(Stop::unsupported(format!("the target has no {name}"))),
            false => Ok(()),
        }
    }

    /// A loop that ends on `stop`, or else within the deadline, so that it wedges no server that cannot break in.
    pub(super) fn long_loop(&self, stop: &str) -> String {
        let millis = self.link.timeout.as_millis() / 2;
        format!("for (const end = Date.now() + {millis}; Date.now() < end && !({stop}); ) {{}}")
    }

    /// Asks again and again, for a change that no event announces, until `is_done` or the deadline.
    pub(super) async fn poll(&mut self, failure: &str, is_done: impl AsyncFn(&mut Self) -> Outcome<bool>) -> Outcome {
        let deadline = self.link.deadline();
        while !is_done(self).await? {
            ensure(Instant::now() < deadline, failure)?;
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Ok(())
    }

    /// Lets a waiting program run until `is_done`. A server may listen a moment before it begins to wait.
    pub(super) async fn release_until(
        &mut self,
        goal: &str,
        is_done: impl AsyncFn(&mut Self) -> Outcome<bool>,
    ) -> Outcome {
        let is_done = async |peer: &mut Self| {
            peer.call("Runtime.runIfWaitingForDebugger", json!({})).await?;
            is_done(peer).await
        };
        self.poll(&format!("after Runtime.runIfWaitingForDebugger, the program did not {goal}"), is_done).await
    }

    /// Whether the fixture program has reached its end.
    pub(super) async fn has_run_program(&mut self) -> Outcome<bool> {
        let found = self.try_call("Runtime.evaluate", json!({"expression": "typeof debuggee"})).await?;
        Ok(found.is_ok_and(|found| found["result"]["value"] == "object"))
    }

    /// The ids that `Target.getTargets` lists.
    pub(super) async fn target_ids(&mut self, params: Value) -> Outcome<Vec<Value>> {
        let listed = self.call("Target.getTargets", params).await?;
        Ok(items(&listed["targetInfos"]).iter().map(|target| target["targetId"].clone()).collect())
    }

    /// Whether such an event has come on the peer's session, and nothing has taken it yet.
    pub(super) fn has_seen(&self, method: &str, wanted: impl Fn(&Value) -> bool) -> bool {
        self.backlog().any(|event| event.method == method && event.session == self.session && wanted(&event.params))
    }

    /// Requires that no such event comes before the end of a round trip.
    pub(super) async fn expect_no_event(&mut self, method: &str, when: &str, is: impl Fn(&Value) -> bool) -> Outcome {
        self.fence().await?;
        if self.has_seen(method, is) { Err(unwanted(method, when)) } else { Ok(()) }
    }

    /// An event, or the reply to `command` if that comes first, so that a missing event costs no deadline.
    pub(super) async fn event_or_reply(&mut self, method: &str, command: &Command) -> Outcome<Result<Event, Reply>> {
        let first = |peer: &mut Self| match peer.has_seen(method, |_| true) {
            true => Some(None),
            false => peer.take_reply(command).map(Some),
        };
        match self.wait(&format!("{method} or the reply to {}", command.method), first).await? {
            Some(reply) => Ok(Err(reply)),
            None => self.event(method).await.map(Ok),
        }
    }

    /// Like [`Self::call`], for a case that looks at when the reply came.
    pub(super) async fn exchange(&mut self, method: &str, params: Value) -> Outcome<(Value, (Command, Reply))> {
        let command = self.start(method, params).await?;
        let reply = self.reply(&command).await?;
        let result = reply.result.clone().map_err(|refusal| self.refused(&command, &refusal))?;
        Ok((result, (command, reply)))
    }

    /// Sends commands that cannot succeed, each of which needs a reply, and names those that succeeded all the same.
    pub(super) async fn attempt_all(&mut self, commands: Vec<(&'static str, Value)>) -> Outcome<Vec<&'static str>> {
        let (mut accepted, mut is_known) = (Vec::new(), false);
        for (method, params) in &commands {
            let result = self.try_call(method, params.clone()).await?;
            is_known |= !result.as_ref().is_err_and(|refusal| refusal.is_not_found());
            accepted.extend(result.is_ok_and(|result| result["exceptionDetails"].is_null()).then_some(*method));
        }
        if is_known { Ok(accepted) } else { Err(Stop::lacks_method(self.kind, commands[0].0)) }
    }

    pub(super) async fn expect_refusals(&mut self, commands: Vec<(&'static str, Value)>) -> Outcome {
        let accepted = self.attempt_all(commands).await?;
        ensure(accepted.is_empty(), format!("{} succeeded, and should have been refused", accepted.join(", ")))
    }
}
