//! Forms that LLVM can schedule alike: the writes and reads of each `InstRW`.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use results::analyse::cost::{self, Output, Rate};
use types::result::{Figures, FormResult, Kind, brief};

use super::layout::Layout;
use crate::export::Source;
use crate::export::decode::Known;
use crate::export::resources::Usage;
use crate::export::text::words;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Write {
    /// `None` if no chain goes through the result, or there is no result.
    pub latency: Option<u32>,
    pub is_bound: bool,
    /// Only one write of an instruction has this.
    pub usage: Option<Usage>,
    /// Sets apart the forms whose result a `Read` names: the first of them.
    pub producer: Option<String>,
}

/// An input that can take some results late, or needs them early.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Read {
    pub advance: i32,
    pub producers: BTreeSet<Write>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Class {
    pub writes: Vec<Write>,
    pub reads: Vec<Option<Read>>,
    /// What the figures leave out.
    pub remarks: Vec<String>,
}

#[derive(Default)]
pub struct Classes<'a> {
    /// The opcodes of each class, in the names of the LLVM in use.
    pub members: BTreeMap<Class, Vec<&'a str>>,
    /// The write that has each form's usage, by the campaign's opcode.
    pub main_writes: HashMap<&'a str, Write>,
}

/// How many cycles later than the slowest input each other input of the last result may come.
fn late_inputs(figures: &Figures) -> BTreeMap<&str, i32> {
    let Some(last) = cost::longest(figures) else { return BTreeMap::new() };
    last.sooner_paths().map(|(from, cycles)| (from, (last.cycles - cycles) as i32)).collect()
}

fn write_for(output: Option<Output>) -> Write {
    Write {
        latency: output.as_ref().map(|output| output.cycles),
        is_bound: output.is_some_and(|output| output.kind != Kind::Exact),
        usage: None,
        producer: None,
    }
}

impl<'a> Classes<'a> {
    pub fn of(source: &'a Source, forms: &'a [Known], layouts: &HashMap<&str, Layout>) -> Self {
        let mut classes = Classes::default();
        let producers: BTreeSet<_> = source.forwarding().map(|it| &it.producer).collect();
        let mut first_alike = BTreeMap::new();
        for Known { result, .. } in forms {
            let FormResult { opcode, figures, .. } = result;
            let usage = Some(source.usage(opcode, figures));
            let mut write = Write { usage, ..write_for(cost::longest(figures)) };
            let late = late_inputs(figures);
            let group = source.group(opcode).map(|group| &group.name);
            let producer = match group.filter(|name| producers.contains(name)) {
                Some(name) => Some(name),
                None if late.is_empty() => None,
                None => Some(*first_alike.entry((write.clone(), late)).or_insert(opcode)),
            };
            write.producer = producer.map(|opcode| words(opcode).join("_"));
            classes.main_writes.insert(opcode, write);
        }
        let mut group_writes = HashMap::<_, BTreeSet<_>>::new();
        for (opcode, write) in &classes.main_writes {
            if let Some(group) = source.group(opcode) {
                group_writes.entry(group.name.as_str()).or_default().insert(write.clone());
            }
        }
        for Known { result, decoded, .. } in forms {
            let unknown = Layout::default();
            let builder = ClassBuilder {
                source,
                result,
                layout: layouts.get(result.opcode.as_str()).unwrap_or(&unknown),
                main: &classes.main_writes[result.opcode.as_str()],
                group_writes: &group_writes,
            };
            classes.members.entry(builder.class()).or_default().push(&decoded.opcode);
        }
        classes
    }
}

struct ClassBuilder<'a> {
    source: &'a Source,
    result: &'a FormResult,
    layout: &'a Layout<'a>,
    main: &'a Write,
    group_writes: &'a HashMap<&'a str, BTreeSet<Write>>,
}

