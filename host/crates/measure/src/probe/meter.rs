//! Timing kernels on the bench, which keeps every one in the campaign.

use codegen::isa::kernel::Kernel;
use codegen::plan::{PlannedKernel, ProbePlanner};
use shared::caches::Cache;
use types::description::TargetDescription;
use types::error::Result;
use types::key::Key;
use types::outcome::Outcome;
use types::probe::ProbeRecord;
use types::timing::{Environment, Timing};

use crate::campaign::Bench;

/// The registers in which a clocked kernel leaves its ticks, and how many make a second.
const CLOCK_REGISTERS: [usize; 2] = [20, 21];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Made {
    Silicon,
    /// It has caches and predictors, but is too slow for long sweeps.
    Simulator,
    /// It runs the code, and its times mean nothing.
    Emulator,
    LlvmModel,
}

/// What the probes need to know of a target.
#[derive(Debug, Clone)]
pub struct Subject {
    pub made: Made,
    pub is_timed: bool,
    /// An operating system places the pages.
    pub is_shared: bool,
    pub data_bytes: u32,
    pub code_bytes: u32,
    /// 0 on a Cortex-M.
    pub page_bytes: u32,
    pub claims: Vec<Cache>,
}

/// Figures for one unit of a kernel's work.
#[derive(Debug, Clone)]
pub struct Sample {
    pub cycles: f64,
    pub events: Vec<(u16, f64)>,
    pub doubts: Vec<String>,
    pub nanoseconds_a_cycle: Option<f64>,
    pub experiment: Key,
}

pub trait Meter {
    fn subject(&self) -> Subject;

    /// Each kernel's figures, or why it has none.
    fn time(&mut self, kernels: &[Kernel]) -> Result<Vec<Result<Sample, String>>>;

    fn keep(&mut self, _: &ProbeRecord) -> Result<()> {
        Ok(())
    }
}

impl Subject {
    pub fn of(target: &TargetDescription, code_bytes: u32) -> Subject {
        Subject {
            made: match target.timing {
                _ if target.is_hardware() => Made::Silicon,
                _ if target.is_llvm_model() => Made::LlvmModel,
                Timing::Model => Made::Simulator,
                Timing::Pmu | Timing::Timer | Timing::Instructions => Made::Emulator,
            },
            is_timed: target.timing == Timing::Timer,
            is_shared: target.environment == Environment::Linux,
            data_bytes: target.memory.arena.bytes.min(u32::MAX.into()) as u32,
            code_bytes,
            page_bytes: target.memory.page_bytes,
            claims: target.caches.clone(),
        }
    }

    pub fn is_microcontroller(&self) -> bool {
        self.page_bytes == 0
    }

    pub fn claim(&self, level: usize, holds_data: bool) -> Option<&Cache> {
        self.claims
            .iter()
            .find(|cache| (usize::from(cache.level), cache.holds_data) == (level, holds_data))
    }
}

pub struct BenchMeter<'a> {
    bench: &'a mut Bench,
    planner: ProbePlanner,
}

impl<'a> BenchMeter<'a> {
    pub fn new(bench: &'a mut Bench, repeats: Option<u8>) -> Result<BenchMeter<'a>> {
        let mut planner = ProbePlanner::new(bench.target.description(), bench.store.identity.isa)?;
        planner.repeats = repeats.unwrap_or(planner.repeats);
        Ok(BenchMeter { bench, planner })
    }

    fn read(
        &self,
        PlannedKernel { trial, units }: &PlannedKernel,
    ) -> Result<Result<Sample, String>> {
        let (store, units) = (&self.bench.store, f64::from(*units));
        let observation = store.observation(trial.key)?;
        Ok(observation.read(store.identity.timing).map(|reading| Sample {
            cycles: reading.cycles / units,
            events: reading
                .events
                .iter()
                .filter_map(|&(event, count)| Some((event, count? / units)))
                .collect(),
            doubts: reading.doubts,
            nanoseconds_a_cycle: nanoseconds_a_cycle(&observation.outcome),
            experiment: trial.key,
        }))
    }
}

fn nanoseconds_a_cycle(outcome: &Outcome) -> Option<f64> {
    let Outcome::Counted(counts) = outcome else { return None };
    let registers = &counts.registers.as_ref()?.general;
    let [ticks, hz] = CLOCK_REGISTERS.map(|number| registers[number] as f64);
    // The ticks are the last repeat's, which is nearer to the median than to the fastest.
    let cycles = counts.samples[1].cycles + counts.samples[1].spread;
    (ticks > 0.0 && hz > 0.0).then(|| 1e9 * ticks / hz / cycles as f64)
}

impl Meter for BenchMeter<'_> {
    fn subject(&self) -> Subject {
        Subject::of(self.bench.target.description(), self.planner.code_bytes)
    }

    fn time(&mut self, kernels: &[Kernel]) -> Result<Vec<Result<Sample, String>>> {
        let plans: Vec<_> = kernels.iter().map(|kernel| self.planner.plan(kernel)).collect();
        self.bench
            .run(&Vec::from_iter(plans.iter().flatten().map(|plan| &plan.trial)), |_, _| Ok(()))?;
        let read = |(kernel, plan): (&Kernel, &Option<PlannedKernel>)| {
            let Some(plan) = plan else {
                return Ok(Err("this core cannot run the probe".to_owned()));
            };
            let sample = self.read(plan)?;
            log::debug!("{kernel:?}: {:?}", sample.as_ref().map(|it| (it.cycles, &it.events)));
            Ok(sample)
        };
        kernels.iter().zip(&plans).map(read).collect()
    }

    fn keep(&mut self, record: &ProbeRecord) -> Result<()> {
        self.bench.store.finish_probe(record)
    }
}
