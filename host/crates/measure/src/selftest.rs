//! Checks at connection that the counters can be believed, and tells an emulator from silicon.

use std::time::Duration;

use codegen::isa::{self, KnownChain};
use codegen::program::Program;
use device::board::{Board, Unchecked};
use types::error::Error;
use types::error::Result;
use types::events::INST_RETIRED;
use types::experiment::{Experiment, InstructionSet, Length, RunState};
use types::outcome::Outcome;
use types::timing::Timing;

const CHAIN_TIMEOUT: Duration = Duration::from_secs(1);
const TOLERANCE: f64 = 0.02;
const ATTEMPTS: usize = 3;
/// Dense vector work that takes this many times as long as diluted work is being held back.
const THROTTLED: f64 = 1.05;

/// No silicon takes fewer cycles over 100,000 `nop`s. An emulator drops them.
const FASTEST_PACE: u64 = 4000;
/// A timer needs longer chains.
const TIMER_STRETCH: u16 = 32;

/// What is under test.
#[derive(Clone, Copy, PartialEq)]
enum Subject {
    Board,
    Simulator,
    Process { is_timed: bool },
}

struct Passed {
    timing: Timing,
    /// How often a simulator had to loop for the adds to come right.
    least_iterations: u32,
}

/// Runs one experiment under a timeout.
type Runner<'a> = dyn FnMut(&Experiment, Duration) -> Result<Outcome> + 'a;

/// The board, if its counters can be believed.
pub fn pass(mut board: Unchecked) -> Result<Board> {
    let (set, subject) = (
        board.instruction_set(),
        match board.is_simulated {
            true => Subject::Simulator,
            false if board.is_under_linux() => Subject::Process { is_timed: board.is_timed() },
            false => Subject::Board,
        },
    );
    match run(set, subject, &mut |experiment, timeout| board.run(experiment, timeout))? {
        Ok(Passed { timing, least_iterations }) => {
            board.loop_at_least(least_iterations);
            let is_throttled = timing == Timing::Pmu
                && throttles(set, &mut |experiment, timeout| board.run(experiment, timeout))?;
            Ok(board.accept(timing, is_throttled))
        }
        Err(cause) => Err(board.refuse(&cause)),
    }
}

/// The inner error is why the board cannot be trusted.
fn run(set: InstructionSet, subject: Subject, run: &mut Runner) -> Result<Result<Passed, String>> {
    let is_simulated = subject == Subject::Simulator;
    let stretch = if subject == (Subject::Process { is_timed: true }) { TIMER_STRETCH } else { 1 };
    let chain = |instruction, copies, iterations: u16| {
        chain(set, instruction, copies, iterations.saturating_mul(stretch))
    };
    // A simulator is too slow for long loops. What it does once it does again, so only a longer
    // chain outweighs a stray miss.
    let (adds, long_loop, deadline) = if is_simulated {
        (
            [1, 4, 16].map(|iterations| chain(KnownChain::Add, 256, iterations)),
            chain(KnownChain::Add, 128, 200),
            Duration::from_micros(1),
        )
    } else {
        (
            [128; ATTEMPTS].map(|iterations| chain(KnownChain::Add, 128, iterations)),
            chain(KnownChain::Add, 128, u16::MAX),
            Duration::from_micros(100),
        )
    };
    let mut verdict = Ok(1);
    for adds in adds {
        verdict = judge_adds(&adds, &run(&adds, CHAIN_TIMEOUT)?).map(|()| adds.iterations);
        if verdict.is_ok() {
            break;
        }
    }
    let iterations = match verdict {
        Ok(iterations) => iterations,
        Err(cause) => return Ok(Err(format!("the self-test failed: {cause}"))),
    };
    // The loop is bounded, so that it ends even if the timer's interrupt never comes.
    if !matches!(subject, Subject::Process { .. })
        && run(&Experiment { repeats: 1, ..long_loop }, deadline)? != Outcome::Timeout
    {
        log::warn!("the timer does not interrupt this board, so an endless loop will hang it");
    }
    if is_simulated {
        return Ok(Ok(Passed { timing: Timing::Model, least_iterations: iterations }));
    }
    // No silicon divides a whole word in one cycle.
    let divides = chain(KnownChain::Divide, 64, 16);
    let mut outcome = Outcome::Disturbed;
    for _ in 0..ATTEMPTS {
        if outcome == Outcome::Disturbed {
            outcome = run(&divides, CHAIN_TIMEOUT)?;
        }
    }
    let Some((cycles, _)) = costs(&divides, &outcome) else {
        return Ok(Err("the self-test failed: a chain of divisions could not be timed".to_owned()));
    };
    let emulated = cycles < 1.5 || outcome.surroundings().any(|it| it.pace < FASTEST_PACE);
    let timing = if emulated { Timing::Instructions } else { Timing::Pmu };
    Ok(Ok(Passed { timing, least_iterations: 1 }))
}

