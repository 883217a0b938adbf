//! The results of `compare`.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;
use types::description::ModelName;
use types::error::Result;
use types::identity::Identity;
use types::result::Kind;
use types::text::printable;

use super::marks::figure;
use super::{Document, Format, Sheet, full, percent, probes};
use crate::compare::models::Fit;
use crate::compare::origin::Origin;
use crate::compare::reference::{Coverage, Source};
use crate::compare::weigh;
use crate::compare::{Comparison, Difference, Tolerance};

/// How many members of a group its entry names.
const MOST_NAMED: usize = 8;

#[derive(Serialize)]
pub struct Verdict<'a> {
    #[serde(skip)]
    pub own: &'a Identity,
    pub other: Other<'a>,
    /// Present if the other side is a replay on one of LLVM's models.
    #[serde(flatten)]
    pub model: Option<ModelName>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ranking: Vec<Fit>,
    /// Present if the other side is a published table.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference: Option<Coverage>,
    pub tolerance: Tolerance,
    pub warnings: Vec<String>,
    #[serde(flatten)]
    pub comparison: Comparison,
}

#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
pub enum Other<'a> {
    /// A campaign, or a replay of one.
    Timed(&'a Identity),
    Published(&'a Source),
}

impl<'a> Other<'a> {
    pub fn identity(self) -> Option<&'a Identity> {
        match self {
            Other::Timed(identity) => Some(identity),
            Other::Published(_) => None,
        }
    }

    fn headline(self) -> String {
        match self {
            Other::Timed(identity) => identity.headline(),
            Other::Published(source) => source.headline(),
        }
    }

    fn timing_and_cpu(self) -> (&'a str, &'a str) {
        match self {
            Other::Timed(identity) => (identity.timing.name(), &identity.cpu),
            Other::Published(source) => (source.timing, source.cpu.as_deref().unwrap_or_default()),
        }
    }
}

/// A table, and the assembly that follows it.
type Entry = (Sheet, Option<String>);

