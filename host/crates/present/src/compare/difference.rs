//! One figure on which two sides disagree.

use serde::Serialize;
use types::key::Key;
use types::result::{Kind, Status};

use super::origin::Origin;
use super::side::{Figure, Findings, Item, Quantity};

/// One figure on which the sides disagree.
#[derive(Debug, Default, Serialize)]
pub struct Difference {
    /// Counts from 1. Forms that behave alike on both sides share it.
    pub group: usize,
    #[serde(flatten)]
    pub item: Item,
    pub asm: Option<String>,
    pub figure: Quantity,
    pub from: Option<String>,
    pub to: Option<String>,
    pub value: Option<f64>,
    pub kind: Option<Kind>,
    pub other_value: Option<f64>,
    pub other_kind: Option<Kind>,
    /// What went wrong, for a difference of status or a lost figure.
    pub reason: Option<String>,
    /// How many instances the listing's body holds.
    pub links: Option<u32>,
    /// Assembly that `run` accepts.
    pub listing: Option<String>,
    /// How often the opcode occurs in the file given to `--weigh`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub occurrences: Option<usize>,
    /// Where the model in `--llvm-source` has the figure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub llvm: Option<Origin>,
    /// Against a published table, and for a finding: the least and the most that a figure allows, if they differ.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<[f64; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_range: Option<[f64; 2]>,
    /// What the published table calls the row that has the other figure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<String>,
    #[serde(skip)]
    pub(super) experiment: Option<Key>,
}

impl Difference {
    fn blank(item: &Item, findings: &Findings, benchmark: Option<(Key, u32)>) -> Difference {
        let (experiment, links) = benchmark.unzip();
        let (item, asm) = (item.clone(), findings.asm.clone());
        Difference { item, asm, links, experiment, ..Difference::default() }
    }

    pub(super) fn of(item: &Item, findings: &Findings, own: &Figure, other: &Figure) -> Difference {
        let (from, to) = own.pair.clone().unzip();
        Difference {
            figure: own.quantity,
            from,
            to,
            value: own.value.clone().ok(),
            kind: own.kind,
            other_value: other.value.clone().ok(),
            other_kind: other.kind,
            range: own.range.filter(|_| item.probe.is_some()),
            other_range: other.range.filter(|_| item.probe.is_some()),
            ..Difference::blank(item, findings, own.benchmark)
        }
    }

    /// A figure that only one side has.
    pub(super) fn of_loss(
        item: &Item,
        findings: &Findings,
        own: &Figure,
        other: Option<&Figure>,
        reason: &str,
    ) -> Difference {
        Difference {
            other_value: other.and_then(|other| other.value.clone().ok()),
            other_kind: other.and_then(|other| other.kind),
            reason: Some(reason.to_owned()),
            ..Difference::of(item, findings, own, own)
        }
    }

    pub(super) fn of_status(item: &Item, own: &Findings, other: &Findings) -> Option<Difference> {
        let (which, failed) = match (own.status, other.status) {
            (Status::Fault | Status::Timeout, Status::Ok) => ("first", own),
            (
                Status::Ok | Status::Skipped | Status::Unsupported,
                Status::Fault | Status::Timeout,
            ) => ("second", other),
            _ => return None,
        };
        let cause = failed.reason.as_deref().unwrap_or_default();
        Some(Difference {
            reason: Some(format!("{} in the {which} campaign: {cause}", failed.status.name())),
            ..Difference::blank(item, own, own.benchmark)
        })
    }

    /// The two figures, each as near to the other as its range allows.
    pub fn nearest(&self) -> Option<(f64, f64)> {
        let (own, other) = self.value.zip(self.other_value)?;
        Some((
            self.range
                .filter(|_| self.item.probe.is_none())
                .map_or(own, |[low, high]| other.max(low).min(high)),
            other,
        ))
    }

    /// The larger figure over the smaller. Nothing is worse than a failure.
    pub fn ratio(&self) -> f64 {
        self.nearest().map_or(f64::INFINITY, |(a, b)| a.max(b) / a.min(b))
    }
}
