//! A patch to one of LLVM's own models, which changes only what the campaign shows to be wrong.

mod adjust;
mod edit;
mod files;
mod header;
mod mca_checks;
mod message;
mod naming;
mod plan;
mod tables;

use results::store::Store;
use types::error::Result;

use self::edit::Editor;
use self::files::Files;
use self::naming::Style;
use self::plan::Plan;
use super::{Source, Written};
use crate::tree::Tree;

pub struct Patch {
    pub diff: Written,
    /// A commit message. For an empty diff, only what could not be patched.
    pub message: String,
}

/// Patches the model that times `base`.
pub fn export(store: &Store, source: &Source, tree: &Tree, base: &str) -> Result<Patch> {
    let mut model = tree.model(base)?;
    let (style, mut files) = (Style::of(&model), Files::default());
    let old_resources = model.resources.keys().cloned().collect();
    let mut plan = Plan::of(store, source, &mut model, &style.prefix)?;
    for opcode in edit::drop_uneditable(&mut plan, &model, &mut files)? {
        let reason = "Its InstRW is made by a loop or a class";
        plan.left.extend(source.result(&opcode).map(|it| (reason.to_owned(), it.opcode.as_str())));
    }
    let header = header::update(source, &model, &mut files)?;
    if plan.arms.is_empty() && header.is_empty() {
        let summary = match plan.left.is_empty() {
            true => format!("empty, since {} has the campaign's figures", model.name),
            false => format!("empty, since nothing that can be patched in {} differs", model.name),
        };
        return Ok(Patch {
            diff: Written { text: String::new(), summary },
            message: message::left(&plan).join("\n"),
        });
    }
    plan.find_orphans(&model);
    let new_units = Editor::new(&model, &style, &mut files).apply(&plan, &old_resources)?;
    let tests =
        mca_checks::update(source, &model, &plan, &new_units, !header.is_empty(), &mut files)?;
    let summary = format!(
        "{} opcodes of {} changed, and {} tests updated",
        plan.arms.len(),
        model.name,
        tests.updated.len()
    );
    Ok(Patch {
        message: message::write(source, &model, &plan, &header, &new_units, &tests),
        diff: Written { text: files.diff(&tree.folder), summary },
    })
}
