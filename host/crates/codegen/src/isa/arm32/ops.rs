//! The instructions that surround a subject, as text and encoding.

use std::fmt::Write;

use super::machine::{Arm32, T32};
use super::text;
use crate::isa::Syntax;
use crate::program::{Line, Machine};

/// Assembly, then its A32 and its T32 encoding. `~` is T32's `.w`. A hole is named after the
/// manual's field: `{d}`, `{t}`, `{n}` and `{m}`. A letter before it makes it a vector register.
#[derive(Debug, Clone, Copy)]
pub struct Op(pub &'static str, pub u32, pub u32);

/// A floating-point or vector instruction, whose T32 encoding follows from its A32 one.
const fn vector(text: &'static str, word: u32) -> Op {
    Op(text, word, thumb_vector(word))
}

/// An instruction that A32 lacks.
pub const fn thumb(text: &'static str, word: u32) -> Op {
    Op(text, 0, word)
}

/// T32's encoding of a floating-point or vector instruction of A32.
pub const fn thumb_vector(word: u32) -> u32 {
    let top = match word >> 24 {
        0xf2 => 0xef,
        0xf3 => 0xff,
        0xf4 => 0xf9,
        same => same,
    };
    top << 24 | word & 0xff_ffff
}

pub const NOP: Op = Op("nop", 0xe320_f000, 0xbf00);
pub const SVC: Op = Op("svc #0", 0xef00_0000, 0xdf00);
pub const RETURN: Op = Op("bx lr", 0xe12f_ff1e, 0x4770);

pub const ADD: Op = Op("add~ {d}, {n}, {m}", 0xe080_0000, 0xeb00_0000);
pub const EOR: Op = Op("eor~ {d}, {n}, {m}", 0xe020_0000, 0xea80_0000);
pub const AND: Op = Op("and~ {d}, {n}, {m}", 0xe000_0000, 0xea00_0000);
pub const ORR: Op = Op("orr~ {d}, {n}, {m}", 0xe180_0000, 0xea40_0000);
pub const CMP: Op = Op("cmp~ {n}, {m}", 0xe150_0000, 0xebb0_0f00);
pub const CMP_ZERO: Op = Op("cmp~ {n}, #0", 0xe350_0000, 0xf1b0_0f00);
pub const MRS: Op = Op("mrs {d}, apsr", 0xe10f_0000, 0xf3ef_8000);
pub const SEL: Op = Op("sel {d}, {n}, {m}", 0xe680_0fb0, 0xfaa0_f080);
pub const UADD8: Op = Op("uadd8 {d}, {n}, {m}", 0xe650_0f90, 0xfa80_f040);
pub const DECREMENT: Op = Op("sub~ {d}, {n}, #1", 0xe240_0001, 0xf1a0_0001);
pub const CLEAR_LOW_HALF: Op = Op("lsl~ {d}, {m}, #16", 0xe1a0_0800, 0xea4f_4000);
pub const CLEAR_BITS_29_AND_30: Op = Op("bic {d}, {n}, #1610612736", 0xe3c0_0206, 0xf020_40c0);
/// T32 has no such instruction.
pub const SKIP_BY_TOP_BITS: Op = Op("add pc, pc, {m}, lsr #29", 0xe08f_fea0, 0);

pub const TO_SINGLE: Op = vector("vmov s{n}, {t}", 0xee00_0a10);
pub const TO_DOUBLE: Op = vector("vmov d{m}, {t}, {n}", 0xec40_0b10);
pub const FROM_SINGLE: Op = vector("vmov {t}, s{n}", 0xee10_0a10);
pub const FROM_LANE: Op = vector("vmov.32 {t}, d{n}[0]", 0xee10_0b10);
pub const COPY_SINGLE: Op = vector("vmov.f32 s{t}, s{m}", 0xeeb0_0a40);
pub const COPY_DOUBLE: Op = vector("vmov.f64 d{t}, d{m}", 0xeeb0_0b40);
pub const COMPARE_SINGLE: Op = vector("vcmp.f32 s{t}, s{m}", 0xeeb4_0a40);
pub const COMPARE_DOUBLE: Op = vector("vcmp.f64 d{t}, d{m}", 0xeeb4_0b40);
pub const COPY_FLAGS: Op = vector("vmrs APSR_nzcv, fpscr", 0xeef1_fa10);
pub const AND_DOUBLE: Op = vector("vand d{t}, d{n}, d{m}", 0xf200_0110);
pub const AND_QUAD: Op = vector("vand q{t}, q{n}, q{m}", 0xf200_0150);
pub const OR_DOUBLE: Op = vector("vorr d{t}, d{n}, d{m}", 0xf220_0110);
pub const OR_QUAD: Op = vector("vorr q{t}, q{n}, q{m}", 0xf220_0150);

impl Arm32 {
    /// Fills the holes from left to right.
    pub fn op<const N: usize>(self, Op(pattern, a32, t32): Op, registers: [u8; N]) -> Line {
        let pattern = pattern.replace('~', self.pick("", ".w"));
        let mut word = self.pick(a32, t32);
        let mut pieces = pattern.split(['{', '}']);
        let mut text = String::from(pieces.next().unwrap_or_default());
        for register in registers {
            let (bit, extra_bit) = match pieces.next().expect("a hole for each register") {
                "d" => (self.pick(12, 8), 22),
                "t" => (12, 22),
                "n" => (16, 7),
                _ => (0, 5),
            };
            let number = u32::from(register);
            match text.chars().last().and_then(text::width) {
                Some(width) => {
                    let (four, one) = match width {
                        1 => (number / 2, number % 2),
                        _ => (number / 2 % 16, number / 32),
                    };
                    word |= four << bit | one << extra_bit;
                    write!(text, "{}", register / width).expect("writing to a string");
                }
                None => {
                    word |= number << bit;
                    text.push_str(&text::general_name(register));
                }
            }
            text.push_str(pieces.next().unwrap_or_default());
        }
        self.line(text, word)
    }

    pub fn line(self, text: String, word: u32) -> Line {
        Line { text, bytes: self.bytes(word) }
    }

    /// `mov`, whose narrow encoding in T32 takes any registers and leaves the flags alone.
    pub fn copy(self, to: u8, from: u8) -> Line {
        let line = self.op(Op("mov {d}, {m}", 0xe1a0_0000, 0), [to, from]);
        let (to, from) = (u32::from(to), u32::from(from));
        let narrow = 0x4600 | to >> 3 << 7 | from << 3 | to & 7;
        self.line(line.text, self.pick(self.word(&line.bytes), narrow))
    }

    /// A load of `bytes` into a general or a vector register, from a small offset.
    pub fn load(self, is_vector: bool, bytes: u32, registers: [u8; 2], offset: i32) -> Line {
        let (size, is_up) = (offset.unsigned_abs(), offset >= 0);
        let up = u32::from(is_up) << 23;
        // T32 has another encoding for each direction.
        let t32 = |word: u32| word | size | if is_up { up } else { 0xc00 };
        let op = match (is_vector, bytes) {
            (true, 4) => vector("vldr s{t}, [{n}", 0xed10_0a00 | up | size >> 2),
            (true, _) => vector("vldr d{t}, [{n}", 0xed10_0b00 | up | size >> 2),
            (_, 1) => Op("ldrb~ {t}, [{n}", 0xe550_0000 | up | size, t32(0xf810_0000)),
            (_, 2) => Op("ldrh~ {t}, [{n}", 0xe150_00b0 | up | size, t32(0xf830_0000)),
            _ => Op("ldr~ {t}, [{n}", 0xe510_0000 | up | size, t32(0xf850_0000)),
        };
        let line = self.op(op, registers);
        let text = line.text.replace(".w", if is_up { ".w" } else { "" });
        Line { text: format!("{text}, #{offset}]"), ..line }
    }

    /// `op`, which has one register, with an immediate that `bits` encodes.
    fn with_immediate(self, op: Op, register: u8, value: u32, bits: u32) -> Line {
        let line = match op.0.contains("{n}") {
            true => self.op(op, [register; 2]),
            false => self.op(op, [register]),
        };
        self.line(format!("{}, #{value}", line.text), self.word(&line.bytes) | bits)
    }

    /// `movw`, or with `is_top` `movt`, of one half of `value`.
    pub fn move_half(self, register: u8, value: u32, is_top: bool) -> Line {
        let (op, half) = match is_top {
            true => (Op("movt {d}", 0xe340_0000, 0xf2c0_0000), value >> 16),
            false => (Op("movw {d}", 0xe300_0000, 0xf240_0000), value & 0xffff),
        };
        let bits = half >> 12 << 16 | self.pick(half & 0xfff, thumb_immediate(half & 0xfff));
        self.with_immediate(op, register, half, bits)
    }

    pub fn move_immediate(self, register: u8, value: u32) -> Vec<Line> {
        let top = (value >> 16 != 0).then(|| self.move_half(register, value, true));
        [self.move_half(register, value, false)].into_iter().chain(top).collect()
    }

    /// Adds `value`, whose set bits lie within its first or its second byte.
    pub fn add_immediate(self, register: u8, value: u32) -> Line {
        let bits = match (value < 0x100, value.leading_zeros() + 8) {
            (true, _) => value,
            (_, turn) if self.is_thumb => {
                thumb_immediate(turn << 7 | value.rotate_left(turn) & 0x7f)
            }
            // The assembler rotates as little as it can.
            _ => {
                let turn = (0..16).find(|turn| value.rotate_left(2 * turn) < 0x100).unwrap_or(0);
                turn << 8 | value.rotate_left(2 * turn)
            }
        };
        self.with_immediate(Op("add~ {d}, {n}", 0xe280_0000, 0xf100_0000), register, value, bits)
    }

    /// Brings a register back to `pointer`. Each step reads the old value, so a chain runs on
    /// unbroken into the next iteration.
    pub fn step_back(self, register: u8, pointer: u32) -> impl Iterator<Item = Line> {
        let parts = [pointer & 0xff00, pointer & 0xff].into_iter().filter(|&part| part != 0);
        [self.op(CLEAR_LOW_HALF, [register, register])]
            .into_iter()
            .chain(parts.map(move |part| self.add_immediate(register, part)))
            .chain([self.move_half(register, pointer, true)])
    }

    /// A branch of four bytes, to `distance` from its own start. It reaches 4 MiB.
    pub fn branch(self, distance: i32) -> Line {
        let offset = distance - self.pc_bias();
        let bits = offset as u32;
        let word = self.pick(
            0xea00_0000 | bits >> 2 & 0xff_ffff,
            0xf000_b800 | (bits >> 12 & 0x7ff) << 16 | bits >> 1 & 0x7ff,
        );
        self.line(format!("b{} #{offset}", self.pick("", ".w")), word)
    }
}

/// Spreads twelve bits over T32's `i`, `imm3` and `imm8`.
fn thumb_immediate(bits: u32) -> u32 {
    bits >> 11 << 26 | (bits >> 8 & 7) << 12 | bits & 0xff
}

/// To `ahead` bytes from its own start, which is under 68.
pub fn cbz(register: u8, ahead: u32) -> Line {
    let offset = ahead - 4;
    T32.line(format!("cbz r{register}, #{offset}"), 0xb100 | offset << 2 | u32::from(register))
}
