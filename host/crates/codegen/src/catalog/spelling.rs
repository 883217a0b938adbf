//! An instruction as people type or paste it, boiled down to what tells forms apart.
//!
//! The report's `spelling.js` does the same for the page's search.

use std::sync::LazyLock;

use regex::Regex;
use types::experiment::InstructionSet;

const CONDITIONS: &str = "eq|ne|cs|hs|cc|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le|al|nv";
/// Sets a zero register far from any other, and from any immediate.
const ZERO_REGISTER: f64 = 1e9;

struct Patterns {
    /// What a disassembler puts before an instruction: its address and its encoding.
    prefix: Regex,
    comment: Regex,
    /// A symbol, with the address before it.
    target: Regex,
    token: Regex,
    register: Regex,
    condition: Regex,
    conditional: Regex,
}

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    let compile = |pattern: &str| Regex::new(pattern).expect("a valid pattern");
    Patterns {
        prefix: compile(
            r"^\s*(=>\s*)?((0x)?[0-9a-f]+( <.*?>)?:\s+(([0-9a-f]{2} ){4}|([0-9a-f]{4} ){1,2}\s)?)?\s*([0-9a-f]{8}\s)?",
        ),
        comment: compile(r"(//|;|\s@).*"),
        target: compile(r"\b(0x)?[0-9a-f]+ <.*>"),
        token: compile(r"[a-z][a-z0-9]*(\.[a-z0-9]+)?|-?[0-9][0-9a-fx.]*|[\[\]{}!]"),
        register: compile(r"^([wxrbhsdqvzp])([0-9]+|zr)(\..*)?$"),
        condition: compile(&format!("^({CONDITIONS}|any|none|first|last)$")),
        conditional: compile(&format!("^(.+?)({CONDITIONS})$")),
    }
});

#[derive(Debug, Clone, PartialEq)]
pub struct Spelling {
    mnemonic: String,
    /// What follows a dot in the mnemonic, such as lanes or a condition.
    suffix: Option<String>,
    /// The operands, with a register as its class and a number as `#`.
    shape: Vec<String>,
    numbers: Vec<f64>,
}

/// Just the instruction of a line from a listing, in a form that an assembler takes.
pub fn bare(line: &str) -> String {
    let lower = line.to_lowercase();
    let instruction = PATTERNS.prefix.replace(&lower, "");
    let instruction = PATTERNS.comment.replace(&instruction, "");
    PATTERNS.target.replace(&instruction, "#0").split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Each opcode's other spellings.
pub fn others(set: InstructionSet) -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = include_str!("../../data/a64-spellings.txt")
        .lines()
        .filter(move |line| set == InstructionSet::A64 && !line.starts_with('#'));
    lines.filter_map(|line| line.split_once(' '))
}

impl Spelling {
    pub fn of(instruction: &str) -> Spelling {
        let instruction = instruction.to_lowercase();
        let (word, operands) = instruction.split_once(' ').unwrap_or((&instruction, ""));
        let mut parts = word.split('.').filter(|part| !["w", "n"].contains(part));
        let (mut mnemonic, mut suffix) = (parts.next().unwrap_or_default(), parts.next());
        if mnemonic.strip_prefix('b').is_some_and(|rest| PATTERNS.condition.is_match(rest)) {
            (mnemonic, suffix) = ("b", Some(&mnemonic[1..]));
        }
        let (mut shape, numbers): (Vec<_>, Vec<_>) =
            PATTERNS.token.find_iter(operands).map(|it| class(it.as_str())).unzip();
        // An offset may be left out, and makes no other form.
        if shape.ends_with(&["#", "]"].map(str::to_owned))
            && !shape.iter().any(|it| it.contains('.'))
        {
            shape.remove(shape.len() - 2);
        }
        let suffix =
            suffix.map(|it| if PATTERNS.condition.is_match(it) { "cond" } else { it }.to_owned());
        Spelling { mnemonic: mnemonic.to_owned(), suffix, shape, numbers }
    }

    /// The same without AArch32's condition, if its mnemonic could end in one.
    pub fn unconditional(&self) -> Option<Spelling> {
        Some(Spelling {
            mnemonic: PATTERNS.conditional.captures(&self.mnemonic)?[1].to_owned(),
            ..self.clone()
        })
    }

