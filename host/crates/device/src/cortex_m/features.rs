//! A Cortex-M's features, by LLVM 19's names, from its identification registers.

use std::collections::BTreeMap;

use shared::cortex_m::{Ids, field};

/// Armv7-M, the least that the firmware runs on, has these.
#[rustfmt::skip]
const ALWAYS: &[&str] = &[
    "mclass", "noarm", "thumb-mode", "thumb2", "v4t", "v5t", "v5te", "v6", "v6k", "v6m", "v6t2",
    "v7", "v8m", "db", "hwdiv", "v7clrex", "pre-v8",
];

/// Only application and real-time cores have these.
#[rustfmt::skip]
const NEVER: &[&str] = &[
    "aclass", "rclass", "v8", "v8.1a", "v8.2a", "v8.3a", "v8.4a", "v8.5a", "v8.6a", "v8.7a", "aes",
    "bf16", "clrbhb", "crc", "crypto", "d32", "dfb", "dotprod", "fp16fml", "hwdiv-arm", "i8mm", "mp",
    "neon", "sb", "sha2", "trustzone", "virtualization",
];

pub fn of(ids: &Ids) -> BTreeMap<String, bool> {
    let Ids { pfr, isar, mvfr, .. } = *ids;
    let single = field(mvfr[0], 4) != 0;
    let double = field(mvfr[0], 8) != 0;
    let half = field(mvfr[1], 20) != 0;
    let mve = field(mvfr[1], 8);
    // Every Armv8.1-M core has low-overhead loops, and no earlier one does.
    let loops = field(isar[0], 12) >= 3;
    // Every M4 has the DSP extension, though QEMU gives it an M3's ID_ISAR3.
    let is_m4 = ids.cpuid >> 4 & 0xfff == 0xc24;
    let found: [(&[&str], bool); _] = [
        (ALWAYS, true),
        (NEVER, false),
        (&["dsp"], field(isar[3], 4) >= 3 || is_m4),
        (&["v8m.main", "acquire-release"], ids.is_armv8()),
        (&["v8.1m.main", "lob"], loops),
        (&["8msecext"], field(pfr[1], 4) != 0),
        (&["ras"], field(pfr[0], 28) != 0),
        (&["pacbti"], field(isar[5], 20) != 0),
        (&["fpregs"], ids.has_vector_registers()),
        (&["fpregs16"], half || mve != 0),
        (&["fpregs64"], double || mve != 0),
        (&["vfp2sp", "vfp3d16sp", "vfp4d16sp", "fp16"], single),
        (&["fp-armv8d16sp"], field(mvfr[2], 4) >= 4),
        (&["fp64"], double),
        (&["fullfp16"], half),
        (&["mve"], mve >= 1),
        (&["mve.fp"], mve >= 2),
    ];
    let each =
        |(names, has): (&'static [&str], bool)| names.iter().map(move |&name| (name.into(), has));
    found.into_iter().flat_map(each).collect()
}
