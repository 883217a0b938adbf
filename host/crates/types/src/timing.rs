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
