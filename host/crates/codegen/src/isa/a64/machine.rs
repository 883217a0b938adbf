//! A64's registers, and those that generated code keeps for itself.

use types::form::File;

use crate::program::Machine;

pub struct A64;

/// Carries constants during set-up.
pub const SCRATCH: u8 = 27;

pub const LOOP_COUNTER: u8 = 28;

pub const LINK_REGISTER: u8 = 30;

/// The registers of [`File::Special`].
pub const FFR: u8 = 0;

pub const ZT0: u8 = 1;

impl Machine for A64 {
    fn registers(&self, file: File) -> Vec<u8> {
        match file {
            File::General => (0..=LINK_REGISTER)
                .filter(|number| ![SCRATCH, LOOP_COUNTER].contains(number))
                .collect(),
            File::Vector => (0..32).collect(),
            File::Predicate | File::Matrix => (0..16).collect(),
            File::Flags => vec![0],
            File::Special => vec![FFR, ZT0],
        }
    }

    fn loop_counter(&self) -> u8 {
        LOOP_COUNTER
    }

    fn bytes(&self, word: u32) -> Vec<u8> {
        word.to_le_bytes().to_vec()
    }
}
