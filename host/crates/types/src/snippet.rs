//! A snippet as a campaign keeps it.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::key::Key;
use crate::record::Record;

/// Campaigns store this as JSON, so a new field needs a default.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SnippetRecord {
    pub name: String,
    /// The file that it was read from, as the user named it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub experiment: Key,
    /// The events to report beside its cycles.
    pub shown: Vec<u16>,
    /// Its fault, in terms of the user's own code.
    pub fault: Option<String>,
    pub warnings: Vec<String>,
}

impl Record for SnippetRecord {
    const KIND: &'static str = "snippet";

    fn name(&self) -> &str {
        &self.name
    }
}

impl SnippetRecord {
    pub fn is_named_after_a_file(&self) -> bool {
        let path = path_of(&self.name);
        match &self.file {
            Some(file) => self.name.starts_with(file),
            // The first release kept no file.
            None => path.starts_with(['/', '.']) || Path::new(path).extension().is_some(),
        }
    }
}

/// A name without the options or the experiment's title that may follow a path.
fn path_of(name: &str) -> &str {
    const ENDS: [&str; 5] = [" (after ", " (reset ", " (DIT)", " (EL", ": "];
    &name[..ENDS.iter().filter_map(|end| name.find(end)).min().unwrap_or(name.len())]
}

/// The name of a snippet from a file, with only the last `kept` of its folders.
pub fn without_folders(name: &str, kept: usize) -> &str {
    let path = path_of(name);
    // Instructions have slashes too, as in `p0/m`, but always beside a comma.
    let is_file = path.starts_with(['/', '.']) || !path.contains(',');
    let cut = path.rmatch_indices(['/', '\\']).nth(kept).filter(|_| is_file);
    cut.map_or(name, |(at, _)| &name[at + 1..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_file_loses_its_folders() {
        assert_eq!(
            without_folders("/home/a, b/k.s (after mov z0.b, p0/m, #1)", 0),
            "k.s (after mov z0.b, p0/m, #1)"
        );
        assert_eq!(without_folders("work/old/k.s", 1), "old/k.s");
        assert_eq!(without_folders("old/k: one, 1/2", 0), "k: one, 1/2");
        let record = |name: &str, file: Option<&str>| SnippetRecord {
            name: name.into(),
            file: file.map(Into::into),
            experiment: Key::of(&0),
            shown: Vec::new(),
            fault: None,
            warnings: Vec::new(),
        };
        let records = [
            record("old/k", Some("old/k")),
            record("old/k.s", None),
            record("fir/16", Some("fir.s")),
            record("fir/16", None),
        ];
        assert_eq!(records.map(|it| it.is_named_after_a_file()), [true, true, false, false]);
        for name in ["fadd z0.s, p0/m, z0.s, z1.s", "k.s"] {
            assert_eq!(without_folders(name, 0), name);
        }
    }
}
