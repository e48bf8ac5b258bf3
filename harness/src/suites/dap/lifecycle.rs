//! How a session begins and ends.

use serde_json::{Value, json};

use super::fixtures::{Listening, Paused, Ready};
use super::sources::SEQUENCING;
use crate::case::Source::{self, Client, Schema};
use crate::case::outcome::{Outcome, Stop, ensure, expect};
use crate::case::{Case, advisory, required, suite};
use crate::protocols::dap::{Link, Peer, Stage};
use crate::server::{self, Mark};
use crate::wire::channel::SETTLE;
use crate::{json, platform};

/// An adapter that speaks too early does so in a race, which it may win at times.
const STARTS: i64 = 8;

pub fn cases() -> Vec<Case> {
    suite("dap::lifecycle", [initializing(), starting(), ending(), leaving()].concat())
}

fn initializing() -> Vec<Case> {
    vec![
        required(
            "initialize",
            Schema("InitializeRequest"),
            "initialize succeeds, and claims each capability that the manifest lists.",
            async |link: &mut Link| {
                let peer = link.initialized().await?;
                link.claims.iter().try_for_each(|capability| peer.need(capability))
            },
        ),
        advisory(
            "silent_until_initialize_is_answered",
            Schema("InitializeRequest"),
            "The response to initialize is the first thing that the adapter sends.",
            async |link: &mut Link| {
                for start in 0..STARTS {
                    let mut peer = link.connect().await?;
                    // Some adapters take Helix's seq of 0 to mean that no request is under way.
                    peer.next_seq = start % 2;
                    let greeting = peer.greeting();
                    peer.submit(&greeting).await?;
                    let earlier = peer.response(&greeting).await?.order - 1;
                    ensure(
                        earlier == 0,
                        format!("{earlier} of its messages came before the response to seq {}", greeting.seq),
                    )?;
                }
                Ok(())
            },
        ),
        required(
            "initialized_follows_the_response",
            Client("VS Code, which on this event configures by the capabilities that it knows of"),
            "The event initialized comes once, and not before the response to initialize.",
            async |link: &mut Link| {
                let mut peer = link.initialized().await?;
                ensure(peer.backlog("initialized").count() == 0, "the event came before the response")?;
                if link.setup().is_ok() {
                    peer.run_to(&[Mark::Stop]).await?;
                }
                let count = peer.backlog("initialized").count();
                ensure(count <= 1, format!("the event came {count} times, and a client configures at each"))
            },
        ),
    ]
}

fn starting() -> Vec<Case> {
    vec![
        required(
            "launch_before_configuration",
            Client("VS Code and Helix, which send launch or attach first and set breakpoints afterwards"),
            "launch or attach, then breakpoints, then configurationDone: each is answered, and the program starts.",
            async |Ready(peer): &mut Ready| peer.run_to(&[Mark::Stop]).await.map(drop),
        ),
        required(
            "waits_for_configuration",
            Schema("ConfigurationDoneRequest"),
            "The program does not start before configurationDone, however slow the client is.",
            async |Ready(peer): &mut Ready| {
                peer.need("supportsConfigurationDoneRequest")?;
                let begun = peer.begin().await?;
                // No event says that a program has not started, and a pause that is too short can only hide a fault.
                let patience = tokio::time::Instant::now() + 40 * SETTLE;
                let ended = peer.try_wait(patience, |peer| peer.take_event(&["exited", "terminated"])).await;
                ensure(ended.is_err(), "the program ran to its end before configurationDone")?;
                let breakpoints = peer.breakpoints_at(&[Mark::Stop])?;
                peer.set_breakpoints(breakpoints).await?;
                peer.finish_configuration(&begun, json!([])).await?;
                peer.stop_at(Mark::Stop).await.map(drop)
            },
        ),
        advisory(
            "breakpoints_before_launch",
            SEQUENCING,
            "An adapter that sends initialized before launch or attach keeps the breakpoints that it is given then.",
            async |Ready(peer): &mut Ready| {
                let patience = tokio::time::Instant::now() + 40 * SETTLE;
                if peer.try_wait(patience, |peer| peer.take_event(&["initialized"])).await.is_err() {
                    return Err(Stop::unsupported("the adapter sends initialized only after launch or attach"));
                }
                let breakpoints = peer.breakpoints_at(&[Mark::Stop])?;
                peer.set_breakpoints(breakpoints).await?;
                let begun = peer.begin().await?;
                peer.finish_configuration(&begun, json!([])).await?;
                peer.stop_at(Mark::Stop).await.map(drop)
            },
        ),
        required(
            "missing_program",
            Client("editors, which show a session as starting until they are told otherwise"),
            "A launch of a program that does not exist is refused, or ends the session.",
            async |Ready(peer): &mut Ready| {
                let mut arguments = launch_arguments(peer)?;
                let folder = peer.stage.place.folder.clone();
                json::for_each_string(&mut arguments, &mut |text| {
                    *text = text.replace(&folder, &format!("{folder}/gone"))
                });
                let begun = peer.start("launch", arguments).await?;
                let has_ended = |peer: &mut Peer| peer.is_refused(&begun) || peer.seen.contains("terminated");
                let is_ready = |peer: &mut Peer| (has_ended(peer) || peer.seen.contains("initialized")).then_some(());
                peer.wait("a refusal of launch, or the event initialized", is_ready).await?;
                if !has_ended(peer) && peer.claims("supportsConfigurationDoneRequest") {
                    let done = peer.start("configurationDone", Value::Null).await?;
                    let has_ended = |peer: &mut Peer| (has_ended(peer) || peer.is_refused(&done)).then_some(());
                    return peer.wait("a refusal of launch, or the event terminated", has_ended).await;
                }
                peer.wait("a refusal of launch, or the event terminated", |peer| has_ended(peer).then_some(())).await
            },
        ),
        advisory(
            "no_debug",
            Schema("LaunchRequest"),
            "With noDebug, the program stops nowhere.",
            async |Ready(peer): &mut Ready| {
                let mut arguments = launch_arguments(peer)?;
                arguments["noDebug"] = true.into();
                let begun = peer.start("launch", arguments).await?;
                // An adapter that does not debug need not ask for a configuration.
                let event = peer.wait("the event initialized or terminated", |peer| {
                    peer.take_event(&["initialized", "terminated"])
                });
                if event.await?.name == "terminated" {
                    return Ok(());
                }
                let breakpoints = json!({"source": peer.source(), "breakpoints": peer.breakpoints_at(&[Mark::Stop])?});
                peer.try_call("setBreakpoints", breakpoints).await?;
                if peer.claims("supportsConfigurationDoneRequest") {
                    peer.try_call("configurationDone", Value::Null).await?;
                }
                peer.body(&begun).await?;
                peer.end().await
            },
        ),
    ]
}

