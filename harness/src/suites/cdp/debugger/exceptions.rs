//! Pausing on exceptions.

use super::debuggee::*;

const CATCHES: &str = "
    function risky() {
        throw new RangeError('caught');
    }
    try {
        risky();
    } catch {}
    return input;";

/// The handler comes after the throw, and before a host would call the rejection unhandled.
const REJECTS: &str = "
    const rejected = (async () => {
        await 0;
        throw new Error('loose');
    })();
    return Promise.resolve().then().then().then(() => rejected.catch(() => {}));";

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "caught_exception",
            Schema("Debugger.setPauseOnExceptions"),
            "A throw that a caller catches pauses once in the states `all` and `caught`, and not in the others.",
            async |peer: &mut Debuggee| {
                peer.load(CATCHES).await?;
                for (state, expected) in [("all", 1), ("none", 0), ("caught", 1), ("uncaught", 0)] {
                    if pause_on(peer, state).await? {
                        peer.run().await?;
                        expect(
                            format!("in the state `{state}`, the number of pauses"),
                            &count_pauses(peer).await?,
                            json!(expected),
                        )?;
                    }
                }
                Ok(())
            },
        ),
        required(
            "uncaught_exception",
            Schema("Debugger.setPauseOnExceptions"),
            "In the state `uncaught`, a throw that nothing is set to catch pauses the program.",
            async |peer: &mut Debuggee| {
                // A truly uncaught exception would end a program. Engines differ in which of these two they count.
                pause_on(peer, "uncaught").await?;
                peer.load(REJECTS).await?;
                peer.run().await?;
                if count_pauses(peer).await? != 0 {
                    return Ok(());
                }
                peer.load("\nthrow new Error('loose');").await?;
                peer.run_in_command(json!({})).await?;
                ensure(
                    count_pauses(peer).await? != 0,
                    "neither a rejection without a handler nor a throw at the top paused",
                )
            },
        ),
        required(
            "pause_shows_exception",
            Client("DevTools shows `data` as the exception when the reason is `exception`"),
            "A pause on an exception has that reason, the exception itself, and the frame that threw.",
            async |peer: &mut Debuggee| {
                peer.load(CATCHES).await?;
                pause_on(peer, "all").await?;
                peer.run().await?;
                let pause = peer.pause_at("throw").await?;
                expect(PAUSED, &pause, json!({"reason": "exception", "data": {"className": "RangeError"}}))?;
                expect("the frame that threw", top(&pause), json!({"functionName": "risky"}))?;
                peer.finish(2).await
            },
        ),
        required(
            "silent_evaluation_does_not_pause",
            Schema("Runtime.evaluate"),
            "An exception in a silent evaluation does not pause, whatever the state.",
            async |peer: &mut Debuggee| {
                peer.load(CATCHES).await?;
                pause_on(peer, "all").await?;
                peer.run_in_command(json!({"silent": true})).await?;
                peer.expect_end(2).await
            },
        ),
    ]
}

/// Says whether the state was set. `caught` is younger than the others, and a server may refuse it.
async fn pause_on(peer: &mut Peer, state: &str) -> Outcome<bool> {
    let (method, params) = ("Debugger.setPauseOnExceptions", json!({"state": state}));
    match state {
        "caught" => Ok(peer.try_call(method, params).await?.is_ok()),
        _ => peer.call(method, params).await.map(|_| true),
    }
}

/// Resumes the program until it ends. Each pause has to be at the throw.
async fn count_pauses(peer: &mut Debuggee) -> Outcome<Value> {
    for count in 0..STOPS_PER_LINE {
        let Ok(pause) = peer.pause_or_end().await? else { return Ok(json!(count)) };
        peer.expect_at(&pause.params, "throw")?;
        peer.resume().await?;
    }
    Err(Stop::failed("one throw pauses again and again"))
}
