//! Arm's generic interrupt controller, versions 2 and 3, from the non-secure side.

use shared::redistributors::{self, FRAME_BYTES, Range};
use shared::registers::{Registers, Width};

use crate::levels::write_securely;
use crate::mmu::Device;
use crate::sysreg::*;

// The distributor. A GICv3 redistributor's second frame has the same layout.
const CONTROL: usize = 0x000;
const TYPE: usize = 0x004;
const GROUP: usize = 0x080;
const SET_ENABLE: usize = 0x100;
const CLEAR_ENABLE: usize = 0x180;
const CLEAR_ACTIVE: usize = 0x380;
const PRIORITY: usize = 0x400;
const TARGETS: usize = 0x800;
const GROUP_MODIFIER: usize = 0xd00;
const SEND_SOFTWARE_INTERRUPT: usize = 0xf00;
const ROUTER: usize = 0x6000;
const AFFINITY_ROUTING: u32 = 1 << 4;
const WRITE_PENDING: u32 = 1 << 31;

// The GICv2 CPU interface.
const PRIORITY_MASK: usize = 0x04;
const ACKNOWLEDGE: usize = 0x0c;
const END_OF_INTERRUPT: usize = 0x10;
const ACTIVE_PRIORITIES: usize = 0xd0;
const BYPASS_BITS: u32 = 0x1e0;

// The GICv3 redistributor.
const REDISTRIBUTOR_TYPE: usize = 0x08;
const WAKER: usize = 0x14;
const CHILDREN_ASLEEP: u32 = 1 << 2;

const PAGE_BYTES: usize = 0x1000;
/// A software interrupt. Secure firmware keeps those from 8 up.
const WAKE_UP: u32 = 0;
const OUR_PRIORITY: u32 = 0xa0;
const LOWEST_PRIORITY: u32 = 0xf0;
const SPECIAL_NUMBERS: core::ops::Range<u32> = 1020..1024;
/// The number that Arm's base system architecture gives the virtual timer.
pub const USUAL_TIMER: u32 = 27;

/// The interrupts to let through, beside the one that wakes a core.
#[derive(Clone, Copy)]
pub struct Wanted {
    pub timer: u32,
    pub shared: Option<u32>,
}

#[derive(Clone, Copy)]
pub struct V2 {
    distributor: Device,
    cpu_interface: Device,
    timer: u32,
}

/// Does what secure firmware would have done.
pub fn open_v2(distributor: u64, cpu_interface: u64, Wanted { timer, shared }: Wanted) {
    for number in shared.into_iter().chain([timer]) {
        hand_to_non_secure(distributor, number);
    }
    write_securely(cpu_interface + PRIORITY_MASK as u64, 0xff);
}

impl V2 {
    pub fn start(distributor: u64, cpu_interface: u64, Wanted { timer, shared }: Wanted) -> Self {
        let distributor = Device::map(distributor, PAGE_BYTES);
        let cpu_interface = Device::map(cpu_interface, PAGE_BYTES);
        let gic = V2 { distributor, cpu_interface, timer };
        silence(distributor, 0..=last_bank(distributor));
        enable(distributor, timer);
        enable(distributor, WAKE_UP);
        if let Some(number) = shared {
            distributor.write_as(Width::Byte, TARGETS + number as usize, gic.own_bit());
            enable(distributor, number);
        }
        // In the non-secure view, bit 0 of both control registers enables our group.
        distributor.write(CONTROL, 1);
        cpu_interface.write(PRIORITY_MASK, LOWEST_PRIORITY);
        cpu_interface.write(ACTIVE_PRIORITIES, 0);
        cpu_interface.write(CONTROL, cpu_interface.read(CONTROL) & BYPASS_BITS | 1);
        gic
    }

    /// A private interrupt's target reads as the core that asks.
    pub fn own_bit(&self) -> u32 {
        self.distributor.read_as(Width::Byte, TARGETS + self.timer as usize)
    }

    pub fn wake(&self, bit: u32) {
        self.distributor.write(SEND_SOFTWARE_INTERRUPT, bit << 16 | WAKE_UP);
    }

    pub fn acknowledge_address(&self) -> u64 {
        self.cpu_interface.register(ACKNOWLEDGE)
    }

    pub fn dismiss(&self) {
        let pending = self.cpu_interface.read(ACKNOWLEDGE);
        if !SPECIAL_NUMBERS.contains(&(pending & 0x3ff)) {
            self.cpu_interface.write(END_OF_INTERRUPT, pending);
        }
    }
}

