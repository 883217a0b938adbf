//! From one experiment's counts to figures for one pass through its body, and doubts about them.

use std::collections::HashMap;

use types::events;
use types::experiment::Experiment;
use types::key::Key;
use types::outcome::Sample;
use types::outcome::{Counts, Outcome};
use types::timing::Timing;
use types::trial::Expected;

use super::term::Term;

/// The error that a figure may have without a warning.
const TOLERANCE: f64 = 0.01;
/// What the loop's exit may cost at one length and not at the other, on silicon.
const EXIT_CYCLES: f64 = 50.0;
/// The cycles by which entering and leaving a run may vary, which one execution cannot hide.
const SINGLE_SPREAD: f64 = 4.0;
/// How far the yardstick may stray from one cycle a link.
const DRIFT_TOLERANCE: f64 = 0.003;
/// Under a timer, the cycles by which the kernel's part of a run may vary.
const KERNEL_CYCLES: f64 = 300.0;
/// A timer also sees each interrupt, which most repeats of a long run have. The fastest has fewest.
const TIMED_SPREAD: f64 = 0.025;
const TIMED_DRIFT: f64 = 0.008;
/// A probe draws new addresses and branches for each repeat, and waits for memory that is refreshed.
const PROBE_SPREAD: f64 = 0.05;
/// A core whose `nop`s take this much longer than at its best is being shared.
pub const CROWDED: f64 = 1.02;
/// A rough cost of one refill or misprediction.
const STALL_CYCLES: f64 = 20.0;
/// With this many, a small spread means that three repeats agree, which spikes seldom do by chance.
const FEWEST_REPEATS: u8 = 4;
/// Clock rates within this share of each other are the same.
const CLOCK_TOLERANCE: f64 = 0.02;
/// Fewer refills than this in a cycle do not make a figure wait for memory.
const FEW_REFILLS: f64 = 1e-4;

pub fn is_same_clock(mhz: u32, usual_mhz: u32) -> bool {
    f64::from(mhz.abs_diff(usual_mhz)) <= CLOCK_TOLERANCE * f64::from(usual_mhz)
}

/// An experiment and what came of it.
#[derive(Debug, Clone, PartialEq)]
pub struct Observation {
    pub experiment: Experiment,
    pub expected: Expected,
    pub outcome: Outcome,
    /// What a one-cycle chain read shortly before, on silicon.
    pub yardstick: Option<f64>,
    /// The clock rate that the campaign's figures are for.
    pub campaign_mhz: Option<u32>,
    /// The least pace that the campaign has seen, on a shared machine.
    pub best_pace: Option<u64>,
    /// Another build of LLVM timed it than the campaign's latest.
    pub is_stale: bool,
}

pub type Observations = HashMap<Key, Observation>;

/// Of two answers to one question, a campaign keeps the one that is later in this list.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Worth {
    Stale,
    Unanswered,
    Refused,
    Unreadable,
    Doubtful,
    Sound,
}

impl Worth {
    /// Whether another run could not do better.
    pub fn is_final(self, timing: Timing) -> bool {
        match self {
            Worth::Stale | Worth::Unanswered => false,
            Worth::Unreadable | Worth::Doubtful => !timing.is_noisy(),
            Worth::Refused | Worth::Sound => true,
        }
    }
}

/// Figures for one pass through the body.
#[derive(Debug, Clone, PartialEq)]
pub struct Reading {
    pub cycles: f64,
    /// How far the median repeats lay above the fastest.
    pub spread: f64,
    /// `None` where the target cannot count the event.
    pub events: Vec<(u16, Option<f64>)>,
    pub doubts: Vec<String>,
}

impl Reading {
    pub fn event(&self, event: u16) -> Option<f64> {
        self.events.iter().find(|(number, _)| *number == event)?.1
    }
}

impl Observation {
    /// How many more passes the longer sample has.
    pub fn passes(&self) -> u64 {
        let modelled =
            if let Outcome::Counted(counts) = &self.outcome { counts.passes } else { None };
        modelled.unwrap_or(self.experiment.extra_copies())
    }

    /// The sum that gives the cycles of one pass, or its count of `event`.
    pub(super) fn sum(&self, event: Option<u16>) -> Option<Term> {
        let Outcome::Counted(counts) = &self.outcome else { return None };
        let count = |sample: &Sample| match event {
            Some(event) => {
                *sample.events.get(self.experiment.events.iter().position(|&it| it == event)?)?
            }
            None => Some(sample.cycles),
        };
        let [shorter, longer] = &counts.samples;
        Some((Term::from(count(longer)? as f64) - count(shorter)? as f64) / self.passes() as f64)
    }

