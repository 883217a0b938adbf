//! System registers: those of `aarch64-cpu`, and the rest in the same shape.

pub use aarch64_cpu::registers::*;
pub use firmware::a64::id_registers;
pub use shared::controls::when;

use aarch64_cpu::asm::barrier;
use shared::caches::{self, Claims};
use shared::handshake::{IdRegister, IdRegisters};

/// Newer registers go by their encodings, which need no feature in the assembler.
macro_rules! registers {
    ($($name:ident = $encoding:literal,)*) => {$(
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        pub struct $name;

        impl Readable for $name {
            type T = u64;
            type R = ();

            fn get(&self) -> u64 {
                let value;
                // SAFETY: reading a system register touches no memory.
                unsafe { core::arch::asm!(concat!("mrs {}, ", $encoding), out(reg) value) };
                value
            }
        }

        impl Writeable for $name {
            type T = u64;
            type R = ();

            fn set(&self, value: u64) {
                // SAFETY: none of these registers changes how memory is translated.
                unsafe { core::arch::asm!(concat!("msr ", $encoding, ", {}"), in(reg) value) };
            }
        }
    )*};
}

registers! {
    CONTEXTIDR_EL1 = "contextidr_el1",
    CPTR_EL3 = "cptr_el3",
    CPUECTLR_EL1 = "s3_1_c15_c2_1",
    DCZID_EL0 = "dczid_el0",
    FPCR = "s3_3_c4_c4_0",
    FPMR = "s3_3_c4_c4_2",
    FPSR = "s3_3_c4_c4_1",
    GCR_EL1 = "s3_0_c1_c0_6",
    HCRX_EL2 = "s3_4_c1_c2_2",
    HSTR_EL2 = "hstr_el2",
    ICC_AP1R0_EL1 = "icc_ap1r0_el1",
    ICC_BPR1_EL1 = "icc_bpr1_el1",
    ICC_CTLR_EL1 = "icc_ctlr_el1",
    ICC_EOIR1_EL1 = "s3_0_c12_c12_1",
    ICC_IAR1_EL1 = "s3_0_c12_c12_0",
    ICC_IGRPEN1_EL1 = "icc_igrpen1_el1",
    ICC_PMR_EL1 = "icc_pmr_el1",
    ICC_SGI1R_EL1 = "s3_0_c12_c11_5",
    ICC_SRE_EL1 = "icc_sre_el1",
    ICC_SRE_EL3 = "icc_sre_el3",
    MDCR_EL3 = "mdcr_el3",
    PMCCFILTR_EL0 = "pmccfiltr_el0",
    PMCCNTR_EL0 = "pmccntr_el0",
    PMCEID0_EL0 = "s3_3_c9_c12_6",
    PMCEID1_EL0 = "s3_3_c9_c12_7",
    PMCNTENCLR_EL0 = "pmcntenclr_el0",
    PMCNTENSET_EL0 = "pmcntenset_el0",
    PMCR_EL0 = "pmcr_el0",
    PMINTENCLR_EL1 = "pmintenclr_el1",
    PMOVSCLR_EL0 = "pmovsclr_el0",
    PMSELR_EL0 = "pmselr_el0",
    PMUSERENR_EL0 = "pmuserenr_el0",
    PMXEVCNTR_EL0 = "pmxevcntr_el0",
    PMXEVTYPER_EL0 = "pmxevtyper_el0",
    REVIDR_EL1 = "s3_0_c0_c0_6",
    RGSR_EL1 = "s3_0_c1_c0_5",
    SCTLR_EL12 = "s3_5_c1_c0_0",
    SMCR_EL1 = "s3_0_c1_c2_6",
    SMCR_EL2 = "s3_4_c1_c2_6",
    SMCR_EL3 = "s3_6_c1_c2_6",
    TPIDR2_EL0 = "s3_3_c13_c0_5",
    VPIDR_EL2 = "vpidr_el2",
    ZCR_EL1 = "s3_0_c1_c2_0",
    ZCR_EL2 = "s3_4_c1_c2_0",
    ZCR_EL3 = "s3_6_c1_c2_0",
}

/// This core's four affinity fields, where MPIDR_EL1 and the device tree have them.
pub fn affinity() -> u64 {
    MPIDR_EL1.get() & 0xff_00ff_ffff
}

pub fn isb() {
    barrier::isb(barrier::SY);
}

pub fn dsb() {
    barrier::dsb(barrier::SY);
}

pub fn halt() -> ! {
    loop {
        aarch64_cpu::asm::wfi();
    }
}

pub fn claimed_caches(ids: &IdRegisters) -> Claims {
    caches::from_registers(CLIDR_EL1.get(), ids.field(IdRegister::Mmfr2, 20) != 0, |selected| {
        CSSELR_EL1.set(selected.into());
        isb();
        CCSIDR_EL1.get()
    })
}
