//! Running a command of a server file, and waiting until it listens or has ended.

use std::fmt::Display;
use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Arc;

use tokio::process::{ChildStdin, ChildStdout};
use tokio::time::Instant;

use super::{Launch, Output, POLL, Place, quoted};
use crate::platform::{self, Group};
use crate::wire::http::Address;
use crate::wire::stream::Stream;
use crate::{Error, Result};

#[derive(Debug)]
pub struct Process {
    pub output: Output,
    name: String,
    // The group comes before the place, so that nothing writes to the folder while it is removed.
    group: Group,
    place: Arc<Place>,
}

impl Process {
    /// Keeps what it prints on either stream.
    pub fn start(launch: &Launch, place: &Arc<Place>) -> Result<Self> {
        Self::start_with(launch, place, false)
    }

    /// Starts a server that is spoken to on its standard streams.
    pub fn start_on_stdio(launch: &Launch, place: &Arc<Place>) -> Result<(Self, Stream)> {
        let mut process = Self::start_with(launch, place, true)?;
        let child = &mut process.group.leader;
        let (output, input) = child.stdout.take().zip(child.stdin.take()).expect("both are piped");
        let output = ChildStdout::from_std(output).map_err(Error::new)?;
        Ok((process, Stream::Pipes(output, Some(ChildStdin::from_std(input).map_err(Error::new)?))))
    }

    /// Starts a server that reads on its descriptor 3 and writes on 4. What it prints is kept.
    pub fn start_on_descriptors(launch: &Launch, place: &Arc<Place>) -> Result<(Self, Stream)> {
        let program = launch.locate(|name| place.fill(name))?;
        let words = platform::with_streams_on_3_and_4(&program.to_string_lossy(), &launch.arguments);
        let wrapped = Launch { programs: words[..1].into(), arguments: words[1..].into(), ..launch.clone() };
        let (process, stream) = Self::start_on_stdio(&wrapped, place)?;
        Ok((Self { name: program.file_name().unwrap_or_default().to_string_lossy().into(), ..process }, stream))
    }

    /// Waits until it has printed what [`Launch::ready`] names, if that names anything.
    pub async fn await_ready(&mut self, launch: &Launch) -> Result<()> {
        self.await_ready_as("the server", launch).await
    }

    pub async fn await_ready_as(&mut self, role: &str, launch: &Launch) -> Result<()> {
        let (ready, limit) = (launch.ready.as_deref().unwrap_or_default(), launch.start_timeout);
        let look = || if self.output.is_ready() { Some(None) } else { self.exit().map(Some) };
        match super::poll(Instant::now() + limit, look).await {
            Some(Some(status)) if !self.output.is_ready() => {
                Err(self.error_as(role, format!("ended before it printed {ready:?} ({status})")))
            }
            Some(_) => Ok(()),
            None => Err(self.error_as(role, format!("did not print {ready:?} within {limit:?}"))),
        }
    }

    /// The first connection to it. No other is made to see whether it listens, as some servers take only one.
    pub async fn connect(&mut self, launch: &Launch) -> Result<(Stream, Address)> {
        self.await_ready(launch).await?;
        let port = launch.mentions("{port}").then_some(self.place.port);
        let deadline = Instant::now() + launch.start_timeout;
        loop {
            let number = port.or_else(|| self.output.advertised_url()?.port());
            // A server that binds the name localhost may get either.
            for address in number.into_iter().flat_map(|port| {
                ["127.0.0.1", "[::1]"].map(|host| Address { host: host.into(), ..Address::loopback(port) })
            }) {
                if let Ok(stream) = address.connect(launch.start_timeout).await {
                    return Ok((stream, address));
                }
            }
            if let Some(status) = self.exit() {
                return Err(self.error(format!("exited before it listened ({status})")));
            }
            if Instant::now() > deadline {
                let limit = launch.start_timeout;
                return Err(self.error(match port {
                    Some(port) => format!("did not listen on 127.0.0.1:{port} or [::1]:{port} within {limit:?}"),
                    None => format!("printed no ws:// address within {limit:?}, and its command has no {{port}}"),
                }));
            }
            tokio::time::sleep(POLL).await;
        }
    }

    pub fn id(&self) -> u32 {
        self.group.leader.id()
    }

    pub fn exit(&mut self) -> Option<ExitStatus> {
        self.group.exit_status().inspect(|_| self.output.wait_for_end())
    }

    /// Its exit status, if it ends by the deadline.
    pub async fn ended(&mut self, deadline: Instant) -> Option<ExitStatus> {
        super::poll(deadline, || self.exit()).await
    }

    /// Says what the server did, with what it printed.
    pub fn error(&self, what: impl Display) -> Error {
        self.error_as("the server", what)
    }

    pub fn error_as(&self, role: &str, what: impl Display) -> Error {
        let printed = quoted(&self.output.tail());
        Error::new(format!("{role} `{}` {what}{printed}", self.name))
    }

    fn start_with(launch: &Launch, place: &Arc<Place>, on_stdio: bool) -> Result<Self> {
        crate::secrets::register_launch(&launch.arguments, &launch.env);
        let program = launch.locate(|name| place.fill(name))?;
        Self::spawn(&program, launch, place, on_stdio)
            .map_err(|cause| Error::new(format!("cannot start {}: {cause}", program.display())))
    }

    fn spawn(executable: &Path, launch: &Launch, place: &Arc<Place>, on_stdio: bool) -> io::Result<Self> {
        let (output, pipe) = Output::pipe(launch.ready.clone())?;
        let (stdin, stdout) =
            if on_stdio { (Stdio::piped(), Stdio::piped()) } else { (Stdio::null(), pipe.try_clone()?.into()) };
        let group = Group::spawn(
            Command::new(executable)
                .args(launch.arguments.iter().map(|word| place.fill(word)))
                // A server that is killed cannot remove its own temporary files.
                .env("TMPDIR", &place.folder)
                .envs(launch.env.iter().map(|(name, value)| (name, place.fill(value))))
                .current_dir(&launch.folder)
                .stdin(stdin)
                .stdout(stdout)
                .stderr(pipe),
        )?;
        let name = executable.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { output, name, group, place: Arc::clone(place) })
    }
}
