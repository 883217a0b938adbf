//! What probes found: one screen for people, with a row for each thing, or CSV with a row for each finding.

use std::io::{self, Write};

use serde::Serialize;
use types::identity::Identity;
use types::probe::{Finding, Probes};

use super::{Document, Format, Sheet, full};
use crate::tuning::Tuning;

/// The probes' part of a JSON document.
#[derive(Serialize)]
pub struct Body<'a> {
    #[serde(flatten)]
    probes: &'a Probes,
    tuning: Tuning,
}

impl Body<'_> {
    pub fn of<'a>(identity: &Identity, probes: &'a Probes) -> Body<'a> {
        Body { probes, tuning: Tuning::of(identity, probes) }
    }
}

pub fn write(out: &mut dyn Write, cores: &[(Identity, Probes)], format: Format) -> io::Result<()> {
    let documents: Vec<_> = cores
        .iter()
        .map(|(identity, probes)| Document::new(Some(identity), Body::of(identity, probes)))
        .collect();
    format.write(out, &documents, || match format {
        Format::Csv => vec![by_finding(cores)],
        _ => cores.iter().map(|(identity, probes)| summary(identity, probes)).collect(),
    })
}

/// "48 KiB [47 KiB, 50 KiB]". A range within a few percent is left to the JSON.
pub fn figure(finding: &Finding) -> String {
    let Some(value) = finding.value else { return "?".to_owned() };
    let is_wide = |[low, high]: &[f64; 2]| (value - low).max(high - value) > 0.06 * value.max(1.0);
    let range = finding.range().filter(is_wide).map(|ends| ends.map(|end| finding.written(end)));
    finding.written(value) + &range.map_or(String::new(), |[low, high]| format!(" [{low}, {high}]"))
}

/// The same for a finding that is known only by these parts.
pub(super) fn figure_of(name: &str, value: Option<f64>, range: Option<[f64; 2]>) -> String {
    let [low, high] = [0, 1].map(|end| range.map(|range| range[end]));
    figure(&Finding { name: name.to_owned(), value, low, high, ..Finding::default() })
}

/// What follows a finding's number.
pub(super) fn unit(finding: &Finding) -> &str {
    match finding.unit() {
        _ if finding.value.is_none() => "",
        "bytes" | "eliminated" => "",
        "nanoseconds" => " ns",
        "bytes_per_cycle" => " B/cycle",
        "per_cycle" => " a cycle",
        "parallel_misses" => " misses at once",
        "failed_cycles" => " if it fails",
        "width" => " wide",
        "ways" => " ways",
        "entries" => " entries",
        _ => " cycles",
    }
}

pub(super) fn summary(identity: &Identity, probes: &Probes) -> Sheet {
    let mut things: Vec<(&str, Vec<String>)> = Vec::new();
    let (mut warnings, mut gaps) = (Vec::new(), Vec::<(&str, Vec<&str>)>::new());
    for finding in &probes.findings {
        if let Some(reason) = &finding.reason {
            entry(&mut gaps, reason).push(&finding.name);
            continue;
        }
        let mut cell = format!("{}{}", figure(finding), unit(finding));
        for warning in &finding.warnings {
            let known = warnings.iter().position(|known| *known == warning);
            warnings.extend(known.is_none().then_some(warning));
            cell += &format!(" ({})", known.map_or(warnings.len(), |index| index + 1));
        }
        let thing = if finding.unit() == "eliminated" { "eliminated" } else { finding.thing() };
        entry(&mut things, thing).push(if thing == "eliminated" {
            format!("{} {cell}", finding.thing())
        } else {
            cell
        });
    }
    let mut notes: Vec<_> =
        (1..).zip(warnings).map(|(number, warning)| format!("({number}) {warning}")).collect();
    notes.extend(gaps.iter().map(|(reason, names)| match names.len() {
        count if count == probes.findings.len() && count > 1 => {
            format!("Nothing was found: {reason}.")
        }
        count @ 8.. => format!("{count} were not found: {reason}."),
        _ => format!("No {}: {reason}.", names.join(", ")),
    }));
    notes.extend(Tuning::of(identity, probes).lines());
    let rows: Vec<_> =
        things.into_iter().map(|(thing, cells)| vec![thing.to_owned(), cells.join(", ")]).collect();
    let header = if rows.is_empty() { Vec::new() } else { vec!["probe", "found"] };
    Sheet { title: Some(identity.headline()), header, rows, notes }
}

/// The list under `key`, in the order in which keys first come.
fn entry<'a, 'b, T>(lists: &'b mut Vec<(&'a str, Vec<T>)>, key: &'a str) -> &'b mut Vec<T> {
    let place = lists.iter().position(|(known, _)| *known == key).unwrap_or_else(|| {
        lists.push((key, Vec::new()));
        lists.len() - 1
    });
    &mut lists[place].1
}

fn by_finding(cores: &[(Identity, Probes)]) -> Sheet {
    let header = vec![
        "timing",
        "cpu",
        "environment",
        "emulated",
        "figure",
        "value",
        "least",
        "most",
        "claimed",
        "reason",
        "warnings",
    ];
    let rows =
        cores.iter().flat_map(|(identity, probes)| rows(identity, probes, &header)).collect();
    Sheet { header, rows, ..Sheet::default() }
}

/// A row for each finding, under whichever of these columns apply.
pub(super) fn rows(identity: &Identity, probes: &Probes, header: &[&str]) -> Vec<Vec<String>> {
    let cell = |finding: &Finding, column: &str| match column {
        "timing" => identity.timing.name().to_owned(),
        "cpu" => identity.cpu.clone(),
        "isa" => identity.isa.to_string(),
        "environment" => identity.environment.name().to_owned(),
        "emulated" if identity.emulated => "true".to_owned(),
        "borrowed_model" => identity.borrowed_model().unwrap_or_default(),
        "unfinished" => identity.unfinished.clone().unwrap_or_default(),
        "figure" => finding.name.clone(),
        "value" => full(finding.value),
        "least" => full(finding.low),
        "most" => full(finding.high),
        "claimed" => full(finding.claimed),
        "reason" => finding.reason.clone().unwrap_or_default(),
        "warnings" => finding.warnings.join("; "),
        _ => String::new(),
    };
    probes
        .findings
        .iter()
        .map(|finding| header.iter().map(|column| cell(finding, column)).collect())
        .collect()
}
