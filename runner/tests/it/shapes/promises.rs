//! An error, some functions that pass its promise on, and one that takes it or not. Each is a line.

use super::{Dice, Pair, at_each_stop};
use crate::support::line;

const ORIGINS: [&str; 13] = [
    "async () => { throw new Error() }",
    "async () => { await 0; throw new Error() }",
    "async () => { await 0; null.x }",
    "async () => { await new Promise((ok) => setTimeout(ok)); throw 'text' }",
    "() => Promise.reject(new Error())",
    "() => new Promise(() => { throw new Error() })",
    "() => new Promise((_, no) => no(new Error()))",
    "() => new Promise((_, no) => setTimeout(() => no(new Error())))",
    "() => new Promise((_, no) => setTimeout(no, 0, new Error()))",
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
    "{ const promise = inner(); promise.catch(() => {}); promise.then(() => {}) }",
    "inner().catch(() => {})",
    "inner().then(null, () => {})",
    "{ const promise = inner(); promise.catch(() => {}) }",
    "(async () => { try { await inner() } catch {} })()",
    "Promise.allSettled([inner()])",
    "Promise.any([inner(), 1])",
];

/// Node's prediction can be wrong too, so what became of the error decides: it must stop exactly if it went unhandled.
pub fn check(dice: &mut Dice, pair: &mut Pair) -> Result<Vec<&'static str>, String> {
    let mut program = format!("const f0 = {};", dice.pick(&ORIGINS));
    let relays = dice.below(3);
    for number in 1..=relays {
        program +=
            &format!("\nconst f{number} = {};", dice.pick(&RELAYS).replace("inner", &format!("f{}", number - 1)));
    }
    program += &format!("\n{};", dice.pick(&ENDS).replace("inner", &format!("f{relays}")));

    let [expected, actual] = [&mut pair.node, &mut pair.runner].map(|client| {
        // `None` is the runner's stop between scripts, which is in a script of two lines.
        at_each_stop(client, &program, |_, stop| {
            let extent = &stop["callFrames"][0]["location"];
            (stop["callFrames"].as_array().unwrap().len() > 1 || extent["columnNumber"] != 0).then(|| line(stop))
        })
    });
    let is_unhandled = pair.node.value("[unhandled, unhandled = 0][0]") != 0;
    let word = match (is_unhandled, expected.len(), actual.len()) {
        (true, 1.., _) | (false, ..) if actual == expected && (is_unhandled || actual.is_empty()) => "as in Node",
        (false, 1.., 1..) if actual == expected => "a needless stop, as in Node",
        (false, 1.., 0) => "no stop, where Node stops needlessly",
        (true, 0, 1) => "a stop that Node misses",
        (true, 2.., 1) if expected.last() == actual.last() => "one stop, where Node also stops needlessly",
        _ => return Err(format!("{program}\nunhandled: {is_unhandled}, Node: {expected:?}, runner: {actual:?}")),
    };
    Ok(vec![word])
}