    /// A quick test that `instruction` may be meant.
    pub fn may_be(&self, instruction: &str) -> bool {
        instruction.starts_with(&self.mnemonic)
    }

    /// How well `other` fits what was typed: higher for each operand that they start with in common,
    /// and highest if they have all. `None` if it is another instruction.
    pub fn fit(&self, other: &Spelling) -> Option<usize> {
        let has_suffix = |suffix: &String| {
            other.suffix.as_ref() == Some(suffix)
                || other
                    .shape
                    .iter()
                    .any(|it| it.split_once('.').is_some_and(|(_, lanes)| lanes == suffix))
        };
        (self.mnemonic == other.mnemonic && self.suffix.as_ref().is_none_or(has_suffix))
            .then_some(())?;
        // Where the mnemonic has the lanes, the registers go without.
        let is_same = |(own, other): &(&String, &String)| {
            own == other || other.split('.').next() == Some(own)
        };
        let common = self.shape.iter().zip(&other.shape).take_while(is_same).count();
        let is_whole = common > 0
            && [self.shape.len(), other.shape.len()] == [common; 2]
            && (self.suffix.is_some() || other.suffix.is_none());
        (common > 0 || self.shape.is_empty()).then_some(common + usize::from(is_whole))
    }

    /// How far its immediates lie from those of `other`.
    pub fn distance(&self, other: &Spelling) -> f64 {
        self.numbers.iter().zip(&other.numbers).map(|(own, other)| (own - other).abs()).sum()
    }
}

fn class(token: &str) -> (String, f64) {
    if let Some(register) = PATTERNS.register.captures(token) {
        let class = format!(
            "{}{}",
            register[1].replace('r', "x"),
            register.get(3).map_or("", |lanes| lanes.as_str())
        );
        return (class, if &register[2] == "zr" { ZERO_REGISTER } else { 0.0 });
    }
    let hexadecimal =
        token.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok());
    match token {
        "sp" | "lr" | "fp" | "ip" | "pc" => ("x".to_owned(), 0.0),
        "wsp" => ("w".to_owned(), 0.0),
        _ if PATTERNS.condition.is_match(token) => ("cond".to_owned(), 0.0),
        _ if token.starts_with(|first: char| first == '-' || first.is_ascii_digit()) => {
            ("#".to_owned(), hexadecimal.map(|it| it as f64).or(token.parse().ok()).unwrap_or(0.0))
        }
        _ => (token.to_owned(), 0.0),
    }
}

#[cfg(test)]
mod tests {
    use llvm::mc::Mc;

    use super::*;
    use crate::isa;

    #[test]
    fn a_listings_line_is_cut_down_to_its_instruction() {
        let lines = [
            ("   27a48:\t54000081 \tb.ne\t27a58 <abort@@GLIBC_2.17+0x18>  // b.any", "b.ne #0"),
            ("  400: 52800020     \tmov\tw0, #0x1                // =1", "mov w0, #0x1"),
            ("=> 0x0000aaaab0 <+8>:\tADD\tX0, X1, X2", "add x0, x1, x2"),
            (" 8:\tf8d0 3004 \tldr.w\tr3, [r0, #4]\t@ 0x4", "ldr.w r3, [r0, #4]"),
            ("fadd d0, d1, d2", "fadd d0, d1, d2"),
            ("\tfadd\td0, d1, d2", "fadd d0, d1, d2"),
        ];
        lines.iter().for_each(|(line, expected)| assert_eq!(bare(line), *expected));
    }

    #[test]
    fn every_other_spelling_assembles_to_its_opcode() {
        let (opcodes, texts): (Vec<_>, Vec<_>) = others(InstructionSet::A64).unzip();
        let parsed = Mc::new(isa::of(InstructionSet::A64).dialect())
            .unwrap()
            .parse(&texts.join("\n"), "spellings")
            .unwrap();
        assert_eq!(Vec::from_iter(parsed.iter().map(|it| it.opcode.as_str())), opcodes);
    }
}
