//! Errors that end a command: one line of cause, and whose fault it is.

use std::fmt::{self, Display};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Error {
    /// Bad usage or input: exit code 2.
    Input(String),
    /// The board, the link or a needed tool failed: exit code 3.
    Target(String),
    /// The line damages too much to be of use, whatever the board does: exit code 3.
    Line(String),
    /// Another host has claimed the board, so it must be left alone: exit code 2.
    Taken(String),
}

impl Error {
    pub fn exit_code(&self) -> u8 {
        match self {
            Error::Input(_) | Error::Taken(_) => 2,
            Error::Target(_) | Error::Line(_) => 3,
        }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Error::Input(message)
        | Error::Target(message)
        | Error::Line(message)
        | Error::Taken(message)) = self;
        f.write_str(message)
    }
}

impl std::error::Error for Error {}

/// Turns a library's error into ours, as "what was being done: its cause".
pub trait Blame<T> {
    fn blame_input(self, doing: impl Display) -> Result<T>;
    fn blame_target(self, doing: impl Display) -> Result<T>;
}

impl<T, E: Display> Blame<T> for Result<T, E> {
    fn blame_input(self, doing: impl Display) -> Result<T> {
        self.map_err(|cause| Error::Input(format!("{doing}: {cause}")))
    }

    fn blame_target(self, doing: impl Display) -> Result<T> {
        self.map_err(|cause| Error::Target(format!("{doing}: {cause}")))
    }
}
