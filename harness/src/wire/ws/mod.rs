//! A WebSocket client that can send anything, right or wrong, and that checks every frame it gets.
//!
//! A WebSocket library would hide what the cases are about: it answers pings, joins fragments and forgives or refuses
//! bad frames out of sight.

mod assembler;
mod deflate;
mod frame;
mod socket;
mod upgrade;

pub use assembler::{Assembler, Incoming};
pub use deflate::{Agreement, COMPRESSED, DEFLATE, Deflater, EXTENSIONS, Inflater, Terms};
pub use frame::{Frame, Opcode, is_close_code};
pub use socket::{Blemish, Socket};
pub use upgrade::{Answer, SUBPROTOCOL, Upgrade, find_header, owned_headers};

pub use crate::wire::channel::{End, MAX_MESSAGE_BYTES};
