//! Checks that name the command to mend, and not the later look at the page that noticed.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use tokio::time::{Duration, Instant};

use super::steps::*;
use crate::case::failure::{CauseKind, Failure};
use crate::case::verdict::Level;

const MAX_STREAM_BYTES: usize = 64 << 20;

pub(super) trait Blame {
    /// Names `subject` as the cause of a wrong value.
    fn blaming(self, subject: &str) -> Self;

    /// Names `method` as the cause if the reply that it should have released does not come.
    fn released_by(self, method: &str) -> Self;
}

impl<T> Blame for Outcome<T> {
    fn blaming(self, subject: &str) -> Self {
        self.map_err(|stop| stop.blaming(subject))
    }

    fn released_by(self, method: &str) -> Self {
        self.map_err(|stop| match stop {
            Stop::Failed(failure) if failure.cause.kind == CauseKind::NoReply => without_effect(method, *failure),
            other => other,
        })
    }
}

impl Case {
    /// A server that draws nothing cannot pass it, and serves many clients all the same.
    pub(super) fn needing_layout(self) -> Self {
        let requirement = format!("{} This needs real layout or pixels.", self.requirement);
        Self { level: Level::Advisory, requirement, ..self }
    }
}

impl Peer {
    /// The result of a command, which has to hold all that `expected` holds.
    pub(super) async fn expect_result(&mut self, method: &str, params: Value, expected: Value) -> Outcome<Value> {
        let result = self.call(method, params).await?;
        expect(format!("the result of {method}"), &result, expected).blaming(method)?;
        Ok(result)
    }

    /// The parameters of the next event of this name, which have to hold all that `expected` holds.
    pub(super) async fn expect_event(&mut self, method: &str, expected: Value) -> Outcome<Value> {
        let params = self.event(method).await?.params;
        expect(method, &params, expected).blaming(method)?;
        Ok(params)
    }

    /// Requires an expression to show what `method` has done.
    pub(super) async fn expect_effect(&mut self, method: &str, expression: &str, expected: Value) -> Outcome {
        let actual = self.value_of(expression).await?;
        expect_effect(method, &format!("`{expression}`"), &actual, expected)
    }

    /// Like [`Self::expect_effect`], for an effect that may reach the page after the reply.
    pub(super) async fn await_effect(&mut self, method: &str, expression: &str, expected: Value) -> Outcome {
        let deadline = self.link.deadline();
        loop {
            let actual = self.value_of(expression).await?;
            match expect_effect(method, &format!("`{expression}`"), &actual, expected.clone()) {
                Err(_) if Instant::now() < deadline => tokio::time::sleep(Duration::from_millis(20)).await,
                outcome => return outcome,
            }
        }
    }

    /// Reads a stream to its end, `size` bytes at a time if that is given, and closes it.
    pub(super) async fn read_stream(&mut self, handle: &Value, size: Option<usize>) -> Outcome<Vec<u8>> {
        Ok(self.read_chunks(handle, size).await?.concat())
    }

    /// The same, with the data of each read apart.
    pub(super) async fn read_chunks(&mut self, handle: &Value, size: Option<usize>) -> Outcome<Vec<Vec<u8>>> {
        let (mut chunks, mut length, deadline) = (Vec::new(), 0, self.link.deadline());
        let params = merged(json!({"handle": handle}), size.map_or(json!({}), |size| json!({"size": size})));
        loop {
            let read = self.call("IO.read", params.clone()).await?;
            let chunk = body_of(&read, "data").blaming("IO.read")?;
            length += chunk.len();
            chunks.push(chunk);
            if read["eof"] == true {
                return self.act("IO.close", json!({"handle": handle})).await.map(|()| chunks);
            }
            ensure(Instant::now() < deadline && length < MAX_STREAM_BYTES, "the stream has no end")
                .blaming("IO.read")?;
        }
    }
}

/// Requires `actual`, which `what` names, to show what `method` has done.
pub(super) fn expect_effect(method: &str, what: &str, actual: &Value, expected: Value) -> Outcome {
    expect(what, actual, expected).map_err(|stop| match stop {
        Stop::Failed(failure) => without_effect(method, *failure),
        other => other,
    })
}

fn without_effect(method: &str, seen: Failure) -> Stop {
    let named = Failure::new(format!("{method} did not have its effect: {}", seen.message));
    Failure { diff: seen.diff, ..named.because(CauseKind::WrongValue, Some(method)) }.into()
}

pub(super) fn to_base64(bytes: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(bytes)
}

pub(super) fn from_base64(text: &Value) -> Outcome<Vec<u8>> {
    let decoded = BASE64_STANDARD.decode(text.as_str().unwrap_or_default());
    decoded.map_err(|cause| Stop::failed(format!("the data is not base64: {cause}")))
}

/// The bytes under `key` in a result that says with `base64Encoded` how they are written.
pub(super) fn body_of(result: &Value, key: &str) -> Outcome<Vec<u8>> {
    match result["base64Encoded"] == true {
        true => from_base64(&result[key]),
        false => Ok(result[key].as_str().unwrap_or_default().into()),
    }
}

pub(super) fn expect_bytes(what: &str, actual: &[u8], expected: impl AsRef<[u8]>) -> Outcome {
    let expected = expected.as_ref();
    let same = actual.iter().zip(expected).take_while(|(ours, theirs)| ours == theirs).count();
    let (got, wanted) = (actual.len(), expected.len());
    ensure(
        actual == expected,
        format!("{what} has {got} bytes and differs from byte {same} on, expected {wanted} bytes"),
    )
}

/// Requires numbers to be within a pixel of those expected.
pub(super) fn expect_near(what: &str, actual: &Value, expected: &Value) -> Outcome {
    let is_near = |(a, b): (&Value, &Value)| a.as_f64().zip(b.as_f64()).is_some_and(|(a, b)| (a - b).abs() <= 1.0);
    let holds = items(actual).len() == items(expected).len() && items(actual).iter().zip(items(expected)).all(is_near);
    ensure(holds, format!("{what} is {actual}, and the page says {expected}"))
}

/// The first item of a list that holds all that `wanted` holds.
pub(super) fn find<'a>(what: &str, list: &'a Value, wanted: Value) -> Outcome<&'a Value> {
    let found = items(list).iter().find(|item| expect("", item, wanted.clone()).is_ok());
    found.ok_or_else(|| Stop::failed(format!("{what} has nothing with {wanted} among its {} items", items(list).len())))
}
