//! Gathering differences so that one wrong scheduling class is one entry.
//!
//! Silicon does not name its classes. Forms count as one class if they disagree by the same
//! figures, and have the same throughput on each side.

use super::Tolerance;
use super::difference::Difference;
use super::side::Quantity;

/// Wider than the noise between two forms of one class.
const ALIKE: Tolerance = Tolerance::Percent(4.0);

/// A subject's differences, and its inverse throughput on both sides.
type Member = (Vec<Difference>, [f64; 2]);

/// Numbers the groups, and puts the worst first.
pub fn arrange(items: Vec<Member>) -> Vec<Difference> {
    let mut groups: Vec<Vec<Member>> = Vec::new();
    for item in items {
        match groups.iter_mut().find(|group| are_alike(&group[0], &item)) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    let worst = |group: &[Member]| group[0].0.iter().map(Difference::ratio).fold(0.0, f64::max);
    groups.sort_by(|a, b| worst(b).total_cmp(&worst(a)).then(b.len().cmp(&a.len())));
    let numbered = (1..).zip(groups).flat_map(|(group, members)| {
        let differences = members.into_iter().flat_map(|(differences, _)| differences);
        differences.map(move |difference| Difference { group, ..difference })
    });
    numbered.collect()
}

fn are_alike((own, own_throughputs): &Member, (other, other_throughputs): &Member) -> bool {
    // Forms of one class name their operands differently, and have more or fewer of them.
    let covers = |all: &[Difference], some: &[Difference]| {
        some.iter().all(|one| all.iter().any(|other| say_the_same(one, other)))
    };
    own_throughputs.iter().zip(other_throughputs).all(|(a, b)| ALIKE.allows(*a, *b))
        && covers(own, other)
        && covers(other, own)
}

fn say_the_same(a: &Difference, b: &Difference) -> bool {
    let close = |a: Option<f64>, b: Option<f64>| a.zip(b).is_none_or(|(a, b)| ALIKE.allows(a, b));
    a.figure == b.figure
        && ![Quantity::Cycles, Quantity::Finding].contains(&a.figure)
        && a.reason == b.reason
        && close(a.value, b.value)
        && close(a.other_value, b.other_value)
}
