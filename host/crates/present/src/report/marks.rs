//! A figure as text, with the mark that says how far it holds.

use types::result::{Estimate, Kind, Latency, brief};

pub fn figure(cycles: Option<f64>, kind: Option<Kind>, range: Option<[f64; 2]>) -> String {
    let sign = match kind {
        Some(Kind::UpperBound) => "≤",
        Some(Kind::RoundTrip) => "↻",
        _ => "",
    };
    let range = range.map(|ends| ends.map(brief)).filter(|[least, most]| least != most);
    let range = range.map_or(String::new(), |[least, most]| format!(" ({least} to {most})"));
    cycles.map_or("?".to_owned(), |cycles| format!("{sign}{}{range}", brief(cycles)))
}

/// "3", "≤8" or "≈5 [1, 9]". An estimate that is just the bound shows as that.
pub fn latency(path: &Latency) -> String {
    match path.estimate.filter(|it| Some(it.cycles) != path.cycles) {
        Some(Estimate { cycles, low, high }) => {
            let [cycles, low, high] = [cycles, low, high].map(brief);
            if low == high {
                format!("≈{cycles}")
            } else {
                format!("≈{cycles} [{low}, {high}]")
            }
        }
        None => figure(path.cycles, path.kind, path.range),
    }
}

/// "Rn,Rm→Rd 3; Ra→Rd 2".
pub fn latencies(all: &[Latency]) -> String {
    let groups = all.chunk_by(|a, b| a.to == b.to && latency(a) == latency(b)).map(|group| {
        let inputs: Vec<_> = group.iter().map(|latency| latency.from.as_str()).collect();
        format!("{}→{} {}", inputs.join(","), group[0].to, latency(&group[0]))
    });
    groups.collect::<Vec<_>>().join("; ")
}
