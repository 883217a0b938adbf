//! The core's identity, its cycle counter, and the units that reset leaves off.
//!
//! Offsets and bits are as in CMSIS 6's `core_cm55.h`. The `cortex-m` crate leaves out those that
//! Armv7-M without an FPU lacks, so they are reached by address.

use core::arch::asm;

use cortex_m::asm::{dsb, isb};
use cortex_m::interrupt::InterruptNumber;
use cortex_m::peripheral::SCB;
use cortex_m::peripheral::cpuid::CsselrCacheType;
use cortex_m::peripheral::{DWT, NVIC, Peripherals};
use shared::caches::{self, Claims};
use shared::cortex_m::{Counter, Ids};
use shared::registers::Registers;

use crate::board::Device;

pub const SYSTEM_CONTROL: Device = Device(0xe000_e000);
const ID_ISAR0: usize = 0xd60;
const FPCCR: usize = 0xf34;
const FPDSCR: usize = 0xf3c;
const MVFR0: usize = 0xf40;

/// In CCR: the two caches, branch prediction and the cache of low-overhead loops.
const DATA_CACHE: u32 = 1 << 16;
const INSTRUCTION_CACHE: u32 = 1 << 17;
const PREDICTORS: u32 = 0b11 << 18;
/// In CLIDR.
const DATA_CACHE_LISTED: u32 = 0b10;
const FULL_FPU_ACCESS: u32 = 0xf << 20;
/// In FPCCR: a context starts with its first instruction, and is stacked lazily.
const AUTOMATIC_CONTEXTS: u32 = 0b11 << 30;
const LAZY_STACKING_PENDS: u32 = 1;
/// In FPDSCR: the rounding and flushing modes, and no tail predication.
const FLOAT_MODES: u32 = 0x07c8_0000;
const WHOLE_VECTORS: u32 = 4 << 16;
/// In CFSR.
const MMFAR_IS_VALID: u32 = 1 << 7;
const BFAR_IS_VALID: u32 = 1 << 15;
const STACKING_ERRORS: u32 = 1 << 4 | 1 << 12 | 1 << 20;

pub struct Faults {
    pub status: u32,
    pub address: Option<u32>,
    /// Whether the exception's frame reached memory.
    pub is_stacked: bool,
}

pub struct System {
    pub peripherals: Peripherals,
    pub ids: Ids,
    has_instruction_cache: bool,
}

impl System {
    pub fn start(peripherals: Peripherals) -> Self {
        let Peripherals { CPUID: cpuid, SCB: scb, .. } = &peripherals;
        let ids = Ids {
            cpuid: cpuid.base.read(),
            pfr: cpuid.pfr.each_ref().map(|register| register.read()),
            mmfr0: cpuid.mmfr[0].read(),
            isar: core::array::from_fn(|index| SYSTEM_CONTROL.read(ID_ISAR0 + 4 * index)),
            mvfr: core::array::from_fn(|index| SYSTEM_CONTROL.read(MVFR0 + 4 * index)),
        };
        if ids.has_vector_registers() {
            // SAFETY: only snippets use these registers.
            unsafe { scb.cpacr.modify(|access| access | FULL_FPU_ACCESS) };
            SYSTEM_CONTROL.set_bits(FPCCR, AUTOMATIC_CONTEXTS);
        }
        let has_instruction_cache = cpuid.clidr.read() & 1 != 0;
        let mut system = System { peripherals, ids, has_instruction_cache };
        system.publish_code();
        let units = if has_instruction_cache { INSTRUCTION_CACHE } else { 0 }
            | if ids.is_armv8() { PREDICTORS } else { 0 };
        // SAFETY: the cache has just been emptied, and is again whenever code changes.
        unsafe { system.peripherals.SCB.ccr.modify(|control| control | units) };
        system.publish_code();
        system
    }

    pub fn claimed_caches(&mut self) -> Claims {
        let cpuid = &mut self.peripherals.CPUID;
        caches::from_registers(cpuid.clidr.read().into(), false, |selected| {
            let kind = if selected & 1 == 0 {
                CsselrCacheType::DataOrUnified
            } else {
                CsselrCacheType::Instruction
            };
            cpuid.select_cache(selected >> 1, kind);
            dsb();
            cpuid.ccsidr.read().into()
        })
    }

