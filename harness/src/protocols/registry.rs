//! The one place where this crate tells the protocols apart.

use std::fmt;
use std::sync::Arc;

use super::dialect::{Dialect, Facts};
use super::name::Protocol;
use super::{cdp, dap};
use crate::schema::Model;

impl Protocol {
    pub fn dialect(self) -> &'static dyn Dialect {
        match self {
            Self::Cdp => &cdp::Cdp,
            Self::Dap => &dap::Dap,
        }
    }

    pub fn facts(self) -> &'static Facts {
        self.dialect().facts()
    }

    /// The revision that this release is pinned to.
    pub fn model(self) -> Arc<Model> {
        self.dialect().model()
    }
}

impl fmt::Display for Protocol {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.facts().title)
    }
}
