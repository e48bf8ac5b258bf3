//! Finding the box from which a client took each point.

use debugspec_harness::protocols::cdp::methods;
use debugspec_harness::schema::Base;
use serde_json::Value;

use super::Compiler;
use crate::cdp::boxes::{self, Point, Rect};
use crate::cdp::path::Path;
use crate::cdp::plan::{Aim, Session};
use crate::cdp::values;

/// A client aims at what it has measured lately.
const KEPT_REPLIES: usize = 16;
/// And asks the page no more than this about the point before it goes there.
const SCRIPTS_BEFORE: usize = 16;

impl Compiler<'_> {
    pub(super) fn note_boxes(&mut self, index: usize, result: &Value) {
        let command = &self.state.plan.commands[index];
        let found = match command.method.as_str() {
            method if methods::runs_script(method) => boxes::all_in(&values::of_script(result)),
            method if methods::reads_page(method) => boxes::all_in(result),
            _ => return,
        };
        let geometry = &mut self.state.histories.entry(command.session).or_default().geometry;
        if !found.is_empty() {
            geometry.truncate(KEPT_REPLIES - 1);
            geometry.push_front((index, found));
        }
    }

    pub(super) fn aim(&mut self, index: usize) {
        let command = &self.state.plan.commands[index];
        if !methods::is_input(&command.method) && !methods::reads_page(&command.method) {
            return;
        }
        let mut parameters = self.model.commands.get(&command.method).into_iter().flat_map(|it| &it.parameters);
        let (session, is_whole_number) =
            (command.session, parameters.any(|it| it.name == "x" && it.base == Base::Integer));
        for (place, point) in boxes::points_in(&command.params) {
            let Some((giver, path, recorded)) = self.box_around(session, point) else { continue };
            let commands = &mut self.state.plan.commands;
            let known = commands[giver].boxes.iter().position(|other| *other == path);
            let source = (giver, known.unwrap_or(commands[giver].boxes.len()));
            commands[giver].boxes.extend(known.is_none().then_some(path));
            let aim = Aim { place: None, point, is_whole_number, recorded, source };
            // Clients ask the page whether the point will hit the element.
            for script in commands[giver + 1..index].iter_mut().rev().take(SCRIPTS_BEFORE) {
                let is_new =
                    script.session == session && methods::runs_script(&script.method) && script.aims.is_empty();
                if is_new && boxes::replace_in_script(&mut script.params.clone(), point, point) {
                    script.aims.push(Aim { is_whole_number: false, ..aim.clone() });
                }
            }
            commands[index].aims.push(Aim { place: Some(place), ..aim });
        }
    }

    /// The smallest and latest that holds the point, or else the corner that a script gave last.
    fn box_around(&self, session: Session, point: Point) -> Option<(usize, Path, Rect)> {
        let geometry = &self.state.histories.get(&session)?.geometry;
        let all = geometry.iter().flat_map(|(giver, found)| found.iter().map(|(path, rect)| (*giver, path, *rect)));
        let around = all.clone().filter(|(_, _, rect)| rect.contains(point));
        let smallest = around.min_by(|(_, _, one), (_, _, other)| one.area().total_cmp(&other.area()));
        let corner = all.take(1).find(|(_, _, rect)| rect.area() == 0.0);
        // A box at the origin may be only a size, which the client then adds to a corner.
        let is_a_size =
            |(giver, _, rect): &(usize, _, Rect)| corner.is_some_and(|it| it.0 > *giver) && rect.contains([0.0, 0.0]);
        let (giver, path, rect) = smallest.filter(|it| !is_a_size(it)).or(corner)?;
        Some((giver, path.clone(), rect))
    }
}
