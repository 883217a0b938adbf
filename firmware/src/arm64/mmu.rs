//! Translation tables. Only what is used is mapped, since a core may fetch speculatively from any
//! normal memory, and a hole or a secure carve-out then hangs it.
//!
//! TTBR1 holds the firmware: its image, a window for the device tree and devices, and the arena.
//! TTBR0 holds the snippet, or during boot one page at its own physical address.

pub mod arena;
pub mod mappings;

use core::arch::asm;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use shared::device_tree::MAGIC;
use shared::layout;
use shared::registers::{Registers, Width};

use crate::memory;
use crate::sysreg::*;

/// What the image's header asks of the bootloader: exactly one table of pages.
pub const IMAGE_BYTES: u64 = PAGE_BYTES * ENTRIES as u64;
/// By the boot protocol.
pub const MOST_TREE_BYTES: u32 = 2 << 20;
/// As in the linker script.
const IMAGE_ADDRESS: u64 = 0xffff_ffff_c000_0000;
const WINDOW_ADDRESS: u64 = IMAGE_ADDRESS + IMAGE_BYTES;
const WINDOW_TABLES: usize = 3;
const PAGE_BYTES: u64 = layout::PAGE_BYTES as u64;
const ENTRIES: usize = 512;
const ADDRESS_BITS: u64 = 0xffff_ffff_f000;

/// Write-back memory, Device-nGnRnE, tagged write-back memory.
const MEMORY_TYPES: u64 = 0xf0_00_ff;
const TABLE: u64 = 0b11;
/// Valid, inner shareable and accessed.
const PAGE: u64 = 0b11 | 3 << 8 | 1 << 10;
const DEVICE: u64 = 1 << 2;
const TAGGED: u64 = 2 << 2;
const FOR_EL0: u64 = 1 << 6;
const READ_ONLY: u64 = 1 << 7;
/// TTBR0's two sets of tables have an ASID each, so a switch needs no flush.
const NOT_GLOBAL: u64 = 1 << 11;
const SNIPPET_ASID: u64 = 1 << 48;
const NO_EL0_EXECUTE: u64 = 1 << 54;
const NO_EXECUTE: u64 = 1 << 53 | NO_EL0_EXECUTE;

type Table = [AtomicU64; ENTRIES];

#[repr(C, align(4096))]
struct Tables {
    firmware: Table,
    image: Table,
    window: [Table; WINDOW_TABLES],
    identity: [Table; 4],
    snippet: [Table; 4],
}

#[unsafe(link_section = ".early.tables")]
// SAFETY: zero is a valid atomic. The section is not loaded, so `build_tables` clears it.
static TABLES: Tables = unsafe { core::mem::zeroed() };

unsafe extern "C" {
    static image_start: u8;
    static writable_start: u8;
    static stack_guard: u8;
    static stack_top: u8;
}

/// The firmware's code, statics and tables.
pub fn image_bytes() -> core::ops::Range<*const u8> {
    &raw const image_start..&raw const stack_guard
}

/// Its code and constants, and the part of its stack that it uses.
pub fn busiest_bytes() -> [core::ops::Range<*const u8>; 2] {
    const STACK_IN_USE: usize = 32 << 10;
    let top = &raw const stack_top;
    [&raw const image_start..&raw const writable_start, top.wrapping_sub(STACK_IN_USE)..top]
}

fn address_of<T>(item: *const T) -> u64 {
    item as u64
}

fn index(address: u64, level: usize) -> usize {
    (address >> (39 - 9 * level)) as usize % ENTRIES
}

/// Runs with the MMU off, so the addresses of statics are physical.
pub extern "C" fn build_tables() {
    // SAFETY: the tables are atomics, which may change behind a shared reference, and not yet live.
    unsafe { (&raw const TABLES).cast_mut().write_bytes(0, 1) };
    let start = address_of(&raw const image_start);
    let pages = [&TABLES.image].into_iter().chain(&TABLES.window);
    for (entry, table) in TABLES.firmware.iter().zip(pages) {
        entry.store(address_of(table) | TABLE, Relaxed);
    }
    for (entry, number) in TABLES.image.iter().zip(0..) {
        let page = start + number * PAGE_BYTES;
        if page < address_of(&raw const writable_start) {
            entry.store(page | PAGE | READ_ONLY | NO_EL0_EXECUTE, Relaxed);
        } else if page != address_of(&raw const stack_guard) {
            entry.store(page | PAGE | NO_EXECUTE, Relaxed);
        }
    }
    for (tables, address) in [(&TABLES.identity, start), (&TABLES.snippet, layout::DATA_ADDRESS)] {
        for level in 0..3 {
            let next = address_of(&tables[level + 1]);
            tables[level][index(address, level)].store(next | TABLE, Relaxed);
        }
    }
    let boot_page = start | PAGE | READ_ONLY | NOT_GLOBAL | NO_EL0_EXECUTE;
    TABLES.identity[3][index(start, 3)].store(boot_page, Relaxed);
}

