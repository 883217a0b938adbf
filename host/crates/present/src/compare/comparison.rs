//! Holding the figures of one side against those of the other.

use std::collections::BTreeMap;

use results::store::Store;
use serde::Serialize;
use types::error::Result;
use types::result::{Kind, Status, rounded};

use super::difference::Difference;
use super::group;
use super::side::{Figure, Findings, Item, Quantity, Side};
use super::tolerance::Tolerance;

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
pub fn counterpart_of<'a>(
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
pub fn is_helpers_share(own: &Figure, other: &Figure, tolerance: Tolerance) -> bool {
    [own.kind, other.kind] != [Some(Kind::Exact); 2]
        && own.chain_cycles.zip(other.chain_cycles).is_some_and(|(a, b)| tolerance.allows(a, b))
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
