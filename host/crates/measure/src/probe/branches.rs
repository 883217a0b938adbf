//! The branch predictors: target buffers, the return stack, and the price of a wrong guess.

use codegen::isa::kernel::{Kernel, SITES};
use results::analyse::staircase::Order;
use results::analyse::steps::{Estimate, Step};
use types::events;
use types::probe::{Point, Probes};

use super::fetch::SHORT_HOP;
use super::meter::Made;
use super::prober::{Probed, Prober};
use super::sweep::{Sweep, ladder};

/// Branches this far apart overflow the instruction cache twice over before the close ones fill it.
const LONG_HOP: u32 = 44;
const SMALLEST_INSTRUCTION_CACHE: f64 = 16384.0;
const SMALLEST_SECOND_CACHE: f64 = 65536.0;
const MOST_BRANCHES: u32 = 32 << 10;
/// The least that a wrong return costs, and any wrong branch.
const LEAST_RETURN: f64 = 4.0;
const LEAST_PENALTY: f64 = 0.75;
/// With no count of the misses, the loop's own branch may add about one to those of a pass.
const UNCOUNTED_MARGIN: f64 = 0.1;

fn hops(name: &str, spacing: u32) -> Sweep {
    let method = format!(
        "A loop of taken branches, {spacing} bytes apart. Each step is a target buffer that they outgrow."
    );
    Sweep::plain(name, ["branches", "cycles a branch"], &method, move |count| Kernel::Hops {
        count,
        spacing,
    })
}

/// The instruction cache's edge would pass for a buffer's. So close branches are timed while they
/// fit that cache, and far ones once they are well out of it.
pub fn target_buffers(prober: &mut Prober, found: &mut Probes) -> Probed {
    let (made, cache) = (prober.subject.made, prober.found("l1i.bytes")?);
    let fitting = (0.95 * cache.unwrap_or(SMALLEST_INSTRUCTION_CACHE)) as u32 / SHORT_HOP;
    let mut close = hops("close branches", SHORT_HOP);
    close.climb(
        prober,
        [ladder(made, 4, fitting * 4 / 5), vec![fitting * 9 / 10, fitting]].concat(),
        1.6,
    )?;
    let steps = close.refine(prober, Order::Cyclic, |staircase| {
        staircase.steps(|below, above| above >= 1.3 * below)
    })?;
    let mut names = ["btb1.entries", "btb2.entries", "btb3.entries"].into_iter();
    if !close.curve.points.is_empty() {
        let cycles = close.staircase(Order::Cyclic).base;
        found
            .findings
            .push(close.height("taken_branches.per_cycle", Estimate::about(1.0 / cycles, 0.05)));
    }
    for (step, name) in steps.iter().zip(names.by_ref()) {
        found.findings.push(close.place(name, step.size.roundest()));
    }
    if cache.is_none()
        || prober.subject.is_microcontroller()
        || (made == Made::Simulator && !steps.is_empty())
    {
        return close.end(found, "branches");
    }
    found.curves.push(close.curve);

    let (mut far, first) = (hops("far branches", LONG_HOP), fitting * 3 / 5);
    let most = (prober.subject.code_bytes / LONG_HOP).min(if made == Made::Emulator {
        2 * fitting
    } else {
        MOST_BRANCHES
    });
    far.climb(
        prober,
        [vec![first, fitting * 3 / 4], ladder(made, fitting * 4 / 5, most)].concat(),
        1.2,
    )?;
    let rises = |below: f64, above: f64| above >= (1.15 * below).max(below + 1.0);
    for step in far.refine(prober, Order::Cyclic, |staircase| staircase.steps(rises))? {
        let is_known = steps.iter().any(|known| known.size.agrees_with(step.size));
        if !is_known && step.size.low > f64::from(first) && fits_second_cache(prober, step)? {
            found.findings.extend(names.next().map(|name| far.place(name, step.size.roundest())));
        }
    }
    far.end(found, "branches, within the second cache")
}

fn fits_second_cache(prober: &mut Prober, step: Step) -> Probed<bool> {
    let bytes = step.size.high * f64::from(LONG_HOP) / 0.7;
    Ok(bytes < SMALLEST_SECOND_CACHE
        || prober.found("l2.bytes")?.is_some_and(|cache| bytes < cache))
}

pub fn return_stack(prober: &mut Prober, found: &mut Probes) -> Probed {
    let method =
        "Calls nested so deep. The returns that the stack has no room for are mispredicted.";
    let mut sweep = Sweep::plain("return stack", ["calls", "cycles a call"], method, |depth| {
        Kernel::Nest { depth }
    })
    .witnessed_by(events::BR_MIS_PRED, 1.0);
    sweep.climb(prober, ladder(prober.subject.made, 2, 256), 2.0)?;
    let mut steps = sweep.refine(prober, Order::Cyclic, |staircase| {
        staircase.steps(|below, above| above - below >= LEAST_RETURN)
    })?;
    sweep.corroborate(Order::Cyclic, &mut steps);
    found.findings.extend(
        steps.first().map(|step| sweep.place("return_stack.entries", step.size.roundest())),
    );
    sweep.end(found, "calls")
}

pub fn misprediction(prober: &mut Prober, found: &mut Probes) -> Probed {
    let method = format!(
        "A pass over {SITES} branches, of which some go at random. The penalty is the time that they add, over \
        the mispredictions: as the PMU counts them, or else half of the {SITES}."
    );
    let mut sweep =
        Sweep::plain("misprediction", ["random branches", "cycles a pass"], &method, |random| {
            Kernel::Guesses { random }
        })
        .witnessed_by(events::BR_MIS_PRED, 1.0);
    sweep.add(prober, [0, SITES / 2, SITES * 3 / 4, SITES])?;
    let [steady, random @ .., last] = &sweep.curve.points[..] else {
        return sweep.end(found, "branches");
    };
    let expected = |point: &Point| f64::from(point.x - steady.x) / 2.0;
    let counted = |point: &Point| Some(point.count? - steady.count?);
    let extra = |point: &Point| point.y - steady.y;
    // Random branches spoil the history by which steady ones are guessed. So only where all are
    // random is the number of misses known, and there it vouches for the PMU's count.
    let share = counted(last).map(|count| count / expected(last));
    let is_plausible = |share: &f64| (share - 1.0).abs() < 0.35;
    let penalty = if share.as_ref().is_some_and(is_plausible) {
        let value = extra(last) / counted(last).expect("it has a share");
        let each = random.iter().filter_map(|point| Some(extra(point) / counted(point)?));
        let (low, high) = each.fold((value, value), |(low, high), it| (low.min(it), high.max(it)));
        Estimate { value, low: 0.97 * low, high: 1.03 * high }
    } else {
        Estimate::about(extra(last) / expected(last), UNCOUNTED_MARGIN)
    };
    if penalty.value >= LEAST_PENALTY {
        let mut finding = sweep.height("mispredict.cycles", penalty);
        finding.warnings.extend(share.filter(|share| !is_plausible(share)).map(|share| {
            format!("BR_MIS_PRED counts {:.0}% of the expected mispredictions", 100.0 * share)
        }));
        found.findings.push(finding);
    }
    found.curves.push(sweep.curve);
    Err("random branches cost no more than steady ones, as on a core that does not predict them"
        .into())
}
