//! Text in files and on the screen.

pub(crate) mod display;
mod files;
mod output;
mod terminal;

pub use display::{clip, printable};
pub use files::{check_encoding, check_format, parse_toml, read, read_up_to};
pub use output::{Output, append, is_same_file, refuse_clashes, write};
pub use terminal::{inert_json, say};
