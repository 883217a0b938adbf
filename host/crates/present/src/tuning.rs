//! The compilers' settings that a core's findings support. A finding with a warning supports none.

use serde::Serialize;
use types::experiment::InstructionSet;
use types::identity::Identity;
use types::probe::Probes;

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Tuning {
    /// As LLVM 19 names them.
    pub llvm_features: Vec<&'static str>,
    pub llc: Vec<String>,
    pub gcc: Vec<String>,
}

impl Tuning {
    pub fn of(identity: &Identity, probes: &Probes) -> Tuning {
        let all = |names: &[&str]| names.iter().all(|name| probes.sure(name) == Some(1.0));
        let features = [
            ("zcm", all(&["int_move.eliminated", "vector_move.eliminated"])),
            ("zcz-gp", all(&["int_zero.eliminated"])),
            ("zcz", all(&["int_zero.eliminated", "vector_zero.eliminated"])),
        ];
        let is_a64 = identity.isa == InstructionSet::A64;
        let llvm_features: Vec<_> =
            features.into_iter().filter(|it| it.1 && is_a64).map(|it| it.0).collect();
        let flags = |table: &[(&str, &str, f64)]| -> Vec<String> {
            table
                .iter()
                .filter_map(|(flag, name, unit)| {
                    Some(format!("{flag}={}", (probes.sure(name)? / unit).round()))
                })
                .collect()
        };
        let mut llc = flags(&[
            ("-cache-line-size", "line.bytes", 1.0),
            ("-align-loops", "loop_alignment.bytes", 1.0),
        ]);
        llc.extend(
            (!llvm_features.is_empty()).then(|| format!("-mattr=+{}", llvm_features.join(",+"))),
        );
        let gcc = flags(&[
            ("--param=l1-cache-line-size", "line.bytes", 1.0),
            ("--param=l1-cache-size", "l1d.bytes", 1024.0),
            ("--param=l2-cache-size", "l2.bytes", 1024.0),
            ("--param=simultaneous-prefetches", "dram.parallel_misses", 1.0),
            ("--param=prefetch-latency", "dram.cycles", 1.0),
            ("-falign-loops", "loop_alignment.bytes", 1.0),
        ]);
        Tuning { llvm_features, llc, gcc }
    }

    pub fn lines(&self) -> impl Iterator<Item = String> {
        let tools = [("llc", &self.llc), ("GCC", &self.gcc)];
        tools
            .into_iter()
            .filter(|(_, flags)| !flags.is_empty())
            .map(|(tool, flags)| format!("For {tool}: {}", flags.join(" ")))
    }
}
