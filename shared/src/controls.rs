//! Values for the control registers of a 64-bit core.

use crate::handshake::IdRegisters;

/// The bits that Armv8.0 reserves as ones.
pub const SCTLR_EL1_OFF: u64 = 0x30d0_0800;
pub const SCTLR_EL2_OFF: u64 = 0x30c5_0830;
/// M, C, SA, SA0 and I; then DZE, UCT and UCI, which let EL0 maintain caches. `wfi` and `wfe`
/// trap at EL0, which cannot mask interrupts either.
pub const SCTLR_EL1_RUNNING: u64 = SCTLR_EL1_OFF | 0x101d | 1 << 14 | 1 << 15 | 1 << 26;

/// In ZCR and SMCR, whose length field counts 128 bits from zero.
pub const LONGEST_VECTOR: u64 = 15;

/// `bits` if `wanted`, for building a register's value.
pub const fn when(wanted: bool, bits: u64) -> u64 {
    if wanted { bits } else { 0 }
}

/// CPACR_EL1 with nothing trapped.
pub fn access_control(ids: &IdRegisters) -> u64 {
    3 << 20 | when(ids.has_sve(), 3 << 16) | when(ids.has_sme(), 3 << 24)
}

/// SMCR at any level.
pub fn streaming_control(ids: &IdRegisters, length: u64) -> u64 {
    length | when(ids.has_full_streaming_mode(), 1 << 31) | when(ids.has_sme2(), 1 << 30)
}
