//! What events say over a whole session, beyond their schema. The cases read one session that they share.

use std::collections::HashSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::fixtures::{Paused, Ready};
use crate::case::Source::{self, Client, Schema};
use crate::case::context::Cx;
use crate::case::outcome::{Outcome, Stop, ensure};
use crate::case::{Case, advisory, required, suite};
use crate::json;
use crate::platform;
use crate::protocols::dap::{Link, Peer};
use crate::server::Mark;
use crate::wire::traffic::Side;

const GROUP: &str = "dap events";
/// The events that a client has to ask for, and the capability by which it does.
const ON_REQUEST: [(&str, &str); 5] = [
    ("progressStart", "supportsProgressReporting"),
    ("progressUpdate", "supportsProgressReporting"),
    ("progressEnd", "supportsProgressReporting"),
    ("invalidated", "supportsInvalidatedEvent"),
    ("memory", "supportsMemoryEvent"),
];

/// The adapter's messages in a session from the start to the end of the program, for a client that takes any event.
#[derive(Serialize, Deserialize)]
struct Told {
    /// With their sessions.
    messages: Vec<(usize, Value)>,
    /// What the `print` marker prints, if the program was launched.
    printed: Option<String>,
}

pub fn cases() -> Vec<Case> {
    suite("dap::events", [of_stops(), of_output(), of_others()].concat())
}

fn of_stops() -> Vec<Case> {
    vec![
        required(
            "no_continued_after_stop",
            Schema("ContinuedEvent"),
            "The event continued does not come after the stop that ended the run which it is about.",
            async |Ready(peer): &mut Ready| {
                let mut stopped = peer.run_to(&[Mark::Stop, Mark::Print]).await?;
                for command in ["next", "continue", ""] {
                    peer.linger().await;
                    let is_late = |it: &&crate::protocols::dap::Event| {
                        (it.session == stopped.session && it.order > stopped.order)
                            && (it.body["threadId"] == peer.thread || it.body["allThreadsContinued"] == true)
                    };
                    let message = "continued came while the program was stopped, so an editor shows it as running";
                    ensure(peer.backlog("continued").find(is_late).is_none(), message)?;
                    if !command.is_empty() {
                        peer.resume(command).await?;
                        stopped = peer.stop().await?;
                    }
                }
                Ok(())
            },
        )
        .breaks("emacs::debug")
        .breaks("helix::debug")
        .breaks("neovim::debug")
        .breaks("vscode::debug"),
        advisory(
            "one_event_for_each_stop",
            Schema("StoppedEvent"),
            "A thread that stops is reported once, and looking at it brings no further stop.",
            async |Paused(peer): &mut Paused| {
                let (frame, (name, _)) = (peer.top_frame().await?, peer.first_value(Mark::Stop)?);
                peer.evaluate(&frame, &name, "watch").await?;
                expect_no_second_stop(peer).await
            },
        ),
        advisory(
            "one_event_for_step_and_breakpoint",
            Schema("StoppedEvent"),
            "A step that ends on a line with a breakpoint is reported once.",
            async |Ready(peer): &mut Ready| {
                peer.run_to(&[Mark::Stop, Mark::Next]).await?;
                peer.step_to("next", Mark::Next).await?;
                expect_no_second_stop(peer).await
            },
        ),
        of_session(
            "terminated_once",
            Schema("TerminatedEvent"),
            "The events exited and terminated each come once.",
            |told| {
                ["exited", "terminated"].into_iter().try_for_each(|name| {
                    let count = told.events(name).filter(|(session, ..)| *session == 0).count();
                    ensure(count <= 1, format!("{name} came {count} times"))
                })
            },
        ),
    ]
}

fn of_output() -> Vec<Case> {
    vec![
        of_session(
            "output_before_terminated",
            Client("Neovim, which closes the session on terminated"),
            "What the program has printed does not come after terminated.",
            |told| {
                let text = told.printed()?;
                let is_printed = |body: &Value| body["output"].as_str().is_some_and(|output| output.contains(text));
                ensure(!told.is_after_the_end("output", is_printed), "the program's output came after terminated")
            },
        ),
        of_session(
            "output_is_intact",
            Schema("OutputEvent"),
            "A line that the program prints comes once, with its line end and its letters, and not as an error.",
            |told| {
                let (text, all) = (told.printed()?, told.output(|_| true));
                let count = all.matches(text).count();
                ensure(count == 1, format!("{text:?} came {count} times"))?;
                let (before, after) = all.split_once(text).unwrap_or_default();
                ensure(after.contains('\n'), format!("{text:?} lacks its line end"))?;
                let line = before.rsplit('\n').next().unwrap_or_default();
                ensure(!line.contains(['\u{fffd}', 'Ã']), format!("the line starts with {line:?}"))?;
                let errors = told.output(|category| category == "stderr" || category == "telemetry");
                ensure(!errors.contains(text), format!("{text:?} has the category stderr or telemetry"))
            },
        ),
        of_session(
            "no_colours_unasked",
            Schema("OutputEvent.output"),
            "Output has no ANSI escape sequence, unless the client has said that it takes them.",
            |told| ensure(!told.output(|_| true).contains("\u{1b}["), "an output event has an escape sequence"),
        ),
    ]
}

