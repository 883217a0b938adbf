//! Limits that all instructions share: the order of issue, its width, and the window.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use codegen::program::Pace;
use types::error::Result;
use types::pipeline::Front;
use types::result::whole;
use types::trial::MOST_UNROLLED_BYTES;

use super::mix_builder::{MixBuilder, Placement, Rotation};
use super::mix_form::{MixForm, Path};
use super::runner::{MixRunner, PlannedMix};

const ORDER_LINKS: u32 = 12;
const WIDTH_CANDIDATES: usize = 24;
/// A rate must be this much higher to count as a gain.
const GAIN: f64 = 1.04;
/// More links than this might fill an issue queue before the window is full.
const MOST_WINDOW_LINKS: u32 = 16;
const MOST_WAITING: u32 = (MOST_UNROLLED_BYTES / 2 / 4) as u32 - MOST_WINDOW_LINKS;
const WINDOW_STEP: u32 = 16;

/// Also gives the window, or why it is not known.
pub fn find(
    runner: &mut MixRunner,
    nop: &MixForm,
    forms: &[MixForm],
) -> Result<(Front, Result<u32, String>)> {
    let in_order = is_in_order(runner, nop)?;
    runner.renames = !in_order;
    let issue_width = width(runner, nop, forms)?;
    let window = match in_order {
        true => Err("an in-order core has none".to_owned()),
        false => window(runner, nop, forms)?,
    };
    Ok((Front { in_order, issue_width, window: window.clone().ok() }, window))
}

/// No-ops after a chain run in its shadow only if the next chain can be started past them.
fn is_in_order(runner: &mut MixRunner, nop: &MixForm) -> Result<bool> {
    let spare_slots = ORDER_LINKS * (nop.rate() - 1).max(1);
    let plan = MixBuilder::with_chain(runner.isa, vec![Placement::of(nop, Rotation::None)])
        .and_then(|mut builder| {
            builder.chain(ORDER_LINKS);
            builder.emit(0, spare_slots * 2 / 3)?;
            Ok(builder.finish("no-ops behind a chain".to_owned(), 1, Pace::Chain, 0))
        });
    Ok(runner.require(plan)? > f64::from(ORDER_LINKS + 2))
}

/// Adds to a mix whichever form speeds it up most, until none does.
fn width(runner: &mut MixRunner, nop: &MixForm, forms: &[MixForm]) -> Result<u32> {
    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    for form in forms.iter().filter(|form| form.throughput < GAIN && form.is_plain()) {
        kinds.entry((form.rate(), form.traits())).or_default().push(form);
    }
    let mut quick: Vec<_> = kinds.into_values().collect();
    quick.sort_by_key(|kind| Reverse((kind[0].rate(), kind.len())));
    let leaders = quick.iter().map(|kind| kind[0]).take(WIDTH_CANDIDATES);
    let candidates: Vec<_> = [nop].into_iter().chain(leaders).map(|it| (it, it.rate())).collect();
    let (mut mix, mut rate) = (Vec::new(), 0.0);
    loop {
        let larger: Vec<_> = candidates.iter().map(|&more| [&mix[..], &[more]].concat()).collect();
        let timings = runner.time(larger.iter().map(|mix| runner.mix(mix)).collect::<Vec<_>>())?;
        let rates = larger.into_iter().zip(timings).filter_map(|(mix, timed)| {
            let count: u32 = mix.iter().map(|(_, count)| count).sum();
            Some((mix, f64::from(count) / timed.ok()?.cycles))
        });
        match rates.reduce(|best, next| if next.1 > best.1 * GAIN { next } else { best }) {
            Some(best) if best.1 > rate * GAIN => (mix, rate) = best,
            _ => return Ok(whole(rate).max(1)),
        }
    }
}

/// A slow chain hides the no-ops between its stretches for as long as they fit in the window,
/// together with the link before them and the one after.
fn window(runner: &mut MixRunner, nop: &MixForm, forms: &[MixForm]) -> Result<Result<u32, String>> {
    let slowest = (forms
        .iter()
        .filter(|form| form.is_plain())
        .filter_map(|form| form.paths().into_iter().next()))
    .max_by_key(|path| (path.form.uops.is_none_or(|uops| uops == 1), whole(path.cycles)));
    let Some(path) = slowest else {
        return Ok(Err("no measured form makes a chain".to_owned()));
    };
    let hidden_by_a_link = (0.75 * path.cycles / nop.throughput).max(1.0) as u32;
    let links = MOST_WAITING.div_ceil(hidden_by_a_link).min(MOST_WINDOW_LINKS);
    let most = (links * hidden_by_a_link).min(MOST_WAITING);
    let isa = runner.isa;
    let plan = |nops: u32| -> PlannedMix {
        let mut builder = MixBuilder::new(
            isa,
            vec![Placement::along(&path), Placement::of(nop, Rotation::None)],
        )?;
        builder.emit(0, links)?;
        builder.emit(1, nops)?;
        let Path { form, .. } = path;
        Ok(builder.finish(
            format!("{nops} no-ops behind {links} {}", form.opcode),
            1,
            Pace::Issue,
            0,
        ))
    };
    let bare = match runner.time([plan(0)])?.remove(0) {
        Ok(timed) => timed.cycles,
        Err(reason) => return Ok(Err(reason)),
    };
    let mut last_hidden = |counts: Vec<u32>| -> Result<u32> {
        let timings = runner.time(counts.iter().map(|&nops| plan(nops)))?;
        let hidden = counts.into_iter().zip(timings).filter(|(_, timed)| {
            timed.as_ref().is_ok_and(|timed| timed.cycles < bare * 1.002 + 0.5)
        });
        Ok(hidden.map(|(nops, _)| nops).max().unwrap_or(0))
    };
    let coarse = last_hidden((0..=most).step_by(WINDOW_STEP as usize).collect())?;
    if coarse + WINDOW_STEP > most {
        let name = &path.form.opcode;
        return Ok(Err(format!(
            "it holds over {coarse} no-ops, the most that a chain of {name} can hide; `probe window` goes further"
        )));
    }
    Ok(Ok(last_hidden((coarse..coarse + WINDOW_STEP).collect())? + 2))
}
