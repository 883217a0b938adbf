use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use codegen::catalog::Catalog;
use codegen::isa;
use codegen::plan::Planner;
use measure::campaign::Bench;
use measure::campaign::RunChoices;
use measure::destination::Destination;
use measure::pipeline;
use present::report::forms::{self, Campaign};
use types::error::Result;
use types::form::Form;
use types::identity::Identity;
use types::pipeline::Pipeline;
use types::result::FormResult;
use types::result::Mode;
use types::say;
use types::shard::Shard;

use super::choices::{self, FormatArg};
use super::forms::FormArgs;
use super::progress::Progress;
use super::target::{RunArgs, TargetArgs};

/// Find the latencies and throughput of instruction forms
#[derive(clap::Args)]
#[command(mut_arg("patterns", |patterns| patterns.required_unless_present("pipeline")))]
pub struct Command {
    #[command(flatten)]
    forms: FormArgs,
    /// Also infer the pipeline, from mixes of the campaign's forms. Alone, it implies --all
    #[arg(long)]
    pipeline: bool,
    /// Store the campaign as it runs. The same command resumes it
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Measure afresh even what the campaign already has
    #[arg(long)]
    again: bool,
    /// Show only this figure, as llvm-exegesis does. JSON and the campaign keep them all
    #[arg(long, value_parser = choices::mode())]
    mode: Option<Mode>,
    /// Measure only the Ith of N shares of the forms, counting from 1; `merge` joins them
    #[arg(long, value_name = "I/N", conflicts_with = "pipeline")]
    shard: Option<Shard>,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    runs: RunArgs,
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        let check = |set| self.forms.select(&Catalog::built_in(set)?).map(drop);
        let mut destination = Destination::new(self.target.route()?);
        let catalog = self.forms.catalog.load_or(|| destination.usual_set(check))?;
        isa::executable(catalog.header.isa)?;
        let forms = self.forms.select(&catalog)?;
        let cores = destination.for_each_core()?;
        let campaigns = cores.into_iter().map(|core| self.campaign(core, &catalog, &forms));
        let campaigns: Vec<_> = campaigns.collect::<Result<_>>()?;
        present::report::print(|out| forms::write(out, &campaigns, self.format.format, self.mode))?;
        let mut cases = campaigns.iter().flat_map(|it| &it.results).flat_map(FormResult::cases);
        // A shard's forms may all be ones that the core lacks, while its fellows' are not.
        let has_failed =
            self.shard.is_none() && !cases.any(|(_, figures)| figures.has_figure(self.mode));
        Ok(ExitCode::from(u8::from(has_failed)))
    }

    fn campaign(
        &self,
        destination: Destination,
        catalog: &Catalog,
        forms: &[&Form],
    ) -> Result<Campaign> {
        let start = Instant::now();
        let (set, choices) =
            (catalog.header.isa, RunChoices { again: self.again, ..self.runs.choices()? });
        let file = self.output.as_ref().map(|path| destination.campaign_file(path));
        let mut bench = Bench::open(destination.connect(set)?, set, &choices, file.as_deref())?;
        let planner = bench.planner(self.forms.options());
        bench.check_state(planner.options.dit, None)?;
        let whole = || forms.iter().map(|form| form.opcode.clone()).collect();
        let shard =
            self.shard.clone().map(|shard| shard.of(whole(), bench.flags(&planner.options)));
        let forms = shard.as_ref().map_or(forms.to_vec(), |shard| shard.pick(forms.to_vec()));
        let mut progress = Progress::new(forms.len(), "forms");
        let results = bench.measure(&forms, &planner, |count| progress.advance(count))?;
        drop(progress);
        shard.iter().try_for_each(|shard| bench.store.put(shard))?;
        // A stored campaign may be exported, and a model must say whether the core is in-order.
        if file.is_some()
            && !self.pipeline
            && let Err(cause) = pipeline::infer_front(&mut bench, &results, catalog, &planner)
        {
            log::warn!("an export of this campaign will need --window: {cause}");
        }
        say!(
            "{} in {:.1} s; {}",
            forms::tally(&results),
            start.elapsed().as_secs_f64(),
            bench.target.traffic()
        );
        let pipeline = self.pipeline.then(|| infer(&mut bench, catalog, &planner)).transpose()?;
        Ok(Campaign {
            identity: Identity {
                unfinished: bench.store.shortfall()?,
                ..bench.store.identity.clone()
            },
            results,
            pipeline,
            snippets: Vec::new(),
            probes: Default::default(),
            is_narrowed: false,
        })
    }
}

fn infer(bench: &mut Bench, catalog: &Catalog, planner: &Planner) -> Result<Pipeline> {
    let (start, before) = (Instant::now(), bench.target.traffic());
    let mut progress = Progress::new(0, "mixes so far");
    let pipeline = pipeline::infer(bench, catalog, planner, &mut |asked, done| {
        progress.extend(asked);
        progress.advance(done);
    })?;
    drop(progress);
    let traffic = bench.target.traffic().since(before);
    say!(
        "pipeline in {:.1} s; {} more bytes sent and {} received in {} round trips",
        start.elapsed().as_secs_f64(),
        traffic.bytes_sent,
        traffic.bytes_received,
        traffic.round_trips
    );
    Ok(pipeline)
}
