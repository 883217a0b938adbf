//! Boots a new image in place of this one.
//!
//! The last quarter of the image's memory is left alone by every version's boot. The new image is
//! staged there, and its last page is the pen: the code that copies the image into place with the
//! MMU off, and the spin table where other cores wait meanwhile. The new image starts at EL1, under
//! the settings that the old one gave the levels above.

use shared::platform::Platform;

use crate::cores::Cores;
use crate::exit::{Exit, PEN_BYTES};
use crate::{image, memory, mmu};

/// As in the linker script.
const AREA_BYTES: usize = 512 << 10;

unsafe extern "C" {
    static pen_start: u8;
    static pen_end: u8;
    static mut update_start: [u8; AREA_BYTES];
    static image_start: u8;
    static stack_guard: u8;
    fn leave_for_new_image(
        device_tree: u64,
        staged_start: u64,
        staged_end: u64,
        pen: u64,
        identity_tables: u64,
        mmu_off: u64,
        flush_start: *const u8,
        flush_end: *const u8,
    ) -> !;
}

pub struct Updater {
    pub staging: &'static mut [u8],
    pen: &'static mut [u8],
}

impl Updater {
    /// For `main` alone.
    pub fn take() -> Self {
        // SAFETY: the linker script sets these bytes aside, and `main` starts again only after its
        // last start has been abandoned.
        let area = unsafe { (&raw mut update_start).as_mut_unchecked() };
        let (staging, pen) = area.split_at_mut(AREA_BYTES - PEN_BYTES);
        Updater { staging, pen }
    }

    pub fn install(&mut self, bytes: usize, cores: &Cores) -> ! {
        // What a UEFI loader found for us, the new image cannot find again.
        if Platform::embedded(self.staging) == Some(Platform::default()) {
            image::embedded_platform().embed(self.staging);
        }
        let pen_bytes = &raw const pen_end as usize - &raw const pen_start as usize;
        // SAFETY: the two labels bracket code, which is readable.
        let pen = unsafe { core::slice::from_raw_parts(&raw const pen_start, pen_bytes) };
        self.pen[..pen_bytes].copy_from_slice(pen);
        memory::flush(self.pen.as_ptr_range());
        cores.send_to_pen();
        let (exit, staged) = (Exit::find(), mmu::physical(self.staging.as_ptr()));
        // The stack's guard page cannot be flushed, and the stack is flushed last.
        memory::flush(&raw const image_start..&raw const stack_guard);
        let above_guard = (&raw const stack_guard).wrapping_add(PEN_BYTES);
        // SAFETY: the image has been checked, and nothing of this one runs again.
        unsafe {
            leave_for_new_image(
                image::arrival().device_tree,
                staged,
                staged + bytes as u64,
                exit.pen,
                exit.identity_tables,
                exit.mmu_off,
                above_guard,
                self.pen.as_ptr(),
            )
        }
    }
}
