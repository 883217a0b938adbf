//! The parts that a selection of forms is cut into.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::key::Key;
use crate::record::Record;

const MOST_SHARDS: usize = 10_000;
const MOST_NAMED: usize = 12;

/// One of several parts of a selection of forms. A campaign records those that it has finished.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    name: String,
    /// From 1 to `count`.
    number: usize,
    count: usize,
    /// The opcodes of the whole selection, which tell shards of different selections apart.
    #[serde(default)]
    whole: Vec<String>,
    /// Those that it was measured under, and so its fellows must be.
    #[serde(default)]
    flags: BTreeSet<String>,
}

impl Shard {
    fn new(number: usize, count: usize) -> Shard {
        Shard {
            name: format!("{number}/{count}"),
            number,
            count,
            whole: Vec::new(),
            flags: BTreeSet::new(),
        }
    }

    pub fn of(self, whole: Vec<String>, flags: BTreeSet<String>) -> Shard {
        let name = format!("{self} of {}", hex::encode(Key::of(&(&whole, &flags)).0));
        Shard { name, whole, flags, ..self }
    }

    /// The fellows of the `finished` shards that are not among them, unless all their forms are there anyway.
    pub fn missing(
        finished: &[Shard],
        has_form: impl Fn(&String, &BTreeSet<String>) -> bool,
    ) -> Vec<String> {
        let mut families = BTreeMap::<_, BTreeSet<usize>>::new();
        for shard in finished {
            families
                .entry((shard.count.min(MOST_SHARDS), &shard.whole, &shard.flags))
                .or_default()
                .insert(shard.number);
        }
        let mut missing = BTreeSet::new();
        for ((count, whole, flags), numbers) in families {
            let is_lacking = |number: &usize| {
                whole.is_empty()
                    || !whole
                        .iter()
                        .skip(number - 1)
                        .step_by(count)
                        .all(|form| has_form(form, flags))
            };
            missing.extend(
                (1..=count)
                    .filter(|number| !numbers.contains(number))
                    .filter(is_lacking)
                    .map(|number| (count, number)),
            );
        }
        let mut names: Vec<_> = missing
            .iter()
            .take(MOST_NAMED)
            .map(|(count, number)| format!("{number}/{count}"))
            .collect();
        names.extend(
            (missing.len() > MOST_NAMED).then(|| format!("{} more", missing.len() - MOST_NAMED)),
        );
        names
    }

    /// Dealt in turn, since neighbours in a catalog cost about the same.
    pub fn pick<T>(&self, all: Vec<T>) -> Vec<T> {
        all.into_iter().skip(self.number - 1).step_by(self.count).collect()
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Shard, String> {
        let numbers = text.split_once('/').and_then(|(i, n)| i.parse().ok().zip(n.parse().ok()));
        match numbers {
            Some((number @ 1.., count @ ..=MOST_SHARDS)) if number <= count => {
                Ok(Shard::new(number, count))
            }
            _ => Err(format!("expected I/N, with I from 1 to N and N at most {MOST_SHARDS}")),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl Record for Shard {
    const KIND: &'static str = "shard";

    fn name(&self) -> &str {
        &self.name
    }
}
