//! Text in files and on the screen.

pub(crate) mod display;
mod files;

pub use display::{clip, printable};
pub use files::{check_format, parse_toml, read, read_up_to, write};
