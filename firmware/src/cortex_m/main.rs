//! The firmware for Cortex-M cores: sets the chip up as its profile says, then serves the host.
//!
//! It is built for Armv7-M without an FPU, so one image suits every core from the M3 up, and Rust
//! never touches a floating-point register. It runs privileged, in thread mode, on the main stack.

#![no_std]
#![no_main]

#[expect(unsafe_code, reason = "device registers, and what the host wrote into the image")]
mod board;
#[expect(unsafe_code, reason = "enters and leaves a snippet")]
mod exceptions;
mod machine;
#[expect(unsafe_code, reason = "the snippet's memory and the MPU")]
mod memory;
#[expect(unsafe_code, reason = "system and floating-point registers")]
mod system;

use core::panic::PanicInfo;

use cortex_m::peripheral::Peripherals;
use shared::frame::Kind;
use shared::server::{Server, memory_bytes, signal};

use machine::{BATCH_BYTES, Core, REPLY_BYTES};

const SERVER_BYTES: usize = memory_bytes(BATCH_BYTES, REPLY_BYTES);

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut SERVER: [u8; SERVER_BYTES] = [0; SERVER_BYTES];

    let chip = board::chip().expect("the host wrote a profile into the image");
    let uart = board::uart(&chip);
    // From here on a panic reaches the user.
    let mut core = Core::start(chip, uart, Peripherals::take().expect("this is the only call"));
    let mut server = Server::new(SERVER, BATCH_BYTES, REPLY_BYTES);
    signal(&mut core, Kind::Booted, 0);
    loop {
        match uart.receive() {
            Some(byte) => server.feed(byte, &mut core),
            None => core.idle(),
        }
    }
}

#[panic_handler]
fn panic(info: &PanicInfo) -> ! {
    match board::chip() {
        Some(chip) => firmware::report_panic(board::uart(&chip), info),
        None => loop {
            cortex_m::asm::wfi();
        },
    }
}
