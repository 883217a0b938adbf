//! The data caches: their sizes, latencies, ways and lines.

use codegen::isa::kernel::{Kernel, PAIR_BLOCK_BYTES, Slots};
use results::analyse::staircase::{Order, Staircase};
use results::analyse::steps::{Estimate, cache_sizes};
use types::events;
use types::probe::Probes;

use super::meter::Made;
use super::prober::{Probed, Prober, nothing, warned};
use super::sweep::{Sweep, Terms, ladder};

pub const LEVELS: [&str; 3] = ["l1d", "l2", "l3"];
/// A shorter or a longer line fills a cache at the same footprint.
pub const SLOT_BYTES: u32 = 64;
/// So many fit any cache.
const FEW_SLOTS: u32 = 32;
/// Twice the largest caches that there are.
pub const MOST_BYTES: u32 = 256 << 20;
pub const WALKS: &str = "with Linux's small pages, it includes some walks of the page tables";
/// No cache is this slow, and no DRAM much faster.
const DRAM_NANOSECONDS: f64 = 45.0;

pub fn scatter(count: u32, stride: u32, in_blocks: bool) -> Kernel {
    Kernel::Scatter(Slots { count, stride, in_blocks })
}

/// Takes off the time of drawing an address, and of a load that hits.
pub fn less_a_hit(kernel: Kernel) -> Terms {
    vec![(1.0, kernel), (-1.0, scatter(FEW_SLOTS, SLOT_BYTES, true))]
}

/// What it costs to translate the addresses of so many pages: one line in each, less as many lines
/// that lie together. The lines are staggered, so that both fill the caches alike.
pub fn translation(pages: u32, page_bytes: u32, in_blocks: bool) -> Terms {
    vec![
        (1.0, scatter(pages, page_bytes + SLOT_BYTES, in_blocks)),
        (-1.0, scatter(pages.max(FEW_SLOTS), SLOT_BYTES, true)),
    ]
}

pub fn load(prober: &mut Prober, found: &mut Probes) -> Probed {
    let method =
        "Each load gives the next one its address, from memory that the first-level cache holds.";
    let mut sweep = Sweep::plain("load", ["load", "cycles"], method, |_| Kernel::Chase);
    sweep.add(prober, [1])?;
    found
        .findings
        .extend(sweep.y(1).map(|cycles| sweep.height("l1d.cycles", Estimate::about(cycles, 0.01))));
    sweep.end(found, "loads")
}

pub fn levels(prober: &mut Prober, found: &mut Probes) -> Probed {
    let subject = prober.subject.clone();
    let method = "Loads from random places, each waiting for the last, less the cost of drawing and translating \
        the addresses. Past a cache's size, the share that hit is that size over the footprint.";
    // A simulator's TLB holds whole blocks, so there translation costs nothing.
    let page_bytes = if subject.made == Made::Silicon { subject.page_bytes } else { 0 };
    let terms = move |bytes: u32| {
        let mut terms = less_a_hit(scatter(bytes / SLOT_BYTES, SLOT_BYTES, true));
        if let Some(pages @ 9..) = bytes.checked_div(page_bytes) {
            terms.extend(
                translation(pages, page_bytes, true)
                    .into_iter()
                    .map(|(weight, kernel)| (-weight, kernel)),
            );
        }
        terms
    };
    let mut sweep = Sweep::new("latency", ["bytes", "cycles a load"], method, terms)
        .witnessed_by(events::L1D_CACHE_REFILL, 1.0);
    sweep.offset = prober.needed("l1d.cycles")?;
    // The staggered lines reach a little further than the footprint.
    let room = if subject.is_microcontroller() {
        subject.data_bytes
    } else {
        subject.data_bytes / 16 * 15
    };
    let most = room.min(if subject.made == Made::Emulator { 1 << 20 } else { MOST_BYTES });
    sweep.climb(prober, ladder(subject.made, FEW_SLOTS * SLOT_BYTES, most), 12.0)?;
    let mut steps = sweep.refine(prober, Order::Random, Staircase::cache_steps)?;
    sweep.corroborate(Order::Random, &mut steps);
    for (level, (size, doubt)) in
        LEVELS.iter().zip(cache_sizes(&steps, subject.is_shared.then_some(Order::Random)))
    {
        found.findings.push(warned(sweep.place(&format!("{level}.bytes"), size), doubt));
    }
    for (level, pair) in LEVELS[1..].iter().zip(steps.windows(2)) {
        let (cycles, before_next) = (pair[0].above, pair[1].below);
        found.findings.push(sweep.height(
            &format!("{level}.cycles"),
            Estimate { high: cycles.high.max(before_next), ..cycles },
        ));
    }
    if subject.is_microcontroller() {
        return sweep.end(found, "bytes");
    }

    let end = sweep.curve.points.last().map_or(SLOT_BYTES, |last| last.x);
    let timed_bytes = if subject.made == Made::Silicon { end } else { end.min(64 << 10) };
    let clocked = Kernel::Clocked(Slots {
        count: timed_bytes / SLOT_BYTES,
        stride: SLOT_BYTES,
        in_blocks: true,
    });
    let period =
        prober.time(&[clocked])?.remove(0).ok().and_then(|sample| sample.nanoseconds_a_cycle);
    let Some(last) = steps.last() else { return sweep.end(found, "bytes") };
    let is_dram = period
        .map_or(end >= MOST_BYTES / 2, |period| period * last.above.value >= DRAM_NANOSECONDS);
    if is_dram || subject.made == Made::Simulator {
        // Farther rows and banks make it creep up.
        let farthest = sweep.curve.points.last().map_or(0.0, |point| point.y);
        let cycles = Estimate { high: last.above.high.max(farthest), ..last.above };
        sweep.warnings.extend(subject.is_shared.then(|| WALKS.to_owned()));
        found.findings.push(sweep.height("dram.cycles", cycles));
        found.findings.push(match period {
            Some(period) => sweep.height("dram.nanoseconds", cycles.map(|cycles| cycles * period)),
            None => nothing("dram.nanoseconds", "the system timer does not say how fast it runs"),
        });
    } else if let Some(level) = LEVELS.get(steps.len()) {
        found.findings.push(sweep.height(&format!("{level}.cycles"), last.above));
    }
    sweep.end(found, "bytes")
}

