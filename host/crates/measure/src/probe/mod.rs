//! Probes of a core's caches, TLBs, predictors and queues.
//!
//! Each chooses its next points from the times so far, so a resumed campaign asks for the same ones.

mod back_end;
mod branches;
mod caches;
mod elimination;
mod fetch;
mod forwarding;
mod meter;
mod prober;
mod sweep;
#[cfg(test)]
mod synthetic;
#[cfg(test)]
mod tests;
mod tlbs;
mod traffic;

use device::board::LinkOptions;
use results::store::DueProbe;
use types::error::Result;
use types::experiment::InstructionSet;
use types::probe::Probes;
use types::suggest;

use self::meter::{BenchMeter, Meter};
use self::prober::{Probe, Prober};
use crate::campaign::{Bench, RunChoices};
use crate::sim::Sim;

const fn probe(name: &'static str, run: prober::Run, findings: &'static [&'static str]) -> Probe {
    Probe { name, findings, run, suits_llvm: false }
}

#[rustfmt::skip]
const PROBES: &[Probe] = &[
    probe("line", caches::line, &["line.bytes"]),
    Probe { suits_llvm: true, ..probe("load", caches::load, &["l1d.cycles"]) },
    probe("caches", caches::levels, &["l1d.bytes", "l2.bytes", "l2.cycles", "l3.bytes", "l3.cycles", "dram.cycles", "dram.nanoseconds"]),
    probe("ways", caches::ways, &["l1d.ways", "l2.ways", "l3.ways"]),
    probe("bandwidth", traffic::bandwidth, &["l1d.bytes_per_cycle", "l2.bytes_per_cycle", "l3.bytes_per_cycle", "dram.bytes_per_cycle"]),
    probe("parallel misses", traffic::parallel_misses, &["dram.parallel_misses"]),
    probe("store forwarding", forwarding::matrix, &["store_forwarding.cycles", "store_forwarding.failed_cycles"]),
    probe("data TLBs", tlbs::data, &["dtlb1.entries", "dtlb1.bytes", "dtlb2.entries", "dtlb2.bytes", "dtlb2.cycles"]),
    probe("fetch", fetch::cache, &["l1i.bytes", "fetch.width"]),
    probe("instruction TLB", tlbs::instruction, &["itlb1.entries"]),
    probe("target buffers", branches::target_buffers, &["taken_branches.per_cycle", "btb1.entries", "btb2.entries", "btb3.entries"]),
    probe("return stack", branches::return_stack, &["return_stack.entries"]),
    probe("misprediction", branches::misprediction, &["mispredict.cycles"]),
    probe("loop alignment", fetch::loop_alignment, &["loop_alignment.cycles", "loop_alignment.bytes"]),
    Probe { suits_llvm: true, ..probe("queues", back_end::queues, &["window.entries", "load_queue.entries", "store_queue.entries", "int_registers.entries", "vector_registers.entries"]) },
    Probe { suits_llvm: true, ..probe("elimination", elimination::moves_and_zeros, &["int_move.eliminated", "vector_move.eliminated", "int_zero.eliminated", "vector_zero.eliminated"]) },
];

/// The findings that a user asked for.
pub struct Wanted(Vec<&'static str>);

impl Wanted {
    pub fn names() -> Vec<&'static str> {
        PROBES.iter().flat_map(|probe| probe.findings).copied().collect()
    }

    /// Each name is a finding's, or the part before its dot. None stands for all.
    pub fn named(names: &[String]) -> Result<Wanted> {
        let all = || Wanted::names().into_iter();
        let spellings =
            |finding: &'static str| [finding, finding.split('.').next().unwrap_or_default()];
        let is_meant = |finding, name: &String| {
            spellings(finding).iter().any(|it| it.eq_ignore_ascii_case(name))
        };
        if let Some(unknown) =
            names.iter().find(|name| !all().any(|finding| is_meant(finding, name)))
        {
            return Err(suggest::unknown("probe", unknown, all().flat_map(spellings)));
        }
        Ok(Wanted(
            all()
                .filter(|finding| {
                    names.is_empty() || names.iter().any(|name| is_meant(finding, name))
                })
                .collect(),
        ))
    }

    fn probes(&self) -> impl Iterator<Item = &'static Probe> {
        PROBES.iter().filter(|probe| probe.findings.iter().any(|finding| self.0.contains(finding)))
    }

    pub fn count(&self) -> usize {
        self.probes().count()
    }

    /// Leaves out what only served to find the rest.
    fn narrow(&self, mut found: Probes) -> Probes {
        found.findings.retain(|finding| self.0.contains(&finding.name.as_str()));
        found
    }
}

/// Runs the probes, and stores what each finds as it ends. `progress` hears of each that was asked for.
pub fn run(
    bench: &mut Bench,
    wanted: &Wanted,
    repeats: Option<u8>,
    progress: &mut dyn FnMut(),
) -> Result<Probes> {
    let store = &bench.store;
    store.transaction(|| {
        wanted.probes().try_for_each(|probe| store.put(&DueProbe(probe.name.to_owned())))
    })?;
    run_on(&mut BenchMeter::new(bench, repeats)?, wanted, progress)
}

/// What LLVM's model of `cpu` shows.
pub fn of_model(cpu: &str, set: InstructionSet, wanted: &Wanted) -> Result<Probes> {
    let core = Sim::new(cpu, set, &LinkOptions::default())?;
    run(
        &mut Bench::open(Box::new(core), set, &RunChoices::default(), None)?,
        wanted,
        None,
        &mut || (),
    )
}

fn run_on(meter: &mut dyn Meter, wanted: &Wanted, progress: &mut dyn FnMut()) -> Result<Probes> {
    let (mut prober, mut records) = (Prober::new(meter, PROBES), Vec::new());
    for probe in wanted.probes() {
        records.push(prober.record(probe)?.clone());
        progress();
    }
    Ok(wanted.narrow(Probes::joined(records)))
}
