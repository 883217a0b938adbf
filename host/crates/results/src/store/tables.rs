//! Reading and writing the rows of a campaign.

use std::fmt::Display;

use rusqlite::Row;
use rusqlite::{Connection, OptionalExtension, params};
use serde::Deserialize;
use serde::Serialize;
use types::error::{Blame, Result};
use types::identity::Identity;
use types::key::Key;
use types::lock::Lock;
use types::outcome::Outcome;
use types::pipeline::Pipeline;
use types::recipe::FormRecipe;
use types::record::Record;
use types::result::FormResult;
use types::snippet::SnippetRecord;
use types::trial::Trial;

use crate::analyse::Worth;
use crate::analyse::{self, Observation, Observations, SnippetResult};

pub struct Store {
    pub(super) connection: Connection,
    /// The file's name, for messages.
    pub(super) origin: String,
    pub identity: Identity,
    /// Closed after the connection, for closing any handle on a file drops SQLite's own locks.
    pub(super) _lock: Option<Lock>,
}

/// Marks the experiment of this key as timed by an earlier build of LLVM.
#[derive(Serialize, Deserialize)]
pub(super) struct Stale(String);

impl Record for Stale {
    const KIND: &'static str = "stale";

    fn name(&self) -> &str {
        &self.0
    }
}

/// The least pace in any of the campaign's runs, which is the core's when it is not shared.
#[derive(Serialize, Deserialize)]
struct BestPace(u64);

impl Record for BestPace {
    const KIND: &'static str = "best pace";
    fn name(&self) -> &str {
        Self::KIND
    }
}

pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("stored values are plain data")
}

impl Store {
    pub(super) fn read<T>(&self, result: Result<T, impl Display>) -> Result<T> {
        result.blame_input(format_args!("{} is damaged", self.origin))
    }

    pub(super) fn written<T>(&self, result: rusqlite::Result<T>) -> Result<()> {
        result.map(drop).blame_input(format_args!("cannot write {}", self.origin))
    }

    /// Makes all of `work`'s writes last, or none.
    pub fn transaction(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        self.written(self.connection.execute_batch("BEGIN IMMEDIATE"))?;
        let result = work();
        let end = self.written(self.connection.execute_batch(if result.is_ok() {
            "COMMIT"
        } else {
            "ROLLBACK"
        }));
        result.and(end)
    }

    /// `None` if the experiment has never run.
    pub fn worth(&self, key: Key) -> Result<Option<Worth>> {
        Ok(self.find(key)?.map(|observation| observation.worth(self.identity.timing)))
    }

    /// What `outcome` is in this campaign.
    pub fn observe(
        &self,
        trial: &Trial,
        outcome: Outcome,
        yardstick: Option<f64>,
    ) -> Result<Observation> {
        Ok(Observation {
            experiment: trial.experiment.clone(),
            expected: trial.expected,
            best_pace: self.best_pace(&outcome)?,
            outcome,
            yardstick,
            campaign_mhz: self.identity.clock_mhz,
            is_stale: false,
        })
    }

    /// The least pace of any run, on a shared machine.
    pub fn pace(&self) -> Result<Option<u64>> {
        Ok(self.get(BestPace::KIND)?.map(|BestPace(best)| best))
    }

    /// Counting that of `outcome`. `None` unless it ran on a shared machine.
    pub(super) fn best_pace(&self, outcome: &Outcome) -> Result<Option<u64>> {
        let Some(own) = outcome.surroundings().map(|it| it.pace).min() else { return Ok(None) };
        Ok(Some(self.pace()?.map_or(own, |best| best.min(own))))
    }

    /// Holds all the campaign's runs to the pace of this one, if that is better.
    pub fn note_pace(&self, observation: &Observation) -> Result<()> {
        observation.best_pace.iter().try_for_each(|&pace| self.put(&BestPace(pace)))
    }

    /// Keeps `observation` unless the campaign has a better one, and says whether it did.
    pub fn save(&self, trial: &Trial, observation: &Observation) -> Result<bool> {
        self.note_pace(observation)?;
        let is_kept = self.worth(trial.key)? <= Some(observation.worth(self.identity.timing));
        if is_kept {
            self.replace(trial.key, observation, &trial.listing)?;
        }
        Ok(is_kept)
    }

    pub(super) fn replace(&self, key: Key, observation: &Observation, listing: &str) -> Result<()> {
        let Observation { experiment, expected, outcome, yardstick, is_stale, .. } = observation;
        let name = hex::encode(key.0);
        let values =
            params![name, json(experiment), json(expected), json(outcome), yardstick, listing];
        let insert = self
            .connection
            .prepare_cached("INSERT OR REPLACE INTO experiments VALUES (?1, ?2, ?3, ?4, ?5, ?6)");
        self.written(insert.and_then(|mut insert| insert.execute(values)))?;
        if *is_stale { self.put(&Stale(name)) } else { self.remove::<Stale>(&name) }
    }