impl Verdict<'_> {
    /// A table shows only the `top` worst groups. JSON has the unmatched rows in any case.
    pub fn print(&self, format: Format, top: usize, lists_unmatched: bool) -> Result<()> {
        let unmatched = self.reference.as_ref().filter(|_| lists_unmatched).map(unmatched_rows);
        let write_sheet = match format {
            Format::Table => Sheet::write_table,
            Format::Markdown => Sheet::write_markdown,
            _ => {
                let sheets = || [self.rows()].into_iter().chain(unmatched).collect();
                return format.print(&[Document::new(Some(self.own), self)], sheets);
            }
        };
        let groups = self.comparison.groups().take(top).map(|group| self.entry(group));
        let tables = [Some(self.sides()), self.ranking(), self.snippets(), unmatched];
        let tables = tables.into_iter().flatten();
        super::print(|out| {
            for (sheet, listing) in tables.map(|sheet| (sheet, None)).chain(groups) {
                write_sheet(&sheet, out)?;
                writeln!(out)?;
                listing.iter().try_for_each(|listing| write_code(out, listing))?;
            }
            writeln!(out, "{}", self.summary(top))
        })
    }

    fn names(&self) -> [&'static str; 2] {
        match self.other {
            Other::Published(source) => ["campaign", source.tool],
            Other::Timed(_) if self.model.is_some() => ["campaign", "LLVM"],
            Other::Timed(_) => ["first", "second"],
        }
    }

    fn sides(&self) -> Sheet {
        let row = |(name, headline): (&str, String)| vec![name.to_owned(), headline];
        let headlines = [self.own.headline(), self.other.headline()];
        let rows = self.names().into_iter().zip(headlines).map(row).collect();
        let replay = self.model.iter().zip(self.other.identity());
        let model = replay.map(|(ModelName { model, written_for }, other)| {
            let (cpu, version) = (&other.cpu, other.llvm_version.as_deref());
            let borrowed = written_for.as_ref().filter(|own| *own != cpu);
            let borrowed = borrowed.map_or(String::new(), |own| format!(", written for {own}"));
            format!("LLVM {} times {cpu} with its {model}{borrowed}.", version.unwrap_or_default())
        });
        let warnings = self.warnings.iter().map(|warning| format!("warning: {warning}"));
        let gaps = self.comparison.uncompared.iter();
        let gaps = gaps.map(|(reason, count)| format!("Not compared, {count}: {reason}"));
        let coverage = self.reference.iter().flat_map(coverage_notes);
        let notes = model.chain(warnings).chain(coverage).chain(gaps).collect();
        Sheet { header: vec!["side", "core"], rows, notes, ..Sheet::default() }
    }

    fn ranking(&self) -> Option<Sheet> {
        let row = |fit: &Fit| {
            let counts = [fit.agreeing, fit.differing, fit.uncompared].map(|n| n.to_string());
            let error = fit.mean_error.map_or("?".to_owned(), percent);
            [&[fit.cpu.clone(), fit.name.model.clone()][..], &counts, &[error]].concat()
        };
        (!self.ranking.is_empty()).then(|| Sheet {
            title: Some("LLVM's models on a sample of the figures, best fit first".to_owned()),
            header: vec!["cpu", "model", "agreeing", "differing", "not compared", "mean error"],
            rows: self.ranking.iter().map(row).collect(),
            ..Sheet::default()
        })
    }

    fn snippets(&self) -> Option<Sheet> {
        let rows = self.comparison.snippets.iter().map(|pair| {
            let change = pair.cycles.zip(pair.other_cycles).map(|(own, other)| change(own, other));
            vec![
                pair.name.clone(),
                figure(pair.cycles, None, None),
                figure(pair.other_cycles, None, None),
                change.or(pair.reason.clone()).unwrap_or_default(),
            ]
        });
        let [own, other] = self.names();
        (!self.comparison.snippets.is_empty()).then(|| Sheet {
            title: Some("Snippets, in cycles for each execution".to_owned()),
            header: vec!["snippet", own, other, "change"],
            rows: rows.collect(),
            ..Sheet::default()
        })
    }

    /// A group, by its first member's figures and the experiment behind the worst of them.
    fn entry(&self, group: &[Difference]) -> Entry {
        let members: Vec<_> = group.chunk_by(|a, b| a.item == b.item).collect();
        let names = some_of(members.iter().map(|member| member[0].item.label()).collect());
        let row = |it: &Difference| {
            let change = it.nearest().map(|(own, other)| change(own, other));
            let text = |value, kind, range| match &it.item.probe {
                Some(name) => probes::figure_of(name, value, range),
                None => figure(value, kind, range),
            };
            let cells = [
                it.asm.clone().unwrap_or_else(|| it.item.label()),
                figure_name(it),
                text(it.value, it.kind, it.range),
                text(it.other_value, it.other_kind, it.other_range),
                change.or(it.reason.clone()).unwrap_or_default(),
            ];
            cells.into_iter().chain(it.row.clone()).collect()
        };
        let ([own, other], first) = (self.names(), &group[0]);
        let header = ["instance", "figure", own, other, "change"].into_iter();
        let sheet = Sheet {
            title: Some(format!("#{} {names}", first.group)),
            header: header.chain(first.row.as_ref().map(|_| "row")).collect(),
            rows: members[0].iter().map(row).collect(),
            notes: notes(group),
        };
        let worst = members[0].iter().rev().max_by(|a, b| a.ratio().total_cmp(&b.ratio()));
        let worst = worst.unwrap_or(first);
        let listing = worst.listing.as_ref().zip(worst.links).map(|(listing, links)| {
            format!("// For `run`: {}, with {links} in the body\n{listing}", figure_name(worst))
        });
        (sheet, listing)
    }

    fn summary(&self, top: usize) -> String {
        let Comparison { compared, differences, .. } = &self.comparison;
        let groups = self.comparison.groups().count();
        let basis = format!("{compared} figures compared, with a tolerance of {}", self.tolerance);
        let basis = self.reference.iter().fold(basis, |basis, Coverage { rows, matched, .. }| {
            format!("{basis}, from {matched} of the table's {rows} rows")
        });
        match differences.len() {
            0 => format!("No differences; {basis}."),
            count if groups <= top => format!("Differences: {count}, groups: {groups}; {basis}."),
            count => format!(
                "Differences: {count}, groups: {groups}; {basis}. \
                 The worst {top} groups are shown; `--top {groups}` shows all."
            ),
        }
    }

    fn rows(&self) -> Sheet {
        let text = |text: &Option<String>| text.clone().unwrap_or_default();
        let kind = |kind: Option<Kind>| kind.map_or("", Kind::name).to_owned();
        let end = |range: Option<[f64; 2]>, index: usize| full(range.map(|range| range[index]));
        let (other, (other_timing, other_cpu)) =
            (self.other.identity(), self.other.timing_and_cpu());
        let cells = |it: &Difference| {
            let of_any_side = [
                ("group", it.group.to_string()),
                ("opcode", text(&it.item.opcode)),
                ("variant", text(&it.item.variant)),
                ("snippet", text(&it.item.snippet)),
                ("asm", text(&it.asm)),
                ("figure", it.figure.name().to_owned()),
                ("from", text(&it.from)),
                ("to", text(&it.to)),
                ("timing", self.own.timing.name().to_owned()),
                ("cpu", self.own.cpu.clone()),
                ("value", full(it.value)),
                ("kind", kind(it.kind)),
                ("other_timing", other_timing.to_owned()),
                ("other_cpu", other_cpu.to_owned()),
                ("other_value", full(it.other_value)),
                ("other_kind", kind(it.other_kind)),
                ("reason", text(&it.reason)),
                ("other_borrowed_model", text(&other.and_then(Identity::borrowed_model))),
                ("borrowed_model", text(&self.own.borrowed_model())),
                ("unfinished", text(&self.own.unfinished)),
                ("other_unfinished", text(&other.and_then(|it| it.unfinished.clone()))),
                ("occurrences", text(&it.occurrences.map(|count| count.to_string()))),
                ("llvm_writes", text(&it.llvm.as_ref().map(writes))),
                ("emulated", text(&self.own.emulated.then(|| "true".to_owned()))),
                (
                    "other_emulated",
                    text(&other.filter(|it| it.emulated).map(|_| "true".to_owned())),
                ),
            ];
            let of_a_table = [
                ("low", end(it.range, 0)),
                ("high", end(it.range, 1)),
                ("other_low", end(it.other_range, 0)),
                ("other_high", end(it.other_range, 1)),
                ("tool", self.names()[1].to_owned()),
                ("row", text(&it.row)),
            ];
            of_any_side
                .into_iter()
                .chain(of_a_table.into_iter().filter(|_| other.is_none()))
                .chain([("probe", text(&it.item.probe))])
        };
        let header = cells(&Difference::default()).map(|(name, _)| name).collect();
        let rows = self.comparison.differences.iter();
        let rows = rows.map(|it| cells(it).map(|(_, cell)| cell).collect()).collect();
        Sheet { header, rows, ..Sheet::default() }
    }
}

