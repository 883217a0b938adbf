//! A snippet as a campaign keeps it.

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
