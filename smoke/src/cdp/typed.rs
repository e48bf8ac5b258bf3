//! chromiumoxide as a client. It drops any message that does not fit its types, where the others would make do.

use std::collections::VecDeque;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::page::CaptureScreenshotParams;
use chromiumoxide::cdp::js_protocol::{debugger, runtime};
use chromiumoxide::cdp::{CdpEvent, CdpEventMessage};
use chromiumoxide::error::CdpError;
use chromiumoxide::types::{CallId, Message};
use chromiumoxide::{Browser, Command, Connection, Page};
use debugspec_handshakes::Software;
use debugspec_harness::case::outcome::{Outcome, Stop, ensure};
use debugspec_harness::text;
use debugspec_recorder::capture::Capture;
use debugspec_recorder::driver::Driver;
use futures_util::StreamExt;
use futures_util::future::LocalBoxFuture;
use serde_json::Value;
use tokio::task::JoinSet;

use super::typed_features::{FEATURES, Feature};
use super::walk::{BREAK_AT, line_of};
use crate::built_in::Step;

const PAGE_STEPS: &[&str] = &["connect", "new_page", "goto", "evaluate", "click", "screenshot", "close"];
const FEATURE_STEPS: &[&str] = &["connect", "new_page", "goto", "use", "close"];
const ENGINE_STEPS: &[&str] = &["connect", "source", "breakpoint", "pause", "scopes", "resume"];

pub struct Typed;

pub fn steps(scenario: &str) -> Option<Vec<Step>> {
    let features = FEATURES.iter().map(|feature| (feature.name, FEATURE_STEPS));
    let (_, names) =
        features.chain([("page", PAGE_STEPS), ("engine", ENGINE_STEPS)]).find(|(name, _)| *name == scenario)?;
    Some(names.iter().map(Step::named).collect())
}

impl Driver for Typed {
    fn client(&self) -> Software {
        Software { name: "chromiumoxide".into(), version: "0.9".into() }
    }

    fn run<'a>(&'a self, scenario: &'a str, capture: &'a Capture, patience: Duration) -> LocalBoxFuture<'a, Outcome> {
        let steps = Steps { capture, patience };
        match FEATURES.iter().find(|feature| feature.name == scenario) {
            Some(feature) => Box::pin(use_feature(steps, feature)),
            None if scenario == "page" => Box::pin(page(steps)),
            None => Box::pin(engine(steps)),
        }
    }
}

const VERSION_FIELDS: &str = "it needs /json/version to have all of Browser, Protocol-Version, User-Agent, \
    V8-Version, WebKit-Version and webSocketDebuggerUrl";

struct Steps<'a> {
    capture: &'a Capture,
    patience: Duration,
}

impl Steps<'_> {
    async fn run<T>(&self, name: &str, step: impl Future<Output = Result<T, CdpError>>) -> Outcome<T> {
        self.capture.step(name).await;
        let ended = tokio::time::timeout(self.patience, step).await;
        let ended =
            ended.map_err(|_| Stop::failed(format!("chromiumoxide hangs\nIt was given {:?}.", self.patience)))?;
        ended.map_err(|cause| Stop::failed(format!("chromiumoxide failed: {cause}")))
    }
}

/// The page works for as long as the rest is kept.
async fn open(steps: &Steps<'_>, path: &str) -> Outcome<(Page, (Browser, JoinSet<()>))> {
    let connect = async {
        // If it cannot read the discovery document, it says only that http is no scheme for a WebSocket.
        Browser::connect(&steps.capture.endpoint.url).await.map_err(|cause| match cause {
            CdpError::Ws(_) if cause.to_string().contains("URL scheme") => CdpError::msg(VERSION_FIELDS),
            cause => cause,
        })
    };
    let (browser, handler) = steps.run("connect", connect).await?;
    let mut tasks = JoinSet::new();
    tasks.spawn(handler.for_each(async |_| {}));
    let page = steps.run("new_page", browser.new_page("about:blank")).await?;
    steps.run("goto", page.goto(format!("{}{path}", steps.capture.endpoint.origin))).await?;
    Ok((page, (browser, tasks)))
}

async fn use_feature(steps: Steps<'_>, feature: &Feature) -> Outcome {
    let (page, _connection) = open(&steps, feature.path).await?;
    is("the result", Some(&steps.run("use", (feature.run)(&page)).await?.into()), feature.expected.into())?;
    steps.run("close", page.close()).await
}

async fn page(steps: Steps<'_>) -> Outcome {
    let (page, _connection) = open(&steps, "/").await?;
    let title = steps.run("evaluate", page.evaluate("/*assert*/ document.title")).await?;
    is("document.title", title.value(), "debugspec".into())?;
    let click = async {
        page.find_element("#button").await?.click().await?;
        page.evaluate("/*assert*/ window.clicks").await
    };
    is("window.clicks", steps.run("click", click).await?.value(), 1.into())?;
    let image = steps.run("screenshot", page.screenshot(CaptureScreenshotParams::default())).await?;
    ensure(image.starts_with(b"\x89PNG"), "the screenshot is not a PNG image")?;
    steps.run("close", page.close()).await
}

