//! What the host and the firmware must agree on, defined once, and the parts of the firmware
//! that touch no hardware, so that they can be tested on the host.

#![cfg_attr(not(test), no_std)]

pub mod acpi;
pub mod caches;
pub mod controls;
pub mod cortex_m;
pub mod device_tree;
pub mod frame;
pub mod handshake;
pub mod job;
pub mod layout;
pub mod linux;
pub mod pattern;
pub mod platform;
pub mod ram;
pub mod redistributors;
pub mod region;
pub mod registers;
pub mod repeats;
pub mod report;
pub mod server;
pub mod session;
pub mod uart;
pub mod update;
pub mod warming;
pub mod watchdog;
