//! `recorder capture`.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use debugspec_handshakes::{Header, Reader, Software, Writer, elide};
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::protocols::cdp::Server;
use debugspec_harness::run::site::Site;
use debugspec_harness::server::Target;
use debugspec_harness::{Error, Protocol, Result, platform, text};
use debugspec_recorder::capture::{self, Options};
use debugspec_recorder::child;
use debugspec_recorder::clients::Release;
use debugspec_recorder::import::refuse_same_file;
use debugspec_recorder::show::{Summary, title};
use debugspec_recorder::stage::Stage;
use debugspec_recorder::wiretap::Wiretap;

use super::wiretap;
use crate::FAILED;
use crate::cli::target::{DEFAULT_FILE, TargetArgs};

const EXAMPLES: &str =
    "Without --client, COMMAND is the client to record: {url} is the address to connect to and {origin}
a site with pages to visit. With no COMMAND either, the recorder listens until Ctrl-C.
With --dap, COMMAND is an adapter, and an editor starts the recorder in its place.

Examples:
  recorder capture --client puppeteer@latest --scenario tour -o tour.jsonl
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
    /// puppeteer, playwright or chrome-remote-interface, with an npm version or tag if you like, or devtools
    #[arg(long, value_name = "NAME[@VERSION]")]
    client: Option<Release>,

    /// page, tour or engine; for devtools, debug or startup [default: page, or debug]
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
            Some(release) => self.record_scenario(&release).await?,
            None => self.record_own_client().await?,
        };
        match file {
            Some(file) => self.finish(file)?,
            None => text::say(format!("No conversation took place, so {} was not written.", self.output.display())),
        }
        match ending {
            Ending::Client(Ok(())) => Ok(ExitCode::SUCCESS),
            Ending::Client(Err(Stop::Error(cause))) => Err(Error::new(cause)),
            Ending::Client(Err(stop)) => {
                text::say(text::printable(stop.message()));
                Ok(ExitCode::from(FAILED))
            }
            Ending::Interrupted(status) => Ok(ExitCode::from(status)),
        }
    }

    async fn record_scenario(&self, release: &Release) -> Result<Captured> {
        let scenario = release.client.scenario(self.scenario.as_deref())?;
        if !self.target.command.is_empty() && (self.target.url.is_some() || self.target.server.is_some()) {
            return Err(Error::new(
                "with --client, `-- COMMAND` starts the server, so --url or --server is one too many",
            ));
        }
        let target = super::resolve(&self.target, scenario)?;
        let driver = super::driver(release).await?;
        let site = Site::start(target.fixture_host.as_deref())?;
        let mut server = Server::start(&target).await.map_err(|stop| Error::new(stop.message()))?;
        let link = server.link();
        let record = async {
            let stage = Stage::set(&target, &link, site.origin(), scenario.subject).await;
            let stage = stage.map_err(|stop| Error::new(stop.at(format!("scenario {}", scenario.name)).message()))?;
            let header = stage.header(driver.client(), Some(scenario.name));
            let capture = self.start(&stage, &header, driver.origin()).await?;
            until_the_end(capture, false, async |capture| {
                let outcome = driver.run(scenario.name, capture, target.timeout).await;
                outcome
                    .map_err(|stop| capture.current_step().iter().fold(stop, |it, step| it.at(format!("step {step}"))))
            })
            .await
        };
        let ending = record.await;
        if let Some(death) = server.examine(&link.watch).await {
            text::say(text::printable(&[vec![death], server.stderr()].concat().join("\n  | ")));
        }
        ending
    }

    async fn record_own_client(&mut self) -> Result<Captured> {
        let words = if self.target.dap { Vec::new() } else { std::mem::take(&mut self.target.command) };
        let unnamed = || Err(Error::new("name a client with --client, or the server of your own client with --url"));
        let target = self.target.resolve_or(unnamed)?.target;
        let named = self.client_name.as_ref().map(|name| Software::from_product(Some(&name.replacen('@', "/", 1))));
        if target.protocol == Protocol::Dap {
            let is_wrapper = wiretap::is_wrapper(&target, self.listen, &words);
            if is_wrapper && self.elide {
                return Err(Error::new("--elide works at the end, and an editor kills its adapter: use --listen"));
            }
            let listener = if is_wrapper { None } else { Some(capture::listen(self.listen.unwrap_or(0)).await?) };
            let tap = Wiretap::new(target, self.output.clone(), self.keep_secrets, named)?;
            return wiretap::record(tap, listener, &words).await;
        }
        let site = Site::start(target.fixture_host.as_deref())?;
        let server = start_for_own_client(&target).await?;
        let stage = Stage::bare(&target, &server.link(), site.origin());
        let program = words.first().and_then(|program| Path::new(program).file_name()?.to_str());
        let capture =
            self.start(&stage, &stage.header(named.unwrap_or(Software::from_product(program)), None), None).await?;
        if !words.is_empty() {
            let (url, origin) = (capture.endpoint.clone(), capture.origin.clone());
            let fill = |word: &String| word.replace("{url}", &url).replace("{origin}", &origin);
            return until_the_end(capture, false, async |_| run_command(&words, fill).await).await;
        }
        let listened = until_the_end(capture, true, async |capture| {
            text::say(format!(
                "Listening on {} for a client of {}. Ctrl-C ends the recording.",
                capture.endpoint, target.name
            ));
            text::say(format!("A replay can visit the pages at {}/", capture.origin));
            std::future::pending().await
        });
        listened.await
    }

    async fn start(&self, stage: &Stage, header: &Header, client_origin: Option<String>) -> Result<capture::Capture> {
        let port = capture::listen(self.listen.unwrap_or(0)).await?;
        let file = Writer::create(&self.output, header, self.keep_secrets)?;
        capture::Capture::start(stage, port, Options { file: Some(file), client_origin, tampering: None })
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

pub(super) struct Captured {
    pub ending: Ending,
    /// None if what is at the output is to stay.
    pub file: Option<Writer>,
}

pub(super) enum Ending {
    Client(Outcome),
    /// With the exit status for the signal.
    Interrupted(u8),
}

/// A server that was running is left as it is: if it waits for a debugger, that is for the client to see.
async fn start_for_own_client(target: &Target) -> Result<Server> {
    if target.is_launched() {
        return Server::start(target).await.map_err(|stop| Error::new(stop.message()));
    }
    Server::start_held(target).await
}

/// `is_listening` says that Ctrl-C is how it is meant to end.
async fn until_the_end(
    capture: capture::Capture,
    is_listening: bool,
    client: impl AsyncFnOnce(&capture::Capture) -> Outcome,
) -> Result<Captured> {
    let ending = tokio::select! {
        // The signals are taken over before the client is told where to connect.
        biased;
        status = platform::interrupted() => if is_listening { Ending::Client(Ok(())) } else { Ending::Interrupted(status) },
        outcome = client(&capture) => Ending::Client(outcome),
        () = capture.failure() => Ending::Client(Ok(())),
    };
    let went_well = matches!(ending, Ending::Client(Ok(())));
    let file = capture.into_file().await?.filter(|file| file.is_worth_keeping() || (went_well && file.has_heard()));
    Ok(Captured { ending, file })
}

pub(super) async fn run_command(words: &[String], fill: impl Fn(&String) -> String) -> Outcome {
    let mut command = Command::new(&words[0]);
    // In a process group of its own, a child that read from the terminal would be stopped.
    let mut client = child::spawn(command.args(words[1..].iter().map(fill)).stdin(Stdio::null()))?;
    match child::wait(&mut client).await {
        status if status.success() => Ok(()),
        status => Err(Stop::failed(format!("the client `{}` failed ({status})", words[0]))),
    }
}
