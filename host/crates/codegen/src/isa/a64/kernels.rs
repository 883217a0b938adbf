//! The loops of the probes, in A64. The word at `sp` keeps the random numbers going from run to run.

use super::machine::{A64, LOOP_COUNTER};
use super::ops::{self, Op, line};
use crate::isa::kernel::{
    ADDS, Filler, Kernel, Kernels, LOOP_INSTRUCTIONS, PAIR_BLOCK_BYTES, Room, Routine, SITES,
    Slots, Transfer, interleaved, repeated, site_masks,
};
use crate::program::{Code, Line};

/// The loop counts down by this register where it lies in a region.
const STEP: u8 = 27;
const MULTIPLIER: u64 = 0xd134_2543_de82_ef95;
/// Bytes that one pass of a stream reads.
const STREAM_BYTES: u32 = 256;

const MADD: Op = Op("madd x{0}, x{5}, x{16}, x{10}", 0x9b00_0000);
const UMULH: Op = Op("umulh x{0}, x{5}, x{16}", 0x9bc0_7c00);
const EOR: Op = Op("eor x{0}, x{5}, x{16}", 0xca00_0000);
const SUB: Op = Op("sub x{0}, x{5}, x{16}", 0xcb00_0000);
const LDR_W: Op = Op("ldr w{0}, [x{5}]", 0xb940_0000);
const LOAD_STATE: Op = Op("ldr x0, [sp]", 0xf940_03e0);
const SAVE_STATE: Op = Op("str x0, [sp]", 0xf900_03e0);
const ISB: Op = Op("isb", 0xd503_3fdf);
const READ_TIMER: Op = Op("mrs x{0}, cntvct_el0", 0xd53b_e040);

fn constants<const N: usize>(values: [(u8, u64); N]) -> Code {
    values.into_iter().flat_map(|(register, value)| ops::move_immediate(register, value)).collect()
}

fn branch(name: &str, word: u32, distance: i32) -> Line {
    line(format!("{name} #{distance}"), word | (distance / 4) as u32 & 0x3ff_ffff)
}

fn with_state(mut routine: Routine, setup: Code) -> Routine {
    routine.setup = setup;
    routine.setup.push(LOAD_STATE.with([]));
    routine.ending.push(SAVE_STATE.with([]));
    routine
}

/// Draws a slot from the state and the last value loaded, and leaves its address in x3.
fn draw() -> [Line; 3] {
    [MADD.with([0, 0, 4, 1]), UMULH.with([2, 0, 5]), MADD.with([3, 2, 6, 7])]
}

fn drawing(body: impl IntoIterator<Item = Line>, slots: Slots, room: Room) -> Routine {
    let setup = constants([
        (4, MULTIPLIER),
        (5, slots.count.into()),
        (6, slots.stride.into()),
        (7, room.data_address),
    ]);
    let mut routine = with_state(Routine::of(repeated(body, 8), 8), setup);
    routine.add_slots(room, slots, 0);
    routine
}

fn scatter(slots: Slots, room: Room) -> Routine {
    drawing(draw().into_iter().chain([LDR_W.with([1, 3])]), slots, room)
}

/// Leaves the timer's ticks in x20, and how many make a second in x21.
fn clocked(mut routine: Routine) -> Routine {
    routine.setup.append([ISB.with([]), READ_TIMER.with([21])].into_iter().collect());
    let frequency = Op("mrs x21, cntfrq_el0", 0xd53b_e015).with([]);
    let ending = [ISB.with([]), READ_TIMER.with([20]), SUB.with([20, 20, 21]), frequency];
    routine.ending.append(ending.into_iter().collect());
    routine
}

fn pairs(blocks: u32, offset: u32, room: Room) -> Routine {
    let slots = Slots { count: blocks, stride: PAIR_BLOCK_BYTES, in_blocks: true };
    let first = line(format!("ldr w1, [x3, #{offset}]"), 0xb940_0061 | (offset / 4) << 10);
    // x8 is zero, so the second load waits for the first and yet reads the block's start.
    let second = [ops::AND.with([1, 1, 8]), Op("ldr w1, [x3, x1]", 0xb861_6861).with([])];
    let mut routine = drawing(draw().into_iter().chain([first]).chain(second), slots, room);
    routine.add_slots(room, slots, offset);
    routine
}

/// Marsaglia's xorshift gives each address, since multiplies would be slower than the misses.
fn bursts(bytes: u32, loads: u32, room: Room) -> Routine {
    let load = |index: u32| {
        [
            Op("eor x0, x0, x0, lsl #7", 0xca00_1c00).with([]),
            Op("eor x0, x0, x0, lsr #9", 0xca40_2400).with([]),
            ops::AND.with([2, 0, 5]),
            Op("ldr w{0}, [x7, x2]", 0xb862_68e0).with([8 + ((loads - 1 - index) % 16) as u8]),
        ]
    };
    let burst = (0..loads).flat_map(load).chain([ops::ADD.with([0, 0, 8])]);
    let setup = constants([(5, u64::from(bytes - 1) & !63), (7, room.data_address)]);
    let mut routine = with_state(Routine::of(burst, loads), setup);
    routine.setup.push(Op("orr x0, x0, #1", 0xb240_0000).with([]));
    routine.add_stretch(room, bytes);
    routine
}

