//! Fixed programs whose time is known, against which a core is checked.

use types::experiment::RunState;

use super::machine::Arm32;
use super::ops::{self, Op};
use crate::isa::{KnownChain, Syntax};
use crate::program::{CodeTemplate, Line, Pace, Program};

pub fn yardstick(isa: Arm32) -> Program {
    chain_of(isa, isa.op(ops::ADD, [0, 0, 1]))
}

pub fn known(isa: Arm32, chain: KnownChain) -> Program {
    let link = match chain {
        KnownChain::Add => Op("add r0, r1", 0xe080_0001, 0x4408),
        KnownChain::Divide => Op("udiv r0, r0, r1", 0xe730_f110, 0xfbb0_f0f1),
    };
    let setup =
        [Op("mov~ r0, #-1", 0xe3e0_0000, 0xf04f_30ff), Op("movs r1, #1", 0xe3b0_1001, 0x2101)];
    let setup = setup.into_iter().map(|op| isa.op(op, [])).collect();
    Program { setup, ..chain_of(isa, isa.op(link, [])) }
}

fn chain_of(isa: Arm32, link: Line) -> Program {
    let mut builder = isa.builder();
    builder.push(link);
    let state = RunState { isa: isa.set(), ..RunState::default() };
    builder.finish(&CodeTemplate { state, ..CodeTemplate::default() }, Pace::Chain)
}
