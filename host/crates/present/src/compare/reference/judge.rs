//! Holding what a table's rows claim against a campaign's figures.

use std::collections::BTreeMap;

use serde::Serialize;
use types::result::{Status, rounded};

use super::row::{About, Claim, Reading, Reason, Row};
use super::span::Span;
use crate::compare::comparison::{self, Comparison};
use crate::compare::difference::Difference;
use crate::compare::group;
use crate::compare::side::{Figure, Findings, Item, Quantity};
use crate::compare::tolerance::Tolerance;

/// How the planner's warning about a divide or a square root starts.
const DEPENDS_ON_VALUES: &str = "its time depends on its operands";

const NOT_IN_CAMPAIGN: Reason = "the campaign lacks the form, or --form leaves it out";
const NOT_TIMED: Reason = "the campaign has no such figure of the form";
const NOT_IN_TABLE: Reason = "the table has no matching figure";
const OTHER_VALUES: Reason = "its time depends on its operands, and the table's are not ours; `measure --values` gives a range";

/// How much of the table was used.
#[derive(Debug, Default, Serialize)]
pub struct Coverage {
    pub rows: usize,
    /// The rows of which a figure was compared.
    pub matched: usize,
    /// The figures that agree, but of which either side has only a range or a bound.
    pub within_range: usize,
    pub unmatched: Vec<Unmatched>,
}

#[derive(Debug, Serialize)]
pub struct Unmatched {
    pub row: String,
    pub line: Option<usize>,
    pub reason: Reason,
}

/// A claim, and what the campaign has for it.
struct Pairing<'a> {
    row: &'a Row,
    claim: &'a Claim,
    /// The figures that the claim covers, slowest last.
    figures: Vec<&'a Figure>,
    span: Span,
}

pub fn compare(
    mut own: BTreeMap<Item, Findings>,
    rows: &[Row],
    tolerance: Tolerance,
) -> (Comparison, Coverage) {
    let mut coverage = Coverage { rows: rows.len(), ..Coverage::default() };
    let (mut paired, mut withheld) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
    for row in rows {
        let found = row.reading.as_ref().map_err(|reason| *reason).and_then(|reading| {
            let (opcode, variant) = (Some(reading.opcode.clone()), reading.variant.clone());
            let item = Item { opcode, variant, ..Item::default() };
            withheld.extend(reading.withheld.map(|reason| (item.clone(), reason)));
            Ok((pair_row(row, reading, own.get(&item).ok_or(NOT_IN_CAMPAIGN)?)?, item))
        });
        match found {
            Ok((pairings, item)) => paired.entry(item).or_default().extend(pairings),
            Err(reason) => {
                coverage.unmatched.push(Unmatched { row: row.name.clone(), line: row.line, reason })
            }
        }
    }
    coverage.matched = rows.len() - coverage.unmatched.len();

    let mut comparison = Comparison::default();
    for (item, findings) in &own {
        let pairings = paired.get(item).map_or(&[][..], Vec::as_slice);
        for reason in uncompared(findings, pairings, withheld.get(item).copied()) {
            *comparison.uncompared.entry(reason.to_owned()).or_default() += 1;
        }
    }
    let (mut members, mut error_sum) = (Vec::new(), 0.0);
    for (item, pairings) in &paired {
        let (mut differences, mut throughputs) = (Vec::new(), [0.0; 2]);
        for pairing in pairings {
            let (value, other_value) = pairing.span.nearest(pairing.claim.cycles);
            comparison.compared += 1;
            error_sum += (value - other_value).abs() / value.max(other_value).max(f64::EPSILON);
            if pairing.claim.about == About::InverseThroughput {
                throughputs = [value, other_value];
            }
            if !pairing.agrees(tolerance) {
                differences.push(pairing.difference(item, &own[item]));
            } else if pairing.span.range().or(pairing.claim.cycles.range()).is_some() {
                coverage.within_range += 1;
            }
        }
        members.extend((!differences.is_empty()).then_some((differences, throughputs)));
    }
    comparison.differences = group::arrange(members);
    comparison.mean_error =
        (comparison.compared > 0).then(|| rounded(error_sum / comparison.compared as f64));
    let matched: Vec<_> = paired.into_keys().collect();
    own.retain(|item, _| matched.binary_search(item).is_ok());
    comparison.overlaps = !own.is_empty();
    comparison.warnings = comparison::warnings("first", &own);
    (comparison, coverage)
}

