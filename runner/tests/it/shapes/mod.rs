//! Seeded, generated programs, each debugged under Node and under the runner.

mod closures;
mod promises;

use debugspec_harness::installed;
use libtest_mimic::{Failed, Trial};
use serde_json::{Value, json};

use crate::support::process::{Process, node};
use crate::support::{Client, in_crate, session};

/// Set it to a number to try other programs.
const SEED: &str = "DEBUGSPEC_SHAPES_SEED";
const SHAPES: usize = 250;

/// Makes one program, and judges the runner's run of it. It gives a word for the tally, or what is wrong.
type Check = fn(&mut Dice, &mut Pair) -> Result<Vec<&'static str>, String>;

struct Pair {
    node: Client,
    runner: Client,
}

struct Dice(u64);

pub fn trials() -> Vec<Trial> {
    let kinds: [(&str, Check); 2] = [("closures", closures::check), ("promises", promises::check)];
    kinds.map(|(name, check)| installed::live_test(&format!("shapes::{name}"), &["node"], move || run(check))).into()
}

fn run(check: Check) -> Result<(), Failed> {
    let process = Process::inspect(node(), &in_crate("tests/support/idle.js"));
    process.wait_for("idle");
    let mut pair = Pair { node: Client::at(&process.url), runner: session() };
    pair.node.value("var unhandled = 0; process.on('unhandledRejection', () => unhandled++); 0");
    for client in [&mut pair.node, &mut pair.runner] {
        client.ask("Debugger.enable");
        client.call("Debugger.setPauseOnExceptions", json!({ "state": "uncaught" }));
    }
    let mut dice = Dice(std::env::var(SEED).map_or(1, |seed| seed.parse().expect(SEED)));
    let (mut tally, mut wrong) = (std::collections::BTreeMap::<_, u32>::new(), Vec::new());
    for _ in 0..SHAPES {
        match check(&mut dice, &mut pair) {
            Ok(words) => words.into_iter().for_each(|word| *tally.entry(word).or_default() += 1),
            Err(problem) => wrong.push(problem),
        }
    }
    println!("{tally:?}");
    if wrong.is_empty() { Ok(()) } else { Err(format!("{} wrong:\n\n{}", wrong.len(), wrong.join("\n\n")).into()) }
}

/// Runs a program and the timers that it sets, and collects what `look` finds at each stop.
fn at_each_stop<T>(client: &mut Client, program: &str, mut look: impl FnMut(&mut Client, &Value) -> T) -> Vec<T> {
    let settled = "new Promise((done) => setTimeout(() => setTimeout(() => setTimeout(done))))";
    let source = format!("{{{program}\n}}; {settled}");
    let run = client.start("Runtime.evaluate", json!({ "expression": source, "awaitPromise": true }));
    let mut found = Vec::new();
    loop {
        let next = client.next(|message| message["id"] == run || message["method"] == "Debugger.paused");
        if next["id"] == run {
            assert!(next["result"]["exceptionDetails"].is_null(), "{program}\n{next}");
            ["Debugger.scriptParsed", "Debugger.resumed"].into_iter().for_each(|event| _ = client.events(event));
            return found;
        }
        found.push(look(client, &next["params"]));
        client.ask("Debugger.resume");
    }
}

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}
