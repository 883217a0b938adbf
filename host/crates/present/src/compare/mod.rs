//! Where a campaign disagrees with another, or with one of LLVM's models.

mod group;
pub mod models;
mod side;
mod tolerance;

use std::collections::BTreeMap;

use results::store::Store;
use serde::Serialize;
use types::error::Result;
use types::key::Key;
use types::result::{Kind, Status, rounded};

pub use self::side::Side;
use self::side::{Figure, Findings, Item, Quantity};
pub use self::tolerance::Tolerance;

#[derive(Debug, Default, Serialize)]
pub struct Comparison {
    /// How many figures both sides have.
    pub compared: usize,
    /// By how much those differ on average, as a share of the larger.
    pub mean_error: Option<f64>,
    /// Worst group first.
    pub differences: Vec<Difference>,
    /// Every snippet of either side, whether it differs or not.
    pub snippets: Vec<SnippetPair>,
    /// How many of the first side's figures the other lacks, for each reason.
    pub uncompared: BTreeMap<String, usize>,
}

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
    /// What went wrong, for a difference of status.
    pub reason: Option<String>,
    /// How many instances the listing's body holds.
    pub links: Option<u32>,
    /// Assembly that `run` accepts.
    pub listing: Option<String>,
    #[serde(skip)]
    experiment: Option<Key>,
}

#[derive(Debug, Serialize)]
pub struct SnippetPair {
    pub name: String,
    pub cycles: Option<f64>,
    pub other_cycles: Option<f64>,
    /// Why one of them is missing.
    pub reason: Option<String>,
}

/// Whether the other side ran the code, or only timed it on a model.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Against {
    Campaign,
    Replay,
}

impl Comparison {
    pub fn of(own: &Side, other: &Side, against: Against, tolerance: Tolerance) -> Comparison {
        let (own, other) = (own.findings(), other.findings());
        let mut comparison = Comparison::default();
        let (mut items, mut error_sum) = (Vec::new(), 0.0);
        for (item, findings) in &own {
            let counterpart = other.get(item);
            let failure = counterpart.filter(|_| against == Against::Campaign);
            let failure = failure.and_then(|other| Difference::of_status(item, findings, other));
            let (mut differences, mut throughputs) = (Vec::new(), [0.0; 2]);
            if let Some(failure) = failure {
                items.push((vec![failure], throughputs));
                continue;
            }
            for figure in &findings.figures {
                let Ok(value) = figure.value else { continue };
                let (other_figure, other_value) = match counterpart_of(figure, counterpart) {
                    Ok(found) => found,
                    Err(reason) => {
                        *comparison.uncompared.entry(reason).or_default() += 1;
                        continue;
                    }
                };
                comparison.compared += 1;
                error_sum += (value - other_value).abs() / value.max(other_value).max(f64::EPSILON);
                if figure.quantity == Quantity::InverseThroughput {
                    throughputs = [value, other_value];
                }
                if !tolerance.allows(value, other_value)
                    && !is_helpers_share(figure, other_figure, tolerance)
                {
                    differences.push(Difference::of(item, findings, figure, other_figure));
                }
            }
            items.extend((!differences.is_empty()).then_some((differences, throughputs)));
        }
        comparison.differences = group::arrange(items);
        comparison.mean_error =
            (comparison.compared > 0).then(|| rounded(error_sum / comparison.compared as f64));
        comparison.snippets = SnippetPair::all([&own, &other]);
        comparison
    }

    /// Gives each difference the assembly of its experiment in `store`, the first side.
    pub fn add_listings(&mut self, store: &Store) -> Result<()> {
        for difference in &mut self.differences {
            difference.listing = difference.experiment.map(|key| store.listing(key)).transpose()?;
        }
        Ok(())
    }

    /// The differences of each group.
    pub fn groups(&self) -> impl Iterator<Item = &[Difference]> {
        self.differences.chunk_by(|a, b| a.group == b.group)
    }
}

/// The other side's figure and its value, or why it has none.
fn counterpart_of<'a>(
    figure: &Figure,
    other: Option<&'a Findings>,
) -> Result<(&'a Figure, f64), String> {
    const ABSENT: &str = "it is not in the other campaign";
    let other = other.ok_or(ABSENT)?;
    if other.status == Status::Unsupported {
        return Err("the other core lacks the instruction".to_owned());
    }
    let is_same =
        |other: &&Figure| (other.quantity, &other.pair) == (figure.quantity, &figure.pair);
    let found = other.figures.iter().find(is_same);
    let found = found.ok_or_else(|| other.reason.as_deref().unwrap_or(ABSENT))?;
    Ok((found, found.value.clone()?))
}

/// A chain that takes as long on both sides shows no disagreement, though the analysis could
/// take its helper off exactly on only one of them.
fn is_helpers_share(own: &Figure, other: &Figure, tolerance: Tolerance) -> bool {
    [own.kind, other.kind] != [Some(Kind::Exact); 2]
        && own.chain_cycles.zip(other.chain_cycles).is_some_and(|(a, b)| tolerance.allows(a, b))
}

impl Difference {
    fn blank(item: &Item, findings: &Findings, benchmark: Option<(Key, u32)>) -> Difference {
        let (experiment, links) = benchmark.unzip();
        let (item, asm) = (item.clone(), findings.asm.clone());
        Difference { item, asm, links, experiment, ..Difference::default() }
    }

    fn of(item: &Item, findings: &Findings, own: &Figure, other: &Figure) -> Difference {
        let (from, to) = own.pair.clone().unzip();
        Difference {
            figure: own.quantity,
            from,
            to,
            value: own.value.clone().ok(),
            kind: own.kind,
            other_value: other.value.clone().ok(),
            other_kind: other.kind,
            ..Difference::blank(item, findings, own.benchmark)
        }
    }

    fn of_status(item: &Item, own: &Findings, other: &Findings) -> Option<Difference> {
        let (which, failed) = match (own.status, other.status) {
            (Status::Fault | Status::Timeout, Status::Ok) => ("first", own),
            (Status::Ok, Status::Fault | Status::Timeout) => ("second", other),
            _ => return None,
        };
        let cause = failed.reason.as_deref().unwrap_or_default();
        Some(Difference {
            reason: Some(format!("{} in the {which} campaign: {cause}", failed.status.name())),
            ..Difference::blank(item, own, own.benchmark)
        })
    }

    /// The larger figure over the smaller. Nothing is worse than a failure.
    pub fn ratio(&self) -> f64 {
        self.value.zip(self.other_value).map_or(f64::INFINITY, |(a, b)| a.max(b) / a.min(b))
    }
}

impl SnippetPair {
    fn all(sides: [&BTreeMap<Item, Findings>; 2]) -> Vec<SnippetPair> {
        let items = sides.into_iter().flat_map(BTreeMap::keys);
        let named: BTreeMap<_, _> =
            items.filter_map(|item| Some((item.snippet.as_ref()?, item))).collect();
        let pair = |(name, item): (&String, &Item)| {
            let [own, other] = sides.map(|side| match side.get(item) {
                Some(findings) => findings.figures[0].value.clone(),
                None => Err("only one campaign has it".to_owned()),
            });
            let reason = own.clone().and(other.clone()).err();
            SnippetPair { name: name.clone(), cycles: own.ok(), other_cycles: other.ok(), reason }
        };
        named.into_iter().map(pair).collect()
    }
}
