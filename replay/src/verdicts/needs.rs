//! Reading what a client was measured to need.

use debugspec_handshakes::Header;
use debugspec_handshakes::needs::{Habit, Needs};
use debugspec_harness::Result;

/// None if it was not measured, or if the client broke only at times.
pub fn is_needed(needs: Option<&Needs>, habit: &Habit) -> Option<bool> {
    needs?.is_needed(habit)
}

/// What the client was measured to need in a bundled scenario. That is the best guide to another conversation of its.
pub fn of_bundled_client(header: &Header) -> Result<Option<Needs>> {
    let mut of_client = debugspec_handshakes::bundled().filter(|bundled| bundled.client == header.client.name);
    of_client.find_map(|bundled| bundled.needs().transpose()).transpose()
}

pub fn what_went_wrong(habit: &Habit) -> String {
    match habit {
        Habit::Method { method } => format!("{method} answered -32601"),
        Habit::MethodOnPages { method } => format!("{method} answered -32601 on a page"),
        Habit::EventBeforeEvent { event, later } => format!("{event} came after {later}"),
        Habit::Wording { method } => format!("{method} was refused in other words than the usual ones"),
        Habit::Id { message, path } => format!("{path} of {message} is not the id that other messages have"),
        Habit::Event { .. } | Habit::Reply { .. } | Habit::ReplyOnPages { .. } => format!("{habit} never came"),
        Habit::Field { .. } => format!("{habit} is missing or empty"),
        Habit::EventBeforeReply { event, method } => format!("{event} came after the reply to {method}"),
        Habit::ReplyBeforeEvent { event, method } => format!("{event} came before the reply to {method}"),
        Habit::Value { message, path } => format!("{path} of {message} is empty"),
        Habit::Effect { method } => format!("{method} had no effect"),
        Habit::SingleReply => "a command got a second reply".into(),
        Habit::SessionInReply => "a reply lacks its sessionId".into(),
    }
}
