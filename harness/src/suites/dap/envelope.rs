//! What every message has, what a refusal looks like, and the habits of real editors.

use serde_json::{Value, json};

use super::fixtures::{Idle, Paused};
use super::schema;
use super::sources::BASE_PROTOCOL;
use super::tour;
use crate::case::Source::{Client, Schema};
use crate::case::context::Cx;
use crate::case::outcome::{Outcome, Stop, ensure};
use crate::case::{Case, advisory, required, suite};
use crate::protocols::dap::{Link, Peer, Response, codec, rule};
use crate::server::Mark;
use crate::wire::channel::End;

pub fn cases() -> Vec<Case> {
    suite("dap::envelope", [rules(), schema::cases(), habits(), refusals()].concat())
}

fn rules() -> Vec<Case> {
    vec![
        tour::owner("seq", rule::SEQ, Schema("ProtocolMessage"), "Each message has a seq of 1 or more."),
        advisory(
            "seq_counts_up",
            Schema("ProtocolMessage"),
            "The first message has the seq 1, and each has one more than the last.",
            async |cx: &mut Cx| match &tour::toured(cx).await?.miscount {
                Some((seq, number)) => Err(Stop::failed(format!("message number {number} has the seq {seq}"))),
                None => Ok(()),
            },
        )
        .in_group(tour::GROUP),
        tour::owner(
            "message_shape",
            rule::MESSAGE_SHAPE,
            Schema("ProtocolMessage and Response"),
            "Each message says in `type` what it is.",
        ),
        tour::owner(
            "response_has_success",
            rule::SUCCESS,
            Schema("Response"),
            "Each response has a boolean `success`.",
        ),
        tour::owner("one_response_each", rule::SECOND_RESPONSE, Schema("Response"), "No request is answered twice."),
        tour::owner(
            "response_names_its_command",
            rule::WRONG_COMMAND,
            Schema("Response"),
            "A response has the command of its request.",
        ),
        tour::owner(
            "integers_have_no_fraction",
            rule::INTEGER_SPELLING,
            Client("Helix and dape, to which 1.0 is not the integer 1"),
            "An integer such as `request_seq` or `threadId` is written 1, and not 1.0.",
        ),
        required(
            "reverse_requests_need_a_capability",
            Schema("RunInTerminalRequest"),
            "The adapter sends runInTerminal only to a client that has said it takes it.",
            async |link: &mut Link| {
                let mut peer = link.connect().await?;
                peer.initialize_with(json!({"supportsRunInTerminalRequest": false})).await?;
                link.setup()?;
                // The monitor judges. An adapter that needs a terminal may refuse to start.
                let _ = peer.run_to(&[Mark::Stop]).await;
                Ok(())
            },
        )
        .owning(rule::UNCLAIMED_REQUEST),
        advisory(
            "child_sessions_need_a_capability",
            Schema("StartDebuggingRequest"),
            "The adapter sends startDebugging only to a client that has said it takes it.",
            async |link: &mut Link| {
                link.setup()?;
                let mut peer = link.connect().await?;
                peer.initialize_with(json!({"supportsStartDebuggingRequest": false})).await?;
                let _ = peer.run_to(&[Mark::Stop]).await;
                ensure(!peer.has_children(), "startDebugging was sent to a client that does not take it")
            },
        ),
    ]
}

