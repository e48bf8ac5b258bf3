//! The clients of CDP whose drivers are compiled in.

mod chrome;
mod devtools;
mod frontend;
mod typed;
mod typed_features;
mod walk;

use crate::built_in::BuiltIn;
pub use chrome::find as find_browser;

pub const BUILT_IN: &[BuiltIn] = &[
    BuiltIn {
        name: "frontend",
        start: || Box::pin(async { Ok(Box::new(devtools::Devtools::start().await?) as _) }),
        steps: devtools::steps,
    },
    BuiltIn { name: "typed", start: || Box::pin(async { Ok(Box::new(typed::Typed) as _) }), steps: typed::steps },
];
