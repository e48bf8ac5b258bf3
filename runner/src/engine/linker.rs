//! Relinks each function when it is first called, since most of a large script never is.
//!
//! Until then a function runs a *stub*, which calls the debugger and jumps to the start of whatever code the function
//! then has. Only what can be seen without a call is put right at once: its source and its column.

use std::rc::Rc;

use super::bytecode::{self, Instruction, LineEntry, op};
use super::marked::Marked;
use super::outline::{Site, SiteId};
use super::raw::Code;
use super::relink::{self, Atoms, Linked};

/// What the stub gives the hook in place of a site.
pub const FIRST_CALL: SiteId = i32::MAX as SiteId;

/// Serves the functions of one script.
pub struct Linker {
    marked: Marked,
    atoms: Atoms,
    stub: Rc<[u8]>,
}

/// A function as it is compiled.
pub struct Unlinked {
    pub code: Code,
    /// Its index in the list that both are in.
    pub parent: Option<usize>,
    /// Its index in the outline.
    pub function: Option<usize>,
    /// Where its line table starts from.
    pub start: (i32, i32),
}

/// A function and all those inside it, parents first.
pub fn functions_of(root: &Code) -> Vec<Unlinked> {
    let (mut functions, mut waiting) = (Vec::new(), vec![(root.clone(), None)]);
    while let Some((code, parent)) = waiting.pop() {
        waiting.extend(code.children().into_iter().map(|child| (child, Some(functions.len()))));
        functions.push(Unlinked { start: code.start(), code, parent, function: None });
    }
    functions
}

impl Linker {
    pub fn new(marked: Marked, atoms: Atoms) -> Self {
        let mut stub = Vec::new();
        // The hook returns 0, which `ret` takes as an offset into the new code.
        let steps = [(op::PUSH_I32, FIRST_CALL), (op::GET_FIELD2, atoms.hook), (op::CALL_METHOD, 0), (op::RET, 0)];
        steps.into_iter().for_each(|(opcode, operand)| Instruction::new(opcode, operand).encode(&mut stub, |pc| pc));
        Self { marked, atoms, stub: stub.into() }
    }

    /// Gives each function the stub, and says of each site whether it has survived compilation. `None` if any of the
    /// functions could not be relinked.
    pub fn prepare(&self, functions: &mut [Unlinked], sites: &[Site]) -> Option<Vec<bool>> {
        let mut is_live = vec![false; sites.len()];
        for Unlinked { code, function, start: (line, column), .. } in functions {
            relink::survey(&code.instructions(), sites, self.atoms.marker, |site| {
                is_live[site as usize] = true;
                function.get_or_insert(sites[site as usize].function);
            })?;
            code.shorten_source(|source| self.marked.unmark_text(source));
            let start = self.marked.unmark_position(LineEntry { pc: 0, line: *line, column: *column });
            code.adjust(start.map_or(*column, |start| start.column), relink::PROBE_STACK)?;
            code.divert(self.stub.clone());
        }
        Some(is_live)
    }

    /// `None` if memory has run out, and then the function keeps its stub.
    pub fn link(&self, code: &Code, lines: &[LineEntry], sites: &[Site]) -> Option<Linked> {
        let start = LineEntry { column: code.start().1, ..lines[0] };
        let unmarked = lines[1..].iter().filter_map(|&entry| self.marked.unmark_position(entry));
        let mut lines: Vec<_> = [start].into_iter().chain(unmarked).collect();
        // For a function that has no table, the engine says column 1.
        lines.dedup_by_key(|entry| (entry.line, entry.column));
        lines.extend((lines.len() == 1).then_some(LineEntry { column: 1, ..start }));
        code.undivert();
        let linked = relink::relink(&code.instructions(), &lines, sites, self.atoms).and_then(|mut linked| {
            code.rewrite(&std::mem::take(&mut linked.code), &bytecode::encode_lines(&linked.lines)).then_some(linked)
        });
        if linked.is_none() {
            code.divert(self.stub.clone());
        }
        linked
    }
}
