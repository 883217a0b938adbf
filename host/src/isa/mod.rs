//! Everything that is particular to an instruction set, behind one seam.
//!
//! [`Syntax`] says how the set is written, [`Isa`] how a program is built from it, and a
//! [`Subject`] what one instruction needs round it in order to be timed.

mod a64;
mod arm32;
mod csky;
mod presets;
mod subject;
mod syntax;
mod text;
mod text_only;
mod values;

use types::error::Error;
use types::experiment::{HOME_POINTER, InstructionSet};
use types::form::{File, Form, Instance};
use types::recipe::Refusal;

pub use self::presets::{Bits, Preset, Presets, Role};
pub use self::subject::{Calibration, Closing, CodeTemplate, Goal, Subject, Value};
pub use self::syntax::{Mention, RegisterClass, Syntax};
use crate::plan::{Code, Options, Program};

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

pub trait Isa: Syntax + Presets {
    /// The registers of `file` that generated code may use, in the order to take them.
    fn registers(&self, file: File) -> Vec<u8>;

    /// The ways to time one instance: as it is, then under other conditions.
    fn subjects(
        &self,
        form: &Form,
        instance: &Instance,
        options: &Options,
    ) -> Result<Vec<Box<dyn Subject>>, Refusal>;

    /// The register that counts the loop in generated code.
    fn loop_counter(&self) -> u8;

    /// Starts the count. It leaves the flags alone.
    fn start_loop(&self, counter: u8, iterations: u32) -> Code;

    /// Goes back `loop_bytes` until the count ends, without touching the flags, then ends the run.
    fn tail(&self, counter: Option<u8>, loop_bytes: usize) -> Code;

    /// A chain that takes one cycle a link on every core.
    fn yardstick(&self) -> Program;

    /// What a user's snippet needs in order to run, given its disassembly.
    fn surround(&self, setup: &[String], looped: &[String]) -> Surroundings;

    /// Eight bytes of pointers to the middle of the data area, for a snippet's memory.
    fn pointers(&self) -> u64 {
        HOME_POINTER
    }

    /// Why a snippet may not mean, once it is unrolled, what its author wrote.
    fn doubts(&self, _snippet: &Program) -> Vec<String> {
        Vec::new()
    }
}

/// Code that gives a snippet's registers harmless values.
#[derive(Debug, Default)]
pub struct Surroundings {
    /// Runs before the snippet's own set-up.
    pub setup: Code,
    /// Brings walking pointers back.
    pub reset: Code,
    /// A register that the snippet leaves alone.
    pub counter: Option<u8>,
    /// The general registers that it uses, and those of them that are pointers which it moves.
    pub used: Vec<u8>,
    pub walking: Vec<u8>,
}
