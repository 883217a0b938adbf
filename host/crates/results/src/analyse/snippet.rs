//! The figures of a user's snippet.

use std::collections::BTreeMap;

use serde::Serialize;
use types::events;
use types::identity::Identity;
use types::result::{Mode, Status, rounded};
use types::snippet::SnippetRecord;
use types::trial::MOST_UNROLLED_BYTES;

use super::reading::Observation;

/// Figures for one execution of a snippet.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct SnippetResult {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub status: Status,
    pub reason: Option<String>,
    pub cycles: Option<f64>,
    pub spread: Option<f64>,
    pub events: BTreeMap<String, Option<f64>>,
    pub warnings: Vec<String>,
    pub reasons: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub measurement: Option<Measurement>,
}

/// The figure that `--mode` asks for, with llvm-exegesis's names.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Measurement {
    pub key: Mode,
    /// For each instruction of the snippet.
    pub value: Option<f64>,
    pub per_snippet_value: Option<f64>,
}

impl SnippetResult {
    pub fn of(record: &SnippetRecord, observation: &Observation, identity: &Identity) -> Self {
        let mut result = SnippetResult::read(observation, identity, &record.shown);
        if result.status == Status::Fault {
            result.reason = record.fault.clone().or(result.reason);
        }
        result.name = Some(record.name.clone());
        result.warnings.extend(record.warnings.iter().cloned());
        result
    }

    fn read(observation: &Observation, identity: &Identity, shown: &[u16]) -> SnippetResult {
        let status = Status::of(&observation.outcome);
        let reading = observation.read(identity.timing);
        let failure = reading.as_ref().err();
        let mut reasons: BTreeMap<_, _> =
            failure.map(|reason| ("cycles".to_owned(), reason.clone())).into_iter().collect();
        let mut counts = BTreeMap::new();
        for &event in shown {
            let count = reading.as_ref().ok().and_then(|reading| reading.event(event));
            if count.is_none() {
                reasons.insert(
                    events::name(event),
                    failure.map_or("the target does not count this event", |r| r).to_owned(),
                );
            }
            counts.insert(events::name(event), count.map(rounded));
        }
        let mut warnings =
            reading.as_ref().map(|reading| reading.doubts.clone()).unwrap_or_default();
        warnings.extend(
            identity.throttled.then(|| {
                "the core throttles dense vector work, so this is an upper bound".to_owned()
            }),
        );
        if 2 * observation.experiment.body.len() > MOST_UNROLLED_BYTES && !identity.is_llvm_model()
        {
            warnings.push(
                "two copies of it take over 4 KiB, so on silicon fetching may be part of its time"
                    .to_owned(),
            );
        }
        SnippetResult {
            name: None,
            status,
            reason: failure.filter(|_| status != Status::Ok).cloned(),
            cycles: reading.as_ref().ok().map(|reading| rounded(reading.cycles)),
            spread: reading.as_ref().ok().map(|reading| rounded(reading.spread)),
            events: counts,
            warnings,
            reasons,
            measurement: None,
        }
    }

    pub fn add_measurement(&mut self, mode: Mode, instructions: usize) {
        let micro_ops = events::name(events::OP_RETIRED);
        let (name, whole) = match mode {
            Mode::Uops => (micro_ops.as_str(), self.events.get(&micro_ops).copied().flatten()),
            Mode::Latency | Mode::InverseThroughput => ("cycles", self.cycles),
        };
        let reason = self.reasons.get(name).cloned();
        self.reasons.extend(reason.map(|reason| ("measurement".to_owned(), reason)));
        let value = whole.map(|whole| rounded(whole / instructions as f64));
        self.measurement = Some(Measurement { key: mode, value, per_snippet_value: whole });
    }
}
