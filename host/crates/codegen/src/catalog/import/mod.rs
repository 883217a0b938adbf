//! Building a catalog from LLVM's instruction descriptions.
//!
//! No operand type is known here. Fields of the encoding are filled in, the disassembler says
//! which values are valid, and its text shows what they mean.

mod choose;
mod validator;

mod holes;
mod tablegen;

use std::path::Path;

use llvm::mc::Mc;
use types::error::{Error, Result};
use types::experiment::InstructionSet;
use types::form::{Form, Instance};

use self::choose::{Choice, VariantRules};
use self::tablegen::Dump;
use self::validator::Validator;
use super::file::{Catalog, FORMAT, Header};
use crate::definition::InstructionDef;
use crate::isa::{self, Isa};

const CREDIT: &str = "Derived from the instruction descriptions of the LLVM Project, \
                      which are under Apache-2.0 WITH LLVM-exception";
/// Bounds the size of one disassembler listing.
const FORMS_A_CALL: usize = 256;

/// `set` chooses among the instruction sets of a target that has several.
pub fn import(json: &Path, set: Option<InstructionSet>) -> Result<Catalog> {
    let dump = Dump::read(json)?;
    let target = dump.target();
    let mut sets = isa::ALL.iter().copied().filter(|isa| isa.llvm_target() == target);
    let Some(isa) = sets.find(|isa| set.is_none_or(|set| set == isa.set())) else {
        let problem =
            set.map_or("barebench does not know".to_owned(), |set| format!("lacks {set}"));
        let json = json.display();
        return Err(Error::Input(format!("{json} describes {target:?}, a target that {problem}")));
    };
    let (definitions, pseudos) = dump.instructions();
    let definitions: Vec<_> = definitions.into_iter().flat_map(|form| isa.adapt(form)).collect();
    let found = match isa.transcriber() {
        Some(transcribe) => definitions.iter().map(|form| (form, vec![transcribe(form)])).collect(),
        None => decode(isa, &definitions)?,
    };
    let forms = found.chunk_by(|a, b| a.0.opcode == b.0.opcode).map(|parts| {
        let (form, main) = &parts[0];
        let parts = parts.iter().filter(|_| !main.is_empty());
        Form {
            opcode: form.opcode.clone(),
            mnemonic: form.mnemonic.clone(),
            features: form.features.clone(),
            instances: parts.flat_map(|(_, instances)| instances.clone()).collect(),
        }
    });
    Ok(Catalog {
        header: Header { format: FORMAT, isa: isa.set(), credit: CREDIT.to_owned(), pseudos },
        forms: forms.collect(),
    })
}

/// Each form with the instances that the disassembler finds for it.
fn decode<'a>(
    isa: &'static dyn Isa,
    definitions: &'a [InstructionDef],
) -> Result<Vec<(&'a InstructionDef, Vec<Instance>)>> {
    let rules = VariantRules::load(&Validator { isa, mc: Mc::new(isa.dialect())? })?;
    let mut found: Vec<_> = definitions.iter().map(|form| (form, Vec::new())).collect();
    for dialect in isa.dialects() {
        let validator = Validator { isa, mc: Mc::new(dialect)? };
        let mut lacking: Vec<_> = found.iter_mut().filter(|(_, found)| found.is_empty()).collect();
        for chunk in lacking.chunks_mut(FORMS_A_CALL) {
            let forms: Vec<_> = chunk.iter().map(|(form, _)| *form).collect();
            for (place, instances) in chunk.iter_mut().zip(instances(&forms, &rules, &validator)?) {
                place.1 = instances;
            }
        }
    }
    Ok(found)
}

fn instances(
    forms: &[&InstructionDef],
    rules: &VariantRules,
    validator: &Validator,
) -> Result<Vec<Vec<Instance>>> {
    let isa = validator.isa;
    let candidates =
        validator.valid_encodings(forms.iter().map(|&form| (form, choose::candidates(form))))?;
    let choices: Vec<Vec<Choice>> =
        forms.iter().zip(&candidates).map(|(form, valid)| rules.choose(form, valid, isa)).collect();
    let neighbours =
        validator.valid_encodings(forms.iter().zip(&choices).map(|(&form, choices)| {
            (form, choices.iter().flat_map(|choice| holes::neighbours(form, choice, isa)).collect())
        }))?;
    let instances = forms.iter().zip(&choices).zip(&neighbours).map(|((form, choices), valid)| {
        choices.iter().map(|choice| holes::instance(form, choice, valid, isa)).collect()
    });
    Ok(instances.collect())
}
