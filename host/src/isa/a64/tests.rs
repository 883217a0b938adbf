//! Checks of the generated code over the whole catalog.

use std::collections::BTreeSet;

use device::board::LinkOptions;
use device::target::Target;
use llvm::mc::Mc;
use shared::layout::{DATA_ADDRESS, DATA_BYTES};
use types::experiment::{Experiment, InstructionSet};
use types::form::Form;
use types::outcome::{Outcome, Registers};
use types::trial::{MOST_UNROLLED_BYTES, Trial};

use super::text::{element_between, mnemonic};
use super::{A64, float};
use crate::catalog::Catalog;
use crate::connect;
use crate::float::Format;
use crate::isa::{Isa, Syntax};
use crate::plan::{Options, Plan, Planner, Sizing, listing};

fn catalog() -> Catalog {
    Catalog::built_in(InstructionSet::A64).unwrap()
}

fn planner(options: Options) -> Planner {
    Planner { isa: &A64, options, sizing: Sizing::for_silicon() }
}

fn parts(trial: &Trial) -> [Vec<String>; 3] {
    let listing = listing::read(&trial.listing, "a listing").unwrap().remove(0);
    [listing.setup, listing.reset, listing.body].map(|part| {
        part.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect()
    })
}

#[test]
fn nearly_every_form_has_a_plan_whose_text_is_its_bytes_and_the_manual_lists_the_rest() {
    let catalog = catalog();
    assert_eq!(catalog.forms.len(), 6783);
    let planner = planner(Options { privileged: true, values: true, ..Options::default() });
    let manual = include_str!("../../../../docs/coverage.md");
    let mut lines = BTreeSet::new();
    let mut unplanned = 0;
    for form in &catalog.forms {
        let Plan { recipe, trials } = planner.plan(form);
        if recipe.cases[0].refusal.is_some() {
            unplanned += 1;
            assert!(manual.contains(&format!("`{}`", form.opcode)), "{:?}", recipe.cases[0]);
        }
        for trial in &trials {
            let Experiment { setup, reset, body, lengths, .. } = &trial.experiment;
            for (texts, bytes) in parts(trial).into_iter().zip([setup, reset, body]) {
                lines.extend(texts.into_iter().zip(bytes.as_chunks::<4>().0.iter().copied()));
            }
            let executed = trial.expected.retired.unwrap();
            assert!(u64::from(lengths[0].copies) * executed >= 64, "{}", trial.listing);
            assert!(trial.experiment.extra_copies() * executed >= 10_000, "{}", trial.listing);
            assert!(usize::from(lengths[1].copies) * body.len() <= MOST_UNROLLED_BYTES);
        }
    }
    assert!(catalog.forms.len() - unplanned >= 6700, "{unplanned} forms have no plan");

    let mc = Mc::new(A64.dialect()).unwrap();
    let lines: Vec<_> = lines.into_iter().collect();
    // `llvm-mc` wants a partner after each prefix, and accepts `brk` as one.
    let (prefixes, lines): (Vec<_>, Vec<_>) =
        lines.into_iter().partition(|(text, _)| text.starts_with("movprfx"));
    let partner = ("brk #0".to_owned(), 0xd420_0000_u32.to_le_bytes());
    let prefixes: Vec<_> =
        prefixes.into_iter().flat_map(|prefix| [prefix, partner.clone()]).collect();
    for lines in lines.chunks(5000).chain([&prefixes[..]]) {
        let source: Vec<_> = lines.iter().map(|(text, _)| text.as_str()).collect();
        let code = mc.assemble(&source.join("\n"), "the plans").unwrap();
        for ((text, planned), assembled) in lines.iter().zip(code.chunks(4)) {
            assert_eq!(planned, assembled, "{text}");
        }
    }
}

#[test]
fn the_loop_is_the_bytes_that_its_text_says() {
    let mut code = A64.start_loop(5, 0x1_0001);
    code.append(A64.tail(Some(5), 4000));
    let assembled = Mc::new(A64.dialect()).unwrap().assemble(&code.lines.join("\n"), "the loop");
    assert_eq!(assembled.unwrap(), code.bytes);
}

/// Every address register of the body still points into the data area.
fn check_pointers(body: &[String], registers: &Registers) -> usize {
    let data = DATA_ADDRESS..DATA_ADDRESS + u64::from(DATA_BYTES);
    let mut count = 0;
    for line in body.iter().filter(|line| mnemonic(line) != "adr") {
        for mention in A64.mentions(line) {
            let (before, after) = (&line[..mention.digits.start], &line[mention.digits.end..]);
            let number = usize::from(mention.number);
            let pointer = match before {
                // A signature lies above the address.
                _ if before.ends_with(" [x") => registers.general[number] & 0xffff_ffff,
                _ if before.ends_with(" [z") && after.starts_with(".s") => {
                    registers.vector[number] as u32 as u64
                }
                _ if before.ends_with(" [z") => registers.vector[number] as u64,
                _ => continue,
            };
            assert!(data.contains(&pointer), "{pointer:#x} after {body:#?}");
            count += 1;
        }
    }
    count
}

