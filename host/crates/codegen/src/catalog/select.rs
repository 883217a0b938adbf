//! Choosing forms by opcode, mnemonic or glob, or by an instruction as people write it.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use globset::{GlobBuilder, GlobMatcher};
use llvm::mc::Mc;
use types::error::{Blame, Error, Result};
use types::experiment::InstructionSet;
use types::form::Form;
use types::form::Instance;
use types::result::case_label;
use types::suggest;
use types::{say, text};

use super::file::Catalog;
use super::spelling::{self, Spelling};
use crate::isa;

/// A pattern for opcodes and mnemonics.
pub fn glob(pattern: &str) -> Result<GlobMatcher> {
    suggest::check_length("pattern", pattern)?;
    Ok(GlobBuilder::new(pattern)
        .case_insensitive(true)
        .build()
        .blame_input("bad pattern")?
        .compile_matcher())
}

/// Whether it has operands, and so is no name or glob.
pub fn is_instruction(pattern: &str) -> bool {
    pattern.contains(char::is_whitespace)
}

fn is_operand(word: &str) -> bool {
    let mut letters = word.chars();
    letters.next().is_some_and(|it| "wxrbhsdqvzp".contains(it))
        && letters.next().is_some_and(|it| it.is_ascii_digit())
}

impl Catalog {
    /// The forms that match any of `patterns`, in the catalog's order. Each must match one.
    pub fn select(&self, patterns: &[String]) -> Result<Vec<&Form>> {
        let mut chosen = BTreeSet::new();
        for pattern in patterns {
            let matches = self.matches(pattern)?;
            if matches.is_empty() {
                // An instruction that was typed without quotes comes as several patterns.
                let whole = if patterns.len() > 1
                    && !patterns.iter().any(|it| is_instruction(it))
                    && is_operand(pattern)
                {
                    self.matches(&patterns.join(" "))?
                } else {
                    Vec::new()
                };
                chosen = BTreeSet::from_iter(whole);
                if chosen.is_empty() {
                    return Err(self.no_match(pattern));
                }
                break;
            }
            chosen.extend(matches);
        }
        Ok(chosen.into_iter().map(|index| &self.forms[index]).collect())
    }

    /// The opcodes that `pattern` means, which may be none.
    pub fn opcodes(&self, pattern: &str) -> Result<Vec<String>> {
        Ok(self
            .matches(pattern)?
            .into_iter()
            .map(|index| self.forms[index].opcode.clone())
            .collect())
    }

    fn position(&self, opcode: &str) -> Option<usize> {
        self.forms.iter().position(|form| form.opcode == opcode)
    }

    fn matches(&self, pattern: &str) -> Result<Vec<usize>> {
        if let Some(exact) = self.position(pattern) {
            return Ok(vec![exact]);
        }
        if !is_instruction(pattern) {
            let glob = glob(pattern)?;
            let aliases = spelling::others(self.header.isa)
                .filter(|(_, text)| glob.is_match(text.split(' ').next().unwrap_or_default()));
            let aliased: BTreeSet<_> = aliases.map(|(opcode, _)| opcode).collect();
            let is_match = |form: &Form| {
                aliased.contains(form.opcode.as_str())
                    || form.names().any(|name| glob.is_match(name))
            };
            let named =
                Vec::from_iter((0..self.forms.len()).filter(|&index| is_match(&self.forms[index])));
            if !named.is_empty() || pattern.contains(['*', '?', '[']) {
                return Ok(named);
            }
        }
        let instruction = spelling::bare(pattern);
        suggest::check_length("pattern", &instruction)?;
        if let Some((index, variant)) = self.assembled(&instruction) {
            say!(
                "`{}` is {}",
                text::printable(&instruction),
                case_label(&self.forms[index].opcode, variant)
            );
            return Ok(vec![index]);
        }
        let typed = Spelling::of(&instruction);
        let like = self.spelt_like(&typed);
        let is_aarch32 = matches!(self.header.isa, InstructionSet::A32 | InstructionSet::T32);
        Ok(typed
            .unconditional()
            .filter(|_| like.is_empty() && is_aarch32)
            .map_or(like, |plain| self.spelt_like(&plain)))
    }

