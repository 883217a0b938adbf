//! Writing the file that a user names with `-o`.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use types::error::{Blame, Error, Result};

use crate::report;

const SQLITE_MAGIC: &[u8; 16] = b"SQLite format 3\0";

/// Replaces any file but a campaign, even a damaged one or one from a later release. `-` is
/// standard output.
pub fn save(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    if path.as_os_str() == "-" {
        return report::print(|out| out.write_all(content.as_ref()));
    }
    let doing = format!("cannot write {}", path.display());
    let mut start = [0; SQLITE_MAGIC.len()];
    if path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *SQLITE_MAGIC
    {
        return Err(Error::Input(format!("{doing}: it is a campaign; name another file")));
    }
    fs::write(path, content).blame_input(doing)
}
