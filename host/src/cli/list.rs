use present::report::{Document, Sheet};
use results::gcc_type;
use serde::Serialize;
use types::error::Result;
use types::experiment::InstructionSet;
use types::form::{Access, File, Form};

use super::choices::FormatArg;
use super::forms::{CatalogArgs, TypeArg};

/// List the instruction forms in the catalog
#[derive(clap::Args)]
pub struct Command {
    /// LLVM opcodes, mnemonics, globs over either, or instructions in quotes [default: all]
    #[arg(value_name = "PATTERN")]
    patterns: Vec<String>,
    #[command(flatten)]
    types: TypeArg,
    #[command(flatten)]
    catalog: CatalogArgs,
    #[command(flatten)]
    format: FormatArg,
}

#[derive(Serialize)]
struct Body<'a> {
    forms: &'a [Entry<'a>],
}

#[derive(Serialize)]
struct Entry<'a> {
    opcode: &'a str,
    mnemonic: &'a str,
    family: Option<&'static str>,
    asm: Option<String>,
    operands: Vec<OperandEntry<'a>>,
    features: &'a [Vec<String>],
    variants: Vec<&'a str>,
    gcc_type: Option<&'static str>,
    /// Those of its variants too.
    gcc_types: Vec<&'static str>,
}

#[derive(Serialize)]
struct OperandEntry<'a> {
    name: &'a str,
    file: File,
    access: Access,
}

impl<'a> Entry<'a> {
    fn of(set: InstructionSet, form: &'a Form) -> Entry<'a> {
        let operands = form.instances.iter().take(1).flat_map(|instance| &instance.operands);
        let asm = form.instances.first().map(|instance| instance.example().0);
        Entry {
            opcode: &form.opcode,
            mnemonic: &form.mnemonic,
            family: asm.as_deref().map(results::family::of),
            gcc_type: asm.as_ref().and_then(|asm| gcc_type::of(set, &form.opcode, asm).ok()),
            gcc_types: gcc_type::of_form(set, form),
            asm,
            operands: operands
                .map(|operand| OperandEntry {
                    name: &operand.name,
                    file: operand.file,
                    access: operand.access,
                })
                .collect(),
            features: &form.features,
            variants: form
                .instances
                .iter()
                .filter_map(|instance| instance.name.as_deref())
                .collect(),
        }
    }

    fn row(&self) -> Vec<String> {
        let names = |wanted: fn(Access) -> bool| {
            self.operands
                .iter()
                .filter(|operand| wanted(operand.access))
                .map(|operand| operand.name)
                .collect::<Vec<_>>()
                .join(" ")
        };
        let features: Vec<_> = self.features.iter().map(|all| all.join("+")).collect();
        vec![
            self.opcode.to_owned(),
            self.asm.clone().unwrap_or_default(),
            names(Access::reads),
            names(Access::writes),
            features.join(" or "),
            self.gcc_types.join(" "),
        ]
    }
}

impl Command {
    pub fn run(self) -> Result<()> {
        let catalog = self.catalog.load()?;
        let forms = self.types.select(&catalog, &self.patterns)?;
        let entries: Vec<_> =
            forms.into_iter().map(|form| Entry::of(catalog.header.isa, form)).collect();
        self.format.format.print(&[Document::new(None, Body { forms: &entries })], || {
            let header = vec!["opcode", "instance", "reads", "writes", "features", "GCC type"];
            vec![Sheet {
                header,
                rows: entries.iter().map(Entry::row).collect(),
                ..Sheet::default()
            }]
        })
    }
}
