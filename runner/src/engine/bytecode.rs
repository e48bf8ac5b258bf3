//! The engine's instruction encoding and line tables.

/// The opcodes that the relinker reads or writes.
pub mod op {
    pub const PUSH_I32: u8 = 1;
    pub const PUSH_CONST: u8 = 2;
    pub const FCLOSURE: u8 = 3;
    pub const UNDEFINED: u8 = 6;
    pub const DROP: u8 = 14;
    pub const ROT3L: u8 = 29;
    pub const CALL_CONSTRUCTOR: u8 = 33;
    pub const CALL: u8 = 34;
    pub const TAIL_CALL: u8 = 35;
    pub const CALL_METHOD: u8 = 36;
    pub const TAIL_CALL_METHOD: u8 = 37;
    pub const RETURN: u8 = 40;
    pub const RETURN_UNDEF: u8 = 41;
    pub const RETURN_ASYNC: u8 = 47;
    pub const THROW: u8 = 48;
    pub const GET_FIELD: u8 = 64;
    pub const GET_FIELD2: u8 = 65;
    pub const GET_LOC: u8 = 87;
    pub const GET_ARG: u8 = 90;
    pub const GET_VAR_REF: u8 = 93;
    pub const GET_LOC_CHECK: u8 = 97;
    pub const IF_FALSE: u8 = 104;
    pub const IF_TRUE: u8 = 105;
    pub const GOTO: u8 = 106;
    pub const GOSUB: u8 = 108;
    pub const RET: u8 = 109;
    pub const WITH_GET_VAR: u8 = 115;
    pub const WITH_GET_REF_UNDEF: u8 = 120;
    pub const FOR_IN_START: u8 = 125;
    pub const FOR_AWAIT_OF_START: u8 = 127;
    pub const NOP: u8 = 184;
    pub const PUSH_MINUS1: u8 = 185;
    pub const PUSH_7: u8 = 193;
    pub const PUSH_I8: u8 = 194;
    pub const PUSH_CONST8: u8 = 196;
    pub const FCLOSURE8: u8 = 197;
    pub const GET_LOC8: u8 = 199;
    pub const GET_LOC0: u8 = 203;
    pub const GET_LOC3: u8 = 206;
    pub const PUT_LOC0: u8 = 207;
    pub const SET_LOC0: u8 = 211;
    pub const GET_ARG0: u8 = 215;
    pub const GET_ARG3: u8 = 218;
    pub const GET_VAR_REF0: u8 = 227;
    pub const GET_VAR_REF3: u8 = 230;
    pub const IF_FALSE8: u8 = 240;
    pub const IF_TRUE8: u8 = 241;
    pub const GOTO8: u8 = 242;
    pub const GOTO16: u8 = 243;
    pub const CALL0: u8 = 244;
    pub const CALL3: u8 = 247;
}

/// The length of each instruction, by opcode.
const LENGTHS: [u8; 252] = [
    1, 5, 5, 5, 5, 5, 1, 1, 1, 1, 1, 1, 2, 3, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 3, 3, 3, 3, 3,
    3, 3, 1, 1, 1, 1, 1, 1, 1, 1, 1, 6, 5, 3, 1, 1, 1, 5, 5, 5, 5, 1, 1, 6, 6, 6, 5, 5, 5, 1, 1, 1, 1, 1, 1, 1, 1, 5,
    5, 1, 1, 1, 1, 1, 2, 6, 2, 6, 6, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 5, 5, 5, 5, 5, 1, 1, 1, 1, 1,
    1, 10, 10, 10, 10, 10, 10, 7, 7, 7, 5, 1, 1, 1, 1, 2, 1, 1, 1, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 1, 1,
    1, 1, 5, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 5, 1, 3, 3, 1, 1, 2, 1, 1, 1, 1,
    1, 1, 1, 1, 1, 1, 2, 3, 2, 2, 1, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
    1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 3, 1, 1, 1, 1, 1, 1, 1, 1,
];

/// One instruction. A jump is always in its long form, with its destination kept apart from its bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instruction {
    bytes: [u8; 10],
    pub target: Option<usize>,
}

