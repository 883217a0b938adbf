//! Joining campaigns.

use rusqlite::params;
use types::error::Result;
use types::key::Key;
use types::outcome::Outcome;
use types::pipeline::{Front, Pipeline};
use types::recipe::FormRecipe;
use types::record::Record;
use types::shard::Shard;
use types::snippet::SnippetRecord;

use super::selection::Due;
use super::selection::{Awaited, Selection};
use super::tables::Store;

impl Store {
    /// Adds what `other`, a campaign of the same identity, has and this one lacks or has worse.
    pub fn absorb(&self, other: &Store) -> Result<()> {
        self.absorb_experiments(other)?;
        for theirs in other.all::<FormRecipe>()? {
            let theirs = theirs?;
            match self.get::<FormRecipe>(&theirs.opcode)? {
                Some(own) => self.put(&self.better_recipe(own, theirs)?)?,
                None => {
                    other.get::<Due>(&theirs.opcode)?.iter().try_for_each(|due| self.put(due))?;
                    self.put(&theirs)?;
                }
            }
        }
        for theirs in other.all::<SnippetRecord>()? {
            let theirs = theirs?;
            if self
                .get(&theirs.name)?
                .map_or(Ok(true), |own| self.is_better_snippet(&own, &theirs))?
            {
                self.put(&theirs)?;
            }
        }
        if self.pipeline()?.is_none() {
            self.copy_records::<Awaited>(other)?;
            self.copy_records::<Pipeline>(other)?;
        }
        self.absorb_probes(other)?;
        self.copy_records::<Front>(other)?;
        self.copy_records::<Selection>(other)?;
        self.copy_records::<Shard>(other)
    }

    fn absorb_experiments(&self, other: &Store) -> Result<()> {
        let is_other_build = self.share_llvm_build(other)?;
        for key in other.keys()? {
            let mut theirs = other.observation(key)?;
            if let Outcome::Counted(counts) = &mut theirs.outcome {
                counts.clock_mhz = counts.clock_mhz.or(other.identity.clock_mhz);
            }
            theirs.campaign_mhz = self.identity.clock_mhz;
            theirs.is_stale |= is_other_build;
            theirs.best_pace = theirs.best_pace.min(self.best_pace(&theirs.outcome)?);
            self.note_pace(&theirs)?;
            if Some(theirs.worth(self.identity.timing)) > self.worth(key)? {
                self.replace(key, &theirs, &other.listing(key)?)?;
            }
        }
        Ok(())
    }

    fn keys(&self) -> Result<Vec<Key>> {
        let query = self.connection.prepare("SELECT key FROM experiments");
        let names: Vec<String> = self
            .read(query.and_then(|mut query| query.query_map([], |row| row.get(0))?.collect()))?;
        names.iter().map(|name| self.read(hex::FromHex::from_hex(name).map(Key))).collect()
    }

    /// Those whose names this campaign lacks.
    fn copy_records<R: Record>(&self, other: &Store) -> Result<()> {
        for (name, record) in other.names::<R>()?.iter().zip(other.column(R::KIND, "record")?) {
            let insert = "INSERT OR IGNORE INTO records VALUES (?1, ?2, ?3)";
            self.written(self.connection.execute(insert, params![R::KIND, name, record]))?;
        }
        Ok(())
    }
}
