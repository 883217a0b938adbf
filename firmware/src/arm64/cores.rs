//! Moves the firmware from core to core.
//!
//! There is one stack, and its owner alone runs Rust. The owner invites another core, waits for it
//! to arrive, then passes the stack on and rests. The newcomer starts again at `main`, so no other
//! state moves. A resting core waits for an interrupt, and so disturbs no measurement. It is not
//! powered off, because a Raspberry Pi 5 cannot start such a core again.

use core::arch::{asm, global_asm};
use core::cell::Cell;
use core::sync::atomic::{AtomicU64, Ordering::SeqCst};

use shared::platform::{Conduit, Core, MOST_CORES, Platform};
use shared::registers::Registers;

use crate::board::Board;
use crate::exit::Exit;
use crate::image;
use crate::interrupts::{self, Interrupts};
use crate::memory::Solo;
use crate::mmu::{self, Device};
use crate::sysreg::*;
use crate::timer::Timer;

const CPU_OFF: u64 = 0x8400_0002;
const CPU_ON: u64 = 0xc400_0003;
const AFFINITY_INFO: u64 = 0xc400_0004;
const IS_OFF: i32 = 1;
const ARRIVAL_US: u64 = 500_000;

/// Neither is a core's affinity.
const NOBODY: u64 = u64::MAX;
const EVERYONE_TO_THE_PEN: u64 = u64::MAX - 1;

/// Each holds a core's affinity.
#[repr(C)]
struct Baton {
    invited: AtomicU64,
    arrived: AtomicU64,
    owner: AtomicU64,
}

static BATON: Baton = Baton {
    invited: AtomicU64::new(NOBODY),
    arrived: AtomicU64::new(NOBODY),
    owner: AtomicU64::new(NOBODY),
};

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// Off, or in its spin table.
    Outside,
    /// Waits in our code for an interrupt, which goes to this address.
    Resting(u64),
    /// It cannot be invited, or never came.
    Lost,
}

static STATES: Solo<[Cell<State>; MOST_CORES]> =
    Solo([const { Cell::new(State::Outside) }; MOST_CORES]);
/// The core that the host last asked for, if not the one that booted.
static WANTED: Solo<Cell<Option<usize>>> = Solo(Cell::new(None));

global_asm!(
    r#"
    .macro baton_and_affinity
    adrp    x9, {baton}
    add     x9, x9, :lo12:{baton}
    mrs     x10, mpidr_el1
    and     x10, x10, #0xffffffffff
    bic     x10, x10, #0xff000000
    .endm

    .section .text.cores, "ax"
    // x0: the next owner. For an update, x1: 1 or 2 to power off by SMC or HVC, with
    // x6: see `Interrupts::acknowledgement`. Or else x2 to x5: see `leave_for_pen`.
    .global pass_stack_and_rest
pass_stack_and_rest:
    baton_and_affinity
    add     x11, x9, #16
    stlr    x0, [x11]
1:  dsb     sy
    wfi
    ldar    x11, [x9]
    cmp     x11, x10
    b.eq    await_stack
    cmp     x11, #{to_the_pen}
    b.ne    1b
    cbz     x1, leave_for_pen
    // PSCI wants no interrupt pending, so end the one that woke us.
    cmp     x6, #{by_system_registers}
    b.lo    5f
    b.eq    4f
    ldr     w0, [x6]
    str     w0, [x6, #4]
    b       5f
4:  mrs     x0, icc_iar1_el1
    dsb     sy
    msr     icc_eoir1_el1, x0
    isb
5:  dsb     sy
    ldr     x0, ={cpu_off}
    tbz     x1, #0, 2f
    .inst   0xd4000003              // smc #0
    b       .
2:  hvc     #0
    b       .

    .global await_stack
await_stack:
    baton_and_affinity
    add     x11, x9, #8
    stlr    x10, [x11]
    add     x11, x9, #16
3:  yield
    ldar    x12, [x11]
    cmp     x12, x10
    b.ne    3b
    b       enter_rust
    .ltorg
    "#,
    baton = sym BATON,
    by_system_registers = const interrupts::BY_SYSTEM_REGISTERS,
    cpu_off = const CPU_OFF,
    to_the_pen = const EVERYONE_TO_THE_PEN as i64,
);

unsafe extern "C" {
    fn pass_stack_and_rest(
        next: u64,
        power_off: u64,
        release_address: u64,
        pen: u64,
        identity_tables: u64,
        mmu_off: u64,
        acknowledgement: u64,
    ) -> !;
}

pub struct Cores<'a> {
    /// Empty where no other core can be reached.
    list: &'a [Core],
    platform: &'a Platform,
    interrupts: Option<Interrupts>,
    timer: Timer,
    /// The core that booted.
    home: usize,
    pub current: usize,
}

impl<'a> Cores<'a> {
    pub fn new(&Board { platform, interrupts, timer, .. }: &Board<'a>) -> Self {
        let arrival = image::arrival();
        let number = |wanted| platform.cores.iter().position(|core| core.affinity == wanted);
        // Entry at EL3 means that there is no firmware beneath us to start a core.
        let usable = interrupts.is_some() && arrival.exception_level != 3;
        let (list, home, current) = match (number(arrival.affinity), number(affinity())) {
            (Some(home), Some(current)) if usable => (&platform.cores[..], home, current),
            _ => (&[][..], 0, 0),
        };
        Cores { list, platform, interrupts, timer, home, current }
    }

