//! Values for the control registers of a 64-bit core.

use crate::handshake::{IdRegister, IdRegisters};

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

/// Which of the scalable extensions may be used. The others trap.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Scalable {
    pub sve: bool,
    pub sme: bool,
}

impl Scalable {
    pub fn all_of(ids: &IdRegisters) -> Self {
        Scalable { sve: ids.has_sve(), sme: ids.has_sme() }
    }

    /// CPACR_EL1, which never traps floating point or NEON.
    pub fn access_control(self) -> u64 {
        3 << 20 | when(self.sve, 3 << 16) | when(self.sme, 3 << 24)
    }

    /// With the extension whose first use raised this exception. `None` for a real fault.
    pub fn after_trap(self, syndrome: u64, ids: &IdRegisters) -> Option<Self> {
        let wider = match syndrome >> 26 & 0x3f {
            0x19 => Scalable { sve: ids.has_sve(), ..self },
            0x1d => Scalable { sme: ids.has_sme(), ..self },
            _ => self,
        };
        (wider != self).then_some(wider)
    }
}

/// In HCR_EL2. It changes the layout of CPTR_EL2 and CNTHCTL_EL2.
pub const E2H: u64 = 1 << 34;

/// HCR_EL2 for a 64-bit EL1 that may use its keys and tags.
pub fn hypervisor_control(ids: &IdRegisters) -> u64 {
    // A negative E2H0. Such a core acts as if E2H were set, but may read it as it was written.
    let has_only_vhe = ids.field(IdRegister::Mmfr4, 24) >= 8;
    1 << 31
        | when(has_only_vhe, E2H)
        | when(ids.has_pauth(), 3 << 40)
        | when(ids.has_tag_storage(), 1 << 56)
}

/// CPTR_EL2 and CNTHCTL_EL2 with nothing trapped, given what HCR_EL2 reads as.
pub fn hypervisor_traps(ids: &IdRegisters, hypervisor_control: u64) -> (u64, u64) {
    if hypervisor_control & E2H != 0 {
        (Scalable::all_of(ids).access_control(), 3 << 10)
    } else {
        (0x33ff & !when(ids.has_sve(), 1 << 8) & !when(ids.has_sme(), 1 << 12), 3)
    }
}

/// SMCR at any level.
pub fn streaming_control(ids: &IdRegisters, length: u64) -> u64 {
    length | when(ids.has_full_streaming_mode(), 1 << 31) | when(ids.has_sme2(), 1 << 30)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::handshake::IdRegister::{Mmfr4, Pfr0, Pfr1};

    const SVE: (IdRegister, u64) = (Pfr0, 1 << 32);
    const SME: (IdRegister, u64) = (Pfr1, 1 << 24);

    fn core(fields: &[(IdRegister, u64)]) -> IdRegisters {
        let mut ids = IdRegisters::default();
        fields.iter().for_each(|&(register, bits)| ids.0[register as usize] |= bits);
        ids
    }

    #[test]
    fn a_core_with_only_vhe_gets_the_other_layout_though_e2h_reads_as_written() {
        let traps = |ids| hypervisor_traps(&ids, hypervisor_control(&ids));
        assert_eq!([traps(core(&[])), traps(core(&[SVE, SME]))], [(0x33ff, 3), (0x22ff, 3)]);
        for e2h0 in [0b1111, 0b1110] {
            assert_eq!(traps(core(&[SVE, (Mmfr4, e2h0 << 24)])), (0x33_0000, 0xc00));
        }
        // Apple's cores do not say so, and read it as set.
        assert_eq!(hypervisor_traps(&core(&[]), 1 << 31 | E2H), (0x30_0000, 0xc00));
    }

    #[test]
    fn each_extension_opens_at_its_first_trap_and_a_second_trap_is_a_fault() {
        let [sve_trap, sme_trap, abort] = [0x19, 0x1d, 0x24].map(|class| class << 26 | 1 << 25);
        let (ids, closed) = (core(&[SVE, SME]), Scalable::default());
        let with_sve = closed.after_trap(sve_trap, &ids).unwrap();
        let both = with_sve.after_trap(sme_trap, &ids).unwrap();
        let values = [closed, with_sve, both].map(Scalable::access_control);
        assert_eq!(values, [0x30_0000, 0x33_0000, 0x333_0000]);
        assert_eq!(closed.after_trap(abort, &ids), None);
        assert_eq!(both.after_trap(sme_trap, &ids), None);
        assert_eq!(closed.after_trap(sve_trap, &core(&[SME])), None);
    }
}
