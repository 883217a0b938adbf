use device::board::LinkOptions;
use device::profile::Profile;
use device::target::Target;
use llvm::mc::Mc;
use types::experiment::{Experiment, InstructionSet};
use types::outcome::Outcome;
use types::trial::Trial;

use super::*;
use crate::catalog::Catalog;
use crate::connect;
use crate::float::Format;
use crate::isa::{self, Syntax};
use crate::plan::{Options, Planner, Sizing, listing};

fn trials(is_wanted: impl Fn(&Form) -> bool, sizing: Sizing) -> Vec<Trial> {
    let isa = isa::of(InstructionSet::T32);
    let planner = Planner { isa, options: Options::default(), sizing };
    let forms = Catalog::built_in(isa.set()).unwrap().forms;
    let forms = forms.iter().filter(|form| has(form) && is_wanted(form));
    forms.flat_map(|form| planner.plan(form).trials).collect()
}

#[test]
fn every_experiments_text_assembles_to_its_bytes() {
    let trials = trials(|_| true, Sizing::for_silicon());
    let parts = |trial: &Trial| listing::read(&trial.listing, "it").unwrap().remove(0);
    let text: String = trials
        .iter()
        .map(parts)
        .map(|it| [it.setup, it.reset, it.body].join("\n") + "\n")
        .collect();
    let mc = Mc::new(T32.dialects()[1]).unwrap();
    let mut assembled = &mc.assemble(&text, "the plan").unwrap()[..];
    assert!(trials.len() > 2500);
    for Trial { experiment, listing, .. } in &trials {
        // The set-up ends by starting the loop, in a `movw` that the listing leaves out.
        let setup = &experiment.setup[..experiment.setup.len() - 4];
        let planned = [setup, &experiment.reset, &experiment.body].concat();
        assert_eq!(assembled.split_off(..planned.len()), Some(&planned[..]), "{listing}");
    }
}

#[test]
fn floats_stay_normal_along_a_long_chain() {
    let profile = Profile::load("qemu-mps3-an547").unwrap();
    let mut board = connect::emulate(&profile, &LinkOptions::default()).unwrap();
    let sizing = Sizing { iterations: Some(4), ..Sizing::for_target(board.description()) };
    let names = ["vadd", "vsub", "vmul", "vfma", "vfms", "vfmas", "vcmla", "vcadd", "vmaxnmv"];
    let is_half = |form: &Form| {
        names.contains(&form.mnemonic.as_str()) && form.instances[0].text.contains(".f16")
    };
    let trials = trials(is_half, sizing);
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
