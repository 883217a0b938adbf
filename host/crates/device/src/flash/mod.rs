//! Getting the firmware onto a board, and running.

mod card;
mod power;
pub mod probe_rs;
mod recovery;
mod starter;
pub mod uboot;
pub mod update;
mod ymodem;

pub use self::card::Card;
pub use self::recovery::Recovery;
pub use self::starter::{Found, Starter};
