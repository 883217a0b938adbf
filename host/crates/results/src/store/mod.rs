//! A campaign: experiments with their counts, and records of what they were for, in SQLite.

mod better;
mod file;
mod llvm_build;
mod merge;
mod probes;
mod selection;
mod tables;

pub use self::probes::DueProbe;
pub use self::selection::{Due, Selection};
pub use self::tables::Store;
