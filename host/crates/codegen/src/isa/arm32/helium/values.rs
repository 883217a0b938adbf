//! What an MVE instruction's operands start with.

use types::experiment::{Fill, HOME_OFFSET, HOME_POINTER};
use types::form::{Access, File, Instance};

use crate::float::Format;
use crate::isa::Goal;
use crate::isa::access::Pattern;
use crate::isa::arm32::machine::{SCRATCH, T32};
use crate::isa::arm32::ops::{Op, thumb};
use crate::isa::arm32::text::{mnemonic, types};
use crate::isa::values::{CHANGES_FORMAT, DENSE, repeated};
use crate::program::Line;
use crate::program::{CodeTemplate, ProgramBuilder, Value};

pub const TO_PREDICATE: Op = thumb("vmsr p0, {t}", 0xeeed_0a10);
/// Steps of 1, 2 and 4, in the encoding of `vidup`.
const STEP_BITS: [u32; 3] = [0, 1, 1 << 7];
/// Where the count of a wrapping `viwdup` or `vdwdup` ends.
const WRAP: u64 = 64;

/// Whether the operand is a base or an offset.
pub fn is_address(instance: &Instance, operand: usize) -> bool {
    let hole = format!("<{}>", instance.operands[operand].name);
    instance.text.split_once(" [").is_some_and(|(_, address)| address.contains(&hole))
}

/// Whether only some values of the operand are valid.
pub fn is_constrained(instance: &Instance, operand: usize) -> bool {
    let wraps = mnemonic(&instance.text).ends_with("wdup");
    is_address(instance, operand) || wraps && instance.operands[operand].file == File::General
}

/// The format of the inputs, unless they are integers.
pub fn float_format(instance: &Instance) -> Option<Format> {
    let (_, bytes) = types(&instance.text).pop().filter(|&(letter, _)| letter == 'f')?;
    Format::of_size(bytes)
}

pub fn template(instance: &Instance, goal: Goal) -> CodeTemplate {
    let name = mnemonic(&instance.text);
    let operands = &instance.operands;
    // A sum stays put if one term, or one factor of a product in it, is too small to count.
    let is_sum = ["add", "sub", "abd", "fm", "mla"].iter().any(|part| name.contains(part));
    let small = (0..operands.len())
        .rfind(|&index| operands[index].access == Access::Read && goal.input() != Some(index))
        .filter(|_| is_sum);
    let value = |index: usize| {
        let operand = &operands[index];
        let is_base = instance.text.contains(&format!(" [q<{}>", operand.name));
        match (is_address(instance, index), operand.file, float_format(instance)) {
            (true, File::General, _) => {
                let base = Value { rewinds: operand.access.writes(), ..Value::of(HOME_POINTER) };
                if goal == Goal::Throughput { Pattern::Usual.walk(base, 16) } else { base }
            }
            (true, ..) => Value::of(if is_base { HOME_POINTER } else { 0 }),
            _ if is_constrained(instance, index) => {
                Value::of(if operand.access.writes() { 0 } else { WRAP })
            }
            (.., Some(format)) => {
                let bits = if small == Some(index) { format.small() } else { format.one() };
                Value::of(repeated(bits, format.bytes()))
            }
            _ => Value::of(DENSE),
        }
    };
    // What a gather loads must serve as its next addresses. Offsets are zero, as memory is.
    let pointers = Fill { offset: HOME_OFFSET, bytes: 64, word: repeated(HOME_POINTER, 4) };
    let changes_format = name.starts_with("vcvt") && goal != Goal::Throughput;
    CodeTemplate {
        values: (0..operands.len()).map(value).collect(),
        fills: instance.text.contains(" [q<").then_some(pointers).into_iter().collect(),
        warning: changes_format.then(|| CHANGES_FORMAT.to_owned()),
        ..CodeTemplate::default()
    }
}

/// A register for helpers to overwrite.
pub fn temporary(
    builder: &mut ProgramBuilder,
    file: File,
    suits: fn(u8) -> bool,
) -> Result<u8, String> {
    builder.constant(file, Value::default(), suits, |_, _| ())
}

fn set_scratch(builder: &mut ProgramBuilder, value: u32) {
    builder.scratch = None;
    builder.setup.append(T32.move_immediate(SCRATCH, value).into_iter().collect());
}

pub fn activate_every_lane(builder: &mut ProgramBuilder) {
    set_scratch(builder, 0xffff);
    builder.setup.push(T32.op(TO_PREDICATE, [SCRATCH]));
}

/// Gives each lane of a gather or scatter the next word, and so the next bank, from `start` up.
pub fn spread(builder: &mut ProgramBuilder, instance: &Instance, register: u8, start: Value) {
    if register.is_multiple_of(4) {
        let lane_bytes = types(&instance.text).pop().map_or(4, |(_, bytes)| bytes.min(4));
        set_scratch(builder, start.bits as u32);
        let shift = instance
            .text
            .split_once("uxtw #")
            .and_then(|(_, rest)| rest.get(..1)?.parse().ok())
            .unwrap_or(0);
        let step = 2usize.saturating_sub(shift);
        let blank = T32.op(
            thumb("q{t}, {n}", 0xee01_0f6e | lane_bytes.ilog2() << 20 | STEP_BITS[step]),
            [register, SCRATCH],
        );
        builder.setup.push(Line {
            text: format!("vidup.u{} {}, #{}", 8 * lane_bytes, blank.text, 1 << step),
            ..blank
        });
    }
}