fn habits() -> Vec<Case> {
    vec![
        required(
            "seq_from_zero",
            Client("Helix, whose first request has the seq 0"),
            "A response has the seq of its request, even where that is 0.",
            async |link: &mut Link| {
                let mut peer = link.connect().await?;
                peer.connection().next_seq = 0;
                peer.initialize().await
            },
        ),
        required(
            "null_arguments",
            Client("Helix, which sends `\"arguments\": null` with configurationDone and threads"),
            "A request that takes no arguments may have null in their place.",
            async |link: &mut Link| with_no_arguments(link, Value::Null).await,
        ),
        required(
            "empty_arguments",
            Schema("ConfigurationDoneArguments and Request"),
            "A request that takes no arguments may have an empty object in their place.",
            async |link: &mut Link| with_no_arguments(link, json!({})).await,
        ),
        required(
            "unknown_fields",
            Client("VS Code, which names capabilities that are newer than the adapter"),
            "An argument that the adapter does not know is passed over.",
            async |link: &mut Link| {
                link.connect().await?.initialize_with(json!({"supportsWhatComesNext": true, "later": {"a": [1]}})).await
            },
        ),
        advisory(
            "least_initialize",
            Schema("InitializeRequestArguments"),
            "initialize needs only `adapterID`. Lines then count from 1, and sources are paths.",
            async |link: &mut Link| {
                let mut peer = link.connect().await?;
                let arguments = json!({"adapterID": link.target.name});
                peer.call("initialize", arguments).await?;
                link.setup()?;
                peer.run_to(&[Mark::Stop]).await?;
                peer.step_to("next", Mark::Next).await.map(drop)
            },
        ),
        required(
            "any_spelling_of_json",
            BASE_PROTOCOL,
            "Keys come in any order, with any white space and any escapes.",
            async |Idle(peer): &mut Idle| {
                let probe = peer.probe();
                peer.announce(&probe);
                let text = format!(
                    "\r\n{{ \"command\" : \"thre\\u0061ds\",\n\t\"type\": \"request\", \"seq\": {} }}\n",
                    probe.seq
                );
                peer.write(&codec::encode(text)).await?;
                let (odd, usual) = (peer.response(&probe).await?, peer.try_call("threads", Value::Null).await?);
                ensure(odd.success == usual.success, format!("only this spelling was refused: {}", odd.reason()))
            },
        ),
        required(
            "stale_reference_during_step",
            Client("VS Code, which asks for the variables of the last stop right after it has sent next"),
            "A request that races with a step is answered or refused, and the step still ends.",
            async |Paused(peer): &mut Paused| {
                let frame = peer.top_frame().await?;
                let scope = peer.scopes(&frame).await?.into_iter().next().unwrap_or_default();
                let step = peer.start("next", json!({"threadId": peer.thread})).await?;
                let stale = peer.start("variables", json!({"variablesReference": scope["variablesReference"]})).await?;
                peer.body(&step).await?;
                peer.response(&stale).await?;
                peer.stop_at(Mark::Next).await.map(drop)
            },
        ),
    ]
}

fn refusals() -> Vec<Case> {
    let cases = [
        required(
            "unknown_command",
            Schema("Response.success"),
            "A request that the adapter does not know is refused, and the session goes on.",
            async |Idle(peer): &mut Idle| {
                peer.refusal("debugspecInvented", json!({})).await?;
                peer.fence().await
            },
        ),
        advisory(
            "missing_arguments",
            Schema("Response"),
            "A request that lacks its arguments is refused, and the session goes on.",
            async |Idle(peer): &mut Idle| {
                for command in ["setBreakpoints", "evaluate"] {
                    peer.refusal(command, Value::Null).await?;
                    peer.refusal(command, json!({})).await?;
                }
                peer.fence().await
            },
        ),
        advisory(
            "mistyped_arguments",
            Schema("Response"),
            "A request whose arguments have the wrong types is refused, and the session goes on.",
            async |Idle(peer): &mut Idle| {
                peer.refusal("setBreakpoints", json!({"source": 1, "breakpoints": "all"})).await?;
                peer.fence().await
            },
        ),
        advisory(
            "request_before_initialize",
            Schema("InitializeRequest"),
            "A request that comes before initialize is answered, or the session is ended.",
            async |link: &mut Link| {
                let mut peer = link.connect().await?;
                let probe = peer.start("threads", Value::Null).await?;
                match peer.try_wait(link.deadline(), |peer| peer.take_response(&probe)).await {
                    Ok(_) | Err(End::Dropped) => Ok(()),
                    Err(end) => Err(link.watch.failure("the response to threads", &end, link.target.timeout)),
                }
            },
        ),
    ];
    let shapes = [
        advisory(
            "refusal_has_message",
            Schema("Response"),
            "A refusal says why in `message`.",
            async |Idle(peer): &mut Idle| {
                let refusal = some_refusal(peer).await?;
                ensure(
                    refusal.json["message"].as_str().is_some_and(|text| !text.is_empty()),
                    "the refusal has no message",
                )
            },
        ),
        advisory(
            "refusal_has_body",
            Schema("ErrorResponse"),
            "A refusal has a `body`.",
            async |Idle(peer): &mut Idle| {
                ensure(some_refusal(peer).await?.json["body"].is_object(), "the refusal has no body")
            },
        ),
    ];
    cases.map(Case::may_crash).into_iter().chain(shapes).collect()
}

async fn with_no_arguments(link: &Link, in_their_place: Value) -> Outcome {
    link.setup()?;
    let mut peer = link.initialized().await?;
    peer.no_arguments = Some(in_their_place);
    peer.run_to(&[Mark::Stop]).await?;
    peer.call("threads", Value::Null).await.map(drop)
}

/// A refusal of a valid request, which no adapter dies of.
async fn some_refusal(peer: &mut Peer) -> Outcome<Response> {
    let response = peer.try_call("source", json!({"sourceReference": 987_654})).await?;
    if response.success {
        Err(Stop::unsupported("the request for a source that does not exist was not refused"))
    } else {
        Ok(response)
    }
}
