//! `recorder import`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use debugspec_harness::{Protocol, Result};

/// Turn the log of a client or an adapter into a recording
///
/// It reads the logs of Playwright, Puppeteer, chromedp, rod, ChromeDriver, js-debug, debugpy and Helix, exports of the
/// DevTools Protocol Monitor, HAR files, and plain lines of JSON. It finds out which it has, and says what it changed or left out.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  DEBUG=pw:protocol node test.js 2>bug.log\n  recorder import bug.log -o bug.jsonl")]
pub struct Import {
    log: PathBuf,

    /// The recording to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    /// The messages to take from a log that has both, as js-debug's does [default: cdp]
    #[arg(long, value_parser = protocols())]
    protocol: Option<Protocol>,

    /// Keep passwords, tokens, cookies and environments, and the tabs that the client never worked in
    #[arg(long)]
    keep_secrets: bool,
}

impl Import {
    pub fn run(self) -> Result<ExitCode> {
        let summary = debugspec_recorder::import::convert(&self.log, &self.output, self.protocol, self.keep_secrets)?;
        // Standard output may be where the recording goes.
        debugspec_harness::text::say(summary);
        Ok(ExitCode::SUCCESS)
    }
}

fn protocols() -> impl TypedValueParser<Value = Protocol> {
    let names = Protocol::ALL.map(|protocol| protocol.facts().title.to_lowercase());
    let named = |name: String| Protocol::ALL.into_iter().find(|it| it.facts().title.eq_ignore_ascii_case(&name));
    PossibleValuesParser::new(names.map(|name| &*name.leak())).map(move |name| named(name).unwrap_or_default())
}
