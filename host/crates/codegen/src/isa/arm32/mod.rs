//! The two instruction sets of AArch32: A32 and Thumb's T32.
//!
//! The vector file is counted in single-precision registers, so d1 is 2 and 3, and q1 is 4 to 7.

mod adapt;
mod arithmetic;
mod branch;
mod chains;
mod coder;
mod composite;
mod condition;
mod harness;
mod helium;
mod kernels;
mod machine;
mod memory;
mod ops;
mod presets;
mod statement;
mod subject;
mod syntax;
mod system;
mod tail;
#[cfg(test)]
mod tests;
pub mod text;

use types::form::{Form, Instance};
use types::recipe::Refusal;

use super::{Isa, KnownChain, Subject};
use crate::options::Options;
use crate::program::{Code, Program};

pub use self::machine::{A32, Arm32, T32};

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
        chains::yardstick(*self)
    }

    fn known_chain(&self, chain: KnownChain) -> Program {
        chains::known(*self, chain)
    }
}
