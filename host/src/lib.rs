//! barebench measures what every instruction costs on an Arm core.
//!
//! The product's interface is its command line and JSON, so [`main`] is all that is public.

mod campaign;
mod cli;
mod compare;
mod doctor;

mod export;

mod output;
mod pipeline;
#[cfg(test)]
mod planned_code;

mod report;
mod snippet;

mod connect;
mod destination;
mod model;
mod selftest;
mod sim;
mod survey;

pub use cli::main;
