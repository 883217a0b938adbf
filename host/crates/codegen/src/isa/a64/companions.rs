//! Instructions that mean nothing alone, and what must run beside each.

use types::experiment::HOME_POINTER;
use types::form::{File, Instance};

use super::coder::Coder;
use super::machine::SCRATCH;
use super::ops::{self, Op};
use super::text::{access_bytes, mnemonic};
use crate::program::{Line, ProgramBuilder};

/// How much a memory copy or set moves.
pub const BLOCK_BYTES: u64 = 64;

pub fn emit(
    coder: Coder,
    instance: &Instance,
    builder: &mut ProgramBuilder,
    registers: &[u8],
) -> Result<(), String> {
    let own = builder.line(instance, registers);
    let word = instance.encode(registers);
    let name = mnemonic(&instance.text);
    let lines = match name {
        // A failed check traps or poisons the pointer, so each is signed first.
        _ if name.starts_with("aut") => {
            let direction = match name {
                _ if word >> 24 == 0xd5 => 1 << 7,
                "autia171615" | "autib171615" => 3 << 12,
                _ => 1 << 12,
            };
            vec![ops::line(own.text.replacen("aut", "pac", 1), word & !direction), own]
        }
        "ldraa" | "ldrab" if own.text.ends_with('!') => {
            vec![sign_data_pointer(name, registers[1]), own]
        }
        "stxr" | "stxrb" | "stxrh" | "stxp" | "stlxr" | "stlxrb" | "stlxrh" | "stlxp" => {
            vec![load_exclusive(&own.text, registers[registers.len() - 1]), own]
        }
        "movprfx" => vec![own, prefixed(coder, instance, builder, registers)?],
        _ if is_block_operation(name) => {
            block_operation(coder, builder, &own.text, word, registers)?
        }
        _ => vec![own],
    };
    lines.into_iter().for_each(|line| builder.push(line));
    Ok(())
}

pub fn sign_data_pointer(load: &str, register: u8) -> Line {
    if load == "ldraa" { Op("pacdza x{0}", 0xdac1_2be0) } else { Op("pacdzb x{0}", 0xdac1_2fe0) }
        .with([register])
}

/// The load that lets an exclusive store succeed, of the same size and address.
fn load_exclusive(store: &str, base: u8) -> Line {
    let load = match (access_bytes(store), mnemonic(store).ends_with('p')) {
        (1, _) => Op("ldxrb w{0}, [x{5}]", 0x085f_7c00),
        (2, _) => Op("ldxrh w{0}, [x{5}]", 0x485f_7c00),
        (4, _) => Op("ldxr w{0}, [x{5}]", 0x885f_7c00),
        (8, false) => Op("ldxr x{0}, [x{5}]", 0xc85f_7c00),
        (8, true) => Op("ldxp w{0}, wzr, [x{5}]", 0x887f_7c00),
        _ => Op("ldxp x{0}, xzr, [x{5}]", 0xc87f_7c00),
    };
    load.with([SCRATCH, base])
}

/// A destructive instruction with the prefix's destination, predicate and element size.
fn prefixed(
    coder: Coder,
    instance: &Instance,
    builder: &mut ProgramBuilder,
    registers: &[u8],
) -> Result<Line, String> {
    const ADDS: [Op; 4] = [
        Op("add z{0}.b, p{10}/m, z{0}.b, z{5}.b", 0x0400_0000),
        Op("add z{0}.h, p{10}/m, z{0}.h, z{5}.h", 0x0440_0000),
        Op("add z{0}.s, p{10}/m, z{0}.s, z{5}.s", 0x0480_0000),
        Op("add z{0}.d, p{10}/m, z{0}.d, z{5}.d", 0x04c0_0000),
    ];
    let governing = match registers {
        [_, governing, _] => *governing,
        _ => coder.all_true(builder)?,
    };
    let addend = coder.constant(builder, File::Vector, 1)?;
    Ok(ADDS[(instance.word >> 22 & 3) as usize].with([
        registers[0],
        governing,
        registers[0],
        addend,
    ]))
}

/// Whether it is the prologue, main part or epilogue of a memory copy or set.
pub fn is_block_operation(name: &str) -> bool {
    block_stem(name).is_some()
}

fn block_stem(name: &str) -> Option<&'static str> {
    let has_part = |stem: &&str| {
        name.strip_prefix(*stem).is_some_and(|rest| rest.starts_with(['p', 'm', 'e']))
    };
    ["cpyf", "cpy", "setg", "set"].into_iter().find(has_part)
}

/// Fresh operands, then all three parts, which the architecture wants in order.
fn block_operation(
    coder: Coder,
    builder: &mut ProgramBuilder,
    text: &str,
    word: u32,
    registers: &[u8],
) -> Result<Vec<Line>, String> {
    let stem = block_stem(mnemonic(text)).unwrap_or_default();
    let (part_bit, pointers) = match stem.starts_with("cpy") {
        true => (22, &[HOME_POINTER, HOME_POINTER + 4 * BLOCK_BYTES][..]),
        false => (14, &[HOME_POINTER][..]),
    };
    let mut lines = ops::move_immediate(registers[pointers.len()], BLOCK_BYTES);
    for (&register, &pointer) in registers.iter().zip(pointers) {
        lines.push(ops::MOV.with([register, coder.constant(builder, File::General, pointer)?]));
    }
    for (part, letter) in (0..).zip(['p', 'm', 'e']) {
        let text = format!("{stem}{letter}{}", &text[stem.len() + 1..]);
        lines.push(ops::line(text, word & !(3 << part_bit) | part << part_bit));
    }
    Ok(lines)
}
