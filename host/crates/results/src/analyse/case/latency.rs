//! From a chain to a latency: taking its helpers off, and saying how far the rest can be trusted.

use types::recipe::{Helper, LatencyRecipe, MEMORY, Microbenchmark, Part, Share};
use types::result::{Estimate, Kind, Latency, rounded};
use types::working::Given;

use super::{CARRIED, CLOSE, CaseAnalysis, UNAVOIDABLE, first_that_holds};
use crate::analyse::estimate::{self, Portion};
use crate::analyse::term::{Term, Worksheet};

/// How well a helper's share must agree with its own latency, in cycles.
const SAME_CYCLES: f64 = 0.05;
/// What LLVM calls the base of an address.
const BASE: &str = "Rn";
const ALONE: &str = "The helper in a chain of its own";

impl CaseAnalysis<'_> {
    pub(super) fn latency(
        &self,
        sheet: &mut Worksheet,
        recipe: &LatencyRecipe,
        throughput: Option<f64>,
        pair: Latency,
    ) -> Result<Latency, String> {
        let benchmark = recipe.chain.as_ref()?;
        if recipe.to == MEMORY && self.identity.is_llvm_model() {
            return Err("LLVM's models see no dependency through memory".to_owned());
        } else if recipe.is_unknown_to_llvm && self.identity.is_llvm_model() {
            return Err("LLVM's description of the instruction lacks this dependency".to_owned());
        }
        let helper = benchmark
            .helper
            .as_ref()
            .map_or(String::new(), |it| format!(", with its helper ({it})"));
        let chain =
            self.timed(sheet, &format!("Cycles for each link of the chain{helper}"), benchmark)?;
        if benchmark.helper.is_some() {
            sheet.note("The helper leads each result back to the input.");
        }
        let (cycles, kind) = match &recipe.share {
            Some(share) => self.without_helper(sheet, &chain, share)?,
            None if benchmark.helper.is_some() => {
                let through = if recipe.to == MEMORY {
                    "↻ is a round trip: no timing can tell the store's part from the load's."
                } else {
                    "Only the round trip can be timed."
                };
                sheet.note(through);
                (chain.clone(), Kind::RoundTrip)
            }
            None => (chain.clone(), Kind::Exact),
        };
        let cycles = sheet.give(
            if cycles.value == chain.value { "The latency" } else { "The chain less its helper" },
            Given::Figure,
            cycles,
        );
        let held = self.what_may_hold(benchmark, chain.value, throughput);
        let kind = if kind == Kind::Exact && held.is_some() { Kind::UpperBound } else { kind };
        match held {
            Some(cause) if kind == Kind::RoundTrip => {
                sheet.note(format!("Its own part may be far less: {cause}."))
            }
            Some(cause) => sheet.note(format!("≤ is an upper bound: {cause}.")),
            None if kind == Kind::Exact => sheet
                .note("Exact: each link waits for the last one's result, and for nothing else."),
            None => {}
        }
        // No part of a trip through memory is the store's alone.
        let estimate = (kind != Kind::Exact && recipe.to != MEMORY)
            .then(|| self.own_part(sheet, recipe, benchmark, &chain, held.is_some()));
        if estimate.is_some_and(|it| it.cycles != cycles) {
            sheet.note("≈ is an estimate of the form's own part, and [ ] holds all that the timings allow.");
        }
        Ok(Latency {
            cycles: Some(cycles),
            kind: Some(kind),
            estimate,
            spread: Some(rounded(self.read(benchmark)?.spread)),
            helper: benchmark.helper.clone(),
            chain_cycles: benchmark.helper.as_ref().map(|_| rounded(chain.value)),
            ..pair
        })
    }

    /// What, other than the latency, may set a chain's pace.
    fn what_may_hold(
        &self,
        benchmark: &Microbenchmark,
        cycles: f64,
        throughput: Option<f64>,
    ) -> Option<&'static str> {
        // No result arrives in under a cycle, so a chain that takes one was not held back.
        let is_slow = (cycles - 1.0).abs() >= CLOSE - 1.0;
        let retired = self.observations[&benchmark.experiment].expected.retired.unwrap_or(0);
        let crowd = retired as f64 / f64::from(benchmark.links);
        first_that_holds(&[
            (benchmark.is_bound, UNAVOIDABLE),
            (
                is_slow && throughput.is_some_and(|it| it * CLOSE >= cycles),
                "the chain is no slower than independent instances, so it may be waiting for a pipe",
            ),
            (
                is_slow && benchmark.has_breakers && crowd * CLOSE >= cycles,
                "the instructions that break its other dependencies may take as long to issue",
            ),
            (is_slow && self.may_be_carried(benchmark, cycles), CARRIED),
        ])
    }

    fn own_part(
        &self,
        sheet: &mut Worksheet,
        recipe: &LatencyRecipe,
        benchmark: &Microbenchmark,
        chain: &Term,
        is_held: bool,
    ) -> Estimate {
        let (helpers, untimed) = self.helpers(sheet, recipe, benchmark);
        if untimed > 0 {
            sheet.note("A helper that cannot be timed apart is taken to be as slow as the form.");
        }
        let found = estimate::remainder(sheet, chain, &helpers, untimed, is_held);
        let is_base = recipe.to == BASE && ["!", "], "].iter().any(|it| self.case.asm.contains(it));
        if !(is_base && is_held && found.cycles > 1.0) {
            return found;
        }
        sheet
            .0
            .lines
            .iter_mut()
            .filter(|line| line.gives == Some(Given::Estimate))
            .for_each(|line| line.gives = None);
        sheet.note("A base is updated by an addition beside the access, so a chain that waited for the accesses says nothing of it.");
        Estimate {
            cycles: sheet.give(
                "Taken to be an addition's cycle",
                Given::Estimate,
                Term::from(found.cycles).at_most(1.0),
            ),
            ..found
        }
    }

    /// The parts that the helpers take of `chain`, and how many helpers have no figure.
    fn helpers(
        &self,
        sheet: &mut Worksheet,
        recipe: &LatencyRecipe,
        chain: &Microbenchmark,
    ) -> (Vec<Portion>, usize) {
        if let Some(share) = &recipe.share
            && let Ok(alone) = self.timed(sheet, ALONE, &share.alone)
        {
            let added = share.calibration.as_ref().and_then(|like| self.added(sheet, like));
            let cycles = added.clone().unwrap_or(alone.clone()).at_least(0.0);
            let high = if added.is_some() {
                cycles.clone().at_least(&alone)
            } else {
                f64::INFINITY.into()
            };
            return (vec![Portion { low: cycles.clone().at_most(alone), cycles, high }], 0);
        }
        let timed: Vec<_> =
            recipe.helpers.iter().filter_map(|helper| self.part(sheet, helper)).collect();
        let lines = chain.helper.iter().flat_map(|helper| helper.split("; "));
        let links = lines.filter(|line| *line != "nop" && !line.starts_with("it "));
        let untimed = links.count().saturating_sub(timed.len());
        (timed, untimed)
    }

    fn part(&self, sheet: &mut Worksheet, helper: &Helper) -> Option<Portion> {
        let (trip, part) = match helper {
            Helper::Calibrated(like) => return self.added(sheet, like).map(estimate::adding),
            Helper::Crossing { trip, part } => (
                self.timed(sheet, "The helper in a loop with its opposite, and no form", trip)
                    .ok()?,
                part,
            ),
        };
        let mut selection =
            |chain| self.timed(sheet, "A conditional select in a chain of its own", chain).ok();
        let (what, portion) = match part {
            Part::Selection(own) => {
                ("as long as that select", estimate::part_of(trip, selection(own)?))
            }
            Part::BesideSelection(back) => (
                "the loop less that select",
                estimate::part_of(trip.clone(), trip - selection(back)?),
            ),
            Part::LargerHalf => ("the larger half", estimate::half_of(trip, true)),
            Part::SmallerHalf => ("the smaller half", estimate::half_of(trip, false)),
        };
        Some(Portion {
            cycles: sheet.line(&format!("That helper's part, taken to be {what}"), portion.cycles),
            ..portion
        })
    }

    fn added(&self, sheet: &mut Worksheet, [bare, helped]: &[Microbenchmark; 2]) -> Option<Term> {
        let bare = self.timed(sheet, "A like chain without the helper", bare).ok()?;
        let helped = self.timed(sheet, "The like chain with the helper", helped).ok()?;
        Some(sheet.line("What the helper adds there", helped - bare))
    }

    /// Takes the helper off a chain. That is exact only if it adds just its own latency to a like one.
    fn without_helper(
        &self,
        sheet: &mut Worksheet,
        chain: &Term,
        share: &Share,
    ) -> Result<(Term, Kind), String> {
        let alone = self.timed(sheet, ALONE, &share.alone)?;
        let rest = chain.clone() - &alone;
        if share.may_be_free {
            sheet.note("A core may do a move in no time, as it renames registers.");
            return Ok((
                if rest.value < SAME_CYCLES { rest.at_least(0.0).at_most(0.0) } else { rest },
                Kind::Exact,
            ));
        }
        let added = share.calibration.as_ref().and_then(|like| self.added(sheet, like));
        if added.as_ref().is_some_and(|added| {
            (added.value - alone.value).abs() < SAME_CYCLES && rest.value > SAME_CYCLES
        }) {
            sheet.note(
                "The helper adds just its own latency to a like chain, so that comes off exactly.",
            );
            return Ok((rest, Kind::Exact));
        }
        let is_calibrated = added.is_some();
        let rest =
            chain.clone() - added.map_or(alone.clone(), |added| added.at_least(0.0).at_most(alone));
        let (cycles, cause) = match (rest.value > SAME_CYCLES, is_calibrated) {
            (false, _) => (
                chain.clone(),
                "the helper alone would account for the whole chain, so nothing comes off",
            ),
            (true, true) => (
                rest,
                "the helper's time depends on what it follows, so only the least that it took comes off",
            ),
            (true, false) => (
                rest,
                "no like chain shows what the helper adds after this form, which may be more than its own latency",
            ),
        };
        sheet.note(format!("≤ is an upper bound: {cause}."));
        Ok((cycles, Kind::UpperBound))
    }
}