    /// The data cache is on only for the jobs that measure it. It is emptied as it goes on or off.
    pub fn use_data_cache(&mut self, is_wanted: bool) {
        let Peripherals { CPUID: cpuid, SCB: scb, .. } = &mut self.peripherals;
        if is_wanted && cpuid.clidr.read() & DATA_CACHE_LISTED != 0 {
            return scb.enable_dcache(cpuid);
        } else if !SCB::dcache_enabled() {
            return;
        }
        let (sets, _) = cpuid.cache_num_sets_ways(0, CsselrCacheType::DataOrUnified);
        // SAFETY: each line is cleaned before it is dropped. Only registers are used meanwhile, for
        // a dirty line would overwrite a spill. Every Cortex-M's cache has four ways of 32 bytes.
        unsafe {
            asm!(
                "dsb", "str {control}, [{base}, #0xd14]", "dsb", "isb",
                "2: subs {set}, #1", "lsls {line}, {set}, #5",
                "3: str {line}, [{base}, #0xf74]", "adds {line}, {line}, #0x40000000", "bcc 3b",
                "cmp {set}, #0", "bne 2b", "dsb", "isb",
                control = in(reg) scb.ccr.read() & !DATA_CACHE,
                base = in(reg) SYSTEM_CONTROL.0,
                set = inout(reg) u32::from(sets) => _,
                line = out(reg) _,
            );
        }
    }

    /// Makes fresh code visible to instruction fetch.
    pub fn publish_code(&mut self) {
        if SCB::dcache_enabled() {
            self.peripherals.SCB.clean_dcache(&mut self.peripherals.CPUID);
        }
        dsb();
        if self.has_instruction_cache {
            self.peripherals.CBP.iciallu();
            dsb();
        }
        isb();
    }

    /// A debugger switches the DWT off as it leaves, so this is done anew for each run.
    pub fn start_counter(&mut self) -> Counter {
        self.peripherals.DCB.enable_trace();
        DWT::unlock();
        if DWT::has_cycle_counter() {
            self.peripherals.DWT.enable_cycle_counter();
        }
        dsb();
        let before = DWT::cycle_count();
        isb();
        if DWT::cycle_count() == before { Counter::SysTick } else { Counter::Dwt }
    }

    /// Reads and clears the record of faults.
    pub fn take_faults(&self) -> Faults {
        let scb = &self.peripherals.SCB;
        let status = scb.cfsr.read();
        let addresses = [(MMFAR_IS_VALID, &scb.mmfar), (BFAR_IS_VALID, &scb.bfar)];
        let valid = addresses.into_iter().find(|(bit, _)| status & bit != 0);
        let address = valid.map(|(_, register)| register.read());
        // SAFETY: writing the bits back only clears them.
        unsafe { scb.cfsr.write(status) };
        Faults { status, address, is_stacked: status & STACKING_ERRORS == 0 }
    }

    /// Zeroes the registers. FPSCR and VPR start afresh with the snippet's first use of one.
    pub fn reset_vectors(&self, fpscr: u32) {
        if self.ids.has_vector_registers() {
            SYSTEM_CONTROL.write(FPDSCR, fpscr & FLOAT_MODES | WHOLE_VECTORS);
            // SAFETY: reads the array, and writes registers that Rust does not use.
            unsafe { asm!(".fpu fpv4-sp-d16", "vldm {}, {{s0-s31}}", in(reg) &[0u32; 32]) };
        }
    }

    /// As the last run left them.
    pub fn read_vectors(&self) -> [u32; 32] {
        let mut words = [0; _];
        if self.ids.has_vector_registers() {
            // Or the next instruction would first save them to wherever the snippet left `sp`.
            SYSTEM_CONTROL.write(FPCCR, SYSTEM_CONTROL.read(FPCCR) & !LAZY_STACKING_PENDS);
            dsb();
            isb();
            // SAFETY: writes exactly the array.
            unsafe { asm!(".fpu fpv4-sp-d16", "vstm {}, {{s0-s31}}", in(reg) &mut words) };
        }
        words
    }
}

#[derive(Clone, Copy)]
struct Line(u8);

// SAFETY: a line always has the same number.
unsafe impl InterruptNumber for Line {
    fn number(self) -> u16 {
        self.0.into()
    }
}

/// Sleeps until this interrupt pends, without taking it.
pub fn wait_for(interrupt: u8) {
    let line = Line(interrupt);
    // An interrupt that is still asserted pends again at once.
    NVIC::unpend(line);
    cortex_m::interrupt::free(|_| {
        // SAFETY: it is masked again before interrupts are.
        unsafe { NVIC::unmask(line) };
        cortex_m::asm::wfi();
        NVIC::mask(line);
    });
}
