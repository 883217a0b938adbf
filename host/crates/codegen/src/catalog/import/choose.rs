//! Choosing a form's immediates: a typical instance, and the variants that can time differently.

use std::collections::HashMap;

use regex::Regex;
use serde::Deserialize;
use types::error::{Blame, Error, Result};
use types::form::Field;

use super::validator::{Valid, Validator};
use crate::definition::InstructionDef;
use crate::isa::Isa;

/// Up to this many immediate bits, every combination is tried.
const MOST_BITS_TRIED_WHOLE: u32 = 13;

#[derive(Debug, Clone)]
pub struct Choice {
    pub name: Option<String>,
    pub word: u32,
    pub text: String,
    pub privileged: bool,
}

/// Encodings with distinct registers and every immediate worth trying.
pub fn candidates(form: &InstructionDef) -> Vec<u32> {
    let registers = (form.registers.iter())
        .fold(form.fixed_bits, |word, operand| operand.field.insert(word, operand.seed));
    let fields = || form.immediates.iter().map(|immediate| immediate.field);
    let try_all = fields().map(Field::width).sum::<u32>() <= MOST_BITS_TRIED_WHOLE;
    let mut words = vec![registers, registers | form.open_bits];
    words.dedup();
    for field in fields() {
        words = words
            .iter()
            .flat_map(|&word| values(field, try_all).map(move |v| field.insert(word, v)))
            .collect();
    }
    // The last register's top value can select another addressing mode, for a pattern to find.
    let last = form.registers.last().filter(|_| form.immediates.is_empty());
    words.extend(last.map(|operand| registers | operand.field.0));
    words
}

fn has_top_register(form: &InstructionDef, word: u32) -> bool {
    form.registers.last().is_some_and(|operand| {
        operand.field.width() >= 5 && word & operand.field.0 == operand.field.0
    })
}

fn values(field: Field, try_all: bool) -> impl Iterator<Item = u32> {
    let largest = field.extract(u32::MAX);
    let first_left_out = largest.min(if try_all { u32::MAX } else { 17 });
    (0..first_left_out).chain([largest])
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleFile {
    #[serde(default)]
    patterns: Vec<PatternRule>,
    instances: Vec<InstanceRule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PatternRule {
    name: String,
    text: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct InstanceRule {
    name: Option<String>,
    asm: Vec<String>,
    #[serde(default)]
    privileged: bool,
}

/// The instances that an instruction set asks for, beyond each form's most typical.
pub struct VariantRules {
    patterns: Vec<(String, Regex)>,
    by_opcode: HashMap<String, Vec<Choice>>,
}

impl VariantRules {
    pub(super) fn load(validator: &Validator) -> Result<VariantRules> {
        const ORIGIN: &str = "the built-in list of instances";
        let file: RuleFile = toml::from_str(validator.isa.variant_rules()).blame_target(ORIGIN)?;
        let patterns = file
            .patterns
            .into_iter()
            .map(|rule| Ok((rule.name, Regex::new(&rule.text).blame_target(ORIGIN)?)));
        let wanted: Vec<_> = file
            .instances
            .iter()
            .flat_map(|rule| rule.asm.iter().map(move |asm| (rule, asm)))
            .collect();
        let source: Vec<_> = wanted.iter().map(|(_, asm)| asm.as_str()).collect();
        let code = validator.mc.assemble(&source.join("\n"), ORIGIN)?;
        let encodings = validator.isa.split(&code);
        let mut by_opcode = HashMap::<_, Vec<_>>::new();
        for (((rule, asm), bytes), decoded) in
            wanted.iter().zip(&encodings).zip(validator.mc.disassemble(&encodings)?)
        {
            let decoded =
                decoded.ok_or_else(|| Error::Target(format!("llvm-mc cannot decode {asm}")))?;
            by_opcode.entry(decoded.opcode).or_default().push(Choice {
                name: rule.name.as_ref().map(|name| name.replace("{}", asm)),
                word: validator.isa.word(bytes),
                text: decoded.text,
                privileged: rule.privileged,
            });
        }
        Ok(VariantRules { patterns: patterns.collect::<Result<_>>()?, by_opcode })
    }

    /// The form's main instance, then its variants.
    pub(super) fn choose(
        &self,
        form: &InstructionDef,
        valid: &Valid,
        isa: &dyn Isa,
    ) -> Vec<Choice> {
        let mut ranked: Vec<_> = valid.iter().collect();
        ranked.sort_by_cached_key(|(word, text)| {
            (has_top_register(form, **word), isa.oddness(text, form.is_pc_relative))
        });
        let choice = |name: Option<&String>, (&word, text): (&u32, &String)| Choice {
            name: name.cloned(),
            word,
            text: text.clone(),
            privileged: false,
        };
        if form.variant.is_some() {
            return ranked.into_iter().take(1).map(|best| choice(None, best)).collect();
        }
        let wanted = self.by_opcode.get(&form.opcode).map_or(&[][..], Vec::as_slice);
        let main = wanted.iter().find(|rule| rule.name.is_none()).cloned();
        let Some(main) = main.or(ranked.first().map(|&best| choice(None, best))) else {
            return Vec::new();
        };
        let matched = self
            .patterns
            .iter()
            .filter(|(_, pattern)| !pattern.is_match(&main.text))
            .filter_map(|(name, pattern)| {
                Some(choice(Some(name), *ranked.iter().find(|(_, text)| pattern.is_match(text))?))
            });
        let named = wanted.iter().filter(|rule| rule.name.is_some()).cloned();
        [main.clone()].into_iter().chain(matched).chain(named).collect()
    }
}
