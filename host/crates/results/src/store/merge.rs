//! Joining campaigns.

use rusqlite::params_from_iter;
use rusqlite::types::Value;
use types::error::Result;
use types::recipe::FormRecipe;
use types::shard::Shard;

use super::tables::Store;

impl Store {
    /// Adds what `other`, a campaign of the same identity, has and this one lacks.
    pub fn absorb(&self, other: &Store) -> Result<()> {
        for theirs in other.all::<FormRecipe>()? {
            let theirs = theirs?;
            if let Some(mut own) = self.get::<FormRecipe>(&theirs.opcode)? {
                own.keep_from(theirs);
                self.put(&own)?;
            }
        }
        ["experiments", "records"].into_iter().try_for_each(|table| self.copy_rows(other, table))
    }

    fn copy_rows(&self, other: &Store, table: &str) -> Result<()> {
        let mut select = other.read(other.connection.prepare(&format!("SELECT * FROM {table}")))?;
        let columns = select.column_count();
        let insert =
            format!("INSERT OR IGNORE INTO {table} VALUES ({})", vec!["?"; columns].join(", "));
        let rows = select.query_map([], |row| (0..columns).map(|index| row.get(index)).collect());
        for row in other.read(rows)? {
            let row: Vec<Value> = other.read(row)?;
            let insert = self.connection.prepare_cached(&insert);
            self.written(insert.and_then(|mut insert| insert.execute(params_from_iter(row))))?;
        }
        Ok(())
    }

    /// The fellows of its shards that the campaign lacks, or has only part of.
    pub fn missing_shards(&self) -> Result<Vec<Shard>> {
        Ok(Shard::missing(&self.all()?.collect::<Result<Vec<_>>>()?))
    }
}
