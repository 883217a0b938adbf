//! Reads a core's name, features and events from its identification registers.
//!
//! Names are LLVM 19's. Fields and part numbers are as Linux 6.12 records them, in
//! `arch/arm64/tools/sysreg` and `arch/arm64/include/asm/cputype.h`.

use std::collections::{BTreeMap, BTreeSet};

use shared::handshake::IdRegister::{self, *};
use shared::handshake::{CoreIdentity, IdRegisters};
use types::description::TargetDescription;
use types::experiment::InstructionSet::{A32, A64, T32};
use types::timing::Timing;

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

/// The implementer, then three digits of part number. QEMU's `max` claims no maker, and "Q".
#[rustfmt::skip]
const CORES: &[(u64, &str)] = &[
    (0x00_051, "max"),
    (0x41_d02, "cortex-a34"), (0x41_d03, "cortex-a53"), (0x41_d04, "cortex-a35"),
    (0x41_d05, "cortex-a55"), (0x41_d07, "cortex-a57"), (0x41_d08, "cortex-a72"),
    (0x41_d09, "cortex-a73"), (0x41_d0a, "cortex-a75"), (0x41_d0b, "cortex-a76"),
    (0x41_d0c, "neoverse-n1"), (0x41_d0d, "cortex-a77"), (0x41_d0e, "cortex-a76ae"),
    (0x41_d40, "neoverse-v1"), (0x41_d41, "cortex-a78"), (0x41_d42, "cortex-a78ae"),
    (0x41_d44, "cortex-x1"), (0x41_d46, "cortex-a510"), (0x41_d47, "cortex-a710"),
    (0x41_d48, "cortex-x2"), (0x41_d49, "neoverse-n2"), (0x41_d4b, "cortex-a78c"),
    (0x41_d4c, "cortex-x1c"), (0x41_d4d, "cortex-a715"), (0x41_d4e, "cortex-x3"),
    (0x41_d4f, "neoverse-v2"), (0x41_d80, "cortex-a520"), (0x41_d81, "cortex-a720"),
    (0x41_d82, "cortex-x4"), (0x41_d83, "neoverse-v3ae"), (0x41_d84, "neoverse-v3"),
    (0x41_d85, "cortex-x925"), (0x41_d87, "cortex-a725"), (0x41_d89, "cortex-a720ae"),
    (0x41_d8e, "neoverse-n3"),
    (0x41_c23, "cortex-m3"), (0x41_c24, "cortex-m4"), (0x41_c27, "cortex-m7"),
    (0x41_d21, "cortex-m33"), (0x41_d22, "cortex-m55"), (0x41_d23, "cortex-m85"),
    (0x42_516, "thunderx2t99"), (0x43_0a1, "thunderxt88"), (0x43_0a2, "thunderxt81"),
    (0x43_0a3, "thunderxt83"), (0x43_0af, "thunderx2t99"), (0x46_001, "a64fx"),
    (0x48_d01, "tsv110"), (0x4e_004, "carmel"), (0x51_c00, "falkor"), (0x51_c01, "saphira"),
    (0x6d_d49, "neoverse-n2"), (0xc0_ac3, "ampere1"), (0xc0_ac4, "ampere1a"),
];

/// The timing is for the self-test to settle.
pub fn describe(identity: &CoreIdentity) -> TargetDescription {
    let description = TargetDescription {
        timing: Timing::Instructions,
        cpu: core_name(identity.midr),
        midr: Some(identity.midr),
        revidr: Some(identity.revidr),
        llvm_version: None,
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
        code_bytes: identity.limits.code_bytes.saturating_sub(shared::layout::LOOP_ALIGNMENT)
            as usize,
        conditions: None,
    };
    match &identity.cortex_m {
        Some(core) => super::cortex_m::describe(core, description),
        None => description,
    }
}

/// The first core of each kind, by number, with a name that no other kind has.
pub fn kinds_of_core(cores: &[CoreIdentity]) -> Vec<(u16, String)> {
    let mut kinds: Vec<(u16, String)> = Vec::new();
    let mut seen = BTreeSet::new();
    for core in cores.iter().filter(|core| seen.insert((core.midr, core.revidr))) {
        let mut name = core_name(core.midr);
        if kinds.iter().any(|(_, other)| *other == name) {
            name = format!("{name}-core{}", core.core);
        }
        kinds.push((core.core, name));
    }
    kinds
}

pub fn core_name(midr: u64) -> String {
    let (implementer, part) = (midr >> 24 & 0xff, midr >> 4 & 0xfff);
    let known = CORES.iter().find(|(number, _)| *number == implementer << 12 | part);
    known.map_or_else(|| format!("part-{implementer:02x}-{part:03x}"), |(_, name)| (*name).into())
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

/// The events of this core that no register lists. An emulator reads 0 for them all.
pub fn unlisted_events(cpu: &str) -> impl Iterator<Item = u16> {
    let mut lines = include_str!("../data/core-events.txt").lines();
    let ranges = lines.find_map(|line| line.strip_prefix(cpu)?.strip_prefix(' ')).unwrap_or("");
    ranges.split_whitespace().flat_map(|range| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let number = |digits| u16::from_str_radix(digits, 16).expect("a test reads every line");
        number(first)..=number(last)
    })
}

fn vector_bits(lengths: u16) -> Vec<u16> {
    (0..16).filter(|step| lengths >> step & 1 != 0).map(|step| 128 * (step + 1)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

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

    #[test]
    fn one_core_of_each_kind_is_chosen() {
        let midrs = [0x410f_d034, 0x410f_d034, 0x410f_d082, 0x410f_d082, 0x410f_d083];
        let cores = (0..).zip(midrs).map(|(core, midr)| CoreIdentity {
            core,
            midr,
            ..CoreIdentity::default()
        });
        let expected = [(0, "cortex-a53"), (2, "cortex-a72"), (4, "cortex-a72-core4")];
        let expected = expected.map(|(core, name)| (core, name.to_owned()));
        assert_eq!(kinds_of_core(&cores.collect::<Vec<_>>()), expected);
    }
}
