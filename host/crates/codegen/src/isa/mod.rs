//! Everything that is particular to an instruction set, behind one seam.
//!
//! [`Syntax`] says how the set is written, [`Isa`] how a program is built from it, and a
//! [`Subject`] what one instruction needs round it in order to be timed.

pub mod a64;
mod access;
pub mod arm32;
mod consumer;
mod csky;
mod effect;
mod effects;
mod harness;
mod interface;
pub mod kernel;
pub mod operands;
mod presets;
mod sets;
mod statement;
mod subject;
mod syntax;
mod text;
mod text_only;
pub mod values;

pub use self::consumer::consumer;
pub use self::effect::{Access, Effect, Sum};
pub use self::harness::Harness;
pub use self::interface::{Isa, KnownChain};
pub use self::presets::{Bits, Preset, Presets, Role};
pub use self::sets::{ALL, executable, of};
pub use self::statement::{Branch, Purpose, RegisterUse, Statement, Usage};
pub use self::subject::{Calibration, Goal, Subject};
pub use self::syntax::{Mention, RegisterClass, Syntax};
