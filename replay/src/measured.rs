//! What measuring a server gives.

use debugspec_harness::manifest::{Kind, Manifest};

pub struct Measured {
    pub manifest: Manifest,
    /// One line for each command that got no answer.
    pub mishaps: Vec<String>,
}

/// Is told how many commands are left to try on a kind of session.
pub type Progress<'a> = &'a mut dyn FnMut(Kind, usize);
