//! The snippet's areas, and the MPU that keeps it inside them.

use cortex_m::asm::{dsb, isb};
use shared::cortex_m::{CODE_BYTES, Chip, DATA_BYTES, SMALL_ARENA};
use shared::layout::DATA_ADDRESS;
use shared::region::Arena;
use shared::registers::Registers;

use crate::system::{SYSTEM_CONTROL, System};

/// Two of these bytes make a `udf`.
pub const UNDEFINED: u8 = 0xde;
const MPU_MAIR0: usize = 0xdc0;
/// In MPU_CTRL: on, with the default map behind the regions for privileged code alone.
const ENABLED: u32 = 0b101;

pub struct Memory {
    pub code: &'static mut [u8],
    pub data: &'static mut [u8],
    /// The chip's other RAM, if the profile names any.
    spare: Option<(u64, &'static mut [u8])>,
}

impl Memory {
    /// For `Core::start` alone.
    pub fn take(chip: &Chip, system: &System) -> Self {
        let mpu = &system.peripherals.MPU;
        let regions = mpu._type.read() >> 8 & 0xff;
        assert!(regions >= 4, "this core has no MPU to contain snippets with");
        if system.ids.is_armv8() {
            // Write-back memory. Armv7-M says so in each region.
            SYSTEM_CONTROL.write(MPU_MAIR0, 0xff);
        }
        let spare = chip.arena.map(|it| (it.address as u32, it.bytes as u32, false));
        let areas = [
            (chip.placement.code_address, CODE_BYTES, true),
            (DATA_ADDRESS as u32, DATA_BYTES, false),
        ];
        let guard = (!system.ids.is_armv8()).then(speculation_guard);
        let own = areas.into_iter().chain(spare).map(|area| region(area, system.ids.is_armv8()));
        let mut wanted = guard.into_iter().chain(own);
        protect(system, false);
        for number in 0..regions {
            let [base, rest] = wanted.next().unwrap_or_default();
            // SAFETY: the regions cover none of the firmware's own memory.
            unsafe {
                mpu.rnr.write(number);
                mpu.rbar.write(base);
                mpu.rasr.write(rest);
            }
        }
        let take = |(address, bytes, is_code): (u32, u32, bool)| {
            let start = address as *mut u8;
            // SAFETY: the linker script keeps clear of the areas, and the host has checked the
            // profile's addresses. Writing them first also gives memory with ECC its check bits.
            unsafe {
                start.write_bytes(if is_code { UNDEFINED } else { 0 }, bytes as usize);
                core::slice::from_raw_parts_mut(start, bytes as usize)
            }
        };
        let [code, data] = areas.map(take);
        let spare = spare.map(|area| (area.0.into(), take(area)));
        protect(system, true);
        Memory { code, data, spare }
    }

    pub fn arena(&mut self) -> Arena<'_> {
        self.code_and_arena().1
    }

    fn code_and_arena(&mut self) -> (&mut [u8], Arena<'_>) {
        let (address, memory) = match &mut self.spare {
            Some((address, memory)) => (*address, &mut **memory),
            None => (SMALL_ARENA.address, &mut self.data[..SMALL_ARENA.bytes as usize]),
        };
        (self.code, Arena { address, memory })
    }

    /// Armv8-M cannot let the firmware write what a snippet may only read, so there the MPU is
    /// off meanwhile. `write` gets the code area and the arena.
    pub fn write_code<T>(
        &mut self,
        system: &System,
        write: impl FnOnce(&mut [u8], &[u8]) -> T,
    ) -> T {
        protect(system, !system.ids.is_armv8());
        let (code, arena) = self.code_and_arena();
        let written = write(code, arena.memory);
        protect(system, true);
        written
    }
}

/// A Cortex-M7 reads ahead in the gigabyte for external RAM, and hangs if nothing answers. This
/// region makes that strongly ordered and not executable, unless the firmware runs from there.
fn speculation_guard() -> [u32; 2] {
    const EXTERNAL_RAM_EIGHTHS: u32 = 0b1_1000;
    const EVERYTHING_FOR_THE_FIRMWARE_ALONE: u32 = 1 << 28 | 0b001 << 24 | 31 << 1 | 1;
    let own_eighth = 1 << (speculation_guard as *const () as u32 >> 29);
    let left_out = (!EXTERNAL_RAM_EIGHTHS | own_eighth) & 0xff;
    [0, EVERYTHING_FOR_THE_FIRMWARE_ALONE | left_out << 8]
}

/// MPU_RBAR, then MPU_RASR or MPU_RLAR, for memory that is not shared. Code may be read and
/// executed, and data read and written.
fn region((address, bytes, is_code): (u32, u32, bool), is_armv8: bool) -> [u32; 2] {
    const ENABLE: u32 = 1;
    if is_armv8 {
        let access = if is_code { 0b110 } else { 0b011 };
        [address | access, (address + bytes - 32) | ENABLE]
    } else {
        const WRITE_BACK: u32 = 0b11 << 16;
        let access = if is_code { 0b010 << 24 } else { 1 << 28 | 0b011 << 24 };
        [address, access | WRITE_BACK | (bytes.ilog2() - 1) << 1 | ENABLE]
    }
}

fn protect(system: &System, enabled: bool) {
    dsb();
    // SAFETY: the firmware reaches its own memory through the default map either way.
    unsafe { system.peripherals.MPU.ctrl.write(if enabled { ENABLED } else { 0 }) };
    dsb();
    isb();
}

/// Brings a byte of the arena into the data cache.
pub fn read(address: u64) {
    // SAFETY: the caller has just written the region that holds it.
    unsafe { (address as usize as *const u8).read_volatile() };
}
