//! The rules of `data/gcc-types.toml`, which that file explains.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{LazyLock, OnceLock};

use regex::bytes::{RegexSet, RegexSetBuilder};
use serde::Deserialize;
use types::experiment::InstructionSet;

pub static RULES: LazyLock<Rules> = LazyLock::new(|| {
    toml::from_str(include_str!("../../data/gcc-types.toml")).expect("the rules are valid")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rules {
    types: BTreeSet<String>,
    unreached: Vec<[String; 2]>,
    families: Vec<Family>,
}

/// The rules for instructions that are written alike.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Family {
    isas: Vec<String>,
    #[serde(default)]
    opcode_prefix: String,
    #[serde(default)]
    dot_ends_mnemonic: bool,
    /// A pattern for what may follow any mnemonic.
    #[serde(default)]
    suffix: String,
    #[serde(default)]
    untyped: Vec<[String; 3]>,
    rules: Vec<[String; 3]>,
    #[serde(default)]
    parts: BTreeMap<String, Vec<[String; 2]>>,
    #[serde(default)]
    pub twins: BTreeMap<String, String>,
    #[serde(skip)]
    compiled: OnceLock<Compiled>,
}

struct Compiled {
    mnemonics: RegexSet,
    operands: RegexSet,
    parts: BTreeMap<String, RegexSet>,
}

fn compile(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> RegexSet {
    RegexSetBuilder::new(patterns).unicode(false).build().expect("the rules' patterns are valid")
}

impl Rules {
    pub fn types(&self) -> impl Iterator<Item = &str> {
        self.types.iter().map(String::as_str)
    }

    pub fn families(&self, set: InstructionSet) -> impl Iterator<Item = &Family> {
        let name = serde_json::json!(set);
        self.families.iter().filter(move |family| family.isas.iter().any(|isa| name == **isa))
    }

    pub fn why_unreached(&self, name: &str) -> Option<&str> {
        let patterns = compile(self.unreached.iter().map(|entry| format!("^(?:{})$", entry[0])));
        Some(&self.unreached[patterns.matches(name.as_bytes()).into_iter().next()?][1])
    }

    /// The type or the reason for having none, unless no rule gives either.
    pub fn apply(
        &self,
        set: InstructionSet,
        opcode: &str,
        asm: &str,
    ) -> Option<Result<&str, &str>> {
        let family = self.families(set).find(|family| opcode.starts_with(&family.opcode_prefix))?;
        match family.apply(asm)? {
            Ok(name) => self.types.get(&name).map(|name| Ok(name.as_str())),
            Err(reason) => Some(Err(reason)),
        }
    }
}

impl Family {
    fn all(&self) -> impl Iterator<Item = &[String; 3]> {
        self.untyped.iter().chain(&self.rules)
    }

    fn compiled(&self) -> &Compiled {
        self.compiled.get_or_init(|| Compiled {
            mnemonics: compile(self.all().map(|rule| format!("^(?:{}){}$", rule[0], self.suffix))),
            operands: compile(self.all().map(|rule| &rule[1])),
            parts: (self.parts.iter())
                .map(|(name, part)| (name.clone(), compile(part.iter().map(|entry| &entry[0]))))
                .collect(),
        })
    }

    fn apply(&self, asm: &str) -> Option<Result<String, &str>> {
        let compiled = self.compiled();
        let is_end = |c| c == ' ' || (c == '.' && self.dot_ends_mnemonic);
        let (mnemonic, operands) = asm.split_once(is_end).unwrap_or((asm, ""));
        let fitting = compiled.operands.matches(operands.as_bytes());
        let mut named = compiled.mnemonics.matches(mnemonic.as_bytes()).into_iter();
        let index = named.find(|&index| fitting.matched(index))?;
        let [_, _, answer] = self.all().nth(index)?;
        if index < self.untyped.len() {
            return Some(Err(answer));
        }
        let pieces = answer.split(['{', '}']).enumerate().map(|(place, piece)| match place % 2 {
            0 => Some(piece),
            _ => {
                let entry = compiled.parts[piece].matches(asm.as_bytes()).into_iter().next()?;
                Some(self.parts[piece][entry][1].as_str())
            }
        });
        pieces.collect::<Option<_>>().map(Ok)
    }
}
