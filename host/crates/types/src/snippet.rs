//! A snippet as a campaign keeps it.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::key::Key;
use crate::record::Record;

/// Campaigns store this as JSON, so a new field needs a default.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SnippetRecord {
    pub name: String,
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

/// The name of a snippet from a file, with only the last `kept` of its folders. Any other name stays whole.
pub fn without_folders(name: &str, kept: usize) -> &str {
    const OPTIONS: [&str; 4] = [" (after ", " (reset ", " (DIT)", " (EL"];
    let path =
        &name[..OPTIONS.iter().filter_map(|option| name.find(option)).min().unwrap_or(name.len())];
    // Instructions have slashes too, as in `p0/m`, but always beside a comma.
    let is_file = path.starts_with(['/', '.'])
        || (!path.contains(',') && Path::new(path).extension().is_some());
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
        for name in ["fadd z0.s, p0/m, z0.s, z1.s", "fir/16", "k.s"] {
            assert_eq!(without_folders(name, 0), name);
        }
    }
}
