//! The same for A32, T32 and Helium, whose faults must be contained too.

use codegen::catalog::Catalog;
use codegen::float::Format;
use codegen::isa::arm32::text::{mnemonic, types};
use codegen::isa::arm32::{A32, T32};
use codegen::isa::values::CHANGES_FORMAT;
use codegen::isa::{self, Isa, Syntax};
use codegen::options::Options;
use codegen::plan::{Plan, Planner, Sizing};
use device::board::LinkOptions;
use device::profile::Profile;
use device::target::Target;
use llvm::mc::Mc;
use shared::layout::{DATA_ADDRESS, DATA_BYTES};
use types::experiment::Experiment;
use types::form::Form;
use types::outcome::{Outcome, Registers};
use types::trial::Trial;

use super::body;
use crate::connect;

/// Checks the address, or the floats, that `line` was left with. Gives whether it had either.
fn check_values(line: &str, registers: &Registers) -> bool {
    let mentions = T32.mentions(line);
    let base = mentions.iter().find(|mention| line[..mention.digits.start].ends_with(" [r"));
    if let Some(base) = base {
        let pointer = registers.general[usize::from(base.number)] & 0xffff_ffff;
        assert!((DATA_ADDRESS..DATA_ADDRESS + u64::from(DATA_BYTES)).contains(&pointer), "{line}");
        return true;
    }
    let (&[('f', bytes)], Some(result)) = (&types(line)[..], mentions.first()) else {
        return false;
    };
    let first = u32::from(result.number * result.width);
    let vector = registers.vector[first as usize / 4] >> (first % 4 * 32);
    let lanes = if result.width == 1 { 1 } else { 4 * u32::from(result.width) / bytes };
    for lane in 0..lanes {
        let bits = (vector >> (8 * bytes * lane)) as u64;
        assert!(Format::of_size(bytes).unwrap().is_normal(bits), "{vector:#x} after {line}");
    }
    true
}

#[test]
fn pointers_stay_in_the_data_and_floats_stay_normal_for_as_long_as_silicon_runs() {
    let patterns = [
        "t2LDR*",
        "t2STR*",
        "VLD[14]d32*",
        "VST2q16*",
        "VADD[HSD]",
        "VSUB[SD]",
        "VNMUL?",
        "VDIV?",
        "VSQRT?",
        "VML[AS][SD]",
        "VFNM[AS][SD]",
        "VFMAhq",
        "VMLAslfq",
        "VMULfd",
        "VRECPSfq",
        "VMINfq",
        "VPADDf",
    ];
    let catalog = Catalog::built_in(T32.set()).unwrap();
    let mut board = connect::on_qemu("max", &LinkOptions::default()).unwrap();
    let features = ["mclass", "pre-v8"].map(|name| (name.to_owned(), false)).into();
    let sizing = Sizing { repeats: Some(1), events: Vec::new(), ..Sizing::for_silicon() };
    let planner =
        Planner { isa: &T32, options: Options { features, ..Options::default() }, sizing };
    let mut checked = 0;
    for form in catalog.select(&patterns.map(str::to_owned)).unwrap() {
        let Plan { recipe, trials } = planner.plan(form);
        let main = &recipe.cases[0];
        if main.warnings.iter().any(|warning| warning == CHANGES_FORMAT) {
            continue;
        }
        for benchmark in
            main.throughput.iter().chain(main.latency.iter().flat_map(|pair| &pair.chain))
        {
            let trial = trials.iter().find(|trial| trial.key == benchmark.experiment).unwrap();
            let experiment = Experiment { read_registers: true, ..trial.experiment.clone() };
            let outcome = board.run_all(&[&experiment]).unwrap().remove(0);
            let Outcome::Counted(counts) = outcome else { panic!("{outcome:?} {}", trial.listing) };
            let (body, registers) = (body(trial), counts.registers.unwrap());
            let own = body.iter().filter(|line| mnemonic(line) == mnemonic(&main.asm));
            checked += own.filter(|line| check_values(line, &registers)).count();
        }
    }
    assert!(checked > 1000, "{checked}");
}

