//! A32 and T32 as LLVM describes and prints them.

use std::sync::LazyLock;

use llvm::Dialect;
use regex::Regex;
use types::experiment::InstructionSet;
use types::form::{Access, File, Operand};

use super::machine::{Arm32, FPSCR, GE, Q, SCRATCH, SP};
use super::{adapt, statement, text};
use crate::definition::InstructionDef;
use crate::isa::text::{distance, immediates, parts};
use crate::isa::{Mention, RegisterClass, Statement, Syntax};

const A_PROFILE: &str = "+v8.6a,+crypto,+fullfp16,+fp16fml,+dotprod,+ras,+sb";
/// MVE gives other meanings to encodings of NEON and of the coprocessors.
const M_PROFILE: &str = "+mve.fp,+fp64,+fp-armv8d16,+lob,+pacbti,+8msecext,+cdecp0";
/// Armv8 dropped the coprocessors and `swp`.
const ARMV7: &str = "+virtualization,+trustzone,+mp";

impl Syntax for Arm32 {
    fn set(&self) -> InstructionSet {
        self.pick(InstructionSet::A32, InstructionSet::T32)
    }

    fn llvm_target(&self) -> &'static str {
        "ARM"
    }

    fn dialect(&self) -> Dialect {
        Dialect { triple: self.pick("armv8a", "thumbv8a"), all_features: A_PROFILE }
    }

    fn dialects(&self) -> Vec<Dialect> {
        let m_profile = Dialect { triple: "thumbv8.1m.main", all_features: M_PROFILE };
        let armv7 = Dialect { triple: self.pick("armv7a", "thumbv7a"), all_features: ARMV7 };
        self.pick(vec![self.dialect(), armv7], vec![self.dialect(), m_profile, armv7])
    }

    fn variant_rules(&self) -> &'static str {
        self.pick(
            include_str!("../../../data/a32-instances.toml"),
            include_str!("../../../data/t32-instances.toml"),
        )
    }

    fn adapt(&self, form: InstructionDef) -> Vec<InstructionDef> {
        adapt::adapt(*self, form)
    }

    fn word(&self, bytes: &[u8]) -> u32 {
        let word = bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
        let is_wide = self.is_thumb && bytes.get(1).is_some_and(|&byte| starts_wide(byte));
        word.rotate_left(if is_wide { 16 } else { 0 })
    }

    fn split<'a>(&self, mut code: &'a [u8]) -> Vec<&'a [u8]> {
        let next = || {
            let is_narrow = self.is_thumb && code.get(1).is_some_and(|&byte| !starts_wide(byte));
            code.split_off(..code.len().min(if is_narrow { 2 } else { 4 }))
                .filter(|bytes| !bytes.is_empty())
        };
        std::iter::from_fn(next).collect()
    }

    /// The fewest parts, then immediates near 1, or near a step that keeps an address aligned.
    fn oddness(&self, text: &str, _is_pc_relative: bool) -> u64 {
        let is_address = text.contains(" [");
        let typical = match is_address {
            true => text::access_bytes(text),
            false if text.contains("sp") || text.contains("pc") || text.starts_with("adr") => 8,
            false => 1,
        };
        let distances = immediates(text).map(|value| {
            let is_backwards = is_address && value.is_sign_negative();
            distance(if is_backwards { -value } else { value }, typical.into())
                + u64::from(is_backwards)
        });
        // A chain through one lane needs the first. A colon brings an alignment.
        let others = text.matches([']', ':']).count() - text.matches("[0]").count();
        (parts(text) << 32) + (distances.sum::<u64>() << 8) + others as u64
    }

    fn decode(&self, text: &str) -> Statement {
        let text = text.replace("lr", &format!("r{SCRATCH}"));
        statement::decode(&text, &self.mentions(&text), self.pc_bias())
    }

    fn pc_bias(&self) -> i32 {
        self.pick(8, 4)
    }

    fn mentions(&self, text: &str) -> Vec<Mention> {
        static REGISTER: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"[ \[{-][rsdq](\d+)\b").expect("a valid pattern"));
        let mention = |found: regex::Captures| {
            let digits = found.get(1)?;
            Some(Mention {
                digits: digits.range(),
                number: digits.as_str().parse().ok()?,
                width: text[..digits.start()].chars().last().and_then(text::width).unwrap_or(1),
                ends_range: false,
            })
        };
        REGISTER.captures_iter(text).filter_map(mention).collect()
    }

    fn register_class(&self, name: &str) -> RegisterClass {
        let (file, only_register) = match name {
            "VCCR" => (File::Predicate, Some(0)),
            "cl_FPSCR_NZCV" => (File::Special, Some(FPSCR)),
            "GPRlr" => (File::General, Some(SCRATCH)),
            _ if name.contains("GPR") => (File::General, None),
            _ => (File::Vector, None),
        };
        RegisterClass { file, only_register, length: 1 }
    }

    fn implicit_operand(&self, name: &str, access: Access) -> Option<Operand> {
        let (name, file, number) = match name {
            "CPSR" => ("NZCV", File::Flags, 0),
            "FPSCR_NZCV" => ("FPSCR", File::Special, FPSCR),
            "Q" => (name, File::Special, Q),
            "GE" => (name, File::Special, GE),
            "SP" => (name, File::Special, SP),
            "VPR" => (name, File::Predicate, 0),
            "R12" => (name, File::General, 12),
            _ => return None,
        };
        Some(Operand::implicit(name, file, number, access))
    }
}

/// Whether a T32 instruction with this second byte has four.
fn starts_wide(byte: u8) -> bool {
    byte >= 0xe8
}
