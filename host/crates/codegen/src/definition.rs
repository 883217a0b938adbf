//! One real instruction, as TableGen describes it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use types::form::{Access, Field};

#[derive(Debug, Clone)]
pub struct InstructionDef {
    pub opcode: String,
    /// Set where it describes not the form's main instance, but the variant of this name.
    pub variant: Option<&'static str>,
    pub mnemonic: String,
    /// Its assembly, with `$name` or `${name}` for each operand.
    pub asm_string: String,
    /// The type of each operand, by its name.
    pub kinds: BTreeMap<String, String>,
    pub features: Vec<Vec<String>>,
    /// Which of LLVM's decoding tables holds it.
    pub decoder: String,
    pub fixed_bits: u32,
    /// Bits that the description leaves open.
    pub open_bits: u32,
    pub registers: Vec<RegisterOperand>,
    pub immediates: Vec<Immediate>,
    /// Registers that it uses without naming them.
    pub implicit: BTreeMap<String, Access>,
    pub is_pc_relative: bool,
    /// An encoding to disassemble after it, where it changes how the next instruction reads.
    pub follower: Option<u32>,
}

impl InstructionDef {
    /// The template, with each operand as `spell` gives it from its name and type.
    pub fn fill(&self, spell: impl Fn(&str, &str) -> String) -> String {
        static OPERAND: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\$\{(\w+)\}|\$(\w+)").expect("a valid pattern"));
        let text = OPERAND.replace_all(&self.asm_string, |found: &Captures| {
            let (_, [name]) = found.extract();
            spell(name, self.kinds.get(name).map_or("", String::as_str))
        });
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

#[derive(Debug, Clone)]
pub struct RegisterOperand {
    pub name: String,
    pub class: String,
    pub access: Access,
    /// Empty if the class has one register.
    pub field: Field,
    /// The field's value while immediates are chosen. No two operands may share a register.
    pub seed: u32,
}

/// The bits of an operand that is not a plain register.
#[derive(Debug, Clone)]
pub struct Immediate {
    /// Its type's name.
    pub kind: String,
    pub field: Field,
    /// The register classes among the parts of a composite operand.
    pub classes: Vec<String>,
    /// Whether an output is tied to one of its parts.
    pub is_tied: bool,
}
