//! `recorder diff`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use debugspec_handshakes::client::FEATURES;
use debugspec_handshakes::needs::Needs;
use debugspec_handshakes::{Header, Reader};
use debugspec_harness::{Error, Result};
use debugspec_recorder::diff::{self, Usage};
use debugspec_recorder::show::{one_line, title};

use crate::cli::files;

const EXAMPLES: &str = "The needs of x.jsonl are read from x.needs.json, if that is there.

Examples:
  recorder diff puppeteer-24.jsonl puppeteer-26.jsonl
  recorder diff old/puppeteer new/puppeteer   # the folders of a client: which features each change touches";

/// Show the methods, parameters and needs that are new in a recording, and those that are gone
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Diff {
    old: PathBuf,
    new: PathBuf,
}

impl Diff {
    pub fn run(self) -> Result<ExitCode> {
        if self.old.is_dir() || self.new.is_dir() {
            crate::cli::print(&compare_folders(&self.old, &self.new)?);
            return Ok(ExitCode::SUCCESS);
        }
        let (old, new) = (Side::load(&self.old)?, Side::load(&self.new)?);
        let mut changes = old.changes_in(&new);
        if changes.is_empty() {
            changes.push("No difference.".into());
        }
        if old.needs.is_some() != new.needs.is_some() {
            let missing = Needs::beside(if old.needs.is_some() { &self.new } else { &self.old });
            changes.push(format!("Needs were not compared: `recorder needs` can write {}.", missing.display()));
        }
        let changes: String = changes.iter().map(|line| one_line(line) + "\n").collect();
        crate::cli::print(&format!("old: {}\nnew: {}\n\n{changes}", title(&old.header), title(&new.header)));
        Ok(ExitCode::SUCCESS)
    }
}

/// Each change once, with the scenarios and features that have it.
fn compare_folders(old: &Path, new: &Path) -> Result<String> {
    let (old, new, mut touched) = (recordings_in(old)?, recordings_in(new)?, BTreeMap::<_, Vec<_>>::new());
    let names: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    for name in &names {
        let changes = match (old.get(*name), new.get(*name)) {
            (Some(old), Some(new)) => Side::load(old)?.changes_in(&Side::load(new)?),
            (old, _) => vec![if old.is_some() { "- its recording" } else { "+ its recording" }.into()],
        };
        changes.into_iter().for_each(|change| touched.entry(change).or_default().push(name.as_str()));
    }
    let count = touched.values().flatten().collect::<BTreeSet<_>>().len();
    let lines =
        touched.iter().map(|(change, names)| format!("{}\n    in {}\n", one_line(change), one_line(&names.join(", "))));
    Ok(format!("{}{count} of {} scenarios and features differ.\n", lines.collect::<String>(), names.len()))
}

/// By the name of their scenario.
fn recordings_in(folder: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let mut files = files::at(folder, "jsonl");
    files.extend(files::at(&folder.join(FEATURES), "jsonl"));
    files.retain(|file| file.is_file() && file.extension() == Some("jsonl".as_ref()));
    if files.is_empty() || !folder.is_dir() {
        return Err(Error::in_file(folder, "is not a folder of recordings: give two recordings, or two such folders"));
    }
    Ok(files.into_iter().map(|file| (file.file_stem().unwrap_or_default().to_string_lossy().into(), file)).collect())
}

struct Side {
    header: Header,
    usage: Usage,
    needs: Option<Needs>,
}

impl Side {
    fn changes_in(&self, new: &Self) -> Vec<String> {
        let mut changes = diff::usage(&self.usage, &new.usage);
        if let (Some(old_needs), Some(new_needs)) = (&self.needs, &new.needs) {
            changes.extend(diff::needs((old_needs, &self.usage), (new_needs, &new.usage)));
        }
        changes
    }

    fn load(path: &Path) -> Result<Self> {
        let mut reader = Reader::open(path)?;
        let (mut usage, model) = (Usage::default(), reader.header.protocol.model());
        reader.by_ref().try_for_each(|entry| entry.map(|entry| usage.add(&model, &entry)))?;
        let needs = Needs::load_beside(path)?;
        Ok(Self { header: reader.header, usage, needs })
    }
}
