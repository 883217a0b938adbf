//! Text that comes from outside: users' files, and what boards say.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::error::{Blame, Error, Result};

const MOST_BYTES: u64 = 64 << 20;

/// Reads UTF-8, or whatever a byte-order mark names. `-` is standard input.
pub fn read(path: &Path) -> Result<String> {
    let doing = format!("cannot read {}", path.display());
    let source: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(std::io::stdin()),
        _ => Box::new(File::open(path).blame_input(&doing)?),
    };
    let mut bytes = Vec::new();
    source.take(MOST_BYTES + 1).read_to_end(&mut bytes).blame_input(&doing)?;
    if bytes.len() as u64 > MOST_BYTES {
        return Err(Error::Input(format!("{doing}: it is over {} MiB", MOST_BYTES >> 20)));
    }
    let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
    if text.contains('\0') {
        return Err(Error::Input(format!("{doing}: it is not text")));
    }
    Ok(text)
}

/// Keeps a name from a file or a board from steering the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