/// One board takes hostile code in both sets, and then times A64 exactly.
#[test]
fn faults_and_endless_loops_are_contained() {
    let mut board = connect::on_qemu("max", &LinkOptions::default()).unwrap();
    let sizing = Sizing::for_target(board.description());
    let mut run = |isa: &dyn Isa, source: &str| {
        let mut program = isa.yardstick();
        program.body.bytes = Mc::new(isa.dialect()).unwrap().assemble(source, "a test").unwrap();
        let experiment = sizing.trial(&program).experiment;
        match board.run_all(&[&experiment]).unwrap().remove(0) {
            Outcome::Counted(counts) => {
                let cycles = counts.samples[1].cycles - counts.samples[0].cycles;
                format!("{} cycles", cycles as f64 / experiment.extra_copies() as f64)
            }
            Outcome::Fault(fault) => fault.to_string(),
            other => format!("{other:?}"),
        }
    };
    for (isa, source, outcome) in [
        (
            A32,
            "nop; udf #0",
            "undefined instruction (unknown to this core, or privileged) at offset 4",
        ),
        (A32, "mov r0, #0; bx r0", "unmapped address on a jump to 0x0"),
        (A32, "mov sp, #0; setend be; 1: b 1b", "Timeout"),
        (A32, "mrc p15, 0, r0, c1, c0, 0", "undefined instruction"),
        (A32, "bkpt #3", "breakpoint (bkpt #3)"),
        (T32, "nop; svc #7", "supervisor call (svc #7) at offset 2"),
        (
            T32,
            "movs r0, #0; itttt eq; nopeq; ldreq r0, [r0]; nopeq; nopeq",
            "read of 0x0 at offset 6",
        ),
        (T32, "cmp r0, r0; itt eq; .inst.n 0xde00; .inst.n 0xbf00", "privileged) at offset 4"),
        (T32, "1: cmp r0, r0; ittt eq; nopeq; nopeq; beq 1b", "Timeout"),
        (T32, "mov r0, pc; str r0, [r0]", "permission fault on a write"),
    ] {
        let seen = run(&isa, source);
        assert!(seen.contains(outcome), "{source}: {seen}");
        assert_eq!(run(&T32, "adds r0, r0, r1; it eq; moveq r2, r3"), "3 cycles", "{source}");
        assert_eq!(run(isa::ALL[0], "add x0, x0, x1; ldr x2, [sp]"), "2 cycles", "{source}");
    }
}

#[test]
fn heliums_floats_stay_normal_along_a_long_chain() {
    let profile = Profile::load("qemu-mps3-an547").unwrap();
    let mut board = connect::emulate(&profile, &LinkOptions::default()).unwrap();
    let sizing = Sizing { iterations: Some(4), ..Sizing::for_target(board.description()) };
    let names = ["vadd", "vsub", "vmul", "vfma", "vfms", "vfmas", "vcmla", "vcadd", "vmaxnmv"];
    let is_half = |form: &Form| {
        form.opcode.starts_with("MVE_")
            && names.contains(&form.mnemonic.as_str())
            && form.instances[0].text.contains(".f16")
    };
    let planner = Planner { isa: &T32, options: Options::default(), sizing };
    let forms = Catalog::built_in(T32.set()).unwrap().forms.into_iter().filter(is_half);
    let trials: Vec<_> = forms.flat_map(|form| planner.plan(&form).trials).collect();
    assert!(trials.len() > 50);
    let watched = |trial: &Trial| Experiment { read_registers: true, ..trial.experiment.clone() };
    let experiments: Vec<_> = trials.iter().map(watched).collect();
    let outcomes = board.run_all(&experiments.iter().collect::<Vec<_>>()).unwrap();
    for (trial, outcome) in trials.iter().zip(outcomes) {
        let Outcome::Counted(counts) = outcome else { panic!("{outcome:?}") };
        let vectors = counts.registers.unwrap().vector;
        let lanes = vectors
            .iter()
            .flat_map(|vector| (0..8).map(move |lane| (vector >> (16 * lane)) as u16));
        // A register that is never used stays zero.
        let is_sound = |lane: u16| lane == 0 || Format::of_size(2).unwrap().is_normal(lane.into());
        assert!(lanes.into_iter().all(is_sound), "{vectors:x?}\n{}", trial.listing);
    }
}
