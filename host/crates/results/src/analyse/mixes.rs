//! How the figures of a pipeline, and of a user's code, follow from their counts.

use types::error::Result;
use types::key::Key;
use types::pipeline::{Delivery, Forwarding, Fusion, Pairing};
use types::working::{Given, Working};

use super::reading::Observation;
use super::term::{Term, Worksheet};

const NO_BASELINE: &str =
    "This campaign does not name the run that it was held against; `measure --pipeline` adds that.";

pub struct Workings<'a>(pub &'a dyn Fn(Key) -> Result<Observation>);

impl Workings<'_> {
    fn timed(
        &self,
        sheet: &mut Worksheet,
        what: &str,
        experiment: Option<Key>,
    ) -> Result<Option<Term>> {
        let Some(key) = experiment else {
            sheet.note(NO_BASELINE);
            return Ok(None);
        };
        Ok((self.0)(key)?.sum(None).map(|sum| sheet.count(what, key, sum)))
    }

    /// A run less its baseline.
    fn added(
        &self,
        sheet: &mut Worksheet,
        [with, without]: [&str; 2],
        experiment: Key,
        baseline: Option<Key>,
    ) -> Result<Option<Term>> {
        let both =
            self.timed(sheet, with, Some(experiment))?.zip(self.timed(sheet, without, baseline)?);
        Ok(both.map(|(with, without)| with - without))
    }

    pub fn pairing(&self, pair: &Pairing) -> Result<Working> {
        let mut sheet = Worksheet::default();
        let runs = [
            "Cycles of a frame in which the first opens a cycle",
            "The same frame without the first",
        ];
        if let Some(delay) = self.added(&mut sheet, runs, pair.experiment, pair.baseline)? {
            sheet.give(
                "The delay from the first to the second",
                Given::Figure,
                if pair.delay.is_some() { delay.at_least(0.0) } else { delay },
            );
        }
        sheet.note(match (pair.together, pair.delay) {
            (Some(true), _) => {
                "They issue together: the first adds nothing to the frame.".to_owned()
            }
            (Some(false), Some(_)) => {
                "They do not issue together: the second waits for the first.".to_owned()
            }
            _ => "It is unclear: the first does not add a whole number of cycles.".to_owned(),
        });
        Ok(sheet.0)
    }

    pub fn forwarding(&self, path: &Forwarding) -> Result<Working> {
        let mut sheet = Worksheet::default();
        let trip =
            self.timed(&mut sheet, "The round trip through this input", Some(path.experiment))?;
        let plain =
            self.timed(&mut sheet, "The round trip through both slowest inputs", path.baseline)?;
        if let Some(((trip, plain), [producer, consumer])) = trip.zip(plain).zip(path.latencies) {
            let producer = sheet.line("The producer's own latency", producer.into());
            let consumer = sheet.line("The consumer's own latency", consumer.into());
            let shared = sheet.line(
                "What each direction gains between the slowest inputs",
                (producer + consumer - &plain) / 2.0,
            );
            sheet.give("The advance", Given::Figure, shared + plain - trip);
        }
        sheet.note("Only round trips can be timed, so what two forms gain or lose together is shared equally. Below 0 is a penalty.");
        Ok(sheet.0)
    }

    pub fn delivery(&self, delivery: &Delivery, is_in_order: bool) -> Result<Working> {
        let mut sheet = Worksheet::default();
        let runs =
            ["Cycles with the producer before the consumer", "The same without the producer"];
        if let Some(added) = self.added(&mut sheet, runs, delivery.experiment, delivery.baseline)? {
            sheet.give(
                "What the producer adds",
                Given::Figure,
                if is_in_order { added.round() } else { added },
            );
        }
        Ok(sheet.0)
    }

    pub fn fusion(&self, pair: &Fusion) -> Result<Working> {
        let mut sheet = Worksheet::default();
        if let Some([adjacent, apart]) = pair.experiments {
            self.timed(&mut sheet, "Cycles with the two side by side", Some(adjacent))?;
            self.timed(&mut sheet, "Cycles with a no-op between them", Some(apart))?;
        }
        sheet.note(match pair.fused {
            Some(true) => {
                "They fuse: the same instructions are faster when the two are side by side."
            }
            Some(false) => "They do not fuse: being side by side saves nothing.",
            None => pair.reason.as_deref().unwrap_or_default(),
        });
        Ok(sheet.0)
    }

    pub fn snippet(&self, experiment: Key) -> Result<Working> {
        let mut sheet = Worksheet::default();
        if let Some(cycles) =
            self.timed(&mut sheet, "Cycles for one pass through the code", Some(experiment))?
        {
            sheet.give("", Given::Figure, cycles);
        }
        Ok(sheet.0)
    }
}
