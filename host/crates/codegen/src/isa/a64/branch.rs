//! Branches: taken and not, indirect, and calls with their returns.

use types::form::{File, Instance};

use super::coder::ZERO_FLAG;
use super::ops::{self, Op};
use super::syntax::BRANCH_BYTES;
use super::text::{is_branch, mnemonic};
use crate::program::{CodeTemplate, Line, Pace, ProgramBuilder, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Branch {
    Always,
    Conditional { is_taken: bool },
    Indirect,
    Call,
    IndirectCall,
    Return,
}

impl Branch {
    pub fn of(instance: &Instance) -> Option<Branch> {
        is_branch(&instance.text).then(|| match mnemonic(&instance.text) {
            "b" => Branch::Always,
            "bl" => Branch::Call,
            name if name.starts_with("blr") => Branch::IndirectCall,
            name if name.starts_with("br") => Branch::Indirect,
            name if name.starts_with("ret") => Branch::Return,
            _ => Branch::Conditional { is_taken: true },
        })
    }

    /// Each with whether its loop is a short one.
    pub fn variants(self) -> Vec<(Option<&'static str>, Branch, bool)> {
        let not_taken = (Some("not taken"), Branch::Conditional { is_taken: false }, false);
        let not_taken = matches!(self, Branch::Conditional { .. }).then_some(not_taken);
        [(None, self, false)]
            .into_iter()
            .chain(not_taken)
            .chain([(Some("short loop"), self, true)])
            .collect()
    }

    pub fn template(self, instance: &Instance, is_short: bool) -> CodeTemplate {
        let is_taken = self != Branch::Conditional { is_taken: false };
        let on_zero = !mnemonic(&instance.text).ends_with("nz");
        let value = |file| match file {
            // The catalog's condition is `eq`.
            File::Flags => Value::of(if is_taken { ZERO_FLAG } else { 0 }),
            _ => Value::of(if is_taken == on_zero { 0 } else { u64::MAX }),
        };
        let values = instance.operands.iter().map(|operand| value(operand.file)).collect();
        // The longer body has twice the branches, and may spill from a buffer that holds the shorter.
        CodeTemplate {
            values,
            pace: is_taken.then_some(if is_short { Pace::FewBranches } else { Pace::Chain }),
            is_bound: is_taken,
            ..CodeTemplate::default()
        }
    }

    pub fn emit(
        self,
        instance: &Instance,
        builder: &mut ProgramBuilder,
        registers: &[u8],
    ) -> Result<(), String> {
        let own = builder.line(instance, registers);
        let name = mnemonic(&instance.text);
        match self {
            Branch::Conditional { is_taken: false } => builder.push(own),
            Branch::Always | Branch::Conditional { .. } => hop(builder, vec![own]),
            Branch::Indirect => {
                let target = ops::adr(registers[0], BRANCH_BYTES);
                hop(
                    builder,
                    [target].into_iter().chain(signature(name, registers)).chain([own]).collect(),
                );
            }
            // Copies of a body cannot share the target of a relative call, so each has its own.
            Branch::Call => {
                hop(builder, vec![own, ops::b(2 * BRANCH_BYTES - 4)]);
                hop(builder, vec![ops::RET.with([])]);
            }
            Branch::IndirectCall => {
                define_function(builder, registers[0], vec![ops::RET.with([])]);
                signature(name, registers).into_iter().for_each(|line| builder.setup.push(line));
                builder.push(own);
            }
            Branch::Return => {
                let sign = match name {
                    "retaa" => Some(Op("paciasp", 0xd503_233f).with([])),
                    "retab" => Some(Op("pacibsp", 0xd503_237f).with([])),
                    _ => None,
                };
                let function = builder.take(File::General, |_| true)?;
                builder.push(ops::BLR.with([function]));
                define_function(builder, function, sign.into_iter().chain([own]).collect());
            }
        }
        Ok(())
    }
}

/// Adds `lines`, padded to the distance that a branch goes.
fn hop(builder: &mut ProgramBuilder, lines: Vec<Line>) {
    let padding = BRANCH_BYTES as usize / 4 - lines.len();
    lines.into_iter().for_each(|line| builder.push(line));
    (0..padding).for_each(|_| builder.pad(ops::NOP.with([])));
}

/// Puts a function in the set-up, which jumps over it, and its address in `register`.
fn define_function(builder: &mut ProgramBuilder, register: u8, lines: Vec<Line>) {
    builder.setup.push(ops::adr(register, 8));
    builder.setup.push(ops::b(4 + 4 * lines.len() as u32));
    for line in lines {
        builder.also_runs(&line);
        builder.setup.push(line);
    }
}

/// What signs the target of an authenticating branch.
fn signature(name: &str, registers: &[u8]) -> Option<Line> {
    Some(match name.trim_start_matches("blr").trim_start_matches("br") {
        "aa" => Op("pacia x{0}, x{5}", 0xdac1_0000).with([registers[0], registers[1]]),
        "ab" => Op("pacib x{0}, x{5}", 0xdac1_0400).with([registers[0], registers[1]]),
        "aaz" => Op("paciza x{0}", 0xdac1_23e0).with([registers[0]]),
        "abz" => Op("pacizb x{0}", 0xdac1_27e0).with([registers[0]]),
        _ => return None,
    })
}
