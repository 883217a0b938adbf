//! What a campaign was asked for, which shows whether it was interrupted.

use std::collections::BTreeMap;
use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};
use types::error::Result;
use types::key::Key;
use types::recipe::FormRecipe;
use types::record::Record;
use types::shard::Shard;

use super::probes::DueProbe;
use super::tables::Store;

#[derive(Serialize, Deserialize)]
pub struct Selection {
    name: String,
    /// Flags that add to what a form has, such as `--values`.
    #[serde(default)]
    flags: BTreeSet<String>,
    opcodes: Vec<String>,
}

impl Selection {
    pub fn of(opcodes: Vec<String>, flags: BTreeSet<String>) -> Selection {
        Selection { name: hex::encode(Key::of(&(&opcodes, &flags)).0), flags, opcodes }
    }
}

/// The kind of a record that is being worked on, and is written only when whole.
#[derive(Serialize, Deserialize)]
pub(super) struct Awaited(String);

impl Record for Awaited {
    const KIND: &'static str = "awaited";

    fn name(&self) -> &str {
        &self.0
    }
}

/// A form that `--again` has yet to measure afresh.
#[derive(Serialize, Deserialize)]
pub struct Due(pub String);

impl Record for Due {
    const KIND: &'static str = "due";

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
        let mut store = Store::open(path)?;
        store.identity.unfinished = store.shortfall()?;
        if let Some(shortfall) = &store.identity.unfinished {
            log::warn!("{} is unfinished: {shortfall}", store.origin);
        }
        Ok(store)
    }

    /// The campaign is unfinished until [`Store::fulfil`], even if it has an older such record.
    pub fn expect<R: Record>(&self) -> Result<()> {
        let is_first = self.names::<R>()?.is_empty();
        self.put(&Awaited(if is_first { R::KIND.to_owned() } else { format!("newer {}", R::KIND) }))
    }

    pub fn fulfil<R: Record>(&self, record: &R) -> Result<()> {
        self.transaction(|| {
            self.remove::<Awaited>(&format!("newer {}", R::KIND))?;
            self.put(record)
        })
    }

    /// What the campaign was asked for and lacks, in words.
    pub fn shortfall(&self) -> Result<Option<String>> {
        let flags = |recipe: Result<FormRecipe>| recipe.map(|it| (it.opcode, it.flags));
        let done: BTreeMap<_, _> = self.all()?.map(flags).collect::<Result<_>>()?;
        // For each flag, and for none, the forms that still lack it.
        let mut lacking = BTreeMap::<String, BTreeSet<String>>::new();
        for selection in self.all::<Selection>()? {
            let selection = selection?;
            for opcode in selection.opcodes {
                let Some(own) = done.get(&opcode) else {
                    lacking.entry(String::new()).or_default().insert(opcode);
                    continue;
                };
                for flag in selection.flags.difference(own) {
                    lacking.entry(format!(" under {flag}")).or_default().insert(opcode.clone());
                }
            }
        }
        let mut gaps: Vec<_> = lacking
            .iter()
            .map(|(under, forms)| format!("{} of its forms have no result{under} yet", forms.len()))
            .collect();
        let shards: Vec<Shard> = self.all()?.collect::<Result<_>>()?;
        let missing = Shard::missing(&shards, |opcode, flags| {
            done.get(opcode).is_some_and(|own| own.is_superset(flags))
        });
        if !missing.is_empty() {
            gaps.push(format!("these shards are missing or unfinished: {}", missing.join(", ")));
        }
        let counts = [
            (self.names::<Due>()?.len(), "forms await --again"),
            (self.names::<DueProbe>()?.len(), "probes have not finished"),
            (self.count_stale()?, "results were timed by an earlier build of LLVM"),
        ];
        gaps.extend(
            counts
                .iter()
                .filter(|(count, _)| *count > 0)
                .map(|(count, gap)| format!("{count} of its {gap}")),
        );
        for kind in self.names::<Awaited>()? {
            if self.column(&kind, "name")?.is_empty() {
                gaps.push(format!("it has no {kind} yet"));
            }
        }
        Ok((!gaps.is_empty()).then(|| gaps.join(", and ")))
    }
}
