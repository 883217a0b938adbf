use std::path::PathBuf;

use codegen::catalog::Catalog;
use present::export::{self, Settings, Source, Written};
use present::output;
use results::store::Store;
use types::error::{Error, Result};
use types::say;
use types::text;

/// Write a campaign as a compiler's scheduling model, or for llvm-exegesis
#[derive(clap::Args)]
pub struct Command {
    /// A campaign written by `measure -o`
    #[arg(value_name = "FILE")]
    file: PathBuf,
    /// What to write
    #[arg(long, value_enum, value_name = "KIND")]
    to: Kind,
    /// The file to write, or the folder for exegesis
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,
    /// The model's name, from which its identifiers are made [default: bb-CORE]
    #[arg(long)]
    name: Option<String>,
    /// The other tool's name for the core: GCC's `tune`, or llvm-exegesis's `cpu_name`
    #[arg(long)]
    cpu: Option<String>,
    /// Micro-ops issued in a cycle, in place of what was inferred
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=16))]
    issue_width: Option<u32>,
    /// The size of the out-of-order window, or 0 for an in-order core, in place of what was inferred
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(0..=4096))]
    window: Option<u32>,
    /// The cost of a mispredicted branch, for LLVM; barebench does not measure it
    #[arg(long, value_name = "CYCLES", value_parser = clap::value_parser!(u32).range(0..=255))]
    mispredict_penalty: Option<u32>,
    /// The catalog that the campaign was made with, if it was not the built-in one
    #[arg(long, value_name = "FILE")]
    catalog: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// A SchedMachineModel in TableGen
    Llvm,
    /// A pipeline description for GCC 12
    Gcc,
    /// YAML files for `llvm-exegesis --mode=analysis`
    Exegesis,
}

impl Command {
    pub fn run(self) -> Result<()> {
        let store = Store::open_for_results(&self.file)?;
        let Command { name, cpu, issue_width, window, mispredict_penalty, .. } = self;
        let settings = Settings { name, cpu, issue_width, window, mispredict_penalty };
        let source = Source::read(&store, settings)?;
        if source.measured().next().is_none() {
            let file = self.file.display();
            return Err(Error::Input(format!("{file} has no measured form to export")));
        }
        let inputs = Vec::from_iter(self.catalog.as_deref());
        let save = |written: Written| {
            output::save(&self.output, written.text, &inputs)?;
            say!("{}: {}", self.output.display(), written.summary);
            Ok(())
        };
        match self.to {
            Kind::Llvm => {
                let set = store.identity.isa;
                let catalog = self
                    .catalog
                    .as_deref()
                    .map_or_else(|| Catalog::built_in(set), Catalog::read)?;
                if catalog.header.isa != set {
                    return Err(Error::Input(format!(
                        "--catalog is not of {set}, as the campaign is"
                    )));
                }
                save(export::llvm::export(&source, &catalog)?)?;
            }
            Kind::Gcc => save(export::gcc::export(&source))?,
            Kind::Exegesis => {
                let files = export::exegesis::export(&source)?;
                let contents = files.iter().map(|(name, written)| {
                    (name.as_str(), written.as_ref().map(|it| it.text.as_bytes()))
                });
                output::save_in(&self.output, &contents.collect::<Vec<_>>(), &inputs)?;
                for (name, written) in &files {
                    written.iter().for_each(|it| {
                        say!("{}: {}", self.output.join(name).display(), it.summary)
                    });
                }
            }
        }
        say!("{}", text::printable(&store.identity.headline()));
        Ok(())
    }
}
