use std::time::Duration;

use codegen::isa::kernel::Kernel;
use codegen::plan::ProbePlanner;
use device::board::{LinkOptions, Unchecked};
use rayon::prelude::*;
use shared::caches::Cache;
use shared::region::Role;
use types::experiment::{Contents, InstructionSet, Pattern};
use types::probe::Finding;
use types::timing::Timing;

use super::caches::LEVELS;
use super::meter::{Made, Sample, Subject};
use super::synthetic::Synthetic;
use super::*;
use crate::campaign::RunChoices;
use crate::connect;

const SEEDS: u64 = 16;

fn probe_all(meter: &mut dyn Meter) -> Probes {
    run_on(meter, &Wanted::named(&[]).unwrap(), &mut || ()).unwrap()
}

fn truths(core: &Synthetic) -> Vec<(String, f64)> {
    let of_caches = LEVELS.iter().zip(&core.caches).flat_map(|(level, cache)| {
        [("bytes", cache.bytes), ("ways", cache.ways), ("cycles", cache.cycles)]
            .map(|(unit, value)| (format!("{level}.{unit}"), value))
    });
    core.sizes.iter().map(|&(name, value)| (name.to_owned(), value)).chain(of_caches).collect()
}

#[test]
fn seeded_cores_are_recovered_under_noise() {
    let check = |seed: u64| {
        let mut core = Synthetic::seeded(seed);
        core.subject.is_shared = seed % 4 == 3;
        let found = probe_all(&mut core);
        let mut faults = Vec::new();
        for (name, truth) in truths(&core) {
            let finding = found.finding(&name).unwrap();
            let may_lack = name.ends_with("ways") && core.subject.is_shared;
            let holds =
                finding.range().map_or(may_lack, |[low, high]| (low..=high).contains(&truth));
            // A cache's ways may be those of the one before it too, and Linux blurs every size.
            let is_near = name.ends_with("ways")
                || core.subject.is_shared
                || finding.value.is_none_or(|it| (it - truth).abs() <= 0.15 * truth);
            faults.extend(
                (!holds || !is_near).then(|| format!("seed {seed}: {truth} is not {finding:?}")),
            );
        }
        for absent in
            ["btb3.entries"].into_iter().chain((core.caches.len() == 2).then_some("l3.bytes"))
        {
            faults.extend(
                found
                    .finding(absent)
                    .filter(|it| it.value.is_some())
                    .map(|it| format!("seed {seed}: {it:?}")),
            );
        }
        faults
    };
    let faults: Vec<_> = (0..SEEDS).into_par_iter().flat_map(check).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn window_of(meter: &mut dyn Meter) -> Finding {
    let wanted = Wanted::named(&["window".to_owned()]).unwrap();
    run_on(meter, &wanted, &mut || ()).unwrap().findings.remove(0)
}

#[test]
fn neither_shared_registers_nor_shared_entries_pass_for_the_window() {
    for seed in 0..300 {
        let mut core = Synthetic::seeded(seed);
        let finding = window_of(&mut core);
        let [low, high] = finding.range().unwrap();
        assert!((low..=high).contains(&core.size("window.entries")), "{seed}: {finding:?}");
    }
}

/// Some numbers of fillers take two cycles more, and some past the window's edge hardly more, as gem5's do.
struct Wobbling(Synthetic);

impl Meter for Wobbling {
    fn subject(&self) -> Subject {
        self.0.subject()
    }

    fn time(&mut self, kernels: &[Kernel]) -> Result<Vec<Result<Sample, String>>> {
        let mut samples = self.0.time(kernels)?;
        for (kernel, sample) in kernels.iter().zip(samples.iter_mut().flatten()) {
            if let Kernel::Shadow { links: links @ 1.., fillers } = kernel {
                let count: u32 = fillers.iter().map(|(_, count)| count).sum();
                let past = f64::from(count + 2) - self.0.size("window.entries");
                if (5.0..12.0).contains(&past) {
                    let fitting = Kernel::Shadow { links: *links, fillers: Vec::new() };
                    sample.cycles = self.0.run(&fitting).0 + 3.2;
                } else if count % 16 >= 12 {
                    sample.cycles += 2.2;
                }
            }
        }
        Ok(samples)
    }
}

#[test]
fn a_wobble_of_two_cycles_does_not_move_the_windows_edge() {
    for seed in 0..8 {
        let mut core = Wobbling(Synthetic::seeded(seed));
        let finding = window_of(&mut core);
        let [low, high] = finding.range().unwrap();
        assert!((low..=high).contains(&core.0.size("window.entries")), "{seed}: {finding:?}");
        assert!(high < 1.3 * low || !finding.warnings.is_empty(), "{seed}: {finding:?}");
    }
}

#[test]
fn a_size_is_held_against_what_the_registers_claim() {
    let mut core = Synthetic::seeded(0);
    let claim = |level, bytes: f64| Cache {
        level,
        holds_data: true,
        bytes: bytes as u64,
        line_bytes: 0,
        ways: 0,
    };
    core.subject.claims = vec![claim(1, core.caches[0].bytes), claim(2, 262_144.0)];
    let found = run_on(
        &mut core,
        &Wanted::named(&["l1d.bytes", "L2.bytes"].map(str::to_owned)).unwrap(),
        &mut || (),
    )
    .unwrap();
    let [first, second] = &found.findings[..] else { panic!("{found:?}") };
    assert_eq!((first.claimed, first.warnings.len()), (first.value, 0));
    assert_eq!(second.warnings, ["the core's registers claim 256 KiB"]);
}

fn bench_of(board: device::board::Board) -> Bench {
    Bench::open(Box::new(board), InstructionSet::A64, &RunChoices::default(), None).unwrap()
}

/// It runs on QEMU, and says that it is a simulator, so that nothing is blanked for being emulated.
struct Disguised<'a>(BenchMeter<'a>);

