//! The firmware for 64-bit cores: finds the board's devices, then serves the host for ever.
//!
//! Rust runs on one core at a time, at EL1 with interrupts masked, and never touches a
//! floating-point register.

#![no_std]
#![no_main]

mod board;
#[expect(unsafe_code, reason = "the entry point")]
mod boot;
#[expect(unsafe_code, reason = "defmt's logger is an unsafe trait")]
mod console;
#[expect(unsafe_code, reason = "passes the stack between cores")]
mod cores;
#[expect(unsafe_code, reason = "enters and leaves a snippet")]
mod exceptions;
#[expect(unsafe_code, reason = "turns the MMU off")]
mod exit;
#[expect(unsafe_code, reason = "vector and tagging instructions")]
mod extensions;
mod interrupts;
#[expect(unsafe_code, reason = "changes the exception level")]
mod levels;
mod machine;
#[expect(unsafe_code, reason = "buffers and cache maintenance")]
mod memory;
#[expect(unsafe_code, reason = "translation tables and device registers")]
mod mmu;
mod pmu;
#[expect(unsafe_code, reason = "system registers")]
mod sysreg;
mod timer;
#[expect(unsafe_code, reason = "replaces the running image")]
mod update;

use shared::frame::Kind;
use shared::platform::Platform;
use shared::server::{Server, signal};

use board::Board;
use cores::Cores;
use machine::Core;
use update::Updater;

const BATCH_BYTES: usize = 64 << 10;
const REPLY_BYTES: usize = 32 << 10;

/// Starts again on each core that takes over.
fn main() -> ! {
    let platform = find_platform();
    let Some(console) = platform.console else { boot::halt() };
    // From here on a panic reaches the user.
    let board = Board::start(&platform, console::start(console));
    let cores = Cores::new(&board);
    cores.settle();
    let buffers = memory::take();
    let mut core = Core::start(&board, cores, &mut buffers.snippet, Updater::take());
    let mut server = Server::new(&mut buffers.server, BATCH_BYTES, REPLY_BYTES);
    signal(&mut core, Kind::Booted, 0);
    loop {
        server.feed(board.receive(), &mut core);
    }
}

fn find_platform() -> Platform {
    let given = boot::embedded_platform();
    // A boot with no device tree may leave any address at all in its place.
    if given.is_complete() {
        return given;
    }
    let tree = mmu::map_device_tree(boot::arrival().device_tree);
    given.or(tree.and_then(shared::device_tree::discover).unwrap_or_default())
}
