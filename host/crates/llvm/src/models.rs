//! Which scheduling model LLVM really uses for a CPU.
//!
//! LLVM's tools do not print a model's name, but they do print its pipes, which no two share.

use types::description::ModelName;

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

pub fn by_first_pipe(pipe: &str) -> ModelName {
    match KNOWN.iter().find(|(start, ..)| pipe.starts_with(start)) {
        Some(&(_, model, cpu)) => {
            ModelName { model: model.to_owned(), written_for: Some(cpu.to_owned()) }
        }
        None => ModelName { model: format!("model with pipe {pipe}"), written_for: None },
    }
}
