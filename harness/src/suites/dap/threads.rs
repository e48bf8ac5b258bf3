//! A program with several threads.

use serde_json::{Value, json};

use super::debugging::has_unique_ids;
use crate::case::Source::{Client, Schema};
use crate::case::context::Cx;
use crate::case::outcome::{Outcome, Stop, ensure};
use crate::case::{Case, Fixture, advisory, required, suite};
use crate::protocols::dap::{Event, Peer};
use crate::server::Mark;

/// The program has stopped in the thread that its first has started.
struct InWorker {
    peer: Peer,
    stopped: Event,
    first: Value,
}

impl Fixture for InWorker {
    async fn open(cx: &Cx) -> Outcome<Self> {
        let link = cx.adapter_link().await?;
        link.marker(Mark::Worker)?;
        let mut peer = link.connect_keeping(Mark::Spawn).await?;
        peer.initialize().await?;
        peer.run_to(&[Mark::Spawn, Mark::Worker]).await?;
        let first = peer.thread.clone();
        let stopped = peer.step_to("continue", Mark::Worker).await?;
        Ok(Self { peer, stopped, first })
    }
}

pub fn cases() -> Vec<Case> {
    let cases = [
        required(
            "stop_names_its_thread",
            Schema("StoppedEvent.threadId"),
            "A stop in a new thread names that thread, which is listed beside the first and has its own variables.",
            async |InWorker { peer, first, .. }: &mut InWorker| {
                ensure(peer.thread != *first, format!("both threads have the id {first}"))?;
                let threads = peer.threads().await?;
                for id in [&peer.thread, first] {
                    ensure(threads.contains(id), format!("no thread has the id {id}"))?;
                }
                peer.expect_variable_on_top(Mark::Worker).await
            },
        ),
        required(
            "each_thread_has_its_stack",
            Schema("StoppedEvent.allThreadsStopped and StackFrame.id"),
            "If all threads have stopped, each has its own stack, and no two of their frames have one id.",
            async |it: &mut InWorker| {
                let (own, first) = (it.peer.frames().await?, it.frames_of_first().await?);
                let line = it.peer.marker(Mark::Spawn)?.line;
                let message = format!("no frame of the first thread is at line {line}, `spawn`");
                ensure(first.iter().any(|frame| frame["line"] == line), message)?;
                ensure(has_unique_ids(&[own, first].concat()), "frames of two threads have one id")
            },
        ),
        required(
            "frames_of_two_threads",
            Schema("ScopesArguments.frameId"),
            "A frame still gives its variables and values once another thread has been looked at.",
            async |it: &mut InWorker| {
                let (frame, (name, value)) = (it.peer.top_frame().await?, it.peer.first_value(Mark::Worker)?);
                for other in it.frames_of_first().await?.iter().take(1) {
                    it.peer.scopes(other).await?;
                }
                it.peer.expect_variable(&frame, (&name, &value)).await?;
                let result = it.peer.evaluate(&frame, &name, "watch").await?;
                crate::protocols::dap::inspection::expect_shown(&name, &result["result"], &value)
            },
        ),
        required(
            "step_stays_in_its_thread",
            Schema("NextArguments.threadId"),
            "A step moves the thread that it names, whichever was looked at last.",
            async |it: &mut InWorker| {
                // This is only to mislead the adapter.
                let _ = it.frames_of_first().await;
                step_in_worker(&mut it.peer, json!({})).await
            },
        ),
        required(
            "single_thread_step",
            Schema("NextArguments.singleThread"),
            "A step with singleThread moves that thread.",
            async |InWorker { peer, .. }: &mut InWorker| {
                peer.need("supportsSingleThreadExecutionRequests")?;
                step_in_worker(peer, json!({"singleThread": true})).await
            },
        ),
        required(
            "continue_resumes_all",
            Schema("ContinueRequest"),
            "continue lets all threads go, and the end of one thread is not the end of the session.",
            async |InWorker { peer, .. }: &mut InWorker| join(peer).await,
        ),
        advisory(
            "ended_thread_is_gone",
            Client("editors, which show a thread until the list or an event says that it has ended"),
            "A thread that has ended is no longer listed, and if an event told of its start, one tells of its end.",
            async |InWorker { peer, .. }: &mut InWorker| {
                let worker = peer.thread.clone();
                join(peer).await?;
                ensure(!peer.threads().await?.contains(&worker), format!("the thread {worker} is still listed"))?;
                peer.linger().await;
                let is_told = |reason: &str| {
                    peer.backlog("thread").any(|it| it.body["threadId"] == worker && it.body["reason"] == reason)
                };
                ensure(!is_told("started") || is_told("exited"), format!("no event says that {worker} has exited"))
            },
        ),
        required(
            "terminate_threads",
            Schema("TerminateThreadsRequest"),
            "terminateThreads ends the thread that it names, and no other.",
            async |InWorker { peer, first, .. }: &mut InWorker| {
                peer.need("supportsTerminateThreadsRequest")?;
                peer.set_breakpoints(peer.breakpoints_at(&[Mark::Joined])?).await?;
                let worker = peer.thread.clone();
                peer.call("terminateThreads", json!({"threadIds": [worker]})).await?;
                // It may end only once the program runs.
                peer.try_call("continue", json!({"threadId": first})).await?;
                peer.stop_at(Mark::Joined).await?;
                ensure(!peer.threads().await?.contains(&worker), format!("the thread {worker} is still listed"))
            },
        ),
    ];
    suite("dap::threads", cases)
}

impl InWorker {
    async fn frames_of_first(&mut self) -> Outcome<Vec<Value>> {
        if self.stopped.body["allThreadsStopped"] != true {
            return Err(Stop::unsupported("the adapter stops one thread, and not all"));
        }
        self.peer.list("stackTrace", json!({"threadId": self.first}), "stackFrames").await
    }
}

async fn step_in_worker(peer: &mut Peer, mut arguments: Value) -> Outcome {
    let (worker, left) = (peer.thread.clone(), peer.marker(Mark::Worker)?.line);
    arguments["threadId"] = worker.clone();
    peer.call("next", arguments).await?;
    peer.stop().await?;
    ensure(peer.thread == worker, format!("the step in the thread {worker} stopped in {}", peer.thread))?;
    ensure(peer.top_frame().await?["line"] != left, format!("the thread is still at line {left}"))
}

async fn join(peer: &mut Peer) -> Outcome {
    peer.set_breakpoints(peer.breakpoints_at(&[Mark::Joined])?).await?;
    peer.step_to("continue", Mark::Joined).await.map(drop)
}
