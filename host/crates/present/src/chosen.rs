//! The forms that `--form` chooses.

use std::collections::BTreeSet;

use codegen::catalog::{Catalog, glob, is_instruction};
use globset::GlobMatcher;
use types::error::{Error, Result};
use types::experiment::InstructionSet;

/// With no pattern, every form is chosen.
#[derive(Debug, Default, Clone)]
pub struct Chosen(Vec<Pattern>);

#[derive(Debug, Clone)]
struct Pattern {
    text: String,
    /// What it means in the built-in catalog.
    opcodes: BTreeSet<String>,
    /// For the forms of a campaign that another catalog made.
    glob: Option<GlobMatcher>,
}

impl Pattern {
    fn admits(&self, opcode: &str, asm: &str) -> bool {
        let up_to = |ends: &[char]| asm.split(ends).next().unwrap_or_default();
        let is_named = |glob: &GlobMatcher| {
            [opcode, up_to(&[' ']), up_to(&[' ', '.'])].iter().any(|name| glob.is_match(name))
        };
        self.opcodes.contains(opcode) || self.glob.as_ref().is_some_and(is_named)
    }
}

impl Chosen {
    /// Each argument is an instruction, or names and globs with commas between them.
    pub fn new(arguments: &[String], set: InstructionSet) -> Result<Chosen> {
        if arguments.is_empty() {
            return Ok(Chosen::default());
        }
        let catalog = Catalog::built_in(set)?;
        let pattern = |text: &str| {
            let glob = (!is_instruction(text)).then(|| glob(text)).transpose()?;
            Ok(Pattern {
                text: text.to_owned(),
                opcodes: catalog.opcodes(text)?.into_iter().collect(),
                glob,
            })
        };
        let is_list =
            |argument: &str| !argument.split(',').any(|piece| is_instruction(piece.trim()));
        let texts = arguments.iter().flat_map(|argument| {
            let is_list = is_list(argument);
            argument.split(move |letter| letter == ',' && is_list).map(str::trim)
        });
        Ok(Chosen(texts.map(pattern).collect::<Result<_>>()?))
    }

    pub fn is_all(&self) -> bool {
        self.0.is_empty()
    }

    pub fn admits(&self, opcode: &str, asm: &str) -> bool {
        self.is_all() || self.0.iter().any(|pattern| pattern.admits(opcode, asm))
    }

    /// Refuses a pattern that matches none of `forms`, each an opcode and its assembly.
    pub fn check<'a>(&self, forms: impl Iterator<Item = (&'a str, &'a str)> + Clone) -> Result<()> {
        let is_idle =
            |pattern: &&Pattern| !forms.clone().any(|(opcode, asm)| pattern.admits(opcode, asm));
        self.0.iter().find(is_idle).map_or(Ok(()), |Pattern { text, .. }| {
            Err(Error::Input(format!(
                "--form {} matches no form of the campaign",
                types::text::printable(text)
            )))
        })
    }
}
