//! The cases that no recording can give: one file for each topic.

use crate::case::Case;

pub fn cases() -> Vec<Case> {
    Vec::new()
}
