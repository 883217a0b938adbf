//! The firmware for 64-bit cores. It starts in [`boot`], and stays in [`serve`].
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
#[expect(unsafe_code, reason = "symbols from the linker")]
mod image;
mod interrupts;
#[expect(unsafe_code, reason = "changes the exception level")]
mod levels;
mod machine;
#[expect(unsafe_code, reason = "buffers and cache maintenance")]
mod memory;
#[expect(unsafe_code, reason = "translation tables and device registers")]
mod mmu;
mod pmu;
mod serve;
#[expect(unsafe_code, reason = "system registers")]
mod sysreg;
mod timer;
#[expect(unsafe_code, reason = "replaces the running image")]
mod update;
