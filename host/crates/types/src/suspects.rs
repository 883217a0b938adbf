//! Finding the experiment that brings a board down.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::experiment::Experiment;
use crate::key::Key;
use crate::record::Record;

/// Once in a batch and twice alone, so that a board that fails by itself seldom frames one.
const STRIKES: u8 = 3;

/// How often each experiment was with a board when that was lost. A suspect runs alone.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Suspects {
    strikes: BTreeMap<Key, u8>,
    #[serde(skip)]
    has_changed: bool,
}

impl Suspects {
    pub fn include(&self, experiment: &Experiment) -> bool {
        !self.strikes.is_empty() && self.strikes.contains_key(&Key::of(experiment))
    }

    pub fn clear(&mut self, experiment: &Experiment) {
        if self.include(experiment) {
            self.strikes.remove(&Key::of(experiment));
            self.has_changed = true;
        }
    }

    /// Counts a lost board against what it was given, and says whether that settles the blame.
    pub fn strike<'a>(&mut self, given: impl Iterator<Item = &'a Experiment>) -> bool {
        let keys: BTreeSet<_> = given.map(Key::of).collect();
        for &key in &keys {
            let strikes = self.strikes.entry(key).or_default();
            *strikes = strikes.saturating_add(1);
        }
        self.has_changed = true;
        keys.len() == 1 && keys.iter().all(|key| self.strikes[key] >= STRIKES)
    }

    /// Whether they have changed since this was last asked.
    pub fn need_saving(&mut self) -> bool {
        std::mem::take(&mut self.has_changed)
    }
}

impl Record for Suspects {
    const KIND: &'static str = "suspects";

    fn name(&self) -> &str {
        Self::KIND
    }
}
