//! The two instruction sets of AArch32: A32 and Thumb's T32.
//!
//! The vector file is counted in single-precision registers, so d1 is 2 and 3, and q1 is 4 to 7.

mod adapt;
mod arithmetic;
mod branch;
mod coder;
mod composite;
mod condition;
mod helium;
mod memory;
mod ops;
mod presets;
mod snippet;
mod subject;
mod syntax;
mod system;
#[cfg(test)]
mod tests;
pub mod text;

use types::experiment::{HOME_POINTER, RunState};
use types::form::{File, Form, Instance};
use types::recipe::Refusal;

use super::{Isa, Subject, Surroundings};
use crate::isa::Syntax;
use crate::isa::values::repeated;
use crate::options::Options;
use crate::program::{Code, CodeTemplate, Machine, Pace, Program, ProgramBuilder};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Arm32 {
    is_thumb: bool,
}

pub const A32: Arm32 = Arm32 { is_thumb: false };
pub const T32: Arm32 = Arm32 { is_thumb: true };

/// `lr` carries constants during set-up.
const SCRATCH: u8 = 14;
const STACK_POINTER: u8 = 13;
const PROGRAM_COUNTER: u8 = 15;
/// The single-precision registers, which overlap the lower half of the vector file.
const SINGLES: u8 = 32;
/// Narrow encodings reach the registers below this.
const LOW_REGISTERS: u8 = 8;
/// How far ahead a branch lies, so that a taken branch leaves its fetch group.
const BRANCH_BYTES: i32 = 16;
/// The registers of [`File::Special`]: the saturation flag, the flags of parallel additions, the
/// flags of floating-point comparisons, and the stack pointer.
const Q: u8 = 0;
const GE: u8 = 1;
const FPSCR: u8 = 2;
const SP: u8 = 3;

impl Arm32 {
    fn pick<T>(self, a32: T, t32: T) -> T {
        if self.is_thumb { t32 } else { a32 }
    }

    fn builder(self) -> ProgramBuilder {
        ProgramBuilder::new(self.pick(&A32, &T32))
    }

    /// A32 can branch on a register without the flags only by adding it to `pc`. The count ends
    /// at -1, whose top three bits are made to say 4.
    fn close_a32_loop(self, counter: u8, loop_bytes: i32) -> Code {
        Code::from_iter([
            self.op(ops::DECREMENT, [counter, counter]),
            self.op(ops::CLEAR_BITS_29_AND_30, [counter, counter]),
            self.op(ops::SKIP_BY_TOP_BITS, [counter]),
            self.op(ops::NOP, []),
            self.branch(-loop_bytes - 16),
        ])
    }

    /// `cbz` goes only forwards and tests only a low register, so a high one changes places.
    fn close_t32_loop(self, counter: u8, loop_bytes: i32) -> Code {
        let low = counter.min(LOW_REGISTERS - 1);
        let swap: Code = [[low, low, counter], [counter, counter, low], [low, low, counter]]
            .into_iter()
            .filter(|_| low != counter)
            .map(|registers| self.op(ops::EOR, registers))
            .collect();
        let mut code = Code::from_iter([self.op(ops::DECREMENT, [counter, counter])]);
        code.append(swap.clone());
        code.push(ops::cbz(low, swap.bytes.len() as u32 + 6));
        code.append(swap.clone());
        code.push(self.branch(-loop_bytes - code.bytes.len() as i32));
        code.append(swap);
        code
    }
}

impl Machine for Arm32 {
    fn registers(&self, file: File) -> Vec<u8> {
        match file {
            File::General => (0..=12).filter(|&number| number != self.loop_counter()).collect(),
            File::Vector => (0..2 * SINGLES).collect(),
            File::Flags | File::Predicate => vec![0],
            File::Special => vec![Q, GE, FPSCR, SP],
            File::Matrix => Vec::new(),
        }
    }

    fn loop_counter(&self) -> u8 {
        self.pick(12, LOW_REGISTERS - 1)
    }

    /// A wide T32 instruction is two halfwords, the high one first.
    fn bytes(&self, word: u32) -> Vec<u8> {
        match u16::try_from(word) {
            Ok(narrow) if self.is_thumb => narrow.to_le_bytes().to_vec(),
            _ => word.rotate_left(self.pick(0, 16)).to_le_bytes().to_vec(),
        }
    }
}

impl Isa for Arm32 {
    fn subjects(
        &self,
        form: &Form,
        instance: &Instance,
        options: &Options,
    ) -> Result<Vec<Box<dyn Subject>>, Refusal> {
        if helium::has(form) {
            return helium::subjects(form, instance, options);
        }
        subject::all(*self, form, instance, options)
    }

    fn start_loop(&self, counter: u8, iterations: u32) -> Code {
        self.move_immediate(counter, iterations - self.pick(1, 0)).into_iter().collect()
    }

    fn tail(&self, counter: Option<u8>, loop_bytes: usize) -> Code {
        let mut code = match counter {
            Some(counter) if self.is_thumb => self.close_t32_loop(counter, loop_bytes as i32),
            Some(counter) => self.close_a32_loop(counter, loop_bytes as i32),
            None => Code::default(),
        };
        code.push(self.op(ops::SVC, []));
        code
    }

    fn yardstick(&self) -> Program {
        let mut builder = self.builder();
        builder.push(self.op(ops::ADD, [0, 0, 1]));
        let state = RunState { isa: self.set(), ..RunState::default() };
        builder.finish(&CodeTemplate { state, ..CodeTemplate::default() }, Pace::Chain)
    }

    fn surround(&self, setup: &[String], looped: &[String]) -> Surroundings {
        snippet::surround(*self, setup, looped)
    }

    fn pointers(&self) -> u64 {
        repeated(HOME_POINTER, 4)
    }

    fn doubts(&self, program: &Program) -> Vec<String> {
        snippet::doubts(program)
    }
}
