//! barebench measures what every instruction costs on an Arm core.
//!
//! The product's interface is its command line and JSON, so [`main`] is all that is public.

mod cli;
mod doctor;
mod survey;

pub use cli::main;
