//! The instruction forms of one instruction set, boiled down from LLVM's descriptions.

mod file;
pub mod import;
mod select;
pub mod spelling;

pub use self::file::{Catalog, Header};
pub use self::select::{glob, is_instruction};
