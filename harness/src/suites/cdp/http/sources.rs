//! Who relies on these endpoints.

use crate::case::Source;

pub(super) const ENDPOINTS: Source = Source::Other("the HTTP endpoints in the protocol's documentation");
pub(super) const LISTS: Source =
    Source::Client("chrome-remote-interface, chrome://inspect and VS Code, which choose from this list");
