//! The results for a form, as the JSON output has them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::outcome::Outcome;
use crate::working::Working;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct FormResult {
    pub opcode: String,
    #[serde(flatten)]
    pub figures: Figures,
    pub variants: Vec<Variant>,
    /// Whether operand values changed a figure; absent unless they were varied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data_dependent: Option<bool>,
    /// Whether PSTATE.DIT was set.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub dit: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Variant {
    pub name: String,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Figures {
    pub asm: String,
    pub gcc_type: Option<&'static str>,
    pub status: Status,
    pub reason: Option<String>,
    pub latency: Vec<Latency>,
    pub inverse_throughput: Option<f64>,
    pub throughput_kind: Option<Kind>,
    pub throughput_spread: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub throughput_helper: Option<String>,
    /// The least and the most over all operand values tried.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub throughput_range: Option<[f64; 2]>,
    pub uops: Option<f64>,
    /// For each instance in the throughput run, helpers included.
    pub events: BTreeMap<String, Option<f64>>,
    pub warnings: Vec<String>,
    pub reasons: BTreeMap<String, String>,
    /// How each figure was found, under its key in `reasons`. Empty unless that was asked for.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub workings: BTreeMap<String, Working>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Latency {
    pub from: String,
    pub to: String,
    pub cycles: Option<f64>,
    pub kind: Option<Kind>,
    pub spread: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub helper: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chain_cycles: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<[f64; 2]>,
    /// The form's own part of a figure that is not exact.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimate: Option<Estimate>,
}

/// The likeliest figure, between the least and the most that the timings allow.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Estimate {
    pub cycles: f64,
    pub low: f64,
    pub high: f64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Ok,
    Unsupported,
    Skipped,
    Fault,
    Timeout,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Exact,
    UpperBound,
    RoundTrip,
}

impl Status {
    pub fn of(outcome: &Outcome) -> Status {
        match outcome {
            Outcome::Counted(_) => Status::Ok,
            Outcome::Fault(_) => Status::Fault,
            Outcome::Timeout | Outcome::Hung(_) => Status::Timeout,
            Outcome::Unmodelled(_) | Outcome::Disturbed => Status::Skipped,
            Outcome::Unsupported(_) => Status::Unsupported,
        }
    }

    pub fn name(self) -> &'static str {
        ["ok", "unsupported", "skipped", "fault", "timeout"][self as usize]
    }
}

impl Kind {
    pub fn name(self) -> &'static str {
        ["exact", "upper_bound", "round_trip"][self as usize]
    }
}

impl Figures {
    /// Whether there is any figure of that kind, or of any kind.
    pub fn has_figure(&self, mode: Option<Mode>) -> bool {
        let has = |mode| match mode {
            Mode::Latency => self.latency.iter().any(|latency| latency.cycles.is_some()),
            Mode::InverseThroughput => self.inverse_throughput.is_some(),
            Mode::Uops => self.uops.is_some(),
        };
        mode.map_or_else(|| Mode::ALL.into_iter().any(has), has)
    }
}

impl Latency {
    /// The estimate if there is one, or else what was timed.
    pub fn best(&self) -> Option<f64> {
        self.estimate.map(|estimate| estimate.cycles).or(self.cycles)
    }

    /// Its key in `reasons`.
    pub fn label(&self) -> String {
        format!("latency {} to {}", self.from, self.to)
    }
}

/// One kind of figure, as llvm-exegesis names it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Latency,
    InverseThroughput,
    Uops,
}

impl Mode {
    pub const ALL: [Mode; 3] = [Mode::Latency, Mode::InverseThroughput, Mode::Uops];

    /// As `--mode` and JSON spell it.
    pub fn name(self) -> &'static str {
        ["latency", "inverse_throughput", "uops"][self as usize]
    }
}

impl FormResult {
    /// The main figures, then each variant's with its name.
    pub fn cases(&self) -> impl Iterator<Item = (Option<&str>, &Figures)> {
        let variants =
            self.variants.iter().map(|variant| (Some(variant.name.as_str()), &variant.figures));
        [(None, &self.figures)].into_iter().chain(variants)
    }
}

/// Figures are given to a thousandth of a cycle.
pub fn rounded(value: f64) -> f64 {
    (value * 1000.0).round() / 1000.0 + 0.0
}

pub fn whole(cycles: f64) -> u32 {
    cycles.round() as u32
}

/// A figure to two decimals, without trailing zeros.
pub fn brief(cycles: f64) -> String {
    ((cycles * 100.0).round() / 100.0).to_string()
}

/// "ADDXrs", or "ADDXrs (lsl #1)" for a variant.
pub fn case_label(opcode: &str, variant: Option<&str>) -> String {
    variant.map_or(opcode.to_owned(), |variant| format!("{opcode} ({variant})"))
}
