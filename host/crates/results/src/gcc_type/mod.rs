//! The value of GCC's `type` attribute, by which GCC schedules an instruction.

pub mod reach;
mod rules;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use globset::Glob;
use types::error::{Blame, Result};
use types::experiment::InstructionSet;
use types::form::Form;
use types::suggest;

use self::rules::RULES;

pub const NO_RULE: &str = "no rule gives it a GCC type";

/// GCC 12's name for the type of `asm`, an instance of `opcode`, or why it has none.
pub fn of(set: InstructionSet, opcode: &str, asm: &str) -> Result<&'static str, &'static str> {
    RULES.apply(set, opcode, asm).unwrap_or(Err(NO_RULE))
}

pub fn all() -> impl Iterator<Item = &'static str> {
    RULES.types()
}

/// Pairs of types that GCC gives the same instructions. Forms have the second.
pub fn twins(set: InstructionSet) -> impl Iterator<Item = (&'static str, &'static str)> {
    let twins = RULES.families(set).flat_map(|family| &family.twins);
    twins.map(|(twin, of)| (twin.as_str(), of.as_str()))
}

/// The types of a form's instances, the typical one's first.
pub fn of_form(set: InstructionSet, form: &Form) -> Vec<&'static str> {
    let each = form.instances.iter().map(|instance| of(set, &form.opcode, &instance.example().0));
    let mut seen = BTreeSet::new();
    each.flatten().filter(|name| seen.insert(*name)).collect()
}

/// The types that the user named.
#[derive(Debug, Clone)]
pub struct Filter(BTreeSet<&'static str>);

impl Filter {
    /// `None` without `patterns`. Each must match a type.
    pub fn new(patterns: &[String]) -> Result<Option<Filter>> {
        let mut chosen = BTreeSet::new();
        for pattern in patterns {
            suggest::check_length("GCC type", pattern)?;
            // GCC 11 split this type in two, but older descriptions still name it.
            let text = if pattern == "alu_shift_imm" { "alu_shift_imm_*" } else { pattern };
            let glob = Glob::new(&text.to_lowercase()).blame_input("bad --type")?.compile_matcher();
            let matches: Vec<_> = RULES.types().filter(|name| glob.is_match(name)).collect();
            if matches.is_empty() {
                return Err(suggest::unknown("GCC type", pattern, RULES.types()));
            }
            chosen.extend(matches);
        }
        Ok((!chosen.is_empty()).then_some(Filter(chosen)))
    }

    pub fn admits_form(&self, set: InstructionSet, form: &Form) -> bool {
        of_form(set, form).iter().any(|name| self.0.contains(name))
    }

    pub fn admits(&self, name: Option<&str>) -> bool {
        name.is_some_and(|name| self.0.contains(name))
    }
}
