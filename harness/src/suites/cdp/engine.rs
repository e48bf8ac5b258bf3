//! `cdp::engine`: a program that runs by itself while clients come and go, directly or through a proxy.

use tokio::time::{Duration, sleep};

use super::program::Snippet;
use super::steps::*;
use crate::case::context::Cx;
use crate::case::{Fixture, acts_as_peer};

const CREATED: &str = "Runtime.executionContextCreated";
const PAUSED: &str = "Debugger.paused";
const LOGGED: &str = "Runtime.consoleAPICalled";

/// It has nothing left to do once it has seen its flag.
const ENDING_PROGRAM: &str = "
const timer = globalThis.setInterval?.(() => {
  if (debuggee.isDone) {
    clearInterval(timer);
    console.log('done');
  }
}, 10);
globalThis.debuggee = {};";

pub fn cases() -> Vec<Case> {
    let cases = [
        required("context_is_marked_default", Client("VS Code's js-debug looks for the context whose auxData has isDefault"),
            "The program's context is announced with auxData.isDefault.",
            async |engine: &mut Engine| {
                engine.enable("Runtime").await?;
                let first = engine.event(CREATED).await?.params;
                engine.fence().await?;
                let is_default = |created: &Value| created["context"]["auxData"]["isDefault"] == true;
                ensure(is_default(&first) || engine.has_seen(CREATED, is_default), "no context has auxData.isDefault")
            },
        ).about(CREATED),
        required("program_runs_on_when_client_comes", Client("attaching an editor to a running service does not stop it"),
            "A program's timers run while nobody is connected, and go on when a client connects and enables its domains.",
            async |link: &mut Link| {
                let (mut first, name) = (Engine::on(link).await?, unique_name());
                first.need_global("setInterval").await?;
                let tick = format!("if (globalThis.{name} === undefined || ++{name} > 3000) clearInterval(timer)");
                first.remote(&format!("globalThis.{name} = 0; {{ const timer = setInterval(() => {{ {tick} }}, 10); }}")).await?;
                drop(first);
                let mut second = Engine::on(link).await?;
                second.enable("Runtime").await?;
                let _ = second.try_call("Debugger.enable", json!({})).await?;
                let before = read_unless_paused(&mut second, &name).await?;
let goes_on = async |peer: &mut Peer| Ok(read_unless_paused(peer, &name).await? != before);
second.poll("the program's timer stopped when a client connected", goes_on).await?;
                second.remote(&format!("delete globalThis.{name}")).await.map(drop)
            },
        ).about(PAUSED),
        required("events_come_while_client_is_silent", Client("a debugger sends nothing while it shows a running program's output"),
            "What a program logs from a timer is sent without a command to prompt it.",
            async |peer: &mut Engine| {
peer.need_global("setTimeout").await?;
                peer.enable("Runtime").await?;
                let tag = unique_name();
                peer.remote(&format!("void setTimeout(() => console.log('{tag}'), 200)")).await?;
                peer.event_where(LOGGED, |call| call["args"][0]["value"] == tag).await.map(drop)
            },
        ).about(LOGGED),
        required("client_attaches_to_busy_program", Client("people attach a debugger to find out why a program hangs"),
            "A client that connects while a script is in a loop is answered, and can pause it.",
            async |link: &mut Link| {
                let (mut first, flag) = (Engine::on(link).await?, format!("globalThis.{}", unique_name()));
                first.need_global("setTimeout").await?;
                first.enable("Debugger").await?;
                let busy = format!("{flag} = 'busy'; {} {flag} = 'ended';", first.long_loop(&format!("{flag} === 'stop'")));
                first.remote(&format!("void setTimeout(function spin() {{ {busy} }}, 20)")).await?;
                drop(first);
                // A busy program can send nothing to say that it has begun.
                sleep(Duration::from_millis(100)).await;
                let mut second = link.session(Kind::Engine).await?;
                second.enable("Debugger").await?;
                second.act("Debugger.pause", json!({})).await?;
                let frame = second.event(PAUSED).await?.params["callFrames"][0].take();
                let stop = json!({"callFrameId": frame["callFrameId"], "expression": format!("[{flag}, {flag} = 'stop'][0]")});
                let state = second.call("Debugger.evaluateOnCallFrame", stop).await?;
                second.act("Debugger.resume", json!({})).await?;
                ensure(state["result"]["value"] != "ended", "the client was not served until the loop had ended")
            },
        ).about("Debugger.pause").may_crash(),
        required("next_client_is_told_everything", Client("DevTools starts from nothing when it is reloaded, also behind a proxy that keeps its own connection"),
            "A client that comes after another gets the context and the scripts that the first had been told of.",
            async |link: &mut Link| {
                let program = Snippet::new("\nreturn input;");
                for client in ["the first client", "the second client"] {
                    let mut engine = Engine::on(link).await?;
                    engine.enable("Runtime").await?;
                    if engine.context.is_none() {
                        engine.event(CREATED).await.map_err(|stop| stop.at(client))?;
                    }
                    if engine.value_of(&format!("typeof {}", program.name)).await? == "undefined" {
                        engine.remote(&program.text).await?;
                    }
                    engine.enable("Debugger").await?;
                    engine.event_where("Debugger.scriptParsed", |script| script["url"] == program.url).await.map_err(|stop| stop.at(client))?;
                }
                Ok(())
            },
        ).about("Debugger.scriptParsed"),
        required("ids_of_any_range_are_answered", Schema("Runtime.evaluate"),
            "Ids are the client's to choose, those round numbers included that a proxy might keep for commands of its own.",
            async |engine: &mut Engine| {
                for id in [0, 1_000, 1_000_001, 100_000_000, 100_000_001, 1_000_000_001] {
                    let command = Command { id, ..engine.command("Runtime.evaluate", json!({"expression": id.to_string()})) };
                    engine.submit(&command).await?;
                    expect(format!("the reply with the id {id}"), &engine.result(&command).await?["result"], json!({"value": id}))?;
                }
                Ok(())
            },
        ),
        required("isolate_has_one_id", Schema("Runtime.getIsolateId"),
            "The id of the isolate is not empty, and stays the same.",
            async |peer: &mut Script| {
                let first = peer.call("Runtime.getIsolateId", json!({})).await?;
                ensure(first["id"] != "", "the id is empty")?;
                peer.expect_result("Runtime.getIsolateId", json!({}), json!({"id": first["id"]})).await.map(drop)
            },
        ),
        required("last_output_is_heard", Client("an editor that launches a script shows its output to the end"),
            "A program that is let go, runs and ends has its last output sent before the connection ends.",
            async |cx: &mut Cx| {
                let heard = run_to_end(cx).await.map(drop);
                cx.give_up_server();
                heard
            },
        ).about(LOGGED).needing(Kind::Engine),
        advisory("end_of_program_is_told", Client("VS Code's js-debug ends its session when the default context is destroyed or the socket closes"),
            "When a program has nothing left to do, its context is destroyed or the connection ends.",
            async |cx: &mut Cx| {
                let told = async {
                    match run_to_end(cx).await?.event("Runtime.executionContextDestroyed").await {
                        Err(stop) if cx.watch().timed_out() => Err(stop.at("after the program's end")),
                        _ => Ok(()),
                    }
                };
                let told = told.await;
                cx.give_up_server();
                told
            },
        ).needing(Kind::Engine),
    ];
    suite("cdp::engine", cases)
}

