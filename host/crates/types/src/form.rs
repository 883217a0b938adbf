//! An instruction form, and valid instances of it with holes for registers.

use std::fmt::Write;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Form {
    pub opcode: String,
    pub mnemonic: String,
    /// A core has the form if it has every feature of any one of these lists.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub features: Vec<Vec<String>>,
    /// A typical instance, then the named variants. Empty if no encoding is valid.
    pub instances: Vec<Instance>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Instance {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Assembly in which `<Rn>` stands for an operand's register number and `<Rn+1>` for the next.
    pub text: String,
    /// The encoding, with zero in the operands' fields.
    #[serde(with = "hex_word")]
    pub word: u32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub operands: Vec<Operand>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub privileged: bool,
}

/// A register operand, explicit or implicit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Operand {
    pub name: String,
    pub file: File,
    pub access: Access,
    /// The bits that hold the operand: none if it is implicit, several fields if it is used twice.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<Field>,
    /// The register that each value of the field selects, or `None` for an invalid value.
    #[serde(with = "runs")]
    pub registers: Vec<Option<u8>>,
    /// The other registers of a tuple, counted from its first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tuple: Vec<u8>,
    /// Where registers overlap, `registers` and `tuple` count the narrowest, and each register
    /// that the text names covers this many.
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub width: u8,
}

fn one() -> u8 {
    1
}

