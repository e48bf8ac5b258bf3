//! Ids, errors and the JSON around every message.

use crate::case::{Case, Source, required};
use crate::cdp::{Connection, rule};

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "one_reply",
            Source::Client("Playwright throws on a reply that it does not wait for"),
            "A command is answered once.",
            async |peer: &mut Connection| {
                peer.fence().await?;
                peer.fence().await.map(drop)
            },
        )
        .owning(rule::SECOND_REPLY),
    ]
}