    pub fn observation(&self, key: Key) -> Result<Observation> {
        self.read(self.find(key)?.ok_or("an experiment is missing"))
    }

    fn find(&self, key: Key) -> Result<Option<Observation>> {
        let query = "SELECT experiment, expected, outcome, yardstick, \
        EXISTS (SELECT 1 FROM records WHERE kind = ?2 AND name = ?1) FROM experiments WHERE key = ?1";
        let row = self.connection.prepare_cached(query).and_then(|mut query| {
            let columns = |row: &Row| <(String, String, String, Option<f64>, bool)>::try_from(row);
            query.query_row([&hex::encode(key.0), Stale::KIND], columns).optional()
        });
        let Some((experiment, expected, outcome, yardstick, is_stale)) = self.read(row)? else {
            return Ok(None);
        };
        let outcome = self.read(serde_json::from_str(&outcome))?;
        Ok(Some(Observation {
            experiment: self.read(serde_json::from_str(&experiment))?,
            expected: self.read(serde_json::from_str(&expected))?,
            best_pace: self.best_pace(&outcome)?,
            outcome,
            yardstick,
            campaign_mhz: self.identity.clock_mhz,
            is_stale,
        }))
    }

    /// An experiment as assembly that `run` accepts.
    pub fn listing(&self, key: Key) -> Result<String> {
        let query =
            self.connection.prepare_cached("SELECT listing FROM experiments WHERE key = ?1");
        self.read(
            query.and_then(|mut query| query.query_row([hex::encode(key.0)], |row| row.get(0))),
        )
    }

    pub fn put<R: Record>(&self, record: &R) -> Result<()> {
        let insert =
            self.connection.prepare_cached("INSERT OR REPLACE INTO records VALUES (?1, ?2, ?3)");
        self.written(
            insert.and_then(|mut insert| insert.execute([R::KIND, record.name(), &json(record)])),
        )
    }

    pub fn remove<R: Record>(&self, name: &str) -> Result<()> {
        let delete =
            self.connection.prepare_cached("DELETE FROM records WHERE kind = ?1 AND name = ?2");
        self.written(delete.and_then(|mut delete| delete.execute([R::KIND, name])))
    }

    pub fn get<R: Record>(&self, name: &str) -> Result<Option<R>> {
        let query = self
            .connection
            .prepare_cached("SELECT record FROM records WHERE kind = ?1 AND name = ?2");
        let text = query.and_then(|mut query| {
            query.query_row([R::KIND, name], |row| row.get::<_, String>(0)).optional()
        });
        self.read(text)?.map(|text| self.read(serde_json::from_str(&text))).transpose()
    }

    /// Every record of a kind, by name.
    pub fn all<R: Record>(&self) -> Result<impl Iterator<Item = Result<R>>> {
        let texts = self.column(R::KIND, "record")?;
        Ok(texts.into_iter().map(|text| self.read(serde_json::from_str(&text))))
    }

    pub(super) fn names<R: Record>(&self) -> Result<Vec<String>> {
        self.column(R::KIND, "name")
    }

    pub(super) fn column(&self, kind: &str, column: &str) -> Result<Vec<String>> {
        let query = format!("SELECT {column} FROM records WHERE kind = ?1 ORDER BY name");
        let query = self.connection.prepare(&query);
        self.read(query.and_then(|mut query| query.query_map([kind], |row| row.get(0))?.collect()))
    }

    pub fn observations(&self, recipe: &FormRecipe) -> Result<Observations> {
        recipe.keys().map(|key| Ok((key, self.observation(key)?))).collect()
    }

    pub fn result(&self, recipe: &FormRecipe) -> Result<FormResult> {
        Ok(analyse::form(recipe, &self.observations(recipe)?, &self.identity))
    }

    /// The same, with how each figure was found.
    pub fn worked_result(&self, recipe: &FormRecipe) -> Result<FormResult> {
        Ok(analyse::worked_form(recipe, &self.observations(recipe)?, &self.identity))
    }

    pub fn snippets(&self) -> Result<Vec<SnippetResult>> {
        let result = |record: Result<SnippetRecord>| {
            let record = record?;
            Ok(SnippetResult::of(&record, &self.observation(record.experiment)?, &self.identity))
        };
        self.all()?.map(result).collect()
    }

    /// `None` unless `measure --pipeline` has finished on this campaign.
    pub fn pipeline(&self) -> Result<Option<Pipeline>> {
        self.get(Pipeline::KIND)
    }

    pub fn results(&self) -> Result<Vec<FormResult>> {
        self.all()?.map(|recipe| self.result(&recipe?)).collect()
    }
}
