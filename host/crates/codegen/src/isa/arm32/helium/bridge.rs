//! Carrying an MVE instruction's result back to one of its inputs.

use types::form::{File, Instance};

use super::lanes::{is_staged, moves_a_lane};
use super::values::{TO_PREDICATE, float_format, is_constrained, temporary};
use crate::isa::Goal;
use crate::isa::arm32::machine::T32;
use crate::isa::arm32::ops::{EOR, FROM_SINGLE, Op, thumb};
use crate::program::{Closing, ProgramBuilder};

const FROM_PREDICATE: Op = thumb("vmrs {t}, p0", 0xeefd_0a10);
const TO_WORDS: Op = thumb("vdup.32 q{n}, {t}", 0xeea0_0b10);
const TO_HALVES: Op = thumb("vdup.16 q{n}, {t}", 0xeea0_0b30);
const SELECT: Op = thumb("vpsel q{t}, q{n}, q{m}", 0xfe31_0f01);
/// Turns a store into its load.
const IS_LOAD: u32 = 1 << 20;

/// The chain through memory, for a store of a whole vector to one place.
pub fn forwarding(instance: &Instance) -> Option<Goal> {
    let is_whole =
        ["vstrb.8 ", "vstrh.16 ", "vstrw.32 "].iter().any(|it| instance.text.starts_with(it));
    let is_plain = instance.text.matches("q<").count() == 1
        && instance.operands.iter().all(|operand| !operand.access.writes());
    let from = instance.operands.iter().position(|operand| operand.file == File::Vector)?;
    (is_whole && is_plain).then_some(Goal::Forwarding { from })
}

pub fn closing(instance: &Instance, goal: Goal) -> Result<Closing, String> {
    let (from, to) = match goal {
        Goal::Throughput => return Ok(Closing::Direct),
        Goal::Forwarding { .. } => return Ok(Closing::Crossing),
        Goal::Latency { from, to } if from == to => return Ok(Closing::Direct),
        Goal::Latency { from, to } => (from, to),
    };
    let files = [from, to].map(|index| instance.operands[index].file);
    let why_not = if is_constrained(instance, to) {
        "it only steps that operand, whatever its other inputs"
    } else if files.contains(&File::Special) {
        "no helper carries a vector's value to or from the carry flag"
    } else if is_staged(instance) {
        "each stage loads only some lanes, so no one lane shows its result"
    } else {
        return Ok(if files[0] == files[1] { Closing::Direct } else { Closing::Crossing });
    };
    Err(why_not.to_owned())
}

pub fn emit(
    builder: &mut ProgramBuilder,
    instance: &Instance,
    goal: Goal,
    registers: &[u8],
    next: u8,
) -> Result<(), String> {
    let Goal::Latency { from, to } = goal else {
        let text = instance.text.replacen("vstr", "vldr", 1).replacen('.', ".u", 1);
        let load = Instance { text, word: instance.word | IS_LOAD, ..instance.clone() };
        builder.push(builder.line(&load, registers));
        return Ok(());
    };
    let (source, result) = (instance.operands[to].file, registers[to]);
    // Lanes finish in turn, so the last shows when the whole vector is ready.
    let lane = match moves_a_lane(instance) {
        true if instance.operands[from].name == "Rt2" => result + 2,
        true => result,
        false => result + 3,
    };
    let read_into = |register| match source {
        File::Predicate => T32.op(FROM_PREDICATE, [register]),
        _ => T32.op(FROM_SINGLE, [register, lane]),
    };
    let has_halves = float_format(instance).is_some_and(|format| format.bytes() == 2);
    let lines = match (instance.operands[from].file, source) {
        (File::General, _) if is_constrained(instance, from) => {
            let spare = temporary(builder, File::General, |_| true)?;
            let toggle = T32.op(EOR, [next, next, spare]);
            vec![read_into(spare), toggle.clone(), toggle]
        }
        (File::General, _) => vec![read_into(next)],
        (File::Vector, File::Predicate) => vec![T32.op(SELECT, [next; 3])],
        (File::Vector, _) => {
            vec![T32.op(if has_halves { TO_HALVES } else { TO_WORDS }, [next, result])]
        }
        _ => vec![T32.op(TO_PREDICATE, [result])],
    };
    lines.into_iter().for_each(|line| builder.push(line));
    Ok(())
}
