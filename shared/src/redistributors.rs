//! Finds a core's redistributor in a GICv3 or v4, which may keep them in several ranges.

use serde::{Deserialize, Serialize};

pub const MOST_RANGES: usize = 32;
pub const FRAME_BYTES: u64 = 0x1_0000;

// In GICR_TYPER, whose upper half is the core's affinity.
const HAS_VIRTUAL_FRAMES: u64 = 1 << 1;
const IS_LAST: u64 = 1 << 4;

pub type Ranges = heapless::Vec<Range, MOST_RANGES>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Range {
    pub address: u64,
    pub bytes: u64,
    /// From one to the next, where that is not their own size.
    pub stride: Option<u64>,
    /// Whether there is one at every step, even after one that says it is the last.
    #[serde(default)]
    pub is_full: bool,
}

impl Range {
    pub fn new(address: u64, bytes: u64) -> Self {
        Range { address, bytes, stride: None, is_full: false }
    }
}

/// Evenly spaced addresses share a range, since one for each core would not fit the image.
pub fn gather(addresses: &mut [u64]) -> Ranges {
    addresses.sort_unstable();
    let mut ranges = Ranges::new();
    let mut rest = &*addresses;
    while let [first, others @ ..] = rest {
        let stride = others.first().map(|second| second - first);
        let steps = rest.windows(2).take_while(|pair| Some(pair[1] - pair[0]) == stride).count();
        let bytes = (rest[steps] - first).saturating_add(FRAME_BYTES);
        if ranges.push(Range { address: *first, bytes, stride, is_full: true }).is_err() {
            break;
        }
        rest = &others[steps..];
    }
    ranges
}

/// `read_type` gives the GICR_TYPER of the redistributor at an address.
pub fn find(ranges: &[Range], affinity: u64, read_type: impl Fn(u64) -> u64) -> Option<u64> {
    let wanted = affinity >> 8 & 0xff00_0000 | affinity & 0xff_ffff;
    ranges.iter().find_map(|range| {
        let mut offset = 0;
        while offset < range.bytes {
            let address = range.address.checked_add(offset)?;
            let kind = read_type(address);
            if kind >> 32 == wanted {
                return Some(address);
            }
            if kind & IS_LAST != 0 && !range.is_full {
                break;
            }
            let own_bytes = FRAME_BYTES * if kind & HAS_VIRTUAL_FRAMES == 0 { 2 } else { 4 };
            offset = offset.checked_add(range.stride.unwrap_or(0).max(own_bytes))?;
        }
        None
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Core `n` has the `n`th address. A read of any other would abort on silicon.
    fn assert_finds_each(ranges: &[Range], addresses: &[u64], flags: impl Fn(u64) -> u64) {
        let read_type = |address| {
            let core = addresses.iter().position(|&own| own == address).unwrap() as u64;
            (1 << 24 | core << 8) << 32 | flags(core)
        };
        for (core, &address) in (0..).zip(addresses) {
            assert_eq!(find(ranges, 1 << 32 | core << 8, read_type), Some(address));
        }
        assert_eq!(find(ranges, 0xff, read_type), None);
    }

    #[test]
    fn a_range_ends_at_its_last_redistributor_or_its_size_and_the_next_is_searched() {
        let sockets = [0x1001_0014_0000, 0x5001_0014_0000];
        let addresses = sockets.map(|first| [first, first + 0x4_0000]).concat();
        let roomy = sockets.map(|first| Range::new(first, 0x100_0000));
        assert_finds_each(&roomy, &addresses, |core| HAS_VIRTUAL_FRAMES | (core % 2 * IS_LAST));
        let padded = |first| Range { stride: Some(0x4_0000), ..Range::new(first, 0x8_0000) };
        assert_finds_each(&sockets.map(padded), &addresses, |_| 0);
    }

    #[test]
    fn addresses_given_core_by_core_are_all_found_and_nothing_between_them_is_read() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..200 {
            let places = (0..60).filter(|_| random.u8(..4) != 0);
            let mut addresses: Vec<u64> = places.map(|n| (n / 30 + 1) << 40 | n << 17).collect();
            random.shuffle(&mut addresses);
            assert_finds_each(&gather(&mut addresses.clone()), &addresses, |_| IS_LAST);
        }
    }
}
