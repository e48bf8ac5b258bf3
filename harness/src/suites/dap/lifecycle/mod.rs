//! How a session begins and ends.

mod leaving;
mod restarting;
mod terminal;

use serde_json::{Value, json};

use super::fixtures::{Paused, Ready};
use super::sources::SEQUENCING;
use crate::case::Source::{Client, Schema};
use crate::case::outcome::{Stop, ensure, expect};
use crate::case::{Case, advisory, required, suite};
use crate::json;
use crate::protocols::dap::{Link, Stage};
use crate::server::Mark;
use crate::wire::channel::SETTLE;

/// An adapter that speaks too early does so in a race, which it may win at times.
const STARTS: i64 = 8;

pub fn cases() -> Vec<Case> {
    suite(
        "dap::lifecycle",
        [initializing(), starting(), terminal::cases(), ending(), restarting::cases(), leaving::cases()].concat(),
    )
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
                    peer.connection().next_seq = start % 2;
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
            Schema("InitializedEvent"),
            "The event initialized does not come before the response to initialize.",
            async |link: &mut Link| {
                ensure(
                    link.initialized().await?.backlog("initialized").count() == 0,
                    "the event came before the response",
                )
            },
        ),
        advisory(
            "initialized_once",
            Client("editors, which configure at each such event"),
            "The event initialized comes once for one start of the program.",
            async |Paused(peer): &mut Paused| {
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
            Schema("LaunchRequest and Response.success"),
            "A launch of a program that does not exist is refused, or ends the session.",
            async |Ready(peer): &mut Ready| {
                let mut arguments = peer.launch_arguments()?;
                let (folder, script) = (peer.stage.place.folder.clone(), peer.stage.place.script.clone());
                json::for_each_string(&mut arguments, &mut |text| {
                    *text = text
                        .replace(&script, &format!("{folder}/debuggee"))
                        .replace(&folder, &format!("{folder}/gone"));
                });
                let begun = peer.start("launch", arguments).await?;
                terminal::await_failure_to_start(peer, &begun).await
            },
        ),
        advisory(
            "no_debug",
            Schema("LaunchRequest"),
            "With noDebug, the program stops nowhere.",
            async |Ready(peer): &mut Ready| {
                let mut arguments = peer.launch_arguments()?;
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
        advisory(
            "path_with_spaces",
            Schema("Source.path"),
            "A program whose path has spaces and letters beyond ASCII starts, and its breakpoints and frames have that path.",
            async |link: &mut Link| {
                let stage = Stage::set_in("my földer (2)", &link.target, link.setup()?).await;
                let stage = stage.map_err(|_| Stop::unsupported("the server file's commands take no such path"))?;
                let mut peer = link.open(stage).await?;
                peer.initialize().await?;
                peer.run_to(&[Mark::Stop]).await?;
                peer.expect_debuggee_on_top().await
            },
        ),
        advisory(
            "uri_paths",
            Schema("InitializeRequestArguments.pathFormat"),
            "A client that names sources by URIs is refused, or is understood and answered in the same way.",
            async |link: &mut Link| {
                let (line, mut peer) = (link.marker(Mark::Stop)?.line, link.connect().await?);
                let mut greeting = peer.greeting();
                greeting.arguments = greeting.arguments.map(|usual| json::merged(usual, json!({"pathFormat": "uri"})));
                peer.submit(&greeting).await?;
                if !peer.response(&greeting).await?.success {
                    return Err(Stop::unsupported("the adapter refuses the path format `uri`"));
                }
                let (begun, uri) = (peer.begin().await?, url::Url::from_file_path(&peer.stage.place.script).ok());
                peer.call(
                    "setBreakpoints",
                    json!({"source": {"path": uri.as_ref().map(url::Url::as_str)}, "breakpoints": [{"line": line}]}),
                )
                .await?;
                peer.finish_configuration(&begun, json!([])).await?;
                peer.stop_at(Mark::Stop).await?;
                expect("the top frame", &peer.top_frame().await?, json!({"source": {"path": uri.map(String::from)}}))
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
                peer.launch_arguments()?;
                peer.run(json!([])).await?;
                peer.end().await?;
                peer.await_terminated().await
            },
        ),
        advisory(
            "terminated_when_attached_program_ends",
            Schema("TerminatedEvent"),
            "When a program that was attached to has run to its end, the event terminated comes before the adapter hangs up.",
            async |link: &mut Link| {
                let mut peer = leaving::attached(link).await?;
                peer.set_breakpoints(json!([])).await?;
                peer.run_to_end().await?;
                peer.await_terminated().await
            },
        )
        .may_crash(),
        advisory(
            "exit_code",
            Schema("ExitedEvent"),
            "The event exited has the program's exit code.",
            async |Ready(peer): &mut Ready| {
                peer.launch_arguments()?;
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
                peer.launch_arguments()?;
                let text = peer.printed_text()?;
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
                peer.launch_arguments()?;
                peer.call("terminate", json!({})).await?;
                peer.event("terminated").await.map(drop)
            },
        )
        .breaks("vscode::stop")
        .may_crash(),
        required(
            "terminate_while_paused",
            Schema("TerminateRequest"),
            "terminate is answered while the program is stopped, and disconnect then ends the session if that has not.",
            async |Paused(peer): &mut Paused| {
                peer.need("supportsTerminateRequest")?;
                peer.launch_arguments()?;
                peer.call("terminate", json!({})).await?;
                peer.linger().await;
                match peer.try_call("disconnect", json!({})).await {
                    Err(_) if peer.seen.contains("terminated") => Ok(()),
                    answered => answered.map(drop),
                }
            },
        )
        .may_crash(),
    ]
}
