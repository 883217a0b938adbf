//! A simulated core: QEMU executes the code, and LLVM's model of a CPU times it.

use std::collections::BTreeSet;

use device::board::{Board, LinkOptions};
use device::cortex_m;
use device::profile::Profile;
use device::target::Target;
use device::traffic::Traffic;
use types::description::TargetDescription;
use types::error::Result;
use types::events;
use types::experiment::{Experiment, InstructionSet};
use types::outcome::Outcome;
use types::timing::Timing;

use crate::connect;
use crate::model::Model;

/// Keeps progress visible and bounds what an interruption loses.
const MOST_AT_ONCE: usize = 512;

pub struct Sim {
    board: Board,
    model: Model,
    description: TargetDescription,
}

impl Sim {
    pub fn new(cpu: &str, set: InstructionSet, options: &LinkOptions) -> Result<Sim> {
        let model = Model::new(cpu, set)?;
        let board = match cortex_m::emulator(&model.cpu) {
            // `max` has no MVE, and would run some of its encodings as NEON.
            Some(name) => connect::emulate(&Profile::load(name)?, options)?,
            None => connect::on_qemu("max", options)?,
        };
        let mut description = TargetDescription {
            timing: Timing::Model,
            cpu: model.cpu.clone(),
            midr: None,
            revidr: None,
            conditions: None,
            llvm_version: Some(model.llvm_version().to_owned()),
            llvm_model: Some((model.name.clone(), model.build())),
            events: BTreeSet::from([events::CPU_CYCLES, events::INST_RETIRED, events::OP_RETIRED]),
            ..board.description().clone()
        };
        for (feature, &has) in &model.features {
            *description.features.entry(feature.clone()).or_insert(has) &= has;
        }
        for (feature, lengths) in
            [("sve", &mut description.vector_bits), ("sme", &mut description.streaming_vector_bits)]
        {
            lengths.retain(|_| description.features.get(feature) == Some(&true));
        }
        Ok(Sim { board, model, description })
    }
}

impl Target for Sim {
    fn description(&self) -> &TargetDescription {
        &self.description
    }

    fn run_some(&mut self, experiments: &[&Experiment]) -> Result<Vec<Outcome>> {
        let experiments = &experiments[..experiments.len().min(MOST_AT_ONCE)];
        let (executed, modelled) =
            rayon::join(|| self.board.run_all(experiments), || self.model.time(experiments));
        let combine = |outcomes| match outcomes {
            (Outcome::Counted(executed), Outcome::Counted(mut modelled)) => {
                modelled.registers = executed.registers;
                Outcome::Counted(modelled)
            }
            (Outcome::Counted(_), unmodelled) => unmodelled,
            (failure, _) => failure,
        };
        Ok(executed?.into_iter().zip(modelled?).map(combine).collect())
    }

    fn traffic(&self) -> Traffic {
        self.board.traffic()
    }
}
