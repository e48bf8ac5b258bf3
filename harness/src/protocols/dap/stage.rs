//! All that one debug session needs on this machine: a copy of the debuggee, built, and the processes around it.

use std::sync::Arc;

use serde_json::Value;
use tokio::time::Instant;

use crate::server::{Launch, Place, Process, Reach, Target};
use crate::server::{Mark, Setup};
use crate::wire::http::Address;
use crate::wire::stream::Stream;
use crate::{Error, Result, json};

/// Dropping it ends the processes and removes the files.
#[derive(Debug)]
pub struct Stage {
    /// Unless it was running already.
    pub adapter: Option<Process>,
    pub host: Option<Process>,
    /// Unless it is spoken to on its standard streams.
    pub address: Option<Address>,
    terminals: Vec<Process>,
    pub place: Arc<Place>,
}

impl Stage {
    /// Readies the debuggee, with the line of `kept` in it. The adapter is not started yet.
    pub async fn set(target: &Target, kept: Option<Mark>) -> Result<Self> {
        let place = match &target.setup {
            Some(setup) => Place::new(&setup.debuggee.file_name, &setup.debuggee.source(kept)),
            None => Place::new("debuggee", ""),
        };
        let place = Arc::new(place.map_err(Error::new)?);
        let mut stage = Self { adapter: None, host: None, address: None, terminals: Vec::new(), place };
        if let Some(setup) = &target.setup {
            stage.build(setup).await?;
            stage.start_host(setup).await?;
        }
        Ok(stage)
    }

    /// Starts the adapter and gives its first connection, or nothing if it is not debugspec's to start.
    pub async fn start_adapter(&mut self, target: &Target) -> Result<Option<Stream>> {
        let (process, stream) = match &target.reach {
            Reach::Url { address, .. } => {
                self.address = Some(address.clone());
                return Ok(None);
            }
            Reach::Launch(launch) if launch.mentions("{port}") => {
                let mut process = Process::start(launch, &self.place)?;
                let (stream, address) = process.connect(launch).await?;
                self.address = Some(address);
                (process, stream)
            }
            Reach::Launch(launch) => {
                let (mut process, stream) = Process::start_on_stdio(launch, &self.place)?;
                process.await_ready(launch).await?;
                (process, stream)
            }
        };
        self.adapter = Some(process);
        Ok(Some(stream))
    }

    /// The arguments of `launch` or `attach`. A string that is only a port or `{pid}` becomes a number.
    pub fn arguments(&self, setup: &Setup) -> Value {
        let mut arguments = setup.arguments.clone();
        self.fill(&mut arguments);
        arguments
    }

    /// Does what the `arguments` of a `runInTerminal` ask, and gives the id of the process.
    pub fn run_in_terminal(&mut self, arguments: &Value) -> Result<u32> {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let words: Vec<_> = arguments["args"].as_array().into_iter().flatten().filter_map(text).collect();
        let mut launch = Launch::new(&words)?;
        let env = arguments["env"].as_object().into_iter().flatten();
        launch.env = env.filter_map(|(name, value)| Some((name.clone(), text(value)?))).collect();
        launch.folder = text(&arguments["cwd"]).filter(|cwd| !cwd.is_empty()).map_or(launch.folder, Into::into);
        Ok(self.terminals.push_mut(Process::start(&launch, &self.place)?).id())
    }

    fn fill(&self, value: &mut Value) {
        let pid = self.host.as_ref().map_or("{pid}".into(), |host| host.id().to_string());
        let fill = |text: &str| self.place.fill(text).replace("{pid}", &pid);
        match value {
            Value::String(text) if ["{port}", "{host-port}", "{pid}"].contains(&text.as_str()) => {
                *value = json::parse(&fill(text)).unwrap_or_default();
            }
            Value::String(text) => *text = fill(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.fill(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.fill(field)),
            _ => {}
        }
    }

    async fn build(&self, setup: &Setup) -> Result<()> {
        let Some(build) = &setup.build else { return Ok(()) };
        let mut process = Process::start(build, &self.place)?;
        match process.ended(Instant::now() + build.start_timeout).await {
            Some(status) if status.success() => Ok(()),
            Some(status) => Err(process.error_as("the build", format!("failed ({status})"))),
            None => Err(process.error_as("the build", format!("did not end within {:?}", build.start_timeout))),
        }
    }

    async fn start_host(&mut self, setup: &Setup) -> Result<()> {
        let Some(launch) = &setup.host else { return Ok(()) };
        self.host.insert(Process::start(launch, &self.place)?).await_ready_as("the host", launch).await
    }
}
