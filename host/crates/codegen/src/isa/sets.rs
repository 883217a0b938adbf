//! The instruction sets that there are.

use types::error::Error;
use types::experiment::InstructionSet;

use super::interface::Isa;
use super::{a64, arm32, csky};

pub static ALL: [&dyn Isa; 4] = [&a64::A64, &arm32::A32, &arm32::T32, &csky::CSKY];

pub fn of(set: InstructionSet) -> &'static dyn Isa {
    match set {
        InstructionSet::A64 => &a64::A64,
        InstructionSet::A32 => &arm32::A32,
        InstructionSet::T32 => &arm32::T32,
        InstructionSet::Csky => &csky::CSKY,
    }
}

/// Refuses a set that has plans only as text.
pub fn executable(set: InstructionSet) -> Result<&'static dyn Isa, Error> {
    let refusal = || {
        Error::Input(format!(
            "nothing here executes {set}; `list` and `explain` show its forms and plans"
        ))
    };
    Some(of(set)).filter(|isa| isa.transcriber().is_none()).ok_or_else(refusal)
}
