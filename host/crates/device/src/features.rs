//! Reads a core's name, features and events from its identification registers.
//!
//! Names are LLVM 19's. Fields and part numbers are as Linux 6.12 records them, in
//! `arch/arm64/tools/sysreg` and `arch/arm64/include/asm/cputype.h`.

use std::collections::{BTreeMap, BTreeSet};

use shared::handshake::IdRegister::*;
use shared::handshake::{CoreIdentity, IdRegister, IdRegisters};
use shared::layout;
use types::description::MemoryMap;
use types::description::TargetDescription;
use types::experiment::InstructionSet::{A32, A64, T32};
use types::timing::Environment;
use types::timing::Timing;

use crate::cores::core_name;

/// A feature is there if the four bits from this one up reach this value.
#[rustfmt::skip]
const FIELDS: &[(&str, IdRegister, u8, u8)] = &[
    ("el3", Pfr0, 12, 1), ("ras", Pfr0, 28, 1), ("sve", Pfr0, 32, 1), ("sel2", Pfr0, 36, 1),
    ("am", Pfr0, 44, 1), ("dit", Pfr0, 48, 1), ("rme", Pfr0, 52, 1),
    ("bti", Pfr1, 0, 1), ("ssbs", Pfr1, 4, 1), ("mte", Pfr1, 8, 2), ("sme", Pfr1, 24, 1),
    ("sme2", Pfr1, 24, 2), ("nmi", Pfr1, 36, 1), ("gcs", Pfr1, 44, 1), ("the", Pfr1, 48, 1),
    ("sve2", Zfr0, 0, 1), ("sve2p1", Zfr0, 0, 2), ("sve2-aes", Zfr0, 4, 1),
    ("sve2-bitperm", Zfr0, 16, 1), ("b16b16", Zfr0, 24, 1), ("sve-b16b16", Zfr0, 24, 1),
    ("sve2-sha3", Zfr0, 32, 1), ("sve2-sm4", Zfr0, 40, 1), ("f32mm", Zfr0, 52, 1),
    ("f64mm", Zfr0, 56, 1),
    ("sme-i16i64", Smfr0, 52, 15), ("sme2p1", Smfr0, 56, 2),
    ("spe", Dfr0, 32, 1), ("tracev8.4", Dfr0, 40, 1), ("trbe", Dfr0, 44, 1), ("brbe", Dfr0, 52, 1),
    ("aes", Isar0, 4, 1), ("sha2", Isar0, 12, 1), ("crc", Isar0, 16, 1), ("lse", Isar0, 20, 2),
    ("lse128", Isar0, 20, 3), ("tme", Isar0, 24, 1), ("rdm", Isar0, 28, 1), ("sha3", Isar0, 32, 1),
    ("sm4", Isar0, 40, 1), ("dotprod", Isar0, 44, 1), ("fp16fml", Isar0, 48, 1),
    ("flagm", Isar0, 52, 1), ("altnzcv", Isar0, 52, 2), ("tlb-rmi", Isar0, 56, 2),
    ("rand", Isar0, 60, 1),
    ("ccpp", Isar1, 0, 1), ("ccdp", Isar1, 0, 2), ("jsconv", Isar1, 12, 1),
    ("complxnum", Isar1, 16, 1), ("rcpc", Isar1, 20, 1), ("rcpc-immo", Isar1, 20, 2),
    ("rcpc3", Isar1, 20, 3), ("fptoint", Isar1, 32, 1), ("sb", Isar1, 36, 1),
    ("predres", Isar1, 40, 1), ("specres2", Isar1, 40, 2), ("bf16", Isar1, 44, 1),
    ("i8mm", Isar1, 52, 1), ("xs", Isar1, 56, 1), ("ls64", Isar1, 60, 1),
    ("wfxt", Isar2, 0, 2), ("mops", Isar2, 16, 1), ("hbc", Isar2, 20, 1), ("clrbhb", Isar2, 28, 1),
    ("rprfm", Isar2, 48, 1),
    ("prfm-slc-target", Isar2, 40, 1), ("cssc", Isar2, 52, 1), ("lut", Isar2, 56, 1),
    ("cpa", Isar3, 0, 1), ("faminmax", Isar3, 4, 1), ("tlbiw", Isar3, 8, 1),
    ("fgt", Mmfr0, 56, 1), ("ecv", Mmfr0, 60, 1),
    ("vh", Mmfr1, 8, 1), ("lor", Mmfr1, 16, 1), ("pan", Mmfr1, 20, 1), ("pan-rwv", Mmfr1, 20, 2),
    ("hcx", Mmfr1, 40, 1),
    ("uaops", Mmfr2, 4, 1), ("ccidx", Mmfr2, 20, 1), ("nv", Mmfr2, 24, 1), ("lse2", Mmfr2, 32, 1),
    ("mec", Mmfr3, 28, 1), ("d128", Mmfr3, 32, 1),
];

