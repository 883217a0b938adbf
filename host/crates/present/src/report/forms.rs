//! Campaign results as a table with a row for each form, or as CSV with a row for each figure.

use std::collections::BTreeMap;
use std::io::{self, Write};

use results::analyse::groups;
use results::analyse::{SnippetResult, members};
use results::store::Store;
use serde::Serialize;
use types::error::Result;
use types::events;
use types::identity::Identity;
use types::pipeline::Pipeline;
use types::probe::Probes;
use types::recipe::FormRecipe;
use types::result::{Figures, FormResult, Kind, Latency, Mode, Status, brief};

use super::marks::{figure, latencies};
use super::{Document, Format, Sheet, full};
use crate::chosen::Chosen;

pub struct Campaign {
    pub identity: Identity,
    pub results: Vec<FormResult>,
    pub pipeline: Option<Pipeline>,
    pub snippets: Vec<SnippetResult>,
    pub probes: Probes,
    /// The user named forms, so a table shows only what concerns those.
    pub is_narrowed: bool,
}

/// Chooses the forms to show.
pub type Admits<'a> = &'a (dyn Fn(&FormResult) -> bool + Sync);

impl Campaign {
    pub fn read(
        store: &Store,
        chosen: &Chosen,
        admits: Admits,
        has_workings: bool,
    ) -> Result<Campaign> {
        let result = |recipe: Result<FormRecipe>| {
            if has_workings { store.worked_result(&recipe?) } else { store.result(&recipe?) }
        };
        let (mut results, mut pipeline) =
            (store.all()?.map(result).collect::<Result<Vec<_>>>()?, store.pipeline()?);
        pipeline.iter_mut().for_each(|pipeline| groups::describe(pipeline, &results));
        if let Err(idle) = chosen.check(results.iter().map(|it| (&*it.opcode, &*it.figures.asm))) {
            log::warn!("{idle}");
        }
        results
            .retain(|result| chosen.admits(&result.opcode, &result.figures.asm) && admits(result));
        Ok(Campaign {
            identity: store.identity.clone(),
            results,
            pipeline,
            snippets: store.snippets()?,
            probes: store.probes()?,
            is_narrowed: !chosen.is_all(),
        })
    }
}

#[derive(Serialize)]
struct Body<'a> {
    results: &'a [FormResult],
    #[serde(skip_serializing_if = "Option::is_none")]
    pipeline: &'a Option<Pipeline>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    snippets: &'a [SnippetResult],
    #[serde(flatten)]
    probes: Option<super::probes::Body<'a>>,
}

/// With a `mode`, a sheet has only that figure.
pub fn write(
    out: &mut dyn Write,
    campaigns: &[Campaign],
    format: Format,
    mode: Option<Mode>,
) -> io::Result<()> {
    let document = |campaign| {
        let Campaign { identity, results, pipeline, snippets, probes, .. }: &Campaign = campaign;
        let probes = (!probes.is_empty()).then(|| super::probes::Body::of(identity, probes));
        Document::new(Some(identity), Body { results, pipeline, snippets, probes })
    };
    format.write(out, &campaigns.iter().map(document).collect::<Vec<_>>(), || {
        let sheets = match format {
            Format::Csv => vec![by_figure(campaigns)],
            _ => campaigns.iter().flat_map(tables).collect(),
        };
        sheets
            .into_iter()
            .map(|sheet| {
                mode.into_iter().fold(sheet, |sheet, mode| super::mode::narrow(mode, sheet))
            })
            .collect()
    })
}

fn tables(campaign: &Campaign) -> Vec<Sheet> {
    let Campaign { identity, results, snippets, pipeline, probes, is_narrowed } = campaign;
    if *is_narrowed {
        return [by_form(campaign)]
            .into_iter()
            .chain(super::workings::sheets(results, pipeline.as_ref()))
            .collect();
    }
    let forms = (!results.is_empty() || (snippets.is_empty() && probes.is_empty()))
        .then(|| by_form(campaign));
    let snippets = snippets.iter().map(|snippet| super::snippets::table(identity, snippet));
    let inferred = pipeline.iter().flat_map(|found| super::pipeline::sheets(identity, found));
    let probed = (!probes.is_empty()).then(|| super::probes::summary(identity, probes));
    forms.into_iter().chain(snippets).chain(inferred).chain(probed).collect()
}

/// "3 ok, 1 skipped".
pub fn tally(results: &[FormResult]) -> String {
    if results.is_empty() {
        return "no forms".to_owned();
    }
    let mut counts = BTreeMap::<Status, usize>::new();
    results.iter().for_each(|result| *counts.entry(result.figures.status).or_default() += 1);
    counts
        .iter()
        .map(|(status, count)| format!("{count} {}", status.name()))
        .collect::<Vec<_>>()
        .join(", ")
}

