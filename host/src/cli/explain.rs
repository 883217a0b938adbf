use std::io::{self, Write};

use codegen::isa;
use codegen::options::Options;
use codegen::plan::{Plan, Planner, Sizing};
use codegen::program::listing;
use present::report::{self, Document};
use serde::Serialize;
use types::error::Result;
use types::recipe::{Case, Refusal};

use super::forms::FormArgs;

/// Show the experiments behind a form's figures, as assembly that `run` accepts
#[derive(clap::Args)]
pub struct Command {
    #[command(flatten)]
    forms: FormArgs,
    /// The SVE and streaming vector length
    #[arg(long, value_name = "BITS")]
    vl: Option<u16>,
    /// How to print the experiments
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    #[value(alias = "table")]
    Asm,
    Json,
}

#[derive(Serialize)]
struct Body {
    forms: Vec<Explained>,
}

#[derive(Serialize)]
struct Explained {
    opcode: String,
    asm: String,
    /// Why the form has no plan.
    reason: Option<String>,
    experiments: Vec<Step>,
    /// The variants and latencies that have no experiment, and why.
    omitted: Vec<String>,
}

#[derive(Serialize)]
struct Step {
    variant: Option<String>,
    purpose: String,
    /// Instances of the form in the body.
    links: u32,
    helper: Option<String>,
    listing: String,
    #[serde(with = "hex")]
    body: Vec<u8>,
    copies: [u16; 2],
    iterations: u32,
}

fn refusal(case: &Case) -> Option<String> {
    case.refusal.clone().map(|(Refusal::Skipped(reason) | Refusal::Unsupported(reason))| reason)
}

impl Explained {
    fn of(Plan { recipe, trials }: Plan) -> Explained {
        let (mut experiments, mut omitted) = (Vec::new(), Vec::new());
        for case in &recipe.cases {
            for (purpose, benchmark) in case.benchmarks() {
                let trial = trials
                    .iter()
                    .find(|trial| trial.key == benchmark.experiment)
                    .expect("a plan holds its trials");
                experiments.push(Step {
                    variant: case.name.clone(),
                    purpose,
                    links: benchmark.links,
                    helper: benchmark.helper.clone(),
                    listing: trial.listing.clone(),
                    body: trial.experiment.body.clone(),
                    copies: trial.experiment.lengths.each_ref().map(|length| length.copies),
                    iterations: trial.experiment.iterations,
                });
            }
            omitted.extend(
                case.name
                    .as_ref()
                    .zip(refusal(case))
                    .map(|(name, reason)| format!("{name}: {reason}")),
            );
            let unchained = case
                .latency
                .iter()
                .filter_map(|latency| Some((latency, latency.chain.as_ref().err()?)));
            omitted.extend(unchained.map(|(latency, reason)| {
                format!("latency {} to {}: {reason}", latency.from, latency.to)
            }));
        }
        let main = &recipe.cases[0];
        Explained {
            asm: main.asm.clone(),
            reason: refusal(main),
            opcode: recipe.opcode,
            experiments,
            omitted,
        }
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "// {}: {}", self.opcode, self.asm)?;
        for reason in self.reason.iter().chain(&self.omitted) {
            writeln!(out, "// not timed: {reason}")?;
        }
        for step in &self.experiments {
            let variant = step.variant.as_ref().map_or(String::new(), |name| format!(" ({name})"));
            writeln!(
                out,
                "\n{}",
                listing::heading(&format!("{}{variant}, {}", self.opcode, step.purpose))
            )?;
            let [shorter, longer] = step.copies;
            let (links, iterations) = (step.links, step.iterations);
            writeln!(
                out,
                "// The figure is the body's time over {links}. On silicon, {shorter} and {longer} copies each run {iterations} times."
            )?;
            write!(out, "{}", step.listing)?;
        }
        writeln!(out)
    }
}

impl Command {
    pub fn run(self) -> Result<()> {
        let catalog = self.forms.catalog.load()?;
        let options = Options {
            vector_bits: self.vl,
            streaming_vector_bits: self.vl,
            ..self.forms.options()
        };
        let planner =
            Planner { isa: isa::of(catalog.header.isa), options, sizing: Sizing::for_silicon() };
        let mut forms =
            self.forms.select(&catalog)?.into_iter().map(|form| Explained::of(planner.plan(form)));
        match self.format {
            Format::Asm => report::print(|out| forms.try_for_each(|form| form.write(out))),
            Format::Json => report::Format::Json
                .print(&[Document::new(None, Body { forms: forms.collect() })], Vec::new),
        }
    }
}
