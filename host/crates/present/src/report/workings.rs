//! How the figures of a few forms were found, and where those forms stand in the pipeline.

use types::pipeline::Pipeline;
use types::result::{Figures, FormResult, Latency, Status, brief, case_label};
use types::working::{COUNTS, Working};

use super::marks::{figure, latency};
use super::{Sheet, pipeline};

/// With more, the sums would bury the table.
const MOST_FORMS: usize = 12;

/// One figure of a case, as tables show it.
pub(super) struct Shown<'a> {
    /// Its key in `reasons` and `workings`.
    pub label: String,
    pub heading: String,
    pub text: String,
    pub value: Option<f64>,
    pub working: Option<&'a Working>,
    pub reason: Option<&'a String>,
}

pub(super) fn shown(figures: &Figures) -> Vec<Shown<'_>> {
    let one = |label: String, heading: String, text, value| Shown {
        working: figures.workings.get(&label),
        reason: figures.reasons.get(&label),
        label,
        heading,
        text,
        value,
    };
    let path =
        |it: &Latency| one(it.label(), format!("{}→{}", it.from, it.to), latency(it), it.best());
    let throughput =
        figure(figures.inverse_throughput, figures.throughput_kind, figures.throughput_range);
    let rest = [
        one(
            "inverse_throughput".to_owned(),
            "issue".to_owned(),
            throughput,
            figures.inverse_throughput,
        ),
        one(
            "uops".to_owned(),
            "µops".to_owned(),
            figures.uops.map_or("?".to_owned(), brief),
            figures.uops,
        ),
    ];
    figures.latency.iter().map(path).chain(rest).filter(|_| figures.status == Status::Ok).collect()
}

pub(super) fn sheets(results: &[FormResult], pipeline: Option<&Pipeline>) -> Vec<Sheet> {
    let remark = |text: &str| Sheet { notes: vec![text.to_owned()], ..Sheet::default() };
    let timed: Vec<_> =
        results.iter().filter(|result| result.figures.status == Status::Ok).collect();
    if timed.len() > MOST_FORMS {
        return vec![remark(&format!(
            "Name at most {MOST_FORMS} forms to see how each figure was found. JSON has that for any number."
        ))];
    }
    let cases = timed.iter().flat_map(|result| {
        result.cases().map(|(variant, figures)| (case_label(&result.opcode, variant), figures))
    });
    let sheets =
        cases.filter(|(_, figures)| figures.status == Status::Ok).map(|(label, figures)| Sheet {
            title: Some(format!("{label}: {}", figures.asm)),
            header: vec!["figure", "working"],
            rows: shown(figures).iter().flat_map(rows).collect(),
            notes: pipeline.map_or(Vec::new(), |pipeline| pipeline::place_of(pipeline, &label)),
        });
    let legend =
        (!timed.is_empty()).then(|| remark(&format!("{COUNTS} `explain` prints the experiments.")));
    sheets.chain(legend).collect()
}

fn rows(figure: &Shown) -> Vec<Vec<String>> {
    let lines = figure
        .working
        .iter()
        .flat_map(|working| &working.lines)
        .map(|line| format!("{}: {}", line.what, line.equation()));
    let notes =
        figure.working.iter().flat_map(|working| &working.notes).chain(figure.reason).cloned();
    let mut name = Some(format!("{}: {}", figure.label.replace('_', " "), figure.text));
    lines.chain(notes).map(|text| vec![name.take().unwrap_or_default(), text]).collect()
}
