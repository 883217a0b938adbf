//! The loops of the probes, in T32, for what a Cortex-M has. The word at `sp` keeps the random
//! numbers going from run to run.

use super::machine::{Arm32, T32};
use super::ops;
use crate::isa::kernel::{
    Kernel, Kernels, LOOP_INSTRUCTIONS, PAIR_BLOCK_BYTES, Room, Routine, SITES, Slots, Transfer,
    repeated, site_masks,
};
use crate::program::{Code, Line};

const COUNTER: u8 = 7;
/// The loop counts down by this register where it lies in a region.
const STEP: u8 = 6;
const MULTIPLIER: u32 = 0x915f_77f5;
const STREAM_BYTES: u32 = 128;

fn fixed(text: &str, word: u32) -> Line {
    T32.line(text.to_owned(), word)
}

fn wide_nop() -> Line {
    fixed("nop.w", 0xf3af_8000)
}

fn constants<const N: usize>(values: [(u8, u32); N]) -> Code {
    values.into_iter().flat_map(|(register, value)| T32.move_immediate(register, value)).collect()
}

/// To `distance` from its own start, within 256 bytes.
fn unless_zero(distance: i32) -> Line {
    let offset = distance - 4;
    fixed(&format!("bne #{offset}"), 0xd100 | (offset / 2) as u32 & 0xff)
}

fn call(distance: i32) -> Line {
    let mut call = T32.branch(distance);
    call.text = call.text.replace("b.w", "bl");
    call.bytes[3] |= 0x40;
    call
}

fn with_state(mut routine: Routine, setup: Code) -> Routine {
    routine.setup = setup;
    routine.setup.push(fixed("ldr r0, [sp]", 0x9800));
    routine.ending.push(fixed("str r0, [sp]", 0x9000));
    routine
}

/// Draws a slot from the state and the last value loaded, and runs `loads` with its address in r3.
fn drawing(loads: &[Line], slots: Slots, room: Room) -> Routine {
    let draw = [
        fixed("mla r0, r0, r4, r1", 0xfb00_1004),
        fixed("umull r3, r2, r0, r5", 0xfba0_3205),
        fixed("mla r3, r2, r8, r9", 0xfb02_9308),
    ];
    let setup = constants([
        (4, MULTIPLIER),
        (5, slots.count),
        (8, slots.stride),
        (9, room.data_address as u32),
        (10, 0),
    ]);
    let mut routine = with_state(Routine::of(repeated([&draw[..], loads].concat(), 8), 8), setup);
    routine.add_slots(room, slots, 0);
    routine
}

fn pairs(blocks: u32, offset: u32, room: Room) -> Routine {
    let slots = Slots { count: blocks, stride: PAIR_BLOCK_BYTES, in_blocks: true };
    // r10 is zero, so the second load waits for the first and yet reads the block's start.
    let loads = [
        T32.load(false, 4, [1, 3], offset as i32),
        T32.op(ops::AND, [1, 1, 10]),
        fixed("ldr r1, [r3, r1]", 0x5859),
    ];
    let mut routine = drawing(&loads, slots, room);
    routine.add_slots(room, slots, offset);
    routine
}

fn stream(bytes: u32, room: Room) -> Routine {
    let passes = bytes / STREAM_BYTES;
    let reads = repeated([fixed("ldm r0!, {r2, r3, r4, r5}", 0xc83c)], STREAM_BYTES / 16);
    let mut inner: Code = reads.chain([fixed("subs r1, #1", 0x3901)]).collect();
    inner.push(unless_zero(-(inner.bytes.len() as i32)));
    let mut routine = Routine::of([T32.copy(0, 9), T32.copy(1, 8)], passes * STREAM_BYTES);
    routine.instructions = passes * inner.lines.len() as u32;
    routine.body.append(inner);
    routine.setup = constants([(8, passes), (9, room.data_address as u32)]);
    routine.add_stretch(room, bytes);
    routine
}

fn forward(store: Transfer, load: Transfer) -> Option<Routine> {
    (store.bytes.max(load.bytes) <= 4).then_some(())?;
    let [mut stored, loaded] =
        [store, load].map(|it| T32.load(false, it.bytes, [0, 1], it.offset as i32));
    stored.text = stored.text.replace("ldr", "str");
    stored.bytes[0] &= !0x10;
    let setup = [T32.copy(1, 13)].into_iter().collect();
    Some(Routine { setup, ..Routine::of(repeated([stored, loaded], 8), 8) })
}

