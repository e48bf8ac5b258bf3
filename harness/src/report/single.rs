//! A report for each test, since under nextest no process sees the whole run.

use std::path::PathBuf;

use sha2::{Digest, Sha256};

use super::Report;
use crate::case::verdict::CaseResult;
use crate::run::Run;
use crate::{Result, text};

const FOLDER_VARIABLE: &str = "DEBUGSPEC_REPORTS";

/// Does nothing unless the environment names a folder. A test that runs again replaces its report.
pub fn keep(run: &Run, result: &CaseResult, rerun: &str) -> Result<()> {
    let Some(folder) = std::env::var_os(FOLDER_VARIABLE).filter(|folder| !folder.is_empty()) else { return Ok(()) };
    let mut report = Report::new(run, vec![result.clone()]).with_reruns(|_| rerun.into());
    // Under `cargo test` the run also holds the verdicts that other tests came to.
    report.clients.retain(|_| result.name.starts_with("client::") || result.name.ends_with("::transcript"));
    text::write(&PathBuf::from(folder).join(file_name(&report.server.name, &result.name)), report.to_json())
}

/// A recording chooses the names of its cases, so only the hash is trusted to tell them apart.
fn file_name(server: &str, case: &str) -> String {
    let readable: String = case.chars().take(100).map(|it| if it.is_ascii_alphanumeric() { it } else { '_' }).collect();
    format!("{readable}.{:.12x}.json", Sha256::digest(format!("{server}\n{case}")))
}
