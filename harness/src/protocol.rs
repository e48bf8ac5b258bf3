//! The protocols that debugspec speaks.

use std::fmt;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};

use crate::schema::Model;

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
    /// The revision that this release is pinned to.
    pub fn model(self) -> Arc<Model> {
        fn parse(text: &str) -> Arc<Model> {
            Arc::new(Model::parse(text).expect("the pinned model is valid"))
        }
        static CDP: LazyLock<Arc<Model>> = LazyLock::new(|| parse(include_str!("../protocol/cdp.json")));
        static DAP: LazyLock<Arc<Model>> = LazyLock::new(|| parse(include_str!("../protocol/dap.json")));
        Arc::clone(match self {
            Self::Cdp => &CDP,
            Self::Dap => &DAP,
        })
    }
}

impl fmt::Display for Protocol {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Cdp => "CDP",
            Self::Dap => "DAP",
        })
    }
}
