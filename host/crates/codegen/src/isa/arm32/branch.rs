//! Branches: taken and not, indirect, through a table, and calls with their returns.

use types::experiment::{Fill, HOME_OFFSET, HOME_POINTER};
use types::form::{File, Instance};

use super::coder::EQUAL;
use super::machine::{Arm32, BRANCH_BYTES, PROGRAM_COUNTER};
use super::ops;
use super::text::{is_branch, is_one_of, mnemonic};
use crate::isa::Syntax;
use crate::isa::values::repeated;
use crate::program::{CodeTemplate, Line, Pace, ProgramBuilder, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Branch {
    Always,
    Conditional { is_taken: bool },
    Table,
    Indirect,
    Call,
    IndirectCall,
    Return,
}

impl Branch {
    pub fn of(instance: &Instance) -> Option<Branch> {
        let text = &instance.text;
        is_branch(text).then(|| match mnemonic(text) {
            "b" => Branch::Always,
            "tbb" | "tbh" => Branch::Table,
            _ if text.ends_with(" lr") => Branch::Return,
            _ if is_one_of(text, &["bx", "bxj"]) => Branch::Indirect,
            _ if is_one_of(text, &["blx"]) => Branch::IndirectCall,
            _ if is_one_of(text, &["bl"]) => Branch::Call,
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
        let name = mnemonic(&instance.text);
        let value = |file| match file {
            // The catalog's condition is `eq`.
            File::Flags => Value::of(if is_taken { EQUAL } else { 0 }),
            _ => Value::of((is_taken == (name == "cbnz")).into()),
        };
        let values = instance.operands.iter().map(|operand| value(operand.file)).collect();
        let mut template = CodeTemplate {
            values,
            pace: is_taken.then_some(if is_short { Pace::FewBranches } else { Pace::Chain }),
            is_bound: is_taken,
            ..CodeTemplate::default()
        };
        if self == Branch::Table {
            // An entry counts halfwords from the end of the instruction.
            let word = repeated((BRANCH_BYTES as u64 - 4) / 2, if name == "tbb" { 1 } else { 2 });
            template.values[0] = Value::of(HOME_POINTER);
            template.fills.push(Fill { offset: HOME_OFFSET, bytes: 8, word });
        }
        template
    }

    pub fn emit(
        self,
        isa: Arm32,
        instance: &Instance,
        builder: &mut ProgramBuilder,
        registers: &[u8],
    ) -> Result<(), String> {
        let own = builder.line(instance, registers);
        let leave = isa.op(ops::RETURN, []);
        match self {
            Branch::Conditional { is_taken: false } => builder.push(own),
            Branch::Always | Branch::Conditional { .. } | Branch::Table => {
                hop(isa, builder, &[own])
            }
            Branch::Indirect => {
                hop(isa, builder, &[&address(isa, registers[0], BRANCH_BYTES)[..], &[own]].concat())
            }
            // Copies of a body cannot share the target of a relative call, so each has its own.
            Branch::Call => {
                hop(isa, builder, &[own, isa.branch(2 * BRANCH_BYTES - 4)]);
                hop(isa, builder, &[leave]);
            }
            Branch::IndirectCall => {
                define_function(isa, builder, registers[0], leave);
                builder.push(own);
            }
            Branch::Return => {
                let function = builder.take(File::General, |_| true)?;
                builder.push(isa.line(
                    format!("blx r{function}"),
                    isa.pick(0xe12f_ff30, 0x4780) | u32::from(function) << isa.pick(0, 3),
                ));
                define_function(isa, builder, function, own);
            }
        }
        Ok(())
    }
}

/// Adds `lines`, padded to the distance that a branch goes.
fn hop(isa: Arm32, builder: &mut ProgramBuilder, lines: &[Line]) {
    let nop = isa.op(ops::NOP, []);
    let padding = BRANCH_BYTES as usize - lines.iter().map(|line| line.bytes.len()).sum::<usize>();
    lines.iter().for_each(|line| builder.push(line.clone()));
    (0..padding / nop.bytes.len()).for_each(|_| builder.pad(nop.clone()));
}

/// Points `register` at the code `ahead` of these two instructions' start. Unlike `adr`, they work
/// at any alignment. An odd address means T32.
fn address(isa: Arm32, register: u8, ahead: i32) -> [Line; 2] {
    let rest = ahead - isa.pc_bias() + isa.pick(0, 1);
    [isa.copy(register, PROGRAM_COUNTER), isa.add_immediate(register, rest as u32)]
}

/// Puts a function of one instruction in the set-up, which jumps over it, and its address in
/// `register`.
fn define_function(isa: Arm32, builder: &mut ProgramBuilder, register: u8, line: Line) {
    builder.setup.append(address(isa, register, isa.pick(12, 10)).into_iter().collect());
    builder.setup.push(isa.branch(4 + line.bytes.len() as i32));
    builder.also_runs(&line);
    builder.setup.push(line);
}
