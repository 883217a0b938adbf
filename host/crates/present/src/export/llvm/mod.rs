//! A `SchedMachineModel` in TableGen, to be included after the target's own description.

pub(super) mod choices;
mod classes;
pub(super) mod instructions;
pub(super) mod layout;
pub(super) mod letters;
mod machine;
pub(super) mod opcodes;
mod sections;
mod target;
mod units;
pub(super) mod variants;
mod writes;

use std::collections::{BTreeMap, HashMap};

use llvm::REFERENCE_VERSION;
use types::error::Result;

use self::classes::Classes;
use self::letters::Letters;
use self::target::Target;
use super::decode::Decoder;
use super::schedule::Schedule;
use super::text::{Text, capitalised};
use super::{Source, Written};
use crate::tree::Tree;

struct Model<'a> {
    source: &'a Source,
    target: &'static Target,
    tree: Option<&'a Tree>,
    /// Whether the LLVM in use is the one that the catalog lists.
    is_reference: bool,
    classes: Classes<'a>,
    /// What the LLVM that will read the model calls each of the campaign's opcodes.
    names: HashMap<&'a str, String>,
    letters: Letters,
    /// Starts every record's name.
    prefix: String,
}

/// Opcodes are named as in `tree`, or else as in the LLVM in use.
pub fn export(source: &Source, tree: Option<&Tree>) -> Result<Written> {
    let decoder = Decoder::new(source)?;
    let (mut names, mut left_out) = decoder.names(source, tree)?;
    let target = target::of(source.identity.isa);
    let schedule = Schedule::of(source);
    for (opcode, _) in names.extract_if(|opcode, _| target.is_classless(opcode)) {
        let reason = "LLVM's own models have no class for it, and would be incomplete if one did";
        left_out.push((reason.to_owned(), opcode));
    }
    for (opcode, _) in names.extract_if(|opcode, _| !schedule.forms.contains_key(opcode)) {
        left_out.push(("the catalog lacks it; see --catalog".to_owned(), opcode));
    }
    left_out.sort();
    let layouts =
        layout::find(&source.catalog, |form| names.contains_key(&*form.opcode), &decoder)?;
    let model = Model {
        source,
        target,
        tree,
        is_reference: decoder.version().starts_with(&format!("{REFERENCE_VERSION}.")),
        classes: Classes::of(source, &schedule, &BTreeMap::from_iter(layouts)),
        names,
        letters: Letters::of(source),
        prefix: capitalised(&source.name()),
    };
    let reader = tree.map_or(format!("LLVM {}", decoder.version()), |_| "--llvm-source".to_owned());

    let mut text = Text::new("//");
    source.introduce(&mut text, "a scheduling model for LLVM");
    text.remark(format_args!("Opcodes are named as in {reader}."));
    text.remark(format_args!("Include this file after {}.td.", model.target.name));
    model.machine(&mut text)?;
    text.blank();
    text.line(format_args!("let SchedModel = {}Model in {{", model.prefix));
    model.resources(&mut text);
    model.queues(&mut text);
    model.writes(&mut text);
    let reads = model.reads(&mut text);
    model.generic_classes(&mut text);
    model.instructions(&mut text, &reads);
    text.blank();
    text.line(format_args!("}} // SchedModel = {}Model", model.prefix));
    model.processor(&mut text);
    source.list_omissions(&mut text, left_out);
    let (forms, classes) = (model.names.len(), model.classes.members.len());
    let summary = format!("{forms} forms in {classes} classes, named as in {reader}");
    Ok(Written { text: text.finish(), summary })
}
