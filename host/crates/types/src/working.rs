//! How a figure follows from counts, in sums that a reader can redo.

use serde::Serialize;

use crate::key::Key;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Working {
    pub lines: Vec<Line>,
    /// Why the figure is exact, an estimate or a bound.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Line {
    pub what: String,
    /// Numbers, `+ − × ÷`, brackets, `min`, `max`, `round` and `ceil`.
    pub sum: String,
    pub value: f64,
    /// The experiment whose two counts the sum starts with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub experiment: Option<Key>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gives: Option<Given>,
}

/// The part of a figure that a line ends in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Given {
    Figure,
    Estimate,
    Low,
    High,
    /// Over the operand values tried.
    Least,
    Most,
}

/// How to read the sum of a line that has an experiment.
pub const COUNTS: &str = "Each experiment runs at two lengths: (the longer run − the shorter) ÷ the passes that the longer adds, \
    ÷ the instances in a pass where there are several.";

impl Line {
    /// "(9 − 3) ÷ 2 = 3", or just the number.
    pub fn equation(&self) -> String {
        if self.sum.parse::<f64>().is_ok() {
            self.sum.clone()
        } else {
            format!("{} = {}", self.sum, self.value)
        }
    }
}