/// Does what secure firmware would have done.
pub fn open_v3(distributor: u64, redistributor: u64, Wanted { timer, shared }: Wanted) {
    const FOR_BOTH_SIDES: u32 = AFFINITY_ROUTING | AFFINITY_ROUTING << 1;
    write_securely(distributor + CONTROL as u64, FOR_BOTH_SIDES);
    wait_until(|| write_securely(redistributor + WAKER as u64, 0) & CHILDREN_ASLEEP == 0);
    hand_to_non_secure(redistributor + FRAME_BYTES, timer);
    write_securely(redistributor + FRAME_BYTES + GROUP_MODIFIER as u64, 0);
    if let Some(number) = shared {
        hand_to_non_secure(distributor, number);
    }
}

pub fn start_v3(distributor: u64, redistributor: u64, Wanted { timer, shared }: Wanted) {
    let distributor = Device::map(distributor, ROUTER + 2 * PAGE_BYTES);
    let control = |value| {
        distributor.write(CONTROL, value);
        wait_until(|| distributor.read(CONTROL) & WRITE_PENDING == 0);
    };
    control(distributor.read(CONTROL) & AFFINITY_ROUTING);
    control(AFFINITY_ROUTING);
    silence(distributor, 1..=last_bank(distributor));
    if let Some(number) = shared {
        let route = ROUTER + 8 * number as usize;
        distributor.write(route, affinity() as u32);
        distributor.write(route + 4, (affinity() >> 32) as u32);
        distributor.write(GROUP + 4 * (number as usize / 32), !0);
        enable(distributor, number);
    }
    control(AFFINITY_ROUTING | 0b11);

    let private = Device::map(redistributor + FRAME_BYTES, PAGE_BYTES);
    let redistributor = Device::map(redistributor, PAGE_BYTES);
    redistributor.write(WAKER, 0);
    wait_until(|| redistributor.read(WAKER) & CHILDREN_ASLEEP == 0);
    silence(private, 0..=0);
    private.write(GROUP, !0);
    enable(private, timer);
    enable(private, WAKE_UP);
    dsb();

    ICC_SRE_EL1.set(0b111);
    isb();
    ICC_PMR_EL1.set(LOWEST_PRIORITY.into());
    ICC_BPR1_EL1.set(0);
    ICC_CTLR_EL1.set(0);
    ICC_AP1R0_EL1.set(0);
    ICC_IGRPEN1_EL1.set(1);
    isb();
}

pub fn wake_v3(affinity: u64) {
    let [first, second, third, _, fourth, ..] = affinity.to_le_bytes().map(u64::from);
    let cluster = fourth << 48 | third << 32 | second << 16;
    ICC_SGI1R_EL1.set(cluster | (first / 16) << 44 | u64::from(WAKE_UP) << 24 | 1 << (first % 16));
    isb();
}

pub fn dismiss_v3() {
    let pending = ICC_IAR1_EL1.get();
    dsb();
    if !SPECIAL_NUMBERS.contains(&(pending as u32)) {
        ICC_EOIR1_EL1.set(pending);
    }
}

pub fn find_redistributor(ranges: &[Range], affinity: u64) -> Option<u64> {
    redistributors::find(ranges, affinity, |address| {
        let frame = Device::map(address, PAGE_BYTES);
        let [low, high] = [0, 4].map(|half| u64::from(frame.read(REDISTRIBUTOR_TYPE + half)));
        high << 32 | low
    })
}

/// Interrupts come in banks of 32.
fn last_bank(distributor: Device) -> usize {
    distributor.read(TYPE) as usize & 0x1f
}

/// Puts the bank that holds interrupt `number` in the non-secure group.
fn hand_to_non_secure(frame: u64, number: u32) {
    write_securely(frame + GROUP as u64 + u64::from(number / 32 * 4), !0);
}

fn silence(frame: Device, banks: core::ops::RangeInclusive<usize>) {
    for bank in banks {
        frame.write(CLEAR_ENABLE + 4 * bank, !0);
        frame.write(CLEAR_ACTIVE + 4 * bank, !0);
    }
}

fn enable(frame: Device, number: u32) {
    frame.write_as(Width::Byte, PRIORITY + number as usize, OUR_PRIORITY);
    frame.write(SET_ENABLE + 4 * (number as usize / 32), 1 << (number % 32));
}

/// Gives up in the end: the host's self-test then finds that timeouts do not work.
fn wait_until(done: impl Fn() -> bool) {
    (0..100_000).any(|_| done());
}
