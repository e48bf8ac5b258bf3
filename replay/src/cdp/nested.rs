//! Reading a recording whose sessions are not flat as if they were.

use debugspec_handshakes::{Content, Entry, Transcript};
use debugspec_harness::protocols::cdp::nesting::{RECEIVED_NESTED, SEND_NESTED, unwrapped};

use crate::repro::changes::Changes;

/// The key that marks a command which travels inside another.
pub const NESTED: &str = "nested";

pub fn flatten(entries: &mut Vec<Entry>) {
    let (transcript, mut changes) = (Transcript::new(entries), Changes::default());
    for wrapper in transcript.messages().filter(|message| message.session.1.is_none()) {
        let is_wrapper = matches!(wrapper.name, SEND_NESTED | RECEIVED_NESTED) && !wrapper.was_refused();
        let Some(mut message) = is_wrapper.then(|| unwrapped(wrapper.body)).flatten() else { continue };
        let connection = wrapper.session.0;
        changes.remove(wrapper);
        if wrapper.name == SEND_NESTED {
            message[NESTED] = true.into();
            changes.replace(wrapper.entry, Content::Send { connection, message });
        } else {
            changes.replace(wrapper.entry, Content::Receive { connection, message });
        }
    }
    changes.apply(entries);
}
