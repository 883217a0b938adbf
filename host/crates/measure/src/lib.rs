//! Running experiments on a target: campaigns, simulated cores, users' code and pipeline inference.

pub mod campaign;
pub mod connect;
pub mod destination;
pub mod model;
pub mod pipeline;
#[cfg(test)]
mod planned_code;
pub mod probe;
mod selftest;
pub mod sim;
pub mod user;