    pub fn count(&self) -> usize {
        self.list.len().max(1)
    }

    /// Brings each core in from its spin table, then goes to the wanted one. Out there a core
    /// disturbs an emulator's counts, and after an update its table is in memory that we reuse.
    pub fn settle(&self) {
        for (number, core) in self.list.iter().enumerate() {
            if core.release_address.is_some() && STATES[number].get() == State::Outside {
                self.hand_over(number);
            }
        }
        self.hand_over(WANTED.get().unwrap_or(self.home));
    }

    /// Returns only if that core is this one, or cannot be reached.
    pub fn move_to(&self, number: Option<usize>) {
        WANTED.set(number);
        self.hand_over(number.unwrap_or(self.home));
    }

    fn hand_over(&self, number: usize) {
        let (Some(core), Some(interrupts)) = (self.list.get(number), self.interrupts) else {
            return;
        };
        if number == self.current || STATES[number].get() == State::Lost {
            return;
        }
        if !Interrupts::can_reach(self.platform, core.affinity) {
            STATES[number].set(State::Lost);
            return defmt::warn!("the GIC has no redistributor for core {=usize}", number);
        }
        BATON.arrived.store(NOBODY, SeqCst);
        BATON.invited.store(core.affinity, SeqCst);
        dsb();
        let called = match (STATES[number].get(), core.release_address) {
            (State::Resting(address), _) => {
                interrupts.wake(address);
                true
            }
            (_, Some(address)) => {
                release(address);
                true
            }
            (_, None) => self.power_on(core.affinity),
        };
        if !called || !self.wait_until(|| BATON.arrived.load(SeqCst) == core.affinity) {
            STATES[number].set(State::Lost);
            return defmt::warn!("core {=usize} did not start", number);
        }
        self.rest(core.affinity, interrupts)
    }

    fn rest(&self, next: u64, interrupts: Interrupts) -> ! {
        let release_address = self.list[self.current].release_address;
        let power_off = self.platform.psci.filter(|_| release_address.is_none());
        STATES[self.current].set(State::Resting(interrupts.own_address()));
        let exit = Exit::find();
        // SAFETY: this core never touches the stack again, and `main` rebuilds all that was on it.
        unsafe {
            pass_stack_and_rest(
                next,
                power_off.map_or(0, |conduit| conduit as u64 + 1),
                release_address.unwrap_or(0),
                exit.pen,
                exit.identity_tables,
                exit.mmu_off,
                interrupts.acknowledgement(),
            )
        }
    }

    fn power_on(&self, affinity: u64) -> bool {
        let start = [CPU_ON, affinity, secondary_entry(), 0];
        self.platform.psci.is_some_and(|conduit| call_psci(conduit, start) == 0)
    }

    /// Gets the resting cores out of this image: into a spin table that outlives it, or off.
    /// A trusted OS may refuse to let the core that booted go, so the host updates from that one.
    pub fn send_to_pen(&self) {
        BATON.invited.store(EVERYONE_TO_THE_PEN, SeqCst);
        dsb();
        for (number, core) in self.list.iter().enumerate().filter(|(n, _)| *n != self.current) {
            let (State::Resting(address), Some(interrupts)) =
                (STATES[number].get(), self.interrupts)
            else {
                continue;
            };
            if let Some(slot) = core.release_address {
                interrupts.wake(address);
                // The first thing that it does there is to clear its slot.
                let slot = Device::map(slot, 8);
                self.wait_until(|| slot.read(0) == 0);
            } else if let Some(conduit) = self.platform.psci {
                interrupts.wake(address);
                let state = || call_psci(conduit, [AFFINITY_INFO, core.affinity, 0, 0]);
                self.wait_until(|| state() == IS_OFF);
            }
        }
    }

    fn wait_until(&self, mut done: impl FnMut() -> bool) -> bool {
        let deadline = self.timer.microseconds() + ARRIVAL_US;
        while !done() {
            if self.timer.microseconds() > deadline {
                return false;
            }
            // SAFETY: only a hint, which lets an emulator run the other core.
            unsafe { asm!("yield") };
        }
        true
    }
}

fn secondary_entry() -> u64 {
    unsafe extern "C" {
        static secondary_start: u8;
    }
    mmu::physical(&raw const secondary_start)
}

/// The waiting core has its caches off, so the slot is written past ours.
fn release(address: u64) {
    let (slot, entry) = (Device::map(address, 8), secondary_entry());
    slot.write(4, (entry >> 32) as u32);
    slot.write(0, entry as u32);
    dsb();
    aarch64_cpu::asm::sev();
}

fn call_psci(conduit: Conduit, [function, a, b, c]: [u64; 4]) -> i32 {
    let status: u64;
    // SAFETY: the calling convention lets the firmware change only what a C function may.
    unsafe {
        asm!(
            "cbnz x4, 2f",
            ".inst 0xd4000003 // smc #0",
            "b 3f",
            "2: hvc #0",
            "3:",
            inout("x0") function => status,
            in("x1") a,
            in("x2") b,
            in("x3") c,
            in("x4") conduit as u64,
            clobber_abi("C"),
        );
    }
    status as i32
}
