//! The TARGET of a command line.

use std::path::Path;

use debugspec_harness::server::{ServerFile, Target};
use debugspec_harness::{Result, secrets};

use super::runner;

pub const DEFAULT_FILE: &str = "debugspec.toml";

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Target (default: debugspec.toml in this folder, or else the built-in runner)")]
pub struct TargetArgs {
    /// A preset (runner, chromium, node, deno, lightpanda; runner-dap, debugpy, gdb, lldb, js-debug, delve, rdbg, cdt-gdb), or a server file
    #[arg(long, value_name = "NAME|FILE", group = "target")]
    pub server: Option<String>,

    /// A server that is already running, at an http://, https://, ws:// or wss:// URL, or at tcp:// for DAP
    #[arg(long, group = "target")]
    pub url: Option<String>,

    /// Send this header to the server, as in 'Authorization: Bearer TOKEN'; may be repeated
    #[arg(long, value_name = "'NAME: VALUE'")]
    pub header: Vec<String>,

    /// COMMAND speaks CDP on its descriptors 3 and 4, as Chromium does with --remote-debugging-pipe
    #[arg(long, requires = "command", conflicts_with_all = ["server", "url", "dap"])]
    pub pipe: bool,

    /// COMMAND is a debug adapter: over TCP if it has {port}, and otherwise on its standard streams
    #[arg(long, requires = "command", conflicts_with_all = ["server", "url"])]
    pub dap: bool,

    /// The deadline of every wait for the server [default: 10]
    #[arg(long, value_name = "SECONDS")]
    pub timeout: Option<f64>,

    /// The name by which a server in a container reaches this machine
    #[arg(long, value_name = "HOST")]
    pub fixture_host: Option<String>,

    /// A server to start: {port} is a free port, {script} a program for it to run, {tmp} a scratch folder
    #[arg(last = true, value_name = "COMMAND", group = "target")]
    pub command: Vec<String>,
}

impl TargetArgs {
    /// Another server, with the same settings: a preset, a server file or a URL.
    pub fn other(&self, name: &str) -> Result<ServerFile> {
        let mut server = if name.contains("://") { Target::url(name)?.into() } else { runner::named(name)? };
        server.target.timeout = self.timeout.map(Target::seconds).transpose()?.unwrap_or(server.target.timeout);
        Ok(server)
    }

    pub fn resolve(&self) -> Result<ServerFile> {
        self.resolve_or(|| runner::by_default(runner::PRESET))
    }

    /// `otherwise` is the server when no argument and no file names one.
    pub fn resolve_or(&self, otherwise: impl FnOnce() -> Result<ServerFile>) -> Result<ServerFile> {
        let mut server = match (&self.server, &self.url) {
            (Some(name), _) => runner::named(name)?,
            (_, Some(url)) => Target::url(url)?.into(),
            _ if !self.command.is_empty() => Target::command(self.command.clone())?.into(),
            _ if Path::new(DEFAULT_FILE).exists() => ServerFile::load(Path::new(DEFAULT_FILE))?,
            _ => otherwise()?,
        };
        let target = &mut server.target;
        if self.dap {
            target.protocol = super::tooling::chosen(self.dap);
        }
        if self.pipe {
            target.use_pipe()?;
        }
        self.header.iter().try_for_each(|line| target.add_header(line))?;
        target.timeout = self.timeout.map(Target::seconds).transpose()?.unwrap_or(target.timeout);
        target.fixture_host = self.fixture_host.clone().or(target.fixture_host.take());
        Ok(server)
    }

    /// `words` and then these arguments without their secrets, quoted for a shell.
    pub fn command_line(&self, mut words: Vec<String>) -> String {
        let timeout = self.timeout.map(|seconds| seconds.to_string());
        let url = self.url.as_deref().map(secrets::redact_url);
        let flags = [
            ("--server", &self.server),
            ("--url", &url),
            ("--timeout", &timeout),
            ("--fixture-host", &self.fixture_host),
        ];
        words.extend(flags.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value.clone()?])).flatten());
        words.extend(self.header.iter().flat_map(|line| ["--header".into(), secrets::redact(line)]));
        words.extend(self.pipe.then(|| "--pipe".into()));
        words.extend(self.dap.then(|| "--dap".into()));
        words.extend(self.command.first().map(|_| "--".into()));
        words.extend(secrets::redact_command(&self.command));
        shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| words.join(" "))
    }
}
