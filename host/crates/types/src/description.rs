//! What a target says of itself.

use std::collections::{BTreeMap, BTreeSet};
use std::num::{NonZeroU8, NonZeroU16, NonZeroU32};

use serde::Deserialize;
use serde::Serialize;

use crate::cortex_m::Conditions;
use crate::experiment::{InstructionSet, Span};
use crate::key::Key;
use crate::timing::Environment;
use crate::timing::Timing;

#[derive(Debug, Clone, PartialEq)]
pub struct TargetDescription {
    pub timing: Timing,
    /// Under [`Timing::Timer`], whether the timer is an emulator's.
    pub is_emulated: bool,
    pub environment: Environment,
    /// The core's name as LLVM spells it, where it has one.
    pub cpu: String,
    pub midr: Option<u64>,
    pub revidr: Option<u64>,
    /// The version of LLVM whose model gives the cycles.
    pub llvm_version: Option<String>,
    /// That model, and a stamp of the build that it is in.
    pub llvm_model: Option<(ModelName, Key)>,
    /// The instruction sets that the core can run.
    pub instruction_sets: Vec<InstructionSet>,
    /// Whether the core has each feature, by LLVM's name. One that is not listed is unknown.
    pub features: BTreeMap<String, bool>,
    /// The PMU events that the target can count.
    pub events: BTreeSet<u16>,
    /// The SVE vector lengths on offer, in bits, ascending.
    pub vector_bits: Vec<u16>,
    /// The same for streaming mode.
    pub streaming_vector_bits: Vec<u16>,
    /// The room for one length of an experiment, from `setup` to its tail.
    pub code_bytes: usize,
    pub memory: MemoryMap,
    /// What the core's registers, or Linux, claim.
    pub caches: Vec<shared::caches::Cache>,
    /// Only a Cortex-M has them.
    pub conditions: Option<Conditions>,
    /// The core's clock rate at connection, on silicon.
    pub clock_mhz: Option<u32>,
    /// The self-test found that the core slows dense vector work.
    pub is_throttled: bool,
    /// The sizes that the board's profile asks for.
    pub runs: RunSizes,
    /// The chip's kinds of core other than this one, in words.
    pub other_kinds: Vec<String>,
}

impl TargetDescription {
    /// Whether the counts come from a real core.
    pub fn is_hardware(&self) -> bool {
        self.timing.is_noisy() && !self.is_emulated
    }

    /// Whether it is a Cortex-M, which has no MMU.
    pub fn is_microcontroller(&self) -> bool {
        self.memory.page_bytes == 0
    }

    pub fn is_llvm_model(&self) -> bool {
        self.llvm_version.is_some()
    }
}

/// Where a target puts what it runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct MemoryMap {
    pub code_address: u64,
    pub stack_pointer: u64,
    /// The size of the data area.
    pub data_bytes: u32,
    /// The room for regions and uploads.
    pub arena: Span,
    /// The unit in which regions are mapped, or 0 without an MMU.
    pub page_bytes: u32,
}

/// Sizes to use in place of the usual ones.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RunSizes {
    /// In the shorter length.
    pub body_instructions: Option<NonZeroU16>,
    pub iterations: Option<NonZeroU32>,
    pub repeats: Option<NonZeroU8>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ModelName {
    /// As in LLVM's sources. A model newer than LLVM 19 goes by its first pipe.
    pub model: String,
    pub written_for: Option<String>,
}