/// The row's claims for which the campaign has figures, or why there are none.
fn pair_row<'a>(
    row: &'a Row,
    reading: &'a Reading,
    findings: &'a Findings,
) -> Result<Vec<Pairing<'a>>, Reason> {
    if findings.status == Status::Unsupported {
        return Err("the campaign's core lacks the instruction");
    }
    let (mut pairings, mut failure) = (Vec::new(), None);
    for claim in &reading.claims {
        match Pairing::of(row, claim, findings) {
            Ok(pairing) => pairings.push(pairing),
            Err(reason) => failure = failure.or(Some(reason)),
        }
    }
    match pairings.is_empty() {
        true => Err(failure.or(reading.withheld).unwrap_or(super::row::NO_FIGURE)),
        false => Ok(pairings),
    }
}

/// The reason for each figure that no claim covers.
fn uncompared<'a>(
    findings: &'a Findings,
    pairings: &'a [Pairing],
    withheld: Option<Reason>,
) -> impl Iterator<Item = Reason> {
    let is_covered = |figure: &Figure| {
        pairings.iter().flat_map(|it| &it.figures).any(|it| std::ptr::eq(*it, figure))
    };
    let rest = findings.figures.iter().filter(move |it| it.value.is_ok() && !is_covered(it));
    rest.map(move |figure| match figure.quantity {
        Quantity::Uops | Quantity::Cycles => NOT_IN_TABLE,
        _ if holds_only_for_our_values(findings, figure) => OTHER_VALUES,
        Quantity::Latency => withheld.unwrap_or(NOT_IN_TABLE),
        _ => NOT_IN_TABLE,
    })
}

fn holds_only_for_our_values(findings: &Findings, figure: &Figure) -> bool {
    figure.range.is_none() && findings.warnings.iter().any(|it| it.starts_with(DEPENDS_ON_VALUES))
}

impl<'a> Pairing<'a> {
    fn of(row: &'a Row, claim: &'a Claim, findings: &'a Findings) -> Result<Pairing<'a>, Reason> {
        let find = |quantity, pair: Option<(String, String)>| {
            let mut all = findings.figures.iter();
            let figure =
                all.find(|it| it.quantity == quantity && it.pair == pair).ok_or(NOT_TIMED)?;
            let span = Span::of(figure).ok_or(NOT_TIMED)?;
            if holds_only_for_our_values(findings, figure) {
                Err(OTHER_VALUES)
            } else {
                Ok((figure, span))
            }
        };
        let mut found = match &claim.about {
            About::InverseThroughput => vec![find(Quantity::InverseThroughput, None)?],
            About::Latency { from, to } => from
                .iter()
                .map(|from| find(Quantity::Latency, Some((from.clone(), to.clone()))))
                .collect::<Result<_, _>>()?,
        };
        found.sort_by(|(_, a), (_, b)| a.high.total_cmp(&b.high));
        let span = found.iter().map(|(_, span)| *span).reduce(Span::larger).ok_or(NOT_TIMED)?;
        let figures = found.into_iter().map(|(figure, _)| figure).collect();
        Ok(Pairing { row, claim, figures, span })
    }

    fn agrees(&self, tolerance: Tolerance) -> bool {
        let (own, other) = self.span.nearest(self.claim.cycles.widened(self.claim.rounding));
        tolerance.allows(own, other)
    }

    fn difference(&self, item: &Item, findings: &Findings) -> Difference {
        let slowest = self.figures[self.figures.len() - 1];
        Difference {
            range: self.span.range(),
            other_value: Some(rounded(self.span.nearest(self.claim.cycles).1)),
            other_kind: None,
            other_range: self.claim.cycles.range(),
            row: Some(self.row.name.clone()),
            ..Difference::of(item, findings, slowest, slowest)
        }
    }
}

#[cfg(test)]
mod tests {
    use types::result::{Estimate, Kind};

