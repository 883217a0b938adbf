//! Deflates the catalogs, which as text would be a third of the command's size.

use std::path::PathBuf;
use std::{env, fs, io};

const LEVEL: u8 = 3;

fn main() -> io::Result<()> {
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    for set in ["a64", "a32", "t32", "csky"] {
        let source = format!("data/{set}.jsonl");
        println!("cargo::rerun-if-changed={source}");
        let packed = miniz_oxide::deflate::compress_to_vec(&fs::read(source)?, LEVEL);
        fs::write(folder.join(set), packed)?;
    }
    Ok(())
}
