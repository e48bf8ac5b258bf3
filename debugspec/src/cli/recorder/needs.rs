//! `recorder needs`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use debugspec_handshakes::client::Client;
use debugspec_handshakes::needs::Needs as Measured;
use debugspec_harness::report::terminal;
use debugspec_harness::{Error, Result, text};
use debugspec_recorder::needs::{Opening, Plan, Progress, Sort, measure};
use debugspec_recorder::show::one_line;

use super::own;
use crate::cli::files;
use crate::cli::target::TargetArgs;

const EXAMPLES: &str = "Without --client, COMMAND is the client, as for `recorder capture`.

Examples:
  recorder needs --client playwright -o playwright.page.needs.json
  recorder needs --client puppeteer@24.41.0 --filter Audits.enable
  recorder needs --client mine/client.toml -o mine/main.needs.json
  recorder needs --server chromium -o mine.needs.json -- node my-script.js {url} {origin}";

/// Measure which methods, events, fields and orders a client cannot do without
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group(clap::ArgGroup::new("target").multiple(true)))]
#[command(mut_arg("server", |server| server.conflicts_with("url")))]
#[command(mut_args = super::under_target_heading)]
pub struct Needs {
    /// As for `recorder capture`
    #[arg(long, value_name = "NAME|FILE[@VERSION]", required_unless_present = "command")]
    client: Option<String>,

    /// As for `recorder capture`
    #[arg(long = "as", value_name = "NAME[@VERSION]", conflicts_with = "client")]
    client_name: Option<String>,

    /// As for `recorder capture`
    #[arg(long, value_name = "NAME")]
    scenario: Option<String>,

    /// Only the methods and events that match, such as 'Network.*'
    #[arg(long, value_name = "GLOB")]
    filter: Vec<String>,

    /// Only these sorts of habit [default: all, or for a feature methods and events]
    #[arg(long, value_name = "SORT", value_delimiter = ',')]
    only: Vec<Sort>,

    /// Withhold up to this many methods or events at once, which is quicker if the client needs few of them
    #[arg(long, value_name = "N", default_value = "1")]
    together: NonZeroUsize,

    /// Keep what the output file has settled already, and measure the rest
    #[arg(long, requires = "output")]
    resume: bool,

    /// How many servers to run side by side [default: two for each core, up to 8]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Write the result as JSON. It belongs beside its recording: x.needs.json for x.jsonl
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    target: TargetArgs,
}

impl Needs {
    pub async fn run(mut self) -> Result<ExitCode> {
        crate::cli::clean_up_on_interrupt();
        let client = self.client()?;
        let scenario = client.scenario(self.scenario.as_deref())?;
        let server = super::server(&self.target, &client, scenario)?;
        let (mut inputs, target) = ([files::of_server(&server), files::of_client(&client)].concat(), server.target);
        inputs.retain(|file| !file.to_string_lossy().ends_with(".needs.json"));
        text::refuse_clashes(self.output.as_deref().as_slice(), &inputs)?;
        let earlier = self.output.as_deref().filter(|file| self.resume && file.exists());
        let earlier = earlier.map(Measured::load).transpose()?;
        let driver = debugspec_smoke::prepare(&client, target.timeout).await?;
        // Many runs only wait to see whether the client hangs.
        let twice_the_cores = || std::thread::available_parallelism().map_or(2, |cores| (2 * cores.get()).min(8));
        let jobs = self.jobs.map_or_else(twice_the_cores, NonZeroUsize::get);
        let bar = terminal::progress_bar(0);
        let progress = |progress| match progress {
            Progress::Planned(runs) => bar.inc_length(runs as u64),
            Progress::RunEnded => bar.inc(1),
        };
        let plan = Plan {
            driver: &*driver,
            scenario,
            target,
            jobs,
            filters: &self.filter,
            sorts: &self.only,
            together: self.together.get(),
            opening: Opening::of(&client, scenario)?,
            earlier,
            progress: &progress,
        };
        let measured = measure(&plan).await;
        bar.finish_and_clear();
        let measured = measured?;
        crate::cli::print(&describe(&measured, bar.position()));
        if let Some(file) = &self.output {
            text::write(file, text::inert_json(&measured.to_json()))?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn client(&mut self) -> Result<Client> {
        if let Some(name) = &self.client {
            return Client::named(name);
        }
        if self.target.pipe || self.target.dap {
            return Err(Error::new("with --pipe or --dap, COMMAND is the server: name the client with --client"));
        }
        let words = std::mem::take(&mut self.target.command);
        let software = self.client_name.as_deref().map_or_else(|| own::name_of(&words), own::named);
        Ok(Client { version: Some(software.version), ..Client::of_command(software.name, words) })
    }
}

fn describe(Measured { client, version, scenario, needs, survives, unsettled, .. }: &Measured, runs: u64) -> String {
    let needed = needs.iter().map(|need| format!("needs {}: at {}, {}", need.habit, need.step, need.symptom));
    let doubtful = unsettled.iter().map(|habit| format!("sometimes needs {habit}"));
    let (count, spared) = (needs.len(), survives.len());
    let summary =
        format!("{client} {version}, scenario {scenario}: needs {count}, survives without {spared} ({runs} runs)");
    needed.chain(doubtful).chain([summary]).map(|line| one_line(&line) + "\n").collect()
}
