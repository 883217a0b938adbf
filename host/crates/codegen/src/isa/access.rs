//! The ways in which a load or a store is timed, in any instruction set.

use shared::layout::DATA_ADDRESS;
use types::experiment::Fill;
use types::recipe::POINTER_RING;

use super::subject::Goal;
use crate::program::Value;

/// A multiple of every core's cache line.
pub const LINE_BYTES: u64 = 256;
/// Addresses this far apart share a bank on every core that has banks.
const BANK_CYCLE: u64 = 64;
/// More addresses than any core reaches in a cycle.
const ADDRESSES: u8 = 4;
/// The order in which a ring visits its places, with no stride to predict.
const RING: [u64; 8] = [0, 3, 6, 1, 7, 4, 2, 5];
const RING_SPACING: u64 = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pattern {
    /// Neighbouring addresses for a throughput, and the last register of a list for a latency.
    Usual,
    OneAddress,
    OneBank,
    CrossingLine,
    /// Within a line.
    Crossing16,
    FirstRegister,
    /// The result goes through an `add`, which may get it sooner or later than an address does.
    LoadToUse,
    /// Each load gives another value, which a core cannot predict.
    PointerRing,
    /// Each store is followed by a load from another address.
    ThenLoad {
        is_same_bank: bool,
    },
}

/// What decides which patterns suit a form.
#[derive(Clone, Copy)]
pub struct Shape {
    /// It is one of the common forms, with a bare base, which stand for the rest.
    pub is_plain: bool,
    pub is_store: bool,
    /// `None` if the vector length decides.
    pub bytes: Option<u64>,
    pub can_cross: bool,
    pub loads_pointer: bool,
    pub loads_list: bool,
}

impl Pattern {
    pub fn all(shape: Shape) -> impl Iterator<Item = Pattern> {
        let Shape { is_plain, is_store, bytes, can_cross, loads_pointer, loads_list } = shape;
        let is_small = bytes.is_some_and(|bytes| bytes <= 32);
        let all = [
            (true, Pattern::Usual),
            (can_cross, Pattern::CrossingLine),
            (can_cross && is_small, Pattern::Crossing16),
            (is_plain, Pattern::OneAddress),
            (is_plain && is_small, Pattern::OneBank),
            (loads_list, Pattern::FirstRegister),
            (is_plain && loads_pointer, Pattern::LoadToUse),
            (is_plain && loads_pointer, Pattern::PointerRing),
            (is_plain && is_store && is_small, Pattern::ThenLoad { is_same_bank: true }),
            (is_plain && is_store && is_small, Pattern::ThenLoad { is_same_bank: false }),
        ];
        all.into_iter().filter_map(|(suits, pattern)| suits.then_some(pattern))
    }

    pub fn name(self) -> Option<&'static str> {
        Some(match self {
            Pattern::Usual => return None,
            Pattern::OneAddress => "one address",
            Pattern::OneBank => "one bank",
            Pattern::CrossingLine => "line crossing",
            Pattern::Crossing16 => "16-byte crossing",
            Pattern::FirstRegister => "first register",
            Pattern::LoadToUse => "load to use",
            Pattern::PointerRing => POINTER_RING,
            Pattern::ThenLoad { is_same_bank: true } => "then a load, same bank",
            Pattern::ThenLoad { is_same_bank: false } => "then a load, other bank",
        })
    }

    /// How far past an aligned place it starts, for an access with `before` bytes ahead of the boundary.
    pub fn offset(self, before: u64) -> u64 {
        match self {
            Pattern::CrossingLine => LINE_BYTES - before,
            Pattern::Crossing16 => 16 - before,
            _ => 0,
        }
    }

    /// The base of a throughput run. `bytes` is one access, or one bank if that is wider.
    pub fn walk(self, base: Value, bytes: u64) -> Value {
        let step = match self {
            Pattern::OneAddress | Pattern::ThenLoad { .. } => 0,
            Pattern::OneBank | Pattern::Crossing16 => BANK_CYCLE,
            Pattern::CrossingLine => LINE_BYTES,
            _ => bytes.next_power_of_two().min(BANK_CYCLE),
        };
        Value { step, period: Some(ADDRESSES), ..base }
    }

    /// Where the load that follows each store lies, from the store's base.
    pub fn follower(self, bytes: u64) -> Option<i32> {
        let Pattern::ThenLoad { is_same_bank } = self else { return None };
        Some((BANK_CYCLE + if is_same_bank { 0 } else { bytes.next_power_of_two() }) as i32)
    }

    /// Whether it can change the latency behind `goal`.
    pub fn bears_on(self, goal: Goal, base: usize) -> bool {
        match self {
            Pattern::Usual | Pattern::CrossingLine | Pattern::Crossing16 => true,
            Pattern::OneAddress | Pattern::OneBank | Pattern::ThenLoad { .. } => false,
            Pattern::FirstRegister | Pattern::LoadToUse | Pattern::PointerRing => {
                matches!(goal, Goal::Latency { from, to } if from == base && to != base)
            }
        }
    }

    /// What goes over the fill of a chain's memory, from `pointer` up.
    pub fn ring(self, pointer: u64) -> impl Iterator<Item = Fill> {
        let place = move |index: usize| pointer + RING_SPACING * RING[index % RING.len()];
        let link = move |index| Fill {
            offset: (place(index) - DATA_ADDRESS) as u32,
            bytes: 8,
            word: place(index + 1),
        };
        (0..RING.len()).filter(move |_| self == Pattern::PointerRing).map(link)
    }
}
