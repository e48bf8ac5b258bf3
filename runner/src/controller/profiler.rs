//! A sampling profiler. Samples are taken when the engine polls for interrupts, so no signal or thread is needed.

use std::collections::HashMap;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use super::{Client, Controller};
use crate::engine::{Location, ScriptId};

/// Times are in microseconds on the clock of [`monotonic_micros`].
pub struct Profile {
    /// A call tree, whose root comes first.
    pub nodes: Vec<Node>,
    /// A node, and when it was seen. The last is at `end`.
    pub samples: Vec<(usize, u64)>,
    pub start: u64,
    pub end: u64,
}

pub struct Node {
    pub name: String,
    pub location: Option<Location>,
    pub children: Vec<usize>,
    pub hits: u32,
}

pub struct Recording {
    profile: Profile,
    interval: u64,
    /// Each node, by its parent and its function.
    index: HashMap<(usize, Option<(ScriptId, u32)>), usize>,
}

pub fn monotonic_micros() -> u64 {
    static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
    ORIGIN.elapsed().as_micros() as u64
}

impl Client {
    pub fn is_profiling(&self) -> bool {
        self.recording.borrow().is_some()
    }

    /// Asking again changes nothing.
    pub fn start_profile(&self, interval: Duration) {
        let (start, root) =
            (monotonic_micros(), Node { name: "(root)".into(), location: None, children: Vec::new(), hits: 0 });
        let profile = Profile { nodes: vec![root], samples: Vec::new(), start, end: start };
        self.recording.borrow_mut().get_or_insert(Recording {
            profile,
            interval: interval.as_micros() as u64,
            index: HashMap::new(),
        });
    }

    pub fn stop_profile(&self) -> Option<Profile> {
        let mut recording = self.recording.take()?;
        recording.record(&[]);
        Some(recording.profile)
    }
}

impl Controller {
    pub(super) fn sample(&self) {
        for client in self.clients.borrow().values() {
            let mut recording = client.recording.borrow_mut();
            if let Some(recording) = recording.as_mut().filter(|it| monotonic_micros() - it.profile.end >= it.interval)
            {
                recording.record(&self.engine().with_frames(usize::MAX, |frames| {
                    frames
                        .iter()
                        .rev()
                        .map(|frame| (frame.function_name(), frame.function_location()))
                        .collect::<Vec<_>>()
                }));
            }
        }
    }

    /// Marks where a script's time ends, or the wait that follows would be charged to it.
    pub(super) fn sample_idle(&self) {
        for client in self.clients.borrow().values() {
            client
                .recording
                .borrow_mut()
                .iter_mut()
                .filter(|it| !it.is_idle())
                .for_each(|recording| recording.record(&[]));
        }
    }
}

impl Recording {
    /// `stack` is outermost first.
    fn record(&mut self, stack: &[(String, Location)]) {
        let node = match stack {
            [] => self.child(0, "(idle)", None),
            _ => stack.iter().fold(0, |parent, (name, location)| self.child(parent, name, Some(location))),
        };
        self.profile.nodes[node].hits += 1;
        self.profile.end = monotonic_micros();
        self.profile.samples.push((node, self.profile.end));
    }

    fn is_idle(&self) -> bool {
        self.profile.samples.last().is_none_or(|&(node, _)| self.profile.nodes[node].location.is_none())
    }

    fn child(&mut self, parent: usize, name: &str, location: Option<&Location>) -> usize {
        let nodes = &mut self.profile.nodes;
        *self.index.entry((parent, location.map(|location| (location.script.id, location.offset)))).or_insert_with(
            || {
                let node = nodes.len();
                nodes.push(Node { name: name.into(), location: location.cloned(), children: Vec::new(), hits: 0 });
                nodes[parent].children.push(node);
                node
            },
        )
    }
}
