//! Units and automata for GCC, kept small: an automaton has a state for every way in which its
//! units can be busy.

use std::collections::{BTreeMap, BTreeSet};

use results::analyse::cost::Rate;

use crate::export::resources::{Pool, STAND_INS, Usage};
use crate::export::text::Text;

const MOST_STATES: f64 = 5000.0;
const MOST_ALTERNATIVES: usize = 64;

pub struct Automata {
    prefix: String,
    /// `None` leaves the width to GCC's `issue_rate`.
    width: Option<u32>,
    /// Pipes that stand in for one another somewhere, which GCC wants in one automaton.
    clusters: Vec<BTreeSet<u32>>,
    /// The units of each automaton that a reservation has named so far.
    units: BTreeMap<String, BTreeSet<String>>,
    has_stand_ins: bool,
}

fn either(alternatives: impl IntoIterator<Item = String>) -> String {
    match &alternatives.into_iter().collect::<Vec<_>>()[..] {
        [only] => only.clone(),
        several => format!("({})", several.join(" | ")),
    }
}

fn held(unit: &str, cycles: u32) -> String {
    if cycles > 1 { format!("{unit}*{cycles}") } else { unit.to_owned() }
}

impl Automata {
    pub fn new<'a>(
        prefix: &str,
        width: Option<u32>,
        usages: impl Iterator<Item = &'a Usage>,
    ) -> Self {
        let mut clusters: Vec<BTreeSet<u32>> = Vec::new();
        for (pool, _) in usages.flat_map(|usage| &usage.uses) {
            let Pool::Pipes(pipes) = pool else { continue };
            let mut joined: BTreeSet<_> = pipes.iter().copied().collect();
            let touched: Vec<_> = clusters.extract_if(.., |it| !it.is_disjoint(&joined)).collect();
            joined.extend(touched.into_iter().flatten());
            clusters.push(joined);
        }
        clusters.sort();
        let prefix = prefix.to_owned();
        Automata { prefix, width, clusters, units: BTreeMap::new(), has_stand_ins: false }
    }

    fn unit(&mut self, automaton: &str, name: &str) -> String {
        let unit = format!("{}_{name}", self.prefix);
        self.units.entry(format!("{}_{automaton}", self.prefix)).or_default().insert(unit.clone());
        unit
    }

    /// The regular expression that reserves `usage`.
    pub fn reserve(&mut self, usage: &Usage) -> String {
        let mut parts: Vec<_> = self.slots(usage).into_iter().collect();
        for index in 0..self.clusters.len() {
            parts.extend(self.pipes(index, usage));
        }
        for (pool, cycles) in &usage.uses {
            if let Pool::StandIn { units, .. } = pool {
                self.has_stand_ins = true;
                let rate = Rate { cycles: *cycles, units: *units };
                parts.push(self.apart(&pool.name().to_lowercase(), rate));
            }
        }
        if parts.is_empty() { "nothing".to_owned() } else { parts.join(" + ") }
    }

    /// Units in an automaton of their own, which let instructions through at `rate`.
    fn apart(&mut self, name: &str, rate: Rate) -> String {
        either((0..rate.units).map(|n| held(&self.unit(name, &format!("{name}_{n}")), rate.cycles)))
    }

    fn slots(&mut self, usage: &Usage) -> Option<String> {
        let width = self.width?;
        let count =
            if usage.issues_first && usage.issues_last { width } else { usage.slots.min(width) };
        let first = if usage.issues_last { width - count } else { 0 };
        let last = if usage.issues_first { 0 } else { width - count };
        let slots: Vec<_> = (0..width).map(|n| self.unit("issue", &format!("slot{n}"))).collect();
        let runs =
            (first..=last).map(|start| slots[start as usize..][..count as usize].join(" + "));
        Some(match usage.slots.div_ceil(width) {
            0 | 1 => either(runs),
            cycles => held(&format!("({})", slots.join(" + ")), cycles),
        })
    }

    /// Every way to give each use of one cluster a pipe of its own. A use that is too long for
    /// the cluster's automaton takes its pipe for one cycle, and units apart keep its rate.
    fn pipes(&mut self, index: usize, usage: &Usage) -> Vec<String> {
        let cluster = self.clusters[index].clone();
        let longest = (MOST_STATES.powf(1.0 / cluster.len() as f64) as u32).max(2) - 1;
        let (mut ways, mut parts) = (BTreeSet::from([BTreeMap::new()]), Vec::new());
        for (pool, cycles) in &usage.uses {
            let Pool::Pipes(pipes) = pool else { continue };
            if !pipes.iter().any(|pipe| cluster.contains(pipe)) {
                continue;
            }
            let kept = if *cycles <= longest { *cycles } else { 1 };
            let more: BTreeSet<_> = (ways.iter())
                .flat_map(|way: &BTreeMap<u32, u32>| {
                    let free = pipes.iter().filter(|pipe| !way.contains_key(pipe));
                    free.map(|&pipe| way.clone().into_iter().chain([(pipe, kept)]).collect())
                })
                .collect();
            let fits = (1..=MOST_ALTERNATIVES).contains(&more.len());
            if fits {
                ways = more;
            }
            if let Some(rate) = Rate::nearest(f64::from(*cycles) / pipes.len() as f64)
                .filter(|_| !fits || kept != *cycles)
            {
                let name = format!("{}_busy{}", pool.name().to_lowercase(), rate.units);
                parts.push(self.apart(&name, rate));
            }
        }
        let automaton = format!("pipes{index}");
        let spell = |way: BTreeMap<u32, u32>| {
            let each = way.into_iter().map(|(pipe, cycles)| {
                held(&self.unit(&automaton, &Pool::Pipes(vec![pipe]).name().to_lowercase()), cycles)
            });
            each.collect::<Vec<_>>().join(" + ")
        };
        let spelt: Vec<_> = ways.into_iter().filter(|way| !way.is_empty()).map(spell).collect();
        if !spelt.is_empty() {
            parts.insert(0, either(spelt));
        }
        parts
    }

    /// Declares what [`Automata::reserve`] has named.
    pub fn declare(&self, text: &mut Text, is_in_order: bool) {
        if self.has_stand_ins {
            text.paragraph(STAND_INS);
        }
        for (automaton, units) in &self.units {
            let units = units.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
            text.blank();
            text.line(format_args!("(define_automaton \"{automaton}\")"));
            text.wrapped(&format!("(define_cpu_unit \"{units}\" \"{automaton}\")"), "", "  ");
        }
        if is_in_order && let Some(width) = self.width {
            text.blank();
            text.paragraph("Slots fill in order.");
            for (earlier, later) in (0..width).flat_map(|a| (a + 1..width).map(move |b| (a, b))) {
                let prefix = &self.prefix;
                text.line(format_args!(
                    "(absence_set \"{prefix}_slot{earlier}\" \"{prefix}_slot{later}\")"
                ));
            }
        }
    }
}
