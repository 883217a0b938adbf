//! What LLVM's ARM target leaves to its C++ code: which set a form is in, its Thumb encoding, its
//! condition and its flags.

use types::form::{Access, Field};

use super::machine::{Arm32, BRANCH_BYTES};
use super::text::mnemonic;
use super::{composite, ops};
use crate::definition::{InstructionDef, RegisterOperand};
use crate::isa::Syntax;

const ALWAYS: u32 = 0xe;
/// Features that only a microcontroller has.
const M_PROFILE: [&str; 7] = ["mve", "mve.fp", "cde", "lob", "pacbti", "8msecext", "v8.1m.main"];
/// Mnemonics, by their start, that set Q when they saturate or overflow.
const SETS_Q: [&str; 9] =
    ["qdadd", "qdsub", "ssat", "usat", "smlab", "smlat", "smlaw", "smlad", "smuad"];
const SETS_GE: [&str; 6] = ["add8", "add16", "sub8", "sub16", "asx", "sax"];

pub fn adapt(isa: Arm32, mut form: InstructionDef) -> Vec<InstructionDef> {
    rename_features(&mut form);
    let is_m_profile = form.features.iter().flatten().any(|feature| feature == "mclass");
    let is_vector = ["VFP", "NEON", "v8"].iter().any(|start| form.decoder.starts_with(start));
    let is_thumb = is_m_profile || form.decoder.starts_with("Thumb");
    if is_thumb != isa.is_thumb && (is_thumb || !is_vector) {
        return Vec::new();
    }
    form.mnemonic = mnemonic(&form.mnemonic).to_owned();
    add_hidden_registers(&mut form);
    let is_conditional = form.opcode.ends_with("_pred") || form.opcode.ends_with("Bcc");
    let condition = take(&mut form, |kind| kind == "pred");
    if is_conditional {
        form.reads("CPSR");
    } else {
        form.fixed_bits = condition.insert(form.fixed_bits, ALWAYS);
    }
    let sets_flags = take(&mut form, |kind| kind == "cc_out");
    if sets_flags.0 != 0 && form.implicit.remove("CPSR").is_some_and(Access::reads) {
        form.reads("CPSR");
    }
    if is_vector && isa.is_thumb {
        // The bit that says "unsigned" in A32 can also be the top bit of an immediate.
        form.fixed_bits = ops::thumb_vector(form.fixed_bits);
        form.immediates.iter_mut().for_each(|immediate| immediate.field.0 &= !(1 << 24));
    }
    fix_block(&mut form);
    fix_distance(isa, &mut form);

    let mut forms = composite::split(isa, form);
    if sets_flags.0 != 0 {
        forms.push(forms[0].variant("flag-setting", sets_flags.0, sets_flags.0));
        forms.last_mut().into_iter().for_each(|form| form.writes("CPSR"));
    }
    if is_conditional && !isa.is_thumb && forms[0].opcode == "Bcc" {
        forms.push(forms[0].variant("unconditional", condition.0, ALWAYS << 28));
        forms[1].implicit.clear();
    }
    forms.iter_mut().for_each(seed_registers);
    forms
}

impl InstructionDef {
    /// A copy with `bits` in place of those under `mask`.
    pub(super) fn variant(&self, name: &'static str, mask: u32, bits: u32) -> InstructionDef {
        let fixed_bits = self.fixed_bits & !mask | bits;
        InstructionDef { variant: Some(name), fixed_bits, ..self.clone() }
    }

    pub(super) fn reads(&mut self, register: &str) {
        let access = self.implicit.entry(register.to_owned()).or_insert(Access::Read);
        *access = Access::of(true, access.writes());
    }

    fn writes(&mut self, register: &str) {
        let access = self.implicit.entry(register.to_owned()).or_insert(Access::Write);
        *access = Access::of(access.reads(), true);
    }
}

/// Takes the immediates of one kind away from the search, and gives their bits.
fn take(form: &mut InstructionDef, is_kind: impl Fn(&str) -> bool) -> Field {
    let taken = form.immediates.extract_if(.., |immediate| is_kind(&immediate.kind));
    Field(taken.map(|immediate| immediate.field.0).sum())
}

