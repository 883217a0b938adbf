//! The numbers of a model's header that probes have found to be otherwise.

use regex::Regex;
use types::error::Result;
use types::result::{brief, whole};

use super::files::Files;
use crate::export::Source;
use crate::tree::SchedModel;

const FIELDS: [(&str, &str); 3] = [
    ("MicroOpBufferSize", "window.entries"),
    ("LoadLatency", "l1d.cycles"),
    ("MispredictPenalty", "mispredict.cycles"),
];

/// Changes each that the model states and the finding's range rules out, and gives a line for each.
pub fn update(source: &Source, model: &SchedModel, files: &mut Files) -> Result<Vec<String>> {
    let Some(place) = model.place.filter(|_| source.settings.forms.is_all()) else {
        return Ok(Vec::new());
    };
    let file = files.open(&model.tree.path(&place.file))?;
    let start = file.line_start(place.line);
    let record = file.text[start..].split('}').next().unwrap_or_default().to_owned();
    let mut changes = Vec::new();
    for (field, name) in FIELDS {
        let statement = Regex::new(&format!(
            r"(?mR)^(?:[^/\n]*\s)?let\s+{field}\s*=\s*((\d+)\s*;(?:[ \t]*//[^\r\n{{]*$)?)"
        ))
        .expect("a valid pattern");
        // A comment on the same line is about the old number, and goes with it.
        let stated = statement.captures(&record).and_then(|it| it.get(1).zip(it.get(2)));
        let found =
            source.probes.sure(name).zip(source.probes.finding(name).and_then(|it| it.range()));
        let Some(((rest, stated), (value, [low, high]))) = stated.zip(found) else { continue };
        if stated.as_str().parse().is_ok_and(|old: u32| !(whole(low)..=whole(high)).contains(&old))
        {
            file.replace(start + rest.start()..start + rest.end(), &format!("{};", whole(value)));
            let [old, new, low, high] =
                [stated.as_str().to_owned(), whole(value).to_string(), brief(low), brief(high)];
            changes
                .push(format!("{field}: {old} before, {new} after; a probe finds {low} to {high}"));
        }
    }
    Ok(changes)
}