/// A session on a server's own program.
struct Engine(Peer);
acts_as_peer!(Engine => 0);

impl Fixture for Engine {
    const NEEDS: Option<Kind> = Some(Kind::Engine);

    async fn open(cx: &Cx) -> Outcome<Self> {
        Self::on(&cx.link_offering(Kind::Engine).await?).await
    }
}

impl Engine {
    async fn on(link: &Link) -> Outcome<Self> {
        if !link.surface.offers(Kind::Engine) {
            return Err(Stop::lacks_kind(Kind::Engine));
        }
        link.script().await.map(Self)
    }
}

async fn read_unless_paused(peer: &mut Peer, name: &str) -> Outcome<Value> {
    let reading = peer.start("Runtime.evaluate", json!({"expression": name})).await?;
    match peer.event_or_reply(PAUSED, &reading).await? {
        Ok(_) => Err(unwanted(PAUSED, "when a client had only connected")),
        Err(reply) => Ok(reply.result.unwrap_or_default()["result"]["value"].clone()),
    }
}

/// Starts a server on [`ENDING_PROGRAM`], has that end, and waits for its last output.
async fn run_to_end(cx: &Cx) -> Outcome<Peer> {
    if cx.link_offering(Kind::Engine).await?.program.is_none() {
        return Err(Stop::unsupported("the server was given no program to run"));
    }
    let mut peer = cx.held_link_with(ENDING_PROGRAM).await?.session(Kind::Engine).await?;
    peer.enable("Runtime").await?;
    peer.release_until("run", async |peer| peer.has_run_program().await).await?;
    peer.need_global("setInterval").await?;
    peer.start("Runtime.evaluate", json!({"expression": "debuggee.isDone = true"})).await?;
    peer.event_where(LOGGED, |call| call["args"][0]["value"] == "done").await.map(|_| peer)
}
