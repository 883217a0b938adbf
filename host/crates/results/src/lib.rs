//! Stored campaigns, and the figures that follow from their counts. No planner is within reach.

pub mod analyse;
pub mod gcc_type;
pub mod store;

pub mod family;
