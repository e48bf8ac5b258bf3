//! Debugs each program of `tests/programs` under Node and under the runner, and compares what a client sees.
//!
//! A line `// watch: EXPRESSION` in a program is evaluated in the innermost frame at every breakpoint.

use std::collections::BTreeMap;
use std::path::Path;

use debugspec_harness::installed;
use libtest_mimic::{Failed, Trial};
use serde_json::{Value, json};

use crate::support::process::{Process, node};
use crate::support::{Client, file_url, files_in, in_crate, session};

type Walk = fn(&mut Debuggee) -> Vec<String>;

pub fn trials() -> Vec<Trial> {
    let walks: [(&str, Walk); 5] = [
        ("breakpoints", break_on_every_line),
        ("exceptions", stop_at_exceptions),
        ("step_into", |debuggee| step(debuggee, &["Into"])),
        ("step_over", |debuggee| step(debuggee, &["Over", "Into", "Over", "Over"])),
        // V8 steps out of the frame that catches an exception as well, which the runner on purpose does not.
        ("step_out", |debuggee| {
            if debuggee.source.contains("throw") {
                Vec::new()
            } else {
                step(debuggee, &["Into", "Into", "Into", "Into", "Out"])
            }
        }),
    ];
    let trial = |program: std::path::PathBuf| {
        let name = format!("differential::{}", program.file_stem().unwrap().display());
        installed::live_test(&name, &["node"], move || {
            let differences: String = walks
                .iter()
                .filter_map(|(name, walk)| Some(format!("\n{name}:\n{}", compare(&program, *walk)?)))
                .collect();
            if differences.is_empty() { Ok(()) } else { Err(Failed::from(differences)) }
        })
    };
    files_in("tests/programs").into_iter().map(trial).collect()
}

fn compare(program: &Path, walk: Walk) -> Option<String> {
    let process = Process::inspect(node(), &in_crate("tests/support/idle.js"));
    process.wait_for("idle");
    let on_node = Client::at(&process.url);
    let mut on_runner = session();
    on_runner.value(&std::fs::read_to_string(in_crate("tests/support/idle.js")).unwrap());
    let [expected, actual] =
        [on_node, on_runner].map(|client| walk(&mut Debuggee::new(client, program)).join("\n") + "\n");
    (expected != actual)
        .then(|| similar::TextDiff::from_lines(&expected, &actual).unified_diff().header("node", "runner").to_string())
}

struct Debuggee {
    client: Client,
    url: String,
    source: String,
    /// The file name of each script of the program, by id.
    scripts: BTreeMap<String, String>,
    run: u64,
}

impl Debuggee {
    fn new(mut client: Client, program: &Path) -> Self {
        client.ask("Debugger.enable");
        client.call("Debugger.setBlackboxPatterns", json!({ "patterns": ["^node:", "idle"] }));
        Self {
            client,
            url: file_url(program),
            source: std::fs::read_to_string(program).unwrap(),
            scripts: BTreeMap::new(),
            run: 0,
        }
    }

    fn start(&mut self) {
        let expression = match self.url.ends_with(".mjs") {
            true => format!("load({:?})", self.url),
            false => format!("{}//# sourceURL={}", self.source, self.url),
        };
        self.run = self.client.start("Runtime.evaluate", json!({ "expression": expression, "awaitPromise": true }));
    }

    /// The next stop in the program's own code, or `None` at its end.
    fn next_stop(&mut self) -> Option<Value> {
        loop {
            let mut next =
                self.client.next(|message| message["id"] == self.run || message["method"] == "Debugger.paused");
            if next["id"] == self.run {
                assert!(next["result"]["exceptionDetails"].is_null(), "{next}");
                return None;
            }
            for script in self.client.events("Debugger.scriptParsed").as_array().unwrap() {
                let name = script["url"].as_str().unwrap().split_once("/programs/").map(|(_, name)| name.into());
                self.scripts.extend(name.map(|name| (script["scriptId"].to_string(), name)));
            }
            if self.place(&next["params"]["callFrames"][0]).is_some() {
                return Some(next["params"].take());
            }
            self.client.ask("Debugger.resume");
        }
    }