impl Meter for Disguised<'_> {
    fn subject(&self) -> Subject {
        Subject {
            made: Made::Simulator,
            data_bytes: 1 << 20,
            code_bytes: 256 << 10,
            ..self.0.subject()
        }
    }

    fn time(&mut self, kernels: &[Kernel]) -> Result<Vec<Result<Sample, String>>> {
        self.0.time(kernels)
    }
}

#[test]
fn the_analysis_itself_finds_no_size_in_an_emulators_curves() {
    let mut bench = bench_of(connect::on_qemu("cortex-a72", &LinkOptions::default()).unwrap());
    let found = probe_all(&mut Disguised(BenchMeter::new(&mut bench, None).unwrap()));
    let is_size = |finding: &&Finding| ["bytes", "entries", "ways"].contains(&finding.unit());
    let sizes: Vec<_> =
        found.findings.iter().filter(is_size).filter(|it| it.value.is_some()).collect();
    assert!(
        sizes.is_empty() && found.finding("mispredict.cycles").unwrap().value.is_none(),
        "{sizes:?}"
    );
}

/// A synthetic core decides the points and their cycles. QEMU runs them at silicon's sizes, for the bytes.
struct Costed<'a> {
    core: Synthetic,
    line: BenchMeter<'a>,
    planner: ProbePlanner,
    seen: std::collections::HashSet<Kernel>,
    cycles: f64,
}

impl Meter for Costed<'_> {
    fn subject(&self) -> Subject {
        Subject { data_bytes: self.line.subject().data_bytes, ..self.core.subject() }
    }

    fn time(&mut self, kernels: &[Kernel]) -> Result<Vec<Result<Sample, String>>> {
        assert!(self.line.time(kernels)?.iter().all(Result::is_ok));
        for kernel in kernels.iter().filter(|&kernel| self.seen.insert(kernel.clone())) {
            let planned = self.planner.plan(kernel).unwrap();
            let experiment = &planned.trial.experiment;
            let passes = (experiment.extra_copies() + 2 * u64::from(experiment.iterations))
                * (u64::from(experiment.repeats) + 1);
            self.cycles += passes as f64 * f64::from(planned.units) * self.core.run(kernel).0;
            for region in &experiment.regions {
                let Contents::Pattern(Pattern::Spaced { stride, .. }) = region.contents else {
                    continue;
                };
                // Filling, flushing twice and reading take six instructions a slot, and overlap four misses. Code is written and flushed twice.
                let visits = if let Role::Settled { reads, .. } = region.role {
                    f64::from(reads) + 3.0
                } else {
                    4.0
                };
                let lines = region.bytes / if region.role.is_code() { 64 } else { stride };
                let miss = self.core.load(lines.max(1), 64).0 / 4.0;
                self.cycles +=
                    visits * (6.0 * f64::from(region.bytes / stride) + miss * f64::from(lines));
            }
        }
        self.core.time(kernels)
    }
}

#[test]
#[ignore = "emulates billions of instructions; `make check-probes` runs it"]
fn all_probes_take_under_a_minute_on_a_board() {
    const USB_SECONDS: f64 = 0.016;
    let has_three_slow_levels =
        |core: &Synthetic| core.caches.len() == 3 && core.size("dram.cycles") == 400.0;
    let core = (0..).map(Synthetic::seeded).find(has_three_slow_levels).unwrap();
    let options =
        LinkOptions { patience: Some(Duration::from_secs(300)), ..LinkOptions::default() };
    let board = Unchecked::on_qemu("cortex-a72", &options).unwrap().accept(Timing::Pmu, false);
    let mut bench = bench_of(board);
    let planner = ProbePlanner::new(bench.target.description(), InstructionSet::A64).unwrap();
    let mut costed = Costed {
        core,
        line: BenchMeter::new(&mut bench, None).unwrap(),
        planner,
        seen: Default::default(),
        cycles: 0.0,
    };
    probe_all(&mut costed);
    let (experiments, core_seconds, ram) =
        (costed.seen.len(), costed.cycles / 1.5e9, costed.subject().data_bytes >> 20);
    let traffic = bench.target.traffic();
    // QEMU counts none of the witnesses, of which an experiment has up to three.
    let bytes = traffic.bytes_sent + traffic.bytes_received + 24 * experiments as u64;
    let (wire, waits) = (bytes as f64 / 11_520.0, traffic.round_trips as f64 * USB_SECONDS);
    println!(
        "{experiments} experiments in {ram} MiB: {core_seconds:.1} s on the core, {wire:.1} s for {bytes} bytes, {waits:.1} s for {} round trips",
        traffic.round_trips
    );
    assert!(ram > 280 && core_seconds + wire + waits < 60.0);
}
