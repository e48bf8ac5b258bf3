//! Known failures: cases that still run, and whose failure is accepted for a stated reason.

use std::collections::HashSet;
use std::path::Path;

use serde::Deserialize;
use toml::Spanned;
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, value};
use wildmatch::WildMatch;

use crate::case::verdict::{CaseResult, Standing, Verdict};
use crate::run::comments;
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
            Verdict::Fail | Verdict::Warn if result.standing == Standing::BeyondExcuse => {
                result.message += "\nNo list of known failures excuses a server that answers nothing.";
                result.verdict = Verdict::Fail;
                return;
            }
            Verdict::Fail | Verdict::Warn => result.verdict = Verdict::Known,
            _ if is_mended(result) && !entry.intermittent => {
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

    /// Of the entries that match none of `cases`, spares those that are for another run. The rest are dead.
    pub fn set_aside(&mut self, cases: &[impl AsRef<str>], is_for_another_run: impl Fn(&str) -> bool) {
        for entry in &mut self.entries {
            entry.is_for_another_run = entry.is_dead(cases) && is_for_another_run(&entry.case);
        }
    }

    pub fn dead_patterns(&self, cases: &[impl AsRef<str>]) -> Vec<&str> {
        self.entries.iter().filter(|entry| entry.is_dead(cases)).map(|entry| entry.case.as_str()).collect()
    }

    /// The text of a list that agrees with `results`, on which no list has had a say.
    ///
    /// Entries that still hold keep their wording, and so do those of cases that were not run. Every comment stays.
    pub fn blessed(&self, cases: &[impl AsRef<str>], results: &[CaseResult], strict: bool) -> String {
        let mut document: DocumentMut = self.text.parse().expect("it was parsed when it was read");
        let (tables, last_comments) = comments::take_tables(&mut document, "known");
        let mended: HashSet<&str> = results.iter().filter(|it| is_mended(it)).map(|it| it.name.as_str()).collect();
        let (mut kept, mut loose_comments) = (ArrayOfTables::new(), String::new());
        let mut keep = |mut table, loose_comments: &mut String| {
            comments::put_above(&mut table, &std::mem::take(loose_comments));
            kept.push(table);
        };
        for (entry, table) in self.entries.iter().zip(tables) {
            let matched = || cases.iter().map(AsRef::as_ref).filter(|name| entry.matches(name));
            if !entry.is_dead(cases) && (entry.intermittent || !matched().any(|name| mended.contains(name))) {
                keep(table, &mut loose_comments);
                continue;
            }
            loose_comments += &comments::of(&table);
            // A pattern that has become too wide gives way to the names that it still holds for.
            for name in matched().filter(|name| !mended.contains(name)) {
                keep(new_table(name, entry.reason.get_ref()), &mut loose_comments);
            }
        }
        loose_comments += &last_comments;
        for result in results.iter().filter(|it| it.verdict.fails_run(strict) && it.verdict != Verdict::Error) {
            if result.name != DEAD_PATTERNS_CASE && !self.lists(&result.name) {
                let reason = result.message.lines().find(|line| !line.trim().is_empty()).unwrap_or("fails");
                keep(new_table(&result.name, &text::printable(reason)), &mut loose_comments);
            }
        }
        comments::put_at_end(&mut document, &loose_comments);
        document.entry("format").or_insert(value(i64::from(FORMAT)));
        document.insert("known", Item::ArrayOfTables(kept));
        let list = document.to_string().replace("\r\n", "\n");
        if self.text.contains("\r\n") { list.replace('\n', "\r\n") } else { list }
    }
}

pub const DEAD_PATTERNS_CASE: &str = "known_failures::patterns_match";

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
    #[serde(skip)]
    is_for_another_run: bool,
}

impl Entry {
    fn matches(&self, name: &str) -> bool {
        name != DEAD_PATTERNS_CASE && WildMatch::new(&self.case).matches(name)
    }

    fn is_dead(&self, cases: &[impl AsRef<str>]) -> bool {
        !self.is_for_another_run && !cases.iter().any(|case| self.matches(case.as_ref()))
    }
}

fn is_mended(result: &CaseResult) -> bool {
    matches!(result.verdict, Verdict::Pass | Verdict::Unsupported) && result.standing != Standing::Untried
}

fn new_table(case: &str, reason: &str) -> Table {
    Table::from_iter([("case", value(case)), ("reason", value(reason))])
}
