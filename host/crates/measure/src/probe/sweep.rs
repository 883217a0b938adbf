//! A curve in the making: which points to time next, and the steps in those that have been.

use std::collections::{BTreeMap, BTreeSet};

use codegen::isa::kernel::Kernel;
use results::analyse::staircase::{Order, Staircase};
use results::analyse::steps::{Estimate, Step};
use types::error::Result;
use types::events;
use types::probe::{Curve, Finding, Point, Probes};
use types::result::rounded;

use super::meter::Made;
use super::prober::{Probed, Prober, finding, nothing};

/// No cost is known better than this share.
const NOISE: f64 = 0.01;
const REFINEMENTS: usize = 3;
/// A step whose range is this narrow needs no more points.
const NARROW: f64 = 1.09;
/// A point this near to another would tell nothing new.
const NEAR: f64 = 0.03;

/// A point's cost is a sum of kernels' times, each with a weight. The first is the one that matters.
pub type Terms = Vec<(f64, Kernel)>;

pub struct Sweep {
    pub curve: Curve,
    terms: Box<dyn Fn(u32) -> Terms>,
    /// Added to every cost.
    pub offset: f64,
    /// The event that counts the miss, and its count for a unit of work where all miss.
    witness: Option<(u16, f64)>,
    tried: BTreeSet<u32>,
    doubts: BTreeMap<String, usize>,
    /// What holds for every finding of this curve.
    pub warnings: Vec<String>,
}

/// Sizes from `first` to `last`: the powers of two, and on silicon the numbers halfway between.
pub fn ladder(made: Made, first: u32, last: u32) -> Vec<u32> {
    let powers = (0..31).map(|power| 1u32 << power);
    let sizes = powers.flat_map(|size| {
        [Some(size), (made == Made::Silicon && size > 1).then_some(size + size / 2)]
    });
    sizes.flatten().filter(|size| (first..=last).contains(size)).collect()
}

/// To five binary digits.
fn snapped(size: f64) -> u32 {
    let unit = f64::from(1 << (size.max(1.0) as u32).ilog2().saturating_sub(4));
    ((size / unit).round() * unit) as u32
}

impl Sweep {
    pub fn new(
        name: &str,
        [x_unit, y_unit]: [&str; 2],
        method: &str,
        terms: impl Fn(u32) -> Terms + 'static,
    ) -> Sweep {
        let [name, method, x_unit, y_unit] = [name, method, x_unit, y_unit].map(str::to_owned);
        Sweep {
            curve: Curve { name, method, x_unit, y_unit, ..Curve::default() },
            terms: Box::new(terms),
            offset: 0.0,
            witness: None,
            tried: BTreeSet::new(),
            doubts: BTreeMap::new(),
            warnings: Vec::new(),
        }
    }

    /// Of one kernel for each size.
    pub fn plain(
        name: &str,
        units: [&str; 2],
        method: &str,
        kernel: impl Fn(u32) -> Kernel + 'static,
    ) -> Sweep {
        Sweep::new(name, units, method, move |x| vec![(1.0, kernel(x))])
    }

    pub fn witnessed_by(self, event: u16, all_missing: f64) -> Sweep {
        Sweep { witness: Some((event, all_missing)), ..self }
    }

    pub fn add(&mut self, prober: &mut Prober, sizes: impl IntoIterator<Item = u32>) -> Result<()> {
        let new: Vec<_> = sizes
            .into_iter()
            .filter(|&x| self.tried.insert(x))
            .map(|x| (x, (self.terms)(x)))
            .collect();
        let kernels: Vec<_> =
            new.iter().flat_map(|(_, terms)| terms).map(|(_, kernel)| kernel.clone()).collect();
        let mut timed = prober.time(&kernels)?.into_iter();
        for (x, terms) in new {
            let own: Vec<_> = timed.by_ref().take(terms.len()).collect();
            let samples: Vec<_> = match own.into_iter().collect() {
                Ok(samples) => samples,
                Err(cause) => {
                    self.note_failure(cause);
                    continue;
                }
            };
            let y = terms
                .iter()
                .zip(&samples)
                .map(|((weight, _), sample)| weight * sample.cycles)
                .sum::<f64>()
                + self.offset;
            let counted =
                samples[0].events.iter().find(|it| Some(it.0) == self.witness.map(|it| it.0));
            self.curve.event = counted.map(|it| events::name(it.0)).or(self.curve.event.take());
            let count = counted.map(|it| rounded(terms[0].0 * it.1));
            self.curve.points.push(Point {
                x,
                y: rounded(y),
                count,
                experiment: samples[0].experiment,
            });
            for doubt in BTreeSet::from_iter(samples.into_iter().flat_map(|sample| sample.doubts)) {
                *self.doubts.entry(doubt).or_default() += 1;
            }
        }
        self.curve.points.sort_by_key(|point| point.x);
        Ok(())
    }

    pub fn note_failure(&mut self, cause: String) {
        if !self.curve.failures.contains(&cause) {
            self.curve.failures.push(cause);
        }
    }

    /// Silicon times every size. Anything else is slow, and stops one size after the cost has
    /// grown `enough` times over.
    pub fn climb(&mut self, prober: &mut Prober, sizes: Vec<u32>, enough: f64) -> Result<()> {
        if prober.subject.made == Made::Silicon {
            return self.add(prober, sizes);
        }
        for size in sizes {
            let least = self.curve.points.iter().map(|point| point.y).fold(f64::MAX, f64::min);
            let has_risen = self.curve.points.last().is_some_and(|last| last.y > enough * least);
            self.add(prober, [size])?;
            if has_risen {
                break;
            }
        }
        Ok(())
    }

