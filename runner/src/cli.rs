//! The `debugspec-runner` command. It is public only for the binaries in `debugspec`, and is not a stable API.

use std::ffi::OsString;
use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{OnceLock, mpsc};

use clap::{CommandFactory, Parser};

use crate::program::{self, Program};
use crate::{Error, Start, Stream, Target, cdp, dap};

/// The methods and events that the command serves, as a debugspec manifest.
pub const MANIFEST: &str = include_str!("../manifest.toml");

const DEFAULT_ADDRESS: &str = "127.0.0.1:9229";
const DAP_PORT: u16 = 52477;
const DAP_PORT_STEP: usize = 10;
const COULD_NOT_RUN: u8 = 2;

const EXAMPLES: &str = "Examples:
  debugspec-runner --inspect-brk app.js
  debugspec-runner --debug-wait app.js
  debugspec-runner --dap-stdio";

static UNWRITTEN: OnceLock<io::Error> = OnceLock::new();

type Problem = Box<dyn std::error::Error + Send + Sync>;

/// Runs a JavaScript file on QuickJS, and lets Chrome DevTools, an editor or any other CDP or DAP client debug it
#[derive(Parser)]
#[command(name = "debugspec-runner", version, after_help = EXAMPLES)]
struct Arguments {
    /// Listen for CDP clients. ADDR is PORT or HOST:PORT, and port 0 takes a free one
    #[arg(long, group = "cdp", requires = "file", value_name = "ADDR", value_parser = address)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = DEFAULT_ADDRESS)]
    inspect: Option<SocketAddr>,
    /// Listen, wait for a CDP client, and stop at the first statement
    #[arg(long, group = "cdp", requires = "file", value_name = "ADDR", value_parser = address)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = DEFAULT_ADDRESS)]
    inspect_brk: Option<SocketAddr>,
    /// Listen for DAP clients on port 52477, or the next free one in steps of 10
    #[arg(long, conflicts_with = "debug_wait")]
    debug: bool,
    /// As --debug, and hold FILE until a client has attached and set its breakpoints
    #[arg(long)]
    debug_wait: bool,
    /// Listen for DAP clients on exactly this port. 0 takes a free one
    #[arg(long, value_name = "N")]
    debug_port: Option<u16>,
    /// Serve one DAP client on standard input and output, and end when it leaves
    #[arg(long, conflicts_with_all = ["debug", "debug_wait", "debug_port"])]
    dap_stdio: bool,
    /// A script, or a module if it ends in .mjs or uses module syntax. Without it, DAP clients launch their own
    #[arg(required_unless_present_any = ["debug", "debug_wait", "debug_port", "dap_stdio"])]
    file: Option<PathBuf>,
}

/// The description of the command line, for shell completions.
pub fn command() -> clap::Command {
    Arguments::command()
}

/// Runs the command line, whose first item is the program's name.
pub fn main(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> ExitCode {
    let status = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => match &arguments.file {
            Some(file) => run(&arguments, file),
            None => serve_launches(&arguments),
        },
        Err(mistake) if mistake.use_stderr() => mistake.exit(),
        Err(help) => {
            remember(help.print());
            Ok(0)
        }
    };
    let unwritten = UNWRITTEN.get().map(|cause| format!("standard output cannot be written: {cause}"));
    status
        .and_then(|status| unwritten.map_or(Ok(status), |problem| Err(problem.into())))
        .unwrap_or_else(|problem| {
            say(&format!("error: {problem}"));
            COULD_NOT_RUN
        })
        .into()
}

