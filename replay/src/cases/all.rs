//! Finding the recordings that a run replays, and their cases.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use debugspec_handshakes::Recording;
use debugspec_harness::case::Case;
use debugspec_harness::{Error, Protocol, Result};

use super::recorded::Recorded;
use crate::registry::replayer;
use crate::{repro, verdicts};

/// Each method is a case, and a recording is untrusted.
const MAX_NAMES: usize = 5000;

/// The cases of the bundled recordings of a protocol, and of the user's own. The verdict of a required client can fail.
pub fn cases(protocol: Protocol, files: &[PathBuf], required_clients: &[String]) -> Result<Vec<Case>> {
    let (reproducers, recordings): (Vec<_>, Vec<_>) =
        recordings(protocol, files)?.into_iter().partition(|recorded| recorded.header.finding.is_some());
    verdicts::check_names(&recordings, required_clients)?;
    let mut cases = replayer(protocol).cases(&recordings, required_clients);
    cases.extend(reproducers.into_iter().map(repro::case::of));
    Ok(cases)
}

fn recordings(protocol: Protocol, files: &[PathBuf]) -> Result<Vec<Arc<Recorded>>> {
    let (replayer, mut recordings) = (replayer(protocol), Vec::new());
    for bundled in debugspec_handshakes::bundled().chain(debugspec_handshakes::bundled_features()) {
        let header = bundled.header()?;
        if header.protocol == protocol {
            let recorded = Recorded::bundled(bundled, header, replayer.bundled_names(&bundled)?);
            recordings.push(Arc::new(recorded.keeping(|name| replayer.admits(name))));
        }
    }
    for file in files.iter().collect::<BTreeSet<_>>() {
        let recorded = own(protocol, file)?;
        if recordings.iter().any(|other| other.name == recorded.name) || recorded.name == "replay::invented" {
            let cause = format!("its cases would be named {}, as others are: rename it", recorded.name);
            return Err(Error::in_file(file, cause));
        }
        recordings.push(Arc::new(recorded));
    }
    Ok(recordings)
}

fn own(protocol: Protocol, file: &Path) -> Result<Recorded> {
    let mut recording = Recording::load(file)?;
    replayer(recording.header.protocol).normalise(&mut recording.entries);
    let recorded = Recorded::own(file, recording)?.keeping(|name| replayer(protocol).admits(name));
    let cause = match recorded.header.protocol {
        other if other != protocol => format!("is a recording of {other}, and the server speaks {protocol}"),
        _ if recorded.methods.is_empty() => "the recording has no command to replay".into(),
        _ if recorded.methods.len() + recorded.events.len() > MAX_NAMES => {
            format!("has more than the limit of {MAX_NAMES} different methods and events")
        }
        _ => return Ok(recorded),
    };
    Err(Error::in_file(file, cause))
}
