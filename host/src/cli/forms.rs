//! Options that choose forms, and how deeply to time them.

use std::path::PathBuf;

use clap::Args;
use codegen::catalog::Catalog;
use codegen::options::Options;
use present::chosen::Chosen;
use results::family;
use results::gcc_type::Filter;
use types::error::{Error, Result};
use types::experiment::InstructionSet;
use types::form::Form;

use super::choices;

#[derive(Args)]
pub struct CatalogArgs {
    /// The instruction set [default: a64, or t32 on Cortex-M]
    #[arg(long, value_parser = choices::instruction_set())]
    isa: Option<InstructionSet>,
    /// Use a catalog made by `catalog import`
    #[arg(long, value_name = "FILE")]
    catalog: Option<PathBuf>,
}

impl CatalogArgs {
    pub fn load(&self) -> Result<Catalog> {
        self.load_or(|| Ok(InstructionSet::default()))
    }

    /// `usual` is asked only if the options name neither an instruction set nor a catalog.
    pub fn load_or(&self, usual: impl FnOnce() -> Result<InstructionSet>) -> Result<Catalog> {
        let Some(path) = &self.catalog else {
            return Catalog::built_in(self.isa.map_or_else(usual, Ok)?);
        };
        let catalog = Catalog::read(path)?;
        if self.isa.is_some_and(|isa| isa != catalog.header.isa) {
            return Err(Error::Input(format!(
                "{} is a catalog of another instruction set than --isa",
                path.display()
            )));
        }
        Ok(catalog)
    }
}

#[derive(Args)]
pub struct ChosenArg {
    /// Only these forms: opcodes, mnemonics, globs over either, or an instruction in quotes
    #[arg(long, value_name = "PATTERN")]
    form: Vec<String>,
}

impl ChosenArg {
    pub fn chosen(&self, set: InstructionSet) -> Result<Chosen> {
        Chosen::new(&self.form, set)
    }
}

#[derive(Args)]
pub struct TypeArg {
    /// Only forms of these GCC types, or globs over them
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    types: Vec<String>,
    /// Only forms of these families
    #[arg(long = "family", value_name = "FAMILY", value_delimiter = ',', value_parser = family::NAMES, ignore_case = true)]
    families: Vec<String>,
}

impl TypeArg {
    pub fn filter(&self) -> Result<Option<Filter>> {
        Filter::new(&self.types)
    }

    pub fn has_family(&self, asm: &str) -> bool {
        self.families.is_empty()
            || self.families.iter().any(|name| name.eq_ignore_ascii_case(family::of(asm)))
    }

    /// The forms of these types that match `patterns`, or all such forms if there are none.
    pub fn select<'a>(&self, catalog: &'a Catalog, patterns: &[String]) -> Result<Vec<&'a Form>> {
        let mut forms = match patterns {
            [] => catalog.forms.iter().collect(),
            _ => catalog.select(patterns)?,
        };
        if let Some(filter) = self.filter()? {
            forms.retain(|form| filter.admits_form(catalog.header.isa, form));
            if forms.is_empty() {
                let types = self.types.join(" or ");
                return Err(Error::Input(format!("none of these forms has GCC type {types}")));
            }
        }
        if !self.families.is_empty() {
            forms.retain(|form| {
                form.instances.first().is_some_and(|it| self.has_family(&it.example().0))
            });
            if forms.is_empty() {
                return Err(Error::Input(format!(
                    "none of these forms is among the {}",
                    self.families.join(" or ")
                )));
            }
        }
        Ok(forms)
    }
}

#[derive(Args)]
pub struct FormArgs {
    /// LLVM opcodes, mnemonics, globs over either, or instructions in quotes
    #[arg(value_name = "PATTERN", required_unless_present_any = ["all", "types", "families", "opcode_name"])]
    patterns: Vec<String>,
    /// The same as patterns, as llvm-exegesis spells them
    #[arg(long, value_name = "A,B", value_delimiter = ',', conflicts_with = "all")]
    opcode_name: Vec<String>,
    /// Every form in the catalog
    #[arg(long, conflicts_with = "patterns")]
    all: bool,
    #[command(flatten)]
    types: TypeArg,
    #[command(flatten)]
    pub catalog: CatalogArgs,
    /// Also time divides, roots, multiplies and floats with fast, slow and subnormal operands
    #[arg(long)]
    values: bool,
    /// Set PSTATE.DIT, vary the operands of every form, and list those whose time changes
    #[arg(long)]
    dit: bool,
    /// With 1, also time the privileged forms that are safe
    #[arg(long, value_name = "LEVEL", default_value_t = 0, value_parser = clap::value_parser!(u8).range(0..=1))]
    el: u8,
}

impl FormArgs {
    pub fn select<'a>(&self, catalog: &'a Catalog) -> Result<Vec<&'a Form>> {
        self.types.select(catalog, &[&self.patterns[..], &self.opcode_name].concat())
    }

    pub fn options(&self) -> Options {
        Options {
            privileged: self.el == 1,
            values: self.values || self.dit,
            dit: self.dit,
            ..Options::default()
        }
    }
}
