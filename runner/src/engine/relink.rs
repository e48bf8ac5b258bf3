//! Turns the markers in a function's bytecode into probes that cost nothing until they are armed.
//!
//! Each marker is deleted, and the instruction after it becomes a *slot*, wide enough to hold a jump. Arming the slot
//! overwrites it with a jump to its *trampoline*, at the end of the function, which calls the debugger, runs the
//! displaced instruction and jumps back. Frames that are running see the change at once.

use std::collections::{HashMap, HashSet};

use super::bytecode::{self, Instruction, LineEntry, op};
use super::outline::{FIRST_MARKER, Site, SiteId, SiteKind};

/// How much more operand stack a trampoline needs.
pub const PROBE_STACK: u16 = 3;

/// The two property names that probes are made of.
#[derive(Clone, Copy)]
pub struct Atoms {
    pub marker: u32,
    pub hook: u32,
}

#[derive(Default)]
pub struct Linked {
    pub code: Vec<u8>,
    pub lines: Vec<LineEntry>,
    pub slots: Vec<Slot>,
    /// In order of `pc`.
    pub landmarks: Vec<Landmark>,
}

pub struct Slot {
    pub pc: usize,
    pub idle: Vec<u8>,
    pub armed: Vec<u8>,
    pub sites: Vec<SiteId>,
}

/// Code from `pc` on belongs to a site, and up to `end` it is that very site.
#[derive(Clone, Copy)]
pub struct Landmark {
    pub pc: usize,
    pub end: usize,
    pub mark: Mark,
}

#[derive(Clone, Copy)]
pub struct Mark {
    pub site: SiteId,
    /// A variable of the innermost block that has any.
    pub variable: Option<usize>,
}

/// An instruction of the new code, with the sites that stop before it.
struct Item {
    old_pc: usize,
    instruction: Instruction,
    marks: Vec<Mark>,
}

/// `None` if the compiler gave a marker a shape that is not known here.
pub fn relink(code: &[u8], lines: &[LineEntry], sites: &[Site], atoms: Atoms) -> Option<Linked> {
    let items = attach_marks(strip_markers(code, sites, atoms.marker)?, sites);
    // A short jump reaches the trampolines of all but the largest functions.
    let assemble = |width| assemble(&items, lines, sites, atoms.hook, width);
    Some(assemble(3)).filter(|linked| linked.code.len() <= i16::MAX as usize).or_else(|| Some(assemble(5)))
}

/// Gives the site of each marker to `found`. `None` if [`relink`] would not know the shape of one.
pub fn survey(code: &[u8], sites: &[Site], marker: u32, mut found: impl FnMut(SiteId)) -> Option<()> {
    let mut number = None;
    for (pc, opcode) in bytecode::opcodes(code) {
        match opcode {
            op::PUSH_I32 => number = Some(bytecode::long_operand(code, pc)),
            op::PUSH_MINUS1..=op::PUSH_I8 => number = None,
            op::GET_FIELD if bytecode::long_operand(code, pc) == marker => {
                let site = number.take()?.checked_sub(FIRST_MARKER)?;
                let (_, user) = without_tail_call(bytecode::decode(&code[pc + 5..]).next()?).next()?;
                without_marker(sites.get(site as usize)?.kind, user)?;
                found(site);
            }
            _ => {}
        }
    }
    Some(())
}

enum Piece {
    Instruction(Instruction),
    Marker(Mark),
}

