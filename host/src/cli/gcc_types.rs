use serde::Serialize;
use types::error::Result;

use super::FormatArg;
use crate::gcc_type::reach::{self, Reach};
use crate::report::{Document, Sheet};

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
        let mut types = reach::all()?;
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
