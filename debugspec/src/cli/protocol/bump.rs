//! `debugspec protocol bump`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use debugspec_handshakes::Recording;
use debugspec_harness::manifest::Manifest;
use debugspec_harness::{Error, Protocol, Result, text};

use super::impact::Impact;
use super::misfits::unexplained;
use super::release::Release;
use super::revision::{Loaded, PINNED};
use super::usage::Usage;
use super::{facts, generator, render};
use crate::cli::print;
use crate::{FAILED, catalogue};

const AFTER_HELP: &str =
    "Exit status: 1 if a breaking change touches the runner's manifest, or a recording does not fit.

Examples:
  debugspec protocol bump 0.0.1781000    # CDP
  debugspec protocol bump 1.68.0         # DAP
  debugspec protocol bump pinned         # after a change to runner/manifest.toml";

/// In a checkout of debugspec: pin another revision, regenerate the runner's typed layer, and revalidate the recordings
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Bump {
    /// A version of npm's devtools-protocol or @vscode/debugprotocol, PACKAGE@TAG, or `pinned` to keep the pin
    version: String,
}

const MANIFEST: &str = "runner/manifest.toml";
const LAYER: &str = "runner/src/cdp/protocol";
const CLIENTS: &str = "handshakes/clients";

impl Bump {
    pub fn run(self) -> Result<ExitCode> {
        let root = checkout()?;
        let manifest = Manifest::load(&root.join(MANIFEST))?;
        let recordings = recordings(&root)?;
        let fetched = self.fetch()?;
        let facts = |protocol| match &fetched {
            Some((of, facts)) if *of == protocol => Ok(facts.clone()),
            // Were both models edited, each would otherwise bar the mending of the other.
            Some(_) => read(&root.join(model_file(protocol))),
            None => pinned(&root, protocol),
        };
        let all = Protocol::ALL.into_iter().map(facts).collect::<Result<Vec<_>>>()?;
        let models = all.iter().map(|facts| Loaded::parse(facts)).collect::<Result<Vec<_>>>()?;
        let model = |protocol: Protocol| &models[protocol as usize];
        // The runner's typed layer is of the protocol of its manifest.
        let layer = generator::generate(
            &serde_json::from_str(&all[manifest.protocol() as usize]).map_err(Error::new)?,
            &manifest,
        );
        let layer = layer.map_err(|missing| {
            let (title, missing) = (&model(manifest.protocol()).title, missing.join(", "));
            Error::new(format!("{MANIFEST} needs what {title} lacks, so nothing was written: {missing}"))
        })?;

        let mut is_sound = true;
        // A model that was edited is no revision to compare with, and a bump is how it is mended.
        if let Some((protocol, Ok(old))) = fetched.map(|(protocol, _)| (protocol, pinned(&root, protocol))) {
            let usage: Vec<_> = recordings.iter().map(|(file, recording)| Usage::of(stem(file), recording)).collect();
            let manifest = (protocol == manifest.protocol()).then_some(&manifest);
            let impact = Impact::new(&Loaded::parse(&old)?, model(protocol), manifest, &usage);
            print(&(render::impact(&impact) + "\n"));
            is_sound = !impact.breaks_manifest();
        }

        let mut files: BTreeMap<_, _> =
            layer.into_iter().map(|(name, code)| (Path::new(LAYER).join(name), code)).collect();
        files.extend(Protocol::ALL.map(|protocol| model_file(protocol).into()).into_iter().zip(all));
        write(&root, &files)?;

        let mut fitting = 0;
        for (file, recording) in &recordings {
            let Loaded { title, model } = model(recording.header.protocol);
            let lines: String =
                unexplained(model, file, recording)?.iter().map(|misfit| format!("  {misfit}\n")).collect();
            match lines.as_str() {
                "" => fitting += 1,
                _ => print(&text::printable(&format!("{} does not fit {title}\n{lines}", stem(file)))),
            }
        }
        print(&format!("{fitting} of {} recordings fit.\n", recordings.len()));
        Ok(if is_sound && fitting == recordings.len() { ExitCode::SUCCESS } else { ExitCode::from(FAILED) })
    }

    fn fetch(&self) -> Result<Option<(Protocol, String)>> {
        if self.version == PINNED {
            return Ok(None);
        }
        let release = Release::named(&self.version).ok_or_else(|| {
            Error::new(format!(
                "{:?} is not an npm version such as 0.0.1781000, PACKAGE@TAG, or `pinned`",
                self.version
            ))
        })?;
        let protocol = release.protocol.unwrap_or_default();
        Ok(Some((protocol, release.facts(protocol)?)))
    }
}

fn checkout() -> Result<PathBuf> {
    let here = std::env::current_dir().map_err(|cause| Error::new(format!("cannot find this folder: {cause}")))?;
    let is_root =
        |folder: &&Path| [MANIFEST, model_file(Protocol::default())].iter().all(|file| folder.join(file).exists());
    here.ancestors().find(is_root).map(Path::to_owned).ok_or_else(|| {
        Error::new(
            "`protocol bump` changes debugspec's own sources, and this folder is not in a checkout of them. \
             To judge a server by another revision, use `debugspec check --protocol PATH`",
        )
    })
}

fn model_file(protocol: Protocol) -> &'static str {
    crate::cli::tooling::of(protocol).model_file()
}

fn pinned(root: &Path, protocol: Protocol) -> Result<String> {
    let facts = read(&root.join(model_file(protocol)))?;
    if !facts::is_intact(&facts) {
        let cause = "is not what its revision and checksum say; `debugspec protocol bump VERSION` writes it anew";
        return Err(Error::in_file(model_file(protocol).as_ref(), cause));
    }
    Ok(facts)
}

fn recordings(root: &Path) -> Result<Vec<(PathBuf, Recording)>> {
    let load = |file: PathBuf| Recording::load(&file).map(|recording| (file, recording));
    let entries = root.join(CLIENTS).read_dir().map_err(|cause| Error::in_file(CLIENTS.as_ref(), cause))?;
    let mut folders: Vec<_> = entries.flatten().map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
    folders.sort();
    catalogue::files(&folders)?.into_iter().map(load).collect()
}

/// `CLIENT.SCENARIO`.
fn stem(file: &Path) -> String {
    let client = file.parent().and_then(Path::file_name).unwrap_or_default();
    format!("{}.{}", client.display(), file.file_stem().unwrap_or_default().display())
}

/// Leaves alone the files that are right, so that Cargo does not rebuild for them.
fn write(root: &Path, files: &BTreeMap<PathBuf, String>) -> Result<()> {
    let mut done = String::new();
    for (name, contents) in files {
        if read(&root.join(name)).ok().as_ref() != Some(contents) {
            text::write(&root.join(name), contents)?;
            done += &format!("Wrote {}.\n", name.display());
        }
    }
    for entry in root.join(LAYER).read_dir().into_iter().flatten().flatten() {
        let name = Path::new(LAYER).join(entry.file_name());
        if !files.contains_key(&name) && read(&entry.path()).is_ok_and(|code| code.starts_with(generator::HEADER)) {
            std::fs::remove_file(entry.path()).map_err(|cause| Error::in_file(&name, cause))?;
            done += &format!("Removed {}.\n", name.display());
        }
    }
    print(&text::printable(if done.is_empty() { "The models and the typed layer are up to date.\n" } else { &done }));
    Ok(())
}

/// Git may have checked it out with CRLF.
fn read(file: &Path) -> Result<String> {
    Ok(text::read(file)?.replace("\r\n", "\n"))
}
