//! PMU events, by Arm's names.

use crate::error::{Error, Result};
use crate::suggest;

pub const L1I_CACHE_REFILL: u16 = 0x01;
pub const L1I_TLB_REFILL: u16 = 0x02;
pub const L1D_CACHE_REFILL: u16 = 0x03;
pub const L1D_TLB_REFILL: u16 = 0x05;
pub const INST_RETIRED: u16 = 0x08;
pub const EXC_TAKEN: u16 = 0x09;
pub const BR_MIS_PRED: u16 = 0x10;
pub const CPU_CYCLES: u16 = 0x11;
pub const L2D_CACHE_REFILL: u16 = 0x17;
pub const OP_RETIRED: u16 = 0x3a;
/// These show a disturbed run, and `OP_RETIRED` gives micro-ops.
pub const WATCHED: [u16; 6] =
    [INST_RETIRED, L1I_CACHE_REFILL, L1D_CACHE_REFILL, BR_MIS_PRED, EXC_TAKEN, OP_RETIRED];

fn named() -> impl Iterator<Item = (u16, &'static str)> {
    include_str!("events.txt").lines().filter_map(|line| {
        let (number, name) = line.split_once(' ')?;
        Some((u16::from_str_radix(number, 16).ok()?, name))
    })
}

/// Reads an event's name in any case, or its number after `0x`.
pub fn parse(name: &str) -> Result<u16> {
    let name = name.trim();
    if let Some(digits) = name.strip_prefix("0x").or(name.strip_prefix("0X")) {
        return u16::from_str_radix(digits, 16).map_err(|_| {
            Error::Input(format!("event {name:?} is not a number from 0x0 to 0xffff"))
        });
    }
    named()
        .find_map(|(number, known)| known.eq_ignore_ascii_case(name).then_some(number))
        .ok_or_else(|| suggest::unknown("event", name, named().map(|(_, known)| known)))
}

/// The event's name, or its number where Arm gives it none.
pub fn name(event: u16) -> String {
    named()
        .find(|(number, _)| *number == event)
        .map_or_else(|| format!("{event:#04x}"), |(_, name)| name.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_numbers_round_trip() {
        assert_eq!(parse("inst_Retired"), Ok(INST_RETIRED));
        assert_eq!(parse("0X3A"), Ok(OP_RETIRED));
        assert_eq!(name(BR_MIS_PRED), "BR_MIS_PRED");
        assert_eq!(name(0xe1), "0xe1");
        for (number, _) in named() {
            assert_eq!(parse(&name(number)), Ok(number));
        }
    }

    #[test]
    fn mistakes_are_named() {
        let misspelt = parse("INST_RETIRD").unwrap_err().to_string();
        assert!(misspelt.contains("nearest: INST_RETIRED"), "{misspelt}");
        assert!(parse("0x10000").unwrap_err().to_string().contains("0xffff"));
    }
}