fn run(arguments: &Arguments, file: &Path) -> Result<u8, Problem> {
    let program = Program::load(file)?;
    let address = arguments.inspect.or(arguments.inspect_brk);
    let listens_for_dap = arguments.debug || arguments.debug_wait || arguments.debug_port.is_some();
    let start = match arguments.inspect_brk {
        Some(_) => Start::Break,
        None if arguments.debug_wait || arguments.dap_stdio => Start::Wait,
        None => Start::Run,
    };
    let builder = program::target().title(file.display().to_string()).url(&program.url).start(start);
    let builder = if arguments.dap_stdio { builder.output(|_, _| {}) } else { builder.output(print) };
    let target = builder.debuggable(address.is_some() || listens_for_dap || arguments.dap_stdio).spawn()?;
    let _inspector = address.map(|address| listen_for_cdp(address, &target)).transpose()?;
    let bind = |address| dap::Server::bind(address, &target);
    let adapter = listens_for_dap.then(|| listen_for_dap(arguments.debug_port, bind)).transpose()?;

    let (report, status) = mpsc::channel();
    target.post(move |host| {
        // An error in code that DevTools evaluated should not take the program down.
        let status = program.run(host, address.is_some());
        if host.controller.has_clients() && !host.target().is_closed() {
            say("Waiting for the debugger to disconnect...");
            host.run_while(|controller, _| controller.has_clients());
        }
        _ = report.send(status);
    });
    if arguments.dap_stdio {
        dap::serve_stdio(dap::Connection::open(&target))?;
        target.close();
    }
    // The task is dropped unrun only if a client has closed the target first.
    let status = status.recv().unwrap_or(if target.is_closed() { 0 } else { COULD_NOT_RUN });
    // A client that has terminated the program still sends `disconnect`.
    adapter.into_iter().for_each(dap::Server::drain);
    Ok(status)
}

/// Each client gets an engine of its own, which lasts as long as its connection.
fn serve_launches(arguments: &Arguments) -> Result<u8, Problem> {
    let connect = || {
        let target = program::target().start(Start::Wait).output(|_, _| {}).spawn()?;
        Ok(dap::Connection::with_launcher(&target, Some(launch)))
    };
    if arguments.dap_stdio {
        dap::serve_stdio(connect()?)?;
        return Ok(0);
    }
    let _adapter = listen_for_dap(arguments.debug_port, |address| dap::Server::start(address, None, connect))?;
    loop {
        std::thread::park();
    }
}

fn launch(target: &Target, file: &Path, run: u32) -> Result<(), String> {
    let program = Program::load(file)?;
    target.post(move |host| match host.controller.begin_run(run) {
        Ok(true) => _ = program.run(host, false),
        Ok(false) => {}
        Err(error) => {
            say(&format!("error: {error}"));
            host.controller.exit(COULD_NOT_RUN);
        }
    });
    Ok(())
}

fn listen_for_cdp(address: SocketAddr, target: &Target) -> Result<cdp::Server, Error> {
    let inspector = cdp::Inspector::new();
    inspector.add(target);
    let server = cdp::Server::bind(address, &inspector)?;
    if !address.ip().is_loopback() {
        say(&format!("warning: anyone who can reach {address} can run code as you"));
    }
    say(&format!("Debugger listening on {}", server.url(target)));
    Ok(server)
}

fn listen_for_dap(
    port: Option<u16>,
    bind: impl Fn(SocketAddr) -> Result<dap::Server, Error>,
) -> Result<dap::Server, Error> {
    let bind = |port| bind((Ipv4Addr::LOCALHOST, port).into());
    let is_taken = |bound: &Result<_, _>| matches!(bound, Err(Error::Listen { source, .. }) if source.kind() == io::ErrorKind::AddrInUse);
    let first_free = || (DAP_PORT..=u16::MAX).step_by(DAP_PORT_STEP).map(bind).find(|bound| !is_taken(bound));
    let server = port.map(bind).or_else(first_free).unwrap_or_else(|| bind(DAP_PORT))?;
    say(&format!("Debug adapter listening on tcp://{}", server.address()));
    Ok(server)
}

fn address(text: &str) -> Result<SocketAddr, String> {
    if let Ok(port) = text.parse::<u16>() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let found = text.to_socket_addrs().map_err(|error| format!("expected PORT or HOST:PORT ({error})"))?;
    found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "the host has no address".into())
}

fn print(stream: Stream, line: &str) {
    if stream == Stream::Stdout { remember(writeln!(io::stdout(), "{line}")) } else { say(line) }
}

/// Keeps a failure of standard output for the exit status. A reader that has gone, as `head` does, is none.
fn remember(written: io::Result<()>) {
    if let Some(cause) = written.err().filter(|cause| cause.kind() != io::ErrorKind::BrokenPipe) {
        UNWRITTEN.get_or_init(|| cause);
    }
}

fn say(line: &str) {
    // In one write, so that whoever watches for the banner never sees half of it.
    _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}
