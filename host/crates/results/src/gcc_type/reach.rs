//! How many forms of each instruction set have each type, and why some types have none.

use std::collections::BTreeMap;

use serde::Serialize;
use types::error::Result;
use types::experiment::InstructionSet;
use types::form::Form;

use super::rules::RULES;

#[derive(Serialize)]
pub struct Reach {
    #[serde(rename = "type")]
    pub name: &'static str,
    /// By instruction set. A set with no such form is absent.
    pub forms: BTreeMap<String, usize>,
    /// Why no form has it.
    pub reason: Option<String>,
}

/// Every type, over the forms that `catalog` gives for each instruction set that GCC has types for.
pub fn all(catalog: impl Fn(InstructionSet) -> Result<Vec<Form>>) -> Result<Vec<Reach>> {
    let mut counts = BTreeMap::<_, BTreeMap<_, _>>::new();
    let mut twins = BTreeMap::new();
    for set in [InstructionSet::A64, InstructionSet::A32, InstructionSet::T32] {
        for name in catalog(set)?.iter().flat_map(|form| super::of_form(set, form)) {
            *counts.entry(name).or_default().entry(set.to_string().to_lowercase()).or_default() +=
                1;
        }
        twins.extend(super::twins(set));
    }
    let reach = |name| {
        let forms = counts.remove(name).unwrap_or_default();
        let reason = match twins.get(name) {
            _ if !forms.is_empty() => None,
            Some(of) => Some(format!("GCC gives it to the same instructions as {of}")),
            None => RULES.why_unreached(name).map(str::to_owned),
        };
        Reach { name, forms, reason }
    };
    Ok(super::all().map(reach).collect())
}
