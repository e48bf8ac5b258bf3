//! The description of the protocol that a server gives, against what it answers.

use super::discovery::{Discovery, declared_and_answered};
use crate::case::outcome::ensure;
use crate::case::{Case, Source, advisory, required};
use crate::protocols::cdp::Script;

const BUILDS_API: Source = Source::Client("chrome-remote-interface, which builds its API from /json/protocol");

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "protocol",
            BUILDS_API,
            "/json/protocol describes the server's domains.",
            async |site: &mut Discovery| {
                ensure(!site.declared().await?.is_empty(), "/json/protocol declares no command")
            },
        ),
        required(
            "answered_methods_are_declared",
            BUILDS_API,
            "A method that the server answers is in /json/protocol.",
            async |peer: &mut Script| {
                let (declared, answered) = declared_and_answered(peer).await?;
                let missing: Vec<_> = answered.difference(&declared).collect();
                ensure(missing.is_empty(), format!("/json/protocol lacks {missing:?}"))
            },
        ),
        advisory(
            "declared_methods_are_answered",
            BUILDS_API,
            "A method that is in /json/protocol is not -32601.",
            async |peer: &mut Script| {
                let (declared, answered) = declared_and_answered(peer).await?;
                let missing: Vec<_> = declared.difference(&answered).collect();
                ensure(missing.is_empty(), format!("/json/protocol declares {missing:?}, answered with -32601"))
            },
        ),
    ]
}
