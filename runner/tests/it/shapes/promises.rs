//! An error, some functions that pass its promise on, and one that takes it or not. Each is a line.

use serde_json::json;

use super::{Dice, Pair, at_each_stop};
use crate::support::line;

const FROM_NO_SCRIPT: &str = "() => new Promise((_, no) => setTimeout(no, 0, new Error()))";
const TWO_BRANCHES: &str = "{ const promise = inner(); promise.catch(() => {}); promise.then(() => {}) }";

const ORIGINS: [&str; 13] = [
    "async () => { throw new Error() }",
    "async () => { await 0; throw new Error() }",
    "async () => { await 0; null.x }",
    "async () => { await new Promise((ok) => setTimeout(ok)); throw 'text' }",
    "() => Promise.reject(new Error())",
    "() => new Promise(() => { throw new Error() })",
    "() => new Promise((_, no) => no(new Error()))",
    "() => new Promise((_, no) => setTimeout(() => no(new Error())))",
    FROM_NO_SCRIPT,
    "() => Promise.resolve().then(() => { throw new Error() })",
    "() => Promise.resolve('{').then((text) => JSON.parse(text))",
    "() => (async function* () { await 0; throw new Error() })().next()",
    "async () => { await 0; try { throw new Error() } catch {} }",
];

const RELAYS: [&str; 16] = [
    "() => inner()",
    "async () => inner()",
    "async () => { await inner() }",
    "async () => { await 0; return inner() }",
    "async () => { try { await inner() } finally { } }",
    "async () => { try { await inner() } catch (error) { throw error } }",
    "async () => { try { return inner() } catch { } }",
    "async () => { const promise = inner(); await promise }",
    "async () => { for await (const item of (async function* () { yield await inner() })()); }",
    "() => inner().then((value) => value)",
    "() => inner().finally(() => {})",
    "() => inner().catch((error) => Promise.reject(error))",
    "() => Promise.all([1, inner()])",
    "() => Promise.race([inner()])",
    "() => Promise.resolve().then(() => inner())",
    "() => new Promise((ok, no) => { inner().then(ok, no) })",
];

const ENDS: [&str; 12] = [
    "inner()",
    "try { inner() } catch {}",
    "inner().then(() => {})",
    "(async () => { await inner() })()",
    "(async () => { try { inner() } catch {} })()",
    TWO_BRANCHES,
    "inner().catch(() => {})",
    "inner().then(null, () => {})",
    "{ const promise = inner(); promise.catch(() => {}) }",
    "(async () => { try { await inner() } catch {} })()",
    "Promise.allSettled([inner()])",
    "Promise.any([inner(), 1])",
];

/// Node's prediction can be wrong too, so what became of the error decides: it must stop exactly if it went unhandled.
pub fn check(dice: &mut Dice, pair: &mut Pair) -> Result<Vec<&'static str>, String> {
    let origin = dice.pick(&ORIGINS);
    let mut program = format!("const f0 = {origin};");
    let relays = dice.below(3);
    for number in 1..=relays {
        program +=
            &format!("\nconst f{number} = {};", dice.pick(&RELAYS).replace("inner", &format!("f{}", number - 1)));
    }
    let end = dice.pick(&ENDS);
    program += &format!("\n{};", end.replace("inner", &format!("f{relays}")));

    // `None` is a stop outside the program: in Node's own code, or the runner's between scripts.
    let [expected, actual] = [&mut pair.node, &mut pair.runner].map(|client| {
        at_each_stop(client, &program, |client, stop| {
            let script = json!({ "scriptId": stop["callFrames"][0]["location"]["scriptId"] });
            let source = client.call("Debugger.getScriptSource", script)["scriptSource"].take();
            source.as_str().unwrap().contains(&program).then(|| line(stop))
        })
    });
    let is_unhandled = pair.node.value("[unhandled, unhandled = 0][0]") != 0;
    let word = match (is_unhandled, expected.len(), actual.len()) {
        (true, 1, 1) | (false, 0, 0) if actual == expected => "as in Node",
        (true, 1, 1) if expected == [None] => "a stop at the throw, where Node stops later",
        (false, 1.., 0) => "no stop, where Node stops needlessly",
        (true, 0, 1) if actual[0].is_some() => "a stop that Node misses",
        (true, 0, 1) if origin == FROM_NO_SCRIPT || end == TWO_BRANCHES => "a late stop, where Node has none",
        (true, 2.., 1) if expected.contains(&actual[0]) => "one of Node's stops, of which only one is needed",
        _ => return Err(format!("{program}\nunhandled: {is_unhandled}, Node: {expected:?}, runner: {actual:?}")),
    };
    Ok(vec![word])
}
