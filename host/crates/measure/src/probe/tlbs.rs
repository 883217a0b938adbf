//! How many pages the TLBs hold.

use codegen::isa::kernel::Kernel;
use results::analyse::staircase::{Order, Staircase};
use results::analyse::steps::Step;
use types::events;
use types::probe::Probes;

use super::caches::{SLOT_BYTES, translation};
use super::meter::Made;
use super::prober::{Probed, Prober};
use super::sweep::{Sweep, ladder};

/// A line and a word, so that branches use every set of a cache and of a target buffer.
const STAGGER: u32 = 68;
/// What a miss in the first TLB costs at least, and then a walk of the tables.
const LEAST_MISS: f64 = 1.5;
const LEAST_WALK: f64 = 6.0;

/// A page's size, and how far apart the pages lie that are used. Silicon may keep four neighbours in one entry.
fn pages(prober: &Prober) -> Probed<(u32, u32)> {
    match prober.subject.page_bytes {
        0 => Err("a Cortex-M has no TLB".into()),
        bytes => Ok((bytes, if prober.subject.made == Made::Silicon { 5 * bytes } else { bytes })),
    }
}

pub fn data(prober: &mut Prober, found: &mut Probes) -> Probed {
    let ((page_bytes, apart), made) = (pages(prober)?, prober.subject.made);
    let method = "Random loads from one line in each page, less what the caches add for as many lines side by side.";
    let terms = move |pages| translation(pages, apart, false);
    let mut sweep = Sweep::new("data TLB", ["pages", "cycles a load"], method, terms)
        .witnessed_by(events::L1D_TLB_REFILL, 1.0);
    let hit = prober.needed("l1d.cycles")?;
    sweep.offset = hit;
    let most = (prober.subject.data_bytes / (apart + SLOT_BYTES)).min(if made == Made::Emulator {
        64
    } else {
        16384
    });
    sweep.climb(prober, ladder(made, 4, most), 2.0)?;
    let misses = |staircase: &Staircase| {
        staircase.steps(|below, above| {
            above - below >= if below < hit + LEAST_MISS { LEAST_MISS } else { LEAST_WALK }
        })
    };
    let mut steps = sweep.refine(prober, Order::Random, misses)?;
    sweep.corroborate(Order::Random, &mut steps);
    for (name, step) in ["dtlb1", "dtlb2"].into_iter().zip(&steps) {
        let entries = step.size.roundest();
        found.findings.push(sweep.place(&format!("{name}.entries"), entries));
        found.findings.push(
            sweep.height(
                &format!("{name}.bytes"),
                entries.map(|pages| pages * f64::from(page_bytes)),
            ),
        );
    }
    let added = |step: &Step| step.above.map(|cycles| (cycles - step.below).max(0.0));
    found.findings.extend(steps.first().map(|first| sweep.height("dtlb2.cycles", added(first))));
    sweep.end(found, "pages")
}

pub fn instruction(prober: &mut Prober, found: &mut Probes) -> Probed {
    let (spacing, made) = (pages(prober)?.1 + STAGGER, prober.subject.made);
    let method =
        "A loop of branches, one in each page, less as many that lie close together, plus two.";
    let terms = move |count| {
        vec![
            (1.0, Kernel::Hops { count, spacing }),
            (-1.0, Kernel::Hops { count, spacing: STAGGER }),
        ]
    };
    let mut sweep = Sweep::new("instruction TLB", ["pages", "cycles a branch"], method, terms)
        .witnessed_by(events::L1I_TLB_REFILL, 1.0);
    sweep.offset = 2.0;
    let most =
        (prober.subject.code_bytes / spacing).min(if made == Made::Silicon { 512 } else { 256 });
    sweep.climb(prober, ladder(made, 2, most), 2.0)?;
    let mut steps = sweep.refine(prober, Order::Cyclic, |staircase| {
        staircase.steps(|below, above| above - below >= LEAST_MISS)
    })?;
    sweep.corroborate(Order::Cyclic, &mut steps);
    let unconfirmed = "no event confirms it, and a buffer for far branches can make such a step";
    sweep.warnings.extend(sweep.curve.event.is_none().then(|| unconfirmed.to_owned()));
    found
        .findings
        .extend(steps.first().map(|step| sweep.place("itlb1.entries", step.size.roundest())));
    sweep.end(found, "pages")
}
