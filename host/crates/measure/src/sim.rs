//! A simulated core: QEMU executes the code, and LLVM's model of a CPU times it.

use std::collections::BTreeSet;

use device::board::{Board, LinkOptions};
use device::cortex_m;
use device::profile::Profile;
use device::qemu;
use device::target::Target;
use device::tracer::Tracer;
use device::traffic::Traffic;
use rayon::prelude::*;
use shared::layout::setup_offset;
use types::description::TargetDescription;
use types::error::Result;
use types::events;
use types::experiment::{Experiment, InstructionSet, Timed};
use types::outcome::Outcome;
use types::timing::Timing;

use crate::connect;
use crate::model::Model;
use crate::model::NEEDS_PATH;

/// Keeps progress visible and bounds what an interruption loses.
const MOST_AT_ONCE: usize = 512;
/// QEMU logs about a million instructions a second, at 80 bytes each.
const MOST_TRACED: u64 = 20_000_000;

pub struct Sim {
    board: Board,
    model: Model,
    description: TargetDescription,
    profile: Profile,
    options: LinkOptions,
    /// Started for the first code that branches.
    tracer: Option<Tracer>,
}

impl Sim {
    pub fn new(cpu: &str, set: InstructionSet, options: &LinkOptions) -> Result<Sim> {
        let model = Model::new(cpu, set)?;
        let profile = match cortex_m::emulator(&model.cpu) {
            // `max` has no MVE, and would run some of its encodings as NEON.
            Some(name) => Profile::load(name)?,
            None => qemu::virt("max")?,
        };
        let board = connect::emulate(&profile, options)?;
        let mut description = TargetDescription {
            timing: Timing::Model,
            cpu: model.cpu.clone(),
            midr: None,
            revidr: None,
            conditions: None,
            caches: Vec::new(),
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
        Ok(Sim { board, model, description, profile, options: options.clone(), tracer: None })
    }

    /// Times the code that branches by the path that it takes.
    fn follow_branches(
        &mut self,
        experiments: &[&Experiment],
        executed: &[Outcome],
        modelled: &mut [Outcome],
    ) -> Result<()> {
        let (mut traced, mut places, mut own) = (Vec::new(), Vec::new(), Vec::new());
        for ((&experiment, executed), outcome) in experiments.iter().zip(executed).zip(modelled) {
            let (Outcome::Counted(counts), Outcome::Unmodelled(reason)) = (executed, &mut *outcome)
            else {
                continue;
            };
            if reason != NEEDS_PATH {
                continue;
            }
            // On QEMU a cycle is an instruction.
            if counts.samples[1].cycles > MOST_TRACED {
                *reason = format!(
                    "it branches, and a simulated core follows at most {MOST_TRACED} instructions"
                );
                continue;
            }
            let tracer = match &mut self.tracer {
                Some(tracer) => tracer,
                none => none.insert(Tracer::start(&self.profile, &self.options)?),
            };
            if experiment.timed == Timed::Copies {
                traced.push((experiment, tracer.paths(experiment)?));
                places.push(outcome);
            } else {
                let entry = self.description.memory.code_address
                    + setup_offset(experiment.setup.len()) as u64;
                own.push((experiment, entry, tracer.longer_path(experiment)?, outcome));
            }
        }
        if !traced.is_empty() {
            places
                .into_iter()
                .zip(self.model.time_paths(&traced)?)
                .for_each(|(place, timed)| *place = timed);
        }
        let model = &self.model;
        own.into_par_iter().try_for_each(|(experiment, entry, path, outcome)| {
            model.time_own_path(experiment, entry, &path).map(|timed| *outcome = timed)
        })
    }
}

impl Target for Sim {
    fn description(&self) -> &TargetDescription {
        &self.description
    }

    fn run_some(&mut self, experiments: &[&Experiment]) -> Result<Vec<Outcome>> {
        let experiments = &experiments[..experiments.len().min(MOST_AT_ONCE)];
        let is_listing = experiments.first().is_some_and(|it| it.timed == Timed::Listing);
        let alike =
            experiments.iter().take_while(|it| (it.timed == Timed::Listing) == is_listing).count();
        let experiments = &experiments[..alike];
        if is_listing {
            return self.model.time(experiments);
        }
        let (executed, modelled) =
            rayon::join(|| self.board.run_all(experiments), || self.model.time(experiments));
        let (executed, mut modelled) = (executed?, modelled?);
        self.follow_branches(experiments, &executed, &mut modelled)?;
        let combine = |outcomes| match outcomes {
            (Outcome::Counted(executed), Outcome::Counted(mut modelled)) => {
                (modelled.registers, modelled.checksums) = (executed.registers, executed.checksums);
                Outcome::Counted(modelled)
            }
            (Outcome::Counted(_), unmodelled) => unmodelled,
            (failure, _) => failure,
        };
        Ok(executed.into_iter().zip(modelled).map(combine).collect())
    }

    fn rehearse(&mut self, experiments: &[&Experiment]) -> Result<Vec<Outcome>> {
        self.board.run_all(experiments)
    }

    fn traffic(&self) -> Traffic {
        self.board.traffic()
    }
}