fn stream(bytes: u32, room: Room) -> Routine {
    let passes = bytes / STREAM_BYTES;
    let read = |pair: u32| {
        let (register, offset) = (2 * pair, 32 * pair);
        let text = format!("ldp q{register}, q{}, [x0, #{offset}]", register + 1);
        line(text, 0xad40_0000 | (offset / 16) << 15 | (register + 1) << 10 | register)
    };
    let mut inner = Vec::from_iter((0..STREAM_BYTES / 32).map(read));
    inner.push(line(format!("add x0, x0, #{STREAM_BYTES}"), 0x9100_0000 | STREAM_BYTES << 10));
    inner.push(ops::DECREMENT.with([1, 1]));
    inner.push(ops::cbnz_back(1, 4 * inner.len()));
    let instructions = passes * inner.len() as u32;
    let body = [ops::MOV.with([0, 7]), ops::MOV.with([1, 5])].into_iter().chain(inner);
    let setup = constants([(5, passes.into()), (7, room.data_address)]);
    let mut routine = Routine { setup, instructions, ..Routine::of(body, passes * STREAM_BYTES) };
    routine.add_stretch(room, bytes);
    routine
}

fn forward(store: Transfer, load: Transfer) -> Routine {
    let [stored, loaded] =
        [store, load].map(|it| ops::load(false, it.bytes, 0, 1, it.offset as i32));
    let word = u32::from_le_bytes(stored.bytes[..].try_into().expect("it is one word"));
    let stored = line(stored.text.replace("ldur", "stur"), word & !(1 << 22));
    // Loads bring both lines in, which stores alone may not.
    let touch = [0, 64].map(|offset| ops::load(false, 8, 0, 1, offset));
    let setup = [Op("mov x1, sp", 0x9100_03e1).with([])].into_iter().chain(touch).collect();
    Routine { setup, ..Routine::of(repeated([stored, loaded], 8), 8) }
}

fn far_loop(room: Room, each: Line, count: u32, spacing: u32) -> Routine {
    Routine::far_loop(room, each, count, spacing, |bytes| {
        let leave = Op("cbz x{0}, #8", 0xb400_0040).with([LOOP_COUNTER]);
        let back = branch("b", 0x1400_0000, -(bytes as i32) - 8);
        [SUB.with([LOOP_COUNTER, LOOP_COUNTER, STEP]), leave, back, ops::RET.with([])]
            .into_iter()
            .collect()
    })
}

/// Each level has a return of its own, so that only a return stack or a target buffer can foresee it.
fn nest(depth: u32) -> Routine {
    const LEVEL_BYTES: i32 = 20;
    let level = |index: u32| {
        [
            Op("str x30, [sp, #-16]!", 0xf81f_0ffe).with([]),
            if index + 1 < depth {
                branch("bl", 0x9400_0000, LEVEL_BYTES - 4)
            } else {
                ops::NOP.with([])
            },
            Op("ldr x30, [sp], #16", 0xf841_07fe).with([]),
            ops::RET.with([]),
            ops::NOP.with([]),
        ]
    };
    let (levels_bytes, nests) = (LEVEL_BYTES * depth as i32, 16u32.div_ceil(depth));
    let lead =
        [ops::b(4 + levels_bytes as u32)].into_iter().chain((0..depth).flat_map(level)).collect();
    let call = |index| {
        [
            branch("bl", 0x9400_0000, -levels_bytes - 12 * index as i32),
            ops::NOP.with([]),
            ops::NOP.with([]),
        ]
    };
    Routine {
        lead,
        instructions: nests * (4 * depth + 3),
        ..Routine::of((0..nests).flat_map(call), nests * depth)
    }
}

/// The bits are drawn a pass ahead, so that a branch never waits for its condition.
fn guesses(random: u32) -> Routine {
    let lowest = 64 - SITES;
    let [drawn, taken] = site_masks(random).map(|mask| mask << lowest);
    let site = |bit: u32| {
        let test = line(format!("tbnz x2, #{bit}, #8"), 0xb700_0042 | (bit % 32) << 19);
        [test].into_iter().chain(repeated([ops::NOP.with([])], 2))
    };
    let draw = [
        ops::MOV.with([2, 1]),
        MADD.with([0, 0, 4, 4]),
        ops::AND.with([1, 0, 5]),
        ops::ORR.with([1, 1, 6]),
    ];
    let body = draw.into_iter().chain((lowest..64).flat_map(site));
    with_state(Routine::of(body, 1), constants([(4, MULTIPLIER), (5, drawn), (6, taken)]))
}

