//! `debugspec manifest`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use debugspec_harness::case::outcome::{Outcome, Stop, ensure};
use debugspec_harness::report::{ClientVerdict, terminal};
use debugspec_harness::run::{Run, Settings, schedule};
use debugspec_harness::server::ServerFile;
use debugspec_harness::{Error, Protocol, Result, text};
use debugspec_replay::{Measured, measure};

use super::target::TargetArgs;
use super::tooling;
use super::{files, running};
use crate::{FAILED, Suite};

const EXAMPLES: &str = "Examples:
  debugspec manifest -o manifest.toml -- ./my-server --port {port}
  debugspec manifest --dap -- ./my-adapter";

/// Write a manifest: the commands or capabilities that a server has, and the features of clients that work with it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Manifest {
    /// Write it to this file, not to standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Try the commands of another revision: a file or folder of official JSON, an npm version, or a server's URL
    #[arg(long, value_name = "REVISION")]
    protocol: Option<PathBuf>,

    #[command(flatten)]
    target: TargetArgs,
}

impl Manifest {
    pub fn run(self) -> Result<ExitCode> {
        // The manifest that a server file names is the one to write.
        let server = ServerFile { manifest: None, ..self.target.resolve()? };
        let inputs = [files::of_server(&server), self.protocol.iter().flat_map(files::of_revision).collect()].concat();
        text::refuse_clashes(self.output.as_deref().as_slice(), &inputs)?;
        let target = server.target.clone();
        let model = super::protocol::model(self.protocol.as_deref(), target.protocol)?;
        let run = Run::new(Settings { model, ..Settings::new(target) }, Vec::new());
        let cx = run.context();
        let run = cx.run();
        let bar = terminal::progress_bar(run.model().commands.len());
        let progress = |kind, remaining| {
            bar.set_message(format!("{kind} session"));
            bar.set_position(bar.length().unwrap_or_default() - remaining as u64);
        };
        let measured = schedule::runtime().block_on(measure(&cx, progress));
        bar.finish_and_clear();
        let Measured { mut manifest, mishaps } =
            match measured.and_then(|measured| unless_empty(run.settings.target.protocol, measured)) {
                Ok(measured) => measured,
                Err(Stop::Error(cause)) => return Err(Error::new(cause)),
                Err(stop) => {
                    text::say(format!("no manifest was written: {}", text::printable(stop.message())));
                    return Ok(ExitCode::from(FAILED));
                }
            };
        let (model, protocol) = (run.settings.model.clone(), run.settings.target.protocol);
        // Its server may hold the only port that the command can have.
        drop(cx);
        manifest.features = working_features(
            Suite::new(Ok(ServerFile { own_manifest: None, known_failures: None, ..server })).model(model),
        )?;
        let heading = tooling::of(protocol).manifest_heading();
        let toml = format!("{heading}{}", manifest.to_toml());
        match &self.output {
            Some(file) => text::write(file, toml)?,
            None => super::print(&toml),
        }
        mishaps.iter().for_each(|mishap| text::say(format!("unmeasured: {}", text::printable(mishap))));
        for (kind, claims) in &manifest.sessions {
            text::say(format!(
                "{kind} sessions: {} methods, and {} unmeasured",
                claims.methods.len(),
                claims.unmeasured.len()
            ));
        }
        if manifest.sessions.is_empty() {
            text::say(format!("{} capabilities", manifest.capabilities.len()));
        }
        text::say(format!("{} features of clients work", manifest.features.len()));
        Ok(ExitCode::SUCCESS)
    }
}

fn working_features(suite: Suite) -> Result<BTreeSet<String>> {
    let run = Arc::new(suite.prepare()?);
    let verdicts: Vec<_> = run.cases.iter().filter(|case| case.feature.is_some()).collect();
    running::with_progress(&run, &verdicts, running::jobs(None))?;
    let working = run.clients().into_iter().filter(|client| client.verdict == ClientVerdict::Compatible);
    Ok(working.map(|client| client.feature()).collect())
}

/// Such a manifest would claim nothing, in place of one that did.
fn unless_empty(protocol: Protocol, measured: Measured) -> Outcome<Measured> {
    let has_methods = measured.manifest.sessions.values().any(|claims| !claims.methods.is_empty());
    ensure(
        has_methods || !protocol.facts().has_sessions,
        "the server answered nothing: it has none of the protocol's methods",
    )?;
    Ok(measured)
}
