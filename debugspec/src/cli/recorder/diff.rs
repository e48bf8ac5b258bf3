//! `recorder diff`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use debugspec_handshakes::needs::Needs;
use debugspec_handshakes::{Header, Reader};
use debugspec_harness::Result;
use debugspec_recorder::diff::{self, Usage};
use debugspec_recorder::show::{one_line, title};

const EXAMPLES: &str = "The needs of x.jsonl are read from x.needs.json, if that is there.

Examples:
  recorder diff puppeteer-24.jsonl puppeteer-26.jsonl";

/// Show the methods, parameters and needs that are new in a recording, and those that are gone
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Diff {
    old: PathBuf,
    new: PathBuf,
}

impl Diff {
    pub fn run(self) -> Result<ExitCode> {
        let (old, new) = (Side::load(&self.old)?, Side::load(&self.new)?);
        let mut changes = diff::usage(&old.usage, &new.usage);
        if let (Some(old_needs), Some(new_needs)) = (&old.needs, &new.needs) {
            changes.extend(diff::needs((old_needs, &old.usage), (new_needs, &new.usage)));
        }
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

struct Side {
    header: Header,
    usage: Usage,
    needs: Option<Needs>,
}

impl Side {
    fn load(path: &Path) -> Result<Self> {
        let mut reader = Reader::open(path)?;
        let (mut usage, model) = (Usage::default(), reader.header.protocol.model());
        reader.by_ref().try_for_each(|entry| entry.map(|entry| usage.add(&model, &entry)))?;
        let needs = Needs::load_beside(path)?;
        Ok(Self { header: reader.header, usage, needs })
    }
}
