//! What a pipeline's groups are, in the words and figures of their forms.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use types::pipeline::{Group, Pipeline};
use types::result::{Figures, FormResult, Kind, case_label};

use super::cost;
use crate::family;

/// A group whose mixes are missed by more than this share has pipes that are only a guess.
pub const DOUBTFUL_FIT: f64 = 0.15;
const MOST_MNEMONICS: usize = 5;

pub fn describe(pipeline: &mut Pipeline, results: &[FormResult]) {
    let cases = results.iter().flat_map(|result| {
        result.cases().map(|(variant, figures)| (case_label(&result.opcode, variant), figures))
    });
    let cases: HashMap<_, _> = cases.collect();
    for group in pipeline.groups.iter_mut().chain(&mut pipeline.variant_groups) {
        group.is_doubtful = group.fit_error > DOUBTFUL_FIT;
        group.title = title(group, &cases);
        let Some(leader) = cases.get(&group.name) else { continue };
        let slowest = cost::longest(leader).map(|output| output.slowest);
        group.latency = slowest.and_then(|path| path.best());
        // An estimate that is not just its bound has the mark of a round trip's.
        group.latency_kind = slowest.and_then(|path| {
            if path.best() == path.cycles { path.kind } else { Some(Kind::RoundTrip) }
        });
        group.throughput_kind = leader.throughput_kind;
    }
}

/// "vector: mul, mla, sqshl and 4 more". The short mnemonics of many forms are the ones that people know.
fn title(group: &Group, cases: &HashMap<String, &Figures>) -> String {
    let (mut families, mut mnemonics) = (BTreeMap::<_, usize>::new(), BTreeMap::<_, usize>::new());
    for figures in group.members.iter().chain(&group.variants).filter_map(|label| cases.get(label))
    {
        *families.entry(family::of(&figures.asm)).or_default() += 1;
        *mnemonics.entry(figures.asm.split([' ', '.']).next().unwrap_or_default()).or_default() +=
            1;
    }
    let mut families = Vec::from_iter(families);
    families.sort_by_key(|&(_, count)| Reverse(count));
    let mut mnemonics = Vec::from_iter(mnemonics);
    mnemonics.sort_by_key(|&(name, count)| (name.len(), Reverse(count)));
    let names = |all: &[(&str, usize)], most| {
        Vec::from_iter(all.iter().take(most).map(|it| it.0)).join(", ")
    };
    match (
        mnemonics.len(),
        format!("{}: {}", names(&families, 2), names(&mnemonics, MOST_MNEMONICS)),
    ) {
        (0, _) => group.name.clone(),
        (..=MOST_MNEMONICS, title) => title,
        (count, title) => format!("{title} and {} more", count - MOST_MNEMONICS),
    }
}
