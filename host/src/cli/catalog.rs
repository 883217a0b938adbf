use std::path::PathBuf;

use codegen::catalog::import::import;
use present::output;
use types::error::Result;
use types::experiment::InstructionSet;
use types::say;

use super::choices;

/// Work with catalogs of instruction forms
#[derive(clap::Subcommand)]
pub enum Command {
    /// Build a catalog from LLVM's instruction descriptions
    Import {
        /// The output of `llvm-tblgen --dump-json` for a target
        json: PathBuf,
        /// Which instruction set to take from LLVM's ARM target [default: a32]
        #[arg(long, value_parser = choices::instruction_set())]
        isa: Option<InstructionSet>,
        /// Where to write the catalog
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
}

impl Command {
    pub fn run(self) -> Result<()> {
        let Command::Import { json, isa, output } = self;
        output::check_expendable(&output, &[&json])?;
        let catalog = import(&json, isa)?;
        output::save(&output, catalog.to_lines(), &[&json])?;
        say!("{} forms written to {}", catalog.forms.len(), output.display());
        Ok(())
    }
}
