//! What sets a Cortex-M's figures apart.

use serde::{Deserialize, Serialize};
use shared::cortex_m::Counter;

/// What a microcontroller's figures depend on, beside its core.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Conditions {
    pub counter: Counter,
    pub code: Area,
    pub data: Area,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Area {
    pub memory: String,
    pub address: String,
}

impl std::fmt::Display for Conditions {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let counter = match self.counter {
            Counter::Dwt => "the DWT",
            Counter::SysTick => "SysTick",
        };
        write!(
            f,
            "code in {}, data in {}, counted by {counter}",
            self.code.memory, self.data.memory
        )
    }
}
