use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::value_parser;
use measure::campaign::{Bench, RunChoices};
use measure::destination::Destination;
use measure::probe::{self, Wanted};
use present::report::{self, probes};
use types::error::Result;
use types::identity::Identity;
use types::probe::Probes;
use types::say;

use super::choices::FormatArg;
use super::progress::Progress;
use super::target::TargetArgs;

/// Find the sizes and costs of caches, TLBs, predictors and queues
#[derive(clap::Args)]
pub struct Command {
    /// Findings such as l1d.bytes, or the part before the dot [default: all]
    #[arg(value_name = "NAME", long_help = format!("The findings to look for, or the part before the dot [default: all]\n\n{}", Wanted::names().join(", ")))]
    names: Vec<String>,
    /// Store the campaign as it runs. The same command resumes it
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Measure afresh even what the campaign already has
    #[arg(long)]
    again: bool,
    /// Timed runs of each length, of which the fastest counts [default: 5 on silicon]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..))]
    repeats: Option<u8>,
    /// The vector length that the campaign was started with, if not the usual one
    #[arg(long, value_name = "BITS")]
    vl: Option<u16>,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    target: TargetArgs,
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        let wanted = Wanted::named(&self.names)?;
        let cores = Destination::new(self.target.route()?).for_each_core()?;
        let cores: Vec<_> =
            cores.into_iter().map(|core| self.probe(core, &wanted)).collect::<Result<_>>()?;
        report::print(|out| probes::write(out, &cores, self.format.format))?;
        // A flat curve is an answer. A curve whose runs failed is none.
        let has_failed = |(_, found): &(Identity, Probes)| {
            found.findings.iter().all(|it| it.value.is_none())
                && found.curves.iter().any(|it| !it.failures.is_empty())
        };
        Ok(ExitCode::from(u8::from(cores.iter().any(has_failed))))
    }

    fn probe(&self, mut destination: Destination, wanted: &Wanted) -> Result<(Identity, Probes)> {
        let (start, set) = (Instant::now(), destination.usual_set(|_| Ok(()))?);
        let file = self.output.as_ref().map(|path| destination.campaign_file(path));
        let choices =
            RunChoices { again: self.again, vector_bits: self.vl, ..RunChoices::default() };
        let mut bench = Bench::open(destination.connect(set)?, set, &choices, file.as_deref())?;
        let mut progress = Progress::new(wanted.count(), "probes");
        let found = probe::run(&mut bench, wanted, self.repeats, &mut || progress.advance(1))?;
        drop(progress);
        say!("probes in {:.1} s; {}", start.elapsed().as_secs_f64(), bench.target.traffic());
        Ok((
            Identity { unfinished: bench.store.shortfall()?, ..bench.store.identity.clone() },
            found,
        ))
    }
}
