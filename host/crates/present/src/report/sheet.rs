//! Rows of text, written as a terminal table, Markdown or CSV.

use std::io::{self, Write};

use comfy_table::{Table, presets};
use types::text::printable;

#[derive(Debug, Default)]
pub struct Sheet {
    /// Shown above a table. CSV has no place for it, so its rows must say the same.
    pub title: Option<String>,
    pub header: Vec<&'static str>,
    pub rows: Vec<Vec<String>>,
    /// Shown below a table.
    pub notes: Vec<String>,
}

impl Sheet {
    pub fn write_table(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut table = Table::new();
        table.load_style(presets::NOTHING).set_header(&self.header);
        table.add_rows(self.rows.iter().map(|row| row.iter().map(|cell| printable(cell))));
        for column in table.column_iter_mut() {
            column.set_padding((0, 2));
        }
        let paragraphs = [
            self.title.as_deref().map(printable),
            (!self.header.is_empty()).then(|| table.trim_fmt()),
        ];
        let notes =
            Some(self.notes.iter().map(|note| printable(note)).collect::<Vec<_>>().join("\n"));
        let paragraphs: Vec<_> = paragraphs
            .into_iter()
            .chain([notes])
            .flatten()
            .filter(|text| !text.is_empty())
            .collect();
        writeln!(out, "{}", paragraphs.join("\n\n"))
    }

    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        if let Some(title) = &self.title {
            writeln!(out, "{}\n", paragraph(title))?;
        }
        if !self.header.is_empty() {
            writeln!(
                out,
                "| {} |\n|{}",
                self.header.join(" | "),
                "---|".repeat(self.header.len())
            )?;
        }
        for row in &self.rows {
            writeln!(
                out,
                "| {} |",
                row.iter().map(|cell| markdown(cell)).collect::<Vec<_>>().join(" | ")
            )?;
        }
        self.notes.iter().try_for_each(|note| writeln!(out, "\n{}", paragraph(note)))
    }

    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut text = csv::Writer::from_writer(Vec::new());
        text.write_record(&self.header)?;
        for row in &self.rows {
            text.write_record(row.iter().map(|cell| inert(cell)))?;
        }
        out.write_all(&text.into_inner().map_err(|error| error.into_error())?)
    }
}

fn markdown(text: &str) -> String {
    let mut escaped = String::new();
    for character in printable(text).chars() {
        if "\\`*_[<>|&~$".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// At the start of a line, more characters have a meaning: they make headings and lists.
fn paragraph(text: &str) -> String {
    let mut escaped = markdown(text.trim_start());
    let digits = escaped.find(|character: char| !character.is_ascii_digit()).unwrap_or(0);
    let markers: &[char] = if digits == 0 { &['#', '-', '+'] } else { &['.', ')'] };
    if escaped[digits..].starts_with(markers) {
        escaped.insert(digits, '\\');
    }
    escaped
}

/// A spreadsheet runs a cell that starts like a formula.
fn inert(cell: &str) -> String {
    let is_formula =
        cell.trim_start().starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err();
    if is_formula { format!("'{cell}") } else { cell.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(write: fn(&Sheet, &mut dyn Write) -> io::Result<()>) -> String {
        let row = ["=cmd|' /c calc'!A0", "<b>\"a\"</b>\x1b[2J", "-1.5"].map(str::to_owned).to_vec();
        let mut out = Vec::new();
        write(
            &Sheet { header: vec!["a", "b", "c"], rows: vec![row], ..Sheet::default() },
            &mut out,
        )
        .unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn text_stays_text_in_every_format() {
        assert_eq!(
            written(Sheet::write_csv),
            "a,b,c\n'=cmd|' /c calc'!A0,\"<b>\"\"a\"\"</b>\x1b[2J\",-1.5\n"
        );
        assert!(
            written(Sheet::write_markdown)
                .ends_with("| =cmd\\|' /c calc'!A0 | \\<b\\>\"a\"\\</b\\> \\[2J | -1.5 |\n")
        );
        assert!(!written(Sheet::write_table).contains('\x1b'));
        assert_eq!([" # a", "12. a", "12 a"].map(paragraph), ["\\# a", "12\\. a", "12 a"]);
    }
}
