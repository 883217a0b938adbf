//! The loops that probes time, in no particular instruction set.

use types::experiment::{Contents, Pattern, Region, Role};

use crate::program::{Code, Line};

/// The places at which [`Kernel::Guesses`] branches.
pub const SITES: u32 = 16;
/// The instructions of [`Kernel::Loop`], with its branch.
pub const LOOP_INSTRUCTIONS: u32 = 8;
/// The blocks of [`Kernel::Pairs`], which are longer than any line.
pub const PAIR_BLOCK_BYTES: u32 = 1024;
/// The one-cycle links of [`Kernel::Adds`].
pub const ADDS: u32 = 12;

/// Each says what one unit of its work is. Times are given for a unit.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Kernel {
    /// A load of the next load's address, from the first-level cache.
    Chase,
    /// A load from a slot that is drawn at random, which waits for the load before it. No
    /// sequence is ever used twice, so no prefetcher can learn one.
    Scatter(Slots),
    /// The same, with the system timer read round each run.
    Clocked(Slots),
    /// A load at `offset` into a random block, and then one from the block's start.
    Pairs { blocks: u32, offset: u32 },
    /// A load from a random place, among `loads` that wait for the last burst but not for each other.
    Bursts { bytes: u32, loads: u32 },
    /// A byte, of so many that are read in order.
    Stream { bytes: u32 },
    /// A store, and a load that gives the next store its data.
    Forward { store: Transfer, load: Transfer },
    /// A no-op, in a loop of this size.
    Straight { bytes: u32 },
    /// A taken branch, in a loop of `count` that lie `spacing` bytes apart.
    Hops { count: u32, spacing: u32 },
    /// A call and its return, in a nest of this depth.
    Nest { depth: u32 },
    /// A pass over [`SITES`] branches, of which `random` go either way. Half of the rest are taken.
    Guesses { random: u32 },
    /// A pass round a short loop that starts this far past an aligned address.
    Loop { offset: u32 },
    /// [`ADDS`] dependent adds, and so many no-ops.
    Adds { nops: u32 },
    /// A chain of slow links, with so many of each filler before the last.
    Shadow { links: u32, fillers: Vec<(Filler, u32)> },
    /// An add, and so many moves that take its result to the next.
    Moves { is_vector: bool, moves: u32 },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Slots {
    pub count: u32,
    pub stride: u32,
    /// Mapped in large blocks, where that can be had.
    pub in_blocks: bool,
}

/// `offset` counts from the start of a cache line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Transfer {
    pub bytes: u32,
    pub offset: u32,
}

/// An instruction that waits for nothing, and holds a resource until it retires.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Filler {
    Nop,
    Integer,
    Vector,
    Load,
    Store,
    IntegerZero,
    VectorZero,
}

/// Where a kernel's own data and code may lie.
#[derive(Debug, Clone, Copy)]
pub struct Room {
    pub data_address: u64,
    pub code_address: u64,
    /// How often to read through data beforehand.
    pub reads: u8,
}

/// A kernel's code. It runs as `setup`, `lead`, then `body` round a loop, then `ending`.
#[derive(Debug, Clone, Default)]
pub struct Routine {
    pub setup: Code,
    /// Lies between an aligned address and the loop's head.
    pub lead: Code,
    pub body: Code,
    pub ending: Code,
    pub regions: Vec<Region>,
    /// What the regions hold, in words.
    pub notes: Vec<String>,
    /// Where the loop lies, if it is in a region and not in `body`.
    pub entry: Option<u64>,
    /// Of one pass round the loop.
    pub units: u32,
    pub instructions: u32,
}

/// How an instruction set writes kernels.
pub trait Kernels {
    /// `None` for a kernel that the set's cores have no use for.
    fn routine(&self, kernel: &Kernel, room: Room) -> Option<Routine>;

    /// Starts the count.
    fn start_count(&self, count: u32) -> Code;

    /// Closes the loop, counting down by `step`, and ends the run.
    fn finish(&self, routine: &Routine, step: u32) -> Code;
}

/// Odd, so that every slot holds another number and no load's value can be foreseen.
const GOLDEN: u32 = 0x9e37_79b9;

