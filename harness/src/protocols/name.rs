//! The names of the protocols, as files store them.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    /// The Chrome DevTools Protocol.
    #[default]
    Cdp,
    /// The Debug Adapter Protocol.
    Dap,
}

impl Protocol {
    pub const ALL: [Self; 2] = [Self::Cdp, Self::Dap];
}
