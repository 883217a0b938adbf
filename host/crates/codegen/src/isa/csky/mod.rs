//! C-SKY, with FPUv2 and FPUv3. Debian's LLVM has no back end for it, so its forms come straight
//! from their assembly strings.

mod machine;
mod subject;

use types::experiment::InstructionSet;
use types::form::{Access, File, Instance, Operand};

use self::machine::{LABEL, registers};
use super::text_only::TextOnly;
use crate::definition::{InstructionDef, RegisterOperand};

pub static CSKY: TextOnly = TextOnly {
    set: InstructionSet::Csky,

    llvm_target: "CSKY",
    transcribe,
    registers,
    subject: subject::of,
};

/// A register class's prefix, file and size.
fn class(name: &str) -> (&'static str, File, u8) {
    match name {
        "mGPR" => ("r", File::General, 8),
        "sGPR" => ("r", File::General, 16),
        _ if name.starts_with("sFPR") => ("vr", File::Vector, 16),
        _ if name.starts_with("FPR") => ("fr", File::Vector, 32),
        _ => ("r", File::General, 32),
    }
}

/// A valid value for an operand that is not a register, by the name of its type.
fn immediate(kind: &str) -> &'static str {
    match kind {
        "regseq_f1" | "regseq_d1" => "vr0-vr1",
        "regseq_f2" | "regseq_d2" => "fr0-fr1",
        "reglist" | "regseq" => "r4-r5",
        "uimm2_jmpix" => "16",
        _ if kind.contains("symbol") => LABEL,
        // The suffix is how many low bits must be zero.
        _ if kind.ends_with("_1") => "2",
        _ if kind.ends_with("_2") => "4",
        _ if kind.ends_with("_3") => "8",
        _ => "1",
    }
}

fn transcribe(form: &InstructionDef) -> Instance {
    let (carries, numbered): (Vec<_>, Vec<_>) =
        form.registers.iter().partition(|operand| operand.class == "CARRY");
    let text = form.fill(|name, kind| match numbered.iter().find(|operand| operand.name == name) {
        Some(operand) if operand.class != "GPRSP" => format!("{}<{name}>", class(&operand.class).0),
        _ if kind == "GPRSP" => "sp".to_owned(),
        _ => immediate(kind).to_owned(),
    });
    let operand = |operand: &&RegisterOperand| {
        let (_, file, count) = class(&operand.class);
        let is_pair = operand.class == "GPRPair";
        Operand {
            registers: (0..count - u8::from(is_pair)).map(Some).collect(),
            tuple: if is_pair { vec![1] } else { Vec::new() },
            ..Operand::implicit(&operand.name, file, 0, operand.access)
        }
    };
    let mut operands: Vec<_> =
        numbered.iter().filter(|operand| operand.class != "GPRSP").map(operand).collect();
    let carry = Access::of(
        carries.iter().any(|carry| carry.access.reads()),
        carries.iter().any(|carry| carry.access.writes()),
    );
    operands.extend((!carries.is_empty()).then(|| Operand::implicit("C", File::Flags, 0, carry)));
    Instance { name: None, text, word: 0, operands, privileged: false }
}
