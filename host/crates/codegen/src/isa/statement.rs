//! A line of disassembly, decoded once: what it does with registers, memory and control.

use std::collections::{BTreeMap, BTreeSet};

use types::form::File;

use crate::float::Format;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Statement {
    /// In the order of the text. A range or a wide register gives one for each that it covers.
    pub registers: Vec<RegisterUse>,
    /// General registers that it may use without naming them.
    pub clobbers: &'static [u8],
    pub branch: Option<Branch>,
    pub loads: bool,
    pub stores: bool,
    /// It addresses from the program counter, as it would a literal.
    pub reads_literal: bool,
    /// A divide or a root, which takes less time on some operands.
    pub may_end_early: bool,
    pub is_no_op: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Branch {
    /// In bytes from the branch itself, if the text gives it.
    pub distance: Option<isize>,
    /// The next instruction may run after it: it has a condition, or is a call.
    pub may_fall_through: bool,
    pub is_return: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RegisterUse {
    pub file: File,
    pub number: u8,
    pub purpose: Purpose,
    /// Moved by writeback, or by an addition to itself.
    pub is_stepped: bool,
    /// Its length is the core's choice, as in SVE and SME.
    pub is_scalable: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// With the format in which a vector would be read as floats.
    Data(Option<Format>),
    Base,
    Index,
    /// A predicate that holds a count, not a mask.
    Counter,
}

/// What a stretch of code does with its registers.
#[derive(Default)]
pub struct Usage {
    /// Each register, with the purpose for which it first appears.
    pub named: BTreeMap<(File, u8), Purpose>,
    pub indices: BTreeSet<(File, u8)>,
    pub counters: BTreeSet<u8>,
    /// General registers that are a base and are stepped.
    pub walking: BTreeSet<u8>,
    clobbered: BTreeSet<u8>,
    pub is_scalable: bool,
}

impl Usage {
    pub fn of(statements: impl Iterator<Item = Statement>) -> Usage {
        let (mut usage, mut bases, mut stepped) =
            (Usage::default(), BTreeSet::new(), BTreeSet::new());
        for statement in statements {
            usage.clobbered.extend(statement.clobbers);
            for RegisterUse { file, number, purpose, is_stepped, is_scalable } in
                statement.registers
            {
                usage.named.entry((file, number)).or_insert(purpose);
                usage.is_scalable |= is_scalable;
                stepped.extend(is_stepped.then_some(number));
                match purpose {
                    Purpose::Base => bases.insert(number),
                    Purpose::Index => usage.indices.insert((file, number)),
                    Purpose::Counter => usage.counters.insert(number),
                    Purpose::Data(_) => false,
                };
            }
        }
        Usage { walking: &bases & &stepped, ..usage }
    }

    pub fn names_general(&self, number: u8) -> bool {
        self.named.contains_key(&(File::General, number))
    }

    pub fn leaves_alone(&self, general: u8) -> bool {
        !self.names_general(general) && !self.clobbered.contains(&general)
    }
}

impl Purpose {
    /// Eight bytes of 1.0 in its format, or else of zeros.
    pub fn ones(self) -> u64 {
        match self {
            Purpose::Data(Some(format)) => format.ones(),
            _ => 0,
        }
    }
}
