//! How many instructions of a kind can wait behind an unfinished one.
//!
//! Fillers lie between two links of a slow chain. They cost nothing while they fit beside the link
//! that is running, and the next link with them. The kind of filler chooses what runs out.

use codegen::isa::kernel::{ADDS, Filler, Kernel};
use results::analyse::steps::Estimate;
use types::probe::{Point, Probes};

use super::meter::Made;
use super::prober::{Probed, Prober, warned};
use super::sweep::Sweep;

/// Apple's cores hold over 2,000 no-ops.
const MOST_FILLERS: u32 = 4096;
/// The links of the chain that is timed alone.
const LINKS: u32 = 4;
/// A full queue delays the next link by the way from retirement back to issue, which is more than this.
const LEAST_DELAY: f64 = 1.5;

/// What a kind of filler needs, and how many of that the two links take themselves.
const QUEUES: [(&str, Filler, u32); 4] = [
    ("int_registers", Filler::Integer, 0),
    ("vector_registers", Filler::Vector, 2),
    ("store_queue", Filler::Store, 0),
    ("load_queue", Filler::Load, 0),
];

/// Fillers in these proportions.
type Blend = Vec<(Filler, f64)>;

fn fillers(blend: &Blend, count: u32) -> Vec<(Filler, u32)> {
    let whole: f64 = blend.iter().map(|(_, share)| share).sum();
    let (mut so_far, mut given) = (0.0, 0);
    let part = |&(filler, share): &(Filler, f64)| {
        so_far += share;
        let until = (f64::from(count) * so_far / whole).round() as u32;
        (filler, until - std::mem::replace(&mut given, until))
    };
    blend.iter().map(part).collect()
}

/// The cycles that one filler takes with nothing to wait for.
pub fn filler_cycles(prober: &mut Prober, blend: &Blend) -> Probed<f64> {
    let [cycles] = prober.cycles([Kernel::Shadow { links: 0, fillers: fillers(blend, 256) }])?;
    Ok(cycles / 256.0)
}

/// No-ops after a chain of adds run in its shadow only if the next chain can be started past them.
fn is_in_order(prober: &mut Prober) -> Probed<bool> {
    let width =
        (1.0 / filler_cycles(prober, &vec![(Filler::Nop, 1.0)])?).round().clamp(2.0, 4.0) as u32;
    let [cycles] = prober.cycles([Kernel::Adds { nops: 5 * width - 2 }])?;
    Ok(cycles > f64::from(ADDS) + 1.5)
}

/// The most fillers that stay hidden, with the `beside` entries that the links take. `None` if `most` do.
fn limit(
    prober: &mut Prober,
    name: &str,
    blend: Blend,
    beside: u32,
    most: u32,
) -> Probed<(Sweep, Option<Estimate>)> {
    let chain = Kernel::Shadow { links: LINKS, fillers: Vec::new() };
    let (link, filler) =
        (prober.cycles([chain.clone()])?[0] / f64::from(LINKS), filler_cycles(prober, &blend)?);
    // The chain must outlast the fillers' own time, which they take once to start and once to retire.
    let links = move |x: u32| 2 + (2.0 * f64::from(x) * filler / link) as u32;
    let terms = move |x: u32| {
        let shadow = Kernel::Shadow { links: links(x), fillers: fillers(&blend, x - beside) };
        vec![(1.0, shadow), (-f64::from(links(x)) / f64::from(LINKS), chain.clone())]
    };
    let method = "So many instructions lie between two links of a slow chain. They add nothing to its time until they no longer fit.";
    let mut sweep = Sweep::new(name, ["instructions in flight", "cycles added"], method, terms);
    let noise = if prober.subject.is_timed { 0.015 } else { 0.004 };
    let tolerance = |x: u32| LEAST_DELAY + noise * link * f64::from(links(x));

    // Most kinds of filler are limited by nothing below `most`, which one point then shows.
    let first = [beside + 1].into_iter().chain((most < MOST_FILLERS).then_some(most));
    sweep.add(prober, first)?;
    // A core's schedule wobbles by a cycle or two, so the search is first for a delay beyond doubt.
    let Some([before, clear]) = edge(prober, &mut sweep, most, |x| 2.0 * tolerance(x))? else {
        return Ok((sweep, None));
    };
    if before.y >= tolerance(before.x) {
        // That one may be a wobble on either side of the edge, so the range takes in both.
        let nearby = [31, 30, 28, 25].map(|parts| before.x * parts / 32);
        sweep.add(prober, nearby.into_iter().filter(|&x| x > beside))?;
    }
    let Some([hidden, exposed]) = edge(prober, &mut sweep, most, tolerance)? else {
        return Ok((sweep, None));
    };
    let is_sudden = |lower: &Point, upper: &Point| upper.y - lower.y > tolerance(upper.x);
    // Where the time grows only slowly, the first few that did not fit go unseen.
    let unseen =
        if is_sudden(&hidden, &exposed) { 0.0 } else { tolerance(hidden.x) / filler.max(0.1) };
    let full = if is_sudden(&before, &clear) { clear.x } else { exposed.x };
    let [value, high] = [hidden.x, full - 1].map(f64::from);
    let share = (0.02 * value).round();
    let slack = share.max(if value < 8.0 { 0.0 } else { 1.0 });
    let entries = Estimate {
        value: Estimate { value, low: value - share, high }.roundest().value,
        low: (value - slack - unseen.round()).max(1.0),
        high: high + slack,
    };
    Ok((sweep, Some(entries)))
}