    /// The form that LLVM makes of a whole instruction, and its nearest variant. Without LLVM, spelling must do.
    fn assembled(&self, instruction: &str) -> Option<(usize, Option<&str>)> {
        instruction.starts_with(char::is_alphabetic).then_some(())?;
        let decoded = Mc::new(isa::of(self.header.isa).dialect())
            .and_then(|mc| mc.parse(instruction, "a pattern"))
            .ok()?
            .pop()?;
        let (index, typed) = (self.position(&decoded.opcode)?, Spelling::of(&decoded.text));
        let nearness = |instance: &&Instance| {
            let own = Spelling::of(&instance.example().0);
            (Reverse(typed.fit(&own)), typed.distance(&own) as u64)
        };
        Some((
            index,
            self.forms[index]
                .instances
                .iter()
                .min_by_key(nearness)
                .and_then(|instance| instance.name.as_deref()),
        ))
    }

    /// The forms that can be written most like `typed`.
    fn spelt_like(&self, typed: &Spelling) -> Vec<usize> {
        let others: Vec<_> =
            spelling::others(self.header.isa).filter(|(_, text)| typed.may_be(text)).collect();
        let fit = |form: &Form| {
            let own = form
                .instances
                .iter()
                .filter(|instance| typed.may_be(&instance.text))
                .map(|instance| instance.example().0);
            let other = others
                .iter()
                .filter(|(opcode, _)| *opcode == form.opcode)
                .map(|(_, text)| text.to_string());
            own.chain(other).filter_map(|text| typed.fit(&Spelling::of(&text))).max()
        };
        let fits: Vec<_> = self.forms.iter().map(fit).collect();
        let best = fits.iter().flatten().max().copied();
        (0..fits.len()).filter(|&index| best.is_some() && fits[index] == best).collect()
    }

    fn no_match(&self, pattern: &str) -> Error {
        if is_instruction(pattern) {
            return Error::Input(format!(
                "no form of {} is written like `{}`",
                self.header.isa,
                text::printable(&spelling::bare(pattern))
            ));
        }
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

    #[test]
    fn what_people_type_finds_its_forms() {
        let cases = [
            ("mul w0", "MADDWrrr"),
            ("b.ne", "Bcc"),
            ("bne", "Bcc"),
            ("fmla.4s", "FMLAv4f32 FMLAv4i32_indexed"),
            ("cneg", "CSNEGWr CSNEGXr"),
            ("ldr x3, [sp, #24]", "LDRXui"),
            ("ldr x3, [sp, #24]!", "LDRXpre"),
            ("fmla.4s v0, v1, v2", "FMLAv4f32"),
            ("  9c:\t37f80080 \ttbnz\tw0, #31, ac <f+0x1c>", "TBNZW"),
            ("cbz x0, .L3", "CBZX"),
            ("tbz w0, #1, 7a0a0", "TBZW"),
        ];
        for (pattern, opcodes) in cases {
            assert_eq!(select(pattern).unwrap().join(" "), opcodes, "{pattern}");
        }
        assert_eq!(
            select("mul q9, 3").unwrap_err().to_string(),
            "no form of A64 is written like `mul q9, 3`"
        );
    }

    #[test]
    fn an_instruction_leads_to_its_nearest_variant_and_needs_no_quotes() {
        let catalog = Catalog::built_in(InstructionSet::A64).unwrap();
        let cases = [
            ("add x0, x1, x2, lsl #3", Some("lsl #4")),
            ("add x0, x1, x2", None),
            ("mov x3, x4", Some("move")),
            ("mov x3, xzr", Some("zero")),
        ];
        cases.iter().for_each(|&(text, variant)| {
            assert_eq!(catalog.assembled(text).unwrap().1, variant, "{text}")
        });
        let found = catalog.select(&["mul", "w0"].map(str::to_owned)).unwrap();
        assert_eq!(Vec::from_iter(found.iter().map(|form| &form.opcode)), ["MADDWrrr"]);
        let thumb = Catalog::built_in(InstructionSet::T32).unwrap();
        assert!(thumb.opcodes("mlane").unwrap().contains(&"t2MLA".to_owned()));
    }
}
