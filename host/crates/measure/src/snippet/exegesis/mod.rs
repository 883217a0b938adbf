//! The `LLVM-EXEGESIS-` comments of llvm-exegesis's snippet files.

mod hex;
mod memory;
mod registers;

use codegen::isa::Isa;
use codegen::program::listing::Listing;
use types::error::{Error, Result};

use self::memory::Memory;
use self::registers::Registers;

pub struct Annotations {
    pub registers: Registers,
    pub memory: Memory,
}

impl Annotations {
    pub fn read(isa: &'static dyn Isa, listing: &Listing, origin: &str) -> Result<Annotations> {
        let mut all = Annotations {
            registers: Registers::new(isa),
            memory: Memory::after(&listing.mappings),
        };
        let parts = [&listing.setup, &listing.reset, &listing.body];
        for (number, line) in parts.into_iter().flat_map(|part| (1..).zip(part.lines())) {
            let Some(found) = annotation(line) else { continue };
            let words: Vec<_> = found.split_whitespace().collect();
            all.add(&words).map_err(|cause| {
                let name = words.first().unwrap_or(&"");
                Error::Input(format!("{origin}, line {number}: LLVM-EXEGESIS-{name}: {cause}"))
            })?;
        }
        Ok(all)
    }

    fn add(&mut self, words: &[&str]) -> Result<(), String> {
        let expected = match *words {
            ["DEFREG", name, value] => return self.registers.define(name, value),
            // Every register that a snippet names starts with a harmless value anyway.
            ["DEFREG" | "LIVEIN", name] => return self.registers.members(name).map(drop),
            ["LOOP-REGISTER", name] => return self.registers.count_with(name),
            ["MEM-DEF", name, size, value] => return self.memory.define(name, size, value),
            ["MEM-MAP", name, address] => return self.memory.map(name, address),
            ["SNIPPET-ADDRESS", ..] => {
                return Err("it cannot be honoured, for code runs at one fixed address".to_owned());
            }
            ["DEFREG", ..] => "a register and a hexadecimal value",
            ["LIVEIN" | "LOOP-REGISTER", ..] => "one register",
            ["MEM-DEF", ..] => "a name, a size in bytes and a hexadecimal value",
            ["MEM-MAP", ..] => "a name and an address",
            _ => "DEFREG, LIVEIN, MEM-DEF, MEM-MAP or LOOP-REGISTER",
        };
        Err(format!("expected {expected}"))
    }
}

/// What follows the mark, if the line's comment starts with it.
fn annotation(line: &str) -> Option<&str> {
    let comments = ["//", "/*", "@"].iter().filter_map(|opener| line.split_once(opener));
    let first = || Some(comments.min_by_key(|(code, _)| code.len())?.1);
    let comment = line.trim_start().strip_prefix('#').or_else(first)?;
    comment.trim_start().strip_prefix("LLVM-EXEGESIS-")?.split("*/").next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_comment_that_starts_with_the_mark_counts() {
        let found = |line| annotation(line).map(str::trim);
        for line in [
            "  # LLVM-EXEGESIS-LIVEIN X0",
            "//LLVM-EXEGESIS-LIVEIN X0",
            "add z0.s, p0/m, z0.s, #1 // LLVM-EXEGESIS-LIVEIN X0",
            "/* LLVM-EXEGESIS-LIVEIN X0 */",
            "@ LLVM-EXEGESIS-LIVEIN X0",
        ] {
            assert_eq!(found(line), Some("LIVEIN X0"), "{line}");
        }
        for line in
            ["# # LLVM-EXEGESIS-LIVEIN X0", "# see // LLVM-EXEGESIS-X", "// // LLVM-EXEGESIS-X"]
        {
            assert_eq!(found(line), None, "{line}");
        }
    }
}