/// From `pc` on, code comes from this one-based line and byte column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LineEntry {
    pub pc: usize,
    pub line: i32,
    pub column: i32,
}

impl Instruction {
    pub fn new(opcode: u8, operand: u32) -> Self {
        let mut bytes = [opcode, 0, 0, 0, 0, 0, 0, 0, 0, 0];
        bytes[1..5].copy_from_slice(&operand.to_ne_bytes());
        if LENGTHS[usize::from(opcode)] == 3 {
            bytes[1..3].copy_from_slice(&(operand as u16).to_ne_bytes());
        }
        Self { bytes, target: None }
    }

    pub fn opcode(&self) -> u8 {
        self.bytes[0]
    }

    pub fn size(&self) -> usize {
        LENGTHS[usize::from(self.opcode())].into()
    }

    /// The first operand.
    pub fn operand(&self) -> u32 {
        let [_, a, b, c, d, ..] = self.bytes;
        match self.size() {
            1 => 0,
            2 => a.into(),
            3 => u16::from_ne_bytes([a, b]).into(),
            _ => u32::from_ne_bytes([a, b, c, d]),
        }
    }

    /// The same operation in its longer encoding, which runs as fast.
    pub fn widened(self) -> Self {
        let opcode = self.opcode();
        let from = |first: u8| u32::from(opcode - first);
        match opcode {
            op::PUSH_MINUS1..=op::PUSH_7 => Self::new(op::PUSH_I32, from(op::PUSH_MINUS1).wrapping_sub(1)),
            op::PUSH_I8 => Self::new(op::PUSH_I32, self.operand() as i8 as u32),
            op::PUSH_CONST8 => Self::new(op::PUSH_CONST, self.operand()),
            op::FCLOSURE8 => Self::new(op::FCLOSURE, self.operand()),
            op::GET_LOC8 => Self::new(op::GET_LOC, self.operand()),
            op::GET_LOC0..=op::GET_LOC3 => Self::new(op::GET_LOC, from(op::GET_LOC0)),
            op::GET_ARG0..=op::GET_ARG3 => Self::new(op::GET_ARG, from(op::GET_ARG0)),
            op::GET_VAR_REF0..=op::GET_VAR_REF3 => Self::new(op::GET_VAR_REF, from(op::GET_VAR_REF0)),
            op::CALL0..=op::CALL3 => Self::new(op::CALL, from(op::CALL0)),
            _ => self,
        }
    }

    /// Appends it to `code`. A jump goes to `destination` of its target.
    pub fn encode(mut self, code: &mut Vec<u8>, destination: impl Fn(usize) -> usize) {
        if let Some((target, field)) = self.target.zip(jump_field(self.opcode())) {
            let distance = destination(target) as i32 - (code.len() + field) as i32;
            self.bytes[field..field + 4].copy_from_slice(&distance.to_ne_bytes());
        }
        code.extend_from_slice(&self.bytes[..self.size()]);
    }
}

/// Each instruction with its offset.
pub fn decode(code: &[u8]) -> impl Iterator<Item = (usize, Instruction)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let (pc, opcode) = (next, *code.get(next)?);
        next += usize::from(LENGTHS[usize::from(opcode)]);
        let mut instruction = Instruction { bytes: [0; 10], target: None };
        instruction.bytes[..next - pc].copy_from_slice(&code[pc..next]);
        let short = |long, distance: isize| Instruction {
            target: (pc + 1).checked_add_signed(distance),
            ..Instruction::new(long, 0)
        };
        let operand = instruction.operand();
        let instruction = match (opcode, jump_field(opcode)) {
            (op::IF_FALSE8, _) => short(op::IF_FALSE, (operand as i8).into()),
            (op::IF_TRUE8, _) => short(op::IF_TRUE, (operand as i8).into()),
            (op::GOTO8, _) => short(op::GOTO, (operand as i8).into()),
            (op::GOTO16, _) => short(op::GOTO, (operand as i16).into()),
            (_, Some(field)) => {
                let distance = i32::from_ne_bytes(*code[pc + field..].first_chunk()?);
                Instruction { target: (pc + field).checked_add_signed(distance as isize), ..instruction }
            }
            _ => instruction,
        };
        Some((pc, instruction))
    })
}

