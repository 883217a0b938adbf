//! Operand values that stay in their class along a chain, in any instruction set.

use std::sync::LazyLock;

use regex::Regex;
use types::form::Access;
use types::form::{File, Instance};

use super::Goal;
use crate::float::Format;
use crate::program::Pace;
use crate::program::{Closing, CodeTemplate, Value};

/// In FPCR. A quotient then keeps its last bit, and an overflow gives the largest normal number.
const ROUND_TOWARD_ZERO: u32 = 3 << 22;
pub const CHANGES_FORMAT: &str =
    "its result is not a float of its input's format, so values along its chain may not be normal";
pub const SHRINKS: &str = "the high half of a product shrinks to zero along its chain, which some \
    multipliers run faster; `--values` holds its operands";
/// An odd number with no pattern, so that no multiplier ends early and no product becomes zero.
pub const DENSE: u64 = 0x9e37_79b9_7f4a_7c15;

/// `value` in every element of `bytes`.
pub fn repeated(value: u64, bytes: u32) -> u64 {
    if bytes >= 8 {
        value
    } else {
        (value & ((1 << (8 * bytes)) - 1)) * (u64::MAX / ((1 << (8 * bytes)) - 1))
    }
}

/// The general and vector operands that an instruction reads.
pub fn data_inputs(instance: &Instance) -> Vec<usize> {
    let is_data = |&index: &usize| {
        let operand = &instance.operands[index];
        operand.access.reads() && matches!(operand.file, File::General | File::Vector)
    };
    (0..instance.operands.len()).filter(is_data).collect()
}

/// Whether it only copies a whole register to another of the same file.
pub fn is_move(instance: &Instance) -> bool {
    static MOVE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^[fv]?mov(?:\.\w+)? ([a-z])<\w+>(?:\.\w+)?, ([a-z])<\w+>(?:\.\w+)?$")
            .expect("a valid pattern")
    });
    let is_copy = matches!(&instance.operands[..], [to, from] if to.access == Access::Write && from.access == Access::Read
        && matches!(to.file, File::General | File::Vector));
    is_copy && MOVE.captures(&instance.text).is_some_and(|found| found[1] == found[2])
}

/// What an instruction does with floats, as far as that decides which values stay normal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FloatOperation {
    /// An addition, with or without a product in it.
    Sum,
    Difference,
    Minimum,
    /// A multiplication by a constant in the instruction.
    Scaling,
    Quotient,
    Root,
    Other,
}

impl FloatOperation {
    /// Whether it works digit by digit, and so may finish early.
    pub fn is_iterative(self) -> bool {
        matches!(self, FloatOperation::Quotient | FloatOperation::Root)
    }

    fn is_additive(self) -> bool {
        matches!(self, FloatOperation::Sum | FloatOperation::Difference)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operands {
    /// Values that the instruction itself keeps in their class.
    Typical,
    Fast,
    Slow,
    Subnormal,
}

/// The values that an instruction on registers is timed with, and how they are kept.
#[derive(Debug, Clone, Copy)]
pub struct ValuePolicy {
    pub operands: Operands,
    /// Whether a helper puts the input's value back after each link.
    is_held: bool,
    pub role: Role,
}

/// What a variant with typical operands is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Usual,
    /// A chain of nothing but moves may defeat their elimination, so this has one in each link of another chain.
    MoveInChain,
    /// No `nop` keeps the form and its helper from fusing.
    BesideHelper,
}

impl ValuePolicy {
    pub const CALIBRATION: [ValuePolicy; 2] = [
        ValuePolicy { operands: Operands::Typical, is_held: false, role: Role::Usual },
        ValuePolicy { operands: Operands::Typical, is_held: true, role: Role::Usual },
    ];

