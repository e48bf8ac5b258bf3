//! Known failures: cases that still run, and whose failure is accepted for a stated reason.

use std::collections::HashSet;
use std::path::Path;

use serde::Deserialize;
use toml::Spanned;
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, value};
use wildmatch::WildMatch;

use crate::case::{Case, Source, required};
use crate::context::Cx;
use crate::outcome::ensure;
use crate::verdict::{CaseResult, Verdict};
use crate::{Error, Result, text};

const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default)]
pub struct KnownFailures {
    entries: Vec<Entry>,
    /// The file as it was read, so that blessing keeps its comments.
    text: String,
}

impl KnownFailures {
    pub fn load(path: &Path) -> Result<Self> {
        Self::parse(path, text::read(path)?)
    }

    pub fn parse(path: &Path, text: String) -> Result<Self> {
        let File { known: entries, .. } = text::parse_toml(path, &text, FORMAT)?;
        if let Some(entry) = entries.iter().find(|entry| entry.reason.get_ref().trim().is_empty()) {
            let line = text[..entry.reason.span().start].matches('\n').count() + 1;
            return Err(Error::at_line(path, line, format!("{} needs a reason", entry.case)));
        }
        Ok(Self { entries, text })
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn lists(&self, case: &str) -> bool {
        self.entries.iter().any(|entry| entry.matches(case))
    }

    /// Excuses a listed failure, and fails a listed case that no longer fails.
    pub fn apply(&self, result: &mut CaseResult) {
        let Some(entry) = self.entries.iter().find(|entry| entry.matches(&result.name)) else { return };
        match result.verdict {
            Verdict::Fail | Verdict::Warn => result.verdict = Verdict::Known,
            Verdict::Pass | Verdict::Unsupported if !entry.intermittent => {
                result.message = format!(
                    "listed as a known failure ({}), but its verdict is {}; remove the entry, or run with --bless",
                    entry.case, result.verdict
                );
                result.verdict = Verdict::Fail;
            }
            _ => return,
        }
        result.reason = Some(entry.reason.get_ref().clone());
    }

    pub fn dead_patterns(&self, cases: &[Case]) -> Vec<&str> {
        self.entries.iter().filter(|entry| entry.is_dead(cases)).map(|entry| entry.case.as_str()).collect()
    }

    /// The text of a list that agrees with `results`, on which no list has had a say.
    ///
    /// Entries that still hold keep their wording and comments, and so do those of cases that were not run.
    pub fn blessed(&self, cases: &[Case], results: &[CaseResult], strict: bool) -> String {
        let mut document: DocumentMut = self.text.parse().expect("it was parsed when it was read");
        let tables = document.remove("known").and_then(|known| known.into_array_of_tables().ok()).unwrap_or_default();
        let is_mended = |result: &&CaseResult| matches!(result.verdict, Verdict::Pass | Verdict::Unsupported);
        let mended: HashSet<&str> = results.iter().filter(is_mended).map(|result| result.name.as_str()).collect();
        let mut kept = ArrayOfTables::new();
        for (entry, table) in self.entries.iter().zip(tables).filter(|(entry, _)| !entry.is_dead(cases)) {
            let matched = || cases.iter().map(|case| case.name.as_str()).filter(|name| entry.matches(name));
            if entry.intermittent || !matched().any(|name| mended.contains(name)) {
                kept.push(table);
            } else {
                // A pattern that has become too wide gives way to the names that it still holds for.
                kept.extend(
                    matched().filter(|name| !mended.contains(name)).map(|name| new_table(name, entry.reason.get_ref())),
                );
            }
        }
        for result in
            results.iter().filter(|result| result.verdict.fails_run(strict) && result.verdict != Verdict::Error)
        {
            if result.name != DEAD_PATTERNS_CASE && !self.lists(&result.name) {
                kept.push(new_table(&result.name, &text::printable(result.message.lines().next().unwrap_or("fails"))));
            }
        }
        document.entry("format").or_insert(value(i64::from(FORMAT)));
        document.insert("known", Item::ArrayOfTables(kept));
        document.to_string()
    }
}

pub const DEAD_PATTERNS_CASE: &str = "known_failures::patterns_match";

pub fn dead_patterns_case() -> Case {
    let source = Source::Other("the known-failure list");
    required(DEAD_PATTERNS_CASE, source, "Each entry of the known failures matches a case.", async |cx: &mut Cx| {
        let dead = cx.run().settings.known_failures.dead_patterns(&cx.run().cases).join(", ");
        ensure(dead.is_empty(), format!("no case matches {dead}; remove or mend the entry, or run with --bless"))
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "format")]
    _format: Option<u32>,
    #[serde(default)]
    known: Vec<Entry>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    /// A name, or a pattern with `*` and `?`.
    case: String,
    reason: Spanned<String>,
    /// For a confirmed race in the server: the case may also pass.
    #[serde(default)]
    intermittent: bool,
}

impl Entry {
    fn matches(&self, name: &str) -> bool {
        name != DEAD_PATTERNS_CASE && WildMatch::new(&self.case).matches(name)
    }

    fn is_dead(&self, cases: &[Case]) -> bool {
        !cases.iter().any(|case| self.matches(&case.name))
    }
}

fn new_table(case: &str, reason: &str) -> Table {
    Table::from_iter([("case", value(case)), ("reason", value(reason))])
}
