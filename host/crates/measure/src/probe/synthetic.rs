//! A core of formulas, with seeded sizes and noise, for the probes to recover.

use codegen::isa::kernel::{
    ADDS, Filler, Kernel, LOOP_INSTRUCTIONS, PAIR_BLOCK_BYTES, SITES, Slots,
};
use fastrand::Rng;
use types::error::Result;
use types::events;
use types::key::Key;

use super::meter::{Made, Meter, Sample, Subject};

const PAGE_BYTES: f64 = 4096.0;
const LINK_CYCLES: f64 = 31.0;
const DRAW_CYCLES: f64 = 9.0;
const NANOSECONDS_A_CYCLE: f64 = 1.0 / 1.5;
/// The loads of a run on silicon, whose number decides how much the draw matters.
const DRAWS: f64 = 40_000.0;

pub struct Cache {
    pub bytes: f64,
    pub ways: f64,
    pub cycles: f64,
}

pub struct Synthetic {
    random: Rng,
    pub subject: Subject,
    pub caches: Vec<Cache>,
    /// Each cache holds only what the ones before it have dropped.
    is_exclusive: bool,
    has_events: bool,
    /// Two no-ops share an entry of the window.
    fuses_nops: bool,
    /// Vectors take their registers from those of integers.
    pools_registers: bool,
    /// A buffer of decoded instructions, which makes a step before the instruction cache's.
    decoded_bytes: Option<f64>,
    /// The other true values, by the names of their findings.
    pub sizes: Vec<(&'static str, f64)>,
}

/// The share of random visits that miss, and of cyclic ones under true LRU.
fn missing(entries: f64, capacity: f64) -> f64 {
    (1.0 - capacity / entries).max(0.0)
}

fn thrashing(entries: f64, capacity: f64) -> f64 {
    (5.0 * missing(entries, capacity)).min(1.0)
}

impl Synthetic {
    pub fn seeded(seed: u64) -> Synthetic {
        let mut random = Rng::with_seed(seed);
        let mut pick = |choices: &[f64]| choices[random.usize(..choices.len())];
        let cache = |kib: f64, ways, cycles| Cache { bytes: 1024.0 * kib, ways, cycles };
        let mut caches = vec![
            cache(pick(&[32.0, 64.0, 128.0]), pick(&[2.0, 4.0, 8.0]), pick(&[3.0, 4.0])),
            cache(pick(&[1024.0, 2048.0]), 16.0, pick(&[11.0, 14.0, 20.0])),
            cache(pick(&[8192.0, 16384.0, 32768.0]), 16.0, pick(&[45.0, 60.0])),
        ];
        caches.truncate(pick(&[2.0, 3.0]) as usize);
        let window = pick(&[128.0, 160.0, 320.0, 630.0]);
        let sizes = vec![
            ("line.bytes", pick(&[64.0, 128.0])),
            ("dram.cycles", pick(&[180.0, 260.0, 400.0])),
            ("dram.parallel_misses", pick(&[8.0, 20.0])),
            ("dtlb1.entries", pick(&[32.0, 40.0, 48.0, 96.0])),
            ("dtlb2.entries", pick(&[1024.0, 1280.0, 2048.0])),
            ("l1i.bytes", 1024.0 * pick(&[32.0, 48.0, 64.0, 192.0])),
            ("fetch.width", pick(&[3.0, 4.0, 6.0])),
            ("itlb1.entries", pick(&[32.0, 48.0])),
            ("btb1.entries", pick(&[16.0, 64.0])),
            ("btb2.entries", pick(&[1024.0, 2048.0, 6144.0])),
            ("return_stack.entries", pick(&[8.0, 16.0, 31.0, 50.0])),
            ("mispredict.cycles", pick(&[8.0, 11.0, 15.0])),
            ("loop_alignment.bytes", pick(&[16.0, 32.0])),
            ("window.entries", window),
            ("load_queue.entries", (window * pick(&[0.2, 0.4])).round()),
            ("store_queue.entries", (window * pick(&[0.12, 0.25])).round()),
            ("int_registers.entries", (window * pick(&[0.6, 0.75])).round()),
            ("vector_registers.entries", (window * pick(&[0.55, 0.7])).round()),
            ("int_move.eliminated", pick(&[0.0, 1.0])),
        ];
        let subject = Subject {
            made: Made::Silicon,
            is_timed: false,
            is_shared: false,
            data_bytes: 1000 << 20,
            code_bytes: 120 << 20,
            page_bytes: PAGE_BYTES as u32,
            claims: Vec::new(),
        };
        Synthetic {
            subject,
            caches,
            sizes,
            is_exclusive: random.bool(),
            has_events: random.bool(),
            fuses_nops: random.bool(),
            decoded_bytes: random.bool().then_some(6144.0),
            pools_registers: random.bool(),
            random,
        }
    }