fn ending() -> Vec<Case> {
    vec![
        required(
            "terminated_at_the_end",
            Client("editors, which end a session on this event"),
            "When the program has run to its end, the event terminated comes.",
            async |Ready(peer): &mut Ready| {
                launch_arguments(peer)?;
                peer.run(json!([])).await?;
                peer.end().await
            },
        ),
        advisory(
            "exit_code",
            Schema("ExitedEvent"),
            "The event exited has the program's exit code.",
            async |Ready(peer): &mut Ready| {
                launch_arguments(peer)?;
                let code =
                    peer.marker(Mark::Exit).ok().and_then(|marker| marker.value("code")?.parse().ok()).unwrap_or(0_i64);
                peer.run(json!([])).await?;
                expect("the event exited", &peer.event("exited").await?.body, json!({"exitCode": code}))
            },
        ),
        advisory(
            "program_output",
            Schema("OutputEvent"),
            "What a launched program prints comes in output events.",
            async |Ready(peer): &mut Ready| {
                launch_arguments(peer)?;
                let text = peer.marker(Mark::Print)?.value("text").unwrap_or_default().to_owned();
                peer.run(json!([])).await?;
                peer.wait(&format!("the output {text:?}"), |peer| peer.output().contains(&text).then_some(())).await
            },
        ),
        required(
            "terminate",
            Schema("TerminateRequest"),
            "terminate ends a program that is running, and the event terminated says so.",
            async |link: &mut Link| {
                let mut peer = link.spinning().await?;
                peer.need("supportsTerminateRequest")?;
                launch_arguments(&peer)?;
                peer.call("terminate", json!({})).await?;
                peer.event("terminated").await.map(drop)
            },
        )
        .may_crash(),
        required(
            "restart",
            Schema("RestartRequest"),
            "restart runs the program again, and it stops at its breakpoints.",
            async |Paused(peer): &mut Paused| {
                peer.need("supportsRestartRequest")?;
                peer.step_to("next", Mark::Next).await?;
                peer.call("restart", json!({"arguments": launch_arguments(peer)?})).await?;
                peer.stop_at(Mark::Stop).await.map(drop)
            },
        )
        .may_crash(),
    ]
}

