//! The way out of this image: MMU off, then into the pen, which is the last page of its memory.

use core::arch::global_asm;

use crate::mmu;

pub const PEN_BYTES: usize = 4096;

global_asm!(
    r#"
    // In the page that is mapped at its own address too.
    .section .text.boot.exit, "ax"
    // x2: a slot in a spin table. x3 to x5: an `Exit`.
    .global leave_for_pen
leave_for_pen:
    add     x3, x3, #4
    b       1f

    // x0: the device tree. x1, x2: where the staged image starts and ends. x3 to x5: an `Exit`.
    // x6, x7: where all our memory starts and ends. Only x6 and x7 are virtual.
    .global leave_for_new_image
leave_for_new_image:
    mov     x19, x0
    mov     x20, x1
    mov     x21, x2
    mov     x22, x3
    mov     x0, x6
    mov     x1, x7
    bl      flush_range
    mov     x3, x22
1:  msr     ttbr0_el1, x4
    isb
    br      x5

    .global mmu_off
mmu_off:
    ldr     x4, ={sctlr}
    msr     sctlr_el1, x4
    isb
    ic      iallu
    dsb     sy
    isb
    br      x3
    .ltorg

    .global pen_start, pen_end
pen_start:
    b       3f
    str     xzr, [x2]
    dsb     sy
2:  wfe
    ldr     x5, [x2]
    cbz     x5, 2b
    b       5f

3:  and     x5, x5, #~0xfff         // `mmu_off` is in the image's first page
    mov     x6, x5
4:  ldp     x0, x1, [x20], #16
    stp     x0, x1, [x6], #16
    cmp     x20, x21
    b.lo    4b
    // The old image ran on after its flush, and lines that it fetched would hide the new one.
    dsb     sy
6:  sub     x6, x6, #16             // no cache line is shorter
    dc      civac, x6
    cmp     x6, x5
    b.hi    6b
    mov     x0, x19
5:  dsb     sy
    ic      iallu
    dsb     sy
    isb
    br      x5
pen_end:
    "#,
    sctlr = const shared::controls::SCTLR_EL1_OFF,
);

unsafe extern "C" {
    static mmu_off: u8;
}

/// The physical addresses that lead out of this image.
pub struct Exit {
    pub pen: u64,
    pub identity_tables: u64,
    pub mmu_off: u64,
}

impl Exit {
    pub fn find() -> Self {
        Exit {
            pen: mmu::load_address() + mmu::IMAGE_BYTES - PEN_BYTES as u64,
            identity_tables: mmu::identity_tables(),
            mmu_off: mmu::physical(&raw const mmu_off),
        }
    }
}
