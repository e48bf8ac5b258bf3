//! `recorder capture`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use debugspec_handshakes::client::{Client, Scenario};
use debugspec_handshakes::{Reader, Writer, elide};
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::run::{Run, Settings};
use debugspec_harness::server::quoted;
use debugspec_harness::{Error, Result, text};
use debugspec_recorder::capture::{self, Options};
use debugspec_recorder::driver::Driver;
use debugspec_recorder::import::refuse_same_file;
use debugspec_recorder::protocols;
use debugspec_recorder::show::{Summary, title};

use super::ending::{Captured, Ending, until_the_end};
use super::own::{self, OwnClient};
use crate::FAILED;
use crate::cli::target::{DEFAULT_FILE, TargetArgs};
use crate::cli::{files, tooling};

const EXAMPLES: &str =
    "Without --client, COMMAND is the client to record: {url} is the address to connect to, {executable}
what to launch in place of a browser, and {origin} a site with pages to visit. With no COMMAND either, the recorder
listens until Ctrl-C. With --dap or --pipe, COMMAND is the server, and a client starts the recorder in its place.

Examples:
  recorder capture --client puppeteer@latest --scenario tour -o tour.jsonl
  recorder capture --client mine/client.toml -o mine/main.jsonl
  recorder capture --url http://127.0.0.1:9222 -o mine.jsonl -- node my-script.js {url}
  recorder capture --url http://127.0.0.1:9222 --listen 9223 -o mine.jsonl
  recorder capture --url tcp://127.0.0.1:4711 --listen 4712 -o editor.jsonl
  recorder capture --dap -o editor.jsonl -- ./my-adapter";

/// Record a client's conversation with a server
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group(clap::ArgGroup::new("target").multiple(true)))]
#[command(mut_arg("server", |server| server.conflicts_with("url")))]
#[command(mut_args = super::under_target_heading)]
pub struct Capture {
    /// A bundled client, such as puppeteer, or a client file; with another version or tag of its package if you like
    #[arg(long, value_name = "NAME|FILE[@VERSION]")]
    client: Option<String>,

    /// One of the client's scenarios, such as page, tour or engine [default: its first]
    #[arg(long, value_name = "NAME", requires = "client")]
    scenario: Option<String>,

    /// What the recording calls a client of your own [default: its command, or what an editor calls itself]
    #[arg(long = "as", value_name = "NAME[@VERSION]", conflicts_with = "client")]
    client_name: Option<String>,

    /// The recording to write
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,

    /// The proxy's port on 127.0.0.1 [default: any free one]
    #[arg(long, value_name = "PORT")]
    listen: Option<u16>,

    /// Let in a client that sends this Origin, in which {port} is the proxy's; may be repeated
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<String>,

    /// Keep passwords, tokens, cookies and environments, and the tabs that the client never worked in
    #[arg(long)]
    keep_secrets: bool,

    /// Leave out injected scripts, sources, images and this machine's paths, as the bundled recordings do
    #[arg(long)]
    elide: bool,

    #[command(flatten)]
    target: TargetArgs,
}

impl Capture {
    pub async fn run(mut self) -> Result<ExitCode> {
        self.refuse_inputs()?;
        if self.elide && self.output.exists() && !self.output.is_file() {
            return Err(Error::in_file(&self.output, "is not a file, and --elide rewrites the recording at the end"));
        }
        let Captured { ending, file } = match self.client.take() {
            Some(client) => self.record_scenario(&Client::named(&client)?).await?,
            None => self.record_own_client().await?,
        };
        match file {
            Some(file) => self.finish(file)?,
            None => text::say(format!("No conversation took place, so {} was not written.", self.output.display())),
        }
        match ending {
            Ending::Client(Ok(())) => Ok(ExitCode::SUCCESS),
            Ending::Client(Err(stop @ (Stop::Error(_) | Stop::Unsupported(_)))) => Err(Error::new(stop.message())),
            Ending::Client(Err(stop)) => {
                text::say(text::printable(stop.message()));
                Ok(ExitCode::from(FAILED))
            }
            Ending::Interrupted(status) => Ok(ExitCode::from(status)),
        }
    }

    async fn record_scenario(&self, client: &Client) -> Result<Captured> {
        let scenario = client.scenario(self.scenario.as_deref())?;
        let inputs = files::of_client(client);
        inputs.iter().try_for_each(|input| refuse_same_file(input, &self.output, "is also an input"))?;
        let target = super::server(&self.target, client, scenario)?.target;
        let driver = debugspec_smoke::prepare(client, target.timeout).await?;
        let cx = Run::new(Settings::new(target), Vec::new()).context();
        let attempt = cx.attempt("the capture", async |cx| self.drive(&cx, &*driver, scenario).await).await;
        attempt.death.inspect(|death| text::say(text::printable(&format!("{death}{}", quoted(&attempt.stderr)))));
        attempt.value.map_err(|stop| match stop {
            Stop::Unsupported(_) => Error::new(stop.at(format!("scenario {}", scenario.name)).message()),
            stop => Error::new(stop.message()),
        })
    }

    async fn drive(&self, cx: &Cx, driver: &dyn Driver, scenario: &Scenario) -> Outcome<Captured> {
        let target = &cx.run().settings.target;
        let stage = protocols::live(target.protocol)?.stage(cx, scenario).await?;
        let file =
            Writer::create(&self.output, &stage.header(driver.client(), Some(&scenario.name)), self.keep_secrets)?;
        let mut options = Options { file: Some(file), port: self.listen, ..driver.options() };
        options.conduct.origins.extend_from_slice(&self.allow_origin);
        let captured = until_the_end(capture::Capture::start(&*stage, options).await?, false, async |capture| {
            let outcome = driver.drive(&scenario.name, capture, target.timeout).await;
            outcome.map_err(|stop| capture.current_step().iter().fold(stop, |it, step| it.at(format!("step {step}"))))
        });
        Ok(captured.await?)
    }

    async fn record_own_client(&mut self) -> Result<Captured> {
        let may_wrap = self.target.dap || self.target.pipe;
        let words = if may_wrap { Vec::new() } else { std::mem::take(&mut self.target.command) };
        let target = self.target.resolve_or(super::no_server)?.target;
        let recording = tooling::of(target.protocol).record(OwnClient {
            target,
            words,
            name: self.client_name.as_deref().map(own::named),
            output: &self.output,
            port: self.listen,
            origins: &self.allow_origin,
            keep_secrets: self.keep_secrets,
            elide: self.elide,
            may_wrap,
        });
        recording.await
    }

    /// A slip of the hand must not put the recording in place of the client's script or the server file.
    fn refuse_inputs(&self) -> Result<()> {
        let server_file = self.target.server.as_deref().unwrap_or(DEFAULT_FILE);
        let mut inputs = self.target.command.iter().map(String::as_str).chain([server_file]);
        inputs.try_for_each(|input| refuse_same_file(Path::new(input), &self.output, "is also an input"))
    }

    fn finish(&self, file: Writer) -> Result<()> {
        file.finish()?;
        if self.output.is_file() {
            if self.elide {
                let mut recording = Reader::open(&self.output)?.finish()?;
                elide::recording(&mut recording);
                recording.save(&self.output)?;
            }
            let mut reader = Reader::open(&self.output)?;
            let mut summary = Summary::new(&reader.header);
            reader.by_ref().try_for_each(|entry| entry.map(|entry| summary.add(&entry)))?;
            text::say(format!("Wrote {}: {}: {}", self.output.display(), title(&reader.header), summary.counts()));
        }
        Ok(())
    }
}
