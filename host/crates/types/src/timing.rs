//! Where cycle counts come from, and what follows from that.

use serde::{Deserialize, Serialize};

/// Where cycle counts come from. Only `Pmu` is a measurement of hardware.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Timing {
    Pmu,
    Instructions,
    Model,
}

/// Each question has its own exhaustive match, so a new kind of timing has to answer them all.
impl Timing {
    pub fn name(self) -> &'static str {
        match self {
            Timing::Pmu => "pmu",
            Timing::Instructions => "instructions",
            Timing::Model => "model",
        }
    }

    /// Whether the counts come from a real core, which has a clock rate and real operand costs.
    pub fn is_hardware(self) -> bool {
        match self {
            Timing::Pmu => true,
            Timing::Instructions | Timing::Model => false,
        }
    }

    /// Whether the same code can count differently twice, and so needs long runs, repeats and checks.
    pub fn is_noisy(self) -> bool {
        match self {
            Timing::Pmu => true,
            Timing::Instructions | Timing::Model => false,
        }
    }

    /// Whether every instruction costs one, whatever it is.
    pub fn counts_instructions(self) -> bool {
        match self {
            Timing::Instructions => true,
            Timing::Pmu | Timing::Model => false,
        }
    }
}