async fn engine(steps: Steps<'_>) -> Outcome {
    let connect = async {
        let connection = Connection::connect(&steps.capture.endpoint.url).await?;
        let mut session = Session { connection, backlog: VecDeque::new() };
        session.call(runtime::EnableParams::default()).await?;
        session.event(|event| matches!(event, CdpEvent::RuntimeExecutionContextCreated(_)).then_some(())).await?;
        Ok(session)
    };
    let mut session = steps.run("connect", connect).await?;

    let source = async {
        session.call(debugger::EnableParams::default()).await?;
        let ours = |event: &CdpEvent| match event {
            CdpEvent::DebuggerScriptParsed(script) if script.url.ends_with(&steps.capture.endpoint.program) => {
                Some(script.url.clone())
            }
            _ => None,
        };
        session.event(ours).await
    };
    let url = Some(steps.run("source", source).await?);
    let line = line_of(BREAK_AT) as i64 - 1;
    let place = debugger::SetBreakpointByUrlParams { url, ..debugger::SetBreakpointByUrlParams::new(line) };
    steps.run("breakpoint", session.call(place)).await?;

    let pause = async {
        let call = session.send(&runtime::EvaluateParams::new("debuggee.checkout(2)"))?;
        let top_frame = |event: &CdpEvent| match event {
            CdpEvent::DebuggerPaused(paused) => paused.call_frames.first().cloned(),
            _ => None,
        };
        Ok((call, session.event(top_frame).await?))
    };
    let (call, frame) = steps.run("pause", pause).await?;
    is("the paused line", Some(&frame.location.line_number.into()), line.into())?;

    let scope = frame.scope_chain.first().and_then(|scope| scope.object.object_id.clone());
    let scope = scope.ok_or_else(|| Stop::failed("the paused frame has no scope with an objectId"))?;
    let locals = steps.run("scopes", session.call(runtime::GetPropertiesParams::new(scope))).await?.result;
    let quantity = locals.into_iter().find(|local| local.name == "quantity").and_then(|local| local.value?.value);
    is("the local `quantity`", quantity.as_ref(), 2.into())?;

    let resume = async {
        session.call(debugger::ResumeParams::default()).await?;
        session.reply::<runtime::EvaluateParams>(call).await
    };
    is("debuggee.checkout(2)", steps.run("resume", resume).await?.result.value.as_ref(), 7.into())
}

struct Session {
    connection: Connection<CdpEventMessage>,
    backlog: VecDeque<Message<CdpEventMessage>>,
}

impl Session {
    async fn call<C: Command>(&mut self, command: C) -> Result<C::Response, CdpError> {
        let id = self.send(&command)?;
        self.reply::<C>(id).await
    }

    fn send(&mut self, command: &impl Command) -> Result<CallId, CdpError> {
        Ok(self.connection.submit_command(command.identifier(), None, serde_json::to_value(command)?)?)
    }

    async fn reply<C: Command>(&mut self, id: CallId) -> Result<C::Response, CdpError> {
        let wanted = |message: &Message<_>| match message {
            Message::Response(reply) if reply.id == id => Some(reply.clone()),
            _ => None,
        };
        let reply = self.take(wanted).await?;
        match reply.error {
            Some(error) => Err(error.into()),
            None => Ok(C::response_from_value(reply.result.unwrap_or_default())?),
        }
    }

    async fn event<T>(&mut self, wanted: impl Fn(&CdpEvent) -> Option<T>) -> Result<T, CdpError> {
        self.take(|message| if let Message::Event(event) = message { wanted(&event.params) } else { None }).await
    }

    async fn take<T>(&mut self, wanted: impl Fn(&Message<CdpEventMessage>) -> Option<T>) -> Result<T, CdpError> {
        if let Some(found) = self.backlog.iter().find_map(&wanted) {
            return Ok(found);
        }
        loop {
            let message = match self.connection.next().await.ok_or(CdpError::NoResponse)? {
                Err(CdpError::InvalidMessage(text, _)) => {
                    return Err(CdpError::msg(format!("a message does not fit its types: {}", text::clip(&text, 400))));
                }
                message => message?,
            };
            match wanted(&message) {
                Some(found) => return Ok(found),
                None => self.backlog.push_back(message),
            }
        }
    }
}

fn is(what: &str, actual: Option<&Value>, expected: Value) -> Outcome {
    debugspec_harness::case::outcome::expect(what, actual.unwrap_or(&Value::Null), expected)
}