    pub fn size(&self, name: &str) -> f64 {
        self.sizes.iter().find(|it| it.0 == name).unwrap().1
    }

    /// With the luck of the draw.
    fn drawn(&mut self, share: f64) -> f64 {
        let normal = (0..12).map(|_| self.random.f64()).sum::<f64>() - 6.0;
        share + normal * (share * (1.0 - share) / DRAWS).sqrt()
    }

    /// The cycles of a load, and the share that miss the first cache.
    pub fn load(&mut self, count: u32, stride: u32) -> (f64, f64) {
        let stride = f64::from(if stride.is_power_of_two() { stride } else { 64 });
        let (mut held, mut shares) = (0.0, Vec::new());
        for &Cache { bytes, ways, .. } in &self.caches {
            held = (bytes / stride).max(ways) + if self.is_exclusive { held } else { 0.0 };
            shares.push(missing(count.into(), held));
        }
        let levels = Vec::from_iter(
            self.caches.iter().map(|it| it.cycles).chain([self.size("dram.cycles")]),
        );
        let shares: Vec<_> = shares.into_iter().map(|share| self.drawn(share)).collect();
        let added =
            shares.iter().zip(levels.windows(2)).map(|(share, pair)| share * (pair[1] - pair[0]));
        (levels[0] + added.sum::<f64>(), shares[0])
    }

    fn scatter(&mut self, Slots { count, stride, in_blocks }: Slots) -> (f64, Vec<(u16, f64)>) {
        let page =
            if in_blocks && !self.subject.is_shared { 512.0 * PAGE_BYTES } else { PAGE_BYTES };
        let pages = f64::from(count) * (f64::from(stride) / page).min(1.0);
        let [first, second] =
            ["dtlb1.entries", "dtlb2.entries"].map(|name| missing(pages, self.size(name)));
        let (cycles, misses) = self.load(count, stride);
        let cycles = DRAW_CYCLES + cycles + 5.0 * self.drawn(first) + 25.0 * self.drawn(second);
        (cycles, vec![(events::L1D_CACHE_REFILL, misses), (events::L1D_TLB_REFILL, first)])
    }

    fn hops(&self, count: f64, spacing: f64) -> (f64, Vec<(u16, f64)>) {
        let outgrown = |entries: f64, name| thrashing(entries, self.size(name));
        let (lines, bytes) = ((spacing / 64.0).min(1.0), count * spacing.min(64.0));
        let pages = (spacing / PAGE_BYTES).min(1.0);
        let (cache, tlb) = (
            lines * outgrown(bytes, "l1i.bytes"),
            pages * outgrown(count * pages, "itlb1.entries"),
        );
        let buffers = outgrown(count, "btb1.entries") + 4.0 * outgrown(count, "btb2.entries");
        let farther = 20.0 * lines * thrashing(bytes, self.caches[1].bytes);
        (
            1.0 + buffers + 5.0 * cache + farther + 6.0 * tlb,
            vec![(events::L1I_CACHE_REFILL, cache), (events::L1I_TLB_REFILL, tlb)],
        )
    }

    fn shadow(&self, links: u32, fillers: &[(Filler, u32)]) -> f64 {
        let count = |kinds: &[Filler]| {
            fillers.iter().filter(|it| kinds.contains(&it.0)).map(|it| f64::from(it.1)).sum::<f64>()
        };
        let all = fillers.iter().map(|it| f64::from(it.1)).sum::<f64>();
        let busy = (all / self.size("fetch.width"))
            .max(count(&[Filler::Load, Filler::Store, Filler::Vector]) / 2.0);
        let fused = if self.fuses_nops { count(&[Filler::Nop]) / 2.0 } else { 0.0 };
        let pooled = if self.pools_registers && !self.fuses_nops {
            count(&[Filler::Vector]) * 0.7
        } else {
            0.0
        };
        let needs = [
            (all - fused + 2.0, "window.entries"),
            (count(&[Filler::Load]), "load_queue.entries"),
            (count(&[Filler::Store]), "store_queue.entries"),
            (count(&[Filler::Integer, Filler::Load]) + pooled, "int_registers.entries"),
            (count(&[Filler::Vector]) + 2.0, "vector_registers.entries"),
        ];
        let over = needs
            .into_iter()
            .map(|(need, name)| (need - self.size(name)) / need.max(1.0))
            .fold(0.0, f64::max);
        busy.max(
            f64::from(links) * LINK_CYCLES
                + if over > 0.0 && links > 0 { 6.0 + over * busy } else { 0.0 },
        )
    }

