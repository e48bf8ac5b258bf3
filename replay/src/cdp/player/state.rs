//! How far each command, event and variable of a plan has come.

use std::time::Duration;

use debugspec_harness::case::outcome::Stop;

use crate::cdp::boxes::Rect;
use crate::cdp::replayed::Trouble;

#[derive(Default)]
pub struct CommandState {
    pub progress: Progress,
    /// The inbox's clock when it was sent.
    pub sent_at: u64,
    /// What is wrong with its reply. That is reported when the plan gets there, so that the order is the recording's.
    pub departure: Option<(Trouble, Stop)>,
    /// The live ones of [`Planned::boxes`](crate::cdp::plan::Planned::boxes).
    pub boxes: Vec<Option<Rect>>,
    /// When it was first sent.
    pub began: Option<Duration>,
    /// Its result is not yet as recorded, and there is time to ask again.
    pub wants_repeat: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Progress {
    #[default]
    Unsent,
    /// Not sent, because an id that it needs will never be bound or its session has gone diverged.
    Held,
    Sent,
    Succeeded,
    Failed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wait {
    Reply(usize),
    Event(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum EventState {
    Open,
    /// Its own ids are being looked up, so it cannot be the source of any of them.
    Settling,
    Matched,
    Absent,
}

#[derive(PartialEq)]
pub enum Lookup {
    Bound,
    /// All its sources have ended without binding it.
    Dead,
}
