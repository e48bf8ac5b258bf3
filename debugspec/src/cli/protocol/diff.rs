//! `debugspec protocol diff`.

use std::path::PathBuf;
use std::process::ExitCode;

use debugspec_harness::manifest::Manifest;
use debugspec_harness::{Error, Result, json, text};

use super::impact::Impact;
use super::render;
use super::revision::Revision;
use super::usage::Usage;
use crate::cli::files;
use crate::{FAILED, catalogue};

const AFTER_HELP: &str = "A revision is one of:
  pinned                  the one that this debugspec judges by
  0.0.1566079, 1.68.0     a version of npm's devtools-protocol, or from 1.0.0 on of @vscode/debugprotocol
  latest, PACKAGE@TAG     the same by an npm tag
  FILE, FOLDER            the official JSON
  http://HOST:PORT        what a running CDP server has at /json/protocol

Exit status: 1 if a breaking change touches the manifest.

Examples:
  debugspec protocol diff 0.0.1566079 pinned --manifest manifest.toml
  debugspec protocol diff http://127.0.0.1:9222 latest --json changes.json
  debugspec protocol diff pinned debugAdapterProtocol.json";

/// List what changed between two revisions, whether that breaks a server, and what it touches
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Diff {
    /// The revision that the server was built for
    old: String,

    /// The revision to move to
    new: String,

    /// Name the entries of this manifest that each change touches
    #[arg(long, value_name = "FILE")]
    manifest: Option<PathBuf>,

    /// Also look at a recording of your own, or a folder of them
    #[arg(long, value_name = "FILE")]
    recording: Vec<PathBuf>,

    /// Write the changes as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
}

impl Diff {
    pub fn run(self) -> Result<ExitCode> {
        let inputs =
            [files::of_revision(&self.old), files::of_revision(&self.new), files::of_recordings(&self.recording)];
        let inputs: Vec<_> = inputs.into_iter().flatten().chain(self.manifest.clone()).collect();
        text::refuse_clashes(self.json.as_deref().as_slice(), &inputs)?;
        let manifest = self.manifest.as_deref().map(Manifest::load).transpose()?;
        let (old, new) = (Revision::find(&self.old)?, Revision::find(&self.new)?);
        let protocol =
            old.protocol().or(new.protocol()).or(manifest.as_ref().map(Manifest::protocol)).unwrap_or_default();
        let must_agree = |what: &str, other| match other {
            Some(other) if other != protocol => {
                Err(Error::new(format!("{what} is for {other}, and the old revision is of {protocol}")))
            }
            _ => Ok(()),
        };
        must_agree("the new revision", new.protocol())?;
        must_agree("the manifest", manifest.as_ref().map(Manifest::protocol))?;

        let mut recordings = Usage::of_bundled()?;
        for file in catalogue::files(&self.recording)? {
            let usage = Usage::of_file(&file)?;
            must_agree(&usage.name, Some(usage.protocol))?;
            recordings.push(usage);
        }
        let impact = Impact::new(&old.load(protocol)?, &new.load(protocol)?, manifest.as_ref(), &recordings);
        crate::cli::print(&render::impact(&impact));
        if let Some(file) = &self.json {
            text::write(file, text::inert_json(&json::to_pretty(&impact)) + "\n")?;
        }
        Ok(if impact.breaks_manifest() { ExitCode::from(FAILED) } else { ExitCode::SUCCESS })
    }
}
