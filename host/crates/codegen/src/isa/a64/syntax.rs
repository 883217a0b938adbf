//! A64 as LLVM describes and prints it.

use std::sync::LazyLock;

use llvm::Dialect;
use regex::Regex;
use types::experiment::InstructionSet;
use types::form::{Access, File, Operand};

use super::machine::{A64, FFR, ZT0};
use super::statement;
use super::text::{access_bytes, mnemonic};
use crate::isa::text::{distance, immediates, parts};
use crate::isa::{Mention, RegisterClass, Statement, Syntax};

/// How far ahead a branch or literal lies, so that a taken branch leaves its fetch group.
pub const BRANCH_BYTES: u32 = 16;

impl Syntax for A64 {
    fn set(&self) -> InstructionSet {
        InstructionSet::A64
    }

    fn llvm_target(&self) -> &'static str {
        "AArch64"
    }

    fn dialect(&self) -> Dialect {
        Dialect { triple: "aarch64", all_features: "+all" }
    }

    fn variant_rules(&self) -> &'static str {
        include_str!("../../../data/a64-instances.toml")
    }

    fn word(&self, bytes: &[u8]) -> u32 {
        bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte))
    }

    fn split<'a>(&self, code: &'a [u8]) -> Vec<&'a [u8]> {
        code.chunks(4).collect()
    }

    /// The fewest parts, then immediates near 1.
    fn oddness(&self, text: &str, is_pc_relative: bool) -> u64 {
        let writes_back = text.ends_with('!') || text.contains("], #");
        let values: Vec<f64> = immediates(text).collect();
        let distance = |(index, &value): (usize, &f64)| {
            let typical = match index + 1 == values.len() {
                true if is_pc_relative => f64::from(BRANCH_BYTES),
                true if writes_back => f64::from(access_bytes(text)),
                _ => 1.0,
            };
            distance(value, typical)
        };
        // Moves have idioms for the first lane. Arithmetic by element needs it: a scalar result zeroes the rest.
        let moves_a_lane = ["mov", "dup", "umov", "smov", "ld", "st"]
            .iter()
            .any(|name| mnemonic(text).starts_with(name));
        let other_lanes = text.matches(']').count()
            - text.matches(if moves_a_lane { "[1]" } else { "[0]" }).count();
        (parts(text) << 32)
            + values.iter().enumerate().map(distance).sum::<u64>()
            + other_lanes as u64
    }

    fn decode(&self, text: &str) -> Statement {
        statement::decode(text, &self.mentions(text))
    }

    fn mentions(&self, text: &str) -> Vec<Mention> {
        static REGISTER: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"[ \[{](?:za|pn|[xwbhsdqvzp])(\d+)[hv]?\b").expect("a valid pattern")
        });
        let mention = |found: regex::Captures| {
            let (whole, digits) = (found.get(0)?, found.get(1)?);
            Some(Mention {
                digits: digits.range(),
                number: digits.as_str().parse().ok()?,
                width: 1,
                ends_range: text[..whole.start()].ends_with(" -"),
            })
        };
        REGISTER.captures_iter(text).filter_map(mention).collect()
    }

    fn register_class(&self, name: &str) -> RegisterClass {
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        let file = match () {
            () if name.contains("GPR") || name.contains("SeqPairs") => File::General,
            () if starts(&["PPR", "PNR"]) => File::Predicate,
            () if starts(&["MPR"]) => File::Matrix,
            () if starts(&["ZTR"]) => File::Special,
            () => File::Vector,
        };
        RegisterClass {
            file,
            only_register: match file {
                File::Matrix => Some(0),
                File::Special => Some(ZT0),
                _ => None,
            },
            length: if name.starts_with("GPR64x8") { 8 } else { 1 },
        }
    }

    fn implicit_operand(&self, name: &str, access: Access) -> Option<Operand> {
        let (file, number) = match name {
            "NZCV" => (File::Flags, 0),
            "FFR" => (File::Special, FFR),
            "LR" => (File::General, 30),
            _ => (File::General, name.strip_prefix('X')?.parse().ok()?),
        };
        Some(Operand::implicit(name, file, number, access))
    }
}
