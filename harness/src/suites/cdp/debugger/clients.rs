//! Clients that arrive and leave while the program is being debugged.

use super::debuggee::*;
use crate::case::context::Cx;
use crate::protocols::cdp::Program;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "resumes_after_disconnect",
            Client("closing DevTools sends no Debugger.resume"),
            "When the client that paused a program goes away, the program goes on.",
            async |link: &mut Link| {
                let (mut first, target) = first_client(link).await?;
                let ended = format!("globalThis.{}", unique_name());
                let body = format!(
                    "\nlet done;\n{ended} = new Promise(resolve => done = resolve);\ndebugger;\ndone('ended');"
                );
                first.run_to_statement(&body).await?;
                drop(first);
                let mut second = next_client(link, target).await?;
                second.expect_value(&ended, json!("ended")).await.map_err(|stop| stop.at("the program is still paused"))
            },
        )
        .may_crash(),
        required(
            "breakpoints_leave_with_client",
            Client("DevTools sets its breakpoints anew on each connection, and cannot remove those of an earlier one"),
            "The breakpoints of a client that has gone do not stop the program for the next.",
            async |link: &mut Link| {
                let (mut first, target) = first_client(link).await?;
                first.break_at("let total", json!({})).await?;
                let program = first.program.clone();
                first.leave().await?;
                let mut second = Debuggee::on(next_client(link, target).await?).await?;
                second.program = program;
                second.run().await?;
                second.expect_end(7).await
            },
        )
        .may_crash(),
        required(
            "breakpoint_before_start",
            Client("DevTools sets its breakpoints, and then sends Runtime.runIfWaitingForDebugger"),
            "A program that waits for a debugger hits a breakpoint that was set in its top-level code meanwhile.",
            async |cx: &mut Cx| {
                let mut peer = waiting_program(cx).await?;
                let line = Program::source().lines().position(|line| line.starts_with("globalThis.debuggee"));
                peer.enable("Debugger").await?;
                peer.call("Debugger.setBreakpointByUrl", json!({"urlRegex": r"debuggee\.js$", "lineNumber": line}))
                    .await?;
                if peer.has_run_program().await? {
                    return Err(Stop::unsupported("the program does not wait for a debugger"));
                }
                peer.release_until("pause", async |peer| Ok(peer.has_seen(PAUSED, |_| true))).await?;
                let is_there = |pause: &Value| top(pause)["location"]["lineNumber"] == json!(line);
                // Some servers also pause on the first line.
                if !is_there(&peer.event(PAUSED).await?.params) {
                    peer.call("Debugger.resume", json!({})).await?;
                    peer.event_where(PAUSED, is_there).await.map_err(|stop| stop.at("at the breakpoint"))?;
                }
                peer.call("Debugger.resume", json!({})).await.map(drop)
            },
        ),
    ]
}

/// A session, and the id of its page unless the server has a socket for the target.
async fn first_client(link: &Link) -> Outcome<(Debuggee, Option<String>)> {
    if link.surface.direct.is_some() {
        return Ok((Debuggee::on(link.script().await?).await?.able_to_pause().await?, None));
    }
    let mut peer = link.browser().await?;
    let target = peer.create_page().await?;
    peer.enter_page(&target).await?;
    peer.find_context().await?;
    Ok((Debuggee::on(peer).await?.able_to_pause().await?, Some(target)))
}

async fn next_client(link: &Link, target: Option<String>) -> Outcome<Peer> {
    let Some(target) = target else { return link.script().await };
    let mut peer = link.browser().await?;
    if !peer.target_ids(json!({})).await?.contains(&json!(target)) {
        return Err(Stop::unsupported("a page does not outlive the connection that made it"));
    }
    peer.enter_page(&target).await?;
    peer.find_context().await?;
    Ok(peer)
}

impl Debuggee {
    /// Closes the connection, and waits until the server has seen that.
    async fn leave(mut self) -> Outcome {
        self.say_goodbye().await?;
        self.read_to_end().await;
        Ok(())
    }
}
