//! Where the lines of a user's code lie, and where its branches lead.

use codegen::isa::Isa;
use codegen::program::Code;

/// Starts a line of constants, which is not an instruction.
pub const DATA: &str = ".byte ";
const LONGEST_INSTRUCTION_BYTES: usize = 4;

/// Each line, after its offset.
pub fn lines<'a>(isa: &'a dyn Isa, code: &'a Code) -> impl Iterator<Item = (usize, &'a str)> {
    code.lines.iter().scan(0, |next: &mut usize, line| {
        let start = *next;
        let end = code.bytes.len().min(start + LONGEST_INSTRUCTION_BYTES);
        *next += match line.strip_prefix(DATA) {
            Some(values) => values.split(',').count(),
            None => isa.split(code.bytes.get(start..end)?).first()?.len(),
        };
        Some((start, line.as_str()))
    })
}

/// The offsets of each direct branch and of its target.
pub fn branches<'a>(isa: &'a dyn Isa, code: &'a Code) -> impl Iterator<Item = (usize, usize)> {
    lines(isa, code).filter_map(move |(offset, line)| {
        Some((offset, offset.checked_add_signed(isa.decode(line).branch?.distance?)?))
    })
}
