//! Which scheduling model LLVM really uses for a CPU, and which fits a campaign best.
//!
//! LLVM's tools do not print a model's name, but they do print its pipes, which no two share.

use std::collections::BTreeMap;

use codegen::isa;
use llvm::mc::Mc;
use llvm::mca::Mca;
use measure::model::Model;
use rayon::prelude::*;
use serde::Serialize;
use types::error::{Error, Result};
use types::experiment::InstructionSet;

use super::comparison::{Against, Comparison};
use super::{Side, Tolerance};

/// Ranking replays this many forms on each model.
const SAMPLED_FORMS: usize = 160;

/// How the names of a model's pipes start, the model, and the CPU that it was written for.
/// The names are those of LLVM 19's `AArch64Processors.td` and `ARMProcessors.td`.
const KNOWN: [(&str, &str, &str); 29] = [
    ("A53Unit", "CortexA53Model", "cortex-a53"),
    ("A57Unit", "CortexA57Model", "cortex-a57"),
    ("A64FX", "A64FXModel", "a64fx"),
    ("A9Unit", "CortexA9Model", "cortex-a9"),
    ("Ampere1BUnit", "Ampere1BModel", "ampere1b"),
    ("Ampere1Unit", "Ampere1Model", "ampere1"),
    ("CortexA510Unit", "CortexA510Model", "cortex-a510"),
    ("CortexA55Unit", "CortexA55Model", "cortex-a55"),
    ("CyUnit", "CycloneModel", "apple-a7"),
    ("FalkorUnit", "FalkorModel", "falkor"),
    ("KryoUnit", "KryoModel", "kryo"),
    ("M3Pipe", "ExynosM3Model", "exynos-m3"),
    ("M4Pipe", "ExynosM4Model", "exynos-m4"),
    ("M4Unit", "CortexM4Model", "cortex-m4"),
    ("M55Unit", "CortexM55Model", "cortex-m55"),
    ("M5Pipe", "ExynosM5Model", "exynos-m5"),
    ("M7Unit", "CortexM7Model", "cortex-m7"),
    ("M85Unit", "CortexM85Model", "cortex-m85"),
    ("N1Unit", "NeoverseN1Model", "neoverse-n1"),
    ("N2Unit", "NeoverseN2Model", "neoverse-n2"),
    ("ORYON", "OryonModel", "oryon-1"),
    ("R52Unit", "CortexR52Model", "cortex-r52"),
    ("SwiftUnit", "SwiftModel", "swift"),
    ("THX2T99", "ThunderX2T99Model", "thunderx2t99"),
    ("THX3T110", "ThunderX3T110Model", "thunderx3t110"),
    ("THXT8XUnit", "ThunderXT8XModel", "thunderx"),
    ("TSV110Unit", "TSV110Model", "tsv110"),
    ("V1Unit", "NeoverseV1Model", "neoverse-v1"),
    ("V2Unit", "NeoverseV2Model", "neoverse-v2"),
];

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct ModelName {
    /// As in LLVM's sources. A model newer than [`KNOWN`] goes by its first pipe.
    pub model: String,
    pub written_for: Option<&'static str>,
}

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
        Ok(self.mca.first_pipe(cpu, &plain)?.map(|pipe| {
            match KNOWN.iter().find(|(start, ..)| pipe.starts_with(start)) {
                Some(&(_, model, cpu)) => {
                    ModelName { model: model.to_owned(), written_for: Some(cpu) }
                }
                None => ModelName { model: format!("model with pipe {pipe}"), written_for: None },
            }
        }))
    }

    /// Each model, with one CPU that uses it: `preferred`, or else the one it was written for.
    pub fn distinct(&self, preferred: &str) -> Result<BTreeMap<ModelName, String>> {
        let cpus = Mc::new(isa::of(self.set).dialect())?.cpus()?;
        let names: Vec<_> = cpus.par_iter().map(|cpu| self.name(cpu)).collect::<Result<_>>()?;
        let mut named: Vec<_> =
            names.into_iter().zip(cpus).filter_map(|(name, cpu)| Some((name?, cpu))).collect();
        // Of equal keys, a map keeps the last.
        named.sort_by_key(|(name, cpu)| (cpu == preferred, name.written_for == Some(cpu)));
        Ok(named.into_iter().collect())
    }

    /// Every model, by how many of a sample of the campaign's figures it matches.
    pub fn rank(&self, campaign: &Side, tolerance: Tolerance) -> Result<Vec<Fit>> {
        let (sample, own_cpu) = (campaign.sample(SAMPLED_FORMS)?, &campaign.identity.cpu);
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
                assert_eq!(name.written_for, Some(cpu.as_str()), "{name:?}");
            }
        }
    }
}
