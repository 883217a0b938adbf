//! Assembling what a user pastes, so that only its instructions run.

use std::ops::Range;
use std::sync::LazyLock;

use codegen::isa::Isa;
use codegen::program::{Code, Line};
use llvm::mc::{Assembled, Mc};
use regex::Regex;
use shared::layout::CODE_BYTES;
use types::error::{Error, Result};

use super::layout::{self, DATA};

/// An address and an encoding, as `objdump` prints them.
static DUMP_COLUMNS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^\s*[0-9a-f]+:\s+[0-9a-f]{4}([0-9a-f]{4})?\s").expect("a valid pattern")
});

pub struct Assembler {
    isa: &'static dyn Isa,
    dialects: Vec<Mc>,
}

impl Assembler {
    pub fn new(isa: &'static dyn Isa) -> Result<Assembler> {
        let dialects = isa.dialects().into_iter().map(Mc::new).collect::<Result<_>>()?;
        Ok(Assembler { isa, dialects })
    }

    /// The bytes of `text`, with LLVM's own spelling of each instruction.
    pub fn code(&self, text: &str, origin: &str) -> Result<Code> {
        self.unless_data_runs(text, origin)?.ok_or_else(|| {
            Error::Input(format!(
                "{origin} has constants that would run as instructions; load them in --init, or \
                 branch over them, as in `b 1f; .ltorg; 1:`, and count that branch"
            ))
        })
    }

    /// The same for code that is not timed, and so can take a branch of ours.
    pub fn setup(&self, text: &str, origin: &str) -> Result<Code> {
        match self.unless_data_runs(text, origin)? {
            Some(code) => Ok(code),
            None => self.code(&format!("{text}{}", self.isa.past_literals()), origin),
        }
    }

    fn unless_data_runs(&self, text: &str, origin: &str) -> Result<Option<Code>> {
        if text.trim().is_empty() {
            return Ok(Some(Code::default()));
        }
        let (mc, Assembled { bytes, data }) = self.assemble(text, origin)?;
        // Where nothing reads them, `.word` and its kin are instructions written by number.
        let reads_literals =
            |code: &Code| code.lines.iter().any(|it| self.isa.decode(it).reads_literal);
        let apart = if data.is_empty() { None } else { Some(self.around(mc, &bytes, &data)?) };
        match apart.filter(|(code, _)| reads_literals(code)) {
            Some((code, data_runs)) => Ok((!data_runs).then_some(code)),
            None if self.is_cut_short(&bytes) => {
                Err(Error::Input(format!("{origin} ends in the middle of an instruction")))
            }
            None => Ok(Some(self.decode(mc, &bytes)?.into_iter().collect())),
        }
    }

    fn assemble(&self, text: &str, origin: &str) -> Result<(&Mc, Assembled)> {
        // Code copied from a web page or a PDF often has no-break spaces.
        let text = text.replace(|c: char| c.is_whitespace() && !c.is_ascii(), " ");
        let mut attempts = self.dialects.iter().map(|mc| Ok((mc, mc.lay_out(&text, origin)?)));
        let usual: Result<_> = attempts.next().expect("an instruction set has a dialect");
        let (mc, assembled) = match usual.or_else(|error| attempts.flatten().next().ok_or(error)) {
            Err(Error::Input(cause)) if DUMP_COLUMNS.is_match(&text) => {
                let advice = "leave out objdump's columns of addresses and encodings";
                return Err(Error::Input(format!("{cause}; {advice}")));
            }
            other => other?,
        };
        match assembled.bytes.len() {
            size if size > CODE_BYTES as usize => Err(Error::Input(format!(
                "{origin} is too large: it has {size} bytes, and no target has room for over {CODE_BYTES}"
            ))),
            _ => Ok((mc, assembled)),
        }
    }

    /// The code with `data` kept as data, and whether anything runs on or branches into that.
    fn around(&self, mc: &Mc, bytes: &[u8], data: &[Range<usize>]) -> Result<(Code, bool)> {
        let (mut code, mut data_runs, mut pools) = (Code::default(), false, Vec::new());
        let mut falls_through = true;
        for span in data {
            let mut before = self.decode(mc, &bytes[code.bytes.len()..span.start])?;
            // The assembler aligns code with no-ops, and its pools with zeros.
            let is_padding = |line: &mut Line| {
                self.isa.decode(&line.text).is_no_op || line.bytes.iter().all(|&byte| byte == 0)
            };
            while before.pop_if(is_padding).is_some() {}
            falls_through = before.last().map_or(falls_through, |last| {
                self.isa.decode(&last.text).branch.is_none_or(|it| it.may_fall_through)
            });
            data_runs |= falls_through;
            code.append(before.into_iter().collect());
            let pool = code.bytes.len()..span.end;
            let values: Vec<_> = bytes[pool.clone()].iter().map(u8::to_string).collect();
            let text = format!("{DATA}{}", values.join(", "));
            code.push(Line { text, bytes: bytes[pool.clone()].to_vec() });
            pools.push(pool);
        }
        code.append(self.decode(mc, &bytes[code.bytes.len()..])?.into_iter().collect());
        let is_data = |(_, target)| pools.iter().any(|pool| pool.contains(&target));
        data_runs |= layout::branches(self.isa, &code).any(is_data);
        Ok((code, data_runs))
    }

    fn is_cut_short(&self, bytes: &[u8]) -> bool {
        self.isa
            .split(bytes)
            .last()
            .is_some_and(|last| self.isa.bytes(self.isa.word(last)) != *last)
    }

    fn decode(&self, mc: &Mc, bytes: &[u8]) -> Result<Vec<Line>> {
        let encodings = self.isa.split(bytes);
        let lines =
            encodings.iter().zip(mc.disassemble(&encodings)?).map(|(bytes, decoded)| Line {
                text: decoded
                    .map_or_else(|| format!(".inst {:#x}", self.isa.word(bytes)), |it| it.text),
                bytes: bytes.to_vec(),
            });
        Ok(lines.collect())
    }
}
