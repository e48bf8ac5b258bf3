//! An executable that a client launches in place of a browser, and that leads it through the proxy.
//!
//! It is a shell script, since a test binary that links this crate has no subcommand to start. Each run of it makes a
//! folder with its arguments and two named pipes, and lives for as long as the proxy holds the second open.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use debugspec_harness::case::outcome::Stop;
use debugspec_harness::wire::pipe::PipeEnds;
use debugspec_harness::wire::stream::Stream;
use debugspec_harness::wire::traffic::Traffic;
use debugspec_harness::wire::transport::Transport;
use debugspec_harness::{Error, Result, platform, text};
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use tokio::process::{ChildStdin, ChildStdout};
use tokio_tungstenite::tungstenite::protocol::Role;

use super::bridge::bridge;
use super::shared::Shared;
use super::upstream::{self, Refusal};
use super::{front, relay};
use crate::child;
use crate::port::listen;

pub const PIPE_ARGUMENT: &str = "--remote-debugging-pipe";
const POLL: Duration = Duration::from_millis(10);

const EXECUTABLE: &str = r#"#!/bin/sh
here=${0%/*}
[ "$1" != --version ] || exec cat "$here/version"
run=$(mktemp -d "$here/run.XXXXXX") && mkfifo "$run/from" "$run/to" || exit
printf '%s\0' "$@" >"$run/partial" && mv "$run/partial" "$run/arguments" || exit
case " $* " in
*" --remote-debugging-pipe"*)
  cat <&3 >"$run/from" &
  cat "$run/to" >&4
  kill $! 2>/dev/null || :
  ;;
*)
  : >"$run/from"
  exec cat "$run/to" >&2
  ;;
esac
"#;

/// Opening a named pipe waits for its other end, so a child does that, which can be killed.
const OTHER_END: &str = r#"cat "$0/from" & exec cat >"$0/to""#;

/// Gives the folder that has to stay, and the executable's path.
pub fn offer(shared: &Arc<Shared>) -> io::Result<(TempDir, String)> {
    let folder = platform::scratch()?;
    let executable = folder.path().join("browser");
    platform::write_script(&executable, EXECUTABLE)?;
    let product = shared.settings.server.surface.product.as_deref().unwrap_or("unknown");
    std::fs::write(folder.path().join("version"), product.replace('/', " ") + "\n")?;
    shared.spawn(watch(folder.path().into(), Arc::clone(shared)));
    Ok((folder, executable.to_string_lossy().into()))
}

async fn watch(folder: PathBuf, shared: Arc<Shared>) {
    let mut seen = HashSet::new();
    loop {
        let runs = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        for run in runs.filter(|run| run.join("arguments").exists() && seen.insert(run.clone())) {
            let own = Arc::clone(&shared);
            shared.spawn(async move {
                if let Err(cause) = serve(&run, &own).await {
                    own.journal.hinder(Stop::Error(format!("the client's launch could not be served: {cause}")));
                }
            });
        }
        tokio::time::sleep(POLL).await;
    }
}

async fn serve(run: &Path, shared: &Arc<Shared>) -> Result<()> {
    shared.was_launched.store(true, Ordering::Relaxed);
    shared.journal.visit().await;
    let arguments = text::read(&run.join("arguments"))?;
    let arguments: Vec<_> = arguments.split('\0').collect();
    let mut command = Command::new("/bin/sh");
    command.args(["-c", OTHER_END]).arg(run).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut other_end = child::spawn(&mut command)?;
    let input = ChildStdin::from_std(other_end.leader.stdin.take().expect("it is piped")).map_err(Error::new)?;
    let output = ChildStdout::from_std(other_end.leader.stdout.take().expect("it is piped")).map_err(Error::new)?;
    let served = match arguments.iter().any(|argument| argument.starts_with(PIPE_ARGUMENT)) {
        true => on_pipe(Stream::Pipes(output, Some(input)), shared).await,
        false => on_port(&arguments, input, shared).await,
    };
    // Its input is closed, so it ends once it has passed the last reply on.
    let _ = tokio::time::timeout(Duration::from_secs(5), child::wait(&mut other_end)).await;
    served
}

async fn on_pipe(stream: Stream, shared: &Arc<Shared>) -> Result<()> {
    let server = match upstream::connect(shared, &shared.settings.path, &[], None).await {
        Ok(server) => server,
        Err(Refusal::Answer(answer)) => return Err(Error::new(format!("the server answered {}", answer.status()))),
        Err(Refusal::Trouble(cause)) => return Err(cause),
    };
    let pipe = PipeEnds::new(stream).open(Traffic::default()).expect("they are new");
    let client = bridge(shared, Transport::Pipe(pipe), Role::Server).await;
    relay::open(shared, "", None).await.run(async { Some(client) }, server).await;
    Ok(())
}

/// Says where to connect in each of the ways that Chromium does. `errors` is the executable's standard error.
async fn on_port(arguments: &[&str], mut errors: ChildStdin, shared: &Arc<Shared>) -> Result<()> {
    let value = |name: &str| {
        let position = arguments.iter().rposition(|it| it.split('=').next() == Some(name))?;
        arguments[position].split_once('=').map(|(_, value)| value).or(arguments.get(position + 1).copied())
    };
    let wanted = value("--remote-debugging-port").and_then(|port| port.parse::<u16>().ok());
    let wanted =
        wanted.ok_or_else(|| Error::new(format!("it gave neither {PIPE_ARGUMENT} nor --remote-debugging-port")))?;
    let (closed, path) = (shared.browser_closed.notified(), &shared.settings.path);
    let own = if wanted == 0 || wanted == shared.address.port { None } else { Some(listen(wanted).await?) };
    let address = own.as_ref().map_or(&shared.address, |own| &own.address);
    if let Some(profile) = value("--user-data-dir").filter(|profile| Path::new(profile).is_absolute()) {
        text::write(&Path::new(profile).join("DevToolsActivePort"), format!("{}\n{path}", address.port))?;
    }
    let banner = format!("\nDevTools listening on ws://{address}{path}\n");
    errors.write_all(banner.as_bytes()).await.map_err(Error::new)?;
    match own {
        Some(own) => tokio::select! {
            () = closed => {}
            () = front::accept(own.listener, Arc::clone(shared)) => {}
        },
        None => closed.await,
    }
    Ok(())
}
