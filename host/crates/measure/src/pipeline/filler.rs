//! Instructions that fill an issue slot and do nothing else.

use codegen::catalog::Catalog;
use codegen::plan::Planner;
use types::error::{Error, Result};
use types::form::{Access, File, Instance, Operand};

use super::mix_form::MixForm;
use super::runner::MixRunner;

pub fn nop(catalog: &Catalog, planner: &Planner, runner: &mut MixRunner) -> Result<MixForm> {
    let nop = first(catalog, planner, runner, |instance| instance.text == "nop")?;
    nop.ok_or(Error::Input("--pipeline needs `nop` in the catalog".to_owned()))
}

/// The next best, for a core that issues a no-op alone or not at all: a move of a constant.
pub fn constant(
    catalog: &Catalog,
    planner: &Planner,
    runner: &mut MixRunner,
) -> Result<Option<MixForm>> {
    first(catalog, planner, runner, |Instance { text, operands, .. }| {
        text.starts_with("mov")
            && matches!(operands[..], [Operand { file: File::General, access: Access::Write, .. }])
    })
}

/// The first form that suits and can run, timed afresh.
fn first(
    catalog: &Catalog,
    planner: &Planner,
    runner: &mut MixRunner,
    suits: fn(&Instance) -> bool,
) -> Result<Option<MixForm>> {
    let mut in_catalog =
        catalog.forms.iter().filter(|listed| listed.instances.first().is_some_and(suits));
    let mut form = in_catalog.find_map(|listed| MixForm::unmeasured(listed, None, planner).ok());
    if let Some(form) = &mut form {
        form.throughput = runner.require(runner.mix(&[(form, 1)]))?;
    }
    Ok(form)
}