fn leaving() -> Vec<Case> {
    let cases = [
        required(
            "disconnect_before_launch",
            Client("VS Code, when the user gives up on a session that is still starting"),
            "disconnect is answered before any program has been started.",
            async |link: &mut Link| link.initialized().await?.try_call("disconnect", json!({})).await.map(drop),
        ),
        required(
            "disconnect_while_paused",
            Schema("DisconnectRequest"),
            "disconnect succeeds while the program is stopped, and its response comes before the connection ends.",
            async |Paused(peer): &mut Paused| peer.call("disconnect", json!({})).await.map(drop),
        ),
        required(
            "disconnect_while_running",
            Schema("DisconnectRequest"),
            "disconnect succeeds while the program runs, and ends a program that was launched.",
            async |link: &mut Link| {
                let mut peer = link.spinning().await?;
                let may_say = peer.claims("supportTerminateDebuggee") && launch_arguments(&peer).is_ok();
                let program = launched_process(&peer);
                peer.call("disconnect", if may_say { json!({"terminateDebuggee": true}) } else { json!({}) }).await?;
                let Some(program) = program else { return Ok(()) };
                let ended = server::poll(link.deadline(), || (!platform::is_running(program)).then_some(())).await;
                ensure(ended.is_some(), "the program that was launched still runs")
            },
        ),
        required(
            "disconnect_resumes_attached_program",
            Schema("DisconnectArguments"),
            "After disconnect, a program that was attached to runs on, past its breakpoints.",
            async |link: &mut Link| {
                let mut peer = attached(link).await?;
                peer.call("disconnect", json!({})).await?;
                runs_on(link, &peer.stage).await
            },
        ),
        required(
            "vanishing_client_resumes_attached_program",
            Source::Other("an editor that crashes, or a connection that breaks"),
            "If the client goes away while an attached program is stopped, the program runs on.",
            async |link: &mut Link| runs_on(link, &attached(link).await?.vanish()).await,
        ),
        advisory(
            "adapter_ends_with_its_client",
            Source::Other("an editor that crashes, and leaves its adapter behind"),
            "An adapter on standard streams ends when they are closed, even while the program is stopped.",
            async |link: &mut Link| {
                link.setup()?;
                let mut peer = link.initialized().await?;
                if peer.stage.address.is_some() {
                    return Err(Stop::unsupported("the adapter is not on standard streams"));
                }
                peer.run_to(&[Mark::Stop]).await?;
                let mut stage = peer.vanish();
                let ended = stage.adapter.as_mut().expect("debugspec has started it").ended(link.deadline()).await;
                ensure(ended.is_some(), format!("the adapter still runs after {:?}", link.target.timeout))
            },
        ),
        required(
            "next_client_after_vanishing",
            Source::Other("an editor that crashes, or a connection that breaks"),
            "If a client goes away while the program is stopped, the next one is served.",
            async |Listening(link): &mut Listening| {
                link.setup()?;
                let mut peer = link.connect_keeping(Mark::Spin).await?;
                peer.initialize().await?;
                peer.run_to(&[Mark::Stop]).await?;
                link.next_client(peer).await.map(drop)
            },
        ),
    ];
    // The specification has an adapter shut down after disconnect.
    cases.map(Case::may_crash).into()
}

fn launch_arguments(peer: &Peer) -> Outcome<Value> {
    match peer.link.setup()? {
        setup if setup.request == "launch" => Ok(peer.stage.arguments(setup)),
        _ => Err(Stop::unsupported("the server file attaches, and this is about launching")),
    }
}

/// The id of the launched program, if the adapter has named one that is a process of its own on this machine.
fn launched_process(peer: &Peer) -> Option<i32> {
    let adapter = peer.stage.adapter.as_ref().filter(|_| launch_arguments(peer).is_ok())?;
    let process = &peer.backlog("process").find(|event| event.body["isLocalProcess"] != false)?.body["systemProcessId"];
    process.as_i64().filter(|id| *id != i64::from(adapter.id()))?.try_into().ok()
}

/// Stopped at `stop`, with another breakpoint between there and the line that prints.
async fn attached(link: &Link) -> Outcome<Peer> {
    if link.setup()?.request != "attach" || !(link.target.is_launched() || link.setup()?.host.is_some()) {
        return Err(Stop::unsupported("needs a server file that attaches to a program which debugspec starts"));
    }
    let mut peer = link.initialized().await?;
    peer.run_to(&[Mark::Stop, Mark::Print]).await?;
    Ok(peer)
}

async fn runs_on(link: &Link, stage: &Stage) -> Outcome {
    let text = link.marker(Mark::Print)?.value("text").unwrap_or_default();
    let host = stage.host.as_ref().or(stage.adapter.as_ref()).expect("debugspec has started the program");
    let printed = server::poll(link.deadline(), || host.output.has(text).then_some(())).await;
    ensure(printed.is_some(), format!("the program did not go on to print {text:?} within {:?}", link.target.timeout))
}
