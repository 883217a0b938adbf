//! What a profile says of a Cortex-M board.

use serde::Deserialize;
use shared::cortex_m::Chip;

/// The `[cortex_m]` table of a profile.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Microcontroller {
    /// Where the core finds its vector table at reset.
    pub flash_address: u32,
    pub flash_bytes: u32,
    /// As `probe-rs chip list` names it.
    pub probe_rs_chip: Option<String>,
    #[serde(default)]
    pub startup: Vec<Step>,
    pub chip: Chip,
}

/// Brings the bits of a register under `mask` to `value`.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub address: u32,
    /// Without one the whole register is written, and never read.
    pub mask: Option<u32>,
    pub value: u32,
    /// The hardware is to set them, and the firmware only waits.
    #[serde(default)]
    pub wait: bool,
}
