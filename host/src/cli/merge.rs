use std::path::PathBuf;

use results::store::Store;
use types::error::{Error, Result};
use types::recipe::FormRecipe;
use types::say;

/// Join campaigns from the same kind of core, such as shards
#[derive(clap::Args)]
pub struct Command {
    /// Campaigns written by `measure -o`, `run -o` or `probe -o`. Where they overlap, the better counts stay, or else the earlier
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The campaign to write, or to add to
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

impl Command {
    pub fn run(self) -> Result<()> {
        // A glob may well take in the output of an earlier merge.
        let output = self.output.canonicalize().ok();
        let others: Vec<_> = (self.files.iter())
            .filter(|path| output.is_none() || path.canonicalize().ok() != output)
            .collect();
        let identity = Store::open(&self.files[0])?.identity;
        for path in &others {
            if let Some(difference) = Store::open_at_rest(path)?.identity.mismatch(&identity) {
                let (path, first) = (path.display(), self.files[0].display());
                return Err(Error::Input(format!("{path} does not go with {first}: {difference}")));
            }
        }
        let merged = Store::resume(&self.output, identity)?;
        merged.transaction(|| {
            others.iter().try_for_each(|path| merged.absorb(&Store::open_at_rest(path)?))
        })?;
        if let Some(shortfall) = merged.shortfall()? {
            log::warn!("{} is unfinished: {shortfall}", self.output.display());
        }
        let findings = Some(merged.probes()?.findings.len()).filter(|&count| count > 0);
        let findings = findings.map_or(String::new(), |count| format!(" and {count} findings"));
        say!(
            "{} forms{findings} in {}",
            merged.all::<FormRecipe>()?.count(),
            self.output.display()
        );
        Ok(())
    }
}
