//! What a core's registers claim of its caches.

use serde::{Deserialize, Serialize};

/// Two at the first level, and one at each of three more.
pub type Claims = [Option<Cache>; 5];

/// A hypervisor or a simulator may claim a cache of one line, and no real one is that small.
const FEWEST_BYTES: u64 = 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cache {
    /// From 1.
    pub level: u8,
    pub holds_data: bool,
    pub bytes: u64,
    pub line_bytes: u32,
    pub ways: u32,
}

/// Keeps the first few that could be real.
pub fn claims(caches: impl Iterator<Item = Cache>) -> Claims {
    let mut real = caches.filter(|cache| cache.bytes >= FEWEST_BYTES).fuse();
    core::array::from_fn(|_| real.next())
}

/// The caches that CLIDR lists. `describe` gives CCSIDR for a value of CSSELR, and `is_wide` says
/// that it has FEAT_CCIDX's layout.
pub fn from_registers(clidr: u64, is_wide: bool, mut describe: impl FnMut(u8) -> u64) -> Claims {
    const INSTRUCTIONS: u64 = 0b001;
    const DATA_OR_BOTH: u64 = 0b110;
    let kinds = (0..7).map(|level| (level, clidr >> (3 * level) & 7));
    let listed = kinds.take_while(|&(_, kind)| kind != 0).flat_map(|(level, kind)| {
        [(DATA_OR_BOTH, true), (INSTRUCTIONS, false)]
            .into_iter()
            .filter(move |(bits, _)| kind & bits != 0)
            .map(move |(_, holds_data)| (level, holds_data))
    });
    claims(listed.map(|(level, holds_data)| {
        let ccsidr = describe(level << 1 | u8::from(!holds_data));
        let count = |lowest: u32, bits: u32| (ccsidr >> lowest & ((1 << bits) - 1)) + 1;
        let (ways, sets) =
            if is_wide { (count(3, 21), count(32, 24)) } else { (count(3, 10), count(13, 15)) };
        let line_bytes = 16 << (ccsidr & 7);
        Cache {
            level: level + 1,
            holds_data,
            bytes: ways * sets * u64::from(line_bytes),
            line_bytes,
            ways: ways as u32,
        }
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sizes(claims: Claims) -> Vec<(u8, bool, u64, u32)> {
        claims
            .iter()
            .flatten()
            .map(|it| (it.level, it.holds_data, it.bytes >> 10, it.ways))
            .collect()
    }

    #[test]
    fn the_registers_of_a_cortex_a72_give_its_manuals_sizes() {
        let ccsidr = |selected: u8| [0x701f_e00a, 0x201f_e012, 0x707f_e07a][usize::from(selected)];
        let expected = [(1, true, 32, 2), (1, false, 48, 3), (2, true, 1024, 16)];
        assert_eq!(sizes(from_registers(0x0a20_0023, false, ccsidr)), expected);
    }

    #[test]
    fn the_wide_layout_is_read_and_a_cache_of_one_line_is_no_claim() {
        assert_eq!(sizes(from_registers(2, true, |_| 0xff_0000_001a)), [(1, true, 64, 4)]);
        assert_eq!(sizes(from_registers(0x23, false, |_| 0)), []);
    }
}
