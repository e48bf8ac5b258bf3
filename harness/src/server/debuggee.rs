//! A small program whose marker comments say where to stop and what is in scope there, in any language.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use serde::de::value::{self, StrDeserializer};
use serde::{Deserialize, Serialize};

use crate::{Error, Result, text};

const PREFIX: &str = "debugspec:";
const BUNDLED: [(&str, &str); 5] = [
    ("javascript", "debuggee.js"),
    ("python", "debuggee.py"),
    ("c", "debuggee.c"),
    ("go", "debuggee.go"),
    ("ruby", "debuggee.rb"),
];

#[derive(Clone, Debug)]
pub struct Debuggee {
    pub file_name: String,
    source: String,
    markers: BTreeMap<Mark, Marker>,
}

/// The part that a line plays. Only the first has to be there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    /// Runs once, in a function, and calls another. Its first variable is an integer that may be set.
    Stop,
    /// The first line of the function that `Stop` calls.
    Inside,
    /// The line after `Stop`.
    Next,
    /// Has a list of 50 items or more in scope.
    List,
    /// Runs five times or more, as its first variable counts up.
    Loop,
    /// Has 20 frames or more below it.
    Deep,
    /// Holds no code, and the line after it runs.
    Blank,
    /// Prints `text`.
    Print,
    /// Runs for as long as its own source file exists. It is left out unless a case needs it.
    Spin,
    /// Runs again and again during `Spin`.
    Tick,
    /// Throws `text`, and nothing catches it. It is left out unless a case needs it.
    Throw,
    /// Is a breakpoint that is written in the program. It is left out unless a case needs it.
    Break,
    /// Starts a thread, and waits for it to end. It is left out unless a case needs it.
    Spawn,
    /// Runs once, in the thread that `Spawn` starts, and is not the last line of its function.
    Worker,
    /// Runs after the thread has ended.
    Joined,
    /// Ends the program with `code`.
    Exit,
}

/// `debugspec: MARK [in FUNCTION] [NAME=VALUE]...`
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Marker {
    /// From 1.
    pub line: i64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<(String, String)>,
}

impl Debuggee {
    /// One that is bundled, by its language, or else a file.
    pub fn named(name: &str, folder: &Path) -> Result<Self> {
        if let Some((_, file)) = BUNDLED.into_iter().find(|(language, _)| *language == name) {
            let source = debugspec_fixtures::program(&format!("dap/{file}")).expect("the debuggees are embedded");
            return Self::parse(Path::new(file), source);
        }
        let path = folder.join(name);
        if path.extension().is_none() && !path.exists() {
            let languages = BUNDLED.map(|(language, _)| language).join(", ");
            return Err(Error::new(format!("{name:?} is neither a file nor a bundled debuggee ({languages})")));
        }
        Self::parse(&path, &text::read(&path)?)
    }

    pub fn parse(path: &Path, source: &str) -> Result<Self> {
        let mut markers = BTreeMap::new();
        for (line, text) in (1..).zip(source.lines()) {
            let Some((_, words)) = text.split_once(PREFIX) else { continue };
            let (mark, marker) = parse_marker(words).map_err(|cause| Error::at_line(path, line, cause))?;
            if markers.insert(mark, Marker { line: line as i64, ..marker }).is_some() {
                return Err(Error::at_line(path, line, format!("there is a `{mark}` marker already")));
            }
        }
        if !markers.contains_key(&Mark::Stop) {
            return Err(Error::in_file(path, format!("has no comment with `{PREFIX} stop`")));
        }
        let file_name = path.file_name().unwrap_or_default().to_string_lossy().into();
        Ok(Self { file_name, source: source.into(), markers })
    }

    pub fn marker(&self, mark: Mark) -> Option<&Marker> {
        self.markers.get(&mark)
    }

    pub fn markers(&self) -> &BTreeMap<Mark, Marker> {
        &self.markers
    }

    /// Its text, with an empty line in place of each that only some cases need, other than `kept`.
    pub fn source(&self, kept: Option<Mark>) -> String {
        let left_out = Mark::OPTIONAL.map(|mark| Some(self.marker(mark).filter(|_| kept != Some(mark))?.line));
        let lines = (1..).zip(self.source.split_inclusive('\n'));
        lines
            .map(|(line, text)| if left_out.contains(&Some(line)) { &text[text.trim_end().len()..] } else { text })
            .collect()
    }
}

impl Mark {
    /// Those whose lines are left out unless a case needs them.
    pub const OPTIONAL: [Self; 4] = [Self::Spin, Self::Throw, Self::Spawn, Self::Break];

    pub fn named(name: &str) -> Option<Self> {
        Self::deserialize(StrDeserializer::<value::Error>::new(name)).ok()
    }
}

impl Marker {
    pub fn value(&self, name: &str) -> Option<&str> {
        self.values.iter().find(|(other, _)| other == name).map(|(_, value)| value.as_str())
    }

    /// What holds when its first variable has its value.
    pub fn condition(&self) -> String {
        let equality = self.values.first().map(|(name, value)| format!("{name} == {value}"));
        self.value("if").map(Into::into).or(equality).unwrap_or_default()
    }

    /// A message for a log point, which logs its first variable as `round<VALUE>`.
    pub fn log_message(&self) -> String {
        self.values.first().map(|(name, _)| format!("round<{{{name}}}>")).unwrap_or_default()
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

fn parse_marker(text: &str) -> Result<(Mark, Marker), String> {
    let words = shlex::split(text).ok_or("the marker has a quote that is not closed")?;
    // What has no letter or digit closes the comment, as `*/` does.
    let mut words = words.into_iter().filter(|word| word.contains(char::is_alphanumeric));
    let name = words.next().ok_or("the marker has no name")?;
    let mark = Mark::deserialize(StrDeserializer::<value::Error>::new(&name))
        .map_err(|cause| cause.to_string().replace("variant", "marker"))?;
    let mut marker = Marker::default();
    while let Some(word) = words.next() {
        match word.split_once('=') {
            Some((name, value)) => marker.values.push((name.into(), value.into())),
            None if word == "in" => marker.function = Some(words.next().ok_or("`in` lacks the name of a function")?),
            None => return Err(format!("{word:?} in the marker is neither `in FUNCTION` nor NAME=VALUE")),
        }
    }
    match mark {
        Mark::Stop | Mark::Loop | Mark::List if marker.values.is_empty() => {
            Err(format!("the `{mark}` marker needs a variable, as in `{mark} count=3`"))
        }
        Mark::Print | Mark::Throw if marker.value("text").is_none() => {
            Err(format!("the `{mark}` marker needs text=..."))
        }
        Mark::Exit if marker.value("code").is_none_or(|code| code.parse::<i64>().is_err()) => {
            Err("the `exit` marker needs code=NUMBER".into())
        }
        _ => Ok((mark, marker)),
    }
}
