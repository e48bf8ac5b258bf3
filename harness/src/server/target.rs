//! The forms in which a user names a server.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use url::Url;

use super::debuggee::{Debuggee, Mark};
use super::place::Place;
use crate::wire::http::Address;
use crate::{Error, Protocol, Result, installed};

#[derive(Clone, Debug)]
pub struct Target {
    /// What reports call the server.
    pub name: String,
    pub protocol: Protocol,
    pub reach: Reach,
    /// For DAP: what the adapter is to debug, and how.
    pub setup: Option<Arc<Setup>>,
    /// Sent with every HTTP request and upgrade, to the server's host alone.
    pub headers: Vec<(String, String)>,
    /// The deadline of every wait for the server.
    pub timeout: Duration,
    /// The name by which the server reaches this machine, if not by loopback.
    pub fixture_host: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Reach {
    /// Already running. With a path, only that WebSocket is used.
    Url {
        address: Address,
        path: Option<String>,
    },
    Launch(Launch),
}

#[derive(Clone, Debug)]
pub struct Launch {
    /// Names for the program, of which the first that is found is run.
    pub programs: Vec<String>,
    /// May hold `{port}`, `{script}` and `{tmp}`, as may the values of `env`.
    pub arguments: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub folder: PathBuf,
    pub start_timeout: Duration,
    /// What it prints once it can be connected to.
    pub ready: Option<String>,
    /// Whether it is spoken to on its descriptors 3 and 4.
    pub pipe: bool,
    /// Whether one process serves many cases. By default a browser does, and a server with no pages does not.
    pub reuse: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wire {
    Socket,
    Pipe,
}

impl std::fmt::Display for Wire {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(if *self == Self::Pipe { "a pipe" } else { "a socket" })
    }
}

/// What a server file says of the program to debug.
#[derive(Clone, Debug)]
pub struct Setup {
    pub debuggee: Debuggee,
    /// `launch` or `attach`.
    pub request: &'static str,
    pub arguments: Value,
    /// What goes over the arguments for a launch in the client's terminal.
    pub in_terminal: Option<Value>,
    pub build: Option<Launch>,
    /// What `build` has made so far, by the marker whose line was kept.
    pub builds: Arc<tokio::sync::Mutex<BTreeMap<Option<Mark>, Arc<Place>>>>,
    /// Runs the debuggee, for the adapter to attach to.
    pub host: Option<Launch>,
}

impl Target {
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

    pub fn url(text: &str) -> Result<Self> {
        let shown = crate::secrets::redact_url(text);
        let refuse = |cause: &str| Error::new(format!("the URL {shown:?} {cause}"));
        let unsupported = || {
            refuse(
                "must start with http://, https://, ws:// or wss://, as in http://127.0.0.1:9222, or with tcp:// for DAP",
            )
        };
        let url = Url::parse(text.trim()).map_err(|cause| match cause {
            url::ParseError::RelativeUrlWithoutBase => unsupported(),
            cause => refuse(&format!("is not valid: {cause}")),
        })?;
        let has_scheme = |schemes: &[&str]| schemes.contains(&url.scheme());
        let speaks = |protocol: &Protocol| {
            has_scheme(protocol.facts().server_schemes) || has_scheme(protocol.facts().socket_schemes)
        };
        let protocol = Protocol::ALL.into_iter().find(speaks).ok_or_else(unsupported)?;
        url.port_or_known_default().ok_or_else(|| refuse("has no port"))?;
        let path = crate::wire::http::path_of(url.as_str()).filter(|_| has_scheme(protocol.facts().socket_schemes));
        let address = Address::of_url(&url, path.is_some()).ok_or_else(unsupported)?;
        Ok(Self { protocol, ..Self::new(address.to_string(), Reach::Url { address, path }) })
    }

    pub fn command(words: Vec<String>) -> Result<Self> {
        let launch = Launch::new(&words)?;
        let name = Path::new(&words[0]).file_name().map_or(words[0].clone(), |name| name.to_string_lossy().into());
        Ok(Self::new(name, Reach::Launch(launch)))
    }