/// Bisects for the last point that adds less than `least`, and gives it and the next.
fn edge(
    prober: &mut Prober,
    sweep: &mut Sweep,
    most: u32,
    least: impl Fn(u32) -> f64,
) -> Probed<Option<[Point; 2]>> {
    loop {
        let points = &sweep.curve.points;
        // Noise only adds time, so one hidden point outweighs any exposed ones before it.
        let Some(last) = points.iter().rposition(|it| it.y < least(it.x)) else { return Ok(None) };
        let (hidden, grain) = (points[last].x, (points[last].x / 512).max(1));
        let next = match &points[last + 1..] {
            [] if hidden >= most => return Ok(None),
            [] => (4 * hidden).max(16).min(most),
            [exposed, ..] if exposed.x > hidden + grain => hidden.midpoint(exposed.x),
            [exposed, second, ..] if second.x <= exposed.x + 2 * grain => {
                return Ok(Some([points[last].clone(), exposed.clone()]));
            }
            [exposed, ..] => exposed.x + grain,
        };
        sweep.add(prober, [next])?;
        if sweep.y(next).is_none() {
            return Ok(None);
        }
    }
}

pub fn queues(prober: &mut Prober, found: &mut Probes) -> Probed {
    if prober.subject.is_microcontroller()
        || (is_in_order(prober)? && prober.subject.made != Made::Emulator)
    {
        return Err("an in-order core has no window or queues".into());
    }
    let (mut nops, window) = limit(prober, "window", vec![(Filler::Nop, 1.0)], 2, MOST_FILLERS)?;
    let Some(window) = window else { return nops.end(found, "no-ops") };

    if prober.subject.made == Made::LlvmModel {
        found.findings.push(nops.place("window.entries", window));
        found.curves.push(nops.curve);
        return Err("of the queues, LLVM's models have only a window".into());
    }
    let mut sizes = Blend::new();
    for (name, filler, beside) in QUEUES {
        let most = (window.low as u32 + beside).saturating_sub(3);
        let (mut sweep, entries) = limit(
            prober,
            &name.replace('_', " "),
            vec![(filler, 1.0)],
            beside,
            most.max(beside + 1),
        )?;
        let name = format!("{name}.entries");
        let is_registers =
            |it: &Estimate| filler == Filler::Load && (it.low..=it.high).contains(&sizes[0].1);

        found.findings.push(match entries {
            Some(entries) if is_registers(&entries) => {
                sweep.lacking(&name, "as many loads fit as there are registers for")
            }
            Some(entries) => sweep.place(&name, entries),
            None => sweep.lacking(
                &name,
                &sweep.no_step(|most| format!("{most} instructions, where the window is full")),
            ),
        });
        sizes.push((filler, entries.map_or(window.value, |it| it.value)));
        found.curves.push(sweep.curve);
    }

    // Some cores keep several no-ops in an entry. A blend that no one queue limits shows that.
    sizes.truncate(3);
    let most = (0.9 * window.low.min(sizes.iter().map(|(_, entries)| entries).sum())) as u32;
    let (registers, others) =
        (sizes[0].1.max(sizes[1].1), sizes[2].1 / sizes.iter().map(|it| it.1).sum::<f64>());
    let (mut blend, smaller) = limit(prober, "window of mixed work", sizes, 2, most.max(3))?;
    // No-ops that share entries do so at least in pairs. A nearer limit is some other queue's.
    found.findings.push(match smaller.filter(|entries| window.value >= 1.8 * entries.value) {
        Some(entries) if entries.value * (1.0 - others) > 1.1 * registers => {
            blend.place("window.entries", entries)
        }
        // No more results fit than of one kind alone, as when all come from one pool of registers.
        Some(entries) => {
            let either = nops.place("window.entries", Estimate { low: entries.low, ..window });
            warned(either, Some("far less mixed work fits, so no-ops may be sharing entries"))
        }
        None => nops.place("window.entries", window),
    });
    found.curves.extend([nops.curve, blend.curve]);
    Ok(())
}
