//! Writing results for people and for programs.

pub mod differences;
pub mod forms;
pub mod html;
mod marks;
mod mode;
mod pipeline;
pub mod probes;
mod sheet;
pub mod snippets;
mod workings;

use std::io::{self, BufWriter, ErrorKind, Write};

use serde::Serialize;
use types::error::{Blame, Result};
use types::identity::Identity;

pub use self::sheet::Sheet;

const SCHEMA: u32 = 1;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Table,
    Csv,

    Markdown,
    Json,
}

/// A JSON document: `body`'s fields after the schema and the target.
#[derive(Serialize)]
pub struct Document<'a, T> {
    schema: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<&'a Identity>,
    #[serde(flatten)]
    body: T,
}

impl<'a, T> Document<'a, T> {
    pub fn new(target: Option<&'a Identity>, body: T) -> Self {
        Document { schema: SCHEMA, target, body }
    }
}

/// Writes to standard output. A reader that stops early, as `head` does, is no error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other.blame_input("cannot write the output"),
    }
}

impl Format {
    pub fn print<T: Serialize>(
        self,
        documents: &[Document<T>],
        sheets: impl FnOnce() -> Vec<Sheet>,
    ) -> Result<()> {
        print(|out| self.write(out, documents, sheets))
    }

    /// Writes one document, or an array of several; in the other formats, what `sheets` makes.
    fn write<T: Serialize>(
        self,
        out: &mut dyn Write,
        documents: &[Document<T>],
        sheets: impl FnOnce() -> Vec<Sheet>,
    ) -> io::Result<()> {
        let write = match (self, documents) {
            (Format::Json, [one]) => return write_json(out, one),
            (Format::Json, several) => return write_json(out, &several),
            (Format::Table, _) => Sheet::write_table,
            (Format::Markdown, _) => Sheet::write_markdown,
            (Format::Csv, _) => Sheet::write_csv,
        };
        sheets().iter().enumerate().try_for_each(|(index, sheet)| {
            out.write_all(if index == 0 { b"" } else { b"\n" })?;
            write(sheet, out)
        })
    }
}

fn write_json(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}

/// A share of one, to a tenth of a percent.
fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// A figure in full, or nothing.
pub fn full(value: Option<f64>) -> String {
    value.map_or(String::new(), |value| value.to_string())
}
