//! What a campaign was asked for, which shows whether it was interrupted.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use types::error::Result;
use types::recipe::FormRecipe;
use types::record::Record;

use super::tables::Store;

#[derive(Serialize, Deserialize)]
pub struct Selection {
    name: String,
    opcodes: Vec<String>,
}

impl Selection {
    pub fn of(opcodes: Vec<String>) -> Selection {
        Selection { name: hex::encode(&Sha256::digest(opcodes.join(" "))[..8]), opcodes }
    }
}

/// The kind of a record that is being worked on, and is written only when whole.
#[derive(Serialize, Deserialize)]
struct Awaited(String);

impl Record for Awaited {
    const KIND: &'static str = "awaited";

    fn name(&self) -> &str {
        &self.0
    }
}

impl Record for Selection {
    const KIND: &'static str = "selection";

    fn name(&self) -> &str {
        &self.name
    }
}

impl Store {
    /// Opens a campaign whose results are to be shown, with a warning if some are still to come.
    pub fn open_for_results(path: &Path) -> Result<Store> {
        let store = Store::open(path)?;
        if let Some(shortfall) = store.shortfall()? {
            log::warn!("{} {shortfall}; the same `measure` command resumes it", store.origin);
        }
        Ok(store)
    }

    /// The campaign is unfinished until it has such a record.
    pub fn expect<R: Record>(&self) -> Result<()> {
        self.put(&Awaited(R::KIND.to_owned()))
    }

    /// "is unfinished: …", if it is.
    pub fn shortfall(&self) -> Result<Option<String>> {
        let mut missing = BTreeSet::new();
        for selection in self.all::<Selection>()? {
            missing.extend(selection?.opcodes);
        }
        for name in self.names::<FormRecipe>()? {
            missing.remove(&name);
        }
        if let count @ 1.. = missing.len() {
            return Ok(Some(format!("is unfinished: {count} of its forms have no result yet")));
        }
        for kind in self.names::<Awaited>()? {
            if self.column(&kind, "name")?.is_empty() {
                return Ok(Some(format!("is unfinished: it has no {kind} yet")));
            }
        }
        Ok(None)
    }
}
