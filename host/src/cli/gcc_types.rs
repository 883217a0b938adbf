use codegen::catalog::Catalog;
use present::report::{Document, Sheet};
use results::gcc_type::reach::{self, Reach};
use serde::Serialize;
use types::error::Result;

use super::choices::FormatArg;

/// List GCC's instruction types, with how many forms have each or why none has
#[derive(clap::Args)]
pub struct Command {
    /// Only the types that no form has
    #[arg(long)]
    unreached: bool,
    #[command(flatten)]
    format: FormatArg,
}

#[derive(Serialize)]
struct Body<'a> {
    types: &'a [Reach],
}

const SETS: [&str; 3] = ["a64", "a32", "t32"];

impl Command {
    pub fn run(self) -> Result<()> {
        let mut types = reach::all(|set| Ok(Catalog::built_in(set)?.forms))?;
        types.retain(|reach| !self.unreached || reach.forms.is_empty());
        let row = |reach: &Reach| {
            let counts = SETS.map(|set| reach.forms.get(set).unwrap_or(&0).to_string());
            [&[reach.name.to_owned()][..], &counts, &[reach.reason.clone().unwrap_or_default()]]
                .concat()
        };
        self.format.format.print(&[Document::new(None, Body { types: &types })], || {
            let header = [&["GCC type"][..], &SETS, &["why no form has it"]].concat();
            vec![Sheet { header, rows: types.iter().map(row).collect(), ..Sheet::default() }]
        })
    }
}

#[cfg(test)]
mod tests {
    use results::gcc_type;
    use types::experiment::InstructionSet;

    use super::*;

    #[test]
    fn every_instance_has_a_type_or_a_reason_for_none() {
        let mut missed = Vec::new();
        for set in [InstructionSet::A64, InstructionSet::A32, InstructionSet::T32] {
            for form in Catalog::built_in(set).unwrap().forms {
                let texts = form.instances.iter().map(|instance| instance.example().0);
                missed.extend(
                    texts.filter(|asm| {
                        gcc_type::of(set, &form.opcode, asm) == Err(gcc_type::NO_RULE)
                    }),
                );
            }
        }
        assert!(missed.is_empty(), "{missed:#?}");
    }

    #[test]
    fn every_type_has_forms_or_a_reason_for_none() {
        let all = reach::all(|set| Ok(Catalog::built_in(set)?.forms)).unwrap();
        let unexplained = all.iter().filter(|it| it.forms.is_empty() && it.reason.is_none());
        assert_eq!(unexplained.map(|it| it.name).collect::<Vec<_>>(), [""; 0]);
    }
}
