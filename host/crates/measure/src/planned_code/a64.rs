//! A64 chains keep their pointers valid and their floats normal.

use codegen::catalog::Catalog;
use codegen::float::Format;
use codegen::isa::Syntax;
use codegen::isa::a64::text::{element_between, mnemonic};
use codegen::isa::a64::{A64, float};
use codegen::options::Options;
use codegen::plan::{Plan, Planner, Sizing};
use device::board::LinkOptions;
use device::target::Target;
use shared::layout::{DATA_ADDRESS, DATA_BYTES};
use types::experiment::{Experiment, InstructionSet};
use types::form::Form;
use types::outcome::{Outcome, Registers};

use super::body;
use crate::connect;

fn catalog() -> Catalog {
    Catalog::built_in(InstructionSet::A64).unwrap()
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
    let sizing = Sizing { repeats: Some(1), events: Vec::new(), ..Sizing::for_silicon() };
    let planner = Planner { isa: &A64, options: Options { features, ..lengths }, sizing };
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
                let (body, registers) = (body(trial), counted.registers.unwrap());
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
fn pointers_stay_valid_and_floats_normal_in_every_form() {
    let [pointers, floats] = prove_values(catalog().forms.iter());
    println!("{pointers} addresses were valid and {floats} floats normal");
    assert!(pointers > 10_000 && floats > 5_000);
}
