//! The conditions under which one figure is timed.

use types::experiment::{Fill, RunState};

use super::code::Pace;

/// What a register starts with.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Value {
    /// Repeated across a vector. A predicate is all true whatever this is.
    pub bits: u64,
    /// If not zero, the operand rotates even where it is only read, each register this much higher.
    pub step: u64,
    /// After this many registers the steps start again.
    pub period: Option<u8>,
    /// Each lane of a vector of addresses gets one of its own.
    pub spreads: bool,
    /// It is a pointer that walks, and goes back to its start on each iteration.
    pub rewinds: bool,
}

impl Value {
    pub fn of(bits: u64) -> Value {
        Value { bits, ..Value::default() }
    }

    /// For the register at this place in its operand's ring.
    pub fn at(self, place: usize) -> Value {
        let place = self.period.map_or(place, |period| place % usize::from(period));
        Value { bits: self.bits + self.step * place as u64, ..self }
    }
}

/// How a chain's output gets back to its input.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Closing {
    /// They are one register.
    #[default]
    Direct,
    /// Through a helper that can be timed in a chain of its own.
    Helped,
    /// Through a helper that cannot, because it leads into another register file.
    Crossing,
}

/// The conditions for one goal.
#[derive(Debug, Clone, Default)]
pub struct CodeTemplate {
    /// One for each operand.
    pub values: Vec<Value>,
    pub closing: Closing,
    /// Accumulators off the chain would leave their class of values, so each use gets a fresh one.
    pub refresh: bool,
    pub state: RunState,
    pub fills: Vec<Fill>,
    /// Replaces the goal's usual pace.
    pub pace: Option<Pace>,
    /// How often each link executes the instruction, where it is a loop of its own.
    pub turns: Option<u32>,
    /// Something that the code cannot avoid may slow it.
    pub is_bound: bool,
    /// The subject is a move, and its chain has a helper.
    pub may_be_free: bool,
    pub warning: Option<String>,
}