fn far_loop(room: Room, each: Line, count: u32, spacing: u32) -> Routine {
    Routine::far_loop(room, each, count, spacing, |bytes| {
        let (count, leave) = (fixed("subs r7, r7, r6", 0x1bbf), fixed("beq #2", 0xd001));
        [count, leave, T32.branch(-(bytes as i32) - 4), T32.op(ops::RETURN, [])]
            .into_iter()
            .collect()
    })
}

fn nest(depth: u32) -> Routine {
    const LEVEL_BYTES: i32 = 12;
    let level = |index: u32| {
        [
            fixed("push {lr}", 0xb500),
            if index + 1 < depth { call(LEVEL_BYTES - 2) } else { wide_nop() },
            fixed("ldr lr, [sp], #4", 0xf85d_eb04),
            T32.op(ops::RETURN, []),
        ]
    };
    let (levels_bytes, nests) = (LEVEL_BYTES * depth as i32, 16u32.div_ceil(depth));
    let lead =
        [T32.branch(4 + levels_bytes)].into_iter().chain((0..depth).flat_map(level)).collect();
    let calls = (0..nests).map(|index| call(-levels_bytes - 4 * index as i32));
    Routine { lead, instructions: nests * (4 * depth + 1), ..Routine::of(calls, nests * depth) }
}

fn guesses(random: u32) -> Routine {
    let [drawn, taken] = site_masks(random).map(|mask| (mask as u32) << (32 - SITES));
    let draw = [
        T32.copy(2, 1),
        fixed("mla r0, r0, r4, r4", 0xfb00_4004),
        T32.op(ops::AND, [1, 0, 5]),
        T32.op(ops::ORR, [1, 1, 8]),
    ];
    let site = [fixed("lsls r2, r2, #1", 0x0052), fixed("bhs #2", 0xd201), wide_nop(), wide_nop()];
    let body = draw.into_iter().chain(repeated(site, SITES));
    with_state(Routine::of(body, 1), constants([(4, MULTIPLIER), (5, drawn), (8, taken)]))
}

impl Kernels for Arm32 {
    fn routine(&self, kernel: &Kernel, room: Room) -> Option<Routine> {
        self.is_thumb.then_some(())?;
        let nops = |count| repeated([wide_nop()], count);
        Some(match *kernel {
            Kernel::Chase => {
                let body = repeated([fixed("ldr r0, [r0]", 0x6800)], 128);
                let setup = [T32.copy(0, 13), fixed("str r0, [r0]", 0x6000)].into_iter().collect();
                Routine { setup, ..Routine::of(body, 128) }
            }
            Kernel::Scatter(slots) => drawing(&[fixed("ldr r1, [r3]", 0x6819)], slots, room),
            Kernel::Pairs { blocks, offset } => pairs(blocks, offset, room),
            Kernel::Stream { bytes } => stream(bytes, room),
            Kernel::Forward { store, load } => forward(store, load)?,
            Kernel::Straight { bytes } => {
                Routine { units: bytes / 4, ..far_loop(room, wide_nop(), bytes / 4 - 2, 4) }
            }
            Kernel::Hops { count, spacing } => {
                far_loop(room, T32.branch(spacing as i32), count - 1, spacing)
            }
            Kernel::Nest { depth } => nest(depth),
            Kernel::Guesses { random } => guesses(random),
            Kernel::Loop { offset } => {
                let lead = repeated([self.op(ops::NOP, [])], offset / 2).collect();
                Routine { lead, ..Routine::of(nops(LOOP_INSTRUCTIONS - 2), 1) }
            }
            Kernel::Clocked(_)
            | Kernel::Bursts { .. }
            | Kernel::Adds { .. }
            | Kernel::Shadow { .. }
            | Kernel::Moves { .. } => return None,
        })
    }

    fn start_count(&self, count: u32) -> Code {
        constants([(COUNTER, count)])
    }

    fn finish(&self, routine: &Routine, step: u32) -> Code {
        let mut code = match routine.entry {
            Some(entry) => {
                let mut call = constants([(STEP, step), (0, entry as u32 | 1)]);
                call.push(fixed("blx r0", 0x4780));
                call
            }
            None => {
                let offset = -(routine.body.bytes.len() as i32) - 6;
                let bits = offset as u32;
                // It is a backward branch of under 256 KiB, so the three highest bits of the offset are set.
                let back = fixed(
                    &format!("bne.w #{offset}"),
                    0xf440_a800 | (bits >> 12 & 0x3f) << 16 | bits >> 1 & 0x7ff,
                );
                [fixed(&format!("subs r7, #{step}"), 0x3f00 | step), back].into_iter().collect()
            }
        };
        code.append(routine.ending.clone());
        code.push(self.op(ops::SVC, []));
        code
    }
}
