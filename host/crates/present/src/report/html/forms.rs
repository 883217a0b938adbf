//! One campaign's forms: the little that the table needs, and the rest for the panel.

use std::collections::BTreeMap;

use results::store::Store;
use serde::Serialize;
use types::error::Result;
use types::pipeline::Pipeline;
use types::recipe::{Case, FormRecipe};
use types::result::{Figures, FormResult, Latency, Status, brief, case_label};

use super::evidence::{Evidence, Listings, Part};
use crate::report::marks::{figure, latencies, latency};
use crate::report::pipeline;
use crate::report::workings::{Shown, shown};

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Summary {
    status: &'static str,
    reason: Option<String>,
    /// The longest latency, the inverse throughput and the micro-ops, as a table shows them.
    latency: String,
    throughput: String,
    uops: String,
    pairs: String,
    is_doubtful: bool,
    /// The pairs and the throughput of each variant that has others than these.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    variants: BTreeMap<String, [String; 2]>,
}

/// The main case or a variant.
#[derive(Serialize)]
pub struct Detail {
    name: String,
    asm: String,
    status: &'static str,
    warnings: Vec<String>,
    /// Just one, for its status, if it was not timed.
    figures: Vec<Figure>,
    /// The number of its group, and what the pipeline says of it.
    group: Option<usize>,
    pipeline: Vec<String>,
}

#[derive(Serialize)]
struct Figure {
    label: String,
    heading: String,
    text: String,
    value: Option<f64>,
    evidence: Evidence,
}

fn throughput(figures: &Figures) -> String {
    if figures.status == Status::Ok {
        figure(figures.inverse_throughput, figures.throughput_kind, None)
    } else {
        String::new()
    }
}

impl Summary {
    pub fn of(FormResult { figures, variants, .. }: &FormResult) -> Summary {
        let longest = figures
            .latency
            .iter()
            .max_by(|a, b| a.best().partial_cmp(&b.best()).unwrap_or(std::cmp::Ordering::Equal));
        let timings = |figures: &Figures| [latencies(&figures.latency), throughput(figures)];
        let unlike = variants.iter().filter(|it| {
            it.figures.status == Status::Ok && timings(&it.figures) != timings(figures)
        });
        Summary {
            status: figures.status.name(),
            reason: figures.reason.clone(),
            latency: longest
                .map_or(String::new(), |it| latency(&Latency { range: None, ..it.clone() })),
            throughput: throughput(figures),
            uops: figures.uops.map_or(String::new(), brief),
            pairs: latencies(&figures.latency),
            is_doubtful: !figures.warnings.is_empty(),
            variants: unlike.map(|it| (it.name.clone(), timings(&it.figures))).collect(),
        }
    }
}

/// Each form's cases, with the code behind them all.
pub fn details(
    store: &Store,
    results: &[FormResult],
    pipeline: Option<&Pipeline>,
) -> Result<Part<(String, Vec<Detail>)>> {
    let (mut listings, mut items) = (Listings::new(store), Vec::new());
    for result in results {
        let recipe: FormRecipe = store.get(&result.opcode)?.expect("the result came from it");
        let cases = recipe.cases.iter().zip(result.cases()).map(|(case, (variant, figures))| {
            let label = case_label(&result.opcode, variant);
            Ok(Detail {
                name: variant.unwrap_or_default().to_owned(),
                asm: figures.asm.clone(),
                status: figures.status.name(),
                warnings: figures.warnings.clone(),
                figures: each_figure(&mut listings, case, figures)?,
                group: pipeline
                    .and_then(|it| pipeline::group_of(it, &label))
                    .map(|(number, _)| number),
                pipeline: pipeline.map_or(Vec::new(), |it| pipeline::place_of(it, &label)),
            })
        });
        items.push((result.opcode.clone(), cases.collect::<Result<_>>()?));
    }
    Ok(listings.part(items))
}

fn each_figure(listings: &mut Listings, case: &Case, figures: &Figures) -> Result<Vec<Figure>> {
    if figures.status != Status::Ok {
        let tried = case
            .benchmarks()
            .into_iter()
            .map(|(purpose, benchmark)| (purpose, benchmark.experiment));
        let text =
            format!("{}: {}", figures.status.name(), figures.reason.as_deref().unwrap_or_default());
        let evidence = listings.failure(None, tried)?;
        return Ok(vec![Figure {
            label: "status".to_owned(),
            heading: String::new(),
            text,
            value: None,
            evidence,
        }]);
    }
    let one = |Shown { label, heading, text, value, working, reason }| {
        let evidence = match working {
            Some(working) => listings.evidence(working)?,
            None => listings.failure(reason, [])?,
        };
        Ok(Figure { label, heading, text, value, evidence })
    };
    shown(figures).into_iter().map(one).collect()
}
