//! Steps down from EL3 or EL2 to non-secure EL1, leaving nothing trapped.
//!
//! Registers hold junk after reset, so each gets a whole value. This runs with the MMU off: see
//! [`crate::boot`] for what that forbids.

use core::arch::{asm, global_asm};

use shared::controls::{
    E2H, LONGEST_VECTOR, SCTLR_EL1_OFF, SCTLR_EL2_OFF, hypervisor_control, hypervisor_traps,
    streaming_control,
};
use shared::handshake::IdRegisters;

use crate::pmu;
use crate::sysreg::*;

const ICC_SRE_ALL: u64 = 0xf;
const MASKED_EL1H: u64 = 0x3c5;
const MASKED_EL2H: u64 = 0x3c9;
/// Cortex-A53, A35, A57, A72 and A73, whose caches are coherent only with CPUECTLR_EL1.SMPEN.
const NEEDS_SMPEN: [u64; 5] = [0xd03, 0xd04, 0xd07, 0xd08, 0xd09];

/// Carries on at a lower level, on the same stack.
macro_rules! drop_level {
    ($from:literal, $to:literal, $state:expr) => {
        // SAFETY: the lower level has its MMU off as we do, and every general register survives.
        unsafe {
            asm!(
                concat!("msr spsr_", $from, ", {0}"),
                "mov {0}, sp",
                concat!("msr sp_", $to, ", {0}"),
                "adr {0}, 2f",
                concat!("msr elr_", $from, ", {0}"),
                "isb",
                "eret",
                "2:",
                inout(reg) $state => _,
            )
        }
    };
}

pub extern "C" fn descend_to_el1() {
    let ids = id_registers();
    if CurrentEL.read(CurrentEL::EL) == 3 {
        leave_el3(&ids);
    }
    if CurrentEL.read(CurrentEL::EL) == 2 {
        leave_el2(&ids);
    }
    SCTLR_EL1.set(SCTLR_EL1_OFF);
    isb();
}

fn leave_el3(ids: &IdRegisters) {
    SCTLR_EL3.set(SCTLR_EL2_OFF);
    VBAR_EL3.set(&raw const EL3_VECTORS as u64);
    let midr = MIDR_EL1.get();
    if midr >> 24 & 0xff == 0x41 && NEEDS_SMPEN.contains(&(midr >> 4 & 0xfff)) {
        CPUECTLR_EL1.set(CPUECTLR_EL1.get() | 1 << 6);
    }
    SCR_EL3.set(
        0x431 // NS, the reserved ones, RW
            | when(ids.has_el2(), 1 << 8)
            | when(ids.has_pauth(), 3 << 16)
            | when(ids.has_tag_storage(), 1 << 26)
            | when(ids.has_fine_grained_traps(), 1 << 27)
            | when(ids.has_hcrx(), 1 << 38)
            | when(ids.has_sme(), 1 << 41)
            | when(ids.has_fpmr(), 1 << 50),
    );
    CPTR_EL3.set(when(ids.has_sve(), 1 << 8) | when(ids.has_sme(), 1 << 12));
    MDCR_EL3.set(0);
    isb();
    if ids.has_sve() {
        ZCR_EL3.set(LONGEST_VECTOR);
    }
    if ids.has_sme() {
        SMCR_EL3.set(streaming_control(ids, LONGEST_VECTOR));
    }
    if ids.has_gic_registers() {
        ICC_SRE_EL3.set(ICC_SRE_ALL);
    }
    if ids.has_el2() {
        SCTLR_EL2.set(SCTLR_EL2_OFF);
        HCR_EL2.set(0);
        drop_level!("el3", "el2", MASKED_EL2H);
    } else {
        SCTLR_EL1.set(SCTLR_EL1_OFF);
        drop_level!("el3", "el1", MASKED_EL1H);
    }
}

fn leave_el2(ids: &IdRegisters) {
    HCR_EL2.set(hypervisor_control(ids));
    isb();
    SCTLR_EL2.set(SCTLR_EL2_OFF);
    // Some cores cannot clear E2H, and their ID registers do not say so.
    let control = HCR_EL2.get();
    let (extension_traps, timer_traps) = hypervisor_traps(ids, control);
    CPTR_EL2.set(extension_traps);
    CNTHCTL_EL2.set(timer_traps);
    if control & E2H != 0 {
        SCTLR_EL12.set(SCTLR_EL1_OFF);
    } else {
        SCTLR_EL1.set(SCTLR_EL1_OFF);
    }
    isb();
    CNTHP_CTL_EL2.set(0);
    CNTVOFF_EL2.set(0);
    HSTR_EL2.set(0);
    VTTBR_EL2.set(0);
    // EL1 reads its identity from these.
    VPIDR_EL2.set(MIDR_EL1.get());
    VMPIDR_EL2.set(MPIDR_EL1.get());
    // HPMN gives EL1 every counter.
    MDCR_EL2.set(if ids.has_pmu() { pmu::counters().into() } else { 0 });
    if ids.has_sve() {
        ZCR_EL2.set(LONGEST_VECTOR);
    }
    if ids.has_sme() {
        SMCR_EL2.set(streaming_control(ids, LONGEST_VECTOR));
    }
    if ids.has_hcrx() {
        HCRX_EL2.set(when(ids.has_mops(), 1 << 11) | when(ids.has_fpmr(), 1 << 23));
    }
    if ids.has_fine_grained_traps() {
        // SME's two registers trap when their bits are clear.
        let untrapped = when(ids.has_sme(), 3 << 54);
        HFGRTR_EL2.set(untrapped);
        HFGWTR_EL2.set(untrapped);
        HFGITR_EL2.set(0);
        HDFGRTR_EL2.set(0);
        HDFGWTR_EL2.set(0);
        if ids.has_activity_monitors() {
            HAFGRTR_EL2.set(0);
        }
    }
    if ids.has_gic_registers() {
        ICC_SRE_EL2.set(ICC_SRE_ALL);
        isb();
        if ICC_SRE_EL2.get() & 1 != 0 {
            ICH_HCR_EL2.set(0);
        }
    }
    drop_level!("el2", "el1", MASKED_EL1H);
}

// All that stays at EL3. The interrupt controller is found only later, and some of its registers
// ignore non-secure writes.
global_asm!(
    r#"
    .section .text.el3_vectors, "ax"
    .balign 0x800
    .global EL3_VECTORS
EL3_VECTORS:
    .org    0x400                   // a synchronous exception from a lower level
    str     w1, [x0]
    dsb     sy
    ldr     w0, [x0]
    eret
    "#
);

unsafe extern "C" {
    static EL3_VECTORS: u8;
}

/// Writes a device register from the secure side and reads it back. Only after entry at EL3.
pub fn write_securely(physical_address: u64, value: u32) -> u32 {
    let read: u64;
    // SAFETY: our own handler answers, and changes only x0 and the device.
    unsafe {
        asm!(".inst 0xd4000003 // smc #0", inout("x0") physical_address => read, in("x1") value)
    };
    read as u32
}
