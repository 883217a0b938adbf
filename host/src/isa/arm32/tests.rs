//! Checks of the generated code over the whole of both catalogs.

use std::collections::{BTreeMap, BTreeSet};

use device::board::LinkOptions;
use device::target::Target;
use llvm::mc::Mc;
use shared::layout::{DATA_ADDRESS, DATA_BYTES};
use types::experiment::Experiment;
use types::outcome::{Outcome, Registers};
use types::trial::{MOST_UNROLLED_BYTES, Trial};

use super::text::{block_length, mnemonic, types};
use super::{A32, Arm32, T32};
use crate::catalog::Catalog;
use crate::connect;
use crate::float::Format;
use crate::isa::values::CHANGES_FORMAT;
use crate::isa::{self, Isa, Syntax};
use crate::plan::{Options, Plan, Planner, Sizing, listing};

type Encoded = (String, Vec<u8>);

/// Plans for an Armv8 application core, as silicon would get them.
fn planner(isa: Arm32) -> Planner {
    let features = ["mclass", "pre-v8"].map(|name| (name.to_owned(), false)).into();
    let options = Options { features, values: true, ..Options::default() };
    Planner { isa: isa::of(isa.set()), options, sizing: Sizing::for_silicon() }
}

/// The set-up, reset and body, each as lines beside their bytes.
fn parts(isa: Arm32, trial: &Trial) -> [Vec<Encoded>; 3] {
    let texts = listing::read(&trial.listing, "a listing").unwrap().remove(0);
    let Experiment { setup, reset, body, .. } = &trial.experiment;
    [(texts.setup, setup), (texts.reset, reset), (texts.body, body)].map(|(text, bytes)| {
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        lines.map(str::to_owned).zip(isa.split(bytes).into_iter().map(Vec::from)).collect()
    })
}

/// Checks that each line is its bytes, and predictable. Gives the opcode of each encoding.
fn opcodes(isa: Arm32, blocks: &[Vec<Encoded>]) -> BTreeMap<Vec<u8>, String> {
    let mc = Mc::new(isa.dialect()).unwrap();
    let mut opcodes = BTreeMap::new();
    for lines in blocks.chunks(4000).map(<[_]>::concat) {
        let (texts, encodings): (Vec<_>, Vec<_>) = lines.iter().cloned().unzip();
        let assembled = mc.assemble(&texts.join("\n"), "the plans").unwrap();
        let answers = isa.split(&assembled).into_iter().zip(mc.disassemble(&encodings).unwrap());
        for ((text, planned), (assembled, decoded)) in lines.into_iter().zip(answers) {
            assert_eq!(planned, assembled, "{text}");
            let decoded = decoded.expect(&text);
            assert!(!decoded.unpredictable, "{text}");
            opcodes.insert(planned, decoded.opcode);
        }
    }
    opcodes
}

/// Gives the opcodes that have a plan.
fn check_every_plan(isa: Arm32) -> Vec<String> {
    let (catalog, planner) = (Catalog::built_in(isa.set()).unwrap(), planner(isa));
    let (mut blocks, mut runs, mut planned) = (BTreeSet::new(), Vec::new(), Vec::new());
    for form in &catalog.forms {
        let Plan { recipe, trials } = planner.plan(form);
        planned.extend(recipe.cases[0].refusal.is_none().then(|| form.opcode.clone()));
        for trial in &trials {
            let parts = parts(isa, trial);
            // A line inside an IT block means something else outside it.
            for mut rest in parts.iter().map(Vec::as_slice) {
                while let Some((first, _)) = rest.first() {
                    blocks.insert(rest.split_off(..1 + block_length(first)).unwrap().to_vec());
                }
            }
            let Experiment { body, lengths, .. } = &trial.experiment;
            assert!(u64::from(lengths[0].copies) * trial.expected.retired.unwrap() >= 64);
            assert!(usize::from(lengths[1].copies) * body.len() <= MOST_UNROLLED_BYTES);
            let own = recipe.cases.iter().flat_map(|case| {
                case.throughput.iter().chain(case.latency.iter().flat_map(|pair| &pair.chain))
            });
            let links = own
                .filter(|benchmark| benchmark.experiment == trial.key)
                .map(|benchmark| benchmark.links);
            runs.extend(links.max().map(|links| (&form.opcode, links, parts.concat())));
        }
    }
    let opcodes = opcodes(isa, &blocks.into_iter().collect::<Vec<_>>());
    for (opcode, links, lines) in runs {
        let found = lines.iter().filter(|(_, bytes)| opcodes[bytes] == *opcode).count();
        assert!(found >= links as usize, "{opcode} in {lines:?}");
    }
    planned
}

#[test]
fn every_a32_plan_is_predictable_and_holds_its_opcode() {
    assert!(check_every_plan(A32).len() >= 1900);
}

#[test]
fn every_t32_plan_is_predictable_and_holds_its_opcode() {
    let planned = check_every_plan(T32);
    assert!(planned.iter().filter(|opcode| opcode.starts_with("t2")).count() >= 300);
}

#[test]
fn the_loop_is_the_bytes_that_its_text_says() {
    for (isa, counter) in [(A32, 3), (T32, 3), (T32, 14)] {
        let mut code = isa.start_loop(counter, 0x1234_5678);
        code.append(isa.tail(Some(counter), 100_000));
        let assembled =
            Mc::new(isa.dialect()).unwrap().assemble(&code.lines.join("\n"), "the loop");
        assert_eq!(assembled.unwrap(), code.bytes, "{:?}", code.lines);
    }
}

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
    let mut planner = planner(T32);
    planner.options.values = false;
    planner.sizing = Sizing { repeats: Some(1), events: Vec::new(), ..planner.sizing };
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
            let ([.., body], registers) = (parts(T32, trial), counts.registers.unwrap());
            let own = body.iter().filter(|(line, _)| mnemonic(line) == mnemonic(&main.asm));
            checked += own.filter(|(line, _)| check_values(line, &registers)).count();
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
