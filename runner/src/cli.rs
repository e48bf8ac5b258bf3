//! The `debugspec-runner` command. It is here only so that a binary in another package can be a thin `main`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::mpsc;

use clap::Parser;
use url::Url;

use crate::cdp::{Inspector, Server};
use crate::{Error, Host, Start, Target};

/// The methods and events that the command serves, as a debugspec manifest.
pub const MANIFEST: &str = include_str!("../manifest.toml");

const DEFAULT_ADDRESS: &str = "127.0.0.1:9229";
const SCRIPT_FAILED: u8 = 1;
const COULD_NOT_RUN: u8 = 2;

type Problem = Box<dyn std::error::Error + Send + Sync>;

/// Runs a JavaScript file on QuickJS, and lets Chrome DevTools or any other CDP client debug it
#[derive(Parser)]
#[command(name = "debugspec-runner", version)]
struct Arguments {
    /// Listen for debuggers. ADDR is PORT or HOST:PORT, and port 0 takes a free one
    #[arg(long, group = "mode", value_name = "ADDR", value_parser = address)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = DEFAULT_ADDRESS)]
    inspect: Option<SocketAddr>,
    /// Listen, wait for a debugger, and stop at the first statement
    #[arg(long, group = "mode", value_name = "ADDR", value_parser = address)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = DEFAULT_ADDRESS)]
    inspect_brk: Option<SocketAddr>,
    /// A script, or a module if it ends in .mjs or uses module syntax
    file: PathBuf,
}

/// Runs the command line, whose first item is the program's name.
pub fn main(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> ExitCode {
    let arguments = Arguments::parse_from(arguments);
    run(&arguments)
        .unwrap_or_else(|problem| {
            say(&format!("error: {problem}"));
            COULD_NOT_RUN
        })
        .into()
}

fn run(arguments: &Arguments) -> Result<u8, Problem> {
    let unreadable = |error| format!("cannot read {}: {error}", arguments.file.display());
    let path = arguments.file.canonicalize().map_err(unreadable)?;
    let source = read(&path).map_err(unreadable)?;
    let url = Url::from_file_path(&path).map_err(|()| format!("{} has no file URL", path.display()))?.to_string();
    let is_module =
        path.extension().is_some_and(|extension| extension == "mjs") || crate::engine::has_module_syntax(&source);

    let address = arguments.inspect.or(arguments.inspect_brk);
    let start = if arguments.inspect_brk.is_some() { Start::Break } else { Start::Run };
    let title = arguments.file.display().to_string();
    let target =
        Target::builder().modules(import).title(title).url(&url).start(start).debuggable(address.is_some()).spawn()?;
    let server = address.map(|address| listen(address, &target)).transpose()?;

    let (report, status) = mpsc::channel();
    let is_listening = server.is_some();
    target.post(move |host| {
        let outcome = if is_module { host.run_module(&url, &source) } else { host.run_script(&url, &source) };
        _ = report.send(finish(host, outcome, is_listening));
    });
    // The task is dropped unrun only if a client has closed the target first.
    Ok(status.recv().unwrap_or(if target.is_closed() { 0 } else { COULD_NOT_RUN }))
}

/// Runs the event loop dry, waits for the debuggers to leave, and gives the exit status.
fn finish(host: &mut Host, outcome: Result<(), Error>, is_listening: bool) -> u8 {
    if !matches!(outcome, Err(Error::Uncaught(_))) {
        // An error in code that a debugger evaluated should not take the program down.
        host.run_while(|controller, has_timers| has_timers && (is_listening || !controller.has_uncaught()));
    }
    let status = if host.has_uncaught_error() && !host.target().is_closed() { SCRIPT_FAILED } else { 0 };
    host.controller.cancel_timers();
    if host.controller.has_clients() && !host.target().is_closed() {
        say("Waiting for the debugger to disconnect...");
        host.controller.end_context();
        host.run_while(|controller, _| controller.has_clients());
    }
    status
}

fn listen(address: SocketAddr, target: &Target) -> Result<Server, Error> {
    let inspector = Inspector::new();
    inspector.add(target);
    let server = Server::bind(address, &inspector)?;
    if !address.ip().is_loopback() {
        say(&format!("warning: anyone who can reach {address} can run code as you"));
    }
    say(&format!("Debugger listening on {}", server.url(target)));
    Ok(server)
}

fn import(url: &str) -> io::Result<String> {
    let path = Url::parse(url).ok().and_then(|url| url.to_file_path().ok());
    read(&path.ok_or_else(|| io::Error::other("only paths and file URLs can be imported"))?)
}

fn read(path: &Path) -> io::Result<String> {
    let bytes = std::fs::read(path)?;
    Ok(String::from_utf8_lossy(bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&bytes)).into_owned())
}

fn address(text: &str) -> Result<SocketAddr, String> {
    if let Ok(port) = text.parse::<u16>() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let found = text.to_socket_addrs().map_err(|error| format!("expected PORT or HOST:PORT ({error})"))?;
    found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "the host has no address".into())
}

fn say(line: &str) {
    // In one write, so that whoever watches for the banner never sees half of it.
    _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}
