//! Timing a user's own code.

mod assembler;
mod exegesis;
mod layout;

mod source;

use codegen::program::Program;
use results::analyse::SnippetResult;
use results::store::Store;
use types::error::{Error, Result};
use types::events;
use types::outcome::Outcome;
use types::snippet::SnippetRecord;
use types::trial::{Expected, Trial};

pub use self::source::{Snippet, Source};
use crate::campaign::Bench;

/// Room for the loop's tail and for aligning its head.
const FRAME_BYTES: usize = 512;
const SLOW_INSTRUCTION_CYCLES: u64 = 16;

impl Bench {
    /// Runs `snippet`, and reports the events in `shown` beside its cycles. It joins `campaign`,
    /// in place of any snippet of its name but a better run of the same code.
    pub fn time_snippet(
        &mut self,
        snippet: &Snippet,
        shown: &[u16],
        campaign: Option<&Store>,
    ) -> Result<SnippetResult> {
        if !self.target.description().can_map_memory() && !snippet.program.mappings.is_empty() {
            return Err(Error::Input(
                "LLVM-EXEGESIS-MEM-MAP cannot be honoured on a Cortex-M, which has no MMU"
                    .to_owned(),
            ));
        }
        // The first fill is ours, and covers whatever memory there is.
        let mut fills = snippet.program.fills.iter().skip(1);
        let room = shared::cortex_m::DATA_BYTES;
        if self.target.description().conditions.is_some()
            && fills.any(|fill| fill.offset.saturating_add(fill.bytes) > room)
        {
            return Err(Error::Input(format!(
                "a fill goes past the {room} bytes of data that a Cortex-M has"
            )));
        }
        let name = snippet.name.clone().unwrap_or_default();
        let earlier: Option<SnippetRecord> =
            campaign.map_or(Ok(None), |campaign| campaign.get(&name))?;
        let mut shown = shown.to_vec();
        for &event in earlier.iter().flat_map(|earlier| &earlier.shown) {
            shown.extend((!shown.contains(&event)).then_some(event));
            self.sizing.also_count(&[event]);
        }
        let trial = self.size(&snippet.program)?;
        let observation = self.observe(&trial)?;
        let record = SnippetRecord {
            name,
            file: snippet.file.clone(),
            experiment: trial.key,
            shown,
            fault: match &observation.outcome {
                Outcome::Fault(fault) => Some(snippet.describe(fault)),
                _ => None,
            },
            warnings: snippet.warnings(&self.store.identity),
        };
        if let Some(campaign) = campaign {
            campaign.transaction(|| {
                let is_kept = campaign.save(&trial, &campaign.observe(&trial, observation.outcome.clone(), observation.yardstick))?;
let is_outdone = earlier.map_or(Ok(false), |earlier| campaign.is_better_snippet(&record, &earlier))?;
if is_outdone || !is_kept {
    log::warn!("this run went worse than the last, so the campaign keeps the earlier counts");
}
if is_outdone { Ok(()) } else { campaign.put(&record) }
            })?;
        }
        let result = SnippetResult::of(&record, &observation, &self.store.identity);
        Ok(SnippetResult { name: snippet.name.clone(), ..result })
    }

    /// A snippet may loop inside, so a first short run finds how much one execution is.
    fn size(&mut self, program: &Program) -> Result<Trial> {
        let room = self.target.description().code_bytes;
        let most = room
            .saturating_sub(program.setup.bytes.len() + program.reset.bytes.len() + FRAME_BYTES)
            / 2;
        if program.body.bytes.len() > most {
            let bytes = program.body.bytes.len();
            return Err(Error::Input(format!(
                "the snippet is too large: it has {bytes} bytes, and beside its set-up the target has room for {most}"
            )));
        }
        let unplanned =
            |trial| Trial { expected: Expected { retired: None, is_quiet: true }, ..trial };
        let pilot = unplanned(self.sizing.trial_of(program, 1, 1));
        let executed = match self.target.run_all(&[&pilot.experiment])?.pop() {
            Some(Outcome::Counted(counts)) => {
                let column =
                    pilot.experiment.events.iter().position(|&event| event == events::INST_RETIRED);
                // With no count of instructions, only a loop inside explains so many cycles.
                let cycles = counts.samples[1].cycles.saturating_sub(counts.samples[0].cycles);
                let guess = program.executed.max(cycles / SLOW_INSTRUCTION_CYCLES);
                let [once, twice] =
                    counts.samples.map(|sample| column.and_then(|column| sample.events[column]));
                twice.zip(once).map_or(guess, |(twice, once)| twice.saturating_sub(once))
            }
            _ => return Ok(pilot),
        };
        Ok(unplanned(self.sizing.trial(&Program { executed, ..program.clone() })))
    }
}