/// Runs with the MMU off, and leaves it off.
pub extern "C" fn configure() {
    // Cacheable, inner-shareable walks.
    const WALKS: u64 = 0x3500;
    const LOW_48_BITS: u64 = 16 | WALKS;
    const HIGH_30_BITS: u64 = (34 | WALKS | 2 << 14) << 16;
    const IGNORE_TOP_BYTE: u64 = 1 << 37;
    let physical_range = (ID_AA64MMFR0_EL1.get() & 0xf).min(5);
    let tags = id_registers().has_tag_storage();
    MAIR_EL1.set(if tags { MEMORY_TYPES } else { MEMORY_TYPES & 0xffff });
    TCR_EL1.set(LOW_48_BITS | HIGH_30_BITS | physical_range << 32 | IGNORE_TOP_BYTE);
    TTBR0_EL1.set(address_of(&TABLES.identity));
    TTBR1_EL1.set(address_of(&TABLES.firmware));
    isb();
}

pub fn load_address() -> u64 {
    TABLES.image[0].load(Relaxed) & ADDRESS_BITS
}

pub fn identity_tables() -> u64 {
    physical(&TABLES.identity)
}

/// Where something in the image lies in RAM.
pub fn physical<T>(item: *const T) -> u64 {
    load_address() + (address_of(item) - IMAGE_ADDRESS)
}

/// Maps the areas of [`layout`] afresh, breaking the old mapping first.
pub fn map_snippet(tagged: bool) {
    let data = NO_EXECUTE | when(tagged, TAGGED);
    let [code_area, data_area, stack_area] = memory::snippet_areas();
    let areas = [
        (layout::CODE_ADDRESS, code_area, READ_ONLY),
        (layout::DATA_ADDRESS, data_area, data),
        (layout::STACK_ADDRESS, stack_area, data),
    ];
    for valid in [false, true] {
        for (address, area, access) in areas {
            for offset in (0..area.len() as u64).step_by(PAGE_BYTES as usize) {
                let page = physical(area.cast::<u8>()) + offset;
                let entry = when(valid, page | PAGE | FOR_EL0 | NOT_GLOBAL | access);
                TABLES.snippet[3][index(address + offset, 3)].store(entry, Relaxed);
            }
        }
        forget_translations();
    }
    TTBR0_EL1.set(physical(&TABLES.snippet) | SNIPPET_ASID);
    isb();
}

fn forget_translations() {
    dsb();
    // SAFETY: dropping cached translations changes none.
    unsafe { asm!("tlbi vmalle1") };
    dsb();
}

/// Gives the virtual address of a physical range, which is mapped only the first time.
fn map(physical_address: u64, bytes: u64, attributes: u64) -> u64 {
    let offset = physical_address % PAGE_BYTES;
    let pages = (offset + bytes).div_ceil(PAGE_BYTES);
    let first_entry = physical_address & ADDRESS_BITS | PAGE | NO_EXECUTE | attributes;
    let wanted = || (0..pages).map(|page| first_entry + page * PAGE_BYTES);
    let window = TABLES.window.as_flattened();
    let fits = |entries: &[AtomicU64]| {
        entries.iter().zip(wanted()).all(|(entry, new)| [0, new].contains(&entry.load(Relaxed)))
    };
    let first = window.windows(pages as usize).position(fits).expect("too many devices to map");
    for (entry, new) in window[first..].iter().zip(wanted()) {
        entry.store(new, Relaxed);
    }
    dsb();
    isb();
    WINDOW_ADDRESS + first as u64 * PAGE_BYTES + offset
}

/// `None` if the bootloader passed something else.
pub fn map_device_tree(physical_address: u64) -> Option<&'static [u8]> {
    let view = |bytes: u32| {
        let address = map(physical_address, bytes.into(), READ_ONLY);
        // SAFETY: just mapped, for good, and nothing writes to the tree.
        unsafe { core::slice::from_raw_parts(address as *const u8, bytes as usize) }
    };
    if physical_address == 0 || !physical_address.is_multiple_of(8) {
        return None;
    }
    let &[MAGIC, size] = view(8).as_chunks().0 else { return None };
    let bytes = u32::from_be_bytes(size);
    (8..=MOST_TREE_BYTES).contains(&bytes).then(|| view(bytes))
}

#[derive(Clone, Copy)]
pub struct Device {
    address: u64,
    bytes: usize,
}

impl Device {
    pub fn map(physical_address: u64, bytes: usize) -> Self {
        Device { address: map(physical_address, bytes as u64, DEVICE), bytes }
    }

    pub fn register(&self, offset: usize) -> u64 {
        assert!(offset < self.bytes);
        self.address + offset as u64
    }
}

// In assembly, because a hypervisor can emulate only the plainest loads and stores.
impl Registers for Device {
    fn read_as(&self, width: Width, offset: usize) -> u32 {
        let address = self.register(offset);
        let value;
        // SAFETY: the address is mapped as a device, which no Rust value overlaps.
        unsafe {
            match width {
                Width::Byte => asm!("ldrb {:w}, [{}]", out(reg) value, in(reg) address),
                Width::Half => asm!("ldrh {:w}, [{}]", out(reg) value, in(reg) address),
                Width::Word => asm!("ldr {:w}, [{}]", out(reg) value, in(reg) address),
            }
        }
        value
    }

    fn write_as(&self, width: Width, offset: usize, value: u32) {
        let address = self.register(offset);
        // SAFETY: as for reading.
        unsafe {
            match width {
                Width::Byte => asm!("strb {:w}, [{}]", in(reg) value, in(reg) address),
                Width::Half => asm!("strh {:w}, [{}]", in(reg) value, in(reg) address),
                Width::Word => asm!("str {:w}, [{}]", in(reg) value, in(reg) address),
            }
        }
    }
}
