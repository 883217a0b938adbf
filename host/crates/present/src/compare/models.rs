//! Which of LLVM's scheduling models fits a campaign best.

use std::collections::BTreeMap;

use codegen::isa;
use llvm::mc::Mc;
use llvm::mca::Mca;
use measure::model::Model;
use rayon::prelude::*;
use serde::Serialize;
use types::description::ModelName;
use types::error::{Error, Result};
use types::experiment::InstructionSet;

use super::comparison::{Against, Comparison};
use super::{Side, Tolerance};

/// Ranking replays this many forms on each model.
const SAMPLED_FORMS: usize = 160;

/// How well one model fits a campaign.
#[derive(Debug, Serialize)]
pub struct Fit {
    pub cpu: String,
    #[serde(flatten)]
    pub name: ModelName,
    /// Of the sampled figures, how many the model matches, gets wrong and lacks.
    pub agreeing: usize,
    pub differing: usize,
    pub uncompared: usize,
    pub mean_error: Option<f64>,
}

/// The models of one instruction set in the LLVM that is installed.
pub struct Models {
    set: InstructionSet,
    mca: Mca,
}

impl Models {
    pub fn find(set: InstructionSet) -> Result<Models> {
        Ok(Models { set, mca: Mca::new(isa::of(set).dialect(), &[])? })
    }

    /// `None` if `cpu` has no pipeline model.
    pub fn name(&self, cpu: &str) -> Result<Option<ModelName>> {
        let plain = isa::of(self.set).yardstick().body.lines;
        self.mca.model_name(cpu, &plain)
    }

    /// Each model, with one CPU that uses it: `preferred`, or else the one it was written for.
    pub fn distinct(&self, preferred: &str) -> Result<BTreeMap<ModelName, String>> {
        let cpus = Mc::new(isa::of(self.set).dialect())?.cpus()?;
        let names: Vec<_> = cpus.par_iter().map(|cpu| self.name(cpu)).collect::<Result<_>>()?;
        let mut named: Vec<_> =
            names.into_iter().zip(cpus).filter_map(|(name, cpu)| Some((name?, cpu))).collect();
        // Of equal keys, a map keeps the last.
        named.sort_by_key(|(name, cpu)| (cpu == preferred, name.written_for.as_ref() == Some(cpu)));
        Ok(named.into_iter().collect())
    }

    /// Every model, by how many of a sample of the campaign's figures it matches.
    pub fn rank(&self, campaign: &Side, tolerance: Tolerance) -> Result<Vec<Fit>> {
        let (sample, own_cpu) = (campaign.sample(SAMPLED_FORMS)?, &campaign.identity.cpu);
        if sample.replayable().is_empty() {
            return Err(Error::Input(
                "the campaign has no timed form or snippet to rank models by; name a CPU"
                    .to_owned(),
            ));
        }
        let fit = |(name, cpu): (ModelName, String)| {
            let replayed = match Model::new(&cpu, self.set) {
                // It does not run this instruction set.
                Err(Error::Input(_)) => return Ok(None),
                model => sample.replay(&model?, |_| ())?,
            };
            let found = Comparison::of(&sample, &replayed, Against::Replay, tolerance);
            Ok(Some(Fit {
                cpu,
                name,
                agreeing: found.compared - found.differences.len(),
                differing: found.differences.len(),
                uncompared: found.uncompared.values().sum(),
                mean_error: found.mean_error,
            }))
        };
        let fits: Result<Vec<_>> = self.distinct(own_cpu)?.into_par_iter().map(fit).collect();
        let mut fits: Vec<Fit> = fits?.into_iter().flatten().collect();
        if fits.is_empty() {
            return Err(Error::Target("this LLVM has no pipeline models".to_owned()));
        }
        let error = |fit: &Fit| fit.mean_error.unwrap_or(f64::INFINITY);
        fits.sort_by(|a, b| {
            let is_own = |fit: &Fit| fit.cpu == *own_cpu;
            let by_fit = b.agreeing.cmp(&a.agreeing).then(error(a).total_cmp(&error(b)));
            by_fit.then(is_own(b).cmp(&is_own(a)))
        });
        Ok(fits)
    }
}

#[cfg(test)]
mod tests {
    use llvm::REFERENCE_VERSION;

    use super::*;

    #[test]
    fn every_model_of_the_reference_llvm_has_its_name() {
        // T32 has every model that A32 has.
        for set in [InstructionSet::A64, InstructionSet::T32] {
            let models = Models::find(set).unwrap();
            assert!(models.mca.version().starts_with(&REFERENCE_VERSION.to_string()));
            let distinct = models.distinct("").unwrap();
            assert!(distinct.values().any(|cpu| cpu == "cortex-a57"));
            for (name, cpu) in distinct {
                assert_eq!(name.written_for.as_ref(), Some(&cpu), "{name:?}");
            }
        }
    }
}
