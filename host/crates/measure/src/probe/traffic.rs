//! How much the memory system moves at once: bandwidth, and misses in parallel.

use codegen::isa::kernel::Kernel;
use results::analyse::steps::Estimate;
use types::probe::Probes;

use super::caches::WALKS;
use super::caches::{LEVELS, MOST_BYTES};
use super::meter::Made;
use super::prober::Halt;
use super::prober::{Probed, Prober, nothing};
use super::sweep::Sweep;

/// A curve of bandwidth gives the cycles for this many bytes.
const BYTES: f64 = 64.0;

/// The size of each cache that was found, nearest first.
fn cache_sizes(prober: &mut Prober) -> Probed<Vec<u32>> {
    let mut sizes = Vec::new();
    for level in LEVELS {
        sizes.extend(prober.found(&format!("{level}.bytes"))?.map(|bytes| bytes as u32));
    }
    Ok(sizes)
}

/// A power of two that is `times` the last cache, or more on silicon, whose system cache may not have shown.
fn beyond_the_caches(prober: &mut Prober, times: u32) -> Probed<u32> {
    if prober.subject.made != Made::Emulator || prober.subject.is_microcontroller() {
        prober.needed("dram.cycles")?;
    }
    let last = cache_sizes(prober)?.last().copied().unwrap_or_default();
    let least = if prober.subject.made == Made::Silicon { MOST_BYTES / 4 } else { 0 };
    let bytes = last
        .saturating_mul(times)
        .clamp(least, MOST_BYTES)
        .next_power_of_two()
        .min(1 << prober.subject.data_bytes.ilog2());
    if bytes < 3 * last {
        Err("the target has too little memory beyond its caches".into())
    } else {
        Ok(bytes)
    }
}

pub fn bandwidth(prober: &mut Prober, found: &mut Probes) -> Probed {
    let method = "The widest loads read a buffer in order, over and over.";
    let terms = |bytes| vec![(BYTES, Kernel::Stream { bytes })];
    let mut sweep = Sweep::new("bandwidth", ["bytes", "cycles for 64 bytes"], method, terms);
    let sizes = cache_sizes(prober)?;
    // Well inside each level, and well past the one before.
    let inside = |level: usize| match level.checked_sub(1) {
        Some(nearer) => (sizes[level] / 2).max(sizes[nearer] + sizes[level] / 4),
        None => sizes[0] / 2,
    };
    let mut places: Vec<_> = (0..sizes.len())
        .map(|level| (LEVELS[level], inside(level).next_multiple_of(256)))
        .collect();
    match beyond_the_caches(prober, 4) {
        Ok(bytes) => places.push(("dram", bytes)),
        Err(Halt::Nothing(reason)) => found.findings.push(nothing("dram.bytes_per_cycle", &reason)),
        Err(failure) => return Err(failure),
    }
    sweep.add(prober, places.iter().map(|&(_, bytes)| bytes))?;
    for (level, bytes) in places {
        let name = format!("{level}.bytes_per_cycle");
        found.findings.push(match sweep.y(bytes) {
            Some(cycles) => sweep.height(&name, Estimate::about(BYTES / cycles, 0.05)),
            None => nothing(&name, &sweep.no_step(types::probe::size)),
        });
    }
    found.curves.push(sweep.curve);
    Err("no such cache was found".into())
}

pub fn parallel_misses(prober: &mut Prober, found: &mut Probes) -> Probed {
    let bytes = beyond_the_caches(prober, 16)?;
    let method = "Bursts of loads from random places in DRAM. A lone load's time over the best is how many are served at once.";
    let mut sweep = Sweep::plain(
        "parallel misses",
        ["loads in a burst", "cycles a load"],
        method,
        move |loads| Kernel::Bursts { bytes, loads },
    );
    sweep.warnings.extend(prober.subject.is_shared.then(|| WALKS.to_owned()));
    sweep.add(prober, [1, 2, 4, 8, 16, 32, 64, 128])?;
    let best = sweep.curve.points.iter().map(|point| point.y).fold(f64::MAX, f64::min);
    found.findings.extend(
        sweep
            .y(1)
            .map(|alone| sweep.height("dram.parallel_misses", Estimate::about(alone / best, 0.15))),
    );
    sweep.end(found, "loads")
}