/// Every float that the form's instances wrote is normal, and so is every lane above it but zero.
fn check_floats(name: &str, body: &[String], registers: &Registers) -> usize {
    let mut count = 0;
    for line in body.iter().filter(|line| mnemonic(line) == name) {
        let Some(mention) = A64.mentions(line).into_iter().next() else { continue };
        let (before, after) = (&line[..mention.digits.start], &line[mention.digits.end..]);
        if before.ends_with(['x', 'w', 'p', 'a']) {
            continue;
        }
        let bytes = element_between(before, after).unwrap();
        let format = if bytes == 2 && name.starts_with("bf") {
            Format::BRAIN
        } else {
            Format::of_size(bytes).unwrap()
        };
        let vector = registers.vector[usize::from(mention.number)];
        for lane in 0..16 / bytes {
            let bits = (vector >> (8 * bytes * lane)) as u64 & u64::MAX >> (64 - 8 * bytes);
            assert!(
                format.is_normal(bits) || (lane > 0 && bits == 0),
                "{vector:#x} after {body:#?}"
            );
        }
        count += 1;
    }
    count
}

/// Runs the forms' chains on QEMU for as long as silicon would, and reads their registers.
/// Gives the numbers of pointers and of floats that it checked.
fn prove_values<'a>(forms: impl Iterator<Item = &'a Form>) -> [usize; 2] {
    let mut board = connect::on_qemu("max", &LinkOptions::default()).unwrap();
    let features = board.description().features.clone();
    let lengths =
        Options { vector_bits: Some(128), streaming_vector_bits: Some(128), ..Options::default() };
    let mut planner = planner(Options { features, ..lengths });
    planner.sizing = Sizing { repeats: Some(1), events: Vec::new(), ..planner.sizing };
    let mut counts = [0; 2];
    for form in forms {
        let is_float = float::is_float(&form.instances[0]);
        // These load 256 bits, and so are undefined at this vector length.
        let is_too_wide = form.mnemonic.starts_with("ld1ro");
        if is_too_wide || !is_float && !form.instances[0].text.contains(" [") {
            continue;
        }
        let Plan { recipe, trials } = planner.plan(form);
        for case in &recipe.cases {
            let is_warned =
                case.warnings.iter().any(|warning| warning.contains("may not be normal"));
            let chains = case.latency.iter().filter_map(|latency| latency.chain.as_ref().ok());
            for benchmark in chains.chain(&case.throughput) {
                let trial = trials.iter().find(|trial| trial.key == benchmark.experiment).unwrap();
                let experiment = Experiment { read_registers: true, ..trial.experiment.clone() };
                let outcome = board.run_all(&[&experiment]).unwrap().remove(0);
                let Outcome::Counted(counted) = outcome else {
                    panic!("{outcome:?} in {}", trial.listing)
                };
                let ([.., body], registers) = (parts(trial), counted.registers.unwrap());
                counts[0] += check_pointers(&body, &registers);
                let writes_float =
                    !["fmov", "fcmp", "fcmpe", "fccmp", "fccmpe"].contains(&mnemonic(&case.asm));
                if is_float && !is_warned && writes_float {
                    counts[1] += check_floats(mnemonic(&case.asm), &body, &registers);
                }
            }
        }
    }
    counts
}

#[test]
fn pointers_stay_valid_and_floats_normal_in_a_sample_of_forms() {
    let catalog = catalog();
    let is_tricky =
        |form: &Form| ["fdiv", "fsqrt"].iter().any(|name| form.mnemonic.starts_with(name));
    let sample =
        catalog.forms.iter().enumerate().filter(|(index, form)| index % 23 == 0 || is_tricky(form));
    let [pointers, floats] = prove_values(sample.map(|(_, form)| form));
    assert!(pointers > 500 && floats > 500, "{pointers} pointers, {floats} floats");
}

#[test]
#[ignore = "takes minutes; `make bench` runs it"]
fn pointers_stay_valid_and_floats_normal_in_every_form() {
    let [pointers, floats] = prove_values(catalog().forms.iter());
    println!("{pointers} addresses were valid and {floats} floats normal");
    assert!(pointers > 10_000 && floats > 5_000);
}
