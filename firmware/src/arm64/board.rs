//! The devices round the core.

use shared::platform::{MOST_WATCHDOGS, Platform, Substance, WatchdogKind};
use shared::watchdog;

use crate::console::Uart;
use crate::interrupts::Interrupts;
use crate::mmu::Device;
use crate::timer::Timer;

/// So many looks at an empty UART mean that no frame is under way.
const IDLE_POLLS: u32 = 1000;
const NAP_US: u32 = 2000;

pub struct Board<'a> {
    pub platform: &'a Platform,
    pub uart: Uart,
    pub timer: Timer,
    pub interrupts: Option<Interrupts>,
    hungry_watchdogs: heapless::Vec<(WatchdogKind, Device), MOST_WATCHDOGS>,
}

impl<'a> Board<'a> {
    pub fn start(platform: &'a Platform, uart: Uart) -> Self {
        let timer = Timer::start(platform.timer_hz);
        let own_el3 = crate::image::arrival().exception_level == 3;
        let hungry_watchdogs = (platform.watchdogs.iter())
            .map(|dog| (dog.kind, Device::map(dog.address, watchdog::REGISTER_BYTES)))
            .filter(|(kind, registers)| watchdog::calm(*kind, registers))
            .collect();
        Board {
            platform,
            uart,
            timer,
            interrupts: Interrupts::start(platform, own_el3),
            hungry_watchdogs,
        }
    }

    pub fn feed_watchdogs(&self) {
        for (kind, registers) in &self.hungry_watchdogs {
            watchdog::calm(*kind, registers);
        }
    }

    /// Silicon polls, since its UART loses what is not read in time.
    pub fn receive(&self) -> u8 {
        let can_wake = self.interrupts.is_some();
        loop {
            for _ in 0..IDLE_POLLS {
                if let Some(byte) = self.uart.receive() {
                    return byte;
                }
                if can_wake && self.platform.wake_interrupt.is_some() {
                    self.uart.interrupt_on_input(true);
                    aarch64_cpu::asm::wfi();
                    self.uart.interrupt_on_input(false);
                }
            }
            self.feed_watchdogs();
            if can_wake && self.platform.made_of == Substance::Emulator {
                self.timer.arm(NAP_US);
                aarch64_cpu::asm::wfi();
                self.timer.disarm();
            }
        }
    }
}
