//! Telling when `Runtime.executionContextsCleared` was sent for a child frame, though it ends the contexts of a whole page.

use std::collections::{HashMap, HashSet};

use super::message::Event;

const MAX_TRACKED_FRAMES: usize = 1000;

/// Follows the frames of each session of one connection.
#[derive(Debug, Default)]
pub struct Clearing(HashMap<Option<String>, Frames>);

#[derive(Debug, Default)]
struct Frames {
    /// Those of the main frame's present document.
    children: HashSet<String>,
    has_main_context: bool,
    /// The children that there were when the main frame's context was cleared. It has had no other since.
    cleared: HashSet<String>,
}

impl Clearing {
    /// Whether this event shows that the last clearing was wrong: a child from before it lives on, so its parent does.
    pub fn is_shown_wrong_by(&mut self, Event { method, params, session, .. }: &Event) -> bool {
        if self.0.len() >= MAX_TRACKED_FRAMES {
            return false;
        }
        let frames = self.0.entry(session.clone()).or_default();
        let about = &params["context"]["auxData"];
        match method.as_str() {
            "Page.frameAttached" if frames.children.len() < MAX_TRACKED_FRAMES => {
                frames.children.extend(params["frameId"].as_str().map(String::from));
            }
            "Page.frameNavigated" if params["frame"]["parentId"].as_str().is_none_or(str::is_empty) => {
                *frames = Frames::default();
            }
            "Runtime.executionContextsCleared" if frames.has_main_context => {
                (frames.cleared, frames.has_main_context) = (frames.children.clone(), false);
            }
            "Runtime.executionContextCreated" if about["isDefault"] == true => {
                let frame = about["frameId"].as_str().unwrap_or_default();
                if frames.children.contains(frame) {
                    return frames.cleared.remove(frame);
                }
                frames.has_main_context = true;
                frames.cleared.clear();
            }
            _ => {}
        }
        false
    }
}