    use super::*;

    fn latency(from: &str, cycles: f64, kind: Kind) -> Figure {
        Figure {
            quantity: Quantity::Latency,
            pair: Some((from.to_owned(), "Rd".to_owned())),
            value: Ok(cycles),
            kind: Some(kind),
            chain_cycles: None,
            estimate: None,
            range: None,
            benchmark: None,
        }
    }

    /// One form's `figures` against a row that claims a chain through `Rn` and `Rm`.
    fn judge(
        figures: [Figure; 2],
        warning: &str,
        [low, high, rounding]: [f64; 3],
    ) -> (Comparison, Coverage) {
        let findings = Findings {
            asm: None,
            status: Status::Ok,
            reason: None,
            figures: figures.into(),
            warnings: vec![warning.to_owned()],
            benchmark: None,
        };
        let about =
            About::Latency { from: vec!["Rn".to_owned(), "Rm".to_owned()], to: "Rd".to_owned() };
        let claims = vec![Claim { about, cycles: Span { low, high }, rounding }];
        let reading = Reading { opcode: "OP".to_owned(), variant: None, claims, withheld: None };
        let rows = [Row { name: "op".to_owned(), line: None, reading: Ok(reading) }];
        let item = Item { opcode: Some("OP".to_owned()), ..Item::default() };
        compare([(item, findings)].into(), &rows, Tolerance::Cycles(0.0))
    }

    fn beside_a_fast_one(figure: Figure) -> [Figure; 2] {
        [figure, latency("Rm", 1.0, Kind::Exact)]
    }

    fn gap(figure: Figure, claim: [f64; 3]) -> Option<(f64, f64)> {
        let (comparison, _) = judge(beside_a_fast_one(figure), "", claim);
        assert_eq!((comparison.compared, comparison.uncompared.len()), (1, 0));
        comparison.differences.first().and_then(Difference::nearest)
    }

    #[test]
    fn the_slowest_input_must_lie_in_the_tables_range_or_rounding() {
        let exact = || latency("Rn", 4.4, Kind::Exact);
        assert_eq!(gap(exact(), [1.0, 5.0, 0.0]), None);
        assert_eq!(gap(exact(), [1.0, 3.0, 0.0]), Some((4.4, 3.0)));
        assert_eq!(gap(exact(), [4.0, 4.0, 0.5]), None);
        assert_eq!(gap(exact(), [4.0, 4.0, 0.05]), Some((4.4, 4.0)));
    }

    #[test]
    fn a_bound_or_an_estimate_differs_only_from_what_it_rules_out() {
        let bound = || latency("Rn", 4.0, Kind::UpperBound);
        assert_eq!(gap(bound(), [2.0, 2.0, 0.0]), None);
        assert_eq!(gap(bound(), [5.0, 5.0, 0.0]), Some((4.0, 5.0)));
        let estimate = Some(Estimate { cycles: 5.0, low: 3.0, high: 7.0 });
        let trip = || Figure { estimate, ..latency("Rn", 8.0, Kind::RoundTrip) };
        assert_eq!(gap(trip(), [3.0, 3.0, 0.0]), None);
        assert_eq!(gap(trip(), [8.0, 8.0, 0.0]), Some((7.0, 8.0)));
        assert_eq!(gap(trip(), [1.0, 2.0, 0.0]), Some((3.0, 2.0)));
        assert_eq!(judge(beside_a_fast_one(trip()), "", [3.0, 3.0, 0.0]).1.within_range, 1);
    }

    #[test]
    fn a_divide_is_compared_only_by_its_range_over_values() {
        let divide =
            |range| ["Rn", "Rm"].map(|from| Figure { range, ..latency(from, 20.0, Kind::Exact) });
        let (_, coverage) = judge(divide(None), DEPENDS_ON_VALUES, [5.0, 5.0, 0.0]);
        assert_eq!(coverage.unmatched[0].reason, OTHER_VALUES);
        let (comparison, _) = judge(divide(Some([5.0, 20.0])), DEPENDS_ON_VALUES, [5.0, 5.0, 0.0]);
        assert_eq!((comparison.compared, comparison.differences.len()), (1, 0));
    }
}