/// A marker is `push_i32 N`, some lookups, `get_field MARKER`, and whatever uses up its value.
fn strip_markers(code: &[u8], sites: &[Site], marker: u32) -> Option<Vec<(usize, Piece)>> {
    let mut pieces = Vec::new();
    let mut instructions = bytecode::decode(code).flat_map(without_tail_call);
    while let Some((pc, instruction)) = instructions.next() {
        if (instruction.opcode(), instruction.operand()) != (op::GET_FIELD, marker) {
            pieces.push((pc, Piece::Instruction(instruction)));
            continue;
        }
        let mut variable = None;
        let (start, site) = loop {
            let (pc, Piece::Instruction(inner)) = pieces.pop()? else { return None };
            match inner.widened() {
                push if push.opcode() == op::PUSH_I32 => break (pc, push.operand().checked_sub(FIRST_MARKER)?),
                get if matches!(get.opcode(), op::GET_LOC | op::GET_LOC_CHECK) => {
                    variable = Some(get.operand() as usize)
                }
                _ => {}
            }
        };
        let marked = sites.get(site as usize)?;
        pieces.push((start, Piece::Marker(Mark { site, variable: marked.scope.and(variable) })));
        let (pc, user) = instructions.next()?;
        pieces.extend(without_marker(marked.kind, user)?.map(|replacement| (pc, Piece::Instruction(replacement))));
    }
    Some(pieces)
}

/// What is left of the instruction that uses up a marker's value.
fn without_marker(kind: SiteKind, user: Instruction) -> Option<Option<Instruction>> {
    Some(match (kind, user.widened().opcode()) {
        (SiteKind::Call, call @ (op::CALL | op::CALL_METHOD | op::CALL_CONSTRUCTOR)) => {
            Some(Instruction::new(call, user.widened().operand().checked_sub(1)?))
        }
        (SiteKind::Call, _) => return None,
        // At the top level a statement's value is stored as the script's result, in the first variable.
        (_, op::DROP | op::PUT_LOC0) => None,
        (_, op::SET_LOC0) => Some(Instruction::new(op::GET_LOC0, 0)),
        (_, op::RETURN_UNDEF) => Some(user),
        _ => return None,
    })
}

/// A tail call returns without a `return` instruction, where the value could be seen.
fn without_tail_call((pc, instruction): (usize, Instruction)) -> impl Iterator<Item = (usize, Instruction)> {
    let is_tail_call = matches!(instruction.opcode(), op::TAIL_CALL | op::TAIL_CALL_METHOD);
    let first =
        if is_tail_call { Instruction::new(instruction.opcode() - 1, instruction.operand()) } else { instruction };
    [(pc, first)].into_iter().chain(is_tail_call.then(|| (pc + 1, Instruction::new(op::RETURN, 0))))
}

/// Gives each mark to its instruction. Most stop before the next one; some name an instruction further on.
fn attach_marks(pieces: Vec<(usize, Piece)>, sites: &[Site]) -> Vec<Item> {
    let target_of = |(_, piece): &(usize, Piece)| if let Piece::Instruction(jump) = piece { jump.target } else { None };
    let targets: HashSet<usize> = pieces.iter().filter_map(target_of).collect();
    let mut items = Vec::with_capacity(pieces.len());
    let (mut marks, mut since, mut later) = (Vec::new(), None, HashMap::new());
    let (mut exit, mut iteration) = (None::<Mark>, None);
    for (index, &(pc, ref piece)) in pieces.iter().enumerate() {
        // Marks from before a label must not stop the jumps that land on it.
        if let Some(old_pc) = since.take_if(|_| targets.contains(&pc) && !marks.is_empty()) {
            items.push(Item { old_pc, instruction: Instruction::new(op::NOP, 0), marks: std::mem::take(&mut marks) });
        }
        let old_pc = *since.get_or_insert(pc);
        marks.extend(later.remove(&pc));
        match *piece {
            Piece::Marker(mark) => match sites[mark.site as usize].kind {
                SiteKind::Return | SiteKind::Throw => exit = Some(mark),
                SiteKind::Iteration => iteration = Some(mark),
                SiteKind::Call => marks.push(mark),
                _ => {
                    exit = None;
                    marks.push(mark);
                }
            },
            Piece::Instruction(instruction) => {
                match (instruction.opcode(), exit.map(|exit| sites[exit.site as usize].kind)) {
                    (op::RETURN | op::RETURN_UNDEF | op::RETURN_ASYNC, Some(SiteKind::Return)) => marks.extend(exit),
                    // Any later `throw` only passes an exception on, after a `catch` or a `finally`.
                    (op::THROW, Some(SiteKind::Throw)) => marks.extend(exit.take()),
                    (op::GOSUB, Some(SiteKind::Throw)) => exit = None,
                    (op::FOR_IN_START..=op::FOR_AWAIT_OF_START, _) => {
                        // A loop is entered by a jump to the code that fetches the next value.
                        let fetch = pieces.get(index + 1).map(|next| target_of(next).unwrap_or(next.0));
                        later.extend(fetch.zip(iteration.take()));
                    }
                    _ => {}
                }
                items.push(Item { old_pc, instruction, marks: std::mem::take(&mut marks) });
                since = None;
            }
        }
    }
    items
}