/// The offset and opcode of each instruction, which is much quicker than to [`decode`] them.
pub fn opcodes(code: &[u8]) -> impl Iterator<Item = (usize, u8)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let (pc, opcode) = (next, *code.get(next)?);
        next += usize::from(LENGTHS[usize::from(opcode)]);
        Some((pc, opcode))
    })
}

/// The first operand of the instruction at `pc`, which must be one of four bytes.
pub fn long_operand(code: &[u8], pc: usize) -> u32 {
    u32::from_ne_bytes(*code[pc + 1..].first_chunk().expect("a whole instruction"))
}

/// Every atom that the code holds a reference to.
pub fn atoms(code: &[u8]) -> impl Iterator<Item = u32> {
    let names_atom =
        |opcode| matches!(opcode, 4 | 5 | 49 | 55..=58 | 61..=66 | 75 | 76 | 83 | 85 | 86 | 115..=124 | 152);
    opcodes(code).filter(move |&(_, opcode)| names_atom(opcode)).map(|(pc, _)| long_operand(code, pc))
}

pub fn decode_lines(mut table: &[u8], (line, column): (i32, i32)) -> Vec<LineEntry> {
    let mut entries = vec![LineEntry { pc: 0, line, column }];
    while let Some(&short) = table.split_off_first() {
        let last = entries[entries.len() - 1];
        let (pc, line) = match short.checked_sub(1) {
            Some(packed) => (u32::from(packed / 5), i32::from(packed % 5) - 1),
            None => (read_varint(&mut table), unzigzag(read_varint(&mut table))),
        };
        let column = last.column + unzigzag(read_varint(&mut table));
        entries.push(LineEntry { pc: last.pc + pc as usize, line: last.line + line, column });
    }
    entries
}

/// The first entry is the function's own start, which the table leaves out.
pub fn encode_lines(entries: &[LineEntry]) -> Vec<u8> {
    let mut table = Vec::new();
    for [last, entry] in entries.array_windows() {
        table.push(0);
        for mut number in
            [(entry.pc - last.pc) as u32, zigzag(entry.line - last.line), zigzag(entry.column - last.column)]
        {
            while number >= 0x80 {
                table.push(number as u8 | 0x80);
                number >>= 7;
            }
            table.push(number as u8);
        }
    }
    table
}

/// The entry in force at `pc`.
pub fn line_at(entries: &[LineEntry], pc: usize) -> LineEntry {
    entries[entries.partition_point(|entry| entry.pc <= pc) - 1]
}

/// Where a long jump keeps its distance, which counts from that place.
fn jump_field(opcode: u8) -> Option<usize> {
    match opcode {
        op::IF_FALSE..=op::GOSUB => Some(1),
        op::WITH_GET_VAR..=op::WITH_GET_REF_UNDEF => Some(5),
        _ => None,
    }
}

fn read_varint(table: &mut &[u8]) -> u32 {
    let (mut number, mut shift) = (0, 0);
    while let Some(&byte) = table.split_off_first() {
        number |= u32::from(byte & 0x7F) << shift;
        shift += 7;
        if byte < 0x80 {
            break;
        }
    }
    number
}

fn zigzag(number: i32) -> u32 {
    ((number << 1) ^ (number >> 31)) as u32
}

fn unzigzag(number: u32) -> i32 {
    (number >> 1) as i32 ^ -((number & 1) as i32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_table_reads_back() {
        let entries =
            [(0, 3, 9), (4, 2, 700), (900, 70_000, 1)].map(|(pc, line, column)| LineEntry { pc, line, column });
        assert_eq!(decode_lines(&encode_lines(&entries), (3, 9)), entries);
        assert_eq!(line_at(&entries, 899).line, 2);
    }

    #[test]
    fn a_short_jump_is_read_as_a_long_one() {
        let (_, jump) = decode(&[op::NOP, op::GOTO8, -2_i8 as u8]).nth(1).unwrap();
        assert_eq!((jump.opcode(), jump.target), (op::GOTO, Some(0)));
    }
}
