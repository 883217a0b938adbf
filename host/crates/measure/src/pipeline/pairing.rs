//! Which instructions an in-order core issues together.
//!
//! A run of `A B A B` cannot show the order, for it settles into whichever pairs suit it. So each
//! pair stands alone in a frame, which brings `A` to the start of a cycle:
//!
//! ```text
//! chain, no-ops to the end of a cycle, A, B B B …, no-ops until all is quiet
//! ```
//!
//! What `A` adds to the same frame without it is the delay from `A` to the first `B`.

use std::cmp::Reverse;

use codegen::isa::Isa;
use codegen::program::Pace;
use types::error::Result;
use types::key::Key;

use types::pipeline::Pairing;
use types::result::{rounded, whole};

use super::families::{Family, grade};
use super::mix_builder::{MixBuilder, Placement, Rotation};
use super::mix_form::MixForm;
use super::runner::{MixRunner, MixTiming, PlannedMix};

/// Even a core that can issue two dependent instructions at once is down to one a cycle by then.
const LINKS: u32 = 4;
/// Forwarding can hide this much of the time for which a result holds up later ones.
const HIDDEN_CYCLES: f64 = 3.0;
const MOST_QUIET_CYCLES: u32 = 64;
/// A delay further than this from a whole number is not understood.
const TOLERANCE: f64 = 0.3;
/// The table grows as the square of this.
const MOST_GROUPS: usize = 96;
const FEWEST_GROUPS: usize = 32;
/// So many of the table's groups meet each that it has no room for, in each order.
const PARTNERS: usize = 3;
/// Bounds the search for a form that fills the slots which no-ops cannot.
const FILLER_CANDIDATES: usize = 32;
const NOP: usize = 0;
const FILLER: usize = 1;
const SECOND: usize = 2;
const FIRST: usize = 3;

/// What opens the cycle.
#[derive(Clone)]
pub enum Opener<'a> {
    Form(Placement<'a>),
    /// As many of a form as issue in a cycle, which fill its pipes.
    Flood(&'a MixForm),
    /// A plain move into this input of the second instruction.
    Move(usize),
}

/// The cycles from the issue of one instruction to that of the next.
#[derive(Debug, Clone, Copy)]
pub struct Delay {
    pub cycles: f64,
    pub experiment: Key,
    pub baseline: Key,
}

impl Delay {
    /// `None` if it is not near a whole number.
    pub fn whole(self) -> Option<u32> {
        let is_clear =
            self.cycles > -TOLERANCE && (self.cycles - self.cycles.round()).abs() < TOLERANCE;
        is_clear.then(|| whole(self.cycles))
    }
}

#[derive(Clone, Copy)]
pub struct Frame<'a> {
    isa: &'static dyn Isa,
    pub nop: &'a MixForm,
    /// So many no-ops, and then so many of `filler`, end a cycle.
    nops: u32,
    fillers: u32,
    filler: &'a MixForm,
}

impl<'a> Frame<'a> {
    /// `None` if nothing is found that fills a cycle.
    pub fn align(
        runner: &mut MixRunner,
        nop: &'a MixForm,
        families: &[Family<'a>],
        width: u32,
    ) -> Result<Option<Frame<'a>>> {
        let rate = nop.rate();
        let bare = |nops| Frame { isa: runner.isa, nop, nops, fillers: 0, filler: nop };
        let frames: Vec<_> = (2 * rate..=3 * rate).map(bare).collect();
        let times = frames.iter().map(|frame| runner.require(frame.empty(0)));
        let times = times.collect::<Result<Vec<_>>>()?;
        // The no-op that fills a cycle pushes the chain into the next, so it is the one that costs.
        let step = |index: &usize| times[*index] - times[index - 1];
        let costly = (1..times.len()).max_by(|a, b| step(a).total_cmp(&step(b)));
        let frame = frames[costly.unwrap_or_default()];
        if rate >= width {
            return Ok(Some(frame));
        }

        // A filler must hold nothing up: among no-ops it is free, whether it comes first or last in its cycle.
        let leaves_flags = |form: &&MixForm| form.is_plain() && !form.touches_flags(|_| true);
        let mut candidates: Vec<_> =
            families.iter().map(Family::leader).filter(leaves_flags).collect();
        candidates.sort_by_key(|form| grade(form));
        let filled = |filler| Frame { filler, fillers: width - rate, ..frame };
        let frames: Vec<_> = candidates.into_iter().take(FILLER_CANDIDATES).map(filled).collect();
        let unfilled = runner.require(frame.empty(2 * rate))?;
        let timings = runner.time(frames.iter().map(|frame| frame.empty(2 * rate)))?;
        let is_free = |timed: MixTiming| timed.cycles < unfilled + TOLERANCE;
        let mut timed = frames.into_iter().zip(timings);
        Ok(timed.find_map(|(frame, timed)| timed.is_ok_and(is_free).then_some(frame)))
    }

