//! `--mode`: one kind of figure, as llvm-exegesis gives.

use types::result::Mode;

use super::Sheet;

/// Takes the other modes' figures out of a sheet of forms, where they are columns or rows.
pub fn narrow(mode: Mode, mut sheet: Sheet) -> Sheet {
    let is_other = |name: &str| {
        let name = name.replace(' ', "_");
        name != mode.name() && Mode::ALL.iter().any(|other| other.name() == name)
    };
    if let Some(column) = sheet.header.iter().position(|&name| name == "figure") {
        sheet.rows.retain(|row| !is_other(&row[column]));
    }
    while let Some(column) = sheet.header.iter().position(|name| is_other(name)) {
        sheet.header.remove(column);
        sheet.rows.iter_mut().for_each(|row| drop(row.remove(column)));
    }
    sheet
}
