//! What the commands ask of a protocol.

use std::path::Path;
use std::pin::Pin;

use debugspec_harness::Result;
use debugspec_harness::manifest::Manifest;
use serde_json::Value;

use crate::cli::recorder::ending::Captured;
use crate::cli::recorder::own::OwnClient;

pub type Extraction<'a> = Pin<Box<dyn Future<Output = Result<String>> + 'a>>;

pub type Recording<'a> = Pin<Box<dyn Future<Output = Result<Captured>> + 'a>>;

pub trait Tooling {
    /// What `recorder capture` does without `--client`.
    fn record<'a>(&self, client: OwnClient<'a>) -> Recording<'a>;

    /// The preset that starts the runner as a server of this protocol.
    fn runner(&self) -> &'static str;

    /// What `debugspec init` writes.
    fn template(&self) -> &'static str;

    /// What a manifest lists, such as `method`.
    fn claim(&self) -> &'static str;

    fn manifest_heading(&self) -> &'static str;

    /// The entry of a manifest without sessions by which a server takes a command on, or has to.
    fn claimed_by<'a>(&self, _manifest: &'a Manifest, _command: &'a str, _capability: Option<&str>) -> Option<&'a str> {
        None
    }

    /// The part of a message that the fields of its schema describe.
    fn described<'a>(&self, message: &'a Value, body: &'a Value) -> &'a Value;

    /// The npm package that has its schema.
    fn package(&self) -> &'static str;

    /// Whether that package has releases of this major version.
    fn has_major_version(&self, major: u64) -> bool;

    /// Where the pinned model is, in a checkout.
    fn model_file(&self) -> &'static str;

    /// The facts of the package that is installed in a folder, without their first line.
    fn extract<'a>(&self, package: &'a Path) -> Extraction<'a>;
}