fn filler(filler: Filler) -> Line {
    match filler {
        Filler::Nop => ops::NOP.with([]),
        Filler::Integer => EOR.with([9, 10, 11]),
        Filler::Vector => Op("eor v9.16b, v10.16b, v11.16b", 0x6e2b_1d49).with([]),
        Filler::Load => Op("ldr xzr, [x3]", 0xf940_007f).with([]),
        Filler::Store => Op("str x10, [x3, #8]", 0xf900_046a).with([]),
        Filler::IntegerZero => Op("mov x9, #0", 0xd280_0009).with([]),
        Filler::VectorZero => Op("movi v9.2d, #0", 0x6f00_e409).with([]),
    }
}

/// A link takes the root of pi over the last result, which settles on a number with a full
/// mantissa, so no divider finishes early. The loop's own code lies between two links.
fn shadow(links: u32, fillers: &[(Filler, u32)]) -> Routine {
    let link =
        || [Op("fdiv d0, d1, d0", 0x1e60_1820).with([]), Op("fsqrt d0, d0", 0x1e61_c000).with([])];
    let before = repeated(link(), links.saturating_sub(1));
    let body = before.chain(interleaved(fillers).map(filler)).chain(repeated(link(), links.min(1)));
    let mut setup = constants([
        (0, std::f64::consts::PI.cbrt().to_bits()),
        (1, std::f64::consts::PI.to_bits()),
    ]);
    let rest = [
        ops::FMOV_TO_VECTOR.with([0, 0]),
        ops::FMOV_TO_VECTOR.with([1, 1]),
        Op("mov x3, sp", 0x9100_03e3).with([]),
    ];
    setup.append(rest.into_iter().chain([filler(Filler::Load)]).collect());
    Routine { setup, ..Routine::of(body, 1) }
}

fn moves(is_vector: bool, moves: u32) -> Routine {
    let add = if is_vector { ops::ADD_V } else { ops::ADD }.with([0, moves as u8, 8]);
    let copy = |from: u8| match is_vector {
        true => line(
            format!("mov v{}.16b, v{from}.16b", from + 1),
            0x4ea0_1c01 + 0x1_0021 * u32::from(from),
        ),
        false => ops::MOV.with([from + 1, from]),
    };
    Routine::of(repeated([add].into_iter().chain((0..moves as u8).map(copy)), 16), 16)
}

impl Kernels for A64 {
    fn routine(&self, kernel: &Kernel, room: Room) -> Option<Routine> {
        let nops = |count| repeated([ops::NOP.with([])], count);
        Some(match *kernel {
            Kernel::Chase => {
                let body = repeated([Op("ldr x0, [x0]", 0xf940_0000).with([])], 16);
                let mut routine =
                    Routine { setup: constants([(0, room.data_address)]), ..Routine::of(body, 16) };
                routine.add_ring(room, 8);
                routine
            }
            Kernel::Scatter(slots) => scatter(slots, room),
            Kernel::Clocked(slots) => clocked(scatter(slots, room)),
            Kernel::Pairs { blocks, offset } => pairs(blocks, offset, room),
            Kernel::Bursts { bytes, loads } => bursts(bytes, loads, room),
            Kernel::Stream { bytes } => stream(bytes, room),
            Kernel::Forward { store, load } => forward(store, load),
            Kernel::Straight { bytes } => {
                Routine { units: bytes / 4, ..far_loop(room, ops::NOP.with([]), bytes / 4 - 3, 4) }
            }
            Kernel::Hops { count, spacing } => far_loop(room, ops::b(spacing), count - 1, spacing),
            Kernel::Nest { depth } => nest(depth),
            Kernel::Guesses { random } => guesses(random),
            Kernel::Loop { offset } => Routine {
                lead: nops(offset / 4).collect(),
                ..Routine::of(nops(LOOP_INSTRUCTIONS - 2), 1)
            },
            Kernel::Adds { nops: count } => {
                let round = repeated([ops::ADD.with([0, 0, 1])], ADDS).chain(nops(count));
                Routine::of(repeated(round, 4), 4)
            }
            Kernel::Shadow { links, ref fillers } => shadow(links, fillers),
            Kernel::Moves { is_vector, moves: count } => moves(is_vector, count),
        })
    }

    fn start_count(&self, count: u32) -> Code {
        constants([(LOOP_COUNTER, count.into())])
    }

    fn finish(&self, routine: &Routine, step: u32) -> Code {
        let mut code = match routine.entry {
            Some(entry) => {
                let mut call = constants([(STEP, step.into()), (0, entry)]);
                call.push(ops::BLR.with([0]));
                call
            }
            None => {
                let word = 0xd100_0000 | step << 10 | (u32::from(LOOP_COUNTER) * 0x21);
                let count = line(format!("sub x{LOOP_COUNTER}, x{LOOP_COUNTER}, #{step}"), word);
                [count, ops::cbnz_back(LOOP_COUNTER, routine.body.bytes.len() + 4)]
                    .into_iter()
                    .collect()
            }
        };
        code.append(routine.ending.clone());
        code.push(ops::SVC.with([]));
        code
    }
}