fn is_one(width: &u8) -> bool {
    *width == 1
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum File {
    General,
    Vector,
    Predicate,
    Flags,
    /// SME's ZA array and its tiles.
    Matrix,
    /// A register with no other like it, such as SVE's first-fault register.
    Special,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Access {
    #[serde(rename = "r")]
    Read,
    #[serde(rename = "w")]
    Write,
    #[serde(rename = "rw")]
    ReadWrite,
}

impl Access {
    pub fn of(reads: bool, writes: bool) -> Access {
        match (reads, writes) {
            (true, true) => Access::ReadWrite,
            (false, true) => Access::Write,
            (_, false) => Access::Read,
        }
    }

    pub fn reads(self) -> bool {
        self != Access::Write
    }

    pub fn writes(self) -> bool {
        self != Access::Read
    }
}

/// A set of bits of an encoding. A value fills them from the lowest up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field(#[serde(with = "hex_word")] pub u32);

impl Field {
    pub fn width(self) -> u32 {
        self.0.count_ones()
    }

    fn positions(self) -> impl Iterator<Item = (usize, u32)> {
        (0..32).filter(move |position| self.0 >> position & 1 == 1).enumerate()
    }

    pub fn insert(self, word: u32, value: u32) -> u32 {
        self.positions()
            .fold(word & !self.0, |word, (bit, position)| word | (value >> bit & 1) << position)
    }

    pub fn extract(self, word: u32) -> u32 {
        self.positions().fold(0, |value, (bit, position)| value | (word >> position & 1) << bit)
    }
}

impl Operand {
    /// An operand that is always the same register.
    pub fn implicit(name: &str, file: File, number: u8, access: Access) -> Operand {
        let registers = vec![Some(number)];
        Operand {
            name: name.to_owned(),
            file,
            access,
            fields: Vec::new(),
            registers,
            tuple: Vec::new(),
            width: 1,
        }
    }

    pub fn choices(&self) -> impl Iterator<Item = u8> {
        self.registers.iter().flatten().copied()
    }

    pub fn accepts(&self, number: u8) -> bool {
        self.registers.contains(&Some(number))
    }

    /// Every register that the operand covers when it starts at `first`.
    pub fn span(&self, first: u8) -> impl Iterator<Item = u8> {
        [0].iter().chain(&self.tuple).map(move |offset| first + offset)
    }
}

impl Instance {
    /// The encoding with `registers`, one for each operand, which must accept it.
    pub fn encode(&self, registers: &[u8]) -> u32 {
        self.operands.iter().zip(registers).fold(self.word, |word, (operand, &number)| {
            let value = operand.registers.iter().position(|&choice| choice == Some(number));
            let value = value.expect("the operand accepts the register") as u32;
            operand.fields.iter().fold(word, |word, field| field.insert(word, value))
        })
    }

    pub fn render(&self, registers: &[u8]) -> String {
        let mut text = String::new();
        for (hole, after) in self.pieces() {
            if let Some(hole) = hole {
                let (index, offset) = self.hole(hole).expect("holes were checked on loading");
                let number = registers[index] / self.operands[index].width + offset;
                write!(text, "{number}").expect("writing to a string");
            }
            text.push_str(after);
        }
        text
    }

    /// The text as holes, each with what follows it. Only a `<` before a letter opens one.
    fn pieces(&self) -> impl Iterator<Item = (Option<&str>, &str)> {
        let opens =
            |&at: &usize| self.text[at + 1..].starts_with(|c: char| c.is_alphabetic() || c == '_');
        let mut cuts = vec![0];
        cuts.extend(self.text.match_indices('<').map(|(at, _)| at).filter(opens));
        cuts.push(self.text.len());
        (1..cuts.len()).map(move |index| {
            let piece = &self.text[cuts[index - 1]..cuts[index]];
            let hole =
                piece.strip_prefix('<').filter(|_| index > 1).and_then(|rest| rest.split_once('>'));
            hole.map_or((None, piece), |(hole, after)| (Some(hole), after))
        })
    }

    /// The operand and tuple offset that the text between `<` and `>` stands for.
    fn hole(&self, hole: &str) -> Option<(usize, u8)> {
        let (name, offset) = hole.split_once('+').unwrap_or((hole, "0"));
        Some((self.operands.iter().position(|operand| operand.name == name)?, offset.parse().ok()?))
    }

    /// Whether `encode` and `render` can trust it, for a catalog is a file that users may edit.
    pub fn is_consistent(&self) -> bool {
        const MOST_REGISTERS: u8 = 64;
        let mut holes = self.pieces().filter_map(|(hole, _)| hole);
        holes.all(|hole| self.hole(hole).is_some_and(|(_, offset)| offset < MOST_REGISTERS))
            && self.operands.iter().all(|operand| {
                operand.width > 0
                    && operand.choices().next().is_some()
                    && operand
                        .choices()
                        .chain(operand.tuple.iter().copied())
                        .all(|n| n < MOST_REGISTERS)
            })
    }

    /// The instance with low, distinct registers, as a manual would show it.
    pub fn example(&self) -> (String, u32) {
        let mut used = Vec::new();
        let registers: Vec<u8> = (self.operands.iter())
            .map(|operand| {
                let is_free =
                    |&first: &u8| operand.span(first).all(|n| !used.contains(&(operand.file, n)));
                let first = operand
                    .choices()
                    .filter(is_free)
                    .min()
                    .or(operand.choices().min())
                    .unwrap_or(0);
                used.extend(operand.span(first).map(|number| (operand.file, number)));
                first
            })
            .collect();
        (self.render(&registers), self.encode(&registers))
    }
}

mod hex_word {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(word: &u32, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{word:x}"))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
        u32::from_str_radix(<&str>::deserialize(deserializer)?, 16).map_err(D::Error::custom)
    }
}

/// `0-7,,9` for registers 0 to 7, an invalid value, then register 9.
mod runs {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(
        registers: &[Option<u8>],
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        let runs = registers.chunk_by(|a, b| a.is_some() && a.map(|number| number + 1) == *b);
        let texts: Vec<_> = runs
            .map(|run| match run {
                [Some(first), .., Some(last)] => format!("{first}-{last}"),
                [Some(only)] => only.to_string(),
                _ => String::new(),
            })
            .collect();
        serializer.serialize_str(texts.join(",").trim_end_matches(','))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Vec<Option<u8>>, D::Error> {
        let mut registers = Vec::new();
        for run in <&str>::deserialize(deserializer)?.split(',') {
            if run.is_empty() {
                registers.push(None);
                continue;
            }
            let (first, last) = run.split_once('-').unwrap_or((run, run));
            let number = |text: &str| text.parse::<u8>().map_err(D::Error::custom);
            registers.extend((number(first)?..=number(last)?).map(Some));
        }
        Ok(registers)
    }
}

impl Form {
    /// The opcode, the mnemonic, and the aliases under which its instances print.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let printed = self.instances.iter().filter_map(|instance| instance.text.split(' ').next());
        [self.opcode.as_str(), self.mnemonic.as_str()].into_iter().chain(printed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAIR: &str = r#"{"text":"casp x<Rs>, x<Rs+1>, [x<Rn>]","word":"48207c00","operands":[{"name":"Rs","file":"general","access":"rw","fields":["1f0000"],"registers":"0,,2,,4","tuple":[1]},{"name":"Rn","file":"general","access":"r","fields":["3e0"],"registers":"0-30"}]}"#;

    #[test]
    fn an_instance_keeps_its_text_through_a_round_trip() {
        let instance: Instance = serde_json::from_str(PAIR).unwrap();
        assert_eq!(serde_json::to_string(&instance).unwrap(), PAIR);
    }

    #[test]
    fn registers_fill_both_the_text_and_the_encoding() {
        let instance: Instance = serde_json::from_str(PAIR).unwrap();
        assert_eq!(instance.render(&[4, 9]), "casp x4, x5, [x9]");
        assert_eq!(instance.encode(&[4, 9]), 0x4824_7d20);
        assert_eq!(instance.example().0, "casp x0, x1, [x2]");
    }

    #[test]
    fn a_hole_without_an_operand_is_inconsistent() {
        let instance: Instance = serde_json::from_str(&PAIR.replace("<Rn>", "<Rm>")).unwrap();
        assert!(!instance.is_consistent());
    }

    #[test]
    fn a_split_field_gives_back_what_was_put_in() {
        let field = Field(0b1_0011);
        assert_eq!(field.insert(0b0_1100, 0b101), 0b1_1101);
        assert_eq!(field.extract(0b1_1101), 0b101);
    }
}
