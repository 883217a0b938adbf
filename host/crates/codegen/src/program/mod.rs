//! Programs and how they are written, in no particular instruction set.

mod builder;
mod code;
pub mod listing;
pub mod mapping;
mod template;

pub use self::builder::{Machine, ProgramBuilder};
pub use self::code::{Code, Line, Pace, Program};
pub use self::template::{Closing, CodeTemplate, Value};