impl ClassBuilder<'_> {
    fn class(&self) -> Class {
        let mut reads: Vec<_> = self.layout.reads.iter().map(|input| self.read(input)).collect();
        reads.truncate(reads.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
        Class { writes: self.writes(), reads, remarks: self.remarks() }
    }

    fn writes(&self) -> Vec<Write> {
        let figures = &self.result.figures;
        let last = cost::longest(figures).map(|output| output.slowest.to.as_str());
        let mut names = self.layout.writes.clone();
        // The registers of a list are no operands, and follow those that are.
        if let Some(listed) = last.filter(|last| !names.contains(last)) {
            let explicit = names.partition_point(|name| name.contains(char::is_lowercase));
            names.insert(explicit, listed);
        }
        let main = names.iter().position(|name| Some(*name) == last).unwrap_or(0);
        let others = names.iter().map(|name| cost::output(figures, name));
        let mut writes: Vec<_> =
            others.map(|output| write_for(output.filter(|it| !it.is_vague_flag()))).collect();
        writes.resize(writes.len().max(1), write_for(None));
        writes[main] = self.main.clone();
        // LLVM has a default for results past the end of the list.
        while writes.last() == Some(&write_for(None)) {
            writes.pop();
        }
        writes
    }

    /// LLVM has one advance for an input: the form's own, or else that from the most producers.
    fn read(&self, input: &str) -> Option<Read> {
        let mut by_advance = BTreeMap::<i32, BTreeSet<Write>>::new();
        for (producer, advance) in self.forwarding_to(input) {
            let writes = self.group_writes.get(producer).into_iter().flatten();
            let others = writes.filter(|write| *write != self.main).cloned();
            by_advance.entry(advance).or_default().extend(others);
        }
        let (advance, producers) = match late_inputs(&self.result.figures).get(input) {
            Some(&own) => {
                let mut producers = by_advance.remove(&own).unwrap_or_default();
                producers.insert(self.main.clone());
                (own, producers)
            }
            None => by_advance.into_iter().max_by_key(|(_, producers)| producers.len())?,
        };
        (!producers.is_empty()).then_some(Read { advance, producers })
    }

    /// The producers and advances found for the form that names its group, if this one is like it.
    fn forwarding_to(&self, input: &str) -> Vec<(&str, i32)> {
        let Some(group) = self.source.group(&self.result.opcode) else { return Vec::new() };
        let named = self.source.result(&group.name).map(|named| late_inputs(&named.figures));
        if named != Some(late_inputs(&self.result.figures)) {
            return Vec::new();
        }
        self.source
            .forwarding()
            .filter(|it| it.consumer == group.name && it.input == input)
            .map(|it| (it.producer.as_str(), it.whole_advance()))
            .collect()
    }

    fn remarks(&self) -> Vec<String> {
        let figures = &self.result.figures;
        let mut remarks: Vec<_> = cost::caveats(figures, figures).map(str::to_owned).collect();
        remarks.extend(self.source.warnings(&self.result.opcode, figures));
        let summary = |figures| {
            let direct = cost::longest(figures).filter(|it| it.kind != Kind::RoundTrip);
            (direct.map(|it| (it.cycles, it.kind)), Rate::of(figures))
        };
        let mut differing = BTreeMap::<_, Vec<_>>::new();
        for variant in &self.result.variants {
            let (latency, rate) = summary(&variant.figures);
            // A bound shows a difference only if it lies below.
            let latency = latency.filter(|&(cycles, kind)| {
                summary(figures).0.is_none_or(|(usual, _)| {
                    cycles < usual || (cycles > usual && kind == Kind::Exact)
                })
            });
            let rate = rate.filter(|_| rate != summary(figures).1);
            let parts = [
                latency.map(|(cycles, kind)| match kind {
                    Kind::Exact => format!("latency {cycles}"),
                    _ => format!("latency at most {cycles}"),
                }),
                rate.map(|rate| format!("inverse throughput {}", brief(rate.inverse_throughput()))),
            ];
            if let Some(text) = parts.into_iter().flatten().reduce(|a, b| format!("{a} and {b}")) {
                differing.entry(text).or_default().push(variant.name.as_str());
            }
        }
        let variants = differing.into_iter();
        remarks.extend(
            variants
                .map(|(text, names)| format!("Not modelled: {text} with {}.", names.join("; "))),
        );
        remarks
    }
}
