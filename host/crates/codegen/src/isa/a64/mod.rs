//! The 64-bit Arm instruction set.

mod arithmetic;
mod branch;
mod chains;
mod coder;
mod companions;
pub mod float;
mod harness;
mod kernels;
mod machine;
mod memory;
mod ops;
mod presets;
mod statement;
mod subject;
mod syntax;
mod system;
#[cfg(test)]
mod tests;
pub mod text;

use types::form::{Form, Instance};
use types::recipe::Refusal;

use super::{Isa, KnownChain, Subject};
use crate::options::Options;
use crate::program::{Code, Program};

pub use self::machine::A64;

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
        chains::yardstick()
    }

    fn known_chain(&self, chain: KnownChain) -> Program {
        chains::known(chain)
    }

    fn dense_vectors(&self) -> Option<Program> {
        Some(chains::dense_vectors())
    }
}
