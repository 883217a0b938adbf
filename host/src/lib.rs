//! barebench measures what every instruction costs on an Arm core.
//!
//! The product's interface is its command line and JSON, so [`main`] is all that is public.

mod analyse;
mod campaign;
mod catalog;
mod cli;
mod compare;
mod doctor;

mod export;
mod flash;
mod float;
mod gcc_type;

mod image;
mod isa;
mod link;

mod output;
mod pipeline;
mod plan;

mod profile;
mod report;
mod snippet;
mod store;

mod survey;
mod target;

pub use cli::main;