pub fn line(prober: &mut Prober, found: &mut Probes) -> Probed {
    let bytes = (4 * prober.needed("l1d.bytes")? as u32).min(prober.subject.data_bytes);
    let method = "A load that misses the first cache, then one from so many bytes before it. The second hits for as \
        long as the two share a line.";
    let pairs = move |offset| Kernel::Pairs { blocks: bytes / PAIR_BLOCK_BYTES, offset };
    let mut sweep = Sweep::plain("line", ["bytes", "cycles a pair"], method, pairs)
        .witnessed_by(events::L1D_CACHE_REFILL, 1.0);
    sweep.add(prober, (3..10).map(|power| 1 << power))?;
    let points = &sweep.curve.points;
    let timed = jump(&Vec::from_iter(points.iter().map(|it| (it.x, it.y))), 2.0);
    let counted =
        jump(&Vec::from_iter(points.iter().filter_map(|it| Some((it.x, it.count?)))), 0.3);
    if let Some(bytes) = timed {
        let warning = counted
            .filter(|&it| it != bytes)
            .map(|it| format!("L1D_CACHE_REFILL rises at {it} bytes"));
        found
            .findings
            .push(warned(sweep.place("line.bytes", Estimate::exactly(bytes.into())), warning));
    }
    sweep.end(found, "bytes")
}

/// The place from which every cost lies above all before it, by at least `least` and by far the most.
fn jump(points: &[(u32, f64)], least: f64) -> Option<u32> {
    let gap = |split: usize| {
        let (before, after) = points.split_at(split);
        let highest = before.iter().map(|it| it.1).fold(f64::MIN, f64::max);
        (after.iter().map(|it| it.1).fold(f64::MAX, f64::min) - highest, after[0].0)
    };
    let mut gaps: Vec<_> = (1..points.len()).map(gap).collect();
    gaps.sort_by(|a, b| b.0.total_cmp(&a.0));
    let [(widest, place), (next, _), ..] = gaps[..] else { return None };
    (widest >= least && widest >= 1.5 * next).then_some(place)
}

pub fn ways(prober: &mut Prober, found: &mut Probes) -> Probed {
    if prober.subject.is_shared {
        return Err("Linux scatters pages, so lines cannot be aimed at one set".into());
    }
    let (hit, mut nearer_ways) = (prober.needed("l1d.cycles")?, 0.0);
    for level in LEVELS {
        // A multiple of a way's size. Only a first cache may have fewer than four ways.
        let bytes = (prober.needed(&format!("{level}.bytes"))? as u32).next_power_of_two();
        let stride = if level == LEVELS[0] { bytes } else { bytes / 4 };
        let cycles = prober.needed(&format!("{level}.cycles"))?;
        let (name, method) = (
            format!("{level}.ways"),
            "Random loads from lines that all fall in one set of the cache.",
        );
        let terms = move |lines| less_a_hit(scatter(lines, stride, true));
        let mut sweep =
            Sweep::new(&format!("{level} ways"), ["lines", "cycles a load"], method, terms);
        sweep.offset = hit;
        let most = prober.subject.data_bytes / stride;
        sweep.climb(
            prober,
            [1, 2, 3, 4, 6, 8, 10, 12, 16, 20, 24, 32, 40, 48, 64, 96]
                .into_iter()
                .filter(|&it| it <= most)
                .collect(),
            2.0 * cycles / hit,
        )?;
        let leaves_it =
            |staircase: &Staircase| staircase.steps_apart(1.1, |_, above| above >= 1.5 * cycles);
        match sweep.refine(prober, Order::Random, leaves_it)?.first() {
            Some(step) => {
                // As with its size, the ways of the cache before it may add to its own.
                let low = (step.size.low - nearer_ways).max(step.size.low / 3.0);
                let ways = Estimate { low, ..step.size }.roundest();
                nearer_ways = step.size.value;
                found.findings.push(sweep.place(&name, ways));
            }
            None => {
                let reason = sweep
                    .no_step(|lines| format!("{lines} lines, as when a cache hashes addresses"));
                found.findings.push(sweep.lacking(&name, &reason));
            }
        }
        found.curves.push(sweep.curve);
    }
    Ok(())
}
