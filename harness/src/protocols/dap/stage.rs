//! All that one debug session needs on this machine: a copy of the debuggee, built, and the processes around it.

use std::io;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use tokio::time::Instant;

use crate::server::{Launch, Place, Process, Reach, Target};
use crate::server::{Mark, Marker, Setup};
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
    /// Those of `runInTerminal`, and the adapters of child sessions.
    others: Vec<Process>,
    pub place: Arc<Place>,
}

impl Stage {
    /// Readies the debuggee, with the line of `kept` in it. The adapter is not started yet.
    pub async fn set(target: &Target, kept: Option<Mark>) -> Result<Self> {
        let place = match &target.setup {
            Some(setup) if setup.build.is_some() => copy_of(&*built(setup, kept).await?),
            Some(setup) => Place::new(&setup.debuggee.file_name, &setup.debuggee.source(kept)),
            None => Place::new("debuggee", ""),
        };
        Self::at(Arc::new(place.map_err(Error::new)?), target).await
    }

    /// Like [`Self::set`], with the debuggee in a folder of this name.
    pub async fn set_in(folder: &str, target: &Target, setup: &Setup) -> Result<Self> {
        let mut place = Place::new(&setup.debuggee.file_name, &setup.debuggee.source(None)).map_err(Error::new)?;
        let (folder, file) = (format!("{}/{folder}", place.folder), &setup.debuggee.file_name);
        let old = std::mem::replace(&mut place.script, format!("{folder}/{file}"));
        std::fs::create_dir(&folder).and_then(|()| std::fs::rename(old, &place.script)).map_err(Error::new)?;
        let place = Arc::new(place);
        build(setup, &place).await?;
        Self::at(place, target).await
    }

    /// One more connection, for a child session.
    pub async fn connect_again(&mut self, target: &Target) -> Result<Stream> {
        match (&self.address, &target.reach) {
            (None, Reach::Launch(launch)) => {
                let (process, stream) = Process::start_on_stdio(launch, &self.place)?;
                self.others.push_mut(process).await_ready(launch).await?;
                Ok(stream)
            }
            (Some(address), _) | (None, Reach::Url { address, .. }) => {
                let stream = address.connect(target.timeout).await;
                stream.map_err(|cause| Error::new(format!("the adapter at {address}: {cause}")))
            }
        }
    }

    /// Whether the process that runs a program to attach to has printed the text of a marker.
    pub fn has_printed(&self, marker: &Marker) -> bool {
        let host = self.host.as_ref().or(self.adapter.as_ref());
        host.zip(marker.value("text")).is_some_and(|(host, text)| host.output.has(text))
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
        Ok(self.others.push_mut(Process::start(&launch, &self.place)?).id())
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

    async fn at(place: Arc<Place>, target: &Target) -> Result<Self> {
        let mut stage = Self { adapter: None, host: None, address: None, others: Vec::new(), place };
        if let Some(launch) = target.setup.as_ref().and_then(|setup| setup.host.as_ref()) {
            stage.host.insert(Process::start(launch, &stage.place)?).await_ready_as("the host", launch).await?;
        }
        Ok(stage)
    }
}

/// The place of the one build that all sessions with this line kept share.
async fn built(setup: &Setup, kept: Option<Mark>) -> Result<Arc<Place>> {
    let mut builds = setup.builds.lock().await;
    if let Some(place) = builds.get(&kept) {
        return Ok(Arc::clone(place));
    }
    let place = Arc::new(Place::new(&setup.debuggee.file_name, &setup.debuggee.source(kept)).map_err(Error::new)?);
    build(setup, &place).await?;
    builds.insert(kept, Arc::clone(&place));
    Ok(place)
}

async fn build(setup: &Setup, place: &Arc<Place>) -> Result<()> {
    let Some(build) = &setup.build else { return Ok(()) };
    let mut process = Process::start(build, place)?;
    match process.ended(Instant::now() + build.start_timeout).await {
        Some(status) if status.success() => Ok(()),
        Some(status) => Err(process.error_as("the build", format!("failed ({status})"))),
        None => Err(process.error_as("the build", format!("did not end within {:?}", build.start_timeout))),
    }
}

/// A scratch folder with all that a build has made. The source stays where it is, as its path is in the program.
fn copy_of(built: &Place) -> io::Result<Place> {
    let mut place = Place::new(".source", "")?;
    std::fs::remove_file(std::mem::replace(&mut place.script, built.script.clone()))?;
    link_all(Path::new(&built.folder), Path::new(&place.folder))?;
    Ok(place)
}

fn link_all(from: &Path, to: &Path) -> io::Result<()> {
    for entry in from.read_dir()? {
        let entry = entry?;
        let target = to.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            std::fs::create_dir(&target)?;
            link_all(&entry.path(), &target)?;
        } else {
            std::fs::hard_link(entry.path(), target)?;
        }
    }
    Ok(())
}
