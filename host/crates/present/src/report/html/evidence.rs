//! What stands behind a figure, as the page shows it: the sums, the reasons and the code.

use std::collections::HashMap;

use results::store::Store;
use serde::Serialize;
use types::error::Result;
use types::key::Key;
use types::working::Working;

#[derive(Default, Serialize)]
pub struct Evidence {
    /// What each is of, its sum, and the place of its experiment among the listings.
    lines: Vec<(String, String, Option<usize>)>,
    notes: Vec<String>,
}

/// Some figures, and the code that they refer to.
#[derive(Serialize)]
pub struct Part<T> {
    items: Vec<T>,
    listings: Vec<String>,
}

/// Gathers each listing of a part once.
pub struct Listings<'a> {
    store: &'a Store,
    places: HashMap<Key, usize>,
    texts: Vec<String>,
}

impl<'a> Listings<'a> {
    pub fn new(store: &'a Store) -> Listings<'a> {
        Listings { store, places: HashMap::new(), texts: Vec::new() }
    }

    fn place(&mut self, experiment: Key) -> Result<usize> {
        if !self.places.contains_key(&experiment) {
            self.places.insert(experiment, self.texts.len());
            self.texts.push(self.store.listing(experiment)?);
        }
        Ok(self.places[&experiment])
    }

    pub fn evidence(&mut self, working: &Working) -> Result<Evidence> {
        let lines = working.lines.iter().map(|line| {
            Ok((
                line.what.clone(),
                line.equation(),
                line.experiment.map(|key| self.place(key)).transpose()?,
            ))
        });
        Ok(Evidence { lines: lines.collect::<Result<_>>()?, notes: working.notes.clone() })
    }

    /// For a figure that was not found: why, and the experiments that were tried.
    pub fn failure(
        &mut self,
        reason: Option<&String>,
        tried: impl IntoIterator<Item = (String, Key)>,
    ) -> Result<Evidence> {
        let lines = tried
            .into_iter()
            .map(|(purpose, key)| Ok((purpose, String::new(), Some(self.place(key)?))));
        Ok(Evidence {
            lines: lines.collect::<Result<_>>()?,
            notes: Vec::from_iter(reason.cloned()),
        })
    }

    pub fn part<T>(self, items: Vec<T>) -> Part<T> {
        Part { items, listings: self.texts }
    }
}