impl Routine {
    pub(super) fn of(body: impl IntoIterator<Item = Line>, units: u32) -> Routine {
        let body: Code = body.into_iter().collect();
        Routine { instructions: body.lines.len() as u32 + 2, body, units, ..Routine::default() }
    }

    /// Data with a number in each slot, from `offset` on.
    pub(super) fn add_slots(&mut self, room: Room, slots: Slots, offset: u32) {
        let Slots { count, stride, in_blocks } = slots;
        let pattern = Pattern::Spaced { first: GOLDEN, step: GOLDEN, stride };
        self.add_data(room, offset, (count - 1) * stride + 4, in_blocks, pattern);
        let address = room.data_address + u64::from(offset);
        self.notes.push(format!("{count} numbers lie {stride} bytes apart, from {address:#x}"));
    }

    /// Data that need only exist, so that each of its pages is touched.
    pub(super) fn add_stretch(&mut self, room: Room, bytes: u32) {
        let pattern = Pattern::Spaced { first: GOLDEN, step: GOLDEN, stride: 4096 };
        self.add_data(Room { reads: 1, ..room }, 0, bytes, true, pattern);
        self.notes.push(format!("{bytes} bytes lie at {:#x}", room.data_address));
    }

    pub(super) fn add_ring(&mut self, room: Room, pointer_bytes: u8) {
        let pattern = Pattern::Ring { seed: 1, stride: 64, pointer_bytes };
        // A prime number of them, so that no load of the loop always gives the same one.
        self.add_data(room, 0, 17 * 64, false, pattern);
        self.notes.push(format!("a ring of pointers lies at {:#x}", room.data_address));
    }

    fn add_data(&mut self, room: Room, offset: u32, bytes: u32, in_blocks: bool, pattern: Pattern) {
        self.regions.push(Region {
            address: room.data_address + u64::from(offset),
            bytes,
            role: Role::Settled { reads: room.reads, in_blocks },
            contents: Contents::Pattern(pattern),
        });
    }

    /// A loop in regions: `count` copies of a four-byte instruction, `spacing` apart, and then what
    /// `close` gives for that many bytes. Nothing of it crosses the line but its description.
    pub(super) fn far_loop(
        room: Room,
        line: Line,
        count: u32,
        spacing: u32,
        close: impl FnOnce(u32) -> Code,
    ) -> Routine {
        let (start, bytes) = (room.code_address, count * spacing);
        let region = |address, bytes, pattern| Region {
            address,
            bytes,
            role: Role::Code,
            contents: Contents::Pattern(pattern),
        };
        let first = u32::from_le_bytes(line.bytes[..].try_into().expect("it has four bytes"));
        let mut regions =
            vec![region(start, bytes, Pattern::Spaced { first, step: 0, stride: spacing })];
        let closing = close(bytes);
        for (address, chunk) in (start + u64::from(bytes)..).step_by(8).zip(closing.bytes.chunks(8))
        {
            let word = chunk.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
            regions.push(region(address, chunk.len() as u32, Pattern::Word(word)));
        }
        let note = format!(
            "at {start:#x} lie {count} of `{}`, {spacing} bytes apart, and then `{}`",
            line.text,
            closing.lines.join("; ")
        );
        let instructions = count + closing.lines.len() as u32 - 1;
        Routine {
            regions,
            notes: vec![note],
            entry: Some(start),
            units: count + 1,
            instructions,
            ..Routine::default()
        }
    }
}

/// So many of each, spread evenly among one another.
pub(super) fn interleaved(fillers: &[(Filler, u32)]) -> impl Iterator<Item = Filler> {
    let places = |&(filler, count): &(Filler, u32)| {
        (0..count).map(move |index| ((f64::from(index) + 0.5) / f64::from(count), filler))
    };
    let mut all: Vec<_> = fillers.iter().flat_map(places).collect();
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    all.into_iter().map(|(_, filler)| filler)
}

/// Which of the sites go at random, and which of the others are always taken.
pub(super) fn site_masks(random: u32) -> [u64; 2] {
    let drawn = (1 << random) - 1;
    [drawn, 0x5555 & !drawn]
}

/// So many lines, over and over.
pub(super) fn repeated(
    lines: impl IntoIterator<Item = Line>,
    times: u32,
) -> impl Iterator<Item = Line> {
    std::iter::repeat_n(Vec::from_iter(lines), times as usize).flatten()
}
