//! The 64-bit Arm instruction set.

mod arithmetic;
mod branch;
mod coder;
mod companions;
pub mod float;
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

use types::form::{File, Form, Instance};
use types::recipe::Refusal;

use super::{Isa, Subject, Surroundings};
use crate::options::Options;
use crate::program::{Code, CodeTemplate, Machine, Pace, Program, ProgramBuilder};

pub struct A64;

/// Carries constants during set-up.
const SCRATCH: u8 = 27;
const LOOP_COUNTER: u8 = 28;
const LINK_REGISTER: u8 = 30;
/// The registers of [`File::Special`].
const FFR: u8 = 0;
const ZT0: u8 = 1;

impl Machine for A64 {
    fn registers(&self, file: File) -> Vec<u8> {
        match file {
            File::General => (0..=LINK_REGISTER)
                .filter(|number| ![SCRATCH, LOOP_COUNTER].contains(number))
                .collect(),
            File::Vector => (0..32).collect(),
            File::Predicate | File::Matrix => (0..16).collect(),
            File::Flags => vec![0],
            File::Special => vec![FFR, ZT0],
        }
    }

    fn loop_counter(&self) -> u8 {
        LOOP_COUNTER
    }

    fn bytes(&self, word: u32) -> Vec<u8> {
        word.to_le_bytes().to_vec()
    }
}

impl Isa for A64 {
    fn subjects(
        &self,
        form: &Form,
        instance: &Instance,
        options: &Options,
    ) -> Result<Vec<Box<dyn Subject>>, Refusal> {
        subject::all(form, instance, options)
    }

    fn start_loop(&self, counter: u8, iterations: u32) -> Code {
        ops::move_immediate(counter, iterations.into()).into_iter().collect()
    }

    fn tail(&self, counter: Option<u8>, loop_bytes: usize) -> Code {
        let close = |counter| {
            [ops::DECREMENT.with([counter, counter]), ops::cbnz_back(counter, loop_bytes + 4)]
        };
        counter.into_iter().flat_map(close).chain([ops::SVC.with([])]).collect()
    }

    fn yardstick(&self) -> Program {
        let mut builder = ProgramBuilder::new(&A64);
        // Two registers, for some cores fold a chain of immediates when they rename it.
        builder.push(ops::ADD.with([0, 0, 1]));
        builder.finish(&CodeTemplate::default(), Pace::Chain)
    }

    fn surround(&self, setup: &[String], looped: &[String]) -> Surroundings {
        snippet::surround(setup, looped)
    }
}
