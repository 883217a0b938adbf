//! Asking LLVM's disassembler which encodings of a form are valid.

use std::collections::BTreeMap;

use llvm::mc::Mc;
use types::error::Result;

use crate::definition::InstructionDef;
use crate::isa::Isa;

/// The text of each valid encoding of one form.
pub type Valid = BTreeMap<u32, String>;

pub struct Validator {
    pub isa: &'static dyn Isa,
    pub mc: Mc,
}

impl Validator {
    /// Keeps the words that decode to their own form, predictably and in its usual encoding.
    pub fn valid_encodings<'a>(
        &self,
        tries: impl Iterator<Item = (&'a InstructionDef, Vec<u32>)>,
    ) -> Result<Vec<Valid>> {
        let tries: Vec<_> = tries.collect();
        let words = tries.iter().flat_map(|(form, words)| {
            words.iter().flat_map(|&word| [word].into_iter().chain(form.follower))
        });
        let encodings: Vec<_> = words.map(|word| self.isa.bytes(word)).collect();
        let mut answers = encodings.iter().zip(self.mc.disassemble(&encodings)?);
        let valid = tries.iter().map(|(form, words)| {
            let own = words.iter().filter_map(|&word| {
                let (bytes, decoded) = answers.next()?;
                form.follower.and_then(|_| answers.next());
                let decoded = decoded.filter(|decoded| decoded.opcode == form.opcode)?;
                (!decoded.unpredictable && decoded.canonical == *bytes)
                    .then_some((word, decoded.text))
            });
            own.collect()
        });
        Ok(valid.collect())
    }
}
