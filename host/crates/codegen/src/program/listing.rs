//! A program as assembly text. Comments of the form `// barebench: …` carry what assembly cannot.

use std::fmt::Write;

use types::error::{Error, Result};
use types::experiment::{Fill, InstructionSet, Mapping, RunState};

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

/// The instruction set that `text` says it is written in.
pub fn declared_set(text: &str, origin: &str) -> Result<Option<InstructionSet>> {
    let is_declared = |set: &InstructionSet| {
        isa_directive(*set).is_some_and(|directive| text.contains(&format!("{MARK} {directive}")))
    };
    let mut declared = [InstructionSet::A32, InstructionSet::T32].into_iter().filter(is_declared);
    match (declared.next(), declared.next()) {
        (set, None) => Ok(set),
        _ => Err(Error::Input(format!("{origin} has both A32 and T32; give each its own file"))),
    }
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
        if !code.lines.is_empty() {
            writeln!(text, "{MARK} {name}\n    {}", code.lines.join("\n    "))
                .expect("writing to a string");
        }
    }
    text
}

/// One experiment's source. Each part keeps the line numbers of the whole text.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Listing {
    pub title: Option<String>,
    pub setup: String,
    pub reset: String,
    pub body: String,
    pub state: RunState,
    pub fills: Vec<Fill>,
    pub mappings: Vec<Mapping>,
}

/// Splits `text` into experiments and their parts. Unmarked text is one body.
pub fn read(text: &str, origin: &str) -> Result<Vec<Listing>> {
    let mut done = Vec::new();
    let mut listing = Listing::default();
    let mut part = "body";
    for (index, line) in text.lines().enumerate() {
        let Some(directive) = line.trim().strip_prefix(MARK) else {
            let source = match part {
                "setup" => &mut listing.setup,
                "reset" => &mut listing.reset,
                _ => &mut listing.body,
            };
            source.push_str(line);
            [&mut listing.setup, &mut listing.reset, &mut listing.body]
                .into_iter()
                .for_each(|part| part.push('\n'));
            continue;
        };
        let words: Vec<_> = directive.split_whitespace().collect();
        match words[..] {
            [name @ ("setup" | "reset" | "body")] => part = name,
            ["experiment", ref title @ ..] => {
                let (title, blank) = (Some(title.join(" ")), "\n".repeat(index));
                let next = Listing { title, setup: blank.clone(), reset: blank.clone(), body: blank, ..Listing::default() };
                done.extend(Some(std::mem::replace(&mut listing, next)).filter(|last| last.title.is_some()));
                part = "body";
            }
            _ => listing.set(&words).ok_or_else(|| {
                Error::Input(format!(
                    "{origin}, line {}: expected setup, reset, body, isa a32|t32, el 0|1, fpcr N, vl N, dit, tagged, \
                     fill OFFSET BYTES WORD or a possible map OFFSET BYTES ADDRESS: {}",
                    index + 1,
                    line.trim()
                ))
            })?,
        }
        [&mut listing.setup, &mut listing.reset, &mut listing.body]
            .into_iter()
            .for_each(|part| part.push('\n'));
    }
    done.push(listing);
    Ok(done)
}

impl Listing {
    fn set(&mut self, words: &[&str]) -> Option<()> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_keep_their_line_numbers() {
        let text =
            "// barebench: fpcr 0xc00000\n// barebench: setup\nmov x0, #1\n// barebench: body\nnop";
        let [listing] = &read(text, "t").unwrap()[..] else { panic!("one experiment") };
        assert_eq!(listing.state.fpcr, 0xc0_0000);
        assert_eq!(listing.setup.lines().position(|line| line == "mov x0, #1"), Some(2));
        assert_eq!(listing.body.lines().position(|line| line == "nop"), Some(4));
    }

    #[test]
    fn headings_separate_experiments() {
        let text = format!(
            "// a remark\n{}\nnop\n{}\n// barebench: dit\nyield",
            heading("a"),
            heading("b c")
        );
        let listings = read(&text, "t").unwrap();
        let seen: Vec<_> =
            listings.iter().map(|l| (l.title.as_deref(), l.body.trim(), l.state.dit)).collect();
        assert_eq!(seen, [(Some("a"), "nop", false), (Some("b c"), "yield", true)]);
    }

    #[test]
    fn an_unknown_directive_is_named_with_its_line() {
        let message = read("nop\n// barebench: el 2", "t.s").unwrap_err().to_string();
        assert!(message.starts_with("t.s, line 2:") && message.ends_with("el 2"), "{message}");
    }
}