    /// Cycles and events for a unit.
    pub fn run(&mut self, kernel: &Kernel) -> (f64, Vec<(u16, f64)>) {
        let (width, penalty) = (self.size("fetch.width"), self.size("mispredict.cycles"));
        let cycles = match *kernel {
            Kernel::Scatter(slots) | Kernel::Clocked(slots) => return self.scatter(slots),
            Kernel::Hops { count, spacing } => return self.hops(count.into(), spacing.into()),
            Kernel::Straight { bytes } => {
                let misses = thrashing(bytes.into(), self.size("l1i.bytes"));
                let decoded = self.decoded_bytes.map_or(1.0, |room| thrashing(bytes.into(), room));
                return (
                    (0.7 + 0.3 * decoded) / width + 0.2 * misses,
                    vec![(events::L1I_CACHE_REFILL, misses / 16.0)],
                );
            }
            Kernel::Nest { depth } => {
                let misses = missing(depth.into(), self.size("return_stack.entries"));
                return (
                    2.0 * self.hops(2.0 * f64::from(depth), 10.0).0 + penalty * misses,
                    vec![(events::BR_MIS_PRED, misses)],
                );
            }
            Kernel::Guesses { random } => {
                // Random branches spoil the guesses of some steady ones.
                let spoilt = f64::from(random.min(SITES - random)) / 2.0;
                let misses = (f64::from(random) + spoilt) * self.drawn(0.5);
                return (20.0 + penalty * misses, vec![(events::BR_MIS_PRED, misses)]);
            }
            Kernel::Chase => self.caches[0].cycles,
            Kernel::Pairs { blocks, offset } => {
                let first = self.load(blocks, PAIR_BLOCK_BYTES).0;
                DRAW_CYCLES
                    + first
                    + if f64::from(offset) < self.size("line.bytes") {
                        self.caches[0].cycles
                    } else {
                        first
                    }
            }
            Kernel::Bursts { bytes, loads } => {
                self.load(bytes / 64, 64).0
                    / f64::from(loads).min(self.size("dram.parallel_misses"))
            }
            Kernel::Stream { bytes } => self.load(bytes / 64, 64).0 / 128.0,
            Kernel::Forward { store, load } => {
                if load.offset >= store.offset
                    && load.offset + load.bytes <= store.offset + store.bytes
                {
                    5.0
                } else {
                    11.0
                }
            }
            Kernel::Loop { offset } => {
                let block = self.size("loop_alignment.bytes") as u32;
                f64::from((offset % block + 4 * LOOP_INSTRUCTIONS).div_ceil(block))
            }
            Kernel::Adds { nops } => f64::from(ADDS).max(f64::from(ADDS + nops) / width),
            Kernel::Shadow { links, ref fillers } => self.shadow(links, fillers),
            Kernel::Moves { moves, .. } => {
                1.0 + f64::from(moves) * (1.0 - self.size("int_move.eliminated"))
            }
        };
        (cycles, Vec::new())
    }
}

impl Meter for Synthetic {
    fn subject(&self) -> Subject {
        self.subject.clone()
    }

    fn time(&mut self, kernels: &[Kernel]) -> Result<Vec<Result<Sample, String>>> {
        let sample = |kernel: &Kernel| {
            let (cycles, mut events) = self.run(kernel);
            events.retain(|_| self.has_events);
            Ok(Sample {
                cycles: cycles * (1.0 + 0.004 * (self.random.f64() - 0.5)),
                events,
                doubts: Vec::new(),
                nanoseconds_a_cycle: Some(NANOSECONDS_A_CYCLE),
                experiment: Key([0; 16]),
            })
        };
        Ok(kernels.iter().map(sample).collect())
    }
}
