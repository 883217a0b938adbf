//! The parts that a selection of forms is cut into.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::record::Record;

const MOST_SHARDS: usize = 10_000;

/// One of several parts of a selection of forms. A campaign records those that it has finished.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    name: String,
    /// From 1 to `count`.
    number: usize,
    count: usize,
}

impl Shard {
    fn new(number: usize, count: usize) -> Shard {
        Shard { name: format!("{number}/{count}"), number, count }
    }

    /// The fellows of the `finished` shards that are not among them.
    pub fn missing(finished: &[Shard]) -> Vec<Shard> {
        let count = finished.iter().map(|shard| shard.count.min(MOST_SHARDS)).max().unwrap_or(0);
        let all = (1..=count).map(|number| Shard::new(number, count));
        all.filter(|shard| !finished.contains(shard)).collect()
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
        f.write_str(&self.name)
    }
}

impl Record for Shard {
    const KIND: &'static str = "shard";

    fn name(&self) -> &str {
        &self.name
    }
}