    pub fn must_speak(&self, protocol: Protocol) -> Result<()> {
        if self.protocol != protocol {
            return Err(Error::new(format!(
                "this is for a {protocol} server, and {} speaks {}",
                self.name, self.protocol
            )));
        }
        Ok(())
    }

    /// Adds a header that is given as `Name: value`.
    pub fn add_header(&mut self, line: &str) -> Result<()> {
        if !self.protocol.facts().has_web_wires || self.wire() == Wire::Pipe {
            return Err(Error::new("headers go with HTTP and WebSocket, and this server has neither"));
        }
        let (name, value) = crate::wire::http::header(line).map_err(Error::new)?;
        const PUBLIC: [&str; 5] = ["accept", "content-type", "host", "origin", "user-agent"];
        if !PUBLIC.contains(&name.to_ascii_lowercase().as_str()) {
            // The second is the token of `Bearer TOKEN`.
            [value.as_str()].into_iter().chain(value.rsplit(' ').next()).for_each(crate::secrets::register);
        }
        self.headers.push((name, value));
        Ok(())
    }

    /// Has the server spoken to on its descriptors 3 and 4.
    pub fn use_pipe(&mut self) -> Result<()> {
        match &mut self.reach {
            _ if !self.protocol.facts().has_web_wires => {
                return Err(Error::new("a pipe on descriptors 3 and 4 is for CDP"));
            }
            Reach::Url { .. } => return Err(Error::new("a pipe needs the server's command, and not its URL")),
            Reach::Launch(Launch { reuse: Some(true), .. }) => {
                return Err(Error::new("a pipe has one client, so its server cannot be reused"));
            }
            Reach::Launch(launch) => launch.pipe = true,
        }
        Ok(())
    }

    /// Whether most cases need a program to debug, and none is named.
    pub fn lacks_debuggee(&self) -> bool {
        self.protocol.facts().has_debuggee && self.setup.is_none()
    }

    pub fn wire(&self) -> Wire {
        if matches!(&self.reach, Reach::Launch(launch) if launch.pipe) { Wire::Pipe } else { Wire::Socket }
    }

    pub fn is_launched(&self) -> bool {
        matches!(self.reach, Reach::Launch(_))
    }

    /// Reads a number of seconds that a user gave.
    pub fn seconds(seconds: f64) -> Result<Duration> {
        if !(0.001..=86_400.0).contains(&seconds) {
            return Err(Error::new(format!("a timeout is between 0.001 and 86400 seconds, not {seconds}")));
        }
        Ok(Duration::from_secs_f64(seconds))
    }

    fn new(name: String, reach: Reach) -> Self {
        Self {
            name,
            protocol: Protocol::default(),
            reach,
            setup: None,
            headers: Vec::new(),
            timeout: Self::DEFAULT_TIMEOUT,
            fixture_host: None,
        }
    }
}

impl Launch {
    pub fn new(words: &[String]) -> Result<Self> {
        let (program, arguments) = words.split_first().ok_or_else(|| Error::new("the command is empty"))?;
        Ok(Self {
            programs: vec![program.clone()],
            arguments: arguments.to_vec(),
            env: BTreeMap::new(),
            folder: ".".into(),
            start_timeout: Duration::from_secs(30),
            ready: None,
            pipe: false,
            reuse: None,
        })
    }

    /// `fill` replaces the placeholders in a name.
    pub fn locate(&self, fill: impl Fn(&str) -> String) -> Result<PathBuf> {
        let folder = std::path::absolute(&self.folder).map_err(|cause| Error::in_file(&self.folder, cause))?;
        let found = self
            .programs
            .iter()
            .find_map(|name| which::which_in(fill(name), Some(installed::search_path()), &folder).ok());
        found.ok_or_else(|| {
            let names = self.programs.join(", ");
            Error::new(format!("cannot start the server: found no program to run, here or on PATH, named {names}"))
        })
    }

    pub fn mentions(&self, placeholder: &str) -> bool {
        self.arguments.iter().chain(self.env.values()).any(|word| word.contains(placeholder))
    }
}
