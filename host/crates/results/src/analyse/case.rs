//! The figures of one case, and how far each can be trusted.

mod latency;

use std::collections::BTreeMap;

use types::events;
use types::identity::Identity;
use types::outcome::Outcome;
use types::recipe::{Case, Microbenchmark, Refusal};
use types::result::{Figures, Kind, Latency, Status, rounded};
use types::working::{Given, Working};

use super::reading::{Observations, Reading};
use super::term::{Term, Worksheet};

/// Figures within this ratio of each other may be one and the same limit.
const CLOSE: f64 = 1.04;

const UNAVOIDABLE: &str = "something else that the code cannot avoid may slow it";
const CARRIED: &str = "an operand that also depends on itself may be what sets the pace";

pub struct CaseAnalysis<'a> {
    pub case: &'a Case,
    pub observations: &'a Observations,
    pub identity: &'a Identity,
}

impl CaseAnalysis<'_> {
    pub fn figures(&self) -> Figures {
        let mut figures = Figures { asm: self.case.asm.clone(), ..Figures::default() };
        if let Some((status, reason)) = self.failure() {
            let unknown = ["inverse_throughput", "uops"];
            figures.reasons.extend(unknown.map(|name| (name.to_owned(), reason.clone())));
            return Figures { status, reason: Some(reason), ..figures };
        }
        figures.warnings = self.case.warnings.clone();
        for (purpose, benchmark) in self.case.benchmarks() {
            let doubts = self.read(benchmark).map(|reading| reading.doubts).unwrap_or_default();
            figures.warnings.extend(doubts.into_iter().map(|doubt| format!("{purpose}: {doubt}")));
        }
        self.add_throughput(&mut figures);
        for recipe in &self.case.latency {
            let pair =
                Latency { from: recipe.from.clone(), to: recipe.to.clone(), ..Latency::default() };
            let mut sheet = Worksheet::default();
            match self.latency(&mut sheet, recipe, figures.inverse_throughput, pair.clone()) {
                Ok(latency) => {
                    figures.workings.insert(pair.label(), sheet.0);
                    figures.latency.push(latency);
                }
                Err(reason) => {
                    figures.reasons.insert(pair.label(), reason);
                    figures.latency.push(pair);
                }
            }
        }
        figures
    }

    fn failure(&self) -> Option<(Status, String)> {
        match &self.case.refusal {
            Some(Refusal::Unsupported(reason)) => {
                return Some((Status::Unsupported, reason.clone()));
            }
            Some(Refusal::Skipped(reason)) => return Some((Status::Skipped, reason.clone())),
            None => {}
        }
        self.case.benchmarks().into_iter().enumerate().find_map(|(index, (purpose, benchmark))| {
            let outcome = &self.observations[&benchmark.experiment].outcome;
            match outcome {
                // Whatever the ID registers said, the trap is the last word.
                Outcome::Fault(fault) if fault.undefined && index == 0 => {
                    let needs =
                        Some(self.case.features.join(" and ")).filter(|list| !list.is_empty());
                    let needs = needs.map_or(String::new(), |list| format!("needs {list}: "));
                    Some((Status::Unsupported, format!("{needs}the core takes it as undefined")))
                }
                Outcome::Unmodelled(reason) if index == 0 => {
                    Some((Status::Skipped, reason.clone()))
                }
                Outcome::Unsupported(reason) => Some((Status::Unsupported, reason.clone())),
                Outcome::Disturbed if index == 0 => {
                    Some((Status::Skipped, self.read(benchmark).err()?))
                }
                Outcome::Fault(_) | Outcome::Timeout | Outcome::Hung(_) => Some((
                    Status::of(outcome),
                    format!("{purpose}: {}", self.read(benchmark).err()?),
                )),
                _ => None,
            }
        })
    }

    /// The microbenchmark's figures for one link.
    fn read(&self, benchmark: &Microbenchmark) -> Result<Reading, String> {
        let mut reading = self.observations[&benchmark.experiment].read(self.identity.timing)?;
        let counts = reading.events.iter_mut().filter_map(|(_, count)| count.as_mut());
        for value in counts.chain([&mut reading.cycles, &mut reading.spread]) {
            *value /= f64::from(benchmark.links);
        }
        Ok(reading)
    }

    /// The same cycles, written down.
    fn timed(
        &self,
        sheet: &mut Worksheet,
        what: &str,
        benchmark: &Microbenchmark,
    ) -> Result<Term, String> {
        self.read(benchmark)?;
        let sum = self.observations[&benchmark.experiment].sum(None).expect("it was read");
        Ok(sheet.count(what, benchmark.experiment, sum / f64::from(benchmark.links)))
    }

    fn throughput_working(&self, chosen: &Microbenchmark, bound: Option<String>) -> Working {
        let mut sheet = Worksheet::default();
        let purposes = [
            "Cycles for each of many instances",
            "Cycles for each, with other instructions to break the dependencies between them",
        ];
        let mut runs: Vec<_> = purposes.into_iter().zip(&self.case.throughput).collect();
        runs.sort_by_key(|&(_, run)| run == chosen);
        let cycles: Vec<_> = runs
            .into_iter()
            .filter_map(|(purpose, run)| self.timed(&mut sheet, purpose, run).ok())
            .collect();
        if cycles.len() > 1 {
            sheet.note("The run with breakers counts only if it is clearly the faster.");
        }
        cycles
            .last()
            .into_iter()
            .for_each(|cycles| _ = sheet.give("", Given::Figure, cycles.clone()));
        sheet.note(
            bound.map_or("Exact: no instance waits for another's result.".to_owned(), |cause| {
                format!("≤ is an upper bound: {cause}.")
            }),
        );
        sheet.0
    }

    fn uops_working(&self, plain: &Microbenchmark) -> Option<Working> {
        let (mut sheet, sum) = (
            Worksheet::default(),
            self.observations[&plain.experiment].sum(Some(events::OP_RETIRED))?,
        );
        let count = sheet.count(
            "OP_RETIRED for each instance",
            plain.experiment,
            sum / f64::from(plain.links),
        );
        sheet.give("", Given::Figure, count);
        sheet.note(
            "These are counts of retired micro-ops, not of cycles, from the throughput's run.",
        );
        Some(sheet.0)
    }

    /// Whether a dependency that the microbenchmark could not break may be what it timed.
    fn may_be_carried(&self, benchmark: &Microbenchmark, cycles: f64) -> bool {
        benchmark.carried.iter().any(|carried| {
            let own = self
                .case
                .latency
                .iter()
                .find(|other| other.from == carried.operand && other.to == carried.operand);
            match own.and_then(|own| self.read(own.chain.as_ref().ok()?).ok()) {
                Some(own) => own.cycles / f64::from(carried.slack) * CLOSE >= cycles,
                None => carried.slack == 1,
            }
        })
    }

    fn add_throughput(&self, figures: &mut Figures) {
        let mut best = Err("it has no throughput run".to_owned());
        for benchmark in &self.case.throughput {
            best = match (best, self.read(benchmark)) {
                (Ok((_, Reading { cycles, .. })), Ok(reading))
                    if reading.cycles * CLOSE < cycles =>
                {
                    Ok((benchmark, reading))
                }
                (Err(_), next) => next.map(|reading| (benchmark, reading)),
                (earlier, _) => earlier,
            };
        }
        let mut explain =
            |name: &str, reason: &str| figures.reasons.insert(name.to_owned(), reason.to_owned());
        let (benchmark, reading) = match best {
            Ok(best) => best,
            Err(reason) => {
                return ["inverse_throughput", "uops"]
                    .iter()
                    .for_each(|name| drop(explain(name, &reason)));
            }
        };
        let plain = self.case.throughput.iter().find(|benchmark| benchmark.helper.is_none());
        let uops = plain.and_then(|benchmark| self.read(benchmark).ok()?.event(events::OP_RETIRED));
        match (uops, plain) {
            (Some(_), _) => None,
            (None, Some(_)) => explain("uops", "the target does not count OP_RETIRED"),
            (None, None) => {
                explain("uops", "it cannot run without a helper, whose micro-ops would count too")
            }
        };
        let others = self.case.event_runs.iter().filter(|other| other.helper == benchmark.helper);
        let others =
            others.filter_map(|other| self.read(other).ok()).flat_map(|other| other.events);
        // Of equal keys, a map keeps the last.
        let counts: BTreeMap<_, _> = others.chain(reading.events.iter().copied()).collect();
        for (event, count) in counts {
            if count.is_none() {
                explain(&events::name(event), "the target does not count this event");
            }
            figures.events.insert(events::name(event), count.map(rounded));
        }
        let helped = benchmark.helper.as_ref().map(|helper| {
            format!("each instance needs `{helper}` beside it, which takes time too")
        });
        let causes = [
            (benchmark.is_bound, UNAVOIDABLE),
            (self.identity.throttled, "the core throttles dense vector work"),
            (self.may_be_carried(benchmark, reading.cycles), CARRIED),
        ];
        let bound = helped.or(first_that_holds(&causes).map(str::to_owned));
        let is_bound = bound.is_some();
        figures
            .workings
            .insert("inverse_throughput".to_owned(), self.throughput_working(benchmark, bound));
        figures.workings.extend(
            plain
                .and_then(|plain| self.uops_working(plain))
                .map(|working| ("uops".to_owned(), working)),
        );
        figures.uops = uops.map(rounded);
        figures.inverse_throughput = Some(rounded(reading.cycles));
        figures.throughput_kind = Some(if is_bound { Kind::UpperBound } else { Kind::Exact });
        figures.throughput_spread = Some(rounded(reading.spread));
        figures.throughput_helper = benchmark.helper.clone();
    }
}

fn first_that_holds<'a>(causes: &[(bool, &'a str)]) -> Option<&'a str> {
    causes.iter().find(|(holds, _)| *holds).map(|(_, cause)| *cause)
}
