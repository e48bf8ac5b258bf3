//! A release of a protocol on npm.

use debugspec_harness::run::schedule;
use debugspec_harness::{Protocol, Result};
use debugspec_recorder::npm;

use super::facts;
use crate::cli::tooling;

pub struct Release {
    /// A bare `latest` does not say.
    pub protocol: Option<Protocol>,
    version: String,
}

impl Release {
    /// `VERSION`, `latest`, or `PACKAGE@VERSION_OR_TAG`.
    pub fn named(name: &str) -> Option<Self> {
        let in_full = |protocol| Some((Some(protocol), name.strip_prefix(package_name(protocol))?.strip_prefix('@')?));
        let (protocol, version) = match name.split('.').map(str::parse).collect::<Result<Vec<u64>, _>>().as_deref() {
            Ok(&[major, _, _]) => {
                (Protocol::ALL.into_iter().find(|it| tooling::of(*it).has_major_version(major)), name)
            }
            _ if name == "latest" => (None, name),
            _ => Protocol::ALL.into_iter().find_map(in_full)?,
        };
        npm::is_version_or_tag(version).then(|| Self { protocol, version: version.into() })
    }

    pub fn facts(&self, protocol: Protocol) -> Result<String> {
        schedule::runtime().block_on(async {
            let package = package_name(protocol);
            let installed = npm::install(package, &self.version).await?;
            facts::of_package(protocol, &installed.version, &installed.modules.join(package)).await
        })
    }
}

pub fn package_name(protocol: Protocol) -> &'static str {
    tooling::of(protocol).package()
}