    fn open(&self, pair: impl Iterator<Item = Placement<'a>>) -> Result<MixBuilder<'a>, String> {
        let own = [self.nop, self.filler].map(|form| Placement::of(form, Rotation::None));
        let mut builder = MixBuilder::with_chain(self.isa, own.into_iter().chain(pair).collect())?;
        builder.chain(LINKS);
        builder.emit(NOP, self.nops)?;
        builder.emit(FILLER, self.fillers)?;
        Ok(builder)
    }

    /// The frame with no pair in it, and `more` no-ops at its end.
    fn empty(&self, more: u32) -> PlannedMix {
        let mut builder = self.open(std::iter::empty())?;
        builder.emit(FILLER, self.fillers)?;
        builder.emit(NOP, more)?;
        Ok(builder.finish("an empty frame".to_owned(), 1, Pace::Chain, 0))
    }

    /// The frame with `first`, and without it.
    pub fn plan(&self, first: Opener<'a>, second: Placement<'a>) -> [PlannedMix; 2] {
        // Few distinct lengths, so that many pairs share a frame without `first`.
        let shadow =
            |cycles: f64| whole(cycles + HIDDEN_CYCLES).next_power_of_two().min(MOST_QUIET_CYCLES);
        let shadow_of = |form: &MixForm| shadow(form.latency_bound().max(form.throughput));
        let form = second.form;
        let (first_shadow, name) = match &first {
            Opener::Form(first) if second.linked.is_empty() => {
                (shadow_of(first.form), first.form.label())
            }
            Opener::Form(first) => {
                (shadow_of(first.form), format!("a result of {}", first.form.label()))
            }
            Opener::Flood(first) => {
                (shadow_of(first), format!("{} {}", first.rate(), first.label()))
            }
            Opener::Move(input) => {
                (shadow(HIDDEN_CYCLES), format!("a move to {}", form.operands()[*input].name))
            }
        };
        // The run outlasts `first`, which could otherwise hold up the no-ops and hide the delay.
        let cycles_a_set = f64::from(form.rate()) * form.throughput;
        let run = 1 + form.rate() * whole(f64::from(first_shadow) / cycles_a_set + 0.4);
        // With the fillers, one slot short of whole cycles, so that the run's last slot does not change the count.
        let quiet = self.nop.rate() * first_shadow.max(shadow_of(form)) - 1;
        [Some(first), None].map(|first| {
            let mut placements = vec![second.clone()];
            match &first {
                Some(Opener::Form(first)) => placements.push(first.clone()),
                Some(Opener::Flood(first)) => {
                    placements.push(Placement::of(first, Rotation::Outputs))
                }
                _ => {}
            }
            let mut builder = self.open(placements.into_iter())?;
            match first {
                Some(Opener::Form(_)) => builder.emit(FIRST, 1)?,
                Some(Opener::Flood(first)) => builder.emit(FIRST, first.rate())?,
                Some(Opener::Move(input)) => builder.feed(SECOND, input)?,
                None => {}
            }
            builder.emit(SECOND, run)?;
            builder.emit(FILLER, self.fillers)?;
            builder.emit(NOP, quiet)?;
            let before = if first.is_some() { &name } else { "nothing" };
            Ok(builder.finish(format!("{before} before {run} {}", form.label()), 1, Pace::Chain, 0))
        })
    }

    /// The frames in which `second` does not need the result of `first`.
    pub fn apart(&self, first: &'a MixForm, second: &'a MixForm) -> [PlannedMix; 2] {
        self.plan(
            Opener::Form(Placement::of(first, Rotation::None)),
            Placement::of(second, Rotation::Outputs),
        )
    }

    /// `None` for a pair that cannot run.
    pub fn pairings(
        &self,
        runner: &mut MixRunner,
        pairs: &[(&MixForm, &MixForm)],
    ) -> Result<Vec<Option<Pairing>>> {
        let found = delays(runner, pairs.iter().map(|(first, second)| self.apart(first, second)))?;
        let pairings = pairs.iter().zip(found).map(|((first, second), delay)| {
            let delay @ Delay { cycles, experiment, baseline } = delay?;
            Some(Pairing {
                first: first.label(),
                second: second.label(),
                together: (delay.whole().is_some() || cycles > 1.0).then_some(cycles < TOLERANCE),
                delay: (cycles > -TOLERANCE).then(|| rounded(cycles.max(0.0))),
                experiment,
                baseline: Some(baseline),
            })
        });
        Ok(pairings.collect())
    }

    /// Every ordered pair of `leaders`, which come largest group first, or of as many as `room` frames allow.
    pub fn table(
        &self,
        runner: &mut MixRunner,
        leaders: &[&MixForm],
        room: usize,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Pairing>> {
        let (large, small) =
            leaders.split_at(room.isqrt().clamp(FEWEST_GROUPS, MOST_GROUPS).min(leaders.len()));
        // Frames with one `second` are nearly the same bytes, and cost little when sent together.
        let pairs =
            large.iter().flat_map(|&second| large.iter().map(move |&first| (first, second)));
        let mut table: Vec<_> =
            self.pairings(runner, &pairs.collect::<Vec<_>>())?.into_iter().enumerate().collect();
        table.sort_by_key(|(index, _)| index % large.len());
        let mut table: Vec<_> = table.into_iter().filter_map(|(_, pairing)| pairing).collect();
        if small.is_empty() {
            return Ok(table);
        }
        warnings.push(format!(
            "the pairing table is whole only for the {} largest groups",
            large.len()
        ));
        // Those that pair most readily show whether a group must open or close its cycle.
        let readiest = |side: fn(&Pairing) -> &String| {
            let mut all = large.to_vec();
            let pairs = |form: &MixForm| {
                table
                    .iter()
                    .filter(|it| it.together == Some(true) && *side(it) == form.opcode)
                    .count()
            };
            all.sort_by_cached_key(|form| Reverse(pairs(form)));
            all.into_iter().take(PARTNERS)
        };
        let (firsts, seconds) = (readiest(|it| &it.first), readiest(|it| &it.second));
        let opening = seconds.flat_map(|second| small.iter().map(move |&first| (first, second)));
        let closing =
            small.iter().flat_map(|&second| firsts.clone().map(move |first| (first, second)));
        table.extend(
            self.pairings(runner, &opening.chain(closing).collect::<Vec<_>>())?
                .into_iter()
                .flatten(),
        );
        Ok(table)
    }
}

/// Times frames that [`Frame::plan`] wrote. `None` for those that cannot run.
pub fn delays(
    runner: &mut MixRunner,
    plans: impl Iterator<Item = [PlannedMix; 2]>,
) -> Result<Vec<Option<Delay>>> {
    let timings = runner.time(plans.flatten())?;
    let delay = |timings: &[_; 2]| {
        let [Ok::<MixTiming, String>(with), Ok(without)] = timings else { return None };
        Some(Delay {
            cycles: with.cycles - without.cycles,
            experiment: with.experiment,
            baseline: without.experiment,
        })
    };
    Ok(timings.as_chunks().0.iter().map(delay).collect())
}
