//! A model as it is pinned: the facts of a release without its descriptions, a definition on each line.

use std::path::Path;

use debugspec_harness::schema::Model;
use debugspec_harness::{Protocol, Result};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::cli::tooling;

/// `package` is the folder in which that version is installed.
pub async fn of_package(protocol: Protocol, version: &str, package: &Path) -> Result<String> {
    let body = tooling::of(protocol).extract(package).await?;
    Ok(sealed(version, &body))
}

/// Whether these are still the facts of the release that they name. The checksum tells without the network.
pub fn is_intact(facts: &str) -> bool {
    let revision = Model::parse(facts).ok().and_then(|model| model.revision);
    revision.zip(facts.split_once('\n')).is_some_and(|(revision, (_, body))| sealed(&revision, body) == facts)
}

fn sealed(revision: &str, body: &str) -> String {
    let checksum = Sha256::new().chain_update(revision).chain_update(body).finalize();
    format!("{{\"revision\":{},\"sha256\":\"{checksum:x}\",\n{body}", Value::from(revision))
}
