//! The results of `run`.

use results::analyse::SnippetResult;
use types::error::Result;
use types::identity::Identity;

use super::{Document, Format, Sheet, full};

pub fn print(identity: &Identity, results: &[SnippetResult], format: Format) -> Result<()> {
    let documents: Vec<_> =
        results.iter().map(|result| Document::new(Some(identity), result)).collect();
    format.print(&documents, || match format {
        Format::Csv => vec![by_figure(identity, results)],
        _ => results.iter().map(|result| table(identity, result)).collect(),
    })
}

/// Each figure's name, value and reason for having none.
fn figures(result: &SnippetResult) -> impl Iterator<Item = [String; 3]> {
    let counts = result.events.iter().map(|(name, count)| (name.as_str(), *count));
    let row = |label: String, name: &str, value| {
        let reason = result.reason.as_ref().or(result.reasons.get(name));
        [label, full(value), reason.cloned().unwrap_or_default()]
    };
    let asked = result.measurement.iter();
    let asked = asked
        .map(move |it| row(format!("{} per instruction", it.key.name()), "measurement", it.value));
    let own = [("cycles", result.cycles)].into_iter().chain(counts);
    own.map(move |(name, value)| row(name.to_owned(), name, value)).chain(asked)
}

pub fn table(identity: &Identity, result: &SnippetResult) -> Sheet {
    let title = Some(
        result.name.iter().cloned().chain([identity.headline()]).collect::<Vec<_>>().join(" on "),
    );
    let notes = result.warnings.iter().map(|warning| format!("warning: {warning}")).collect();
    if let Some(reason) = &result.reason {
        let rows = vec![vec![result.status.name().to_owned(), reason.clone()]];
        return Sheet { title, header: vec!["status", "reason"], rows, notes };
    }
    let row = |[name, value, reason]: [String; 3]| {
        vec![name, if value.is_empty() { format!("? ({reason})") } else { value }]
    };
    Sheet {
        title,
        header: vec!["figure", "per execution"],
        rows: figures(result).map(row).collect(),
        notes,
    }
}

fn by_figure(identity: &Identity, results: &[SnippetResult]) -> Sheet {
    let header = vec![
        "timing",
        "cpu",
        "name",
        "status",
        "figure",
        "value",
        "reason",
        "warnings",
        "borrowed_model",
    ];
    Sheet { rows: rows(identity, results, &header), header, ..Sheet::default() }
}

/// A row for each figure, under `header`. Columns that only a form has stay empty.
pub fn rows(identity: &Identity, results: &[SnippetResult], header: &[&str]) -> Vec<Vec<String>> {
    let row = |result: &SnippetResult, [figure, value, reason]: [String; 3]| {
        let cell = |column: &&str| match *column {
            "timing" => identity.timing.name().to_owned(),
            "cpu" => identity.cpu.clone(),
            "isa" => identity.isa.to_string(),
            "borrowed_model" => identity.borrowed_model().unwrap_or_default(),
            "unfinished" => identity.unfinished.clone().unwrap_or_default(),
            "vector_bits" => full(identity.vector_bits.map(f64::from)),
            "name" | "snippet" => result.name.clone().unwrap_or_default(),
            "status" => result.status.name().to_owned(),
            "figure" => figure.clone(),
            "value" => value.clone(),
            "reason" => reason.clone(),
            "warnings" => result.warnings.join("; "),
            _ => String::new(),
        };
        header.iter().map(cell).collect()
    };
    results.iter().flat_map(|result| figures(result).map(|figure| row(result, figure))).collect()
}