fn by_form(campaign: &Campaign) -> Sheet {
    let mut warnings: Vec<&String> = Vec::new();
    let mut rows = Vec::new();
    // Every run counts these, to check itself. Any other was asked for.
    let watched: Vec<_> = events::WATCHED.into_iter().map(events::name).collect();
    for result in &campaign.results {
        for (variant, figures) in result.cases() {
            let mut notes: Vec<_> = figures
                .reason
                .iter()
                .map(|reason| format!("{}: {reason}", figures.status.name()))
                .collect();
            for (event, count) in
                figures.events.iter().filter(|(event, _)| !watched.contains(event))
            {
                notes.push(format!("{event} {}", count.map_or("?".to_owned(), brief)));
            }
            for warning in &figures.warnings {
                let known = warnings.iter().position(|known| *known == warning);
                warnings.extend(known.is_none().then_some(warning));
                notes.push(format!("[{}]", known.map_or(warnings.len(), |index| index + 1)));
            }
            let throughput = figure(
                figures.inverse_throughput,
                figures.throughput_kind,
                figures.throughput_range,
            );
            rows.push(vec![
                variant.map_or(result.opcode.clone(), |name| format!("  ({name})")),
                figures.asm.clone(),
                latencies(&figures.latency),
                if figures.status == Status::Ok { throughput } else { String::new() },
                figures.uops.map_or(String::new(), brief),
                figures.gcc_type.unwrap_or_default().to_owned(),
                notes.join(" "),
            ]);
        }
    }
    let legend = [
        ('≤', "≤ is an upper bound."),
        ('≈', "≈ is an estimate, then the range that the timings allow."),
        ('↻', "↻ is a round trip through memory, with a load in it; `explain` shows it."),
        ('?', "? could not be found; `--format json` gives the reason."),
    ];
    let is_used =
        |sign: char| rows.iter().flat_map(|row| &row[2..]).any(|cell| cell.contains(sign));
    let mut notes: Vec<_> = legend
        .iter()
        .filter(|(sign, _)| is_used(*sign))
        .map(|(_, text)| text.to_string())
        .collect();
    notes.extend((1..).zip(warnings).map(|(number, warning)| format!("[{number}] {warning}")));
    notes.extend(dit_verdict(&campaign.results));
    notes.extend(members::notes(&campaign.results));
    let header =
        vec!["opcode", "instance", "latency", "inverse throughput", "uops", "GCC type", "notes"];
    Sheet { title: Some(campaign.identity.headline()), header, rows, notes }
}

fn dit_verdict(results: &[FormResult]) -> Option<String> {
    let tried: Vec<_> =
        results.iter().filter(|result| result.dit && result.data_dependent.is_some()).collect();
    let varying: Vec<_> = tried
        .iter()
        .filter(|result| result.data_dependent == Some(true))
        .map(|result| result.opcode.as_str())
        .collect();
    let list = if varying.is_empty() { "none".to_owned() } else { varying.join(", ") };
    (!tried.is_empty()).then(|| {
        format!(
            "Forms whose time depends on their data although DIT is set, of {} tried: {list}",
            tried.len()
        )
    })
}

fn by_figure(campaigns: &[Campaign]) -> Sheet {
    let header = vec![
        "timing",
        "cpu",
        "vector_bits",
        "opcode",
        "variant",
        "asm",
        "status",
        "figure",
        "from",
        "to",
        "value",
        "kind",
        "spread",
        "least",
        "most",
        "helper",
        "reason",
        "warnings",
        "gcc_type",
        "snippet",
        "isa",
        "borrowed_model",
        "unfinished",
        "estimate",
        "estimate_low",
        "estimate_high",
        "environment",
        "emulated",
    ];
    let mut rows = Vec::new();
    for Campaign { identity, results, .. } in campaigns {
        for result in results {
            for (variant, figures) in result.cases() {
                let bits = full(identity.vector_bits.map(f64::from));
                let case = [
                    identity.timing.name(),
                    &identity.cpu,
                    &bits,
                    &result.opcode,
                    variant.unwrap_or_default(),
                    &figures.asm,
                    figures.status.name(),
                ];
                for (name, figure) in each_figure(figures) {
                    let label =
                        if figure.from.is_empty() { name.to_owned() } else { figure.label() };
                    let cells = [
                        name.to_owned(),
                        figure.from,
                        figure.to,
                        full(figure.cycles),
                        figure.kind.map_or("", Kind::name).to_owned(),
                        full(figure.spread),
                        full(figure.range.map(|range| range[0])),
                        full(figure.range.map(|range| range[1])),
                        figure.helper.unwrap_or_default(),
                        figures.reasons.get(&label).cloned().unwrap_or_default(),
                        figures.warnings.join("; "),
                        figures.gcc_type.unwrap_or_default().to_owned(),
                        String::new(),
                        identity.isa.to_string(),
                        identity.borrowed_model().unwrap_or_default(),
                        identity.unfinished.clone().unwrap_or_default(),
                        full(figure.estimate.map(|it| it.cycles)),
                        full(figure.estimate.map(|it| it.low)),
                        full(figure.estimate.map(|it| it.high)),
                        identity.environment.name().to_owned(),
                        if identity.emulated { "true" } else { "" }.to_owned(),
                    ];
                    rows.push(case.map(str::to_owned).into_iter().chain(cells).collect());
                }
            }
        }
    }
    for Campaign { identity, snippets, probes, .. } in campaigns {
        rows.extend(super::snippets::rows(identity, snippets, &header));
        rows.extend(super::probes::rows(identity, probes, &header));
    }
    Sheet { header, rows, ..Sheet::default() }
}

/// Every figure of a case in one shape, with its name.
fn each_figure(figures: &Figures) -> Vec<(&str, Latency)> {
    let throughput = Latency {
        cycles: figures.inverse_throughput,
        kind: figures.throughput_kind,
        spread: figures.throughput_spread,
        helper: figures.throughput_helper.clone(),
        range: figures.throughput_range,
        ..Latency::default()
    };
    let count = |cycles| Latency { cycles, ..Latency::default() };
    let mut all = vec![("inverse_throughput", throughput)];
    all.extend(figures.latency.iter().map(|latency| ("latency", latency.clone())));
    all.extend((figures.status == Status::Ok).then(|| ("uops", count(figures.uops))));
    all.extend(figures.events.iter().map(|(event, value)| (event.as_str(), count(*value))));
    all
}
