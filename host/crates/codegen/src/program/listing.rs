//! A program as assembly text. Comments of the form `// barebench: …` carry what assembly cannot.

use std::fmt::Write;

use types::experiment::{Fill, InstructionSet, Mapping, RunState};

use super::code::Code;
use super::{Program, mapping};

const MARK: &str = "// barebench:";

/// The line that opens one experiment among several.
pub fn heading(title: &str) -> String {
    format!("{MARK} experiment {title}")
}

/// The default set needs none.
fn isa_directive(set: InstructionSet) -> Option<String> {
    matches!(set, InstructionSet::A32 | InstructionSet::T32)
        .then(|| format!("isa {set}").to_lowercase())
}

pub fn write(program: &Program) -> String {
    let RunState { isa, exception_level, fpcr, vector_bits, dit, tagged_memory, .. } =
        program.state;
    let settings = [
        isa_directive(isa),
        (exception_level != 0).then(|| format!("el {exception_level}")),
        (fpcr != 0).then(|| format!("fpcr {fpcr:#x}")),
        vector_bits.map(|bits| format!("vl {bits}")),
        dit.then(|| "dit".to_owned()),
        tagged_memory.then(|| "tagged".to_owned()),
    ];
    let fills = program
        .fills
        .iter()
        .map(|fill| format!("fill {:#x} {} {:#x}", fill.offset, fill.bytes, fill.word));
    let mappings = program.mappings.iter();
    let mappings =
        mappings.map(|it| format!("map {:#x} {} {:#x}", it.offset, it.bytes, it.address));
    let mut text = String::new();
    for setting in settings.into_iter().flatten().chain(fills).chain(mappings) {
        writeln!(text, "{MARK} {setting}").expect("writing to a string");
    }
    for (name, code) in
        [("setup", &program.setup), ("reset", &program.reset), ("body", &program.body)]
    {
        text += &part(name, code);
    }
    text
}

/// Nothing, if the code is empty.
pub fn part(name: &str, code: &Code) -> String {
    if code.lines.is_empty() {
        String::new()
    } else {
        format!("{MARK} {name}\n    {}\n", code.lines.join("\n    "))
    }
}

/// What the directives other than those of parts say.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Settings {
    pub state: RunState,
    pub fills: Vec<Fill>,
    pub mappings: Vec<Mapping>,
}

impl Settings {
    /// Takes a directive's words. `None` if they make none.
    pub fn set(&mut self, words: &[&str]) -> Option<()> {
        match *words {
            ["el", level @ ("0" | "1")] => self.state.exception_level = number(level)?,
            ["fpcr", value] => self.state.fpcr = number(value)?,
            ["vl", bits] => self.state.vector_bits = Some(number(bits)?),
            ["isa", "a32" | "t32"] => {}
            ["dit"] => self.state.dit = true,
            ["tagged"] => self.state.tagged_memory = true,
            ["fill", offset, bytes, word] => {
                self.fills.push(Fill {
                    offset: number(offset)?,
                    bytes: number(bytes)?,
                    word: number(word)?,
                });
            }
            ["map", offset, bytes, address] => {
                let (offset, bytes, address) = (number(offset)?, number(bytes)?, number(address)?);
                mapping::add(&mut self.mappings, Mapping { address, offset, bytes }).ok()?;
            }
            _ => return None,
        }
        Some(())
    }
}

/// Decimal, or hexadecimal after `0x`.
pub fn number<T: TryFrom<u64>>(text: &str) -> Option<T> {
    let value = text
        .strip_prefix("0x")
        .map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16));
    value.ok()?.try_into().ok()
}

/// The set-up, the reset and the body of what [`write`] wrote.
#[cfg(test)]
pub struct Parts {
    pub setup: String,
    pub reset: String,
    pub body: String,
}

#[cfg(test)]
pub fn parts(text: &str) -> Parts {
    let part = |name| {
        text.split(MARK)
            .find_map(|it| it.trim_start().strip_prefix(name))
            .unwrap_or_default()
            .to_owned()
    };
    Parts { setup: part("setup"), reset: part("reset"), body: part("body") }
}
