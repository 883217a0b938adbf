//! Choosing between two ways in which a form or a snippet was measured.

use std::collections::BTreeSet;

use types::error::Result;
use types::recipe::{Case, FormRecipe, Microbenchmark};
use types::snippet::SnippetRecord;

use super::tables::Store;
use crate::analyse::Worth;

impl Store {
    /// `preferred`, with each figure that `other` alone has, or has from a better run.
    pub fn better_recipe(&self, preferred: FormRecipe, other: FormRecipe) -> Result<FormRecipe> {
        if other.method > preferred.method {
            return self.better_recipe(other, preferred);
        }
        // However clean its counts, an older method's experiment only fills a gap.
        let ceiling = if other.method < preferred.method { Worth::Doubtful } else { Worth::Sound };
        let mut preferred = preferred;
        preferred.flags.extend(other.flags);
        for case in other.cases {
            match preferred.cases.iter_mut().find(|own| own.name == case.name) {
                Some(own) if *own == case => {}
                Some(own) => self.improve(own, case, ceiling)?,
                None => preferred.cases.push(case),
            }
        }
        Ok(preferred)
    }

    /// Whether `other` is the same code as `preferred`, and has the better answer.
    pub fn is_better_snippet(
        &self,
        preferred: &SnippetRecord,
        other: &SnippetRecord,
    ) -> Result<bool> {
        let [own, theirs] = [preferred.experiment, other.experiment];
        let is_same_code = self.listing(own)? == self.listing(theirs)?
            && self.observation(own)?.experiment.state
                == self.observation(theirs)?.experiment.state;
        Ok(is_same_code && self.worth(theirs)? > self.worth(own)?)
    }

    fn improve(&self, own: &mut Case, mut other: Case, ceiling: Worth) -> Result<()> {
        let beats = |theirs: Option<Worth>, own| theirs.min(Some(ceiling)) > own;
        let least = |case: &Case| {
            self.least_worth(case.benchmarks().into_iter().map(|(_, benchmark)| benchmark))
        };
        // A refusal has no experiments, and so is worth the least.
        if own.refusal.is_some() || (&own.encoding, own.dit) != (&other.encoding, other.dit) {
            if beats(least(&other)?, least(own)?) {
                *own = other;
            }
            return Ok(());
        }
        for latency in &mut own.latency {
            let same_pair =
                other.latency.iter().find(|it| (&it.from, &it.to) == (&latency.from, &latency.to));
            if let Some(theirs) = same_pair.filter(|_| latency.chain.is_ok())
                && beats(
                    self.least_worth(theirs.benchmarks())?,
                    self.least_worth(latency.benchmarks())?,
                )
            {
                *latency = theirs.clone();
            }
        }
        if beats(self.least_worth(&other.throughput)?, self.least_worth(&own.throughput)?) {
            std::mem::swap(&mut own.throughput, &mut other.throughput);
        }
        let mut counted = BTreeSet::new();
        for run in &own.throughput {
            counted.extend(self.events(run)?);
        }
        for run in
            [other.throughput, std::mem::take(&mut own.event_runs), other.event_runs].concat()
        {
            let events = self.events(&run)?;
            let has_counts = self.observation(run.experiment)?.read(self.identity.timing).is_ok();
            if !events.is_subset(&counted) && has_counts {
                counted.extend(events);
                own.event_runs.push(run);
            }
        }
        Ok(())
    }

    /// Each event that a run counted, with the helper that it was counted beside.
    fn events(&self, run: &Microbenchmark) -> Result<BTreeSet<(u16, Option<String>)>> {
        let events = self.observation(run.experiment)?.experiment.events;
        Ok(events.into_iter().map(|event| (event, run.helper.clone())).collect())
    }

    fn least_worth<'a>(
        &self,
        runs: impl IntoIterator<Item = &'a Microbenchmark>,
    ) -> Result<Option<Worth>> {
        let all: Vec<_> =
            runs.into_iter().map(|run| self.worth(run.experiment)).collect::<Result<_>>()?;
        Ok(all.into_iter().min().flatten())
    }
}
