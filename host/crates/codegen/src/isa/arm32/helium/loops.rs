//! The instructions that start and end a low-overhead loop.

use types::form::{File, Instance};

use super::values::temporary;
use crate::isa::arm32::machine::{LOW_REGISTERS, T32};
use crate::isa::arm32::ops::{self, Op, thumb};
use crate::isa::arm32::text::mnemonic;
use crate::program::{CodeTemplate, Line, ProgramBuilder, Value};

/// Enough that starting a loop, and its first pass, add little to each turn.
const TURNS: u32 = 128;
const START: Op = thumb("dls lr, {n}", 0xf040_e001);
const START_WITH_TAIL: Op = thumb("dlstp.32 lr, {n}", 0xf020_e001);
const LANES: u32 = 4;
const WIDE_NOP: Op = thumb("nop.w", 0xf3af_8000);

#[derive(Clone, Copy, PartialEq)]
pub enum Loop {
    /// `dls` or `wls`, for a loop that has work to do.
    Entered,
    /// `wls`, for one that has none.
    Skipped,
    /// `le` or `letp`, round one instruction.
    Counted { has_tail: bool },
    /// `le` without a count, which another branch has to leave.
    Endless,
}

impl Loop {
    /// Each with its variant's name.
    pub fn ways(instance: &Instance) -> Option<Vec<(Option<&'static str>, Loop)>> {
        Some(match mnemonic(&instance.text) {
            "dls" | "dlstp" => vec![(None, Loop::Entered)],
            "wls" | "wlstp" => vec![(None, Loop::Entered), (Some("no iterations"), Loop::Skipped)],
            "le" if !instance.text.contains("lr") => vec![(None, Loop::Endless)],
            name @ ("le" | "letp") => vec![(None, Loop::Counted { has_tail: name == "letp" })],
            _ => return None,
        })
    }

    /// Points a loop's end, which the catalog has at distance zero, at the head of its loop.
    pub fn aim(self, instance: &Instance) -> Instance {
        let back: u32 = match self {
            Loop::Entered | Loop::Skipped => return instance.clone(),
            Loop::Counted { .. } => 8,
            Loop::Endless => 10,
        };
        Instance {
            text: instance.text.replace("#0", &format!("#-{back}")),
            word: instance.word | (back & 2) << 10 | back >> 2 << 1,
            ..instance.clone()
        }
    }

    pub fn template(self) -> CodeTemplate {
        let count = |count: u32| vec![Value::of(count.into())];
        match self {
            Loop::Entered => CodeTemplate { values: count(TURNS), ..CodeTemplate::default() },
            Loop::Skipped => CodeTemplate { values: count(0), ..CodeTemplate::default() },
            Loop::Counted { .. } | Loop::Endless => {
                CodeTemplate { turns: Some(TURNS), ..CodeTemplate::default() }
            }
        }
    }

    pub fn emit(self, builder: &mut ProgramBuilder, line: Line) -> Result<(), String> {
        let count = temporary(builder, File::General, |number| number < LOW_REGISTERS)?;
        let set_count = |value| T32.move_half(count, value, false);
        let (lines, executed) = match self {
            Loop::Entered => (vec![line], 1),
            Loop::Skipped => {
                builder.push(line);
                builder.pad(T32.op(WIDE_NOP, []));
                return Ok(());
            }
            Loop::Counted { has_tail } => {
                let (start, each) = if has_tail { (START_WITH_TAIL, LANES) } else { (START, 1) };
                let work = T32.op(ops::DECREMENT, [count, count]);
                (vec![set_count(TURNS * each), T32.op(start, [count]), work, line], 2 + 2 * TURNS)
            }
            Loop::Endless => {
                let (work, exit) = (T32.op(ops::DECREMENT, [count, count]), ops::cbz(count, 6));
                (vec![set_count(TURNS + 1), work, exit, line], 3 + 3 * TURNS)
            }
        };
        builder.runs_again(u64::from(executed) - lines.len() as u64);
        lines.into_iter().for_each(|line| builder.push(line));
        Ok(())
    }
}
