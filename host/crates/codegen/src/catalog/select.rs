//! Choosing forms by opcode, mnemonic or glob.

use std::collections::BTreeSet;

use globset::{GlobBuilder, GlobMatcher};
use types::error::{Blame, Error, Result};
use types::experiment::InstructionSet;
use types::form::Form;
use types::suggest;

use super::file::Catalog;

/// A pattern for opcodes and mnemonics.
pub fn glob(pattern: &str) -> Result<GlobMatcher> {
    suggest::check_length("pattern", pattern)?;
    Ok(GlobBuilder::new(pattern)
        .case_insensitive(true)
        .build()
        .blame_input("bad pattern")?
        .compile_matcher())
}

impl Catalog {
    /// The forms that match any of `patterns`, in the catalog's order. Each must match one.
    pub fn select(&self, patterns: &[String]) -> Result<Vec<&Form>> {
        let mut chosen = BTreeSet::new();
        for pattern in patterns {
            let matches = self.matches(pattern)?;
            if matches.is_empty() {
                return Err(self.no_match(pattern));
            }
            chosen.extend(matches);
        }
        Ok(chosen.into_iter().map(|index| &self.forms[index]).collect())
    }

    fn matches(&self, pattern: &str) -> Result<Vec<usize>> {
        if let Some(exact) = self.forms.iter().position(|form| form.opcode == pattern) {
            return Ok(vec![exact]);
        }
        let glob = glob(pattern)?;
        let is_match = |index: &usize| self.forms[*index].names().any(|name| glob.is_match(name));
        Ok((0..self.forms.len()).filter(is_match).collect())
    }

    fn no_match(&self, pattern: &str) -> Error {
        let has_opcode = |set: &InstructionSet| {
            let catalog = Catalog::built_in(*set);
            catalog.is_ok_and(|it| it.forms.iter().any(|form| form.opcode == pattern))
        };
        let others = [InstructionSet::A64, InstructionSet::T32, InstructionSet::A32];
        if let Some(set) = others.into_iter().filter(|set| *set != self.header.isa).find(has_opcode)
        {
            let (own, flag) = (self.header.isa, set.to_string().to_lowercase());
            return Error::Input(format!("{pattern} is not an opcode of {own}; try --isa {flag}"));
        }
        let Some(pseudo) =
            self.header.pseudos.iter().find(|name| name.eq_ignore_ascii_case(pattern))
        else {
            return suggest::unknown(
                "opcode or mnemonic",
                pattern,
                self.forms.iter().flat_map(Form::names),
            );
        };
        let real = suggest::nearest(pseudo, self.forms.iter().map(|form| form.opcode.as_str()));
        Error::Input(format!(
            "{pseudo} is a pseudo-instruction, which no core runs; nearest real forms: {real}"
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn select(pattern: &str) -> Result<Vec<String>> {
        let catalog = Catalog::built_in(InstructionSet::A64)?;
        Ok(catalog.select(&[pattern.to_owned()])?.iter().map(|form| form.opcode.clone()).collect())
    }

    #[test]
    fn an_opcode_in_its_exact_case_wins() {
        assert_eq!(select("LDAPURBi").unwrap(), ["LDAPURBi"]);
        assert_eq!(select("ldapurbi").unwrap(), ["LDAPURBi", "LDAPURbi"]);
    }

    #[test]
    fn mnemonics_aliases_and_globs_match() {
        assert_eq!(select("MADD").unwrap(), ["MADDWrrr", "MADDXrrr"]);
        assert_eq!(select("cset").unwrap(), ["CSINCWr", "CSINCXr"]);
        assert_eq!(select("[su]mul?rr").unwrap(), ["SMULHrr", "UMULHrr"]);
    }

    #[test]
    fn a_pseudo_points_to_the_real_form() {
        let message = select("ADDXrr").unwrap_err().to_string();
        assert!(message.contains("pseudo") && message.contains("ADDXrs"), "{message}");
    }

    #[test]
    fn a_misspelling_gets_the_nearest_names() {
        assert!(select("MADXrrr").unwrap_err().to_string().contains("nearest: MADDXrrr"));
        assert!(select("t2MLA").unwrap_err().to_string().ends_with("try --isa t32"));
    }
}
