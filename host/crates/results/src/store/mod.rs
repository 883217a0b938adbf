//! A campaign: experiments with their counts, and records of what they were for, in SQLite.

mod file;
mod merge;
mod selection;
mod tables;

pub use self::selection::Selection;
pub use self::tables::Store;
