//! Results for people and for other tools: reports, comparisons and exports.

pub mod chosen;
pub mod compare;
pub mod export;
pub mod output;
pub mod report;

pub mod tree;

pub mod tuning;