fn assemble(items: &[Item], old_lines: &[LineEntry], sites: &[Site], hook: u32, width: usize) -> Linked {
    let placed = |item: &Item| if item.marks.is_empty() { item.instruction } else { item.instruction.widened() };
    let mut starts = vec![0];
    for item in items {
        starts.push(starts[starts.len() - 1] + placed(item).size().max(if item.marks.is_empty() { 0 } else { width }));
    }
    let moved = |old_pc| starts[items.partition_point(|item| item.old_pc <= old_pc).saturating_sub(1)];
    let lines = old_lines.iter().map(|entry| LineEntry { pc: moved(entry.pc), ..*entry }).collect();
    let mut linked = Linked { lines, ..Linked::default() };
    let spans = || items.iter().zip(starts.array_windows());

    for (item, &[pc, end]) in spans() {
        let instruction = placed(item);
        // Padding goes first, so that a frame which called out never comes back to the middle of a slot. After an
        // instruction that does not come back at all, it is not even run.
        if !matches!(instruction.opcode(), op::RETURN | op::RETURN_UNDEF | op::RETURN_ASYNC | op::THROW) {
            linked.code.resize(end - instruction.size(), op::NOP);
        }
        instruction.encode(&mut linked.code, moved);
        linked.code.resize(end, op::NOP);
        linked.landmarks.extend(item.marks.iter().map(|&mark| Landmark { pc, end, mark }));
    }

    for (item, &[pc, end]) in spans().filter(|(item, _)| !item.marks.is_empty()) {
        let trampoline = linked.code.len();
        linked.lines.push(LineEntry { pc: trampoline, ..bytecode::line_at(&linked.lines, pc) });
        let mut displaced = item.instruction;
        for &mark in &item.marks {
            linked.landmarks.push(Landmark { pc: linked.code.len(), end: usize::MAX, mark });
            let mut emit = |opcode, operand| Instruction::new(opcode, operand).encode(&mut linked.code, moved);
            // The hook is a method of numbers, so reaching it looks up no name that a script could change.
            let passes_value = matches!(sites[mark.site as usize].kind, SiteKind::Return | SiteKind::Throw);
            if passes_value && displaced.opcode() == op::RETURN_UNDEF {
                emit(op::UNDEFINED, 0);
                displaced = Instruction::new(op::RETURN, 0);
            }
            emit(op::PUSH_I32, mark.site);
            emit(op::GET_FIELD2, hook);
            let call = if passes_value {
                [(op::ROT3L, 0), (op::CALL_METHOD, 1)]
            } else {
                [(op::CALL_METHOD, 0), (op::DROP, 0)]
            };
            call.into_iter().for_each(|(opcode, operand)| emit(opcode, operand));
        }
        displaced.encode(&mut linked.code, moved);
        let back = end as i32 - (linked.code.len() + 1) as i32;
        Instruction::new(op::GOTO, back as u32).encode(&mut linked.code, moved);

        let mut armed = Vec::new();
        Instruction::new(if width == 3 { op::GOTO16 } else { op::GOTO }, (trampoline - pc - 1) as u32)
            .encode(&mut armed, moved);
        armed.resize(end - pc, op::NOP);
        let sites = item.marks.iter().map(|mark| mark.site).collect();
        linked.slots.push(Slot { pc, idle: linked.code[pc..end].to_vec(), armed, sites });
    }
    linked
}
