//! What a target is asked to run.
//!
//! These types are stored in campaigns as JSON and hashed, so a new field needs a default
//! that is left out when serialised.

use std::fmt;

use serde::{Deserialize, Serialize};
pub use shared::job::Mapping;
use shared::layout::DATA_ADDRESS;
pub use shared::layout::HOME_OFFSET;
pub use shared::pattern::Pattern;
pub use shared::region::{Role, Span};

pub const HOME_POINTER: u64 = DATA_ADDRESS + HOME_OFFSET as u64;

/// Opaque code, run at two lengths so that fixed costs cancel. In memory it lies as
///
/// ```text
///       setup
/// loop: reset
///       body, `copies` times
///       tail
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Experiment {
    #[serde(with = "hex")]
    pub setup: Vec<u8>,
    #[serde(with = "hex")]
    pub reset: Vec<u8>,
    #[serde(with = "hex")]
    pub body: Vec<u8>,
    /// The shorter length, then the longer.
    pub lengths: [Length; 2],
    /// How often the code goes round its loop. `setup` and the tails bring that about.
    pub iterations: u32,
    /// Timed runs of each length, after a warm-up.
    pub repeats: u8,
    pub state: RunState,
    /// Written in this order before each run.
    pub fills: Vec<Fill>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mappings: Vec<Mapping>,
    /// PMU event numbers to count beside cycles.
    pub events: Vec<u16>,
    /// Whether to return the registers as the longer length left them.
    pub read_registers: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub regions: Vec<Region>,
    /// Whether each run finds the regions' data out of the caches.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_cold: bool,
    /// Whether it measures the caches and predictors, so that the firmware is to leave them alone.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_probe: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub timed: Timed,
    /// How many more passes the longer length makes, where its copies do not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub passes: Option<u64>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// What the difference between the lengths is the time of. A model times that, not the whole run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Timed {
    /// So many copies of a body that was generated to settle within them.
    #[default]
    Copies,
    /// One execution of a user's body, once a long run of them has settled.
    Steady,
    /// The same for a body that is taken line by line, as `llvm-mca` does, and not executed.
    Listing,
    /// The call that the longer tail makes.
    Call,
    /// The iterations of a loop in a region, from the first arrival at this address to an exit.
    LoopAt(u64),
}

pub type Region = shared::region::Region<Contents>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Contents {
    Pattern(Pattern),
    Bytes(#[serde(with = "hex")] Vec<u8>),
}

impl Experiment {
    /// How many more times the longer length executes what is timed.
    pub fn extra_copies(&self) -> u64 {
        let copies = self.lengths[1].copies.saturating_sub(self.lengths[0].copies);
        self.passes.unwrap_or(u64::from(copies) * u64::from(self.iterations))
    }

    /// Whether a run executes what is timed just once, with no loop round it.
    pub fn is_single(&self) -> bool {
        self.iterations == 1 && self.lengths[0].copies == 0
    }

    /// What its uploads take at the top of the arena.
    pub fn uploaded_bytes(&self) -> u64 {
        let uploads = self.regions.iter().filter(|it| matches!(it.contents, Contents::Bytes(_)));
        uploads.map(|region| u64::from(region.bytes)).sum()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Length {
    pub copies: u16,
    /// Closes the loop. Its last instruction is the supervisor call that ends the run.
    #[serde(with = "hex")]
    pub tail: Vec<u8>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunState {
    pub isa: InstructionSet,
    /// 0 or 1.
    pub exception_level: u8,
    pub fpcr: u32,
    /// The longest SVE and streaming vector length to allow; `None` for the core's own.
    pub vector_bits: Option<u16>,
    /// PSTATE.DIT, where the core has it. PSTATE.SSBS is always set, as in a Linux process.
    pub dit: bool,
    /// Maps the data area as tagged memory and lets the code reach allocation tags.
    pub tagged_memory: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum InstructionSet {
    #[default]
    A64,
    A32,
    T32,
    Csky,
}

impl fmt::Display for InstructionSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            InstructionSet::Csky => f.write_str("C-SKY"),
            _ => write!(f, "{self:?}"),
        }
    }
}

/// A stretch of the data area or the stack, filled with one little-endian word.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fill {
    pub offset: u32,
    pub bytes: u32,
    pub word: u64,
}
