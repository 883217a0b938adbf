//! The instruction cache, the rate of fetch, and what a loop's alignment costs.

use codegen::isa::kernel::{Kernel, LOOP_INSTRUCTIONS};
use results::analyse::staircase::Order;
use results::analyse::steps::{Estimate, Step};
use types::events;
use types::probe::Probes;

use super::meter::Made;
use super::prober::{Probed, Prober};
use super::sweep::{Sweep, ladder};

/// Under a line, and an odd number of words, so that branches use every set of a target buffer.
const LINE_HOP: u32 = 60;
pub const SHORT_HOP: u32 = 12;
/// The least difference between a loop's places that is worth aligning for.
const WORTH_ALIGNING: f64 = 1.05;

pub fn cache(prober: &mut Prober, found: &mut Probes) -> Probed {
    let made = prober.subject.made;
    let method = "A loop of no-ops. A step that the PMU or a branch in each line does not confirm is a buffer of decoded instructions.";
    let mut sweep = Sweep::plain("fetch", ["bytes", "cycles an instruction"], method, |bytes| {
        Kernel::Straight { bytes }
    })
    .witnessed_by(events::L1I_CACHE_REFILL, 4.0 / 64.0);
    let most =
        prober.subject.code_bytes.min(if made == Made::Emulator { 16 << 10 } else { 768 << 10 });
    sweep.climb(prober, ladder(made, 2048, most), 1.3)?;
    let mut steps = sweep.refine(prober, Order::Cyclic, |staircase| {
        staircase.steps(|below, above| above >= 1.15 * below)
    })?;
    let is_confirmed = sweep.corroborate(Order::Cyclic, &mut steps);
    let mut edge = None;
    for step in steps {
        if is_confirmed || slows_branches(prober, step)? {
            edge = Some(step);
            break;
        }
    }
    found.findings.extend(edge.map(|step| sweep.place("l1i.bytes", step.size.roundest())));
    if !sweep.curve.points.is_empty() {
        let cycles = edge.map_or(sweep.staircase(Order::Cyclic).base, |step| step.below);
        found.findings.push(sweep.height("fetch.width", Estimate::about(1.0 / cycles, 0.03)));
    }
    sweep.end(found, "bytes")
}

/// Whether branches that spread over more than the step's size cost more than as many close together.
fn slows_branches(prober: &mut Prober, step: Step) -> Probed<bool> {
    let most = f64::from(prober.subject.code_bytes);
    let mut added = |bytes: f64| -> Probed<f64> {
        let count = bytes.min(most) as u32 / LINE_HOP;
        let [spread, close] =
            prober.cycles([LINE_HOP, SHORT_HOP].map(|spacing| Kernel::Hops { count, spacing }))?;
        Ok(spread - close)
    };
    Ok(added(1.6 * step.size.high)? - added(0.8 * step.size.low)? >= 0.4)
}

pub fn loop_alignment(prober: &mut Prober, found: &mut Probes) -> Probed {
    let method = format!(
        "A loop of {LOOP_INSTRUCTIONS} instructions, which starts so far past an aligned address."
    );
    let mut sweep =
        Sweep::plain("loop alignment", ["bytes of offset", "cycles a pass"], &method, |offset| {
            Kernel::Loop { offset }
        });
    sweep.add(prober, (0..64).step_by(4))?;
    let points = sweep.curve.points.clone();
    let worst_of = |alignment: u32| {
        points.iter().filter(|it| it.x % alignment == 0).map(|it| it.y).fold(0.0, f64::max)
    };
    let Some(best) = points.iter().map(|point| point.y).reduce(f64::min) else {
        return sweep.end(found, "bytes");
    };
    let (cost, margin) = (worst_of(4) - best, 0.01 * best);
    let cycles = Estimate { value: cost, low: (cost - margin).max(0.0), high: cost + margin };
    found.findings.push(sweep.height("loop_alignment.cycles", cycles));
    let enough = [4, 8, 16, 32, 64]
        .into_iter()
        .find(|&alignment| worst_of(alignment) < WORTH_ALIGNING * best);
    let bytes = enough.filter(|&bytes| bytes > 4).map(|bytes| Estimate::exactly(bytes.into()));
    found.findings.extend(bytes.map(|bytes| sweep.height("loop_alignment.bytes", bytes)));
    found.curves.push(sweep.curve);
    Err(if enough.is_some() {
        "the loop is as fast anywhere"
    } else {
        "an aligned loop is not the fastest"
    }
    .into())
}