    /// The figures, or why there are none.
    pub fn read(&self, timing: Timing) -> Result<Reading, String> {
        let Counts { samples: [shorter, longer], clock_mhz, .. } = match &self.outcome {
            Outcome::Counted(counts) => counts,
            Outcome::Fault(fault) => return Err(fault.to_string()),
            Outcome::Timeout => return Err("it did not finish in time".to_owned()),
Outcome::Disturbed => return Err("other work on the machine disturbed every attempt; try a quieter --core, or a shorter run".to_owned()),
            Outcome::Hung(how) => return Err(format!("it brings the board down ({how})")),
            Outcome::Unmodelled(reason) | Outcome::Unsupported(reason) => return Err(reason.clone()),
        };
        let passes = self.passes() as f64;
        let cycles = longer.cycles as f64 - shorter.cycles as f64;
        if cycles <= 0.0 {
            return Err("the longer run took no more cycles than the shorter".to_owned());
        }
        let counts = self.experiment.events.iter().zip(shorter.events.iter().zip(&longer.events));
        let events = counts.map(|(&event, (a, b))| {
            (event, a.zip(*b).map(|(a, b)| (b as f64 - a as f64) / passes))
        });
        let spread = (shorter.spread + longer.spread) as f64;
        let mut reading = Reading {
            cycles: cycles / passes,
            spread: spread / passes,
            events: events.collect(),
            doubts: Vec::new(),
        };

        if let Some((own, usual)) = clock_mhz.zip(self.campaign_mhz)
            && !is_same_clock(own, usual)
            && self.may_wait_for_memory(&reading)
        {
            return Err(format!(
                "it may wait for memory, and was counted at {own} MHz, not at the campaign's {usual}"
            ));
        }
        let mut doubts = self.doubts_from_events(&reading, passes);
        doubts.extend(
            self.is_stale
                .then(|| "another build of LLVM may have timed it; measure it again".to_owned()),
        );
        if timing.is_noisy() {
            let is_single = self.experiment.is_single();
            let step = self.outcome.surroundings().map(|it| it.step).max().unwrap_or(0) as f64;

            let share = match timing {
                _ if self.experiment.is_probe => PROBE_SPREAD,
                Timing::Timer => TIMED_SPREAD,
                _ => TOLERANCE / 2.0,
            };
            let allowed = (share * cycles).max(if is_single { SINGLE_SPREAD } else { 0.0 });

            let checks = [
                (
                    timing == Timing::Timer && KERNEL_CYCLES + 2.0 * step > TOLERANCE * cycles,
                    "its run was too short for a timer to get within 1%",
                ),
                (
                    self.is_crowded(),
                    "the core was slower than at its best, as when another thread shares it",
                ),
                (
                    !is_single && EXIT_CYCLES > TOLERANCE * cycles,
                    "its run was too short for the loop's exit to vanish; raise --iterations",
                ),
                (spread > allowed, "its repeats disagreed"),
                (
                    shorter.repeats.min(longer.repeats) < FEWEST_REPEATS,
                    "too few repeats were counted to show noise",
                ),
                (
                    self.has_drifted(timing),
                    "a one-cycle chain timed beside it did not read 1, so something was disturbing the core",
                ),
            ];
            doubts.extend(
                checks.into_iter().filter(|(failed, _)| *failed).map(|(_, doubt)| doubt.to_owned()),
            );
        }
        reading.doubts = doubts;
        Ok(reading)
    }

    /// Whether something else was seen to be at work, so that a later run may do better.
    pub fn was_disturbed(&self, timing: Timing) -> bool {
        self.is_crowded() || self.has_drifted(timing)
    }

    fn has_drifted(&self, timing: Timing) -> bool {
        let allowed = if timing == Timing::Timer { TIMED_DRIFT } else { DRIFT_TOLERANCE };
        self.yardstick.is_some_and(|cycles| (cycles - 1.0).abs() > allowed)
    }

    /// A figure is the longer run less the shorter, so slowing only the longer counts double.
    fn is_crowded(&self) -> bool {
        let mut paces = self.outcome.surroundings().map(|it| it.pace as f64);
        let (Some(shorter), Some(longer), Some(best)) =
            (paces.next(), paces.next(), self.best_pace)
        else {
            return false;
        };
        shorter.max(2.0 * longer - shorter) > CROWDED * best as f64
    }