fn of_others() -> Vec<Case> {
    vec![
        advisory(
            "events_need_a_capability",
            Schema("ProgressStartEvent, InvalidatedEvent and MemoryEvent"),
            "The events of progress, invalidated and memory go only to a client that has said it takes them.",
            async |link: &mut Link| {
                link.setup()?;
                let mut peer = link.initialized().await?;
                walk(&mut peer).await?;
                let sent = ON_REQUEST.into_iter().find(|(event, _)| peer.seen.contains(*event));
                sent.map_or(Ok(()), |(event, capability)| {
                    Err(Stop::failed(format!("{event} came without {capability}")))
                })
            },
        ),
        of_session(
            "progress_ends",
            Schema("ProgressStartEvent and ProgressEndEvent"),
            "Each progress starts once, is updated only while it lasts, and ends.",
            |told| {
                let (mut used, mut open) = (HashSet::new(), HashSet::new());
                for (session, message) in &told.messages {
                    let id = (session, &message["body"]["progressId"]);
                    let is_in_order = match message["event"].as_str() {
                        Some("progressStart") => used.insert(id) && open.insert(id),
                        Some("progressUpdate") => open.contains(&id),
                        Some("progressEnd") => open.remove(&id),
                        _ => true,
                    };
                    ensure(is_in_order, format!("{} is out of turn for the progress {}", message["event"], id.1))?;
                }
                if used.is_empty() {
                    return Err(Stop::unsupported("the adapter reported no progress"));
                }
                open.iter().next().map_or(Ok(()), |(_, id)| Err(Stop::failed(format!("the progress {id} never ended"))))
            },
        ),
        of_session(
            "invalidated_names_what_exists",
            Schema("InvalidatedEvent"),
            "The thread or frame that the event invalidated names is one that the client has been told of.",
            |told| {
                for (_, _, body) in told.some_events("invalidated")? {
                    for (key, list) in [("threadId", "threads"), ("stackFrameId", "stackFrames")] {
                        let mut known = told.messages.iter().flat_map(|(_, it)| json::items(&it["body"][list]));
                        let is_known = body[key].is_null() || known.any(|item| item["id"] == body[key]);
                        ensure(is_known, format!("it has the {key} {}, which nothing else has", body[key]))?;
                    }
                }
                Ok(())
            },
        ),
        of_session(
            "modules_are_new_once",
            Schema("ModuleEvent"),
            "A module is new once, and changes or is removed only after that.",
            |told| {
                let mut known = HashSet::new();
                told.some_events("module")?.into_iter().try_for_each(|(session, _, body)| {
                    let id = (session, &body["module"]["id"]);
                    let is_in_order = match body["reason"].as_str() {
                        Some("new") => known.insert(id),
                        Some("removed") => known.remove(&id),
                        _ => known.contains(&id),
                    };
                    ensure(is_in_order, format!("the module {} is {} out of turn", id.1, body["reason"]))
                })
            },
        ),
        of_session(
            "thread_events_agree",
            Schema("ThreadEvent"),
            "A thread starts once, and has the id under which it stops.",
            |told| {
                let mut started = HashSet::new();
                for (session, _, body) in
                    told.some_events("thread")?.into_iter().filter(|it| it.2["reason"] == "started")
                {
                    let id = &body["threadId"];
                    ensure(started.insert((session, id)), format!("the thread {id} started twice"))?;
                }
                let stop = told.events("stopped").find(|(.., body)| !body["threadId"].is_null());
                let is_known = |(session, _, body): (usize, _, &Value)| started.contains(&(session, &body["threadId"]));
                ensure(stop.is_none_or(is_known), "events tell of threads, but not of the one that stops")
            },
        ),
        advisory(
            "process_is_real",
            Schema("ProcessEvent"),
            "The event process has the id of a process that runs.",
            async |Paused(peer): &mut Paused| {
                let is_local = |body: &&Value| peer.link.target.is_launched() && body["isLocalProcess"] != false;
                let id = peer
                    .backlog("process")
                    .map(|it| &it.body)
                    .find(is_local)
                    .and_then(|it| it["systemProcessId"].as_i64());
                let id = id.ok_or_else(|| Stop::unsupported("no event names a process on this machine"))?;
                let is_running = i32::try_from(id).is_ok_and(|id| id > 0 && platform::is_running(id));
                ensure(is_running, format!("no process has the id {id}"))
            },
        ),
    ]
}

