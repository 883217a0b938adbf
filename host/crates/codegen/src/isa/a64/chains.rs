//! Fixed programs whose time is known, against which a core is checked.

use types::form::File;

use super::coder::Coder;
use super::machine::A64;
use super::ops::{self, Op};
use crate::float::Format;
use crate::isa::KnownChain;
use crate::isa::values::repeated;
use crate::program::{CodeTemplate, Pace, Program, ProgramBuilder, Value};

/// More than four pipes hold at a latency of four cycles.
const SUMS: u8 = 24;
const FACTORS: [u8; 2] = [30, 31];

pub fn yardstick() -> Program {
    let mut builder = ProgramBuilder::new(&A64);
    // Two registers, for some cores fold a chain of immediates when they rename it.
    builder.push(ops::ADD.with([0, 0, 1]));
    builder.finish(&CodeTemplate::default(), Pace::Chain)
}

pub fn known(chain: KnownChain) -> Program {
    let mut builder = ProgramBuilder::new(&A64);
    builder.setup.push(Op("mov x0, #-1", 0x9280_0000).with([]));
    builder.setup.push(ops::move_halfword(1, 1, 0, false));
    builder.push(match chain {
        KnownChain::Add => ops::ADD.with([0, 0, 1]),
        KnownChain::Divide => Op("udiv x0, x0, x1", 0x9ac1_0800).with([]),
    });
    builder.finish(&CodeTemplate::default(), Pace::Chain)
}

/// Each sum grows until the product is too small to count, so it stays normal.
pub fn dense_vectors() -> Program {
    let mut builder = ProgramBuilder::new(&A64);
    let single = Format::SINGLE;
    for register in (0..SUMS).chain(FACTORS) {
        let bits = if register == FACTORS[1] { single.other_dense() } else { single.dense() };
        let value = Value::of(repeated(bits, single.bytes()));
        Coder { is_scalable: false }.load(&mut builder, File::Vector, register, value);
    }
    let multiply_add = Op("fmla v{0}.4s, v{5}.4s, v{16}.4s", 0x4e20_cc00);
    (0..SUMS).for_each(|sum| builder.push(multiply_add.with([sum, FACTORS[0], FACTORS[1]])));
    builder.finish(&CodeTemplate::default(), Pace::Issue)
}
