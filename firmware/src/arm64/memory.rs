//! The large buffers, and the cache maintenance that they need.

use core::arch::asm;
use core::cell::UnsafeCell;
use core::mem::MaybeUninit;
use core::ops::{Deref, Range};

use shared::layout::{CODE_BYTES, DATA_BYTES, STACK_BYTES};
use shared::server::memory_bytes;

use crate::sysreg::*;

pub const BATCH_BYTES: usize = 64 << 10;
pub const REPLY_BYTES: usize = 32 << 10;

/// Lets a `Cell` or the like be a static.
pub struct Solo<T>(pub T);

// SAFETY: Rust runs on one core at a time, and is never interrupted.
unsafe impl<T> Sync for Solo<T> {}

impl<T> Deref for Solo<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// The firmware's own, writable view of the snippet's memory.
#[repr(C, align(4096))]
pub struct Snippet {
    pub code: [u8; CODE_BYTES as usize],
    pub data: [u8; DATA_BYTES as usize],
    pub stack: [u8; STACK_BYTES as usize],
}

#[repr(C)]
pub struct Buffers {
    pub snippet: Snippet,
    pub server: [u8; memory_bytes(BATCH_BYTES, REPLY_BYTES)],
}

#[unsafe(link_section = ".buffers")]
static BUFFERS: Solo<UnsafeCell<MaybeUninit<Buffers>>> =
    Solo(UnsafeCell::new(MaybeUninit::uninit()));

/// For `main` alone. The buffers hold whatever RAM held.
pub fn take() -> &'static mut Buffers {
    let buffers = BUFFERS.get().cast::<Buffers>();
    // SAFETY: the empty assembly stands for the power-on that gave every byte a value, and `main`
    // starts again only after its last start has been abandoned.
    unsafe {
        asm!("// {}", in(reg) buffers);
        &mut *buffers
    }
}

/// Code, data and stack.
pub fn snippet_areas() -> [*const [u8]; 3] {
    let buffers = BUFFERS.get().cast::<Buffers>();
    // SAFETY: only addresses are taken, inside the static.
    unsafe {
        let snippet = &raw const (*buffers).snippet;
        [&raw const (*snippet).code, &raw const (*snippet).data, &raw const (*snippet).stack]
    }
}

/// The size that `dc zva` and its kin work in.
pub fn zeroing_bytes() -> usize {
    4 << (DCZID_EL0.get() & 0xf)
}

impl Snippet {
    pub fn clear_code(&mut self) {
        clear_pages(&mut self.code);
        publish_code(&self.code);
    }

    pub fn clear_data(&mut self) {
        clear_pages(&mut self.data);
        clear_pages(&mut self.stack);
    }
}

/// Reads each address that `choose` gives.
pub fn warm(choose: impl FnOnce(fn(u64))) {
    // The stores must have landed, or they would stream past the lines that are read.
    dsb();
    choose(read_as_snippet);
}

/// The snippet's tables must be in place.
pub fn read_as_snippet(address: u64) {
    // SAFETY: the snippet may read this address, and the load is made with its rights.
    unsafe { asm!("ldtrb {:w}, [{}]", out(reg) _, in(reg) address, options(nostack)) };
}

fn clear_pages(pages: &mut [u8]) {
    for block in pages.chunks_exact_mut(zeroing_bytes()) {
        // SAFETY: the pages are aligned, so this zeroes exactly the block.
        unsafe { asm!("dc zva, {}", in(reg) block.as_mut_ptr()) };
    }
}

/// Pushes memory out to where a core with its caches off sees it.
pub fn flush(Range { start, end }: Range<*const u8>) {
    unsafe extern "C" {
        fn flush_range(start: *const u8, end: *const u8);
    }
    if start < end {
        // SAFETY: cleaning before invalidating loses nothing.
        unsafe { flush_range(start, end) };
    }
}

/// The same for just the lines that hold every `stride`th byte.
pub fn flush_every(bytes: &[u8], stride: usize) {
    for byte in bytes.iter().step_by(stride) {
        // SAFETY: cleaning before invalidating loses nothing.
        unsafe { asm!("dc civac, {}", in(reg) byte, options(nostack)) };
    }
    dsb();
}

/// Makes fresh code visible to instruction fetch. `dc civac` suits early Cortex-A53s too, and
/// `ic iallu` covers the snippet's own alias of these bytes.
pub fn publish_code(code: &[u8]) {
    flush(code.as_ptr_range());
    // SAFETY: the instruction cache refills itself.
    unsafe { asm!("ic iallu", "dsb sy", "isb") };
}