/// Features that have one bit.
#[rustfmt::skip]
const BITS: &[(&str, IdRegister, u8)] = &[
    ("ssve-fp8dot2", Smfr0, 28), ("ssve-fp8dot4", Smfr0, 29), ("ssve-fp8fma", Smfr0, 30),
    ("sme-f8f32", Smfr0, 40), ("sme-f8f16", Smfr0, 41), ("sme-f16f16", Smfr0, 42),
    ("sme-b16b16", Smfr0, 43), ("sme-f64f64", Smfr0, 48), ("sme-lutv2", Smfr0, 60),
    ("sme-fa64", Smfr0, 63),
    ("fp8dot2", Fpfr0, 28), ("fp8dot4", Fpfr0, 29), ("fp8fma", Fpfr0, 30), ("fp8", Fpfr0, 31),
];

/// The timing is for the self-test to settle.
pub fn describe(identity: &CoreIdentity) -> TargetDescription {
    let description = TargetDescription {
        timing: Timing::Instructions,
        is_emulated: false,
        environment: Environment::BareMetal,
        cpu: core_name(identity.midr),
        midr: Some(identity.midr),
        revidr: Some(identity.revidr),
        llvm_version: None,
        llvm_model: None,
        is_throttled: false,
        other_kinds: Vec::new(),
        clock_mhz: None,
        runs: Default::default(),
        instruction_sets: match identity.id_registers.has_aarch32_at_el0() {
            true => vec![A64, A32, T32],
            false => vec![A64],
        },
        features: features(&identity.id_registers),
        events: events(identity),
        vector_bits: vector_bits(identity.vector_lengths),
        streaming_vector_bits: vector_bits(identity.streaming_vector_lengths),
        code_bytes: identity.limits.code_bytes.saturating_sub(layout::LOOP_ALIGNMENT) as usize,
        memory: MemoryMap {
            code_address: layout::CODE_ADDRESS,
            stack_pointer: layout::STACK_POINTER,
            data_bytes: layout::DATA_BYTES,
            arena: identity.limits.arena,
            page_bytes: identity.limits.page_bytes,
        },
        caches: identity.caches.into_iter().flatten().collect(),
        conditions: None,
    };
    match (&identity.cortex_m, &identity.linux) {
        (Some(core), _) => super::cortex_m::describe(core, description),
        (None, Some(_)) => super::linux::describe(description),
        (None, None) => description,
    }
}

fn features(ids: &IdRegisters) -> BTreeMap<String, bool> {
    let fields = FIELDS.iter().map(|&(name, id, bit, least)| (name, ids.field(id, bit) >= least));
    let bits = BITS.iter().map(|&(name, id, bit)| (name, ids.field(id, bit) & 1 != 0));
    let others = [
        // These two fields are signed: all ones means absent.
        ("fp-armv8", ids.field(Pfr0, 16) < 8),
        ("fullfp16", (1..8).contains(&ids.field(Pfr0, 16))),
        ("neon", ids.field(Pfr0, 20) < 8),
        ("perfmon", ids.has_pmu()),
        ("pauth", ids.has_pauth()),
        ("fpac", ids.pauth_level() >= 4),
        ("pauth-lr", ids.pauth_level() >= 6),
        // The names that only AArch32's forms use.
        ("aclass", true),
        ("mclass", false),
        ("pre-v8", false),
        ("v8.1a", ids.field(Isar0, 28) >= 1),
        ("v8.3a", ids.field(Isar1, 16) >= 1),
        ("v8.4a", ids.field(Dfr0, 40) >= 1),
    ];
    let mut features: BTreeMap<_, _> =
        fields.chain(bits).chain(others).map(|(name, has)| (name.to_owned(), has)).collect();
    // A core with SME alone fills in the SVE register too, for streaming mode.
    if !ids.has_sve() {
        features.extend(["sve2", "sve2p1"].map(|name| (name.to_owned(), false)));
    }
    features
}

fn events(identity: &CoreIdentity) -> BTreeSet<u16> {
    let Some(pmu) = identity.pmu.filter(|pmu| pmu.counters > 0) else { return BTreeSet::new() };
    // Each register's low half lists 32 events from 0, and its high half 32 from 0x4000.
    let listed =
        (0..128u16).filter(|bit| pmu.common_events[usize::from(bit / 64)] >> (bit % 64) & 1 != 0);
    listed.map(|bit| bit / 32 % 2 * 0x4000 + bit / 64 * 32 + bit % 32).collect()
}

fn vector_bits(lengths: u16) -> Vec<u16> {
    (0..16).filter(|step| lengths >> step & 1 != 0).map(|step| 128 * (step + 1)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cores::{CORES, unlisted_events};

    #[test]
    fn events_come_from_both_halves_of_both_registers_and_from_the_table() {
        let pmu = shared::handshake::Pmu {
            counters: 6,
            common_events: [1 << 8 | 1 << 37, 1 << 26 | 1 << 32],
        };
        let identity = CoreIdentity { pmu: Some(pmu), ..CoreIdentity::default() };
        assert_eq!(events(&identity), [0x08, 0x3a, 0x4005, 0x4020].into());
        let counts = |cpu, event| unlisted_events(cpu).any(|other| other == event);
        assert!(
            counts("cortex-a72", 0x74) && counts("cortex-a53", 0xe1) && !counts("cortex-a53", 0x74)
        );
        assert!(CORES.iter().flat_map(|(_, cpu)| unlisted_events(cpu)).all(|event| event >= 0x40));
    }
}
