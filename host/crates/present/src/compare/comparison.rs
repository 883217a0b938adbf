//! Holding the figures of one side against those of the other.

use std::collections::{BTreeMap, HashMap};

use codegen::isa;
use results::store::Store;
use serde::Serialize;
use types::error::Result;
use types::result::{Kind, Status, rounded};
use types::snippet::without_folders;

use super::difference::Difference;
use super::group;
use super::origin;
use super::side::{Figure, Findings, Item, Quantity, Side};
use super::tolerance::Tolerance;
use crate::tree::SchedModel;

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
    /// Those of either side's results.
    #[serde(skip)]
    pub warnings: Vec<String>,
    /// Whether any form or snippet is on both sides.
    #[serde(skip)]
    pub overlaps: bool,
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
        let core =
            |side: &Side| (side.identity.cpu.clone(), side.identity.timing, side.identity.isa);
        // Another core may lack a form, or the means to time it. The same core has no such excuse.
        let must_match = |item: &Item| {
            against == Against::Campaign && (item.snippet.is_some() || core(own) == core(other))
        };
        let is_cut_short = other.identity.unfinished.is_some();
        let (own, mut other) = (own.findings(), other.findings());
        pair_moved_snippets(&own, &mut other);
        let mut comparison =
            Comparison { warnings: warnings("first", &own), ..Comparison::default() };
        if against == Against::Campaign {
            comparison.warnings.extend(warnings("second", &other));
        }
        let (mut items, mut error_sum) = (Vec::new(), 0.0);
        for (item, findings) in &own {
            let counterpart = other.get(item);
            comparison.overlaps |= counterpart.is_some();
            let failure = counterpart.filter(|_| against == Against::Campaign);
            let failure = failure.and_then(|other| Difference::of_status(item, findings, other));
            let (mut differences, mut throughputs) = (Vec::new(), [0.0; 2]);
            if let Some(failure) = failure {
                items.push((vec![failure], throughputs));
                continue;
            }
            for figure in &findings.figures {
                let value = match &figure.value {
                    Ok(value) => *value,
                    Err(reason) => {
                        let found =
                            counterpart_of(figure, counterpart).ok().filter(|_| must_match(item));
                        differences.extend(found.map(|(other, _)| {
                            Difference::of_loss(
                                item,
                                findings,
                                figure,
                                Some(other),
                                &format!("lost in the first campaign: {reason}"),
                            )
                        }));
                        continue;
                    }
                };
                let (other_figure, other_value) = match counterpart_of(figure, counterpart) {
                    Ok(found) => found,
                    Err(reason) => {
                        if must_match(item) || (is_cut_short && counterpart.is_none()) {
                            differences.push(Difference::of_loss(
                                item,
                                findings,
                                figure,
                                None,
                                &format!("lost in the second campaign: {reason}"),
                            ));
                        }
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
                    && !ranges_meet(figure, other_figure)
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

/// Gives the snippet from `new/k.s` the name `old/k.s`, if nothing else could be meant.
fn pair_moved_snippets(own: &BTreeMap<Item, Findings>, other: &mut BTreeMap<Item, Findings>) {
    let unpaired = |side: &BTreeMap<Item, Findings>, against: &BTreeMap<Item, Findings>| {
        let mut by_file = BTreeMap::<String, Vec<Item>>::new();
        for item in side.keys().filter(|item| !against.contains_key(item)) {
            let Some(name) = &item.snippet else { continue };
            by_file.entry(without_folders(name, 0).to_owned()).or_default().push(item.clone());
        }
        by_file
    };
    let theirs = unpaired(other, own);
    for (file, items) in unpaired(own, other) {
        if let ([item], Some([moved])) = (&items[..], theirs.get(&file).map(Vec::as_slice)) {
            let findings = other.remove(moved).expect("it came from there");
            other.insert(item.clone(), findings);
        }
    }
}

/// Each warning once, with the first item that has it.
pub(super) fn warnings(which: &str, side: &BTreeMap<Item, Findings>) -> Vec<String> {
    let mut holders = BTreeMap::<&String, Vec<&Item>>::new();
    for (item, findings) in side {
        findings.warnings.iter().for_each(|warning| holders.entry(warning).or_default().push(item));
    }
    let line = |(warning, items): (&String, Vec<&Item>)| {
        let more =
            if items.len() > 1 { format!(" and {} more", items.len() - 1) } else { String::new() };
        format!("in the {which} campaign, {}{more}: {warning}", items[0].label())
    };
    holders.into_iter().map(line).collect()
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

/// Two findings that allow the same value do not differ.
fn ranges_meet(own: &Figure, other: &Figure) -> bool {
    own.quantity == Quantity::Finding
        && own.range.zip(other.range).is_some_and(|(a, b)| a[0] <= b[1] && b[0] <= a[1])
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

impl Comparison {
    /// Gives each difference of a form its origin, and gives the forms that the tree lacks.
    pub fn add_origins<'a>(&mut self, own: &'a Side, model: &SchedModel) -> Vec<&'a str> {
        let isa = isa::of(own.identity.isa);
        let timed = own.forms().filter(|(_, case)| case.refusal.is_none());
        let names: BTreeMap<_, _> = timed
            .map(|(opcode, case)| (opcode, model.tree.opcode(opcode, isa.word(&case.encoding))))
            .collect();
        let mut origins = HashMap::new();
        for difference in &mut self.differences {
            let name = difference.item.opcode.as_deref().and_then(|opcode| *names.get(opcode)?);
            difference.llvm = name.and_then(|name| {
                origins.entry(name).or_insert_with(|| origin::of(model, name)).clone()
            });
        }
        names.into_iter().filter(|(_, name)| name.is_none()).map(|(opcode, _)| opcode).collect()
    }
}
