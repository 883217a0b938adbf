//! Text that comes from outside: users' files, and what boards say.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::error::{Blame, Error, Result};

const MOST_BYTES: u64 = 64 << 20;

/// Reads UTF-8, or whatever a byte-order mark names. `-` is standard input.
pub fn read(path: &Path) -> Result<String> {
    read_up_to(path, MOST_BYTES)
}

/// The same, for a kind of file with a limit of its own, in whole MiB.
pub fn read_up_to(path: &Path, most_bytes: u64) -> Result<String> {
    let doing = format!("cannot read {}", path.display());
    let too_large = || Error::Input(format!("{doing}: it is over {} MiB", most_bytes >> 20));
    if path.metadata().is_ok_and(|file| file.len() > most_bytes) {
        return Err(too_large());
    }
    let source: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(std::io::stdin()),
        _ => Box::new(File::open(path).blame_input(&doing)?),
    };
    let mut bytes = Vec::new();
    source.take(most_bytes + 1).read_to_end(&mut bytes).blame_input(&doing)?;
    if bytes.len() as u64 > most_bytes {
        return Err(too_large());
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

/// `eprintln!`, except that work goes on if standard error is closed or full.
#[macro_export]
macro_rules! say {
    ($($text:tt)*) => {{
        use std::io::Write as _;
        let _ = writeln!(std::io::stderr(), $($text)*);
    }};
}