    fn place(&self, frame: &Value) -> Option<String> {
        let script = self.scripts.get(&frame["location"]["scriptId"].to_string())?;
        Some(format!("{} {script}:{}", frame["functionName"], frame["location"]["lineNumber"].as_i64()? + 1))
    }

    fn stack(&self, stop: &Value) -> String {
        stop["callFrames"]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(|frame| self.place(frame))
            .collect::<Vec<_>>()
            .join(" < ")
    }

    /// Every variable of every frame's own function, hidden ones after those that hide them, and the watched expressions.
    fn values(&mut self, stop: &Value) -> Vec<String> {
        let mut values = Vec::new();
        let frames: Vec<_> =
            stop["callFrames"].as_array().unwrap().iter().filter(|frame| self.place(frame).is_some()).collect();
        for (depth, frame) in frames.into_iter().enumerate() {
            let scopes = frame["scopeChain"].as_array().unwrap();
            let own = scopes.iter().position(|scope| scope["type"] == "local").map_or(0, |local| local + 1);
            let fields: Vec<_> = scopes[..own].iter().map(|scope| self.client.fields(&scope["object"])).collect();
            // Before its declaration, V8 shows a variable as undefined or as unavailable, depending on where it lives.
            let known = fields
                .iter()
                .flat_map(|fields| fields.as_object().unwrap())
                .filter(|(_, value)| !value.is_null() && *value != "undefined");
            let mut known: Vec<_> = known.map(|(name, value)| (name, brief(value))).collect();
            known.sort_by_key(|(name, _)| *name);
            values.push(format!("    {depth} {known:?}"));
        }
        for expression in self.source.clone().lines().filter_map(|line| line.strip_prefix("// watch: ")) {
            let guarded =
                format!("(() => {{ try {{ return String({expression}) }} catch {{ return 'undefined' }} }})()");
            let value = self.client.in_frame(stop, 0, &guarded);
            values.extend(
                value["value"]
                    .as_str()
                    .filter(|value| *value != "undefined")
                    .map(|value| format!("    {expression} = {value}")),
            );
        }
        values
    }
}

/// Errors' stacks are each engine's own.
fn brief(value: &Value) -> String {
    value.as_str().map_or(value.to_string(), |text| text.lines().next().unwrap_or_default().into())
}

fn break_on_every_line(debuggee: &mut Debuggee) -> Vec<String> {
    for (number, _) in debuggee.source.lines().enumerate().filter(|(_, text)| text.trim_end().ends_with(';')) {
        debuggee.client.call("Debugger.setBreakpointByUrl", json!({ "url": debuggee.url, "lineNumber": number }));
    }
    debuggee.start();
    let mut seen = Vec::new();
    while let Some(stop) = debuggee.next_stop() {
        seen.push(debuggee.stack(&stop));
        seen.extend(debuggee.values(&stop));
        debuggee.client.ask("Debugger.resume");
    }
    assert!(seen.len() > 5);
    seen
}

fn stop_at_exceptions(debuggee: &mut Debuggee) -> Vec<String> {
    debuggee.client.call("Debugger.setPauseOnExceptions", json!({ "state": "all" }));
    debuggee.start();
    let mut seen = Vec::new();
    while let Some(stop) = debuggee.next_stop() {
        seen.push(format!(
            "{} {} uncaught: {} at {}",
            stop["reason"],
            stop["data"]["className"],
            stop["data"]["uncaught"],
            debuggee.stack(&stop)
        ));
        debuggee.client.ask("Debugger.resume");
    }
    seen
}

/// Takes these steps by turns, from the program's `debugger` statement. Each step goes on until the line changes.
fn step(debuggee: &mut Debuggee, steps: &[&str]) -> Vec<String> {
    debuggee.start();
    let (mut seen, mut steps, mut step) = (Vec::new(), steps.iter().cycle(), "");
    while let Some(stop) = debuggee.next_stop() {
        let stack = debuggee.stack(&stop);
        if seen.last() != Some(&stack) {
            step = steps.next().unwrap();
            seen.push(stack);
        }
        // Above the top level is whatever ran the program.
        let is_top = seen.last().is_some_and(|stack| stack.starts_with("\"\"") && !stack.contains('<'));
        debuggee.client.ask(&format!("Debugger.step{}", if is_top && step == "Out" { "Into" } else { step }));
    }
    assert!(seen.len() > 3);
    seen
}
