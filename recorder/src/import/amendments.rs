//! What the end of a log showed about earlier entries, applied as they are read back.

use std::collections::HashMap;

use debugspec_handshakes::{Content, Entry};
use debugspec_harness::wire::traffic::Side;

use super::inference::Correction;

/// Entries are known by their positions.
#[derive(Default)]
pub struct Amendments {
    pub corrections: HashMap<usize, Vec<Correction>>,
    /// The connection that ends with an entry.
    pub ends: HashMap<usize, u32>,
}

impl Amendments {
    /// The entry as it should be, and any that follows from it.
    pub fn apply(&mut self, position: usize, mut entry: Entry) -> impl Iterator<Item = Entry> + use<> {
        if let Content::Send { message, .. } = &mut entry.content {
            self.corrections.remove(&position).into_iter().flatten().for_each(|correction| correction.apply(message));
        }
        let close =
            |connection| Entry { millis: entry.millis, content: Content::Close { connection, by: Side::Client } };
        let end = self.ends.remove(&position).map(close);
        std::iter::once(entry).chain(end)
    }
}
