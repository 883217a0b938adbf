//! Operands that pack registers and immediates together: addresses, shifted operands and lists.
//!
//! LLVM encodes these in C++, so the registers are found where the architecture always puts them.

use types::form::{Access, Field};

use super::machine::Arm32;
use crate::definition::{Immediate, InstructionDef, RegisterOperand};

/// Says that an offset is added.
const UP: u32 = 1 << 23;
/// Says that the offset of one of A32's halfword and pair accesses is an immediate.
const IS_IMMEDIATE: u32 = 1 << 22;
/// With more immediate bits than this in all, only each field's first two values are tried.
const MOST_BITS_SEARCHED: u32 = 13;

/// Ways to fill an operand's bits. The first is for the main instance.
type Ways = &'static [(&'static str, u32)];

const A32_SHIFTS: Ways = &[
    ("", 0x080),
    ("lsl #5", 0x280),
    ("lsr #1", 0x0a0),
    ("asr #1", 0x0c0),
    ("ror #1", 0x0e0),
    ("rrx", 0x060),
];
const T32_SHIFTS: Ways = &[
    ("", 0x0040),
    ("lsl #5", 0x1040),
    ("lsr #1", 0x0050),
    ("asr #1", 0x0060),
    ("ror #1", 0x0070),
    ("rrx", 0x0030),
];

fn ways(form: &InstructionDef, operand: &Immediate) -> Ways {
    match operand.kind.as_str() {
        "mod_imm" | "t2_so_imm" if form.mnemonic == "msr" || form.implicit.contains_key("SP") => {
            &[("", 8)]
        }
        "mod_imm" => &[("", 1), ("rotated immediate", 0x4ff)],
        "t2_so_imm" => &[("", 1), ("rotated immediate", 0x407f), ("replicated immediate", 0x1055)],
        "so_reg_imm" | "shift_so_reg_imm" => A32_SHIFTS,
        "t2_so_reg" => T32_SHIFTS,
        "so_reg_reg" | "shift_so_reg_reg" => &[("", 0), ("asr", 0x40), ("ror", 0x60)],
        "ldst_so_reg" | "am2offset_reg" => {
            &[("", UP), ("scaled index", UP | 0x100), ("subtracted index", 0)]
        }
        "t2addrmode_so_reg" => &[("", 0), ("scaled index", 0x20)],
        "postidx_reg" => &[("", UP)],
        // Without r7, which counts T32's loop.
        "reglist" | "reglist_with_apsr" if operand.field.width() > 9 => {
            &[("", 0x3), ("4 registers", 0xf), ("6 registers", 0x3f), ("8 registers", 0x17f)]
        }
        "reglist" => &[("", 0x3), ("4 registers", 0xf), ("6 registers", 0x3f)],
        _ if operand.field.0 == 0 => &[],
        kind if kind.contains("dpr_reglist") || kind.starts_with("fp_dreglist") => {
            &[("", 4), ("4 registers", 8), ("8 registers", 16)]
        }
        kind if kind.contains("reglist") => &[("", 2), ("4 registers", 4), ("8 registers", 8)],
        // The debug coprocessor is the only one that Armv8 still decodes.
        "p_imm" if operand.field.width() == 4 => &[("", 0xe00)],
        // The application's flags, on a microcontroller.
        "msr_mask" if operand.field.0 == 0xcff => &[("", 0x800)],
        _ => &[],
    }
}

fn register(name: &str, class: &str, access: Access, bits: u32) -> RegisterOperand {
    let (name, class) = (name.to_owned(), class.to_owned());
    RegisterOperand { name, class, access, field: Field(bits), seed: 0 }
}