    pub fn y(&self, x: u32) -> Option<f64> {
        self.curve.points.iter().find(|point| point.x == x).map(|point| point.y)
    }

    pub fn staircase(&self, order: Order) -> Staircase {
        Staircase::fit(
            &Vec::from_iter(self.curve.points.iter().map(|it| (f64::from(it.x), it.y))),
            order,
            NOISE,
        )
    }

    /// Where the PMU starts to count misses.
    fn counted_step(&self, order: Order) -> Option<Step> {
        let (_, all_missing) = self.witness?;
        let cost =
            |it: &Point| Some((f64::from(it.x), 1.0 + 2.0 * (it.count? / all_missing).max(0.0)));
        let points: Vec<_> = self.curve.points.iter().filter_map(cost).collect();
        Staircase::fit(&points, order, NOISE)
            .steps(|below, above| above - below > 0.3)
            .first()
            .copied()
    }

    /// Adds points round each step that `find` sees, until its range is narrow, and gives the steps.
    pub fn refine(
        &mut self,
        prober: &mut Prober,
        order: Order,
        find: impl Fn(&Staircase) -> Vec<Step>,
    ) -> Result<Vec<Step>> {
        let mut steps = find(&self.staircase(order));
        for round in 0..REFINEMENTS {
            let (first, last) = (self.tried.first().copied(), self.tried.last().copied());
            let counted = self.counted_step(order);
            let sizes = steps.iter().chain(&counted).map(|step| step.size);
            let mut wanted = Vec::new();
            // A fit to a ladder's few points may be narrow by luck.
            for Estimate { value, low, high } in
                sizes.filter(|size| round == 0 || size.high > NARROW * size.low)
            {
                let within = [0.1, 0.5, 0.9].map(|share| low * (high / low).powf(share));
                for size in
                    within.into_iter().chain([1.2, 1.5].map(|times| times * value)).map(snapped)
                {
                    let is_near =
                        |other: &u32| f64::from(other.abs_diff(size)) < NEAR * f64::from(size);
                    let is_new = !self.tried.iter().chain(&wanted).any(is_near);
                    wanted.extend((is_new && (first..=last).contains(&Some(size))).then_some(size));
                }
            }
            if wanted.is_empty() {
                break;
            }
            wanted.sort_unstable();
            self.add(prober, wanted)?;
            steps = find(&self.staircase(order));
        }
        Ok(steps)
    }

    /// Makes the first of `steps` the one at which the PMU starts to count misses, and warns where
    /// the two witnesses differ. Says whether both saw it.
    pub fn corroborate(&mut self, order: Order, steps: &mut Vec<Step>) -> bool {
        let Some(event) = &self.curve.event else { return false };
        let Some(counted) = self.counted_step(order) else {
            self.warnings.extend(
                (!steps.is_empty()).then(|| format!("{event} does not rise where the time does")),
            );
            return false;
        };
        steps.retain(|step| {
            step.size.value > counted.size.value || step.size.agrees_with(counted.size)
        });
        if let Some(step) = steps.first_mut().filter(|step| step.size.agrees_with(counted.size)) {
            // The count is of this one thing, where the time may be of several.
            step.size = counted.size;
            return true;
        }
        self.warnings
            .push(format!("only {event} shows the curve's first step, which costs no time here"));
        let level = self.staircase(order).base;
        steps.insert(0, Step { below: level, above: Estimate::exactly(level), ..counted });
        false
    }

    /// A finding that is read off this curve's heights.
    pub fn height(&self, name: &str, estimate: Estimate) -> Finding {
        let points = self.curve.points.len();
        let common = self.doubts.iter().filter(|(_, count)| 4 * **count > points);
        let warnings =
            common.map(|(doubt, count)| format!("at {count} of {points} points, {doubt}"));
        let failures =
            self.curve.failures.iter().map(|cause| format!("its curve lacks points: {cause}"));
        Finding {
            curve: Some(self.curve.name.clone()),
            warnings: warnings.chain(failures).chain(self.warnings.clone()).collect(),
            ..finding(name, estimate)
        }
    }

    /// A finding that is a place along this curve.
    pub fn place(&mut self, name: &str, estimate: Estimate) -> Finding {
        self.curve.steps.push(name.to_owned());
        self.height(name, estimate)
    }

    /// A finding that this curve does not give.
    pub fn lacking(&self, name: &str, reason: &str) -> Finding {
        Finding { curve: Some(self.curve.name.clone()), ..nothing(name, reason) }
    }

    /// Why a finding is missing from this curve, in words.
    pub fn no_step(&self, written: impl Fn(f64) -> String) -> String {
        match (self.curve.failures.first(), self.curve.points.last()) {
            (Some(cause), _) => format!("its curve lacks points: {cause}"),
            (None, Some(last)) => {
                format!("its curve has no such step up to {}", written(last.x.into()))
            }
            (None, None) => "the target has too little memory for it".to_owned(),
        }
    }

    /// Hands the curve over. The findings that are still missing then have no step, up to so many `things`.
    pub fn end(self, found: &mut Probes, things: &str) -> Probed {
        let reason = self.no_step(|x| {
            if things == "bytes" { types::probe::size(x) } else { format!("{x} {things}") }
        });
        found.curves.push(self.curve);
        Err(reason.into())
    }
}