/// How many of a published table's rows were matched, and why the rest were not.
fn coverage_notes(coverage: &Coverage) -> Vec<String> {
    let Coverage { rows, matched, within_range, unmatched } = coverage;
    let share = percent(*matched as f64 / *rows as f64);
    let hint = if unmatched.is_empty() { "" } else { " `--unmatched` lists the others." };
    let mut notes = vec![format!("Matched {matched} of the table's {rows} rows ({share}).{hint}")];
    let mut counts = BTreeMap::<_, usize>::new();
    unmatched.iter().for_each(|row| *counts.entry(row.reason).or_default() += 1);
    notes.extend(
        counts.iter().map(|(reason, count)| format!("Rows not matched, {count}: {reason}")),
    );
    notes.extend((*within_range > 0).then(|| {
        format!("Figures that agree only as far as a range or a bound can tell: {within_range}")
    }));
    notes
}

fn unmatched_rows(coverage: &Coverage) -> Sheet {
    let rows = coverage.unmatched.iter().map(|it| {
        let line = it.line.map_or(String::new(), |line| line.to_string());
        vec![it.row.clone(), line, it.reason.to_owned()]
    });
    Sheet {
        title: Some("The table's rows that were not matched".to_owned()),
        header: vec!["row", "line", "reason"],
        rows: rows.collect(),
        ..Sheet::default()
    }
}

/// How often a group's forms occur, and each place in LLVM's source that gives some their figures.
fn notes(group: &[Difference]) -> Vec<String> {
    let mut origins: Vec<&Origin> = Vec::new();
    for origin in group.iter().filter_map(|it| it.llvm.as_ref()) {
        let is_new = !origins
            .iter()
            .any(|it| it.opcode == origin.opcode || it.shared_with.contains(&origin.opcode));
        origins.extend(is_new.then_some(origin));
    }
    let note = |origin: &&Origin| {
        let given = origin
            .inst_rw
            .as_ref()
            .map_or("its own description".to_owned(), |place| format!("the InstRW at {place}"));
        let shared = match origin.shared_with.is_empty() {
            true => "No other opcode gets them there".to_owned(),
            false => format!("So do {}", some_of(origin.shared_with.clone())),
        };
        format!("{} has {}, by {given}. {shared}.", origin.opcode, writes(origin))
    };
    let more = (origins.len() > MOST_NAMED)
        .then(|| format!("JSON has {} more places.", origins.len() - MOST_NAMED));
    let weight =
        weigh::occurrences(group).map(|count| format!("Occurrences in the weighed code: {count}"));
    weight.into_iter().chain(origins.iter().take(MOST_NAMED).map(note)).chain(more).collect()
}

fn writes(origin: &Origin) -> String {
    origin
        .writes
        .iter()
        .map(|it| format!("{} ({})", it.name, it.place))
        .collect::<Vec<_>>()
        .join(", ")
}

fn some_of(mut names: Vec<String>) -> String {
    let more = names.split_off(names.len().min(MOST_NAMED)).len();
    names.extend((more > 0).then(|| format!("and {more} more")));
    names.join(", ")
}

fn figure_name(difference: &Difference) -> String {
    let name = difference.figure.name().replace('_', " ");
    let pair = difference.from.iter().zip(&difference.to);
    pair.fold(name, |name, (from, to)| format!("{name} {from}→{to}"))
}

/// From the first side to the other.
fn change(own: f64, other: f64) -> String {
    format!("{}{}", if other > own { "+" } else { "" }, percent(other / own - 1.0))
}

/// Indented, which Markdown takes as code.
fn write_code(out: &mut dyn Write, listing: &str) -> io::Result<()> {
    listing.lines().try_for_each(|line| writeln!(out, "    {}", printable(line)))?;
    writeln!(out)
}