/// The registers inside `operand`.
fn registers(isa: Arm32, form: &InstructionDef, operand: &Immediate) -> Vec<RegisterOperand> {
    let (kind, bits) = (operand.kind.as_str(), operand.field.0);
    let is_narrow = isa.is_thumb && form.fixed_bits >> 16 == 0;
    let base = |bits| ("Rn", Access::of(true, operand.is_tied), bits);
    let (index, amount) = (|bits| ("Rm", Access::Read, bits), ("Rs", Access::Read, 0xf00));
    let places = match kind {
        _ if kind.contains("reglist") && !kind.starts_with("reglist") => {
            let is_load = !form.mnemonic.contains("st");
            return vec![register("regs", "DPR", Access::of(!is_load, is_load), bits & 0x40_f000)];
        }
        "am2offset_imm" | "am3offset" | "am6offset" | "t_addrmode_sp" => vec![],
        "addrmode3" | "addrmode3_pre" => vec![base(0xf_0000)],
        _ if is_narrow => vec![base(0x38), index(0x1c0)],
        _ if bits & 0xf_0000 != 0 => vec![base(bits & 0xf_0000), index(bits & 0xf)],
        _ => vec![index(0xf), amount],
    };
    let named = |((name, access, bits), class): ((&str, _, _), &String)| match class.as_str() {
        "MQPR" => register(&name.replace('R', "Q"), class, access, bits),
        _ => register(name, class, access, bits),
    };
    places.into_iter().zip(&operand.classes).map(named).collect()
}

/// The main instance's description, then those of the variants.
pub fn split(isa: Arm32, mut form: InstructionDef) -> Vec<InstructionDef> {
    let mut varied = (0, Ways::default());
    // An offset that is an immediate or a register: the bits to clear and to set for the latter.
    let mut by_register = None;
    for mut operand in std::mem::take(&mut form.immediates) {
        let (inner, ways) = (registers(isa, &form, &operand), ways(&form, &operand));
        operand.field.0 &= !inner.iter().map(|register| register.field.0).sum::<u32>();
        form.registers.extend(inner);
        if operand.kind == "am6offset" {
            // Register 13 steps by the size of the access.
            form.fixed_bits |= 13;
            by_register = Some((0xf, 0));
        } else if let Some((_, bits)) = ways.first() {
            form.fixed_bits |= bits;
            if ways.len() > 1 {
                varied = (operand.field.0, &ways[1..]);
            }
        } else {
            if operand.kind.starts_with("addrmode3") || operand.kind == "am3offset" {
                form.fixed_bits |= IS_IMMEDIATE;
                operand.field.0 &= !IS_IMMEDIATE;
                by_register = Some((IS_IMMEDIATE, UP));
            }
            form.immediates.push(operand);
        }
    }
    narrow_search(&mut form);

    let mut variants = Vec::new();
    for &(name, bits) in varied.1 {
        variants.push(form.variant(name, varied.0, bits));
        if name == "rrx" {
            variants.last_mut().into_iter().for_each(|variant| variant.reads("CPSR"));
        }
    }
    if let Some((cleared, set)) = by_register {
        let mut variant = form.variant("register offset", cleared, set);
        variant.immediates.retain(|immediate| immediate.field.0 & 0xf == 0);
        variant.registers.push(register("Rm", "GPR", Access::Read, 0xf));
        variants.push(variant);
    }
    [form].into_iter().chain(variants).collect()
}

/// Keeps the bits that a typical value can have: the lowest few, and an offset's sign.
fn narrow_search(form: &mut InstructionDef) {
    let lowest = |field: Field, count: u32| field.insert(0, (1 << count) - 1) | field.0 & UP;
    for Immediate { kind, field, .. } in &mut form.immediates {
        field.0 = match kind.as_str() {
            "t2addrmode_imm8_pre" | "t2am_imm8_offset" => field.0 & 0x21f,
            _ if field.width() <= 6 || kind.starts_with("nImm") || kind.contains("mask") => field.0,
            _ if kind.starts_with("vfp_") => field.0,
            _ => lowest(*field, 5),
        };
    }
    let fields = form.immediates.iter_mut().map(|immediate| &mut immediate.field);
    let mut fields: Vec<_> = fields.collect();
    if fields.iter().map(|field| field.width()).sum::<u32>() > MOST_BITS_SEARCHED {
        fields.iter_mut().for_each(|field| field.0 = lowest(**field, 1));
    }
}
