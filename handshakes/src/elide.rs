//! Leaving out of a recording what is not ours to pass on: other people's code, images, and paths of the machine.

use std::path::Path;
use std::sync::LazyLock;

use debugspec_harness::json;
pub use debugspec_harness::secrets::SCRIPT_KEYS;
use regex::{Captures, Regex};
use serde_json::Value;

use crate::{Content, Fixtures, Rebase, Recording, assertions};

/// Marks a script as the scenario's own, wherever it stands. It is kept, and a replay requires the recorded value.
pub const ASSERT: &str = "/*assert*/";

/// Longer strings from a server are sources, images and the like, which no replay reads.
const LONG: usize = 200;

/// Elides a recording for bundling.
pub fn recording(recording: &mut Recording) {
    let Fixtures { origin, folder } = &recording.header.fixtures;
    let neutral = Fixtures {
        origin: origin.as_ref().map(|_| "http://fixtures.invalid:8000".into()),
        folder: folder.as_ref().map(|_| "/debugspec-fixtures".into()),
    };
    let rebase = Rebase::new(&recording.header.fixtures, &neutral);
    let whole = assertions::needed_whole(&recording.entries);
    for (position, entry) in recording.entries.iter_mut().enumerate() {
        let is_command = matches!(entry.content, Content::Send { .. });
        let value = match &mut entry.content {
            Content::Send { message, .. } | Content::Receive { message, .. } => message,
            // The server's own copy of the protocol is a megabyte of someone else's prose.
            Content::Http(http) if http.path.starts_with("/json/protocol") => {
                http.body = Value::Null;
                continue;
            }
            Content::Http(http) => &mut http.body,
            Content::Step(_) | Content::Open { .. } | Content::Close { .. } => continue,
        };
        rebase.value(value);
        json::for_each_string(value, &mut scrub_paths);
        if whole.contains(&position) {
            continue;
        }
        if is_command { command(value) } else { from_server(value) }
    }
    recording.header.fixtures = neutral;
    recording.header.elided = true;
}

/// What stands for an elided string of this length.
pub fn marker(length: usize) -> String {
    format!("/*elided {length}*/")
}

/// If a string was elided: the length that it had, and the scenario's own expression that it ran, or nothing.
pub fn parts(text: &str) -> Option<(usize, &str)> {
    let (length, own) = text.strip_prefix("/*elided ")?.split_once("*/")?;
    Some((length.parse().ok()?, own))
}

fn command(message: &mut Value) {
    let Some(params) = message.get_mut("params").and_then(Value::as_object_mut) else { return };
    for (key, value) in params {
        // Playwright passes functions as arguments, in source form.
        let is_code = |text: &str| {
            SCRIPT_KEYS.contains(&key.as_str())
                || (key == "arguments" && (text.len() > 60 || text.contains(['(', '{']) || text.contains("=>")))
        };
        json::for_each_string(value, &mut |text| {
            if is_code(text) && !text.is_empty() {
                replace(text);
            }
        });
    }
}

/// Elides the sources, images and other long strings in a message from a server.
pub fn from_server(value: &mut Value) {
    match value {
        Value::String(text) if text.len() > LONG => replace(text),
        Value::Array(items) => items.iter_mut().for_each(from_server),
        Value::Object(fields) => {
            let is_function = fields.get("type").is_some_and(|kind| kind == "function");
            for (key, field) in fields {
                match field {
                    Value::String(text) if (is_function && key == "description") || key == "scriptSource" => {
                        replace(text)
                    }
                    field => from_server(field),
                }
            }
        }
        _ => {}
    }
}

fn replace(text: &mut String) {
    if parts(text).is_none() {
        *text = marker(text.len()) + &assertions::standing_alone(text).unwrap_or_default();
    }
}

fn scrub_paths(text: &mut String) {
    // Puppeteer names each script after the file and line that called it.
    static CALL_SITE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(pptr:[^;\s]*);\S+").expect("valid"));
    static FOLDER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(^|[\s(='"]|file://)(/[^/\s'"]+)/(?:[^/\s'"]+/)*"#).expect("valid"));
    // The path of a URL looks the same, but does not start at a folder of this machine.
    let scrub = |found: &Captures| match Path::new(&found[2]).is_dir() {
        true => format!("{}/elsewhere/", &found[1]),
        false => found[0].to_owned(),
    };
    *text = FOLDER.replace_all(&CALL_SITE.replace_all(text, "$1"), scrub).into_owned();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_under_any_folder_of_this_machine_goes_and_that_of_a_url_stays() {
        let mut text = format!("at f ({}/a.js) file:///etc/b/c.js '/etc/d.py' /json/list", env!("CARGO_MANIFEST_DIR"));
        scrub_paths(&mut text);
        assert_eq!(text, "at f (/elsewhere/a.js) file:///elsewhere/c.js '/elsewhere/d.py' /json/list");
    }
}
