//! What probes found, as a campaign keeps it.

use serde::{Deserialize, Serialize};
use types::error::Result;
use types::probe::{ProbeRecord, Probes};
use types::record::Record;

use super::tables::Store;
use crate::analyse::is_same_clock;

/// A probe that was asked for, and has not finished since.
#[derive(Serialize, Deserialize)]
pub struct DueProbe(pub String);

impl Record for DueProbe {
    const KIND: &'static str = "due probe";

    fn name(&self) -> &str {
        &self.0
    }
}

/// Fewer failed points are better, then more values, then fewer warnings.
fn worth(ProbeRecord { found, .. }: &ProbeRecord) -> impl Ord {
    let failures: usize = found.curves.iter().map(|curve| curve.failures.len()).sum();
    let values = found.findings.iter().filter(|finding| finding.value.is_some()).count();
    let warnings: usize = found.findings.iter().map(|finding| finding.warnings.len()).sum();
    (std::cmp::Reverse(failures), values, std::cmp::Reverse(warnings))
}

impl Store {
    pub fn probes(&self) -> Result<Probes> {
        Ok(Probes::joined(self.all()?.collect::<Result<_>>()?))
    }

    pub fn finish_probe(&self, record: &ProbeRecord) -> Result<()> {
        self.transaction(|| {
            self.remove::<DueProbe>(&record.name)?;
            self.put(record)
        })
    }

    pub(super) fn absorb_probes(&self, other: &Store) -> Result<()> {
        let clocks = other.identity.clock_mhz.zip(self.identity.clock_mhz);
        let other_mhz =
            clocks.filter(|&(theirs, own)| !is_same_clock(theirs, own)).map(|(theirs, _)| theirs);
        for theirs in other.all::<ProbeRecord>()? {
            let mut theirs = theirs?;
            let findings = theirs.found.findings.iter_mut();
            for finding in
                findings.filter(|it| it.value.is_some() && ["dram", "l3"].contains(&it.thing()))
            {
                finding.warnings.extend(other_mhz.map(|mhz| format!("it was found at {mhz} MHz")));
            }
            if self.get::<ProbeRecord>(&theirs.name)?.is_none_or(|own| worth(&theirs) > worth(&own))
            {
                self.remove::<DueProbe>(&theirs.name)?;
                self.put(&theirs)?;
            }
        }
        for due in other.all::<DueProbe>()? {
            let due = due?;
            if self.get::<ProbeRecord>(&due.0)?.is_none() {
                self.put(&due)?;
            }
        }
        Ok(())
    }
}
