//! Reading a report that was stored.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{FORMAT, Report};
use crate::case::verdict::Usage;
use crate::{Error, Result, text};

/// Has room for a run of the largest recording in which every case fails.
const MAX_BYTES: u64 = 256 << 20;

impl Report {
    /// The report in a file, or those in the `.json` files of a folder.
    pub fn load_all(path: &Path) -> Result<Vec<Self>> {
        if !path.is_dir() {
            return Ok(vec![Self::load(path)?]);
        }
        let files = path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut files: Vec<PathBuf> = files.map_err(|cause| Error::in_file(path, cause))?;
        files.retain(|file| file.extension() == Some("json".as_ref()));
        if files.is_empty() {
            return Err(Error::in_file(path, "is a folder with no .json file in it"));
        }
        files.sort();
        files.iter().map(|file| Self::load(file)).collect()
    }

    fn load(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(expecting = "an object")]
        struct Versioned {
            format: u32,
        }
        let text = text::read_up_to(path, MAX_BYTES)?;
        let refuse = |cause: serde_json::Error| {
            let cause = match cause {
                _ if text.trim().is_empty() => "is empty".into(),
                cause if cause.is_eof() => format!("is cut short at line {}", cause.line()),
                cause => format!("is damaged, or is not a report of `check --json` or `smoke --json`: {cause}"),
            };
            Error::in_file(path, text::clip(&cause, 400))
        };
        // The version comes first: what a later format changes would otherwise be reported as damage.
        let Versioned { format } = serde_json::from_str(&text).map_err(refuse)?;
        text::check_format(path, format, FORMAT)?;
        let report: Self = serde_json::from_str(&text).map_err(refuse)?;
        if report.cases.is_empty() && !report.partial {
            return Err(Error::in_file(path, "has no cases"));
        }
        Ok(report.migrated().redacted_anew())
    }
}

impl Report {
    /// The first release had neither `inapplicable` nor `methods`, and wrote these words in their place.
    fn migrated(mut self) -> Self {
        const REASONS: [&str; 3] = [
            "the server offers no browser session",
            "the server offers no page session",
            "the server offers no engine session",
        ];
        for case in self
            .cases
            .iter_mut()
            .filter(|case| case.methods.is_empty() && case.message.contains("probed with stand-in ids"))
        {
            case.methods.extend(case.name.rsplit("::").next().map(|method| (method.into(), Usage::Probed)));
        }
        for client in &mut self.clients {
            client.inapplicable |= client.because.as_deref().is_some_and(|because| REASONS.contains(&because));
        }
        self
    }
}
