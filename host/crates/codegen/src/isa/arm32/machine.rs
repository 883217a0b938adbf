//! AArch32's registers, those that generated code keeps for itself, and its byte order.

use types::form::File;

use crate::program::{Machine, ProgramBuilder};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Arm32 {
    pub(super) is_thumb: bool,
}

pub const A32: Arm32 = Arm32 { is_thumb: false };

pub const T32: Arm32 = Arm32 { is_thumb: true };

/// `lr` carries constants during set-up.
pub const SCRATCH: u8 = 14;

pub const STACK_POINTER: u8 = 13;

pub const PROGRAM_COUNTER: u8 = 15;

/// The single-precision registers, which overlap the lower half of the vector file.
pub const SINGLES: u8 = 32;

/// Narrow encodings reach the registers below this.
pub const LOW_REGISTERS: u8 = 8;

/// How far ahead a branch lies, so that a taken branch leaves its fetch group.
pub const BRANCH_BYTES: i32 = 16;

/// The registers of [`File::Special`]: the saturation flag, the flags of parallel additions, the
/// flags of floating-point comparisons, and the stack pointer.
pub const Q: u8 = 0;

pub const GE: u8 = 1;

pub const FPSCR: u8 = 2;

pub const SP: u8 = 3;

impl Arm32 {
    pub(super) fn pick<T>(self, a32: T, t32: T) -> T {
        if self.is_thumb { t32 } else { a32 }
    }

    pub(super) fn builder(self) -> ProgramBuilder {
        ProgramBuilder::new(self.pick(&A32, &T32))
    }
}

impl Machine for Arm32 {
    fn registers(&self, file: File) -> Vec<u8> {
        match file {
            File::General => (0..=12).filter(|&number| number != self.loop_counter()).collect(),
            File::Vector => (0..2 * SINGLES).collect(),
            File::Flags | File::Predicate => vec![0],
            File::Special => vec![Q, GE, FPSCR, SP],
            File::Matrix => Vec::new(),
        }
    }

    fn loop_counter(&self) -> u8 {
        self.pick(12, LOW_REGISTERS - 1)
    }

    /// A wide T32 instruction is two halfwords, the high one first.
    fn bytes(&self, word: u32) -> Vec<u8> {
        match u16::try_from(word) {
            Ok(narrow) if self.is_thumb => narrow.to_le_bytes().to_vec(),
            _ => word.rotate_left(self.pick(0, 16)).to_le_bytes().to_vec(),
        }
    }
}
