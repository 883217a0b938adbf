//! What the firmware says of itself when a host connects.

use serde::{Deserialize, Serialize};

/// Raised whenever anything after the [`Greeting`] changes its layout or meaning.
pub const PROTOCOL_VERSION: u16 = 3;

/// Never changes, so that any host can tell which firmware it has met.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Greeting {
    pub protocol_version: u16,
    /// The linker's hash of the firmware.
    pub build_id: [u8; 8],
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CoreIdentity {
    pub midr: u64,
    pub revidr: u64,
    pub id_registers: IdRegisters,
    /// `None` on a core without the architecture's PMU.
    pub pmu: Option<Pmu>,
    /// Bit `n` is set if SVE vectors can be `128 * (n + 1)` bits long.
    pub vector_lengths: u16,
    /// The same for streaming mode.
    pub streaming_vector_lengths: u16,
    pub limits: Limits,
    pub caches: crate::caches::Claims,
    /// The core that answers, and how many the board has.
    pub core: u16,
    pub cores: u16,
    /// As the device tree or ACPI tells them apart.
    pub kinds: crate::platform::Kinds,
    /// Whether the image's profile says that a simulator runs it.
    pub simulated: bool,
    /// Stands in for the identification registers above.
    pub cortex_m: Option<crate::cortex_m::Core>,
    /// `None` on bare metal.
    pub linux: Option<crate::linux::Hosting>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pmu {
    /// Event counters, beside the cycle counter.
    pub counters: u8,
    /// PMCEID0_EL0 and PMCEID1_EL0.
    pub common_events: [u64; 2],
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// The most that a batch may take, deflated or not.
    pub batch_bytes: u32,
    /// A reply ends early rather than grow past this.
    pub reply_bytes: u32,
    /// The room for one length of a job.
    pub code_bytes: u32,
    /// The room for regions and uploads, which is empty if the firmware found no RAM.
    pub arena: crate::region::Span,
    /// The unit in which regions are mapped. Without an MMU it is 0, and all the arena is in reach.
    pub page_bytes: u32,
}

/// The `ID_AA64*_EL1` registers, in the order of [`IdRegisters`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IdRegister {
    Pfr0,
    Pfr1,
    Pfr2,
    Zfr0,
    Smfr0,
    Fpfr0,
    Dfr0,
    Dfr1,
    Isar0,
    Isar1,
    Isar2,
    Isar3,
    Mmfr0,
    Mmfr1,
    Mmfr2,
    Mmfr3,
    Mmfr4,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct IdRegisters(pub [u64; IdRegister::Mmfr4 as usize + 1]);

impl IdRegisters {
    /// The four bits from `lowest_bit` up.
    pub fn field(&self, register: IdRegister, lowest_bit: u8) -> u8 {
        (self.0[register as usize] >> lowest_bit) as u8 & 0xf
    }
}

/// The features that the firmware has to enable or reset.
impl IdRegisters {
    pub fn has_aarch32_at_el0(&self) -> bool {
        self.field(IdRegister::Pfr0, 0) == 2
    }

    pub fn has_el2(&self) -> bool {
        self.field(IdRegister::Pfr0, 8) != 0
    }

    pub fn has_gic_registers(&self) -> bool {
        self.field(IdRegister::Pfr0, 24) != 0
    }

    pub fn has_sve(&self) -> bool {
        self.field(IdRegister::Pfr0, 32) != 0
    }

    pub fn has_activity_monitors(&self) -> bool {
        self.field(IdRegister::Pfr0, 44) != 0
    }

    pub fn has_dit(&self) -> bool {
        self.field(IdRegister::Pfr0, 48) != 0
    }

    pub fn has_ssbs(&self) -> bool {
        self.field(IdRegister::Pfr1, 4) != 0
    }

    /// At level 1 the tagging instructions exist, but memory holds no tags.
    pub fn has_tag_storage(&self) -> bool {
        self.field(IdRegister::Pfr1, 8) >= 2
    }

    pub fn has_sme(&self) -> bool {
        self.field(IdRegister::Pfr1, 24) != 0
    }

    pub fn has_sme2(&self) -> bool {
        self.field(IdRegister::Pfr1, 24) >= 2
    }

    pub fn has_full_streaming_mode(&self) -> bool {
        self.0[IdRegister::Smfr0 as usize] >> 63 != 0
    }

    pub fn has_fpmr(&self) -> bool {
        self.field(IdRegister::Pfr2, 32) != 0
    }

    pub fn has_pmu(&self) -> bool {
        !matches!(self.field(IdRegister::Dfr0, 8), 0 | 0xf)
    }

    /// The version of pointer authentication, under any of its three algorithms.
    pub fn pauth_level(&self) -> u8 {
        let older = self.field(IdRegister::Isar1, 4).max(self.field(IdRegister::Isar1, 8));
        older.max(self.field(IdRegister::Isar2, 12))
    }

    pub fn has_pauth(&self) -> bool {
        self.pauth_level() != 0
    }

    pub fn has_mops(&self) -> bool {
        self.field(IdRegister::Isar2, 16) != 0
    }

    pub fn has_fine_grained_traps(&self) -> bool {
        self.field(IdRegister::Mmfr0, 56) != 0
    }

    pub fn has_hcrx(&self) -> bool {
        self.field(IdRegister::Mmfr1, 40) != 0
    }
}
