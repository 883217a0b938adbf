//! The instructions that surround a subject, as text and encoding.

use std::fmt::Write;

use crate::program::Line;

/// Assembly in which `{5}` stands for the register whose number starts at bit 5 of the word.
#[derive(Clone, Copy)]
pub struct Op(pub &'static str, pub u32);

impl Op {
    /// Fills the holes from left to right.
    pub fn with<const N: usize>(self, registers: [u8; N]) -> Line {
        let Op(pattern, mut word) = self;
        let mut pieces = pattern.split(['{', '}']);
        let mut text = String::from(pieces.next().unwrap_or_default());
        for register in registers {
            let bit: u32 =
                pieces.next().and_then(|bit| bit.parse().ok()).expect("a hole for each register");
            word |= u32::from(register) << bit;
            write!(text, "{register}{}", pieces.next().unwrap_or_default())
                .expect("writing to a string");
        }
        line(text, word)
    }
}

pub fn line(text: String, word: u32) -> Line {
    Line { text, bytes: word.to_le_bytes().to_vec() }
}

pub const NOP: Op = Op("nop", 0xd503_201f);
pub const SVC: Op = Op("svc #0", 0xd400_0001);
pub const RET: Op = Op("ret", 0xd65f_03c0);
pub const BLR: Op = Op("blr x{5}", 0xd63f_0000);
pub const SMSTART: Op = Op("smstart", 0xd503_477f);
pub const SMSTART_STREAMING: Op = Op("smstart sm", 0xd503_437f);
pub const SETFFR: Op = Op("setffr", 0x252c_9000);
pub const WRFFR: Op = Op("wrffr p{5}.b", 0x2528_9000);
pub const RDFFR: Op = Op("rdffr p{0}.b", 0x2519_f000);
pub const SET_FLAGS: Op = Op("msr nzcv, x{0}", 0xd51b_4200);
pub const SET_EQUAL: Op = Op("cmp xzr, xzr", 0xeb1f_03ff);

pub const MOV: Op = Op("mov x{0}, x{16}", 0xaa00_03e0);
pub const ADD: Op = Op("add x{0}, x{5}, x{16}", 0x8b00_0000);
pub const AND: Op = Op("and x{0}, x{5}, x{16}", 0x8a00_0000);
pub const ORR: Op = Op("orr x{0}, x{5}, x{16}", 0xaa00_0000);
pub const DECREMENT: Op = Op("sub x{0}, x{5}, #1", 0xd100_0400);
pub const CMP: Op = Op("cmp x{5}, #1", 0xf100_041f);
pub const CSEL: Op = Op("csel x{0}, x{5}, x{16}, eq", 0x9a80_0000);

pub const FMOV_TO_GENERAL: Op = Op("fmov x{0}, d{5}", 0x9e66_0000);
pub const FMOV_TO_VECTOR: Op = Op("fmov d{0}, x{5}", 0x9e67_0000);
pub const FCMP: Op = Op("fcmp d{5}, #0.0", 0x1e60_2008);
pub const FCSEL: Op = Op("fcsel d{0}, d{5}, d{16}, eq", 0x1e60_0c00);
pub const DUP_V: Op = Op("dup v{0}.2d, x{5}", 0x4e08_0c00);
pub const ADD_V: Op = Op("add v{0}.2d, v{5}.2d, v{16}.2d", 0x4ee0_8400);
pub const AND_V: Op = Op("and v{0}.16b, v{5}.16b, v{16}.16b", 0x4e20_1c00);
pub const ORR_V: Op = Op("orr v{0}.16b, v{5}.16b, v{16}.16b", 0x4ea0_1c00);

pub const DUP_Z: Op = Op("dup z{0}.d, x{5}", 0x05e0_3800);
pub const ADD_Z: Op = Op("add z{0}.d, z{5}.d, z{16}.d", 0x04e0_0000);
pub const AND_Z: Op = Op("and z{0}.d, z{5}.d, z{16}.d", 0x0420_3000);
pub const ORR_Z: Op = Op("orr z{0}.d, z{5}.d, z{16}.d", 0x0460_3000);
pub const SEL: Op = Op("sel z{0}.d, p{10}, z{5}.d, z{16}.d", 0x05e0_c000);
pub const PTRUE: Op = Op("ptrue p{0}.b", 0x2518_e3e0);
pub const CMPHS: Op = Op("cmphs p{0}.b, p{10}/z, z{5}.b, #0", 0x2420_0000);
pub const CNTP: Op = Op("cntp x{0}, p{10}, p{5}.b", 0x2520_8000);
pub const WHILELS: Op = Op("whilels p{0}.b, x{5}, x{16}", 0x2520_1c10);
pub const READ_ZA: Op = Op("mov z{0}.b, p{10}/m, za0h.b[w15, 0]", 0xc002_6000);
pub const WRITE_ZA: Op = Op("mov za0h.b[w15, 0], p{10}/m, z{5}.b", 0xc000_6000);

pub fn ptrue_counter(register: u8) -> Line {
    line(format!("ptrue pn{register}.b"), 0x2520_7810 | u32::from(register % 8))
}

/// `movz`, or with `keep` `movk`, of one halfword of `value`.
pub fn move_halfword(register: u8, value: u64, halfword: u32, keep: bool) -> Line {
    let (name, word) = if keep { ("movk", 0xf280_0000) } else { ("movz", 0xd280_0000) };
    let bits = u32::from((value >> (16 * halfword)) as u16);
    let shift = if halfword == 0 { String::new() } else { format!(", lsl #{}", 16 * halfword) };
    line(
        format!("{name} x{register}, #{bits:#x}{shift}"),
        word | halfword << 21 | bits << 5 | u32::from(register),
    )
}

pub fn move_immediate(register: u8, value: u64) -> Vec<Line> {
    let needed = (0..4).filter(|halfword| {
        (value >> (16 * halfword)) as u16 != 0 || (value == 0 && *halfword == 0)
    });
    needed
        .enumerate()
        .map(|(index, halfword)| move_halfword(register, value, halfword, index > 0))
        .collect()
}

pub fn adr(register: u8, ahead: u32) -> Line {
    line(format!("adr x{register}, #{ahead}"), 0x1000_0000 | (ahead / 4) << 5 | u32::from(register))
}

pub fn b(ahead: u32) -> Line {
    line(format!("b #{ahead}"), 0x1400_0000 | (ahead / 4))
}

pub fn cbnz_back(register: u8, back: usize) -> Line {
    let words = (back as u32 / 4).wrapping_neg() & 0x7_ffff;
    line(format!("cbnz x{register}, #-{back}"), 0xb500_0000 | words << 5 | u32::from(register))
}

/// `ldur` of `bytes` into a general or a vector register.
pub fn load(is_vector: bool, bytes: u32, register: u8, base: u8, offset: i32) -> Line {
    let size = bytes.ilog2();
    let name = match is_vector {
        true => ["ldur b", "ldur h", "ldur s", "ldur d", "ldur q"][size as usize],
        false => ["ldurb w", "ldurh w", "ldur w", "ldur x"][size as usize],
    };
    let word = 0x3840_0000 | (size & 3) << 30 | u32::from(is_vector) << 26 | (size >> 2) << 23;
    let operands = (offset as u32 & 0x1ff) << 12 | u32::from(base) << 5 | u32::from(register);
    line(format!("{name}{register}, [x{base}, #{offset}]"), word | operands)
}

/// Gives the lanes of `vector`, of 4 or 8 bytes, the values from `start` up.
pub fn count_up_by_eight(vector: u8, start: u8, lane_bytes: u32) -> Line {
    match lane_bytes {
        4 => Op("index z{0}.s, w{5}, #8", 0x04a8_4400),
        _ => Op("index z{0}.d, x{5}, #8", 0x04e8_4400),
    }
    .with([vector, start])
}