    /// Memory has a clock of its own, so in the core's cycles it is nearer when the core is slow.
    fn may_wait_for_memory(&self, reading: &Reading) -> bool {
        let refills = reading.event(events::L1D_CACHE_REFILL);
        !self.expected.is_quiet || refills.is_none_or(|count| count > FEW_REFILLS * reading.cycles)
    }

    pub fn worth(&self, timing: Timing) -> Worth {
        match (&self.outcome, self.read(timing)) {
            _ if self.is_stale => Worth::Stale,
            (Outcome::Timeout | Outcome::Hung(_) | Outcome::Disturbed, _) => Worth::Unanswered,
            (Outcome::Fault(_) | Outcome::Unmodelled(_) | Outcome::Unsupported(_), _) => {
                Worth::Refused
            }
            (Outcome::Counted(_), Err(_)) => Worth::Unreadable,
            (Outcome::Counted(_), Ok(reading)) if reading.doubts.is_empty() => Worth::Sound,
            (Outcome::Counted(_), Ok(_)) => Worth::Doubtful,
        }
    }

    /// Each run has a few of these events. Only a difference between the lengths harms the figure.
    fn doubts_from_events(&self, reading: &Reading, passes: f64) -> Vec<String> {
        let mut doubts = Vec::new();
        if let Some((counted, planned)) =
            reading.event(events::INST_RETIRED).zip(self.expected.retired)
            && (counted - planned as f64).abs() > TOLERANCE / 2.0 * planned as f64
        {
            doubts.push("it retired a different number of instructions than planned".to_owned());
        }
        let stalls = [events::L1I_CACHE_REFILL, events::L1D_CACHE_REFILL, events::BR_MIS_PRED];
        let allowance = (TOLERANCE / 2.0 * reading.cycles / STALL_CYCLES).max(2.0 / passes);
        let limits =
            stalls.into_iter().filter(|_| self.expected.is_quiet).map(|event| (event, allowance));
        for (event, limit) in limits.chain([(events::EXC_TAKEN, 0.0)]) {
            if reading.event(event).is_some_and(|count| count.abs() > limit) {
                doubts.push(format!(
                    "its time includes {} events that were not meant",
                    events::name(event)
                ));
            }
        }
        doubts
    }
}

#[cfg(test)]
mod tests {
    use types::experiment::Length;
    use types::outcome::Sample;

    use super::*;

    /// The yardstick on a quiet core, with one more misprediction at the longer length.
    fn observe(disturb: impl FnOnce(&mut Sample)) -> Result<Reading, String> {
        let experiment = Experiment {
            lengths: [96, 192].map(|copies| Length { copies, tail: Vec::new() }),
            iterations: 256,
            events: events::WATCHED.to_vec(),
            ..Experiment::default()
        };
        let passes = experiment.extra_copies();
        let sample = |length: u64| Sample {
            surroundings: None,
            cycles: 700 + length * passes,
            spread: 2,
            repeats: 5,
            events: [length * passes, 3, 1, length, 1]
                .map(Some)
                .into_iter()
                .chain([None])
                .collect(),
        };
        let mut samples = [sample(1), sample(2)];
        disturb(&mut samples[1]);
        let outcome = Outcome::Counted(Counts::of(samples));
        Observation {
            campaign_mhz: None,
            best_pace: None,
            is_stale: false,
            experiment,
            expected: Expected { retired: Some(1), is_quiet: true },
            outcome,
            yardstick: None,
        }
        .read(Timing::Pmu)
    }

    #[test]
    fn fixed_costs_cancel_and_raise_no_doubt() {
        let reading = observe(|_| ()).unwrap();
        assert_eq!((reading.cycles, reading.event(events::INST_RETIRED)), (1.0, Some(1.0)));
        assert_eq!((reading.event(events::OP_RETIRED), reading.doubts.len()), (None, 0));
    }

    #[test]
    fn each_kind_of_disturbance_is_named() {
        let doubt = |disturb: fn(&mut Sample)| observe(disturb).unwrap().doubts.join("; ");
        assert!(doubt(|sample| sample.events[0] = Some(60_000)).contains("retired"));
        assert!(doubt(|sample| sample.events[2] = Some(400)).contains("L1D_CACHE_REFILL"));
        assert!(doubt(|sample| sample.events[4] = Some(2)).contains("EXC_TAKEN"));
        assert!(doubt(|sample| sample.spread = 500).contains("disagreed"));
        assert!(doubt(|sample| sample.repeats = 2).contains("too few"));
    }

    #[test]
    fn a_difference_that_is_not_positive_is_no_figure() {
        assert!(observe(|sample| sample.cycles = 700).unwrap_err().contains("no more cycles"));
    }
}
