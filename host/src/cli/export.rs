use std::path::PathBuf;

use codegen::catalog::Catalog;
use present::export::patch::Patch;
use present::export::{self, Settings, Source, Written};
use present::tree::Tree;
use present::{output, report};
use results::store::Store;
use types::error::{Error, Result};
use types::say;
use types::text;

use super::forms::ChosenArg;

/// Write a campaign as a scheduling model, as a patch to one, or for llvm-exegesis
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
    /// For llvm-patch: the CPU whose model is to be patched
    #[arg(long, value_name = "CPU", required_if_eq("to", "llvm-patch"))]
    base: Option<String>,
    /// The `llvm` folder of LLVM's source: the tree to patch, or to name opcodes as
    #[arg(long, value_name = "DIR", required_if_eq("to", "llvm-patch"))]
    llvm_source: Option<PathBuf>,
    #[command(flatten)]
    form: ChosenArg,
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
    /// The cost of a mispredicted branch, for LLVM, in place of what `probe` found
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
    /// A patch to one of LLVM's own models. Its commit message is printed
    LlvmPatch,
    /// A pipeline description for GCC 12
    Gcc,
    /// A machine model for OSACA, in YAML
    Osaca,
    /// A target for SLOTHY, as a Python module
    Slothy,
    /// YAML files for `llvm-exegesis --mode=analysis`
    Exegesis,
}

impl Command {
    pub fn run(self) -> Result<()> {
        let store = Store::open_for_results(&self.file)?;
        let unused = [
            (
                self.base.is_some() && !matches!(self.to, Kind::LlvmPatch),
                "--base is for --to llvm-patch",
            ),
            (
                self.llvm_source.is_some() && !matches!(self.to, Kind::Llvm | Kind::LlvmPatch),
                "--llvm-source is for --to llvm and llvm-patch",
            ),
        ];
        if let Some((_, cause)) = unused.into_iter().find(|(applies, _)| *applies) {
            return Err(Error::Input(cause.to_owned()));
        }
        let set = store.identity.isa;
        let catalog =
            self.catalog.as_deref().map_or_else(|| Catalog::built_in(set), Catalog::read)?;
        if catalog.header.isa != set {
            return Err(Error::Input(format!("--catalog is not of {set}, as the campaign is")));
        }
        let Command { name, cpu, issue_width, window, mispredict_penalty, .. } = self;
        let settings = Settings {
            name,
            cpu,
            issue_width,
            window,
            mispredict_penalty,
            forms: self.form.chosen(set)?,
        };
        let source = Source::read(&store, catalog, settings)?;
        let patches_header = matches!(self.to, Kind::LlvmPatch)
            && source.probes.findings.iter().any(|it| it.value.is_some());
        if source.measured().next().is_none() && !patches_header {
            let file = self.file.display();
            return Err(Error::Input(format!(
                "{file} has no measured form to export; `measure -o` adds forms"
            )));
        }
        let inputs = Vec::from_iter(self.catalog.as_deref());
        let save = |written: Written| {
            output::save(&self.output, written.text, &inputs)?;
            say!("{}: {}", self.output.display(), written.summary);
            Ok(())
        };
        let tree =
            self.llvm_source.as_deref().map(|it| Tree::read(it, &source.catalog)).transpose()?;
        match self.to {
            Kind::Llvm => save(export::llvm::export(&source, tree.as_ref())?)?,
            Kind::LlvmPatch => {
                let (tree, base) = tree.zip(self.base).expect("clap requires them");
                let Patch { diff, message } = export::patch::export(&store, &source, &tree, &base)?;
                // Where the two share standard output, `patch` skips what comes before the diff.
                report::print(|out| out.write_all(message.as_bytes()))?;
                save(diff)?;
            }
            Kind::Gcc => save(export::gcc::export(&source))?,
            Kind::Osaca => save(export::osaca::export(&source)?)?,
            Kind::Slothy => save(export::slothy::export(&source)?)?,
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