/// Whether the core steadily slows dense vector work to cap its power, as a Pi 5 may. Nothing else
/// lets the same work finish sooner with a chain of adds mixed in.
fn throttles(set: InstructionSet, run: &mut Runner) -> Result<bool> {
    let isa = isa::of(set);
    let (Some(dense), adds) = (isa.dense_vectors(), isa.known_chain(KnownChain::Add)) else {
        return Ok(false);
    };
    let mut time = |adds_in_four: usize| {
        let add = isa.split(&adds.body.bytes)[0];
        let group = |four: &[&[u8]]| [four.concat(), add.repeat(adds_in_four)].concat();
        let body = isa.split(&dense.body.bytes).chunks(4).flat_map(group).collect();
        let experiment =
            looped(set, [&dense.setup.bytes[..], &adds.setup.bytes].concat(), body, 4, 2048);
        Ok::<_, Error>(
            costs(&experiment, &run(&experiment, CHAIN_TIMEOUT)?).map(|(cycles, _)| cycles),
        )
    };
    for _ in 0..ATTEMPTS {
        let Some(undiluted) = time(0)? else { return Ok(false) };
        let diluted = [time(3)?, time(4)?, time(6)?];
        if !diluted.into_iter().flatten().any(|cycles| cycles * THROTTLED < undiluted) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn judge_adds(adds: &Experiment, outcome: &Outcome) -> Result<(), String> {
    let near_one = |cost: f64| (cost - 1.0).abs() <= TOLERANCE;
    let is_dead = matches!(outcome, Outcome::Counted(counts) if counts.samples[1].cycles == 0);
    match (outcome, costs(adds, outcome)) {
        (Outcome::Fault(fault), _) => Err(format!("a chain of adds ended in: {}", fault.cause)),
        (Outcome::Disturbed, _) => Err(
            "other work, or a clock that never settles, disturbed every run; try another --core"
                .into(),
        ),
        (_, None) => Err("a chain of adds timed out, so the timer's rate must be wrong".into()),
        _ if is_dead => Err("the cycle counter does not advance; secure firmware or a hypervisor \
             has probably prohibited counting (MDCR_EL3, MDCR_EL2 or the NIDEN signal)"
            .into()),
        (_, Some((cycles, _))) if !near_one(cycles) => Err(format!(
            "a dependent add took {cycles:.2} cycles, not 1.00; an emulator needs \
                 `-icount shift=0`, and a board needs its core to itself"
        )),
        (_, Some((_, Some(retired)))) if !near_one(retired) => Err(format!(
            "an add counted as {retired:.2} retired instructions; secure firmware or a hypervisor \
             has probably prohibited event counting"
        )),
        _ => Ok(()),
    }
}

/// The cycles of one instruction of a chain, and how many retire for it.
fn costs(chain: &Experiment, outcome: &Outcome) -> Option<(f64, Option<f64>)> {
    let Outcome::Counted(counts) = outcome else { return None };
    let [shorter, longer] = &counts.samples;
    let each = |(from, to): (u64, u64)| (to as f64 - from as f64) / chain.extra_copies() as f64;
    Some((each((shorter.cycles, longer.cycles)), shorter.events[0].zip(longer.events[0]).map(each)))
}

fn chain(set: InstructionSet, instruction: KnownChain, copies: u16, iterations: u16) -> Experiment {
    let Program { setup, body, .. } = isa::of(set).known_chain(instruction);
    looped(set, setup.bytes, body.bytes, copies, iterations)
}

fn looped(
    set: InstructionSet,
    setup: Vec<u8>,
    body: Vec<u8>,
    copies: u16,
    iterations: u16,
) -> Experiment {
    let isa = isa::of(set);
    let counter = isa.loop_counter();
    let length = |copies: u16| Length {
        copies,
        tail: isa.tail(Some(counter), body.len() * usize::from(copies)).bytes,
    };
    let start = isa.start_loop(counter, iterations.into()).bytes;
    Experiment {
        setup: [setup, start].concat(),
        reset: Vec::new(),
        lengths: [length(copies), length(2 * copies)],
        body,
        iterations: iterations.into(),
        repeats: 5,
        state: RunState { isa: set, ..RunState::default() },
        fills: Vec::new(),
        mappings: Vec::new(),
        events: vec![INST_RETIRED],
        read_registers: false,
        ..Experiment::default()
    }
}

#[cfg(test)]
mod tests {
    use types::outcome::{Counts, Sample};

    use super::*;

    /// The verdict on a core with these costs in cycles, which counts `retired` for an instruction.
    fn verdict(add: u64, divide: u64, retired: u64) -> Result<Timing, String> {
        let adds = isa::of(InstructionSet::A64).known_chain(KnownChain::Add);
        let mut core = |chain: &Experiment, timeout| {
            let cost = if chain.body == adds.body.bytes { add } else { divide };
            let samples = chain.lengths.each_ref().map(|length| {
                let executed = u64::from(length.copies) * u64::from(chain.iterations) + 30;
                let events = vec![Some(executed * retired)];
                Sample {
                    surroundings: None,
                    cycles: executed * cost,
                    spread: 0,
                    repeats: 5,
                    events,
                }
            });
            let counted = Outcome::Counted(Counts::of(samples));
            Ok(if timeout < CHAIN_TIMEOUT { Outcome::Timeout } else { counted })
        };
        run(InstructionSet::A64, Subject::Board, &mut core).unwrap().map(|passed| passed.timing)
    }

    #[test]
    fn a_simulator_loops_until_a_stray_miss_no_longer_counts() {
        let iterations = |stray: u64| {
            let mut core = |chain: &Experiment, _| {
                let samples = [0, 1].map(|length| {
                    let adds =
                        u64::from(chain.lengths[length].copies) * u64::from(chain.iterations);
                    Sample {
                        surroundings: None,
                        cycles: adds + stray * length as u64,
                        events: vec![Some(adds)],
                        spread: 0,
                        repeats: 5,
                    }
                });
                Ok(Outcome::Counted(Counts::of(samples)))
            };
            let verdict = run(InstructionSet::A64, Subject::Simulator, &mut core).unwrap();
            verdict.ok().map(|passed| passed.least_iterations)
        };
        assert_eq!([0, 15, 41, 500].map(iterations), [Some(1), Some(4), Some(16), None]);
    }

    #[test]
    fn silicon_emulators_and_dead_counters_are_told_apart() {
        assert_eq!(verdict(1, 12, 1), Ok(Timing::Pmu));
        assert_eq!(verdict(1, 1, 1), Ok(Timing::Instructions));
        assert!(verdict(0, 0, 0).unwrap_err().contains("does not advance; secure firmware"));
        assert!(verdict(1, 12, 0).unwrap_err().contains("prohibited event counting"));
        assert!(verdict(4, 4, 1).unwrap_err().contains("took 4.00 cycles"));
    }

    #[test]
    fn a_clock_other_than_the_profiles_fails_the_self_test() {
        let mut profile = device::profile::Profile::load("qemu-mps2-an386").unwrap();
        let chip = &mut profile.cortex_m.as_mut().unwrap().chip;
        chip.clock_hz = (chip.clock_hz.get() / 5).try_into().unwrap();
        let board = Unchecked::emulate(&profile, &Default::default()).unwrap();
        let error = pass(board).err().unwrap().to_string();
        assert!(error.contains("a dependent add took"), "{error}");
    }

    #[test]
    fn a_core_that_holds_back_dense_vector_work_is_found_out() {
        // Two vector pipes, cut to `share` of their rate when over three quarters busy.
        let core = |share: f64| {
            move |experiment: &Experiment, _| {
                let words =
                    experiment.body.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
                let vectors = words.filter(|word| word >> 25 & 7 == 7).count() as f64;
                let free = (vectors / 2.0).max(experiment.body.len() as f64 / 4.0 - vectors);
                let cycles = if vectors / 2.0 > 0.75 * free { free / share } else { free };
                let sample = |length: &Length| {
                    let passes = f64::from(length.copies) * f64::from(experiment.iterations);
                    Sample {
                        surroundings: None,
                        cycles: (cycles * passes) as u64,
                        spread: 0,
                        repeats: 5,
                        events: vec![None],
                    }
                };
                let samples = experiment.lengths.each_ref().map(sample);
                Ok(Outcome::Counted(Counts::of(samples)))
            }
        };
        assert_eq!(throttles(InstructionSet::A64, &mut core(0.4)), Ok(true));
        assert_eq!(throttles(InstructionSet::A64, &mut core(1.0)), Ok(false));
    }
}
