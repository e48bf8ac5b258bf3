//! What the tests share.

pub mod client;
pub mod editor;
pub mod process;
pub mod protocol;
pub mod sabotage;

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::Instant;

use debugspec_runner::cdp::Inspector;
use debugspec_runner::{Target, TargetBuilder};
use serde_json::{Value, json};

pub use self::client::{Client, DEADLINE};

/// The URL of the script that [`Client::run`] evaluates.
pub const URL: &str = "test.js";

pub fn name(module: &str, test: &str) -> String {
    format!("{}::{test}", module.trim_start_matches("it::"))
}

pub fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The files of a folder of this crate, in order.
pub fn files_in(folder: &str) -> Vec<PathBuf> {
    let mut files: Vec<_> =
        in_crate(folder).read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file()).collect();
    files.sort();
    files
}

pub fn file_url(path: &Path) -> String {
    url::Url::from_file_path(path).unwrap().into()
}

/// A target that prints nothing, and imports from files.
pub fn quiet() -> TargetBuilder {
    let read = |url: &str| std::fs::read_to_string(url::Url::parse(url).unwrap().to_file_path().unwrap());
    Target::builder().output(|_, _| {}).modules(read)
}

/// A target, and the lines that it prints.
pub fn printing() -> (TargetBuilder, Receiver<String>) {
    let (print, lines) = mpsc::channel();
    (quiet().output(move |_, line| _ = print.send(line.to_owned())), lines)
}

pub fn inspector_of(target: &Target) -> Inspector {
    let inspector = Inspector::new();
    inspector.add(target);
    inspector
}

pub fn connect(target: &Target) -> Client {
    let inspector = inspector_of(target);
    let through_browser = std::env::var_os(sabotage::THROUGH_BROWSER).is_some();
    Client::in_process(if through_browser { inspector.connect_browser() } else { inspector.connect(target).unwrap() })
}

/// A session with an engine of its own.
pub fn session() -> Client {
    connect(&quiet().spawn().unwrap())
}

pub fn debugging() -> Client {
    let mut client = session();
    client.ask("Debugger.enable");
    client
}

/// A session that has run `source` up to its first stop, and that stop.
pub fn stopped_in(source: &str) -> (Client, Value) {
    let mut client = debugging();
    client.run(source);
    let stop = client.event("Debugger.paused");
    (client, stop)
}

/// For a state that no event announces.
#[track_caller]
pub fn poll_until(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < DEADLINE, "it never came to hold");
    }
}

/// The zero-based line of a stop.
pub fn line(stop: &Value) -> i64 {
    stop["callFrames"][0]["location"]["lineNumber"].as_i64().unwrap()
}

/// One field of each item of a list.
pub fn each(list: &Value, pointer: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item.pointer(pointer).cloned().unwrap_or_default()).collect()
}

/// Asserts that `actual` has at least the fields of `expected`.
#[track_caller]
pub fn assert_has(actual: &Value, expected: Value) {
    fn trimmed(actual: &Value, like: &Value) -> Value {
        let Some(like) = like.as_object() else { return actual.clone() };
        like.iter().map(|(key, like)| (key.clone(), trimmed(&actual[key], like))).collect()
    }
    assert_eq!(trimmed(actual, &expected), expected, "in {actual}");
}

impl Client {
    /// Starts a script under [`URL`], and returns the command's id.
    pub fn run(&mut self, source: &str) -> u64 {
        self.start("Runtime.evaluate", json!({ "expression": format!("{source}\n//# sourceURL={URL}") }))
    }

    /// Runs a script to its end, and fails if it stops.
    #[track_caller]
    pub fn run_through(&mut self, source: &str) -> Value {
        let id = self.run(source);
        self.finish(id)
    }

    /// The value of an evaluation that must end without another stop.
    #[track_caller]
    pub fn finish(&mut self, id: u64) -> Value {
        let next = self.next(|message| message["id"] == id || message["method"] == "Debugger.paused");
        assert_eq!(next["id"], id, "stopped at line {}", line(&next["params"]));
        next["result"]["result"]["value"].clone()
    }

    pub fn remote(&mut self, expression: &str) -> Value {
        self.call("Runtime.evaluate", json!({ "expression": expression, "generatePreview": true }))["result"].take()
    }

    pub fn break_at(&mut self, line: u32) -> Value {
        self.call("Debugger.setBreakpointByUrl", json!({ "url": URL, "lineNumber": line }))["breakpointId"].take()
    }

    /// Sends a command that resumes, and returns the next stop.
    #[track_caller]
    pub fn go(&mut self, method: &str) -> Value {
        self.ask(method);
        self.event("Debugger.paused")
    }

    pub fn in_frame(&mut self, stop: &Value, frame: usize, expression: &str) -> Value {
        let params = json!({ "callFrameId": stop["callFrames"][frame]["callFrameId"], "expression": expression });
        self.call("Debugger.evaluateOnCallFrame", params)["result"].take()
    }

    pub fn properties(&mut self, object: &Value) -> Value {
        self.call("Runtime.getProperties", json!({ "objectId": object["objectId"], "ownProperties": true }))
    }

    /// The value, or else the description, of each property.
    pub fn fields(&mut self, object: &Value) -> Value {
        let shown = |value: &Value| value.get("value").or(value.get("description")).unwrap_or(&value["type"]).clone();
        let properties = self.properties(object);
        properties["result"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| (it["name"].as_str().unwrap(), shown(&it["value"])))
            .collect()
    }
}
