//! Running experiments that a campaign lacks, retrying doubtful ones and saving each as it arrives.

use std::collections::{HashSet, VecDeque};
use std::path::Path;

use codegen::isa;
use codegen::plan::Sizing;
use device::target::{GROUP, Target};
use results::analyse::Observation;
use results::store::Store;
use types::error::Result;
use types::experiment::InstructionSet;
use types::identity::Identity;
use types::key::Key;
use types::outcome::Outcome;
use types::record::Record;
use types::suspects::Suspects;
use types::timing::Timing;
use types::trial::Trial;

const ATTEMPTS: u8 = 3;

pub struct Bench {
    pub target: Box<dyn Target>,
    pub store: Store,
    pub sizing: Sizing,
}

/// What the user asks of every run.
#[derive(Debug, Default)]
pub struct RunChoices {
    pub events: Vec<u16>,
    pub vector_bits: Option<u16>,
    pub repeats: Option<u8>,
    pub iterations: Option<u32>,
}

impl Bench {
    /// Opens the campaign in `file`, or one in memory.
    pub fn open(
        target: Box<dyn Target>,
        set: InstructionSet,
        choices: &RunChoices,
        file: Option<&Path>,
    ) -> Result<Bench> {
        let identity = Identity::of(target.description(), set, choices.vector_bits)?;
        let mut sizing = Sizing::for_target(target.description());
        sizing.also_count(&choices.events);
        sizing.repeats = choices.repeats.or(sizing.repeats);
        sizing.iterations = choices.iterations.or(sizing.iterations);
        let store = match file {
            Some(path) => Store::resume(path, identity)?,
            None => Store::in_memory(identity)?,
        };
        Ok(Bench { target, store, sizing })
    }

    /// Makes sure that the store has an outcome for each of `trials`. `saving` is called inside
    /// each transaction, with the experiments that are still to come.
    pub fn run(
        &mut self,
        trials: &[&Trial],
        mut saving: impl FnMut(&Store, &HashSet<Key>) -> Result<()>,
    ) -> Result<()> {
        let mut awaited = HashSet::new();
        let mut queue = VecDeque::new();
        for &trial in trials {
            if !self.store.is_settled(trial.key)? && awaited.insert(trial.key) {
                queue.push_back((trial, 1));
            }
        }
        self.store.transaction(|| saving(&self.store, &awaited))?;

        let timing = self.store.identity.timing;
        let is_noisy = timing.is_noisy();
        let yardstick = Sizing { events: Vec::new(), ..Sizing::for_silicon() }
            .trial(&isa::of(self.store.identity.isa).yardstick());
        let (mut last_yardstick, mut position) = (None, 0);
        // A one-cycle chain leads each group, to show a disturbance that outlasts the repeats.
        let is_yardstick = |position: usize| is_noisy && position.is_multiple_of(GROUP);
        if let Some(suspects) = self.target.suspects() {
            *suspects = self.store.get(Suspects::KIND)?.unwrap_or_default();
        }
        while !queue.is_empty() {
            let mut waiting = queue.iter().map(|(trial, _)| &trial.experiment).peekable();
            let offered = (position..).map_while(|position| match waiting.peek() {
                Some(_) if is_yardstick(position) => Some(&yardstick.experiment),
                _ => waiting.next(),
            });
            let offered: Vec<_> = offered.collect();
            let outcomes = self.target.run_some(&offered)?;
            let is_all_answered = outcomes.len() == offered.len();
            self.store.transaction(|| {
                if let Some(suspects) = self.target.suspects()
                    && suspects.need_saving()
                {
                    self.store.put(suspects)?;
                }
                for outcome in outcomes {
                    position += 1;
                    if is_yardstick(position - 1) {
                        last_yardstick = Some(
                            observe(&yardstick, outcome, None)
                                .read(timing)
                                .map_or(0.0, |r| r.cycles),
                        );
                        continue;
                    }
                    let Some((trial, attempt)) = queue.pop_front() else { break };
                    let observation = observe(trial, outcome, last_yardstick);
                    if is_noisy && attempt < ATTEMPTS && is_doubtful(&observation, timing) {
                        queue.push_back((trial, attempt + 1));
                    } else {
                        self.store.save(trial, &observation.outcome, last_yardstick)?;
                        awaited.remove(&trial.key);
                    }
                }
                saving(&self.store, &awaited)
            })?;
            if is_all_answered {
                position = 0;
            }
        }
        Ok(())
    }

    pub fn observe(&mut self, trial: &Trial) -> Result<Observation> {
        self.run(&[trial], |_, _| Ok(()))?;
        self.store.observation(trial.key)
    }
}

fn observe(trial: &Trial, outcome: Outcome, yardstick: Option<f64>) -> Observation {
    Observation {
        experiment: trial.experiment.clone(),
        expected: trial.expected,
        outcome,
        yardstick,
    }
}

fn is_doubtful(observation: &Observation, timing: Timing) -> bool {
    matches!(observation.outcome, Outcome::Counted(_))
        && !observation.read(timing).is_ok_and(|reading| reading.doubts.is_empty())
}
