//! The page that the cases of input act on.

/// Its `seen(types, ...fields)` lists the events so far.
pub const PAGE: &str = "/cases/input.html";
