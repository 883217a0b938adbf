//! Finding the experiment that brings a board down, and never blaming one for a line's fault.
//!
//! Whatever was with a lost board runs alone from then on. If a board is lost with one experiment
//! alone, that is an accusation. It is upheld only if the board has since been reset, and its line
//! carries a control experiment.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::experiment::Experiment;
use crate::key::Key;
use crate::record::Record;

/// So that a board that fails by itself seldom frames an experiment.
const STRIKES: u8 = 3;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Accusation {
    /// A hash of the port's name.
    pub place: Key,
    /// The boot that was lost.
    pub boot: [u8; 8],
    pub experiment: Key,
    /// At least what its request takes on the line.
    pub bytes: usize,
    pub cause: String,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Charge {
    strikes: u8,
    cause: String,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Suspects {
    charges: BTreeMap<Key, Charge>,
    /// Those whose boards have not come back yet, which may take a resume.
    unheard: Vec<Accusation>,
    #[serde(skip)]
    has_changed: bool,
}

impl Suspects {
    pub fn include(&self, experiment: &Experiment) -> bool {
        !self.charges.is_empty() && self.charges.contains_key(&Key::of(experiment))
    }

    pub fn clear(&mut self, experiment: &Experiment) {
        if self.include(experiment) {
            self.charges.remove(&Key::of(experiment));
            self.has_changed = true;
        }
    }

    pub fn isolate(&mut self, experiment: &Experiment) {
        self.charges.entry(Key::of(experiment)).or_default();
        self.has_changed = true;
    }

    pub fn accuse(&mut self, accusation: Accusation) {
        self.unheard.retain(|earlier| earlier.place != accusation.place);
        self.unheard.push(accusation);
        self.has_changed = true;
    }

    /// What awaits the board at `place`, and how many bytes its control must send. Each control
    /// outgrows the last one and the experiment together, so a line that drops after a fixed
    /// number of bytes cannot pass them all.
    pub fn hearing(&self, place: Key) -> Option<(Accusation, usize)> {
        let accusation = self.unheard.iter().find(|it| it.place == place)?;
        let strikes = self.charges.get(&accusation.experiment).map_or(0, |charge| charge.strikes);
        let bytes = 2 * (usize::from(strikes) + 1) * (accusation.bytes + 256);
        Some((accusation.clone(), bytes))
    }

    pub fn judge(&mut self, accusation: Accusation, is_upheld: bool) {
        self.unheard.retain(|other| *other != accusation);
        if let Some(charge) = self.charges.get_mut(&accusation.experiment).filter(|_| is_upheld) {
            *charge = Charge { strikes: STRIKES.min(charge.strikes + 1), cause: accusation.cause };
        }
        self.has_changed = true;
    }

    /// How the experiment brings a board down, once that is settled.
    pub fn verdict(&self, experiment: &Experiment) -> Option<&str> {
        let charge = self.include(experiment).then(|| &self.charges[&Key::of(experiment)])?;
        (charge.strikes == STRIKES).then_some(&charge.cause)
    }

    /// Gives each condemned experiment one more run. Not while a board is still down, or a campaign
    /// that is resumed by hand after each fall would never get past them.
    pub fn reprieve(&mut self) {
        // An accusation lapses once another board, or the same under another name, has settled it.
        let is_open = |charge: &Charge| charge.strikes < STRIKES;
        self.unheard.retain(|it| self.charges.get(&it.experiment).is_some_and(is_open));
        if self.unheard.is_empty() {
            self.charges
                .values_mut()
                .for_each(|charge| charge.strikes = charge.strikes.min(STRIKES - 1));
        }
    }

    /// Whether they have changed since this was last asked.
    pub fn need_saving(&mut self) -> bool {
        std::mem::take(&mut self.has_changed)
    }
}

impl Record for Suspects {
    const KIND: &'static str = "charges";

    fn name(&self) -> &str {
        Self::KIND
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_accusation_that_was_settled_elsewhere_stops_no_reprieve() {
        let [guilty, innocent] =
            [1, 2].map(|iterations| Experiment { iterations, ..Experiment::default() });
        let against = |experiment, place: &str| Accusation {
            place: Key::of(&place),
            boot: [0; 8],
            experiment: Key::of(experiment),
            bytes: 0,
            cause: String::new(),
        };
        let mut suspects = Suspects::default();
        suspects.isolate(&guilty);
        suspects.isolate(&innocent);
        suspects.accuse(against(&guilty, "gone"));
        suspects.accuse(against(&innocent, "bad"));
        (0..STRIKES).for_each(|_| suspects.judge(against(&guilty, "sound"), true));
        suspects.reprieve();
        assert!(suspects.verdict(&guilty).is_some(), "a board is still down");
        suspects.clear(&innocent);
        suspects.reprieve();
        assert!(suspects.verdict(&guilty).is_none());
    }
}