async fn expect_no_second_stop(peer: &mut Peer) -> Outcome {
    peer.linger().await;
    let again = peer.backlog("stopped").find(|event| event.body["threadId"] == peer.thread);
    again.map_or(Ok(()), |it| Err(Stop::failed(format!("a second stopped event came ({})", it.body["reason"]))))
}

fn of_session(name: &str, source: Source, requirement: &str, judge: fn(&Told) -> Outcome) -> Case {
    advisory(name, source, requirement, async move |cx: &mut Cx| judge(&*told(cx).await?)).in_group(GROUP)
}

async fn told(cx: &Cx) -> Outcome<Arc<Told>> {
    let listen = async |cx: Cx| {
        let link = cx.adapter_link().await?;
        link.setup()?;
        let mut peer = link.connect().await?;
        peer.transcript = Some(Vec::new());
        peer.initialize_with(ON_REQUEST.into_iter().map(|(_, capability)| (capability, true)).collect()).await?;
        let cut_short =
            |stop: Stop| Stop::unsupported(format!("the session did not come to its end: {}", stop.message()));
        walk(&mut peer).await.map_err(cut_short)?;
        let printed = peer.launch_arguments().and_then(|_| peer.printed_text()).ok();
        let messages = peer.transcript.into_iter().flatten().filter(|(_, from, _)| *from == Side::Server);
        Ok(Arc::new(Told { messages: messages.map(|(session, _, message)| (session, message)).collect(), printed }))
    };
    Outcome::clone(&*cx.shared(GROUP, async { cx.attempt("a whole session", listen).await.value }).await?)
}

/// Stops, changes a variable if that can be done, and runs to the end.
async fn walk(peer: &mut Peer) -> Outcome {
    peer.run_to(&[Mark::Stop]).await?;
    peer.fence().await?;
    let (frame, (name, value)) = (peer.top_frame().await?, peer.first_value(Mark::Stop)?);
    let (variable, scope) = peer.variable(&frame, &name).await?;
    if peer.claims("supportsSetVariable") {
        let reference = &scope["variablesReference"];
        peer.try_call(
            "setVariable",
            json!({"variablesReference": reference, "name": variable["name"], "value": value}),
        )
        .await?;
    }
    peer.run_to_end().await?;
    if peer.launch_arguments().is_ok() {
        peer.await_terminated().await?;
    }
    peer.linger().await;
    Ok(())
}

impl Told {
    /// Each with its session, its place among all messages, and its body.
    fn events<'a>(&'a self, name: &'a str) -> impl Iterator<Item = (usize, usize, &'a Value)> {
        let all = self.messages.iter().enumerate().filter(move |(_, (_, message))| message["event"] == name);
        all.map(|(place, (session, message))| (*session, place, &message["body"]))
    }

    fn some_events<'a>(&'a self, name: &'a str) -> Outcome<Vec<(usize, usize, &'a Value)>> {
        let events: Vec<_> = self.events(name).collect();
        if events.is_empty() {
            Err(Stop::unsupported(format!("no event {name} came in a whole session")))
        } else {
            Ok(events)
        }
    }

    fn is_after_the_end(&self, name: &str, is_meant: impl Fn(&Value) -> bool) -> bool {
        let has_ended =
            |session, place| self.events("terminated").any(|(other, end, _)| other == session && end < place);
        self.events(name).any(|(session, place, body)| is_meant(body) && has_ended(session, place))
    }

    fn output(&self, is_wanted: impl Fn(&Value) -> bool) -> String {
        self.events("output")
            .filter(|it| is_wanted(&it.2["category"]))
            .filter_map(|it| it.2["output"].as_str())
            .collect()
    }

    /// What the program prints, if some of it came. Whether it has to is another case's matter.
    fn printed(&self) -> Outcome<&str> {
        let text = self.printed.as_deref().filter(|text| self.output(|_| true).contains(text));
        text.ok_or_else(|| Stop::unsupported("the program's output does not come in events"))
    }
}
