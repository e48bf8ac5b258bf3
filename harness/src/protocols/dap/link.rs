//! All that it takes to open a session with an adapter. Most serve only one, so each gets a process of its own.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use tokio::time::Instant;

use crate::Protocol;
use crate::case::outcome::{Outcome, Stop};
use crate::case::watch::Watch;
use crate::schema::Model;
use crate::server::{Mark, Marker, Setup};
use crate::server::{Output, Target};

#[derive(Clone, Debug)]
pub struct Link {
    pub target: Arc<Target>,
    pub model: Arc<Model>,
    pub watch: Watch,
    /// The capabilities that the manifest lists.
    pub claims: BTreeSet<String>,
    pub(crate) last_output: Arc<Mutex<Option<Output>>>,
}

impl Link {
    pub fn new(target: &Target) -> Self {
        let (watch, claims, last_output) = Default::default();
        Self { target: Arc::new(target.clone()), model: Protocol::Dap.model(), watch, claims, last_output }
    }

    pub fn deadline(&self) -> Instant {
        Instant::now() + self.target.timeout
    }

    pub fn setup(&self) -> Outcome<&Setup> {
        self.target
            .setup
            .as_deref()
            .ok_or_else(|| Stop::unsupported("needs a program to debug, which a server file names"))
    }

    pub fn marker(&self, mark: Mark) -> Outcome<&Marker> {
        let marker = self.setup()?.debuggee.marker(mark);
        marker.ok_or_else(|| Stop::unsupported(format!("the debuggee has no `{mark}` marker")))
    }
}
