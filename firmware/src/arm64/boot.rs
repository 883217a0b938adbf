//! From the bootloader's jump to `main`, as Linux's arm64 boot protocol lays it down.
//!
//! The image is linked at a fixed virtual address and needs no relocation. Until the MMU is on it
//! runs wherever it was loaded, so that code must reach everything relative to the program
//! counter: no pointer held in a static, no trait object and no panic.

use core::arch::global_asm;

use shared::platform;

use crate::image::{self, Arrival};
use crate::{exceptions, levels, mmu, serve, sysreg};

global_asm!(
    r#"
    .section .text.boot, "ax"
    .global image_start
image_start:
    b       1f
    .word   0
    .quad   0                       // text_offset
    .quad   {image_bytes}
    .quad   0xa                     // little-endian, 4 KiB pages, any placement
    .quad   0, 0, 0
    .ascii  "ARM\x64"
    .word   0
    .org    {platform_offset}
    .space  {platform_bytes}

1:  msr     daifset, #0xf
    mov     x19, x0
    mrs     x20, CurrentEL
    lsr     x20, x20, #2
    // Out of reset, every core comes here.
    cmp     x20, #3
    b.ne    3f
    mrs     x0, mpidr_el1
    tst     x0, #0xffffff
    b.eq    3f
2:  wfi
    b       2b

    // Other cores come here, one at a time. They leave the level in x20 at 0.
    .global secondary_start
secondary_start:
    msr     daifset, #0xf
    mov     x20, #0

    // A dirty line of the bootloader's could later fall on what we write past the cache.
3:  bl      flush_early_memory
    msr     spsel, #1
    adrp    x0, early_stack_top
    mov     sp, x0
    bl      {descend}
    cbz     x20, 7f
    bl      {build_tables}
    bl      flush_early_memory
7:  bl      enable_mmu
    ldr     x0, =4f
    br      x0

4:  cbz     x20, await_stack
    adrp    x0, bss_start
    add     x0, x0, :lo12:bss_start
    adrp    x1, bss_end
    add     x1, x1, :lo12:bss_end
5:  stp     xzr, xzr, [x0], #16
    cmp     x0, x1
    b.lo    5b
    .global enter_rust
enter_rust:
    adrp    x0, stack_top
    mov     sp, x0
    mov     x0, x19
    mov     x1, x20
    b       {start}

enable_mmu:
    mov     x21, x30
    bl      {configure_mmu}
    tlbi    vmalle1
    ic      iallu
    dsb     sy
    isb
    ldr     x0, ={sctlr}
    msr     sctlr_el1, x0
    isb
    ic      iallu
    dsb     sy
    isb
    ret     x21

flush_early_memory:
    adrp    x0, early_start
    adrp    x1, early_end
    // Cleans and invalidates x0 up to x1, to the point of coherency. Clobbers x0 to x3.
    .global flush_range
flush_range:
    mrs     x2, ctr_el0
    ubfx    x2, x2, #16, #4
    mov     x3, #4
    lsl     x2, x3, x2
    sub     x3, x2, #1
    bic     x0, x0, x3
    dsb     sy
6:  dc      civac, x0
    add     x0, x0, x2
    cmp     x0, x1
    b.lo    6b
    dsb     sy
    ret
    .ltorg
    "#,
    image_bytes = const mmu::IMAGE_BYTES,
    platform_offset = const platform::IMAGE_OFFSET,
    platform_bytes = const platform::IMAGE_BYTES,
    sctlr = const shared::controls::SCTLR_EL1_RUNNING,
    descend = sym levels::descend_to_el1,
    build_tables = sym mmu::build_tables,
    configure_mmu = sym mmu::configure,
    start = sym start,
);

/// The arguments mean something only the first time.
extern "C" fn start(device_tree: u64, exception_level: u64) -> ! {
    exceptions::install();
    let exception_level = exception_level as u8;
    image::record(Arrival { device_tree, exception_level, affinity: sysreg::affinity() });
    serve::main()
}
