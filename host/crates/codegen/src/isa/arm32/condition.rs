//! Conditional execution: A32's condition field and T32's IT blocks, passed and failed.
//!
//! The flags always say "equal", so `eq` passes and `ne` fails.

use types::form::{Access, File, Instance, Operand};

use super::machine::{Arm32, LOW_REGISTERS};
use super::text::mnemonic;
use crate::isa::Syntax;
use crate::program::{Line, ProgramBuilder};

/// One form of each kind of work, none of which sets the flags.
#[rustfmt::skip]
const TIMED_CONDITIONALLY: [&str; 16] = [
    "MOVr", "ADDrr", "MUL", "MLA", "SDIV", "LDRi12", "STRi12", "VADDS",
    "tMOVr", "tADDhirr", "t2ADDrr", "t2MUL", "t2MLA", "t2SDIV", "t2LDRi12", "t2STRi12",
];
/// A condition's name, its encoding, and the variant that has it.
type Condition = (&'static str, u32, &'static str);
const CONDITIONS: [Condition; 2] = [("eq", 0, "condition passed"), ("ne", 1, "condition failed")];
const IT: u32 = 0xbf00;
/// Other blocks than `it eq`, with their conditions and masks.
const BLOCKS: [(&str, &str, u32); 5] = [
    ("condition failed", "it ne", 0x18),
    ("2 instructions", "itt eq", 0x04),
    ("then and else", "ite eq", 0x0c),
    ("4 instructions", "itttt eq", 0x01),
    ("4 instructions, failed", "itttt ne", 0x1f),
];

fn with_condition(text: &str, condition: &str) -> String {
    let (name, rest) = text.split_at(mnemonic(text).len());
    format!("{name}{condition}{rest}")
}

/// The condition of one of [`variants`].
pub fn of(instance: &Instance) -> Option<Condition> {
    CONDITIONS.into_iter().find(|condition| Some(condition.2) == instance.name.as_deref())
}

fn block_of_one(isa: Arm32, (name, code, _): Condition) -> Option<Line> {
    isa.is_thumb.then(|| isa.line(format!("it {name}"), IT | code << 4 | 8))
}

impl Arm32 {
    /// Makes `line` depend on Z.
    pub fn if_equal(self, line: Line) -> Vec<Line> {
        let word = self.word(&line.bytes) & self.pick(0x0fff_ffff, u32::MAX);
        let own = self.line(with_condition(&line.text, "eq"), word);
        block_of_one(self, CONDITIONS[0]).into_iter().chain([own]).collect()
    }
}

/// The conditional variants of a form's main instance.
pub fn variants(isa: Arm32, opcode: &str, instance: &Instance) -> Vec<Instance> {
    let conditional = |(condition, code, name): Condition| {
        let mut operands = instance.operands.clone();
        // What it would write keeps its value if the condition fails.
        for operand in operands.iter_mut().filter(|operand| operand.access.writes()) {
            operand.access = Access::ReadWrite;
        }
        operands.push(Operand::implicit("NZCV", File::Flags, 0, Access::Read));
        Instance {
            name: Some(name.to_owned()),
            text: with_condition(&instance.text, condition),
            word: isa.pick(instance.word & 0x0fff_ffff | code << 28, instance.word),
            operands,
            privileged: false,
        }
    };
    let block = |(name, text, bits): (&str, &str, u32)| Instance {
        name: Some(name.to_owned()),
        text: text.to_owned(),
        word: IT | bits,
        ..instance.clone()
    };
    match opcode {
        "t2IT" => BLOCKS.map(block).to_vec(),
        _ if TIMED_CONDITIONALLY.contains(&opcode) => CONDITIONS.map(conditional).to_vec(),
        _ => Vec::new(),
    }
}

/// Adds `own`, inside the block that its condition needs, or with the block that it opens.
pub fn emit(
    isa: Arm32,
    instance: &Instance,
    builder: &mut ProgramBuilder,
    own: Line,
) -> Result<(), String> {
    let Some((letters, first)) = instance.text.strip_prefix("it").and_then(|s| s.split_once(' '))
    else {
        let block = of(instance).and_then(|condition| block_of_one(isa, condition));
        block.into_iter().chain([own]).for_each(|line| builder.push(line));
        return Ok(());
    };
    builder.push(own);
    for letter in "t".chars().chain(letters.chars()) {
        let condition = if (letter == 't') == (first == "eq") { "eq" } else { "ne" };
        let register = builder.take(File::General, |number| number < LOW_REGISTERS)?;
        let text = format!("mov{condition} r{register}, #1");
        builder.push(isa.line(text, 0x2001 | u32::from(register) << 8));
    }
    Ok(())
}
