//! A capture of a client that no client file describes.

use std::path::Path;

use debugspec_handshakes::Software;
use debugspec_harness::server::Target;

pub struct OwnClient<'a> {
    pub target: Target,
    /// Its command, or none if it comes by itself.
    pub words: Vec<String>,
    /// What the user calls it.
    pub name: Option<Software>,
    pub output: &'a Path,
    pub port: Option<u16>,
    pub origins: &'a [String],
    pub keep_secrets: bool,
    pub elide: bool,
    /// Whether the server is the command line's COMMAND, so that the client may have started the recorder in its place.
    pub may_wrap: bool,
}

/// What a plain command is called.
pub fn name_of(words: &[String]) -> Software {
    Software::from_product(words.first().and_then(|program| Path::new(program).file_name()?.to_str()))
}

/// Reads `NAME[@VERSION]`.
pub fn named(text: &str) -> Software {
    Software::from_product(Some(&text.replacen('@', "/", 1)))
}
