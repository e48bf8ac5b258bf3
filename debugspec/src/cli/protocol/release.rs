//! A release of a protocol on npm.

use debugspec_harness::{Protocol, Result, schedule};
use debugspec_recorder::npm;

use super::facts;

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
            // Every release of devtools-protocol is 0.0.N, and those of DAP began with 1.
            Ok([0, _, _]) => (Some(Protocol::Cdp), name),
            Ok([_, _, _]) => (Some(Protocol::Dap), name),
            _ if name == "latest" => (None, name),
            _ => in_full(Protocol::Cdp).or_else(|| in_full(Protocol::Dap))?,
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
    match protocol {
        Protocol::Cdp => "devtools-protocol",
        Protocol::Dap => "@vscode/debugprotocol",
    }
}