fn rename_features(form: &mut InstructionDef) {
    for features in &mut form.features {
        features.retain(|feature| !feature.ends_with("thumb-mode"));
        for feature in features.iter_mut() {
            *feature = feature.replace("not mclass", "aclass").replace("not v8", "pre-v8");
        }
        if features.iter().any(|feature| M_PROFILE.contains(&feature.as_str())) {
            features.push("mclass".to_owned());
        }
        features.sort();
        features.dedup();
    }
    form.features.retain(|features| !features.is_empty());
}

/// LLVM knows neither Q nor GE, and names `sp` and the flags of narrow forms as operands.
fn add_hidden_registers(form: &mut InstructionDef) {
    let name = form.mnemonic.clone();
    if ["qadd", "qsub", "smlsd", "smlsdx"].contains(&name.as_str())
        || SETS_Q.iter().any(|start| name.starts_with(start))
    {
        form.writes("Q");
    } else if name.strip_prefix(['s', 'u']).is_some_and(|rest| SETS_GE.contains(&rest)) {
        form.writes("GE");
    } else if name == "sel" {
        form.reads("GE");
    }
    if form.decoder == "ThumbSBit" {
        form.writes("CPSR");
    }
    if form.implicit.contains_key("LR") {
        form.implicit.remove("SP");
    }
    if form.immediates.iter().any(|immediate| immediate.kind == "t_addrmode_sp") {
        form.reads("SP");
    }
    let stack: Vec<_> = form.registers.extract_if(.., |operand| operand.class == "GPRsp").collect();
    for operand in stack {
        form.reads("SP");
        if operand.access.writes() {
            form.writes("SP");
        }
    }
    // These read their destination, though LLVM does not say so.
    if form.opcode == "tADDrSP" || ["vfmal", "vfmsl"].contains(&name.as_str()) {
        form.registers[0].access = Access::ReadWrite;
    }
}

/// An instruction that opens a block gets a block of one, so that one `nop` ends it.
fn fix_block(form: &mut InstructionDef) {
    let mask = take(form, |kind| kind.ends_with("t_mask"));
    if mask.0 != 0 {
        take(form, |kind| kind == "it_pred");
        form.fixed_bits = mask.insert(form.fixed_bits, 0b1000);
        form.follower = Some(ops::NOP.2);
    }
}

/// Makes a branch go [`BRANCH_BYTES`] ahead.
fn fix_distance(isa: Arm32, form: &mut InstructionDef) {
    let field = take(form, |kind| kind.ends_with("target"));
    let offset = (BRANCH_BYTES - isa.pc_bias()) as u32 / isa.pick(4, 2);
    form.fixed_bits |= match field.0 {
        // The two bits J1 and J2 of the longest branches are stored inverted.
        0x7ff_2fff | 0x7ff_2ffe => 0x2800 | offset,
        _ => field.insert(0, offset),
    };
}

/// Even registers suit pairs. The top bit of a double register, and the bottom bit of a single
/// one, lie apart from the rest of its field.
fn seed_registers(form: &mut InstructionDef) {
    const LONE_BITS: u32 = 1 << 22 | 1 << 7 | 1 << 5;
    let has_list = form.mnemonic.contains("ldm") || form.mnemonic.contains("stm");
    let operands = form.registers.iter_mut().filter(|operand| operand.field.width() > 0);
    for (ordinal, operand) in (1..).zip(operands) {
        let is_general = operand.class.contains("GPR");
        let run = Field(operand.field.0 & if is_general { u32::MAX } else { !LONE_BITS });
        let value = match (run.width() >= 4, is_general) {
            // Above the registers of any list.
            (is_wide, true) if has_list => 6 + 4 * u32::from(is_wide),
            (true, true) => 12 - 2 * ordinal,
            (true, false) => 4 * ordinal,
            (false, _) => ordinal,
        };
        operand.seed = operand.field.extract(run.insert(0, value));
    }
    // T32's `clz` and its kin hold their source twice.
    if let Some(twice) = form.registers.last_mut().filter(|last| last.field.0 == 0xf_000f) {
        twice.field = Field(0xf);
        let again = RegisterOperand { field: Field(0xf_0000), ..twice.clone() };
        form.registers.push(again);
    }
}
