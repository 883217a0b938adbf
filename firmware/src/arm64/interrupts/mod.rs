//! Lets two interrupts reach this core, and nothing that the bootloader left enabled: the timer's,
//! and the one with which another core wakes it.

mod gic;

use shared::platform::{InterruptController, Platform};
use shared::redistributors::Range;
use shared::registers::Registers;

use crate::mmu::Device;
use crate::sysreg::*;

// The Raspberry Pi 3's local controller, with a word or four for each core.
const TIMER_CONTROL: usize = 0x40;
const VIRTUAL_TIMER: u32 = 1 << 3;
const MAILBOX_CONTROL: usize = 0x50;
const MAILBOX_SET: usize = 0x80;
const MAILBOX_CLEAR: usize = 0xc0;

pub const BY_SYSTEM_REGISTERS: u64 = 1;

#[derive(Clone, Copy)]
pub enum Interrupts {
    GicV2(gic::V2),
    GicV3,
    Bcm2836(Device),
}

impl Interrupts {
    /// With `own_el3` there is no secure firmware, so its part falls to us.
    pub fn start(platform: &Platform, own_el3: bool) -> Option<Self> {
        let timer = platform.timer_interrupt.unwrap_or(gic::USUAL_TIMER);
        let wanted = gic::Wanted { timer, shared: platform.wake_interrupt };
        let interrupts = match platform.interrupts? {
            InterruptController::GicV2 { distributor, cpu_interface } => {
                if own_el3 {
                    gic::open_v2(distributor, cpu_interface, wanted);
                }
                Interrupts::GicV2(gic::V2::start(distributor, cpu_interface, wanted))
            }
            InterruptController::GicV3 { distributor, redistributors } => {
                let redistributor = find_redistributor(platform, redistributors, affinity())
                    .expect("the GIC has no redistributor for this core");
                if own_el3 {
                    gic::open_v3(distributor, redistributor, wanted);
                }
                gic::start_v3(distributor, redistributor, wanted);
                Interrupts::GicV3
            }
            InterruptController::Bcm2836 { address } => {
                let local = Device::map(address, 0x100);
                local.write(TIMER_CONTROL + 4 * pi_core(), VIRTUAL_TIMER);
                local.write(MAILBOX_CONTROL + 4 * pi_core(), 1);
                Interrupts::Bcm2836(local)
            }
        };
        // It may be what woke us.
        interrupts.dismiss();
        Some(interrupts)
    }

    /// Whether [`Self::start`] would work on that core.
    pub fn can_reach(platform: &Platform, affinity: u64) -> bool {
        let Some(InterruptController::GicV3 { redistributors, .. }) = platform.interrupts else {
            return true;
        };
        find_redistributor(platform, redistributors, affinity).is_some()
    }

    /// Ends the pending interrupt, if there is one. Its source must have been silenced.
    pub fn dismiss(&self) {
        match self {
            Interrupts::GicV2(gic) => gic.dismiss(),
            Interrupts::GicV3 => gic::dismiss_v3(),
            Interrupts::Bcm2836(local) => local.write(MAILBOX_CLEAR + 16 * pi_core(), !0),
        }
        dsb();
        isb();
    }

    /// For a core with no stack: the address of GICC_IAR, which GICC_EOIR follows, or
    /// [`BY_SYSTEM_REGISTERS`], or 0 where there is no GIC.
    pub fn acknowledgement(&self) -> u64 {
        match self {
            Interrupts::GicV2(gic) => gic.acknowledge_address(),
            Interrupts::GicV3 => BY_SYSTEM_REGISTERS,
            Interrupts::Bcm2836(_) => 0,
        }
    }

    /// What another core passes to [`Self::wake`] to reach this one.
    pub fn own_address(&self) -> u64 {
        match self {
            Interrupts::GicV2(gic) => gic.own_bit().into(),
            Interrupts::GicV3 => affinity(),
            Interrupts::Bcm2836(_) => pi_core() as u64,
        }
    }

    pub fn wake(&self, address: u64) {
        match self {
            Interrupts::GicV2(gic) => gic.wake(address as u32),
            Interrupts::GicV3 => gic::wake_v3(address),
            Interrupts::Bcm2836(local) => local.write(MAILBOX_SET + 16 * address as usize, 1),
        }
    }
}

fn find_redistributor(platform: &Platform, first: u64, affinity: u64) -> Option<u64> {
    match &platform.redistributor_ranges[..] {
        [] => gic::find_redistributor(&[Range::new(first, u64::MAX)], affinity),
        ranges => gic::find_redistributor(ranges, affinity),
    }
}

fn pi_core() -> usize {
    affinity() as usize & 3
}