    pub const MOVE_IN_CHAIN: (Option<&'static str>, ValuePolicy) =
        (Some("in an add chain"), ValuePolicy { role: Role::MoveInChain, ..Self::CALIBRATION[1] });
    pub const BESIDE_HELPER: (Option<&'static str>, ValuePolicy) = (
        Some("beside its helper"),
        ValuePolicy { role: Role::BesideHelper, ..Self::CALIBRATION[0] },
    );

    /// Typical operands, then the named variants that are wanted.
    pub fn variants(
        fast_and_slow: bool,
        subnormal: bool,
    ) -> Vec<(Option<&'static str>, ValuePolicy)> {
        let all = [
            (true, None, Operands::Typical),
            (fast_and_slow, Some("fast operands"), Operands::Fast),
            (fast_and_slow, Some("slow operands"), Operands::Slow),
            (subnormal, Some("subnormal operands"), Operands::Subnormal),
        ];
        let policy = |(is_wanted, name, operands): (bool, Option<_>, _)| {
            is_wanted.then_some((
                name,
                ValuePolicy { operands, is_held: name.is_some(), role: Role::Usual },
            ))
        };
        all.into_iter().filter_map(policy).collect()
    }

    /// Every pair of operands, or else those whose input, one of `inputs`, can be held.
    pub fn chains(self, instance: &Instance, inputs: &[usize]) -> Vec<Goal> {
        let can_be_held = |goal: &Goal| {
            matches!(*goal, Goal::Latency { from, to }
                if inputs.contains(&from) && instance.operands[from].file == instance.operands[to].file)
        };
        Goal::pairs(instance).filter(|goal| !self.is_held || can_be_held(goal)).collect()
    }

    /// Says how the chain closes, once its values are chosen.
    pub fn close(
        self,
        instance: &Instance,
        goal: Goal,
        may_end_early: bool,
        template: &mut CodeTemplate,
    ) {
        if self.operands == Operands::Typical && may_end_early {
            template.warning = Some(
                "its time depends on its operands on most cores; `--values` gives the range"
                    .to_owned(),
            );
        }
        template.refresh |= self.is_held;
        template.may_be_free = self.role == Role::MoveInChain;
        // Eliminated, a chain of moves runs as fast as the core issues, and needs as long a run.
        if is_move(instance) && !self.is_held {
            template.pace = Some(Pace::Issue);
        }
        if let Goal::Latency { from, to } = goal {
            template.closing = match instance.operands[from].file == instance.operands[to].file {
                true if self.is_held => Closing::Helped,
                true => Closing::Direct,
                false => Closing::Crossing,
            };
        }
    }
}

/// An instruction whose inputs need particular values for one goal.
#[derive(Clone, Copy)]
pub struct Operation<'a> {
    pub instance: &'a Instance,
    /// For a divide, the dividend and then the divisor.
    pub inputs: &'a [usize],
    pub goal: Goal,
    pub operands: Operands,
}

impl Operation<'_> {
    /// Typical operands give back the chain's input: `x / 1` or `x² / x`.
    pub fn choose_for_divide(self, bytes: u32, template: &mut CodeTemplate) {
        let Operation { instance, inputs: &[dividend, divisor], goal, operands } = self else {
            return;
        };
        let largest = DENSE >> (65 - 8 * bytes);
        let root = DENSE >> (65 - 4 * bytes);
        let divisor_loops =
            goal.input() == Some(divisor) || instance.operands[divisor].access.writes();
        let values = match operands {
            Operands::Fast => [0, 1],
            Operands::Slow | Operands::Subnormal => [largest, 3],
            Operands::Typical if goal.input() != Some(dividend) && divisor_loops => {
                [root * root, root]
            }
            Operands::Typical => [largest, 1],
        };
        for (index, value) in [dividend, divisor].into_iter().zip(values) {
            template.values[index] = Value::of(repeated(value, bytes));
        }
        template.refresh = goal.input().is_some_and(|from| [dividend, divisor].contains(&from));
    }

    /// Floats that stay normal however long a chain runs. `formats` has one for each input that
    /// holds floats, and `widest` is their largest size.
    pub fn choose_floats(
        self,
        what: FloatOperation,
        formats: &[Option<Format>],
        widest: Option<u32>,
        template: &mut CodeTemplate,
    ) {
        let Operation { instance, inputs, goal, operands } = self;
        let is_tied = |index: usize| instance.operands[index].access.writes();
        let chained = goal.input().filter(|from| inputs.contains(from));
        // A sum stays put if one term, or one factor of a product in it, is too small to count.
        let off_chain = || inputs.iter().rev().copied().filter(|&index| Some(index) != chained);
        let small = off_chain().find(|&index| !is_tied(index)).or(chained.and(off_chain().next()));
        let small = small.filter(|_| what.is_additive() && inputs.len() > 1);

        for (place, &index) in inputs.iter().enumerate() {
            let Some(format) = formats[place] else {
                template.values[index] = Value::of(0);
                continue;
            };
            let is_divisor = what == FloatOperation::Quotient && place == 1;
            let bits = match operands {
                Operands::Fast => format.one(),
                Operands::Slow if is_divisor => format.other_dense(),
                Operands::Slow => format.dense(),
                Operands::Subnormal if is_divisor || (place > 0 && !what.is_additive()) => {
                    format.dense()
                }
                Operands::Subnormal => format.subnormal(),
                Operands::Typical if what == FloatOperation::Root => format.just_under_one(),
                Operands::Typical if is_divisor && !is_tied(index) && chained != Some(index) => {
                    format.just_under_one()
                }
                Operands::Typical if is_divisor && chained == Some(inputs[0]) => {
                    format.just_under_one()
                }
                Operands::Typical if is_divisor => format.other_dense(),
                Operands::Typical if what.is_iterative() => format.dense(),
                Operands::Typical if small == Some(index) => format.small(),
                // A wider accumulator would notice a small half times one.
                Operands::Typical if small.is_some() && Some(format.bytes()) < widest => {
                    format.small()
                }
                // A minimum would pick the zeros above a scalar, and a difference would reach zero.
                Operands::Typical
                    if matches!(what, FloatOperation::Minimum | FloatOperation::Difference) =>
                {
                    format.negative(format.one())
                }
                Operands::Typical => format.one(),
            };
            template.values[index] = Value::of(repeated(bits, format.bytes()));
        }
        if what.is_iterative() || what == FloatOperation::Scaling {
            template.state.fpcr = ROUND_TOWARD_ZERO;
        }
        template.refresh =
            chained.is_some() && (what == FloatOperation::Quotient || small.is_some_and(is_tied));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_repeats_in_every_element() {
        assert_eq!(repeated(0x3c00, 2), 0x3c00_3c00_3c00_3c00);
        assert_eq!(repeated(0x1_0000_0007, 4), 0x0000_0007_0000_0007);
        assert_eq!(repeated(DENSE, 8), DENSE);
    }
}
