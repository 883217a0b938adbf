//! An experiment as it crosses the wire.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::region::{Region, Role};

/// The most events that one job may count.
pub const MOST_EVENTS: usize = 64;
pub const MOST_MAPPINGS: usize = 8;

/// Opens a batch. Jobs follow until the bytes end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct BatchHeader {
    /// How long one run may take, by the board's clock.
    pub timeout_us: u32,
    /// Whether the reply should give the core's clock rate.
    pub measure_clock: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Job<'a> {
    // What jobs have in common comes first and together, where one back-reference covers it.
    pub state: State,
    pub repeats: u8,
    pub read_registers: bool,
    pub events: heapless::Vec<u16, MOST_EVENTS>,
    /// One encoded [`Fill`] after another.
    pub fills: &'a [u8],
    pub mappings: heapless::Vec<Mapping, MOST_MAPPINGS>,
    /// One encoded [`Region`] after another.
    pub regions: &'a [u8],
    pub caching: Caching,
    pub copies: [u16; 2],
    #[serde(borrow)]
    pub tails: [Code<'a>; 2],
    pub setup: Code<'a>,
    pub reset: Code<'a>,
    pub body: Code<'a>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct State {
    pub isa: InstructionSet,
    /// Whether the code runs at EL1 rather than EL0.
    pub privileged: bool,
    pub fpcr: u32,
    pub vector_bits: Option<u16>,
    pub dit: bool,
    pub tagged_memory: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum InstructionSet {
    #[default]
    A64,
    A32,
    T32,
}

/// What the firmware does to the caches before each run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Caching {
    /// It reads the data area and the regions into them.
    Warm,
    /// It pushes the regions out.
    Cold,
    /// Nothing, for they are what is measured. The data area is not cleared either.
    Untouched,
}

/// A stretch of the data area or the stack, filled with one little-endian word.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fill {
    pub offset: u32,
    pub bytes: u32,
    pub word: u64,
}

/// Whole pages of the data area, which also appear at `address`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mapping {
    pub address: u64,
    pub offset: u32,
    pub bytes: u32,
}

impl Job<'_> {
    /// Whether each length is run once before it is timed. Otherwise one repeat is asked for only
    /// where nothing can be cold.
    pub fn has_warm_up(&self) -> bool {
        self.repeats > 1 || self.caching == Caching::Untouched
    }

    pub fn fills(&self) -> impl Iterator<Item = Fill> {
        decoded(self.fills)
    }

    pub fn regions(&self) -> impl Iterator<Item = Region> {
        decoded(self.regions)
    }

    /// Whether a supervisor call that returns to `address` is one of its exits.
    pub fn exits_at(&self, address: u64) -> bool {
        self.regions()
            .any(|region| matches!(region.role, Role::Exit { .. }) && region.end() == address)
    }

    /// The size of the code at `length`, which is 0 for the shorter and 1 for the longer.
    pub fn code_bytes(&self, length: usize) -> usize {
        let bodies = self.body.0.len().saturating_mul(self.copies[length].into());
        bodies.saturating_add(self.setup.0.len() + self.reset.0.len() + self.tails[length].0.len())
    }

    /// Lays out one length in `memory`, which is [`Job::code_bytes`] long.
    pub fn write_code(&self, length: usize, mut memory: &mut [u8]) {
        let bodies = core::iter::repeat_n(self.body, self.copies[length].into());
        for part in [self.setup, self.reset].into_iter().chain(bodies).chain([self.tails[length]]) {
            let place;
            (place, memory) = memory.split_at_mut(part.0.len());
            place.copy_from_slice(part.0);
            from_differences(place);
        }
    }
}

fn decoded<T: DeserializeOwned>(mut rest: &[u8]) -> impl Iterator<Item = T> {
    core::iter::from_fn(move || {
        let item;
        (item, rest) = postcard::take_from_bytes(rest).ok()?;
        Some(item)
    })
}

/// Machine code after [`to_differences`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Code<'a>(pub &'a [u8]);

/// Replaces each 32-bit word by its difference from the one before. An instruction that rotates
/// over registers then becomes one word repeated, which deflates to almost nothing.
pub fn to_differences(code: &mut [u8]) {
    let mut previous = 0;
    for bytes in code.as_chunks_mut().0 {
        let word = u32::from_le_bytes(*bytes);
        *bytes = word.wrapping_sub(previous).to_le_bytes();
        previous = word;
    }
}

fn from_differences(code: &mut [u8]) {
    let mut word = 0u32;
    for bytes in code.as_chunks_mut().0 {
        word = word.wrapping_add(u32::from_le_bytes(*bytes));
        *bytes = word.to_le_bytes();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_of_any_length_survives_as_differences() {
        let mut random = fastrand::Rng::with_seed(2);
        for length in 0..100 {
            let code: Vec<u8> = (0..length).map(|_| random.u8(..)).collect();
            let mut sent = code.clone();
            to_differences(&mut sent);
            from_differences(&mut sent);
            assert_eq!(sent, code);
        }
    }
}
